"""Commits a command on PostgreSQL in one round trip, without locking the whole world.

Each command (a start or an answer) gets a `Draft`, which belongs to its thread.

1. The draft records each sheet, run and search that the command reads, with its version. It takes
   them from the process's `ReadCache` when it can, so they may be stale.
2. Inside `committing`, it collects the writes too.
3. It sends both to the SQL function `gs_commit`. That saves all the writes if every version is
   still current, and otherwise saves none.

After a failed check, the changed reads are dropped and the others are known to be current. If the
script was played on a cached read that had changed, the whole command starts again. Otherwise the
engine retries the commit, and replays the slice only if a key that it used has changed. A command
that raises an error has its cached reads checked too, so stale data never causes a refusal.

A *closed* draft steps aside: reads go to the database, and `committing` is a plain transaction. A
draft closes once it is saved, after several conflicts, at SQL that `gs_commit` cannot run, or when
the host's own code begins a transaction.
"""

import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol, TypeVar

from gsruntime.values.errors import StorageError
from gsruntime.world.host import Conflict
from gsruntime.world.keys import Keys
from gsruntime.world.storage.read_cache import SEARCHES, Key, Read, ReadCache
from gsruntime.world.stores import StoredRun

T = TypeVar("T")
Write = tuple[object, ...]

_MOST_CONFLICTS = 3
# The server's table of locks has room for 64 a connection, by default.
_MOST_LOCKS = 48


class ThisThread(threading.local):
    draft: "Draft | None" = None


class DraftDatabase(Protocol):
    memory: ReadCache
    this_thread: ThisThread

    def commit_draft(self, world: str, body: dict[str, Any], sources: Mapping[str, str]) -> str: ...
    def transaction(self, world: str) -> AbstractContextManager[object]: ...
    def is_in_transaction(self) -> bool: ...


class _OutOfDate(Exception):
    """The command must start again."""


