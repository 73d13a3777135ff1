"""Writes the pages that are made from the code: `python -m docs.generate`."""

from pathlib import Path

from docs.api_page import api_page
from gsruntime import Runtime, World
from gsruntime.language.builtins import GROUPS
from gsruntime.language.builtins.builtin import Builtin, Trait

_BUILTINS = """# Builtins

This page lists the functions that every script can call. Those that [GPHUD](gphud.md) also has
keep GPHUD's names and behaviour.

Each entry gives the type of the result, the name, and then the arguments. A `?` marks an argument
that you can leave out, and `Integer|Float` means either type. Arguments are not converted, except
from Integer to Float. Only `gsTake` changes its argument.

| Effect | The builtin |
| --- | --- |
| pure | Depends only on its arguments, so a constant can use it |
| rolls | Gives a random result |
| reads | Looks at the world or at the script's variables |
| writes | Changes the world, a variable or a test's set-up |
| acts | Sends a message or an event, after the commit |
| asks | Waits for a player or for the clock |

A *commit* saves a script's changes. It happens
[when the script waits or ends](characters.md#while-a-script-waits). The *host* is the program that
runs your game.

<!-- Generated from gsruntime/language/builtins/ by `python -m docs.generate`. -->
"""
_MODULES = """# The standard library

This page lists the [modules](language.md#modules) that come with gsruntime. To use one, write
`import combat;` and then call `combat.hurt(target, 3)`. If you have a file of your own with the
same name, it is used instead. The [example games](examples.md) show the modules at work.

You can also play `combat` and `pixeldungeon` as scripts, as in `gsr run combat`. They attack
`TARGET` if there is one, and otherwise ask whom to attack.

<!-- Generated from the comments in stdlib/ by `python -m docs.generate`. -->
"""


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _effect(builtin: Builtin) -> str:
    # The checker replaces these calls with other code, whose effect is the one that users see.
    if builtin.traits & (Trait.RUNS_A_COMMAND | Trait.TAKES_AN_ITEM):
        return "writes"
    return "reads" if builtin.traits & Trait.TESTS_A_NAME else builtin.effect.name.lower()


def _builtins() -> str:
    lines = [_BUILTINS]
    for group in GROUPS:
        lines += [
            f"## {group.title}",
            "",
            _row("Builtin", "Effect", "Description"),
            _row(*["---"] * 3),
        ]
        lines += [_row(f"`{b.signature}`", _effect(b), b.description) for b in group.builtins]
        lines.append("")
    return "\n".join(lines)


def _modules() -> str:
    runtime, lines = Runtime(World()), [_MODULES]
    for module in map(runtime.describe, runtime.scripts()):
        lines += [f"## {module.name}", "", module.text, ""]
        if module.members:
            lines += [_row("Member", "Description"), _row("---", "---")]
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
