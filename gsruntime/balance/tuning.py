"""The tuning study: measures the table, searches for better numbers, and checks them.

A search favours numbers that were lucky on its own rolls. So the table that is reported is played
afterwards, on fresh rolls.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import isfinite, sqrt
from statistics import fmean
from typing import NamedTuple

from attrs import evolve

from gsruntime.balance.findings import ONLY, Grid
from gsruntime.balance.joint_search import Dial, JointSearch, Point
from gsruntime.balance.results import Matchups, TunedStat, Tuning
from gsruntime.balance.search import Trial, Tuner
from gsruntime.balance.setup import Setup, Varied
from gsruntime.balance.sweeps import TuningRange
from gsruntime.values.errors import InputError
from gsruntime.values.text import listed

_MOST_NUMBERS = 200
_TOLERANCE = 0.03
# The shares of the progress bar at which the search starts and ends.
_SEARCH_START, _SEARCH_END = 0.15, 0.85
_ROUGH_PLAYS = 1024


class _Free(NamedTuple):
    """A number, and the values that it may take."""

    varied: Varied
    span: TuningRange

    @classmethod
    def of(cls, varied: Varied) -> "_Free":
        """With no range, a number may go from half its value to twice it."""
        name, number = varied.stat.name, varied.stat.value
        value = Decimal(str(number))
        if span := varied.span:
            low, high, step = span.low, span.low + (span.size - 1) * span.step, span.step
        elif value:
            (low, high), step = sorted((value / 2, value * 2)), Decimal(1)
        else:
            raise InputError(f"{name} is 0, so it needs a range to tune in, such as {name}=0..10.")
        if isinstance(number, float):
            # A Float's steps are fine enough to reach its own value, and to tune in `0..1`.
            fine = step if step < 1 else Decimal(1).scaleb((high - low).adjusted() - 2)
            places = min(9, -int(value.normalize().as_tuple().exponent))
            step = min(step, fine, Decimal(1).scaleb(-places))
        low = (low / step).to_integral_value("ROUND_CEILING") * step
        return cls(varied, TuningRange(name, low, step, int((high - low) / step) + 1))

    def value(self, at: int) -> int | float:
        return type(self.varied.stat.value)(self.span.value(at))

    @property
    def start(self) -> float:
        """How many steps the script's own value is above the lowest."""
        return float((Decimal(str(self.varied.stat.value)) - self.span.low) / self.span.step)

    def dial(self, grid: Grid) -> Dial:
        owner = self.varied.owner(set(grid.rows) & set(grid.columns))
        cells = [
            at
            for row, places in grid.places.items()
            for column, at in places.items()
            if owner in (None, row, column)
        ]
        return Dial(self.start, self.span.size - 1, float(-self.span.low / self.span.step), cells)

    def tuned(self, at: int) -> TunedStat:
        name, before, cell = self.varied.stat
        low, high = self.value(0), self.value(self.span.size - 1)
        return TunedStat(name, before, self.value(at), low, high, cell)


def tune(setup: Setup, vary: str | Sequence[str], aim: float, tolerance: float | None) -> Tuning:
    if not isfinite(aim) or not (tolerance is None or 0 < tolerance < float("inf")):
        raise InputError("The aim must be a finite number, and the tolerance above 0.")
    free = [_Free.of(varied) for varied in setup.varied(vary, _MOST_NUMBERS)]
    grid = _grid(setup, free)
    before = setup.table(grid, targets=grid.row_means, part=(0, _SEARCH_START))
    if before.method.interrupted:
        raise KeyboardInterrupt
    if before.is_chance and not (0 <= aim <= 1 and (tolerance or 0) < 1):
        before = evolve(before, is_chance=_stays_a_chance(setup, grid, free))
        if before.is_chance:
            raise InputError(
                "The result is a chance, so the aim and the tolerance lie between 0 and 1. "
                "Write 50% or 0.5."
            )
    if tolerance is None:
        size = abs(aim) or max(abs(rank.mean) for rank in before.ranking) or 1
        tolerance = _TOLERANCE * (1 if before.is_chance else size)
    search = _Search(setup, grid, free, before, aim, tolerance)
    try:
        search.run()
    except KeyboardInterrupt:
        setup.is_interrupted = True
    stats = tuple(each.tuned(at) for each, at in zip(free, search.best, strict=True))
    after = setup.table(
        grid,
        {stat.name: stat.after for stat in stats},
        targets=grid.row_means,
        plays=_ROUGH_PLAYS if setup.is_interrupted else None,
        exact=search.is_exact,
        rolls=1,
        part=(_SEARCH_END, 1),
    )
    reached = after.rows == grid.rows and all(abs(x.mean - aim) <= tolerance for x in after.ranking)
    result = Tuning(
        question=before.question,
        method=after.method,
        is_chance=before.is_chance and after.is_chance,
        stats=stats,
        aim=aim,
        tolerance=tolerance,
        reached=reached,
        before=before,
        after=after,
    )
    return evolve(result, notes=tuple(_notes(result, has_effect=search.has_effect)))


def _stays_a_chance(setup: Setup, grid: Grid, free: Sequence[_Free]) -> bool:
    """Whether the results are still 0 or 1 at both ends of the ranges, unlike a count's."""
    lowest = {each.span.name: each.value(0) for each in free}
    highest = {each.span.name: each.value(each.span.size - 1) for each in free}
    how = {"plays": _ROUGH_PLAYS, "exact": False, "part": (_SEARCH_START, _SEARCH_START)}
    return all(setup.table(grid, ends, **how).is_chance for ends in (lowest, highest))


