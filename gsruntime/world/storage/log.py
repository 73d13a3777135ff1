"""The `LogStore` of a world in SQL.

An entry's key is its `position`: the bytes that its world has logged so far, its own included. So
one index gives the order and the size, and pruning never counts. A process prunes at its first
entry, and then after each hour or each sixty-fourth of the size.

Sources have a table and a size of their own, and those used longest ago go first. A process writes
a program's row at most once a minute, so most slices cost one INSERT.
"""

from collections.abc import Iterator

from gsruntime.world.log import ENTRY_OVERHEAD, KEPT_SECONDS, LogEntry
from gsruntime.world.storage.database import Database

ENTRY_BYTES = 64 * 2**20
SOURCE_BYTES = 16 * 2**20
_FIRST_FORMAT = 2
_PRUNE_SECONDS = 3600
_NOTED_SECONDS = 60
_PAGE = 500

_END = "(SELECT COALESCE(MAX(position), 0) FROM gs_log WHERE world = ?)"
_ADD = f"INSERT INTO gs_log VALUES (?, {_END} + ?, ?, ?, ?, ?)"
_ADD_SOURCES = (
    "INSERT INTO gs_log_sources VALUES (?,?,?,?,?)"
    " ON CONFLICT (world, program) DO UPDATE SET used = excluded.used"
)
_PRUNE_SIZE = f"DELETE FROM gs_log WHERE world = ? AND position <= {_END} - ?"
_PRUNE_AGE = f"""DELETE FROM gs_log WHERE world = ? AND position < COALESCE(
    (SELECT position FROM gs_log WHERE world = ? AND at >= ? ORDER BY position LIMIT 1),
    {_END} + 1)"""
_PRUNE_SOURCES = """DELETE FROM gs_log_sources WHERE world = ? AND program IN (
    SELECT program FROM (
        SELECT program, used, SUM(size) OVER (ORDER BY used DESC, program) AS total
        FROM gs_log_sources WHERE world = ?) AS sized
    WHERE total > ? OR used < ?)"""


class SqlLog:
    def __init__(self, database: Database, world: str) -> None:
        self._database, self._world = database, world
        # When each program's row was last written. A rollback may have taken any of them back.
        self._noted: dict[str, float] = {}
        self._rollbacks = database.rollbacks
        self._pruned_at, self._unpruned = float("-inf"), 0

    def add(self, entry: LogEntry, sources: str) -> None:
        database, at = self._database, entry.at
        if self._unpruned > ENTRY_BYTES // 64 or abs(at - self._pruned_at) > _PRUNE_SECONDS:
            self.prune(at - KEPT_SECONDS)
        if self._rollbacks != database.rollbacks:
            self._noted, self._rollbacks = {}, database.rollbacks
        if sources and abs(at - self._noted.get(entry.program, float("inf"))) > _NOTED_SECONDS:
            size = len(sources) + ENTRY_OVERHEAD
            self._add_sources(entry.program, at, size, sources)
            self._unpruned += size
        size = len(entry.body) + ENTRY_OVERHEAD
        self._add_entry(size, entry)
        self._unpruned += size

    def _add_sources(self, program: str, at: float, size: int, sources: str) -> None:
        self._database.write(_ADD_SOURCES, self._world, program, at, size, sources)
        self._noted[program] = at

    def _add_entry(self, size: int, entry: LogEntry) -> None:
        self._database.write(_ADD, self._world, self._world, size, *entry)

    def prune(self, before: float) -> None:
        write, world = self._database.write, self._world
        write(_PRUNE_SIZE, world, world, ENTRY_BYTES)
        write(_PRUNE_AGE, world, world, before, world)
        write(_PRUNE_SOURCES, world, world, SOURCE_BYTES, before - _NOTED_SECONDS)
        self._noted, self._pruned_at, self._unpruned = {}, before + KEPT_SECONDS, 0

    def _exists(self) -> bool:
        """A read-only database is not migrated."""
        if not self._database.read_only:
            return self._database.format >= _FIRST_FORMAT
        return bool(self._database.execute("SELECT version FROM gs_format")[0][0] >= _FIRST_FORMAT)

    def entries(self, run: str | None, since: float) -> Iterator[LogEntry]:
        its, values = ("", ()) if run is None else ("AND run = ?", (run,))
        sql = (
            "SELECT position, run, at, program, body FROM gs_log WHERE world = ? AND position < ?"
            f" AND at >= ? {its} ORDER BY position DESC LIMIT {_PAGE}"
        )
        below, more = 2**62, self._exists()
        while more:
            rows = self._database.execute(sql, self._world, below, since, *values)
            yield from (LogEntry(*row[1:]) for row in rows)
            if more := len(rows) == _PAGE:
                below = rows[-1][0]

    def sources(self, program: str) -> str | None:
        sql = "SELECT body FROM gs_log_sources WHERE world = ? AND program = ?"
        return next((body for (body,) in self._database.execute(sql, self._world, program)), None)

    def oldest(self) -> float | None:
        sql = "SELECT at FROM gs_log WHERE world = ? ORDER BY position LIMIT 1"
        rows = self._database.execute(sql, self._world) if self._exists() else []
        return rows[0][0] if rows else None
