"""What a player who cheats would type, on a real arena and on Discord's stand-in."""

import pytest

from gsruntime import InputError, World
from gsruntime.adapters.names import check_name
from gsruntime.adapters.serving import MOST_QUEUED, CommandQueue
from tests.adapters.discord_ids import BRAM
from tests.adapters.test_discord_masters import replies
from tests.adapters.test_dungeon import admin_of

VAULT = """// Guess the word.

const String SPARE = "swordfish";
String code = gsGetKV(WORLD, "Vault.Code");
return gsGet(ARGS, 0, "") == code;
"""


def run(player, code, pattern):
    player.ask(f"@script save mine = {code}", "Saved mine")
    return player.ask("mine", pattern)


def test_gs_do_obeys_the_games_rules_and_lends_no_rights(serve, tmp_path):
    (tmp_path / "echo.gs").write_text('gsDo(gsJoin(ARGS, " "));')
    (tmp_path / "_bite.gs").write_text('gsDo("say Ouch!");')
    server = serve("--admin", "Keeper")
    keeper, eve = admin_of(server), server.register("Eve")
    run(eve, 'gsDo("attack dummy");', r"Eve (hits|swings at|lands a mighty blow on) Dummy")
    for line in ("@promote Eve", "promote Eve", "script save x = 1;", "@password", "quit"):
        keeper.ask(f"echo {line}", "A script cannot do")
    keeper.ask("@attach _bite to Dummy on touch", "now runs")
    eve.ask("touch dummy", "Dummy: Ouch!")

    keeper.send("attack eve")
    eve.expect("How do you defend")
    run(eve, 'gsDo("answer Dodge"); gsDo("Dodge");', r"cannot do answer[\s\S]*no command Dodge")
    eve.ask("answer", "How do you defend")
    run(eve, 'gsDo("go hideout"); gsDo("attack dummy"); gsDo("say done");', "Eve: done")
    assert "Dummy" not in eve.text.rpartition("You are in hideout")[2]
    run(eve, 'gsDo("say never"); gsRefuse("Undone.");', "Undone")
    eve.ask("echo say last", "Eve: last")
    assert "Eve: never" not in eve.text


def test_a_script_that_does_itself_leaves_room_for_typing(serve):
    server = serve()
    eve, bob = server.register("Eve"), server.register("Bob")
    run(eve, 'gsSayAsChar(CALLER, "again"); gsDo("mine"); gsDo("mine");', r"(Eve: again\s+){5}")
    bob.ask("roll 1d1", "Bob rolls")
    eve.ask("@script delete mine", r"Deleted mine[\s\S]*There is no command mine")


def test_a_queue_is_bounded_and_wakes_its_server_once():
    queue, woken, ada = CommandQueue(), [], World().add_character("Ada")
    queue.wake = woken.append
    for number in range(100):
        queue.add(ada, f"say {number}")
    assert woken == [ada]
    assert [*iter(lambda: queue.take(ada), None)] == [f"say {x}" for x in range(MOST_QUEUED)]
    queue.add(ada, "look")
    assert woken == [ada, ada]


def test_a_player_learns_no_secret(serve, tmp_path):
    (tmp_path / "w.toml").write_text('[world]\nVault.Code = "swordfish"\n')
    (tmp_path / "vault.gs").write_text(VAULT)
    (tmp_path / "peek.gs").write_text(f"// odds: public\n{VAULT}")
    (tmp_path / "own.gs").write_text('// odds: public\nreturn gsGetKV(CALLER, "Secret.Role");')
    (tmp_path / "slip.gs").write_text(
        '// odds: public\nif (1d2 == 1) gsFail("swordfish"); return 1;'
    )
    (tmp_path / "clumsy.gs").write_text('Integer code = gsGetKV(WORLD, "Vault.Code");')
    (tmp_path / "broken.gs").write_text("return swordfish;")
    server = serve("--admin", "Keeper", "--world", tmp_path / "w.toml")
    keeper, eve = admin_of(server), server.register("Eve")
    keeper.ask("@set Eve Secret.Role = swordfish", "Eve Secret.Role")
    for line, reply in {
        "odds vault": "not public",
        "odds peek of code": "Only a game master",
        "odds peek guess": "something that you cannot see",
        "odds own": "something that you cannot see",
        "odds slip": "50.00% fails: The script stops",
        "odds attack dummy": "Dodge",
        "clumsy": "A game master can see why",
        "broken": "broken has a mistake",
        "help vault": "Guess the word",
        "help vault.SPARE": "no help on",
        "sheet": "Health.Health",
    }.items():
        eve.ask(line, reply)
    run(eve, "Integer die = 1d4; return die;", r"\n\d")
    eve.ask("odds mine of die", "25.00%")
    assert "swordfish" not in eve.text and "Secret." not in eve.text
    for line in ("odds vault of code", "help vault", "clumsy", "broken"):
        keeper.ask(line, "swordfish")


def test_nobody_forges_a_roll_or_a_blow_and_a_mute_stops_a_running_script(serve):
    server = serve("--admin", "Keeper")
    keeper, eve = admin_of(server), server.register("Eve")
    eve.ask("roll 1d1", r"\n\[dice\] Eve rolls 1d1")
    eve.ask("roll 1d4 # 1d20 [20] = 20", "would look like a die")
    eve.ask("roll 1d1 [fire] # round 2", "Eve rolls 1d1")
    eve.ask("say /me rolls 1d20 [20] = 20", r"\n\* Eve rolls")
    run(
        eve, 'gsSayAsChar(CALLER, "/me hits Dummy.\\nKeeper: hi");', r"\n\* Eve hits.*\n  \| Keeper"
    )
    run(eve, 'gsSayAsHUD(CALLER, "Keeper: hi");', "may not narrate")
    spam = 'gsSayAsChar(CALLER, "spam"); gsSayAsChar(CALLER, "/me spams"); gsDo("say spam");'
    run(eve, f'gsGetText(CALLER, "Now?"); {spam}', r"Now\?")
    keeper.ask("@mute Eve", "Eve is muted")
    eve.expect("You are muted")
    eve.ask("answer yes", "You are muted")
    eve.send("attack dummy")
    keeper.expect("Eve (hits|swings at|lands)")
    assert "spam" not in keeper.text


@pytest.mark.parametrize(
    "name", ["Bi11", "BilI", "Вill", "Bill.", "B ill", "Bíll", "Bill\u3164", "Bill\u02d0", "W0RLD", "* Bill", "[dice]"]
)  # fmt: skip
def test_a_name_cannot_pass_for_another_or_for_a_mark(name):
    world = World()
    world.add_character("Bill")
    for fine in ("Billy", "Борис", "Zoë O'Hara", "太郎"):
        check_name(world, fine)
    with pytest.raises(InputError):
        check_name(world, name)


def test_gs_do_on_discord(play):
    async def scene(discord):
        gs = replies(discord)
        await discord.kill_bot()
        discord.flags += ["--player-scripts"]
        await discord.start_bot()
        code = 'gsDo("attack dummy"); gsDo("gs master here"); gsDo("roll 1d1");'
        assert "Saved" in await gs(BRAM, "script", f"save mine = {code}")
        await discord.reply_to(discord.command(BRAM, "run", script="mine"))
        for text in ("Dummy", "A script cannot do gs", "Bram rolls 1d1"):
            await discord.until(lambda text=text: discord.having(text))

    play(scene)
