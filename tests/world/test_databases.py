"""What a world in a database adds to the host contract."""

import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from gsruntime import WORLD, AnswerError, InputError, Runtime, Source, StorageError, World

FIXTURES = Path(__file__).parents[1] / "fixtures"
ASK = Source('return gsGetText(CALLER, "?");')


@pytest.fixture
def stored(db):
    with World(db) as world:
        yield world.load_sample()


def sql(world, statement):
    return world._database.execute(statement)


def rows(world, *tables):
    return [sql(world, f"SELECT COUNT(*) FROM gs_{table}")[0][0] for table in tables]


def test_named_worlds_share_nothing(stored, db):
    other, ada = stored.sibling("Guild's ✓"), stored.character("Ada")
    mira = other.add_character("Mira", {"Gold": 1})
    assert mira.id == ada.id and not other.find(name="Ada") and not other.defaults()
    prompt = Runtime(stored).start(ASK, ada).prompt
    with pytest.raises(AnswerError):
        Runtime(other).answer(prompt.id, "x", mira)
    with World(db, name="Guild's ✓") as again:
        assert again.characters() == [mira] and dict(again.keys(mira)) == {"Gold": "1"}


def test_no_script_or_export_sees_private_data(stored):
    ada = stored.character("Ada")
    stored.set_private(ada, {"password": "secret"})
    code = 'return gsGetKV(CALLER, "password", "") + gsIsCharacter("@private:1");'
    assert Runtime(stored).start(Source(code), ada).value == "0"
    assert stored.private(ada)["password"] == "secret" and "secret" not in stored.export()


def test_an_export_reads_back_the_same(stored, tmp_path):
    odd = stored.add_character('Zoë "Z." O\'Hara', {"a.b": "\0\x9b\n", "a": "\\"}, place="inn")
    stored.set(WORLD, {"Weather": "rain"})
    (tmp_path / "w.toml").write_text(stored.export(), encoding="utf-8")
    copy = World().load(tmp_path / "w.toml")
    assert copy.export() == stored.export() and "\x9b" not in copy.export()
    assert dict(copy.keys(copy.character(odd.name))) == dict(stored.keys(odd))


def test_finished_runs_and_delivered_messages_leave_nothing(stored):
    runtime, ada = Runtime(stored, deliver=lambda _: None), stored.character("Ada")
    first, second = (runtime.start(ASK, ada).prompt for _ in range(2))
    runtime.answer(first.id, "x", ada)
    assert rows(stored, "runs", "sources") == [1, 1]
    runtime.cancel(second.run)
    assert rows(stored, "runs", "sources", "letters", "mail") == [0, 0, 0, 0]


def test_deadlines_survive_a_restart_and_a_late_answer_is_refused(stored, db, clock):
    ada = stored.character("Ada")
    code = 'gsSetKV(CALLER, "k", gsGetText(CALLER, "?", "silence"));'
    prompt = Runtime(stored, clock=clock).start(Source(code), ada).prompt
    clock.now += 900
    with World(db) as again:
        runtime = Runtime(again, clock=clock)
        with pytest.raises(AnswerError, match="run out"):
            runtime.answer(prompt.id, "late", ada)
        runtime.tick()
    assert stored.keys(ada)["k"] == "silence"


def test_a_busy_database_is_waited_for(stored, db):
    ada = stored.character("Ada")
    with World(db) as other:
        writer = threading.Thread(target=other.set, args=(ada, {"Order": "second"}))
        with stored.transaction():
            writer.start()
            writer.join(0.3)
            assert writer.is_alive()
            stored.set(ada, {"Order": "first"})
        writer.join()
    assert stored.keys(ada)["Order"] == "second"


def test_nothing_commits_after_a_statement_has_failed(stored):
    ada = stored.character("Ada")
    with pytest.raises(StorageError), stored.transaction():
        stored.set(ada, {"k": 1})
        with pytest.raises(StorageError):
            sql(stored, "SELECT nonsense")
    assert "k" not in stored.keys(ada)


def test_a_newer_format_is_refused(stored, db):
    sql(stored, "UPDATE gs_format SET version = 99")
    with pytest.raises(StorageError, match=r"format 99.*Upgrade"):
        World(db)


@pytest.mark.parametrize("content", [b"x", b"[characters.Ada]\n" * 100, None])
def test_a_file_that_is_not_ours_is_left_untouched(tmp_path, content):
    file = tmp_path / "other.db"
    if content:
        file.write_bytes(content)
    else:
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("CREATE TABLE recipes (name)")
    before = file.read_bytes()
    with pytest.raises(StorageError, match=r"not a (gsruntime )?database"):
        World(file)
    assert file.read_bytes() == before and list(tmp_path.iterdir()) == [file]


def test_bad_locations(tmp_path):
    for location in ("", "mysql://x/y", tmp_path / "no" / "such.db"):
        with pytest.raises(InputError):
            World(location)
    with pytest.raises(StorageError):
        World(tmp_path)


def test_errors_do_not_show_the_password(postgres):
    for url in ("postgresql://u:secret@[", postgres.url("none").replace("postgres@", "u:secret@")):
        with pytest.raises((InputError, StorageError)) as error:
            World(url)
        assert "secret" not in str(error.value)


