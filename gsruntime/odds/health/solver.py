"""Solves a fight's control graph: exactly here, or with `arrays` if floats are allowed.

The exact method is a Markov chain whose states are a node and a position on each axis. A hit is a
state of its own. So the cycles in which everyone misses have the same shape at every position, and
are solved only once.
"""

from contextlib import suppress
from math import lcm

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, TooBig
from gsruntime.odds.context import OddsContext
from gsruntime.odds.health.control import AxisChanged, Control, Edge, Hit, Node
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.states.graph import Absorption, StateGraph, Work
from gsruntime.odds.states.plan import Plan
from gsruntime.odds.states.solver import Solver, finish
from gsruntime.odds.tables import FAILED, RETURNED, TOO_DEEP, Inexact, State, Table

# An edge costs this many times the usual steps, as it has a position for each health.
HEALTH_EDGE = 2
# If this many edges without a hit all lead to new nodes, the script is counting its turns.
LONGEST_RUN_OF_MISSES = 100


# A state is one of these two, then the node and the number of its hit, then the positions.
_AT_NODE, _AT_HIT = 0, 1


def _table(weights: list[int]) -> Table:
    return Table({(at,): weight for at, weight in enumerate(weights)}, sum(weights))


class Chain:
    def __init__(self, control: Control) -> None:
        self.control, self.budget = control, control.budget
        self._nodes: dict[Node, Table] = {}
        self._rows: dict[tuple[Node, int, int], tuple[list[int], list[Node], Table]] = {}

    def table(self) -> Table:
        return finish(self._solved())

    def _solved(self) -> Work[Table]:
        budget, span = self.budget, self.control.plan.root.span
        head = Place(span, (), t.literal(_AT_HIT + 1, span), first=_AT_NODE)
        graph = StateGraph(budget, head, self._expand, None)
        first = graph.number(self._at(self.control.first, [], ()))
        if self._counts_turns() or not (yield from graph.explore(budget.most_states // 2)):
            kept = yield from graph.likely({first: 1.0})
            assert kept is not None
            graph.edges = [edges if at in kept else () for at, edges in enumerate(graph.edges)]
        ends = Absorption(budget, graph, {first: 1}, 1).exits()
        if ends.of.get((FAILED,)) or ends.of.get(TOO_DEEP):
            raise Inexact("health")
        outcomes = {end[1:]: weight for end, weight in ends.of.items() if end[0] == RETURNED}
        others = {end: weight for end, weight in ends.of.items() if end[0] != RETURNED}
        return Table(outcomes, ends.total, others)

    def _counts_turns(self) -> bool:
        """Whether an accumulator seems to grow for ever while nobody is hit."""
        places = (step.place for steps in self.control.plan.steps.values() for step in steps)
        if not any(place.accumulators.intersection(place.variables) for place in places):
            return False
        latest, seen = [self.control.first], set[Node]()
        for _ in range(LONGEST_RUN_OF_MISSES):
            edges = (x for node in latest if node.end is None for x in self.control.edges(node))
            found = dict.fromkeys(x.to for x in edges if isinstance(x, Edge) and x.to not in seen)
            seen.update(latest := list(found))
        return bool(latest)

    def _at(self, node: Node, tokens: list[int], positions: tuple[int, ...]) -> State:
        if node.end:
            return node.end
        if tokens != node.tokens:
            positions = tuple([positions[tokens.index(token)] for token in node.tokens])
        return _AT_NODE, node, 0, positions

    def _expand(self, state: State) -> tuple[list[State], Table]:
        kind, node, number, positions = state
        edges, tokens = self.control.edges(node), node.tokens
        if kind == _AT_HIT:
            hit = edges[number]
            assert isinstance(hit, Hit)
            at = tokens.index(hit.token)
            if (key := (node, number, positions[at])) not in self._rows:
                self._rows[key] = self._row(hit, positions[at])
            alive, fallen, table = self._rows[key]
            before, after = positions[:at], positions[at + 1 :]
            following = [self._at(hit.alive, tokens, (*before, x, *after)) for x in alive]
            following += [self._at(each, tokens, positions) for each in fallen]
        else:
            if node not in self._nodes:
                total = lcm(*[edge.chance.denominator for edge in edges])
                self._nodes[node] = _table([int(edge.chance * total) for edge in edges])
            table = self._nodes[node]
            following = [
                self._along(edge, tokens, positions)
                if isinstance(edge, Edge)
                else (_AT_HIT, node, at, positions)
                for at, edge in enumerate(edges)
            ]
        self.budget.pay(HEALTH_EDGE * (costs.NEW_NODE + len(following)))
        return following, table

    def _along(self, edge: Edge, tokens: list[int], positions: tuple[int, ...]) -> State:
        for token, start in edge.starts:
            # In front, since the token may have stood for another health until here.
            tokens = [token, *tokens]
            positions = self.control.axes[token].starts.index(start), *positions
        return self._at(edge.to, tokens, positions)

    def _row(self, hit: Hit, position: int) -> tuple[list[int], list[Node], Table]:
        row = self.control.axes[hit.token].row(position, hit.damage)
        fallen = [pair for pair in ((hit.zero, row.zero), (hit.below, row.below)) if pair[1]]
        self.budget.pay(costs.SMALL_TABLE + len(row.alive))
        table = _table([*row.alive.values(), *[weight for _, weight in fallen]])
        return list(row.alive), [node for node, _ in fallen], table


# Shares of `within` that may be dropped at a time. The first can be dropped a million times. The
# second is negligible even when multiplied by the largest Integer.
_NEGLIGIBLE, _NEGLIGIBLE_IN_A_MEAN = 1e-7, 1e-25
# An endless roll is cut off at every hit, and there is no second try.
_EXACT_TOLERANCE = 1e-15


def lazy_table(plan: Plan, context: OddsContext, budget: Budget, arguments: State) -> Table:
    """The table of a plan that has `health`. Raises Inexact if the script turns out not to suit."""

    def new_control() -> Control:
        assert plan.health
        budget.pay(costs.NEW_SOLVER)
        return Control(Solver(plan, context, budget), plan.health, arguments)

    # The tables of calls must be exact, since their errors are not tracked.
    within, tolerance, budget.within = budget.within, budget.tolerance, None
    try:
        if not within:
            budget.tolerance = min(budget.tolerance, _EXACT_TOLERANCE)
            return _solved(new_control(), None)
        budget.tolerance = within * _NEGLIGIBLE
        table = _solved(control := new_control(), within)
        if table.has_mean is False:
            budget.tolerance = within * _NEGLIGIBLE_IN_A_MEAN
            with suppress(TooBig, Inexact):
                table = _solved(new_control() if control.cuts_tails else control, within)
        return table
    finally:
        budget.within, budget.tolerance = within, tolerance


def _solved(control: Control, within: float | None) -> Table:
    while True:
        with suppress(AxisChanged):
            if not within:
                return Chain(control).table()
            from gsruntime.odds.health.arrays import Arrays

            return Arrays(control, within).table()
