"""Scripts that a host's function gives by name.

A name may have folders, as in `players/7/trap`. An import is one word, and is looked for in the
importer's own folder first, so only scripts in a folder can import that folder's modules.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from attrs import evolve

from gsruntime.values.errors import InputError
from gsruntime.values.source import Source
from gsruntime.world.synchronous import MaybeAwaitable, synchronous

Loader: TypeAlias = Callable[[str], MaybeAwaitable[Source | str | None]]

# No dots, in case the loader makes a path of it. Sources named stdlib/... are the runtime's own.
_FOLDERS = re.compile(r"(?!stdlib/)(?:[\w-]+/)+")


def is_module_name(name: str) -> bool:
    return name.replace("$", "_").isidentifier()


def folders_of(name: str) -> str:
    """The `a/b/` of `a/b/c`. Empty if there are none, or they are not valid."""
    found = _FOLDERS.match(name)
    return found[0] if found and "/" not in name[found.end() :] else ""


class Given(NamedTuple):
    """What the loader gave for a name, which holds while it gives the same."""

    load: Callable[[str], object]
    name: str
    answer: Source | str | None

    def holds(self) -> bool:
        return self.load(self.name) == self.answer

    def source(self, privileged: bool) -> Source | None:
        source = Source(self.answer) if isinstance(self.answer, str) else self.answer
        if source is None:
            return None
        # The name decides what a script's imports find, so the loader may not choose it.
        privileged = privileged or source.privileged
        name, kept_in = f"{self.name}.gs", self.name.rpartition("/")[0]
        return evolve(source, name=name, folder=None, privileged=privileged, _kept_in=kept_in)


class HostScripts:
    def __init__(self, loader: Loader) -> None:
        if not callable(loader):
            raise InputError("The loader must be a function of a script's name, such as dict.get.")
        self._load = synchronous("loader", loader)
        self.names: Callable[[], Iterable[str]]
        self.names = synchronous("loader.names", getattr(loader, "names", list))

    def ask(self, name: str) -> Given:
        answer = self._load(name)
        if not isinstance(answer, Source | str | None):
            kind = type(answer).__name__
            raise InputError(f"The loader gave {kind} for {name}. Give a str, a Source or None.")
        return Given(self._load, name, answer)
