"""Solves a game of perfect information: exactly if that is cheap, or else within bounds.

A small game is solved in fractions, one level of components at a time. A large one is solved in
floats first. That strategy is then the starting guess for an attempt in fractions.
"""

from contextlib import suppress

import numpy as np
from attrs import evolve
from flint import fmpq

from gsruntime.best.games.floats import solve_in_floats
from gsruntime.best.games.graph import (
    BOTH,
    END,
    ONE,
    ZERO,
    Array,
    GameNode,
    Graph,
    Number,
    Solution,
    Strategy,
)
from gsruntime.best.games.linear import TooLong, allowance
from gsruntime.best.games.sides import MAX, MIN
from gsruntime.best.games.simultaneous import Mixes, SecretComponent, solve_matrix
from gsruntime.best.games.turns import Component, Settled, solve_node
from gsruntime.odds.sparse import Pay

# Above the first size, floats are tried first. Above the second, only floats are used.
_FEW_EDGES, _MOST_EXACT_EDGES = 3_000, 1_500_000
# Floats have a fixed cost for each level, which is more than fractions take for this many edges.
_NARROW_EDGES = 16
# The budget for an exact answer once floats have given bounds. It is a few seconds.
_EXACT_STEPS = 6_000_000
# Python prints an integer of up to 4,300 digits.
_LONGEST_BITS = 12_000
_ROUNDED_BITS = 100


def _is_narrow(graph: Graph) -> bool:
    """Whether it is long, with only a little to solve at each level."""
    return all(graph.degrees[nodes].sum() <= _NARROW_EDGES for nodes in graph.levels)


def solve(graph: Graph, pay: Pay) -> Solution:
    if graph.widths or len(graph.targets) <= _FEW_EDGES or _is_narrow(graph):
        return _InFractions(graph, pay, None).solve()
    rough, _ = solve_in_floats(graph, pay)
    if len(graph.targets) <= _MOST_EXACT_EDGES // (10 if graph.has_cycles else 1):
        with suppress(TooLong):
            return _InFractions(graph, allowance(_EXACT_STEPS), rough.strategy).solve()
    return rough


def trapped_nodes(chain: Graph) -> Array:
    """Which nodes are on a cycle that has no way out."""
    sources, labels = chain.sources(), chain.labels
    leaves = np.zeros(labels.max() + 1, bool)
    leaves[labels[sources[labels[sources] != labels[chain.targets]]]] = leaves[labels[END]] = True
    trapped: Array = ~leaves[labels]
    return trapped


def stalling_nodes(chain: Graph) -> Array:
    """Which nodes play can come to and then go round for ever."""
    found, reached = np.zeros(len(chain), bool), chain.reachable()
    found[reached] = trapped_nodes(chain)[reached]
    return found


def chance_of_stalling(chain: Graph, pay: Pay) -> Number:
    """For a graph of chance nodes that can all be reached."""
    if not trapped_nodes(chain).any():
        return ZERO
    found = solve(evolve(chain, rewards=np.zeros_like(chain.rewards), never=ONE), pay)
    return (found.low + found.high) / 2


class _InFractions:
    """The exact solver. Fractions that grow too long are rounded, unless there is a `guess`.

    With a guess it raises TooLong instead, and the caller keeps its answer in floats.
    """

    def __init__(self, graph: Graph, pay: Pay, guess: Strategy | None) -> None:
        self.graph, self.has_guess = graph, guess is not None
        self.known = Settled(graph.never, pay, {END: ZERO})
        if guess:
            deciding = np.flatnonzero(graph.owners)
            self.known.choices.update(
                zip(deciding.tolist(), guess.choices[deciding].tolist(), strict=True)
            )
        self.mixes: Mixes = {}
        # A value moves by no more than the values that it rests on, so errors only add up.
        self.error = ZERO

    def solve(self) -> Solution:
        graph, known = self.graph, self.known
        for level in graph.levels:
            nodes, errors = graph.nodes(level), [ZERO]
            known.pay(50 + int(graph.degrees[level].sum()))
            for members in graph.components(level):
                at = members[0]
                node = nodes[at]
                if at == END:
                    continue
                if len(members) > 1 or at in [edge[2] for edge in node.edges]:
                    errors.append(self._cycle({each: nodes[each] for each in members}))
                elif node.owner == BOTH:
                    game = solve_matrix(known.worths(node), node.width, known.pay)
                    self.mixes[at, MAX], self.mixes[at, MIN] = game.rows, game.columns
                    known.values[at] = (game.low + game.high) / 2
                    errors.append((game.high - game.low) / 2)
                else:
                    solve_node(known, at, node)
            self.error += max(errors)
            self._shorten(list(nodes))
        return self._solution()

    def _cycle(self, nodes: dict[int, GameNode]) -> Number:
        if all(node.owner != BOTH for node in nodes.values()):
            Component(self.known, nodes).solve()
            return ZERO
        mixes, error = SecretComponent(self.known, nodes).solve()
        self.mixes.update(mixes)
        return error

    def _shorten(self, nodes: list[int]) -> None:
        values, most = self.known.values, 3 * _ROUNDED_BITS if self.error else _LONGEST_BITS
        if long := [at for at in nodes if values[at].height_bits() > most]:
            if self.has_guess:
                raise TooLong
            whole = 2**_ROUNDED_BITS
            values.update({at: fmpq((values[at] * whole).floor(), whole) for at in long})
            self.error = fmpq((self.error * whole).ceil() + 1, whole)

    def _solution(self) -> Solution:
        graph, known = self.graph, self.known
        choices = np.zeros(len(graph), np.int32)
        choices[list(known.choices)] = list(known.choices.values())
        values = [known.values[at] for at in range(len(graph))]
        # A strategy that is best for rounded values may lose what they are out by, once more.
        value, slack = values[graph.start], 2 * self.error
        floats = np.array([float(x) for x in values])
        return Solution(value - slack, value + slack, Strategy(choices, self.mixes), floats, values)
