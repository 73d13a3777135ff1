"""Databases that gsruntime 0.1.0 wrote, with its clock at 1,000,000. Never make them again.

In the default world, Ada's attack waits for Bram and her fuse for a minute. Delivery was down, and
Bram had left the mailroom. In the world `guild`, Mira has answered one question of three.
"""

import multiprocessing
import os
import shutil
import signal
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from gsruntime import WORLD, Runtime, Source, StorageError, World
from gsruntime.world.storage.migrations import MIGRATIONS

FIXTURES = Path(__file__).parents[1] / "fixtures"
LATEST = len(MIGRATIONS)
TABLES = ("characters", "sheets", "runs", "sources", "letters", "mail", "readers")
LOG_TABLE = (
    "CREATE TABLE gs_trial (number {serial}, body TEXT)",
    "INSERT INTO gs_trial (body) VALUES ('{}')",
)


def connect(db):
    """A client that has declared no format, as 0.1.0 and an operator's shell have not."""
    if "://" not in db:
        return closing(sqlite3.connect(db, isolation_level=None))
    import psycopg

    return psycopg.connect(db, autocommit=True)


def sql(db, statement):
    with connect(db) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def version(db):
    return sql(db, "SELECT version FROM gs_format")[0][0]


def contents(db):
    return {table: set(sql(db, f"SELECT * FROM gs_{table}")) for table in TABLES}


@pytest.fixture
def released(db):
    if "://" in db:
        sql(db, (FIXTURES / "released_world.sql").read_text(encoding="utf-8"))
    else:
        shutil.copy(FIXTURES / "released_world.db", db)
    assert version(db) == 1 and all(contents(db).values())
    return db


@pytest.fixture
def migrations():
    """The list, to add to or cut for one test."""
    kept = MIGRATIONS[:]
    yield MIGRATIONS
    MIGRATIONS[:] = kept


def forked(job):
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    return process


def play_on(db):
    with World(db) as world:
        (ada, bram, zoe), said = world.characters(), []
        assert (zoe.id, zoe.name, world.place(zoe)) == ("user 7", "Zoë O'Hara", "inn")
        assert world.keys(zoe)["Motto"] == "a\\b\n✓" and world.keys(WORLD)["Weather"] == "rain"
        assert world.private(ada)["password"] == "hash" and not world.online(bram)
        with closing(world.mailroom()) as room:
            assert [each.text for each in room.join(bram)] == ["Psst."]
        runtime = Runtime(world, clock=lambda: 1_000_100.0, deliver=said.append)
        assert [run.status for run in runtime.tick()] == ["done"]
        assert world.keys(ada)["Fuse"] == "42"
        assert [each.kind for each in said] == ["prompt", "private"]
        (attack,) = runtime.prompts(bram)
        assert runtime.answer(attack.id, "Block", bram).variables["damage"] == 3

        guild = world.sibling("guild")
        (mira,), runtime = guild.characters(), Runtime(guild, clock=lambda: 1_000_100.0)
        third = runtime.answer(runtime.prompts(mira)[0].id, "y", mira).prompt
        assert runtime.answer(third.id, "!", mira).value == "éy!"
        assert guild.keys(mira)["Gold"] == "9"
    assert not any(contents(db)[table] for table in ("runs", "sources", "letters"))


def test_a_released_database_migrates_whole_and_plays_on(released):
    before = contents(released)
    World(released, create=False).close()
    assert version(released) == LATEST and contents(released) == before
    play_on(released)


def test_a_released_world_takes_exits_and_monsters(released, tmp_path):
    (tmp_path / "zone.toml").write_text("[exits]\nhall = {}\n[templates.Goblin]", encoding="utf-8")
    with World(released) as world:
        players = world.load(tmp_path / "zone.toml").characters()
        assert all(map(world.is_player, players))
        script = Source('gsSpawn("Goblin", gsPlace(CALLER)); gsMove(CALLER, "hall");')
        assert Runtime(world).start(script, players[2]).error is None
        assert world.characters_in("hall") == [players[2]]
        assert world.place(world.character("Goblin")) == "inn"


