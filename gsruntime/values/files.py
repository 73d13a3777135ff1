"""Reading the files that people write."""

from pathlib import Path

from gsruntime.values.errors import InputError


def decode(data: bytes, name: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None


def read_bytes(path: Path, most: int) -> bytes:
    """At most `most` bytes, so that a huge or endless file costs nothing."""
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
