"""The SQLAlchemy hosts under racing tasks, racing servers, kills and failing databases."""

import asyncio
import multiprocessing
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing
from itertools import count

import pytest
from sqlalchemy import event
from sqlalchemy.exc import IntegrityError

from gsruntime import Runtime, Source, StorageError, UncertainCommit
from gsruntime.adapters.sqlalchemy import metadata
from gsruntime.testing import HostContract
from tests.adapters import sql_racer
from tests.adapters.sql_games import Game, open_game, sheets
from tests.adapters.test_sqlalchemy import ADA, ADD, BUY, SHEETS

wait = HostContract.wait
PAY = Source('gsAddKV(CALLER, "Gold", -3); gsSayToChar(CALLER, "Paid.");')
SQLITE = ["sqlite sync", "sqlite async sessions"]
POSTGRES = ["postgres sync sessions", "postgres async", "postgres async sessions asyncpg"]
MORE = ["sqlite sync sessions", "sqlite async", "postgres async asyncpg"]


def on(kinds):
    return pytest.mark.parametrize("kind", kinds)


@pytest.fixture
def db(kind, request, tmp_path):
    if kind.startswith("sqlite"):
        return str(tmp_path / "game.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def make(db, kind):
    made = []

    def make(**options):
        made.append(open_game(db, kind, **options))
        return made[-1]

    yield make
    for game in made:
        wait(game.engine.dispose())


@pytest.fixture
def game(make):
    return wait(make().set_up(SHEETS))


def gold(game):
    return int(wait(game.keys(ADA))["Gold"])


def sync_engine(game):
    return getattr(game.engine, "sync_engine", game.engine)


async def enter(stack, block):
    if hasattr(block, "__aenter__"):
        return await stack.enter_async_context(block)
    return stack.enter_context(block)


@on(SQLITE + POSTGRES + MORE)
@pytest.mark.parametrize("block", ["transaction", "reading"])
def test_tasks_take_turns_on_a_shared_connection(game, block):
    aio, users, overlaps = Runtime(game).aio, [], []

    @event.listens_for(sync_engine(game), "before_cursor_execute")
    def before(connection, *_):
        overlaps.extend(each for each in users if each is connection)
        users.append(connection)

    event.listen(sync_engine(game), "after_cursor_execute", lambda used, *_: users.remove(used))

    async def later(seconds):
        await asyncio.sleep(seconds)
        await aio.runs()
        return await aio.start(ADD, ADA)

    async def main():
        async with AsyncExitStack() as stack:
            await enter(stack, getattr(game, block)())
            return await asyncio.gather(*(later(at / 500) for at in range(8)))

    assert [run.status for run in wait(main())] == ["done"] * 8
    assert gold(game) == 18 and not overlaps


@on(SQLITE + POSTGRES)
@pytest.mark.parametrize("ending", [None, ValueError])
@pytest.mark.parametrize("statement", [0, 3, 6, 9])
def test_a_transaction_never_ends_in_the_middle_of_its_tasks_slice(game, statement, ending):
    aio = Runtime(game).aio

    async def main():
        prompt, reached = (await aio.start(BUY, ADA)).prompt, asyncio.Event()
        loop, statements = asyncio.get_running_loop(), count()

        def note(*_):
            if next(statements) == statement:
                loop.call_soon_threadsafe(reached.set)

        try:
            async with AsyncExitStack() as stack:
                await enter(stack, game.transaction())
                event.listen(sync_engine(game), "after_cursor_execute", note)
                task = asyncio.create_task(aio.answer(prompt.id, "yes", ADA))
                await reached.wait()
                if ending:
                    raise ending
        except ValueError:
            pass
        assert (await task).status == "done"
        if await aio.prompt(prompt.id):
            assert ending
            await aio.answer(prompt.id, "yes", ADA)

    wait(main())
    assert gold(game) == 7


@on(["sqlite async sessions", "postgres async asyncpg"])
def test_a_cancelled_transaction_waits_for_the_task_that_is_in_it(game):
    async def main():
        inside, may_leave, tasks = asyncio.Event(), asyncio.Event(), []

        async def guest():
            async with game.transaction():
                inside.set()
                await may_leave.wait()
                await game.commit({ADA: {"Gold": "0"}})

        async def owner():
            async with game.transaction():
                tasks.append(asyncio.create_task(guest()))
                await inside.wait()

        owning = asyncio.create_task(owner())
        await inside.wait()
        for _ in range(3):
            await asyncio.sleep(0.01)
            owning.cancel()
        may_leave.set()
        await asyncio.wait([owning, *tasks])
        assert owning.cancelled() and not tasks[0].exception()

    wait(main())
    assert gold(game) == 10 and game.engine.pool.checkedout() == 0


@on(SQLITE + POSTGRES)
@pytest.mark.parametrize("migrated", [False, True])
def test_servers_may_start_together(db, make, migrated):
    servers, barrier = [make() for _ in range(6)], threading.Barrier(6)
    if migrated:
        metadata.create_all(engine := Game(db).engine)
        engine.dispose()

    def start(server):
        barrier.wait()
        wait(server.create_tables())

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(start, servers))
    game = wait(servers[0].set_up(SHEETS))
    assert wait(Runtime(game).aio.start(BUY, ADA)).prompt


