"""The dungeon's own scripts, with its world file turned into rooms, exits and prototypes."""

import shutil
import time
import tomllib
from pathlib import Path
from unittest.mock import patch

from django.test import override_settings
from evennia import create_object

from gsruntime import WORLD, World
from gsruntime.adapters.evennia import character_of, game, get_runtime
from tests.adapters.in_evennia.base import FOLDER
from tests.adapters.in_evennia.zones import Chamber, Person, Way, ZoneTest

DUNGEON = Path(__file__).parents[3] / "scripts/dungeon"
PLAN = tomllib.loads((DUNGEON / "world.toml").read_text())


def triggers_of(name):
    given = PLAN["triggers"].get(name, [])
    return [(x["script"], x["on"]) for x in (given if isinstance(given, list) else [given])]


class Dungeon(ZoneTest):
    def setUp(self):
        self.skipped, now = 0, time.time
        self.enterContext(patch("time.time", lambda: now() + self.skipped))
        world = World().load(DUNGEON / "world.toml")
        catalogue = {name: PLAN[name] for name in ("items", "inventories", "effects")}
        self.enterContext(override_settings(GS_CATALOGUE=catalogue, GS_DEFAULTS=world.defaults()))
        super().setUp()
        self.room1.key = "Lobby"
        for script in DUNGEON.glob("*.gs"):
            shutil.copy(script, FOLDER)
        self.rooms = rooms = {name: create_object(Chamber, name.title()) for name in PLAN["exits"]}
        for name, exits in PLAN["exits"].items():
            for direction, to in exits.items():
                create_object(Way, direction, rooms[name], destination=rooms[to])
        for name in PLAN["templates"]:
            keys = world.find_template(name)[1]
            attrs = [(key, keys[key], "gs") for key in keys if key != "gs.triggers"]
            self.prototype(name, attrs=attrs, gs_triggers=triggers_of(name))
        runtime = get_runtime()
        for name, place in PLAN["places"].items():
            npc = character_of(create_object(Person, name, rooms[place]))
            runtime.host.commit({npc: dict(world.keys(world.character(name)))})
        for name in (*PLAN["places"], "WORLD"):
            for trigger in triggers_of(name):
                runtime.triggers.attach(runtime.host.find(name=name) or WORLD, *trigger)
        self.me = self.char2

    def go(self, line):
        return self.does(self.me, line)

    def wait(self, seconds):
        self.skipped += seconds
        for _ in range(3):
            game.tick()

    def test_the_guard_the_riddle_and_the_locked_door(self):
        self.me.location = self.rooms["gate"]
        assert "no torch, no entry" in self.go("north")
        self.done('gsInventoryAdd(CALLER, "Bag", "Torch", 1);')
        assert "Hall" in self.go("north")
        assert "is locked" in self.go("east")
        assert "what speaks" in self.go("say A riddle, please!")
        assert "drops a key" in self.go("answer An echo!")
        self.go("touch Iron Door")
        assert "Crypt" in self.go("east")

    def test_monsters_respawn_and_wander(self):
        self.wait(11)
        self.wait(11)
        assert [each.location for each in self.named("Rat")] == [self.rooms["cellar"]] * 2
        self.wait(5)
        assert [each.location for each in self.named("Ghoul")] == [self.rooms["crypt"]]

    def test_the_quest(self):
        self.wait(11)
        [rat] = self.named("Rat")
        self.me.location = self.rooms["hall"]
        assert "A rat bites you" in self.go("down")
        self.done('gsSetKV(gsGetCharacter("Rat"), "Health.Health", 0);')
        assert not rat.pk
        self.go("touch Corpse")
        self.wait(6)
        assert self.me.db.hp < 20
        self.me.location = self.rooms["square"]
        self.done('gsInventoryAdd(CALLER, "Bag", "Torch", 1);')
        assert "shakes his head" in self.go("handover torch to tom")
        assert "pays Char2 5 gold" in self.go("handover tail to tom")
        assert self.key(self.me, "Gold") == "25"
