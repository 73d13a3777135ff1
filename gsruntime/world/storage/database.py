"""The base class for a database connection, which the threads of a process share.

A transaction takes its world's lock at its start. So the transactions of one world run one at a
time across all processes, and never deadlock or need a retry. A nested transaction is part of the
outer one. Once a statement has failed, nothing more of that transaction runs or commits.

Each migration is one transaction, under the lock of the world named "". It installs *guards*: SQL
triggers that refuse changes from a server that only knows an earlier format.

Every open database is told when the process forks, so that two processes never share a connection.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

from gsruntime.values.errors import StorageError, UncertainCommit
from gsruntime.world.storage.migrations import MIGRATIONS, guarded_changes
from gsruntime.world.storage.read_cache import Key, Read, ReadCache


class Forking(Protocol):
    def before_fork(self) -> None: ...

    def after_fork(self, in_child: bool) -> None: ...


_watching: WeakSet[Forking] = WeakSet()
_lock = threading.RLock()
_this_thread = threading.local()


def watch(database: Forking) -> None:
    with _lock:
        _watching.add(database)


def _before() -> None:
    with _lock:
        _this_thread.told = list(_watching)
    for database in _this_thread.told:
        database.before_fork()


def _after(in_child: bool) -> None:
    global _lock
    if in_child:
        _lock = threading.RLock()
    while _this_thread.told:
        _this_thread.told.pop().after_fork(in_child)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before, after_in_parent=lambda: _after(False), after_in_child=lambda: _after(True)
    )


BUSY_SECONDS = 30
Row = tuple[Any, ...]
T = TypeVar("T")
_NESTED = nullcontext()


class Listener(Protocol):
    """Waits for new mail. It may also wake up when there is none."""

    def wait(self, seconds: float) -> None: ...

    def close(self) -> None: ...


class Database:
    """A connection. `shown` is its name in errors.

    `reads` holds what `recall` has read. Whoever changes a sheet or a character must update it.
    """

    driver_error: type[Exception]
    serial: str
    clustered = ""
    has_functions = False
    concatenate: str

    def __init__(self, shown: str, read_only: bool) -> None:
        self.shown, self.read_only, self.format = shown, read_only, len(MIGRATIONS)
        self.reads = ReadCache()
        self.to_notify: set[str] = set()
        self.lock, self.rollbacks = threading.RLock(), 0
        self._connection: Any = None
        self._owner: int | None = None
        self._worlds: set[str] = set()
        self._failure: StorageError | None = None
        watch(self)

    def connect(self) -> Any:
        raise NotImplementedError

    def begin(self, world: str) -> None:
        """Acquire `lock` and begin a transaction with the world's lock. Do both or neither."""
        raise NotImplementedError

    def extend(self, world: str) -> None:
        """Inside a transaction: take another world's lock too."""

    def check_reads(self) -> None:
        """Empty `reads` if another connection may have outdated it. Call it with `lock` held."""

    def run(self, connection: Any, sql: str, values: Row) -> list[Row]:
        raise NotImplementedError

    def is_lost(self, connection: Any) -> bool:
        return False

    def is_contention(self, error: BaseException | None) -> bool:
        """Whether this driver error means that another client was in the way, so a retry may do."""
        raise NotImplementedError

    def is_ours(self) -> bool:
        """Whether it has our tables. Raises StorageError if it lacks them and cannot take them."""
        raise NotImplementedError

    def add_guards(self, changes: Sequence[tuple[str, str]], format: int) -> None:
        """Guard each of the `changes`, which are pairs of a table and an event such as INSERT."""
        raise NotImplementedError

    def drop_guards(self) -> None:
        raise NotImplementedError

    def commit(self) -> None:
        """Commit, and wake the listeners of the worlds in `to_notify`."""
        raise NotImplementedError

    def listener(self, world: str) -> Listener:
        raise NotImplementedError

    def defer_flush(self, action: Callable[[], T]) -> Callable[[], T]:
        result = action()
        return lambda: result

    def before_fork(self) -> None:
        pass

    def after_fork(self, in_child: bool) -> None:
        """The child starts with no connection, and outside its parent's transaction."""
        if in_child:
            self.lock, self._connection = threading.RLock(), None
            self._end_transaction()

    def failure(self, error: Exception | str) -> StorageError:
        return StorageError(f"Cannot use {self.shown}: {' '.join(str(error).split()).rstrip('.')}.")

    def lost(self, in_commit: bool) -> StorageError:
        start = f"The connection to {self.shown} was lost, and the change"
        if in_commit:
            return UncertainCommit(f"{start} may or may not be saved.")
        return StorageError(f"{start} was not saved.")

    def prepare(self, create: bool) -> None:
        """Create or migrate the tables. Another program's database is refused, unchanged."""
        try:
            found = self._stored_format()
            if not found and not create:
                raise StorageError(f"{self.shown} holds no world.")
            while found < self.format and not self.read_only:
                found = self.retrying(self._migrate)
        except BaseException:
            self.close()
            raise

    def _stored_format(self) -> int:
        if not self.is_ours():
            return 0
        versions = [version for (version,) in self.execute("SELECT version FROM gs_format")]
        if len(versions) != 1 or versions[0] not in range(1, self.format + 1):
            raise StorageError(
                f"{self.shown} is in format {', '.join(map(str, versions)) or 'unknown'}, and "
                f"this gsruntime reads formats up to {self.format}. Upgrade gsruntime."
            )
        return int(versions[0])

    def _migrate(self) -> int:
        """Apply the next migration, unless another server has while this one waited for it."""
        with self.transaction(""):
            found = self._stored_format()
            if found == self.format:
                return found
            self.drop_guards()
            for step in MIGRATIONS[found]:
                if not isinstance(step, str):
                    step(self.execute)
                elif self.has_functions or "CREATE FUNCTION" not in step:
                    sql = step.replace("{serial}", self.serial)
                    self.execute(sql.replace("{clustered}", self.clustered))
            self.execute("UPDATE gs_format SET version = ?", found + 1)
            if found:
                self.add_guards(guarded_changes(found + 1), found + 1)
        return found + 1

    def retrying(self, action: Callable[[], T]) -> T:
        """Try again while it fails only because another client was in its way."""
        give_up = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                return action()
            except StorageError as error:
                if not self.is_contention(error.__context__) or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)

    def execute(self, sql: str, *values: object) -> list[Row]:
        with self.lock:
            if self._failure:
                raise self._failure
            # Outside a transaction there are only reads, so a stale connection costs a retry.
            may_retry = self._connection is not None and not self._worlds
            try:
                self._connection = self._connection or self.connect()
                return self.run(self._connection, sql, values)
            except self.driver_error as error:
                failure = self.failure(error)
                if self._connection and self.is_lost(self._connection):
                    self._drop_connection()
                    if may_retry:
                        return self.execute(sql, *values)
                    failure = self.lost(in_commit=sql.endswith("COMMIT"))
                self._failure = failure if self._worlds else None
                raise failure from None

    def write(self, sql: str, *values: object) -> None:
        """Inside a transaction: a statement with no result, which may be sent with the next."""
        self.execute(sql, *values)

    def recall(self, world: str, key: Key, fetch: Callable[[str], Read]) -> Any:
        """Return what `fetch` gives for the key's subject, or an earlier result that holds."""
        with self.lock:
            if self.reads.get(world, key):
                self.check_reads()
                if read := self.reads.get(world, key):
                    return read.value
            self.reads.put(world, key, read := fetch(key[1]))
            return read.value

    def lines(self, select: str, *values: object) -> list[str]:
        """Return the `line` column of a query, fetching all of it as a single row.

        sqlite3 releases the GIL for each row, and getting it back from a busy thread is slow.
        """
        sql = f"SELECT {self.concatenate}(line, '\n') FROM ({select}) AS found"
        ((text,),) = self.execute(sql, *values)
        return text.split("\n") if text else []

    def is_in_transaction(self) -> bool:
        return self._owner == threading.get_ident()

    def transaction(self, world: str) -> AbstractContextManager[object]:
        if self._owner == threading.get_ident() and world in self._worlds:
            return _NESTED
        return self._transaction(world)

    @contextmanager
    def _transaction(self, world: str) -> Iterator[None]:
        if self._owner == threading.get_ident():
            if world not in self._worlds:
                self.extend(world)
                self._worlds.add(world)
            yield
            return
        process = os.getpid()
        self.begin(world)
        try:
            self._owner, self._worlds = threading.get_ident(), {world}
            yield
            if os.getpid() != process:
                raise StorageError("Only the process that began a transaction can commit it.")
            self.commit()
        except BaseException:
            if os.getpid() == process:
                self._roll_back()
            raise
        finally:
            if os.getpid() == process:
                self._end_transaction()
                self.lock.release()

    def _end_transaction(self) -> None:
        self._owner, self._worlds, self._failure = None, set(), None
        self.to_notify.clear()

    def _roll_back(self) -> None:
        self.rollbacks += 1
        self.reads.clear()
        try:
            if self._connection:
                self._connection.rollback()
        except self.driver_error:
            self._drop_connection()

    def _drop_connection(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def close(self) -> None:
        with self.lock:
            if self._worlds:
                raise StorageError(f"{self.shown} cannot be closed inside a transaction.")
            self._drop_connection()
