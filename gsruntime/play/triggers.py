"""`runtime.triggers`: attaching scripts to events, and firing the host's own."""

from collections.abc import Callable, Sequence

from gsruntime.language.loading.programs import checked_character
from gsruntime.play import causes, formats, groups, quotas
from gsruntime.play.engine import Engine
from gsruntime.play.firings import Firings, load_triggered
from gsruntime.play.log.recorder import Pending
from gsruntime.play.notices import notices
from gsruntime.play.results import Run
from gsruntime.values.errors import Fault, InputError, Problem, UnreadableRun
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.limits import Meter
from gsruntime.values.plain import encode, from_python
from gsruntime.values.text import quoted
from gsruntime.world import pending
from gsruntime.world.confinement import Confinement
from gsruntime.world.messages import Message
from gsruntime.world.reserved import TRIGGERS
from gsruntime.world.synchronous import finished
from gsruntime.world.triggers import (
    CHANGE,
    EVERY,
    Trigger,
    check_script_name,
    check_watched_key,
    checked_event,
    identity,
    period,
    triggers_in,
    triggers_text,
    with_trigger,
)


class Triggers:
    """Scripts that run on events. An owner is any character, or `WORLD`."""

    def __init__(self, engine: Engine, firings: Firings) -> None:
        self._engine, self._adapter, self._firings = engine, engine.adapter, firings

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
        """Attaching it again replaces only its `confinement` and `by`.

        With `check`, a script that this runtime cannot find or compile is refused.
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
        """Remove those that match, with their timers and waiting runs. Gives how many."""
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
        """Gives a notice for each who was being asked, and the log's records."""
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
                quotas.release(runs, row)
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
    ) -> list[Run]:
        """Start the owner's triggers on this event. Gives their runs and those they caused."""
        target = None if target is None else checked_character(target)
        return self._fire([checked_character(owner)], event, target, data, context)

    def fire_near(
        self, character: Character, event: str, data: object = None, context: str = ""
    ) -> list[Run]:
        """As `fire`, for everyone else in the character's place, with the character as TARGET."""
        near = self._adapter.near(checked_character(character))
        return self._fire(near, event, character, data, context)

    def _fire(
        self,
        owners: Sequence[Character],
        event: str,
        target: Character | None,
        data: object,
        context: str,
    ) -> list[Run]:
        adapter, name = self._adapter, checked_event(event)
        if name.partition(" ")[0] in (CHANGE, EVERY):
            raise InputError(f"Only the runtime fires {quoted(name)}.")
        try:
            value = from_python(Meter(self._engine.limits), "" if data is None else data)
        except Fault as fault:
            raise InputError(f"Cannot pass the event's data. {fault.message}") from None
        # Most events have no listener, and then need no transaction.
        if not (owners := [each for each in owners if causes.listening(adapter, each, name)]):
            return []
        fields = {"name": name, "data": encode(value)}
        with adapter.transaction():
            triggers = (x for owner in owners for x in causes.listening(adapter, owner, name))
            found = [causes.Match(trigger, target, fields) for trigger in triggers]
            rows = causes.store_for_host(adapter, found, context)
        return list(self._firings.start_all(rows, paced=True))
