"""Reading a record's fields, and converting values to records and to typed lists and maps."""

from collections.abc import Iterable
from itertools import islice

from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.convert import convert
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Map, Record, Value
from gsruntime.values.limits import Meter
from gsruntime.values.text import did_you_mean, listed, quoted, shorten
from gsruntime.values.types import Layout, Type, type_of

_MOST_SHOWN = 20


def no_such_field(found: Type, name: str) -> Fault:
    if layout := found.layout:
        message = f"{layout.name} has no field {shorten(name)}."
        shown = [*map(shorten, islice(layout.places, _MOST_SHOWN))]
        shown += ["more"] * (len(layout.places) > _MOST_SHOWN)
        others = f"Its fields are {listed(shown or ['none'], 'and')}."
        return Fault(message, lambda: did_you_mean(name, layout.places) or others)
    hints: dict[type, str] = {
        Map: f'For a Map, write ["{name}"] in place of .{name}, or convert it to a record.',
        Character: "For a Character's key, use gsGetKV, gsSetKV or gsAddKV.",
        List: "gsLength(list) gives its size, and list[0] an item.",
        str: "gsLength(text) gives its length.",
    }
    return Fault(f"Only a record has fields, and this is {found.in_words}.", hints.get(found.kind))


def missing_key(layout: Layout, name: str) -> Fault:
    return Fault(f"The Map has no key {quoted(name)}, which {layout.name} needs.")


def place_of(record: Value, name: str) -> int:
    if type(record) is not Record or name not in record.layout.places:
        raise no_such_field(type_of(record), name)
    place: int = record.layout.places[name]
    return place


def field(record: Value, name: str) -> Value:
    at = place_of(record, name)
    return record.items[at]


def no_conversion(source: Type, target: Type) -> Fault:
    hint = None
    if str(source) == str(target):
        hint = "They come from different declarations. Convert it to a Map first."
    return Fault(f"There is no way to turn {source.in_words} into {target.in_words}.", hint)


def conform(meter: Meter, value: Value, target: Type) -> Value:
    """Converts a value to a declared type, with all of its items and fields."""
    kind = type(value)
    if layout := target.layout:
        if kind is Record and value.layout == layout:
            return value
        if kind is not Map:
            raise no_conversion(type_of(value), target)
        return _record_from(meter, value.items, layout)
    if kind is Record and target.kind is Map:
        # Fields that are records stay so if the Map is to hold records.
        value = new_map(meter, value.fields()) if target.item else _without_records(meter, value)
    if not (item := target.item):
        return convert(meter, value, target.kind)
    if kind is not target.kind and (kind, target.kind) != (Record, Map):
        raise no_conversion(type_of(value), target)
    values = value.items.values() if target.kind is Map else value.items
    meter.pay_items(len(values))
    if item.is_plain and {item.kind}.issuperset(map(type, values)):
        return value
    meter.pay(len(values))
    places: Value = value.items if target.kind is Map else range(len(values))
    made = _each_conformed(meter, places, values, [item] * len(values), "Item {}")
    if all(new is old for new, old in zip(made, values, strict=True)):
        return value
    return (
        new_map(meter, dict(zip(places, made, strict=True)))
        if target.kind is Map
        else new_list(meter, made)
    )


def conform_addition(meter: Meter, added: Value, target: Type) -> Value:
    """Converts what `+` adds to a typed List: another List's items, or a single item."""
    assert target.item
    if type(added) is List:
        return conform(meter, added, target)
    return new_list(meter, [conform(meter, added, target.item)])


def exactly(meter: Meter, value: Value, target: Type, what: str) -> Value:
    """Checks the type of an untyped item that is passed by `ref`, which cannot be converted."""
    found = type_of(value)
    if (found.kind, found.layout) != (target.kind, target.layout):
        raise Fault(f"{what} must be {target.in_words}, not {found.in_words}.")
    return conform(meter, value, target) if target.item else value


def _each_conformed(
    meter: Meter,
    places: Iterable[int | str],
    values: Iterable[Value],
    types: Iterable[Type],
    label: str,
) -> list[Value]:
    made = []
    for place, value, target in zip(places, values, types, strict=True):
        try:
            made.append(conform(meter, value, target))
        except Fault as fault:
            if fault.kind == "runtime":
                shown = quoted(place) if isinstance(place, str) else place
                fault.message = f"{label.format(shown)}: {fault.message}"
            raise
    return made


def _record_from(meter: Meter, given: dict[str, Value], layout: Layout) -> Record:
    meter.pay(2 + 2 * len(layout.places) + layout.size // 16)
    for key in given:
        if key not in layout.places:
            raise no_such_field(Type(Record, None, layout), key)
    for name in layout.places:
        if name not in given and name not in layout.defaults:
            raise missing_key(layout, name)
    types = (layout.types[key] for key in given)
    label = f"Field {{}} of {layout.name}"
    made = dict(
        zip(given, _each_conformed(meter, given, given.values(), types, label), strict=True)
    )
    fields = (made[name] if name in made else layout.defaults[name]() for name in layout.places)
    return record_of(meter, layout, *fields)


def _without_records(meter: Meter, value: Value) -> Value:
    kind = type(value)
    if kind is not Record and (kind not in (List, Map) or value.depth == 1):
        return value
    meter.pay(2 + len(value.items))
    if kind is List:
        return new_list(meter, [_without_records(meter, item) for item in value.items])
    entries = value.fields() if kind is Record else value.items
    return new_map(meter, {key: _without_records(meter, item) for key, item in entries.items()})
