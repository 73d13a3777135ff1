"""`runtime.triggers`, and the code that starts each queued trigger exactly once.

A firing is saved by the commit that causes it (see `trigger_queue.py`). It is removed by the commit
of its run's first slice, which first checks that it is still there. So any number of processes may
try to start it, and a crash at any point leaves either the firing or its slice.

The process that saved a firing tries to start it at once, and each `tick` starts any that are left.
A timer's next turn is saved by the commit that removes the current one.
"""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from gsruntime.language.loading.programs import LoadedProgram, ProgramCache, checked_character
from gsruntime.play import effects, fairness, formats, groups, trigger_queue
from gsruntime.play.before import Action, Guards, Verdict
from gsruntime.play.engine import Engine
from gsruntime.play.fairness import Stopwatch, TimeAccounts
from gsruntime.play.journal import History
from gsruntime.play.notices import notices
from gsruntime.play.recorder import Body, Pending, failure
from gsruntime.play.results import Run
from gsruntime.play.trigger_loading import author_of, load_triggered, most_steps, overspent
from gsruntime.play.waiting import cancel
from gsruntime.values.errors import (
    AnswerError,
    Fault,
    GSError,
    InputError,
    NeedsOtherRuntime,
    Problem,
    ScriptError,
    UnreadableRun,
)
from gsruntime.values.kinds import WORLD, Character, Value
from gsruntime.values.limits import Meter
from gsruntime.values.plain import decoded, encode, from_python, to_python
from gsruntime.world import pending
from gsruntime.world.confinement import Confinement
from gsruntime.world.effects import is_of_effect
from gsruntime.world.keys import TRIGGERS
from gsruntime.world.messages import Message
from gsruntime.world.pending import Firing, Payer
from gsruntime.world.stores import StoredRun
from gsruntime.world.synchronous import finished
from gsruntime.world.triggers import (
    Trigger,
    check_script_name,
    check_watched_key,
    checked_event,
    checked_host_event,
    identity,
    period,
    triggers_in,
    triggers_text,
    with_trigger,
)

log = logging.getLogger("gsruntime")

# If this process lacks a trigger's script, it leaves the firing this long for one that has it.
PATIENCE_SECONDS = 60


class _Taken(AnswerError):
    """Another process started the firing, or its trigger was detached."""


def _payer(firing: Firing, trigger: Trigger, is_confined: bool) -> Payer:
    """Whoever caused the event pays. If nobody did, a confined trigger's author, or the owner."""
    author = author_of(trigger).id if is_confined else None
    name = f"{trigger.owner.id} {identity(trigger)}"
    return Payer(firing.caused_by or author or trigger.owner.id, author, name)


def _stored_plain(data: Any) -> Any:
    """Each field of an EVENT is stored by itself, with any records that it needs."""
    if type(data) is dict and "Map" in data:
        return {key: to_python(decoded(value)) for key, value in data["Map"].items()}
    return decoded(data)


def load_stored(
    programs: ProgramCache, trigger: Trigger, variables: dict[str, Any]
) -> tuple[LoadedProgram, list[Value]]:
    """As `load_triggered`, for variables in the form that a firing stores."""
    confinement = trigger.confinement or programs.confinement_of(trigger.script)
    plain = {name: _stored_plain(data) for name, data in variables.items()}
    return load_triggered(programs, trigger._replace(confinement=confinement), plain)


def _may_load_elsewhere(error: InputError | ScriptError) -> bool:
    """Whether the error is a missing script or name, which another process may have."""
    return isinstance(error, InputError) or any(
        each.code in ("unknown name", "unknown command") for each in error.problems
    )


