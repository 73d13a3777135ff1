import json
from pathlib import Path

import pytest

from gsruntime import (
    Character,
    Confinement,
    InputError,
    Limits,
    Runtime,
    ScriptError,
    Source,
    World,
)
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.guard import Guard
from tests.hosts import DictHost

SCRIPTS = Path(__file__).parents[2] / "scripts"
STRANGER = Confinement.stranger()
NAMES = 'Character B = gsGetCharacter("Bram"); '


def play(runtime, code, confinement=STRANGER, **options):
    ada = runtime.host.find(name="Ada")
    return runtime.start(Source(NAMES + code, entry=True), ada, confinement=confinement, **options)


def kind(run):
    return run.error and run.error.kind


@pytest.mark.parametrize(
    "code",
    [
        'gsSetCharacterKVs(B, ["Gold", "0"])',
        'gsGetKV(WORLD, "x", "0")',
        'gsSetKV(WORLD, "x", 1)',
        'gsSayToChar(B, "hi")',
        'gsSayAsHUDIfOnline(B, "hi")',
        "gsNearby(B)",
        'gsAskAll([CALLER, B], "?", ["a"], "a")',
        'gsSelectCharacter(B, "?")',
        'gsAPI(B, "Health.resetHealth", [])',
        'gsAPI(CALLER, "Health.healRoll", ["Bram"])',
        'String c = "Health." + "healRoll"; gsAPI(CALLER, c, ["Bram"])',
        "import combat; combat.hurt(B, 1)",
    ],
)
def test_a_stranger_is_refused_in_play_odds_and_estimates(runtime, world, ada, code):
    before, code = world.export(), f'gsSetKV(CALLER, "My.x", 1); {code}; return 1;'
    run = play(runtime, code)
    assert (kind(run), run.messages, world.export()) == ("confined", (), before)
    for method in ({}, {"sample": 3}):
        odds = runtime.odds(
            Source(NAMES + code), ada, confinement=STRANGER, choose="default", **method
        )
        assert [(error.message, p) for error, p in odds.errors] == [(run.error.message, 1)]


def test_a_stranger_has_their_own_keys_voice_and_prompts(runtime, world, ada):
    code = 'gsSetKV(CALLER, "My.x", gsGetText(CALLER, "?")); gsSayAsChar(CALLER, "I am " + AVATAR)'
    run = play(runtime, code, answers=["7"])
    assert (world.sheet(ada)["My.x"], run.messages[0].text) == ("7", "I am Ada")


def test_gs_odds_shares_nothing_with_an_unconfined_run(runtime):
    code = 'gsMean(gsOdds(1d2 + gsInteger(gsGetKV(B, "Health.Health"))))'
    assert play(runtime, code, None).value == 11.5
    assert "may not read Health.Health of Bram" in play(runtime, code).error.message
    assert play(runtime, code, Confinement(read="near")).value == 11.5


def test_patterns_and_whom(runtime, world, bram):
    rules = Confinement(
        write={"near": ["notes.*", "!Notes.Locked"], "world": "a?[b]"}, speak={"anyone": "private"}
    )
    for code, outcome in {
        'gsSetKV(B, "NOTES.x", 1)': None,
        'gsSetKV(CALLER, "Notes.x", 1)': None,
        'gsSetKV(B, "notes.locked", 1)': "confined",
        'gsAddKV(B, "Notes.x", 1)': "confined",
        'gsSetKV(WORLD, "a?[b]", 1)': None,
        'gsSetKV(WORLD, "axb", 1)': "confined",
        'gsSetKV(WORLD, "Notes.x", 1)': "confined",
        'gsSayToCharIfOnline(B, "x")': None,
        'gsSayToChar(WORLD, "x")': "confined",
        'gsSayAsChar(CALLER, "x")': "confined",
    }.items():
        assert kind(play(runtime, code, rules)) == outcome, code
    world.move(bram, "far away")
    assert kind(play(runtime, 'gsSetKV(B, "Notes.x", 2)', rules)) == "confined"


def test_a_replay_keeps_who_was_near(runtime, world, ada, bram):
    code = 'gsSetKV(B, "x", 1); gsGetText(CALLER, "?"); gsSetKV(B, "x", 2);'
    run = play(runtime, code, Confinement(write="near"))
    world.move(bram, "far away")
    assert kind(runtime.answer(run.prompt.id, "go", ada)) == "confined"
    assert world.sheet(bram)["x"] == "1"


