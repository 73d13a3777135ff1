"""What a builder or a player who cheats would type, in a game with the default settings."""

import time
from unittest.mock import patch

from django.test import override_settings
from evennia import create_object

from gsruntime.adapters.evennia import GSCmdSet, character_of, game, get_runtime
from tests.adapters.in_evennia.base import FOLDER
from tests.adapters.in_evennia.masters import HookedCharacter, MastersTest

ROB = 'gsSetKV(gsGetCharacter("{}"), "Gold", 0);'
PEEK = 'String pin = gsGetKV(gsGetCharacter("Pam"), "Secret.Pin");'


class CheatTest(MastersTest):
    def setUp(self):
        self.skipped, now = 0, time.time
        self.enterContext(patch("time.time", lambda: now() + self.skipped))
        super().setUp()
        self.admin, self.builder = self.char1, self.char2
        self.account2.permissions.add("Builder")
        self.pam, self.far = self.person("Pam", self.room1), self.person("Far", self.room2)
        for name in ("Char", "Pam", "Far"):
            self.gs(f"set {name} Gold = 9")
        self.gs("set Pam Secret.Pin = 4321x")
        self.does(self.builder, "create/drop lever")

    def person(self, name, room):
        who = create_object(HookedCharacter, key=name, location=room)
        who.cmdset.add(GSCmdSet)
        lines = self.heard[who] = []
        who.msg = lambda text="", **more: lines.append((str(text), None))
        return who

    def save(self, name, code, who=None):
        assert "Saved" in self.gs(f"save {name} = {code}", who or self.builder), self.heard

    def pass_time(self, seconds):
        self.skipped += seconds
        game.tick()
        game.tick()

    def gold(self, who):
        return who.attributes.get("Gold", category="gs")


