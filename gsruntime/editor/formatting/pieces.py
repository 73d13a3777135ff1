"""A script's tokens, each with its spacing, its comments and its author's line break."""

from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from attrs import Factory, define

from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import Parsed

WIDTH, INDENT = 100, 2


class Join(IntEnum):
    """The places where a line may break, best first."""

    ITEM = 1
    FOR = 2
    IF = 3
    OTHERWISE = 4
    THEN = 5
    OR = 6
    AND = 7
    COMPARISON = 8
    SUM = 9
    PRODUCT = 10
    FIRST_ITEM = 11
    VALUE = 12


_OPERATORS = {
    "||": Join.OR,
    "&&": Join.AND,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), Join.COMPARISON),
    **dict.fromkeys("+-", Join.SUM),
    **dict.fromkeys("*/%", Join.PRODUCT),
}
_OPENERS = ("LPAR", "LSQB", "MAP_OPEN")
_NUMBERS = ("INTEGER", "FLOAT", "DICE")


class Comment(NamedTuple):
    text: str
    space: str


@define
class Piece:
    """A token, or a whole `$"..."`, with the spacing and comments that come before it.

    `space` is what the author typed there, and `lead` is what we print if the line is not broken.
    `owner` is the index of the enclosing bracket, or of the matching one for a closing bracket.
    """

    kind: str
    text: str
    start: int
    end: int
    space: str = ""
    comments: list[Comment] = Factory(list)
    lead: str = " "
    join: Join | None = None
    owner: int | None = None
    closer: int | None = None
    is_closer: bool = False
    is_group: bool = False
    depth: int = 0
    breaks: bool = False
    indent: int = 0

    @property
    def began_line(self) -> bool:
        return "\n" in self.space or any("\n" in text + space for text, space in self.comments)


class Pieces:
    """`all` ends with an empty piece, which holds the last comments."""

    def __init__(self, text: str, parsed: Parsed) -> None:
        self.all = [*_pieces(text, parsed), Piece("END", "", len(text), len(text))]
        self._starts = [piece.start for piece in self.all]
        self._attach_comments(text, parsed.comments)
        self._match_brackets()
        self._space(self._mark_operators(parsed.statements))
        self._keep_breaks()
        self._widths = [0, *accumulate(len(each.lead) + _length(each.text) for each in self.all)]

    def at(self, offset: int) -> int:
        """The index of the first piece at or after the offset."""
        return bisect_left(self._starts, offset)

    def width(self, start: int, end: int) -> int:
        """Of these pieces on one line."""
        return self._widths[end] - self._widths[start] - len(self.all[start].lead)

    def open_up(self, opener: int) -> None:
        """Puts what a bracket holds on lines of its own."""
        self.all[opener + 1].breaks = self.all[self.all[opener].closer or 0].breaks = True

    def _attach_comments(self, text: str, comments: list[n.Word]) -> None:
        ends = [0, *(piece.end for piece in self.all)]
        for comment in comments:
            at = self.at(comment.start)
            if comment.start < ends[at]:  # It is in a hole of some text.
                continue
            space = text[ends[at] : comment.start]
            self.all[at].comments.append(Comment(comment.text.rstrip(), space))
            ends[at] = comment.end
        for piece, end in zip(self.all, ends, strict=False):
            piece.space = text[end : piece.start]

    def _match_brackets(self) -> None:
        unclosed: list[int] = []
        for at, piece in enumerate(self.all):
            piece.owner, piece.depth = unclosed[-1] if unclosed else None, len(unclosed)
            if piece.kind in _OPENERS:
                unclosed.append(at)
            elif unclosed and piece.text in (")", "]", "}"):
                self.all[unclosed.pop()].closer, piece.is_closer = at, True

    def _mark_operators(self, statements: list[n.Statement]) -> set[int]:
        """Gives the indexes of the pieces that the next one touches."""
        touched, outside_text = set(), set(self._starts)
        for node in n.walk(statements):
            if node.start not in outside_text:
                continue
            if isinstance(node, n.Chain):
                for symbol in node.symbols:
                    self.all[self.at(symbol.start)].join = _OPERATORS[symbol.text]
            elif isinstance(node, n.Conditional):
                for test, arm in zip(node.tests, node.arms, strict=True):
                    self.all[self.at(test.end)].join = Join.THEN
                    self.all[self.at(arm.end)].join = Join.OTHERWISE
            elif isinstance(node, n.Prefixed):
                touched.add(self.at(node.start))
            elif isinstance(node, n.Group):
                self.all[self.at(node.start)].is_group = True
            elif isinstance(node, n.Index):
                touched.add(self.at(node.container.end) - 1)
        return touched

    def _space(self, touched: set[int]) -> None:
        for at, (last, piece) in enumerate(pairwise(self.all)):
            text = piece.text
            touches = (
                (at in touched and not last.text == text == "-")
                or last.kind in _OPENERS
                or last.text == "."
                or (last.text == "<" and not last.join)
                or (text in (",", ";", ":", "<", ">") and not piece.join)
                or (text == "." and last.kind not in _NUMBERS)
                or (text == "(" and last.kind == "NAME")
                or (text == "}" and last.text == "{")
                or piece.is_closer
                or piece.kind == "STEP"
            )
            piece.lead = "" if touches else " "
            if piece.comments:
                before = "" if last.kind in _OPENERS else " "
                after = "" if piece.is_closer or text in (",", ";") else " "
                piece.lead = before + " ".join(each.text for each in piece.comments) + after
            if last.kind in _OPENERS and not piece.is_closer:
                piece.join = Join.FIRST_ITEM
            elif piece.owner is not None and not piece.is_closer:
                if last.text in (",", ";") and text != ";":
                    piece.join = Join.ITEM
                elif text in ("for", "if"):
                    piece.join = Join[text.upper()]
            elif last.text == "=" or last.kind == "UPDATE":
                piece.join = Join.VALUE
            if piece.kind == "LPAR" and last.text in ("if", "while", "for"):
                piece.is_group = True

    def _keep_breaks(self) -> None:
        for last, piece in pairwise(self.all):
            if not piece.began_line:
                continue
            if piece.comments or piece.join:
                piece.breaks = True
            elif last.join and Join.OTHERWISE <= last.join <= Join.PRODUCT:
                last.breaks = True
        for at, piece in enumerate(self.all):
            if piece.breaks and piece.owner is not None:
                if piece.is_closer or at == piece.owner + 1 or not self.all[piece.owner].is_group:
                    self.open_up(piece.owner)


def _length(text: str) -> int:
    return len(text.partition("\n")[0])


def _pieces(text: str, parsed: Parsed) -> Iterator[Piece]:
    opened: list[int] = []
    for token in parsed.tokens:
        start, end = token.start_pos, token.end_pos
        if token.type == "TEXT_OPEN":
            opened.append(start)
            continue
        if token.type == "TEXT_CLOSE":
            start = opened.pop()
        if not opened:
            yield Piece(token.type, text[start:end], start, end)
