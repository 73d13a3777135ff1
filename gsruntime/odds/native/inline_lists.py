"""The common cases of work on Lists, written inline since a call costs more than they do.

Even their rare paths have no call, because a loop that has one keeps fewer values in registers.
The steps and sizes are those of `extend` in c/containers.c and `find_from` in c/lists.c.
"""

from collections.abc import Mapping

from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.wat import bail_if, get, header, put, small, word
from gsruntime.values.kinds import ANY, NUMBERS, List
from gsruntime.values.limits import CHARACTERS_PER_STEP

_FIRST_ROOM = 8


def is_free_text(text: str) -> str:
    """Whether a String is so short that using it costs no steps."""
    return f"(i32.lt_u {header(text, heap.COUNT, heap.STR)} {small(CHARACTERS_PER_STEP)})"


def pay_if_long(text: str) -> str:
    size = header(text, heap.COUNT, heap.STR, "i64.load32_u")
    payment = wat.pay(f"(i64.div_u {size} {word(CHARACTERS_PER_STEP)})", checks=False)
    return f"(if (i32.eqz {is_free_text(text)}) (then {payment}))"


def _allocate(local: str, size: str) -> str:
    """Sets a local to the address of this many new bytes, which is at most a few gigabytes."""
    end = f"(i64.add {get(local)} {size})"
    return (
        put(local, f"(i64.load32_u {small(heap.ARENA_TOP)})")
        + bail_if(f"(i64.gt_u {end} {word(heap.TEXT_BUCKETS)})")
        + f"(i64.store32 {small(heap.ARENA_TOP)} {end})"
    )


def _new_list(local: str, spare: str, room: int, fields: Mapping[int, str]) -> str:
    """Each of the `fields` is a word that holds two fields of the header."""
    start = f"(i32.wrap_i64 {get(spare)})"
    stores = (f"(i64.store offset={at} {start} {pair})" for at, pair in fields.items())
    return (
        _allocate(spare, word(heap.BODY + 8 * room))
        + f"{''.join(stores)}(i64.store offset={heap.AUX} {start} {word(0)})"
        + put(local, f"(i64.add {get(spare)} {word(heap.LIST)})")
    )


def start_list(local: str, spare: str) -> str:
    """Sets a local to a new empty List. `spare` is a free local, here and below."""
    items = f"(i64.shl (i64.add {get(spare)} {word(heap.BODY)}) {word(32)})"
    fields = {heap.SIZE: word(1 << 32), heap.COUNT: items, heap.ROOM: word(_FIRST_ROOM)}
    return _new_list(local, spare, _FIRST_ROOM, fields)


def copy_to_append(local: str, spare: str) -> str:
    """Copies a List's header and leaves it no room, so that the next append copies its items."""
    fields = {at: header(get(local), at, heap.LIST, "i64.load") for at in (heap.SIZE, heap.COUNT)}
    fields[heap.ROOM] = count = _field(get(local), heap.COUNT)
    payment = wat.pay(f"(i64.shr_u {count} {word(2)})", checks=True)
    return payment + _new_list(local, spare, 0, fields)


def _field(value: str, offset: int, tag: int = heap.LIST) -> str:
    return header(value, offset, tag, "i64.load32_u")


def _set_field(owned: str, offset: int, number: str) -> str:
    start = f"(i32.sub (i32.wrap_i64 {owned}) {small(heap.LIST)})"
    return f"(i64.store32 offset={offset} {start} {number})"


def _make_room(owned: str, spare: str, at: str) -> str:
    used = wat.length(owned, heap.LIST)
    room = f"(i64.add (i64.shl {_field(owned, heap.COUNT)} {word(1)}) {word(4)})"
    source, place = (
        f"(i32.wrap_i64 (i64.add {x} {get(at)}))" for x in (_field(owned, heap.ITEMS), get(spare))
    )
    return (
        f"{_allocate(spare, f'(i64.shl {room} {word(3)})')}{put(at, used)}"
        f"(loop $item (if {wat.is_true(get(at))} (then {put(at, f'(i64.sub {get(at)} {word(8)})')}"
        f"(i64.store {place} (i64.load {source})) (br $item))))"
        f"{_set_field(owned, heap.ITEMS, get(spare))}{_set_field(owned, heap.ROOM, room)}"
    )


def is_one_item(kind: type) -> bool:
    """Whether adding a value of this kind to a List is known to add just that value."""
    return kind not in (ANY, List)


def _within(owned: str, offset: int, limit: int) -> str:
    return bail_if(f"(i32.gt_u {header(owned, offset, heap.LIST)} (i32.load {small(limit)}))")


def append(owned: str, item: str, kind: type, spare: str, at: str) -> str:
    """Adds one item to a List that may be changed in place. `at` is another free local."""
    count, growth = _field(owned, heap.COUNT), word(1)
    is_full = f"(i64.eq {count} {_field(owned, heap.ROOM)})"
    place = f"(i32.wrap_i64 (i64.add {_field(owned, heap.ITEMS)} {wat.length(owned, heap.LIST)}))"
    code = f"(if {is_full} (then {_make_room(owned, spare, at)}))(i64.store {place} {item})"
    code += _set_field(owned, heap.COUNT, f"(i64.add {count} {word(1)})")
    if kind not in NUMBERS:
        tag = heap.TAGS.get(kind, heap.OPAQUE)
        growth = f"(i64.add {_field(item, heap.SIZE, tag)} {growth})"
        depth = _field(item, heap.DEPTH, tag)
        deepen = _set_field(owned, heap.DEPTH, f"(i64.add {depth} {word(1)})")
        deepen += _within(owned, heap.DEPTH, heap.MOST_DEPTH)
        is_deep = f"(i64.ge_u {depth} {_field(owned, heap.DEPTH)})"
        code += pay_if_long(item) if kind is str else f"(if {is_deep} (then {deepen}))"
    code += _set_field(owned, heap.SIZE, f"(i64.add {_field(owned, heap.SIZE)} {growth})")
    return code + _within(owned, heap.SIZE, heap.MOST_SIZE)


def contains_text(items: str, text: str, at: str, end: str) -> str:
    """Searches a List for a String. `at` and `end` are free locals."""
    item = f"(i64.load (i32.wrap_i64 {get(at)}))"
    is_same = f"(i32.eq {wat.identity(item)} {wat.identity(text)})"
    price = f"(i64.shr_u {header(items, heap.SIZE, heap.LIST, 'i64.load32_u')} {word(2)})"
    return (
        f"(block $found (result i64) {wat.pay(price, checks=False)}"
        f"{put(at, header(items, heap.ITEMS, heap.LIST, 'i64.load32_u'))}"
        f"{put(end, f'(i64.add {get(at)} {wat.length(items, heap.LIST)})')}"
        f"(loop $item (drop (br_if $found {word(0)} (i64.eq {get(at)} {get(end)})))"
        f"(if {wat.has_tag(item, heap.STR)} (then (drop (br_if $found {word(8)} {is_same}))))"
        f"{put(at, f'(i64.add {get(at)} {word(8)})')}(br $item)) unreachable)"
    )
