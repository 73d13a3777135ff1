"""Builtins that fetch, order and place items, and keep their type."""

from collections.abc import Sequence

from gsruntime.language.builtins.builtin import BuiltinGroup, FieldName, Kinds, Trait, keeps_items
from gsruntime.values.containers import check_index, fit, item
from gsruntime.values.convert import wrong_type
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, NUMBERS, List, Map, Record, Value, depth_of, size_of
from gsruntime.values.limits import Meter
from gsruntime.values.records import field as field_of
from gsruntime.values.text import counted
from gsruntime.values.types import Type

group = BuiltinGroup("Finding and placing items")
_INDEXED_BY: dict[type, type] = {List: int, Map: str}


def _item_or_fallback(given: Sequence[Type]) -> Type | None:
    held, fallback = given[0].item, given[2]
    if held == fallback:
        return held
    return Type(held.kind) if held and held.kind is fallback.kind is not Record else None


def _wrong_index(given: Kinds) -> str | None:
    is_wrong = given[1] is not ANY and _INDEXED_BY.get(given[0], given[1]) is not given[1]
    return "takes an Integer for a List, and a String for a Map." if is_wrong else None


_LOOKUPS: dict[tuple[type, ...], str] = {
    (*kinds, fallback): f"{found} if E and {test} else F(rt, A, B, C)"
    for kinds, found, test in (
        ((Map, str), "A.items.get(B, C)", "len(B) < 80"),
        ((Map, ANY), "A.items.get(B, C)", "type(B) is str and len(B) < 80"),
        ((ANY, str), "A.items.get(B, C)", "type(A) is Map and len(B) < 80"),
        ((List, int), "A.items[B]", "B >= 0 and B < len(A.items)"),
    )
    for fallback in (int, float, str, List, Map, Record, ANY)
}


@group(
    "gsGet",
    since=2,
    traits=Trait.LOOKS_UP,
    typed=_item_or_fallback,
    misuse=_wrong_index,
    safe_on=lambda given: _INDEXED_BY.get(given[0]) is given[1],
    inline=_LOOKUPS,
)
def get(meter: Meter, x: List | Map, at: int | str, fallback: Value) -> Value:
    """The item at this index or key, or the fallback if there is none."""
    if isinstance(x, List) and isinstance(at, int):
        return x.items[at] if 0 <= at < len(x.items) else fallback
    check_index(meter, x, at)
    entries: Value = x.items
    return entries.get(at, fallback)


@group(
    "gsValues",
    traits=Trait.REARRANGES,
    since=2,
    fails=False,
    typed=lambda given: Type(List, given[0].item),
    looped="X.items.values()",
)
def values(meter: Meter, map: Map) -> List:
    """The values, in the order that their keys were added."""
    meter.pay(1 + len(map.items) // 4)
    return List([*map.items.values()], map.size - sum([len(key) for key in map.items]), map.depth)


@group("gsRange", since=2, fails=False, typed=lambda _: Type(List, Type(int)))
def integers(meter: Meter, start: int, end: int) -> List:
    """The Integers from `start` up to but not including `end`."""
    count = max(end - start, 0)
    meter.check_size(count)
    meter.pay(count)
    return List(list(range(start, end)), count)


def _sort_key(meter: Meter, each: Value, field: str) -> Value:
    if type(each) is Record:
        return field_of(each, field)
    if type(each) is not Map:
        raise wrong_type(type(each), (Record, Map), "Each item given to gsSortBy")
    return item(meter, each, field)


@group("gsSortBy", since=2, typed=keeps_items)
def sort_by(meter: Meter, items: List, field: FieldName, descending: int = 0) -> List:
    """Records or Maps, by a field that holds numbers or Strings. Ties keep their order."""
    count = len(items.items)
    meter.pay(count * (2 + count.bit_length() // 8 + len(field) // 64))
    first = items.items[0] if count else None
    layout = first.layout if type(first) is Record else None
    at = layout.places.get(field) if layout else None
    keys = [
        each.items[at]
        if at is not None and type(each) is Record and each.layout is layout
        else _sort_key(meter, each, field)
        for each in items.items
    ]
    kinds = set(map(type, keys))
    if kinds == {str}:
        meter.pay_items(sum(map(len, keys)) // 2)
    elif not kinds.issubset(NUMBERS):
        raise Fault("gsSortBy needs a field that holds only numbers or only Strings.")
    order = sorted(range(count), key=keys.__getitem__, reverse=bool(descending))
    return List([*map(items.items.__getitem__, order)], items.size, items.depth)


@group("gsInsert", since=2, typed=lambda given: given[0] if given[0].item == given[2] else None)
def insert(meter: Meter, items: List, at: int, item: Value) -> List:
    """With the item at this index, which is from 0 to the length. A List goes in as one item."""
    count = len(items.items)
    if not 0 <= at <= count:
        message = f"There is no place {at} in a List of {counted(count, 'item')}."
        raise Fault(message, f"Its places run from 0 to {count}.")
    meter.pay_items(count)
    if type(item) is str:
        meter.pay_characters(len(item))
    made = fit(
        meter, List([], items.size + 1 + size_of(item), max(items.depth, depth_of(item) + 1))
    )
    made.items = items.items.copy()
    made.items.insert(at, item)
    return made
