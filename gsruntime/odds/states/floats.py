"""Solves large loops in floats, and proves that each result is a lower bound.

`exits` solves a whole graph. The expected visits to its states are the solution of x = b + xP. Once
the states with no way out are set aside, any y with y <= b + yP is at most x. (Substituting the
inequality into itself again and again sums the series for x.) So we solve by the quickest method
with b slightly lowered, and then check the inequality, allowing for rounding in the check itself.
The proof does not depend on the solve being accurate.

`Levels` moves weight through a counter's graph level by level (see `counters`). It only adds and
multiplies positive numbers, so each result is off by a known small share, which is subtracted. A
state is expanded only when its weight matters, so the graph may be infinite. Weight that is too
small to follow is unresolved. A counted loop whose index nothing else reads is solved in the same
way, with the index as the counter, so each state's edges are worked out once for all turns.
"""

from collections.abc import Callable
from itertools import chain
from math import ldexp
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.states.counters import CounterGraph
from gsruntime.odds.states.graph import StateGraph, Work
from gsruntime.odds.tables import NEVER_ENDS, ROUNDED, UNRESOLVED, State, Table, Weights, summed

# The steps charged for starting a solve, whatever its size.
FLOAT_SOLVE = 2_000
# How many edges of a matrix cost one step to make, and one state to hold.
FLOAT_EDGES_PER_STEP, FLOAT_EDGES_PER_STATE = 3, 5
# If no component is larger than this, elimination in their own order adds few terms.
SMALL_FLOAT_COMPONENT = 40
# A system that has not converged after this many Gauss-Seidel sweeps is left to GMRES.
PLAIN_SWEEPS = 250
# If elimination would cost more than this many iterations, iteration is tried first.
ITERATIONS_EXPECTED = 150

Array = Any
Solve = Callable[[Array], Array]
Visits = tuple[Array, bool]  # Lower bounds, and whether each is at least half the truth.
_WIDE = np.longdouble
_EPSILON = np.finfo(_WIDE).eps
_REFINEMENTS = 6
# What is taken off each state's inflow at least. An iterative solve is noisier on tiny entries.
_DIRECT_SLACK, _ITERATIVE_SLACK = 1e-200, 1e-24


def _chances(table: Table) -> Array:
    """The table's chances as long doubles, each rounded down."""
    digits = min(np.finfo(_WIDE).nmant, 62)
    shifts = [digits + table.total.bit_length() - w.bit_length() for w in table.weights]
    tops = [(w << shift) // table.total for w, shift in zip(table.weights, shifts, strict=True)]
    return np.ldexp(np.array(tops, np.uint64).astype(_WIDE), -np.array(shifts, np.intc))


def _matrix(graph: StateGraph) -> Any:
    """The matrix P, with a row for each state. Parallel edges stay separate entries."""
    size, edges = len(graph.edges), graph.edges
    starts = np.cumsum([0, *map(len, edges)])
    targets = np.fromiter(chain.from_iterable(edges), np.intc, starts[-1])
    chances = {table: _chances(table) for table in set(graph.tables.values())}
    data = np.concatenate([chances[table] for node, table in _in_order(graph) if edges[node]])
    return sparse.csr_array((data, targets, starts.astype(np.intc)), shape=(size, size))


def _in_order(graph: StateGraph) -> list[tuple[int, Table]]:
    return [(node, graph.tables[node]) for node in sorted(graph.tables)]


def _factored(system: Any, ordering: str) -> Solve:
    """Solves by LU factorisation. The diagonal dominates, so no pivoting is needed."""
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
        for _ in range(PLAIN_SWEEPS):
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
    """Estimates the products and entries of an elimination, from each component's bandwidth."""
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
    """Lower bounds on the visits, or None if the check fails. `flow` is P transposed."""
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
        if np.bincount(groups).max() <= SMALL_FLOAT_COMPONENT:
            return _proven(flow, inflow, _factored(system, "NATURAL"), _DIRECT_SLACK)
        products, entries = _elimination_cost(system, groups)
        steps = products // costs.FLOAT_PRODUCTS_PER_STEP
        if steps > ITERATIONS_EXPECTED * costs.of_iteration(size, system.nnz):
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
    budget.check_room(count // FLOAT_EDGES_PER_STATE)
    budget.pay(FLOAT_SOLVE + len(graph.edges) + count // FLOAT_EDGES_PER_STEP)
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


_DOUBLE_EPSILON = 2.0**-53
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
        self._kept = 1 - (self._counts + 5) * _DOUBLE_EPSILON
        where = self._targets, self._sources
        self._matrix = sparse.coo_array((self._chances, where), shape=(size, size))
        graph.budget.check_room(size + len(self._chances) // FLOAT_EDGES_PER_STATE)
        graph.budget.pay(costs.FLOAT_GROWTH + costs.of_sweep(size, len(self._chances)))

    def padded(self, weights: Array) -> Array:
        missing = self.size - len(weights)
        return np.append(weights, np.zeros(missing)) if missing else weights

    def moved(self, weights: Array) -> Array:
        self.graph.budget.pay(costs.of_sweep(self.size, len(self._chances)))
        return self._matrix @ weights * self._kept


class Levels:
    """Solves a counter's graph in floats. Its weights are shares of all the weight that enters."""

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
        self.budget.pay(FLOAT_SOLVE)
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
        return np.bincount(nodes, weights, size) * (
            1 - (np.bincount(nodes).max() + 3) * _DOUBLE_EPSILON
        )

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
        return passing * (1 - (sums + 2) * _DOUBLE_EPSILON)

    def _leave(self, nodes: Array, weights: Array, level: int) -> None:
        matters = weights > self.tail * _STATE_SHARE
        self._dropped += weights[~matters].sum()
        left, bits = self._left, self.budget.tail_bits
        self.budget.pay(costs.FLOAT_SWEEP + 2 * int(matters.sum()))
        for node, weight in zip(nodes[matters].tolist(), weights[matters].tolist(), strict=True):
            state = self.graph.at_level(node, level)
            left[state] = left.get(state, 0) + int(ldexp(weight, bits))
