"""The formatter. It changes only the space between a script's tokens and comments.

`pieces.py` decides how each token is joined to the one before, and `layout.py` arranges them in
lines. The formatter keeps every line break that it would itself make, so formatting twice changes
nothing. The result is parsed again, and refused unless its tokens are the same.
"""

import os
import re
from pathlib import Path

from gsruntime.editor.formatting.layout import line_starts, printed, wrap
from gsruntime.editor.formatting.pieces import Pieces
from gsruntime.language.syntax.parser import Parsed, parse_leniently
from gsruntime.values.errors import InputError, Problem, ScriptError
from gsruntime.values.files import decode, read_bytes, replace_file
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source, Span


def formatted(text: str, name: str = "<script>") -> str:
    """Formats a script, keeping its BOM and line ends. Raises ScriptError if it does not parse."""
    source = Source(text, name)
    before = parse_leniently(source, Limits())
    if before.problems:
        raise ScriptError(*before.problems)
    pieces = Pieces(source.text, before)
    wrap(pieces, line_starts(pieces, before.statements))
    result = printed(pieces)
    after = parse_leniently(Source(result), Limits())
    if after.problems or _content(after) != _content(before):
        is_long = len(result.encode(errors="replace")) > Limits().source_bytes
        why = "make this script too long to run" if is_long else "change this script's meaning"
        message = f"Formatting would {why}, so it is left alone."
        raise ScriptError(Problem("refused", message, Span(source, 0, 0)))
    line_end = re.search(r"\r\n?|\n", text)
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    return bom + result.replace("\n", line_end[0] if line_end else "\n")


def _content(parsed: Parsed) -> object:
    """Returns the tokens and comments, which formatting must not change."""
    comments = [comment.text.rstrip() for comment in parsed.comments]
    return [(token.type, token.value) for token in parsed.tokens], comments


# A BOM and CRLF do not count towards the limit.
MOST_BYTES = 2 * Limits().source_bytes + 4


def formatted_bytes(data: bytes, name: str) -> bytes:
    if len(data) >= MOST_BYTES:
        raise InputError(f"{name} is longer than {Limits().source_bytes:,} bytes.")
    decode(data, name)  # Says where it is not UTF-8, but drops the BOM.
    return formatted(data.decode(), name).encode()


def format_file(path: Path, *, write: bool) -> bool:
    """Returns whether formatting changes the file. If it raises, the file is untouched."""
    before = read_bytes(path, MOST_BYTES)
    after = formatted_bytes(before, str(path))
    if write and after != before:
        # A rename would also replace a read-only file, or a pipe.
        if not path.is_file() or not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: it is not a writable file.")
        try:
            replace_file(path.resolve(), after)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return after != before
