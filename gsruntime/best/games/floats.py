"""Solves a large game in turns with floats, one level of components at a time, and proves bounds.

Strategy iteration finds the choices. The bounds are then proved separately, so they do not depend
on its rounding. For the upper bound, `MIN` keeps to its choices, and `MAX` replies in a game that
pays a little extra at each step. That gives a number U for each node. We check that every step
lowers U, on average, by more than the rounding error. Play must then end, and score no more than U.
The lower bound is found in the same way, with the sides exchanged.

U cannot fall along a loop in which a player can stay at no cost, so each such loop is first merged
into one node. If the proof fails for a level, that level is solved in fractions.
"""

from collections.abc import Iterable

import numpy as np
from attrs import define, evolve
from flint import fmpq
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import splu

from gsruntime.best.games.graph import (
    CHANCE,
    END,
    Array,
    Graph,
    Number,
    Solution,
    Strategy,
    end_components,
    strong_components,
)
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.games.turns import Component, Settled
from gsruntime.odds.sparse import Pay

_ROUNDING = 2.0**-52
# Each step loses this much of the weight, so that a policy which loops still has values.
_LEAK = 2.0**-50
_ROUNDS_TOGETHER, _MOST_ROUNDS = 15, 300
# As a share of the values: the most that one level may add to the gap between the bounds.
_WIDEST = 1e-10
# Up to this size, a component fills in little when it is eliminated from its last node back.
_NATURAL_ORDER = 1_000
_EDGES_PER_STEP, _STEPS_PER_ROUND = 20, 300


def exactly(number: float) -> Number:
    return fmpq(*float(number).as_integer_ratio())


@define(eq=False)
class _Part:
    """Some nodes, numbered from 0. An edge that leaves them leads to the next number."""

    owners: Array
    degrees: Array
    targets: Array
    chances: Array
    pay: Pay
    ordering: str


