"""Plays one slice of a run: from its start or its last prompt, to the next prompt or the end.

A waiting run is not stored as a Python stack. It is stored as a *journal*: a list of everything
that it took from outside, which is its rolls, reads and answers. To resume the run, we run its
script again from the top. `Slice` is the `Context` that builtins call, so every roll, read, write,
message and prompt passes through it. Each of its methods has two modes:

- While journal entries are left, it *replays*. Rolls, reads and answers come from the journal.
  Writes and messages were committed before, so they are only compared with what was done then.
- After the last entry, which is always the new answer, it is *live*. It rolls, reads the host, and
  appends each result to the journal. Writes are held in `view`, and messages in `outgoing`.

For example:

    Integer n = 1d6;  String s = gsGetText(CALLER, "Name?");  gsSetKV(CALLER, s, n);

The first slice rolls a 4 and raises `Suspension` at the prompt, so the journal is `[4]`. An answer
makes it `[4, ["answer", "Bob"]]`. The second slice replays both entries, goes live, and writes.

Two rules must hold. First, nothing outside this object changes until the engine commits it, so a
slice can be thrown away and played again. Second, whatever can change the script's path must be in
the journal, or a replay would take another path.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import cached_property
from traceback import walk_stack
from typing import Literal, NoReturn

from gsruntime.language.builtins.context import Context, Question
from gsruntime.language.builtins.game import DO, FIRE, NO_COMMANDS
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play import format1, groups
from gsruntime.play.budget import STEPS_PER_ACCESS, RunBudget, stored_size
from gsruntime.play.fairness import Said
from gsruntime.play.journal import Chance, GroupMember, History, Journal
from gsruntime.play.outbox import Act
from gsruntime.play.results import Answerer
from gsruntime.values.errors import Fault, GSError, Problem
from gsruntime.values.kinds import Character, Value, size_of
from gsruntime.values.limits import breach
from gsruntime.values.plain import as_literal, decode, encode, from_python
from gsruntime.values.play_stream import PlayStream
from gsruntime.values.text import quoted, shorten
from gsruntime.world import pending
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import EFFECTS, GROUPS, Keys
from gsruntime.world.layout import OF_SPAWNED, Layout
from gsruntime.world.messages import Message, Prompt, character_data, dumps
from gsruntime.world.synchronous import finished
from gsruntime.world.view import Place, WorldView

log = logging.getLogger("gsruntime")

# Solves a gsOdds call. Its last argument is the steps that this run's odds have used so far. It
# returns the Odds or a Fault, and the steps that it used.
OddsSolver = Callable[["Slice", t.Function, Sequence[Value], int], tuple[Value, int]]

# The slice that is calling the `npc` hook. A policy reads the script's state through this.
asking: ContextVar["Slice | None"] = ContextVar("asking", default=None)

_STEPS_PER_ROLL = 1
_STEPS_PER_SEARCH = 50
_STEPS_PER_DEBUG = 8
_MOST_DEBUGS = 1_000
_LONGEST_DEBUG = 2_000
_BONUS_KEYS = EFFECTS, GROUPS


def _verdict_from_journal(character: Character, key: str) -> bool:
    """Stands in for `may_write` in a replay, so that the verdict is read from the journal."""
    raise AssertionError("A replay does not ask the host.")


class Unjournalled(Fault):
    """A fault that a replay would not meet again. gsAPI must not let the script catch it."""


class Suspension(Exception):
    """Unwinds the script when it reaches a prompt that has to wait."""

    def __init__(self, prompt: Prompt, question: Question, members: Sequence[GroupMember]) -> None:
        self.prompt, self.question, self.members = prompt, question, members


class Replayed(Exception):
    """A replay reached the prompt that the run waits on, and has no answer to go on with."""


class GuardAccounts:
    """What the `before` triggers that run inside one slice have used, by author."""

    def __init__(self) -> None:
        self.spent = Counter[str]()
        self.said: dict[str | None, Said] = {}
        self.after_commit: list[Callable[[], object]] = []


# Runs the `before` triggers of some owners, given the event, its target and its fields.
GuardAsker = Callable[["Slice", Iterable[Character], str, Character, Mapping[str, str | int]], bool]


class Slice(Context):
    """One attempt at a slice. The engine makes a new one for each retry."""

    # The lines that a confined run says to each listener. The engine sets this at the commit.
    said: Said | None = None
    # For the log: how long the script ran, and the writes that changed something.
    seconds = 0.0
    logged: Sequence[object] = ()
    # The log's records of the runs that ended because this slice destroyed their callers.
    ended: Sequence[tuple[object, str]] = ()
    # The writes, and the number of outgoing items, that are committed even if the slice fails. See
    # `make_final`.
    final: tuple[dict[Place, tuple[Character, str, str | None]], int] | None = None
    # Set once the slice has been cut back to what is final.
    failure: Problem | None = None
    _trusted_calls = 0
    # How many characters the run spawned before this slice.
    earlier_spawns = 0
    # The engine sets this. A slice that only replays has no need of it.
    ask_guards: GuardAsker | None = None
    has_asked_guards = False

    def __init__(
        self,
        adapter: HostAdapter,
        loaded: LoadedProgram,
        history: History,
        npc: Answerer | None,
        solve: OddsSolver,
    ) -> None:
        script = loaded.request.source.name
        Context.__init__(self, loaded.environment.limits, adapter, history.caller, script)
        self.loaded, self.history = loaded, history
        self.journal = Journal(history)
        self.view = WorldView(adapter, history.caller, self.limits, script)
        self.view.checks_presence = adapter.spawning is not None
        self.budget = RunBudget(self.limits, self.steps, self.journal.left > 0)
        self.outgoing: list[Message | Act] = []
        self.players = {history.caller.id: history.caller}
        # Those whom an earlier slice asked.
        self.earlier_players: tuple[Character, ...] = ()
        self.debugged: list[Problem] = []
        # The keys that this slice has set, as opposed to added to. An undo treats them differently.
        self.assigned: set[Place] = set()
        self._npc, self._solve = npc, solve
        self._has_given = bool(history.words or history.answers)
        seed = history.luck if history.seed is None else history.seed
        self._chance = PlayStream.of_seed(history.seed) or Chance(seed)
        self._last_seen: dict[Place, str | None] = {}
        self._rolls = self.odds_steps = self.answers_used = 0

    @property
    def replaying(self) -> bool:
        return self.journal.left > 0

    # Rolls

    def _number(self, low: int, high: int, fixed: int | None = None) -> int:
        self.pay(_STEPS_PER_ROLL)
        if (journal := self.journal).left:
            if isinstance(self._chance, PlayStream):
                # Such a stream has no stages, so a resumed run must skip what it has used.
                self._chance.below(high - low + 1)
            return journal.number(low, high)
        if fixed is not None and not low <= fixed <= high:
            raise Unjournalled(f"The fixed roll {fixed} is not from {low} to {high}.")
        number = low + self._chance.below(high - low + 1) if fixed is None else fixed
        journal.entries.append(number)
        return number

    def roll(self, low: int, high: int) -> int:
        self._rolls += 1
        fixed = self.history.rolls
        return self._number(
            low, high, fixed[self._rolls - 1] if self._rolls <= len(fixed) else None
        )

    def draw(self, count: int) -> int:
        return self._number(0, count - 1)

    # Reading and writing the world

    def _pay_for_text(self, text: str | None) -> None:
        size = len(text) if text else 0
        if size > self.limits.value_size:
            raise breach(self.limits, "value_size")
        # This is `pay` written out, because every read and write comes here.
        steps = self.steps
        steps.cell_contents = left = steps.cell_contents - STEPS_PER_ACCESS - size // 16
        if left < 0:
            self.out_of_steps()

    def own_key(self, character: Character, key: str) -> str | None:
        folded = self.folded_key(key)
        value: str | None
        if (journal := self.journal).left:
            value = journal.value("key")
        else:
            if self.view.has_moves:
                self.view.check_present(character)
            journal.entries.append(["key", value := self.view.current(character, folded)])
        self._pay_for_text(value)
        self.budget.journalled.append(value)
        self._last_seen[character.id, folded] = value
        return value

    def default_key(self, key: str) -> str | None:
        value: str | None
        if (journal := self.journal).left:
            value = journal.value("default")
        else:
            journal.entries.append(["default", value := self.view.current_default(key.casefold())])
        self._pay_for_text(value)
        self.budget.journalled.append(value)
        return value

    def may_have_bonuses(self, character: Character) -> bool:
        """Whether effects or groups may apply. That is rare, so only a yes is journalled."""
        if (journal := self.journal).left:
            return journal.next_is("bonuses") and bool(journal.value("bonuses"))
        if found := self.view.has_any(character, _BONUS_KEYS):
            journal.entries.append(["bonuses", 1])
        return found

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        place = character.id, self.folded_key(key)
        self._pay_for_text(value)
        if (journal := self.journal).left:
            # The journal has a verdict only if the host had `may_write` when the run was live.
            self.may_write = _verdict_from_journal if journal.next_is("may") else None
        elif self.view.checks_presence:
            self.view.check_present(character)
        self.check_write(character, key)
        if place not in self.budget.keys:
            self.budget.count_key(place)
        if place in self._last_seen:
            self.check_unchanged(character, key)
            self._last_seen[place] = value
        journal.writes[place] = value
        if not journal.left:
            if self.view.write(character, key, place[1], value) > self.limits.sheet_size:
                raise breach(self.limits, "sheet_size")
            self.budget.count_value(place, value)
            self.assigned.add(place)

    def set_sum(self, character: Character, key: str, value: str) -> None:
        was_assigned = (place := (character.id, key.casefold())) in self.assigned
        self.set_key(character, key, value)
        if not was_assigned:
            self.assigned.discard(place)

    def check_unchanged(self, character: Character, key: str) -> None:
        """Refuse to write a key that someone else changed since this run read it."""
        place = character.id, key.casefold()
        if place in self._last_seen and not self.journal.left:
            if self.view.current(character, place[1]) != self._last_seen[place]:
                message = f"{shorten(key)} of {character} changed while the script was waiting."
                hint = "Read it again after the prompt, or use gsAddKV or gsSetAdd."
                raise Fault(message, hint, "conflict")

    def observe(
        self, name: str, read: Callable[..., object], *arguments: object, steady: bool = False
    ) -> Value:
        """Call `read` on the host and journal the result under `name`, or replay that result."""
        self.pay(_STEPS_PER_SEARCH if steady else STEPS_PER_ACCESS)
        if (new := self.view.templates) and name in OF_SPAWNED:
            if isinstance(about := arguments[0], Character) and about.id in new:
                is_own = name == "may edit" and about in self.own_spawns
                return self._journalled(name, lambda: int(is_own) or OF_SPAWNED[name])
        return self._journalled(name, self.view.look, name, read, arguments, steady)

    def _journalled(self, name: str, read: Callable[..., object], *arguments: object) -> Value:
        if (journal := self.journal).left:
            if (data := journal.value(name)) is None:
                self.budget.journalled.append(message := journal.value("failed"))
                raise Fault(message)
            return self._paid_for(decode(self, data), data)
        try:
            value = from_python(self, read(*arguments))
        except Fault as fault:
            # gsAPI can catch this, and then a replay must meet it too.
            journal.entries += ([name, None], ["failed", fault.message])
            self.budget.journalled.append(fault.message)
            raise
        if type(value) is int:
            journal.entries.append([name, value])
            return value
        journal.entries.append([name, data := encode(value)])
        return self._paid_for(value, data)

    def _paid_for(self, value: Value, data: object) -> Value:
        if size := size_of(value):
            self.pay_items(size)
            self.budget.count_journalled(stored := len(dumps(data)))
            if type(data) is dict and "Records" in data:
                # Records are stored with their declarations, which `size_of` does not count.
                self.pay_items(stored)
        return value

    def odds(self, function: t.Function, arguments: Sequence[Value]) -> Value:
        def solve() -> list[Value]:
            result, steps = self._solve(self, function, arguments, self.odds_steps)
            self.odds_steps += steps
            if isinstance(result, Fault):
                raise result
            return [result, self.odds_steps]

        odds, self.odds_steps = self.observe("gsOdds", solve).items
        return odds

    # Places

    def layout(self) -> Layout:
        return self.view.layout(steady=False)

    def survey(self, name: str, read: Callable[..., object], *arguments: object) -> Value:
        self.pay(_STEPS_PER_SEARCH)
        if self.view.has_moves:
            self.pay_items(len(self.view.writes))
        return self._journalled(name, lambda: read(self.view.layout(), *arguments))

    def relocate(self, character: Character, place: str | None) -> None:
        if not self.journal.left:
            self.pay(self.view.relocate(character, place))
            if place is None and character.id not in self.view.templates:
                # Its keys go into the log.
                self.pay_characters(self.adapter.keys(character).size)

    def spawn(self, template: str, place: str) -> Character:
        def make(layout: Layout) -> Character:
            used = self.earlier_spawns
            if cause := self.history.cause:
                used = layout.read("spawns", self._spawns_of, cause.chain)
            if used + len(self.view.templates) >= self.limits.spawns:
                raise breach(self.limits, "spawns")
            name, keys = layout.template(template) or (template, {})
            self.pay_characters((sheet := Keys(keys)).size)
            self.view.spawn(
                character := Character(f"s{pending.new_id()}", name), template, sheet, place
            )
            return character

        self.earlier_spawns += self.replaying
        character: Character = self.survey("spawn", make)
        return character

    def _spawns_of(self, chain: str) -> int:
        with self.adapter.reading():
            return pending.spawns_of(self.adapter.runs, chain)

    # Messages and the host's actions

    def say(self, kind: Literal["say", "hud", "private"], character: Character, text: str) -> None:
        journal = self.journal
        number = self.budget.count_message(len(text), 0 if journal.left else stored_size(text))
        journal.sent.append((kind, character.id, text))
        if not journal.left:
            speaker, to = (None, character) if kind == "private" else (character, None)
            run, view = self.history, self.view
            if speaker and self.adapter.places:
                if view.has_moves or journal.replayed or speaker.id != run.caller.id:
                    view.check_present(speaker)
                view.spoken.append((f"{run.id}:{number}", speaker))
            self.outgoing.append(
                Message(f"{run.id}:{number}", kind, text, speaker, to, run.context)
            )

    def mark_untrusted(self) -> None:
        if not self.journal.left and isinstance(last := self.outgoing[-1], Message):
            self.outgoing[-1] = last._replace(untrusted=True)

    def act(self, name: str, arguments: Sequence[Value]) -> None:
        """Queue a call of one of the host's functions, to be made after the commit."""
        if name == DO and not self.adapter.do and not self.journal.left:
            raise Unjournalled(*NO_COMMANDS)
        number = self.budget.count_message(sum(map(size_of, arguments)), 0)
        self.journal.sent.append((name, stored := [encode(value) for value in arguments]))
        if not self.journal.left:
            self.budget.count_output(len(dumps(stored)))
            run = self.history
            self.outgoing.append(Act(f"{run.id}:{number}", name, stored, run.context))

    # Before triggers

    def is_refused(
        self,
        owners: Callable[[], Iterable[Character]],
        event: str,
        target: Character,
        fields: Mapping[str, str | int],
    ) -> bool:
        def ask() -> int:
            self.has_asked_guards = True
            return int(
                bool(self.ask_guards and self.ask_guards(self, owners(), event, target, fields))
            )

        return bool(self.observe("refused", ask))

    @cached_property
    def guards(self) -> GuardAccounts:
        return GuardAccounts()

    def child(self, loaded: LoadedProgram, history: History) -> "Slice":
        """A slice for a `before` trigger, which plays on from what this one has done so far."""
        child = Slice(self.adapter, loaded, history, None, self._solve)
        child.view, child._chance = self.view, self._chance
        child.ask_guards, child.guards = self.ask_guards, self.guards
        # If the child fails, the view goes back to this point.
        child._mark_final()
        return child

    # Calls of trusted code, and failure

    def begin_trusted_call(self, most: int) -> bool:
        """Count a confined script's call of trusted code. Return whether it is allowed."""
        self._trusted_calls += 1
        if self.journal.left:
            return True
        # Near a limit, a script could arrange for only its bad rolls to fail and be undone.
        if self.budget.is_half_spent() or 2 * self._call_depth() > self.limits.call_depth:
            message = "A confined script must call trusted code before it uses half of any limit."
            raise Fault(message, kind="limit")
        return self._trusted_calls <= most

    def _call_depth(self) -> int:
        compiled = self.loaded.compiled.unit.globals
        return sum(frame.f_globals is compiled for frame, _ in walk_stack(None))

    def make_final(self) -> None:
        """Commit the writes and messages so far, even if the slice fails later.

        This follows a call of trusted code, so a confined script cannot undo it by failing.
        """
        if not self.journal.left:
            self.pay_items(len(self.view.writes))
            self._mark_final()

    def _mark_final(self) -> None:
        self.final = self.view.writes.copy(), len(self.outgoing)

    def fail(self, problem: Problem) -> None:
        """Drop all that the slice has done, except what `make_final` has kept."""
        self.failure = problem
        self.view.writes, sent = self.final or ({}, 0)
        # A `before` trigger that refuses has worked as it should, so what it said is heard.
        is_heard = self.history.asking and problem.kind == "refused"
        self.outgoing[sent:] = [
            item
            for item in (self.outgoing[sent:] if is_heard else ())
            if isinstance(item, Message) or item.name == FIRE
        ]

    def debug(self, value: Value) -> None:
        if self.journal.left or len(self.debugged) > _MOST_DEBUGS:
            return
        if len(self.debugged) == _MOST_DEBUGS:
            text = f"Only the first {_MOST_DEBUGS:,} values are shown."
        else:
            size = size_of(value)
            self.pay(_STEPS_PER_DEBUG + (size // 16 if type(value) is str else 4 * size))
            text = shorten(as_literal(value), _LONGEST_DEBUG)
        self.debugged.append(Problem("debug", text, self.site))

    # Prompts

    def count_prompt(self, question: Question) -> None:
        self.budget.count_prompt()
        self._pay_for_text(question.text)
        if (default := question.default) and len(default) > self.limits.answer_length:
            self.pay_characters(len(default) - self.limits.answer_length)

    def _note_question(self, question: Question) -> None:
        """Do what is needed for every question, live or replayed."""
        if self.history.asking:
            hint = "Ask in a trigger on the event itself, or on one that gsFire starts."
            raise Unjournalled("A before trigger may not ask or wait.", hint)
        self.count_prompt(question)
        if to := question.to:
            self.players[to.id] = to
        elif question.seconds is not None:
            self.budget.count_wait(question.seconds)
        if self.history.seed is not None and isinstance(self._chance, Chance):
            self._chance = Chance(self.history.seed, self.budget.prompts)
        self.journal.sent.append(question)

    def ask(self, question: Question) -> Value:
        self._note_question(question)
        answer = self._past_answer(question) if self.journal.left else self._new_answer(question)
        self.budget.journalled.append(str(answer))
        return answer

    def ask_together(self, questions: Sequence[Question]) -> list[str]:
        first = self.budget.prompts + 1
        for question in questions:
            self._note_question(question)
        if self.journal.left:
            answers = list[str](self._past_answer(questions[0]).items)
        else:
            answers = self._new_answers(questions, first)
        self.budget.journalled += answers
        return answers

    def _past_answer(self, question: Question) -> Value:
        """Replay an answer. If it is the journal's last entry, the slice goes live here."""
        journal = self.journal
        journal.check(question)
        if journal.left == 1:
            if not journal.checkpoints:
                format1.add_checkpoint(journal, self.budget.spent(), self.limits)
            self.budget.resume(journal.checkpoints[-1].spent)
            self.may_write, self.earlier_players = self.hosts_may_write, (*self.players.values(),)
        if (data := journal.value("answer")) is None:
            raise Replayed
        return decode(self, data)

    def _new_answer(self, question: Question) -> Value:
        """Take an answer that `start` was given, or else the `npc` hook's, or else suspend."""
        if not self._has_given or (answer := self._given_answer(question)) is None:
            prompt = self._prompt(question, self.budget.prompts, self._deadline(question))
            if (answer := self._answer_at_once(prompt, question)) is None:
                self._suspend(prompt, question)
        data = answer if isinstance(answer, str) else character_data(answer)
        self.journal.entries.append(["answer", data])
        return answer

    def _new_answers(self, questions: Sequence[Question], first: int) -> list[str]:
        """As `_new_answer`, for a group of questions. `first` is the first prompt's number."""
        deadline = self._deadline(questions[0])
        members = [
            GroupMember(self._prompt(x, at, deadline), x) for at, x in enumerate(questions, first)
        ]
        for at, (prompt, question, _) in enumerate(members):
            if (answer := self._given_answer(question)) is None:
                answer = self._answer_at_once(prompt, question)
            if answer is not None:
                members[at] = GroupMember(prompt, question, str(answer))
                if answer and question.together == "first":
                    break
        if not groups.is_settled(members):
            self._suspend(members[0].prompt, questions[0], members)
        self.journal.entries.append(["answer", answers := groups.answers(members)])
        return answers

    def _suspend(
        self, prompt: Prompt, question: Question, members: Sequence[GroupMember] = ()
    ) -> NoReturn:
        """Check that the run is small enough to store, make a checkpoint, and stop the script."""
        if question.to and question.seconds is not None:
            self.budget.count_wait(question.seconds)
        # A group's questions are stored with the run, and again in a row each.
        size = self.budget.journal_bytes()
        for shown, asked, _ in [*members] * 2 or [GroupMember(prompt, question)]:
            size += stored_size(
                "".join((shown.text, asked.default or "", *shown.options, *asked.keys))
            )
        self.budget.count_output(size)
        self.journal.checkpoint(self.budget.spent())
        raise Suspension(prompt, question, members)

    def _given_answer(self, question: Question) -> str | Character | None:
        """The next of the `words` or `answers` from `start`, if the question is to the caller."""
        words, answers, at = self.history.words, self.history.answers, self.answers_used
        if at >= len(words) + len(answers) or question.to != self.caller:
            return None
        self.answers_used += 1
        given = words[at] if at < len(words) else answers[at - len(words)]
        return question.accept(given, self.adapter, self.limits, abbreviated=at < len(words))

    def _deadline(self, question: Question) -> float:
        seconds = question.seconds
        return self.adapter.now() + (self.limits.prompt_seconds if seconds is None else seconds)

    def _prompt(self, question: Question, number: int, deadline: float) -> Prompt:
        history = self.history
        kind, to, text, options, default, anyone, _, keys, bounds, together, _ = question
        return Prompt(
            f"{history.id}-{number}",
            kind,
            to,
            text,
            tuple(map(str, options)),
            question.shown_default if keys or together else default,
            deadline,
            history.id,
            self.caller,
            history.context,
            anyone,
            bounds,
            together,
        )

    def _answer_at_once(self, prompt: Prompt, question: Question) -> str | Character | None:
        """Ask the `npc` hook. None means that a player must answer."""
        if not (self._npc and question.to):
            return None
        token = asking.set(self)
        try:
            given = finished("npc", self._npc(prompt))
        except GSError:
            raise
        except Exception as error:
            log.info("The npc hook raised", exc_info=True)
            raise Unjournalled(
                f"The host failed to answer for {prompt.to}: {quoted(repr(error))}."
            ) from None
        finally:
            asking.reset(token)
        if given is None:
            return None
        if type(given) is str and given in prompt.options:
            return question.results[prompt.options.index(given)]
        answer = question.match(given, self.adapter)
        if answer is None:
            raise Unjournalled(
                f"The host's answer for {prompt.to} was refused. {question.refusal(str(given))}"
            )
        return answer

    def attempt(self, command: Callable[..., Value], *arguments: Value) -> tuple[Value, str]:
        """Run a command for gsAPI. If it fails, undo it and return its error message."""
        view, journal = self.view, self.journal
        self.pay(STEPS_PER_ACCESS + len(self._last_seen) // 4 + len(self.budget.keys) // 4)
        before = view.writes.copy(), view.growth.copy(), journal.writes.copy()
        seen, outgoing, sent = self._last_seen.copy(), len(self.outgoing), len(journal.sent)
        slices, final = len(journal.checkpoints), self.final
        try:
            return command(*arguments), ""
        except Fault as fault:
            if (
                fault.kind != "runtime"
                or isinstance(fault, Unjournalled)
                or self.final is not final
            ):
                raise
            self.pay(_STEPS_PER_SEARCH)
            (view.writes, view.growth, journal.writes), self._last_seen = before, seen
            if len(journal.checkpoints) > slices:
                # The command waited, so what came before belongs to a slice that has ended.
                journal.writes, sent = {}, 0
            del self.outgoing[outgoing:], journal.sent[sent:]
            return "", fault.message


def _never_solves(*_: object) -> NoReturn:
    raise AssertionError("A replay finds its odds in the journal.")


class Replay(Slice):
    """A slice that only goes through a journal, to inspect the run. It is never committed."""

    def __init__(self, adapter: HostAdapter, loaded: LoadedProgram, history: History) -> None:
        super().__init__(adapter, loaded, history, None, _never_solves)
