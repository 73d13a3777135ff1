"""Writes the pages that are made from the code: `python -m docs.generate`."""

from pathlib import Path

from docs.surface import surface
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
_API = """# Python API

Generated from the docstrings by `python -m docs.generate`. [Embedding](hosts.md) shows it in
use. These names import from `gsruntime`, and keep working in later releases, as do
`gsruntime.testing.HostContract`, `gsruntime.protocols`, `gsruntime.adapters.sqlalchemy`,
and what the [Evennia](../running/evennia.md) and [Discord](../running/discord.md) pages
name. All else is private. `WORLD` is the character that holds the game's own keys, and `Event` is
a `Teleport`, `WebsiteOffer` or `LinkMessage`. A named tuple may gain fields at its end, so read
fields by name.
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


def _api() -> str:
    lines = [_API]
    for (signature, text), members in surface():
        if text or members:
            lines += [f"## {signature.partition('(')[0]}", ""]
            lines += [" ".join([f"`{signature}`."] * ("(" in signature) + [text]).strip(), ""]
            if plain := [f"`{each.signature}`" for each in members if not each.text]:
                lines += [f"It has {', '.join(plain)}.", ""]
            if described := [f"- `{name}`: {text}" for name, text in members if text]:
                lines += [*described, ""]
    return "\n".join(lines)


def pages() -> dict[str, str]:
    return {
        "rules/builtins.md": _builtins(),
        "rules/stdlib.md": _modules(),
        "embedding/api.md": _api(),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / name).write_text(text, encoding="utf-8")
