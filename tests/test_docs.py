"""Runs the examples in the docs.

A `gs` block is checked against its inline expectations. A page's `python` blocks run in order in
one namespace. A `console` block's commands must print what is shown. A block whose first line is
a comment with a file's name, or that has one after its language, is saved as that file first.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs.generate import pages
from tests.inline import check_inline

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def trimmed(text):
    return [line.rstrip() for line in text.strip().splitlines()]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_and_links(page, gsr, tmp_path):
    text = page.read_text(encoding="utf-8")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    namespace = {"__name__": "example"}
    blocks = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    for language, file, code in blocks:
        if file:
            (tmp_path / file).write_text(code, encoding="utf-8")
        elif named := re.match(r"(?://|#) ([\w/]+\.\w+)\n", code):
            (tmp_path / named[1]).parent.mkdir(exist_ok=True)
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
        elif language == "gs":
            check_inline(code, tmp_path)
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "console" and code.startswith("$ python "):
            for program, shown in re.findall(r"^\$ python (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                ran = subprocess.run([sys.executable, program], capture_output=True, text=True)
                assert trimmed(ran.stdout + ran.stderr) == trimmed(shown)
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ gsr (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE
            ):
                assert trimmed(gsr(*shlex.split(command)).output) == trimmed(shown)
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_reaches_every_page_and_shows_the_real_fight():
    readme = PAGES[0].read_text(encoding="utf-8")
    names = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert [name for name in names if f"({name})" not in readme] == []
    _comment, fight = (ROOT / "scripts/giant.gs").read_text(encoding="utf-8").split("\n", 1)
    assert fight in readme


def test_generated_pages_are_current():
    for name, text in pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, (
            "run python -m docs.generate"
        )
