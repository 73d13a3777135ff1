"""Gives a host its transaction and its stores.

A transaction first takes its turn in this process, so that those who wait hold no connection, and
then a lock in the database, which keeps other processes out. One inside another is a savepoint.
`blocks.py` says how tasks share a connection.

A failure to connect, to commit or to use the runtime's tables raises StorageError. Errors of the
game's own statements are raised as they are.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from typing import Any, cast

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, AsyncSession, async_sessionmaker
from sqlalchemy.orm import Session, sessionmaker

from gsruntime import (
    GSError,
    InputError,
    LogEntry,
    LogStore,
    RunStore,
    StorageError,
    UncertainCommit,
)
from gsruntime.adapters.sqlalchemy.blocks import TaskBlocks, ThreadBlocks
from gsruntime.adapters.sqlalchemy.stores import Setup, SqlLog, SqlRuns
from gsruntime.protocols import AsyncLogStore, AsyncRunStore

_END = 2**62
# Each is a transaction. The first makes the lock that the second takes.
_SETUP_STEPS = "create_lock", "create_tables"


@contextmanager
def _storage_errors(*, committing: bool = False) -> Iterator[None]:
    try:
        yield
    except GSError:
        raise
    # SQLAlchemy does not wrap all of a driver's errors, such as those of asyncpg's connect().
    except Exception as error:
        # Not the error's own text, which quotes the statement and its values.
        cause = error.orig if isinstance(error, DBAPIError) else error
        reason = str(cause).partition("\n")[0].rstrip(".") or type(cause).__name__
        message = f"The game's database failed: {reason}."
        was_refused = isinstance(error, DBAPIError) and not error.connection_invalidated
        if committing and not was_refused:
            raise UncertainCommit(f"{message} The change may or may not be saved.") from error
        hint = " Call the host's create_tables() first." if "gsr_lock" in reason else ""
        raise StorageError(message + hint) from error


def _apply(db: Connection | Session, kind: type, method: str, *arguments: object) -> Any:
    with _storage_errors():
        return getattr(kind(db.connection() if isinstance(db, Session) else db), method)(*arguments)


class _Store:
    """Wraps each method of `kind`, so that it runs on the connection that is open at the time."""

    def __init__(self, host: Any, kind: type) -> None:
        for name in vars(kind):
            if not name.startswith("_"):
                setattr(self, name, self._method(host, kind, name))

    page: Callable[..., Any]

    def _method(self, host: Any, kind: type, name: str) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            with host.reading() as db:
                return _apply(db, kind, name, *arguments)

        return call


class _LogStore(_Store):
    def entries(self, run: str | None, since: float) -> Iterator[LogEntry]:
        below = _END
        while below:
            entries, below = self.page(run, since, below)
            yield from entries


class _AsyncStore(_Store):
    def _method(self, host: Any, kind: type, name: str) -> Callable[..., Any]:
        async def call(*arguments: object) -> Any:
            async with host.reading() as db:
                return await db.run_sync(_apply, kind, name, *arguments)

        return call


class _AsyncLogStore(_AsyncStore):
    async def entries(self, run: str | None, since: float) -> AsyncIterator[LogEntry]:
        below = _END
        while below:
            entries, below = await self.page(run, since, below)
            for entry in entries:
                yield entry


class SqlHost:
    """Subclass it, and write the four methods. Given a `sessionmaker`, each `db` is a Session."""

    def __init__(self, database: "Engine | sessionmaker[Any]") -> None:
        if not isinstance(database, Engine | sessionmaker):
            raise InputError("SqlHost takes an Engine or a sessionmaker. See also AsyncSqlHost.")
        self.__connect: Any = database.connect if isinstance(database, Engine) else database
        self.__blocks, self.__turn = ThreadBlocks(), threading.Lock()
        self.runs = cast(RunStore, _Store(self, SqlRuns))
        self.log = cast(LogStore, _LogStore(self, SqlLog))

    @contextmanager
    def __connection(self, *, commits: bool) -> Iterator[Any]:
        with ExitStack() as stack:
            with _storage_errors():
                db = stack.enter_context(self.__connect())
                if commits:
                    stack.enter_context(db.begin())
            yield db
            if commits and isinstance(db, Session):
                db.flush()
            with _storage_errors(committing=commits):
                stack.close()

    def create_tables(self) -> None:
        """Add the runtime's tables, if they are missing. Several servers may do so at once."""
        for step in _SETUP_STEPS:
            with self.__connection(commits=True) as db:
                _apply(db, Setup, step)

    @contextmanager
    def reading(self) -> Iterator[Any]:
        """Gives the connection that is open, or a new one that commits nothing."""
        blocks = self.__blocks
        with blocks.joined(writes=False) as outer:
            if outer:
                with blocks.opened(outer.db, writes=outer.writes):
                    yield outer.db
            else:
                with self.__connection(commits=False) as db, blocks.opened(db, writes=False):
                    yield db

    @contextmanager
    def transaction(self, db: Connection | Session | None = None) -> Iterator[Any]:
        """Gives a connection that has the lock. If you pass your own, you commit it."""
        with self.__blocks.joined(writes=True) as outer, ExitStack() as stack:
            if db is not None:
                _apply(db, Setup, "take_lock")
            if joined := db or (outer and outer.db):
                stack.enter_context(joined.begin_nested())
            else:
                stack.enter_context(self.__turn)
                joined = stack.enter_context(self.__connection(commits=True))
                _apply(joined, Setup, "take_lock")
            with self.__blocks.opened(joined, writes=True):
                yield joined


