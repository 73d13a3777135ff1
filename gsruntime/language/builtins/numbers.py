"""Builtins on numbers."""

import math
import struct
from collections.abc import Callable

from gsruntime.language.builtins.builtin import (
    BuiltinGroup,
    Kinds,
    Trait,
    a_number_item,
    all_numbers,
    like_first,
)
from gsruntime.values.convert import finite, in_range, wrong_type
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, NUMBERS, List, Value
from gsruntime.values.limits import Meter

group = BuiltinGroup("Numbers")


def numbers_in(meter: Meter, name: str, items: List) -> set[type]:
    """The types of a list's items, which must all be numbers."""
    meter.pay_items(len(items.items))
    kinds = set(map(type, items.items))
    if not kinds.issubset(NUMBERS):
        other = next(type(item) for item in items.items if type(item) not in NUMBERS)
        raise wrong_type(other, NUMBERS, f"Each item given to {name}")
    return kinds


def _one_list_or_two_numbers(arguments: Kinds) -> str | None:
    is_wrong = arguments[0] is not ANY and (arguments[0] is List) != (len(arguments) == 1)
    return "takes two numbers, or one List of numbers." if is_wrong else None


def _widest(arguments: Kinds) -> type:
    if len(arguments) == 1 or not all_numbers(arguments):
        return ANY
    return float if float in arguments else int


def _extreme(meter: Meter, name: str, choose: Callable[..., Value], a: Value, b: Value) -> Value:
    if (type(a) is List) != (b is None):
        raise Fault(f"{name} takes two numbers, or one List of numbers.")
    if b is not None:
        return choose(a, b) if type(a) is type(b) else float(choose(a, b))
    if not a.items:
        raise Fault(f"{name} needs at least one number, and the List is empty.")
    return float(choose(a.items)) if float in numbers_in(meter, name, a) else choose(a.items)


@group(
    "gsMin",
    narrow=_widest,
    traits=Trait.BLIND_TO_ORDER | Trait.LEAST,
    safe_on=all_numbers,
    misuse=_one_list_or_two_numbers,
    inline={(int, int): "A if X < Y else B"},
    typed=a_number_item,
)
def least(meter: Meter, a: int | float | List, b: int | float | None = None) -> int | float:
    """The smaller of two numbers, or the smallest in a List. It is an Integer if all of them
    are.
    """
    number: int | float = _extreme(meter, "gsMin", min, a, b)
    return number


@group(
    "gsMax",
    narrow=_widest,
    traits=Trait.BLIND_TO_ORDER | Trait.GREATEST,
    safe_on=all_numbers,
    misuse=_one_list_or_two_numbers,
    inline={(int, int): "A if X > Y else B"},
    typed=a_number_item,
)
def greatest(meter: Meter, a: int | float | List, b: int | float | None = None) -> int | float:
    """The larger of two numbers, or the largest in a List. It is an Integer if all of them are."""
    number: int | float = _extreme(meter, "gsMax", max, a, b)
    return number


@group(
    "gsClamp",
    traits=Trait.CLAMPS,
    narrow=_widest,
    inline={(int, int, int): "(B if A < B else C if A > C else A) if E and B <= C else F(A, B, C)"},
)
def clamp(x: int | float, low: int | float, high: int | float) -> int | float:
    """`x`, raised to `low` or lowered to `high` if it is outside them. It is an Integer if all
    three are.
    """
    if high < low:
        raise Fault(f"There is no number from {low} up to {high}.", "The lower bound comes first.")
    nearest = min(max(x, low), high)
    return nearest if type(x) is type(low) is type(high) else float(nearest)


@group("gsAbs", fails=False, narrow=like_first)
def absolute(x: int | float) -> int | float:
    """The number without its sign."""
    return in_range(abs(x)) if type(x) is int else abs(x)


@group("gsPow")
def power(x: float, y: float) -> float:
    """`x` to the power `y`."""
    try:
        return math.pow(x, y)
    except OverflowError:
        return finite(math.inf)
    except ValueError:
        raise Fault(f"{x} to the power {y} is not a number.") from None


@group("gsSqrt")
def square_root(x: float) -> float:
    """The square root."""
    if x < 0:
        raise Fault(f"{x} is negative, so it has no square root.")
    return math.sqrt(x)


@group("gsFloor", fails=False, traits=Trait.ROUNDS)
def floor(x: int | float) -> int:
    """Rounds down."""
    return in_range(math.floor(x))


@group("gsCeil", fails=False, traits=Trait.ROUNDS)
def ceiling(x: int | float) -> int:
    """Rounds up. Dividing two Integers already drops the fraction, so write `gsCeil(n / 2.0)`."""
    return in_range(math.ceil(x))


@group("gsRound", fails=False, traits=Trait.ROUNDS)
def nearest(x: int | float) -> int:
    """The nearest Integer. A half rounds away from zero, so 2.5 gives 3."""
    whole = math.trunc(x)
    return in_range(whole + (x - whole >= 0.5) - (x - whole <= -0.5))


@group("gsFloat32", fails=False)
def float32(x: float) -> float:
    """The nearest 32-bit float. Use it to match another game that calculates with those."""
    try:
        return finite(struct.unpack("<f", struct.pack("<f", x))[0])
    except OverflowError:
        raise Fault(f"{x} is too large for a 32-bit float.") from None
