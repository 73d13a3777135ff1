"""The operators on values of any type. Compiled code has faster paths for the common ones."""

import math
import operator
from collections.abc import Callable
from typing import NoReturn, cast

from gsruntime.values.containers import join, merge
from gsruntime.values.convert import finite, in_range, to_text, wrong_type
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import NUMBERS, Container, List, Map, Record, Value, a_type, size_of
from gsruntime.values.limits import CHARACTERS_PER_STEP, Meter

_VERBS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "divide"}
_ORDERS: dict[str, Callable[[Value, Value], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_QUICK_TEXT = frozenset((str, int))
_TEXT_HINT = 'Put the text in an Integer variable first: Integer n = gsGetKV(who, "key");'


def _by_zero() -> NoReturn:
    raise Fault("This divides by zero.")


def divide(left: int, right: int) -> int:
    if not right:
        _by_zero()
    quotient = abs(left) // abs(right)
    return in_range(quotient if (left < 0) == (right < 0) else -quotient)


def remainder(left: int, right: int) -> int:
    if not right:
        _by_zero()
    return left % abs(right) if left >= 0 else -(-left % abs(right))


def divide_floats(left: float, right: float) -> float:
    return finite(left / right) if right else _by_zero()


def remainder_of_floats(left: float, right: float) -> float:
    return math.fmod(left, right) if right else _by_zero()


ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "+": lambda left, right: in_range(left + right),
    "-": lambda left, right: in_range(left - right),
    "*": lambda left, right: in_range(left * right),
    "/": divide,
    "%": remainder,
}
_ON_FLOATS: dict[str, Callable[[float, float], float]] = {
    "+": lambda left, right: finite(left + right),
    "-": lambda left, right: finite(left - right),
    "*": lambda left, right: finite(left * right),
    "/": divide_floats,
    "%": remainder_of_floats,
}


def mismatch(symbol: str, left: type, right: type) -> Fault:
    verb = _VERBS.get(symbol, "compare")
    hint = _TEXT_HINT if str in (left, right) else None
    if Record in (left, right):
        hint = "Name one of the record's fields: fighter.hp."
    if List in (left, right):
        hint = "gsLength(list) gives the size of a List."
    return Fault(f"{symbol} cannot {verb} {a_type(left)} and {a_type(right)}.", hint)


def arithmetic(meter: Meter, symbol: str, left: Value, right: Value) -> Value:
    kinds = type(left), type(right)
    if kinds == (int, int):
        return ON_INTEGERS[symbol](left, right)
    if kinds[0] in NUMBERS and kinds[1] in NUMBERS:
        return _ON_FLOATS[symbol](left, right)
    meter.pay(2)
    if symbol == "+" and List in kinds:
        return join(meter, left, right)
    if symbol == "+" and kinds == (Map, Map):
        return merge(meter, left, right)
    if symbol == "+" and str in kinds:
        return meter.new_text(to_text(meter, left) + to_text(meter, right))
    raise mismatch(symbol, *kinds)


def joined_text(meter: Meter, *parts: Value) -> str | None:
    """Joins the parts as text. Returns None if one is a List, since `+` then gives a List."""
    if _QUICK_TEXT.issuperset(map(type, parts)):
        texts = [*map(str, parts)]
    elif List in map(type, parts):
        return None
    else:
        texts = [to_text(meter, part) for part in parts]
    meter.check_size(size := sum(map(len, texts)))
    meter.pay(len(parts) // 2 + size // CHARACTERS_PER_STEP)
    return "".join(texts)


def add_to_text(meter: Meter, text: Value, *parts: Value) -> Value:
    """`text + parts[0] + parts[1]...`, where one of the first two is a String."""
    total: Value = joined_text(meter, text, *parts)
    if total is None:
        total = text
        for part in parts:
            total = arithmetic(meter, "+", total, part)
    return total


def hole_text(meter: Meter, value: Value) -> str:
    """Returns a value as it is shown between the braces of `$"{...}"`."""
    if type(value) is not List:
        return to_text(meter, value)
    meter.pay(len(value.items) // 2)
    return meter.new_text(", ".join([to_text(meter, item) for item in value.items]))


def negate(value: Value) -> Value:
    if type(value) not in NUMBERS:
        raise wrong_type(type(value), NUMBERS, "What follows -")
    return in_range(-value) if type(value) is int else -value


def same(left: Value, right: Value) -> bool:
    """Works out `left == right`, without charging any steps."""
    if not isinstance(left, Container):
        return bool(left == right)
    if type(left) is not type(right) or left.size != right.size:
        return False
    if type(left) is Record and left.layout != cast(Record, right).layout:
        return False
    if left.depth == 1:
        return bool(left.items == right.items)
    if type(left) is Map:
        return left.items.keys() == right.items.keys() and all(
            same(item, right.items[key]) for key, item in left.items.items()
        )
    return len(left.items) == len(right.items) and all(map(same, left.items, right.items))


def compared(meter: Meter, left: Value, right: Value) -> Value:
    """Charges for comparing two long texts, which compiled code then does. Returns `right`."""
    if type(left) is type(right):
        meter.pay_characters(min(len(left), len(right)))
    return right


def compare(meter: Meter, symbol: str, left: Value, right: Value) -> int:
    kinds = type(left), type(right)
    if kinds == (str, str):
        meter.pay_characters(min(len(left), len(right)))
    elif kinds[0] not in NUMBERS or kinds[1] not in NUMBERS:
        if symbol in _ORDERS:
            raise mismatch(symbol, *kinds)
        meter.pay_items(min(size_of(left), size_of(right)))
    if symbol in _ORDERS:
        return int(_ORDERS[symbol](left, right))
    return int(same(left, right) == (symbol == "=="))
