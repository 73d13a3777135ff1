"""The examples that `gsr studio` opens when it is given no folder. The user edits a copy."""

import re
from pathlib import Path

import click

from gsruntime import InputError

FIRST_SCRIPT = "encounter/builds.gs"

# Each game's folder in the gallery, and the files that it gets.
_GAMES = {
    "combat": ["stdlib/combat.gs", "stdlib/combat_test.gs"],
    "encounter": ["scripts/encounter/*.*"],
    "giant": ["scripts/giant.gs"],
    "pixel_dungeon": ["scripts/gnoll.gs"],
    "roster": ["scripts/roster/*.*"],
    "twin_strike": ["scripts/twin_strike.gs"],
}

# The Odds panel draws what a script returns, and the library's combat script returns nothing.
_ENDINGS = {"combat.gs": b"return damage;\n"}

# Comments give commands to run in a clone. In the gallery they are run in the game's folder.
_CLONE_PATH = re.compile(rb"scripts/(?=\w+\.gs)|(?<=gsr test) scripts/\w+")

# A wheel has these folders inside the package, and a clone has them beside it.
_PACKAGE = Path(__file__).parent.parent
_SOURCE = _PACKAGE if (_PACKAGE / "stdlib").is_dir() else _PACKAGE.parent


def copy_gallery() -> Path:
    """Give the user's own gallery, after copying in each game that it lacks."""
    gallery = Path(click.get_app_dir("gsruntime"), "gallery")
    try:
        for game, patterns in _GAMES.items():
            if not (gallery / game).exists():
                (gallery / game).mkdir(parents=True)
                for source in (path for pattern in patterns for path in _SOURCE.glob(pattern)):
                    content = _CLONE_PATH.sub(b"", source.read_bytes()) + _ENDINGS.get(
                        source.name, b""
                    )
                    (gallery / game / source.name).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot copy the gallery to {gallery}: {error.strerror}.") from None
    return gallery
