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


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            '[exits]\nhall = { north = "valut" }\nvault = {}',
            'exits.hall.north leads to "valut", which is not under [exits]. Did you mean vault?',
        ),
        ('[exits]\nhall = { down = "pit" }', 'If it has no exits, add "pit" = {}.'),
        ('[exits]\nhall = "vault"', "exits.hall must be a table"),
        ("[exits]\nhall = { north = 3 }", "exits.hall.north must be a place's name"),
        ('[exits]\nhall = { up = "hall", Up = "hall" }', "exits.hall has a direction twice"),
        ('[exits]\nhall = { "" = "hall" }', 'In exits.hall, "" cannot be a name'),
        ("exits = 1", "exits must be a table"),
        (
            '[characters.Ada]\n[places]\nAda = "hal"\n[exits]\nhall = {}',
            'places.Ada is "hal", which is not under [exits]. Did you mean hall?',
        ),
        ('[characters.Bram]\n[places]\nBarm = "inn"', "Did you mean Bram?"),
        (
            '[templates.Goblin]\n[triggers]\nGobiln = { script = "a", on = "enter" }',
            '"Gobiln", who is not under [characters] or [templates]. Did you mean Goblin?',
        ),
        ("[templates]\nGoblin = 7", "templates.Goblin must be a table"),
        ("[template.Goblin]", "Did you mean templates?"),
        ("[templates.Rat]\n[templates.rat]", "Rat and rat count as the same name"),
        ("[templates.WORLD]", "templates.WORLD: a template"),
        (
            "[items.Rope]\n[templates.Rat]\ngs.inventories.Bag = { Rop = 1 }",
            'of templates.Rat names "Rop", which [items] lacks. Did you mean Rope?',
        ),
        ("[characters.Door]\ngs.npc = 1", "gs.npc of Door must be true or false"),
        ("[defaults]\ngs.npc = true", "in a character's own keys"),
    ],
)
def test_a_wrong_exit_or_template_is_named_with_its_place(text, error):
    with pytest.raises(InputError) as caught:
        parse_world(text, "w.toml")
    assert str(caught.value).startswith("w.toml: ") and error in str(caught.value)


def test_a_file_may_name_a_place_in_another_case_or_spacing():
    text = '[characters.Ada]\n[places]\nAda = "HALL"\n[exits]\nhall = { up = "top\u00a0room" }\n'
    file = parse_world(text + '"Top room" = {}', "w.toml")
    assert (file.places, file.exits["hall"]) == ({"Ada": "hall"}, {"up": "Top room"})
