"""`runtime.log`: searching the log, tracing a past run, and undoing one.

An undo takes back each key's writes from last to first. If the key still holds what the run wrote,
it gets its old value back. If it has changed since, an addition is subtracted, and a table gets
back only the entries that the run changed. A key is undone completely or left as it is.
"""

import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from typing import NamedTuple

from gsruntime.play import rearranging
from gsruntime.play.engine import Engine
from gsruntime.play.recorder import (
    Body,
    Change,
    SliceRecord,
    Write,
    body_of,
    record_of,
)
from gsruntime.play.results import TraceLine, script_name
from gsruntime.values.convert import in_range, parse_integer
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import counted, loosely, one_line, quoted
from gsruntime.world.keys import INVENTORY, SPAWNED, Changes, key_text, parsed, shape_of
from gsruntime.world.layout import Layout
from gsruntime.world.stores import LogEntry
from gsruntime.world.synchronous import finished

_CHANGED = "It has changed since."
_SPENT = "What the run gave has been spent."


def without(writes: Sequence[Write], value: str | None) -> str | None:
    """What a key would hold without these writes. Raises Fault if they cannot be undone."""
    for write in reversed(writes):
        if write.how == "cut":
            raise Fault("Its value was too large for the log.")
        value = write.old if value == write.new else _merged(write, value)
    return value


def _merged(write: Write, value: str | None) -> str:
    if value is None or write.new is None:
        raise Fault(_CHANGED)
    before = write.default if write.old is None else write.old
    shape = shape_of(write.key)
    if shape is dict:
        return _merged_table(write.key, before or "{}", write.new, value)
    old, new, now = map(parse_integer, (before or "0", write.new, value))
    if old is None or new is None or now is None or not (shape is int or write.how == "add"):
        raise Fault(_CHANGED)
    result = in_range(now - (new - old))
    if shape is int and result < min(0, old):
        raise Fault(_SPENT)
    return str(result)


def _merged_table(key: str, *texts: str) -> str:
    tables = [parsed(text, dict) for text in texts]
    if None in tables:
        raise Fault(_CHANGED)
    spellings = {name.casefold(): name for table in tables for name in table}
    folded = [{name.casefold(): n for name, n in table.items()} for table in tables]
    merged = {}
    for name in sorted(spellings):
        old, new, now = (table.get(name, 0) for table in folded)
        if key.casefold().startswith(INVENTORY):
            if now < new - old:
                raise Fault(_SPENT)
        elif new not in (old, now):
            raise Fault(_CHANGED)
        if count := in_range(now - (new - old)):
            merged[spellings[name]] = count
    return key_text(merged)


_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_EVER = -1e18


class ScriptTotals(NamedTuple):
    """What one script has used. `failures` counts the runs that ended with an error."""

    script: str
    runs: int
    seconds: float
    steps: int
    failures: int

    def __str__(self) -> str:
        used = f"{counted(self.runs, 'run')}, {self.seconds:.3f} s"
        return one_line(f"{self.script}: {used}, {counted(self.failures, 'failure')}")


class Left(NamedTuple):
    """A key that an undo left alone: the run's change, the value `now`, and the reason."""

    character: Character
    key: str
    old: str | None
    new: str | None
    now: str | None
    reason: str

    def __str__(self) -> str:
        return f"{Change(*self[:4])}. {self.reason}"


class Undone(NamedTuple):
    """The result of an undo: the changes that it made, and the keys that it left alone."""

    undone: tuple[Change, ...]
    left: tuple[Left, ...]


def _is(character: Character, who: Character | str) -> bool:
    return loosely(character.name) == loosely(who) if isinstance(who, str) else character == who


