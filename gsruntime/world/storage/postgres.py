"""The PostgreSQL connection. Each world has an advisory lock and a NOTIFY channel.

The shared connection never waits for a world's lock, since that would block the other worlds. If
the lock is taken, one thread waits for it on a spare connection, which then becomes the shared one.
Drafts read and commit on the pool of spare connections, so their threads run in parallel.

A client that stalls while it holds a lock is disconnected. The server does that for an idle client.
It has no timeout for one that stops in the middle of a pipeline, so the client that is waiting for
the lock disconnects it.
"""

import hashlib
import json
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import psycopg
from psycopg.conninfo import conninfo_to_dict

from gsruntime.values.errors import InputError, StorageError
from gsruntime.world.storage.database import BUSY_SECONDS, Database, Row
from gsruntime.world.storage.migrations import SOURCES_NEEDED
from gsruntime.world.storage.optimistic_commit import ThisThread
from gsruntime.world.storage.read_cache import Key, Read, ReadCache

log = logging.getLogger("gsruntime")

# Without these, a server that vanishes would hold a caller for many minutes.
_TIMEOUTS = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 30_000}
# Less than BUSY_SECONDS, so that those who wait outlast a stalled client.
STALLED_SECONDS = 20
# The thread on the shared connection may itself need the lock that a spare one has just taken.
_HANDOVER_SECONDS = 1
_SPARES_KEPT = 8
# The limit is for each world, so that a locked world leaves connections for the others.
_DRAFTS_AT_ONCE = 8
_COMMIT_DRAFT = "SELECT gs_commit(%s, %s::bigint, %s::jsonb)"
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode

# Settings from the URL's `options` are kept. So is a synchronous_commit that waits for the disk.
_SET_UP = """
    SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
        ('lock_timeout', %s), ('idle_in_transaction_session_timeout', %s),
        ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'),
        ('tcp_user_timeout', '30000'), ('synchronous_commit', 'on')
    ) AS ours (name, wanted) USING (name)
    WHERE source <> 'client' AND (name <> 'synchronous_commit' OR setting = 'off')"""
_END_STALLED = """
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
        AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = %s
        AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
        AND state_change < now() - make_interval(secs => %s)"""


@lru_cache(maxsize=256)
def _number(world: str) -> int:
    return int.from_bytes(hashlib.sha256(f"gsruntime {world}".encode()).digest()[:7])


@lru_cache(maxsize=256)
def _with_driver_marks(sql: str) -> str:
    return sql.replace("?", "%s")


