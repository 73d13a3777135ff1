"""Counts the results from a table or from plays, and turns them into a `Distribution`."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from gsruntime.odds.distribution import Distribution, Outcome
from gsruntime.odds.estimate import intervals
from gsruntime.odds.result_expression import UNMET
from gsruntime.odds.tables import FAILED, NEVER_ENDS, UNRESOLVED, State, sort_key
from gsruntime.values.convert import parse_integer, show
from gsruntime.values.kinds import Value, size_of
from gsruntime.values.plain import to_python


class _Result(NamedTuple):
    order: tuple[Any, ...]
    text: str
    value: Any
    size: int


def _result(value: Value) -> _Result:
    return _Result(sort_key(value), show(value), to_python(value), size_of(value))


def column(values: list[tuple[Value, int]], at: int, width: int) -> list[tuple[Value, int]]:
    """The answers to one of `width` questions. If there are several, each value is a List."""
    return values if width == 1 else [(x if x == UNMET else x.items[at], w) for x, w in values]


class Tally:
    """Results with their weights, as plain Python values that a worker process can send. `unmet` is
    the weight on which the condition was false, and is not part of `total`.
    """

    def __init__(
        self, values: Iterable[tuple[Value, int]] = (), ends: dict[State, int] | None = None
    ) -> None:
        self._results: dict[tuple[type, str], _Result] = {}
        self._weights: dict[tuple[type, str], int] = {}
        self.ends, self.unmet = dict(ends or {}), 0
        for value, weight in values:
            if type(value) is str and value == UNMET:
                self.unmet += weight
                continue
            result = _result(value)
            key = type(value), result.text
            if key not in self._results or result.order < self._results[key].order:
                self._results[key] = result
            self._weights[key] = self._weights.get(key, 0) + weight
        self.size = sum(1 + result.size for result in self._results.values())
        self.total = sum(self._weights.values()) + sum(self.ends.values())

    def adding(self, other: "Tally") -> Callable[[], None]:
        """A function that adds `other`. If it is interrupted, calling it again is safe."""
        results = {key: x for key, x in other._results.items() if key not in self._results}
        weights = {key: self._weights.get(key, 0) + w for key, w in other._weights.items()}
        ends = {end: self.ends.get(end, 0) + w for end, w in other.ends.items()}
        size = self.size + sum(1 + result.size for result in results.values())
        sums = self.unmet + other.unmet, self.total + other.total, size

        def add() -> None:
            self._results.update(results)
            self._weights.update(weights)
            self.ends.update(ends)
            self.unmet, self.total, self.size = sums

        return add

    def _in_order(self, reads_numbers: bool) -> list[tuple[_Result, int]]:
        pairs = [(self._results[key], weight) for key, weight in self._weights.items()]
        if reads_numbers and any(type(x.value) is str for x, _ in pairs):
            numbers = [
                parse_integer(x.value) if type(x.value) is str else x.value for x, _ in pairs
            ]
            if all(type(number) is int for number in numbers):
                pairs = [(_result(x), w) for x, (_, w) in zip(numbers, pairs, strict=True)]
        return sorted(pairs, key=lambda pair: pair[0].order)

    def margin(self) -> float:
        """For plays: the largest error of any chance, including the chances of "this or more"."""
        counts = [*self._weights.values(), *self.ends.values()]
        pairs = self._in_order(True)
        if all(type(result.value) in (int, float) for result, _ in pairs):
            counts += accumulate(weight for _, weight in pairs)
        return max((intervals.reach(count, self.total) for count in set(counts)), default=1)

    def distribution(self, reads_numbers: bool, *, is_estimate: bool = False) -> Distribution:
        """If `reads_numbers` is true and all texts spell whole numbers, they count as such."""
        by_text: dict[str, tuple[Value, int]] = {}
        for (_, text, value, _), weight in self._in_order(reads_numbers):
            earlier = by_text.get(text, (value, 0))
            by_text[text] = value, earlier[1] + weight
        total = self.total
        ends = {end: Fraction(weight, total) for end, weight in self.ends.items() if weight}
        errors = [(end[1], chance) for end, chance in ends.items() if end[0] == FAILED]
        return Distribution(
            (Outcome(x, text, Fraction(w, total)) for text, (x, w) in by_text.items()),
            errors=sorted(errors, key=lambda error: (-error[1], error[0].summary)),
            never_ends=ends.get(NEVER_ENDS, Fraction(0)),
            unresolved=ends.get(UNRESOLVED, Fraction(0)),
            samples=total if is_estimate else None,
        )

    @property
    def met(self) -> Fraction:
        """The chance of a result on a path where the condition holds."""
        return Fraction(sum(self._weights.values()), self.total + self.unmet)
