"""The names that generated code can see. It has no others, and no Python builtins."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NoReturn

from gsruntime.values import containers, convert, operators, writing
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import List, Map, Record
from gsruntime.values.limits import Meter, breach

# A loop that fails has paid for at most this many turns that it never took.
TURNS_PAID_AT_ONCE = 512


def _unassigned(name: str) -> NoReturn:
    hint = f'Give it a value on every path to here, or test gsDefined("{name}").'
    raise Fault(f"{name} has no value yet.", hint)


def _too_deep(meter: Meter) -> NoReturn:
    raise breach(meter.limits, "call_depth")


def _grown(meter: Meter, text: str, paid_for: int) -> int:
    """Pay for an append, and a little ahead. Gives the length that is now paid for."""
    meter.check_size(len(text))
    ahead = min(len(text) + len(text) // 8, meter.limits.value_size)
    meter.pay_characters(ahead - paid_for + 16)
    return ahead


def _paid_turns(meter: Meter, turns: range, price: int) -> Iterator[int]:
    def batches() -> Iterator[range]:
        for start in turns[::TURNS_PAID_AT_ONCE]:
            batch = range(start, min(start + TURNS_PAID_AT_ONCE, turns.stop))
            meter.pay(price * len(batch))
            yield batch

    return chain.from_iterable(batches())


def _paid_items(meter: Meter, items: Iterable[object], price: int) -> Iterator[object]:
    def batches() -> Iterator[list[object]]:
        rest = iter(items)
        while batch := list(islice(rest, TURNS_PAID_AT_ONCE)):
            meter.pay(price * len(batch))
            yield batch

    return chain.from_iterable(batches())


def namespace() -> dict[str, object]:
    return {
        "__builtins__": {},
        "len": len,
        "type": type,
        "int": int,
        "range": range,
        "str": str,
        "object": object,
        "List": List,
        "Map": Map,
        "Record": Record,
        "unassigned": _unassigned,
        "too_deep": _too_deep,
        "paid_turns": _paid_turns,
        "paid_items": _paid_items,
        "grown": _grown,
        "in_range": convert.in_range,
        "finite": convert.finite,
        "to_text": convert.to_text,
        "divide": operators.divide,
        "remainder": operators.remainder,
        "divide_floats": operators.divide_floats,
        "remainder_of_floats": operators.remainder_of_floats,
        "arithmetic": operators.arithmetic,
        "compare": operators.compare,
        "joined_text": operators.joined_text,
        "add_to_text": operators.add_to_text,
        "item": containers.item,
        "put": writing.put,
        "compared": operators.compared,
        "copy": containers.copy,
        "extend": containers.extend,
        "fit": containers.fit,
    }
