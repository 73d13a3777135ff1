"""Finds scripts on disk or through the host's loader, and notices when they change.

An import is looked for beside the importing script, then on the script path, then through the
loader, and last in the standard library. Each lookup leaves a stamp, which later tells the cache
whether the same lookup would still give the same answer.

A loader's script may have folders in its name, as in `players/7/trap`. An import is a single word,
so only the scripts in a folder can import that folder's modules.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

from attrs import evolve

from gsruntime.values.errors import InputError, ScriptError
from gsruntime.values.files import decode, read_bytes
from gsruntime.values.limits import Limits, breach
from gsruntime.values.source import Source, Span
from gsruntime.values.text import did_you_mean, quoted
from gsruntime.world.synchronous import MaybeAwaitable, synchronous

Loader: TypeAlias = Callable[[str], MaybeAwaitable[Source | str | bytes | None]]
Overlay: TypeAlias = Callable[[Path], bytes | None]

# No dots, in case the loader makes a path of it. Sources named stdlib/... are the runtime's own.
_FOLDERS = re.compile(r"(?!stdlib/)(?:[\w-]+/)+")


def is_module_name(name: str) -> bool:
    return name.replace("$", "_").isidentifier()


def folders_of(name: str) -> str:
    """The `a/b/` of `a/b/c`. Empty if there are none, or they are not valid."""
    found = _FOLDERS.match(name)
    return found[0] if found and "/" not in name[found.end() :] else ""


class Given(NamedTuple):
    """A stamp for the loader's answer to a name. It holds while the answer is the same."""

    load: Callable[[str], object]
    name: str
    answer: Source | str | bytes | None

    def holds(self) -> bool:
        return self.load(self.name) == self.answer

    def source(self, privileged: bool) -> Source | None:
        text = decode(self.answer, self.name) if isinstance(self.answer, bytes) else self.answer
        source = Source(text) if isinstance(text, str) else text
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
        if not isinstance(answer, Source | str | bytes | None):
            kind = type(answer).__name__
            wanted = "Give a str, bytes, a Source or None."
            raise InputError(f"The loader gave {kind} for {name}. {wanted}")
        return Given(self._load, name, answer)


# A module's name, a file, or the text itself.
Script: TypeAlias = str | PathLike[str] | Source

_PACKAGE = Path(__file__).resolve().parents[2]
# Inside the package in a wheel, and beside it in a checkout.
STDLIB = next(path for path in (_PACKAGE / "stdlib", _PACKAGE.parent / "stdlib") if path.is_dir())
_COARSEST_CLOCK_SECONDS = 2
_MOST_KEPT = 32


