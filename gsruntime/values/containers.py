"""Making, reading and changing Lists and Maps, within the limits on size and depth.

A function that changes a container in place must be given one that the caller owns.
"""

from collections.abc import Collection
from typing import TypeVar

from gsruntime.values.convert import wrong_type
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Container, List, Map, Record, Value, a_type, depth_of, size_of
from gsruntime.values.limits import ITEMS_PER_STEP, Meter, breach
from gsruntime.values.text import counted, did_you_mean, quoted
from gsruntime.values.types import Layout

C = TypeVar("C", bound=Container)
_NUMBERS = frozenset((int, float))
# Up to this many items are measured soonest by a plain loop.
_FEW = 8
_blank = object.__new__
_NO_ITEMS = List([], 0)
_INSTEAD_OF_AN_INDEX: dict[type, str] = {
    str: "gsSlice(text, i, i + 1) gives one character.",
    Record: "Write a field after a dot: fighter.hp.",
}


def fit(meter: Meter, container: C) -> C:
    """Returns the container, or fails if it is larger or deeper than the limits allow."""
    limits = meter.limits
    if container.size > limits.value_size:
        raise breach(limits, "value_size")
    if container.depth > limits.value_depth:
        raise breach(meter.limits, "value_depth")
    return container


def measure(meter: Meter, values: Collection[Value]) -> tuple[int, int]:
    """The size and depth of a container of these values."""
    size, depth, steps = len(values), 0, meter.steps
    is_flat = size > _FEW and _NUMBERS.issuperset(map(type, values))
    per_step = ITEMS_PER_STEP if is_flat or size <= _FEW else 2
    steps.cell_contents = left = steps.cell_contents - 1 - size // per_step
    if left < 0:
        meter.out_of_steps()
    for value in () if is_flat else values:
        if (kind := type(value)) is int:
            continue
        if kind is str:
            size += len(value)
        elif kind is Record or kind is Map or kind is List:
            size += value.size
            if value.depth > depth:
                depth = value.depth
        elif kind is not float:
            size, depth = size + size_of(value), max(depth, depth_of(value))
    return size, depth + 1


def made_list(meter: Meter, items: list[Value], size: int, depth: int) -> List:
    """A List whose size and depth are known. This is quicker than calling the class."""
    made = _blank(List)
    made.items, made.size, made.depth = items, size, depth
    made._identity = made.owner = None
    limits = meter.limits
    return fit(meter, made) if size > limits.value_size or depth > limits.value_depth else made


def made_record(meter: Meter, fields: list[Value], size: int, depth: int, layout: Layout) -> Record:
    made = _blank(Record)
    made.items, made.size, made.depth, made.layout = fields, size, depth, layout
    made._identity = made.owner = None
    limits = meter.limits
    return fit(meter, made) if size > limits.value_size or depth > limits.value_depth else made


def new_list(meter: Meter, items: list[Value]) -> List:
    size, depth = measure(meter, items)
    return made_list(meter, items, size, depth)


def new_map(meter: Meter, items: dict[str, Value]) -> Map:
    size, depth = measure(meter, items.values())
    return fit(meter, Map(items, size + sum(map(len, items)), depth))


def record_of(meter: Meter, layout: Layout, *fields: Value) -> Record:
    size, depth = measure(meter, fields)
    return made_record(meter, [*fields], size + layout.size, depth, layout)


def list_of(meter: Meter, *items: Value) -> List:
    return new_list(meter, [*items])


def map_of(meter: Meter, *keys_and_values: Value) -> Map:
    keys, values = keys_and_values[::2], keys_and_values[1::2]
    meter.pay_characters(sum(map(len, keys)))
    return new_map(meter, dict(zip(keys, values, strict=True)))


def copy(meter: Meter, container: Value) -> Value:
    """Most writes start here, so it calls no other Python function."""
    kind, steps = type(container), meter.steps
    if kind is Record:
        made: Value = _blank(Record)
        made.layout = container.layout
    elif kind is List or kind is Map:
        made = _blank(kind)
    else:
        raise not_indexable(kind)
    # A dict's entry takes some four times the memory of a list's.
    count = len(items := container.items)
    steps.cell_contents = left = steps.cell_contents - (
        count if kind is Map else count // ITEMS_PER_STEP
    )
    if left < 0:
        meter.out_of_steps()
    made.items, made.size, made.depth = items.copy(), container.size, container.depth
    made._identity = made.owner = None
    return made


