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

The methods for keys are in `slice_keys.py`, and those for prompts in `slice_prompts.py`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from traceback import walk_stack
from typing import Any, Literal, NoReturn

from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.game import DO, FIRE, NO_COMMANDS
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play.budget import STEPS_PER_ACCESS, RunBudget, stored_size
from gsruntime.play.fairness import Said
from gsruntime.play.journal import Chance, History, Journal
from gsruntime.play.outbox import Act
from gsruntime.play.results import Answerer
from gsruntime.play.slice_keys import KeyAccess
from gsruntime.play.slice_prompts import Prompting, Unjournalled
from gsruntime.values.errors import Fault, Problem
from gsruntime.values.kinds import Character, Value, size_of
from gsruntime.values.limits import breach
from gsruntime.values.plain import as_literal, decode, encode, from_python
from gsruntime.values.play_stream import PlayStream
from gsruntime.values.text import shorten
from gsruntime.world import pending
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import Keys
from gsruntime.world.layout import OF_SPAWNED, Layout
from gsruntime.world.messages import Message, dumps, from_fields
from gsruntime.world.view import Place, WorldView

# Solves a gsOdds call. Its last argument is the steps that this run's odds have used so far. It
# returns the Odds or a Fault, and the steps that it used.
OddsSolver = Callable[["Slice", t.Function, Sequence[Value], int], tuple[Value, int]]

_STEPS_PER_ROLL = 1
_STEPS_PER_SEARCH = 50
_STEPS_PER_DEBUG = 8
_MOST_DEBUGS = 1_000
_LONGEST_DEBUG = 2_000


class GuardAccounts:
    """What the `before` triggers that run inside one slice have used, by author."""

    def __init__(self) -> None:
        self.spent = Counter[str]()
        self.said: dict[str | None, Said] = {}
        self.after_commit: list[Callable[[], object]] = []


# Runs the `before` triggers of some owners, given the event, its target and its fields.
GuardAsker = Callable[["Slice", Iterable[Character], str, Character, Mapping[str, str | int]], bool]


class Slice(KeyAccess, Prompting):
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
    _trusted_calls = _rolls = odds_steps = 0
    # How many characters the run spawned before this slice.
    earlier_spawns = 0

    def __init__(
        self,
        adapter: HostAdapter,
        loaded: LoadedProgram,
        history: History,
        npc: Answerer | None,
        solve: OddsSolver,
        ask_guards: GuardAsker | None = None,
    ) -> None:
        limits, caller, script = loaded.limits, history.caller, loaded.name
        Context.__init__(self, limits, adapter, caller, script)
        self.loaded, self.history = loaded, history
        self.journal = journal = Journal(history)
        self.view = WorldView(adapter, caller, limits, script, adapter.spawning is not None)
        self.budget = RunBudget(limits, self.steps, journal.left > 0)
        self.outgoing: list[Message | Act] = []
        self.debugged: list[Problem] = []
        self.players, self.assigned = {caller.id: caller}, set()
        self._npc, self._solve = npc, solve
        self.ask_guards, self.has_asked_guards = ask_guards, False
        self._chance: Chance | PlayStream
        if (seed := history.seed) is None:
            self._chance = Chance(history.luck)
        else:
            self._chance = PlayStream.of_seed(seed) or Chance(seed)
        self._last_seen = {}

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
        journal, steps = self.journal, self.steps
        if (fixed := self.history.rolls) or journal.left or steps.cell_contents < _STEPS_PER_ROLL:
            self._rolls += 1
            is_fixed = self._rolls <= len(fixed)
            return self._number(low, high, fixed[self._rolls - 1] if is_fixed else None)
        # This is `_number` written out for the usual case, since games roll all the time.
        steps.cell_contents -= _STEPS_PER_ROLL
        journal.entries.append(number := low + self._chance.below(high - low + 1))
        return number

    def draw(self, count: int) -> int:
        journal, steps = self.journal, self.steps
        if journal.left or steps.cell_contents < _STEPS_PER_ROLL:
            return self._number(0, count - 1)
        steps.cell_contents -= _STEPS_PER_ROLL
        journal.entries.append(number := self._chance.below(count))
        return number

    def _next_stage(self) -> None:
        if isinstance(self._chance, Chance):
            self._chance = Chance(self.history.seed, self.budget.prompts)

    # Asking the host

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
        if journal.left:
            self.budget.count_message(len(text), 0)
            journal.sent.append((kind, character.id, text))
            return
        is_plain = text.isascii() and text.isprintable()
        number = self.budget.count_message(
            size := len(text), size if is_plain else stored_size(text)
        )
        journal.sent.append((kind, character.id, text))
        run, view = self.history, self.view
        id = f"{run.id}:{number}"
        if kind == "private":
            fields: Any = id, kind, text, None, character, run.context, None, False, False
        else:
            fields = id, kind, text, character, None, run.context, None, False, False
            if self.adapter.places is not None:
                if view.has_moves or journal.replayed or character.id != run.caller.id:
                    view.check_present(character)
                view.spoken.append((id, character))
        self.outgoing.append(from_fields(Message, fields))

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
        child = Slice(self.adapter, loaded, history, None, self._solve, self.ask_guards)
        child.view, child._chance = self.view, self._chance
        child.guards = self.guards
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
