"""Follows one living health: the token that stands for it, and the positions that it can be in.

A token is a huge Integer that takes the health's place inside the script's values.

An axis lists a health's positions. The first are its starts, each a table of values. The rest are
of whichever kind is fewer: single values from the highest down, or a start with a count of the hits
survived for each kind of damage. Counts are enough because damage is positive. A health that is
alive after its hits was alive between them, so their order does not matter.
"""

import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.passes.health import Path
from gsruntime.values.kinds import Container, Map, Record, Value

# Positive amounts in rising order, with weights that have no common factor.
Amounts = tuple[tuple[int, int], ...]
# The number of a start, then a count for each kind of damage.
Hits = tuple[int, ...]


class Row(NamedTuple):
    """The weights of the positions in which a hit is survived, and of ending at and below 0."""

    alive: dict[int, int]
    zero: int
    below: int

    @property
    def total(self) -> int:
        return sum(self.alive.values()) + self.zero + self.below


def _with_one_more(hits: Hits, kind: int) -> Hits:
    return (*hits[: kind + 1], hits[kind + 1] + 1, *hits[kind + 2 :])


class Axis:
    def __init__(self, budget: Budget, starts: Iterable[Amounts], kinds: Iterable[Amounts]) -> None:
        self.budget, self.starts, self.kinds = budget, list(starts), list(kinds)
        self.most = max(start[-1][0] for start in self.starts)
        self._hits = [(at, *[0] * len(self.kinds)) for at in range(len(self.starts))]
        self._positions = {hits: at for at, hits in enumerate(self._hits)}
        self._values = {at: dict(start) for at, start in enumerate(self.starts)}
        self._rows: dict[tuple[int, Amounts], Row] = {}
        self.counts_hits = self._list_hits()
        self.size = len(self._hits) if self.counts_hits else len(self.starts) + self.most

    def _list_hits(self) -> bool:
        """Whether there are fewer ways to have survived than there are values."""
        least = [damage[0][0] for damage in self.kinds]
        for hits in self._hits:
            self.budget.pay(costs.NEW_NODE * len(least))
            left = self.starts[hits[0]][-1][0] - sum(
                n * amount for n, amount in zip(hits[1:], least, strict=True)
            )
            for kind, amount in enumerate(least):
                if amount < left and (more := _with_one_more(hits, kind)) not in self._positions:
                    self._positions[more] = len(self._hits)
                    self._hits.append(more)
            if len(self._hits) > self.most:
                return False
        return True

    def row(self, position: int, damage: Amounts) -> Row:
        if (key := (position, damage)) not in self._rows:
            if self.counts_hits:
                left, zero, below = self._hit(self._values_at(position), damage)
                more = _with_one_more(self._hits[position], self.kinds.index(damage))
                alive = {}
                if left:
                    self._values.setdefault(self._positions[more], left)
                    alive[self._positions[more]] = sum(left.values())
            else:
                values = self._values.get(position) or {self.size - position: 1}
                left, zero, below = self._hit(values, damage)
                alive = {self.size - value: weight for value, weight in left.items()}
            self.budget.held_states += 1 + len(left) // costs.CHEAP_ITEMS_PER_STEP
            self.budget.check_room(0)
            self._rows[key] = Row(alive, zero, below)
        return self._rows[key]

    def _values_at(self, position: int) -> dict[int, int]:
        if position not in self._values:
            start, *counts = self._hits[position]
            values = dict(self.starts[start])
            for count, damage in zip(counts, self.kinds, strict=True):
                for _ in range(count):
                    values = self._hit(values, damage).alive
            self._values[position] = values
        return self._values[position]

    def _hit(self, values: dict[int, int], damage: Amounts) -> Row:
        work = len(values) * len(damage) * costs.of_weights(max(values.values()))
        self.budget.pay(1 + work // costs.PRODUCTS_PER_STEP)
        left: dict[int, int] = {}
        below = 0
        for value, weight in values.items():
            for amount, share in damage:
                if amount > value:
                    below += weight * share
                else:
                    left[value - amount] = left.get(value - amount, 0) + weight * share
        zero = left.pop(0, 0)
        return Row(left, zero, below)


# STALE stands for an old copy of a health that has since been lowered. It is known to be positive,
# but cannot be lowered itself. The numbers are secret, so that a script cannot forge a token.
STALE = 2**51 + secrets.randbits(50)
TOKENS = range(STALE + 1, STALE + 1_000)


def _entries(value: Container) -> Iterable[tuple[int | str, int | str]]:
    """The name that a script has for each item, and its place in `items`."""
    if type(value) is Record:
        return list(value.layout.places.items())
    return [(key, key) for key in (value.items if type(value) is Map else range(len(value.items)))]


def tokens_in(values: Iterable[Value]) -> Iterator[int]:
    for value in values:
        if type(value) is int:
            if value in TOKENS:
                yield value
        elif isinstance(value, Container):
            yield from tokens_in(value.items.values() if type(value) is Map else value.items)


def replaced(
    value: Value, paths: Iterable[Path] | None, change: Callable[[int, Path], int], at: Path = ()
) -> Value:
    """A copy of the value with each Integer on these paths changed. None means every Integer."""
    if type(value) is int:
        return change(value, at) if paths is None or () in paths else value
    if not isinstance(value, Container):
        return value
    made = value
    for name, place in _entries(value):
        inner = paths and [path[1:] for path in paths if path and path[0] in (name, None)]
        if inner is None or inner:
            item = replaced(value.items[place], inner, change, (*at, name))
            if item is not value.items[place]:
                made = value.copy() if made is value else made
                made.items[place] = item
    return made
