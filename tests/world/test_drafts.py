"""Commits on PostgreSQL that take no exclusive lock. `here` and `there` are two servers."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gsruntime import WORLD, AnswerError, Limits, Runtime, Source, StorageError, World
from gsruntime.world.storage.migrations import MIGRATIONS
from tests.world.test_connections import sql, until_someone_waits
from tests.world.test_migrations import connect

ADD = Source('return gsAddKV(CALLER, "n", 1);')
NEW_SHEET = f"""INSERT INTO gs_sheets VALUES ('default', '{WORLD.id}', '{{"n": "8"}}')"""
ASK = Source('gsGetText(CALLER, "?"); gsAddKV(CALLER, "n", 1);')


def server(url):
    world = World(url).load_sample()
    world.set_defaults({"n": 0})
    # A process's first record prunes the log, under the exclusive lock.
    Runtime(world).start(Source("return 1;"), WORLD)
    return closing(world)


@pytest.fixture
def world(url):
    with server(url) as world:
        yield world


@pytest.fixture
def other(url):
    with server(url) as world:
        yield world


@pytest.fixture
def here(world):
    return Runtime(world)


@pytest.fixture
def there(other):
    return Runtime(other)


@pytest.fixture
def statements(world, monkeypatch):
    """All that `world` sends from now on."""
    import psycopg

    sent, execute = [], psycopg.Cursor.execute

    def noting(cursor, query, values=None, **options):
        if cursor.connection in world._database._opened:
            sent.append(f"{query} {values}")
        return execute(cursor, query, values, **options)

    monkeypatch.setattr(psycopg.Cursor, "execute", noting)
    return sent


def test_a_command_is_one_statement_without_its_sources(world, here, ada, bram, statements):
    world.set(bram, {"Health.Health": 100})
    for _ in range(2):
        statements.clear()
        run = here.start("combat", ada)
        run = here.answer(run.prompt.id, bram, ada)
        assert here.answer(run.prompt.id, "Block", bram).status == "done"
    assert len(statements) == 3 and not any("chooseTarget" in each for each in statements)
    assert sql(world, "SELECT COUNT(*) FROM gs_sources") == [(0,)]


def test_sources_are_sent_again_if_the_database_lacks_them(world, here, there, ada):
    here.cancel(here.start(ASK, ada).id)
    sql(world, "DELETE FROM gs_log_sources")
    assert there.answer(here.start(ASK, ada).prompt.id, "x", ada).status == "done"


def test_commits_on_different_characters_do_not_wait(url, world, here, there, ada, bram):
    with ThreadPoolExecutor() as threads, connect(url) as blocker:
        blocker.execute("BEGIN")
        blocker.execute("SELECT FROM gs_sheets WHERE owner = %s FOR UPDATE", (ada.id,))
        held_up = threads.submit(here.start, ADD, ada)
        until_someone_waits(world)
        for runtime in (here, there):
            assert threads.submit(runtime.start, ADD, bram).result(20).status == "done"
        behind = threads.submit(there.start, ADD, ada)
        assert not held_up.done()
        blocker.execute("COMMIT")
    assert held_up.result().status == behind.result().status == "done"
    assert [world.keys(each)["n"] for each in (ada, bram)] == ["2", "2"]


def test_a_transaction_still_keeps_commits_out(world, other, here, ada):
    with ThreadPoolExecutor() as threads:
        with other.transaction():
            adding = threads.submit(here.start, ADD, ada)
            until_someone_waits(other)
            other.set(ada, {"n": 10})
        adding.result(20)
    assert world.keys(ada)["n"] == "11"


@pytest.mark.parametrize(
    ("code", "change", "after"),
    [
        ('gsGetKV(CALLER, "n")', lambda w, ada, _: w.set(ada, {"n": 5}), 5),
        ('gsGetKV(CALLER, "n")', lambda w, *_: w.set_defaults({"n": 6}), 6),
        ('gsGetKV(WORLD, "n")', lambda w, *_: w.set(WORLD, {"n": 7}), 7),
        ('gsGetKV(WORLD, "n")', lambda w, *_: sql(w, NEW_SHEET), 8),
        ("gsNearby(CALLER)", lambda w, _, bram: w.move(bram, "inn"), []),
        ('gsIsCharacter("Bram")', lambda w, _, bram: w.remove_character(bram), 0),
        ('gsIsCharacter("Cora")', lambda w, *_: w.add_character("Cora"), 1),
    ],
)
def test_what_another_server_changed_is_seen(world, other, here, ada, bram, code, change, after):
    sql(world, f"DELETE FROM gs_sheets WHERE owner = '{WORLD.id}'")
    world._database.memory.clear()
    script = Source(f"return {code};")
    assert str(here.start(script, ada).value) != str(after)
    change(other, ada, bram)
    assert str(here.start(script, ada).value) == str(after)


def test_nobody_is_refused_because_of_old_data(other, here, ada):
    script = Source('return gsSelectCharacter(CALLER, "?");')
    here.start(script, ada, answers=["Bram"])
    cora = other.add_character("Cora")
    assert here.start(script, ada, answers=["Cora"]).value == cora


def test_a_prompt_takes_one_answer_and_the_next_is_found(world, here, there, ada):
    first = here.start(Source('gsGetText(CALLER, "?"); ' + ASK.text), ada).prompt
    second = there.answer(first.id, "x", ada).prompt
    with pytest.raises(AnswerError, match="no longer"):
        here.answer(first.id, "x", ada)
    here.answer(second.id, "x", ada)
    with pytest.raises(AnswerError, match="no longer"):
        there.answer(second.id, "x", ada)
    assert world.keys(ada)["n"] == "1"


@pytest.mark.parametrize("limit", ["waiting_runs", "prompts_from_one"])
def test_limits_count_the_runs_of_every_server(world, other, ada, limit):
    here, there = (Runtime(each, limits=Limits(**{limit: 2})) for each in (world, other))
    script = Source('gsGetText(gsGetCharacter("Bram"), "?");')
    runs = [runtime.start(script, ada) for runtime in (here, there, here)]
    assert [run.status for run in runs] == ["waiting", "waiting", "failed"]
    there.cancel(runs[0].id)
    assert here.start(script, ada).status == "waiting"


def test_a_second_try_rolls_the_same_dice(other, here, ada):
    """Or else an outcome that reads a busy sheet would be rarer than its odds say."""
    script, asked = Source('gsGetText(CALLER, gsGetKV(CALLER, "n") + " " + 1d1000000);'), []
    here.start(script, ada, npc=lambda _: "x")
    other.set(ada, {"n": 1})
    here.start(script, ada, npc=lambda prompt: asked.append(prompt.text.split()) or "x")
    assert [n for n, _ in asked] == ["0", "1"] and asked[0][1] == asked[1][1]


def test_a_change_to_another_key_replays_nothing(world, other, here, ada):
    script, asked = Source('gsAddKV(CALLER, "n", 1); gsGetText(CALLER, "?");'), []
    for writer in (other, world):

        def answer(prompt, writer=writer):
            asked.append(prompt)
            writer.set(ada, {"asked": len(asked)})
            return "x"

        here.start(script, ada, npc=answer)
    assert len(asked) == 2 and [world.keys(ada)[key] for key in ("n", "asked")] == ["2", "2"]


def test_threads_and_servers_keep_sums_and_order(world, here, there, ada, bram):
    """Each gives to the other, so the sheets are wanted in both orders."""
    script = Source(
        'gsAddKV(CALLER, "n", -1); gsAddKV(gsNearby(CALLER)[0], "n", 1);'
        ' gsAddKV(WORLD, "n", 1); gsSayAsChar(CALLER, gsGetKV(WORLD, "n") + "");'
    )
    turns, heard = [(here, ada), (there, bram), (here, bram), (there, ada)] * 15, []
    with closing(world.mailroom()) as room, ThreadPoolExecutor(6) as threads:
        room.join(ada)
        runs = [threads.submit(runtime.start, script, who) for runtime, who in turns]
        while len(heard) < len(turns) and (mail := room.collect(20)):
            heard += [int(each.text) for each in mail[ada]]
    assert {run.result().status for run in runs} == {"done"} and heard == [*range(1, 61)]
    assert [world.keys(each)["n"] for each in (ada, bram, WORLD)] == ["0", "0", "60"]


def test_a_connection_lost_in_a_commit_says_so_and_is_not_retried(url, world, here, ada):
    here.start(ADD, ada)
    with ThreadPoolExecutor() as threads, connect(url) as blocker:
        blocker.execute("BEGIN; LOCK gs_log")
        adding = threads.submit(here.start, ADD, ada)
        until_someone_waits(world)
        blocker.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
        with pytest.raises(StorageError, match="may or may not be saved"):
            adding.result(20)
    assert world.keys(ada)["n"] == "1"


def test_a_connection_lost_while_idle_costs_nothing(world, here, ada):
    here.start(ADD, ada)
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    while sql(world, f"SELECT pg_terminate_backend(pid) {others}"):
        time.sleep(0.05)
    assert here.start(ADD, ada).status == "done" and world.keys(ada)["n"] == "2"


def test_a_subclass_keeps_its_own_transactions(url, world, ada):
    class Refusing(World):
        def transaction(self):
            raise StorageError("closed today")

    with Refusing(url) as refusing, pytest.raises(StorageError, match="closed today"):
        Runtime(refusing).start(Source("return 1;"), ada)


def test_a_firing_that_another_server_took_is_not_played_again(world, other, ada, tmp_path):
    (tmp_path / "count.gs").write_text('gsGetText(CALLER, "?"); gsAddKV(CALLER, "fired", 1);')
    world.set_defaults({"fired": 0})
    there = Runtime(other, path=[tmp_path], npc=lambda _: "x")
    here = Runtime(world, path=[tmp_path], npc=lambda _: there.tick() and "x")
    here.triggers.attach(ada, "count", "change n")
    assert here.start(ADD, ada).triggered == ()
    assert world.keys(ada)["fired"] == "1"


def test_a_commit_outlasts_a_client_that_stops_in_mid_request(impatient, other, here, ada):
    with pytest.raises(StorageError), other.transaction():
        raw = other._database._connection.pgconn
        raw.enter_pipeline_mode()
        raw.send_query_params(b"SELECT 1", None)
        raw.flush()
        try:
            assert here.start(ADD, ada).status == "done"
        finally:
            raw.finish()
    assert other.keys(ada)["n"] == "1"


def test_a_later_format_refuses_these_commits(url, world, here, ada, monkeypatch):
    prompt = here.start(ASK, ada).prompt
    monkeypatch.setattr("gsruntime.world.storage.database.MIGRATIONS", [*MIGRATIONS, ()])
    World(url).close()
    for command in (lambda: here.answer(prompt.id, "x", ada), lambda: here.start(ADD, ada)):
        with pytest.raises(StorageError, match="Upgrade gsruntime"):
            command()
    assert "n" not in world.keys(ada) and here.prompts(ada) == [prompt]


def test_an_async_runtime_delivers_and_leaves_no_letters(world, ada):
    said = []

    async def deliver(message):
        said.append(message.text)

    script = Source('gsAddKV(CALLER, "n", 1); gsSayAsChar(CALLER, "Zoë ✓");')
    asyncio.run(Runtime(world, deliver=deliver).aio.start(script, ada))
    assert said == ["Zoë ✓"] and sql(world, "SELECT COUNT(*) FROM gs_letters") == [(0,)]
