"""Solves a loop that can come back to a state, as an absorbing Markov chain.

The plain method lists all the states that the loop can reach, and solves that graph exactly.

If there are endlessly many states, we keep those that carry all but a tolerance of the weight. They
are found with floats, but solved exactly, and the weight that leaves them is unresolved. To tell
whether the states are endless, we list them without the accumulators (counters, totals and logs).
They are endless if an accumulator changes on a cycle of that smaller graph. Any other loop is given
a long time to prove finite.

A counter is kept out of the graph (`counters`). If the budget has a `within`, a large graph is
solved in `floats` or is not made at all (`rounding.stepped`), and `Runaway` cuts off a walk that
drifts away.
"""

from collections.abc import Callable, Sequence
from math import ceil, inf, log
from operator import itemgetter

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.passes.loops import Walker
from gsruntime.odds.sparse import components
from gsruntime.odds.states.counters import CounterGraph, exact_levels, slots_of
from gsruntime.odds.states.graph import Absorption, Expand, Expansion, StateGraph, Work
from gsruntime.odds.states.rounding import stepped
from gsruntime.odds.tables import NEVER_ENDS, UNRESOLVED, State, Table, Weights, summed, with_value
from gsruntime.values.kinds import List

# A loop with more states than this is solved in floats, where they are allowed.
EXACT_GRAPH = 150
# A growing graph is solved each time that it is this much larger, to see if it is large enough.
GRAPH_GROWTH = 4
# With fewer turns left than this, a counted loop's states do not repeat enough to keep their edges.
MANY_TURNS = 12
# Most walks are short or come back, so little work goes into proving that one runs away.
SHORTEST_RUNAWAY, WALKS_TRIED, MOST_PHASES = 50, 8, 400


_FAR, _LONGEST_STEP = 2**45, 2**32
_RATES = [8 * 0.85**power for power in range(100)]

# Its two phases, its chance, and how much further out it takes the walker.
Edge = tuple[int, int, float, int]


class Runaway:
    """Cuts off a walk that has drifted so far that it will almost surely never come back.

    A *walker* is a variable that the loop only adds to, and compares with fixed numbers. Once it is
    past them all, every comparison has a fixed result. The rest of the state (its *phase*) then
    moves in the same way wherever the walker is. If no phase leaves the loop, the only way out is
    to come back.

    For each pair of phases, let M(r) hold the sum of chance * exp(-r * step) over their edges. If
    some positive h has M(r) h <= h, then h(phase) * exp(-r * distance) does not grow on average. So
    the chance of ever coming back is at most h(phase) / min(h) * exp(-r * distance). Where that is
    under the tolerance, the tolerance counts as unresolved and the rest as never ending. We ignore
    that the walker would overflow, which would take at least 2**30 turns.

    `expand` wraps the loop's own function, and ends the states that are far enough out.
    """

    def __init__(
        self,
        budget: Budget,
        head: Place,
        places: Sequence[Place],
        expand: Expand,
        walker: Walker,
        bounds: Sequence[int],
    ) -> None:
        self.budget, self._expand, self._head = budget, expand, head.label.value
        self._slots = slots_of(walker.variable, places[head.first : self._head + 1])
        self._counters = [slots_of(counter, places) for counter in head.counters]
        self._low, self._high = min(bounds) - walker.margin, max(bounds) + walker.margin
        self._distances: dict[State, float] = {}
        self._failures = 0 if max(self._high, -self._low) < _LONGEST_STEP else WALKS_TRIED
        whole = ceil(1 / budget.tolerance)
        self._escape = Table({}, whole, {NEVER_ENDS: whole - 1, UNRESOLVED: 1})

    def expand(self, state: State) -> Expansion:
        at = self._slots.get(state[0])
        if not at or self._failures >= WALKS_TRIED or state[0] == self._head:
            return self._expand(state)
        if type(value := state[at]) is not int:
            return self._expand(state)
        distance = max(value - self._high, self._low - value)
        if distance < SHORTEST_RUNAWAY:
            return self._expand(state)
        side = 1 if value > self._high else -1
        phase = self._phase(state, side)
        if phase not in self._distances:
            return self._after_study(state, phase, side)
        if distance > self._distances[phase]:
            return self._escape.ends, self._escape
        return self._expand(state)

    def _phase(self, state: State, side: int) -> State:
        """The state with its walker far out. Counters steer nothing, so they are set to 0."""
        for slots in self._counters:
            state = with_value(state, slots[state[0]], 0) if state[0] in slots else state
        return with_value(state, self._slots[state[0]], side * _FAR)

    def _after_study(
        self, state: State, phase: State, side: int
    ) -> Work[tuple[list[State], Table]]:
        phases = {phase: 0}
        edges = yield from self._edges(phases, side)
        distances = edges and _safe_distances(self.budget, len(phases), edges)
        self._failures += not distances
        self._distances.update(zip(phases, distances, strict=True) if distances else [(phase, inf)])
        found = self.expand(state)
        return found if isinstance(found, tuple) else (yield found)

    def _edges(self, phases: dict[State, int], side: int) -> Work[list[Edge] | None]:
        """Adds all the phases that follow. None if one leaves the loop, or they are too many."""
        edges, queue = [], list(phases)
        for number, phase in enumerate(queue):
            found = self._expand(phase)
            following, table = found if isinstance(found, tuple) else (yield found)
            for state, weight in zip(following, table.weights, strict=True):
                at = self._slots.get(state[0])
                if not at or len(phases) > MOST_PHASES:
                    return None
                if abs(step := state[at] * side - _FAR) > _LONGEST_STEP:
                    return None
                if (other := self._phase(state, side)) not in phases:
                    phases[other] = len(queue)
                    queue.append(other)
                edges.append((number, phases[other], weight / table.total, step))
        return edges