def _signature(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _is_public(name: str) -> bool:
    return name.isidentifier() and not name.startswith("_") and not name.endswith("_test")


class FileStamp:
    """A stamp for a file, as it was when it was read or found missing.

    Two edits can fall within one tick of the file system's clock. A file that has just changed is
    therefore compared by content, until it is old enough for its timestamps to be reliable.
    """

    def __init__(self, path: Path) -> None:
        self.path = str(path)
        self.signature = _signature(self.path)
        self.recent_content: bytes | None = None

    def is_recent(self) -> bool:
        changed = self.signature[1] / 1e9 if self.signature else 0
        return time.time() - changed < _COARSEST_CLOCK_SECONDS

    def holds(self) -> bool:
        # Most lookups find nothing, and `access` says so several times faster than `stat`.
        if self.signature is None and not os.access(self.path, os.F_OK):
            return True
        if _signature(self.path) != self.signature:
            return False
        if (content := self.recent_content) is not None:
            recent = self.is_recent()
            if read_bytes(Path(self.path), len(content) + 1) != content:
                return False
            self.recent_content = content if recent else None
        return True


Stamp: TypeAlias = FileStamp | Given


def distinct(stamps: Iterable[Stamp]) -> list[Stamp]:
    """Keep one stamp of each lookup. Several modules often import the same one."""
    found: dict[object, Stamp] = {}
    for x in stamps:
        found[(x.path, x.signature, x.recent_content) if isinstance(x, FileStamp) else x] = x
    return [*found.values()]


class ScriptFinder:
    def __init__(
        self,
        path: Iterable[str | PathLike[str]],
        limits: Limits,
        privileged: Iterable[str | PathLike[str]] | bool,
        loader: Loader | None = None,
        overlay: Overlay | None = None,
    ) -> None:
        self._overlay = overlay
        self._hosted = None if loader is None else HostScripts(loader)
        self.limits, self._all_privileged = limits, privileged is True
        self._privileged = (
            [] if isinstance(privileged, bool) else [Path(x).resolve() for x in privileged]
        )
        for place in self._privileged:
            if not place.exists():
                raise InputError(f"{place} is named as privileged, but is no file or folder.")
        self.folders = [(Path(folder), Path(folder).absolute()) for folder in path]
        for shown, folder in self.folders:
            if not folder.is_dir():
                raise InputError(f"{shown} is on the script path, but is not a folder.")
        self.folders.append((Path("stdlib"), STDLIB))
        self._listed: dict[Path, tuple[FileStamp, list[str]]] = {}
        self._kept: dict[str, tuple[Source, list[Stamp]]] = {}

    def names(self, *, stdlib: bool = True) -> list[str]:
        """The modules that can be run or imported by name."""
        folders = self.folders if stdlib else self.folders[:-1]
        names = set(filter(_is_public, self._hosted.names() if self._hosted else ()))
        return sorted(names.union(*(self._names_in(folder) for _, folder in folders)))

    def _names_in(self, folder: Path) -> list[str]:
        """A server asks at each command, so a folder is listed again only after a change."""
        if (listed := self._listed.get(folder)) and listed[0].holds():
            return listed[1]
        is_recent = (stamp := FileStamp(folder)).is_recent()
        try:
            stems = [x[:-3] for x in os.listdir(folder) if os.path.normcase(x[-3:]) == ".gs"]
        except OSError:
            return []
        names = [*filter(_is_public, stems)]
        if not is_recent:
            self._listed[folder] = stamp, names
        return names

    def current(self, name: str) -> Source:
        """Like `script`, but read the script again only if it has changed."""
        if (kept := self._kept.get(name)) and all(stamp.holds() for stamp in kept[1]):
            return kept[0]
        source = self.script(name, stamps := list[Stamp]())
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        self._kept[name] = source, stamps
        return source

    def script(self, script: Script, stamps: list[Stamp]) -> Source:
        """The source of a script to run. A stamp for each lookup is added to `stamps`."""
        if isinstance(script, Source):
            return evolve(script, privileged=True) if self._all_privileged else script
        if not isinstance(script, str):
            stamps.append(stamp := FileStamp(Path(script).absolute()))
            return self._read(Path(script), stamp)
        # A name may come from a player, so it must never act as a path.
        folders = folders_of(script)
        if is_name := is_module_name(script.removeprefix(folders)):
            source = self._given(script, stamps) if folders else self.find(script, None, stamps)
            if source:
                return source
        hint = did_you_mean(script, self.names()) or ""
        if not is_name and script.endswith(".gs"):
            hint = "For a file, pass a pathlib.Path."
        raise InputError(f"There is no script named {quoted(script)}. {hint}".rstrip())

    def find(self, name: str, importer: Source | None, stamps: list[Stamp]) -> Source | None:
        """Find a module. A file that imports its own name gets the next one in the order."""
        found_itself = None
        for source in filter(None, self._candidates(name, importer, stamps)):
            if not importer or (source.folder, source.text) != (importer.folder, importer.text):
                return source
            found_itself = importer
        return found_itself

    def _candidates(
        self, name: str, importer: Source | None, stamps: list[Stamp]
    ) -> Iterator[Source | None]:
        def file(shown: Path, folder: Path) -> Source | None:
            return self._file(shown / f"{name}.gs", folder / f"{name}.gs", stamps)

        *path, stdlib = self.folders
        is_private = name.startswith("_")
        if is_private and (importer is None or importer.internal):
            yield file(*stdlib)
        may_ask = self._hosted and not (is_private and (STDLIB / f"{name}.gs").exists())
        if importer and importer.folder:
            yield file(Path(importer.name).parent, importer.folder.absolute())
        elif may_ask and importer and (folders := folders_of(importer.name)):
            yield self._given(folders + name, stamps)
        for place in path:
            yield file(*place)
        if may_ask:
            yield self._given(name, stamps)
        yield file(*stdlib)

    def hosted_table(self, name: str, stamps: list[Stamp]) -> bytes | None:
        """The loader's answer to a table's name, which includes its suffix."""
        if self._hosted is None:
            return None
        stamps.append(given := self._hosted.ask(name))
        data = given.answer.text if isinstance(given.answer, Source) else given.answer
        return data.encode(errors="surrogatepass") if isinstance(data, str) else data

    def unsaved(self, path: Path) -> bytes | None:
        """The content that the overlay gives in place of this file's."""
        return self._overlay(path) if self._overlay and path.parent != STDLIB else None

    def _file(self, shown: Path, path: Path, stamps: list[Stamp]) -> Source | None:
        stamps.append(stamp := FileStamp(path))
        is_there = stamp.signature or self.unsaved(path) is not None
        return self._read(shown, stamp) if is_there else None

    def _given(self, name: str, stamps: list[Stamp]) -> Source | None:
        if self._hosted is None:
            return None
        stamps.append(given := self._hosted.ask(name))
        return given.source(self._all_privileged)

    def _read(self, shown: Path, stamp: FileStamp) -> Source:
        path, recent = Path(stamp.path), stamp.is_recent()
        # Room for a byte-order mark and a CR on every line, which do not count.
        most = 2 * self.limits.source_bytes + 4
        if (data := self.unsaved(path)) is None:
            data = read_bytes(shown if not stamp.signature else path, most)
        else:
            recent = False
        if len(data) >= most:
            span = Span(Source("", shown.as_posix()), 0, 0)
            raise ScriptError(breach(self.limits, "source_bytes").at(span))
        stamp.recent_content = data if recent else None
        return self._source(decode(data, shown), shown, path)

    def _source(self, text: str, shown: Path, path: Path) -> Source:
        privileged = self._all_privileged or any(
            path.resolve().is_relative_to(x) for x in self._privileged
        )
        return Source(text, shown.as_posix(), path.parent, privileged=privileged)
