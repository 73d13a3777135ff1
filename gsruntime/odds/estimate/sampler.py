"""Plays the compiled script many times, on a world that is never changed."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from attrs import evolve

from gsruntime.language.builtins.context import Question
from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.budget import TooBig
from gsruntime.odds.context import UNCHANGED, OddsContext
from gsruntime.odds.tables import State, Table, box, failure
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import Meter, breach
from gsruntime.values.source import Span
from gsruntime.values.text import counted

# The steps charged for a gsOdds. Its arguments are copied, even if its table is known.
ODDS_IN_A_SAMPLE = 100


class Plays(NamedTuple):
    results: dict[State, int]
    ends: dict[State, int]
    played: int
    steps: int
    # What the native engine charged for its plays, and where it handed any to Python.
    native_steps: int = 0
    bails: Mapping[Span, int] = MappingProxyType({})


class Sampler(OddsContext):
    """Each play has the limits of a run. `analysis` works out any gsOdds in the plays."""

    def __init__(self, analysis: Analysis, compiled: Compiled, seed: int | None) -> None:
        super().__init__(analysis.world.reader, Meter(analysis.limits))
        self.analysis, self.compiled = analysis, compiled
        self.generator = random.Random(seed)
        self._bits = self.generator.getrandbits
        self.choose, self._trigger_steps = self._drawn, 0

    def _drawn(self, low: int, high: int) -> int:
        """A trigger's roll, which does not count towards the script's own limit of steps."""
        length = (count := high - low + 1).bit_length()
        while (drawn := self._bits(length)) >= count:
            pass
        return low + drawn

    def pay_for_trigger(self, steps: int) -> None:
        self._trigger_steps += steps

    def roll(self, low: int, high: int) -> int:
        """This is the hottest path of an estimate, so `pay` and `randrange` are inlined."""
        steps = self.steps
        steps.cell_contents = left = steps.cell_contents - 1
        if left < 0:
            self.out_of_steps()
        length = (count := high - low + 1).bit_length()
        while (drawn := self._bits(length)) >= count:
            pass
        return low + drawn

    def table(self, inputs: Sequence[Value], plays: int) -> tuple[Table, int]:
        """The results, and the number of plays. There are fewer plays if the budget runs out."""
        found = self.play(inputs, plays, costs.PLAY_STEPS_PER_STEP * self.limits.analysis_steps)
        return Table(found.results, found.played, found.ends), found.played

    def usual_steps(self, inputs: Sequence[Value]) -> int:
        """The median steps of a few plays, or 0 if they have a slow gsOdds."""
        try:
            with self.analysis.budget.allowance(costs.FIRST_ALLOWANCE):
                return sorted(self.play(inputs, 1, 0).steps for _ in range(7))[3]
        except TooBig:
            return 0

    def play(
        self,
        inputs: Sequence[Value],
        plays: int,
        budget: int,
        generator: random.Random | None = None,
    ) -> Plays:
        """Stops early once the plays have taken more steps than `budget`."""
        self._bits = (generator or self.generator).getrandbits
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
            spent, self._trigger_steps = spent + self._trigger_steps, 0
        return Plays(counts[True], counts[False], played, spent)

    def odds(self, function: t.Function, arguments: Sequence[Value]) -> Value:
        self.pay(ODDS_IN_A_SAMPLE)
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


_PLAYS = 10


class TrialPlays(Sampler):
    """Finds the limits of a real run that an estimate would not notice.

    An estimate plays a copy that sends no messages, and it counts neither prompts nor keys. These
    few plays count all three, so their program must be the whole script.
    """

    def note(self, inputs: Sequence[Value], steps: int, known: Sequence[State]) -> str | None:
        """A note that names a limit at which plays fail, unless the estimate's `known` ends have
        it.
        """
        self._used: Counter[str] = Counter()
        self._keys: set[tuple[str, str]] = set()
        seen = {end[1].message for end in known}
        failures: Counter[str] = Counter()
        played = 0
        while played < _PLAYS and steps > 0:
            self._used.clear()
            self._keys.clear()
            found = self.play(inputs, 1, 0)
            played, steps = played + 1, steps - found.steps
            failures.update(x.message for _, x in found.ends if x.kind == "limit")
        for message, times in failures.most_common():
            if message not in seen:
                share = f"{times} of {counted(played, 'trial play')}"
                return f"This estimate ignores a limit at which {share} failed: {message}"
        return None

    def _count(self, limit: str) -> None:
        self._used[limit] += 1
        if self._used[limit] > getattr(self.limits, limit):
            raise breach(self.limits, limit)

    def say(self, kind: Literal["say", "hud", "private"], character: Character, text: str) -> None:
        self._count("messages")

    def ask(self, question: Question) -> Value:
        self._count("prompts")
        return super().ask(question)

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        super().set_key(character, key, value)
        if (place := (character.id, key.casefold())) not in self._keys:
            self._keys.add(place)
            self._count("keys_written")
