"""Solves the parts of a game in which both sides move at once.

One such move is a matrix game: `MAX` picks a row and `MIN` a column. `solve_matrix` finds the
*mixes*, which are each side's probabilities for its options.

On a cycle the value may be irrational, so `SecretComponent` gives bounds:

1. Find mixes by Newton's method. Solve each node's matrix game on the current values, compute the
   values of playing those mixes, and repeat.
2. Fix one side's mixes. That leaves a game in turns, whose value is a proven bound.
3. The two bounds may be apart, as when a tie lets a player stall. If so, take the mixes from games
   that stop by chance at each move, with ever smaller chances.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq

from gsruntime.best.games.floats import exactly, solve_in_floats
from gsruntime.best.games.graph import (
    BOTH,
    CHANCE,
    END,
    ONE,
    ZERO,
    Edge,
    GameNode,
    Graph,
    Mix,
    Number,
)
from gsruntime.best.games.hidden import SequenceForm
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.games.turns import Component, Settled
from gsruntime.odds.sparse import Pay, cost

_Payoffs = Sequence[Sequence[Number]]

# Past this many cells, HiGHS is quicker than the simplex method in fractions.
_MOST_CELLS = 900


class MatrixSolution(NamedTuple):
    """The mix of `rows` guarantees at least `low`, and that of `columns` at most `high`."""

    low: Number
    high: Number
    rows: Mix
    columns: Mix


def _only(place: int, count: int) -> Mix:
    return [ONE if at == place else ZERO for at in range(count)]


def solve_matrix(worths: Sequence[Number], width: int, pay: Pay) -> MatrixSolution:
    """Solve a matrix game whose payoffs are listed row by row in `worths`."""
    table = [worths[at : at + width] for at in range(0, len(worths), width)]
    floors, ceilings = [*map(min, table)], [*map(max, zip(*table, strict=True))]
    pay(len(worths))
    if (value := max(floors)) == min(ceilings):
        rows, columns = _only(floors.index(value), len(table)), _only(ceilings.index(value), width)
        return MatrixSolution(value, value, rows, columns)
    return _by_simplex(table, pay) if len(worths) <= _MOST_CELLS else _by_highs(table, pay)


def _by_simplex(table: _Payoffs, pay: Pay) -> MatrixSolution:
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
    return MatrixSolution(value - shift, value - shift, weights[width:], weights[:width])


def _by_highs(table: _Payoffs, pay: Pay) -> MatrixSolution:
    form = SequenceForm()
    row, column = form.decision(MAX, 0, 0, len(table)), form.decision(MIN, 0, 0, len(table[0]))
    form.payoffs = {
        (row + i, column + j): x for i, cells in enumerate(table) for j, x in enumerate(cells)
    }
    low, high, mixes = form.solve(pay)
    return MatrixSolution(low, high, mixes[MAX][0], mixes[MIN][0])


Mixes = dict[tuple[int, int], Mix]

_NEWTON_ROUNDS = 12
_CLOSE = 1e-13
_STOPPING_CHANCES = [fmpq(1, 8**power) for power in range(1, 40)]
_SHORT, _LONG, _LONGEST = 10**4, 2**64, 2**300
# A larger game in turns is solved in floats.
_MOST_EXACT_EDGES = 600


class _Estimate(NamedTuple):
    """The true values are within `error` of these."""

    values: dict[int, Number]
    choices: dict[int, int]
    error: Number
    mixes: Mixes


def _rounded(mix: Mix, most: int) -> Mix:
    if all(x.q <= most for x in mix):
        return mix
    if most == _SHORT:
        shares = [Fraction(float(x)).limit_denominator(most) for x in mix]
        found = [fmpq(x.numerator, x.denominator) for x in shares]
    else:
        found = [fmpq((x * most).floor(), most) for x in mix]
    found[mix.index(max(mix))] += 1 - sum(found)
    return found


class SecretComponent:
    def __init__(self, known: Settled, nodes: Mapping[int, GameNode]) -> None:
        self.known, self.nodes = known, nodes
        self.secret = {at: node for at, node in nodes.items() if node.owner == BOTH}

    def solve(self) -> tuple[Mixes, Number]:
        """Sets the values. Gives the mixes, and how far the values may be from the truth."""
        evenly: Mixes = {
            (at, side): [fmpq(1, node.options(side))] * node.options(side)
            for at, node in self.secret.items()
            for side in SIDES
        }
        start = self._under(evenly, SIDES)
        mixes = self._newton(start.values, ZERO)[0]
        short = {key: _rounded(mix, _SHORT) for key, mix in mixes.items()}
        pairs = (pair for key in mixes for pair in zip(mixes[key], short[key], strict=True))
        if all(abs(float(x - y)) < _CLOSE for x, y in pairs):
            mixes = short
        bounds, values = {side: self._under(mixes, [side]) for side in SIDES}, start.values
        for stopping in _STOPPING_CHANCES:
            if self._gap(bounds[MAX].values, bounds[MIN].values) < _CLOSE + 4 * float(start.error):
                break
            mixes, values = self._newton(values, stopping)
            for side in SIDES:
                bounds[side] = self._better(side, bounds[side], self._under(mixes, [side]))
        return self._settled(bounds[MAX], bounds[MIN])

    def _newton(
        self, values: dict[int, Number], stopping: Number
    ) -> tuple[Mixes, dict[int, Number]]:
        whole, close = (_LONGEST, float(stopping) / 64) if stopping else (_LONG, _CLOSE**0.7)
        for _ in range(_NEWTON_ROUNDS):
            before, values = values, self._under(self._mixes(values, whole), SIDES, stopping).values
            if self._gap(before, values) < close:
                break
        return self._mixes(values, whole), values

    def _gap(self, one: Mapping[int, Number], other: Mapping[int, Number]) -> float:
        scale = max(1, *(abs(float(one[at])) for at in self.nodes))
        return max(abs(float(one[at] - other[at])) for at in self.nodes) / scale

    def _better(self, side: int, old: _Estimate, new: _Estimate) -> _Estimate:
        gain = sum(float(new.values[at] - old.values[at]) for at in self.nodes)
        return new if side * gain > 0 else old

    def _settled(self, low: _Estimate, high: _Estimate) -> tuple[Mixes, Number]:
        known, mixes, error = self.known, Mixes(), ZERO
        for at, node in self.nodes.items():
            known.values[at] = (low.values[at] + high.values[at]) / 2
            error = max(error, abs(high.values[at] - low.values[at]) / 2)
            if node.owner == BOTH:
                mixes[at, MAX], mixes[at, MIN] = low.mixes[at, MAX], high.mixes[at, MIN]
            elif node.owner:
                known.choices[at] = (low if node.owner == MAX else high).choices[at]
        return mixes, error + max(low.error, high.error)

    def _mixes(self, values: dict[int, Number], whole: int) -> Mixes:
        found, known = Mixes(), ChainMap(values, self.known.values)
        for at, node in self.secret.items():
            worths = [fmpq(((r + known[to]) * whole).floor(), whole) for _, r, to in node.edges]
            game = solve_matrix(worths, node.width, self.known.pay)
            found[at, MAX], found[at, MIN] = (_rounded(x, whole) for x in (game.rows, game.columns))
        return found

    def _under(self, mixes: Mixes, sides: Sequence[int], stopping: Number = ZERO) -> _Estimate:
        """The game in turns that is left when these sides keep to their mixes."""
        nodes = dict(self.nodes)
        for at, (_, edges, width) in self.secret.items():
            rows, columns = mixes[at, MAX], mixes[at, MIN]
            if len(sides) > 1:
                cells = [x * y * (1 - stopping) for x in rows for y in columns]
                stop = ONE, self.known.never, END
                nodes[at] = _by_chance([*cells, stopping], [*edges, stop])
                continue
            if MAX in sides:
                replies = [_by_chance(rows, edges[j::width]) for j in range(width)]
            else:
                replies = [
                    _by_chance(columns, edges[i:][:width]) for i in range(0, len(edges), width)
                ]
            numbers = range(-len(nodes), -len(nodes) - len(replies), -1)
            nodes.update(zip(numbers, replies, strict=True))
            nodes[at] = GameNode(-sides[0], [(ONE, ZERO, number) for number in numbers])
        if sum(len(node.edges) for node in nodes.values()) > _MOST_EXACT_EDGES:
            return self._in_floats(nodes, mixes)
        outside = {x[2] for node in nodes.values() for x in node.edges} - nodes.keys()
        values = {at: self.known.values[at] for at in outside}
        known = Settled(self.known.never, self.known.pay, values)
        Component(known, nodes).solve()
        return _Estimate(values, known.choices, ZERO, mixes)

    def _in_floats(self, nodes: Mapping[int, GameNode], mixes: Mixes) -> _Estimate:
        places, values = {at: place for place, at in enumerate(nodes, 1)}, self.known.values
        listed = [GameNode(CHANCE, [])]
        for node in nodes.values():
            edges = [
                (p, r, places[to]) if to in places else (p, r + values[to], END)
                for p, r, to in node.edges
            ]
            listed.append(GameNode(node.owner, edges))
        solution, gap = solve_in_floats(Graph.of(listed, 1, self.known.never), self.known.pay)
        found = {at: exactly(solution.values[place]) for at, place in places.items()}
        choices = {at: int(solution.strategy.choices[place]) for at, place in places.items()}
        return _Estimate(found, choices, exactly(gap), mixes)


def _by_chance(mix: Mix, edges: Sequence[Edge]) -> GameNode:
    pairs = zip(mix, edges, strict=True)
    return GameNode(CHANCE, [(chance, reward, to) for chance, (_, reward, to) in pairs if chance])
