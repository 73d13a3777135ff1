"""Asks the `before` triggers, here called *guards*, whether an action may happen.

Guards run in order until one refuses. None may wait, so none is ever stored.

When a host asks, each guard is an ordinary run with a commit of its own.

When a slice asks, as gsMove does, each guard is played in a child slice. The child has its own
script, rights and limits, but shares the parent's view of the world. So it sees what the parent has
done, and what it does is committed with the parent or not at all. Only the verdict goes into the
parent's journal, so a replay does not run the guards again.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.game import FIRE
from gsruntime.language.builtins.guard import Guard
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play import trigger_queue
from gsruntime.play.engine import Engine
from gsruntime.play.fairness import Said, Stopwatch, TimeAccounts
from gsruntime.play.journal import Asking, History, new_run_id
from gsruntime.play.notices import refusal_notices, refusal_text
from gsruntime.play.outbox import Act
from gsruntime.play.recorder import Body, failure
from gsruntime.play.results import Run
from gsruntime.play.slice import Slice
from gsruntime.play.trigger_loading import author_of, load_triggered, most_steps, overspent
from gsruntime.values.errors import Fault, InputError, Problem, ScriptError
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import breach
from gsruntime.values.plain import encode
from gsruntime.world.confinement import Confinement, matches
from gsruntime.world.keys import TRIGGERS
from gsruntime.world.pending import Cause, Payer
from gsruntime.world.triggers import BEFORE, Trigger, hears, identity, triggers_in

log = logging.getLogger("gsruntime")

MOST_DEPTH = 5
# To refuse these could trap or silence a player, so a confined guard needs a grant.
_FREEDOMS = "enter", "leave", "say"
# What starting a guard costs the slice that asks, or else the author of a confined guard.
_STEPS_PER_GUARD, _STEPS_PER_CONFINED_GUARD = 500, 5_000


class Verdict(NamedTuple):
    """`refused` is the text that the target was sent, or None if the action may go ahead.

    `runs` are those of the `before` triggers, and of the triggers that they caused.
    """

    refused: str | None
    runs: list[Run]


class Action(NamedTuple):
    """What `target` is about to do. If it `is_to_owner`, it is done to the one who is asked."""

    name: str
    target: Character | None
    event: Mapping[str, Any]
    is_to_owner: bool = False


class _Ready(NamedTuple):
    """A guard that is about to be played, or the reason why it cannot be."""

    trigger: Trigger
    history: History
    loaded: LoadedProgram | Problem


class Guards:
    def __init__(self, engine: Engine, accounts: TimeAccounts) -> None:
        self._engine, self._adapter, self._accounts = engine, engine.adapter, accounts
        engine.ask_guards = self.ask_in_slice

    def may_refuse(self, trigger: Trigger, rules: Confinement | None, action: Action) -> bool:
        if not rules or (action.is_to_owner and action.name not in _FREEDOMS):
            return True
        key, target, adapter = f"gs.actions.{action.name}", action.target, self._adapter
        if not (target and any(matches(patterns, key) for _, patterns in rules.write)):
            return False
        try:
            with adapter.reading():
                now = _Now(self._engine.limits, adapter, trigger.owner, trigger.script)
                Guard(now, rules).require_change(target, key)
        except Fault:
            return False
        return True

    def _ready(
        self, triggers: Iterable[Trigger], action: Action, cause: History, spent: Counter[str]
    ) -> Iterator[_Ready]:
        """`cause` stands for whatever asks. `spent` has the steps of each author's guards."""
        engine, running = self._engine, cause.asking.running if cause.asking else ()
        variables = {"EVENT": action.event} | ({"TARGET": action.target} if action.target else {})
        for trigger in triggers:
            name = f"{trigger.owner.id} {identity(trigger)}"
            if not hears(trigger, f"{BEFORE} {action.name}", action.event["data"]):
                continue
            if name in running:
                # A guard that moves someone has already had its say.
                continue
            rules = engine.programs.confinement_of(trigger.script, trigger.confinement)
            loaded: LoadedProgram | Problem
            history = History(new_run_id(), trigger.owner, context=cause.context)
            try:
                loaded, history.inputs = load_triggered(engine.programs, trigger, variables)
                rules = loaded.request.confinement
            except ScriptError as error:
                loaded = error.problem
            except InputError as error:
                loaded = Problem("runtime", str(error))
            author = author_of(trigger).id if rules else None
            payer = history.payer = Payer((cause.payer or cause.caller).id, author, name)
            may_refuse = self.may_refuse(trigger, rules, action)
            if author and rules:
                spent[author] += _STEPS_PER_CONFINED_GUARD
                if spent[author] > (most := most_steps(engine, rules)):
                    loaded = overspent(trigger, most)
                if not may_refuse and (spent[author] > most or self._accounts.rest(payer)):
                    continue
            history.asking = Asking(action.target, may_refuse, (*running, name))
            chain, depth = cause.cause[1:] if cause.cause else (cause.id, 0)
            history.cause = Cause(identity(trigger), chain, depth + 1)
            if len(running) >= MOST_DEPTH:
                loaded = Problem("limit", f"Before triggers go at most {MOST_DEPTH} deep.")
            yield _Ready(trigger, history, loaded)

    def _charge(self, history: History, steps: int, work: Stopwatch, spent: Counter[str]) -> None:
        if (payer := history.payer) and payer.author is not None:
            spent[payer.author] += steps
            self._accounts.charge(payer, work.processor_seconds())

    def _log(self, guard: _Ready, error: Problem) -> None:
        """Record the failure or refusal of a guard that has no commit of its own."""
        trigger, recorder = guard.trigger, self._engine.recorder
        body = Body("failed", trigger.script, trigger.owner.id, trigger.owner.name)
        with self._adapter.transaction():
            logged = recorder.note(guard.history.id, body._replace(error=failure(error)))
        recorder.committed(logged, error)

    def ask(self, owners: Sequence[Character], action: Action, context: str) -> Verdict:
        """Ask for a host."""
        engine, adapter = self._engine, self._adapter
        if not owners:
            return Verdict(None, [])
        triggers = [x for owner in owners for x in triggers_in(owner, adapter.keys(owner))]
        runs, spent = list[Run](), Counter[str]()
        cause = History(new_run_id(), action.target or owners[0], context=context)
        if handing_over := trigger_queue.handing_over.get():
            cause.cause, cause.payer = handing_over.cause, handing_over.payer
        for guard in self._ready(triggers, action, cause, spent):
            history, work = guard.history, Stopwatch(adapter.now)
            if isinstance(guard.loaded, Problem):
                run = self._fail(guard, guard.loaded)
            else:
                run = engine.advance(guard.loaded, history, None)
                self._charge(history, run._steps, work, spent)
            runs += (run, *run.triggered)
            if run.error and (text := _refusal(guard, run.error)):
                return Verdict(text, runs)
        return Verdict(None, runs)

    def _fail(self, guard: _Ready, error: Problem) -> Run:
        run, outbox = Run(guard.history.id), self._engine.outbox
        run.error, run.notices = error, refusal_notices(guard.history, error, None)
        self._log(guard, error)
        with self._adapter.transaction():
            to_send = outbox.store(run.notices)
        outbox.send(to_send)
        return run

    def ask_in_slice(
        self,
        parent: Slice,
        owners: Iterable[Character],
        name: str,
        target: Character,
        fields: Mapping[str, str | int],
    ) -> bool:
        """Ask for a live slice. Return whether the action is refused."""
        triggers = [
            trigger
            for owner in owners
            for trigger in triggers_in(
                owner, {TRIGGERS: parent.view.current(owner, TRIGGERS) or ""}
            )
        ]
        action = Action(name, target, {"data": "", **fields, "name": name}, is_to_owner=True)
        for guard in self._ready(triggers, action, parent.history, parent.guards.spent):
            if guard.history.payer and guard.history.payer.author is None:
                parent.pay(_STEPS_PER_GUARD + len(parent.view.writes))
            if isinstance(loaded := guard.loaded, Problem):
                parent.outgoing += refusal_notices(guard.history, loaded, None)
            error = loaded if isinstance(loaded, Problem) else self._play(parent, guard, loaded)
            if error:
                parent.guards.after_commit.append(partial(self._log, guard, error))
                if _refusal(guard, error):
                    return True
        return False

    def _play(self, parent: Slice, guard: _Ready, loaded: LoadedProgram) -> Problem | None:
        """Play a guard in a child slice, and hand what it leaves to the parent."""
        engine, history, work = self._engine, guard.history, Stopwatch(self._adapter.now)
        child, rules = parent.child(loaded, history), loaded.request.confinement
        error = engine.play_only(child)[0].error
        said = self._said(child) if rules else None
        if said and not error and not said.add(child.outgoing):
            error = Problem("limit", breach(child.limits, "lines_at_once").message)
        if error:
            child.fail(error)
            child.outgoing += refusal_notices(history, error, rules)
            if said:
                child.outgoing[:] = filter(said.add_one, child.outgoing)
        for item in child.outgoing:
            if isinstance(item, Act) and item.name == FIRE and not item.arguments[3:]:
                # The event's TARGET is the guard's owner, and not the parent's caller.
                item = item._replace(arguments=[*item.arguments, encode(history.caller)])
            parent.outgoing.append(item)
        parent.debugged += child.debugged
        if not error:
            parent.assigned |= child.assigned
        steps = child.budget.steps_of_slice() + child.odds_steps
        self._charge(history, steps, work, parent.guards.spent)
        # A confined guard is charged to its author, or it could make the parent run out of steps.
        parent.pay(0 if rules else steps)
        return error

    def _said(self, child: Slice) -> Said:
        """One count of speech for all of an author's guards in this commit."""
        payer, guards, speech = child.history.payer, child.guards, self._engine.speech
        assert payer
        if payer.author not in guards.said:
            guards.said[payer.author] = said = Said(speech, payer, child.limits)
            guards.after_commit.append(partial(speech.charge, said))
        return guards.said[payer.author]


class _Now(Context):
    """Reads the host directly, to check a confinement outside any run."""

    def observe(
        self, name: str, read: Callable[..., object], *arguments: object, steady: bool = False
    ) -> Value:
        return read(*arguments)


def _refusal(guard: _Ready, error: Problem) -> str | None:
    """The text with which a guard that stopped refuses the action, if it has the right to."""
    if guard.history.asking and guard.history.asking.may_refuse:
        return refusal_text(error)
    if error.kind == "refused":
        log.warning("%s may not refuse this. It needs write for gs.actions.EVENT.", guard.trigger)
    return None
