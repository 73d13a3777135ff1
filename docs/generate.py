"""Writes the pages that are made from the code: `python -m docs.generate`."""

from pathlib import Path

from docs.api_page import api_page
from gsruntime import Runtime, World
from gsruntime.language.builtins import GROUPS

_BUILTINS = """# Builtins

Generated from the table in `gsruntime/language/builtins/` by `python -m docs.generate`.

Arguments are not converted, except Integer to Float. A `?` marks one that may be left out. No
builtin changes its arguments. Only `pure` builtins may stand in a constant. The names and
behaviour that GPHUD also has are GPHUD's; [commands](language.md#commands) are listed with the
language.
"""
_MODULES = """# The standard library

Generated from the comments in `stdlib/` by `python -m docs.generate`. `:help NAME` in the REPL
shows the same. `combat` and `pixeldungeon` also run as scripts, against `TARGET` or whomever the
caller picks. The [example scripts](examples.md) show the modules in use. A file of
your own with the same name is found first.
"""


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _builtins() -> str:
    lines = [_BUILTINS]
    for group in GROUPS:
        lines += [
            f"## {group.title}",
            "",
            _row("Builtin", "Effect", "Gives or does"),
            _row(*["---"] * 3),
        ]
        lines += [
            _row(f"`{b.signature}`", b.effect.name.lower(), b.description) for b in group.builtins
        ]
        lines.append("")
    return "\n".join(lines)


def _modules() -> str:
    runtime, lines = Runtime(World()), [_MODULES]
    for module in map(runtime.describe, runtime.scripts()):
        lines += [f"## {module.name}", "", module.text, ""]
        lines += [_row("Member", "Is or does"), _row("---", "---")]
        lines += [*(_row(f"`{each.signature}`", each.text) for each in module.members), ""]
    return "\n".join(lines)


def pages() -> dict[str, str]:
    return {
        "rules/builtins.md": _builtins(),
        "rules/stdlib.md": _modules(),
        "embedding/api.md": api_page(),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / name).write_text(text, encoding="utf-8")
