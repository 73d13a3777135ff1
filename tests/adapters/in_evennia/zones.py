"""Before triggers, places and spawning on Evennia's rooms, exits and prototypes."""

from unittest.mock import patch

from evennia import create_object
from evennia.objects.models import ObjectDB
from evennia.objects.objects import DefaultCharacter, DefaultExit, DefaultObject, DefaultRoom
from evennia.prototypes import prototypes

from gsruntime import Source
from gsruntime.adapters.evennia import GSHooks, character_of, game, get_runtime, places, store
from tests.adapters.in_evennia.base import FOLDER, GameTest


class Chamber(GSHooks, DefaultRoom):
    pass


class Person(GSHooks, DefaultCharacter):
    pass


class Way(GSHooks, DefaultExit):
    pass


class Thing(GSHooks, DefaultObject):
    pass


PERSON = f"{__name__}.Person"


class ZoneTest(GameTest):
    """Char is an admin, and Char2 a player. Both are in the hall, south of the vault."""

    room_typeclass, character_typeclass = Chamber, Person
    exit_typeclass, object_typeclass = Way, Thing

    def setUp(self):
        super().setUp()
        self.room1.key, self.room2.key = "Hall", "Vault"
        self.exit.delete()
        create_object(Way, "north", self.room1, destination=self.room2)
        create_object(Way, "south", self.room2, destination=self.room1)
        self.enterContext(patch.dict(prototypes._MODULE_PROTOTYPES))
        self.addCleanup(setattr, prototypes, "DB_PROTOTYPE_CACHE", prototypes.DBPrototypeCache())

    def prototype(self, key, **more):
        prototype = {"prototype_key": key.lower(), "key": key, "typeclass": PERSON, **more}
        prototypes.load_module_prototypes(prototype)

    def attach(self, owner, name, on, code=None):
        if code:
            (FOLDER / f"{name}.gs").write_text(code)
        get_runtime().triggers.attach(character_of(owner), name, on)

    def play(self, code, who=None):
        return get_runtime().start(Source(code, "test"), character_of(who or self.char2))

    def done(self, code, who=None):
        run = self.play(code, who)
        assert not run.error, run.error
        return run.value

    def named(self, name):
        return [*ObjectDB.objects.filter(db_key=name)]

    def key(self, thing, name):
        return thing.attributes.get(name, category="gs")


NOTE = """gsSetKV(TARGET, "Seen", gsGetKV(TARGET, "Seen", "") + EVENT["name"] + " " + EVENT["from"]
    + " " + EVENT["to"] + " " + EVENT["direction"] + ";");"""


class Hooks(ZoneTest):
    def test_a_guard_refuses_a_walk_and_a_gsmove_but_no_teleport(self):
        self.attach(self.obj1, "_halt", "before leave", 'gsRefuse("Not " + EVENT["direction"]);')
        assert self.does(self.char2, "north") == "Not north"
        assert self.done('return gsMove(CALLER, "vault");') == 0
        assert self.char2.location == self.room1
        assert self.char2.move_to(self.room2, move_type="teleport")

    def test_a_room_refuses_entry_and_so_does_a_broken_guard(self):
        self.attach(self.room2, "_shut", "before enter", 'gsRefuse("Shut.");')
        assert self.does(self.char2, "north") == "Shut."
        assert self.done('return gsMove(CALLER, "vault");') == 0
        (FOLDER / "_shut.gs").write_text("broken(")
        self.does(self.char2, "north")
        assert self.char2.location == self.room1

    def test_each_trigger_runs_once_for_a_walk_and_for_a_gsmove(self):
        for room, event in ((self.room1, "leave"), (self.room2, "enter")):
            self.attach(room, "_note", event, NOTE)
            self.attach(room, "_count", f"before {event}", 'gsAddKV(TARGET, "Asked", 1);')
        self.char2.attributes.add("Asked", "0", category="gs")
        for go in (
            lambda: self.does(self.char2, "north"),
            lambda: self.done('gsMove(CALLER, "Vault");'),
        ):
            self.char2.location = self.room1
            self.char2.attributes.remove("Seen", category="gs")
            self.heard[self.char2].clear()
            go()
            assert self.key(self.char2, "Seen") == "leave hall vault north;enter hall vault north;"
            assert self.text(self.char2).count("Vault") == 1
        assert self.key(self.char2, "Asked") == "4"

    def test_speech_and_a_gift_can_be_refused(self):
        self.attach(
            self.room1, "_hush", "before say", 'if (EVENT["data"] == "hi") gsRefuse("Sh.");'
        )
        assert self.does(self.char2, "say hi") == "Sh." and not self.text(self.char1)
        assert "You say" in self.does(self.char2, "say ho")
        sage = create_object(Person, "Sage", self.room1)
        self.attach(sage, "_picky", "before give", 'if (EVENT["item"] == "Obj") gsRefuse("No.");')
        self.attach(sage, "_thank", "give", 'gsSayAsChar(CALLER, EVENT["item"] + ", " + TARGET);')
        self.obj1.location = self.obj2.location = self.char2
        assert self.does(self.char2, "give Obj to Sage") == "No."
        assert "Sage: Obj2, Char2" in self.does(self.char2, "give Obj2 to Sage")
        assert sage.contents == [self.obj2]

    def test_places_players_and_namesakes(self):
        twin = create_object(Chamber, "vault")
        create_object(Way, "Down", self.room1, destination=twin)
        exits = self.done("return gsExits(gsPlace(CALLER));")
        assert exits == {"north": "vault", "down": f"#{twin.id}"}
        assert self.done("return [gsIsPlayer(CALLER), gsPlace(CALLER)];", self.obj1) == [0, "hall"]
        assert self.done("return gsIsPlayer(CALLER);") == 1
        assert self.done('return gsInPlace("hall");') == [*map(character_of, self.heard)]
        with patch.object(self.char2.sessions, "count", return_value=1):
            assert character_of(self.char2) in self.done("return gsOnline();")