def test_a_lost_connection_is_named_and_reopened(own_postgres):
    with World(own_postgres.new_database()) as world:
        ada = world.add_character("Ada")
        with pytest.raises(StorageError, match=r"lost.*was not saved"), world.transaction():
            world.set(ada, {"k": 1})
            own_postgres.stop()
            try:
                with pytest.raises(StorageError):
                    world.set(ada, {"k": 2})
            finally:
                own_postgres.start()
            world.set(ada, {"k": 3})
        assert dict(world.keys(ada)) == {}
        own_postgres.stop()
        own_postgres.start()
        world.set(ada, {"k": 4})
        assert world.keys(ada)["k"] == "4"


@pytest.mark.parametrize("failing", ["join", "leave"])
def test_private_mail_waits_after_a_failure_to_join_or_leave(stored, monkeypatch, failing):
    monkeypatch.setattr("gsruntime.world.storage.mail._SAVE_SECONDS", -1)
    ada, bram = stored.characters()
    room, commit = stored.mailroom(), stored._database.commit

    def fail():
        # The join is saved, though its answer is lost. The leave is not saved.
        if failing == "join":
            commit()
        raise StorageError("The connection was lost.")

    if failing == "leave":
        room.join(bram)
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(stored._database, "commit", fail)
        getattr(room, failing)(bram)
    Runtime(stored).start(Source('gsSayToChar(gsGetCharacter("Bram"), "Psst.");'), ada)
    assert [room.collect(0) for _ in range(3)] == [{}] * 3 and not stored.online(bram)
    assert [each.text for each in room.join(bram)] == ["Psst."]
    room.close()


def test_the_mailroom(stored, db, monkeypatch):
    monkeypatch.setattr("gsruntime.world.storage.mail._SAVE_SECONDS", -1)
    ada, bram = stored.characters()
    far = stored.add_character("Far", place="inn")
    talk = Source('gsSayAsChar(CALLER, "all"); gsSayToChar(gsGetCharacter("Bram"), "you");')

    def texts(messages):
        return [message.text for message in messages]

    with World(db) as server:
        room = server.mailroom()
        assert [room.join(each) for each in (bram, far)] == [[], []]
        assert room.online() == [bram, far] and stored.online(bram)
        Runtime(stored).start(talk, ada)
        assert {who: texts(mail) for who, mail in room.collect(5).items()} == {bram: ["all", "you"]}
        # The server dies before it has said that those were shown.
        room = server.mailroom()
        assert texts(room.join(bram)) == ["all", "you"] and room.join(far) == []
        room.leave(bram)
        Runtime(stored).start(talk, ada)
        assert room.collect(0) == {} == room.collect(0) and not stored.online(bram)
        assert texts(room.join(bram)) == ["you"]
        room.collect(0)
        assert rows(stored, "mail") == [0]
        room.close()


def test_the_format_1_database_still_opens(tmp_path):
    """The fixture stands for every release's data: never make it again."""
    with World(shutil.copy(FIXTURES / "format1.db", tmp_path)) as world:
        ada, bram, said = world.character("Ada"), world.character("Bram"), []
        runtime = Runtime(world, clock=lambda: 1_000_100.0, deliver=said.append)
        assert world.private(ada)["password"] == "hash" and world.sibling("other").find(name="Zoë")
        assert [each.text for each in world.mailroom().join(bram)] == ["Psst."]
        runtime.on_event((events := []).append)
        runtime.tick()
        assert [each.landmark for each in events] == ["Temple"]
        assert world.catalogue()["items"]["Rope"] == {"weight": 4}
        assert "Psst." in [each.text for each in said]
        attack, everything = runtime.prompts(bram)
        assert runtime.answer(attack.id, "Block", bram).variables["damage"] == 3
        run = runtime.answer(everything.id, "ok", bram)
        assert run.value == (FIXTURES / "format1.txt").read_text(encoding="utf-8")


def test_the_commands(gsr, db):
    started = gsr("run", "combat", "--db", db, "--answer", "Bram", "--rolls", "10,5", "--json")
    prompt = started.data["prompt"]["id"]
    assert started.exit_code == 3 and prompt in gsr("answer", "--db", db).output
    assert (
        gsr("world", "set", "--db", db, "Bram.Characters.Block=1", "defaults.Luck=7").exit_code == 0
    )
    assert gsr("world", "set", "--db", db, "Bram.Characters.Block=9", "Bran.X=1").exit_code == 2
    assert "not yours" in gsr("answer", prompt, "Block", "--db", db, "--as", "Ada").output
    assert "not an option" in gsr("answer", "Flee", "--db", db).output
    done = gsr("answer", prompt, "block", "--db", db, "--json")
    assert done.exit_code == 0 and done.data["kv"]["Bram"]["Health.Health"] == "6"
    assert gsr("answer", prompt, "block", "--db", db).exit_code == 1
    assert "  Luck = 7" in gsr("world", "show", "bram", "--db", db).output
    assert '"Health.Health" = "6"' in gsr("world", "export", "--db", db).output
    waits = gsr("run", "--db", db, "-e", 'gsWait(0); gsSayAsChar(CALLER, "Later.")')
    assert waits.exit_code == 3 and gsr("world", "tick", "--db", db).output == "Ada: Later.\n"


def test_a_mistyped_database_is_not_created(gsr):
    assert gsr("world", "show", "--db", "typo.db").exit_code == 2 and not Path("typo.db").exists()
