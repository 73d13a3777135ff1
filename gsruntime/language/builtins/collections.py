"""Builtins on lists and maps. Only gsTake changes an argument."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add

from gsruntime.language.builtins.builtin import (
    BuiltinGroup,
    FieldName,
    Kinds,
    Trait,
    a_number_item,
    keeps_items,
    like_first,
)
from gsruntime.language.builtins.language import lowered_by_the_checker
from gsruntime.language.builtins.numbers import numbers_in
from gsruntime.values.containers import checked_index, fit, item, made_list, new_list, new_map
from gsruntime.values.convert import expect, finite, in_range, wrong_type
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, NUMBERS, List, Map, Record, Value, depth_of, size_of
from gsruntime.values.limits import Meter
from gsruntime.values.operators import same
from gsruntime.values.records import field as field_of
from gsruntime.values.text import counted
from gsruntime.values.types import Type

group = BuiltinGroup("Lists and maps")


@group(
    "gsLength",
    fails=False,
    traits=Trait.LENGTH,
    inline={(str,): "len(X)", (List,): "len(X.items)", (Map,): "len(X.items)"},
)
def length(x: List | Map | str) -> int:
    """The number of items or characters."""
    return len(x if isinstance(x, str) else x.items)


@group("gsSum", narrow=lambda _: ANY, traits=Trait.BLIND_TO_ORDER | Trait.SUMS, typed=a_number_item)
def total(meter: Meter, numbers: List) -> int | float:
    """The sum of the numbers, or 0 for an empty List. It is an Integer if all of them are."""
    if float in numbers_in(meter, "gsSum", numbers):
        # From Python 3.12, sum() rounds floats differently, and a replay must not.
        return finite(reduce(add, numbers.items, 0.0))
    return in_range(sum(numbers.items))


@group("gsSort", traits=Trait.BLIND_TO_ORDER, typed=keeps_items)
def sort(meter: Meter, items: List) -> List:
    """The items in ascending order. They must be all numbers or all Strings."""
    count = len(items.items)
    meter.pay_items(count * (1 + count.bit_length() // 8) + (items.size - count) // 2)
    kinds = set(map(type, items.items))
    if not (kinds.issubset(NUMBERS) or kinds == {str}):
        raise Fault("gsSort needs items that are all numbers or all Strings.")
    return List(sorted(items.items), items.size)


@group("gsReverse", traits=Trait.REARRANGES, fails=False, narrow=like_first, typed=keeps_items)
def reverse(meter: Meter, x: List | str) -> List | str:
    """The items or characters in reverse order."""
    if isinstance(x, str):
        return meter.new_text(x[::-1])
    meter.pay_items(len(x.items))
    return List(x.items[::-1], x.size, x.depth)


@group("gsSlice", traits=Trait.REARRANGES, fails=False, narrow=like_first, typed=keeps_items)
def part(meter: Meter, x: List | str, start: int, end: int | None = None) -> List | str:
    """The items or characters from index `start` up to but not including `end`. With no `end`, it
    gives all the rest. An index that is out of range is moved to the nearer end.
    """
    span = slice(max(start, 0), end and max(end, 0))
    return meter.new_text(x[span]) if isinstance(x, str) else new_list(meter, x.items[span])


def _places(meter: Meter, items: List, wanted: Value, start: int = 0) -> Iterator[int]:
    meter.pay_items(2 * items.size)
    values = items.items
    return (at for at in range(start, len(values)) if same(wanted, values[at]))


# Python's own == finds these in a list, and quickly.
_PLAIN = frozenset((int, float, str))
# A short search is inlined, and costs no steps beyond those of its statement.
_IS_SHORT = "(A.size < 24 or A.size < 400 and len(A.items) < 16)"
_SHORT_SEARCHES: dict[tuple[type, ...], str] = {
    kinds: f"(1 if B in A.items else 0) if E and {test} else F(rt, A, B)"
    for kinds, test in {
        (List, str): _IS_SHORT,
        (List, int): _IS_SHORT,
        (List, ANY): f"{_IS_SHORT} and type(B) is str",
        (Map, str): "len(B) < 80",
        (ANY, str): "type(A) is Map and len(B) < 80",
    }.items()
}


@group(
    "gsContains",
    traits=Trait.BLIND_TO_ORDER | Trait.SEARCHES | Trait.TAKES_A_KEY,
    inline=_SHORT_SEARCHES,
)
def contains(meter: Meter, x: List | Map | str, item: Value) -> int:
    """1 if a List has this item, a Map has this key, or a String contains this text. Otherwise
    0.
    """
    if isinstance(x, List):
        return int(find_from(meter, x, 0, item) >= 0)
    if isinstance(x, Map):
        return int(checked_index(meter, x, item) in x.items)
    piece = expect(item, (str,), "What gsContains looks for in a String")
    meter.pay_characters(search_cost(x, piece))
    return int(piece in x)


def search_cost(text: str, piece: str) -> int:
    # CPython's search is linear only for long pieces in long texts.
    return len(text) * (1 + min(len(piece), 2500) // 64)


@group("gsCount", fails=False, traits=Trait.BLIND_TO_ORDER | Trait.SEARCHES)
def count(meter: Meter, items: List, item: Value) -> int:
    """How many of the items equal this one."""
    if type(item) not in _PLAIN:
        return sum(1 for _ in _places(meter, items, item))
    meter.pay_items(items.size)
    return items.items.count(item)


@group("gsListFind", traits=Trait.SEARCHES, fails=False)
def find(meter: Meter, items: List, item: Value) -> int:
    """The index of the first item that equals this one, or -1."""
    return find_from(meter, items, 0, item)


@group("gsListFindFrom")
def find_from(meter: Meter, items: List, start: int, item: Value) -> int:
    """Like gsListFind, but starts at index `start`, which must not be negative."""
    if start < 0:
        raise Fault(f"A search cannot start at index {start}.")
    if type(item) not in _PLAIN:
        return next(_places(meter, items, item, start), -1)
    meter.pay_items(items.size)
    try:
        return items.items.index(item, start)
    except ValueError:
        return -1


@group(
    "gsKeys",
    traits=Trait.LISTS_KEYS,
    fails=False,
    typed=lambda given: given[0].item and Type(List, Type(str)),
)
def keys(meter: Meter, map: Map) -> List:
    """The keys, in the order that they were added."""
    return new_list(meter, list(map.items))


@group(
    "gsRemove",
    traits=Trait.REARRANGES | Trait.REMOVES | Trait.TAKES_A_KEY,
    narrow=like_first,
    typed=keeps_items,
)
def remove(meter: Meter, x: List | Map, at: int | str) -> List | Map:
    """A copy without the item at this index or key. It is an error if there is no such item."""
    item(meter, x, at)
    rest: Value = x.items.copy()
    del rest[str(at) if isinstance(x, Map) else at]
    return new_list(meter, rest) if isinstance(x, List) else new_map(meter, rest)


_INDEXED_BY: dict[type, type] = {List: int, Map: str}


def _item_or_fallback(given: Sequence[Type]) -> Type | None:
    held, fallback = given[0].item, given[2]
    if held == fallback:
        return held
    return Type(held.kind) if held and held.kind is fallback.kind is not Record else None


def _wrong_index(given: Kinds) -> str | None:
    return "takes an Integer for a List." if (given[0], given[1]) == (List, str) else None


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
    traits=Trait.LOOKS_UP | Trait.TAKES_A_KEY,
    typed=_item_or_fallback,
    misuse=_wrong_index,
    safe_on=lambda given: _INDEXED_BY.get(given[0]) is given[1],
    inline=_LOOKUPS,
)
def get(meter: Meter, x: List | Map, at: int | str, fallback: Value) -> Value:
    """The item at this index or key, or the fallback if there is none."""
    if isinstance(x, List) and isinstance(at, int):
        return x.items[at] if 0 <= at < len(x.items) else fallback
    key = checked_index(meter, x, at)
    entries: Value = x.items
    return entries.get(key, fallback)


@group(
    "gsValues",
    traits=Trait.REARRANGES,
    fails=False,
    typed=lambda given: Type(List, given[0].item),
    looped="X.items.values()",
)
def values(meter: Meter, map: Map) -> List:
    """The values, in the order that their keys were added."""
    meter.pay(1 + len(map.items) // 4)
    return List([*map.items.values()], map.size - sum([len(key) for key in map.items]), map.depth)


@group("gsRange", fails=False, typed=lambda _: Type(List, Type(int)))
def integers(meter: Meter, start: int, end: int) -> List:
    """The Integers from `start` up to but not including `end`."""
    count = end - start if end > start else 0
    meter.check_size(count)
    meter.pay(count)
    return made_list(meter, [*range(start, end)], count, 1)


def _list_of_first(given: Sequence[Type]) -> Type | None:
    return None if given[0].kind is ANY else Type(List, given[0])


@group("gsRepeat", fails=False, typed=_list_of_first)
def repeat(meter: Meter, item: Value, count: int) -> List:
    """A List that has this item `count` times, as in `gsRepeat(0, 9)`. The item is worked out once,
    so `gsRepeat(1d6, 3)` rolls one die.
    """
    meter.check_size(size := max(count, 0) * (1 + size_of(item)))
    meter.pay_items(count)
    return fit(meter, List([item] * count, size, 1 + depth_of(item) * (count > 0)))


@group("gsLast")
def last(items: List) -> Value:
    """The last item. It is an error if the List is empty."""
    lowered_by_the_checker()


def _conditions(meter: Meter, name: str, items: List) -> list[int]:
    meter.pay_items(len(items.items))
    for kind in dict.fromkeys(map(type, items.items)):
        if kind is not int:
            raise wrong_type(kind, (int,), f"Each item given to {name}")
    return items.items


@group("gsAny", traits=Trait.BLIND_TO_ORDER)
def any_true(meter: Meter, conditions: List) -> int:
    """1 if at least one item is true (not 0), as in `gsAny([x > 4 for (Integer x in dice)])`."""
    return int(any(_conditions(meter, "gsAny", conditions)))


@group("gsAll", traits=Trait.BLIND_TO_ORDER)
def all_true(meter: Meter, conditions: List) -> int:
    """1 if every item is true (not 0), or if the List is empty."""
    return int(all(_conditions(meter, "gsAll", conditions)))


def _sort_key(meter: Meter, each: Value, field: str) -> Value:
    if type(each) is Record:
        return field_of(each, field)
    if type(each) is not Map:
        raise wrong_type(type(each), (Record, Map), "Each item given to gsSortBy")
    return item(meter, each, field)


@group("gsSortBy", typed=keeps_items)
def sort_by(meter: Meter, items: List, field: FieldName, descending: int = 0) -> List:
    """Records or Maps, sorted by a field that holds numbers or Strings. Ties keep their order."""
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
    if not (kinds := {*map(type, keys)}).issubset(NUMBERS):
        if kinds != {str}:
            raise Fault("gsSortBy needs a field that holds only numbers or only Strings.")
        meter.pay_items(sum(map(len, keys)) // 2)
    order, values = sorted(range(count), key=keys.__getitem__, reverse=descending != 0), items.items
    return made_list(meter, [values[at] for at in order], items.size, items.depth)


@group("gsInsert", typed=lambda given: given[0] if given[0].item == given[2] else None)
def insert(meter: Meter, items: List, at: int, item: Value) -> List:
    """A copy with the item inserted at this index, which is from 0 to the length. A List is
    inserted as one item.
    """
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


@group("gsTake", traits=Trait.TAKES_AN_ITEM)
def take(x: List | Map, at: int | str = 0) -> Value:
    """Removes the item at this index or key from `x`, and gives it. With no index, it takes a
    List's first item. `x` is a variable, or an item or field of one. It is an error if there is no
    such item.
    """
    raise AssertionError("The checker replaces each call of gsTake.")
