"""What is particular to PostgreSQL: an advisory lock and a NOTIFY channel for each world."""

import hashlib
import logging
import time
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from gsruntime.errors import InputError
from gsruntime.world.sql.database import BUSY_SECONDS, Database, Row

log = logging.getLogger("gsruntime")

# Without these, a server that vanishes would hold a caller for many minutes.
_PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 30_000}


def _number(world: str) -> int:
    return int.from_bytes(hashlib.sha256(f"gsruntime {world}".encode()).digest()[:7])


@lru_cache(maxsize=256)
def _with_driver_marks(sql: str) -> str:
    return sql.replace("?", "%s")


class _Bell:
    def __init__(self, database: "PostgreSQL", world: str) -> None:
        self._database, self._channel = database, f"gs_{_number(world)}"
        self._connection: psycopg.Connection[Row] | None = None

    def wait(self, seconds: float) -> None:
        try:
            if self._connection is None:
                # Returning at once lets the caller find what came while nobody listened.
                self._connection = self._database.connect()
                self._connection.execute(f"LISTEN {self._channel}")
            else:
                list(self._connection.notifies(timeout=seconds, stop_after=1))
        except psycopg.Error as error:
            log.warning("Not listening to %s for now: %s", self._database.shown, error)
            self.close()
            time.sleep(seconds)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()


class PostgreSQL(Database):
    driver_error = psycopg.Error
    serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    joining = "string_agg"

    def __init__(self, url: str, create: bool) -> None:
        try:
            self._settings: dict[str, Any] = _PATIENCE | conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's own message would repeat the password.
            example = "postgresql://user:password@host:5432/database"
            raise InputError(f"The database's URL is not of the form {example}.") from None
        super().__init__(f"the PostgreSQL database {self._settings.get('dbname', '')}".rstrip())
        self._cursors: dict[str, Any] = {}
        self.prepare(create)

    def connect(self) -> psycopg.Connection[Row]:
        connection = psycopg.connect(autocommit=True, client_encoding="UTF8", **self._settings)
        connection.execute(f"SET lock_timeout = '{BUSY_SECONDS}s'")
        return connection

    def locking(self, world: str, *, begins: bool) -> str:
        # At a stricter level, reads would see the world as it was before the wait for the lock.
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED; " if begins else ""
        return f"{begin}SELECT pg_advisory_xact_lock({_number(world)})"

    def write(self, sql: str, *values: object) -> None:
        # The memo ends with the transaction, and so a rollback drops these.
        assert self.memo is not None
        self.memo.setdefault("unsent", []).append((sql, values))

    def run(self, connection: Any, sql: str, values: Row) -> list[Row]:
        if unsent := self.memo and self.memo.pop("unsent", None):
            with connection.pipeline():
                for statement in unsent:
                    self._send(connection, *statement)
                cursor = self._send(connection, sql, values)
        else:
            cursor = self._send(connection, sql, values)
        rows: list[Row] = cursor.fetchall() if cursor.rownumber is not None else []
        return rows

    def _send(self, connection: Any, sql: str, values: Row) -> Any:
        # A cursor that repeats its statement skips much of the driver's work.
        cursor = self._cursors.get(sql)
        if cursor is None or cursor.connection is not connection:
            cursor = connection.cursor()
            if values:
                self._cursors[sql] = cursor
        return cursor.execute(_with_driver_marks(sql), values or None)

    def is_lost(self, connection: Any) -> bool:
        return bool(connection.closed)

    def is_ours(self) -> bool:
        # A query, because to_regclass can miss a table that was made while this waited.
        found = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"
        return bool(self.execute(found, "gs_format"))

    def commit(self) -> None:
        for world in self.to_ring:
            self.write(f"NOTIFY gs_{_number(world)}")
        self.execute("COMMIT")

    def bell(self, world: str) -> _Bell:
        return _Bell(self, world)
