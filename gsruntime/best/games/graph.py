"""A game as a graph held in NumPy arrays, with the types for a strategy and a solution.

At each node one side chooses an edge, or both do at once, or chance does. A play that reaches `END`
scores the sum of the rewards on its edges. A play that never ends scores `never`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from attrs import Factory, define, evolve
from flint import fmpq
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from gsruntime.best.games.sides import MIN, SIDES

Array: TypeAlias = NDArray[Any]
Number: TypeAlias = Any  # An fmpq.
# A chance for each option.
Mix: TypeAlias = Sequence[Number]
# An edge's probability, its reward and its target node.
Edge: TypeAlias = tuple[Number, Number, int]

# Who moves at a node, if it is not one side.
CHANCE, BOTH = 0, 2
END = 0
ZERO, ONE = fmpq(0), fmpq(1)


class GameNode(NamedTuple):
    """One node. Where `BOTH` move, the edges are a matrix with a row for each option of `MAX`."""

    owner: int
    edges: Sequence[Edge]
    width: int = 0

    def options(self, side: int) -> int:
        if self.owner != BOTH:
            return len(self.edges)
        return self.width if side == MIN else len(self.edges) // self.width


class Numbers:
    """A table of distinct fractions. Edges hold indexes into it, since few fractions differ."""

    def __init__(self, known: Iterable[Number] = (ZERO, ONE)) -> None:
        self.all = list(known)
        self._places = {(x.p, x.q): at for at, x in enumerate(self.all)}

    def index(self, number: Number) -> int:
        at = self._places.setdefault((number.p, number.q), len(self.all))
        if at == len(self.all):
            self.all.append(number)
        return at


def ranges(starts: Array, counts: Array) -> Array:
    """Concatenate `range(start, start + count)` for each start and count."""
    ends = np.cumsum(counts)
    found: Array = np.repeat(starts - ends + counts, counts)
    found += np.arange(len(found))
    return found


def adjacency(starts: Array, targets: Array) -> csr_array:
    size = len(starts) - 1
    ones = np.broadcast_to(np.float64(1), len(targets))
    return csr_array((ones, targets.astype(np.int32), starts.astype(np.int32)), (size, size))


def strong_components(sources: Array, targets: Array, size: int) -> Array:
    """A label for each node."""
    return _labels(csr_array((np.ones(len(targets), bool), (sources, targets)), (size, size)))


def _labels(matrix: csr_array) -> Array:
    # With an edge that is there twice, SciPy's search may never end.
    matrix.sum_duplicates()
    labels: Array = connected_components(matrix, connection="strong")[1]
    return labels


def end_components(owners: Array, sources: Array, targets: Array, usable: Array) -> Array:
    """Which of the `usable` edges can be taken again and again for ever."""
    while True:
        leaks = np.zeros(len(owners), bool)
        leaks[sources[~usable]] = True
        kept = usable & ~(leaks & (owners == CHANCE))[sources]
        labels = strong_components(sources[kept], targets[kept], len(owners))
        kept &= labels[sources] == labels[targets]
        if np.array_equal(kept, usable):
            return usable
        usable = kept


@define
class Strategy:
    """How both sides play: the index of the edge chosen at each node, unless it has a mix."""

    choices: Array
    mixes: dict[tuple[int, int], Mix] = Factory(dict)

    def mix(self, number: int, node: GameNode, side: int) -> Mix:
        if (number, side) in self.mixes:
            return self.mixes[number, side]
        return [ONE if at == self.choices[number] else ZERO for at in range(node.options(side))]


@define
class Solution:
    """Bounds on the game's value, the strategy that guarantees them, and each node's value."""

    low: Number
    high: Number
    strategy: Strategy
    values: Array
    exact_values: Sequence[Number] | None = None


@define(slots=False, eq=False)
class Graph:
    """GameNode `n` has the edges from `starts[n]` to `starts[n + 1]`. Only `END` has none."""

    owners: Array
    starts: Array
    targets: Array
    chances: Array
    rewards: Array
    numbers: Sequence[Number]
    widths: Mapping[int, int]
    start: int
    never: Number = ZERO

    @classmethod
    def of(cls, nodes: Sequence[GameNode], start: int, never: Number = ZERO) -> "Graph":
        numbers, edges = Numbers(), [edge for node in nodes for edge in node.edges]
        return cls(
            np.array([node.owner for node in nodes], np.int8),
            np.cumsum([0, *(len(node.edges) for node in nodes)]),
            np.array([edge[2] for edge in edges], np.int32),
            np.array([numbers.index(edge[0]) for edge in edges], np.int32),
            np.array([numbers.index(edge[1]) for edge in edges], np.int32),
            numbers.all,
            {at: node.width for at, node in enumerate(nodes) if node.owner == BOTH},
            start,
            never,
        )

    def __len__(self) -> int:
        return len(self.owners)

    @cached_property
    def degrees(self) -> Array:
        return np.diff(self.starts)

    @cached_property
    def floats(self) -> Array:
        return np.array([int(x.p) / int(x.q) for x in self.numbers])

    def sources(self) -> Array:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.degrees)

    def edges_of(self, nodes: Array) -> Array:
        return ranges(self.starts[nodes], self.degrees[nodes])

    def nodes(self, which: Array) -> dict[int, GameNode]:
        places, number = self.edges_of(which), self.numbers.__getitem__
        chances, rewards = (map(number, x[places].tolist()) for x in (self.chances, self.rewards))
        edges = list(zip(chances, rewards, self.targets[places].tolist(), strict=True))
        ends, width = np.cumsum(self.degrees[which]).tolist(), self.widths.get
        parts = zip(which.tolist(), self.owners[which].tolist(), [0, *ends], ends, strict=False)
        return {at: GameNode(owner, edges[a:b], width(at, 0)) for at, owner, a, b in parts}

    def node(self, number: int) -> GameNode:
        return self.nodes(np.array([number]))[number]

    @cached_property
    def labels(self) -> Array:
        """The number of each node's strongly connected component."""
        matrix = adjacency(self.starts, self.targets)
        return _labels(
            csr_array((np.ones(matrix.nnz, bool), matrix.indices, matrix.indptr), matrix.shape)
        )

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes in groups. Every edge leads to an earlier level or stays in its component."""
        labels = self.labels
        count, above, below = (
            labels.max() + 1,
            np.repeat(labels, self.degrees),
            labels[self.targets],
        )
        crosses = above != below
        pairs = above[crosses], below[crosses]
        upward = csr_array((np.ones(len(pairs[0]), bool), pairs[::-1]), (count, count))
        waiting, heights = np.bincount(upward.indices, minlength=count), np.zeros(count, np.int32)
        ready, height, sizes = np.flatnonzero(waiting == 0), 0, np.diff(upward.indptr)
        while len(ready):
            heights[ready], height = height, height + 1
            reached = upward.indices[ranges(upward.indptr[ready], sizes[ready])]
            np.subtract.at(waiting, reached, 1)
            reached = np.sort(reached[waiting[reached] == 0])
            ready = reached[np.diff(reached, prepend=-1) > 0]
        order = np.argsort(heights[labels].astype(np.int64) * count + labels, kind="stable")
        return np.split(order, np.cumsum(np.bincount(heights[labels]))[:-1])

    def components(self, nodes: Array) -> list[list[int]]:
        """Split the nodes of whole levels into their components."""
        listed, cuts = nodes.tolist(), (np.flatnonzero(np.diff(self.labels[nodes])) + 1).tolist()
        return [listed[a:b] for a, b in zip([0, *cuts], [*cuts, len(listed)], strict=True)]

    @cached_property
    def has_cycles(self) -> bool:
        """Whether there is a cycle, not counting an edge from a node to itself."""
        return bool(self.labels.max() + 1 < len(self))

    def reachable(self) -> Array:
        matrix = adjacency(self.starts, self.targets)
        return np.sort(breadth_first_order(matrix, self.start, return_predecessors=False))

    def trimmed(self) -> "Graph":
        """A copy without the nodes that play cannot reach."""
        kept = self.reachable()
        kept = kept if kept[0] == END else np.r_[END, kept]
        places, numbered = self.edges_of(kept), np.zeros(len(self), np.int32)
        numbered[kept] = np.arange(len(kept))
        return evolve(
            self,
            owners=self.owners[kept],
            starts=np.r_[0, np.cumsum(self.degrees[kept])],
            targets=numbered[self.targets[places]],
            chances=self.chances[places],
            rewards=self.rewards[places],
            widths={int(numbered[at]): x for at, x in self.widths.items() if numbered[at]},
            start=int(numbered[self.start]),
        )

    def played(self, strategy: Strategy, at_random: Sequence[int] = ()) -> "Graph":
        """The Markov chain of play by a strategy. The sides `at_random` choose uniformly."""
        numbers, chances = Numbers(self.numbers), self.chances.copy()
        for side in SIDES:
            nodes = np.flatnonzero(self.owners == side)
            if side in at_random:
                sizes, which = np.unique(self.degrees[nodes], return_inverse=True)
                shares = np.array([numbers.index(fmpq(1, x)) for x in sizes.tolist()], np.int32)
                chances[self.edges_of(nodes)] = np.repeat(shares[which], self.degrees[nodes])
            else:
                chances[self.edges_of(nodes)] = 0
                chances[self.starts[nodes] + strategy.choices[nodes]] = 1
        mixed = np.array(sorted({at for at, _ in strategy.mixes} | self.widths.keys()), int)
        for at, node in self.nodes(mixed).items():
            rows, columns = (
                [ONE]
                if node.owner not in (side, BOTH)
                else [fmpq(1, node.options(side))] * node.options(side)
                if side in at_random
                else strategy.mix(at, node, side)
                for side in SIDES
            )
            cells = [numbers.index(x * y) for x in rows for y in columns]
            chances[self.starts[at] : self.starts[at + 1]] = cells
        kept = chances != 0
        return Graph(
            np.zeros(len(self), np.int8),
            np.r_[0, np.cumsum(kept)][self.starts],
            self.targets[kept],
            chances[kept],
            self.rewards[kept],
            numbers.all,
            {},
            self.start,
            self.never,
        )