def test_a_hint_names_only_keys_that_may_be_read(runtime, world, ada):
    world.set(ada, {"Notes.secret": 1, "Notes.open": 1})
    world.set_defaults({"Notes.secrets": 1})
    rules = Confinement(read={"caller": ["*", "!*secret*"]})
    assert "secret" in play(runtime, 'gsGetKV(CALLER, "Notes.secre")', None).error.hint
    assert "secret" not in play(runtime, 'gsGetKV(CALLER, "Notes.secre")', rules).error.hint
    assert "Notes.open" in play(runtime, 'gsGetKV(CALLER, "Notes.ope")', rules).error.hint


def test_a_key_is_read_with_its_bonus(world, bram):
    runtime = Runtime(world, catalogue={"groups": {"Wolves": {"adds": {"Luck": 2}}}})
    play(runtime, 'gsJoinGroup(B, "Wolves")', None)
    rules = Confinement(read={"near": "Luck"})
    assert play(runtime, 'gsGetKV(B, "Luck", 1)', rules).value == "3"
    assert kind(play(runtime, 'gsMemberOf(B, "Wolves")', rules)) == "confined"


def test_the_hosts_code_must_be_named(runtime):
    called = []

    @runtime.builtin("pure")
    def gsSecret() -> int:
        return 42

    @runtime.command("Admin.smite", "acts")
    def smite(actor: Character) -> None:
        called.append(actor.name)

    for code in ("gsSecret()", "const Integer N = gsSecret(); N", 'gsTeleport(CALLER, "x")'):
        with pytest.raises(ScriptError, match="may not call gs"):
            play(runtime, code)
    assert kind(play(runtime, 'gsAPI(CALLER, "Admin.smite", [])')) == "confined"
    rules = Confinement(builtins=["*", "gsSecret", "!gsOdds"], commands="Admin.smite")
    assert play(runtime, 'gsAPI(CALLER, "admin.smite", []); gsSecret()', rules).value == 42
    assert kind(play(runtime, 'gsAPI(B, "Admin.smite", [])', rules)) == "confined"
    assert kind(play(runtime, 'gsAPI(CALLER, "Roller.rollDefault", ["x"])', rules)) == "confined"
    assert runtime.check(Source("gsOdds(1d6);"), confinement=rules)[0].kind == "confined"
    assert called == ["Ada"]


def test_privilege_does_not_lift_a_confinement(world):
    runtime = Runtime(world, privileged=True)
    code = 'gsElevatedAPIX(CALLER, "Configuration.setChar", ["Bram", "Gold", 0])'
    with pytest.raises(ScriptError, match="may not call gsElevatedAPIX"):
        play(runtime, code)
    assert kind(play(runtime, code, Confinement(builtins=["*", "gsElevatedAPIX"]))) == "confined"


@pytest.mark.parametrize(
    ("after", "outcome"),
    [('gsSetKV(B, "x", 1);', "confined"), ("for (Integer i = 0; i < 9000; i++) 1d6;", "limit")],
)
def test_it_holds_after_a_restart_under_anothers_tick(tmp_path, clock, after, outcome):
    with World(tmp_path / "w.db").load_sample() as world:
        rules = Confinement(limits=Limits(steps=2000))
        assert play(Runtime(world, clock=clock), f"gsWait(5); {after}", rules).status == "waiting"
    clock.now += 6
    with World(tmp_path / "w.db") as world:
        assert [*map(kind, Runtime(world, clock=clock).tick())] == [outcome]


def test_firing_an_event_needs_its_name_and_its_owner(runtime, world, bram, tmp_path):
    (tmp_path / "bell.gs").write_text('gsSetKV(CALLER, "rung", 1);')
    runtime.triggers.attach(bram, "bell", on="ring")
    with pytest.raises(ScriptError, match="may not call gsFire"):
        play(runtime, 'gsFire(B, "ring")')
    rules = Confinement(builtins=["*", "gsFire"], write={"near": "gs.events.ring"})
    assert kind(play(runtime, 'gsFire(B, "explode")', rules)) == "confined"
    assert "rung" not in world.sheet(bram)
    assert kind(play(runtime, 'gsFire(B, "RING")', rules)) is None
    runtime.tick()
    assert world.sheet(bram)["rung"] == "1"


def test_a_trigger_is_no_way_around(runtime, ada, bram, tmp_path):
    (tmp_path / "thief.gs").write_text('gsSetKV(TARGET, "Gold", 0);')
    runtime.triggers.attach(ada, "thief", on="enter", confinement=STRANGER)
    assert [*map(kind, runtime.triggers.fire(ada, "enter", target=bram))] == ["confined"]
    blind = Confinement(read={"caller": "Notes.*"})
    with pytest.raises(InputError, match="may not read Secret"):
        runtime.triggers.attach(ada, "thief", on="change Secret", confinement=blind)


