"""Finds the value in a range that brings a mean closest to an aim.

This is the search of `gsr odds --tune`, and of a balance study that tunes one number for one row.

The search tries both ends and the middle, and halves each gap between tries that lie on either side
of the aim. If there is no such gap, or the mean both rises and falls, it surveys the range and then
narrows in on the best try. After that it tries all the other values, if that takes only seconds,
since nothing else proves which is best. Estimates are rough until the end, when the best value is
played in full, with any neighbour that may be as close.

A mean counts only the plays that have a result, so values at which too many have none are left out.
"""

import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from math import inf
from typing import Generic, TypeVar

from attrs import frozen

from gsruntime.balance.sweeps import TuningRange
from gsruntime.values.errors import InputError
from gsruntime.values.text import counted, listed

_SURVEY_GAPS = 8
_MOST_TRIES = 100
# How long trying every value may take, and how soon we judge whether it will fit in that time.
_SECONDS_FOR_ALL, _SECONDS_TO_JUDGE = 6, 1
# A value is left out if a larger share of its plays fail, unless that leaves no value.
_MOST_FAILING = 0.01


T = TypeVar("T")


@frozen
class Trial(Generic[T]):
    """The mean at one value. `found` is whatever the caller measured, and `text` shows the mean.

    `failing` is the share of plays that fail, and `failure` describes one of them.
    `without_result` also counts the plays that never end.
    """

    found: T
    mean: float | None
    margin: float
    is_estimate: bool
    text: str
    failing: float = 0
    without_result: float = 0
    failure: str = ""


def _coarse_to_fine(size: int) -> Iterator[int]:
    """Yield every index but 0, in an order that covers the range evenly if it is stopped early."""
    for power in reversed(range(size.bit_length())):
        yield from range(2**power, size, 2 ** (power + 1))


