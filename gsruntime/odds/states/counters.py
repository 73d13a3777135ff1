"""Keeps a counter, such as the number of rounds, out of a loop's graph.

A counter is only added to, so what a state does next does not depend on it. The graph therefore has
each state just once, with the counter at a base value. An edge that adds to the counter leads to a
*shift*: a node whose one edge goes to the same state at the base.

A *level* is the amount added so far. Weight moves through the graph once for each level, and a
shift hands it to a later level. When a state leaves the loop, its level is added back to the
counter.

This module does that exactly, until all but a tolerance has left. `floats.Levels` does it in
floats.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd, lcm

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.sparse import components
from gsruntime.odds.states.graph import Expand, Expansion, StateGraph, Work
from gsruntime.odds.tables import (
    CERTAIN,
    NEVER_ENDS,
    UNRESOLVED,
    Inexact,
    State,
    Weights,
    with_value,
)

_LARGEST = 2**40  # No number of levels that a budget allows can overflow from here.


class CounterGraph(StateGraph):
    """`shifts` has the amount of each shift. `direction` is -1 if the counter falls."""

    def __init__(
        self,
        budget: Budget,
        head: Place,
        expand: Expand,
        places: Sequence[Place],
        counter: t.Variable,
        base: int = 0,
    ) -> None:
        super().__init__(budget, head, expand, None)
        self.slots, self.base, self.direction = slots_of(counter, places), base, 1
        self.shifts: dict[int, int] = {}
        self.levels_are_set = False
        self.expand_node = self._shift_or_expand

    def split(self, state: State) -> tuple[State, int]:
        """The state with its counter at the base, and how far from the base the counter was."""
        if (at := self.slots.get(state[0])) is None:
            return state, 0
        if type(state[at]) is not int or abs(state[at]) > _LARGEST:
            raise Inexact("counter")
        return with_value(state, at, self.base), state[at] - self.base

    def at_level(self, node: int, level: int) -> State:
        state = self.states[node]
        at = self.slots.get(state[0])
        return with_value(state, at, state[at] + level * self.direction) if at else state

    def _shift_or_expand(self, state: State) -> Expansion:
        at = self.slots.get(state[0])
        if at is None or state[at] == self.base:
            return self.expand(state)
        bare, amount = self.split(state)
        if not self.shifts and not self.levels_are_set:
            self.direction = 1 if amount > 0 else -1
        if amount * self.direction < 0:
            raise Inexact("counter")
        self.budget.pay(costs.NEW_NODE)
        self.shifts[self.numbers[state]] = abs(amount)
        return [bare], CERTAIN

    def enter(self, entering: Weights, most: int) -> Work[tuple[dict[int, dict[int, int]], bool]]:
        """The weights at each level, and whether the whole graph has under `most` states."""
        parts = [(*self.split(state), weight) for state, weight in entering.of.items()]
        nodes = [self.number(bare) for bare, _, _ in parts]
        is_whole = yield from self.explore(most)
        self.levels_are_set = True
        levels: dict[int, dict[int, int]] = {}
        for node, (_, amount, weight) in zip(nodes, parts, strict=True):
            levels.setdefault(amount * self.direction, {})[node] = weight
        if is_whole:
            self._end_traps()
        return levels, is_whole

    def _end_traps(self) -> None:
        """Send each group of states that has no way out to `NEVER_ENDS`."""
        for group in components(self.edges, range(len(self.edges))):
            members = set(group)
            if self.edges[group[0]] and all(members.issuperset(self.edges[n]) for n in group):
                for node in group:
                    self.edges[node], self.tables[node] = [self.number(NEVER_ENDS)], CERTAIN
                    self.shifts.pop(node, None)


def slots_of(variable: t.Variable, places: Sequence[Place]) -> dict[int, int]:
    """The variable's position in the states of each place that has it."""
    return {
        place.label.value: 1 + place.variables.index(variable)
        for place in places
        if variable in place.variables
    }


def _in_order(graph: CounterGraph) -> tuple[list[int], int] | None:
    """The nodes in topological order within a level, and a common denominator for all paths.
    Returns None if there is a cycle within a level.
    """
    edges = [() if node in graph.shifts else each for node, each in enumerate(graph.edges)]
    order, divisors = [], [1] * len(edges)
    for node, *others in components(edges, range(len(edges))):
        if others or node in edges[node]:
            return None
        order.append(node)
        if edges[node]:
            divisors[node] = graph.tables[node].total * lcm(*{divisors[n] for n in edges[node]})
    return order[::-1], lcm(*set(divisors))


def exact_levels(graph: CounterGraph, entering: Weights) -> Work[Weights | None]:
    """The weights with which the loop is left; None if its graph does not suit."""
    budget = graph.budget
    most = min(costs.FIRST_LOOK_BARE, budget.most_states // 8)
    levels, is_whole = yield from graph.enter(entering, most)
    if not is_whole or (found := _in_order(graph)) is None:
        return None
    (order, factor), total = found, entering.total
    remaining = sum(entering.of.values())
    least = Fraction(budget.tolerance) * Fraction(remaining, total)
    left: list[Weights] = []
    held = 0
    while levels and remaining * least.denominator > total * least.numerator:
        total *= factor
        levels = {k: {n: w * factor for n, w in of.items()} for k, of in levels.items()}
        leaving, work = _pass_level(graph, order, min(levels), levels)
        left.append(Weights(leaving, total))
        remaining = remaining * factor - sum(leaving.values())
        waiting = [weight for of in levels.values() for weight in of.values()]
        if (common := gcd(factor, *waiting)) > 1:
            total, remaining = total // common, remaining // common
            levels = {k: {n: w // common for n, w in of.items()} for k, of in levels.items()}
        unit_cost, held = costs.of_weights(total), held + len(leaving)
        budget.check_room((held + len(waiting)) * unit_cost)
        work = (work + len(waiting)) * unit_cost * costs.of_weights(factor**10)
        budget.pay((work + len(order) // costs.CHEAP_ITEMS_PER_STEP) // costs.SCALINGS_PER_STEP)
    if remaining:
        left.append(Weights({UNRESOLVED: remaining}, total))
    budget.pay(held * costs.of_weights(total) ** 2)
    merged = Weights({}, lcm(*[part.total for part in left if part.of]))
    for part in left:
        if part.of:
            merged.add(part)
    return merged


def _pass_level(
    graph: CounterGraph, order: list[int], level: int, levels: dict[int, dict[int, int]]
) -> tuple[dict[State, int], int]:
    """What leaves the loop at this level, and how many edges that took."""
    weights, leaving, work = [0] * len(order), dict[State, int](), 0
    for node, weight in levels.pop(level).items():
        weights[node] = weight
    for node in order:
        if not (weight := weights[node]):
            continue
        edges = graph.edges[node]
        work += 1 + len(edges)
        if node in graph.shifts:
            later = levels.setdefault(level + graph.shifts[node], {})
            later[edges[0]] = later.get(edges[0], 0) + weight
        elif edges:
            table = graph.tables[node]
            share = weight // table.total
            for other, times in zip(edges, table.weights, strict=True):
                weights[other] += share * times
        else:
            leaving[graph.at_level(node, level)] = weight
    return leaving, work
