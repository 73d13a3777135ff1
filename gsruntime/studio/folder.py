"""The game's folder, with its unsaved edits. All of a server's pages share one `Folder`.

Files on disk are the truth. An edit makes a draft, which remembers the content that it started
from. If the file has other content by the time of saving, the two conflict, and the user chooses.
"""

import asyncio
import codecs
import logging
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from gsruntime import InputError, edit_table
from gsruntime.studio.drafts import Draft, DraftStore, digest, state_folder
from gsruntime.studio.snapshot import Snapshot, is_a_world, read_file, real_path
from gsruntime.values.files import TABLE_ENDINGS, decode, replace_file

Status = Literal["saved", "unsaved", "conflict", "deleted"]

_LISTED = (".gs", *TABLE_ENDINGS)
_OPENED = (*_LISTED, ".toml")
_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")
_MOST_FOLDERS = 2000
_POLL_SECONDS = 0.2
_LINE_END = re.compile(r"\r\n?|\n")

_log = logging.getLogger(__name__)


class Conflict(InputError):
    """The file was also changed elsewhere. Nothing has been overwritten."""


class Folder:
    """A path is absolute, or starts at `root`. One that leads outside raises InputError."""

    def __init__(self, root: Path, state: Path | None = None) -> None:
        self.root = root.resolve()
        if not self.root.is_dir():
            raise InputError(f"{root} is not a folder.")
        try:
            self._state = state or state_folder()
            self._store = DraftStore(self.root, self._state)
        except OSError as error:
            place = f"{error.filename}: {error.strerror}"
            raise InputError(f"Cannot keep unsaved text in {place}.") from None
        self._drafts = self._store.load()
        # What each file held when it was last given out, which is what an edit starts from.
        self._shown: dict[Path, bytes | None] = {}
        # It counts the changes to what scripts would read. Saving an edit is not one.
        self.version = 0
        self._listeners: list[Callable[[Path], object]] = []
        self._signatures = self._scan()
        for path in [*self._drafts]:
            self._drop_if_saved(path)

    def files(self) -> list[Path]:
        """The scripts, tables and worlds, including deleted ones that have unsaved text."""
        on_disk = (x for x, mark in self._signatures.items() if _is_listed(self.root, x, mark))
        return sorted({*on_disk, *self._drafts})

    def data(self, path: Path) -> bytes:
        """The file's content, with its unsaved edits."""
        if draft := self._drafts.get(real := self._real(path)):
            return draft.data
        if (data := read_file(real)) is None:
            raise InputError(f"{path.name} is not in this folder. It may have been deleted.")
        self._shown[real] = data
        return data

    def text(self, path: Path) -> str:
        """The same as text, with plain line ends and no byte-order mark."""
        return _plain(self.data(path), path)

    def refuse_outside(self, path: Path) -> None:
        real_path(self.root, path)

    def is_unsaved(self, path: Path) -> bool:
        with suppress(InputError):
            return bool(self._drafts) and self._real(path) in self._drafts
        return False

    def status(self, path: Path) -> Status:
        disk, draft = read_file(real := self._real(path)), self._drafts.get(real)
        if disk is None:
            return "deleted"
        if draft is None or draft.data == disk:
            return "saved"
        return "unsaved" if draft.base == digest(disk) else "conflict"

    def edit(self, path: Path, text: str, *, seen: str | None = None) -> None:
        """Make this the file's unsaved text. `seen` is the text that the user changed into it.

        If another page has changed the text since `seen`, both changes are kept. Conflict is raised
        if they touch the same characters.
        """
        real = self._real(path)
        if real not in self._shown:
            self._shown[real] = read_file(real)
        draft = self._drafts.get(real)
        before = draft.data if draft else self._shown[real] or b""
        text = _LINE_END.sub("\n", text)
        if seen is not None:
            text = _merged(seen, text, _plain(before, path), path)
        self._change(path, _encoded(text, before))

    def edit_cells(self, path: Path, changes: Mapping[Any, Any]) -> None:
        """Change cells of a table as `edit_table` does, but leave them unsaved."""
        data = self.data(path)
        with TemporaryDirectory(dir=self._state) as scratch:
            copy = Path(scratch, path.name)
            copy.write_bytes(data)
            try:
                edit_table(copy, changes)
            except InputError as error:
                raise InputError(str(error).replace(str(copy), path.name)) from None
            self._change(path, copy.read_bytes())

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Write the unsaved edits. Without `overwrite`, a conflict raises Conflict."""
        if not (draft := self._drafts.get(real := self._real(path))):
            return
        if not overwrite and self.status(path) == "conflict":
            raise Conflict(f"{path.name} has also changed on disk. Choose which version to keep.")
        if real.exists() and not (real.is_file() and os.access(real, os.W_OK)):
            raise InputError(f"Cannot save {path.name}: it is read-only, or is not a file.")
        is_new = not real.exists()
        try:
            real.parent.mkdir(parents=True, exist_ok=True)
            replace_file(real, draft.data)
        except OSError as error:
            raise InputError(f"Cannot save {path.name}: {error.strerror}.") from None
        self._shown[real], self._signatures[real] = draft.data, _signature(real)
        self._keep(real, None)
        self._tell(self.root / path, is_change=is_new)

    def restore(self, path: Path) -> None:
        """Write a deleted file again, as it was last shown."""
        data = self._shown.get(real := self._real(path))
        if data is not None and real not in self._drafts:
            self._keep(real, Draft(data, digest(None)))
        self.save(path)

    def discard(self, path: Path) -> None:
        """Forget the unsaved edits, and go back to the file on disk."""
        self._keep(real := self._real(path), None)
        self._shown.pop(real, None)
        self._tell(self.root / path)

    def create(self, path: Path, text: str) -> None:
        if (real := self._real(path)) in self._drafts or real.exists():
            raise InputError(f"There is already a {path.name}.")
        try:
            with real.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"Cannot make {path.name}: {error.strerror}.") from None
        self.rescan()

    def snapshot(self, script: Path, settings: Mapping[str, Any] | None = None) -> Snapshot:
        unsaved = {path: draft.data for path, draft in self._drafts.items()}
        return Snapshot(self.root, self.root / script, dict(settings or {}), unsaved)

    def listen(self, callback: Callable[[Path], object]) -> Callable[[], None]:
        """Call back with each file that is edited, saved or changed on disk. Returns the undo."""
        self._listeners.append(callback)

        def stop() -> None:
            with suppress(ValueError):
                self._listeners.remove(callback)

        return stop

    async def watch(self) -> None:
        """Notice changes on disk until cancelled.

        It polls, which also works on network drives and sees no folder that a link leads to.
        """
        loop = asyncio.get_running_loop()
        while True:
            before, started = dict(self._signatures), loop.time()
            found = await asyncio.to_thread(self._scan)
            if before == self._signatures:
                self._notice(found)
            await asyncio.sleep(max(_POLL_SECONDS, 10 * (loop.time() - started)))

    def rescan(self) -> None:
        self._notice(self._scan())

    def _notice(self, found: dict[Path, object]) -> None:
        before, self._signatures = self._signatures, found
        for path in sorted({*before, *found}):
            if before.get(path) != found.get(path):
                self._drop_if_saved(path)
                self._tell(path)

    def _scan(self) -> dict[Path, object]:
        found, folders = {}, [self.root]
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name.startswith(".") or entry.name in _SKIPPED_FOLDERS:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        if len(folders) < _MOST_FOLDERS:
                            folders.append(folder / entry.name)
                    elif entry.name.lower().endswith(_OPENED):
                        with suppress(InputError, OSError):
                            path = folder / entry.name
                            if entry.is_file() and (not entry.is_symlink() or self._real(path)):
                                found[path] = _signature(path)
        return found

    def _real(self, path: Path) -> Path:
        real = real_path(self.root, path)
        if real.suffix.lower() not in _OPENED:
            raise InputError(f"{path.name} is not a script or a table.")
        return real

    def _change(self, path: Path, data: bytes) -> None:
        draft, disk = self._drafts.get(real := self._real(path)), read_file(real)
        before = draft.data if draft else self._shown.get(real)
        if data != before:
            base = draft.base if draft else digest(before)
            self._keep(real, None if data == disk else Draft(data, base))
            if data == disk:
                self._shown[real] = disk
            self._tell(self.root / path)

    def _drop_if_saved(self, path: Path) -> None:
        with suppress(InputError):
            if (draft := self._drafts.get(path)) and draft.data == read_file(self._real(path)):
                self._shown[path] = draft.data
                self._keep(path, None)

    def _keep(self, real: Path, draft: Draft | None) -> None:
        if draft:
            self._drafts[real] = draft
        else:
            self._drafts.pop(real, None)
        try:
            self._store.put(real, draft)
        except OSError as error:
            _log.warning("Unsaved text of %s will not outlast a restart: %s", real.name, error)

    def _tell(self, path: Path, *, is_change: bool = True) -> None:
        self.version += is_change
        for callback in [*self._listeners]:
            try:
                callback(path)
            except Exception:
                # One broken page must not keep the others from hearing of the change.
                _log.exception("A page failed to show a change to %s", path.name)


@lru_cache(maxsize=10_000)
def _is_listed(root: Path, path: Path, _signature: object) -> bool:
    """The signature is given so that a file is read again when it has changed."""
    return path.suffix.lower() in _LISTED or is_a_world(root, path)


def _signature(path: Path) -> object:
    status = path.stat()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _plain(data: bytes, path: Path) -> str:
    return _LINE_END.sub("\n", decode(data, path.name))


def _encoded(text: str, before: bytes) -> bytes:
    """Encode text like `before`. Unchanged lines keep their ends, and others get the usual one."""
    old = before.decode("utf-8-sig", "replace")
    old_ends, lines = _LINE_END.findall(old), text.split("\n")
    ends = [max(sorted(set(old_ends)), key=old_ends.count, default="\n")] * (len(lines) - 1)
    if len(set(old_ends)) > 1:
        matcher = SequenceMatcher(None, _LINE_END.split(old)[:-1], lines[:-1])
        for was, now, count in matcher.get_matching_blocks():
            ends[now : now + count] = old_ends[was : was + count]
    text = "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))
    return text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8", "replace")


def _merged(seen: str, mine: str, theirs: str, path: Path) -> str:
    if theirs in (seen, mine):
        return mine
    if mine == seen:
        return theirs
    first, second = sorted([_difference(seen, mine), _difference(seen, theirs)])
    if first[1] > second[0]:
        raise Conflict(f"The same part of {path.name} has also been changed elsewhere.")
    return seen[: first[0]] + first[2] + seen[first[1] : second[0]] + second[2] + seen[second[1] :]


def _difference(old: str, new: str) -> tuple[int, int, str]:
    """The start and end of the part of `old` that changed, and what replaced it."""
    start = _shared_length(old, new)
    tail = _shared_length(old[start:][::-1], new[start:][::-1])
    return start, len(old) - tail, new[start : len(new) - tail]


def _shared_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (x, y) in pairs if x != y), min(len(one), len(other)))
