"""The two stores that a host may supply, and the in-memory ones that are used if it does not.

A `RunStore` holds waiting runs and undelivered messages. A `LogStore` holds one entry for each
slice that was played. Neither needs to understand the text that it stores.
"""

import marshal
import threading
from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import count
from math import inf
from typing import NamedTuple, Protocol, TypeAlias

from gsruntime.world.messages import dumps


class StoredRun(NamedTuple):
    """A waiting run as a `RunStore` keeps it. `caller` and `to` are character ids.

    `program`, `prompt` and `record` are text, which the store must keep unchanged.
    """

    id: str
    caller: str
    to: str | None
    deadline: float
    program: str
    prompt: str
    record: str


class Letter(NamedTuple):
    """A message or an `acts` call that awaits delivery. `sent` is the time of the last attempt."""

    id: str
    sent: float
    body: str


class RunStore(Protocol):
    """Stores waiting runs. It is called only inside the host's `transaction` or `reading`."""

    def save(self, run: StoredRun, sources: str) -> None:
        """Add a run. Keep `sources` under `run.program` for as long as any run has that program."""

    def remove(self, run_id: str) -> None: ...

    def load(self, run_id: str) -> StoredRun | None: ...

    def sources(self, program: str) -> str | None:
        """The text that `save` keeps for this program."""

    def waiting_for(self, character_id: str) -> Sequence[StoredRun]:
        """The runs whose prompt is to this character, oldest first."""

    def started_by(self, character_id: str) -> Sequence[StoredRun]:
        """The runs whose caller is this character, oldest first."""

    def due(self, now: float, most: int) -> Sequence[StoredRun]:
        """Runs whose deadline is not after `now`, earliest first."""

    def post(self, letters: Sequence[Letter]) -> None:
        """Store these unsent messages. Each replaces any that has the same id."""

    def unsent(self, before: float, most: int) -> Sequence[Letter]:
        """Letters whose `sent` is not after `before`, in the order first posted."""

    def discard(self, letter_ids: Sequence[str]) -> None: ...


class MemoryStore:
    """The default `RunStore`. A crash loses what it holds."""

    def __init__(self) -> None:
        self._runs: dict[str, StoredRun] = {}
        self._by_addressee: dict[str | None, dict[str, StoredRun]] = {}
        self._by_caller: dict[str | None, dict[str, StoredRun]] = {}
        self._sources: dict[str, str] = {}
        self._users: dict[str, int] = {}
        self._letters: dict[str, Letter] = {}
        # Sorted, so that `due` looks only at what is due. The number keeps ties in order of saving.
        self._deadlines: list[tuple[float, int, str]] = []
        self._entries: dict[str, tuple[float, int, str]] = {}
        self._numbers = count()

    def save(self, run: StoredRun, sources: str) -> None:
        if run.id in self._runs:
            self.remove(run.id)
        self._runs[run.id] = run
        self._entries[run.id] = entry = run.deadline, next(self._numbers), run.id
        insort(self._deadlines, entry)
        self._by_addressee.setdefault(run.to, {})[run.id] = run
        self._by_caller.setdefault(run.caller, {})[run.id] = run
        self._sources.setdefault(run.program, sources)
        self._users[run.program] = self._users.get(run.program, 0) + 1

    def remove(self, run_id: str) -> None:
        run = self._runs.pop(run_id)
        del self._deadlines[bisect_left(self._deadlines, self._entries.pop(run_id))]
        for index, key in ((self._by_addressee, run.to), (self._by_caller, run.caller)):
            del index[key][run_id]
            if not index[key]:
                del index[key]
        self._users[run.program] -= 1
        if not self._users[run.program]:
            del self._users[run.program], self._sources[run.program]

    def load(self, run_id: str) -> StoredRun | None:
        return self._runs.get(run_id)

    def sources(self, program: str) -> str | None:
        return self._sources.get(program)

    def waiting_for(self, character_id: str) -> Sequence[StoredRun]:
        return list(self._by_addressee.get(character_id, {}).values())

    def started_by(self, character_id: str) -> Sequence[StoredRun]:
        return list(self._by_caller.get(character_id, {}).values())

    def due(self, now: float, most: int) -> Sequence[StoredRun]:
        late = bisect_left(self._deadlines, (now, inf))
        return [self._runs[run_id] for _, _, run_id in self._deadlines[: min(late, most)]]

    def post(self, letters: Sequence[Letter]) -> None:
        self._letters.update((letter.id, letter) for letter in letters)

    def unsent(self, before: float, most: int) -> Sequence[Letter]:
        return [letter for letter in self._letters.values() if letter.sent <= before][:most]

    def discard(self, letter_ids: Sequence[str]) -> None:
        for letter_id in letter_ids:
            self._letters.pop(letter_id, None)


