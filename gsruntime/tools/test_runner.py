"""Runs the `test...` functions of a GS file.

Each test is a single slice in a new world, and is never committed. Its prompts are answered at once
from gsTestAnswers, and a wait only moves its clock.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, field, frozen

from gsruntime.language.builtins.context import Context, Question, TestControls
from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import LoadedProgram, ProgramCache, load
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.budget import TooBig
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.tables import sort_key
from gsruntime.play.before import Guards
from gsruntime.play.engine import Engine
from gsruntime.play.fairness import TimeAccounts
from gsruntime.play.journal import History
from gsruntime.play.outbox import Outbox
from gsruntime.play.slice import OddsSolver, Slice
from gsruntime.play.slice_prompts import Unjournalled
from gsruntime.play.trigger_loading import load_triggered
from gsruntime.values.containers import new_list
from gsruntime.values.convert import to_text
from gsruntime.values.errors import AnswerError, Fault, InputError, Problem, ScriptError
from gsruntime.values.kinds import WORLD, Character, Odds, Value, size_of
from gsruntime.values.operators import same
from gsruntime.values.plain import to_python
from gsruntime.values.source import Source, Span
from gsruntime.values.text import counted, listed, printable, quoted
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import TRIGGERS
from gsruntime.world.messages import Message
from gsruntime.world.storage.world import World
from gsruntime.world.triggers import CHANGE, EVERY, SAY, hears, triggers_in

if TYPE_CHECKING:
    from gsruntime.tools.coverage import Covering


@frozen
class Verdict:
    """The result of one test. It passed if `error` is None.

    `estimates` says which of its odds were not exact. `debug` has what gsDebug showed. If it was
    asked for, `coverage` says whether the test ran each statement, by source, line and column.
    """

    name: str
    error: Problem | None
    estimates: tuple[str, ...] = ()
    debug: tuple[Problem, ...] = ()
    coverage: Mapping[Source, Mapping[tuple[int, int], bool]] = field(factory=dict)


class TestRun(Slice, TestControls):
    """One test. It holds the rolls and answers that the test has fixed in advance."""

    def __init__(
        self,
        world: World,
        adapter_of: Callable[[World, Callable[[], float]], HostAdapter],
        programs: ProgramCache,
        loaded: LoadedProgram,
        seed: int,
        solve: OddsSolver,
        covering: "Covering | None" = None,
    ) -> None:
        self.world, self.programs, self.now = world, programs, float(int(time.time()))
        history = History("test", next(iter(world.characters()), WORLD), seed=seed)
        super().__init__(adapter_of(world, lambda: self.now), loaded, history, None, solve)
        self.rolls, self.answers, self.expected_failure = deque(), deque(), None
        self.chances, self.picks = deque(), deque()
        self.file = loaded.request.source
        self.plays, self._covering = 0, covering
        self._playing: set[str] = set()
        self._words: deque[str] = deque()
        self._estimates: dict[str, None] = {}
        engine = Engine(self.adapter, programs, Outbox(self.adapter, None, {}), None, solve)
        self.ask_guards = Guards(engine, TimeAccounts(self.adapter.now)).ask_in_slice

    def roll(self, low: int, high: int) -> int:
        return self._number(low, high, self.rolls.popleft() if self.rolls else None)

    def fixed_chance(self, times: int, out_of: int) -> int:
        result = self.chances.popleft()
        if times == (0 if result else out_of):
            raise Unjournalled(f"gsChance({times}, {out_of}) cannot give the fixed {result}.")
        return result

    def fixed_pick(self, possible: Sequence[Value]) -> Value:
        wanted = self.picks.popleft()
        self.pay(len(possible) * (1 + size_of(wanted) // 16))
        for each in possible:
            if same(wanted, each):
                return each
        raise Unjournalled(f"The fixed pick {quoted(to_text(self, wanted))} cannot come up here.")

    def _next_stage(self) -> None:
        """A test is never resumed, so it keeps one stream of rolls."""

    def ask(self, question: Question) -> Value:
        self._note_question(question)
        # Time passes at a prompt, so what was read before it may be read again.
        self.view.look_afresh()
        if self._words and question.to == self.caller:
            try:
                word = self._words.popleft()
                return question.accept(word, self.adapter, self.limits, abbreviated=True)
            except AnswerError as error:
                raise Unjournalled(str(error)) from None
        if question.to and self.answers:
            given = self.answers.popleft()
            if (answer := question.match(given, self.adapter)) is None:
                raise Unjournalled(question.refusal(given))
            return answer
        if question.default is None:
            message = f"{question.to} is asked {quoted(question.text)}, and has no answer."
            raise Unjournalled(message, 'Give one first: gsTestAnswers(["..."]);')
        self.now += self.limits.prompt_seconds if question.seconds is None else question.seconds
        return question.default

    def ask_together(self, questions: Sequence[Question]) -> list[str]:
        start, seconds = self.now, questions[0].seconds or self.limits.prompt_seconds
        answers = Context.ask_together(self, questions)
        # Their time runs out together.
        self.now = min(self.now, start + seconds)
        return answers

    def take_said(self) -> list[str]:
        said = [item for item in self.outgoing if isinstance(item, Message)]
        self.outgoing.clear()
        return [(f"(to {each.to}) " if each.to else "") + printable(each._shown()) for each in said]

    def add_character(self, name: str, keys: Mapping[str, str]) -> Character:
        self.view.look_afresh()
        place = "" if self.caller == WORLD else self.world.place(self.caller)
        try:
            return self.world.add_character(name, keys, place=place)
        except InputError as error:
            raise Fault(str(error)) from None

    def play(
        self, script: str, caller: Character, constants: Mapping[str, Value], words: Sequence[str]
    ) -> Value:
        """Plays another script. If that script does not read ARGS, the words answer its prompts."""
        source = self.programs.finder.find(script, self.file, []) if script.isidentifier() else None
        if source is None:
            raise Fault(f"There is no script named {quoted(script)}.")
        settings = {name: to_python(value) for name, value in constants.items()}
        try:
            loaded, inputs = load(self.programs, source, settings=settings, words=words)
        except InputError as error:
            raise Fault(str(error)) from None
        return self._play(script, loaded, inputs, caller, words)

    def fire(self, owner: Character, event: str, fields: Mapping[str, Value]) -> None:
        name, _, detail = event.partition(" ")
        details: dict[str, object] = {"name": name, "data": detail if name == SAY else ""}
        details |= {"key": detail} if name == CHANGE else {}
        details |= {key: to_python(value) for key, value in fields.items()}
        attached = triggers_in(owner, {TRIGGERS: self.own_key(owner, TRIGGERS) or ""})
        heard = [x for x in attached if hears(x, SAY if name == SAY else event, details["data"])]
        if not heard:
            hint = f"It has triggers on {listed([x.on for x in attached])}." if attached else None
            raise Fault(f"No trigger of {owner} hears {quoted(event)}.", hint)
        variables: dict[str, object] = {"EVENT": details}
        variables |= {} if name == EVERY else {"TARGET": self.caller}
        for trigger in heard:
            try:
                loaded, inputs = load_triggered(self.programs, trigger, variables)
            except InputError as error:
                raise Fault(str(error)) from None
            self._play(trigger.script, loaded, inputs, owner, ())

    def _play(
        self,
        script: str,
        loaded: LoadedProgram,
        inputs: Sequence[Value],
        caller: Character,
        words: Sequence[str],
    ) -> Value:
        if script in self._playing:
            raise Fault(f"{script} plays itself.")
        outer = self.loaded, self.caller, self._words
        self.loaded, self.caller = loaded, caller
        self._words = deque(() if loaded.program.reads_words else words)
        self._playing.add(script)
        try:
            result = loaded.compiled.run(self, inputs)[0]
        except Fault as fault:
            raise ScriptError(loaded.compiled.unit.problem(fault)) from None
        finally:
            unused = len(self._words)
            self.loaded, self.caller, self._words = outer
            self._playing.remove(script)
        if unused:
            raise Fault(f"{script} left {counted(unused, 'word')} unused.")
        return result

    def odds(self, function: t.Function, arguments: Sequence[Value]) -> Value:
        if self._covering:
            function = self._covering.played(self, function, arguments)
        if not function.span.source.is_test:
            return super().odds(function, arguments)
        if not self.plays:
            try:
                return super().odds(function, arguments)
            except Fault as fault:
                if fault.kind == "limit":
                    fault.hint = "To estimate it, first call gsTestEstimate(2000);"
                raise
        # Each takes its own seed from the test's, so two estimates do not share their luck.
        odds = estimate(self, function, arguments, self.plays, self.draw(2**62))
        note = f"line {function.span.line} is an estimate from {counted(self.plays, 'play')}"
        self._estimates[note] = None
        return odds

    def verdict(self, number: int, name: Span) -> Verdict:
        compiled, error = self.loaded.compiled, None
        try:
            compiled.run(self, [number])
        except (Fault, RecursionError) as fault:
            error = compiled.unit.problem(fault)
            # The last frame is the code that picks the test.
            error = evolve(error, stack=error.stack[:-1])
        except ScriptError as failure:
            error = failure.problem
        error, coverage = self._judged(error, name), self._covering.take() if self._covering else {}
        return Verdict(name.text, error, tuple(self._estimates), tuple(self.debugged), coverage)

    def _judged(self, error: Problem | None, name: Span) -> Problem | None:
        if (words := self.expected_failure) is not None:
            if error is None:
                return Problem("runtime", f"It did not fail with {quoted(words)}.", name)
            expected = evolve(error, hint=f"The test expects a failure with {quoted(words)}.")
            return None if words in error.message else expected
        fixed = {"fixed roll": self.rolls, "fixed chance": self.chances, "fixed pick": self.picks}
        for noun, left in {**fixed, "answer": self.answers}.items():
            if left and not error:
                return Problem("runtime", f"It left {counted(len(left), noun)} unused.", name)
        return error


def run_tests(
    programs: ProgramCache, script: Script, begin: Callable[[LoadedProgram], TestRun], matching: str
) -> Iterator[Verdict]:
    file = programs.load(script).request.source
    names = []
    for node in parse(file, programs.environment.limits):
        if isinstance(node, n.Function) and node.name.text.startswith("test"):
            name = Span(file, node.name.start, node.name.end)
            if node.parameters:
                raise ScriptError(Problem("type", "A test takes no arguments.", name))
            if matching.casefold() in name.text.casefold():
                names.append(name)
    picks = "".join(f"if ($test == {at}) {name.text}();\n" for at, name in enumerate(names))
    picker = Source(picks, "<tests>", file.folder)
    loaded = programs.load(picker, (("$test", int),), (), (file,))
    for at, name in enumerate(names):
        yield begin(loaded).verdict(at, name)


def estimate(
    run: Slice, function: t.Function, arguments: Sequence[Value], plays: int, seed: int
) -> Odds:
    """Estimates a gsOdds by playing its expression. It fails if the budget allows too few plays."""
    loaded, limits = run.loaded, run.limits
    analysis = Analysis(
        run.view, loaded.constants, loaded.odds_plans, limits.analysis_steps, limits.analysis_states
    )
    program = evolve(loaded.program, main=function, variables={})
    sampler = Sampler(analysis, Compiled(program, loaded.constants, limits), seed)
    try:
        table, played = sampler.table(arguments, plays)
    except TooBig:
        raise Fault("A gsOdds within this estimate is too big.", kind="limit") from None
    if table.ends:
        problem = table.ends[0][1]
        message = f"The expression in gsOdds fails on line {problem.line}: {problem.message}"
        raise Fault(message, problem.hint)
    if played < plays:
        message = f"The analysis_steps limit allows only {played:,} of these {plays:,} plays."
        raise Fault(message, "Give gsTestEstimate fewer.", "limit")
    pairs = sorted(table.values(), key=lambda pair: sort_key(pair[0]))
    return Odds(new_list(run, [x for x, _ in pairs]), [w for _, w in pairs], table.total)
