"""The common cases of appending and searching, written inline since a call costs more than they do.

Each takes the `general` code, which calls the runtime, and runs it in every other case. The steps
and sizes are those of `extend` in c/containers.c and `find_from` in c/lists.c.
"""

from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.wat import bail_if, get, header, put, small, word
from gsruntime.values.kinds import NUMBERS, Map, Record


def is_free_text(text: str) -> str:
    """Whether a String is so short that using it costs no steps."""
    return f"(i32.lt_u {header(text, heap.COUNT, heap.STR)} {small(heap.CHARACTERS_PER_STEP)})"


def append(owned: str, item: str, kind: type, general: str) -> str:
    """Adds an item that is not a List, if there is room for it and the List gets no deeper."""
    count, size = header(owned, heap.COUNT, heap.LIST), header(owned, heap.SIZE, heap.LIST)
    is_quick, growth = f"(i32.ne {count} {header(owned, heap.ROOM, heap.LIST)})", small(1)
    if kind is str:
        is_quick = f"(i32.and {is_quick} {is_free_text(item)})"
    elif kind in (Record, Map):
        depths = header(item, heap.DEPTH, heap.TAGS[kind]), header(owned, heap.DEPTH, heap.LIST)
        is_quick = f"(i32.and {is_quick} (i32.lt_u {' '.join(depths)}))"
    elif kind not in NUMBERS:
        return general
    if kind not in NUMBERS:
        growth = f"(i32.add {header(item, heap.SIZE, heap.TAGS[kind])} {growth})"
    start = f"(i32.sub (i32.wrap_i64 {owned}) {small(heap.LIST)})"
    place = f"(i32.add {header(owned, heap.ITEMS, heap.LIST)} (i32.shl {count} {small(3)}))"
    return (
        f"(if {is_quick} (then (i64.store {place} {item})"
        f"(i32.store offset={heap.COUNT} {start} (i32.add {count} {small(1)}))"
        f"(i32.store offset={heap.SIZE} {start} (i32.add {size} {growth}))"
        f"{bail_if(f'(i32.gt_u {size} (i32.load {small(heap.MOST_SIZE)}))')}) (else {general}))"
    )


def contains_text(items: str, text: str, general: str, at: str, end: str) -> str:
    """Searches a List for a String. `at` and `end` are free locals.

    Equal Strings are nearly always the same object, and others nearly always differ in their first
    word. An item of another kind, or one that only starts the same, needs the general search.
    """
    item = f"(i64.load (i32.wrap_i64 {get(at)}))"
    starts = " ".join(header(each, heap.BODY, heap.STR, "i64.load") for each in (item, text))
    price = f"(i64.shr_u {header(items, heap.SIZE, heap.LIST, 'i64.load32_u')} {word(2)})"
    return (
        f"(block $found (result i64) {wat.pay(price, checks=False)}"
        f"{put(at, header(items, heap.ITEMS, heap.LIST, 'i64.load32_u'))}"
        f"{put(end, f'(i64.add {get(at)} {wat.length(items, heap.LIST)})')}"
        f"(block $unsure (loop $item (drop (br_if $found {word(0)} (i64.eq {get(at)} {get(end)})))"
        f"(drop (br_if $found {word(8)} (i64.eq {item} {text})))"
        f"(br_if $unsure (i32.eqz {wat.has_tag(item, heap.STR)})) (br_if $unsure (i64.eq {starts}))"
        f"{put(at, f'(i64.add {get(at)} {word(8)})')}(br $item))) {general})"
    )
