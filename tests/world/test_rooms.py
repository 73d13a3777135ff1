"""A World's exits, templates and spawned characters, in memory and in each database."""

from contextlib import closing

import pytest

from gsruntime import WORLD, Character, InputError, Message, World

ZONE = """
[characters.Ada]
[characters.Guard]
gs.npc = true
[places]
Ada = "hall"
Guard = "hall"
[exits]
hall = { north = "vault" }
vault = { south = "hall" }
[templates.Goblin]
Health.Health = 7
[triggers]
Goblin = { script = "_bite", on = "enter" }
"""


@pytest.fixture
def load(tmp_path):
    def load(world, text=ZONE):
        (tmp_path / "zone.toml").write_text(text, encoding="utf-8")
        return world.load(tmp_path / "zone.toml")

    return load


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def world(request, tmp_path, load):
    location = {"memory": None, "sqlite": tmp_path / "game.db"}.get(request.param, "")
    if location == "":
        # This collation ignores spaces, as most servers' do.
        icu = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'"
        location = request.getfixturevalue("postgres").new_database(icu)
    with World(location) as world:
        yield load(world)


def spawn(world, id, place="hall", template="Goblin"):
    name, keys = world.find_template(template)
    world.spawn_character(character := Character(id, name), name, place)
    world.commit({character: keys})
    return character


def census(world):
    return [(x.name, world.place(x), dict(world.keys(x))) for x in world.characters()]


def test_places_are_those_with_exits(world):
    assert world.exits_from("hall") == {"north": "vault"}
    assert [world.find_place(x) for x in ("vault", "", "moon", "\0")] == ["vault", "", None, None]
    with pytest.raises(InputError, match="Did you mean vault"):
        world.move(world.character("Ada"), "valut")
    assert World().find_place("moon") == "moon" and World().exits_from("moon") == {}


def test_goblins_share_a_name_and_are_told_apart(world):
    ada, guard = world.characters()
    namesake = world.add_character("Goblin 00")
    far, near = spawn(world, "s9", "vault"), spawn(world, "s1")
    assert world.find(name="goblin") == far and world.search("goblin", ada) == near
    assert [world.label(x) for x in (ada, far, near)] == ["Ada", "Goblin", "Goblin#s1"]
    assert world.find(name="Goblin#s1") == near and not world.find(name="Ada#s1")
    assert world.characters_in("hall") == [ada, guard, near]
    assert world.online_players() == [ada, namesake]
    assert not any(map(world.is_player, (guard, far, near, WORLD)))
    world.destroy_character(far)
    assert world.find(name="Goblin") == near and not world.find(id="s9") and not world.keys(far)
    world.destroy_character(near)
    assert not world.find(name="Goblin")
    with pytest.raises(InputError, match="name of a template"):
        world.add_character("goblin")


def test_loading_again_neither_revives_nor_doubles(world, load):
    ada, guard = world.characters()
    goblin = spawn(world, "s1")
    world.destroy_character(guard)
    world.move(ada, "vault")
    load(world, ZONE.replace("= 7", "= 9").replace("north", "up"))
    assert world.characters() == [ada, goblin] and world.place(ada) == "vault"
    assert world.exits_from("hall") == {"up": "vault"}
    assert [world.keys(x)["Health.Health"] for x in (goblin, spawn(world, "s2"))] == ["7", "9"]
    assert world.add_character("Cora").id != guard.id

    world.spawn_character(guard, None, "hall")
    assert not load(world).is_player(guard)
    assert [x for x in world.characters() if x.name == "Guard"] == [guard]


def test_an_export_keeps_everything_and_loads_once(world, load):
    load(world, '[characters.Troll]\n[templates.Troll]\n[triggers]\nTroll={script="a",on="say"}')
    load(world, '[characters.Troll]\n[triggers]\nTroll={script="b",on="say"}')
    # The copy gives the first of these the id 4, which the second has here.
    spawn(world, "5"), spawn(world, "4", "vault"), spawn(world, "s1", template="Troll")
    text, before = world.export(), census(world)
    copy = load(load(World(), text), text)
    assert census(copy) == before == census(load(world, text))
    assert copy.online_players() == world.online_players()
    for name in "Goblin", "Troll":
        assert copy.find_template(name) == world.find_template(name)
    assert copy.exits_from("vault") == {"south": "hall"}
    copy.destroy_character(copy.character("Goblin"))
    assert len(load(copy, text).characters()) == len(before) - 1


def test_an_export_loads_though_a_place_is_older_than_the_exits(load):
    world = World()
    world.add_character("Cora", place="inn")
    copy = load(World(), load(world).export())
    assert copy.place(copy.character("Cora")) == "inn"


def test_a_later_file_cannot_put_someone_in_an_unknown_place(world, load):
    before = census(world)
    with pytest.raises(InputError, match="Did you mean hall"):
        load(world, '[characters.Bram]\n[characters.Cora]\n[places]\nCora = "hal"')
    assert census(world) == before


def test_the_mail_knows_who_is_online_and_whom_speech_is_for(db, load):
    with World(db) as world, closing(load(world).mailroom()) as room:
        (ada, guard), bram = world.characters(), world.add_character("Bram", place="hall")
        room.join(ada)
        assert world.online_players() == [ada]
        room.join(bram)
        world.post([Message(id="1", context="", kind="say", text="Halt.", speaker=guard, to=bram)])
        assert list(room.collect(0)) == [bram]