class AsyncSqlHost:
    """As `SqlHost`, for an async engine or an `async_sessionmaker`."""

    def __init__(self, database: "AsyncEngine | async_sessionmaker[Any]") -> None:
        if not isinstance(database, AsyncEngine | async_sessionmaker):
            raise InputError("AsyncSqlHost takes an AsyncEngine or an async_sessionmaker.")
        self.__connect: Any = database.connect if isinstance(database, AsyncEngine) else database
        self.__blocks, self.__turn = TaskBlocks(), asyncio.Lock()
        self.runs = cast(AsyncRunStore, _AsyncStore(self, SqlRuns))
        self.log = cast(AsyncLogStore, _AsyncLogStore(self, SqlLog))

    @asynccontextmanager
    async def __connection(self, *, commits: bool) -> AsyncIterator[Any]:
        async with AsyncExitStack() as stack:
            with _storage_errors():
                db = await stack.enter_async_context(self.__connect())
                if commits:
                    await stack.enter_async_context(db.begin())
            yield db
            if commits and isinstance(db, AsyncSession):
                await db.flush()
            with _storage_errors(committing=commits):
                await stack.aclose()

    async def create_tables(self) -> None:
        for step in _SETUP_STEPS:
            async with self.__connection(commits=True) as db:
                await db.run_sync(_apply, Setup, step)

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Any]:
        blocks = self.__blocks
        async with blocks.joined(writes=False) as outer:
            if outer:
                async with blocks.opened(outer.db, writes=outer.writes):
                    yield outer.db
            else:
                async with self.__connection(commits=False) as db, blocks.opened(db, writes=False):
                    yield db

    @asynccontextmanager
    async def transaction(
        self, db: AsyncConnection | AsyncSession | None = None
    ) -> AsyncIterator[Any]:
        async with self.__blocks.joined(writes=True) as outer, AsyncExitStack() as stack:
            if db is not None:
                await db.run_sync(_apply, Setup, "take_lock")
            if joined := db or (outer and outer.db):
                await stack.enter_async_context(joined.begin_nested())
            else:
                await stack.enter_async_context(self.__turn)
                joined = await stack.enter_async_context(self.__connection(commits=True))
                await joined.run_sync(_apply, Setup, "take_lock")
            async with self.__blocks.opened(joined, writes=True):
                yield joined
