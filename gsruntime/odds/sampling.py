"""Estimates odds by playing the compiled script many times, on a world that is never changed."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.budget import TooBig
from gsruntime.odds.context import OddsContext
from gsruntime.odds.tables import State, Table, box, failure
from gsruntime.odds.world_view import UNCHANGED
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Value
from gsruntime.values.limits import Meter


class Plays(NamedTuple):
    results: dict[State, int]
    ends: dict[State, int]
    played: int
    steps: int


class Sampler(OddsContext):
    """Each play has the limits of a run. `analysis` does the gsOdds within them."""

    def __init__(self, analysis: Analysis, compiled: Compiled, seed: int | None) -> None:
        super().__init__(analysis.world.reader, Meter(analysis.limits))
        self.analysis, self.compiled = analysis, compiled
        self.generator = random.Random(seed)
        self._bits = self.generator.getrandbits

    def roll(self, low: int, high: int) -> int:
        """A game comes here more than anywhere, so `pay` and `randrange` are written out."""
        steps = self.steps
        steps.cell_contents = left = steps.cell_contents - 1
        if left < 0:
            self.out_of_steps()
        length = (count := high - low + 1).bit_length()
        while (drawn := self._bits(length)) >= count:
            pass
        return low + drawn

    def table(self, inputs: Sequence[Value], plays: int) -> tuple[Table, int]:
        """Also gives how many plays there were: fewer, if they use up the budget."""
        found = self.play(inputs, plays, costs.PLAY_STEPS_PER_STEP * self.limits.analysis_steps)
        return Table(found.results, found.played, found.ends), found.played

    def usual_steps(self, inputs: Sequence[Value]) -> int:
        """The median of a few plays. It is 0 if they have a gsOdds that takes long."""
        try:
            with self.analysis.budget.allowance(costs.FIRST_ALLOWANCE):
                return sorted(self.play(inputs, 1, 0).steps for _ in range(7))[3]
        except TooBig:
            return 0

    def play(self, inputs: Sequence[Value], plays: int, budget: int) -> Plays:
        """Stops early once the plays have taken more steps than `budget`."""
        spent = played = 0
        counts: dict[bool, dict[State, int]] = {True: {}, False: {}}
        while played < plays and spent <= budget:
            self.world.overlay, self.steps.cell_contents = UNCHANGED, self.limits.steps
            try:
                ended, state = True, (box(self.compiled.run(self, inputs)[0]),)
            except (Fault, RecursionError) as error:
                ended, state = False, failure(evolve(self.compiled.unit.problem(error), stack=()))
            counts[ended][state] = counts[ended].get(state, 0) + 1
            played, spent = played + 1, spent + self.limits.steps - self.steps.cell_contents
        return Plays(counts[True], counts[False], played, spent)

    def odds(self, function: t.Function, arguments: Sequence[Value]) -> Value:
        self.pay(costs.ODDS_IN_A_SAMPLE)
        return self.analysis.odds(function, (*arguments, self.world.overlay))

    def attempt(self, command: Callable[..., Value], *arguments: Value) -> tuple[Value, str]:
        overlay = self.world.overlay
        try:
            return command(*arguments), ""
        except Fault as fault:
            if fault.kind != "runtime":
                raise
            self.world.overlay = overlay
            return "", fault.message
