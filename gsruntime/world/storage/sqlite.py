"""The SQLite connection. SQLite's single write lock serves as the lock of every world.

The connection is closed before a fork, and each side then opens its own. SQLite tracks file locks
for a whole process, so a child that inherited an open connection would believe that it holds locks
which it does not, and could lose commits.

`defer_flush` lets several actions share one disk flush. Their transactions become savepoints inside
one SQLite transaction, the *batch*, which the flush commits. A transaction that fails rolls back to
its own savepoint. Any other use of the connection flushes first, so only deferred actions ever see
data that is not yet on disk.

An action depends on at most one batch, so a failed flush means that none of it was saved. If
another thread flushes the batch while the action runs, the rest of the action is not deferred. If
the batch is lost while the action runs, the rest of the action fails.

Sheets and characters that were read are kept in memory until another connection commits, which
changes `PRAGMA data_version`. No other connection can commit during a transaction or a batch, so
the version is checked once as that begins. At other times it is checked at each read.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakSet

from gsruntime.values.errors import InputError, StorageError
from gsruntime.world.storage.database import BUSY_SECONDS, Database, Row, T

_SMALLEST_PAGE = 512
# Other processes cannot wake it, so their mail is looked for this often.
_POLL_SECONDS = 0.1
# Connections that came through a fork in mid-transaction. Even closing one is unsafe.
_inherited: dict[str, list[object]] = {}


def _declaration(format: int) -> str:
    """The name of a collation that the guards need, and that only servers of this format define.

    SQLite quotes the name in its error, which is how an older server gets this message.
    """
    return f"format {format}, which this server is too old to write. Upgrade gsruntime"


class _PollingListener(threading.Event):
    def wait(self, seconds: float) -> None:  # type: ignore[override]
        super().wait(min(seconds, _POLL_SECONDS))
        self.clear()

    def close(self) -> None:
        self.set()


class _OpenBatch:
    has_mail = False
    failure: StorageError | None = None


class _Action:
    """One call of `defer_flush`, with the batch that it has written to or read from."""

    batch: _OpenBatch | None = None
    has_written = False


class _Deferring(threading.local):
    action: _Action | None = None


class SQLite(Database):
    driver_error = sqlite3.Error
    serial = "INTEGER PRIMARY KEY AUTOINCREMENT"
    clustered = "WITHOUT ROWID"
    concatenate = "group_concat"

    def __init__(self, location: str, create: bool, read_only: bool) -> None:
        if location in ("", ":memory:") or "\0" in location:
            raise InputError("A database needs a file's name. World() is a world in memory.")
        self._path = Path(location).absolute()
        self._forking: set[int] = set()
        self._batch: _OpenBatch | None = None
        self._deferring = _Deferring()
        self._data_version: int | None = None
        super().__init__(location, read_only)
        self._listeners: WeakSet[_PollingListener] = WeakSet()
        if not os.path.exists(self._path) and not (create and os.path.isdir(self._path.parent)):
            missing = f"folder {Path(location).parent}" if create else f"database {location}"
            raise InputError(f"There is no {missing}.")
        # SQLite would take a file of one byte for an empty database, and write over it.
        if os.path.isfile(self._path) and 0 < self._path.stat().st_size < _SMALLEST_PAGE:
            raise StorageError(f"{location} is not a gsruntime database.")
        self.prepare(create)
        if not read_only:
            # Changing the mode does not wait for other processes, as a transaction does.
            self.retrying(lambda: self.execute("PRAGMA journal_mode = WAL"))

    def connect(self) -> sqlite3.Connection:
        if os.path.realpath(self._path) in _inherited:
            raise StorageError(
                f"Cannot use {self.shown}: this process was forked during a transaction on it."
            )
        # The versions of two connections cannot be compared.
        self._data_version = None
        connection = sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = FULL")
        # On macOS, a plain fsync leaves the data in the drive's cache.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute(f"PRAGMA query_only = {self.read_only}")
        connection.create_collation(_declaration(self.format), lambda *_: 0)
        return connection

    def _deferred_action(self) -> _Action | None:
        """This thread's action, if it may still be deferred. Call it with `lock` held."""
        action = self._deferring.action
        if action and action.batch and action.batch is not self._batch:
            if action.batch.failure:
                raise action.batch.failure
            if action.has_written:
                return None
        return action

    def begin(self, world: str) -> None:
        self.lock.acquire()
        try:
            self._begin(self._deferred_action() is not None)
        except BaseException:
            self.lock.release()
            raise

    def _begin(self, is_deferred: bool) -> None:
        try:
            if not (is_deferred and self._batch):
                self.execute("BEGIN" if self.read_only else "BEGIN IMMEDIATE")
                self._check_version()
            if is_deferred:
                self._batch = self._batch or _OpenBatch()
                self.execute("SAVEPOINT deferred")
        except BaseException:
            self._roll_back()
            raise

    def check_reads(self) -> None:
        if self._batch and (action := self._deferred_action()):
            # What is in memory may come from this batch, so the action now depends on it.
            action.batch = self._batch
        elif not self._worlds:
            # Like any statement, this flushes the open batch first.
            self._check_version()

    def _check_version(self) -> None:
        ((version,),) = self.execute("PRAGMA data_version")
        if version != self._data_version:
            self._data_version = version
            self.reads.clear()

    def defer_flush(self, action: Callable[[], T]) -> Callable[[], T]:
        if self._deferring.action or self._owner == threading.get_ident():
            raise InputError("A flush cannot be deferred in a transaction or a deferred action.")
        deferred = self._deferring.action = _Action()
        try:
            result = action()
        except BaseException:
            self._flush(deferred.batch)
            raise
        finally:
            self._deferring.action = None

        def flushed() -> T:
            self._flush(batch := deferred.batch)
            if batch and batch.failure:
                raise batch.failure
            return result

        return flushed

    def _flush(self, batch: _OpenBatch | None) -> None:
        """Commit this batch, if it is still open. A failure is kept for the batch's own actions."""
        if batch is None or batch is not self._batch:
            return
        with self.lock:
            if batch is self._batch:
                if self._worlds:
                    raise InputError("A flush cannot be made inside a transaction.")
                try:
                    self._connection.execute("COMMIT")
                except sqlite3.Error as error:
                    self._lose_batch(error)
                else:
                    self._batch = None
                    self._wake(batch.has_mail)

    def _lose_batch(self, error: sqlite3.Error) -> None:
        if self._batch:
            self._batch.failure = self.failure(error)
            self._batch = None
        super()._roll_back()

    def _roll_back(self) -> None:
        if not self._batch:
            return super()._roll_back()
        self.rollbacks += 1
        self.reads.clear()
        try:
            self._connection.execute("ROLLBACK TO deferred")
            self._connection.execute("RELEASE deferred")
        except sqlite3.Error as error:
            self._lose_batch(error)

    def _drop_connection(self) -> None:
        self._flush(self._batch)
        super()._drop_connection()

    def before_fork(self) -> None:
        if self.lock.acquire(timeout=BUSY_SECONDS):
            self._forking.add(threading.get_ident())
            if not self._worlds:
                self._drop_connection()

    def after_fork(self, in_child: bool) -> None:
        if in_child and self._connection:
            _inherited.setdefault(os.path.realpath(self._path), []).append(self._connection)
        if threading.get_ident() in self._forking:
            self._forking.clear()
            self.lock.release()
        if in_child:
            self._batch, self._deferring = None, _Deferring()
        super().after_fork(in_child)

    def run(self, connection: Any, sql: str, values: Row) -> list[Row]:
        if action := self._deferred_action():
            action.batch = self._batch
        else:
            self._flush(self._batch)
        try:
            rows: list[Row] = connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            # After some errors, such as a full disk, SQLite rolls everything back by itself.
            if self._batch and not connection.in_transaction:
                self._lose_batch(error)
            raise
        return rows

    def is_contention(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))

    def is_ours(self) -> bool:
        names = [name for (name,) in self.execute("SELECT name FROM sqlite_master")]
        if names and "gs_format" not in names:
            raise StorageError(f"{self.shown} is not a gsruntime database.")
        return bool(names)

    def add_guards(self, changes: Sequence[tuple[str, str]], format: int) -> None:
        # These triggers never fire. A server that lacks the collation fails when it compiles one.
        for at, (table, event) in enumerate(changes):
            self.execute(
                f"CREATE TRIGGER gs_guard_{at} BEFORE {event} ON {table} WHEN 0"
                f""" BEGIN SELECT '' < '' COLLATE "{_declaration(format)}"; END"""
            )

    def drop_guards(self) -> None:
        for (name,) in self.execute("SELECT name FROM sqlite_master WHERE name GLOB 'gs_guard_*'"):
            self.execute(f"DROP TRIGGER {name}")

    def commit(self) -> None:
        if batch := self._batch:
            self.execute("RELEASE deferred")
            batch.has_mail |= bool(self.to_notify)
            if action := self._deferring.action:
                action.has_written = True
        else:
            self.execute("COMMIT")
            self._wake(bool(self.to_notify))

    def _wake(self, has_mail: bool) -> None:
        for listener in self._listeners if has_mail else ():
            listener.set()

    def listener(self, world: str) -> _PollingListener:
        with self.lock:
            self._listeners.add(listener := _PollingListener())
        return listener
