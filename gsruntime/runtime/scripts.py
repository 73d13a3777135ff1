"""`Runtime`'s methods that find, check, describe and test scripts."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import LoadedProgram, load
from gsruntime.runtime.parts import Parts, odds_in_a_run
from gsruntime.values.errors import Problem, ScriptError
from gsruntime.values.source import Source
from gsruntime.world.confinement import Confinement
from gsruntime.world.host import HostAdapter
from gsruntime.world.storage.world import World

if TYPE_CHECKING:
    from gsruntime.tools.reference import Doc
    from gsruntime.tools.test_runner import Verdict


class Usage(NamedTuple):
    """What a server needs to know to offer a script as a command.

    `reads_args` says that its `words` are ARGS, and not answers. `returns_value` says that it has a
    `return` with a value, outside its functions.
    """

    reads_args: bool
    returns_value: bool


def _has_written_value(statement: t.Return) -> bool:
    """The checker supplies a 0 at the end of a script and for `return;`, and places it there."""
    text = statement.span.text
    return bool(text) and not text.endswith(";")


class Scripts(Parts):
    def check(
        self, script: Script, *, gphud: bool = False, confinement: Confinement | None = None
    ) -> tuple[Problem, ...]:
        """The script's errors and warnings, without running it.

        `gphud` adds a problem of that kind wherever GPHUD would refuse it or read it otherwise.
        """
        try:
            loaded = load(self._programs, script, confinement=confinement)[0]
            # Only compiling shows whether a script is too large.
            _ = loaded.compiled
            problems = loaded.program.warnings
        except ScriptError as error:
            problems = error.problems
        if gphud and not any(problem.kind == "limit" for problem in problems):
            from gsruntime.tools.gphud.statements import differences

            problems += differences(self.source(script), self._programs.environment, problems)
        return problems

    def usage(self, script: Script, *, confinement: Confinement | None = None) -> Usage:
        """What the script takes and gives. Raises ScriptError if `start` would refuse it."""
        program = load(self._programs, script, confinement=confinement)[0].program
        returns = (each for each in statements_in(program.main.body) if isinstance(each, t.Return))
        return Usage(program.reads_words, any(map(_has_written_value, returns)))

    def test(
        self,
        script: Script,
        world: Callable[[], World] = lambda: World().load_sample(),
        *,
        seed: int = 0,
        matching: str = "",
        coverage: bool = False,
    ) -> "list[Verdict]":
        """Run the `test...` functions of a `*_test.gs` file, each in a new `world()`."""
        from gsruntime.tools.test_runner import TestRun, run_tests

        programs, covering = self._programs, None
        if coverage:
            from gsruntime.tools.coverage import Covering

            programs = covering = Covering(programs)

        def adapter_of(host: World, clock: Callable[[], float]) -> HostAdapter:
            adapter = HostAdapter(host, self._defaults, self._catalogue, clock)
            # A test has no commands to run, and a script never learns what came of one.
            adapter.do = lambda character, command: None
            return adapter

        def begin(loaded: LoadedProgram) -> TestRun:
            return TestRun(world(), adapter_of, programs, loaded, seed, odds_in_a_run, covering)

        return list(run_tests(programs, script, begin, matching))

    def source(self, script: Script) -> Source:
        """The script's text, as it is now."""
        finder = self._programs.finder
        return finder.current(script) if isinstance(script, str) else finder.script(script, [])

    def describe(self, module: str | None = None) -> "Doc":
        """A module and its members, from their comments. With no name, the builtins."""
        from gsruntime.tools.reference import Doc, builtin_doc, module_doc

        if module is None:
            return Doc("builtins", "", "", tuple(map(builtin_doc, self._builtins.values())))
        return module_doc(module, self.source(module), self.limits)

    def scripts(self, *, stdlib: bool = True) -> list[str]:
        """The names of the scripts on the path."""
        return self._programs.finder.names(stdlib=stdlib)
