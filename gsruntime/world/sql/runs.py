"""The `RunStore` of a world in SQL. Sources count the runs that pin them."""

from collections.abc import Sequence

from gsruntime.world.sql.database import Database
from gsruntime.world.store import Letter, StoredRun

_COLUMNS = "id, caller, addressee, deadline, program, prompt, record"


class SqlStore:
    def __init__(self, database: Database, world: str) -> None:
        self._execute, self._world = database.execute, world

    def _runs(self, condition: str, *values: object) -> list[StoredRun]:
        sql = f"SELECT {_COLUMNS} FROM gs_runs WHERE world = ? AND {condition}"
        return [StoredRun(*row) for row in self._execute(sql, self._world, *values)]

    def _count_run(self, program: str, change: int) -> int | None:
        sql = "UPDATE gs_sources SET runs = runs + ? WHERE world = ? AND program = ? RETURNING runs"
        rows = self._execute(sql, change, self._world, program)
        return rows[0][0] if rows else None

    def save(self, run: StoredRun, sources: str) -> None:
        sql = f"INSERT INTO gs_runs (world, {_COLUMNS}) VALUES (?,?,?,?,?,?,?,?)"
        self._execute(sql, self._world, *run)
        if self._count_run(run.program, 1) is None:
            sql = "INSERT INTO gs_sources VALUES (?,?,?,1)"
            self._execute(sql, self._world, run.program, sources)

    def remove(self, run_id: str) -> None:
        sql = "DELETE FROM gs_runs WHERE world = ? AND id = ? RETURNING program"
        for (program,) in self._execute(sql, self._world, run_id):
            if self._count_run(program, -1) == 0:
                sql = "DELETE FROM gs_sources WHERE world = ? AND program = ?"
                self._execute(sql, self._world, program)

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
            self._execute(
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
            self._execute(
                "DELETE FROM gs_letters WHERE world = ? AND id = ?", self._world, letter_id
            )
