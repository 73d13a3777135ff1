"""Lets weight flow through a loop's graph in floats, and proves each result a lower bound.

The visits to the states are the solution of x = b + xP. Once the states with no way out are set
aside, any y with y <= b + yP is at most x, since putting the inequality into itself again and again
sums the series for x. So the system is solved by whatever is quickest, with a little taken off b,
and the inequality is then checked with room for its own rounding. Nothing rests on the solve.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.states.state_graph import StateGraph
from gsruntime.odds.tables import NEVER_ENDS, ROUNDED, UNRESOLVED, Table, Weights, summed

Array = Any
Solve = Callable[[Array], Array]
Visits = tuple[Array, bool]  # Lower bounds, and whether each is at least half the truth.
_WIDE = np.longdouble
_EPSILON = np.finfo(_WIDE).eps
_REFINEMENTS = 6
# What is taken off each state's inflow at least. An iterative solve is noisier on tiny entries.
_DIRECT_SLACK, _ITERATIVE_SLACK = 1e-200, 1e-24


def _chances(table: Table) -> Array:
    """Each is rounded down, to as many digits as a wide float has."""
    digits = min(np.finfo(_WIDE).nmant, 62)
    shifts = [digits + table.total.bit_length() - w.bit_length() for w in table.weights]
    tops = [(w << shift) // table.total for w, shift in zip(table.weights, shifts, strict=True)]
    return np.ldexp(np.array(tops, np.uint64).astype(_WIDE), -np.array(shifts, np.intc))


def _matrix(graph: StateGraph) -> Any:
    """A row for each state. Two edges with the same ends stay two entries."""
    size, edges = len(graph.edges), graph.edges
    starts = np.cumsum([0, *map(len, edges)])
    targets = np.fromiter(chain.from_iterable(edges), np.intc, starts[-1])
    chances = {table: _chances(table) for table in set(graph.tables.values())}
    data = np.concatenate([chances[table] for node, table in _in_order(graph) if edges[node]])
    return sparse.csr_array((data, targets, starts.astype(np.intc)), shape=(size, size))


def _in_order(graph: StateGraph) -> list[tuple[int, Table]]:
    return [(node, graph.tables[node]) for node in sorted(graph.tables)]


def _factored(system: Any, ordering: str) -> Solve:
    """The diagonal dominates, so no pivoting is needed."""
    options = {"SymmetricMode": True}
    factors = linalg.splu(system, ordering, diag_pivot_thresh=0, panel_size=1, options=options)
    solve: Solve = factors.solve
    return solve


def _iterative(budget: Budget, system: Any) -> Solve:
    sweep = linalg.LinearOperator(
        system.shape, _factored(sparse.tril(system, format="csc"), "NATURAL"), dtype=float
    )

    def pay(_: float) -> None:
        budget.pay(costs.of_iteration(system.shape[0], system.nnz))

    def solve(known: Array) -> Array:
        # Plain sweeps are enough for a short game. GMRES's long products wait on BLAS's threads.
        found, rest, enough = np.zeros_like(known), known, np.abs(known).sum() * 1e-9
        for _ in range(costs.PLAIN_SWEEPS):
            budget.pay(3 * costs.of_sweep(len(known), system.nnz))
            found += sweep.matvec(rest)
            if np.abs(rest := known - system @ found).sum() <= enough:
                return found
        found, failed = linalg.gmres(
            system, known, rtol=1e-8, restart=50, maxiter=3, M=sweep, callback=pay,
            callback_type="pr_norm",
        )  # fmt: skip
        return np.full_like(found, np.nan) if failed else found

    return solve


def _elimination_cost(system: Any, groups: Array) -> tuple[int, int]:
    """An estimate of its products and entries, from the band that each component fits in."""
    entries = system.tocoo()
    inner = groups[entries.row] == groups[entries.col]
    rows, columns = entries.row[inner], entries.col[inner]
    pattern = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=system.shape)
    position = np.argsort(csgraph.reverse_cuthill_mckee(pattern))
    low, high = np.sort([position[rows], position[columns]], axis=0)
    widths = np.zeros(len(groups))
    np.maximum.at(widths, high, (high - low).astype(float))
    return int(np.square(widths).sum()), int(widths.sum())


def _is_close(flow: Any, inflow: Array, solve: Solve, lower: Array, rounding: Array) -> bool:
    """Whether each true number of visits is at most twice its bound, or too small to matter.

    The inequality the other way round proves an upper bound.
    """
    upper = lower + solve((12 * rounding * lower + 4 * _DIRECT_SLACK).astype(float))
    holds = (upper >= 0) & (upper >= (inflow + flow @ upper) * (1 + 2 * rounding))
    return bool((holds & (upper <= 2 * lower + _DIRECT_SLACK**0.5)).all())


def _proven(flow: Any, inflow: Array, solve: Solve, floor: float) -> Visits | None:
    """Visits that pass the check. `flow` has a row of the edges into each state."""
    rounding = (np.diff(flow.indptr) + 4) * _EPSILON
    visits = np.zeros_like(inflow)
    for _ in range(_REFINEMENTS):
        wanted = (inflow + flow @ visits) * (1 - 3 * rounding) - floor
        visits = visits + solve((wanted - visits).astype(float))
        if not np.isfinite(visits).all():
            return None
        lower = np.maximum(visits, 0)
        arriving = (inflow + flow @ lower) * (1 - rounding)
        # A rough solution may pass by luck, and would give up more than it need.
        if (lower <= arriving).all() and (arriving - lower).sum() <= 4 * (
            (rounding * lower).sum() + floor * len(lower)
        ):
            return lower, floor == _DIRECT_SLACK and _is_close(flow, inflow, solve, lower, rounding)
    return None


def _visits(budget: Budget, flow: Any, inflow: Array, groups: Array) -> Visits | None:
    size = len(inflow)
    system = (sparse.identity(size) - flow.astype(float)).tocsc()
    try:
        if np.bincount(groups).max() <= costs.SMALL_FLOAT_COMPONENT:
            return _proven(flow, inflow, _factored(system, "NATURAL"), _DIRECT_SLACK)
        products, entries = _elimination_cost(system, groups)
        steps = products // costs.FLOAT_PRODUCTS_PER_STEP
        if steps > costs.ITERATIONS_EXPECTED * costs.of_iteration(size, system.nnz):
            found = _proven(flow, inflow, _iterative(budget, system), _ITERATIVE_SLACK)
            if found is not None:
                return found
        budget.check_room(entries // costs.FLOATS_PER_STATE)
        budget.pay(steps)
        return _proven(flow, inflow, _factored(system, "COLAMD"), _DIRECT_SLACK)
    except RuntimeError:  # A way out is too unlikely for a float, so the matrix is singular.
        return None


def exits(
    budget: Budget, graph: StateGraph, start: dict[int, int], total: int, most_cut: float = 1
) -> Weights | None:
    """Lower bounds on the weights with which the graph is left.

    None if none could be proven, or if over `most_cut` comes to states that were not expanded.
    """
    count = sum(map(len, graph.edges))
    budget.check_room(count // costs.FLOAT_EDGES_PER_STATE)
    budget.pay(costs.FLOAT_SOLVE + len(graph.edges) + count // costs.FLOAT_EDGES_PER_STEP)
    matrix = _matrix(graph)
    pattern = sparse.csr_array((np.ones(count), matrix.indices, matrix.indptr), shape=matrix.shape)
    pattern = pattern.tocsc()
    pattern.sum_duplicates()
    # Turned round, its components are numbered in the order in which weight reaches them.
    _, groups = csgraph.connected_components(pattern.T, connection="strong")
    sources = np.repeat(groups, np.diff(matrix.indptr))
    is_passed = np.isin(groups, sources[sources != groups[matrix.indices]])
    passed, last = np.flatnonzero(is_passed), np.flatnonzero(~is_passed)
    if not len(passed):
        return None
    passed = passed[np.argsort(groups[passed], kind="stable")]
    entering = Table({(node,): weight for node, weight in start.items()}, sum(start.values()))
    inflow = np.zeros(len(groups), _WIDE)
    inflow[list(start)] = _chances(entering)
    into = matrix[passed].T.tocsr()
    if not (found := _visits(budget, into[passed], inflow[passed], groups[passed])):
        return None
    visits, is_close = found
    out = into[last]
    shares = (inflow[last] + out @ visits) * (1 - (np.diff(out.indptr) + 4) * _EPSILON)
    nodes = last.tolist()
    if shares[[graph.is_inside(n) and not graph.edges[n] for n in nodes]].sum() > most_cut:
        return None
    return _as_weights(budget, graph, nodes, shares, is_close, start, total)


def _as_weights(
    budget: Budget,
    graph: StateGraph,
    nodes: list[int],
    shares: Array,
    is_close: bool,
    start: dict[int, int],
    total: int,
) -> Weights | None:
    budget.pay(costs.SEND * len(nodes))
    ratios = [share.as_integer_ratio() for share in shares]
    whole = max(denominator for _, denominator in ratios)
    weights = [numerator * (whole // denominator) for numerator, denominator in ratios]
    lost = whole - sum(weights)
    if lost / whole > (budget.within or 0) / 4:
        return None
    states = (
        (NEVER_ENDS if graph.edges[n] else UNRESOLVED) if graph.is_inside(n) else graph.states[n]
        for n in nodes
    )
    found = summed(zip(states, weights, strict=True))
    budget.is_coarse |= not is_close and min(found.values()) < lost
    found = summed([*found.items(), (ROUNDED if all(found.values()) else UNRESOLVED, lost)])
    in_all = sum(start.values())
    return Weights({state: w * in_all for state, w in found.items() if w}, total * whole)
