"""Conversions between types, as assignment makes them."""

import math
import re

from gsruntime.values.errors import Fault
from gsruntime.values.kinds import (
    ANY,
    MAX_INTEGER,
    MIN_INTEGER,
    Container,
    List,
    Map,
    Odds,
    Record,
    Response,
    Value,
    a_type,
    size_of,
)
from gsruntime.values.limits import CHARACTERS_PER_STEP, Meter
from gsruntime.values.text import counted, listed, quoted

_WHOLE = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
# `"" + list` is a List, so the usual way to make text does not serve.
LIST_AS_TEXT = 'Adding text to a List gives a List. gsJoin(list, ", ") makes text of one.'
_SOURCES: dict[type, tuple[type, ...]] = {int: (str, float, List, Map, Response), float: (int, str)}


def can_convert(source: type, target: type) -> bool:
    return target in (source, str, ANY) or source in (ANY, *_SOURCES.get(target, ()))


def in_range(number: int) -> int:
    if MIN_INTEGER <= number <= MAX_INTEGER:
        return number
    raise Fault("The result is too large for an Integer.", "Integers hold up to about 9.2e18.")


def finite(number: float) -> float:
    if math.isfinite(number):
        return number
    raise Fault("The result is too large for a Float.")


def parse_integer(text: str) -> int | None:
    """The Integer that the text spells, if it spells one."""
    if len(text) < 19 and text.isdigit() and text.isascii():
        return int(text)
    if not _WHOLE.fullmatch(text):
        return None
    digits = text.lstrip("+-0") or "0"
    if len(digits) > 19:
        return None
    number = -int(digits) if text[0] == "-" else int(digits)
    return number if MIN_INTEGER <= number <= MAX_INTEGER else None


def show(value: Value) -> str:
    """Returns the value as text, without charging any steps."""
    kind = type(value)
    if kind is List:
        return f"{len(value.items)}[{','.join(map(show, value.items))}]"
    if kind is Map:
        return "{" + ",".join([f"{key}:{show(item)}" for key, item in value.items.items()]) + "}"
    if kind is Record:
        fields = [f"{name}:{show(item)}" for name, item in value.fields().items()]
        return f"{value.layout.name}({','.join(fields)})"
    return _summary(value) if kind is Odds else str(value)


def _summary(odds: Odds) -> str:
    outcomes = odds.outcomes.items
    text = f"Odds of {counted(len(outcomes), 'outcome')}"
    if outcomes and all(type(outcome) in (int, float) for outcome in outcomes):
        resolved = sum(odds.weights)
        mean = sum(x * (w / resolved) for x, w in zip(outcomes, odds.weights, strict=True))
        text += f" from {outcomes[0]} to {outcomes[-1]}"
        text += f", mean {mean:.6g}" if odds.moments else ""
    return text + (f", {float(odds.unresolved):.1e} unresolved" if odds.unresolved else "")


def to_text(meter: Meter, value: Value) -> str:
    if type(value) is str:
        return value
    if isinstance(value, Container | Odds):
        meter.pay(2 + size_of(value) // 2)
        text = show(value)
        meter.pay(2 * text.count("."))
        return meter.new_text(text)
    if type(value) is float:
        # Finding a float's shortest digits is slow.
        meter.pay(2)
    return str(value)


def to_integer(meter: Meter, value: Value) -> int:
    if type(value) is int:
        return value
    if type(value) is str:
        if len(value) < CHARACTERS_PER_STEP and value.isdigit() and value.isascii():
            return int(value)
        meter.pay_characters(len(value))
        number = parse_integer(value)
        if number is not None:
            return number
        if _WHOLE.fullmatch(value):
            raise Fault(f"{quoted(value)} is too large for an Integer.")
        raise Fault(f"{quoted(value)} is not a whole number.", "gsIsANumber tests for that.")
    if type(value) is float:
        return in_range(int(value))
    if type(value) is List or type(value) is Map:
        return len(value.items)
    if type(value) is Response:
        return int(value.error)
    raise cannot_convert(type(value), int)


def to_float(meter: Meter, value: Value) -> float:
    if type(value) is float or type(value) is int:
        return float(value)
    if type(value) is not str:
        raise cannot_convert(type(value), float)
    meter.pay_characters(len(value))
    if not _DECIMAL.fullmatch(value):
        raise Fault(f"{quoted(value)} is not a number.")
    return finite(float(value))


def convert(meter: Meter, value: Value, target: type) -> Value:
    if target is str:
        return to_text(meter, value)
    if target is int:
        return to_integer(meter, value)
    if target is float:
        return to_float(meter, value)
    if target is ANY or type(value) is target:
        return value
    raise cannot_convert(type(value), target)


def cannot_convert(source: type, target: type) -> Fault:
    return Fault(f"There is no way to turn {a_type(source)} into {a_type(target)}.")


def expect(value: Value, kinds: tuple[type, ...], what: str) -> Value:
    """The value, if it is of one of the types. Only an Integer is converted, to a Float."""
    if type(value) in kinds:
        return value
    if type(value) is int and float in kinds:
        return float(value)
    raise wrong_type(type(value), kinds, what)


def wrong_type(found: type, kinds: tuple[type, ...], what: str) -> Fault:
    hint = None
    if found is str and (int in kinds or float in kinds):
        hint = "Put the text in an Integer variable first, or use gsInteger(...)."
    elif found is Record and Map in kinds:
        hint = "Put the record in a Map variable first: Map fields = fighter;"
    elif kinds == (str,):
        hint = LIST_AS_TEXT if found is List else 'Join it to some text first: "" + value.'
    return Fault(f"{what} must be {listed(map(a_type, kinds))}, not {a_type(found)}.", hint)
