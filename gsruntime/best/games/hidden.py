"""Puts a graph into sequence form, given what each side knows at each of its nodes.

Weight moves down from the start, kept apart for each pair of sequences. Each side must remember
its own moves, so no decision can be on a cycle.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import define

from gsruntime.best.games.graph import (
    BOTH,
    CHANCE,
    END,
    ONE,
    ZERO,
    Graph,
    Node,
    Number,
    Solution,
    Strategy,
)
from gsruntime.best.games.linear import exits
from gsruntime.best.games.sequence_form import Behaviour, SequenceForm
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.odds.sparse import Pay

Pair = tuple[int, int]


@define
class HiddenGame:
    """`knowledge` has, for each side, a number for each node; equal ones cannot be told apart."""

    graph: Graph
    knowledge: Mapping[int, Sequence[int]]
    pay: Pay
    form: SequenceForm
    behaviour: dict[int, Behaviour]

    def worths(self, side: int, node: int) -> list[Number]:
        """What each option brings against the other's play, times the chance of coming there."""
        form = self.form
        worths = form.worths(side, form.plan(-side, self.behaviour[-side]))
        _, first, count = form.decisions[side][self.knowledge[side][node]]
        return worths[first : first + count]


def solve_hidden(
    graph: Graph, knowledge: Mapping[int, Sequence[int]], pay: Pay
) -> tuple[Solution, HiddenGame]:
    form = _sequence_form(graph, knowledge, pay)
    low, high, behaviour = form.solve(pay)
    strategy = Strategy(np.zeros(len(graph), np.int32))
    for side in SIDES:
        nodes = np.flatnonzero(np.isin(graph.owners, (side, BOTH))).tolist()
        pure = {key: mix.index(ONE) for key, mix in behaviour[side].items() if ONE in mix}
        for at in nodes:
            if (key := knowledge[side][at]) in pure and at not in graph.widths:
                strategy.choices[at] = pure[key]
            else:
                strategy.mixes[at, side] = behaviour[side][key]
    solution = Solution(low, high, strategy, np.zeros(0))
    return solution, HiddenGame(graph, knowledge, pay, form, behaviour)


def _sequence_form(graph: Graph, knowledge: Mapping[int, Sequence[int]], pay: Pay) -> SequenceForm:
    form, weights = SequenceForm(), {graph.start: {(0, 0): ONE}}
    payoffs = form.payoffs
    for level in reversed(graph.levels):
        pay(4 * int(graph.degrees[level].sum()))
        nodes = graph.nodes(level)
        for at, *others in graph.components(level):
            owner, edges, width = node = nodes[at]
            if others or (owner == CHANCE and any(edge[2] == at for edge in edges)):
                cycle = {each: nodes[each] for each in (at, *others)}
                _through_cycle(cycle, weights, payoffs, graph.never, pay)
                continue
            arriving = weights.pop(at, {})
            pay((len(arriving) - 1) * len(edges) if arriving else 0)
            for (mine, theirs), weight in arriving.items():
                if owner in (MAX, BOTH):
                    mine = form.decision(MAX, knowledge[MAX][at], mine, node.options(MAX))
                if owner in (MIN, BOTH):
                    theirs = form.decision(MIN, knowledge[MIN][at], theirs, node.options(MIN))
                for place, (chance, reward, target) in enumerate(edges):
                    if owner == CHANCE:
                        pair, share = (mine, theirs), weight * chance
                    elif owner == BOTH:
                        pair, share = (mine + place // width, theirs + place % width), weight
                    else:
                        pair = (mine + place, theirs) if owner == MAX else (mine, theirs + place)
                        share = weight
                    if reward:
                        payoffs[pair] = payoffs.get(pair, ZERO) + share * reward
                    if target != END:
                        there = weights.setdefault(target, {})
                        there[pair] = there[pair] + share if pair in there else share
    return form


def _through_cycle(
    nodes: Mapping[int, Node],
    weights: dict[int, dict[Pair, Number]],
    payoffs: dict[Pair, Number],
    never: Number,
    pay: Pay,
) -> None:
    """Rewards on a cycle's own edges are not counted: a game of hidden facts scores at its end."""
    entering: dict[Pair, dict[int, Number]] = {}
    for at in nodes:
        for pair, weight in weights.pop(at, {}).items():
            entering.setdefault(pair, {})[at] = weight
    # Each way out gets a number of its own, so that its reward is known.
    ways = [edge for node in nodes.values() for edge in node.edges if edge[2] not in nodes]
    numbers = iter(range(-1, -len(ways) - 1, -1))
    marked = {
        at: Node(CHANCE, [(p, r, to if to in nodes else next(numbers)) for p, r, to in node.edges])
        for at, node in nodes.items()
    }
    for pair, inflow in entering.items():
        leaving = exits(marked, inflow, pay)
        score = never * (sum(inflow.values()) - sum(leaving.values()))
        for way, weight in leaving.items():
            _, reward, target = ways[-1 - way]
            score += weight * reward
            there = weights.setdefault(target, {})
            there[pair] = there.get(pair, ZERO) + weight
        payoffs[pair] = payoffs.get(pair, ZERO) + score
