"""GS values in other forms: plain Python values, GS literals, and JSON that keeps their types."""

import json
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cache, cached_property, partial
from typing import Any

from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.convert import in_range, show
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import (
    TYPE_NAMES,
    TYPES,
    Handle,
    List,
    Map,
    Odds,
    Record,
    Response,
    Value,
)
from gsruntime.values.limits import Limits, Meter, breach
from gsruntime.values.types import Layout, Type

_UNLIMITED = Limits(steps=2**62, value_size=2**62, value_depth=2**62)


class RecordFields(dict[str, Any]):
    """A record as a Python program receives it: a dict that remembers its layout."""

    layout: Layout

    def __reduce__(self) -> tuple[Any, ...]:
        # A layout leads to the compiled program, which cannot be pickled or copied.
        return dict, (dict(self),)


def from_python(meter: Meter, value: object, depth: int = 1) -> Value:
    if isinstance(value, int):
        return in_range(int(value))
    if isinstance(value, str):
        return meter.new_text(str.__str__(value))
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, Handle | Response | Odds) and type(value) in TYPE_NAMES:
        return value
    if not isinstance(value, list | tuple | Mapping):
        what = repr(value) if value is None or isinstance(value, float) else type(value).__name__
        raise Fault(f"GS has no value for {what}.")
    if depth > meter.limits.value_depth:
        raise breach(meter.limits, "value_depth")
    meter.pay(1 + len(value) // 2)
    if not isinstance(value, Mapping):
        return new_list(meter, [from_python(meter, item, depth + 1) for item in value])
    if not all(type(key) is str for key in value):
        raise Fault("A Map's keys must be text.")
    return new_map(meter, {key: from_python(meter, value[key], depth + 1) for key in value})


def to_python(value: Value) -> Any:
    if type(value) is List:
        return [to_python(item) for item in value.items]
    if type(value) is Map:
        return {key: to_python(item) for key, item in value.items.items()}
    if type(value) is Record:
        fields = RecordFields(zip(value.layout.places, map(to_python, value.items), strict=True))
        fields.layout = value.layout
        return fields
    return value


def type_name(value: object) -> str:
    """The name of the GS type of a value that a run gave."""
    if isinstance(value, RecordFields):
        return value.layout.name
    if isinstance(value, list | dict):
        return "List" if isinstance(value, list) else "Map"
    return TYPE_NAMES[type(value)]


def as_text(value: object) -> str:
    """A value that a run gave, as GS shows it."""
    return show(_unmeasured(value))


def _unmeasured(value: object) -> Value:
    if isinstance(value, list | tuple):
        return List([_unmeasured(item) for item in value], 0)
    if isinstance(value, RecordFields) and list(value) == list(value.layout.places):
        return Record([_unmeasured(item) for item in value.values()], 0, 1, value.layout)
    if isinstance(value, Mapping):
        return Map({key: _unmeasured(item) for key, item in value.items()}, 0)
    return value


def encode(value: Value) -> Any:
    """The stored form: a JSON number, string or list, or an object that names the type."""
    if type(value) is int or type(value) is str:
        return value
    layouts = _Layouts()
    data = _encode(value, layouts)
    return {"Records": [layouts.declared(), data]} if layouts else data


def _encode(value: Value, layouts: "_Layouts") -> Any:
    kind = type(value)
    if kind is List:
        return [_encode(item, layouts) for item in value.items]
    if kind is Map:
        return {"Map": {key: _encode(item, layouts) for key, item in value.items.items()}}
    if kind is Record:
        return {
            "Record": [layouts.number(value.layout), *[_encode(x, layouts) for x in value.items]]
        }
    if kind is Response:
        return {"Response": [value.message, value.error]}
    if kind is Odds:
        # Python refuses to read or write decimal numbers of over 4,300 digits.
        odds = {
            "Odds": [_encode(value.outcomes, layouts), *map(hex, (value.total, *value.weights))]
        }
        return odds if value.moments == 2 else {"OddsInDoubt": [odds, value.moments]}
    if isinstance(value, Handle):
        return {TYPE_NAMES[kind]: [value.id, value.name]}
    return value


def decode(meter: Meter, data: Any, layouts: Sequence[Layout] = ()) -> Value:
    if type(data) is list:
        return new_list(meter, [decode(meter, item, layouts) for item in data])
    if type(data) is not dict:
        return data
    ((name, parts),) = data.items()
    if name == "Map":
        return new_map(meter, {key: decode(meter, item, layouts) for key, item in parts.items()})
    if name == "Records":
        return decode(meter, parts[1], _read_layouts(parts[0]))
    if name == "Record":
        return record_of(meter, layouts[parts[0]], *[decode(meter, x, layouts) for x in parts[1:]])
    if name == "OddsInDoubt":
        odds = decode(meter, parts[0], layouts)
        odds.moments = parts[1]
        return odds
    if name == "Odds":
        total, *weights = (int(number, 16) for number in parts[1:])
        return Odds(decode(meter, parts[0], layouts), weights, total)
    return TYPES[name](*parts)


def decoded(data: Any, layouts: Sequence[Layout] = ()) -> Value:
    """Reads a stored value with no limits, since it was paid for when it was stored."""
    return decode(Meter(_UNLIMITED), data, layouts) if type(data) in (list, dict) else data


class _Layouts(list[Layout]):
    """The record types in one stored value. Each is written once, and referred to by index."""

    def number(self, layout: Layout) -> int:
        if id(layout) not in self._numbers:
            self._numbers[id(layout)] = len(self)
            self.append(layout)
        return self._numbers[id(layout)]

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {}

    def spelled(self, given: Type) -> list[str | int]:
        if given.layout:
            return [self.number(given.layout)]
        return [TYPE_NAMES[given.kind], *(self.spelled(given.item) if given.item else ())]

    def declared(self) -> list[object]:
        """Returns the declarations. The list grows meanwhile, as fields name other records."""
        return [
            [
                layout.name,
                layout.origin,
                {name: self.spelled(each) for name, each in layout.types.items()},
                {name: _encode(default(), self) for name, default in layout.defaults.items()},
            ]
            for layout in self
        ]


def _read_type(words: list[Any], layouts: Sequence[Layout]) -> Type:
    if type(words[0]) is int:
        return Type(Record, None, layouts[words[0]])
    return Type(TYPES[words[0]], _read_type(words[1:], layouts) if words[1:] else None)


def _read_layouts(declared: list[Any]) -> list[Layout]:
    layouts = [Layout(name, origin, types) for name, origin, types, _ in declared]
    for layout, (_, _, types, defaults) in zip(layouts, declared, strict=True):
        layout.types = {name: _read_type(words, layouts) for name, words in types.items()}
        layout.defaults = {x: cache(partial(decoded, defaults[x], layouts)) for x in defaults}
    return layouts


def encode_type(given: Type) -> str:
    """Returns a type's stored form: its name, or JSON if it involves items or records."""
    if given.is_plain:
        return TYPE_NAMES[given.kind]
    layouts = _Layouts()
    return json.dumps([layouts.spelled(given), layouts.declared()])


def decode_type(text: str) -> Type:
    if text in TYPES:
        return Type(TYPES[text])
    words, declared = json.loads(text)
    return _read_type(words, _read_layouts(declared))


_ESCAPES = str.maketrans({"\n": r"\n", "\t": r"\t", '"': r"\"", "\\": r"\\"})


def as_literal(value: object) -> str:
    """Write a run's value as a GS literal. A character is written as `<Character Ada>`."""
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    if isinstance(value, float):
        digits = format(Decimal(repr(value)), "f")
        return digits if "." in digits else f"{digits}.0"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, Record):
        return _record(value.layout.name, value.fields())
    if isinstance(value, RecordFields) and list(value) == list(value.layout.places):
        return _record(value.layout.name, value)
    if isinstance(value, List | Map):
        value = value.items
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_literal, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{as_literal(k)}: {as_literal(x)}" for k, x in value.items()) + "}"
    if isinstance(value, Handle | Response):
        return f"<{TYPE_NAMES[type(value)]} {value}>"
    return f"<{show(value)}>"


def _record(name: str, fields: Mapping[str, object]) -> str:
    return f"{name}({', '.join(f'{key}: {as_literal(x)}' for key, x in fields.items())})"
