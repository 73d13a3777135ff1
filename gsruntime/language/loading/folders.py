"""Decides a script's rights from the loader's folder that it is kept in.

The host's files, its `Source`s and a loader's scripts outside any folder have full rights. A
loader's script in a folder has the rights that the host listed for that folder, or else a
stranger's. A confinement that the host gives for one run or trigger takes the place of these.

A host that keeps its builders' scripts among its own gives a function, `confine`, which is asked
about each source that is in no such folder. The `authors` that it names stay with the script even
under another confinement, and only a run that they answer for may import it.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from attrs import evolve

from gsruntime.language.check.confining import Rights
from gsruntime.values.errors import InputError, Problem, ScriptError
from gsruntime.values.source import Source, Span
from gsruntime.world.confinement import Confinement

Folders: TypeAlias = Mapping[str, Confinement | None]
Confiner: TypeAlias = Callable[[Source], Confinement | None]

_FOLDER = re.compile(r"([\w-]+|\*)(/([\w-]+|\*))*")
_STRANGER = Confinement.stranger()


class FolderRights:
    """A `*` in a listed name stands for one part of a folder's name, as in `players/*`."""

    def __init__(self, folders: Folders, confine: Confiner | None = None) -> None:
        self.confine = confine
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

    def of_source(self, source: Source) -> Confinement | None:
        if source.kept_in or not self.confine:
            return self.of_folder(source.kept_in)
        return self.confine(source)

    def of_sources(
        self, sources: Iterable[Source], given: Confinement | None
    ) -> Confinement | None:
        """The rights of sources that run as one program, as a session's entries do."""
        found = {rights for each in sources if (rights := self.of_source(each))}
        if given:
            authors = [author for each in found for author in each.authors]
            return evolve(given, authors=[*given.authors, *authors]) if authors else given
        if len(found) > 1:
            raise InputError("Scripts from folders with different confinements cannot be mixed.")
        return next(iter(found), None)

    def check_import(self, module: Source, importer: Source, rights: Confinement | None) -> None:
        """Refuse a confined module in a program whose `rights` are full, or are someone else's."""
        if not (own := self.of_source(module)):
            return
        if not rights:
            message = f"A script with full rights may not import {module.name}, which is confined."
            hint = "Give the run a confinement, or list the folder in the runtime's folders."
            shown = hint if module.kept_in else None
            raise ScriptError(Problem("confined", message, Span(importer, 0, 0), shown))
        if not set(own.authors) <= set(rights.authors):
            message = f"Only its author's scripts may import {module.name}, which is confined."
            raise ScriptError(Problem("confined", message, Span(importer, 0, 0)))

    def limit_trust(self, rights: Rights) -> Rights:
        """A source that `confine` claims is not the host's, though it is among the host's files."""
        kept = frozenset(x for x in rights.sources if not (self.confine and self.confine(x)))
        functions = {key: acting for key, acting in rights.functions.items() if key[0] in kept}
        return rights._replace(sources=kept, functions=functions)
