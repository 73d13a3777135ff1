"""Builtins that take text apart and lay it out."""

from decimal import ROUND_HALF_UP, Context, Decimal

from gsruntime.language.builtins.builtin import BuiltinGroup
from gsruntime.language.builtins.collections import search_cost
from gsruntime.values.containers import new_list
from gsruntime.values.convert import to_text
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import List, Value
from gsruntime.values.limits import Meter
from gsruntime.values.types import Type

group = BuiltinGroup("Words and layout")
_MOST_PLACES = 100
# A Float has up to 309 digits before its point.
_DIGITS = 309 + _MOST_PLACES


@group("gsReplace", since=2)
def replace(meter: Meter, text: str, old: str, new: str) -> str:
    """With `new` in place of every `old`, which must not be empty."""
    if not old:
        raise Fault("gsReplace cannot look for an empty String.")
    meter.pay_characters(2 * search_cost(text, old))
    found = text.count(old)
    size = len(text) + found * (len(new) - len(old))
    meter.check_size(size)
    meter.pay_characters(size + 4 * found)
    return text.replace(old, new)


@group("gsStartsWith", since=2, fails=False)
def starts_with(meter: Meter, text: str, start: str) -> int:
    """1 if the text begins with `start`. Capitals count."""
    meter.pay_characters(len(start))
    return int(text.startswith(start))


@group("gsWords", since=2, fails=False, typed=lambda _: Type(List, Type(str)))
def words(meter: Meter, text: str) -> List:
    """The pieces between runs of white space."""
    # Every second character may start a word.
    meter.pay_items(len(text))
    return new_list(meter, text.split())


def _padding(meter: Meter, text: str, width: int) -> str:
    meter.check_size(width)
    meter.pay_characters(max(width, len(text)))
    return " " * max(width - len(text), 0)


@group("gsPadLeft", since=2, fails=False)
def pad_left(meter: Meter, x: Value, width: int) -> str:
    """As text, after enough spaces to make `width` characters. Longer text is not cut."""
    text = to_text(meter, x)
    return _padding(meter, text, width) + text


@group("gsPadRight", since=2, fails=False)
def pad_right(meter: Meter, x: Value, width: int) -> str:
    """As gsPadLeft, with the spaces after the text."""
    text = to_text(meter, x)
    return text + _padding(meter, text, width)


@group("gsFixed", since=2)
def fixed(meter: Meter, x: int | float, places: int) -> str:
    """As text with 0 to 100 decimal places. It rounds the digits that `x` shows as text, with ties
    away from zero.
    """
    if not 0 <= places <= _MOST_PLACES:
        raise Fault(f"gsFixed gives 0 to {_MOST_PLACES} decimal places, not {places}.")
    meter.pay(12)
    rounded = Context(_DIGITS, ROUND_HALF_UP).quantize(Decimal(str(x)), Decimal((0, (1,), -places)))
    return meter.new_text(f"{rounded if rounded else rounded.copy_abs():f}")