AMBUSH = """gsAddKV(gsSpawn("Goblin", "vault"), "Health.Health", 1);
gsDestroy(gsGetCharacter("Rat")); gsMove(CALLER, "vault");"""


class Spawning(ZoneTest):
    def setUp(self):
        super().setUp()
        (FOLDER / "_bite.gs").write_text('gsAddKV(TARGET, "Health.Health", -1);')
        self.prototype("Goblin", hp=7, desc="Green.", gs_triggers=[("_bite", "enter")])
        self.rat = create_object(Person, "Rat", self.room1, attributes=[("desc", "Grey.")])

    def check_ambush(self):
        [goblin] = self.named("Goblin")
        assert (goblin.db.hp, goblin.db.desc, self.char2.db.hp) == (8, "Green.", 19)
        assert {goblin, self.char2} < {*self.room2.contents} and not self.named("Rat")

    def test_a_failed_commit_leaves_the_database_and_the_caches_as_they_were(self):
        runtime, me = get_runtime(), character_of(self.char2)
        prompt = self.play('gsGetText(CALLER, "?"); gsSayAsHUD(CALLER, "Go");' + AMBUSH).prompt
        before = [{*room.contents} for room in (self.room1, self.room2)]
        self.heard[self.char2].clear()
        with patch.object(runtime.host.runs, "post", side_effect=OSError):
            self.assertRaises(OSError, runtime.answer, prompt.id, "yes", me)
        assert [{*room.contents} for room in (self.room1, self.room2)] == before
        assert self.char2.location == self.rat.location == self.room1
        assert self.rat.db.desc == "Grey." and not self.text(self.char2)
        assert not self.named("Goblin") and not ObjectDB.get_cached_instance(self.rat.id + 1)
        assert not runtime.answer(prompt.id, "yes", me).error
        self.check_ambush()

    def test_the_games_own_hook_can_refuse_and_then_nothing_is_done(self):
        for thing, hook in ((self.room2, "at_pre_object_receive"), (self.rat, "at_object_delete")):
            with patch.object(type(thing), hook, return_value=False):
                assert "does not let" in self.play(AMBUSH).error.message
            assert not self.named("Goblin")
            assert self.char2.location == self.rat.location == self.room1

    def test_a_spawn_keeps_its_id_through_a_reload_and_leaves_no_row(self):
        code = 'Character g = gsSpawn("goblin", "hall"); gsGetText(CALLER, "?"); gsDestroy(g);'
        prompt = self.play(code).prompt
        [goblin] = self.named("Goblin")
        del vars(goblin)["_gs_id"]
        get_runtime.cache_clear()
        assert not get_runtime().answer(prompt.id, "yes", character_of(self.char2)).error
        assert not self.named("Goblin") and not store.rows("gs:").exists()

    def test_a_tick_finishes_a_deletion_that_a_crash_interrupted(self):
        with patch.object(places, "_delete"):
            self.done('gsDestroy(gsGetCharacter("Rat"));')
        host = get_runtime().host
        assert not host.find(name="Rat") and not host.find(id=str(self.rat.id))
        game.tick()
        assert not self.named("Rat")

    def test_an_undo_takes_all_back(self):
        self.rat.attributes.add("Gold", "3", category="gs")
        rat, run = character_of(self.rat), self.play(AMBUSH)
        self.check_ambush()
        self.does(self.char1, f"gs undo {run.id}")
        assert not self.named("Goblin") and self.char2.location == self.room1, self.text(self.char1)
        [back] = self.named("Rat")
        assert (character_of(back), back.location, self.key(back, "Gold")) == (rat, self.room1, "3")

    def test_no_script_destroys_a_player_a_room_or_an_exit(self):
        create_object(Way, "hole", self.room2, destination=self.obj1)
        for thing in (self.char2, self.room2, self.room1.exits[0], self.obj1):
            assert self.play("gsDestroy(CALLER);", thing).error and thing.pk
        for thing in (self.room2, self.room1.exits[0]):
            assert self.play('gsMove(CALLER, "vault"); gsMove(CALLER, "hall");', thing).error

    def test_a_prototype_that_cannot_serve_is_named(self):
        self.prototype("Cave", typeclass=f"{__name__}.Chamber")
        self.prototype("Imp", hp="$randint(1, 6)")
        self.prototype("Elf", gs_triggers="_bite")
        causes = {"Gob": "Gob", "Cave": "is a room", "Imp": "computes hp", "Elf": "gs_triggers"}
        self.prototype("Orc", typeclass="no.Such")
        self.prototype("Ent", desc=lambda: 1 / 0)
        for name, cause in (causes | {"Orc": "faulty", "Ent": "faulty"}).items():
            assert cause in self.play(f'gsSpawn("{name}", "hall");').error.message