class Tuner(Generic[T]):
    """`measure` gives the mean at a value, or a rough estimate if it is told so."""

    def __init__(
        self, span: TuningRange, aim: float, measure: Callable[[int | float, bool], Trial[T]]
    ) -> None:
        self.span, self.aim, self._measure = span, aim, measure
        self.tried: dict[int, Trial[T]] = {}
        # How far each mean is above the aim, in order, for the values that are not left out.
        self._misses: dict[int, float] = {}
        self._rough: set[int] = set()
        self._searched: set[int] = set()

    def search(self, *, roughly: bool = False, repeatably: bool = False) -> None:
        """Search the range. With `roughly`, estimates are cheap ones until the end.

        With `repeatably`, the values that are tried do not depend on the machine's speed.
        """
        try:
            self._narrow(roughly)
            if not repeatably or self.span.size <= _MOST_TRIES:
                self._try_all(roughly, timed=not repeatably)
            self._narrow(roughly)
        finally:
            self._take_stock()
        if not self._misses:
            cause = next(iter(self.tried.values())).failure
            raise InputError(
                "There is no mean to tune. At each value tried, most plays fail or never end, "
                f"or the mean is not known. {cause}".rstrip()
            )

    @property
    def shown(self) -> list[T]:
        """The steps of the search and the best value's neighbours. All tries would be too many."""
        places = self._searched.union(self._near_best())
        return [trial.found for at, trial in self.tried.items() if at in places]

    def _narrow(self, roughly: bool) -> None:
        for _ in range(_MOST_TRIES):
            self._take_stock()
            if (at := next((x for x in self._wanted() if x not in self.tried), None)) is not None:
                self._try(at, rough=roughly and self._estimates)
                self._searched.add(at)
            elif unsure := self._rough.intersection(self._near_best(), self._contenders()):
                self._try(min(unsure), rough=False)
            else:
                return

    def _try_all(self, roughly: bool, *, timed: bool) -> None:
        """Try all the other values, unless that is slow and the aim is already reached."""
        if not timed and self.reaches_aim and self.is_monotonic:
            return
        # Processor time does not depend on other programs, but it omits an estimate's workers.
        clock = time.monotonic if self._estimates else time.process_time
        start, left = clock(), self.span.size - len(self.tried)
        is_reached, rough = self.reaches_aim, roughly and self._estimates
        untried = (at for at in _coarse_to_fine(self.span.size) if at not in self.tried)
        for done, at in enumerate(untried, 1):
            self._try(at, rough=rough)
            spent = clock() - start
            is_too_slow = spent > _SECONDS_TO_JUDGE and spent / done * left > _SECONDS_FOR_ALL
            if timed and (spent > _SECONDS_FOR_ALL or (is_reached and is_too_slow)):
                return

    def _try(self, at: int, *, rough: bool) -> None:
        self.tried[at] = self._measure(self.span.value(at), rough)
        self._rough.discard(at)
        if rough:
            self._rough.add(at)

    def _take_stock(self) -> None:
        self.tried = dict(sorted(self.tried.items()))
        misses = {
            at: trial.mean - self.aim
            for at, trial in self.tried.items()
            if trial.mean is not None and trial.without_result <= 0.5
        }
        sound = {at: x for at, x in misses.items() if self.tried[at].failing <= _MOST_FAILING}
        self._misses = sound or misses

    @property
    def _estimates(self) -> bool:
        return any(trial.is_estimate for trial in self.tried.values())

    def _wanted(self) -> Iterator[int]:
        """The places worth trying, the most pressing first."""
        last, misses = self.span.size - 1, self._misses
        yield from (0, last, last // 2)
        gaps = [*pairwise(self.tried)]
        yield from ((a + b) // 2 for a, b in gaps if misses.get(a, 0) * misses.get(b, 0) < 0)
        if not (self.is_monotonic and self.reaches_aim):
            yield from (last * part // _SURVEY_GAPS for part in range(_SURVEY_GAPS))
            yield from ((a + b) // 2 for a, b in gaps if (a in misses) != (b in misses))
        if not self.is_monotonic:
            best = self.best
            yield from ((a + b) // 2 for a, b in gaps if best in (a, b))
        yield from self._near_best()

    def _near_best(self) -> list[int]:
        if not self._misses:
            return []
        best = self.best
        return [at for at in (best, best - 1, best + 1) if 0 <= at < self.span.size]

    def _contenders(self) -> list[int]:
        return [self.best, *self.rivals] if self._misses else []

    @property
    def best(self) -> int:
        """The index whose mean is nearest the aim.

        Ties go to one whose neighbours were tried, so the search does not crawl along a plateau.
        """

        def rank(at: int) -> tuple[float, int, float]:
            untried = [
                x for x in (at - 1, at + 1) if 0 <= x < self.span.size and x not in self.tried
            ]
            return abs(self._misses[at]), len(untried), self.tried[at].failing

        return min(self._misses, key=rank)

    @property
    def reaches_aim(self) -> bool:
        if not (misses := self._misses):
            return False
        best = self.best
        return (
            min(misses.values()) < 0 < max(misses.values())
            or abs(misses[best]) <= self.tried[best].margin
        )

    @property
    def is_monotonic(self) -> bool:
        """Whether the means tried move only one way, ignoring differences within their margins."""
        lowest, highest, rises, falls = inf, -inf, False, False
        for at, miss in self._misses.items():
            low, high = miss - self.tried[at].margin, miss + self.tried[at].margin
            rises, falls = rises or low > lowest, falls or high < highest
            lowest, highest = min(lowest, high), max(highest, low)
        return not (rises and falls)

    @property
    def rivals(self) -> list[int]:
        """Other tries that are, or may be, as close as the best."""
        best, misses = self.best, self._misses
        worst = abs(misses[best]) + self.tried[best].margin
        return [x for x in misses if x != best and abs(misses[x]) - self.tried[x].margin <= worst]

    def _values(self, places: list[int]) -> str:
        return f"{self.span.name}={listed(str(self.span.value(at)) for at in places)}"

    def verdict(self) -> list[str]:
        best, aim, trial = self.best, f"{self.aim:g}", self.tried[self.best]
        lines = [f"{self._values([best])} comes closest to {aim}, with a mean of {trial.text}."]
        if (share := trial.without_result) >= 0.0001:
            lines.append(f"That mean leaves out the {share:.2%} of plays that have no result.")
        if left_out := [at for at in self.tried if at not in self._misses]:
            lines.append(
                f"{self._values(left_out)} is left out: too many plays fail or never end, "
                "or the mean is not known."
            )
        tried_all = len(self.tried) == self.span.size
        if not self.reaches_aim:
            which = "other mean" if left_out else "mean"
            which += "" if tried_all else " that was tried"
            lines.append(
                f"Every {which} is {'above' if self._misses[best] > 0 else 'below'} {aim}."
            )
        if rivals := self.rivals:
            if any(self.tried[at].is_estimate for at in (best, *rivals)):
                lines.append(
                    f"{self._values(rivals)} may be as close. A smaller --margin may tell."
                )
            else:
                lines.append(f"{self._values(rivals)} is as close.")
        tried = f"Tried {len(self.tried):,} of {counted(self.span.size, 'value')}"
        if tried_all:
            lines.append(
                "The mean both rises and falls. " * (not self.is_monotonic)
                + "Every value was tried."
            )
        elif self.is_monotonic:
            lines.append(f"{tried}, supposing that the mean moves only one way between them.")
        else:
            lines.append(f"{tried}. The mean both rises and falls, so another may be closer.")
        return lines
