"""Finds where to go on after a statement that does not parse.

Its text cannot be trusted to lex, nor its brackets to match, so indentation has the last word: it
ends before the next line that is no deeper than its first. It ends sooner at a `;` outside
brackets, at the `}` of the block around it, or at the `{` of its own block.
"""

import re
from typing import NamedTuple

from gsruntime.values.source import Source

_COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
# An unclosed text runs to its line's end, but leaves the { of a block there.
_TEXT = r'"(?:[^"\\\n]|\\.)*+"|"(?:(?!\{[ \t]*$).)*'
TEXT_OR_COMMENT = re.compile(rf"{_TEXT}|({_COMMENT})", re.MULTILINE)
_PIECE = re.compile(rf"{_TEXT}|{_COMMENT}|[\w$]+|\S", re.MULTILINE)
_BEFORE_A_MAP = frozenset((*"=([,:?+", "return", "in"))
_CONTINUES = frozenset(")]+-*/%&|?:,.<>=")
_HEADS = frozenset(("if", "else", "while", "for"))
_OPENERS = {")": "(", "]": "[", "}": "{"}


class Resumption(NamedTuple):
    """Unless it is `sure`, what follows may still be the broken statement."""

    offset: int
    sure: bool
    at_block: bool = False


def indent_at(source: Source, offset: int) -> int:
    line = source.line(source.position(offset)[0])
    return len(line) - len(line.lstrip())


def unclosed_braces(text: str) -> int:
    """Negative if there are too many `}`."""
    code = TEXT_OR_COMMENT.sub("", text)
    return code.count("{") - code.count("}")


def resumption(source: Source, start: int, mistake: int, in_block: bool) -> Resumption:
    """For the statement that begins at `start`, and goes wrong at `mistake`."""
    text, indent = source.text, indent_at(source, start)
    mistake_line = mistake - source.position(mistake)[1]
    unclosed = dict.fromkeys("([{", 0)
    first, last, end, has_head = "", "", start, False
    for found in _PIECE.finditer(text, start):
        piece, at = found[0], found.start()
        if piece.startswith(("//", "/*")):
            continue
        first, is_past = first or piece, at >= mistake
        has_head |= first != "switch" and (piece == "(" or piece in _HEADS)
        if piece == "{" and has_head and last not in _BEFORE_A_MAP and is_past:
            if last == ")" or text.startswith("\n", found.end()):
                return Resumption(at, True, at_block=True)
        starts_line = at > mistake_line and text.find("\n", end, at) >= 0
        if piece == "}" and not unclosed["{"] and in_block and is_past:
            if not starts_line or indent_at(source, at) != indent or not indent:
                return Resumption(at, starts_line)
        if starts_line and (depth := indent_at(source, at)) <= indent:
            if piece not in _CONTINUES and (piece not in "{}" or depth < indent):
                return Resumption(at, last in (";", "}"))
        if last == ";" and end > mistake and not starts_line and not any(unclosed.values()):
            return Resumption(at, False)
        if piece in unclosed:
            unclosed[piece] += 1
        elif piece in _OPENERS and unclosed[_OPENERS[piece]]:
            unclosed[_OPENERS[piece]] -= 1
        last, end = piece, found.end()
    return Resumption(len(text), False)
