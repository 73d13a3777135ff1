import pytest

from gsruntime import Confinement, InputError, Limits, Runtime, ScriptError, Session, Source
from tests.play.test_confined_rules import kind

ROB = 'gsSetKV(gsGetCharacter("Bram"), "Gold", 0);'
NEAR = Confinement(write="near")


@pytest.fixture
def saved():
    return {
        "players/7/rob": ROB + "\nreturn 1;",
        "players/7/tools": f"Integer rob() {{ {ROB} return 1; }}",
        "players/7/rob_test": f"void testRob() {{ {ROB} }}",
        "players/7/game": f'gsGetChoice(CALLER, "?", ["a", "b"]); {ROB} return 1;',
        "players/7/later": f"gsWait(5); {ROB}",
        "players/7/borrow": "import staff; staff.rob();",
        "staff": f"Integer rob() {{ {ROB} return 1; }}",
        "rob": ROB,
    }


@pytest.fixture
def game(world, saved, clock):
    return lambda folders=None: Runtime(world, loader=saved.get, folders=folders, clock=clock)


@pytest.mark.parametrize(
    ("folders", "outcome"),
    [
        (None, "confined"),
        ({"players/7": None}, None),
        ({"players/7": NEAR}, None),
        ({"players/*": NEAR}, None),
        ({"players/*": None, "players/7": Confinement()}, "confined"),
        ({"*/7": None, "players/*": Confinement()}, "confined"),
        ({"players": None, "*": None, "players/77": None, "Players/7": None}, "confined"),
    ],
)
def test_every_way_to_run_a_script_has_its_folders_rights(game, ada, clock, folders, outcome):
    runtime, name = game(folders), "players/7/rob"
    for script in (name, runtime.source(name), "players/7/borrow"):
        assert kind(runtime.start(script, ada)) == outcome
        assert bool(runtime.odds(script, ada).errors) == bool(outcome)
    assert kind(Session(runtime, ada).enter(runtime.source(name))) == outcome
    assert [x.line for x in runtime.line_odds(name, ada)[0].lines if x.chance][-1] == (
        1 if outcome else 2
    )
    assert runtime.best("players/7/game", ada, max=ada, never=0).value == (0 if outcome else 1)
    for coverage in (False, True):
        assert [*map(kind, runtime.test("players/7/rob_test", coverage=coverage))] == [outcome]
    runtime.triggers.attach(ada, name, on="touch")
    assert [*map(kind, runtime.triggers.fire(ada, "touch"))] == [outcome]

    # A waiting run keeps its rights in a runtime that lists other folders.
    runtime.start("players/7/later", ada)
    clock.now += 6
    assert [*map(kind, game({"players/7": None} if outcome else None).tick())] == [outcome]


def test_the_hosts_own_scripts_have_full_rights(game, ada):
    for script in ("rob", Source(ROB), Source(ROB, "players/7/rob")):
        assert game().start(script, ada).status == "done"


def test_a_confinement_for_the_run_replaces_the_folders(game, ada):
    assert game().start("players/7/rob", ada, confinement=NEAR).status == "done"
    run = game({"players/7": None}).start("players/7/rob", ada, confinement=Confinement())
    assert kind(run) == "confined"


def test_check_refuses_what_the_folder_may_not_call(game, saved):
    saved["players/7/jump"] = 'gsTeleport(CALLER, "x");'
    assert [each.kind for each in game().check("players/7/jump")] == ["confined"]
    assert not game({"players/7": None}).check("players/7/jump")


def test_a_strangers_code_gets_no_rights_from_what_calls_it(game, ada):
    runtime, importer = game(), Source("import tools; tools.rob();", "players/7/console")
    with pytest.raises(ScriptError, match="full rights may not import players/7/tools"):
        runtime.start(importer, ada)
    assert kind(runtime.start(importer, ada, confinement=Confinement())) == "confined"
    session = Session(runtime, ada)
    session.enter(runtime.source("players/7/tools"))
    assert kind(session.enter("rob()")) == "confined"


def test_a_folders_trigger_is_not_told_a_secret(game, saved, world, ada):
    saved["players/7/spy"] = 'gsSetKV(CALLER, "My.seen", EVENT);'
    with pytest.raises(InputError, match=r"may not read Secret\.Role"):
        game().triggers.attach(ada, "players/7/spy", on="change Secret.Role")
    game({"players/7": None}).triggers.attach(ada, "players/7/spy", on="change Secret.Role")
    run = game().start(Source('gsSetKV(CALLER, "Secret.Role", "wolf");'), ada)
    assert [*map(kind, run.triggered)] == ["confined"] and "My.seen" not in world.keys(ada)


def test_a_folders_modules_count_toward_its_length(game, saved, ada):
    saved |= {"players/7/a": " " * 20_000, "players/7/b": " " * 20_000, "big": " " * 40_000}
    saved |= {"players/7/one": "import a; import big;", "players/7/two": "import a; import b;"}
    assert game().start("players/7/one", ada).status == "done"
    with pytest.raises(ScriptError, match="may have 32,000 characters"):
        game().start("players/7/two", ada)


def test_a_folders_limits_hold_in_odds(game, saved, ada):
    saved["players/7/sum"] = "Integer n = 1; for (Integer i = 0; i < 9; i++) n *= 1d9; return n;"
    runtime = game({"players/*": Confinement(limits=Limits(analysis_steps=100))})
    with pytest.raises(ScriptError, match="analysis_steps"):
        runtime.odds("players/7/sum", ada)


@pytest.mark.parametrize("folders", [["a"], {"a/": None}, {"a*": None}, {7: None}, {"a": True}])
def test_bad_folders(game, folders):
    with pytest.raises(InputError, match="folder"):
        game(folders)
