"""Triggers, the log, the builders' commands and confinement."""

import re
import time
from unittest.mock import patch

from django.test import override_settings
from evennia import create_object
from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.server.models import ServerConfig

from gsruntime import LogEntry
from gsruntime.adapters.evennia import GSHooks, character_of, game, get_runtime
from gsruntime.adapters.evennia import store as log
from tests.adapters.in_evennia.base import FOLDER, GameTest

HURT = 'gsAddKV(TARGET, "Health.Health", -3);'


class HookedRoom(GSHooks, DefaultRoom):
    pass


class HookedCharacter(GSHooks, DefaultCharacter):
    pass


def later(seconds):
    with patch("time.time", return_value=time.time() + seconds):
        game.tick()


class MastersTest(GameTest):
    room_typeclass, character_typeclass = HookedRoom, HookedCharacter

    def gs(self, line, who=None):
        return self.does(who or self.char1, f"gs {line}")

    def attach(self, name, code, where, who=None):
        assert "Saved" in self.gs(f"save {name} = {code}", who)
        assert "now runs" in self.gs(f"attach {name} to {where}", who), self.heard


class Events(MastersTest):
    def test_each_event_fires_for_the_room_and_its_things(self):
        code = 'gsSayToChar(TARGET, CALLER + " " + EVENT["name"] + " " + EVENT["data"] + ".");'
        for where in ("here on enter", "here on leave", "Obj on say", "Obj on touch"):
            self.attach("_tell", code, where)
        assert "Obj say <b>|rhi." in self.does(self.char2, "say <b>|rhi")
        assert "Obj say" not in self.does(self.char2, "whisper Char = hush")
        assert self.does(self.char2, "touch Obj") == "Obj touch ."
        assert "Room leave ." in self.does(self.char2, "out")
        self.char2.move_to(self.room1)
        assert self.text(self.char2).endswith("Room enter .")
        assert self.gs("triggers Obj") == "_tell on say\n_tell on touch"
        self.gs("detach _tell from Obj on say")
        assert "Obj say" not in self.does(self.char2, "say hi")
        self.gs("detach Obj")
        assert self.does(self.char2, "touch Obj") == "Nothing happens."

    def test_a_change_of_a_mapped_attribute_fires(self):
        self.attach("_ouch", 'gsSayAsChar(CALLER, EVENT["new"]);', "Char2 on change Health.Health")
        self.attach("_trap", HURT, "Obj on touch")
        assert self.does(self.char2, "touch Obj") == "Char2: 17"

    def test_a_trigger_that_is_gone_or_fails_stops_no_move(self):
        self.attach("_gone", HURT, "here on leave")
        self.attach("_bad", "Integer none = 0; return 1 / none;", "here on leave")
        self.gs("delete _gone")
        assert self.char2.move_to(self.room2) and "zero" in self.gs("log --failed")

    def test_deleting_an_object_ends_its_timers_and_runs(self):
        self.attach("_drip", 'gsSayAsHUD(CALLER, "Drip.");', "Obj on every 5")
        self.attach("_ask", 'gsGetText(TARGET, "Well?");', "Obj on touch")
        get_runtime.cache_clear()
        later(6)
        assert self.text(self.char2) == "Drip."
        self.does(self.char2, "touch Obj")
        (FOLDER / "_fuse.gs").write_text("gsWait(60);")
        game.run_script("_fuse", self.obj1)
        assert "_fuse by Obj" in self.gs("runs")
        self.obj1.delete()
        assert "cancelled" in self.text(self.char2)
        assert not ServerConfig.objects.filter(db_key__regex="^gs:(run|triggers):").exclude(
            db_key__startswith="gs:run:n."
        )

    @override_settings(GS_CATALOGUE={"landmarks": {"Room": {}, "Room2": {}}})
    def test_rooms_that_teleport_to_each_other_stop(self):
        get_runtime.cache_clear()
        count = 'gsAddKV(TARGET, "Health.Health", 1);'
        self.attach("_to1", count + 'gsTeleport(TARGET, "Room");', f"#{self.room2.id} on enter")
        self.attach("_to2", count + 'gsTeleport(TARGET, "Room2");', "here on enter")
        self.char1.db.hp = 0
        self.does(self.char1, "out")
        assert 2 < self.char1.db.hp < 30


class Commands(MastersTest):
    def test_an_admin_finds_and_undoes_a_run_after_a_reload(self):
        self.attach("_trap", HURT, "Obj on touch")
        self.does(self.char2, "touch Obj")
        get_runtime.cache_clear()
        found = self.gs("log --who Char2 --key Health.Health")
        run = found.split()[0]
        assert "_trap by Obj" in found and re.search("20.*17", found)
        assert "gsAddKV" in self.gs(f"log {run} --trace") and "_trap" in self.gs("log --top")
        self.account2.permissions.add("Builder")
        assert "Only an admin" in self.gs(f"undo {run}", self.char2)
        assert "Undid" in self.gs(f"undo {run}") and self.char2.db.hp == 20
        assert "Undid" not in self.gs(f"undo {run}") and self.char2.db.hp == 20

    def test_a_builder_changes_only_what_they_may_edit(self):
        self.account2.permissions.add("Builder")
        for line in ("attach attack to Obj on say", "set Char Gold = 1", "detach Obj"):
            assert "may not edit" in self.gs(line, self.char2)
        assert "none of" in self.gs("npc add |rOrc", self.char2)
        for _ in range(2):
            assert self.gs("npc add orc", self.char2) == "Added orc."
        assert "orc-1 to orc-2" in self.gs("set orc Gold = 5", self.char2)
        assert "Gold = 5" in self.gs("set orc-2 Gold = 5", self.char2)
        assert "cannot be set" in self.gs("set orc-2 GS.Triggers = []", self.char2)
        assert self.gs("npc remove orc-1", self.char2) == "Removed orc."
        assert self.char2.search("orc").attributes.get("Gold", category="gs") == "5"
        assert "not an NPC" in self.gs("npc remove Char2")

    def test_only_a_few_of_one_players_prompts_wait_on_another(self):
        replies = [self.does(self.char2, "attack 1") for _ in range(6)]
        assert "questions waiting" in replies[-1] and self.gs("runs").count("for Char") == 5
        self.gs("cancel --who Char2")
        assert self.gs("runs") == "No run is waiting."

    def test_saved_scripts_import_each_other_and_revert(self):
        (FOLDER / "prices.gs").write_text("Integer sword() { return 1; }")
        self.gs("save shop = import prices; return prices.sword();")
        self.gs("save prices = Integer sword() { return 2; }")
        assert self.does(self.char2, "shop") == "2"
        assert re.fullmatch(r"1 .*\(the file\)\n2 .*Char", self.gs("history prices"))
        assert "return 1" in self.gs("show prices 1") and "no such" in self.gs("revert prices 9")
        self.gs("revert prices")
        self.gs("delete shop")
        self.gs("revert shop")
        assert self.does(self.char2, "shop") == "1"