class Builders(ZoneTest):
    def setUp(self):
        super().setUp()
        self.account2.permissions.add("Builder")
        self.rat = create_object(Person, "Rat", self.room1)

    def tries(self, code):
        assert "Saved" in self.does(self.char2, f"gs save trial = {code}"), self.text(self.char2)
        return self.does(self.char2, "trial")

    def test_evennias_locks_decide(self):
        self.prototype("Dragon", prototype_locks="spawn:perm(Admin)")
        self.prototype("Goblin")
        self.tries('gsSpawn("Dragon", "hall");')
        self.tries('gsSpawn("Goblin", "hall");')
        assert not self.named("Dragon") and self.named("Goblin"), self.text(self.char2)
        move, destroy = (
            'gsMove(gsGetCharacter("Rat"), "vault");',
            'gsDestroy(gsGetCharacter("Rat"));',
        )
        self.tries(move)
        self.tries(destroy)
        assert self.rat.location == self.room1
        self.rat.locks.add(f"control:id({self.char2.id})")
        self.room2.locks.add("teleport_here:false()")
        self.tries(move)
        assert self.rat.location == self.room1
        self.room2.locks.add("teleport_here:true()")
        self.tries(move)
        assert self.rat.location == self.room2, self.text(self.char2)
        self.tries(destroy)
        assert not self.named("Rat"), self.text(self.char2)

    def test_a_saved_prototype_cannot_borrow_an_admins_rights(self):
        (FOLDER / "_smite.gs").write_text('gsSetKV(gsGetCharacter("Char"), "Smitten", 1);')
        saved = {"prototype_key": "imp", "key": "Imp", "gs_triggers": [("_smite", "touch")]}
        prototypes.save_prototype(saved | {"typeclass": PERSON})
        self.tries('gsSpawn("imp", "hall");')
        assert "stopped" in self.does(self.char2, "touch Imp")
        assert self.key(self.char1, "Smitten") is None

    def test_a_builders_guard_stops_a_character_but_no_admin(self):
        self.room2.locks.add(f"control:id({self.char2.id})")
        self.char2.location = self.room2
        self.does(self.char2, 'gs save _shut = gsRefuse("Shut.");')
        self.does(self.char2, "gs attach _shut to here on before enter")
        assert not self.rat.move_to(self.room2), self.text(self.char2)
        assert self.char1.move_to(self.room2)
