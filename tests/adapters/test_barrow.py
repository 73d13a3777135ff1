"""One game's rule files, in a study, in best play, under gsr test and in the arena."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gsruntime import Runtime, Source, World
from tests.databases import need_module

BARROW = Path(__file__).parents[2] / "scripts" / "barrow"
TRIAL = BARROW / "_trial.gs"


def new_world():
    return World().load(BARROW / "world.toml")


@pytest.fixture
def game():
    world = new_world()
    return Runtime(world, path=[BARROW]), world.characters()[0]


def test_the_classes_are_even_and_a_study_agrees_with_exact_odds(game):
    runtime, hero = game
    each = {"HERO": "_rules.CLASSES", "FOE": "_rules.MONSTERS"}
    study = runtime.balance.matchups(TRIAL, hero, each=each, choose="default", sample=4096, seed=1)
    assert all(abs(rank.mean - 0.8) < 0.03 for rank in study.ranking)
    study = runtime.balance.matchups(
        TRIAL, hero, each={"FOE": "_rules.MONSTERS"}, choose="default", sample=4096, seed=1
    )
    exact = runtime.odds(TRIAL, hero, settings={"FOE": "Wight"}, choose="default").mean
    assert study.ranking[-1].mean == pytest.approx(exact, abs=0.03)


def test_choosing_well_beats_every_fixed_choice(game):
    runtime, hero = game
    small = {"FOE": "Giant Rat", "_rules.CLASSES.Warden.maxHp": 7}
    fixed = runtime.odds_series(TRIAL, hero, settings=small)
    assert runtime.best(TRIAL, hero, max=hero, settings=small).value > max(x.mean for x in fixed)


def test_the_studio_finds_the_tables_of_a_module(game):
    need_module("nicegui", "studio")
    from gsruntime.studio.panels.balance.roster import find_roster

    runtime, _ = game
    roster = find_roster(runtime, runtime.source(TRIAL))
    assert roster.sides["HERO"][2:] == ("_rules.CLASSES", ("Warden", "Reaver", "Thief"))
    assert next(iter(roster.columns)) == "_rules.CLASSES.*.maxHp"


def test_its_own_tests_pass(game):
    verdicts = game[0].test(BARROW / "rules_test.gs", new_world)
    assert [each.error for each in verdicts] == [None] * 4


def test_a_test_cannot_fire_an_event_that_nobody_hears(game):
    script = Source('void testIt() { gsTestFire(CALLER, "say sell"); }', "a_test.gs")
    (verdict,) = game[0].test(script, new_world)
    assert verdict.error.message == 'No trigger of Pedlar hears "say sell".'
    assert verdict.error.hint == "It has triggers on say buy."


def test_cheating_in_the_arena_does_not_pay(serve, tmp_path):
    folder = shutil.copytree(BARROW, tmp_path / "barrow")
    # Two sure blows kill this rat.
    (folder / "classes.csv").write_text("Class,Max HP,Damage,Hit %\nWarden,20,6,100%\n")
    monsters = (folder / "monsters.csv").read_text("utf-8")
    (folder / "monsters.csv").write_text(monsters.replace("12,1d6,70%", "12,1,100%"), "utf-8")
    (folder / "peek.gs").write_text('// odds: public\ngsMove(CALLER, "tomb"); return 1d2;')
    options = "--world", folder / "world.toml", "--db", tmp_path / "barrow.db"
    server = serve(*options, scripts=folder)
    ada, bram = server.register("Ada"), server.register("Bram")
    ada.ask("attack pedlar", "There is no command attack")
    ada.ask("odds peek", "50.00%")
    ada.ask("down", "Giant Rat")
    bram.ask("down", "Giant Rat")
    ada.ask("hunt rat", "the Giant Rat 12")
    bram.ask("hunt rat", "the Giant Rat 12")
    ada.ask("strike", "the Giant Rat 6")
    server.kill()

    server = serve(*options, scripts=folder)
    ada, bram = server.log_in("Ada"), server.log_in("Bram")
    ada.ask('@script save run = gsDo("up");', "Saved run")
    for cheat in ("up", "go up", "hunt rat", "run"):
        ada.ask(cheat, "Answer this first: You have .* the Giant Rat 6")
    ada.ask("strike", "Ada slays the Giant Rat")
    bram.ask("strike", "That is over, since someone who took part is gone")
    ada.ask("inventory", "13 gold")
    bram.ask("inventory", "10 gold")

    ada.ask("north", "You fall into a pit")
    ada.ask("hunt pit", "is not an option. Answer Skeleton")
    bram.ask("up", "You are in camp")
    (folder / "_shop.gs").write_text('gsFail("A secret");')
    bram.ask("say buy", "The script stopped. A game master can see why")
    assert "secret" not in bram.text


def test_gold_is_spent_once_and_a_fight_outlasts_its_connection(serve, tmp_path):
    folder = shutil.copytree(BARROW, tmp_path / "barrow")
    (folder / "classes.csv").write_text("Class,Max HP,Damage,Hit %\nWarden,20,6,100%\n")
    rules = (folder / "_rules.gs").read_text()
    (folder / "_rules.gs").write_text(rules.replace('"Strike", 30', '"Strike", 2'))
    (folder / "tip.gs").write_text(
        'Character friend = gsSelectCharacter(CALLER, "Whom?"); gsAddBalance(CALLER, "gold", -10);'
        'gsAddBalance(friend, "gold", 10); gsSayAsChar(CALLER, "/me tips.");'
    )
    server = serve("--world", folder / "world.toml", scripts=folder)
    ada, bram = server.register("Ada"), server.register("Bram")
    ada.ask("say buy", "What will it be")
    bram.ask("answer Potion", "[Nn]o.* question|[Nn]othing")
    ada.ask("give 10 gold to bram", "You have no gold in your Bag")
    ada.ask("tip bram", "Ada tips")
    ada.ask("answer Potion", "That costs 5 gold")
    bram.ask("inventory", "20 gold")

    ada.ask("down", "Giant Rat")
    bram.ask("down", "Giant Rat")
    ada.ask("hunt rat", "the Giant Rat 12")
    ada.socket.close()
    bram.expect("Ada slays the Giant Rat")


def test_picking_from_an_empty_room_is_refused_in_plain_words():
    ada = (world := World()).add_character("Ada")
    run = Runtime(world).start(Source('gsSelectCharacter(CALLER, "Who?");'), ada)
    assert [(x.text, x.for_staff) for x in run.notices] == [("There is nobody else here.", False)]


def test_tests_that_fail_without_the_world_file_say_so():
    command = [sys.executable, "-m", "gsruntime", "test"]
    ran = subprocess.run(command, cwd=BARROW, capture_output=True, text=True)
    assert ran.returncode == 1 and ran.stdout.endswith("add --world world.toml.\n")


def test_an_even_aim_keeps_how_hard_the_monsters_are(game):
    need_module("nicegui", "studio")
    from gsruntime.studio.panels.balance.asking import Question, _even_aim

    runtime, hero = game
    each = {"HERO": "_rules.CLASSES", "FOE": "_rules.MONSTERS"}
    study = runtime.balance.matchups(TRIAL, hero, each=each, choose="default", sample=1024, seed=1)
    assert _even_aim(study, Question("tune", each, {})) == pytest.approx(0.8, abs=0.02)


def test_an_edit_of_the_world_file_that_does_not_take_effect_is_logged(caplog):
    caplog.set_level("INFO", "gsruntime")
    world, text = new_world(), (BARROW / "world.toml").read_text()
    world.load(BARROW / "world.toml")
    assert not caplog.messages
    edited = text.replace('"Warden"', '"Thief"').replace("Rope = {}", "Rope = { weight = 2 }")
    world.load("world.toml", text=edited)
    default, item = caplog.messages
    assert "its own value of Class. To change a default" in default and "Rope" in item
