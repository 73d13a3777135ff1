"""Plays each recipe of the cookbook in the arena, from the page's own text."""

import re
from pathlib import Path

import pytest

from gsruntime import GSError, World
from gsruntime.adapters import players
from tests.databases import need_module

PAGE = (Path(__file__).parents[2] / "docs/running/cookbook.md").read_text(encoding="utf-8")
RECIPES = dict(part.split("\n", 1) for part in PAGE.split("\n## ")[1:])


def play(recipe, folder):
    """Return the session that the recipe shows, and the one that its steps really give."""
    need_module("telnetlib3", "server")
    from gsruntime.adapters.telnet.commands import Commands

    for file, code in re.findall(r"^```\w+ (\S+)\n(.*?)^```", recipe, re.M | re.S):
        (folder / file).write_text(code, encoding="utf-8")
    shown = re.search(r"^```session\n(.*?)\n```", recipe, re.M | re.S)[1]
    with World(folder / "recipe.db") as world:
        now = 1e9
        world.now = lambda: now
        if (folder / "world.toml").exists():
            world.load(folder / "world.toml")
        arena = Commands(world, [folder], False)
        people = {name: world.add_character(name) for name in ("Ada", "Bram")}
        for each in people.values():
            arena.arrive(each)
        arena.runtime.tick()
        played = []
        for step in re.finditer(r"^(Ada|Bram)> (.*)|^\((\d+) seconds pass\)", shown, re.M):
            read = {name: [] for name in people}
            for _ in range(int(step[3] or 0)):
                now += 1
                arena.runtime.tick()
            if step[1]:
                try:
                    reply = arena.obey(people[step[1]], step[2])
                except GSError as error:
                    reply = players.refusal(error)
                read[step[1]] += [reply] if reply else []
            for reader, messages in arena.mailroom.collect(0).items():
                read[reader.name] += map(arena.shown, messages)
            played += [step[0], *read["Ada"]]
            played += [f"[Bram] {line}" for line in read["Bram"] if line not in read["Ada"]]
        errors = [each.error for each in arena.runtime.log.slices() if each.error]
        assert [each for each in errors if each.kind != "refused"] == []
    return shown, "\n".join(played)


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_plays_as_shown(name, tmp_path):
    shown, played = play(RECIPES[name], tmp_path)
    assert re.fullmatch(re.escape(shown).replace("…", ".*"), played), played


def test_a_room_has_its_description_and_does_not_list_a_hidden_trap(tmp_path):
    need_module("telnetlib3", "server")
    from gsruntime.adapters.telnet.commands import Commands

    (file := tmp_path / "world.toml").write_text("""
        world.Arena.Rooms.hall = "Torches gutter."
        exits = { gate = { north = "hall" }, hall = { south = "gate" } }
        characters = { Trap = { Arena.Hidden = 1 }, Rat = {} }
        places = { Trap = "hall", Rat = "hall" }
    """)
    with World(tmp_path / "zone.db") as world:
        arena, ada = Commands(world.load(file), [tmp_path], False), world.add_character("Ada")
        arena.arrive(ada)
        arena.obey(ada, "north")
        seen = arena.obey(ada, "look")
        assert seen == "You are in hall. Torches gutter. Exits: south. Here: Rat (10 health)."
        assert arena.obey(ada, "i") == arena.obey(ada, "inventory")
