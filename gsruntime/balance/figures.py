"""The means and 95% margins of cells, and of weighted sums of cells that share their rolls.

Batch b has the same plays in every cell, so the cells' errors are correlated. For each cell we keep
how much each batch adds to its error, which is (sum - mean * count) / all its plays. A weighted sum
of cells gets the same weighted sum of these. Batches are independent, so the squares add up to its
variance. This holds even if the cells have different numbers of batches, or a condition leaves out
some plays.

A variance is too small if something rare has not happened yet, such as a win for the weakest unit
or a play on which two variants differ. So, like Agresti and Coull's interval for a chance, every
margin allows for a few more plays as extreme as any seen.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

BATCH = 64
_Z = 1.959964
_NOTABLE_SHARE = 0.001

Floats = NDArray[np.float64]
# A weight for each of some cells, by the cell's index.
Weights = Mapping[int, float]


class Figure(NamedTuple):
    mean: float
    margin: float


class Batches(NamedTuple):
    """The sum and the count of each batch's scores. Plays whose condition was false have none."""

    sums: Floats
    counts: Floats
    least: float
    most: float
    is_chance: bool
    in_python: int

    @classmethod
    def of(cls, doubles: bytes, in_python: int) -> "Batches":
        scores = np.frombuffer(doubles).reshape(-1, BATCH)
        is_met = ~np.isnan(scores)
        met = scores[is_met]
        return cls(
            np.nansum(scores, axis=1),
            is_met.sum(axis=1, dtype=np.float64),
            float(met.min(initial=math.inf)),
            float(met.max(initial=-math.inf)),
            bool(((met == 0) | (met == 1)).all()),
            in_python,
        )

    @classmethod
    def joined(cls, parts: Sequence["Batches"]) -> "Batches":
        sums, counts, least, most, is_chance, in_python = zip(*parts, strict=True)
        return cls(
            np.concatenate(sums),
            np.concatenate(counts),
            min(least),
            max(most),
            all(is_chance),
            sum(in_python),
        )


class Cell:
    """The mean of one variant. `plays` counts those that met the condition, and is 0 if it was
    solved. `is_chance` is true if every result was 0 or 1.
    """

    def __init__(self, mean: float, is_chance: bool, unsure: float = 0) -> None:
        """A cell that was solved, to within `unsure`."""
        self.mean, self.is_chance, self.unsure = mean, is_chance, unsure
        self.plays, self.spread, self.errors = 0, 0.0, np.zeros(0)

    @classmethod
    def of(cls, batches: Batches) -> "Cell | None":
        """A cell that was estimated, or None if no play met the condition."""
        if not (plays := int(batches.counts.sum())):
            return None
        cell = cls(math.fsum(batches.sums) / plays, batches.is_chance)
        cell.plays, cell.errors = plays, (batches.sums - cell.mean * batches.counts) / plays
        # If all the results are equal, their size is the only guide to how far another may lie.
        cell.spread = 1 if cell.is_chance else batches.most - batches.least or abs(cell.mean)
        return cell

    @property
    def is_exact(self) -> bool:
        return not self.plays and not self.unsure

    @cached_property
    def margin(self) -> float:
        return figure_of({self: 1}).margin

    @property
    def scale(self) -> float:
        """What a relative margin is a share of: 1 for a chance, as for an even one, and otherwise
        the size of the mean or twice the deviation, whichever is more.
        """
        deviation = math.hypot(*self.errors) * math.sqrt(self.plays)
        return 1 if self.is_chance else max(abs(self.mean), 2 * deviation)


def figure_of(weights: Mapping[Cell, float]) -> Figure:
    batches = max((len(cell.errors) for cell in weights), default=0)
    errors, one_play, unsure = np.zeros(batches), 0.0, 0.0
    for cell, weight in weights.items():
        errors[: len(cell.errors)] += weight * cell.errors
        one_play = max(one_play, abs(weight) * cell.spread / (cell.plays or 1))
        unsure += abs(weight) * cell.unsure
    # hypot does not overflow where the squares would.
    deviation = math.hypot(*errors.tolist(), _Z * one_play)
    # The first terms of Student's t, with the correction for having estimated the mean.
    widening = 1 + 1.75 / max(1, batches - 1)
    mean = math.fsum(weight * cell.mean for cell, weight in weights.items())
    return Figure(mean, _Z * deviation * widening + unsure)


class Measured(NamedTuple):
    """A cell for each variant. Equal variants share one.

    If the study was `interrupted`, a cell that had no plays is None. `is_met` is false if the plays
    ran out before the margin was reached. Of all the `plays`, `in_python` were not played natively.
    """

    cells: Sequence[Cell | None]
    interrupted: bool = False
    is_met: bool = True
    plays: int = 0
    in_python: int = 0

    @property
    def engine(self) -> Literal["exact", "native", "python"]:
        if not self.plays:
            return "exact"
        return "python" if 2 * self.in_python > self.plays else "native"

    @property
    def engine_note(self) -> str | None:
        if self.in_python <= _NOTABLE_SHARE * self.plays:
            return None
        return f"{self.in_python / self.plays:.1%} of the plays were left to Python."

    def combined(self, weights: Weights) -> Figure | None:
        """A weighted sum of cells, such as a difference or a row's mean. None if one is missing."""
        merged: dict[Cell, float] = {}
        for at, weight in weights.items():
            if (cell := self.cells[at]) is None:
                return None
            merged[cell] = merged.get(cell, 0) + weight
        return figure_of(merged)
