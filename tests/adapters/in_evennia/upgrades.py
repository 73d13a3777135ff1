"""What gsruntime 0.1.0 stored in a game, with its clock at 1,000,000. Never make it again."""

import json
from pathlib import Path
from unittest.mock import patch

from django.db import connection

from gsruntime import WORLD, Runtime, StorageError
from gsruntime.adapters.evennia import character_of, get_runtime, migrations, store
from tests.adapters.in_evennia.base import FOLDER, GameTest

RELEASED = json.loads((Path(__file__).parents[2] / "fixtures/released_evennia.json").read_bytes())


def rows():
    with connection.cursor() as cursor:
        cursor.execute("SELECT db_key, db_value FROM server_serverconfig WHERE db_key LIKE 'gs%'")
        return dict(cursor.fetchall())


class Upgrades(GameTest):
    def setUp(self):
        super().setUp()
        assert [self.char1.id, self.char2.id] == RELEASED["ids"]
        for each in (self.char1, self.char2):
            for key, value in RELEASED["attributes"][each.key].items():
                each.attributes.add(key, value, category="gs")
        with connection.cursor() as cursor:
            # Logging in has marked the game's format already.
            cursor.execute("DELETE FROM server_serverconfig WHERE db_key = 'gsruntime:format'")
            cursor.executemany(
                "INSERT INTO server_serverconfig (db_key, db_value) VALUES (%s, %s)",
                list(RELEASED["server_config"].items()),
            )
        self.runtime = Runtime(get_runtime().host, clock=lambda: 1_000_100.0)

    def test_a_released_game_migrates_and_plays_on(self):
        assert [run.status for run in self.runtime.tick()] == ["done"]
        assert store.read("gsruntime:format") == len(migrations.MIGRATIONS) + 1
        assert self.char1.attributes.get(["Lit", "Fuse"], category="gs") == ["yes", "42"]
        assert "Psst." in self.text(self.char1) and "attacks you" in self.text(self.char2)
        defender = character_of(self.char2)
        self.runtime.answer(self.runtime.prompts(defender)[0].id, "Block", defender)
        assert self.char2.db.hp == 19 and self.runtime.host.keys(WORLD) == {"Weather": "rain"}
        kept = {name for name in rows() if not name.startswith(("gslog:", "gssrc:"))}
        assert kept == {"gs:world", "gsruntime:format"}

    def test_a_migration_that_fails_changes_nothing(self):
        steps = (lambda: store.write("gs:world", {}), lambda: 1 / 0)
        with (
            patch.object(migrations, "MIGRATIONS", [(), steps]),
            self.assertRaises(ZeroDivisionError),
        ):
            self.runtime.prompts(character_of(self.char2))
        assert rows() == RELEASED["server_config"]

    def test_a_newer_format_is_refused_untouched(self):
        store.write("gsruntime:format", 99)
        before = rows()
        with self.assertRaisesRegex(StorageError, "format 99.*Upgrade"):
            self.runtime.tick()
        assert "Upgrade gsruntime" in self.does(self.char2, "answer Block") and rows() == before


class FormatTwo(GameTest):
    def test_attached_scripts_secrets_and_confined_scripts_are_kept(self):
        for name in ("_open", "old"):
            (FOLDER / f"{name}.gs").write_text(
                'gsSayToChar(CALLER, gsGetKV(CALLER, "Secret.Pin"));'
            )
        self.char1.db.gs_script, self.obj1.db.gs_script = "_open", ["no name"]
        self.char1.attributes.add("Secret.Pin", "4321", category="gs")
        store.write("gs:confined", ["old"])
        store.write("gsruntime:format", 2)
        get_runtime().tick()
        self.does(self.char2, "touch Char")
        assert self.text(self.char1) == "4321"
        assert not self.char1.attributes.has("Secret.Pin", category="gs")
        assert self.does(self.char2, "touch Obj") == "Nothing happens."
        assert "may not read" in self.does(self.char1, "old")
