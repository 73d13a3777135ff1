"""A loaded script with its inputs, in the forms that a question of odds needs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.builtins.hosted import HostFunction
from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import expressions_in, statements_in
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.estimate.strip_messages import without_messages
from gsruntime.odds.rewrites import reached
from gsruntime.values.kinds import Value


class Program(NamedTuple):
    loaded: LoadedProgram
    main: t.Function
    inputs: Sequence[Value]
    follows_triggers: bool = False

    def changed(self, rewrite: Callable[[t.Function], t.Function]) -> "Program":
        """A copy with `main` rewritten. It is cached, since plans are cached by function."""
        kept = self.loaded.odds_plans
        if (key := (rewrite, self.main)) not in kept:
            kept[key] = rewrite(self.main)
        return self._replace(main=kept[key])

    def compiled(self, *, quiet: bool = True) -> Compiled:
        """The program compiled for playing. If `quiet` is true, its messages are stripped."""
        loaded, main = self.loaded, self.changed(without_messages).main if quiet else self.main
        if (key := (Compiled, main)) not in loaded.odds_plans:
            program = evolve(loaded.program, main=main)
            try:
                made = Compiled(program, loaded.constants, loaded.environment.limits)
            except SyntaxError:
                # Only a host that raised the limits on nesting can reach CPython's own.
                raise RecursionError from None
            loaded.odds_plans[key] = made
        compiled: Compiled = loaded.odds_plans[key]
        return compiled

    def has_effects(self) -> bool:
        """Whether the script may speak, ask or write. A real run has a limit on each of those."""
        statements = (x for function in reached(self.main) for x in statements_in(function.body))
        effects = Effect.ACTS, Effect.ASKS, Effect.WRITES
        return any(isinstance(x, t.Perform) and x.builtin.effect in effects for x in statements)

    def calls_the_host(self) -> bool:
        """Whether the script uses a host's function whose results cannot be remembered."""
        functions = reached(self.main, (t.Call, t.OddsOf))
        statements = [each for function in functions for each in statements_in(function.body)]
        values = expressions_in(x for each in statements for x in each.operands)
        return any(
            isinstance(getattr(each.builtin.function, "__self__", None), HostFunction)
            and each.builtin.effect not in (Effect.READS, Effect.ACTS)
            for each in (*statements, *values)
            if isinstance(each, t.Perform | t.Apply)
        )
