"""Commits that share a flush, on SQLite."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import pytest

from gsruntime import InputError, Message, Runtime, Source, StorageError, World
from gsruntime.adapters.telnet.turns import Turns


@pytest.fixture
def world(tmp_path):
    with World(tmp_path / "game.db") as opened:
        yield opened


@pytest.fixture
def on_disk(world, tmp_path):
    with closing(sqlite3.connect(tmp_path / "game.db")) as other:
        yield lambda: sorted(name for (name,) in other.execute("SELECT name FROM gs_characters"))


def adding(world, name):
    return world.defer_flush(partial(world.add_character, name))


def test_one_flush_saves_all_but_the_transaction_that_failed(world, on_disk):
    def fail():
        with suppress(StorageError), world.transaction():
            world.add_character("Lost")
            world._database.execute("INSERT INTO nowhere VALUES (1)")

    ada, _, bram = adding(world, "Ada"), world.defer_flush(fail), adding(world, "Bram")
    assert on_disk() == []
    assert ada().name == "Ada"
    assert on_disk() == ["Ada", "Bram"]
    assert bram().name == "Bram"


def test_another_thread_sees_only_what_is_on_disk(world, on_disk):
    adding(world, "Ada")
    with ThreadPoolExecutor() as pool:
        assert pool.submit(world.find, name="Ada").result()
    assert on_disk() == ["Ada"]


def test_closing_flushes(world, on_disk):
    ada = adding(world, "Ada")
    world.close()
    assert on_disk() == ["Ada"] and ada()


def test_a_failed_flush_is_told_to_those_who_wrote_or_read_it(world, on_disk):
    def spoil():
        with world.transaction():
            execute("INSERT INTO broken VALUES (1, 2)")

    execute = world._database.execute
    execute("PRAGMA foreign_keys = ON")
    # A deferred constraint fails only at the real COMMIT.
    execute(
        "CREATE TABLE broken (x PRIMARY KEY, y REFERENCES broken DEFERRABLE INITIALLY DEFERRED)"
    )
    earlier = adding(world, "Ada")
    world.characters()
    lost = [adding(world, "Bram"), world.defer_flush(world.characters), world.defer_flush(spoil)]
    world.add_character("Cy")
    for each in lost:
        with pytest.raises(StorageError, match="FOREIGN KEY"):
            each()
    assert earlier() and on_disk() == ["Ada", "Cy"]


def break_commits(world, event):
    """A deferred constraint fails only at the real COMMIT."""
    execute = world._database.execute
    execute("PRAGMA foreign_keys = ON")
    execute(
        "CREATE TABLE broken (x PRIMARY KEY, y REFERENCES broken DEFERRABLE INITIALLY DEFERRED)"
    )
    execute(f"CREATE TRIGGER spoil AFTER {event} BEGIN INSERT INTO broken VALUES (1, 2); END")


def flush_from_another_thread(world):
    with ThreadPoolExecutor() as pool:
        pool.submit(world.characters).result()


def test_an_action_that_read_a_lost_write_from_memory_fails_too(world):
    ada = world.add_character("Ada", {"Gold": 10})
    break_commits(world, "UPDATE ON gs_sheets")
    world.defer_flush(partial(world.set, ada, {"Gold": 7}))
    read = world.defer_flush(partial(world.keys, ada))
    with pytest.raises(StorageError, match="FOREIGN KEY"):
        read()
    assert world.keys(ada)["Gold"] == "10"


def test_a_slice_that_is_on_disk_is_not_reported_as_lost_with_its_trigger(world):
    ada = world.add_character("Ada", {"Gold": 10})
    runtime = Runtime(world, loader={"note": 'gsSetKV(CALLER, "Noted", 1);'}.get)
    runtime.triggers.attach(ada, "note", on="change Gold")
    break_commits(world, "INSERT ON gs_log WHEN NEW.body LIKE '%Noted%'")
    runtime.on_slice(lambda _: flush_from_another_thread(world))
    run = world.defer_flush(partial(runtime.start, Source('gsAddKV(CALLER, "Gold", -3);'), ada))()
    assert run.status == "done" and world.keys(ada)["Gold"] == "7" and not run.triggered
    world._database.execute("DROP TRIGGER spoil")
    assert len(runtime.tick()) == 1 and world.keys(ada)["Noted"] == "1"


def test_an_action_whose_start_was_lost_saves_nothing_more(world, on_disk):
    def action():
        world.add_character("Lost")
        flush_from_another_thread(world)
        with ThreadPoolExecutor() as pool:
            others.append(pool.submit(adding, world, "Bram").result())
        world.add_character("Ada")

    others = []
    break_commits(world, "INSERT ON gs_characters WHEN NEW.name = 'Lost'")
    with pytest.raises(StorageError, match="FOREIGN KEY"):
        world.defer_flush(action)()
    assert others[0]() and on_disk() == ["Bram"]


def test_a_full_disk_acknowledges_only_what_it_keeps(world, on_disk):
    world._database.execute("PRAGMA max_page_count = 1")
    ada = adding(world, "Ada")
    with pytest.raises(StorageError, match="full"):
        world.defer_flush(partial(world.add_character, "Big", {"text": "x" * 10**5}))
    told = []
    with suppress(StorageError):
        told.append(ada().name)
    assert adding(world, "Bram")()
    assert on_disk() == [*told, "Bram"]


def test_mail_wakes_its_reader_at_the_flush(world):
    room, ada = world.mailroom(), world.add_character("Ada")
    room.join(ada)
    sent = world.defer_flush(partial(world.post, [Message("1", "private", "Hi", None, ada, "")]))
    assert not room._listener.is_set()
    sent()
    assert room._listener.is_set() and room.collect(0)[ada][0].text == "Hi"


def test_it_is_refused_inside_a_transaction(world):
    with world.transaction(), pytest.raises(InputError, match="in a transaction"):
        adding(world, "Ada")


def test_commands_are_answered_from_disk_and_not_held_up_by_a_slow_one(world, on_disk):
    async def main():
        turns, may_end = Turns(world), threading.Event()
        commands = [
            partial(world.add_character, "Ada"),
            partial(may_end.wait, 30),
            lambda: 1 / 0,
            partial(world.add_character, "Bram"),
        ]
        ada, slow, broken, bram = (asyncio.create_task(turns.take(each)) for each in commands)
        await asyncio.gather(ada, bram)
        assert on_disk() == ["Ada", "Bram"] and not slow.done()
        may_end.set()
        assert await slow
        with pytest.raises(ZeroDivisionError):
            await broken
        await turns.close()

    asyncio.run(main())


def test_commands_that_wait_together_share_one_flush(world, on_disk, monkeypatch):
    # Long enough that a busy machine cannot split the batch.
    for name in ("_CYCLE_SECONDS", "_SLOW_SECONDS", "_STUCK_SECONDS"):
        monkeypatch.setattr(f"gsruntime.adapters.telnet.turns.{name}", 60)

    async def main():
        turns = Turns(world)
        await asyncio.gather(*(turns.take(partial(world.add_character, x)) for x in "ABC"))

    statements = []
    world._database._connection.set_trace_callback(statements.append)
    asyncio.run(main())
    assert statements.count("COMMIT") == 1 and on_disk() == ["A", "B", "C"]