class _NotifyListener:
    def __init__(self, database: "PostgreSQL", world: str) -> None:
        self._database, self._channel = database, f"gs_{_number(world)}"
        self._connection: psycopg.Connection[Row] | None = None

    def wait(self, seconds: float) -> None:
        try:
            if self._connection is None or self._connection.closed:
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
    concatenate = "string_agg"
    has_functions = True

    def __init__(self, url: str, create: bool, read_only: bool) -> None:
        try:
            self._settings: dict[str, Any] = _TIMEOUTS | conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            # The driver's own message would repeat the password.
            example = "postgresql://user:password@host:5432/database"
            raise InputError(f"The database's URL is not of the form {example}.") from None
        self._settings["client_encoding"] = "UTF8"
        self._cursors: dict[str, Any] = {}
        self._unsent: list[tuple[str, Row]] = []
        self._opened: WeakSet[psycopg.Connection[Row]] = WeakSet()
        self._spares: list[psycopg.Connection[Row]] = []
        self._queues: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._draft_queues: dict[str, threading.Semaphore] = {}
        self.memory, self.this_thread = ReadCache(), ThisThread()
        shown = f"the PostgreSQL database {self._settings.get('dbname', '')}".rstrip()
        super().__init__(shown, read_only)
        self.prepare(create)

    def connect(self) -> psycopg.Connection[Row]:
        try:
            connection = psycopg.connect(autocommit=True, **self._settings)
        except UnicodeError:
            raise psycopg.OperationalError("its host's name is not valid") from None
        self._opened.add(connection)
        connection.execute(_SET_UP, (f"{BUSY_SECONDS}s", f"{STALLED_SECONDS}s"))
        # At a stricter level, reads would see the world as it was before the wait for a lock.
        connection.execute(
            f"SET gsruntime.format = {self.format};"
            " SET default_transaction_isolation = 'read committed'"
        )
        if self.read_only:
            connection.execute("SET default_transaction_read_only = on")
        return connection

    def recall(self, world: str, key: Key, fetch: Callable[[str], Read]) -> Any:
        # Only sheets are kept, and only while this transaction holds their world's lock.
        if key[0] == "sheet" and self.is_in_transaction() and world in self._worlds:
            return super().recall(world, key, fetch)
        return fetch(key[1]).value

    def begin(self, world: str) -> None:
        self.lock.acquire()
        try:
            if self.execute(f"BEGIN; SELECT pg_try_advisory_xact_lock({_number(world)})")[0][0]:
                return
            queue = self._queues.setdefault(world, threading.Semaphore())
            # A rollback would make the driver forget its prepared statements.
            self.execute("COMMIT")
        except BaseException:
            self._roll_back()
            self.lock.release()
            raise
        self.lock.release()
        if not queue.acquire(timeout=BUSY_SECONDS):
            raise StorageError(f"Cannot use {self.shown}: another client holds this world's lock.")
        try:
            self._begin_on_a_spare(world)
        except psycopg.Error as error:
            raise self.failure(error) from None
        finally:
            queue.release()

    def _begin_on_a_spare(self, world: str) -> None:
        kept = self._kept_spare()
        spare = kept or self.connect()
        try:
            self._wait_for_lock(spare, world)
            while not self.lock.acquire(timeout=_HANDOVER_SECONDS):
                spare.rollback()
                self._wait_for_lock(spare, world)
        except BaseException as error:
            was_stale = kept and spare.broken and isinstance(error, psycopg.Error)
            spare.close()
            if was_stale:
                return self._begin_on_a_spare(world)
            raise
        previous, self._connection = self._connection, spare
        if previous:
            self._give_back(previous)

    def _give_back(self, connection: psycopg.Connection[Row]) -> None:
        is_idle = connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE
        if is_idle and len(self._spares) < _SPARES_KEPT:
            self._spares.append(connection)
        else:
            connection.close()

    def _live_spare(self) -> psycopg.Connection[Row]:
        """Return a spare connection, skipping any that the server has closed."""
        while spare := self._kept_spare():
            try:
                # Twice, since the first call may only read the server's farewell message.
                spare.pgconn.consume_input()
                spare.pgconn.consume_input()
                return spare
            except psycopg.Error:
                spare.close()
        # After a failover, the new server may use the same versions for different rows.
        self.memory.clear()
        return self.connect()

    def _on_a_spare(self, world: str, sql: str, values: Row, is_commit: bool = False) -> list[Row]:
        queue = self._draft_queues.get(world) or self._draft_queues.setdefault(
            world, threading.Semaphore(_DRAFTS_AT_ONCE)
        )
        if not queue.acquire(timeout=BUSY_SECONDS):
            raise StorageError(f"Cannot use {self.shown}: another client holds this world's lock.")
        try:
            spare = self._live_spare()
            try:
                return self._outlasting(spare, world, sql, values).fetchall()
            except psycopg.Error:
                if spare.closed:
                    raise self.lost(is_commit) from None
                raise
            finally:
                self._give_back(spare)
        finally:
            queue.release()

    def fetch(self, world: str, sql: str, *values: object) -> list[Row]:
        """A draft's read."""
        try:
            return self._on_a_spare(world, _with_driver_marks(sql), values)
        except psycopg.Error as error:
            raise self.failure(error) from None

    def commit_draft(self, world: str, body: dict[str, Any], sources: Mapping[str, str]) -> str:
        """Sends `sources` only if the database turns out to lack them."""
        writes, values = body["writes"], (world, _number(world), _as_json(body))
        try:
            return str(self._on_a_spare(world, _COMMIT_DRAFT, values, bool(writes))[0][0])
        except psycopg.Error as error:
            if error.sqlstate != SOURCES_NEEDED or not sources:
                raise self.failure(error.diag.message_primary or error) from None
        writes = [(*x[:3], sources.get(x[1])) if x[0] == "pin" else x for x in writes]
        return self.commit_draft(world, body | {"writes": writes}, {})

    def transaction(self, world: str) -> AbstractContextManager[object]:
        if (draft := self.this_thread.draft) and draft.is_open:
            if draft.is_committing and draft.world == world:
                return nullcontext()
            draft.close()
        return super().transaction(world)

    def execute(self, sql: str, *values: object) -> list[Row]:
        if (draft := self.this_thread.draft) and draft.is_committing:
            draft.close()
        return super().execute(sql, *values)

    def _wait_for_lock(self, connection: psycopg.Connection[Row], world: str) -> None:
        self._outlasting(
            connection, world, f"BEGIN; SELECT pg_advisory_xact_lock({_number(world)})"
        )

    def _outlasting(
        self, connection: psycopg.Connection[Row], world: str, sql: str, values: Row | None = None
    ) -> psycopg.Cursor[Row]:
        """Run a statement that may wait for the world's lock, which a stalled client may hold."""
        try:
            return connection.execute(sql, values)
        except psycopg.errors.LockNotAvailable:
            connection.rollback()
            if not connection.execute(_END_STALLED, (_number(world), STALLED_SECONDS)).fetchall():
                raise
            log.warning("A stalled client of %s was disconnected", self.shown)
            return connection.execute(sql, values)

    def extend(self, world: str) -> None:
        self.execute(f"SELECT pg_advisory_xact_lock({_number(world)})")

    def after_fork(self, in_child: bool) -> None:
        if in_child:
            # Closing says goodbye to the server, which must not reach it: the session is the
            # parent's. A socket left open here would keep a dead parent's locks.
            with open(os.devnull, "rb") as nowhere:
                for connection in self._opened:
                    with suppress(psycopg.Error):
                        os.dup2(nowhere.fileno(), connection.fileno())
                    connection.close()
            self._spares, self._queues, self._draft_queues = [], WeakValueDictionary(), {}
        super().after_fork(in_child)

    def close(self) -> None:
        with self.lock:
            super().close()
            while spare := self._kept_spare():
                spare.close()

    def _kept_spare(self) -> psycopg.Connection[Row] | None:
        try:
            return self._spares.pop()
        except IndexError:
            return None

    def write(self, sql: str, *values: object) -> None:
        if (draft := self.this_thread.draft) and draft.is_committing:
            draft.close()
        assert self._worlds
        self._unsent.append((sql, values))

    def _end_transaction(self) -> None:
        # Any writes that are still unsent were rolled back.
        self._unsent = []
        self.reads.clear()
        super()._end_transaction()

    def run(self, connection: Any, sql: str, values: Row) -> list[Row]:
        if unsent := self._unsent:
            self._unsent = []
            with connection.pipeline():
                for statement in unsent:
                    self._send(connection, *statement)
                cursor = self._send(connection, sql, values)
        else:
            cursor = self._send(connection, sql, values)
        while cursor.nextset():
            pass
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

    def is_contention(self, error: BaseException | None) -> bool:
        return isinstance(error, psycopg.errors.DeadlockDetected)

    def is_lost(self, connection: Any) -> bool:
        return bool(connection.closed)

    def is_ours(self) -> bool:
        # A query, because to_regclass can miss a table that was made while this waited.
        found = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"
        exists = bool(self.execute(found, "gs_format"))
        ((encoding,),) = self.execute("SHOW server_encoding")
        # SQL_ASCII keeps the bytes that it is given.
        if encoding not in ("UTF8", "SQL_ASCII"):
            problem = (
                f"The encoding of {self.shown} is {encoding}, which cannot hold every name. "
                "Use a database made with: createdb --encoding=UTF8 --template=template0"
            )
            if not exists:
                raise StorageError(problem)
            log.warning("%s", problem)
        return exists

    def add_guards(self, changes: Sequence[tuple[str, str]], format: int) -> None:
        self.execute(
            "CREATE FUNCTION gs_guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'it is"
            f" in format {format}, which this server is too old to write. Upgrade gsruntime.';"
            " END $$"
        )
        for at, (table, event) in enumerate(changes):
            self.execute(
                f"CREATE TRIGGER gs_guard_{at} BEFORE {event} ON {table}"
                f" WHEN (current_setting('gsruntime.format', true) IS DISTINCT FROM '{format}')"
                " EXECUTE FUNCTION gs_guard()"
            )

    def drop_guards(self) -> None:
        self.execute("DROP FUNCTION IF EXISTS gs_guard() CASCADE")

    def commit(self) -> None:
        for world in self.to_notify:
            self.write(f"NOTIFY gs_{_number(world)}")
        self.execute("COMMIT")

    def listener(self, world: str) -> _NotifyListener:
        return _NotifyListener(self, world)
