"""The runtime's tables in a game's own database, and the run and log stores that use them.

Only the holder of the lock writes, so a check followed by an insert cannot race. A log entry's
`position` is the number of bytes logged so far, which gives both the log's order and its size.
The tables' names differ from a `World`'s, so both can share a database.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Double,
    Integer,
    MetaData,
    Table,
    Text,
    exists,
    func,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.schema import CreateTable

from gsruntime import InputError, Letter, LogEntry, StoredRun

metadata = MetaData()

# SQLite numbers rows by itself only in a column of type INTEGER.
_NUMBER = BigInteger().with_variant(Integer, "sqlite")

lock = Table("gsr_lock", metadata, Column("id", Integer, primary_key=True, autoincrement=False))
runs = Table(
    "gsr_runs",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("caller", Text, nullable=False, index=True),
    Column("addressee", Text, index=True),
    Column("deadline", Double, nullable=False, index=True),
    Column("program", Text, nullable=False, index=True),
    Column("prompt", Text, nullable=False),
    Column("record", Text, nullable=False),
)
sources = Table(
    "gsr_sources",
    metadata,
    Column("program", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
letters = Table(
    "gsr_letters",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("sent", Double, nullable=False),
    Column("body", Text, nullable=False),
)
log = Table(
    "gsr_log",
    metadata,
    Column("position", _NUMBER, primary_key=True, autoincrement=False),
    Column("run", Text, nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("program", Text, nullable=False),
    Column("body", Text, nullable=False),
)
log_sources = Table(
    "gsr_log_sources",
    metadata,
    Column("program", Text, primary_key=True),
    Column("used", Double, nullable=False),
    Column("size", Integer, nullable=False),
    Column("body", Text, nullable=False),
)


ENTRY_BYTES = 64 * 2**20
SOURCE_BYTES = 16 * 2**20
_OVERHEAD = 100
_PAGE = 500
# The key of an advisory lock: any number that the game is unlikely to use for one of its own.
_SETUP_KEY = int.from_bytes(b"gsr_lock")


class Setup:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def create_lock(self) -> None:
        connection = self._connection
        if connection.dialect.name == "sqlite":
            connection.execute(CreateTable(lock, if_not_exists=True))
        else:
            # PostgreSQL's IF NOT EXISTS fails when two clients run it at once.
            connection.execute(select(func.pg_advisory_xact_lock(_SETUP_KEY)))
            lock.create(connection, checkfirst=True)

    def create_tables(self) -> None:
        self.take_lock()
        metadata.create_all(self._connection)

    def take_lock(self) -> None:
        """Lock out other writers by updating a row.

        SQLite has no FOR UPDATE, and its driver begins a transaction only before a write.
        """
        connection = self._connection
        if not connection.execute(lock.update().values(id=1)).rowcount:
            # Another server may be adding the row too.
            insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
            connection.execute(insert(lock).values(id=1).on_conflict_do_nothing())
            connection.execute(lock.update().values(id=1))
        raw: Any = connection.connection
        if connection.dialect.name == "sqlite":
            # A game may turn the driver's transactions off, and send BEGIN itself.
            is_held = raw.driver_connection.in_transaction
        else:
            is_held = not connection.dialect.detect_autocommit_setting(raw.dbapi_connection)
        if not is_held:
            raise InputError("The runtime needs transactions. Use an engine without AUTOCOMMIT.")


class SqlRuns:
    def __init__(self, connection: Connection) -> None:
        self._execute, self._scalar = connection.execute, connection.scalar

    def _select(
        self, where: ColumnElement[bool], *first: Any, most: int | None = None
    ) -> list[StoredRun]:
        query = select(runs).where(where).order_by(*first, runs.c.number).limit(most)
        return [StoredRun(*row[1:]) for row in self._execute(query)]

    def save(self, run: StoredRun, text: str) -> None:
        self._execute(runs.insert(), dict(zip(runs.c.keys()[1:], run, strict=True)))
        if not self._scalar(select(exists().where(sources.c.program == run.program))):
            self._execute(sources.insert(), {"program": run.program, "body": text})

    def remove(self, run_id: str) -> None:
        program = self._scalar(select(runs.c.program).where(runs.c.id == run_id))
        self._execute(runs.delete().where(runs.c.id == run_id))
        is_used = exists().where(runs.c.program == program)
        self._execute(sources.delete().where(sources.c.program == program, ~is_used))

    def load(self, run_id: str) -> StoredRun | None:
        return next(iter(self._select(runs.c.id == run_id)), None)

    def sources(self, program: str) -> str | None:
        return self._execute(select(sources.c.body).filter_by(program=program)).scalar()

    def waiting_for(self, character_id: str) -> Sequence[StoredRun]:
        return self._select(runs.c.addressee == character_id)

    def started_by(self, character_id: str) -> Sequence[StoredRun]:
        return self._select(runs.c.caller == character_id)

    def due(self, now: float, most: int) -> Sequence[StoredRun]:
        return self._select(runs.c.deadline <= now, runs.c.deadline, most=most)

    def post(self, posted: Sequence[Letter]) -> None:
        for letter in posted:
            again = letters.update().where(letters.c.id == letter.id)
            if not self._execute(again.values(sent=letter.sent, body=letter.body)).rowcount:
                self._execute(letters.insert(), letter._asdict())

    def unsent(self, before: float, most: int) -> Sequence[Letter]:
        query = select(letters).where(letters.c.sent <= before).order_by(letters.c.number)
        return [Letter(*row[1:]) for row in self._execute(query.limit(most))]

    def discard(self, letter_ids: Sequence[str]) -> None:
        for at in range(0, len(letter_ids), _PAGE):
            self._execute(letters.delete().where(letters.c.id.in_(letter_ids[at : at + _PAGE])))


class SqlLog:
    def __init__(self, connection: Connection) -> None:
        self._execute, self._scalar = connection.execute, connection.scalar

    def add(self, entry: LogEntry, text: str) -> None:
        start = self._scalar(select(func.max(log.c.position))) or 0
        end, step = start + len(entry.body) + _OVERHEAD, ENTRY_BYTES // 64
        self._execute(log.insert(), {"position": end, **entry._asdict()})
        if end // step != start // step:
            self._execute(log.delete().where(log.c.position <= end - ENTRY_BYTES))
        its = log_sources.update().where(log_sources.c.program == entry.program)
        if text and not self._execute(its.values(used=entry.at)).rowcount:
            self._make_room(size := len(text) + _OVERHEAD)
            self._execute(log_sources.insert().values((entry.program, entry.at, size, text)))

    def _make_room(self, size: int) -> None:
        """The sources that were used longest ago go first."""
        program, used = log_sources.c.program, log_sources.c.used
        total = func.sum(log_sources.c.size).over(order_by=(used.desc(), program))
        sized = select(program, total.label("total")).subquery()
        beyond = select(sized.c.program).where(sized.c.total > SOURCE_BYTES - size)
        self._execute(log_sources.delete().where(program.in_(beyond)))

    def page(self, run: str | None, since: float, below: int) -> tuple[list[LogEntry], int]:
        """Entries, newest first, and the `below` of the next page, which is 0 after the last."""
        query = select(log).where(log.c.position < below, log.c.at >= since)
        query = query if run is None else query.where(log.c.run == run)
        rows = self._execute(query.order_by(log.c.position.desc()).limit(_PAGE)).all()
        return [LogEntry(*row[1:]) for row in rows], rows[-1][0] if len(rows) == _PAGE else 0

    def sources(self, program: str) -> str | None:
        return self._execute(select(log_sources.c.body).filter_by(program=program)).scalar()

    def oldest(self) -> float | None:
        return self._execute(select(log.c.at).order_by(log.c.position).limit(1)).scalar()

    def prune(self, before: float) -> None:
        recent = select(log.c.position).where(log.c.at >= before).order_by(log.c.position)
        kept = self._scalar(recent.limit(1))
        self._execute(log.delete() if kept is None else log.delete().where(log.c.position < kept))
        self._execute(log_sources.delete().where(log_sources.c.used < before))
