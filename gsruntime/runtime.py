"""`Runtime`, the one class through which a game uses gsruntime.

Its methods are thin. Each checks its arguments, loads the script, and calls into `play/` or
`tools/`. The methods for odds and best play are in `runtime_odds.py`.
"""

import logging
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import COMMANDS, Builtin, Command, Effect
from gsruntime.language.builtins.hosted import HostEffect, HostFunction, gs_types
from gsruntime.language.loading.finder import Loader, Overlay, Script, ScriptFinder
from gsruntime.language.loading.programs import (
    DECLARED,
    Entry,
    LoadedProgram,
    ProgramCache,
    calling,
    checked_character,
    load,
)
from gsruntime.language.loading.rights import Confiner, FolderRights, Folders, Trust, Trusted
from gsruntime.language.resolve.request import Environment
from gsruntime.play import formats, waiting
from gsruntime.play import waiting as unanswered
from gsruntime.play.deadlines import TICK_SECONDS, Deadlines, Ticked
from gsruntime.play.engine import Engine
from gsruntime.play.fairness import TimeAccounts
from gsruntime.play.journal import History, new_run_id
from gsruntime.play.log_reader import RunLog
from gsruntime.play.outbox import Outbox
from gsruntime.play.recorder import SliceRecord
from gsruntime.play.results import MOST_LINES, Answerer, Roll, Run, StuckRun
from gsruntime.play.triggers import Triggers, TriggerStarter
from gsruntime.play.waiting import WaitingRun, open_prompt, stuck_runs, waiting_runs
from gsruntime.runtime_odds import OddsMethods, as_answers
from gsruntime.values.errors import Fault, InputError, Problem, ScriptError, StorageError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source
from gsruntime.world.catalogue import Catalogue, Tables
from gsruntime.world.confinement import Confinement
from gsruntime.world.host import AsyncHost, Host, HostAdapter
from gsruntime.world.messages import Event, Message, Prompt
from gsruntime.world.storage.world import World
from gsruntime.world.synchronous import synchronous

if TYPE_CHECKING:
    from gsruntime.tools.reference import Doc
    from gsruntime.tools.test_runner import Verdict
    from gsruntime.values.dice.typed import TypedRoll

F = TypeVar("F", bound=Callable[..., object])
_ROLL = Source(
    "List all = []; for (Integer i = 0; i < repeats; i++) all += [gsRollDetail(notation)];"
    " return all;",
    "stdlib/_roll",
)


class Usage(NamedTuple):
    """What a server needs to know to offer a script as a command.

    `reads_args` is true if the script reads its `words` as ARGS, and not as answers.
    `returns_value` is true if it has a `return` with a value outside its functions.
    """

    reads_args: bool
    returns_value: bool


