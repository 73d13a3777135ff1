"""A script as it was at a git revision, with the modules and tables of that time.

Git copies the revision's files to a temporary folder, through an index of its own there. So the
repository's work tree and index are never touched.
"""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from gsruntime import InputError, Source
from gsruntime.values.files import TABLE_ENDINGS, decode, read_bytes
from gsruntime.values.text import one_line


def _git(folder: Path, *words: str, index: Path | None = None, given: bytes = b"") -> bytes:
    environment = dict(os.environ) | ({"GIT_INDEX_FILE": str(index)} if index else {})
    command = ["git", "-C", str(folder), "-c", "core.splitIndex=false", *words]
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=environment)
    except OSError as error:
        raise InputError(f"git cannot be run ({error.strerror})") from None
    if done.returncode:
        raise InputError(f"git says: {one_line(done.stderr.decode(errors='replace'))}")
    return done.stdout


def script_at(text: str, script: Path, path: Sequence[str], scratch: Path, most: int) -> Source:
    """`text` is a revision, or REVISION:FILE for a script that had another name then.

    The old files stay in the empty folder `scratch`. The script may have `most` bytes.
    """
    revision, _, old_name = text.partition(":")
    try:
        top = _git(script.absolute().parent, "rev-parse", "--show-toplevel")
        root = Path(os.fsdecode(top).rstrip("\n")).resolve()
        found = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    except InputError as error:
        raise InputError(
            f"--before {text} is not a setting (NAME=VALUE), a script or a git revision ({error})."
        ) from None
    script = Path(old_name) if old_name else script
    home = script.absolute().parent.resolve()
    if not home.is_relative_to(root):
        raise InputError(f"{script} is outside the git repository.")
    places = dict.fromkeys([home, *(Path(folder).resolve() for folder in path)])
    folders = [place.relative_to(root) for place in places if place.is_relative_to(root)]
    copy = scratch / "files"
    _copy_files(root, found.decode().strip(), folders, scratch / "index", copy)
    old = copy / folders[0] / script.name
    if not old.is_file():
        hint = f"If it had another name, write --before {revision}:OLD.gs."
        raise InputError(f"There was no {script} at the revision {revision}. {hint}")
    for folder in folders[1:]:
        _add_path_folder(copy / folder, old.parent, copy)
    name = f"{revision}/{script.name}"
    return Source(decode(read_bytes(old, most), name), name, old.parent)


def _copy_files(root: Path, tree: str, folders: Sequence[Path], index: Path, copy: Path) -> None:
    """Copies every script of the tree, and the tables that are within `folders`."""
    _git(root, "read-tree", tree, index=index)
    names = _git(root, "ls-files", "-z", index=index).split(b"\0")

    def is_needed(file: Path) -> bool:
        is_table = file.suffix.lower() in TABLE_ENDINGS
        return file.suffix == ".gs" or (is_table and any(map(file.is_relative_to, folders)))

    needed = b"".join(name + b"\0" for name in names if is_needed(Path(os.fsdecode(name))))
    _git(root, "checkout-index", "-z", "--stdin", f"--prefix={copy}/", index=index, given=needed)


def _add_path_folder(folder: Path, home: Path, copy: Path) -> None:
    """Copies an old `--path` folder's files to the old script's folder.

    Both versions share one script path, which leads to today's files. A file beside the script is
    found before those. If both folders have a name, we cannot tell which file a script means.
    """
    texts = b"\n".join(file.read_bytes() for file in copy.rglob("*.gs") if file.is_file())
    for file in [file for file in folder.rglob("*") if file.is_file()]:
        inner = file.relative_to(folder)
        if (file.suffix == ".gs" and inner.parent.name) or os.fsencode(file.stem) not in texts:
            continue
        if not (target := home / inner).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        elif target.read_bytes() != file.read_bytes():
            raise InputError(
                f"At that revision, two folders of the script path have a file {inner}. "
                "Rename one, or give --before a copy of the old script."
            )
