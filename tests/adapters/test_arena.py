import asyncio
import re
import threading
import time

import pytest

from gsruntime import World
from tests.arena import Client
from tests.databases import need_module

OLD_RULES = """
Character target = gsSelectCharacter(CALLER, "Whom?");
Integer roll = 1d1000000;
gsAddKV(CALLER, "Swings", 1);
gsSayAsChar(CALLER, "/me winds up " + roll + ".");
gsGetChoice(target, "Defend?", ["Dodge", "Block"]);
gsAddKV(target, "Health.Health", -3);
gsSayAsChar(CALLER, "/me hits by the old rules with " + roll + ".");
"""


def test_one_player_can_try_everything(serve, tmp_path):
    server = serve()
    ada = server.register("Ada")
    ada.ask("help", r"attack \[WORDS\] +Attack someone")
    ada.ask("who", "Online: Ada.")
    ada.ask("attack dummy", "Ada (hits|swings at|lands a mighty blow on) Dummy")
    ada.ask("ATTACK", r"Whom do you attack\?  \[1\] Dummy")
    ada.ask("answer nobody", "not an option")
    ada.ask("1", "Ada (hits|swings|lands)")
    ada.ask("attack bram", '"bram" is not an option')
    ada.ask("answer 1", "Nothing is waiting")
    ada.ask("say /me waves", "Ada waves")
    ada.ask("roll 2d1+1", r"Ada rolls .* = 3")
    ada.ask("roll 2x", 'cannot|Dice|dice|"x"')
    ada.ask("odds 2d6", r"16\.67%")
    ada.ask("odds attack dummy", r"Dodge +Block[\s\S]*mean")
    ada.ask('odds attack of gsFail("x")', "not an option|not offered")
    ada.ask("sheet", "Health.Health = 10")
    ada.ask("go The Inn", "You are in the inn. Here: nobody else")
    ada.ask("../attack", "no command")
    for rules, reply in [
        ("return 41 + 1;", "42"),
        ("return 43;", "43"),
        ("oops(", "magic has a mistake"),
    ]:
        (tmp_path / "magic.gs").write_text(rules)
        ada.ask("magic", reply)
    server.process.terminate()
    ada.expect("The server is stopping")
    assert server.process.wait(30) == 0 and "Stopped" in server.log.read_text()
    assert b"open sesame" not in (tmp_path / "arena.db").read_bytes()


def test_an_attack_survives_sigkill_and_an_edit(serve, db, tmp_path):
    (tmp_path / "attack.gs").write_text(OLD_RULES)
    (tmp_path / "world.toml").write_text("[defaults]\nSwings = 0")
    server = serve("--db", db, "--world", "world.toml")
    ada, bram = server.register("Ada"), server.register("Bram")
    roll = ada.ask("attack bram", r"winds up (\d+)\.")[1]
    bram.expect(r"Defend\?")
    server.kill()
    (tmp_path / "attack.gs").write_text('gsSayAsChar(CALLER, "New rules.");')

    server = serve("--db", db)
    ada, bram = server.log_in("ada"), server.log_in("Bram")
    bram.expect(r"Waiting for your answer:\s+Defend\?")
    ada.ask("answer Block", "Nothing is waiting")
    bram.send("answer block")
    ada.expect(f"old rules with {roll}")
    bram.ask("answer block", "Nothing is waiting")
    ada.ask("attack", "New rules")
    assert bram.text.count("Defend?") == 1 and "Whom?" not in ada.text
    with World(db) as world:
        assert world.keys(world.character("Ada"))["Swings"] == "1"
        assert world.keys(world.character("Bram"))["Health.Health"] == "7"


def test_players_on_two_servers_fight(serve, db):
    ada, zoe = serve("--db", db).register("Ada"), serve("--db", db).register("Zoë O'Hara")
    ada.ask("who", "Ada, Zoë O'Hara")
    ada.send("attack zoe\u0308 o’hara")
    zoe.expect("Ada attacks you!")
    zoe.send("Block")
    assert ada.expect(r"Zoë O'Hara's shield for (\d+)")[1] == zoe.expect(r"shield for (\d+)")[1]


def test_a_server_outlives_a_restart_of_postgresql(own_postgres, serve):
    ada = serve("--db", own_postgres.new_database()).register("Ada")
    own_postgres.stop()
    try:
        ada.ask("say one", "has a fault")
    finally:
        own_postgres.start()
    ada.ask("say two", "Ada: two")


def test_logging_in(serve):
    server = serve("--max-connections", 3)
    ada, other = server.register("Ada"), server.connect()
    other.ask("dummy", "not a player's character")
    other.ask("7", "starts with a letter")
    other.ask("Bram\nshort", "at least 6")
    started = time.monotonic()
    for _ in range(2):
        other.ask("ADA\nwrong password", "not the password")
    other.ask("Ada\nopen sesame", "Welcome, Ada")
    assert time.monotonic() - started >= 1 + 2
    ada.expect("logged in from somewhere else")
    for _ in range(2):
        server.connect().expect("your name")
    server.connect().expect("full")