def _grid(setup: Setup, free: Sequence[_Free]) -> Grid:
    """A lone `each` gives the rows, unless only one number or one unit is being tuned.

    Then it is the field that the unit meets, since one unit cannot be even with every foe at once.
    """
    grid = setup.grid()
    owners = {each.varied.owner(grid.rows) for each in free}
    if grid.column_setting is None and len(owners) == 1 and (len(free) == 1 or None not in owners):
        return Grid(None, (ONLY,), grid.row_setting, grid.rows)
    return grid


class _Search:
    """Runs the search that suits the question. `best` is the best point so far."""

    def __init__(
        self,
        setup: Setup,
        grid: Grid,
        free: Sequence[_Free],
        before: Matchups,
        aim: float,
        tolerance: float,
    ) -> None:
        self._setup, self._grid, self._free, self._aim = setup, grid, free, aim
        self._cells, self._share = grid.settings, _SEARCH_START
        cells = [cell for row in before.cells.values() for cell in row.values()]
        self.is_exact = not any(cell.plays for cell in cells)
        # An even chance varies the most, and the tuned cells may well be near one.
        spread = max(cell.margin * sqrt(cell.plays) / 2 for cell in cells)
        self._joint = JointSearch(
            [each.dial(grid) for each in free],
            (len(grid.rows), len(grid.columns)),
            self._means,
            aim=aim,
            tolerance=tolerance,
            deviation=0.5 if before.is_chance and not self.is_exact else spread,
            is_chance=before.is_chance,
        )
        self.best = self._joint.best
        # The first mean of each cell at each number of plays, to tell whether any number matters.
        self._first_means: dict[object, float] = {}
        self.has_effect = False

    def _noted(self, key: object, mean: float) -> float:
        self.has_effect |= self._first_means.setdefault(key, mean) != mean
        return mean

    def run(self) -> None:
        if len(self._free) == len(self._grid.rows) == 1:
            self._one_number()
            return
        try:
            self._joint.search(self._advance)
        finally:
            self.best = self._joint.best

    def _one_number(self) -> None:
        (free,) = self._free
        tuner = Tuner(free.span, self._aim, self._trial)
        try:
            tuner.search(roughly=not self.is_exact, repeatably=True)
        finally:
            if tuner.tried:
                # Of the values that are just as close, the nearest to the script's own is best.
                means = {at: trial.mean for at, trial in tuner.tried.items()}
                ties = [at for at in means if means[at] == means[tuner.best]]
                if not self.has_effect:
                    ties += self.best
                self.best = (min(ties, key=lambda at: abs(at - free.start)),)

    def _advance(self, share: float) -> None:
        self._share = _SEARCH_START + share * (_SEARCH_END - _SEARCH_START)

    def _trial(self, value: int | float, rough: bool) -> Trial[None]:
        self._share += (_SEARCH_END - self._share) / 10
        (row,) = self._setup.table(
            self._grid,
            {self._free[0].span.name: value},
            targets=self._grid.row_means,
            plays=_ROUGH_PLAYS if rough else None,
            exact=self.is_exact,
            part=(self._share, self._share),
        ).ranking
        if self._setup.is_interrupted:
            raise KeyboardInterrupt
        return Trial(
            None, self._noted(rough, row.mean), row.margin, row.margin > 0, f"{row.mean:g}"
        )

    def _means(self, wanted: Sequence[tuple[Point, int]], plays: int) -> list[float]:
        variants = [
            self._cells[cell]
            | {x.span.name: x.value(at) for x, at in zip(self._free, point, strict=True)}
            for point, cell in wanted
        ]
        measured = self._setup.measure(
            variants, plays=plays, exact=self.is_exact, part=(self._share, self._share)
        )
        if measured.interrupted:
            raise KeyboardInterrupt
        pairs = zip(wanted, measured.cells, strict=True)
        return [self._noted((at, plays), cell.mean) for (_, at), cell in pairs if cell]


def _notes(tuning: Tuning, *, has_effect: bool) -> Iterator[str]:
    def shown(number: float) -> str:
        return f"{100 * number:.3g}%" if tuning.is_chance else f"{number:.4g}"

    aim, tolerance = tuning.aim, tuning.tolerance
    if tuning.method.interrupted:
        yield "The search was stopped. These are the best numbers that it had found."
        return
    if tuning.reached:
        if unsure := [x.name for x in tuning.ranking if abs(x.mean - aim) + x.margin > tolerance]:
            yield (
                f"Within its margin, {listed(unsure)} may be more than {shown(tolerance)} from "
                "the aim. A smaller margin would tell."
            )
        return
    missing = [x for x in tuning.ranking if abs(x.mean - aim) > tolerance]
    rows = listed(
        (f"{'it' if x.name == ONLY else x.name} at {shown(x.mean)}" for x in missing), "and"
    )
    yield (
        f"The aim of {shown(aim)} is out of reach: the best numbers that were found leave {rows}, "
        f"more than {shown(tolerance)} away."
    )
    cells = tuning.after.cells
    if tuning.is_chance and (mirrors := [cells[x][x].mean for x in cells if x in cells[x]]):
        # No change to a unit evens a fight with itself, and that fight is part of its row.
        if abs((mirror := fmean(mirrors)) - 0.5) / len(tuning.after.columns) > tolerance / 2:
            yield (
                f"A unit that meets itself has a mean of {shown(mirror)}, so the script favours "
                f"one side. The rows average {shown(fmean(x.mean for x in tuning.ranking))}, "
                "which may be a better aim."
            )
    if not has_effect:
        yield "The numbers that were varied had no effect on the result. Vary others."
    elif ends := [x for x in tuning.stats if x.after in (x.low, x.high)]:
        names = listed((f"{x.name}={x.after}" for x in ends), "and")
        yield f"{names} can go no further. A wider range may help."
    else:
        yield "Varying other numbers as well may help."
