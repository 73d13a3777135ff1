"""Assignment to an item or a field at any depth, as in `party[0].hp = 5`.

The caller owns the outermost container, and has a `token` that marks the inner ones that it owns.
On the way down, a container with that token is changed in place. Any other may be shared with
another variable, so it is copied, and the copy gets the token. Whenever an item may have been kept
somewhere else, the caller takes a new token, which disowns them all at once. On the way back up,
each container's size and depth are corrected.
"""

from collections.abc import Callable, Iterable, Sequence
from sys import getsizeof

from gsruntime.values.containers import copy, fit, item, measure
from gsruntime.values.kinds import Container, List, Map, Odds, Record, Value, depth_of, size_of
from gsruntime.values.limits import CHARACTERS_PER_STEP, Meter
from gsruntime.values.records import conform, place_of
from gsruntime.values.types import Member

# Closing the gap in a List is one move of memory, which is far quicker than copying items.
MOVES_PER_STEP = 1024
_MOST_BYTES_PER_ENTRY = 256


def put(
    meter: Meter,
    container: Value,
    path: Sequence[Value],
    value: Value,
    token: object = None,
    change: Callable[[Meter, Value, Value], None] | None = None,
) -> None:
    """Write `container[path[0]][path[1]]... = value`.

    With a `change`, such as `extend` or `remove`, apply that to the container there and the value.
    """
    step = index = path[0]
    goes_down, is_field = change or len(path) > 1, type(step) is Member
    if type(index) is int and type(container) is Map:
        index = str(index)
    if is_field:
        index = place_of(container, step.name)
        old = container.items[index]
    elif type(container) is Map and type(index) is str and not goes_down:
        if len(index) >= CHARACTERS_PER_STEP:
            meter.pay_characters(len(index))
        if (old := container.items.get(index)) is None:
            container.size += 1 + len(index)
    else:
        old = item(meter, container, index)
    if old is value and not goes_down:
        return
    old_size, old_depth = _extent(old)
    if goes_down:
        inner = old
        if not (token and isinstance(old, Container) and old.owner is token):
            if len(path) > 1 and type(path[1]) is Member:
                place_of(old, path[1].name)
            inner = copy(meter, old)
            inner.owner = token
        if len(path) > 1:
            put(meter, inner, path[1:], value, token, change)
        elif change:
            change(meter, inner, value)
        value = inner
    if is_field and step.layout is not container.layout:
        value = conform(meter, value, container.layout.types[step.name])
    meter.pay(2 + len(value) // CHARACTERS_PER_STEP if type(value) is str else 2)
    container.items[index] = value
    _correct(meter, container, value, old_size, old_depth)


def resized(meter: Meter, container: Value, path: Sequence[Value], size: int, depth: int) -> None:
    """Correct the containers above an item that had this size and depth, and changed in place."""
    inner = container.items[path[0]]
    if path[1:]:
        before = inner.size, inner.depth
        resized(meter, inner, path[1:], size, depth)
        size, depth = before
    _correct(meter, container, inner, size, depth)


def _correct(meter: Meter, container: Value, item: Value, old_size: int, old_depth: int) -> None:
    size, depth = _extent(item)
    container.size += size - old_size
    if depth >= container.depth:
        container.depth = depth + 1
    elif depth < old_depth == container.depth - 1:
        items = container.items
        _, container.depth = measure(meter, items.values() if type(container) is Map else items)
    if container.size > meter.limits.value_size or container.depth > meter.limits.value_depth:
        fit(meter, container)


def remove(meter: Meter, owned: Value, index: Value) -> None:
    """Do `owned = gsRemove(owned, index)` in place."""
    index = str(index) if type(owned) is Map and type(index) is int else index
    old, items = item(meter, owned, index), owned.items
    size, depth = _extent(old)
    del items[index]
    owned.size -= 1 + size
    if type(owned) is Map:
        owned.size -= len(index)
        meter.pay(2 + len(items) // MOVES_PER_STEP)
        # A dict keeps the slots of deleted keys, and a loop over it would cross them unpaid.
        if getsizeof(items) > _MOST_BYTES_PER_ENTRY * (len(items) + 4):
            owned.items = dict(items.items())
    else:
        meter.pay(2 + (len(items) - index) // MOVES_PER_STEP)
    if depth:
        _disown(meter, old)
        if depth + 1 == owned.depth:
            owned.depth = 1 + _deepest(meter, owned, depth)


def _values(container: Container) -> Iterable[Value]:
    values: Iterable[Value] = (
        container.items.values() if type(container) is Map else container.items
    )
    return values


def _deepest(meter: Meter, container: Container, most: int) -> int:
    """The depth of the deepest item. The search stops at one whose depth is `most`."""
    if {List, Map, Record, Odds}.isdisjoint(map(type, _values(container))):
        meter.pay(2 * len(container.items))
        return 0
    deepest = count = 0
    for value in _values(container):
        deepest, count = max(deepest, depth_of(value)), count + 1
        if deepest == most:
            break
    meter.pay(2 * count)
    return deepest


def _disown(meter: Meter, value: Value) -> None:
    """Clear the tokens in a value that has left its variable, since another may keep it."""
    if isinstance(value, Container) and value.owner:
        value.owner = None
        if value.depth > 1:
            meter.pay(len(value.items))
            for each in _values(value):
                _disown(meter, each)


def _extent(value: Value) -> tuple[int, int]:
    kind = type(value)
    if kind is int or value is None:
        return 0, 0
    if kind is str:
        return len(value), 0
    if kind is Map or kind is Record or kind is List:
        return value.size, value.depth
    return size_of(value), depth_of(value)
