"""Moves several numbers at once, until the mean of every row of a table is near an aim.

Rows cannot be tuned one by one, since making one unit stronger lowers every other row. This is a
trust-region search over the whole steps that each number may take. Each round does three things:

1. It moves each number up and down by itself, and measures how every cell answers.
2. It finds the best point nearby in a model that adds up those effects. Chances are added as log
   odds, which keeps the model good where a cell is near 0% or 100%.
3. It plays that point, and moves there if it really is better. If not, it looks less far.

The cost of a point is how far its rows miss the aim, plus a little for how far its numbers have
moved. Many points are often equally fair, and that second part picks the nearest of them.

All points are played on the same rolls, so that luck does not decide between them. Rounds use few
plays while the misses are large, and more as they shrink. If the search stalls short of the aim, it
looks over the whole of each range a few times before it gives up.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# For each number, how many steps it is above its lowest value.
Point = tuple[int, ...]
# Takes points, each with the index of a cell, and a number of plays. Gives the mean of each.
Measure = Callable[[Sequence[tuple[Point, int]], int], Sequence[float]]

_MOST_ROUNDS = 20
_FEWEST_PLAYS, _MOST_PLAYS = 256, 16_384
# How many points a round may play before it measures the effects again.
_TRIES = 4
_FAR_LOOKS = 3
_GENERATIONS, _CANDIDATES = 60, 200


class Dial(NamedTuple):
    """One number, counted in steps from its lowest value.

    `start` is its value in the script, and `zero` is where it would be 0. Either may be out of
    range. `cells` are the indexes of the cells that it may affect.
    """

    start: float
    last: int
    zero: float
    cells: Sequence[int]


class JointSearch:
    """`deviation` is that of one play of a typical cell, and is 0 if the cells are exact.

    `best` is the best point so far, so it can be read after an interruption.
    """

    def __init__(
        self,
        dials: Sequence[Dial],
        shape: tuple[int, int],
        measure: Measure,
        *,
        aim: float,
        tolerance: float,
        deviation: float,
        is_chance: bool,
    ) -> None:
        self._dials, self._shape, self._measure = dials, shape, measure
        self._aim, self._tolerance = aim, tolerance
        self._deviation, self._is_chance = deviation, is_chance
        self._start = np.array([dial.start for dial in dials], float)
        self._last = np.array([dial.last for dial in dials], float)
        self._zero = np.array([dial.zero for dial in dials], float)
        self._plays = _FEWEST_PLAYS
        self._tables: dict[tuple[Point, int], Array] = {}
        # The search is repeatable. Only the rolls depend on the study's seed.
        self._random = np.random.default_rng(0)
        self.best = _point(np.clip(self._start, 0, self._last))

    def search(self, progress: Callable[[float], object]) -> None:
        reach, far_looks = self._sizes(self._start).round(), 0
        for done in range(_MOST_ROUNDS):
            progress(done / _MOST_ROUNDS)
            while self._plays < (needed := self._plays_for(self._worst_miss())):
                self._plays = needed
            old, old_miss = self.best, self._worst_miss()
            if old_miss <= self._tolerance / 2:
                if done:
                    # The aim is met. One more round looks for a way to meet it with less change.
                    self._round(np.ceil(self._sizes(np.array(old, float)) / 4))
                return
            reach = self._round(reach)
            miss = self._worst_miss()
            is_settled = self.best == old and reach.max() == 1
            is_stalled = miss > max(0.95 * old_miss, 4 * self._tolerance)
            # The nearer the aim, the less there is to find far away.
            may_look_far = far_looks < min(_FAR_LOOKS, int(miss / self._tolerance))
            if (is_settled or is_stalled) and may_look_far:
                # A row that always loses shows no effect until a number moves a long way.
                far_looks += 1
                reach = np.ceil(np.maximum(self._last, 1) * 2 / far_looks)
            elif is_settled:
                return

    def _sizes(self, points: Array) -> Array:
        """How many steps are a large change of each number, at these points."""
        sizes: Array = np.maximum(np.abs(points - self._zero), np.maximum(self._last / 20, 2))
        return sizes

    def _plays_for(self, miss: float) -> int:
        """Enough plays that the error of a row's mean is small beside the miss."""
        error = max(miss / 5, self._tolerance / 6)
        # The cells of a row share their rolls, so their errors only partly cancel.
        needed = (self._deviation / error) ** 2 / np.sqrt(self._shape[1])
        return int(2 ** np.ceil(np.log2(np.clip(needed, _FEWEST_PLAYS, _MOST_PLAYS))))

    def _table(self, point: Point) -> Array:
        if (key := (point, self._plays)) not in self._tables:
            cells = [(point, cell) for cell in range(self._shape[0] * self._shape[1])]
            self._tables[key] = np.array(self._measure(cells, self._plays))
        return self._tables[key]

    def _misses(self, tables: Array) -> Array:
        rows: Array = tables.reshape(-1, *self._shape).mean(axis=2)
        return rows - self._aim

    def _worst_miss(self) -> float:
        return float(np.abs(self._misses(self._table(self.best))).max())

    def _costs(self, points: Array, tables: Array) -> Array:
        # A miss that is well within the tolerance costs little, so that small changes decide there.
        misses = np.abs(self._misses(tables)) / self._tolerance
        missing = misses**2 + 30 * np.maximum(misses - 0.4, 0) ** 2 + misses**4
        # Halving a number counts as much as doubling it.
        sizes = np.sqrt(self._sizes(points) * self._sizes(self._start))
        moves = np.abs(points - self._start) / sizes
        costs: Array = missing.sum(axis=1) + (moves / 2 + 2 * moves**2).sum(axis=-1)
        return costs

    def _cost(self, point: Point) -> float:
        return float(self._costs(np.array(point, float), self._table(point))[0])

    def _round(self, reach: Array) -> Array:
        """Try to improve on the best point, within `reach` of it. Return the next round's reach."""
        here = np.array(self.best, float)
        model = self._model(np.ceil(reach / 2))
        for _ in range(_TRIES):
            point = self._best_in(model, here, reach)
            if point == self.best:
                return np.ceil(reach / 4)
            moved = float((np.abs(point - here) / reach).max())
            if self._cost(point) < self._cost(self.best):
                self.best = point
                return np.ceil(reach * (1 if moved > 0.9 else max(moved, 0.25)))
            reach = np.ceil(reach * moved / 2)
        return reach

    def _linear(self, means: Array) -> Array:
        """The means on the scale on which effects add up."""
        if not self._is_chance:
            return means
        chances = np.clip(means, 0.5 / self._plays, 1 - 0.5 / self._plays)
        return np.log(chances / (1 - chances))

    def _model(self, distances: Array) -> Callable[[Array], Array]:
        """Measure the effect of each number, and return a function that predicts tables."""
        here, table = self.best, self._linear(self._table(self.best))
        probes = []
        for at, dial in enumerate(self._dials):
            for side, sign in enumerate((1, -1)):
                if move := int(np.clip(here[at] + sign * distances[at], 0, dial.last)) - here[at]:
                    point = (*here[:at], here[at] + move, *here[at + 1 :])
                    probes += [(point, cell, side, at, abs(move)) for cell in dial.cells]
        means = self._linear(np.array(self._measure([x[:2] for x in probes], self._plays)))
        # The effect on each cell of one step up, and of one step down, of each number.
        effects = np.zeros((2, len(here), len(table)))
        for (_, cell, side, at, steps), mean in zip(probes, means, strict=True):
            effects[side, at, cell] = (mean - table[cell]) / steps

        def predict(points: Array) -> Array:
            moves = points - here
            sums = table + np.maximum(moves, 0) @ effects[0] + np.maximum(-moves, 0) @ effects[1]
            return np.asarray((1 + np.tanh(sums / 2)) / 2 if self._is_chance else sums)

        return predict

    def _best_in(self, model: Callable[[Array], Array], here: Array, reach: Array) -> Point:
        """The point that the model likes best, of those within reach that have not been played.

        It is found by evolution: each generation is drawn around the best few of the last, with
        the same spread as they have. That follows a narrow valley, and needs no rounding after.
        """
        low, high = np.maximum(here - reach, 0), np.minimum(here + reach, self._last)
        played = {point for point, plays in self._tables if plays == self._plays} - {self.best}
        shape = (_CANDIDATES, len(here))
        kept = np.vstack([here, self._random.uniform(low, high, shape).round()])
        for _ in range(_GENERATIONS):
            first, second, third = (
                kept[self._random.integers(len(kept), size=shape[0])] for _ in "abc"
            )
            nudged = self._random.random(shape) < 1.5 / len(here)
            nudges = self._random.normal(size=shape) * reach ** self._random.random((shape[0], 1))
            drawn = first + self._random.random((shape[0], 1)) * (second - third) + nudged * nudges
            points = np.unique(np.vstack([kept, np.clip(drawn.round(), low, high)]), axis=0)
            kept = points[np.argsort(self._costs(points, model(points)))[: _CANDIDATES // 4]]
        return next((x for x in map(_point, kept) if x not in played), self.best)


def _point(steps: Array) -> Point:
    return tuple(round(float(each)) for each in steps)