class _Iteration:
    """`constants` are the edges' rewards, with the value of each target that is outside."""

    def __init__(self, part: _Part) -> None:
        self.part, self.size = part, len(part.owners)
        self.starts = np.cumsum(part.degrees) - part.degrees
        self.sources = np.repeat(np.arange(self.size), part.degrees)
        self.is_chance = part.owners == CHANCE
        self.deciding = np.flatnonzero(~self.is_chance)
        self.by_chance = np.flatnonzero(self.is_chance[self.sources])
        self.options = np.flatnonzero(~self.is_chance[self.sources])
        self.counts = part.degrees[self.deciding]
        self.firsts = np.cumsum(self.counts) - self.counts
        self.signs = np.repeat(part.owners[self.deciding], self.counts).astype(float)
        self.option_targets = part.targets[self.options]
        # For each node that decides, its edge's place among the `options`.
        self.chosen = self.firsts.copy()
        self._factored: Array | None = None

    def best(self, values: Array, constants: Array) -> tuple[Array, Array]:
        """Each deciding node's first best option, and by how much that beats the chosen one."""
        worths = (constants[self.options] + values[self.option_targets]) * self.signs
        most = np.maximum.reduceat(worths, self.firsts)
        hits = np.flatnonzero(worths == np.repeat(most, self.counts))
        if len(hits) > len(most):
            hits = hits[np.searchsorted(hits, self.firsts)]
        return hits, most - worths[self.chosen]

    def toward_the_exit(self) -> None:
        size, targets = self.size + 1, self.part.targets
        backward = csr_array((np.ones(len(targets), bool), (targets, self.sources)), (size, size))
        nearer = breadth_first_order(backward, self.size)[1]
        leads = np.flatnonzero(self.option_targets == nearer[self.sources[self.options]])[::-1]
        self.chosen[np.searchsorted(self.firsts, leads, "right") - 1] = leads

    def _factor(self) -> None:
        """A deciding node only passes play on, so it is left out unless it leads to another."""
        part, edges = self.part, self.options[self.chosen]
        is_solved = np.r_[self.is_chance, True]
        passes = is_solved[part.targets[edges]]
        is_solved[self.deciding[~passes]] = True
        self._passing, self._passed = self.deciding[passes], edges[passes]
        self._edges = solved = np.concatenate([self.by_chance, edges[~passes]])
        self._chances, self._targets = part.chances[solved], part.targets[solved]
        self._count = count = int(is_solved.sum()) - 1
        self._places = places = count - np.cumsum(is_solved)
        places[self._passing] = places[part.targets[self._passed]]
        self._rows, columns = places[self.sources[solved]], places[self._targets]
        inside, diagonal = np.flatnonzero(columns >= 0), np.arange(count)
        cells = np.concatenate([np.full(count, 1 + _LEAK), -self._chances[inside]])
        at = [np.concatenate([diagonal, x[inside]], dtype=np.int32) for x in (self._rows, columns)]
        if count:
            matrix = csc_array((cells, tuple(at)), (count, count))
            self._lu = splu(matrix, part.ordering, 0, relax=1, panel_size=1)
            part.pay(self._lu.nnz // _EDGES_PER_STEP * (1 + self._lu.nnz // count // 50))
        self._factored = self.chosen.copy()

    def evaluate(self, constants: Array) -> Array:
        part = self.part
        part.pay(_STEPS_PER_ROUND + len(part.targets) // _EDGES_PER_STEP)
        if self._factored is None or not np.array_equal(self._factored, self.chosen):
            self._factor()
        carried = np.zeros(self.size + 1)
        carried[self._passing] = constants[self._passed]
        terms = self._chances * (constants[self._edges] + carried[self._targets])
        known = np.bincount(self._rows, terms, self._count)
        solution = np.r_[self._lu.solve(known) if self._count else [], 0]
        values: Array = solution[self._places] + carried
        return values

    def improve(self, constants: Array, sides: Iterable[int], least: float) -> Array:
        """The values once no choice of these sides can gain more than `least`."""
        owners = self.part.owners[self.deciding]
        is_free = np.isin(owners, list(sides))
        for turn in range(_MOST_ROUNDS):
            values = self.evaluate(constants)
            if not is_free.any():
                break
            best, gains = self.best(values, constants)
            changes = is_free & (gains > least)
            # Changing both sides at once is quicker, but may go round in a circle.
            if turn >= _ROUNDS_TOGETHER and (replies := changes & (owners == MIN)).any():
                changes = replies
            if not changes.any():
                break
            self.chosen[changes] = best[changes]
        return values

    def backed_up(self, values: Array, constants: Array, side: int) -> Array:
        """Each node's value after one step, in which only this side is free to choose."""
        worths = (constants + values[self.part.targets]) * self.part.chances
        found: Array = np.add.reduceat(worths, self.starts)
        if len(self.deciding):
            free = side * np.maximum.reduceat(side * worths[self.options], self.firsts)
            is_free = self.part.owners[self.deciding] == side
            found[self.deciding] = np.where(is_free, free, worths[self.options[self.chosen]])
        return found

    def bound(self, constants: Array, side: int, error: float) -> Array | None:
        """The most that this side can get. `error` bounds the rounding of one step."""
        chosen = self.chosen.copy()
        values = self.improve(constants + side * 4 * error, [side], error)
        self.chosen = chosen
        slack = side * (values[:-1] - self.backed_up(values, constants, side))
        # Values far larger than the constants were rounded by more than `error`.
        rounding = (self.part.degrees + 4) * _ROUNDING * np.abs(values).max()
        found: Array = values[:-1]
        return found if (slack > np.maximum(error, rounding)).all() else None

    def bound_with_loops(
        self, constants: Array, side: int, error: float, never: float, is_free: Array
    ) -> Array | None:
        """As `bound`, with a single node for each loop of edges that are free of any reward."""
        part, size = self.part, self.size
        kept = part.owners[self.sources] != -side
        kept[self.options[self.chosen]] = True
        sources, targets, owners = self.sources[kept], part.targets[kept], np.r_[part.owners, 0]
        looping = end_components(owners, sources, targets, (targets < size) & is_free[kept])
        labels = strong_components(sources[looping], targets[looping], size)
        count, loops = labels.max() + 1, np.unique(labels[sources[looping]])
        merged = np.zeros(count, np.int8)
        merged[labels] = np.abs(part.owners) * side
        merged[loops] = side
        # Each loop has one more edge, for staying in it.
        sources = np.r_[labels[sources[~looping]], loops]
        order = np.argsort(sources, kind="stable")

        def of_edges(own: Array, staying: float) -> Array:
            return np.concatenate([own[kept][~looping], np.full(len(loops), staying)])[order]

        smaller = evolve(
            part,
            owners=merged,
            degrees=np.bincount(sources, minlength=count),
            targets=of_edges(np.r_[labels, count][part.targets], count),
            chances=of_edges(part.chances, 1.0),
            ordering="COLAMD",
        )
        iteration = _Iteration(smaller)
        iteration.toward_the_exit()
        found = iteration.bound(of_edges(constants, never), side, error)
        bounds: Array | None = None if found is None else found[labels]
        return bounds


class _Solver:
    def __init__(self, graph: Graph, pay: Pay) -> None:
        self.graph, self.pay, self.never = graph, pay, float(graph.never)
        self.bounds = {side: np.zeros(len(graph)) for side in SIDES}
        self.choices = np.zeros(len(graph), np.int32)
        self.places = np.full(len(graph), -1)
        self.sizes = np.bincount(graph.labels)

    def level(self, nodes: Array) -> None:
        graph, edges = self.graph, self.graph.edges_of(nodes)
        targets, rewards = graph.targets[edges].astype(int), graph.floats.take(graph.rewards[edges])
        self.places[nodes] = np.arange(len(nodes))
        inside = self.places[targets]
        self.places[nodes], leaves = -1, inside < 0
        inside[leaves] = len(nodes)
        is_small = self.sizes[graph.labels[nodes]].max() <= _NATURAL_ORDER
        part = _Part(
            graph.owners[nodes],
            graph.degrees[nodes],
            inside,
            graph.floats.take(graph.chances[edges]),
            self.pay,
            "NATURAL" if is_small else "COLAMD",
        )
        iteration = _Iteration(part)
        constants = {side: rewards + self.bounds[side][targets] for side in SIDES}
        if leaves.all():
            found = self._without_cycles(iteration, constants)
        else:
            found = self._with_cycles(iteration, constants, rewards == 0) if leaves.any() else None
        if found is None:
            self._in_fractions(nodes, np.unique(targets[leaves]))
            return
        self.choices[nodes[iteration.deciding]] = iteration.chosen - iteration.firsts
        for side in SIDES:
            self.bounds[side][nodes] = found[side]

    def _without_cycles(
        self, iteration: _Iteration, constants: dict[int, Array]
    ) -> dict[int, Array] | None:
        self.pay(_STEPS_PER_ROUND + len(constants[MAX]) // _EDGES_PER_STEP)
        nothing, degrees = np.zeros(iteration.size + 1), iteration.part.degrees
        if len(iteration.deciding):
            iteration.chosen = iteration.best(nothing, constants[MAX] + constants[MIN])[0]
        sizes = np.maximum(np.abs(constants[MAX]), np.abs(constants[MIN]))
        errors = (np.where(iteration.is_chance, degrees, 0) + 4) * _ROUNDING
        errors *= np.maximum(np.maximum.reduceat(sizes, iteration.starts), 1)
        return {x: iteration.backed_up(nothing, constants[x], x) + x * errors for x in SIDES}

    def _with_cycles(
        self, iteration: _Iteration, constants: dict[int, Array], is_free: Array
    ) -> dict[int, Array] | None:
        part, middle = iteration.part, (constants[MAX] + constants[MIN]) / 2
        scale = max(np.abs(middle).max(), 1)
        if len(iteration.deciding):
            guess = np.r_[np.full(iteration.size, middle[part.targets == iteration.size].mean()), 0]
            iteration.chosen = iteration.best(guess, middle)[0]
            if iteration.evaluate(np.ones(len(middle))).max() > _WIDEST / _LEAK:
                iteration.toward_the_exit()
        values = iteration.improve(middle, SIDES, 16 * _ROUNDING * scale)
        scale = max(scale, np.abs(values).max())
        error = (part.degrees[iteration.is_chance].max(initial=0) + 8) * _ROUNDING * scale
        found = {}
        for side in SIDES:
            bound = iteration.bound(constants[side], side, error)
            if bound is None:
                bound = iteration.bound_with_loops(
                    constants[side], side, error, self.never, is_free
                )
            if bound is None:
                return None
            found[side] = bound
        widening = (found[MAX] - found[MIN]).max() - (constants[MAX] - constants[MIN]).max()
        return found if widening <= _WIDEST * scale and scale < 1 / _LEAK else None

    def _in_fractions(self, nodes: Array, outside: Array) -> None:
        """A game's value moves by no more than the values of its exits do."""
        low, high = self.bounds[MIN][outside], self.bounds[MAX][outside]
        values = dict(zip(outside.tolist(), map(exactly, low), strict=True))
        known = Settled(self.graph.never, self.pay, values)
        self.pay(2 * int(self.graph.degrees[nodes].sum()))
        built = self.graph.nodes(nodes)
        for members in self.graph.components(nodes):
            Component(known, {at: built[at] for at in members}).solve()
        found = np.array([float(values[at]) for at in built])
        rounding = 4 * _ROUNDING * np.maximum(np.abs(found), 1)
        self.bounds[MIN][nodes] = found - rounding
        self.bounds[MAX][nodes] = found + rounding + (high - low).max(initial=0)
        self.choices[nodes] = [known.choices.get(at, 0) for at in built]


def solve_in_floats(graph: Graph, pay: Pay) -> tuple[Solution, float]:
    """Also gives the widest gap between any node's bounds."""
    solver = _Solver(graph, pay)
    for nodes in graph.levels:
        if len(nodes := nodes[nodes != END]):
            solver.level(nodes)
    low, high = solver.bounds[MIN], solver.bounds[MAX]
    bounds = exactly(low[graph.start]), exactly(high[graph.start])
    return Solution(*bounds, Strategy(solver.choices), (low + high) / 2), (high - low).max()
