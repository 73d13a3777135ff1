"""The scripts that an editor sees: its open texts, over the files on disk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gsruntime.language.loading.finder import STDLIB, FileStamp, ScriptFinder, Stamp
from gsruntime.values.errors import InputError
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source

_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def absolute(path: Path) -> Path:
    """Links are not followed, so that the editor knows the paths that it gets back."""
    return Path(os.path.abspath(path))


def path_of(source: Source) -> Path:
    return (source.folder or Path()) / source.name.rpartition("/")[2]


def is_standard(source: Source) -> bool:
    return source.folder == STDLIB


def _shown(path: Path) -> Path:
    return Path("stdlib", path.name) if path.parent == STDLIB else path


class Files(ScriptFinder):
    """A file has one name however it is reached, so that its `Source`s are equal."""

    def __init__(
        self, path: Sequence[Path], limits: Limits, privileged: Sequence[Path] | bool
    ) -> None:
        super().__init__(map(absolute, path), limits, privileged)
        self.open: dict[Path, Source] = {}
        self._on_disk: dict[Path, tuple[FileStamp, Source]] = {}

    def update(self, path: Path, text: str) -> None:
        self.open[path] = self._source(text, _shown(path), path)

    def source(self, path: Path) -> Source:
        if source := self._file(path, path, []):
            return source
        raise InputError(f"There is no file {path}.")

    def _file(self, shown: Path, path: Path, stamps: list[Stamp]) -> Source | None:
        if path in self.open:
            return self.open[path]
        if path not in self._on_disk or not self._on_disk[path][0].holds():
            self._on_disk.pop(path, None)
            if not (stamp := FileStamp(path)).signature or not path.is_file():
                return None
            self._on_disk[path] = stamp, self._read(_shown(path), stamp)
        return self._on_disk[path][1]

    def beside(self, folder: Path) -> list[Path]:
        return sorted({*folder.glob("*.gs"), *(x for x in self.open if x.parent == folder)})

    def under(self, roots: Iterable[Path]) -> Iterator[Path]:
        for root in roots:
            for folder, inner, names in os.walk(root):
                inner[:] = sorted(x for x in inner if x[0] != "." and x not in _NOT_SEARCHED)
                yield from (Path(folder, name) for name in sorted(names) if name.endswith(".gs"))