KEPT_SECONDS = 7 * 24 * 3600
# The bytes that an entry is counted as, besides its body.
ENTRY_OVERHEAD = 100
MEMORY_BYTES = 4 * 2**20


class LogEntry(NamedTuple):
    """One slice of the run `run`, at the time `at`. `program` and `body` are opaque ASCII."""

    run: str
    at: float
    program: str
    body: str


# A `LogEntry` whose body is still marshalled data. That is several times quicker to make than
# JSON, and most entries in memory are never read. It never leaves the process.
PackedEntry: TypeAlias = tuple[str, float, str, bytes]


def unpacked(entry: LogEntry | PackedEntry) -> LogEntry:
    if isinstance(entry, LogEntry):
        return entry
    run, at, program, body = entry
    return LogEntry(run, at, program, dumps(marshal.loads(body)))


class LogStore(Protocol):
    """Stores the log, and limits its own size. It is called only in `transaction` or `reading`."""

    def add(self, entry: LogEntry, sources: str) -> None:
        """Append an entry, and keep `sources`, unless empty, once under `entry.program`."""

    def entries(self, run: str | None, since: float) -> Iterable[LogEntry]:
        """The entries at or after `since`, newest first. If `run` is given, only that run's."""

    def sources(self, program: str) -> str | None:
        """The text that `add` keeps for this program."""

    def oldest(self) -> float | None:
        """The `at` of the first entry."""

    def prune(self, before: float) -> None:
        """Drop entries from the start of the log, up to the first one at or after this time."""


class MemoryLog:
    """The default `LogStore`. It drops old entries once they and their sources fill its size."""

    def __init__(self) -> None:
        self._entries: deque[LogEntry | PackedEntry] = deque()
        self._sources: dict[str, str] = {}
        self._users = defaultdict[str, int](int)
        self._size = 0
        self._lock = threading.Lock()

    def add(self, entry: LogEntry | PackedEntry, sources: str) -> None:
        _, at, program, body = entry
        with self._lock:
            self._entries.append(entry)
            self._size += len(body) + ENTRY_OVERHEAD
            self._users[program] += 1
            if program not in self._sources and sources:
                self._sources[program] = sources
                self._size += len(sources)
            if self._size > MEMORY_BYTES or self._entries[0][1] < at - KEPT_SECONDS:
                self._make_room(at)

    def _make_room(self, now: float) -> None:
        """Drop a little more than is needed, so that most additions drop nothing."""
        entries, most = self._entries, MEMORY_BYTES - MEMORY_BYTES // 64
        while len(entries) > 1 and (self._size > most or entries[0][1] < now - KEPT_SECONDS):
            self._drop_first()

    def _drop_first(self) -> None:
        _, _, program, body = self._entries.popleft()
        self._size -= len(body) + ENTRY_OVERHEAD
        self._users[program] -= 1
        if not self._users[program]:
            del self._users[program]
            self._size -= len(self._sources.pop(program, ""))

    def entries(self, run: str | None, since: float) -> Iterable[LogEntry]:
        with self._lock:
            found = [x for x in reversed(self._entries) if x[1] >= since and run in (None, x[0])]
        return map(unpacked, found)

    def sources(self, program: str) -> str | None:
        return self._sources.get(program)

    def oldest(self) -> float | None:
        with self._lock:
            return self._entries[0][1] if self._entries else None

    def prune(self, before: float) -> None:
        with self._lock:
            while self._entries and self._entries[0][1] < before:
                self._drop_first()
