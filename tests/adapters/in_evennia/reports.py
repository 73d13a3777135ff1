"""What players, builders and the log are told."""

import time
from unittest.mock import patch

from django.test import override_settings
from evennia import create_object
from evennia.objects.objects import DefaultRoom
from evennia.server.signals import SIGNAL_OBJECT_POST_PUPPET

from gsruntime.adapters.evennia import game, get_runtime, run_script
from tests.adapters.in_evennia.base import FOLDER, GameTest

FAILS = "Integer none = 0; return 1 / none;"


class Trap(DefaultRoom):
    def at_object_receive(self, victim, source, **kwargs):
        run_script("_spikes", caller=self, target=victim)


class Failures(GameTest):
    def test_no_error_gives_a_path_on_the_server(self):
        (FOLDER / "_bad.gs").write_text(FAILS)
        (FOLDER / "bad.gs").write_text(FAILS)
        (FOLDER / "late.gs").write_text(f'gsGetText(CALLER, "Well?"); {FAILS}')
        (FOLDER / "broken.gs").write_text("broken(")
        (FOLDER / "binary.gs").write_bytes(b"\x81\xff\x00\xfe\x9d")
        self.does(self.char1, "gs attach _bad = Obj")
        self.does(self.char1, "late")
        for line in (
            *("touch Obj", "bad", "answer yes", "broken", "binary", "odds binary"),
            *("gs check broken", "gs save importer = import broken;"),
        ):
            reply = self.does(self.char1, line)
            assert (".gs" in reply or ", line 1" in reply) and str(FOLDER) not in reply, (
                line,
                reply,
            )
        for line in ("touch Obj", "bad"):
            assert self.does(self.char2, line).count("The script stopped") == 1

    def test_a_missing_folder_is_named_and_breaks_no_login(self):
        get_runtime.cache_clear()
        with override_settings(GS_SCRIPTS=str(FOLDER / "nowhere")):
            assert self.does(self.char2, "actions").startswith("nowhere is on the script path")
            SIGNAL_OBJECT_POST_PUPPET.send(sender=self.char2)

    def test_a_trap_that_fails_is_broken_or_is_gone_lets_the_move_end(self):
        trap = create_object(Trap, key="Pit")
        for code, cause in [(FAILS, "zero"), ("broken(", "_spikes.gs"), (None, "no script")]:
            file = FOLDER / "_spikes.gs"
            file.write_text(code) if code else file.unlink()
            self.char2.location = self.room1
            self.heard[self.char2].clear()
            with patch("evennia.utils.logger.log_err") as log:
                assert self.char2.move_to(trap)
            heard = self.text(self.char2)
            assert "The script stopped" in heard and cause not in heard and "Pit" in heard, heard
            assert str(FOLDER) not in heard and cause in log.call_args.args[0]
        assert run_script("_spikes", trap).status == "failed"

    def test_a_failure_after_a_wait_is_logged(self):
        (FOLDER / "_fuse.gs").write_text(f"gsWait(5); {FAILS}")
        run_script("_fuse", self.obj1)
        get_runtime.cache_clear()
        with (
            patch("time.time", return_value=time.time() + 6),
            patch("evennia.utils.logger.log_err") as log,
        ):
            game.tick()
        assert "_fuse.gs:1" in log.call_args.args[0]


class Replies(GameTest):
    def test_only_a_script_that_returns_shows_a_result(self):
        for code, reply in {
            'gsSetKV(CALLER, "a", "return"); // return 1;': "",
            "Integer f(Integer n) { if (n > 0) { return 1; } return 0; } f(1);": "",
            "Integer f() { return 0; } return f();": "0",
            "if (gsAbs(1) == 1) { return 0; }": "0",
        }.items():
            (FOLDER / "pray.gs").write_text(code)
            assert self.does(self.char2, "pray") == reply, code
            (FOLDER / "pray.gs").write_text(f'gsGetText(CALLER, "To whom?"); {code}')
            self.does(self.char2, "pray")
            assert self.does(self.char2, "answer Odin") == (reply or "You have answered."), code

    def test_words_refusals_and_debug(self):
        (FOLDER / "buy.gs").write_text(
            'gsDebug(ARGS); if (ARGS[0] != "old map") gsRefuse("Not for sale."); return ARGS[1];'
        )
        with (
            patch("evennia.utils.logger.log_info") as info,
            patch("evennia.utils.logger.log_err") as error,
        ):
            assert self.does(self.char2, "buy “old map” 2") == "2"
            assert self.does(self.char2, "buy sword") == "Not for sale."
        assert '["sword"]' in info.call_args.args[0] and not error.called
        assert not self.text(self.char1)
        assert self.does(self.char1, "buy x") == 'Not for sale.\nbuy.gs:1:1: debug: ["x"]'
        (FOLDER / "_lock.gs").write_text('gsRefuse("It is locked.");')
        self.does(self.char1, "gs attach _lock = Obj")
        assert self.does(self.char2, "touch Obj") == "It is locked."

    def test_a_builder_sees_debug_from_a_slice_that_another_starts(self):
        (FOLDER / "ask.gs").write_text(
            'gsDebug(gsGetChoice(gsGetCharacter("Char2"), "Well?", ["Yes", "No"]));'
        )
        self.does(self.char1, "ask")
        assert self.does(self.char2, "answer y") == "You have answered."
        assert self.text(self.char1) == 'ask.gs:1:1: debug: "Yes"'

    def test_a_builder_reads_the_standard_library(self):
        assert get_runtime().source("combat").line(1) in self.does(self.char1, "gs show combat")
        assert self.does(self.char1, "gs check combat") == "No errors."
        assert "Did you mean combat" in self.does(self.char1, "gs show combta")
        assert "no script" in self.does(self.char1, "gs show ../attack")
        assert "no script combat in the game" in self.does(self.char1, "gs delete combat")
