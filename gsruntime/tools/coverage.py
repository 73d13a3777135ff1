"""Finds which statements a test runs, for `gsr test --coverage`.

The test runs a copy of each program that has a mark before every statement. A gsOdds is solved
without the marks, so its result does not change. Its expression is also played some times at
random, to see which statements it reaches.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from attrs import evolve

from gsruntime.language.check.statements import chains_in
from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import LoadedProgram, ProgramCache
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.budget import TooBig
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.rewrites import Seen, unmarked
from gsruntime.play.slice import Slice
from gsruntime.values.kinds import Value
from gsruntime.values.source import Source, Span

_PLAYS, _PLAY_STEPS = 2_000, 2_000_000


class Covering(ProgramCache):
    """A program cache whose programs record each statement that they run."""

    def __init__(self, programs: ProgramCache) -> None:
        super().__init__(programs.finder, programs.environment._replace(marks=True))
        self.trust, self.folders, self._seen = programs.trust, programs.folders, Seen()
        self._statements: dict[Source, list[Span]] = {}
        self._odds: dict[t.Function, tuple[t.Function, Compiled]] = {}

    def _compiled(self, loaded: LoadedProgram, program: t.Program) -> Compiled:
        noting = evolve(program, main=self._seen.noting(program.main))
        return Compiled(noting, loaded.constants, loaded.environment.limits)

    def load(self, script: Script, *details: Any) -> LoadedProgram:
        loaded = super().load(script, *details)
        if "compiled" not in vars(loaded):
            loaded.compiled = self._compiled(loaded, loaded.program)
        for source in loaded.sources:
            if not (source in self._statements or source.is_test or source.name == "<tests>"):
                chains = chains_in(source, self.environment.limits)
                self._statements[source] = [x for chain in chains for x in chain.statements]
        return loaded

    def played(self, run: Slice, function: t.Function, arguments: Sequence[Value]) -> t.Function:
        """Play the expression of a gsOdds, and give it without its marks."""
        loaded, limits = run.loaded, run.limits
        if function not in self._odds:
            program = evolve(loaded.program, main=function, variables={})
            self._odds[function] = unmarked(function), self._compiled(loaded, program)
        plain, compiled = self._odds[function]
        analysis = Analysis(run.view, loaded.constants, {}, limits.odds_steps, limits.odds_states)
        with suppress(TooBig):
            Sampler(analysis, compiled, 0).play(arguments, _PLAYS, _PLAY_STEPS)
        return plain

    def take(self) -> dict[Source, dict[tuple[int, int], bool]]:
        """Whether each statement, by line and column, has run since this was last called."""
        found = {
            source: {source.position(x.start): x in self._seen for x in statements}
            for source, statements in self._statements.items()
        }
        self._seen.passed.clear()
        return found
