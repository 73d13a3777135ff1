"""Formats files in place."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from gsruntime.editor.formatting import formatted
from gsruntime.values.errors import InputError
from gsruntime.values.files import decode, read_bytes
from gsruntime.values.limits import Limits

# A BOM and CRLF do not count towards the limit.
MOST_BYTES = 2 * Limits().source_bytes + 4


def formatted_bytes(data: bytes, name: str) -> bytes:
    if len(data) >= MOST_BYTES:
        raise InputError(f"{name} is longer than {Limits().source_bytes:,} bytes.")
    decode(data, name)  # Says where it is not UTF-8, but drops the BOM.
    return formatted(data.decode(), name).encode()


def format_file(path: Path, *, write: bool) -> bool:
    """Whether formatting changes it. If it raises, the file is as it was."""
    before = read_bytes(path, MOST_BYTES)
    after = formatted_bytes(before, str(path))
    if write and after != before:
        try:
            _replace(path.resolve(), after)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return after != before


def _replace(path: Path, data: bytes) -> None:
    # A rename would also replace a read-only file, or a pipe.
    if not path.is_file() or not os.access(path, os.W_OK):
        raise PermissionError(0, "it is not a writable file")
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".gsr-fmt-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(name, path.stat().st_uid, path.stat().st_gid)
        shutil.copymode(path, name)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)
