"""Edits the encounter in headless Neovim, set up with the lines of docs/rules/editors.md."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.databases import need, need_module

ROOT = Path(__file__).parents[2]


def documented_setup():
    version = subprocess.check_output(["nvim", "--version"], text=True)
    page = (ROOT / "docs/rules/editors.md").read_text(encoding="utf-8")
    current, older = re.findall(r"^```lua\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    return older if re.match(r"NVIM v0\.(\d|10)\.", version) else current


def edit(game, home):
    (home / "init.lua").write_text(documented_setup(), encoding="utf-8")
    shutil.copy(Path(__file__).with_name("session.lua"), home)
    environment = {
        **os.environ,
        **{f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "STATE", "CACHE")},
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    session = "autocmd VimEnter * ++nested luafile $XDG_CONFIG_HOME/session.lua"
    command = ["nvim", "--headless", "-n", "-u", home / "init.lua", "-c", session]
    subprocess.run(
        command, cwd=game, env=environment, stdin=subprocess.DEVNULL, timeout=180, check=True
    )
    return json.loads((game / "seen.json").read_text(encoding="utf-8"))


def test_editing_the_encounter(gsr, tmp_path):
    need_module("pygls", "lsp")
    if not shutil.which("nvim"):
        need("Neovim is not installed")
    game = shutil.copytree(ROOT / "scripts/encounter", tmp_path / "my game é")
    seen = edit(game, tmp_path)
    assert "failure" not in seen, seen["failure"]

    assert "damge" in seen["problem"]
    assert seen["underlined"] == "damge"
    assert seen["fixed"] == "c.hp -= damage;"
    assert seen["completions"] == ["passes"]
    assert seen["definition"] == "Spell {"
    assert "rules has no function heal" in seen["importers_problem"]
    assert "Mean 10.5, range 3 to 18." in seen["hover"]
    assert "12.5" in seen["hover"]

    saved = {path.stem: path.read_text(encoding="utf-8") for path in game.glob("*.gs")}
    assert saved["rules"] == gsr("fmt", "-", input=seen["unformatted"]).output
    for name in ("rules", "encounter", "encounter_test"):
        assert "wound(" in saved[name] and ".health" in saved[name]
        assert not re.search(r"\bhurt\(|\.hp\b", saved[name])
    tested = gsr("test", str(game))
    assert tested.exit_code == 0, tested.output
    assert "7 passed" in tested.output