def snapshot(meter: Meter, value: Value) -> Value:
    """Returns a copy that is safe to hash and keep, even if the original is changed later."""
    return copy(meter, value) if isinstance(value, Container) else value


def not_indexable(kind: type) -> Fault:
    message = f"Only a List or a Map has items, and this is {a_type(kind)}."
    return Fault(message, _INSTEAD_OF_AN_INDEX.get(kind))


def map_key(key: Value) -> str:
    """An Integer key stands for its text, so `counts[4]` is `counts["4"]`."""
    if type(key) is not str and type(key) is not int:
        raise wrong_type(type(key), (str, int), "A Map's key")
    return str(key)


def checked_index(meter: Meter, container: Value, index: Value) -> Value:
    """Returns the index as the container stores it. A Map's key may be one that it lacks."""
    if type(container) is List:
        if type(index) is not int:
            raise wrong_type(type(index), (int,), "A List's index")
        length = len(container.items)
        if not 0 <= index < length:
            hint = f"Its indexes run from 0 to {length - 1}." if length else None
            raise Fault(f"There is no item {index} in a List of {counted(length, 'item')}.", hint)
    elif type(container) is Map:
        meter.pay_characters(len(index := map_key(index)))
    else:
        raise not_indexable(type(container))
    return index


def item(meter: Meter, container: Value, index: Value) -> Value:
    index = checked_index(meter, container, index)
    try:
        return container.items[index]
    except KeyError:
        otherwise = "gsContains(map, key) tests for a key."
        message = f"The Map has no key {quoted(index)}."
        raise Fault(message, lambda: did_you_mean(index, container.items) or otherwise) from None


def extend(meter: Meter, owned: List, value: Value) -> None:
    """Do `owned = owned + value`, paying only for what is added."""
    if type(value) is List:
        meter.check_size(owned.size + value.size)
        meter.pay_items(len(value.items))
        owned.items += value.items
        owned.size += value.size
        owned.depth = max(owned.depth, value.depth)
    else:
        if type(value) is str:
            meter.pay_characters(len(value))
        owned.items.append(value)
        owned.size += 1 + size_of(value)
        owned.depth = max(owned.depth, depth_of(value) + 1)
    fit(meter, owned)


def join(meter: Meter, left: Value, right: Value) -> List:
    """`left + right`, where one is a List."""
    if type(left) is not List:
        left = list_of(meter, left)
    if type(right) is List:
        added, size, depth = right.items, right.size, right.depth
    elif type(right) is str:
        added, size, depth = [right], 1 + len(right), 1
    else:
        added, size, depth = [right], 1 + size_of(right), 1 + depth_of(right)
    if len(left.items) + len(added) >= 2 * ITEMS_PER_STEP:
        meter.pay(len(left.items) // ITEMS_PER_STEP + len(added) // ITEMS_PER_STEP)
    depth = depth if depth > left.depth else left.depth
    return made_list(meter, left.items + added, left.size + size, depth)


def merge(meter: Meter, left: Map, right: Map) -> Map:
    meter.pay(len(left.items) + len(right.items))
    meter.pay_characters(sum(map(len, right.items)))
    return new_map(meter, left.items | right.items)


def loop_places(meter: Meter, value: Value) -> List:
    """The indexes or keys that `for (ref ... in` goes over."""
    if type(value) is not List:
        return _NO_ITEMS if type(value) is Map and not value.items else loop_items(meter, value)
    meter.pay(len(value.items))
    return new_list(meter, list(range(len(value.items))))


def loop_items(meter: Meter, value: Value) -> List:
    """What `for ... in` goes over."""
    if type(value) is List:
        return value
    if type(value) is Map:
        return new_list(meter, list(value.items))
    raise wrong_type(type(value), (List, Map), "What a for loop goes over")