@on(["sqlite sync", "sqlite sync sessions", "sqlite async", "sqlite async sessions"])
def test_a_commit_that_is_locked_out_raises_only_if_the_slice_is_not_saved(db, game, make):
    def lock_out(_=None):
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM sheets").fetchall()

    aio = Runtime(make(connect_args={"timeout": 0.05}), deliver=lock_out).aio
    with closing(sqlite3.connect(db, isolation_level=None, check_same_thread=False)) as reader:
        lock_out()
        with pytest.raises(StorageError, match="locked") as raised:
            wait(aio.start(PAY, ADA))
        assert type(raised.value) is StorageError
        reader.rollback()
        assert wait(aio.start(PAY, ADA)).status == "done"
    assert gold(game) == 7


@on(POSTGRES)
def test_a_connection_lost_at_the_commit_says_that_the_outcome_is_unknown(db, game):
    import psycopg

    def disconnect(_):
        with psycopg.connect(db) as other:
            other.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND state = 'idle in transaction'"
            )

    aio = Runtime(game).aio
    event.listen(sync_engine(game), "commit", disconnect, once=True)
    with pytest.raises(UncertainCommit, match="may or may not"):
        wait(aio.start(PAY, ADA))
    assert wait(aio.start(PAY, ADA)).status == "done" and gold(game) == 7


@on(POSTGRES)
def test_a_database_that_cannot_be_reached_raises_a_storage_error(postgres, kind):
    with pytest.raises(StorageError, match="missing") as raised:
        wait(open_game(postgres.url("missing"), kind).create_tables())
    assert type(raised.value) is StorageError


@on(["sqlite sync sessions"])
def test_the_games_own_errors_are_raised_as_they_are(game):
    with pytest.raises(IntegrityError), game.transaction() as db:
        db.execute(sheets.insert().values(id="Ada"))


@on(["sqlite sync"])
def test_no_error_of_a_hosts_store_hides_a_commit(game):
    game.runs.discard = lambda _: 1 / 0
    assert Runtime(game, deliver=print).start(PAY, ADA).status == "done" and gold(game) == 7


@on(SQLITE + POSTGRES)
def test_racing_servers_that_are_killed_lose_nothing_and_pay_nothing_twice(db, kind, tmp_path):
    players, bank, heard = sql_racer.PLAYERS, sql_racer.BANK, tmp_path / "heard"
    keys = {each.id: {"Gold": "0"} for each in players} | {"Bank": {"Gold": "24", "Audits": "0"}}
    game, now, late = Game(db).set_up(keys), [0], []
    runtime = Runtime(game, loader=sql_racer.SCRIPTS.get, clock=lambda: now[0], deliver=late.append)
    runtime.triggers.attach(bank, "audit", on="change Gold")
    for who in players * 4:
        runtime.start("reward", who)

    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([sql_racer.__name__])
    endings, seeds = [], count()
    for chance in (0.01, 0.01, 0.01, 0):
        arguments = [(db, kind, next(seeds), chance, heard) for _ in range(3)]
        servers = [processes.Process(target=sql_racer.main, args=x, daemon=True) for x in arguments]
        for server in servers:
            server.start()
        for server in servers:
            server.join(60)
            endings.append(server.exitcode)
    assert set(endings) == {0, -signal.SIGKILL}

    now[0] = 60
    while runtime.tick():
        pass
    assert [game.keys(who)["Gold"] for who in players] == ["8"] * 3 and not runtime.runs()
    assert (game.keys(bank)["Gold"], game.keys(bank)["Audits"]) == ("0", "24")
    assert len({*heard.read_text().split(), *(x.id for x in late if x.text == "Paid.")}) == 24
    game.engine.dispose()
