"""Solves a matrix game, in which `MAX` picks a row and `MIN` a column at the same time."""

from collections.abc import Sequence
from typing import NamedTuple

from gsruntime.best.games.graph import ONE, ZERO, Mix, Number
from gsruntime.best.games.sequence_form import SequenceForm
from gsruntime.best.games.sides import MAX, MIN
from gsruntime.odds.sparse import Pay, cost

Table = Sequence[Sequence[Number]]

# Past this many cells, HiGHS is quicker than the simplex method in fractions.
_MOST_CELLS = 900


class Mixes(NamedTuple):
    """The `rows` make sure of `low`, and the `columns` of `high`."""

    low: Number
    high: Number
    rows: Mix
    columns: Mix


def _only(place: int, count: int) -> Mix:
    return [ONE if at == place else ZERO for at in range(count)]


def solve_matrix(worths: Sequence[Number], width: int, pay: Pay) -> Mixes:
    """`worths` has one row after another."""
    table = [worths[at : at + width] for at in range(0, len(worths), width)]
    floors, ceilings = [*map(min, table)], [*map(max, zip(*table, strict=True))]
    pay(len(worths))
    if (value := max(floors)) == min(ceilings):
        rows, columns = _only(floors.index(value), len(table)), _only(ceilings.index(value), width)
        return Mixes(value, value, rows, columns)
    return _by_simplex(table, pay) if len(worths) <= _MOST_CELLS else _by_highs(table, pay)


def _by_simplex(table: Table, pay: Pay) -> Mixes:
    """Maximises the sum of y, with A y <= 1 for a positive A. Bland's rule prevents cycles."""
    shift, height, width = 1 - min(map(min, table)), len(table), len(table[0])
    cells = [[*(x + shift for x in row), ONE] for row in table] + [[*[-ONE] * width, ZERO]]
    # Variables are numbered: the columns' weights, and then the rows' slacks.
    free, basic = list(range(width)), list(range(width, width + height))
    while entering := [(free[at], at) for at in range(width) if cells[-1][at] < 0]:
        column = min(entering)[1]
        usable = (at for at in range(height) if cells[at][column] > 0)
        row = min(usable, key=lambda at: (cells[at][-1] / cells[at][column], basic[at]))
        inverse = 1 / cells[row][column]
        pay((height + 1) * (width + 1) * cost(inverse))
        pivot = [x * inverse for x in cells[row]]
        pivot[column] = inverse
        for at, other in enumerate(cells):
            if at != row and (factor := other[column]):
                other[column] = ZERO
                cells[at] = [x - factor * y for x, y in zip(other, pivot, strict=True)]
        cells[row], free[column], basic[row] = pivot, basic[row], free[column]
    value, weights = 1 / cells[-1][-1], [ZERO] * (width + height)
    for at, variable in enumerate(basic):
        if variable < width:
            weights[variable] = cells[at][-1] * value
    for at, variable in enumerate(free):
        if variable >= width:
            weights[variable] = cells[-1][at] * value
    return Mixes(value - shift, value - shift, weights[width:], weights[:width])


def _by_highs(table: Table, pay: Pay) -> Mixes:
    form = SequenceForm()
    row, column = form.decision(MAX, 0, 0, len(table)), form.decision(MIN, 0, 0, len(table[0]))
    form.payoffs = {
        (row + i, column + j): x for i, cells in enumerate(table) for j, x in enumerate(cells)
    }
    low, high, mixes = form.solve(pay)
    return Mixes(low, high, mixes[MAX][0], mixes[MIN][0])
