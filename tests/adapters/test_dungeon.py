"""The dungeon and the arena's admins, over real sockets."""

import re
from functools import partial
from pathlib import Path

import pytest

from gsruntime import Source, Teleport, World
from tests.databases import need_module

DUNGEON = Path(__file__).parents[2] / "scripts" / "dungeon"
WAGES = """// Mabel pays five gold for sweeping.
if (gsContains(EVENT["data"], "sweep")) {
  Integer wage = 5;
  gsAddKV(TARGET, "Gold", wage * 100);
  gsSayAsChar(CALLER, "/me pays " + TARGET + ".");
}"""


@pytest.fixture
def serve(serve):
    return partial(serve, "--world", DUNGEON / "world.toml", "--admin", "Keeper", scripts=DUNGEON)


def first_login(server, name, password):
    client = server.connect()
    client.ask(f"{name}\r\n{password}", "Choose a new password")
    client.ask("open sesame\r\nopen sesame", "Here: ")
    return client


def admin_of(server):
    return first_login(server, "Keeper", re.search(r"password (\w+)", server.log.read_text())[1])


def gold(client):
    return int(client.ask("sheet", r"Gold = (-?\d+)\r")[1])


def test_two_players_a_kill_a_thief_and_an_undo(serve, db):
    server = serve("--db", db)
    keeper = admin_of(server)
    keeper.ask("@detach _respawn from WORLD", "Took 1 trigger off")
    ada, bram = server.register("Ada"), server.register("Bram")
    ada.ask("say I want to buy something", r"what will it be\?  \[1\] Torch \(8 gold\)")
    keeper.ask("@runs", "_shop by Mabel, waits for Ada")
    keeper.ask("@set Bram Health.Health = 1", "Bram Health.Health = 1")
    keeper.ask('@set Bram gs.inventories.Bag = {"Torch": 1}', "Torch")
    bram.ask("north\r\nnorth", "You are in hall")
    bram.ask("touch door", r"A dart hits you[\s\S]*You die, and lose 10")
    server.kill()

    server = serve("--db", db)
    ada, bram, keeper = map(server.log_in, ["Ada", "Bram", "Keeper"])
    ada.expect(r"Waiting for your answer:\s+Mabel asks")
    ada.ask("torch", "Mabel sells Ada a torch")
    ada.ask("answer torch", "Nothing is waiting")
    bram.position = 0
    bram.expect(r"You wake, whole again[\s\S]*You are in square")
    assert (gold(ada), gold(bram)) == (12, 10)
    bram.expect("Health.Health = 10")

    bram.ask(
        'script save steal = gsSetKV(CALLER, "My.Loot", 5); gsAddKV(gsGetCharacter("Ada"), "Gold", -5);',
        "Saved steal",
    )
    bram.ask("steal", "The script stopped.*Gold")
    bram.ask('script save mint = gsSetKV(CALLER, "Gold", 999);', "Saved mint")
    bram.ask("mint", "The script stopped.*Gold")
    bram.ask(
        'script save jab = gsDo("attack dummy");',
        "Saved jab",
    )
    bram.ask("jab", "Bram (hits|swings at|lands a mighty blow on) Dummy")
    bram.ask("@log", "Only a game master")
    keeper.ask("@log --failed --who Bram", "steal by Bram, failed")
    assert (gold(ada), gold(bram)) == (12, 10)

    keeper.ask("@script edit _wages", "A dot alone saves")
    keeper.ask(
        WAGES.replace("= 5;", "= five;").replace("\n", "\r\n") + "\r\n.", r"line 3[\s\S]*Not saved"
    )
    keeper.ask(".3   Integer wage = 5;\r\n.", "Saved _wages, version 1")
    keeper.ask("@attach _wages to Mabel on say", "Mabel now runs _wages on say")
    ada.ask("say I will sweep", "Mabel pays Ada")
    keeper.ask('@set "Iron Door" Locked = 0', "Locked = 0")
    ada.ask("n\r\nn\r\ne\r\nn", "You are in tunnel")
    found = int(ada.ask("touch chest", r"You find (\d+) gold")[1])
    assert gold(ada) == 512 + found
    run = keeper.ask(
        "@log --who Ada --key Gold", r"(\w+)  .* _wages by Mabel, done\s+Ada.Gold: 12 -> 512"
    )[1]
    keeper.ask(f"@log {run} --trace", r"wage \* 100")
    keeper.ask(f"@undo {run}", f"Ada.Gold: {512 + found} -> {12 + found}")
    keeper.ask(f"@undo {run}", "already")
    assert gold(ada) == 12 + found
    keeper.ask("@script edit _wages", "  3   Integer wage")
    keeper.ask('.4   gsAddKV(TARGET, "Gold", wage);\r\n.', "version 2")

    keeper.ask('@script save summon = gsSpawn("Ghoul", "tunnel");', "Saved")
    keeper.send("summon")
    ada.expect("Ghoul appears")
    keeper.ask("@attach _ghoul to Ghoul on every 1", "every 1")
    ada.expect("Ghoul (hits|swings at|lands a mighty blow on) Ada")
    keeper.ask("@npc remove Ghoul", "Removed Ghoul")
    assert bram.text.count("You wake") == 1


