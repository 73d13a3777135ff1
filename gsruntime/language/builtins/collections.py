"""Builtins on lists, maps and text. Each gives a new value and changes no argument."""

from collections.abc import Iterator
from functools import reduce
from operator import add

from gsruntime.language.builtins.builtin import (
    BuiltinGroup,
    Trait,
    a_number_item,
    keeps_items,
    like_first,
)
from gsruntime.language.builtins.numbers import numbers_in
from gsruntime.values.containers import item, new_list, new_map
from gsruntime.values.convert import expect, finite, in_range, to_text
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, NUMBERS, List, Map, Value
from gsruntime.values.limits import Meter
from gsruntime.values.operators import same
from gsruntime.values.types import Type

group = BuiltinGroup("Lists, maps and text")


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
    """The sum: an Integer if all are, and 0 for an empty list."""
    if float in numbers_in(meter, "gsSum", numbers):
        # From Python 3.12, sum() rounds floats differently, and a replay must not.
        return finite(reduce(add, numbers.items, 0.0))
    return in_range(sum(numbers.items))


@group("gsSort", traits=Trait.BLIND_TO_ORDER, typed=keeps_items)
def sort(meter: Meter, items: List) -> List:
    """Numbers or strings, ascending."""
    count = len(items.items)
    meter.pay_items(count * (1 + count.bit_length() // 8) + (items.size - count) // 2)
    kinds = set(map(type, items.items))
    if not (kinds.issubset(NUMBERS) or kinds == {str}):
        raise Fault("gsSort needs items that are all numbers or all Strings.")
    return List(sorted(items.items), items.size)


@group("gsReverse", traits=Trait.REARRANGES, fails=False, narrow=like_first, typed=keeps_items)
def reverse(meter: Meter, x: List | str) -> List | str:
    """The items or characters, last first."""
    if isinstance(x, str):
        return meter.new_text(x[::-1])
    meter.pay_items(len(x.items))
    return List(x.items[::-1], x.size, x.depth)


@group("gsSlice", traits=Trait.REARRANGES, fails=False, narrow=like_first, typed=keeps_items)
def part(meter: Meter, x: List | str, start: int, end: int) -> List | str:
    """The items or characters from `start` up to but not including `end`. Both are clamped."""
    span = slice(max(start, 0), max(end, 0))
    return meter.new_text(x[span]) if isinstance(x, str) else new_list(meter, x.items[span])


def _places(meter: Meter, items: List, wanted: Value, start: int = 0) -> Iterator[int]:
    meter.pay_items(2 * items.size)
    values = items.items
    return (at for at in range(start, len(values)) if same(wanted, values[at]))


def _is_plain(value: Value) -> bool:
    """Whether Python's own == finds this value in a list, and quickly."""
    return type(value) in (int, float, str)


# A short search is made for the price of its statement.
_SHORT_SEARCHES: dict[tuple[type, ...], str] = {
    kinds: f"(1 if B in A.items else 0) if E and {test} else F(rt, A, B)"
    for kinds, test in {
        (List, str): "A.size < 24",
        (List, int): "A.size < 24",
        (List, ANY): "A.size < 24 and type(B) is str",
        (Map, str): "len(B) < 80",
        (ANY, str): "type(A) is Map and len(B) < 80",
    }.items()
}


@group("gsContains", traits=Trait.BLIND_TO_ORDER | Trait.SEARCHES, inline=_SHORT_SEARCHES)
def contains(meter: Meter, x: List | Map | str, item: Value) -> int:
    """1 if a list has the item (compared as `==` does), a map the key, or a text the piece."""
    if isinstance(x, List):
        return int(find_from(meter, x, 0, item) >= 0)
    piece = expect(item, (str,), "What gsContains looks for in a Map or String")
    if isinstance(x, Map):
        meter.pay_characters(len(piece))
        return int(piece in x.items)
    meter.pay_characters(search_cost(x, piece))
    return int(piece in x)


def search_cost(text: str, piece: str) -> int:
    # CPython's search is linear only for long pieces in long texts.
    return len(text) * (1 + min(len(piece), 2500) // 64)


@group("gsCount", fails=False, traits=Trait.BLIND_TO_ORDER | Trait.SEARCHES)
def count(meter: Meter, items: List, item: Value) -> int:
    """How many of the items equal this one."""
    if not _is_plain(item):
        return sum(1 for _ in _places(meter, items, item))
    meter.pay_items(items.size)
    return items.items.count(item)


@group("gsListFind", traits=Trait.SEARCHES, fails=False)
def find(meter: Meter, items: List, item: Value) -> int:
    """The index of the first item that equals this one, or -1."""
    return find_from(meter, items, 0, item)


@group("gsListFindFrom")
def find_from(meter: Meter, items: List, start: int, item: Value) -> int:
    """As gsListFind, beginning at `start`, which must not be negative."""
    if start < 0:
        raise Fault(f"A search cannot start at index {start}.")
    if not _is_plain(item):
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


@group("gsRemove", traits=Trait.REARRANGES | Trait.REMOVES, narrow=like_first, typed=keeps_items)
def remove(meter: Meter, x: List | Map, at: int | str) -> List | Map:
    """Without the item at this index or key, which must be there."""
    item(meter, x, at)
    rest: Value = x.items.copy()
    del rest[at]
    return new_list(meter, rest) if isinstance(x, List) else new_map(meter, rest)


@group("gsJoin", fails=False)
def join(meter: Meter, items: List, separator: str) -> str:
    """The items as text, with the separator between them."""
    meter.pay(len(items.items) // 2)
    texts = [to_text(meter, each) for each in items.items]
    meter.check_size(sum(map(len, texts)) + len(separator) * (len(texts) - 1))
    return meter.new_text(separator.join(texts))


@group("gsSplit", fails=False)
def split(meter: Meter, text: str, separator: str) -> List:
    """The pieces between the separators. An empty separator gives each character."""
    meter.pay_characters(search_cost(text, separator))
    pieces = text.count(separator) + 1 if separator else len(text)
    meter.check_size(pieces)
    meter.pay(pieces)
    return new_list(meter, text.split(separator) if separator else list(text))


@group("gsUpper", fails=False)
def upper(meter: Meter, text: str) -> str:
    """In capitals."""
    return meter.new_text(text.upper())


@group("gsLower", fails=False)
def lower(meter: Meter, text: str) -> str:
    """In small letters."""
    return meter.new_text(text.lower())


@group("gsTrim", fails=False)
def trim(meter: Meter, text: str) -> str:
    """Without white space at either end."""
    meter.pay_characters(len(text))
    return text.strip()


@group("gsNewLine", fails=False)
def new_line() -> str:
    """A line feed, the same as `"\\n"`."""
    return "\n"
