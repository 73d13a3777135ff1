"""Cuts off a walk that has drifted so far that it will almost surely never come back.

A *walker* is a variable that the loop only adds to, and compares with fixed numbers. Once it is
past them all, each comparison is settled, so the rest of the state (its *phase*) moves in the same
way wherever the walker stands. If no phase then leaves the loop, the only way out is to come back.

Let M(r) have, for each pair of phases, the sum of chance * exp(-r * step) over their edges. If some
positive h has M(r) h <= h, then h(phase) * exp(-r * distance) does not grow on average, so the
chance of ever coming back is at most h(phase) / min(h) * exp(-r * distance). Where that is under
the tolerance, the tolerance is unresolved and the rest never ends. As in all odds, a run has no
limit on steps; nor does the walker overflow, which would take some 2**30 turns at the least.
"""

from collections.abc import Sequence
from math import ceil, inf, log

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.passes.walkers import Walker
from gsruntime.odds.states.counters import slots_of
from gsruntime.odds.states.state_graph import Expand, Expansion, Work
from gsruntime.odds.tables import NEVER_ENDS, UNRESOLVED, State, Table, with_value

_FAR, _LONGEST_STEP = 2**45, 2**32
_RATES = [8 * 0.85**power for power in range(100)]

# Its two phases, its chance, and how much further out it takes the walker.
Edge = tuple[int, int, float, int]


class Runaway:
    """`expand` is the loop's own, but ends the states that are far enough out."""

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
        self._failures = 0 if max(self._high, -self._low) < _LONGEST_STEP else costs.WALKS_TRIED
        whole = ceil(1 / budget.tolerance)
        self._escape = Table({}, whole, {NEVER_ENDS: whole - 1, UNRESOLVED: 1})

    def expand(self, state: State) -> Expansion:
        at = self._slots.get(state[0])
        if not at or self._failures >= costs.WALKS_TRIED or state[0] == self._head:
            return self._expand(state)
        if type(value := state[at]) is not int:
            return self._expand(state)
        distance = max(value - self._high, self._low - value)
        if distance < costs.SHORTEST_RUNAWAY:
            return self._expand(state)
        side = 1 if value > self._high else -1
        phase = self._phase(state, side)
        if phase not in self._distances:
            return self._after_study(state, phase, side)
        if distance > self._distances[phase]:
            return self._escape.ends, self._escape
        return self._expand(state)

    def _phase(self, state: State, side: int) -> State:
        """Counters steer nothing, so they are no part of it."""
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
                if not at or len(phases) > costs.MOST_PHASES:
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
