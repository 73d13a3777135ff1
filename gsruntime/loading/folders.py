"""Decides a script's rights from the loader's folder that it is kept in.

The host's files, its `Source`s and a loader's scripts outside any folder have full rights. A
loader's script in a folder has the rights that the host listed for that folder, or else a
stranger's. A confinement that the host gives for one run or trigger takes the place of these.
"""

import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from gsruntime.base.errors import InputError, Problem, ScriptError
from gsruntime.base.source import Source, Span
from gsruntime.world.confinement import Confinement

Folders: TypeAlias = Mapping[str, Confinement | None]

_FOLDER = re.compile(r"([\w-]+|\*)(/([\w-]+|\*))*")
_STRANGER = Confinement.stranger()


class FolderRights:
    """A `*` in a listed name stands for one part of a folder's name, as in `players/*`."""

    def __init__(self, folders: Folders) -> None:
        if not isinstance(folders, Mapping):
            raise InputError(f'folders takes a dict, such as {{"quests": None}}, not {folders!r}.')
        for name, rights in folders.items():
            if not (isinstance(name, str) and _FOLDER.fullmatch(name)):
                raise InputError(f'Name a folder as "quests" or "players/*", unlike {name!r}.')
            if not isinstance(rights, Confinement | None):
                raise InputError(f"The folder {name} takes a Confinement or None, not {rights!r}.")
        # Where two names fit, the one whose first `*` comes later is the closer, and is used.
        names = sorted(folders, key=lambda name: [part == "*" for part in name.split("/")])
        self._listed = [(re.compile(name.replace("*", "[^/]+")), folders[name]) for name in names]

    def of_folder(self, folder: str) -> Confinement | None:
        if not folder:
            return None
        return next((rights for name, rights in self._listed if name.fullmatch(folder)), _STRANGER)

    def of_name(self, script: str) -> Confinement | None:
        return self.of_folder(script.rpartition("/")[0])

    def of_sources(self, sources: Iterable[Source]) -> Confinement | None:
        """The rights of sources that run as one program, as a session's entries do."""
        found = {rights for each in sources if (rights := self.of_folder(each.kept_in))}
        if len(found) > 1:
            raise InputError("Scripts from folders with different confinements cannot be mixed.")
        return next(iter(found), None)

    def check_imported_freely(self, module: Source, importer: Source) -> None:
        """Refuse a confined folder's module in a program that has full rights."""
        if self.of_folder(module.kept_in):
            message = f"A script with full rights may not import {module.name}, which is confined."
            hint = "Give the run a confinement, or list the folder in the runtime's folders."
            raise ScriptError(Problem("confined", message, Span(importer, 0, 0), hint))
