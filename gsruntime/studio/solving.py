"""Solves a game in a worker, for the Best play, Play and Share panels.

A `Best` cannot leave its process, so each worker keeps the last one that it found. Other axes for
the grid, an opponent and a report then need no second solve.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from gsruntime import InputError
from gsruntime.charts.best import read_score
from gsruntime.studio.snapshot import Snapshot

if TYPE_CHECKING:
    from gsruntime import Best


@frozen
class Goal:
    """Who wants the result high and who wants it low, with the other options of `gsr best`."""

    high: tuple[str, ...] = ()
    low: tuple[str, ...] = ()
    of: str = ""
    hidden: tuple[str, ...] = ()
    never: str = ""
    all_knowing: bool = False

    def with_sides(self, names: Sequence[str]) -> "Goal":
        """If nobody is named, the first character plays against all the others."""
        if self.high or self.low:
            return self
        return evolve(self, high=(*names[:1],), low=(*names[1:],))

    @property
    def words(self) -> list[str]:
        """As options of `gsr best`."""
        given = {"max": self.high, "min": self.low, "hidden": self.hidden}
        given |= {"of": (self.of,), "never": (self.never,)}
        pairs = [(f"--{name}", x) for name, values in given.items() for x in values if x]
        return [word for pair in pairs for word in pair] + ["--all-knowing"] * self.all_knowing


def _score(text: str) -> float | Fraction | None:
    try:
        return read_score(text) if text else None
    except ValueError as error:
        raise InputError(str(error)) from None


class _Solver:
    def __init__(self) -> None:
        self._kept: tuple[Snapshot, Goal, Best] | None = None
        self._listener: Callable[[float], object] | None = None

    def __call__(
        self, snapshot: Snapshot, goal: Goal, progress: Callable[[float], object] | None = None
    ) -> "Best":
        """`progress` also hears of the work for the members that are read later."""
        self._listener = progress
        if not (snapshot.revision and self._kept and self._kept[:2] == (snapshot, goal)):
            self._kept = None
            runtime, script, caller = snapshot.game()
            best = runtime.best(
                script,
                caller,
                max=goal.high,
                min=goal.low,
                of=goal.of or None,
                hidden=goal.hidden,
                never=_score(goal.never),
                all_knowing=goal.all_knowing,
                settings=snapshot.settings,
                progress=lambda share: self._listener and self._listener(share),
            )
            self._kept = snapshot, goal, best
        return self._kept[2]


solved = _Solver()