def test_awkward_input(serve):
    server = serve()
    ada, bram = server.register("Ada"), server.register("Bram")
    ada.ask("say " + "x" * 50_000, "longer than 1,024")
    for part in (b"say a\x1b[2J\x07\x08\xc2\x9bb\xfe\r", b"\0say \xc3", b"\xa9\r", b"\nsay end\n"):
        ada.socket.sendall(part)
        time.sleep(0.05)
    bram.expect("\r\nAda: ab\ufffd\r\nAda: é\r\nAda: end")
    with pytest.raises(OSError):
        for _ in range(1000):
            ada.socket.sendall(b"\xff\xfd\x01" * 100_000)
    started = time.monotonic()
    bram.ask("who\n" * 30 + "say done", "Bram: done")
    assert time.monotonic() - started >= 2


def test_a_deaf_client_and_a_heavy_script_hold_up_nobody(serve, tmp_path):
    (tmp_path / "spin.gs").write_text("while (true) {}")
    (tmp_path / "shout.gs").write_text(
        'String s = "x"; for (Integer i = 0; i < 19; i++) s += s;'
        'for (Integer i = 0; i < 10; i++) gsSayToChar(gsGetCharacter("Deaf"), s);'
    )
    server = serve()
    server.register("Deaf")
    heavy, ada = server.register("Heavy"), server.register("Ada")
    heavy.send("spin\n" * 200)
    for _ in range(20):
        if "Deaf" not in ada.ask("shout\nwho", "Online: .*")[0]:
            break
    assert "does not read" in server.log.read_text()
    heavy.expect("steps limit")
    ada.ask("say still here", "Ada: still here")


def test_erasing_keys(serve):
    ada = serve().register("Adx\ba")
    for typed, heard in [
        (b"2d8\x086", "2d6"),
        (b"2d8\x7f6", "2d6"),
        (b"2d8\xff\xf76", "2d6"),
        (b"wrong\xff\xf8say right", "right"),
        (b"wrong\x15\x08\x08say right", "right"),
        (b"one two \x17three", "one three"),
        (b"ab\x1b[D\x1bOA\x08c", "ac"),
        ("a🎲\be\u0308\bb".encode(), "ab"),
        ("a\u2028Bram: b".encode(), "a Bram: b"),
    ]:
        ada.socket.sendall(b"say " + typed + b"\r\n")
        assert ada.expect("Ada: (.*)\r\n")[1] == heard


def test_a_script_named_as_a_command_is_reported(serve, tmp_path):
    (tmp_path / "Look.gs").write_text("return 1;")
    server = serve()
    ada = server.register("Ada")
    ada.ask("help", "Look.gs cannot be played, since look is a command")
    assert "Look [WORDS]" not in ada.text
    (tmp_path / "quit.gs").write_text("return 1;")
    give_up = time.monotonic() + 30
    while "quit.gs cannot be played" not in server.log.read_text():
        assert time.monotonic() < give_up
        time.sleep(0.1)
    assert server.log.read_text().count("Look.gs cannot be played") == 1


def test_a_message_keeps_its_lines_and_forges_none(serve, tmp_path):
    (tmp_path / "forge.gs").write_text('gsSayAsChar(CALLER, "Hi.\\nBram: I yield.");')
    serve().register("Ada").ask("forge", r"Ada: Hi.\r\n  \| Bram: I yield.")


@pytest.mark.parametrize("waits_for_the_reply", [True, False])
def test_logging_in_again_does_not_end_a_rest(tmp_path, monkeypatch, caplog, waits_for_the_reply):
    need_module("telnetlib3", "server")
    from gsruntime.adapters.telnet.commands import Commands
    from gsruntime.adapters.telnet.server import Arena

    running, ended, started = threading.Event(), {}, {}

    class SlowArena(Arena):
        def _obey(self, me, line):
            started[line] = time.monotonic()
            running.set()
            time.sleep(1 if line == "heavy" else 0)
            ended[line] = time.monotonic()
            # Ten times this is two seconds more than the burst allows.
            return f"{line} is done", 0.6

    def play():
        while not (listening := re.search(r"port (\d+)", caplog.text)):
            time.sleep(0.05)
        first, second = Client(int(listening[1])), Client(int(listening[1]))
        with first.socket, second.socket:
            first.ask("Zed\nopen sesame\nopen sesame\nheavy", "Here: ")
            assert running.wait(30)
            if waits_for_the_reply:
                first.expect("heavy is done")
            second.ask("Zed\nopen sesame\nnext", "next is done")

    async def main():
        arena = SlowArena(Commands(world, [], False), 10)
        serving = asyncio.create_task(arena.serve("127.0.0.1", 0))
        await asyncio.sleep(0)
        try:
            await asyncio.to_thread(play)
        finally:
            arena.stopping.set()
            await serving

    caplog.set_level("INFO", "gsruntime.arena")
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with World(tmp_path / "arena.db") as world:
        asyncio.run(main())
    assert started["next"] - ended["heavy"] >= 1.9
