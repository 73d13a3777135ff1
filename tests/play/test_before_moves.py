"""`before` triggers that gsMove asks, from inside a slice."""

import pytest

from gsruntime import Confinement, Limits, Runtime, Source, World

FILE = """
[defaults]
My.Count = 0
[characters.Ada]
[characters.Bram]
[exits]
hall = { north = "vault", down = "pit" }
vault = { south = "hall" }
pit = {}
"""
COUNT = 'gsAddKV(CALLER, "My.Count", 1);'
GO = 'Integer went = gsMove(CALLER, "vault");'


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def world(request, tmp_path):
    place = {"memory": None, "sqlite": tmp_path / "game.db"}.get(request.param, "")
    (tmp_path / "keep.toml").write_text(FILE)
    with World(request.getfixturevalue("postgres").new_database() if place == "" else place) as x:
        x.load(tmp_path / "keep.toml")
        for each in x.characters():
            x.move(each, "hall")
        yield x


in_memory = pytest.mark.parametrize("world", ["memory"], indirect=True)


@pytest.fixture
def attach(runtime, tmp_path, bram):
    def attach(text, name="guard", on="before leave", **options):
        (tmp_path / f"{name}.gs").write_text(text)
        return runtime.triggers.attach(bram, name, on, **options)

    return attach


@pytest.fixture
def go(runtime, ada):
    return lambda text=GO + "return went;", **options: runtime.start(Source(text), ada, **options)


def count(world, who):
    return int(world.sheet(who)["My.Count"])


def test_a_refusal_undoes_only_the_guard(go, attach, world, ada, bram, delivered):
    attach(
        COUNT
        + 'gsMove(CALLER, "pit"); gsSayAsChar(CALLER, "Halt"); gsRefuse("Not " + EVENT["direction"]);'
    )
    assert go(COUNT + GO + "return went;").value == 0
    assert [(x.to, x.text) for x in delivered][-1] == (ada, "Not north")
    assert "Halt" in [x.text for x in delivered]
    assert [(count(world, x), world.place(x)) for x in (ada, bram)] == [(1, "hall"), (0, "hall")]


def test_a_replay_neither_asks_again_nor_repeats_the_guard(go, attach, world, ada, bram, clock):
    attach(COUNT + "1d6;")
    run = go(GO + 'Integer n = 1d1000000; gsGetText(CALLER, "Well?"); return [went, n];')
    attach('gsRefuse("No.");')
    later = Runtime(world, clock=clock).answer(run.prompt.id, "yes", ada)
    assert later.value == [1, run.variables["n"]]
    assert (count(world, bram), world.place(ada)) == (1, "vault")


def test_a_guard_sees_the_slice_and_commits_with_it(go, attach, world, ada, bram):
    attach(COUNT + 'if (gsGetKV(TARGET, "My.Count") == "0") gsRefuse("No pass.");')
    assert go(COUNT + GO + 'gsFail("later");').error
    assert (count(world, bram), world.place(ada)) == (0, "hall")
    assert go(COUNT + GO + 'return gsGetKV(gsGetCharacter("Bram"), "My.Count");').value == "1"
    assert (count(world, bram), world.place(ada)) == (1, "vault")


def test_a_failure_refuses_and_is_logged(go, attach, runtime, world, bram, caplog):
    attach(COUNT + "gsWait(1);")
    assert go().value == 0 and count(world, bram) == 0
    assert "of guard by Bram stopped" in caplog.text and "may not ask or wait" in caplog.text


@in_memory
def test_each_has_its_own_rights(go, attach, world, ada, bram):
    attach('gsSetKV(CALLER, "Gold", 1);')
    attach('gsSetKV(TARGET, "Gold", 2);', "thief", confinement=Confinement())
    rules = Confinement(builtins=["*", "gsMove"], write={"caller": "gs.place"})
    assert go(confinement=rules).value == 1
    assert world.keys(bram)["Gold"] == "1" and "Gold" not in world.keys(ada)


@in_memory
@pytest.mark.parametrize(
    "text",
    [
        'gsRefuse("No.");',
        "while (1) {}",
        'for (Integer i in gsRange(0, 15)) gsSayAsChar(CALLER, "x");',
    ],
)
def test_strangers_cannot_stop_a_move(go, attach, delivered, text):
    for at in range(32):
        attach(text, f"guard{at}", confinement=Confinement(limits=Limits(steps=99_999)))
    assert go().value == 1 and len(delivered) <= 40


@in_memory
def test_a_guard_may_send_the_mover_elsewhere(go, attach, world, ada):
    attach('gsMove(TARGET, "pit");')
    assert (go().value, world.place(ada)) == (0, "pit")


@in_memory
def test_guards_that_move_each_other_end(go, attach, caplog):
    for at in range(32):
        attach('gsMove(TARGET, "pit");', f"guard{at}")
    run = go()
    assert run.error.kind == "limit" if run.error else run.value == 0


@in_memory
def test_guards_go_five_deep(go, attach, caplog):
    for at in range(6):
        attach('if (!gsMove(TARGET, "pit")) gsRefuse("No.");', f"guard{at}")
    assert go().value == 0 and "at most 5 deep" in caplog.text


@in_memory
def test_say_to_others_reaches_only_the_players_who_are_there(go, attach, world, bram, delivered):
    attach('gsSayAsChar(CALLER, "I heard that.");', on="say")
    world.add_character("Door", {"gs.npc": "true"}, place="hall")
    cy = world.add_character("Cy", place="vault")
    assert not go(f'gsSayToOthers(CALLER, "goes"); {GO} gsSayToOthers(CALLER, "comes");').error
    assert [(x.to, x.text) for x in delivered] == [(bram, "goes"), (cy, "comes")]
    assert go('gsSayToOthers(CALLER, "x");', confinement=Confinement()).error.kind == "confined"


@in_memory
def test_a_guards_event_has_the_guard_as_target(go, attach, bram):
    attach('gsFire(CALLER, "blocked"); gsRefuse("No.");')
    attach("return TARGET;", "after", "blocked")
    assert [x.value for x in go().triggered] == [bram]


@in_memory
def test_a_gs_test_meets_the_guard(runtime, attach, world, tmp_path):
    attach('gsRefuse("No.");')
    (file := tmp_path / "keep_test.gs").write_text(f"void testGo() {{ {GO} gsAssert(went == 0); }}")
    assert [x.error for x in runtime.test(file, lambda: world)] == [None]
