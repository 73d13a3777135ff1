"""The log's record of a slice: its public types, its stored form, and the writer.

A record is written in its slice's transaction. If the host has no `log`, records are kept in
memory. Memory cannot be rolled back, so they are then written after the commit.

A stored body is a JSON list of the fields of `Body`. It holds only the journal entries that its own
slice added, so a run's records together hold the journal once.
"""

import json
import logging
import marshal
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from gsruntime.play.results import Change as Change
from gsruntime.play.results import Run, script_name
from gsruntime.play.slice import Slice
from gsruntime.values.errors import Problem, StorageError
from gsruntime.values.kinds import Character
from gsruntime.values.plain import encode
from gsruntime.values.source import Source
from gsruntime.values.text import one_line, shorten
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import TRIGGERS, Changes
from gsruntime.world.messages import dumps
from gsruntime.world.stores import KEPT_SECONDS, LogEntry, LogStore, MemoryLog, StoredRun, unpacked
from gsruntime.world.synchronous import refuse_async

RECORD_BYTES = 256 * 2**10
# Later versions of marshal share repeated strings. With this one, the JSON is at most 6 times as
# long as the marshalled data.
_MARSHAL_VERSION = 2
_MOST_PACKED_BYTES = RECORD_BYTES // 6
# Reads cost steps by their length, so a slice of few steps cannot have a journal that is too large.
_STEPS_OF_A_SMALL_JOURNAL = 1_000
_LONGEST_MESSAGE = 500
_LONGEST_CUT_VALUE = 20

Status = Literal["done", "waiting", "failed", "timed out", "cancelled", "undo"]


class Failure(NamedTuple):
    """What the log keeps of a `Problem`."""

    kind: str
    message: str
    file: str | None
    line: int | None
    column: int | None
    hint: str | None

    def __str__(self) -> str:
        return one_line((f"{self.file}:{self.line}: " if self.file else "") + self.message)


class SliceRecord(NamedTuple):
    """The log's record of one slice, or of a run's time-out, cancellation or undo.

    `at` is a Unix time. `cut` means that the changes were too large to keep whole.
    """

    run: str
    script: str
    caller: Character
    at: float
    steps: int
    seconds: float
    error: Failure | None
    changes: tuple[Change, ...]
    status: Status
    cut: bool


class Write(NamedTuple):
    """A stored change. `how` is set, add, cut or place. `default` applied if `old` is None."""

    id: str
    name: str
    key: str
    old: str | None
    new: str | None
    how: str = "set"
    default: str | None = None

    @property
    def change(self) -> Change:
        return Change(Character(self.id, self.name), self.key, self.old, self.new)


class Body(NamedTuple):
    """`journal` starts at `offset` in the run's, and is None if it was too large to keep.

    A first slice has the run's inputs as its `start`. `omitted` counts lost writes.
    """

    status: Status
    script: str
    caller_id: str
    caller_name: str
    steps: int = 0
    microseconds: int = 0
    error: Sequence[Any] | None = None
    writes: Sequence[Sequence[Any]] = ()
    offset: int | None = None
    journal: Sequence[Any] | None = None
    start: Sequence[Any] | None = None
    omitted: int = 0


def failure(problem: Problem) -> Failure:
    file, hint = (x and shorten(x, _LONGEST_MESSAGE) for x in (problem.file, problem.hint))
    message = shorten(problem.message, _LONGEST_MESSAGE)
    return Failure(problem.kind, message, file, problem.line, problem.column, hint)


def written(fields: tuple[Any, ...]) -> str:
    """The text of a `Body`. One that is too large loses its journal, then its largest values."""
    if len(text := dumps(fields)) <= RECORD_BYTES:
        return text
    body = Body(*fields)._replace(journal=None, start=None)
    if len(text := dumps(body)) <= RECORD_BYTES:
        return text
    room = RECORD_BYTES - len(dumps(body._replace(writes=(), omitted=len(body.writes))))
    kept: list[Write] = []
    for write in sorted((Write(*x) for x in body.writes), key=lambda x: len(dumps(x))):
        if len(dumps(write)) > room - RECORD_BYTES // 4:
            old, new = (x and shorten(x, _LONGEST_CUT_VALUE) for x in (write.old, write.new))
            write = write._replace(old=old, new=new, how="cut", default=None)
        if (room := room - len(dumps(write)) - 1) >= 0:
            kept.append(write)
    return dumps(body._replace(writes=kept, omitted=len(body.writes) - len(kept)))


def body_of(entry: LogEntry) -> Body:
    try:
        return Body(*json.loads(entry.body))
    except (ValueError, TypeError):
        raise StorageError(f"The log's record of run {entry.run} is damaged.") from None


def record_of(entry: LogEntry) -> SliceRecord:
    body = body_of(entry)
    writes = [Write(*each) for each in body.writes]
    return SliceRecord(
        entry.run,
        body.script,
        Character(body.caller_id, body.caller_name),
        entry.at,
        body.steps,
        body.microseconds / 1e6,
        Failure(*body.error) if body.error else None,
        tuple(each.change for each in writes),
        body.status,
        bool(body.omitted) or any(each.how == "cut" for each in writes),
    )


log = logging.getLogger("gsruntime.runs")
# The caller has the error too, so a program that has not set up logging is not told twice.
log.addHandler(logging.NullHandler())

_METHODS = [name for name in vars(LogStore) if not name.startswith("_")]
_PRUNE_SECONDS = 60

