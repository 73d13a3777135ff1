"""Writes a record for each slice, in the slice's own transaction.

A host with no `log` gets one in memory. That cannot be rolled back, so it is written after the
commit.
"""

import json
import logging
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from gsruntime.play.log.records import (
    RECORD_BYTES,
    Body,
    SliceRecord,
    Status,
    failure,
    packed,
    record_of,
    script_name,
    written,
)
from gsruntime.play.results import Run
from gsruntime.play.slice import Slice
from gsruntime.values.errors import Problem
from gsruntime.values.kinds import Character
from gsruntime.values.plain import encode
from gsruntime.values.source import Source
from gsruntime.values.text import one_line
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import Changes
from gsruntime.world.log import KEPT_SECONDS, LogEntry, LogStore, MemoryLog, unpacked
from gsruntime.world.store import StoredRun
from gsruntime.world.synchronous import refuse_async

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
        own = attempt.adapter.keys(character)
        for key, new in keys.items():
            if (old := own.value(folded := key.casefold())) != new:
                how = "set" if (character.id, folded) in attempt.assigned else "add"
                default = attempt.view.current_default(folded) if old is None else None
                writes.append((character.id, character.name, key, old, new, how, default))
    return writes


class Recorder:
    def __init__(self, adapter: HostAdapter) -> None:
        self._adapter, self._pruned_at = adapter, float("-inf")
        # A host may have had something else by this name, such as a logger.
        own: Any = getattr(adapter.host, "log", None)
        self.is_hosts = all(hasattr(own, name) for name in _METHODS)
        self.store: LogStore = own if self.is_hosts else MemoryLog()
        for name in _METHODS:
            refuse_async(f"The host's log.{name}", getattr(self.store, name))
        self._packs = type(self.store) is MemoryLog
        self.handlers: list[Callable[[SliceRecord], object]] = []

    def slice(self, attempt: Slice, run: Run) -> Pending | None:
        """A server's own small scripts have no record, unless they write or wait."""
        loaded, history, error = attempt.loaded, attempt.history, run.error
        source, replayed = loaded.request.source, attempt.journal.replayed
        if not (attempt.logged or run.prompt or replayed) and source.internal:
            return None
        # The answer that a slice starts with is its own.
        offset = replayed - 1 if replayed else 0
        journal = attempt.journal.entries[offset:]
        start = None if replayed else [*map(encode, history.inputs)]
        fields = (
            "failed" if error else "waiting" if run.prompt else "done",
            _name(source),
            history.caller.id,
            history.caller.name,
            attempt.budget.steps_of_slice(),
            int(attempt.seconds * 1e6),
            error and failure(error),
            attempt.logged,
            offset,
            journal
            if 2 * len(journal) + attempt.budget.journalled_in_slice() < RECORD_BYTES
            else None,
            start,
        )
        if self._packs and not error and (body := packed(fields)):
            return self._add((history.id, self._adapter.now(), loaded.digest, body), loaded.pinned)
        entry = LogEntry(history.id, self._adapter.now(), loaded.digest, written(fields))
        return self._add(entry, loaded.pinned)

    def ending(
        self, stored: StoredRun, caller: Character | None, status: Status, error: Problem
    ) -> Pending:
        """For a waiting run that ends with no slice. Call it while its sources are stored."""
        script = pinned_name(self._adapter.runs.sources(stored.program))
        name = caller.name if caller else stored.caller
        return self.note(stored.id, Body(status, script, stored.caller, name, error=failure(error)))

    def note(self, run_id: str, body: Body) -> Pending:
        return self._add(LogEntry(run_id, self._adapter.now(), "", written(body)), "")

    def _add(self, entry: Any, sources: str) -> Pending:
        if self.is_hosts:
            self.store.add(entry, sources)
        return entry, sources

    def committed(self, pending: Pending | None, error: Problem | None = None) -> None:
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