def _safe_distances(budget: Budget, size: int, edges: list[Edge]) -> list[float] | None:
    """For each phase, how far out it must be. None if the walk does not drift outward."""
    import numpy as np

    sources, targets, chances, steps = map(np.array, zip(*edges, strict=True))
    if not chances.all():
        return None
    for rate in _RATES:
        if rate * np.abs(steps).max() > 200:
            continue
        budget.pay(costs.FLOAT_GROWTH + len(edges) // 10 + size**3 // costs.FLOAT_PRODUCTS_PER_STEP)
        matrix = np.zeros((size, size))
        np.add.at(matrix, (sources, targets), chances * np.exp(-rate * steps))
        try:
            heights = np.linalg.solve(np.identity(size) - matrix, np.ones(size))
        except np.linalg.LinAlgError:
            continue
        if heights.min() > 0 and (matrix @ heights < heights * (1 - 1e-10)).all():
            ratios = (heights / heights.min()).tolist()
            return [log(2 * ratio / budget.tolerance) / rate for ratio in ratios]
    return None


_EMPTY = {int: 0, float: (0.0, 1.0), str: "", List: List([], 0)}


def solve_loop(
    budget: Budget,
    head: Place,
    places: Sequence[Place],
    expand: Expand,
    entering: Weights,
    seen: dict[State, int],
    shortcuts_off: frozenset[str],
) -> Work[Weights]:
    """The weights with which the loop is left. `seen` gets its states, for a report of too many."""
    in_floats = budget.within and "floats" not in shortcuts_off
    if budget.within and "runaway" not in shortcuts_off:
        for walker in head.walkers:
            if bounds := _values_of(walker.bounds, head, entering):
                expand = Runaway(budget, head, places, expand, walker, bounds).expand
    counted = None
    if head.counters and "counter" not in shortcuts_off:
        counted = CounterGraph(budget, head, expand, places, head.counters[0])
    if counted and in_floats:
        from gsruntime.odds.states.floats import Levels

        counted.numbers = seen
        return (yield from Levels(counted).exits(entering))
    is_unbounded, adjust = yield from _study_accumulators(budget, head, expand, entering)
    if (
        counted
        and is_unbounded
        and head.accumulators.intersection(head.variables) <= {head.counters[0]}
    ):
        if found := (yield from exact_levels(counted, entering)):
            return found
    graph = StateGraph(budget, head, expand, adjust)
    graph.numbers = seen
    start = summed((graph.number(adjust(s) if adjust else s), w) for s, w in entering.of.items())
    in_all = sum(start.values())
    shares = {node: weight / in_all for node, weight in start.items() if graph.is_inside(node)}
    kept = None
    first_look = min(costs.FIRST_LOOK, budget.most_states // 8)
    if in_floats and not (yield from graph.explore(first_look)):
        if "pruning" not in shortcuts_off and (found := (yield from stepped(graph, entering))):
            return found
        if found := (yield from _grown_in_floats(graph, start, entering.total)):
            return found
    if not is_unbounded and not (yield from graph.explore(first_look)):
        kept = yield from graph.likely(shares, len(graph.states) // 16)
        is_unbounded = kept is None and not (yield from graph.explore(budget.most_states // 4))
    if is_unbounded:
        kept = yield from graph.likely(shares)
    if kept is not None:
        graph.edges = [edges if node in kept else () for node, edges in enumerate(graph.edges)]
    if in_floats and len(graph.tables if kept is None else kept) > EXACT_GRAPH:
        from gsruntime.odds.states import floats

        if found := floats.exits(budget, graph, start, entering.total):
            return found
    return Absorption(budget, graph, start, entering.total).exits()


def _grown_in_floats(graph: StateGraph, start: dict[int, int], total: int) -> Work[Weights | None]:
    """Grows a large graph until what leaves it can be dropped. None if it is whole before then."""
    from gsruntime.odds.states import floats

    budget, most = graph.budget, len(graph.numbers)
    while most < budget.most_states // 4:
        if found := floats.exits(budget, graph, start, total, budget.tail):
            return found
        most = min(most * GRAPH_GROWTH, budget.most_states // 4)
        if (yield from graph.explore(most)):
            return None
    if found := floats.exits(budget, graph, start, total, budget.tolerance):
        return found
    yield from graph.explore(budget.most_states * 9 // 20)
    return None


def turns_left(head: Place, entering: Weights) -> tuple[int, int] | None:
    """For a counted loop: its index and remaining turns, if those are many and the same in all
    states.
    """
    if not head.counting or len(entering.of) < costs.MANY_STATES:
        return None
    indexes, bounds = (_values_of([x], head, entering) for x in head.counting.operands)
    if len(indexes) != 1 or len(bounds) != 1:
        return None
    turns = bounds[0] - indexes[0] + (head.counting.symbol == "<=")
    return (indexes[0], turns) if turns >= MANY_TURNS else None


def solve_turns(
    budget: Budget, head: Place, places: Sequence[Place], expand: Expand, entering: Weights
) -> Work[Weights]:
    """The weights that leave a loop with `turns_left`, or come to its last turn."""
    from gsruntime.odds.states.floats import Levels

    left = turns_left(head, entering)
    assert head.counting and left
    (index,) = loaded(head.counting.operands[:1])
    graph = CounterGraph(budget, head, expand, places, index, left[0])
    return (yield from Levels(graph).exits(entering, left[1] - 1))


def _values_of(operands: Sequence[t.Expression], head: Place, entering: Weights) -> list[int]:
    """All the values of these operands on entry to the loop. Empty unless they are all Integers."""
    values = {each.value for each in operands if isinstance(each, t.Literal)}
    for variable in loaded(operands):
        if variable not in head.variables:
            return []
        values.update(map(itemgetter(1 + head.variables.index(variable)), entering.of))
    return list(values) if all(type(value) is int for value in values) else []


def _study_accumulators(
    budget: Budget, head: Place, expand: Expand, entering: Weights
) -> Work[tuple[bool, Callable[[State], State] | None]]:
    """Returns whether the loop surely has endless states. Also returns a function that replaces
    each state that can never leave by NEVER_ENDS, if there are such states.
    """
    slots = {at: _EMPTY[x.kind] for at, x in enumerate(head.variables, 1) if x in head.accumulators}
    if not slots:
        return False, None

    def bare(state: State) -> State:
        if state[0] != head.label.value:
            return state
        return tuple([slots.get(at, value) for at, value in enumerate(state)])

    graph = StateGraph(budget, head, expand, bare)
    roots = [graph.number(bare(state)) for state in entering.of]
    if not (yield from graph.explore(min(costs.FIRST_LOOK_BARE, budget.most_states // 8))):
        return False, None
    group_of, leaves = {}, set[int]()
    for number, group in enumerate(components(graph.edges, roots)):
        group_of.update(dict.fromkeys(group, number))
        onward = (other for node in group for other in graph.edges[node])
        if not graph.is_inside(group[0]) or not leaves.isdisjoint(onward):
            leaves.update(group)
    is_unbounded = any(group_of[a] == group_of[b] and a in leaves for a, b in graph.adjusted)
    staying = (state for node, state in enumerate(graph.states) if node not in leaves)
    if trapped := {state for state in staying if state[0] == head.label.value}:
        return is_unbounded, lambda state: NEVER_ENDS if bare(state) in trapped else state
    return is_unbounded, None
