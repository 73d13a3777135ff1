"""Unsaved edits, kept in the user's own state folder so that they outlast the server."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from gsruntime.values.files import replace_file


class Draft(NamedTuple):
    """An edited file's content. `base` is the digest of the file that the edits started from."""

    data: bytes
    base: str


def digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def state_folder() -> Path:
    folder = platformdirs.user_state_path("gsruntime", appauthor=False) / "studio"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class DraftStore:
    """Each draft is a file: a line of JSON with the name and the base, and then the content."""

    def __init__(self, root: Path, state: Path) -> None:
        self._root, self._folder = root, state / digest(os.fsencode(root))[:32]
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def load(self) -> dict[Path, Draft]:
        drafts = {}
        for file in self._folder.glob("*.draft"):
            with suppress(OSError, ValueError):
                head, data = file.read_bytes().split(b"\n", 1)
                name, base = json.loads(head)
                drafts[self._root / name] = Draft(data, base)
        return drafts

    def put(self, path: Path, draft: Draft | None) -> None:
        file = self._folder / f"{digest(os.fsencode(path))[:32]}.draft"
        if draft is None:
            file.unlink(missing_ok=True)
        else:
            head = json.dumps([path.relative_to(self._root).as_posix(), draft.base])
            # This runs at each keystroke, so it does not wait for the disk.
            replace_file(file, head.encode() + b"\n" + draft.data, mode=0o600, flush=False)
