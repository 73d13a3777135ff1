"""What is particular to SQLite. Its one write lock stands for every world's."""

import sqlite3
import threading
import time
from pathlib import Path
from typing import Any
from weakref import WeakSet

from gsruntime.errors import InputError, StorageError
from gsruntime.world.sql.database import BUSY_SECONDS, Database, Row

_SMALLEST_PAGE = 512
# Other processes cannot ring, so their mail is looked for this often.
_POLL_SECONDS = 0.1


class _Bell(threading.Event):
    def wait(self, seconds: float) -> None:  # type: ignore[override]
        super().wait(min(seconds, _POLL_SECONDS))
        self.clear()

    def close(self) -> None:
        self.set()


class SQLite(Database):
    driver_error = sqlite3.Error
    serial = "INTEGER PRIMARY KEY AUTOINCREMENT"
    joining = "group_concat"

    def __init__(self, location: str, create: bool) -> None:
        if location in ("", ":memory:"):
            raise InputError("A database needs a file's name. World() is a world in memory.")
        super().__init__(location)
        self._path = Path(location).absolute()
        self._bells: WeakSet[_Bell] = WeakSet()
        if not self._path.exists() and not (create and self._path.parent.is_dir()):
            missing = f"folder {Path(location).parent}" if create else f"database {location}"
            raise InputError(f"There is no {missing}.")
        # SQLite would take a file of one byte for an empty database, and write over it.
        if self._path.is_file() and 0 < self._path.stat().st_size < _SMALLEST_PAGE:
            raise StorageError(f"{location} is not a gsruntime database.")
        self.prepare(create)
        self._use_write_ahead_log()

    def _use_write_ahead_log(self) -> None:
        # Changing the mode does not wait for other processes, as a transaction does.
        give_up = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except StorageError as error:
                if "locked" not in str(error) or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)

    def connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = FULL")
        return connection

    def locking(self, world: str, *, begins: bool) -> str:
        return "BEGIN IMMEDIATE" if begins else ""

    def run(self, connection: Any, sql: str, values: Row) -> list[Row]:
        rows: list[Row] = connection.execute(sql, values).fetchall()
        return rows

    def is_ours(self) -> bool:
        names = [name for (name,) in self.execute("SELECT name FROM sqlite_master")]
        if names and "gs_format" not in names:
            raise StorageError(f"{self.shown} is not a gsruntime database.")
        return bool(names)

    def commit(self) -> None:
        self.execute("COMMIT")
        for bell in self._bells if self.to_ring else ():
            bell.set()

    def bell(self, world: str) -> _Bell:
        with self.lock:
            self._bells.add(bell := _Bell())
        return bell
