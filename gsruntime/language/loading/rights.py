"""Decides which confinement a script runs under, and which code the host trusts.

`FolderRights` gives the confinement. The host's files, its `Source` objects and a loader's scripts
outside any folder have full rights. A loader's script in a folder has the confinement that the host
listed for that folder, or else a stranger's. A confinement given for one run or trigger replaces
either.

A host that keeps its builders' scripts among its own passes a function, `confine`, which is asked
about every source that is not in a loader's folder. The `authors` that it names stay with the
script even under another confinement. Only a run that has all those authors may import the script.

`Trust` finds the code that keeps full rights when a confined script calls it. A name proves
nothing, since a stranger can give a module any name. So a source is trusted only if its text equals
that of the host's file, and the same is true of everything that it imports. A bare module name
means the standard library's module, or else the only file of that name on the path. It never means
a script from the loader.
"""

import logging
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

from attrs import evolve

from gsruntime.language.check.confining import Rights
from gsruntime.language.loading.finder import STDLIB, ScriptFinder, Stamp
from gsruntime.language.loading.pinning import Links
from gsruntime.language.resolve.request import Environment, Request
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.values.errors import InputError, Problem, ScriptError
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source, Span
from gsruntime.world.confinement import Confinement

Folders: TypeAlias = Mapping[str, Confinement | None]
Confiner: TypeAlias = Callable[[Source], Confinement | None]

_FOLDER = re.compile(r"([\w-]+|\*)(/([\w-]+|\*))*")
_STRANGER = Confinement.stranger()


class FolderRights:
    """The confinement of each folder. A `*` matches one part of a name, as in `players/*`."""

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
        """The confinement of sources that run as one program, as a session's entries do."""
        found = {rights for each in sources if (rights := self.of_source(each))}
        if given:
            authors = [author for each in found for author in each.authors]
            return evolve(given, authors=[*given.authors, *authors]) if authors else given
        if len(found) > 1:
            raise InputError("Scripts from folders with different confinements cannot be mixed.")
        return next(iter(found), None)

    def has_own_folder(self, source: Source) -> bool:
        """False for a script that `confine` confines, since it is kept among the host's files."""
        return bool(source.kept_in) or not self.of_source(source)

    def check_import(self, module: Source, importer: Source, rights: Confinement | None) -> None:
        """Refuse a confined module in a program with full rights, or without its authors."""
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

    def may_replace_builtin(self, script: Source, caller: Source | None) -> bool:
        """Whether a script that has a builtin's name is run in its place.

        A confined script must not capture the calls of code that has other rights.
        """
        return self.of_source(script) in (None, caller and self.of_source(caller))

    def limit_trust(self, rights: Rights) -> Rights:
        """Withdraw trust from the host's files for which `confine` returns a confinement."""
        kept = frozenset(x for x in rights.sources if not (self.confine and self.confine(x)))
        functions = {key: acting for key, acting in rights.functions.items() if key[0] in kept}
        return rights._replace(sources=kept, functions=functions)


Trusted: TypeAlias = str | tuple[Path | Source, str]

_log = logging.getLogger("gsruntime")
_FUNCTION = re.compile(r"([\w$]+)(?:\(([\w$]*)\))?")


class _Grant(NamedTuple):
    """An entry of the host's `trusted` list. `places` are the files that it could mean."""

    shown: str
    places: list[Path | Source]
    function: str
    acting: str | None


