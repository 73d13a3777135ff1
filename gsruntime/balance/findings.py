"""Turns measured cells into tables, rankings and verdicts that allow for chance.

A study makes many comparisons, and one in twenty would fall outside its 95% margin by luck alone.
So a difference is called clear only if it is outside a wider margin, chosen so that there is at
most a 5% chance of any false alarm among them all (Bonferroni's correction).
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

from gsruntime.balance.figures import Figure, Measured
from gsruntime.balance.results import (
    CellChange,
    Dominance,
    Matchups,
    Mean,
    Rank,
    StudyMethod,
    StudyQuestion,
)

# The weight of each measured cell in a sum, by the cell's index.
Sum = dict[int, float]
# The name of the only row or column, where no setting gives them.
ONLY = "mean"
# Exact odds of a loop may be rounded, so smaller differences than this mean nothing.
_ROUNDING = 1e-9


def is_clear(difference: Figure, comparisons: int) -> bool:
    """Whether chance cannot explain a difference, which is one of so many."""
    normal = NormalDist()
    widening = normal.inv_cdf(0.025 / max(comparisons, 1)) / normal.inv_cdf(0.025)
    return abs(difference.mean) > difference.margin * widening + _ROUNDING


def mean_of(cells: Iterable[int]) -> Sum:
    places = list(cells)
    return dict.fromkeys(places, 1 / len(places))


def minus(first: Sum, second: Sum) -> Sum:
    return {at: first.get(at, 0) - second.get(at, 0) for at in first | second}


class Grid(NamedTuple):
    """The cells of one table. They are measured row by row, from the index `start`."""

    row_setting: str | None
    rows: tuple[str, ...]
    column_setting: str | None
    columns: tuple[str, ...]
    start: int = 0

    @classmethod
    def of(cls, each: Mapping[str, tuple[str, ...]]) -> "Grid":
        axes = [*each.items(), (None, (ONLY,)), (None, (ONLY,))]
        return cls(*axes[0], *axes[1])

    @property
    def cells(self) -> range:
        return range(self.start, self.start + len(self.rows) * len(self.columns))

    @property
    def places(self) -> dict[str, dict[str, int]]:
        """The index of each cell, by its row and column."""
        cells = iter(self.cells)
        return {row: {column: next(cells) for column in self.columns} for row in self.rows}

    @property
    def row_means(self) -> list[Sum]:
        return [mean_of(row.values()) for row in self.places.values()]

    @property
    def settings(self) -> list[dict[str, object]]:
        """The settings that make each cell."""
        names = self.row_setting, self.column_setting
        return [
            {name: value for name, value in zip(names, (row, column), strict=True) if name}
            for row in self.rows
            for column in self.columns
        ]


def matchups(
    grid: Grid, measured: Measured, question: StudyQuestion, method: StudyMethod
) -> Matchups:
    """The table of a grid. After Ctrl-C, it has only the rows whose cells all have figures."""
    places, cells, ranking, is_chance = grid.places, {}, [], True
    for row, indexes in places.items():
        if figure := measured.combined(mean_of(indexes.values())):
            found = {column: x for column, at in indexes.items() if (x := measured.cells[at])}
            cells[row] = {column: Mean(x.mean, x.margin, x.plays) for column, x in found.items()}
            ranking.append(Rank(row, figure.mean, figure.margin))
            is_chance &= all(cell.is_chance for cell in found.values())
    if not ranking:
        raise KeyboardInterrupt
    ranking.sort(key=lambda rank: -rank.mean)
    ranked = {rank.name: places[rank.name] for rank in ranking}
    return Matchups(
        question=question,
        method=method,
        is_chance=is_chance,
        rows=tuple(cells),
        columns=grid.columns,
        cells=cells,
        ranking=tuple(ranking),
        dominated=tuple(_dominated(ranked, measured)) if len(grid.columns) > 1 else (),
        circles=_circles(ranked, measured),
    )


def _is_above(measured: Measured, high: int, low: int, comparisons: int) -> bool:
    difference = measured.combined({high: 1, low: -1})
    return bool(difference and difference.mean > 0 and is_clear(difference, comparisons))


def _dominated(ranked: dict[str, dict[str, int]], measured: Measured) -> Iterator[Dominance]:
    """Each row that another beats in every column, with the best such other. Worst row first."""
    names = list(ranked)
    # A false claim needs a false alarm in some column, so columns do not add to the comparisons.
    pairs = len(names) * (len(names) - 1) // 2
    for at, name in reversed(list(enumerate(names))):
        for by in names[:at]:
            if all(_is_above(measured, ranked[by][x], i, pairs) for x, i in ranked[name].items()):
                yield Dominance(name, by)
                break


def _circles(ranked: dict[str, dict[str, int]], measured: Measured) -> tuple[tuple[str, ...], ...]:
    """The shortest circle through each unit that is in one.

    A beats B if A does better against B than B does against A. Comparing with 50% instead would be
    misled by draws, and by any advantage that the script gives to one side.
    """
    units = [name for name, row in ranked.items() if name in row]
    pairs = len(units) * (len(units) - 1) // 2
    beats = {
        a: [b for b in units if a != b and _is_above(measured, ranked[a][b], ranked[b][a], pairs)]
        for a in units
    }
    circles: list[tuple[str, ...]] = []
    for unit in units:
        if not any(unit in circle for circle in circles):
            circles += filter(None, [_shortest_circle(unit, beats)])
    return tuple(circles)


def _shortest_circle(start: str, beats: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    paths, seen = deque[tuple[str, ...]]([(start,)]), {start}
    while paths:
        path = paths.popleft()
        if start in beats[path[-1]]:
            return path
        paths += ((*path, unit) for unit in beats[path[-1]] if unit not in seen)
        seen.update(beats[path[-1]])
    return ()


class Pair(NamedTuple):
    """One figure of a comparison, as sums of cells before and after the edit."""

    row: str
    column: str | None
    before: Sum
    after: Sum


def pairs_of(before: Grid, after: Grid) -> tuple[list[Pair], list[Pair]]:
    """The cells that both grids have, and the means of their rows."""
    old, new = before.places, after.places
    rows = [row for row in before.rows if row in new]
    columns = [column for column in before.columns if column in after.columns]
    cells = [Pair(r, c, {old[r][c]: 1}, {new[r][c]: 1}) for r in rows for c in columns]
    means = [
        Pair(r, None, mean_of(old[r][c] for c in columns), mean_of(new[r][c] for c in columns))
        for r in (rows if columns else ())
    ]
    return cells, means


def changes(pairs: Sequence[Pair], measured: Measured) -> tuple[CellChange, ...]:
    """The change of each pair that has figures, largest in size first."""
    found = []
    for row, column, old, new in pairs:
        before, after, change = map(measured.combined, (old, new, minus(new, old)))
        if before and after and change:
            figures = before.mean, after.mean, change.mean, change.margin
            found.append(CellChange(row, column, *figures, is_clear(change, len(pairs))))
    return tuple(sorted(found, key=lambda each: -abs(each.change)))
