"""Moves weight through a counter's graph in floats, level by level (see `counters`).

Only sums and products of positive numbers are taken, so each is off by a known small share of
itself. That share is taken off again, which keeps every weight a lower bound. A state is expanded
only once it holds a weight that matters, so the graph need not be finite, and what is too small to
follow is unresolved.

A counted loop whose index nothing else reads is the same: the index is its counter, and the weight
is handed back at the level of its last turn. So a state's edges are worked out once for all turns.
"""

from itertools import chain
from math import ldexp
from typing import Any

import numpy as np
from scipy import sparse

from gsruntime.odds import costs
from gsruntime.odds.states.counters import CounterGraph
from gsruntime.odds.states.state_graph import Work
from gsruntime.odds.tables import ROUNDED, UNRESOLVED, State, Table, Weights

Array = Any
_EPSILON = 2.0**-53
# Shares of the budget's `tail`: for a state to be expanded, and for a level to go round again.
_STATE_SHARE, _LEVEL_SHARE = 1e-7, 1e-5


class _Flow:
    """The edges found so far, as arrays. `is_new` marks the states that are not yet expanded."""

    def __init__(self, graph: CounterGraph) -> None:
        self.graph, self.size = graph, 0
        self.is_new, self.exits = np.zeros(0, bool), np.zeros(0, int)
        self.shifts: dict[int, Array] = {}
        self._sources = self._targets = np.zeros(0, np.intc)
        self._chances, self._counts = np.zeros(0), np.zeros(0)
        self._of_table: dict[Table, Array] = {}
        self.add(list(graph.tables))

    def add(self, expanded: list[int]) -> None:
        graph, known = self.graph, self.size
        self.size = size = len(graph.states)
        inside = np.array([graph.is_inside(node) for node in range(known, size)], bool)
        self.is_new = np.append(self.is_new, inside)
        self.is_new[expanded] = False
        self.exits = np.append(self.exits, known + np.flatnonzero(~inside))
        shifts: dict[int, list[tuple[int, int]]] = {}
        for node in filter(graph.shifts.__contains__, expanded):
            shifts.setdefault(graph.shifts[node], []).append((node, graph.edges[node][0]))
        for amount, pairs in shifts.items():
            earlier = self.shifts.get(amount, np.zeros((2, 0), int))
            self.shifts[amount] = np.append(earlier, np.array(pairs).T, axis=1)
        nodes = [node for node in expanded if node not in graph.shifts]
        edges, tables = [graph.edges[n] for n in nodes], [graph.tables[n] for n in nodes]
        for table in set(tables).difference(self._of_table):
            self._of_table[table] = np.array([weight / table.total for weight in table.weights])
        targets = np.fromiter(chain.from_iterable(edges), np.intc)
        sources = np.repeat(np.array(nodes, np.intc), np.fromiter(map(len, edges), int))
        self._sources = np.append(self._sources, sources)
        self._targets = np.append(self._targets, targets)
        self._chances = np.concatenate([self._chances, *map(self._of_table.get, tables)])
        self._counts = self.padded(self._counts) + np.bincount(targets, minlength=size)
        self._kept = 1 - (self._counts + 5) * _EPSILON
        where = self._targets, self._sources
        self._matrix = sparse.coo_array((self._chances, where), shape=(size, size))
        graph.budget.check_room(size + len(self._chances) // costs.FLOAT_EDGES_PER_STATE)
        graph.budget.pay(costs.FLOAT_GROWTH + costs.of_sweep(size, len(self._chances)))

    def padded(self, weights: Array) -> Array:
        missing = self.size - len(weights)
        return np.append(weights, np.zeros(missing)) if missing else weights

    def moved(self, weights: Array) -> Array:
        self.graph.budget.pay(costs.of_sweep(self.size, len(self._chances)))
        return self._matrix @ weights * self._kept


class Levels:
    """Weights are shares of all that enters."""

    def __init__(self, graph: CounterGraph) -> None:
        self.graph, self.budget, self.tail = graph, graph.budget, graph.budget.tail
        self._dropped = 0.0
        self._left: dict[State, int] = {}
        # For each level to come: the nodes and weights that were handed to it, and their sum.
        self._waiting: dict[int, list[tuple[Array, Array]]] = {}
        self._sums: dict[int, float] = {}

    def exits(self, entering: Weights, last: int | None = None) -> Work[Weights]:
        """The weights with which the loop is left, or that have come to the `last` level."""
        graph, in_all = self.graph, sum(entering.of.values())
        self.budget.pay(costs.FLOAT_SOLVE)
        graph.levels_are_set = last is not None
        most = 0 if last else min(costs.FIRST_LOOK, self.budget.most_states // 8)
        levels, _ = yield from graph.enter(entering, most)
        for level, of in levels.items():
            self._hand(level, np.array(list(of)), np.array([w / in_all for w in of.values()]))
        flow = _Flow(graph)
        while sum(self._sums.values()) > self.tail / 2:
            level = min(self._waiting)
            weights = self._taken(level, flow.size)
            if last is not None and level >= last:
                self._leave(np.arange(flow.size), weights, level)
                continue
            weights = yield from self._passing(flow, weights)
            self._leave(flow.exits, weights[flow.exits], level)
            for amount, (sources, targets) in flow.shifts.items():
                self._hand(level + amount, targets, weights[sources])
            self.budget.pay(costs.FLOAT_SWEEP * len(flow.shifts))
            held = (
                len(self._left) + len(self._waiting) * len(graph.shifts) // costs.FLOATS_PER_STATE
            )
            self.budget.check_room(held)
        left, whole = self._left, 1 << self.budget.tail_bits
        lost = whole - sum(left.values())
        dropped = self._dropped + sum(self._sums.values())
        unresolved = min(lost, int(2 * dropped * whole) + 1) if dropped else 0
        for end, weight in ((UNRESOLVED, unresolved), (ROUNDED, lost - unresolved)):
            left[end] = left.get(end, 0) + weight
        return Weights({s: w * in_all for s, w in left.items() if w}, entering.total * whole)

    def _hand(self, level: int, nodes: Array, weights: Array) -> None:
        if in_all := float(weights.sum()):
            self._waiting.setdefault(level, []).append((nodes, weights))
            self._sums[level] = self._sums.get(level, 0) + in_all

    def _taken(self, level: int, size: int) -> Array:
        del self._sums[level]
        nodes, weights = map(np.concatenate, zip(*self._waiting.pop(level), strict=True))
        return np.bincount(nodes, weights, size) * (1 - (np.bincount(nodes).max() + 3) * _EPSILON)

    def _passing(self, flow: _Flow, weights: Array) -> Work[Array]:
        """All the weight that passes each state in one level."""
        passing, sums = np.zeros(flow.size), 0
        while (moving := weights.sum()) > self.tail * _LEVEL_SHARE:
            if flow.is_new.any():
                if new := np.flatnonzero(weights * flow.is_new > self.tail * _STATE_SHARE).tolist():
                    yield from self.graph.grow(new)
                    flow.add(new)
                    weights, passing = flow.padded(weights), flow.padded(passing)
                self._dropped += weights[flow.is_new].sum()
            passing, sums = passing + weights, sums + 1
            weights = flow.moved(weights)
        self._dropped += moving
        return passing * (1 - (sums + 2) * _EPSILON)

    def _leave(self, nodes: Array, weights: Array, level: int) -> None:
        matters = weights > self.tail * _STATE_SHARE
        self._dropped += weights[~matters].sum()
        left, bits = self._left, self.budget.tail_bits
        self.budget.pay(costs.FLOAT_SWEEP + 2 * int(matters.sum()))
        for node, weight in zip(nodes[matters].tolist(), weights[matters].tolist(), strict=True):
            state = self.graph.at_level(node, level)
            left[state] = left.get(state, 0) + int(ldexp(weight, bits))