def test_a_read_only_world_is_neither_migrated_nor_changed(released):
    before = contents(released)
    with World(released, read_only=True) as world:
        assert "Zoë" in world.export() and world.runs.waiting_for(world.character("Bram").id)
        with pytest.raises(StorageError, match=r"read-?only"):
            world.set(WORLD, {"k": 1})
    assert version(released) == 1 and contents(released) == before


@pytest.mark.parametrize("at", [2, LATEST + 1])
def test_a_kill_in_the_middle_of_a_migration_undoes_all_of_it(released, migrations, at):
    before, kept = contents(released), migrations[:]

    def die(execute):
        assert execute("SELECT COUNT(*) FROM gs_runs") == [(0,)]
        os.kill(os.getpid(), signal.SIGKILL)

    migrations[at - 1 :] = [(*LOG_TABLE, "DELETE FROM gs_runs", die)]
    server = forked(lambda: World(released))
    server.join(30)
    assert server.exitcode == -signal.SIGKILL
    assert version(released) == at - 1 and contents(released) == before
    migrations[:] = [*kept, LOG_TABLE]
    play_on(released)
    assert sql(released, "SELECT body FROM gs_trial") == [("{}",)]


def test_servers_that_start_together_migrate_once(released, migrations):
    migrations.append((*LOG_TABLE, lambda _: time.sleep(0.3)))
    together = multiprocessing.get_context("fork").Barrier(3)

    def serve():
        together.wait(30)
        World(released).close()

    for server in [forked(serve) for _ in range(3)]:
        server.join(30)
        assert server.exitcode == 0
    assert version(released) == LATEST + 1 and len(sql(released, "SELECT * FROM gs_trial")) == 1
    play_on(released)


@pytest.mark.parametrize("format", range(1, LATEST + 1))
def test_an_older_server_says_upgrade_and_changes_nothing(released, migrations, format):
    newer = [*migrations, LOG_TABLE]
    del migrations[format:]
    with World(released) as old:
        (ada, bram, _), room = old.characters(), old.mailroom()
        runtime = Runtime(old, clock=lambda: 1_000_100.0)
        (attack,) = runtime.prompts(bram)
        migrations[:] = newer
        World(released).close()
        before = contents(released)
        for change in (
            lambda: runtime.answer(attack.id, "Block", bram),
            lambda: runtime.cancel(attack.run),
            lambda: runtime.start(Source("gsWait(1);"), ada),
            lambda: old.set(ada, {"k": 1}),
            lambda: old.move(ada, "inn"),
            lambda: old.sibling("new").add_character("Cora"),
            lambda: room.join(bram),
        ):
            with pytest.raises(StorageError, match="Upgrade gsruntime"):
                change()
    del migrations[format:]
    with pytest.raises(StorageError, match="Upgrade gsruntime"):
        World(released)
    assert contents(released) == before


def test_a_client_of_no_format_can_repair_but_not_add(released):
    World(released).close()
    with pytest.raises(Exception, match="Upgrade gsruntime"):
        sql(released, "INSERT INTO gs_sheets VALUES ('default', '9', '{}')")
    sql(released, "UPDATE gs_sheets SET body = '{}'")
    sql(released, "DELETE FROM gs_runs")
    assert not contents(released)["runs"]


def test_a_migration_outlasts_a_commit_that_is_under_way(released):
    """On PostgreSQL the two lock these tables in opposite orders, and deadlock."""
    with connect(released) as old:
        old.execute("BEGIN")
        old.execute("DELETE FROM gs_readers")
        new = threading.Thread(target=lambda: World(released).close())
        new.start()
        new.join(0.4)
        assert new.is_alive()
        old.execute("UPDATE gs_characters SET place = 'moved'")
        old.execute("COMMIT")
    new.join()
    assert version(released) == LATEST
    assert sql(released, "SELECT DISTINCT place FROM gs_characters") == [("moved",)]


def test_verify_leaves_a_released_database_as_it_is(gsr, tmp_path):
    released = (FIXTURES / "released_world.db").read_bytes()
    (tmp_path / "game.db").write_bytes(released)
    assert gsr("world", "verify", "--db", "game.db", "--json").data == {"stuck": []}
    assert (tmp_path / "game.db").read_bytes() == released
