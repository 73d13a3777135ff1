"""Moves weight through the control graph as arrays of floats, with an axis for each token.

Nothing is subtracted, so a weight that has been rounded n times is off by at most n / 2**52 of
itself. Each array carries its n, and the result is lowered by that much. An array that is too light
to matter is dropped, which ends the loops. So every chance is a lower bound.

An array's axis stops at the last position that can have been reached, so a fighter whom nobody has
struck takes no room.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from heapq import heappop, heappush
from itertools import pairwise, starmap
from math import prod
from typing import Any, NamedTuple

import numpy as np

from gsruntime.odds import costs
from gsruntime.odds.health.axes import Amounts
from gsruntime.odds.health.control import Control, Edge, Hit, Node
from gsruntime.odds.states.accuracy import numbers_in
from gsruntime.odds.tables import RETURNED, UNRESOLVED, Inexact, State, Table
from gsruntime.values.kinds import MAX_INTEGER

# A loop that still holds weight after this many turns may never end.
MOST_TURNS_OF_ARRAYS = 3_000
# NumPy allows an array 32 axes.
MOST_AXES = 30
# The steps charged for a call of NumPy, and how much work its loops do in a step.
ARRAY_OPERATION, FLOATS_PER_STEP, PRODUCTS_PER_FLOAT = 20, 300, 16

Array = np.ndarray[Any, np.dtype[np.float64]]

_TOTAL = 10**60
# OpenBLAS shares a larger product among threads, which the budget's clock cannot see, and which
# are many times slower than one on a busy machine.
_ONE_THREAD = 2**18
_BAND_ROWS = 32


class Band(NamedTuple):
    """Some rows of a matrix, without the columns of zeros on either side."""

    targets: slice
    sources: slice
    chances: Array


def _bands_of(matrix: Array) -> Iterator[Band]:
    cuts = [*range(0, len(matrix) - 2, _BAND_ROWS), len(matrix) - 2, len(matrix)]
    for rows in starmap(slice, pairwise(cuts if len(matrix) > _BAND_ROWS else [0, len(matrix)])):
        used = np.flatnonzero(matrix[rows].any(axis=0))
        sources = slice(used[0], used[-1] + 1) if len(used) else slice(0, 1)
        yield Band(rows, sources, matrix[rows, sources].copy())


class Arrays:
    """An array is dropped if it weighs no more than the budget's tolerance."""

    def __init__(self, control: Control, within: float) -> None:
        self.control, self.budget, self.within = control, control.budget, within
        self._waiting: dict[Node, tuple[Array, int]] = {}
        self._queue: list[tuple[tuple[int, ...], Node]] = []
        self._matrices: dict[tuple[int, Amounts, int], list[Band]] = {}
        self._cells, self._dropped = 0, 0.0

    def table(self) -> Table:
        self._add(self.control.first, np.ones(()), [], 0)
        visits = Counter[Node]()
        while self._queue:
            weights, roundings = self._waiting.pop(node := heappop(self._queue)[1])
            self._cells -= weights.size
            visits[node] += 1
            if visits[node] > MOST_TURNS_OF_ARRAYS:
                raise Inexact("health")
            self._pay(weights.size)
            if (weight := float(weights.sum())) <= self.budget.tolerance:
                self._dropped += weight
            else:
                for edge in self.control.edges(node):
                    if isinstance(edge, Edge):
                        self._move(edge, weights, node.tokens, roundings)
                    else:
                        self._hit(edge, weights, node.tokens, roundings)
        return self._result()

    def _result(self) -> Table:
        outcomes: dict[State, int] = {}
        for node, (weight, roundings) in self._waiting.items():
            assert node.end
            least = int(Fraction(float(weight)) * (1 - Fraction(roundings, 2**52)) * _TOTAL)
            if node.end[0] != RETURNED and node.end != UNRESOLVED and weight:
                raise Inexact("health")
            if node.end[0] == RETURNED and least:
                outcomes[node.end[1:]] = least
        table = Table(outcomes, _TOTAL)
        table.has_mean = self._has_mean(table)
        return table

    def _has_mean(self, table: Table) -> bool:
        """Rounding errs by a share of each weight. What was dropped may belong to any result."""
        if not (pairs := numbers_in(table)):
            return True
        lost = self._dropped + sum(
            float(weight) for node, (weight, _) in self._waiting.items() if node.end == UNRESOLVED
        )
        largest = max([MAX_INTEGER, *[abs(x) for x, _ in pairs]])
        if lost and (ends := self.control.all_ends()) and UNRESOLVED not in ends:
            results = Table({end[1:]: 1 for end in ends if end[0] == RETURNED}, len(ends))
            largest = max((abs(x) for x, _ in numbers_in(results)), default=largest)
        terms = [x * (weight / table.total) for x, weight in pairs]
        roundings = max((count for _, count in self._waiting.values()), default=0) + len(terms)
        error = 4 * (roundings / 2**52 * sum(map(abs, terms)) + lost * largest)
        return bool(error <= self.within * abs(sum(terms)))

    def _pay(self, cells: int, products: int = 0) -> None:
        self.budget.check_room((self._cells + 4 * cells) // costs.FLOATS_PER_STATE)
        work = cells + products // PRODUCTS_PER_FLOAT
        self.budget.pay(ARRAY_OPERATION + work // FLOATS_PER_STEP)

    def _move(self, edge: Edge, weights: Array, tokens: list[int], roundings: int) -> None:
        weights = weights * float(edge.chance)
        # A token that is forgotten on the way may start again as another health.
        for token in {token for token, _ in edge.starts}.intersection(tokens):
            roundings += weights.shape[at := tokens.index(token)]
            weights, tokens = weights.sum(at), tokens[:at] + tokens[at + 1 :]
        for token, start in edge.starts:
            position = self.control.axes[token].starts.index(start)
            self._pay(weights.size * (position + 1))
            if len(tokens) == MOST_AXES:
                raise Inexact("health")
            at = sum(each < token for each in tokens)
            wider = np.zeros((*weights.shape[:at], position + 1, *weights.shape[at:]))
            np.moveaxis(wider, at, 0)[position] = weights
            weights, tokens = wider, sorted([*tokens, token])
        self._add(edge.to, weights, tokens, roundings + 2)

    def _hit(self, hit: Hit, weights: Array, tokens: list[int], roundings: int) -> None:
        at = tokens.index(hit.token)
        size, others = weights.shape[at], tokens[:at] + tokens[at + 1 :]
        bands = self._bands(hit.token, hit.damage, size)
        count, reached = weights.size // size, bands[-1].targets.stop - 2
        self._pay(count * (size + reached), count * sum(band.chances.size for band in bands))
        columns = np.moveaxis(weights, at, 0).reshape(size, count)
        moved, chance = np.zeros((reached + 2, count)), float(hit.chance)
        for band in bands:
            chances, width = band.chances * chance, max(1, _ONE_THREAD // band.chances.size)
            for first in range(0, count, width):
                self.budget.pay(ARRAY_OPERATION)
                some = slice(first, first + width)
                np.matmul(chances, columns[band.sources, some], out=moved[band.targets, some])
        shaped = moved.reshape(reached + 2, *weights.shape[:at], *weights.shape[at + 1 :])
        roundings += size + 4
        if reached:
            self._add(hit.alive, np.moveaxis(shaped[:reached], 0, at), tokens, roundings)
        # Copies, since a view would keep the whole array.
        zero, below = np.array(shaped[-2]), np.array(shaped[-1])
        if hit.zero is hit.below:
            self._add(hit.zero, zero + below, others, roundings + 1)
        else:
            self._add(hit.zero, zero, others, roundings)
            self._add(hit.below, below, others, roundings)

    def _bands(self, token: int, damage: Amounts, size: int) -> list[Band]:
        """A matrix from the first `size` positions. Its two last rows are for at and below 0."""
        if (key := (token, damage, size)) not in self._matrices:
            rows = [self.control.axes[token].row(position, damage) for position in range(size)]
            reached = 1 + max(max(row.alive, default=-1) for row in rows)
            self._pay(size * reached)
            matrix = np.zeros((reached + 2, size))
            for position, row in enumerate(rows):
                self.budget.pay(costs.NEW_NODE + len(row.alive) // costs.PRODUCTS_PER_STEP)
                total, shares = row.total, (*row.alive.values(), row.zero, row.below)
                matrix[[*row.alive, -2, -1], position] = [share / total for share in shares]
            self._matrices[key] = list(_bands_of(matrix))
            self._cells += sum(band.chances.size for band in self._matrices[key])
        return self._matrices[key]

    def _padded_sum(self, one: Array, other: Array) -> Array:
        shape = tuple(map(max, one.shape, other.shape))
        self._pay(prod(shape))
        both = np.zeros(shape)
        both[tuple(map(slice, one.shape))] = one
        both[tuple(map(slice, other.shape))] += other
        return both

    def _add(self, node: Node, weights: Array, tokens: list[int], roundings: int) -> None:
        """The tokens that the node has forgotten are summed out."""
        self._pay(weights.size)
        for at in reversed(range(len(tokens))):
            if tokens[at] not in node.tokens:
                roundings += weights.shape[at]
                weights = weights.sum(at)
        if node in self._waiting:
            there, earlier = self._waiting[node]
            roundings = max(earlier, roundings) + 1
            if there.shape == weights.shape:
                weights = there + weights
            else:
                weights = self._padded_sum(there, weights)
            self._cells += weights.size - there.size
        else:
            self._cells += weights.size
            if node.end is None:
                heappush(self._queue, (node.order, node))
        self._waiting[node] = weights, roundings