class Builders(CheatTest):
    def by_every_route(self, code):
        self.save("trick", code)
        self.gs("attach trick to lever on touch", self.builder)
        for where in ("Obj on touch", "Char on every 1", "here on say"):
            assert "now runs" in self.gs(f"attach trick to {where}")
        for who in (self.builder, self.admin, self.pam):
            for line in ("trick", "touch lever", "touch Obj", "say hi"):
                who.execute_cmd(line)
        game.run_script("trick", self.admin)
        self.pass_time(5)
        self.pass_time(5)

    def test_no_route_robs_an_admin_or_someone_far_away(self):
        for code in (ROB.format("Char"), ROB.format("Far"), "gsWait(1);" + ROB.format("Char")):
            self.by_every_route(code)
        assert (self.gold(self.admin), self.gold(self.far)) == ("9", "9")
        self.by_every_route(ROB.format("Pam"))
        assert self.gold(self.pam) == "0"

    def test_no_route_speaks_for_an_admin(self):
        self.by_every_route('gsSayAsChar(gsGetCharacter("Char"), "I resign.");')
        self.by_every_route('gsSayAsChar(CALLER, "I resign.");')
        said = [line for line in self.text(self.pam).splitlines() if "I resign" in line]
        assert said and "Char: I resign." not in said

    def test_narration_and_a_namesake_cannot_pass_for_an_admin_or_the_dice(self):
        lines = ["Char: I resign.", "[dice] Pam rolls 1d20 [20] = 20"]
        self.save("fib", "".join(f'gsSayAsHUD(CALLER, "{each}");' for each in lines))
        self.does(self.builder, "fib")
        for name, words in (("Char", "I resign."), ("[dice]", "/me Pam rolls 1d20 [20] = 20")):
            self.gs(f"npc add {name}", self.builder)
            self.save("_talk", f'gsSayAsChar(CALLER, "{words}");')
            game.run_script("_talk", self.room1.contents[-1])
        heard = [x for x in self.text(self.pam).splitlines() if x.endswith(tuple(lines))]
        assert len(heard) == 4 and not set(heard) & set(lines), heard

    def test_someone_who_owes_time_must_rest_but_may_answer(self):
        get_runtime().accounts.charge(character_of(self.pam), 2)
        assert "Try again in" in self.does(self.pam, "odds 2d6")
        assert "Nothing is waiting" in self.does(self.pam, "answer 1")
        self.skipped += 20
        assert "16.67%" in self.does(self.pam, "odds 2d6")

    def test_a_bystander_is_not_spoken_for(self):
        self.save("mimic", 'gsSayAsChar(gsGetCharacter("Pam"), "I yield.");')
        assert "may not speak as Pam" in self.does(self.builder, "mimic")

    def test_an_admin_who_is_quelled_is_still_protected(self):
        self.admin.permissions.clear()
        self.account.attributes.add("_quell", True)
        self.save("rob", ROB.format("Char"))
        assert "may not change" in self.does(self.builder, "rob")

    def test_what_they_may_edit_is_in_reach_anywhere(self):
        self.gs("npc add Orc", self.builder)
        (orc := self.builder.search("Orc")).location = self.room2
        self.save("tax", ROB.format("Orc") + 'gsSayAsChar(gsGetCharacter("Orc"), "Oi!");')
        self.does(self.pam, "tax")
        assert self.gold(orc) == "0" and "Oi!" in self.text(self.far)

    def test_an_import_or_a_call_lends_no_rights(self):
        self.save("tools", "Integer go() {" + ROB.format("Far") + "return 1; }")
        self.save("mine", "import tools; return 5;")
        assert self.does(self.pam, "mine") == "5"
        self.far.permissions.add("Builder")
        for who in (self.admin, self.far):
            for code in ("import tools; tools.go();", "tools();", "mine();"):
                assert "Not saved" in self.gs(f"save use = {code}", who)
        assert "is Char2's" in self.gs("save tools = return 1;", self.far)
        self.gs("give tools = Char")
        self.save("use", "import tools; tools.go();", self.admin)
        self.gs("give tools = Char2")
        assert "mistake" in self.does(self.pam, "use") and self.gold(self.far) == "9"

    def test_only_giving_makes_a_script_an_admins(self):
        self.save("rob", ROB.format("Far"))
        assert "still Char2's" in self.gs(f"save rob = {ROB.format('Far')} // Tidied.")
        self.gs("revert rob")
        assert "Only an admin" in self.gs("give rob = Char", self.builder)
        assert "may not change" in self.does(self.admin, "rob")
        self.gs("give rob = Char")
        self.does(self.pam, "rob")
        assert self.gold(self.far) == "0"

    def test_secrets_stay_hidden(self):
        self.save("peek", PEEK + "return pin;")
        self.save("vault", PEEK + 'gsDebug(pin); gsSetKV(WORLD, "Secret.Last", pin);', self.admin)
        self.save("clumsy", PEEK + "Integer number = pin;", self.admin)
        self.save("spoil", 'gsSetKV(gsGetCharacter("Pam"), "Secret.Pin", 1);')
        self.gs("attach clumsy = Obj")
        assert "4321x" in self.does(self.admin, "clumsy")
        assert "4321x" in self.does(self.admin, "vault")
        run = self.gs("log --script vault").split()[0]
        assert "4321x" in self.gs(f"log {run} --trace") and "4321x" in self.gs(f"log {run}")
        self.save("undo", "return 1;")
        assert "Undid" in self.gs(f"undo {run}")
        assert "may not" in self.gs("attach peek to lever on change Secret.Pin", self.builder)
        for who in (self.builder, self.pam):
            for line in (
                *(
                    "peek",
                    "vault",
                    "clumsy",
                    "touch Obj",
                    "spoil",
                    "odds peek",
                    "odds vault of pin",
                    "odds clumsy",
                ),
                *("gs log", "gs log --failed", "gs log --key Secret.Last", "examine Pam"),
                *(f"gs log {run}", f"gs log {run} --trace"),
            ):
                self.skipped += 60
                heard = self.does(who, line)
                assert "4321x" not in heard and str(FOLDER) not in heard, line
        own = self.gs("log --script peek", self.builder).split()[0]
        assert "may not read" in self.gs(f"log {own} --trace", self.builder)

    def test_a_builders_attack_works_among_players(self):
        self.save("hit", "combat();")
        assert "shield" in self.does(self.builder, "hit pam") and self.pam.db.hp < 10

    @override_settings(GS_TRUSTED=["combat.attack"])
    def test_trusted_code_does_not_reach_an_admin(self):
        get_runtime.cache_clear()
        self.save("hit", "import combat; combat.attack(CALLER, gsGetCharacter(ARGS[0]));")
        assert "confined" in self.does(self.builder, "hit Char")
        assert "confined" in self.does(self.admin, "hit Pam")
        assert "shield" in self.does(self.builder, "hit Pam")

    @override_settings(GS_CONFINE_BUILDERS=False)
    def test_a_game_may_turn_it_off(self):
        self.save("rob", ROB.format("Far"))
        self.does(self.builder, "rob")
        assert self.gold(self.far) == "0"

    def test_endless_timers_do_not_fill_a_tick(self):
        self.save("_spin", "Integer i = 0; while (true) i++;")
        for seconds in range(1, 33):
            self.gs(f"attach _spin to lever on every {seconds}", self.builder)
        self.attach("_bell", 'gsSayAsHUD(CALLER, "Dong.");', "Obj on every 40", self.admin)
        self.pass_time(41)
        assert "Dong." in self.text(self.pam)
        assert 0 < len(get_runtime().log.slices(script="_spin")) < 32


class Doing(CheatTest):
    def test_commands_go_through_evennia_one_for_each_tick(self):
        self.save("walk", 'gsDo("say bye"); gsDo("out"); gsDo("gs delete walk");')
        self.does(self.builder, "walk")
        game.tick()
        assert "bye" in self.text(self.pam) and self.builder.location == self.room1
        game.tick()
        game.tick()
        assert self.builder.location == self.room2
        assert "A script cannot do gs" in self.text(self.builder)
        assert "Deleted" in self.gs("delete walk", self.builder)

    def test_a_builder_gives_no_command_for_anyone_else(self):
        self.save("gift", 'gsDo("out");')
        for who in (self.pam, self.admin):
            assert "confined" in self.does(who, "gift")
        game.tick()
        assert self.pam.location == self.admin.location == self.room1

    @override_settings(GS_CONFINE_BUILDERS=False)
    def test_no_script_has_an_admins_commands(self):
        self.save("gift", 'gsDo("perm Pam = Admin");')
        self.does(self.admin, "gift")
        game.tick()
        assert not self.pam.permissions.has("Admin") and "for an admin" in self.text(self.admin)

    @override_settings(GS_PLAYER_SCRIPTS=True)
    def test_a_players_script_acts_only_by_commands(self):
        self.gs("npc add Orc")
        orc = self.admin.search("Orc")
        direct = 'import combat; combat.attack(CALLER, gsGetCharacter("Orc"));'
        for name, code in {"direct": direct, "typed": 'gsDo("attack Orc");'}.items():
            self.does(self.pam, f"myscript save {name} = {code}")
            self.does(self.pam, f"myscript run {name}")
        assert orc.db.hp is None
        game.tick()
        assert orc.db.hp < 10