def test_two_players_go_through_the_dungeon(serve, db):
    server = serve("--db", db)
    keeper, ada, bram = admin_of(server), server.register("Ada"), server.register("Bram")
    keeper.ask("@detach _respawn from WORLD", "Took 1 trigger off")
    keeper.ask('@script save rat = gsSpawn("Rat", "cellar"); return "Done.";\r\nrat', "Done")
    ada.ask("look", r"You are in square\. Exits: north\.")
    ada.ask("go crypt", "You cannot go that way")
    ada.ask("say Hello, Tom!", "Old Tom: I pay 5 gold")
    ada.ask("say Where is Sphinx?", "Old Tom: Try the hall")
    ada.ask("go north", "You are in gate")
    bram.expect("Ada goes north")
    ada.ask("north", "no torch, no entry")
    ada.ask("s", r"You are in square[\s\S]*Welcome back, Ada")
    for _ in range(2):
        bram.ask("say buy\r\ntorch", "sells Bram a torch")
    bram.ask("give torch to tom", "He wants rats' tails")
    bram.ask("give torch to ada", "Bram gives 1 Torch to Ada")
    for each in (ada, bram):
        each.ask("n\r\nn", "You are in hall")
    ada.expect("Bram arrives from gate")
    ada.ask("east", "The iron door is locked")
    ada.ask("say riddle\r\nanswer An echo!", "drops a key")
    ada.ask("touch door", "swings open")
    ada.ask("east\r\nnorth\r\ntouch chest", r"You find \d+ gold")

    bram.ask("down", "A rat bites you")
    while "Corpse" not in bram.ask("look", r"Here: .*\n")[0]:
        bram.ask("attack rat", "Bram (hits|swings at|lands a mighty blow on) Rat")
    bram.ask("touch corpse", r"You find 1 Tail[\s\S]*Corpse is gone")
    bram.ask("up\r\nsouth\r\nsouth\r\ngive tail to old tom", "pays Bram 5 gold")
    bram.ask("say buy\r\npotion\r\ndrink", "The poison leaves your blood")
    bram.ask("inventory", r"Bag: 1 Torch\.")
    assert gold(bram) == 20 - 16 + 5 - 5


def test_bans_mutes_and_resets_reach_another_server_and_last(serve, db):
    first, second = serve("--db", db), serve("--db", db)
    keeper, bram = admin_of(first), second.register("Bram")
    bram.ask("@kick Keeper", "Only a game master")
    keeper.ask("@ban Keeper", "is an admin")
    keeper.ask("@ban Mabel", "not a player")
    keeper.ask("@mute Bram = soon", "like 30s")
    bram.ask('script save hi = gsSayAsChar(CALLER, "Hi");', "Saved")
    keeper.ask("@mute bram = 10m", "Bram is muted")
    bram.expect("You are muted")
    for line in ("say hello", "roll 1d6 hello", "hi", "script run hi", "@script  RUN hi"):
        bram.ask(line, "You are muted until")
    keeper.ask("@unmute Bram", "no longer muted")
    bram.ask("hi", "Bram: Hi")

    keeper.ask("@kick Bram = spam", "kicked out")
    bram.expect("The reason: spam")
    assert bram.socket.recv(100) == b""
    bram = second.log_in("Bram")
    password = keeper.ask("@reset Bram", r"password (\w{16})")[1]
    bram.expect("reset your password")
    assert bram.socket.recv(100) == b""
    bram = first_login(second, "Bram", password)
    bram.ask("@password\r\nopen sesame\r\nanother one\r\nanother one", "password is changed")
    keeper.ask("@ban Bram = theft", "Bram is banned")
    bram.expect("You are banned")
    assert bram.socket.recv(100) == b""
    second.kill()

    third = serve("--db", db, "--no-player-scripts")
    third.connect().ask("Bram\r\nanother one", "You are banned. The reason: theft")
    keeper.ask("@unban Bram", "no longer banned")
    bram = third.log_in("Bram", "another one")
    bram.ask("hi", "only the staff write scripts")
    keeper.ask("@promote Bram", "now an admin")
    bram.ask("@demote Keeper", "no longer an admin")
    keeper.ask("@runs", "Only a game master")


