import pytest

FILES = {
    "world.toml": """
        [defaults]
        Health.Health = 10
        [characters.Ada]
        [characters.Door]
        [triggers]
        Ada = [{ script = "death", on = "change Health.Health" }]
        Door = [{ script = "shop", on = "knock" }, { script = "creak", on = "every 20" }]
    """,
    "death.gs": 'if (EVENT["new"] == "0") { gsWait(30); gsSetKV(CALLER, "Health.Health", 5); }',
    "shop.gs": 'gsSayAsChar(CALLER, gsGetText(TARGET, "Who?") + " rolls " + 1d1000000);',
    "creak.gs": 'gsSayAsChar(CALLER, "Creak"); gsWait(1); gsFire(CALLER, "knock");',
}
WORLD, DB = ("--world", "game/world.toml"), ("--db", "game.db")
DIE, KNOCK = 'gsSetKV(CALLER, "Health.Health", 0);', 'gsFire(gsGetCharacter("Door"), "knock");'


@pytest.fixture(autouse=True)
def game(tmp_path):
    (tmp_path / "game").mkdir()
    for name, text in FILES.items():
        (tmp_path / "game" / name).write_text(text)


def test_run_plays_triggers_through_waits_and_ends(gsr):
    result = gsr("run", *WORLD, "-e", "gsWait(1); gsWait(25);" + DIE)
    assert result.exit_code == 0
    assert "Door: Creak" in result.output and "Ada.Health.Health: 10 → 5" in result.output


def test_run_answers_a_trigger_and_seeds_it(gsr):
    command = "run", *WORLD, "-e", KNOCK, "--answer", "Me", "--seed", 1, "--json"
    slices, again = (gsr(*command).data["triggered"] for _ in range(2))
    assert [each["status"] for each in slices] == ["waiting", "done"]
    assert slices[1]["messages"] == again[1]["messages"]
    assert slices[1]["messages"][0]["text"].startswith("Me rolls")
    assert "triggered" not in gsr("run", *WORLD, "-e", "1", "--json").data


def test_a_firing_waits_for_a_command_that_has_the_script(gsr):
    gsr("run", *WORLD, *DB, "-e", "1")
    assert gsr("run", *DB, "-e", KNOCK).exit_code == 0
    left = gsr("world", "tick", *DB)
    assert left.exit_code == 1 and 'no script named "shop"' in left.output
    assert gsr("world", "verify", *DB).exit_code == 0
    assert gsr("world", "tick", *DB, "--path", "game").exit_code == 0
    assert "Door: Me rolls" in gsr("answer", "Me", *DB).output


def test_attach_fire_and_detach(gsr, tmp_path):
    gsr("run", *DB, "-e", "1")
    (tmp_path / "steal.gs").write_text('gsSetKV(TARGET, "Gold", EVENT["data"]);')
    fire = "world", "fire", "Bram", "say", "7", "--target", "Ada", *DB, "--json"
    gsr("world", "attach", "Bram", "steal.gs", "--on", "say", "--confined", *DB)
    assert (refused := gsr(*fire)).exit_code == 1
    assert refused.data["triggered"][0]["error"]["kind"] == "confined"
    gsr("world", "attach", "Bram", "steal", "--on", "say", *DB)
    assert gsr(*fire).data["kv"]["Ada"]["Gold"] == "7"
    (listed,) = gsr("world", "triggers", *DB, "--json").data["triggers"]
    assert (listed["owner"], listed["script"], listed["confinement"]) == ("Bram", "steal", None)
    assert "on say: steal" in gsr("world", "show", *DB).output
    assert gsr("world", "attach", "Bram", "stael", "--on", "say", *DB).exit_code == 2
    assert [gsr("world", "detach", "Bram", *DB).exit_code for _ in range(2)] == [0, 2]


def test_fire_asks_the_before_triggers_first(gsr, tmp_path):
    gsr("run", *DB, "-e", "1")
    (tmp_path / "guard.gs").write_text('if (EVENT["direction"] == "north") gsRefuse("No way.");')
    (tmp_path / "wave.gs").write_text('gsSayAsChar(CALLER, "Bye");')
    gsr("world", "attach", "Bram", "guard", "--on", "before leave", *DB)
    gsr("world", "attach", "Bram", "wave", "--on", "leave", *DB)
    fire = "world", "fire", "Bram", "leave", "--target", "Ada", *DB
    allowed = gsr(*fire, "--json").data
    assert (allowed["refused"], len(allowed["triggered"])) == (None, 2)
    refused = gsr(*fire, "--field", "direction=north", "--json")
    assert (refused.exit_code, refused.data["refused"]) == (0, "No way.")
    assert gsr(*fire, "--field", "direction=north").output == "Refused: No way.\n"


def test_odds_have_a_note_only_if_it_applies(gsr):
    assert "Ada's death" in gsr("odds", *WORLD, "-e", DIE).output
    assert "Door's shop" in gsr("odds", *WORLD, "-e", KNOCK, "--json").data["series"][0]["triggers"]
    assert "triggers" not in gsr("odds", *WORLD, "-e", "1d6", "--json").data["series"][0]
