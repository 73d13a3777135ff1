"""Finds nodes that look the same to a side, although a strategy plays them differently.

A node shows the side some *events*, each of which is a number. Two nodes are *lookalikes* if there
are plays that reach them with the same events and the same answers by that side. A strategy can be
followed by a real player exactly if it makes the same move at all lookalikes.

Most games are settled at once, because the last event, which is the prompt, decides the move.
Otherwise the nodes that show nothing are skipped, so that each event leads straight to the events
that can come next. Nodes are then merged into classes: two are merged if they show the same event
and follow nodes of one class after the same answer. That is repeated until nothing more merges.
This never lists histories, so it also works on a game with cycles. It finds all lookalikes, and may
join two nodes that each only look like a third.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gsruntime.best.games.graph import BOTH, Array, Graph, ranges
from gsruntime.best.games.sides import MAX
from gsruntime.odds.sparse import Pay

_SILENT = -1
# The search gives up if it needs more links than this, and some more for each edge of the graph.
_MOST_LINKS, _LINKS_PER_EDGE = 3_000_000, 4
_LINKS_PER_STEP = 10


def peeks(
    graph: Graph, side: int, counts: Array, events: Array, moves: Array, pay: Pay
) -> tuple[Array, Array]:
    """Returns pairs of the side's nodes that may be lookalikes, and that have different moves.

    If there are none, the strategy can be followed. `counts` has the number of events at each node,
    and `events` has them all in order. `moves` has a number for each node at which the side is
    asked, in order. The last event of such a node is its prompt.
    """
    own = np.flatnonzero(np.isin(graph.owners, (side, BOTH)))
    # A node becomes a chain of points, with one event at each.
    sizes = np.maximum(counts, 1)
    last = np.cumsum(sizes) - 1
    first = last - sizes + 1
    shown = np.full(last[-1] + 2, _SILENT)
    shown[ranges(first, counts)] = events
    # One more point stands before the start.
    shown[-1] = events.max(initial=0) + 1

    def clashes(classes: Array) -> tuple[Array, Array]:
        leaders = _leaders([classes[last[own]]])
        differs = moves != moves[leaders]
        return own[leaders[differs]], own[differs]

    suspects = clashes(shown)
    if not len(suspects[0]):
        return suspects
    inner = ranges(first, sizes - 1)
    sources = np.r_[last[graph.sources()], inner, len(shown) - 1]
    targets = np.r_[first[graph.targets], inner + 1, first[graph.start]]
    answers = np.r_[_answers(graph, side, own), np.zeros(len(inner) + 1, int)]
    if (links := _next_events(sources, answers, targets, shown, pay)) is None:
        return suspects
    sources, answers, targets = links
    classes, count = np.arange(len(shown)), len(shown)
    while True:
        pay(len(targets) // _LINKS_PER_STEP)
        partners = targets[_leaders([classes[sources], answers, shown[targets]])]
        merging = _matrix(classes[targets], classes[partners], (count, count))
        left, merged = connected_components(merging, directed=False)
        found = clashes(classes := merged[classes])
        if left == count or len(found[0]):
            return found
        count = left


def _leaders(columns: Sequence[Array]) -> Array:
    """Returns, for each row, the index of the first row that is equal to it."""
    key = columns[0].astype(np.int64)
    for column in columns[1:]:
        key = key * (int(column.max(initial=0)) + 1) + column
    _, firsts, which = np.unique(key, return_index=True, return_inverse=True)
    found: Array = firsts[which]
    return found


def _matrix(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _answers(graph: Graph, side: int, own: Array) -> Array:
    """Returns the side's option on each edge, or 0 where it is not asked."""
    found, degrees = np.zeros(len(graph.targets), int), graph.degrees[own]
    found[graph.edges_of(own)] = ranges(np.zeros_like(degrees), degrees)
    for node, width in graph.widths.items():
        cells = found[graph.starts[node] : graph.starts[node + 1]]
        cells[:] = cells // width if side == MAX else cells % width
    return found


def _next_events(
    sources: Array, answers: Array, targets: Array, shown: Array, pay: Pay
) -> tuple[Array, Array, Array] | None:
    """Links each event and answer to the events that can come next. None if there are too many."""
    size, is_silent = len(shown), shown[sources] == _SILENT
    onward = _matrix(sources[is_silent], targets[is_silent], (size, size))
    most, degrees = _MOST_LINKS + _LINKS_PER_EDGE * len(targets), np.diff(onward.indptr)
    sources, answers, targets = (each[~is_silent] for each in (sources, answers, targets))
    starts, rows = np.unique(_leaders([sources, answers]), return_inverse=True)
    reached = newest = _matrix(rows, targets, (len(starts), size))
    while newest.nnz:
        if (work := reached.nnz + int(degrees[newest.indices].sum())) > most:
            return None
        pay(work // _LINKS_PER_STEP // 10)
        newest = (newest @ onward) > reached
        reached = reached + newest
    rows, ends = reached.nonzero()
    kept = shown[ends] != _SILENT
    return sources[starts[rows[kept]]], answers[starts[rows[kept]]], ends[kept]
