"""The `RunStore` of a world in SQL. Sources count the runs that pin them."""

from collections.abc import Sequence

from gsruntime.world.storage.database import Database
from gsruntime.world.store import Letter, StoredRun

COLUMNS = "id, caller, addressee, deadline, program, prompt, record"


class SqlStore:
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
