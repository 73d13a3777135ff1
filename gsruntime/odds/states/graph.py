"""Lists the states that a loop can reach, and finds exactly where their weight leaves it.

`StateGraph` numbers the states and their edges. A loop's head rolls nothing, so a state at the head
shares the node of the one state that it leads to.

`Absorption` takes the graph's strongly connected components in topological order, and solves a
linear system for the flow within each. Weight in a component with no way out never ends. Small
components repeat (every round in which both sides miss has the same shape), so their solutions are
remembered.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from operator import mul
from typing import Any, TypeAlias, TypeVar

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, TooBig
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.sparse import Rows, components, solved
from gsruntime.odds.tables import NEVER_ENDS, UNRESOLVED, State, Table, Weights, state_size, summed

# Measuring the size of a state is slow, so it is done seldom.
NODES_PER_LOOK_AT_MEMORY = 256
# Larger components seldom come again, so their inverses are not worth keeping.
SMALL_COMPONENT = 8

T = TypeVar("T")
# Yields each piece of work that it needs done first, so that calls can nest without recursion.
Work: TypeAlias = Generator[Any, Any, T]
Expansion: TypeAlias = tuple[list[State], Table] | Work[tuple[list[State], Table]]
Expand: TypeAlias = Callable[[State], Expansion]


class StateGraph:
    """The states met so far. A state with no edges is outside the loop, or not yet expanded.
    `adjust` may replace each state that is met by another.
    """

    def __init__(
        self, budget: Budget, head: Place, expand: Expand, adjust: Callable[[State], State] | None
    ) -> None:
        self.budget, self.expand, self.adjust = budget, expand, adjust
        self.expand_node = expand
        self._head = head.label.value
        self.inside = range(head.first, self._head + 1)
        self.states: list[State] = []
        self.numbers: dict[State, int] = {}
        self.edges: list[Sequence[int]] = []
        self.tables: dict[int, Table] = {}
        self.adjusted: list[tuple[int, int]] = []
        self._past_head: set[int] = set()
        self._next, self._state_size = 0, 1

    def number(self, state: State) -> int:
        if state not in self.numbers:
            self.numbers[state] = len(self.states)
            self.states.append(state)
            self.edges.append(())
        return self.numbers[state]

    def _number_past_head(self, state: State) -> int:
        if state[0] != self._head or state in self.numbers:
            return self.number(state)
        found = self.expand(state)
        assert isinstance(found, tuple)
        self.numbers[state] = node = self.number(found[0][0])
        self._past_head.add(node)
        return node

    def starts_a_turn(self, node: int) -> bool:
        return node in self._past_head or self.states[node][0] == self._head

    def is_inside(self, node: int) -> bool:
        return self.states[node][0] in self.inside

    def grow(self, nodes: Iterable[int]) -> Work[None]:
        known, adjust = self.numbers.get, self.adjust
        # Adjusting is done to states at the head, so then they need nodes of their own.
        number = self.number if adjust else self._number_past_head
        room = (self.budget.most_states - self.budget.held_states) // 2
        for node in nodes:
            if self.states[node][0] not in self.inside or node in self.tables:
                continue
            found = self.expand_node(self.states[node])
            following, self.tables[node] = found if isinstance(found, tuple) else (yield found)
            if adjust:
                changed = [(state, adjust(state)) for state in following]
                self.adjusted += [(node, number(new)) for old, new in changed if new != old]
                following = [new for _, new in changed]
            self.edges[node] = [known(state) or number(state) for state in following]
            if not len(self.tables) % NODES_PER_LOOK_AT_MEMORY:
                self._state_size = state_size(self.states)
            if len(self.numbers) * self._state_size > room:
                raise TooBig("states")

    def explore(self, most: int) -> Work[bool]:
        """Expands states until there are `most`. Returns whether all of them were found."""
        while self._next < len(self.states) and len(self.numbers) < most:
            batch = range(self._next, min(len(self.states), self._next + 1000))
            yield from self.grow(batch)
            self._next = batch.stop
        return self._next == len(self.states)

    def likely(self, start: dict[int, float], most: int | None = None) -> Work[set[int] | None]:
        """The states that carry all but the tolerance; None if that takes more than `most`."""
        kept: set[int] = set()
        weights, work = start, 0
        chances: dict[Table, list[float]] = {}
        while sum(weights.values()) > self.budget.tolerance:
            kept.update(weights)
            yield from self.grow(weights)
            moved: dict[int, float] = {}
            for node, weight in weights.items():
                table = self.tables[node]
                self.budget.pay(2 + len(table.weights) // costs.SCALINGS_PER_STEP)
                if (shares := chances.get(table)) is None:
                    shares = chances[table] = [share / table.total for share in table.weights]
                work += len(table.weights)
                for other, share in zip(self.edges[node], shares, strict=True):
                    moved[other] = moved.get(other, 0) + weight * share
            weights = {node: weight for node, weight in moved.items() if self.is_inside(node)}
            if most and (len(kept) > most or work > 200 * most):
                return None
        return kept


# For each state of a component: its table, then the member that each edge leads to, or None.
Layout: TypeAlias = tuple[tuple[Any, ...], ...]
Shape: TypeAlias = tuple[tuple[Any, ...], ...]
Inverse: TypeAlias = tuple[list[tuple[int, ...]], int]


def _shape(layout: Layout) -> Shape:
    """For each state: its table's total, then the edges that stay inside, with their weights."""
    return tuple(
        (table.total, *[x for x in zip(to, table.weights, strict=True) if x[0] is not None])
        for table, *to in layout
    )


