"""Finds the mean number of times that a play visits each node of a Markov chain.

The start has one visit, and each node passes its visits on along its edges. The levels are taken
from the start down, and the nodes of a cycle are solved together as a linear system. A cycle with
no way out would be visited endlessly, so it passes nothing on and has only its arrivals counted.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import spsolve

from gsruntime.best.games.graph import ONE, ZERO, Array, Graph
from gsruntime.best.games.solver import trapped_nodes
from gsruntime.odds.sparse import Pay, Rows, cost, solved


def exact_visits(chain: Graph, pay: Pay) -> Array:
    """Returns an array of fractions."""
    counts, is_trapped = [ZERO] * len(chain), trapped_nodes(chain)
    counts[chain.start] = ONE
    for level in reversed(chain.levels):
        nodes = chain.nodes(level := level[~is_trapped[level]])
        for members in chain.components(level) if nodes else ():
            rows: Rows = {at: {} for at in members}
            leaving = []
            for at in members:
                for chance, _, target in nodes[at].edges:
                    if target in rows:
                        rows[target][at] = rows[target].get(at, ZERO) + chance
                    else:
                        leaving.append((at, chance, target))
            if any(rows.values()):
                for at, count in solved(rows, {at: counts[at] for at in members}, pay).items():
                    counts[at] = count
            pay(len(leaving) * cost(counts[members[0]]))
            for at, chance, target in leaving:
                counts[target] += chance * counts[at]
    return np.array(counts, object)


def float_visits(chain: Graph) -> Array:
    counts, is_trapped = np.zeros(len(chain)), trapped_nodes(chain)
    counts[chain.start], places = 1, np.zeros(len(chain), np.int32)
    for level in reversed(chain.levels):
        level = level[~is_trapped[level]]
        edges, sources = chain.edges_of(level), np.repeat(level, chain.degrees[level])
        targets, chances = chain.targets[edges], chain.floats[chain.chances[edges]]
        stays = chain.labels[sources] == chain.labels[targets]
        if stays.any():
            size = len(level)
            places[level] = np.arange(size)
            cells = places[targets[stays]], places[sources[stays]]
            moves = csr_array((chances[stays], cells), (size, size))
            counts[level] = spsolve(eye_array(size, format="csr") - moves, counts[level])
        np.add.at(counts, targets[~stays], (chances * counts[sources])[~stays])
    return counts
