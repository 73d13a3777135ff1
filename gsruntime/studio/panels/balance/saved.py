"""Copies the saved version of a game, so that it can be compared with the unsaved edits.

One runtime plays both versions, and it knows a file by its path. So the saved files need other
paths. The copy also lets a `gsr balance compare` command repeat the study once the edits are saved.
"""

import hashlib
import shutil
from pathlib import Path

from attrs import evolve

from gsruntime import GSError, InputError, Runtime, Source
from gsruntime.studio.drafts import state_folder
from gsruntime.studio.snapshot import Snapshot, read_file, real_path
from gsruntime.values.files import replace_file

_MOST_COPIES = 30


def _files_read(snapshot: Snapshot, script: Source | Path) -> set[Path]:
    """The paths at which loading a script looks for its modules and tables on disk."""
    paths: set[Path] = set()

    def note(path: Path) -> None:
        if not path.is_relative_to(_home()):
            real_path(snapshot.root, path)
        paths.add(path)

    snapshot.game(overlay=note)[0].balance.constants(script)
    return paths


def _home() -> Path:
    return state_folder().resolve() / "before"


def copy_saved(snapshot: Snapshot) -> Path | None:
    """Returns the copy's script, or None if none of the game's files has unsaved edits."""
    root, saved = snapshot.root, evolve(snapshot, unsaved={})
    if not snapshot.unsaved:
        return None
    try:
        paths = {snapshot.script, *_files_read(saved, saved.source(saved.script))}
    except GSError as error:
        raise InputError(f"The saved version cannot be compared. {error}") from None
    if not any(real_path(root, path) in snapshot.unsaved for path in paths):
        return None
    found = {path.relative_to(root): read_file(real_path(root, path)) for path in sorted(paths)}
    files = {name: data for name, data in found.items() if data is not None}
    copy = _home() / hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    try:
        for name, data in files.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            if read_file(copy / name) != data:
                replace_file(copy / name, data)
        copy.touch()
        for old in sorted(_home().iterdir(), key=lambda x: x.stat().st_mtime)[:-_MOST_COPIES]:
            shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot copy the saved files to {copy}: {error.strerror}.") from None
    script = copy / snapshot.script.relative_to(root)
    for path in _files_read(saved, script):
        if path.resolve() in snapshot.unsaved:
            raise InputError(f"To compare the edits of {path.name}, put it beside the script.")
    return script


def runtime_for_both(snapshot: Snapshot) -> Runtime:
    """A runtime that reads the game with its unsaved edits, and the copies as they are."""

    def overlay(path: Path) -> bytes | None:
        return None if path.is_relative_to(_home()) else snapshot.overlay(path)

    return snapshot.game(overlay=overlay)[0]