class Trust:
    def __init__(self, trusted: Iterable[Trusted], finder: ScriptFinder) -> None:
        self._finder = finder
        self._grants = [*map(self._grant, [trusted] if isinstance(trusted, str) else trusted)]

    def _grant(self, given: Trusted) -> _Grant:
        places: list[Path | Source]
        match given:
            case str() if ".gs:" in given:
                file, _, function = given.rpartition(":")
                return self._grant((Path(file), function))
            case str():
                module, _, function = given.rpartition(".")
                found = _FUNCTION.fullmatch(function)
                places = [*self._files(module)] if found else []
                # If it names no module, it must name a command, which may be added later.
                return _Grant(given, places, *(found.group(1, 2) if found else ("", None)))
            case (Path() | Source() as place, str() as name) if found := _FUNCTION.fullmatch(name):
                if isinstance(place, Path) and not place.is_file():
                    raise InputError(f"{place} is named as trusted, but is no file.")
                places = [place.absolute() if isinstance(place, Path) else place]
                return _Grant(f"{place.name}:{name}", places, *found.group(1, 2))
        raise InputError(f'Name what is trusted as "module.function", unlike {given!r}.')

    def _files(self, module: str) -> list[Path]:
        if not module.replace("$", "_").isidentifier():
            return []
        if (standard := STDLIB / f"{module}.gs").is_file():
            return [standard]
        files = ((folder / f"{module}.gs").resolve() for _, folder in self._finder.folders)
        return [each for each in dict.fromkeys(files) if each.is_file()]

    def _named(self, grant: _Grant, stamps: list[Stamp], limits: Limits) -> Source | None:
        if not grant.places:
            raise InputError(f"{grant.shown} is trusted, but names no command and no module.")
        if grant.places[1:]:
            # Not an error, since a stranger may have made the second.
            advice = 'is not trusted: several files have its name. Name one, as "x/y.gs:function".'
            _log.warning("%s %s", grant.shown, advice)
            return None
        source = self._finder.script(grant.places[0], stamps)
        functions = (x.name.text for x in parse(source, limits) if isinstance(x, n.Function))
        if grant.function not in functions:
            raise InputError(f"{grant.shown} is trusted, but there is no such function.")
        return source

    def rights(
        self, request: Request, environment: Environment, links: Links, stamps: list[Stamp]
    ) -> Rights:
        """What is trusted in this program. `stamps` gains the host's files, to notice edits."""
        commands = frozenset(x.shown.casefold() for x in self._grants) & {*environment.commands}
        named = [
            (grant, source)
            for grant in self._grants
            if grant.shown.casefold() not in commands
            and (source := self._named(grant, stamps, self._finder.limits))
        ]
        texts = {source.text for _, source in named}
        by_name = {(Path(source.name).stem, source.text) for _, source in named}

        def is_hosts(name: str, source: Source) -> bool:
            if (name, source.text) in by_name:
                return True
            files = self._files(name)
            return len(files) == 1 and self._finder.script(files[0], stamps).text == source.text

        found = [(name, importer, each) for (name, importer), each in links.items() if each]
        roots = [x for x in (request.source, *(link[2] for link in found)) if x.text in texts]
        # The modules of commands, which have no importer.
        roots += [x for name, importer, x in found if importer is None and is_hosts(name, x)]
        # A session's later entry could replace what an earlier one's function calls.
        replaceable = {each.text for each in request.earlier or ()}
        sources: set[Source] = set()
        for root in dict.fromkeys(roots):
            reached = [root]
            for each in reached:
                # By text, as copies in two folders are one source once they are pinned.
                imports = [(name, x) for name, by, x in found if by and by.text == each.text]
                if each.text in replaceable or not all(is_hosts(*x) for x in imports):
                    break
                reached += (x for _, x in imports if x not in reached)
            else:
                sources.update(reached)
        for grant, hosts in named:
            for name, _, each in found:
                if name == Path(hosts.name).stem and each not in sources:
                    why = "or a module that it imports, is not the host's"
                    _log.warning("%s is not trusted here: %s, %s.", grant.shown, each.name, why)
                    break
        if (named or commands) and request.settings:
            _check_settings(dict(request.settings), sources, self._finder.limits)
        functions = {
            (source, grant.function): grant.acting
            for grant, hosts in named
            for source in sources
            if source.text == hosts.text
        }
        return Rights(frozenset(sources), functions, commands)


def _check_settings(settings: Mapping[str, str], sources: set[Source], limits: Limits) -> None:
    """Refuse to set a constant of trusted code, since it may name a key that the code writes."""
    constants = {
        x.name.text for s in sources for x in parse(s, limits) if isinstance(x, n.Constant)
    }
    for name in settings:
        if constants.intersection(re.findall(r"[\w$]+", name)):
            raise InputError(f"A confined run cannot set {name}, a constant of trusted code.")