class Absorption:
    """Moves weight through a graph until it has left. Weights stay whole numbers: if a division
    would leave a remainder, all the weights and their total are scaled up first.
    """

    def __init__(
        self, budget: Budget, graph: StateGraph, start: dict[int, int], total: int
    ) -> None:
        self.budget, self.graph, self.weights, self.total = budget, graph, start, total
        self._unit_cost = costs.of_weights(total)
        self._scalings: dict[int, int] = {}
        # A layout is quick to make, but more components share a shape.
        self._inverse_by_layout: dict[Layout, Inverse] = {}
        self._inverse_by_shape: dict[Shape, Inverse] = {}

    def exits(self) -> Weights:
        graph, never = self.graph, self.graph.number(NEVER_ENDS)
        for group in reversed(components(graph.edges, list(self.weights))):
            node = group[0]
            if len(group) == 1 and node not in graph.edges[node]:
                if graph.edges[node]:
                    weight, total = self.weights.pop(node), graph.tables[node].total
                    self._send(group, [weight] if total == 1 else self._divided([weight], total))
            elif not all(map(set(group).issuperset, map(graph.edges.__getitem__, group))):
                group.sort(key=lambda n: (graph.starts_a_turn(n), graph.states[n][0]))
                self._send(group, self._circulate(group))
                for member in group:
                    self.weights.pop(member, None)
            else:
                stuck = sum(self.weights.pop(member, 0) for member in group)
                self.weights[never] = self.weights.get(never, 0) + stuck
        ends = (
            (UNRESOLVED if graph.is_inside(n) else graph.states[n], w)
            for n, w in self.weights.items()
        )
        return Weights(summed(ends), self.total)

    def _send(self, group: list[int], shares: list[int]) -> None:
        weights, work = self.weights, 0
        for node, share in zip(group, shares, strict=True):
            edges = self.graph.edges[node]
            work += costs.SEND + len(edges)
            for other, weight in zip(edges, self.graph.tables[node].weights, strict=True):
                weights[other] = weights.get(other, 0) + share * weight
        self.budget.pay(work * self._unit_cost // costs.SCALINGS_PER_STEP)

    def _scale(self, factor: int) -> None:
        self.total *= factor
        self._unit_cost = unit_cost = costs.of_weights(self.total)
        self.budget.check_room(len(self.weights) * unit_cost)
        work = len(self.weights) * unit_cost * costs.of_weights(factor**10)
        self.budget.pay(work // costs.SCALINGS_PER_STEP)
        self.weights = {node: weight * factor for node, weight in self.weights.items()}

    def _divided(self, amounts: list[int], divisor: int) -> list[int]:
        if any(amount % divisor for amount in amounts):
            factor = divisor // gcd(divisor, *amounts)
            # If a divisor keeps coming back, scale by a power of it, so as to scale less often.
            self._scalings[divisor] = times = min(2 * self._scalings.get(divisor, 0) + 1, 16)
            factor *= divisor ** (times - 1 if divisor.bit_length() < 40 else 0)
            self._scale(factor)
            amounts = [amount * factor for amount in amounts]
        return [amount // divisor for amount in amounts]

    def _circulate(self, group: list[int]) -> list[int]:
        """For each state of a component, all the weight that passes it, divided by its table's
        total.
        """
        edges, tables = self.graph.edges, self.graph.tables
        inflow = [self.weights.pop(node, 0) for node in group]
        local = {node: at for at, node in enumerate(group)}.get
        layout = tuple([(tables[node], *map(local, edges[node])) for node in group])
        if len(group) > SMALL_COMPONENT:
            passing = len(group) - sum(map(self.graph.starts_a_turn, group))
            (shares,), divisor = self._solved(_shape(layout), [inflow], passing)
            self._scale(divisor)
            return shares
        if (inverse := self._inverse_by_layout.get(layout)) is None:
            inverse = self._inverse_by_layout[layout] = self._inverse(_shape(layout))
        columns, divisor = inverse
        self.budget.pay(costs.TABLE * len(group))
        return self._divided([sum(map(mul, inflow, column)) for column in columns], divisor)

    def _inverse(self, shape: Shape) -> Inverse:
        if shape not in self._inverse_by_shape:
            units = [[int(i == j) for j in range(len(shape))] for i in range(len(shape))]
            rows, divisor = self._solved(shape, units, 0)
            self._inverse_by_shape[shape] = list(zip(*rows, strict=True)), divisor
        return self._inverse_by_shape[shape]

    def _solved(
        self, shape: Shape, inflows: list[list[int]], passing: int
    ) -> tuple[list[list[int]], int]:
        """The shares for each inflow, as whole numbers over one divisor."""
        shares = []
        for inflow in inflows:
            # The visits to a state are its inflow, plus the visits to others times their chances.
            rows: Rows = {state: {} for state in range(len(shape))}
            for state, (total, *edges) in enumerate(shape):
                for to, weight in summed(edges).items():
                    rows[to][state] = Fraction(weight, total)
            visits = solved(rows, dict(enumerate(map(Fraction, inflow))), self.budget.pay, passing)
            shares.append([visits[state] / row[0] for state, row in enumerate(shape)])
        divisor = lcm(*{share.denominator for row in shares for share in row})
        return [[x.numerator * (divisor // x.denominator) for x in row] for row in shares], divisor