class TriggerStarter:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._adapter = engine, engine.adapter
        self.accounts = TimeAccounts(self._adapter.now)
        engine.start_caused = self.start_all

    def start_all(self, rows: Iterable[StoredRun], *, paced: bool = False) -> tuple[Run, ...]:
        """Start these firings, and then those that they cause. It logs errors and never raises.

        `paced` is for a host's events, which no typed command pays for. Confined triggers are then
        charged to their payers, and are left for a later tick while their payer must rest.
        """
        queue, runs, spent = deque(rows), [], Counter[str]()
        while queue:
            row = queue.popleft()
            try:
                run = (self._start_paced if paced else self._start)(row, spent)
            except Exception as error:
                trace = None if isinstance(error, GSError) else error
                log.warning("A trigger is left for the next tick. %s", error, exc_info=trace)
                continue
            if run:
                runs.append(run)
                queue += run._caused
        return tuple(runs)

    def _start_paced(self, row: StoredRun, spent: Counter[str]) -> Run | None:
        if (payer := self.payer_of(row)).author is None:
            return self._start(row, spent)
        if self.accounts.rest(payer):
            return None
        work = Stopwatch(self._adapter.now)
        try:
            return self._start(row, spent)
        finally:
            self.accounts.charge(payer, work.processor_seconds())

    def payer_of(self, row: StoredRun) -> Payer:
        """Who pays for a due row. A row that starts no script has a payer with an empty id."""
        if (firing := pending.read(row)) and (trigger := self._trigger(firing)):
            return _payer(firing, trigger, bool(trigger.confinement))
        return Payer("")

    def take_up(self, row: StoredRun) -> Run | None:
        """Handle a due firing or tally. Return None if there was nothing to play."""
        if pending.is_tally(row):
            with self._adapter.transaction():
                trigger_queue.review_tally(self._adapter, row)
            return None
        if run := self._start(row, Counter()):
            run.triggered = self.start_all(run._caused)
        return run

    def _start(self, row: StoredRun, spent: Counter[str]) -> Run | None:
        """`spent` has the steps that each author's confined triggers have taken."""
        firing = pending.read(row)
        try:
            if not (firing and (trigger := self._trigger(firing))):
                self._discard(row)
            elif row.deadline == pending.UNSET and period(trigger):
                with self._adapter.transaction():
                    self._claim(row, trigger)
            elif not trigger.confinement:
                return self._play(row, firing, trigger)
            elif spent[author_of(trigger).id] > (
                most := most_steps(self._engine, trigger.confinement)
            ):
                return self._fail(row, firing, trigger, ScriptError(overspent(trigger, most)))
            else:
                run = self._play(row, firing, trigger)
                spent[author_of(trigger).id] += run._steps
                return run
        except _Taken:
            pass
        return None

    def _trigger(self, firing: Firing) -> Trigger | None:
        adapter = self._adapter
        if owner := WORLD if firing.owner == WORLD else adapter.host.find(id=firing.owner.id):
            if is_of_effect(name := firing.cause.trigger):
                found = effects.trigger_of(adapter, owner, firing)
            else:
                attached = triggers_in(owner, adapter.keys(owner))
                found = next((each for each in attached if identity(each) == name), None)
            if found:
                of_script = self._engine.programs.confinement_of
                return found._replace(confinement=found.confinement or of_script(found.script))
        return None

    def _discard(self, row: StoredRun) -> None:
        """Drop a firing that is damaged, or whose trigger or owner no longer exists."""
        with self._adapter.transaction():
            self._remove(row)
        if not pending.read(row):
            log.error("The stored trigger %s was damaged, and is dropped", row.id)

    def _check(self, row: StoredRun) -> None:
        if not self._adapter.runs.load(row.id):
            raise _Taken(row.id)

    def _remove(self, row: StoredRun) -> None:
        self._check(row)
        self._adapter.runs.remove(row.id)

    def _claim(self, row: StoredRun, trigger: Trigger) -> list[StoredRun]:
        """Remove a firing, and queue a timer's or an effect's next. Return that if it is due."""
        self._remove(row)
        if is_of_effect(identity(trigger)) and (firing := pending.read(row)):
            return effects.save_next(self._adapter, firing)
        if seconds := period(trigger):
            now, due = self._adapter.now(), row.deadline + seconds
            is_in_step = due > now and row.deadline != pending.UNSET
            pending.save_timer(self._adapter.runs, trigger, due if is_in_step else now + seconds)
        return []

    def _play(self, row: StoredRun, firing: Firing, trigger: Trigger) -> Run:
        variables = {name: _stored_plain(data) for name, data in firing.variables.items()}
        try:
            loaded, inputs = load_triggered(self._engine.programs, trigger, variables)
        except (InputError, ScriptError) as error:
            return self._fail(row, firing, trigger, error)
        history = History(firing.run, trigger.owner, inputs, firing.context, firing.seed)
        history.cause = firing.cause
        history.payer = payer = _payer(firing, trigger, bool(loaded.request.confinement))
        claim = trigger_queue.Claim(partial(self._check, row), partial(self._claim, row, trigger))
        run = self._engine.advance(loaded, history, None, claim=claim)
        if run.prompt and fairness.is_trusted_trigger(payer):
            for run_id in fairness.make_room(self._adapter, payer, loaded.environment.limits):
                log.error("%s has too many runs waiting, so %s is cancelled", trigger, run_id)
                cancel(self._engine, run_id)
        return run

    def _fail(
        self, row: StoredRun, firing: Firing, trigger: Trigger, error: InputError | ScriptError
    ) -> Run:
        now, run = self._adapter.now(), Run(firing.run)
        run.error = (
            error.problem if isinstance(error, ScriptError) else Problem("runtime", str(error))
        )
        if _may_load_elsewhere(error):
            if firing.missed is None:
                with self._adapter.transaction():
                    self._remove(row)
                    pending.save(self._adapter.runs, firing._replace(missed=now), row.deadline)
            if firing.missed is None or now < firing.missed + PATIENCE_SECONDS:
                reason = run.error.summary if run.error.file else run.error.message
                raise NeedsOtherRuntime(f"This process cannot start {trigger}. {reason}")
        owner, recorder = trigger.owner, self._engine.recorder
        body = Body("failed", trigger.script, owner.id, owner.name, error=failure(run.error))
        with self._adapter.transaction():
            run._caused = self._claim(row, trigger)
            logged = recorder.note(run.id, body)
        recorder.committed(logged, run.error)
        return run


