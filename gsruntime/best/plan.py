"""The odds engine's plan for a game: its decisions and rewards stay in the one top function."""

from collections.abc import Callable, Mapping
from typing import Any

from gsruntime.best.rewards import Gain, with_rewards
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.odds.passes.decisions import Decision
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.passes.loops import Cyclic
from gsruntime.odds.passes.regions import Outliner
from gsruntime.odds.states.plan import Plan
from gsruntime.odds.tables import State
from gsruntime.values.kinds import Value
from gsruntime.values.limits import Meter


def _must_stay(statement: t.Statement) -> bool:
    return any(isinstance(each, Decision | Gain) for each in statements_in([statement]))


class _Outliner(Outliner):
    def _region_at(self, block: t.Block) -> t.Block:
        free = next((at for at, each in enumerate(block) if _must_stay(each)), len(block))
        return super()._region_at(block[:free]) if free else []

    def _outlined(self, region: t.Block, loop: t.Statement | None) -> t.Block | None:
        # The odds engine can follow a loop that adds without end, and a graph cannot.
        adding = (x for x in statements_in(region) if isinstance(x, Cyclic) and x.accumulators)
        return super()._outlined(region, next(adding, loop))


class GamePlan(Plan):
    """`counters` have become rewards, unless that shortcut is off."""

    def __init__(
        self,
        function: t.Function,
        constants: Mapping[t.Function, Value],
        meter: Meter,
        shortcuts_off: frozenset[str],
    ) -> None:
        self.counters: list[t.Variable] = []
        super().__init__(function, constants, meter, shortcuts_off | {"records"})

    def _places(self, function: t.Function, meter: Meter) -> list[Place]:
        if function is not self.root:
            return super()._places(function, meter)
        if "rewards" not in self.shortcuts_off:
            function.body, self.counters = with_rewards(function.body)
        return self._cut(function, _Outliner, meter)

    def compiled(
        self, variables: tuple[t.Variable, ...], code: t.Block, context: Any
    ) -> Callable[[State, State], State]:
        """Code that draws nothing, as a step from a state with these variables."""
        place = Place(code[0].span, variables, t.literal(0, code[0].span))
        step, _ = self._writer(self.root, code, context).step("step", place, code, ())
        if any(isinstance(each, t.Call) for each in statements_in(code)):
            bind = self._built([step], ["step"], context)
        else:
            bind = self.unit.build([step], ["step"])
        function: Callable[[State, State], State] = bind(context)[0]
        return function
