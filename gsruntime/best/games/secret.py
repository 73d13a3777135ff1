"""Bounds for a strongly connected component in which both sides sometimes move at once.

Such a value may be irrational. Newton's method finds mixes: solve each node's matrix game on the
present values, and take the values of play by those mixes. Then one side keeps to its mixes, which
leaves a game in turns whose value is a proven bound. If the bounds are apart, as when a tie lets a
player stall, mixes are taken from games that stop by chance at each move, ever less often.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq

from gsruntime.best.games.floats import exactly, solve_in_floats
from gsruntime.best.games.graph import BOTH, CHANCE, END, ONE, ZERO, Edge, Graph, Mix, Node, Number
from gsruntime.best.games.matrix import solve_matrix
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.games.turns import Component, Known

Mixes = dict[tuple[int, int], Mix]

_NEWTON_ROUNDS = 12
_CLOSE = 1e-13
_STOPPING_CHANCES = [fmpq(1, 8**power) for power in range(1, 40)]
_SHORT, _LONG, _LONGEST = 10**4, 2**64, 2**300
# A larger game in turns is solved in floats.
_MOST_EXACT_EDGES = 600


class _Outcome(NamedTuple):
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
    def __init__(self, known: Known, nodes: Mapping[int, Node]) -> None:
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

    def _better(self, side: int, old: _Outcome, new: _Outcome) -> _Outcome:
        gain = sum(float(new.values[at] - old.values[at]) for at in self.nodes)
        return new if side * gain > 0 else old

    def _settled(self, low: _Outcome, high: _Outcome) -> tuple[Mixes, Number]:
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

    def _under(self, mixes: Mixes, sides: Sequence[int], stopping: Number = ZERO) -> _Outcome:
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
            nodes[at] = Node(-sides[0], [(ONE, ZERO, number) for number in numbers])
        if sum(len(node.edges) for node in nodes.values()) > _MOST_EXACT_EDGES:
            return self._in_floats(nodes, mixes)
        outside = {x[2] for node in nodes.values() for x in node.edges} - nodes.keys()
        values = {at: self.known.values[at] for at in outside}
        known = Known(self.known.never, self.known.pay, values)
        Component(known, nodes).solve()
        return _Outcome(values, known.choices, ZERO, mixes)

    def _in_floats(self, nodes: Mapping[int, Node], mixes: Mixes) -> _Outcome:
        places, values = {at: place for place, at in enumerate(nodes, 1)}, self.known.values
        listed = [Node(CHANCE, [])]
        for node in nodes.values():
            edges = [
                (p, r, places[to]) if to in places else (p, r + values[to], END)
                for p, r, to in node.edges
            ]
            listed.append(Node(node.owner, edges))
        solution, gap = solve_in_floats(Graph.of(listed, 1, self.known.never), self.known.pay)
        found = {at: exactly(solution.values[place]) for at, place in places.items()}
        choices = {at: int(solution.strategy.choices[place]) for at, place in places.items()}
        return _Outcome(found, choices, exactly(gap), mixes)


def _by_chance(mix: Mix, edges: Sequence[Edge]) -> Node:
    pairs = zip(mix, edges, strict=True)
    return Node(CHANCE, [(chance, reward, to) for chance, (_, reward, to) in pairs if chance])
