"""Reading files: those that people write, and the grammars of the two parsers."""

import os
import sys
import zlib
from pathlib import Path
from typing import Any

import lark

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
