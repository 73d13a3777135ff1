"""Runs the cases in Evennia, which needs a process to itself. The current folder is its game's."""

import os
import sys
import unittest
from pathlib import Path

import django
import evennia
from django.core.management import call_command

os.environ["GAME"] = str(Path.cwd())
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.adapters.in_evennia.settings"
sys.path.insert(0, str(Path(evennia.__file__).with_name("game_template")))
django.setup()
call_command("migrate", verbosity=0)
evennia._init()
modules = [
    f"tests.adapters.in_evennia.{name}"
    for name in (
        "cases",
        "safety",
        "reports",
        "upgrades",
        "places",
        "masters",
        "cheats",
        "zones",
        "dungeon",
    )
]
unittest.main(None, argv=["in_evennia", *(sys.argv[1:] or modules)])
