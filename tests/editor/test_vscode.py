"""The extension's own tests, which need npm, are in editors/vscode."""

import json
import re
from pathlib import Path

from gsruntime.lexer import TYPE_WORDS, WORDS

EXTENSION = Path(__file__).parents[2] / "editors/vscode"


def read(name):
    return json.loads((EXTENSION / name).read_text(encoding="utf-8"))


def test_the_grammars_words_are_the_lexers():
    words = {
        rule["name"]: re.search(r"\(([\w|]+)\)", rule["match"])[1].split("|")
        for rule in read("gs.tmLanguage.json")["repository"]["words"]["patterns"]
    }
    assert {word for group in words.values() for word in group} == set(WORDS)
    assert set(words["support.type.gs"]) == set(TYPE_WORDS)


def test_an_untrusted_workspace_sets_nothing():
    manifest = read("package.json")
    restricted = manifest["capabilities"]["untrustedWorkspaces"]["restrictedConfigurations"]
    assert restricted == list(manifest["contributes"]["configuration"]["properties"])
