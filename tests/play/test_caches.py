"""What the runtime remembers between calls must never change a result."""

import os
from collections import Counter

import pytest

from gsruntime import Runtime, Source, World
from gsruntime.language.loading import finder, programs
from gsruntime.play import formats
from gsruntime.values.errors import UnreadableRun


@pytest.fixture
def ada(world):
    return world.character("Ada")


@pytest.fixture
def world():
    return World().load_sample()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "main.gs").write_text("import one; import two; return one.f() + two.f();")
    for name in ("one", "two"):
        (tmp_path / f"{name}.gs").write_text("import base; Integer f() { return base.N; }")
    (tmp_path / "late").mkdir()
    (tmp_path / "late/base.gs").write_text("const Integer N = 1;")
    return tmp_path


def test_a_start_looks_at_each_file_once(world, ada, folder, monkeypatch):
    runtime = Runtime(world, path=[folder, folder / "late"])
    runtime.start("main", ada)
    looks, holds = Counter(), finder.FileStamp.holds
    monkeypatch.setattr(finder.FileStamp, "holds", lambda x: looks.update([x.path]) or holds(x))
    runtime.start("main", ada)
    assert str(folder / "base.gs") in looks and set(looks.values()) == {1}


def test_the_next_start_sees_an_edit_and_a_module_that_comes_earlier(world, ada, folder):
    runtime = Runtime(world, path=[folder, folder / "late"])
    assert runtime.start("main", ada).value == 2
    (folder / "late/base.gs").write_text("const Integer N = 2;")
    assert runtime.start("main", ada).value == 4
    (folder / "base.gs").write_text("const Integer N = 3;")
    assert runtime.start("main", ada).value == 6


def test_a_folder_is_listed_again_once_it_changes(world, folder, monkeypatch):
    runtime = Runtime(world, path=[folder])
    assert runtime.scripts(stdlib=False) == ["main", "one", "two"]
    (folder / "one.gs").unlink()
    assert runtime.scripts(stdlib=False) == ["main", "two"]
    # The folder now counts as old, so its listing is kept.
    monkeypatch.setattr(finder, "_COARSEST_CLOCK_SECONDS", -1)
    os.utime(folder, (1, 1))
    assert runtime.scripts(stdlib=False) == ["main", "two"]
    (folder / "three.gs").write_text("")
    assert runtime.scripts(stdlib=False) == ["main", "three", "two"]


def test_the_program_that_was_used_longest_ago_is_dropped(world, ada, monkeypatch):
    monkeypatch.setattr(programs, "_MOST_CACHED", 2)
    runtime = Runtime(world)
    for number in (1, 2, 1, 3):
        runtime.start(Source(f"return {number};"), ada)
    assert {key[0].text for key in runtime._programs._cache} == {"return 1;", "return 3;"}


@pytest.mark.parametrize(
    "prompt",
    [
        'gsGetChoice(CALLER, "?", ["Bram", 2], "2", 30)',
        'gsGetChoice(CALLER, "?", {"b": "Bram", "c": "Cy"}, "Cy")',
        'gsGetText(CALLER, "?")',
        'gsSelectCharacter(CALLER, "?")',
        'gsSelectCharacterSpecifyManual(CALLER, "?", 1)',
    ],
)
def test_a_remembered_run_goes_on_like_one_that_is_read_from_the_store(world, ada, prompt):
    script = Source(f"BAG[0] += 1d100; String s = {prompt}; return [BAG, s, 1d100, {prompt}];")
    starter, results = Runtime(world), []
    for answerer in (lambda: starter, lambda: Runtime(world)):
        run = starter.start(script, ada, variables={"BAG": [1]}, seed=5, rolls=[7], context="c")
        row = world.runs.load(run.id)
        assert starter._engine.recent.restore(row)[1] == formats.restore(row)[1]
        while run.prompt:
            run = answerer().answer(run.prompt.id, "Bram", ada)
        results.append(run.value)
    assert results[0] == results[1] and results[0][0] == [8]


def test_a_row_that_is_damaged_after_it_was_remembered_is_refused(world, ada):
    runtime = Runtime(world)
    run = runtime.start(Source('gsGetText(CALLER, "?");'), ada)
    row = world.runs.load(run.id)
    world.runs.save(row._replace(record=row.record + " "), world.runs.sources(row.program))
    with pytest.raises(UnreadableRun):
        runtime.answer(run.prompt.id, "x", ada)


def test_a_bonus_that_a_run_gains_counts_at_its_next_read(world, ada):
    world.set_catalogue({"effects": {"Mighty": {"adds": {"Power": 5}}}})
    script = Source("""
        gsSetKV(CALLER, "Power", 1);
        String before = gsGetKV(CALLER, "Power");
        gsApplyEffect(CALLER, "Mighty", 60);
        return [before, gsGetKV(CALLER, "Power")];
    """)
    assert Runtime(world).start(script, ada).value == ["1", "6"]