class Confined(MastersTest):
    def setUp(self):
        super().setUp()
        self.far = create_object(DefaultCharacter, key="Banker", location=self.room2)
        self.far.db.hp = 9
        self.rob = 'gsSetKV(gsGetCharacter("Banker"), "Health.Health", 0);'

    def test_a_builders_scripts_reach_only_the_room(self):
        self.account2.permissions.add("Builder")
        self.does(self.char2, "create/drop lever")
        self.attach("_trap", HURT, "lever on touch", self.char2)
        self.does(self.char2, "touch lever")
        assert self.char2.db.hp == 17
        self.gs(f"save _staff = {self.rob}")
        self.gs(f"save rob = {self.rob}", self.char2)
        self.gs("attach _staff = lever", self.char2)
        self.gs("attach rob to Obj on touch")
        self.obj2.db.gs_script = "_staff"
        assert self.does(self.char1, "touch Obj2") == "Nothing happens."
        for line in ("rob", "touch lever", "touch Obj"):
            assert "stopped" in self.does(self.char1, line) and self.far.db.hp == 9, line
        for line in ("save _staff = return 1;", "save combat = return 1;", "delete attack"):
            assert "only an admin" in self.gs(line, self.char2)
        self.gs("attach _staff to Obj on touch")
        self.does(self.char2, "touch Obj")
        assert self.far.db.hp == 0

    def test_an_attribute_cannot_forge_a_trigger(self):
        self.obj1.attributes.add("gs.triggers", '[{"script":"attack","on":"touch"}]', "gs")
        assert not get_runtime().triggers.of(character_of(self.obj1))

    def test_a_players_own_scripts_are_a_setting_and_confined(self):
        assert "does not let" in self.does(self.char2, "myscript save hi = return 1;")
        with override_settings(GS_PLAYER_SCRIPTS=True):
            heal = 'gsSetKV(CALLER, "Health.Health", 99);'
            note = 'gsSetKV(CALLER, "My.Note", "hi"); return 7;'
            for name, code in {"rob": self.rob, "heal": heal, "note": note}.items():
                assert "Saved" in self.does(self.char2, f"myscript save {name} = {code}")
                assert ("stopped" in self.does(self.char2, f"myscript run {name}")) != (
                    code == note
                )
            (FOLDER / "vault.gs").write_text("Integer code() { return 4321; }")
            peek = "myscript save peek = import vault; return vault.code();"
            assert "standard library" in self.does(self.char2, peek)
        assert (self.far.db.hp, self.char2.db.hp) == (9, 20)
        assert self.gs("list Char2") == "heal, note, rob" and self.gs("show Char2/heal") == heal
        assert "not available" in self.does(self.char1, "rob")
        with override_settings(GS_PLAYER_SCRIPTS={"wrte": "near"}):
            assert "GS_PLAYER_SCRIPTS is wrong" in self.does(self.char2, "myscript list")


class Log(GameTest):
    def test_it_keeps_the_newest_within_its_size_and_age(self):
        store = log.EvenniaLog()
        entries = [LogEntry(f"r{n % 3}", n + 0.5, f"p{n // 50}", "x" * 100) for n in range(450)]
        with patch.multiple(log, ENTRY_BYTES=64_000, SOURCE_BYTES=2_500):
            for entry in entries:
                store.add(entry, "s" * 900)
        kept = [*store.entries(None, 0)]
        assert 320 <= len(kept) <= 326 and kept == entries[::-1][: len(kept)]
        assert [*store.entries("r1", 445)] == [entries[448], entries[445]]
        assert [bool(store.sources(f"p{n}")) for n in (6, 7, 8)] == [False, True, True]
        store.prune(400.7)
        assert store.oldest() == 401.5
        store.prune(500)
        assert store.oldest() is None and store.sources("p8") is None

    def test_an_entry_commits_with_its_slice(self):
        (FOLDER / "heal.gs").write_text(
            'gsAddKV(CALLER, "Health.Health", 1); gsSayToChar(CALLER, "Ah.");'
        )
        runtime = get_runtime()
        with (
            patch.object(runtime.host.runs, "post", side_effect=OSError),
            self.assertRaises(OSError),
        ):
            runtime.start("heal", character_of(self.char2))
        assert self.char2.db.hp == 20 and not any(x.changes for x in runtime.log.slices())
