"""States, weights and tables, which all the solvers use.

A state is a tuple: the number of a place in the code, and then the variables that are live there. A
negative number in first position is a way to end, such as returning or failing. A weight is a whole
number, and its chance is that number over a shared total.
"""

from collections.abc import Iterable, Mapping, Reversible
from fractions import Fraction
from itertools import islice
from math import copysign, gcd, lcm
from typing import Any, TypeAlias

from gsruntime.odds import costs
from gsruntime.values.errors import Problem
from gsruntime.values.kinds import Container, Map, Value

# How many characters take the memory of one item. Text that is not ASCII takes up to 4 bytes each.
ASCII_PER_ITEM, CHARACTERS_PER_ITEM = 16, 4

State: TypeAlias = tuple[Any, ...]

RETURNED, FAILED = -1, -2
NEVER_ENDS: State = (-3,)
UNRESOLVED: State = (-4,)
TOO_DEEP: State = (-5,)
ROUNDED: State = (-6,)  # Weight that was lost to rounding. It is reported as unresolved.


def failure(problem: Problem) -> State:
    return FAILED, problem


def with_value(state: State, at: int, value: Value) -> State:
    return (*state[:at], value, *state[at + 1 :])


def box(value: Value) -> Value:
    """Wraps a Float for use in a state. Python finds 1 equal to 1.0, and 0.0 equal to -0.0, but GS
    prints them differently, so their states must not merge.
    """
    return (value, copysign(1, value)) if type(value) is float else value


def unbox(value: Value) -> Value:
    return value[0] if type(value) is tuple and len(value) == 2 else value


class Inexact(Exception):
    """A shortcut met values for which it does not hold. The question is solved again without it."""

    def __init__(self, shortcut: str) -> None:
        self.shortcut = shortcut


def partial_sum(number: int) -> int:
    """Checks a regrouped sum. Regrouping is safe only while no grouping could overflow."""
    if abs(number) >= 2**52:
        raise Inexact("sums")
    return number


def state_size(states: Reversible[State]) -> int:
    """The memory of one of these states, in short states, judged by the latest two."""
    last, before = (*islice(reversed(states), 2), (), ())[:2]
    items = 0
    for value, other in zip(last, before, strict=False):
        if value is other:
            continue
        if isinstance(value, Container):
            items += value.size
        elif isinstance(value, str):
            per_item = ASCII_PER_ITEM if value.isascii() else CHARACTERS_PER_ITEM
            items += len(value) // per_item
        elif isinstance(value, frozenset):
            items += costs.ITEMS_PER_WRITE * len(value)
    return 1 + items // costs.ITEMS_PER_STATE


class Table:
    """What a roll or a call can give: its `outcomes`, and its other `ends`, such as failures.

    `weights` has the weights of the outcomes and then those of the ends. Any weight that is missing
    from the total is unresolved. `has_mean` is False if the unresolved weight could move the mean
    too far, and None until that has been checked. `has_deviation` is False if it moves the
    deviation.
    """

    __slots__ = ("ends", "has_deviation", "has_mean", "outcomes", "total", "weights")

    def __init__(
        self, outcomes: Mapping[State, int], total: int, ends: Mapping[State, int] | None = None
    ) -> None:
        self.outcomes, self.ends = list(outcomes), list(ends or ())
        weights = [*outcomes.values(), *(ends or {}).values()]
        if missing := total - sum(weights):
            if UNRESOLVED in self.ends:
                weights[len(outcomes) + self.ends.index(UNRESOLVED)] += missing
            else:
                self.ends.append(UNRESOLVED)
                weights.append(missing)
        common = gcd(total, *weights)
        self.weights = weights if common == 1 else [weight // common for weight in weights]
        self.total, self.has_deviation = total // common, True
        self.has_mean: bool | None = None

    @property
    def moments(self) -> int:
        """2 if its mean and deviation can be given, 1 for the mean alone, and 0 for neither."""
        return 0 if self.has_mean is False else 1 + self.has_deviation

    @classmethod
    def of_values(
        cls, weights: Mapping[Value, int], total: int, ends: Mapping[State, int] | None = None
    ) -> "Table":
        return cls({(value,): weight for value, weight in weights.items() if weight}, total, ends)

    def outcome_weights(self) -> dict[State, int]:
        return dict(zip(self.outcomes, self.weights, strict=False))

    def values(self) -> list[tuple[Value, int]]:
        """The outcomes with their weights, for a table whose outcomes have one value each."""
        return [(unbox(value), weight) for (value,), weight in self.outcome_weights().items()]

    def chance_of(self, *ends: State) -> Fraction:
        """The chance of ending in any of these ways."""
        return Fraction(sum(w for end, w in self.end_weights().items() if end in ends), self.total)

    def end_weights(self) -> dict[State, int]:
        return dict(zip(self.ends, self.weights[len(self.outcomes) :], strict=True))


CERTAIN = Table({(): 1}, 1)


class Weights:
    """The weight of each state, over one total."""

    __slots__ = ("of", "total")

    def __init__(self, of: dict[State, int], total: int) -> None:
        self.of, self.total = of, total

    def add(self, other: "Weights") -> None:
        total = lcm(self.total, other.total)
        if total != self.total:
            factor = total // self.total
            self.of, self.total = {state: w * factor for state, w in self.of.items()}, total
        mine, factor = self.of, total // other.total
        for state, weight in other.of.items():
            mine[state] = mine.get(state, 0) + weight * factor


def summed(pairs: Iterable[tuple[Any, int]]) -> dict[Any, int]:
    """Adds up the weights of equal keys."""
    sums: dict[Any, int] = {}
    for key, weight in pairs:
        sums[key] = sums.get(key, 0) + weight
    return sums


def sort_key(value: Value) -> tuple[Any, ...]:
    """Numbers first, then text and names, then lists and maps."""
    if type(value) is int:
        return 0, value, 0
    if type(value) is float:
        return 0, value, -1 if str(value) == "-0.0" else 1
    if not isinstance(value, Container):
        return 1, str(value)
    parts = (
        value.items if type(value) is not Map else [x for pair in value.items.items() for x in pair]
    )
    return 2 + (type(value) is Map), [sort_key(part) for part in parts]
