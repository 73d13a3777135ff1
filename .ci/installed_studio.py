"""Fails unless the `gsr` beside this Python shows each panel of the studio in Chromium."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

# A game of the gallery for each panel.
GAMES = {
    "odds": "encounter/builds.gs",
    "play": "combat/combat.gs",
    "balance": "roster/duel.gs",
    "best": "giant/giant.gs",
    "tests": "combat/combat.gs",
}


def look_at(url):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        for view, file in GAMES.items():
            page.goto(f"{url}&file={file}&view={view}")
            page.wait_for_selector(".cm-content")
            page.wait_for_selector(f"[data-part={view}] .frame[data-state=done]")
            print(f"The studio shows {view} for {file}.")


command = [Path(sys.executable).with_name("gsr"), "studio", "--port=0", "--no-browser"]
with tempfile.TemporaryDirectory() as home:
    own = {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE, text=True) as gsr:
        try:
            look_at(next(filter(None, (re.search(r"http://\S+", x) for x in gsr.stdout)))[0])
        finally:
            gsr.terminate()
