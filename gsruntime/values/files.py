"""Reads and replaces the files that people write, and loads the grammars of the two parsers."""

import os
import stat
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import lark

from gsruntime.values.errors import InputError

WORKBOOK_ENDINGS = (".xlsx", ".ods")
TABLE_ENDINGS = (".csv", ".tsv", *WORKBOOK_ENDINGS, ".json")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_ENDINGS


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


def replace_file(path: Path, data: bytes, *, mode: int = 0o666, flush: bool = True) -> None:
    """Writes beside the file and then renames, so that a crash cannot leave half of it.

    A file that exists keeps its permissions and, if it can, its owner. A new one gets `mode`.
    """
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                old = path.stat()
                if hasattr(os, "chown"):
                    with suppress(OSError):
                        os.chown(temporary, old.st_uid, old.st_gid)
                temporary.chmod(stat.S_IMODE(old.st_mode))
            file.write(data)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def load_grammar(path: Path, **options: Any) -> lark.Lark:
    """Builds an LALR parser, and caches its tables in the user's own cache folder."""
    grammar = path.read_text(encoding="utf-8")
    # Two installed versions would otherwise rebuild each other's tables at every start.
    cache = _cache_file(f"{path.stem}-{zlib.crc32(grammar.encode()):x}")
    return lark.Lark(grammar, parser="lalr", cache=cache, **options)


def _cache_file(name: str) -> str | bool:
    # lark's default is a pickle in the shared temporary folder, which any user could replace.
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gsruntime"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return False
    return str(folder / f"{name}-{lark.__version__}-{sys.implementation.cache_tag}.tables")