class RunLog:
    """What has run in the last 7 days. `since` is a Unix time, or an age such as `"30m"`."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._adapter, self._store = engine, engine.adapter, engine.recorder.store
        self._undoing = nullcontext() if engine.recorder.is_hosts else threading.RLock()

    def _entries(self, run: str | None, since: float | str | None = None) -> Iterator[LogEntry]:
        if isinstance(since, str):
            if not (age := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw])", since.lower())):
                raise InputError(f"{quoted(since)} is not an age, such as 90s, 30m, 2h or 1d.")
            since = self._adapter.now() - float(age[1]) * _UNITS[age[2]]
        if run is not None and not (run.isascii() and run.isalnum()):
            return iter(())
        return iter(self._store.entries(run, _EVER if since is None else since))

    def slices(
        self,
        *,
        run: str | None = None,
        failed: bool = False,
        since: float | str | None = None,
        who: Character | str | None = None,
        key: str | None = None,
        script: str | None = None,
        scripts: Collection[str] | None = None,
        most: int | None = None,
    ) -> list[SliceRecord]:
        """Return the last `most` matching records, oldest first.

        `who` matches the run's caller, or a character whose key it changed. With `key` too, that
        character's key must have changed. `scripts` keeps only scripts with exactly those names.
        """

        def matches(record: SliceRecord) -> bool:
            if failed and not record.error:
                return False
            if script and script_name(script).casefold() != record.script.casefold():
                return False
            # An undo is recorded under the name undo, which a script may also have.
            if scripts is not None and (record.script not in scripts or record.status == "undo"):
                return False
            changes = [x for x in record.changes if who is None or _is(x.character, who)]
            if key is not None:
                return any(each.key.casefold() == key.casefold() for each in changes)
            return who is None or bool(changes) or _is(record.caller, who)

        with self._adapter.reading():
            found = filter(matches, map(record_of, self._entries(run, since)))
            return list(islice(found, most and max(most, 0)))[::-1]

    def top(self, *, since: float | str | None = None) -> list[ScriptTotals]:
        """Each script's totals, with the one that took the most time first."""
        totals: dict[str, ScriptTotals] = {}
        seen: set[str] = set()
        with self._adapter.reading():
            for entry in self._entries(None, since):
                if (body := body_of(entry)).status != "undo":
                    _, runs, seconds, steps, failures = totals.get(body.script, ("", 0, 0.0, 0, 0))
                    totals[body.script] = ScriptTotals(
                        body.script,
                        runs + (entry.run not in seen),
                        seconds + body.microseconds / 1e6,
                        steps + body.steps,
                        failures + bool(body.error),
                    )
                    seen.add(entry.run)
        return sorted(totals.values(), key=lambda row: -row.seconds)

    def _whole(self, run_id: str) -> tuple[str, list[Body]]:
        """A run's program, and its records from the first on."""
        entries = list(self._entries(run_id))[::-1]
        if not entries:
            raise InputError(f"The log has no run {quoted(run_id)}.")
        bodies = list(map(body_of, entries))
        expected: int | None = 0
        for at, body in enumerate(bodies):
            is_late = at == 0 and body.start is None and body.journal is not None
            is_gap = expected is not None and body.offset != expected
            if is_late or (is_gap and (at == 0 or body.offset is not None)):
                raise InputError(f"The log holds only a part of run {run_id}.")
            expected = None if body.journal is None else (body.offset or 0) + len(body.journal)
        return entries[0].program, bodies

    def trace(self, run_id: str) -> list[TraceLine]:
        """Replay a run line by line, with the script as it was then. It changes nothing."""
        with self._adapter.reading():
            program, bodies = self._whole(run_id)
            sources = self._store.sources(program)
        if any(body.journal is None and body.offset is not None for body in bodies):
            raise InputError(f"Run {run_id} rolled and read more than the log keeps for a trace.")
        if sources is None:
            raise InputError(f"The log no longer holds the script of run {run_id}.")
        loaded = self._engine.programs.restore(program, lambda: sources)
        played = [body for body in bodies if body.status != "undo"]
        from gsruntime.play import tracer

        return tracer.trace(self._adapter, loaded, run_id, played)

    def undo(self, run_id: str, *, by: Character = WORLD) -> Undone:
        """Reverse a run's changes. Raises InputError if it is waiting or is already undone.

        What the run added to a number is subtracted. Any other key is restored, unless it has
        changed again since the run.
        """
        # A log in memory hears of an undo after its commit, so a second must wait for that.
        with self._undoing:
            return self._undo(run_id, by)

    def _undo(self, run_id: str, by: Character) -> Undone:
        adapter, recorder = self._adapter, self._engine.recorder
        with self._adapter.transaction():
            by_key, placings = self._writes(run_id)
            moves, stuck = rearranging.reversal(adapter, placings)
            for who, key, _, place in moves:
                if key == SPAWNED:
                    Layout(adapter).spawning.spawn_character(who, None, place or "")
            # The keys of one that the run spawned go with it.
            new = {each.id for each in placings if each.key == SPAWNED}
            back = {each.character for each in moves if each.key == SPAWNED}
            keys = self._undone([each for each in by_key if each[0].id not in new], back)
            left = tuple(Left(*change, now, reason) for change, now, reason in stuck)
            result = Undone((*moves, *keys.undone), left + keys.left)
            if not result.undone:
                return result
            changes: dict[Character, dict[str, str | None]] = {}
            for character, key, _, value in keys.undone:
                changes.setdefault(character, {})[key] = value
            commit: Callable[[Changes], object] = self._adapter.host.commit
            finished("The host's commit", commit(changes) if changes else None)
            rearranging.move_and_destroy(adapter, moves)
            told, ended = rearranging.settle_runs(adapter, recorder, moves, run_id)
            to_send = self._engine.outbox.store(told)
            writes = [(x.character.id, x.character.name, *x[1:]) for x in result.undone]
            pending = recorder.note(run_id, Body("undo", "undo", by.id, by.name, writes=writes))
        for record in (*ended, pending):
            recorder.committed(record)
        self._engine.outbox.send(to_send)
        return result

    def _writes(self, run_id: str) -> tuple[list[list[Write]], list[Write]]:
        """For each key, the run's writes in order. Then its changes of place."""
        if self._engine.stored(run_id):
            raise InputError(f"Run {run_id} still waits. Cancel it first, and then undo it.")
        _, bodies = self._whole(run_id)
        if any(body.status == "undo" for body in bodies):
            raise InputError(f"Run {run_id} has already been undone.")
        if bodies[-1].status == "waiting" or any(body.omitted for body in bodies):
            raise InputError(f"The log holds only a part of run {run_id}.")
        by_key: dict[tuple[str, str], list[Write]] = {}
        writes = [Write(*each) for body in bodies for each in body.writes]
        for write in writes:
            if write.how != rearranging.HOW:
                by_key.setdefault((write.id, write.key.casefold()), []).append(write)
        return list(by_key.values()), [each for each in writes if each.how == rearranging.HOW]

    def _undone(self, by_key: list[list[Write]], back: Collection[Character]) -> Undone:
        """Those who are `back` were destroyed, and the host may have given them keys afresh."""
        undone, left = [], []
        for writes in by_key:
            (character, key, old, _), now = writes[0].change, None
            try:
                if character != WORLD and not self._adapter.host.find(id=character.id):
                    raise Fault(f"{character} is no longer in the game.")
                now = self._adapter.keys(character).value(key.casefold())
                if (value := without(writes, None if character in back else now)) != now:
                    undone.append(Change(character, key, now, value))
            except Fault as fault:
                left.append(Left(character, key, old, writes[-1].new, now, fault.message))
        return Undone(tuple(undone), tuple(left))
