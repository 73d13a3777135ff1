"""A script with the folder's unsaved edits, in a form that a worker process can run."""

import tomllib
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from attrs import frozen

from gsruntime import Character, InputError, Runtime, Source, World
from gsruntime.values.files import decode, read_bytes

MOST_BYTES = 64 << 20


def real_path(root: Path, path: Path) -> Path:
    """Follow `..` and links, and refuse a path that then lies outside the folder."""
    try:
        real = (root / path).resolve()
    except (OSError, RuntimeError, ValueError):
        raise InputError(f"{path.name!r} is not a file in this folder.") from None
    if not real.is_relative_to(root):
        raise InputError(f"{path.name} is outside this folder, or is a link that leads out of it.")
    return real


def read_file(real: Path) -> bytes | None:
    """The file's content, or None if there is no such ordinary file."""
    try:
        if not real.is_file():
            return None
    except OSError as error:
        raise InputError(f"Cannot read {real.name}: {error.strerror}.") from None
    if len(data := read_bytes(real, MOST_BYTES + 1)) > MOST_BYTES:
        raise InputError(f"{real.name} is larger than {MOST_BYTES >> 20} MB.")
    return data


def is_a_world(root: Path, file: Path) -> bool:
    """Whether a TOML file, as it is saved, describes a world."""
    if file.name == "world.toml":
        return True
    try:
        text = (read_file(real_path(root, file)) or b"").decode("utf-8-sig", "replace")
        return bool(tomllib.loads(text).get("characters"))
    except InputError:
        return False
    except (ValueError, RecursionError):
        # A broken world must show its error, and not give way to the sample world.
        return "characters" in text


@frozen
class Snapshot:
    """`unsaved` has the content of each edited file, by its real path. The rest come from disk.

    Two snapshots with the same `revision`, unless it is empty, saw the same files on disk.
    """

    root: Path
    script: Path
    settings: Mapping[str, Any]
    unsaved: Mapping[Path, bytes]
    revision: str = ""

    def game(
        self,
        clock: Callable[[], float] | None = None,
        overlay: Callable[[Path], bytes | None] | None = None,
    ) -> tuple[Runtime, Source, Character]:
        """A runtime on a new world in memory, the script, and the world's first character."""
        script, world = self.source(self.script), self.world()
        path = self._search_path(world)
        runtime = Runtime(world, path=path, clock=clock, overlay=overlay or self.overlay)
        return runtime, script, world.characters()[0]

    def checker(self) -> Runtime:
        """A runtime only for reading scripts. It keeps what it has checked while sliders move."""
        return _checker(self.root, frozenset(self.unsaved.items()), self._search_path(self.world()))

    def _search_path(self, world: World) -> tuple[Path, ...]:
        """As in `gsr run`, the world's folder is searched only if its triggers need that."""
        file, names = self.world_file(), world.trigger_scripts()
        is_needed = file and any((file.parent / f"{x}.gs").exists() for x in names)
        return (file.parent,) if file and is_needed else ()

    def source(self, path: Path) -> Source:
        """Any script of the folder, with its unsaved text."""
        path, real = self.root / path, real_path(self.root, path)
        data = self.unsaved[real] if real in self.unsaved else read_file(real)
        if data is None:
            raise InputError(f"{path.name} is not in this folder. It may have been deleted.")
        name = (path if path.is_relative_to(self.root) else real).relative_to(self.root).as_posix()
        return Source(decode(data, name), name, path.parent)

    def world(self) -> World:
        file = self.world_file()
        if file is None:
            return World().load_sample()
        unsaved = self.overlay(file)
        text = None if unsaved is None else decode(unsaved, file.name)
        if not (world := World().load(file, text=text)).characters():
            raise InputError(f"{file.name} has no characters. Add one, such as [characters.Ada].")
        return world

    def world_file(self) -> Path | None:
        """The nearest TOML file that describes a world, beside the script or in a folder above."""
        for folder in real_path(self.root, self.script).parents:
            if folder.is_relative_to(self.root):
                files = sorted(folder.glob("*.toml"), key=lambda x: (x.name != "world.toml", x))
                if found := next((x for x in files if is_a_world(self.root, x)), None):
                    return found
        return None

    def overlay(self, path: Path) -> bytes | None:
        return self.unsaved.get(real_path(self.root, path))


@lru_cache(1)
def _checker(root: Path, unsaved: frozenset[tuple[Path, bytes]], path: tuple[Path, ...]) -> Runtime:
    return Runtime(World(), path=path, overlay=Snapshot(root, root, {}, dict(unsaved)).overlay)
