"""The keys that a script may mean: the defaults, those in world files, and those in scripts."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gsruntime.editor.files import path_of
from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.syntax.literals import decode_text
from gsruntime.values.errors import InputError
from gsruntime.values.source import Source
from gsruntime.world.file import WorldFile, read_world
from gsruntime.world.keys import BUILT_IN_DEFAULTS
from gsruntime.world.sample import SAMPLE

_LARGEST_WORLD = 1024 * 1024
# One argument, with brackets at most one deep.
_ARGUMENT = r'(?:[^,;()\[\]"]|"[^"\n]*+"|\([^()]*+\)|\[[^\[\]]*+\]){1,200}+,'


def _keys_in(world: WorldFile) -> Iterator[str]:
    for keys in (world.defaults, world.world, *world.characters.values()):
        yield from keys


def _uses(builtins: Mapping[str, Builtin]) -> re.Pattern[str]:
    """Finds keys without parsing, since a workspace may have many scripts, and broken ones."""
    calls = (
        rf"{builtin.name}\s*\((?:{_ARGUMENT}){{{at}}}"
        for builtin in builtins.values()
        for at, parameter in enumerate(builtin.parameters)
        if (parameter.role or parameter.name) == "key"
    )
    return re.compile(rf'(?:{"|".join(calls)})\s*("(?:[^"\\\n]|\\.)++")(?=\s*[,)])')


def known_keys(
    folder: Path, scripts: Iterable[Source], builtins: Mapping[str, Builtin]
) -> dict[str, str]:
    """Each key, and where it was found. Keys ignore case, so the first spelling stands."""
    found: list[tuple[str, str]] = []
    for path in sorted(folder.glob("*.toml")):
        # Not every TOML file is a world.
        with suppress(InputError, OSError):
            if path.is_file() and path.stat().st_size <= _LARGEST_WORLD:
                found += ((key, path.name) for key in _keys_in(read_world(path)))
    found += ((key, "default") for key in (*BUILT_IN_DEFAULTS, *_keys_in(SAMPLE)))
    pattern = _uses(builtins)
    for source in scripts:
        name = path_of(source).name
        found += ((decode_text(text)[0], name) for text in pattern.findall(source.text))
    first: dict[str, tuple[str, str]] = {}
    for key, place in found:
        first.setdefault(key.casefold(), (key, place))
    return dict(first.values())
