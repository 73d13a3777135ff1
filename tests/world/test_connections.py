"""Stalled clients, forks, and the ways of naming a database."""

import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gsruntime import WORLD, InputError, StorageError, World

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")


def sql(world, statement):
    return world._database.execute(statement)


def add_one(world):
    with world.transaction():
        world.set(WORLD, {"n": int(world.keys(WORLD).get("n", 0)) + 1})


def until_someone_waits(world):
    give_up = time.monotonic() + 10
    while not sql(world, "SELECT 1 FROM pg_locks WHERE NOT granted"):
        assert time.monotonic() < give_up
        time.sleep(0.01)


def test_an_idle_client_loses_its_lock_and_its_change(impatient, url):
    with World(url) as stalled, World(url) as other:
        with pytest.raises(StorageError, match="lost"), stalled.transaction():
            stalled.set(WORLD, {"n": 100})
            add_one(other)
        add_one(stalled)
        assert other.keys(WORLD)["n"] == "2"


def test_a_client_that_stops_in_mid_request_loses_its_lock(impatient, url):
    with World(url) as stalled, World(url) as other:
        with pytest.raises(StorageError), stalled.transaction():
            # As a process stopped while it sends its writes: statements, and no Sync after them.
            raw = stalled._database._connection.pgconn
            raw.enter_pipeline_mode()
            raw.send_query_params(b"SELECT 1", None)
            raw.flush()
            try:
                add_one(other)
            finally:
                raw.finish()
        assert other.keys(WORLD)["n"] == "1"


def test_a_client_that_asked_for_time_is_left_alone(impatient, url):
    patient = f"{url}&options=-c%20idle_in_transaction_session_timeout%3D5min"
    with World(patient) as slow, World(url) as other:
        with slow.transaction():
            add_one(slow)
            with pytest.raises(StorageError, match="lock"):
                add_one(other)
        add_one(other)
        assert other.keys(WORLD)["n"] == "2"


def test_siblings_go_on_while_a_world_is_locked(url):
    with World(url) as holder, World(url) as world, ThreadPoolExecutor(7) as threads:
        sibling = world.sibling("other")
        with holder.transaction():
            waiters = [threads.submit(add_one, world) for _ in range(6)]
            until_someone_waits(holder)
            threads.submit(add_one, sibling).result(5)
            assert sql(holder, "SELECT COUNT(*) FROM pg_locks WHERE NOT granted") == [(1,)]
        for waiter in waiters:
            waiter.result(10)
        assert [each.keys(WORLD)["n"] for each in (world, sibling)] == ["6", "1"]


def test_a_transaction_over_two_siblings_beside_a_thread_that_waits_for_one(url):
    with World(url) as holder, World(url) as world, ThreadPoolExecutor() as threads:
        sibling, held = world.sibling("other"), holder.transaction()
        held.__enter__()
        waiter = threads.submit(add_one, world)
        until_someone_waits(holder)
        with sibling.transaction():
            held.__exit__(None, None, None)
            add_one(world)
        waiter.result(10)
        assert world.keys(WORLD)["n"] == "2"


def test_many_threads_and_connections_lose_no_change(db):
    with World(db) as one, World(db) as two, ThreadPoolExecutor(8) as threads:
        worlds = [one, two, one.sibling("other"), two.sibling("other")]
        list(threads.map(add_one, worlds * 50))
        assert [each.keys(WORLD)["n"] for each in worlds] == ["100"] * 4


def forked(job):
    child = multiprocessing.get_context("fork").Process(target=job, daemon=True)
    child.start()
    return child


def succeeded(child):
    child.join(20)
    child.kill()
    return child.exitcode == 0


@forks
def test_a_world_opened_before_a_fork(db):
    def work():
        for _ in range(30):
            add_one(world)
        world.close()

    with World(db) as world:
        add_one(world)
        children = [forked(work) for _ in range(3)]
        work()
        assert [succeeded(child) for child in children] == [True] * 3
        assert world.keys(WORLD)["n"] == "121"


@forks
def test_a_childs_commit_survives_its_parents_closing(db):
    closed = multiprocessing.get_context("fork").Event()

    def work():
        closed.wait(10)
        add_one(world)

    with World(db) as world:
        add_one(world)
        child = forked(work)
    closed.set()
    assert succeeded(child)
    with World(db) as world:
        assert world.keys(WORLD)["n"] == "2"


@forks
def test_a_child_is_no_part_of_its_parents_transaction(db):
    def look():
        if "://" in db:
            assert "n" not in world.keys(WORLD)
        else:
            with pytest.raises(StorageError, match="forked"):
                world.keys(WORLD)
        world.close()

    with World(db) as world:
        with world.transaction():
            add_one(world)
            assert succeeded(forked(look))
        assert world.keys(WORLD)["n"] == "1"


@pytest.mark.parametrize("encoding", ["utf8", "latin1"])
def test_a_url_may_name_a_client_encoding(url, encoding):
    with World(f"{url}&client_encoding={encoding}") as world:
        assert world.add_character("Зоя ✓") == world.character("Зоя ✓")


def test_a_database_that_cannot_hold_every_name_is_refused(postgres):
    with pytest.raises(StorageError, match=r"LATIN1.*UTF8"):
        World(postgres.new_database("ENCODING LATIN1 LOCALE 'C' TEMPLATE template0"))
    with World(postgres.new_database("ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")) as world:
        assert world.add_character("Зоя ✓") == world.character("Зоя ✓")


def test_a_world_already_in_such_a_database_opens(postgres, caplog):
    import psycopg

    from gsruntime.world.storage.migrations import MIGRATIONS

    url = postgres.new_database("ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    with psycopg.connect(url) as connection:
        for statement in MIGRATIONS[0]:
            connection.execute(statement.format(serial="BIGSERIAL PRIMARY KEY"))
    with World(url) as world:
        assert world.add_character("Zoë") == world.character("Zoë") and "LATIN1" in caplog.text
        with pytest.raises(StorageError, match="LATIN1"):
            world.add_character("Зоя")


@pytest.mark.parametrize(
    "location",
    [
        "host=localhost password=secret",
        "sslmode=require password = 'secret://x' dbname=game",
        "Server=localhost;Password=secret",
        "postgresql:/u:secret@localhost/game",
        "u:secret@localhost/game",
        "postgresql://u:secret%ff@localhost/game",
        "file:game.db?mode=ro",
    ],
)
def test_a_connection_string_makes_no_file_and_is_not_shown(gsr, location):
    result = gsr("run", "-e", "return 1;", "--db", location)
    assert result.exit_code == 2 and "secret" not in result.output and not os.listdir()


def test_a_file_may_have_an_odd_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for location in ("seed=1.db", "./user=1.db", "user=1.db", Path("host=a.db")):
        World(location).close()
    assert len(os.listdir()) == 3
    for location in ("a\0b", "x" * 5000):
        with pytest.raises((InputError, StorageError)):
            World(location)


def test_commits_wait_for_the_disk(db):
    with World(db) as world:
        if "://" in db:
            ((name,),) = sql(world, "SELECT current_database()")
            sql(world, f"ALTER DATABASE {name} SET synchronous_commit = off")
            world.close()
            assert sql(world, "SHOW synchronous_commit") == [("on",)]
        else:
            assert sql(world, "PRAGMA fullfsync") == [(1,)]
