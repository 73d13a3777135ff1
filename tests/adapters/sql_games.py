"""Small games on SQLAlchemy. Run as a program, it answers a prompt and is killed on the way."""

import asyncio
import os
import signal
import sys

from sqlalchemy import JSON, Column, MetaData, Table, Text, create_engine, event, select
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import sessionmaker

from gsruntime import WORLD, Character, Runtime
from gsruntime.adapters.sqlalchemy import AsyncSqlHost, SqlHost

sheets = Table("sheets", MetaData(), Column("id", Text, primary_key=True), Column("stats", JSON))


def url_of(db, sqlite="sqlite", postgres="psycopg"):
    is_url = db.startswith("postgresql")
    return db.replace("postgresql", f"postgresql+{postgres}", 1) if is_url else f"{sqlite}:///{db}"


def fill(db, given):
    sheets.create(db, checkfirst=True)
    db.execute(sheets.insert(), [{"id": k, "stats": v} for k, v in {**given, WORLD.id: {}}.items()])


def people(db):
    return [Character(x, x) for x in db.scalars(select(sheets.c.id)).all() if x != WORLD.id]


def find(db, name, id):
    return next((x for x in people(db) if x.id.casefold() == (name or id or "").casefold()), None)


def keys(db, character):
    return db.scalar(select(sheets.c.stats).filter_by(id=character.id))


def commit(db, changes):
    for who, changed in changes.items():
        db.execute(sheets.update().filter_by(id=who.id).values(stats=keys(db, who) | changed))


class Game(SqlHost):
    def __init__(self, db, sessions=False, **options):
        self.engine = create_engine(url_of(db), **options)
        super().__init__(sessionmaker(self.engine) if sessions else self.engine)

    def set_up(self, given):
        self.create_tables()
        with self.engine.begin() as db:
            fill(db, given)
        return self

    def _do(self, function, *arguments):
        with self.reading() as db:
            return function(db, *arguments)

    def find(self, *, name=None, id=None):
        return self._do(find, name, id)

    def near(self, character):
        return self._do(people)

    def keys(self, character):
        return self._do(keys, character)

    def commit(self, changes):
        with self.transaction() as db:
            commit(db, changes)


class AsyncGame(AsyncSqlHost):
    def __init__(self, db, sessions=False, driver="psycopg", **options):
        self.engine = create_async_engine(url_of(db, "sqlite+aiosqlite", driver), **options)
        super().__init__(async_sessionmaker(self.engine) if sessions else self.engine)

    async def set_up(self, given):
        await self.create_tables()
        async with self.engine.begin() as db:
            await db.run_sync(fill, given)
        return self

    async def _do(self, function, *arguments):
        async with self.reading() as db:
            return await db.run_sync(function, *arguments)

    async def find(self, *, name=None, id=None):
        return await self._do(find, name, id)

    async def near(self, character):
        return await self._do(people)

    async def keys(self, character):
        return await self._do(keys, character)

    async def commit(self, changes):
        async with self.transaction() as db:
            await db.run_sync(commit, changes)


def open_game(db, kind, **options):
    """`kind` has "sync" or "async", and may have "sessions" and "asyncpg"."""
    words = kind.split()
    if "asyncpg" in words:
        options["driver"] = "asyncpg"
    return (AsyncGame if "async" in words else Game)(db, "sessions" in words, **options)


async def killed(db, when):
    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    game = AsyncGame(db, sessions=True)
    runtime, ada = Runtime(game, deliver=die), Character("Ada", "Ada")
    [prompt] = await runtime.aio.prompts(ada)
    if when == "before the commit":
        event.listen(game.engine.sync_engine, "commit", die)
    await runtime.aio.answer(prompt.id, "yes", ada)


if __name__ == "__main__":
    asyncio.run(killed(*sys.argv[1:]))