class Runtime(OddsMethods):
    """Runs scripts against a host. You may use it from several threads.

    A script is given as a name, a `Path` or a `Source`. A name is looked up on `path`, then by
    `loader`, then in the standard library.

    - `deliver` is called with each message, after the commit.
    - `npc` is called with each prompt. It returns an answer, or None to leave it to a player.
    - `do` is called with a character and a command from gsDo, which it should queue.
    - `defaults` are the keys that every character has. `catalogue` defines items and effects.
    - `declare` maps the variables that `start` may be given to their types.
    - `privileged` lists the files and folders that may call gsElevatedAPI. True means all.
    - `folders` maps a loader's folders to a `Confinement`, or to None for full rights. Scripts in
      other folders get the default confinement.
    - `confine` is called with the `Source` of any other script, and returns the same.
    - `trusted` lists the functions and commands that keep full rights in a confined run.
    - `overlay` lets an editor run unsaved files. It is called with the path of each script or table
      outside the standard library. It returns the content to use, returns None to use the file, or
      raises InputError. Its answers must not change while the runtime is in use.
    """

    host: Host
    log: RunLog
    triggers: Triggers

    def __init__(
        self,
        host: Host | AsyncHost,
        *,
        path: Iterable[str | PathLike[str]] = (),
        loader: Loader | None = None,
        overlay: Overlay | None = None,
        folders: Folders | None = None,
        confine: Confiner | None = None,
        limits: Limits | None = None,
        defaults: Mapping[str, object] | None = None,
        catalogue: Tables | None = None,
        declare: Mapping[str, type] | None = None,
        privileged: Iterable[str | PathLike[str]] | bool = False,
        trusted: Iterable[Trusted] = (),
        deliver: Callable[[Message], object] | None = None,
        do: Callable[[Character, str], object] | None = None,
        npc: Answerer | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        self.host, self.limits = cast(Host, host), limits or Limits()
        self._defaults, self._catalogue = defaults or {}, Catalogue.checked(catalogue or {})
        self._adapter = HostAdapter(self.host, self._defaults, self._catalogue, clock)
        self._builtins = dict(BUILTINS)
        self._commands = {command.name.casefold(): command for command in COMMANDS}
        self._acts: dict[str, HostFunction] = {}
        declared = {name: gs_types(kind, name)[0] for name, kind in (declare or {}).items()}
        environment = Environment(self.limits, self._builtins, self._commands, DECLARED | declared)
        path = [path] if isinstance(path, str | PathLike) else path
        privileged = [privileged] if isinstance(privileged, str | PathLike) else privileged
        self._adapter.plain("The loader", loader)
        finder = ScriptFinder(path, self.limits, privileged, loader, overlay)
        self._programs = ProgramCache(finder, environment)
        self._programs.trust = Trust(trusted, self._programs.finder)
        self._programs.folders = FolderRights({} if folders is None else folders, confine)
        deliver = self._adapter.plain("deliver", deliver or self._adapter.deliver)
        self._adapter.do = self._adapter.plain("do", do or self._adapter.do)
        outbox = Outbox(self._adapter, deliver, self._acts)
        npc = self._adapter.plain("npc", npc)
        self._engine = Engine(self._adapter, self._programs, outbox, npc, self._odds_in_a_run)
        self._has_npc = npc is not None
        firings = TriggerStarter(self._engine)
        self._deadlines, self.log = Deadlines(self._engine, firings), RunLog(self._engine)
        self.triggers = Triggers(self._engine, firings)

    # Playing scripts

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
        """Run a script until its first prompt or its end, and return the `Run`.

        Raises ScriptError if the script does not compile.

        - `variables` are extra variables for the script, such as TARGET.
        - `settings` replace the initial values of its top-level variables and constants.
        - `answers` answer the caller's prompts until the run first waits. A bad one raises
          AnswerError.
        - `words` are what a player typed. A script that reads ARGS gets them there. Otherwise they
          are used before `answers`, and may be abbreviated.
        - `context` is any text of yours. It is copied to the run's prompts and messages.
        - `seed` makes the dice repeatable, and `rolls` fixes what the first dice show.
        - `confinement` limits what the run may do. It replaces that of the script's folder.
        - `trace` records each line that runs in `Run.trace`.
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
        """Answer a prompt, and run the script until its next prompt or its end.

        Raises AnswerError if the answer is refused. With `abbreviated`, the answer may be the start
        of an option or of one of its words, if only one option fits.
        """
        return waiting.answer(
            self._engine, prompt_id, answer, checked_character(by), npc, abbreviated
        )

    @cached_property
    def aio(self) -> "AsyncRuntime":
        """The runtime's methods as coroutines, as in `await runtime.aio.start(...)`."""
        return AsyncRuntime(self)

    async def play(
        self,
        script: Script,
        caller: Character,
        *,
        ask: Callable[[Prompt], Awaitable[str | Character | None]],
        say: Callable[[Message], Awaitable[object]] | None = None,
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
    ) -> Run:
        """Run a script to its end, awaiting `ask(prompt)` for each answer.

        It takes the options of `start`, and the result has all of the run's messages. If `ask`
        returns None, or you cancel this call, the run is left waiting.
        """
        from gsruntime.aio import play

        start = partial(
            self.start,
            script,
            caller,
            variables=variables,
            settings=settings,
            words=words,
            answers=answers,
            context=context,
            npc=npc,
            seed=seed,
            rolls=rolls,
            confinement=confinement,
            trace=trace,
        )
        return await play(self._engine, start, ask, say)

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
        """Turn what a player typed into notation for gsRoll. Refuses whatever `roll` refuses."""
        return self._typed_roll(typed).notation

    def _typed_roll(self, typed: str) -> "TypedRoll":
        from gsruntime.values.dice.typed import read_typed

        try:
            return read_typed(typed, self.limits)
        except Fault as fault:
            raise ScriptError(fault.at(None)) from None

    # Runs that wait

    def prompts(self, character: Character) -> list[Prompt]:
        """The prompts that wait for this character's answer, oldest first."""
        with self._adapter.reading():
            stored = self._adapter.runs.waiting_for(character.id)
        now = self._adapter.now()
        return [prompt for prompt in formats.prompts_of(stored) if prompt.deadline > now]

    def waiting(self, caller: Character) -> list[Prompt]:
        """The open prompts of the runs that this character started. A gsWait counts as one."""
        with self._adapter.reading():
            return formats.prompts_of(self._adapter.runs.started_by(caller.id))

    def prompt(self, prompt_id: str) -> Prompt | None:
        """The prompt with this id, or None if it is not open."""
        return open_prompt(self._engine, prompt_id)

    def runs(
        self, *, script: str | None = None, caller: Character | None = None
    ) -> list[WaitingRun]:
        """The runs that wait on a prompt or a gsWait, earliest deadline first."""
        return waiting_runs(self._adapter, script, caller and checked_character(caller))

    def cancel(self, run_id: str) -> bool:
        """End a waiting run and tell its players. Return False if there is no such run."""
        return unanswered.cancel(self._engine, run_id)

    @property
    def accounts(self) -> TimeAccounts:
        """Tracks each player's processor time. Use its `charge` and `rest` to slow heavy users."""
        return self._deadlines.accounts

    def tick(
        self,
        *,
        on_error: Callable[[str, Exception], object] | None = None,
        seconds: float | None = TICK_SECONDS,
    ) -> Ticked:
        """Handle due deadlines and triggers, and resend lost messages. Call it every second.

        It starts no run after `seconds` have passed, unless that is None. If the result's `more` is
        true, call it again soon.

        A run that is damaged, or that replays differently, is ended. A run that cannot continue for
        another reason is tried again later. Its id and the exception are passed to `on_error`, or
        else logged.
        """
        on_error = synchronous("on_error", on_error)
        try:
            self._engine.outbox.retry()
            self._engine.recorder.prune()
        except StorageError:
            raise
        except Exception:
            logging.getLogger("gsruntime").exception("Stored messages could not be sent again")
        return self._deadlines.fire(on_error, seconds)

    def verify(self) -> list[StuckRun]:
        """Replay every waiting run without changing it. Return those that could not continue."""
        return stuck_runs(self._engine)

    # Checking, testing and describing scripts

    def check(
        self, script: Script, *, gphud: bool = False, confinement: Confinement | None = None
    ) -> tuple[Problem, ...]:
        """Return the script's errors and warnings, without running it.

        With `gphud`, also report whatever GPHUD would refuse or would read differently.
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
        """Say whether the script reads ARGS and returns a value. A bad one raises ScriptError."""
        loaded = load(self._programs, script, confinement=confinement)[0]
        return Usage(loaded.program.reads_words, loaded.returns_a_value)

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
            solve = self._odds_in_a_run
            return TestRun(world(), adapter_of, programs, loaded, seed, solve, covering)

        return list(run_tests(programs, script, begin, matching))

    def source(self, script: Script) -> Source:
        """Return the script's current `Source`."""
        finder = self._programs.finder
        return finder.current(script) if isinstance(script, str) else finder.script(script, [])

    def describe(self, module: str | None = None) -> "Doc":
        """Documentation for a module and its members, or for the builtins if none is named."""
        from gsruntime.tools.reference import Doc, builtin_doc, module_doc

        if module is None:
            return Doc("builtins", "", "", tuple(map(builtin_doc, self._builtins.values())))
        return module_doc(module, self.source(module), self.limits)

    def scripts(self, *, stdlib: bool = True) -> list[str]:
        """The names of the scripts on the path."""
        return self._programs.finder.names(stdlib=stdlib)

    # Adding a game's own builtins, commands and handlers

    def builtin(self, effect: HostEffect, *, name: str | None = None) -> Callable[[F], F]:
        """A decorator that lets scripts call a function. Its annotations give its GS types."""

        def register(function: F) -> F:
            called = name or function.__name__
            if not re.fullmatch(r"gs\w+", called):
                raise InputError(f"A builtin needs a name that starts with gs, unlike {called}.")
            self._builtins[called] = self._hosted(called, function, effect).as_builtin()
            self._programs.clear()
            return function

        return register

    def command(
        self, name: str, effect: HostEffect, *, permission: str | None = None
    ) -> Callable[[F], F]:
        """A decorator that lets gsAPI run a function, whose first parameter is who acts."""

        def register(function: F) -> F:
            self._add_command(name, self._hosted(name, function, effect).as_command(), permission)
            return function

        return register

    def script_command(self, name: str, function: str, *, permission: str | None = None) -> None:
        """Let gsAPI run the GS function `module.function`, with a Character and a List of texts."""
        problems = self.check(calling(function, ["CALLER", "[]"]))
        if any(problem.kind != "warning" for problem in problems):
            raise ScriptError(*problems)
        self._add_command(name, function, permission)

    def on_event(self, handler: Callable[[Event], object]) -> Callable[[Event], object]:
        """A decorator for a function that gets each `Event`. It replaces the host's `on_event`."""
        self._engine.outbox.on_event = self._adapter.plain("on_event", handler)
        return handler

    def on_slice(self, handler: Callable[[SliceRecord], object]) -> Callable[[SliceRecord], object]:
        """A decorator for a function that gets each `SliceRecord` as it is added to the log."""
        self._engine.recorder.handlers.append(self._adapter.plain("on_slice", handler))
        return handler

    def _add_command(self, name: str, body: Builtin | str, permission: str | None) -> None:
        needed = None if permission is None else lambda _: permission
        self._commands[name.casefold()] = Command(name, body, needed)
        self._programs.clear()

    def _hosted(
        self, name: str, function: Callable[..., object], effect: HostEffect
    ) -> HostFunction:
        hosted = HostFunction(name, function, effect)
        hosted.function = self._adapter.plain(name, function)
        if hosted.effect is Effect.ACTS:
            self._acts[hosted.act_name] = hosted
        return hosted


class AsyncRuntime:
    """`Runtime`'s methods, to await. Each runs in a thread, and a host's coroutines on the loop."""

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
