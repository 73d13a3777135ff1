"""Works out where the cursor is from the words before it, since half-typed code seldom parses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from gsruntime.language.syntax.mistakes import KEYWORDS

PieceKind = Literal["name", "number", "string", "open_string", "comment", "template", "mark"]

_PIECE = re.compile(
    r"""(?P<comment>//[^\n]*|/\*[\s\S]*?(?:\*/|\Z))
    |(?P<template>\$")
    |(?P<name>(?:[^\W\d]|\$)[\w$]*)
    |(?P<number>\d[\w.]*)
    |(?P<string>"(?:[^"\\\n]|\\.)*+")
    |(?P<open_string>"[^\n]*)
    |(?P<mark>[=!<>]=|\S)""",
    re.VERBOSE,
)
_TEMPLATE_TEXT = re.compile(r'(?:[^"\\\n{]|\\.?|\{\{)*+')
_OPENERS = {")": "(", "]": "[", "}": "{"}
# Bounds each look backwards, so that no text takes time in the square of its length.
_FURTHEST_BACK = 200


class Piece(NamedTuple):
    kind: PieceKind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_name(self) -> bool:
        return self.kind == "name" and self.text not in KEYWORDS


def pieces_of(text: str) -> Iterator[Piece]:
    """Splits the text into words and signs. Of a `$"..."`, only the code in braces is kept."""
    at, holes = 0, list[int]()
    while found := _PIECE.search(text, at):
        piece, at = Piece(cast(PieceKind, found.lastgroup), found[0], found.start()), found.end()
        yield piece
        in_text = piece.kind == "template"
        if piece.text == ";":
            holes.clear()
        elif holes and piece.text in ("{", "}"):
            holes[-1] += 1 if piece.text == "{" else -1
            if in_text := holes[-1] < 0:
                holes.pop()
        if in_text and (run := _TEMPLATE_TEXT.match(text, at)):
            at, mark = run.end() + 1, text[run.end() : run.end() + 1]
            if mark == "{":
                holes.append(0)
                yield Piece("mark", mark, run.end())
            elif mark == '"':
                yield Piece("string", mark, run.end())
            else:
                yield Piece("open_string", text[run.start() - 1 : run.end()], run.start() - 1)


@dataclass
class Bracket:
    """A bracket that is still open at the cursor.

    `at` is its index among the pieces, and `item` is the index of the piece after its last comma.
    `callee` is the name before a `(`, with any module.
    """

    mark: str
    at: int
    item: int
    callee: tuple[str, ...] = ()
    labels: list[str | None] = field(default_factory=lambda: [None])


def _callee(pieces: Sequence[Piece], at: int) -> tuple[str, ...]:
    if at < 1 or not pieces[at - 1].is_name:
        return ()
    has_module = at > 2 and pieces[at - 2].text == "."
    return (pieces[at - 3].text, pieces[at - 1].text) if has_module else (pieces[at - 1].text,)


def _type_start(pieces: Sequence[Piece], last: int) -> int | None:
    """Where a type that ends with this piece starts."""
    at = last
    while at > 0 and pieces[at].text == ">" and last - at < _FURTHEST_BACK:
        at -= 1
    if at < 0 or not pieces[at].is_name:
        return None
    depth = last - at
    if at > 1 and pieces[at - 1].text == ".":
        at -= 2
    for _ in range(depth):
        if at < 2 or pieces[at - 1].text != "<":
            return None
        at -= 2
    return at


class Cursor:
    """A position in a text. `typed` is the unfinished name or string there, after all `pieces`."""

    def __init__(self, text: str, offset: int) -> None:
        self.text, self.offset = text, offset
        pieces = list(pieces_of(text[:offset]))
        last = pieces[-1] if pieces and pieces[-1].end == offset else Piece("mark", "", offset)
        is_closed = last.text.startswith("/*") and last.text[2:].endswith("*/")
        self.in_string = last.kind == "open_string"
        self.has_no_names = last.kind == "number" or (last.kind == "comment" and not is_closed)
        self.typed = last.text[1:] if self.in_string else last.text if last.kind == "name" else ""
        self.start = offset - len(self.typed)
        if self.in_string or last.kind == "name":
            pieces.pop()
        self.pieces = [piece for piece in pieces if piece.kind != "comment"]
        self.previous = self.pieces[-1].text if self.pieces else ""
        self.brackets = self._open_brackets()

    def _open_brackets(self) -> list[Bracket]:
        pieces, stack = self.pieces, list[Bracket]()
        for at, (_, text, _) in enumerate(pieces):
            if text in ("(", "[", "{"):
                stack.append(Bracket(text, at, at + 1, _callee(pieces, at) if text == "(" else ()))
            elif not stack:
                continue
            elif text in _OPENERS:
                while text == "}" and stack and stack[-1].mark != "{":
                    stack.pop()
                if stack and stack[-1].mark == _OPENERS[text]:
                    stack.pop()
            elif text == ";":
                while stack and stack[-1].mark != "{" and pieces[stack[-1].at - 1].text != "for":
                    stack.pop()
            elif text == ",":
                stack[-1].item = at + 1
                stack[-1].labels.append(None)
            elif text == ":" and at == stack[-1].item + 1 and pieces[at - 1].is_name:
                stack[-1].labels[-1] = pieces[at - 1].text
        return stack

    @property
    def call(self) -> Bracket | None:
        """The innermost call that the cursor is in."""
        return next((each for each in reversed(self.brackets) if each.callee), None)

    def starts_argument(self, call: Bracket) -> bool:
        return call.item + (2 if call.labels[-1] else 0) == len(self.pieces)

    def owner(self) -> str:
        """The name, with its calls, indexes and fields, that ends at the `.` before the cursor."""
        pieces, depth = self.pieces, 0
        last = len(pieces) - 1
        for at in range(last - 1, max(last - _FURTHEST_BACK, -1), -1):
            piece, before = pieces[at], pieces[at - 1] if at else Piece("mark", ";", 0)
            depth += (piece.text in _OPENERS) - (piece.text in _OPENERS.values())
            if depth > 0 or piece.text == "." or before.text == ".":
                continue
            if depth < 0 or not (piece.is_name or piece.text in _OPENERS.values()):
                break
            goes_on = before.is_name or (piece.text == "[" and before.text in _OPENERS)
            if piece.is_name or not goes_on:
                return self.text[piece.start : pieces[last].start].strip()
        return ""

    def declarations(self) -> tuple[dict[str, str], bool]:
        """Returns each variable's declared type, and whether the cursor is in a function."""
        pieces = [piece for piece in pieces_of(self.text) if piece.kind != "comment"]
        top_level: dict[str, str] = {}
        found, depth = top_level, 0
        for at, piece in enumerate(pieces):
            depth = max(0, depth + (piece.text == "{") - (piece.text == "}"))
            if piece.text == "}" and not depth and found is not top_level:
                if piece.start >= self.offset:
                    return found, True
                found = top_level
            following = pieces[at + 1].text if at + 1 < len(pieces) else ""
            if not piece.is_name or following not in ("=", "in", ",", ")", "(", "{"):
                continue
            start = _type_start(pieces, at - 1)
            if start is None or "\n" in self.text[pieces[at - 1].end : piece.start]:
                continue
            if following in ("(", "{"):
                if not depth and found is top_level:
                    if piece.start >= self.offset:
                        break
                    found = {}
            elif not start or pieces[start - 1].text != "const":
                kind = "".join(each.text for each in pieces[start:at])
                # A comprehension names its item after the value that uses it.
                if piece.start < self.start or (piece.text not in found and following == "in"):
                    found[piece.text] = kind
        return found, found is not top_level
