"""A world's characters, keys, runs and log in SQL that both SQLite and PostgreSQL accept."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache

from gsruntime.values.errors import StorageError
from gsruntime.values.kinds import Character
from gsruntime.values.text import loosely, printable
from gsruntime.world.keys import Keys
from gsruntime.world.messages import dumps
from gsruntime.world.storage.database import Database, Row
from gsruntime.world.storage.read_cache import Read
from gsruntime.world.stores import (
    ENTRY_OVERHEAD,
    KEPT_SECONDS,
    Letter,
    LogEntry,
    RunStore,
    StoredRun,
)

COLUMNS = "id, caller, addressee, deadline, program, prompt, record"


class SqlRunStore:
    """The `RunStore`. A program's sources are stored once, with a count of the runs using them."""

    def __init__(self, database: Database, world: str) -> None:
        self._execute, self._write, self._world = database.execute, database.write, world

    def _runs(self, condition: str, *values: object) -> list[StoredRun]:
        sql = f"SELECT {COLUMNS} FROM gs_runs WHERE world = ? AND {condition}"
        return [StoredRun(*row) for row in self._execute(sql, self._world, *values)]

    def save(self, run: StoredRun, sources: str) -> None:
        sql = f"INSERT INTO gs_runs (world, {COLUMNS}) VALUES (?,?,?,?,?,?,?,?)"
        self._write(sql, self._world, *run)
        self._write(
            "INSERT INTO gs_sources VALUES (?,?,?,1)"
            " ON CONFLICT (program, world) DO UPDATE SET runs = gs_sources.runs + 1",
            *(self._world, run.program, sources),
        )

    def remove(self, run_id: str) -> None:
        its = "world = ? AND program = (SELECT program FROM gs_runs WHERE world = ? AND id = ?)"
        values = self._world, self._world, run_id
        self._write(f"UPDATE gs_sources SET runs = runs - 1 WHERE {its}", *values)
        self._write(f"DELETE FROM gs_sources WHERE runs = 0 AND {its}", *values)
        self._write("DELETE FROM gs_runs WHERE world = ? AND id = ?", *values[1:])

    def load(self, run_id: str) -> StoredRun | None:
        return next(iter(self._runs("id = ?", run_id)), None)

    def sources(self, program: str) -> str | None:
        sql = "SELECT body FROM gs_sources WHERE world = ? AND program = ?"
        return next((body for (body,) in self._execute(sql, self._world, program)), None)

    def waiting_for(self, character_id: str) -> Sequence[StoredRun]:
        # The + keeps a planner from walking the whole table in key order.
        return self._runs("addressee = ? ORDER BY number + 0", character_id)

    def started_by(self, character_id: str) -> Sequence[StoredRun]:
        return self._runs("caller = ? ORDER BY number + 0", character_id)

    def due(self, now: float, most: int) -> Sequence[StoredRun]:
        return self._runs("deadline <= ? ORDER BY deadline, number LIMIT ?", now, most)

    def post(self, letters: Sequence[Letter]) -> None:
        for letter in letters:
            self._write(
                "INSERT INTO gs_letters (world, id, sent, body) VALUES (?,?,?,?)"
                " ON CONFLICT (id, world) DO UPDATE SET sent = excluded.sent, body = excluded.body",
                *(self._world, *letter),
            )

    def unsent(self, before: float, most: int) -> Sequence[Letter]:
        sql = "SELECT id, sent, body FROM gs_letters WHERE world = ? AND sent <= ?"
        rows = self._execute(f"{sql} ORDER BY number LIMIT ?", self._world, before, most)
        return [Letter(*row) for row in rows]

    def discard(self, letter_ids: Sequence[str]) -> None:
        for letter_id in letter_ids:
            self._write("DELETE FROM gs_letters WHERE world = ? AND id = ?", self._world, letter_id)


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


class SqlLogStore:
    """The `LogStore`.

    An entry's key is its `position`: the number of bytes that the world has logged up to its end.
    So one index gives both the order and the size, and pruning never has to count. A process prunes
    at its first entry, and then each hour or after writing 1/64 of the maximum size.

    Sources have their own table and size limit, and the least recently used are dropped first. A
    process updates a program's row at most once a minute, so most slices cost one INSERT.
    """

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
        """Whether the log's tables exist. A read-only database may not have been migrated."""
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


# In a crowded place, building the Character objects takes longer than the query.
_character = lru_cache(maxsize=4096)(Character)
# A list only refers to those shared objects.
_CHARACTER_BYTES = 8
_SEARCHES = {
    "id": "id = ?",
    "name": "loose_name = ?",
    "in place": "place = ? ORDER BY number",
}


