"""A real `gsr studio` process on a temporary folder, and Chromium pages that look at it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from tests.databases import need_module

PATIENCE = 60_000


class RunningStudio:
    """`url` is the printed address, with its token. `origin` is the same without a path."""

    def __init__(self, browser, folder, home):
        self.browser, self.folder, self.home = browser, folder, home
        self.contexts, self.faults = [], []
        self.log = home / "errors.txt"
        self.start(0)

    def start(self, port):
        words = [str(self.folder)] if self.folder else []
        own = {f"XDG_{kind}_HOME": str(self.home) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "gsruntime", "studio", *words, f"--port={port}", "--no-browser"],
                env={name: x for name, x in os.environ.items() if not name.startswith("PYTEST")} | own,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )  # fmt: skip
        found = next(filter(None, (re.search(r"http://\S+", x) for x in self.process.stdout)), None)
        assert found, self.log.read_text()
        self.url = found[0]
        self.port = urlsplit(self.url).port
        self.origin = f"http://{urlsplit(self.url).netloc}"

    def stop(self):
        self.process.terminate()
        self.process.wait(60)
        self.process.stdout.close()

    def restart(self):
        """Close every page, and start again on the same port."""
        self.close_pages()
        self.stop()
        self.start(self.port)

    def open(self, dark=False, **address):
        """A new page, such as `open(file="a.gs", view="play")`.

        The test fails if the page asks another server for anything, logs an error or opens a dialog.
        """
        context = self.browser.new_context(
            viewport={"width": 1280, "height": 720}, color_scheme="dark" if dark else "light"
        )
        self.contexts.append(context)
        context.set_default_timeout(PATIENCE)
        page, faults, own = context.new_page(), self.faults, (self.origin + "/", "blob:", "data:")
        context.on("request", lambda x: x.url.startswith(own) or faults.append(x.url))
        page.on("console", lambda x: x.type == "error" and faults.append(x.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda x: (faults.append(x.message), x.dismiss()))
        context.request.get(self.url, max_redirects=0)
        page.goto(f"{self.origin}/?{urlencode(address)}")
        page.wait_for_selector(".studio[data-ready]")
        return page

    def close_pages(self):
        while self.contexts:
            self.contexts.pop().close()

    def check(self):
        """Fail on what the pages did wrong, or on an exception in the server."""
        faults, errors = [*self.faults], self.log.read_text()
        self.faults.clear()
        self.log.write_text("")
        assert not faults
        assert "Traceback" not in errors, errors


def _studios(chromium, tmp_path_factory):
    from playwright.sync_api import expect

    need_module("nicegui", "studio")
    expect.set_options(timeout=PATIENCE)
    started = []

    def start(files=None):
        folder = None if files is None else tmp_path_factory.mktemp("game")
        if isinstance(files, Path):
            shutil.copytree(files, folder, dirs_exist_ok=True)
        elif files:
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        started.append(RunningStudio(chromium, folder, tmp_path_factory.mktemp("home")))
        return started[-1]

    yield start
    for studio in started:
        studio.close_pages()
        studio.stop()
    for studio in started:
        studio.check()


@pytest.fixture
def start_studio(chromium, tmp_path_factory):
    """Starts a studio on a dict of names and texts, on a copy of a folder, or on the gallery."""
    yield from _studios(chromium, tmp_path_factory)


@pytest.fixture(scope="module")
def start_module_studio(chromium, tmp_path_factory):
    """The same, for a studio that a module's tests share. Call its `close_pages` after each."""
    yield from _studios(chromium, tmp_path_factory)
