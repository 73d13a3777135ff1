"""Lays a script out in the one style. Only the space between tokens and comments ever changes.

`pieces` says how each token joins the one before. `statements` chooses where statements start
lines, `wrapping` breaks the lines within them, and `printing` adds comments and aligns tables.
Every break that is made is one that would be kept, so formatting twice changes nothing.
"""

import re

from gsruntime.editor.formatting.pieces import Pieces
from gsruntime.editor.formatting.printing import printed
from gsruntime.editor.formatting.statements import line_starts
from gsruntime.editor.formatting.wrapping import wrap
from gsruntime.language.syntax.parser import Parsed, parse_leniently
from gsruntime.values.errors import Problem, ScriptError
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source, Span


def formatted(text: str, name: str = "<script>") -> str:
    """Keeps a BOM, and the first line's kind of end. Raises ScriptError if it does not parse."""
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
    """The same tokens make the same tree."""
    comments = [comment.text.rstrip() for comment in parsed.comments]
    return [(token.type, token.value) for token in parsed.tokens], comments
