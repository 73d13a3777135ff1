"""The states that a loop can reach, with their edges.

The loop's head draws nothing, so a state there shares the node of the one state that it leads to.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, TooBig
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.tables import State, Table, state_size

T = TypeVar("T")
# Yields each piece of work that it needs done first, so that calls can nest without recursion.
Work: TypeAlias = Generator[Any, Any, T]
Expansion: TypeAlias = tuple[list[State], Table] | Work[tuple[list[State], Table]]
Expand: TypeAlias = Callable[[State], Expansion]


class StateGraph:
    """The states met so far. One with no edges is outside the loop, or not yet expanded."""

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
            if not len(self.tables) % costs.NODES_PER_LOOK_AT_MEMORY:
                self._state_size = state_size(self.states)
            if len(self.numbers) * self._state_size > room:
                raise TooBig("states")

    def explore(self, most: int) -> Work[bool]:
        """Whether every state was found before there were `most`."""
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