class Triggers:
    """Scripts that run on events. An owner is any character, or `WORLD`."""

    def __init__(self, engine: Engine, firings: TriggerStarter) -> None:
        self._engine, self._adapter, self._firings = engine, engine.adapter, firings
        self._guards = Guards(engine, firings.accounts)

    def _may_refuse(self, guard: Trigger, action: str, target: Character) -> bool:
        """For odds: whether a `before` trigger has the right to refuse what a script asks for."""
        rules = self._engine.programs.confinement_of(guard.script, guard.confinement)
        return self._guards.may_refuse(guard, rules, Action(action, target, {}, True))

    def of(self, owner: Character) -> list[Trigger]:
        """The owner's triggers, in the order that they start."""
        return list(triggers_in(checked_character(owner), self._adapter.keys(owner)))

    def attach(
        self,
        owner: Character,
        script_name: str,
        on: str = "say",
        *,
        confinement: Confinement | None = None,
        by: Character | None = None,
        check: bool = True,
    ) -> Trigger:
        """Attach a script to the owner, to run `on` an event.

        Attaching the same script and event again replaces only its `confinement` and `by`. With
        `check`, a script that this runtime cannot find or compile is refused.
        """
        check_script_name(script_name)
        if not isinstance(confinement, Confinement | None):
            raise InputError(f"confinement takes a Confinement, not {confinement!r}.")
        by = None if by is None else checked_character(by)
        trigger = Trigger(checked_character(owner), script_name, checked_event(on), confinement, by)
        check_watched_key(trigger, self._engine.programs.confinement_of(script_name, confinement))
        if check:
            load_triggered(self._engine.programs, trigger, {"EVENT": {}})
        adapter = self._adapter
        with adapter.transaction():
            if owner != WORLD and not adapter.host.find(id=owner.id):
                raise InputError(f"{owner} is not in the game.")
            self._write(owner, with_trigger(self.of(owner), trigger))
            if trigger not in self.of(owner):
                raise InputError(
                    f"For triggers, the host's commit must keep the key {TRIGGERS}, and its keys"
                    " must give that back."
                )
            if seconds := period(trigger):
                firings = filter(None, map(pending.read, pending.of_owner(adapter.runs, owner)))
                if identity(trigger) not in (each.cause.trigger for each in firings):
                    pending.save_timer(adapter.runs, trigger, adapter.now() + seconds)
        return trigger

    def _write(self, owner: Character, triggers: Sequence[Trigger]) -> None:
        commit: Callable[..., object] = self._adapter.host.commit
        finished("The host's commit", commit({owner: {TRIGGERS: triggers_text(triggers)}}))

    def detach(self, owner: Character, script: str | None = None, on: str | None = None) -> int:
        """Remove the matching triggers, with their timers and waiting runs. Return how many."""
        event = None if on is None else checked_event(on).casefold()
        adapter, outbox = self._adapter, self._engine.outbox
        with adapter.transaction():
            present = self.of(owner)
            gone = {
                identity(each)
                for each in present
                if script in (None, each.script) and event in (None, each.on.casefold())
            }
            if not gone:
                return 0
            self._write(owner, [each for each in present if identity(each) not in gone])
            for row in pending.of_owner(adapter.runs, owner):
                if (firing := pending.read(row)) and firing.cause.trigger in gone:
                    adapter.runs.remove(row.id)
            told, logged = self._end_runs(owner, gone)
            to_send = outbox.store(told)
        for each in logged:
            self._engine.recorder.committed(each)
        outbox.send(to_send)
        return len(gone)

    def _end_runs(self, owner: Character, gone: set[str]) -> tuple[list[Message], list[Pending]]:
        """Cancel the triggers' waiting runs. Return the notices to send and the log's records."""
        runs, told, logged = self._adapter.runs, list[Message](), list[Pending]()
        error = Problem("runtime", f"The script that {owner} started was cancelled.")
        for row in runs.started_by(owner.id):
            if formats.is_member(row):
                continue
            try:
                history, prompt = formats.restore(row)
            except UnreadableRun:
                continue
            if history.cause and history.cause.trigger in gone:
                logged.append(self._engine.recorder.ending(row, owner, "cancelled", error))
                for each in (*groups.member_rows(runs, row), row):
                    runs.remove(each.id)
                fairness.release(runs, row)
                asked = [each.to for each in groups.open_prompts(history.members) or [prompt]]
                told += notices(row.id, prompt.context, filter(None, asked), error.message)
        return told, logged

    def fire(
        self,
        owner: Character,
        event: str,
        *,
        target: Character | None = None,
        data: object = None,
        context: str = "",
        fields: Mapping[str, str | int] | None = None,
    ) -> list[Run]:
        """Start the owner's triggers for this event. Return their runs and those they caused.

        `fields` are further entries of EVENT, such as `direction`.
        """
        return self._fire(
            [checked_character(owner)], self._action(event, target, data, fields), context
        )

    def fire_near(
        self,
        character: Character,
        event: str,
        data: object = None,
        context: str = "",
        *,
        fields: Mapping[str, str | int] | None = None,
    ) -> list[Run]:
        """As `fire`, for everyone else in the character's place, with the character as TARGET."""
        near = self._adapter.near(checked_character(character))
        return self._fire(near, self._action(event, character, data, fields), context)

    def before(
        self,
        owner: Character,
        event: str,
        *,
        target: Character | None = None,
        data: object = None,
        context: str = "",
        fields: Mapping[str, str | int] | None = None,
    ) -> Verdict:
        """Run the owner's `before` triggers, to ask whether the target may take an action.

        If a trigger refuses, the target is sent its reason, and you should stop the action.
        """
        action = self._action(event, target, data, fields)._replace(is_to_owner=True)
        return self._ask([checked_character(owner)], action, context)

    def before_all(
        self,
        owners: Iterable[Character],
        event: str,
        *,
        target: Character | None = None,
        data: object = None,
        context: str = "",
        fields: Mapping[str, str | int] | None = None,
    ) -> Verdict:
        """As `before`, for several onlookers, such as those in a place that the target enters."""
        action = self._action(event, target, data, fields)
        return self._ask([*map(checked_character, owners)], action, context)

    def before_near(
        self,
        character: Character,
        event: str,
        data: object = None,
        context: str = "",
        *,
        fields: Mapping[str, str | int] | None = None,
        also: Iterable[Character] = (),
    ) -> Verdict:
        """As `before_all`, for everyone else in the character's place, and those in `also`."""
        owners = dict.fromkeys([*self._adapter.near(checked_character(character)), *also])
        return self.before_all(
            owners, event, target=character, data=data, context=context, fields=fields
        )

    def _action(
        self,
        event: str,
        target: Character | None,
        data: object,
        fields: Mapping[str, str | int] | None,
    ) -> Action:
        name = checked_host_event(event)
        try:
            value = from_python(Meter(self._engine.limits), "" if data is None else data)
        except Fault as fault:
            raise InputError(f"Cannot pass the event's data. {fault.message}") from None
        if not all(type(k) is str and type(v) in (str, int) for k, v in (fields or {}).items()):
            raise InputError(f"An event's fields must be text or whole numbers, unlike {fields!r}.")
        target = None if target is None else checked_character(target)
        return Action(name, target, {**(fields or {}), "name": name, "data": value})

    def _ask(self, owners: Sequence[Character], action: Action, context: str) -> Verdict:
        event = {**action.event, "data": to_python(action.event["data"])}
        return self._guards.ask(owners, action._replace(event=event), context)

    def _fire(self, owners: Sequence[Character], action: Action, context: str) -> list[Run]:
        adapter, data = self._adapter, action.event["data"]
        listening = partial(trigger_queue.listening, adapter, name=action.name, data=data)
        # Most events have no listener, and then need no transaction.
        if not (owners := [each for each in owners if listening(each)]):
            return []
        event = {**action.event, "data": encode(data)}
        with adapter.transaction():
            triggers = (x for owner in owners for x in listening(owner))
            found = [trigger_queue.Match(trigger, action.target, event) for trigger in triggers]
            rows = trigger_queue.store_for_host(adapter, found, context)
        return list(self._firings.start_all(rows, paced=True))
