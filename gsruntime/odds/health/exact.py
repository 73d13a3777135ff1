"""Solves the control graph in fractions, as a chain of nodes and positions on the axes.

A hit is a state of its own, so the cycles in which everyone misses look alike at every position,
and are solved once.
"""

from math import lcm

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.health.control import Control, Edge, Hit, Node
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.states.absorption import Absorption
from gsruntime.odds.states.solver import finish
from gsruntime.odds.states.state_graph import StateGraph, Work
from gsruntime.odds.tables import FAILED, RETURNED, TOO_DEEP, Inexact, State, Table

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
        for _ in range(costs.LONGEST_RUN_OF_MISSES):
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
        self.budget.pay(costs.HEALTH_EDGE * (costs.NEW_NODE + len(following)))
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
