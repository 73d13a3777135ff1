"""An error in a pasted or hand-typed file names its cause."""

import pytest

from gsruntime import InputError, Runtime, Source, World
from gsruntime.world.file import parse_world


@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_a_code_fence_is_named(fence):
    with pytest.raises(InputError, match="It has a code fence"):
        parse_world(f"{fence}toml\n[characters.Ada]\nGold = 5\n{fence}\n", "w.toml")
    problems = Runtime(World()).check(Source(f"{fence}gs\nreturn 1d6;\n{fence}\n"))
    assert {x.message for x in problems} == {"A code fence is not part of a script."}


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ('[items.Rope]\nweight = "3"', "3"),
        ('[effects.Weak]\nadds = { Strength = "-2" }', "-2"),
        ('[groups.Wolves]\nopen = "true"', "true"),
        ('[characters.Ada]\ngs.sets.Keys = { Iron = "1" }', "1"),
        ('[triggers]\nWORLD = { script = "a", on = "enter", confined = "true" }', "true"),
    ],
)
def test_a_quoted_number_or_truth_value_is_named(text, bare):
    with pytest.raises(InputError, match=f"Write {bare} without quotes"):
        parse_world(text, "w.toml")


def test_the_hint_for_an_unset_key_is_a_world_file_that_mends_it():
    world = World()
    run = Runtime(world).start(
        Source('gsAddKV(CALLER, "Bank.Gold", 1);'), world.add_character("Ada")
    )
    line = run.error.hint.split("put ")[1].split(" under [defaults]")[0]
    assert parse_world(f"[defaults]\n{line}", "w.toml").defaults == {"Bank.Gold": "0"}