# A `LogEntry`, or for a `MemoryLog` a `PackedEntry`, and the sources of its program.
Pending = tuple[Any, str]


_script_name = lru_cache(128)(script_name)


def _name(source: Source) -> str:
    if source.name == "<call>":
        return source.text.partition("; ")[2].partition("(")[0]
    return _script_name(source.name)


def pinned_name(pinned: str | None) -> str:
    """The script's name, from the sources that a waiting run pins."""
    try:
        first = json.loads(pinned or "")["sources"][0]
        return _name(Source(first["text"], first["name"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        return "<unknown>"


def writes_of(attempt: Slice, changes: Changes) -> list[tuple[Any, ...]]:
    """The fields of each `Write`. Call it in the transaction, before the host's commit."""
    writes = []
    for character, keys in changes.items():
        own = attempt.view.before[character.id].folded
        for key, new in keys.items():
            old = own[folded][1] if (folded := key.casefold()) in own else None
            if old != new and folded != TRIGGERS:
                how = "set" if (character.id, folded) in attempt.assigned else "add"
                default = attempt.view.current_default(folded) if old is None else None
                writes.append((character.id, character.name, key, old, new, how, default))
    return writes


class Recorder:
    def __init__(self, adapter: HostAdapter) -> None:
        self._adapter, self._pruned_at = adapter, float("-inf")
        # A host's `log` may be something else, such as a logger.
        own: Any = getattr(adapter.host, "log", None)
        self.is_hosts = all(hasattr(own, name) for name in _METHODS)
        self.store: LogStore = own if self.is_hosts else MemoryLog()
        for name in _METHODS:
            refuse_async(f"The host's log.{name}", getattr(self.store, name))
        self._packs = type(self.store) is MemoryLog
        self.handlers: list[Callable[[SliceRecord], object]] = []

    def slice(self, attempt: Slice, run: Run) -> Pending | None:
        """Record a slice. A server's internal scripts are skipped, unless they write or wait."""
        loaded, history, error = attempt.loaded, attempt.history, run.error
        journal: Any = attempt.journal.entries
        if replayed := attempt.journal.replayed:
            # The answer that a slice starts with is its own.
            offset, journal, start = replayed - 1, journal[replayed - 1 :], None
        elif loaded.request.source.internal and not (attempt.logged or run.prompt):
            return None
        else:
            offset, start = 0, [*map(encode, history.inputs)] if history.inputs else ()
        if (steps := attempt.budget.steps_of_slice()) > _STEPS_OF_A_SMALL_JOURNAL:
            if 2 * len(journal) + attempt.budget.journalled_in_slice() >= RECORD_BYTES:
                journal = None
        fields: tuple[Any, ...] = (
            "failed" if error else "waiting" if run.prompt else "done",
            _name(loaded.request.source) if loaded.name == "<call>" else _script_name(loaded.name),
            history.caller.id,
            history.caller.name,
            steps,
            int(attempt.seconds * 1e6),
            error and failure(error),
            attempt.logged,
            offset,
            journal,
            start,
        )
        entry: Any = None
        if self._packs and not error:
            try:
                if len(body := marshal.dumps(fields, _MARSHAL_VERSION)) <= _MOST_PACKED_BYTES:
                    entry = history.id, self._adapter.now(), loaded.digest, body
            except ValueError:
                # A host gave a value of its own type, such as a subclass of str.
                pass
        entry = entry or LogEntry(history.id, self._adapter.now(), loaded.digest, written(fields))
        if self.is_hosts:
            self.store.add(entry, loaded.pinned)
        return entry, loaded.pinned

    def ending(
        self, stored: StoredRun, caller: Character | None, status: Status, error: Problem
    ) -> Pending:
        """For a waiting run that ends with no slice. Call it while its sources are stored."""
        script = pinned_name(self._adapter.runs.sources(stored.program))
        name = caller.name if caller else stored.caller
        return self.note(stored.id, Body(status, script, stored.caller, name, error=failure(error)))

    def note(self, run_id: str, body: Body) -> Pending:
        entry = LogEntry(run_id, self._adapter.now(), "", written(body))
        if self.is_hosts:
            self.store.add(entry, "")
        return entry, ""

    def committed(self, pending: Pending | None, error: Problem | None = None) -> None:
        """After the commit: fill the in-memory log, report any error, and call the handlers."""
        if pending is None:
            return
        if not self.is_hosts:
            self.store.add(*pending)
        if not (error or self.handlers):
            return
        record = record_of(unpacked(pending[0]))
        if error:
            is_meant = error.kind == "refused" or record.status in ("cancelled", "timed out")
            text = f"Run {record.run} of {record.script} by {record.caller} stopped. {record.error}"
            log.log(logging.INFO if is_meant else logging.WARNING, "%s", one_line(text))
        for handler in self.handlers:
            try:
                handler(record)
            except Exception:
                logging.getLogger("gsruntime").exception("An on_slice handler raised")

    def prune(self) -> None:
        """For `tick`. It takes the host's lock only if there is something to drop."""
        now = self._adapter.now()
        if abs(now - self._pruned_at) < _PRUNE_SECONDS:
            return
        self._pruned_at = now
        with self._adapter.reading():
            oldest = self.store.oldest()
        if oldest is not None and oldest < now - KEPT_SECONDS:
            with self._adapter.transaction():
                self.store.prune(now - KEPT_SECONDS)
