"""Solves a loop that can come back to a state, as an absorbing Markov chain.

All the states that the loop can reach are listed with their edges, and the weight is absorbed.

If the states have no bound, only those are kept that carry all but a tolerance of the weight,
found with floats; the solution is still exact, and what leaves them is unresolved. A loop is known
to be unbounded when an accumulator (a counter, a total, a log) changes on a cycle of the graph that
leaves those out. Any other is given a long while to prove finite.

A counter is kept out of the graph (`counters`). Where floats are allowed, a large graph is solved
in them (`float_solve`) or not made at all (`stepping`), and a walk that drifts away is cut off
(`runaway`).
"""

from collections.abc import Callable, Sequence
from operator import itemgetter

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.components import components
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.states.absorption import Absorption
from gsruntime.odds.states.counters import CounterGraph, exact_levels
from gsruntime.odds.states.runaway import Runaway
from gsruntime.odds.states.state_graph import Expand, StateGraph, Work
from gsruntime.odds.states.stepping import stepped
from gsruntime.odds.tables import NEVER_ENDS, State, Weights, summed
from gsruntime.values.kinds import List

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
        from gsruntime.odds.states.float_levels import Levels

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
    if in_floats and len(graph.tables if kept is None else kept) > costs.EXACT_GRAPH:
        from gsruntime.odds.states import float_solve

        if found := float_solve.exits(budget, graph, start, entering.total):
            return found
    with budget.finishing():
        return Absorption(budget, graph, start, entering.total).exits()


def _grown_in_floats(graph: StateGraph, start: dict[int, int], total: int) -> Work[Weights | None]:
    """Grows a large graph until what leaves it can be dropped. None if it is whole before then."""
    from gsruntime.odds.states import float_solve

    budget, most = graph.budget, len(graph.numbers)
    while most < budget.most_states // 4:
        if found := float_solve.exits(budget, graph, start, total, budget.tail):
            return found
        most = min(most * costs.GRAPH_GROWTH, budget.most_states // 4)
        if (yield from graph.explore(most)):
            return None
    if found := float_solve.exits(budget, graph, start, total, budget.tolerance):
        return found
    yield from graph.explore(budget.most_states * 9 // 20)
    return None


def turns_left(head: Place, entering: Weights) -> tuple[int, int] | None:
    """Of a counted loop: its index and the turns to come, if those are many and alike for all."""
    if not head.counting or len(entering.of) < costs.MANY_STATES:
        return None
    indexes, bounds = (_values_of([x], head, entering) for x in head.counting.operands)
    if len(indexes) != 1 or len(bounds) != 1:
        return None
    turns = bounds[0] - indexes[0] + (head.counting.symbol == "<=")
    return (indexes[0], turns) if turns >= costs.MANY_TURNS else None


def solve_turns(
    budget: Budget, head: Place, places: Sequence[Place], expand: Expand, entering: Weights
) -> Work[Weights]:
    """The weights that leave a loop with `turns_left`, or come to its last turn."""
    from gsruntime.odds.states.float_levels import Levels

    left = turns_left(head, entering)
    assert head.counting and left
    (index,) = loaded(head.counting.operands[:1])
    graph = CounterGraph(budget, head, expand, places, index, left[0])
    return (yield from Levels(graph).exits(entering, left[1] - 1))


def _values_of(operands: Sequence[t.Expression], head: Place, entering: Weights) -> list[int]:
    """All that these literals and variables hold on entry; nothing unless each is an Integer."""
    values = {each.value for each in operands if isinstance(each, t.Literal)}
    for variable in loaded(operands):
        if variable not in head.variables:
            return []
        values.update(map(itemgetter(1 + head.variables.index(variable)), entering.of))
    return list(values) if all(type(value) is int for value in values) else []


def _study_accumulators(
    budget: Budget, head: Place, expand: Expand, entering: Weights
) -> Work[tuple[bool, Callable[[State], State] | None]]:
    """Whether the loop is surely unbounded, and what turns a state that never leaves into that."""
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
