"""`Runtime`: the embedder's one way in. It plays scripts here, and inherits its other methods."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import Entry, calling, checked_character, load
from gsruntime.play import answering
from gsruntime.play.history import History, new_run_id
from gsruntime.play.results import Answerer, Roll, Run
from gsruntime.play.trace_line import MOST_LINES
from gsruntime.runtime.analysis import Analysis
from gsruntime.runtime.extending import Extending
from gsruntime.runtime.parts import as_answers
from gsruntime.runtime.waiting import Waiting
from gsruntime.values.errors import Fault, InputError, Problem, ScriptError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.source import Source
from gsruntime.world.confinement import Confinement
from gsruntime.world.messages import Message, Prompt

if TYPE_CHECKING:
    from gsruntime.values.dice.typed import TypedRoll

_ROLL = Source(
    "List all = []; for (Integer i = 0; i < repeats; i++) all += [gsRollDetail(notation)];"
    " return all;",
    "stdlib/_roll",
)


class Runtime(Analysis, Waiting, Extending):
    """Runs scripts against a host. It may be used from several threads.

    A script is a module's name (looked up on `path`, then by `loader`, then in the standard
    library), a `Path`, or a `Source`. A loader's `ada/trap` imports from `ada/` first, and scripts
    elsewhere never do. `deliver` is given each message after its commit, and `npc` each prompt.
    `do` is given a character and a command from gsDo, to queue as if they had typed it.
    `declare` names the variables that `start` may be given, so that scripts may read them.
    `privileged` names the files and folders whose scripts may call gsElevatedAPI; True is all.
    `folders` gives each of a loader's folders a `Confinement`, or None for full rights. A script
    in a folder that is not listed runs as a stranger's. `confine` is given the `Source` of any
    other script or module, and gives its `Confinement`, or None for full rights.
    `trusted` names the functions and commands that keep their own rights in a confined run.
    """

    def start(
        self,
        script: Script | Entry,
        caller: Character,
        *,
        variables: Mapping[str, object] | None = None,
        settings: Mapping[str, object] | None = None,
        words: Sequence[str] = (),
        answers: Sequence[str] = (),
        context: str = "",
        npc: Answerer | None = None,
        seed: int | None = None,
        rolls: Sequence[int] = (),
        confinement: Confinement | None = None,
        trace: bool = False,
        _run_id: str = "",
    ) -> Run:
        """Play to the first prompt or the end. Raises ScriptError if the script is refused.

        `settings` replace the first values of top-level variables and constants. `context` comes
        back on each of the run's prompts and messages. `rolls` fixes the first dice. `answers` go
        to the caller's prompts, until the run first waits; one that is refused raises AnswerError.
        `words` are ARGS if the script reads that, and otherwise abbreviated first `answers`.
        A `confinement` says what the run may do until it ends, in place of its folder's. With
        `trace`, each slice that this runtime plays of it has its lines, as `log.trace` gives them.
        """
        loaded, inputs = load(self._programs, script, variables, settings, None, words, confinement)
        words = as_answers(words, loaded) if words else ()
        run_id, caller = _run_id or new_run_id(), checked_character(caller)
        history = History(run_id, caller, inputs, context, seed, tuple(rolls), words, answers)
        if trace:
            self._engine.traced[run_id] = MOST_LINES
        return self._engine.advance(loaded, history, npc)

    def answer(
        self,
        prompt_id: str,
        answer: str | Character,
        by: Character,
        *,
        npc: Answerer | None = None,
        abbreviated: bool = False,
    ) -> Run:
        """Play on to the next prompt or the end. Raises AnswerError if the answer is refused.

        If `abbreviated`, an unambiguous start of an option, or of one of its words, is enough.
        """
        return answering.answer(
            self._engine, prompt_id, answer, checked_character(by), npc, abbreviated
        )

    @cached_property
    def aio(self) -> "AsyncRuntime":
        """The same methods, to await."""
        return AsyncRuntime(self)

    async def play(
        self,
        script: Script,
        caller: Character,
        *,
        ask: Callable[[Prompt], Awaitable[str | Character | None]],
        say: Callable[[Message], Awaitable[object]] | None = None,
        **options: Any,
    ) -> Run:
        """Play to the end, with the options of `start`. The run has the messages of every slice.

        `ask` is awaited for each prompt until its deadline, and again if the answer is refused.
        A group's are awaited together. If it gives None, or this is cancelled, the run is
        left waiting.
        """
        from gsruntime.aio import play

        return await play(self._engine, partial(self.start, script, caller, **options), ask, say)

    def call(self, function: str, *arguments: object, caller: Character = WORLD) -> Any:
        """Call `module.function` with plain Python values. Raises ScriptError if it fails."""
        variables = {f"argument{at + 1}": value for at, value in enumerate(arguments)}

        def refuse(prompt: Prompt) -> None:
            raise InputError(f"{function} has a prompt, so it needs start(), not call().")

        run = self.start(calling(function, variables), caller, variables=variables, npc=refuse)
        if run.error:
            raise ScriptError(run.error)
        if run.prompt:
            self.cancel(run.id)
            raise InputError(f"{function} calls gsWait, so it needs start(), not call().")
        return run.value

    def roll(self, notation: str, *, seed: int | None = None, rolls: Sequence[int] = ()) -> Roll:
        """Roll dice notation as a player typed it. Raises ScriptError if it is unclear.

        A repeat, such as `6#4d6d1`, has a line of `text` for each roll, and their sum as `total`.
        """
        given = self._typed_roll(notation)._asdict()
        run = self.start(_ROLL, WORLD, variables=given, seed=seed, rolls=rolls)
        if run.error:
            raise ScriptError(Problem(run.error.kind, run.error.message, hint=run.error.hint))
        return Roll(
            sum(each["total"] for each in run.value),
            [die for each in run.value for die in each["dice"]],
            "\n".join(each["text"] for each in run.value),
        )

    def notation(self, typed: str) -> str:
        """One roll of what a player typed, as gsRoll takes it. Refuses what `roll` does."""
        return self._typed_roll(typed).notation

    def _typed_roll(self, typed: str) -> "TypedRoll":
        from gsruntime.values.dice.typed import read_typed

        try:
            return read_typed(typed, self.limits)
        except Fault as fault:
            raise ScriptError(fault.at(None)) from None


class AsyncRuntime:
    """Each call runs in a thread, and the host's coroutines on the loop."""

    def __init__(self, runtime: Runtime) -> None:
        # Importing asyncio would slow the start of every program that does not use it.
        from gsruntime.aio import AsyncLog, AsyncTriggers, threaded

        self.start, self.answer = threaded(runtime.start), threaded(runtime.answer)
        self.call, self.roll = threaded(runtime.call), threaded(runtime.roll)
        self.odds, self.odds_series = threaded(runtime.odds), threaded(runtime.odds_series)
        self.prompt, self.prompts = threaded(runtime.prompt), threaded(runtime.prompts)
        self.waiting, self.cancel = threaded(runtime.waiting), threaded(runtime.cancel)
        self.check, self.scripts = threaded(runtime.check), threaded(runtime.scripts)
        self.tick, self.verify = threaded(runtime.tick), threaded(runtime.verify)
        self.best, self.best_answer = threaded(runtime.best), threaded(runtime.best_answer)
        self.runs, self.play = threaded(runtime.runs), runtime.play
        self.source, self.describe = threaded(runtime.source), threaded(runtime.describe)
        self.script_command = threaded(runtime.script_command)
        self.test, self.check_policy = threaded(runtime.test), threaded(runtime.check_policy)
        self.line_odds, self.usage = threaded(runtime.line_odds), threaded(runtime.usage)
        self.log, self.triggers = AsyncLog(runtime.log), AsyncTriggers(runtime.triggers)