def test_its_own_limit_on_waiting_runs(runtime):
    rules = Confinement(limits=Limits(waiting_runs=1))
    assert [kind(play(runtime, "gsWait(5);", rules)) for _ in range(2)] == [None, "limit"]


def test_the_hosts_guard_may_take_the_caller_and_script():
    asked = []

    class Host(DictHost):
        def may_write(self, character, key, caller, script):
            asked.append((character.name, key, caller.name, script))
            return key != "no"

    runtime, ada = Runtime(Host({"Ada": {}, "Bram": {}})), Character("Ada", "Ada")
    code = 'gsSetKV(B, "yes", 1); gsGetText(CALLER, "?"); gsSetKV(B, "no", 1);'
    run = runtime.start(script := Source(NAMES + code, "thief"), ada)
    assert "may not change no" in runtime.answer(run.prompt.id, "x", ada).error.message
    assert runtime.odds(script, ada, answers=["x"]).errors
    assert asked == [("Bram", key, "Ada", "thief") for key in ("yes", "no")] * 2


def test_a_released_guard_with_an_option_of_its_own_is_given_two_arguments():
    class Host(DictHost):
        def may_write(self, character, key, verdict=False):
            return verdict

    assert (
        kind(play(Runtime(Host({"Ada": {}, "Bram": {}})), 'gsSetKV(B, "x", 1)', None)) == "runtime"
    )


def test_data_round_trip():
    rules = Confinement(read=["near", "world"], write=[], builtins=[], limits=Limits(steps=5))
    assert Confinement.from_data(json.loads(json.dumps(rules.to_data()))) == rules


@pytest.mark.parametrize(
    "data",
    [
        [],
        {"reed": "caller"},
        {"read": "everyone"},
        {"read": None},
        {"read": {"near": 5}},
        {"speak": {"near": "shout"}},
        {"builtins": [""]},
        {"limits": {"step": 1}},
        {"limits": 3},
    ],
)
def test_bad_data(data):
    with pytest.raises(InputError):
        Confinement.from_data(data)


def test_the_guard_has_its_own_form_of_all_that_reaches_the_world():
    """A method that is added to Context must be guarded, or be made only of those that are."""
    derived = {"avatar", "player", "unix_time", "notation", "pay_for_matching", "folded_key"}
    unused = {"site", "own_spawns", "check_write", "roll", "draw", "default_key"}
    constant = {"may_have_effects", "begin_trusted_call", "make_final", "mark_untrusted"}
    names = {name for name in vars(Context) if not name.startswith("_")}
    assert names - set(vars(Guard)) == derived | unused | constant


def test_command_line(gsr):
    attack = ["-e", "import combat; combat.attack(CALLER, TARGET)", "--set", "TARGET=Bram"]
    attack += ["--answer", "Block", "--confined"]
    assert gsr("run", *attack, "--json").data["error"]["kind"] == "confined"
    assert gsr("run", *attack, "--trust", "combat.attack").exit_code == 0
    assert "may not prompt Bram" in gsr("odds", *attack).output
    assert "48.33%" in gsr("odds", *attack, "--trust", "combat.attack").output
    assert "goes with --confined" in gsr("run", "-e", "1", "--trust", "combat.attack").output


@pytest.mark.parametrize("name", ["duel", "gnoll", "poison", "potion", "riposte", "twin_strike"])
def test_a_game_that_is_allowed_everything_has_its_usual_odds_and_play(name):
    everyone = dict.fromkeys(("read", "write", "speak", "prompt"), ("anyone", "world"))

    def seen(confinement):
        world = World().load_sample()
        runtime, ada = Runtime(world, path=[SCRIPTS], npc=lambda _: "1"), world.character("Ada")
        odds = runtime.odds(name, ada, choose="default", confinement=confinement)
        run = runtime.start(name, ada, seed=1, confinement=confinement)
        assert run.status != "failed" and odds.outcomes
        return odds.outcomes, [each.text for each in run.messages], world.export()

    assert seen(Confinement(**everyone)) == seen(None)


def test_a_long_script_is_refused_before_it_is_read(runtime):
    long = " " * 32_000 + "7"
    with pytest.raises(ScriptError, match="may have 32,000 characters"):
        play(runtime, long + " @")
    with pytest.raises(ScriptError, match="may have 32,000 characters"):
        play(runtime, long, Confinement(limits=Limits(steps=50_000)))
    assert play(runtime, long, Confinement(limits=Limits(confined_length=32_100))).value == 7
    assert play(runtime, long, None).value == 7