@pytest.fixture
def arena(db, tmp_path):
    need_module("telnetlib3", "server")
    from gsruntime.adapters.telnet.commands import Commands

    with World(db) as world:
        yield Commands(world.load(DUNGEON / "world.toml"), [DUNGEON, tmp_path], False)


def test_a_teleport_that_comes_again_moves_nobody(arena):
    world, ada = arena.world, arena.world.add_character("Ada")
    (event,) = arena.runtime.start(Source('gsTeleport(CALLER, "square");'), ada).events
    assert isinstance(event, Teleport) and world.place(ada) == "square"
    arena.obey(ada, "go north")
    arena.places._on_event(event)
    assert world.place(ada) == "gate"
    assert len(arena.runtime.log.slices(script="_greet")) == 1


def test_a_teleport_that_is_interrupted_is_made_later(arena, monkeypatch):
    def interrupt(*_):
        raise OSError("after the move, and before its triggers")

    world, ada = arena.world, arena.world.add_character("Ada")
    with monkeypatch.context() as patch:
        patch.setattr(arena.runtime.triggers, "fire_near", interrupt)
        arena.runtime.start(Source('gsTeleport(CALLER, "square");'), ada)
    assert world.place(ada) == ""
    monkeypatch.setattr("gsruntime.play.outbox.RETRY_SECONDS", 0)
    arena.runtime.tick()
    arena.runtime.tick()
    assert world.place(ada) == "square"
    assert len(arena.runtime.log.slices(script="_greet")) == 1


def test_a_privileged_arena_still_confines_players(arena):
    privileged, ada = type(arena)(arena.world, [DUNGEON], True), arena.world.add_character("Ada")
    code = 'gsElevatedAPI(CALLER, "Health.Set", ["99"]);'
    assert "may not call gsElevatedAPI" in privileged.obey(ada, f"script save up = {code}")


def test_teleports_that_cause_each_other_stop(arena, tmp_path):
    world, ada = arena.world, arena.world.add_character("Ada")
    world.set_catalogue({"landmarks": {"square": {}, "gate": {}}})
    (tmp_path / "_back.gs").write_text('gsTeleport(TARGET, "gate");')
    (tmp_path / "_forth.gs").write_text('gsTeleport(TARGET, "square");')
    arena.runtime.triggers.attach(world.character("Guard"), "_forth", "enter")
    arena.arrive(ada)
    arena.runtime.triggers.attach(world.character("Mabel"), "_back", "enter")
    arena.obey(ada, "go north")
    assert 3 < len(arena.runtime.log.slices(script="_back")) <= 10


def test_an_operators_script_and_an_option_keep_their_words(arena, tmp_path):
    ada = arena.world.add_character("Ada")
    arena.arrive(ada)
    (tmp_path / "touch.gs").write_text('return gsGetChoice(CALLER, "Well?", ["Go on", "Cancel"]);')
    arena.obey(ada, "touch")
    assert arena.obey(ada, "cancel") == "Cancel"
    assert arena.obey(ada, "@touch dummy") == "Nothing happens."


def test_a_landmark_that_is_no_room_is_logged(arena, caplog):
    ada = arena.world.add_character("Ada", place="gate")
    arena.world.set_catalogue({"landmarks": {"Moon": {}, "HALL": {}}})
    for landmark, place in (("Moon", "gate"), ("HALL", "hall")):
        arena.runtime.start(Source(f'gsTeleport(CALLER, "{landmark}");'), ada)
        assert arena.world.place(ada) == place
    assert "The landmark Moon is no room" in caplog.text


@pytest.mark.parametrize(
    ("event", "line"), [("enter", "north"), ("say", "say buy"), ("touch", "touch mabel")]
)
def test_a_before_trigger_stops_what_a_player_types(arena, tmp_path, event, line):
    world, ada = arena.world, arena.world.add_character("Ada")
    arena.arrive(ada)
    (tmp_path / "_no.gs").write_text('gsRefuse("No.");')
    for name in ("Mabel", "Guard"):
        arena.runtime.triggers.attach(world.character(name), "_no", f"before {event}")
    assert arena.obey(ada, line) is None
    assert [*map(arena.shown, arena.mailroom.collect(0)[ada])] == ["No."]
    assert world.place(ada) == "square"