class Draft:
    def __init__(self, drafts: "WorldDrafts") -> None:
        self.world, self._drafts = drafts.world, drafts
        self.is_open, self.is_committing = True, False
        self.is_out_of_date, self._may_recall, self._conflicts = False, True, 0
        self.reads: dict[Key, Read] = {}
        # The reads that came from memory, and have not been checked.
        self._recalled: set[Key] = set()
        self._clear_writes()

    def _clear_writes(self) -> None:
        self.writes: list[Write] = []
        # Writes that must be numbered in commit order: letters, mail and log entries.
        self.ordered: list[Write] = []
        self.sheets: dict[str, tuple[Keys, str]] = {}
        # None for one that is removed.
        self.runs: dict[str, StoredRun | None] = {}
        self.sources: dict[str, str] = {}
        self.when_saved: list[Callable[[str], object]] = []

    def read(self, key: Key, fetch: Callable[[str], Read]) -> Any:
        if (found := self.reads.get(key)) is None:
            memory = self._drafts.database.memory
            if self._may_recall and (found := memory.get(self.world, key)):
                self._recalled.add(key)
            else:
                found = fetch(key[1])
                # Do not cache "not found": another server may add the run or character.
                if found.version or key[0] not in ("run", *SEARCHES):
                    memory.put(self.world, key, found)
            self.reads[key] = found
        return found.value

    def close(self) -> None:
        """Stop drafting. Inside `committing`, raise Conflict so that the commit is retried."""
        self.is_open = False
        if self.is_committing:
            raise Conflict
        self.was_misled()

    def was_misled(self) -> bool:
        """Whether anything that it took from the cache was stale."""
        if self._recalled:
            self.is_out_of_date = bool(self._send(list(self._recalled), [], [])[0])
        return self.is_out_of_date

    @contextmanager
    def committing(self) -> Iterator[None]:
        played_on, self.is_committing = set(self._recalled), True
        try:
            yield
            changed = self._save()
        finally:
            self.is_committing = False
            self._clear_writes()
        if changed:
            self._conflicts += 1
            self.is_open = self._conflicts < _MOST_CONFLICTS
            raise Conflict if played_on.isdisjoint(changed) else _OutOfDate

    def _send(
        self, keys: list[Key], locks: list[tuple[int, bool]], writes: list[Write]
    ) -> tuple[list[Key], str]:
        """Call `gs_commit`. Return the reads that have changed, or else the saved rows' version."""
        # Clear these first, so that a commit whose outcome is unknown is never repeated.
        self._recalled, self._may_recall = set(), False
        database, checks = self._drafts.database, [(*x, self.reads[x].version) for x in keys]
        body = {"locks": locks, "checks": checks, "writes": writes}
        outcome, *numbers = database.commit_draft(self.world, body, self.sources).split()
        if outcome == "saved":
            return [], numbers[0]
        for key in (changed := [keys[int(at)] for at in numbers]):
            del self.reads[key]
            database.memory.forget(self.world, key)
        return changed, ""

    def _save(self) -> list[Key]:
        written = {("sheet", owner) for owner in self.sheets}
        writes: list[Write] = [("sheet", x, body) for x, (_, body) in self.sheets.items()]
        pins = Counter[str]()
        for run_id, new in self.runs.items():
            written.add(key := ("run", run_id))
            if old := key in self.reads and self.reads[key].value:
                pins[old.program] -= 1
            if new:
                pins[new.program] += 1
                writes.append(("change run" if old else "add run", *new))
                written.add(("caller", new.caller))
                if new.to is not None:
                    written.add(("addressee", new.to))
            elif old:
                writes.append(("remove run", run_id))
        writes += self.writes
        if ordered := self.ordered + self._pinning(pins):
            writes += ("take turns",), *ordered
        locks = {_lock(key): False for key in self.reads if key[0] not in SEARCHES}
        locks.update((_lock(key), True) for key in written)
        if len(locks) > _MOST_LOCKS:
            self.close()
        changed, version = self._send(list(self.reads), sorted(locks.items()), writes)
        if not changed:
            self.is_open = False
            self._remember(version)
        return changed

    def _pinning(self, pins: Counter[str]) -> list[Write]:
        """The writes that update how many runs use each program.

        The sources are left out, since the database can usually copy them from the log. The empty
        sources of triggers' rows are included, because the log never has those.
        """
        return [
            ("pin", program, more, "" if self.sources.get(program) == "" else None)
            for program, more in pins.items()
            if more
        ]

    def _remember(self, version: str) -> None:
        memory, world = self._drafts.database.memory, self.world
        for owner, (keys, body) in self.sheets.items():
            memory.put(world, ("sheet", owner), Read(keys, version, len(body)))
        for action in self.when_saved:
            action(version)


def _lock(key: Key) -> int:
    """A key's advisory lock. Keys may share one safely. 0 is reserved for the ordered writes."""
    return zlib.crc32(f"{key[0]} {key[1]}".encode(errors="replace")) >> 1 or 1


class WorldDrafts:
    def __init__(self, database: DraftDatabase, world: str) -> None:
        self.database, self.world = database, world

    def current(self) -> Draft | None:
        draft = self.database.this_thread.draft
        return draft if draft and draft.is_open and draft.world == self.world else None

    def writing(self) -> Draft | None:
        draft = self.current()
        return draft if draft and draft.is_committing else None

    def run(self, command: Callable[[], T]) -> T:
        this_thread = self.database.this_thread
        if (outer := this_thread.draft) and outer.is_open:
            outer.close()
        draft = this_thread.draft = Draft(self)
        draft.is_open = not self.database.is_in_transaction()
        try:
            try:
                return command()
            except _OutOfDate:
                pass
            except StorageError:
                raise
            except Exception:
                if not draft.was_misled():
                    raise
            draft.is_out_of_date = False
            return command()
        finally:
            this_thread.draft = outer

    def committing(self) -> AbstractContextManager[object]:
        draft = self.database.this_thread.draft
        assert draft is not None
        if draft.is_open:
            return draft.committing()
        if draft.was_misled():
            raise _OutOfDate
        return self.database.transaction(self.world)
