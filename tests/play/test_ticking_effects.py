"""Effects that name scripts for their ticks and their end."""

import random

import pytest

from gsruntime import InputError, Runtime, Source, World

POISON = {"tick": "_tick", "every": 3, "end": "_end"}


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def world(request, tmp_path):
    place = {"memory": None, "sqlite": tmp_path / "game.db"}.get(request.param, "")
    with World(request.getfixturevalue("postgres").new_database() if place == "" else place) as x:
        x.load_sample().set_defaults({"Story": ""})
        x.set_catalogue({"effects": {"Poison": POISON, "Haste": {"end": "_end"}}})
        for name, mark in ("_tick", "t"), ("_end", "E"):
            text = f'gsSetKV(CALLER, "Story", gsGetKV(CALLER, "Story") + "{mark}");'
            (tmp_path / f"{name}.gs").write_text(text + 'return [TARGET, EVENT["data"]];')
        yield x


in_memory = pytest.mark.parametrize("world", ["memory"], indirect=True)
CURE = Source('gsRemoveEffect(gsGetCharacter("Bram"), "poison");')


def apply(seconds, effect="Poison"):
    return Source(f'gsApplyEffect(gsGetCharacter("Bram"), "{effect}", {seconds});')


@pytest.fixture
def after(runtime, world, clock, bram):
    def after(seconds):
        for _ in range(seconds):
            clock.now += 1
            runtime.tick()
        return world.sheet(bram)["Story"]

    return after


def test_it_ticks_and_then_ends(runtime, world, ada, after):
    runtime.start(apply(9), ada)
    assert [after(2), after(1), after(5), after(1), after(4)] == ["", "t", "tt", "tttE", "tttE"]
    assert not world.runs.due(1e18, 100)


def test_cured_and_put_on_again_it_ticks_once(runtime, ada, after):
    runtime.start(apply(9), ada)
    after(4)
    assert [x.value for x in runtime.start(CURE, ada).triggered] == [[ada, "Poison"]]
    runtime.start(apply(6), ada)
    assert [after(2), after(1), after(9)] == ["tE", "tEt", "tEttE"]


def test_a_new_server_makes_up_what_was_missed(runtime, world, clock, ada, bram, tmp_path):
    runtime.start(apply(10), ada)
    clock.now += 60
    for _ in range(2):
        Runtime(world, clock=clock, path=[tmp_path]).tick()
    assert world.sheet(bram)["Story"] == "tttE"


def test_a_crash_in_a_ticks_commit_neither_loses_nor_repeats_it(
    runtime, world, ada, after, monkeypatch
):
    def crash(*_):
        raise OSError("The disk is gone.")

    runtime.start(apply(6), ada)
    with monkeypatch.context() as patch:
        patch.setattr("gsruntime.play.commit.writes_of", crash)
        assert after(3) == ""
    assert after(9) == "ttE"


def test_a_spawn_may_be_poisoned_and_destroyed(runtime, world, ada, after, tmp_path):
    (tmp_path / "rat.toml").write_text("[templates.Rat]\nHealth.Health = 1")
    world.load(tmp_path / "rat.toml")
    (tmp_path / "_tick.gs").write_text('gsRemoveEffect(CALLER, "Poison"); gsDestroy(CALLER);')
    text = 'gsApplyEffect(gsSpawn("Rat", gsPlace(CALLER)), "Poison", 9);'
    assert not runtime.start(Source(text), ada).error and len(world.characters()) == 3
    after(3)
    assert len(world.characters()) == 2
    assert not [row for row in world.runs.due(1e18, 100) if row.id.startswith("t.")]


@in_memory
def test_a_long_pause_makes_up_only_so_many(runtime, clock, ada, after):
    runtime.start(apply(30_000), ada)
    clock.now += 40_000
    assert after(1) == "t" * 101 + "E"


@in_memory
def test_an_end_alone_a_failed_slice_and_an_effect_that_the_host_took_off(
    runtime, world, ada, bram, after
):
    runtime.start(apply(2, "Haste"), ada)
    runtime.start(Source(apply(9).text + 'gsRefuse("No.");'), ada)
    assert [after(1), after(9)] == ["", "E"]
    runtime.start(apply(9), ada)
    world.set(bram, {"gs.effects": None})
    assert after(12) == "E"


@in_memory
def test_a_tick_may_fail_or_cure(runtime, ada, after, tmp_path):
    (tmp_path / "_tick.gs").write_text(
        'if (gsGetEffectDuration(CALLER, "Poison") > 25) gsFail("x");' + CURE.text
    )
    runtime.start(apply(30), ada)
    assert [after(5), after(1), after(30)] == ["", "E", "E"]


@in_memory
def test_random_doses_and_cures_against_a_model(runtime, ada, after):
    rng, story, ends, turn = random.Random(1), "", None, 0
    for now in range(400):
        if (choice := rng.random()) < 0.2:
            runtime.start(apply(seconds := rng.randint(1, 8)), ada)
            turn = now + 3 if ends is None else turn
            ends = max(ends or 0, now + seconds)
        elif choice < 0.3:
            runtime.start(CURE, ada)
            story, ends = story + "E" * (ends is not None), None
        if ends and turn == now + 1:
            story, turn = story + "t", turn + 3
        if ends == now + 1:
            story, ends = story + "E", None
        assert after(1) == story


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ({"tick": "_tick"}, "needs both tick and every"),
        ({"tick": "a.gs", "every": 1}, "effects.Poison.tick must be a script's name"),
        ({"tick": "a", "every": 0}, "effects.Poison.every must be a whole number of seconds"),
    ],
)
def test_a_bad_entry(entry, error):
    with pytest.raises(InputError, match=error):
        World().set_catalogue({"effects": {"Poison": entry}})