class SqlRecords:
    """Characters and their keys. Each character's keys are stored as one JSON object."""

    def __init__(self, database: Database, world: str) -> None:
        self.database, self.world = database, world
        self.runs: RunStore = SqlRunStore(database, world)

    def transaction(self) -> AbstractContextManager[object]:
        return self.database.transaction(self.world)

    def _characters(self, condition: str, *values: object) -> list[Character]:
        sql = (
            f"SELECT id || '\n' || name AS line FROM gs_characters WHERE world = ? AND {condition}"
        )
        lines = self.database.lines(sql, self.world, *values)
        return list(map(_character, lines[::2], lines[1::2]))

    def _found(self, kind: str, text: str) -> Sequence[Character]:
        """The characters that one of the `_SEARCHES` finds. Callers must not change the result."""

        def fetch(text: str) -> Read:
            found = self._characters(_SEARCHES[kind], text) if printable(text) == text else []
            return Read(found, None, _CHARACTER_BYTES * len(found))

        found: list[Character] = self.database.recall(self.world, (kind, text), fetch)
        return found

    def count(self) -> int:
        sql = "SELECT COALESCE(MAX(number), 0) FROM gs_characters WHERE world = ?"
        return int(self.database.execute(sql, self.world)[0][0])

    def add(self, character: Character, place: str, *, spawned: bool = False) -> None:
        number, loose_name = self.count() + 1, loosely(character.name)
        if spawned:
            # The column is unique. No loose name has a space, so this cannot be someone else's.
            loose_name += f" {number:019}"
        row = character.id, number, character.name, loose_name, place
        self.database.execute("INSERT INTO gs_characters VALUES (?,?,?,?,?,?)", self.world, *row)
        self.database.reads.forget_searches(self.world)

    def remove(self, character: Character, *sheets: str) -> None:
        assert self.database.is_in_transaction()
        write, who = self.database.write, (self.world, character.id)
        for owner in sheets:
            write("DELETE FROM gs_sheets WHERE world = ? AND owner = ?", self.world, owner)
            self.database.reads.forget(self.world, ("sheet", owner))
        write("DELETE FROM gs_characters WHERE world = ? AND id = ?", *who)
        write("DELETE FROM gs_readers WHERE world = ? AND id = ?", *who)
        write("DELETE FROM gs_mail WHERE world = ? AND addressee = ?", *who)
        self.database.reads.forget_searches(self.world)

    def by_id(self, id: str) -> Character | None:
        return next(iter(self._found("id", id)), None)

    def by_name(self, name: str) -> Character | None:
        return next(iter(self._found("name", loosely(name))), None)

    def oldest_spawned(self, name: str) -> Character | None:
        if printable(name) != name:
            return None
        # The range uses the index. The prefix is compared too, as some collations ignore spaces.
        # The || keeps SQLite from walking through the index of the whole world instead.
        start = f"{loosely(name)} "
        found = self._characters(
            "id = (SELECT id FROM gs_characters WHERE loose_name > ? AND loose_name < ?"
            " AND substr(loose_name, 1, ?) = ? AND world || '' = ? ORDER BY loose_name LIMIT 1)",
            *(f"{start}0", f"{start}1", len(start), start, self.world),
        )
        return found[0] if found else None

    def not_spawned(self) -> list[Character]:
        return self._characters("loose_name NOT LIKE ? ORDER BY number", "% %")

    def in_place(self, place: str) -> list[Character]:
        return list(self._found("in place", place))

    def everyone(self) -> list[Character]:
        return self._characters("TRUE ORDER BY number")

    def place(self, character: Character) -> str:
        place: str = self.database.recall(self.world, ("place", character.id), self._read_place)
        return place

    def _read_place(self, id: str) -> Read:
        sql = "SELECT place FROM gs_characters WHERE world = ? AND id = ?"
        place = "".join(place for (place,) in self.database.execute(sql, self.world, id))
        return Read(place, None, len(place))

    def move(self, character: Character, place: str) -> None:
        sql = "UPDATE gs_characters SET place = ? WHERE world = ? AND id = ?"
        self.database.execute(sql, place, self.world, character.id)
        self.database.reads.forget_searches(self.world)

    def near(self, character: Character) -> list[Character]:
        return list(self.database.recall(self.world, ("near", character.id), self._read_near))

    def _read_near(self, id: str) -> Read:
        place = "SELECT place FROM gs_characters WHERE world = ? AND id = ?"
        found = self._characters(f"place = ({place}) ORDER BY number", self.world, id)
        return Read(found, None, _CHARACTER_BYTES * len(found))

    def keys(self, owner: str) -> Keys:
        keys: Keys = self.database.recall(self.world, ("sheet", owner), self._read_sheet)
        return keys

    def _read_sheet(self, owner: str) -> Read:
        sql = "SELECT body FROM gs_sheets WHERE world = ? AND owner = ?"
        rows = self.database.execute(sql, self.world, owner)
        return Read(self._parsed(owner, rows), None, len(rows[0][0]) if rows else 0)

    def _parsed(self, owner: str, rows: list[Row]) -> Keys:
        try:
            return Keys(*(json.loads(row[0]) for row in rows))
        except (ValueError, AttributeError):
            raise StorageError(
                f"The keys of {owner} in {self.database.shown} are damaged."
            ) from None

    def write(self, owner: str, changes: Mapping[str, object]) -> None:
        assert self.database.is_in_transaction()
        keys = Keys(self.keys(owner), changes)
        body = dumps(dict(keys.folded.values()))
        self.database.write(
            "INSERT INTO gs_sheets VALUES (?,?,?)"
            " ON CONFLICT (owner, world) DO UPDATE SET body = excluded.body",
            *(self.world, owner, body),
        )
        self.database.reads.put(self.world, ("sheet", owner), Read(keys, None, len(body)))
