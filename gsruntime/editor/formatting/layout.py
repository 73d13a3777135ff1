"""Arranges a script's pieces in lines, in three steps.

`line_starts` chooses the statements that start a line, and their indents. `wrap` breaks each line
that is too long at its outermost and loosest operators or commas, and then looks at the parts
again. `printed` adds comments and blank lines. Where the author has padded a table's rows or
neighbouring comments into columns, it lines those columns up exactly.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from attrs import define

from gsruntime.editor.formatting.pieces import INDENT, WIDTH, Join, Piece, Pieces
from gsruntime.language.syntax import nodes as n

_SIMPLE = (n.Declare, n.Assign, n.Evaluate)


def line_starts(pieces: Pieces, statements: list[n.Statement]) -> dict[int, int]:
    """Returns the indent of each piece that starts a statement's line, by its index."""
    layout = _Layout(pieces)
    layout.sequence(statements, 0)
    layout.start(len(pieces.all) - 1, 0)
    return layout.starts


class _Layout:
    def __init__(self, pieces: Pieces) -> None:
        self.pieces = pieces
        self.starts: dict[int, int] = {}
        self.latest = 0

    def start(self, at: int, indent: int) -> None:
        self.starts[at], self.latest = indent, at

    def end_of(self, node: n.Node) -> int:
        """The index after its last piece, which may be a `;` that the node leaves out."""
        while isinstance(node, n.If | n.Loop | n.ForEach):
            node = (node.otherwise or node.arms[-1]) if isinstance(node, n.If) else node.body
        return self.pieces.at(node.end) + (type(node) in _SIMPLE)

    def fits(self, end: int) -> bool:
        """Whether the line that was started last can go on to there."""
        if self.starts[self.latest] + self.pieces.width(self.latest, end) > WIDTH:
            return False
        return not any(piece.breaks for piece in self.pieces.all[self.latest + 1 : end])

    def sequence(self, statements: Sequence[n.Statement], indent: int) -> None:
        ends, done = {self.end_of(statement) for statement in statements}, 0
        for statement in statements:
            at = self.pieces.at(statement.start)
            if at >= done:
                self.start(at, indent)
                # A comment at a line's end speaks of that whole line, so it stays one.
                end = self.authors_line_end()
                if end in ends and self.ends_in_comment(end) and self.fits(end):
                    done = end
                else:
                    self.statement(statement, indent)

    def authors_line_end(self) -> int:
        last = min(self.latest + WIDTH + 1, len(self.pieces.all) - 1)
        began = (at for at in range(self.latest + 1, last) if self.pieces.all[at].began_line)
        return next(began, last)

    def ends_in_comment(self, end: int) -> bool:
        first = self.pieces.all[end].comments[:1]
        return any(text.startswith("//") and "\n" not in space for text, space in first)

    def statement(self, node: n.Statement, indent: int) -> None:
        if isinstance(node, n.Block):
            self.sequence(node.body, indent + INDENT)
            closer = self.pieces.at(node.end) - 1
            if node.body or self.pieces.all[closer].breaks:
                self.start(closer, indent)
        elif isinstance(node, n.If):
            arms = [*node.arms, node.otherwise] if node.otherwise else node.arms
            for arm in arms:
                self.body(arm, indent)
                if arm is not arms[-1] and not isinstance(arm, n.Block):
                    self.start(self.end_of(arm), indent)
        elif isinstance(node, n.Loop | n.ForEach | n.Function):
            self.body(node.body, indent)
        elif isinstance(node, n.Record):
            self.record(node, indent)

    def body(self, node: n.Statement, indent: int) -> None:
        if isinstance(node, n.Block):
            self.statement(node, indent)
        elif not (_is_short(node) and self.fits(self.end_of(node))):
            self.start(self.pieces.at(node.start), indent + INDENT)
            self.statement(node, indent + INDENT)

    def record(self, node: n.Record, indent: int) -> None:
        end = self.end_of(node)
        if self.authors_line_end() >= end and self.fits(end):
            return
        for field in node.parameters:
            self.start(self.pieces.at(field.start), indent + INDENT)
        closer = end - 1 - (self.pieces.all[end - 1].text == ";")
        if node.parameters or self.pieces.all[closer].breaks:
            self.start(closer, indent)


def _is_short(node: n.Statement) -> bool:
    """Whether it has neither a block nor an else."""
    if isinstance(node, n.If):
        return len(node.arms) == 1 and not node.otherwise and _is_short(node.arms[0])
    if isinstance(node, n.Loop | n.ForEach):
        return _is_short(node.body)
    return not isinstance(node, n.Block | n.Function | n.Record)


_SHORT = 20
_ALL_OR_NONE = (Join.FOR, Join.IF, Join.OTHERWISE, Join.THEN)


def wrap(pieces: Pieces, starts: dict[int, int]) -> None:
    """Sets each piece's `breaks`, and its `indent` to that of its line."""
    for at in starts:
        pieces.all[at].breaks = True
    for start, end in pairwise(starts):
        _Statement(pieces, start, starts[start]).wrap(end)


class _Statement:
    def __init__(self, pieces: Pieces, first: int, indent: int) -> None:
        self.pieces, self.all, self.first, self.indent = pieces, pieces.all, first, indent

    def wrap(self, stop: int) -> None:
        start = self.first
        while start < stop:
            end = next(at for at in range(start + 1, stop + 1) if self.all[at].breaks)
            indent = self.indent_of(start)
            for piece in self.all[start:end]:
                piece.indent = indent
            if self.fits(indent, start, end) or not self.split(start, end):
                start = end

    def fits(self, indent: int, start: int, end: int) -> bool:
        return indent + self.pieces.width(start, end) <= WIDTH

    def indent_of(self, at: int) -> int:
        piece = self.all[at]
        if piece.owner is None:
            is_level = at == self.first or piece.kind in ("LBRACE", "ELSE")
            return self.indent + (0 if is_level else INDENT)
        opener = self.all[piece.owner]
        if piece.is_closer:
            return opener.indent
        if self.all[piece.owner + 1].breaks:
            is_item = piece.join in (Join.FIRST_ITEM, Join.ITEM, Join.FOR, Join.IF)
            is_deeper = not (is_item or opener.is_group)
        else:
            # A head's later lines must not look like its body.
            is_deeper = self.all[piece.owner - 1].text in ("if", "while", "for")
        return opener.indent + INDENT * (1 + is_deeper)

    def split(self, start: int, end: int) -> bool:
        """Whether the line could be broken."""
        ranks = {at: rank for at in range(start + 1, end) if (rank := self.rank(at, end))}
        if not ranks:
            return False
        best = min(ranks.values())
        places, join = [at for at in ranks if ranks[at] == best], best[1]
        if join == Join.FIRST_ITEM:
            widest = max((at - 1 for at in places), key=lambda at: self.extent(at, end))
            self.pieces.open_up(self.last_literal(widest, start, end))
            return True
        if join == Join.OTHERWISE and len(places) == 1:
            places += [at for at in ranks if ranks[at] == (best[0], Join.THEN)]
        is_long = self.pieces.width(start, end) > _SHORT * (len(places) + 1)
        if join not in _ALL_OR_NONE and not (join == Join.ITEM and is_long):
            places = self.filled(places, start, end)
        for at in places:
            self.all[at].breaks = True
        return True

    def rank(self, at: int, end: int) -> tuple[int, Join] | None:
        piece = self.all[at]
        if piece.join is None:
            return None
        if piece.join == Join.VALUE:
            return (0, Join.VALUE) if self.fits(self.indent_of(at), at, end) else None
        if piece.owner is None:
            return 0, piece.join
        is_group = self.all[piece.owner].is_group
        if piece.join == Join.FIRST_ITEM:
            is_index = self.all[piece.owner].text == "[" and self.extent(piece.owner, end) < _SHORT
            return None if is_group or is_index else (piece.depth - 1, piece.join)
        return (piece.depth, piece.join) if is_group or self.all[piece.owner + 1].breaks else None

    def extent(self, opener: int, end: int) -> int:
        return self.pieces.width(opener, min(self.all[opener].closer or end, end))

    def last_literal(self, opener: int, start: int, end: int) -> int:
        """A List or Map that ends a call's arguments, after little else, opens in its place."""
        last = self.all[(self.all[opener].closer or 0) - 1]
        inner = last.owner
        if self.all[opener].text != "(" or not last.is_closer or last.text == ")" or not inner:
            return opener
        is_argument = self.all[inner].join in (Join.ITEM, Join.FIRST_ITEM) and inner + 1 < end
        if is_argument and self.pieces.width(opener, inner) < _SHORT:
            if self.fits(self.all[start].indent, start, inner + 1):
                return inner if self.all[inner + 1].join else opener
        return opener

    def filled(self, places: list[int], start: int, end: int) -> list[int]:
        """Chooses the `places` at which to break, so that each line is as full as possible."""
        chosen, indent = [], self.all[start].indent
        for at, following in pairwise([*places, end]):
            if not self.fits(indent, start, following):
                chosen.append(at)
                start, indent = at, self.indent_of(at)
        return chosen


@define
class _Line:
    """A line of output. If it is a row in brackets, `table` is the index of the opening one."""

    cells: list[str]
    table: int | None = None
    comment: str = ""
    columns: int = 0
    comment_is_padded: bool = False


def printed(pieces: Pieces) -> str:
    lines = _lines(pieces.all)
    tables = defaultdict(list)
    for line in lines:
        if line.table is not None and not line.cells[-1].endswith(("(", "[", "{")):
            tables[line.table].append(line)
    for rows in tables.values():
        _align_cells(rows)
    for line in lines:
        line.cells = ["".join(line.cells)]
    for _, neighbours in groupby(lines, lambda line: bool(line.comment)):
        _align_comments(list(neighbours))
    text = "\n".join(line.cells[0] + line.comment for line in lines).strip("\n")
    return text and text + "\n"


def _lines(pieces: list[Piece]) -> list[_Line]:
    lines: list[_Line] = []
    for at, piece in enumerate(pieces):
        last = pieces[at - 1]
        if piece.breaks:
            _start_line(lines, piece, follows_opener=last.text in ("(", "[", "{"))
            continue
        line = lines[-1]
        line.cells[-1] += piece.lead
        if line.table is not None and last.text in (",", ":") and not last.join:
            if not (piece.comments or piece.is_closer) and (
                last.text == "," or piece.owner == line.table
            ):
                line.cells.append("")
                if len(piece.space) > 1 and not piece.began_line:
                    line.columns = len(line.cells) - 1
        line.cells[-1] += piece.text
    return lines


def _start_line(lines: list[_Line], piece: Piece, follows_opener: bool) -> None:
    closes = piece.text in (")", "]", "}")
    margin = " " * (piece.indent + INDENT * closes)
    is_first, has_own_line = follows_opener, False
    for text, space in piece.comments:
        if "\n" in space or not lines:
            if space.count("\n") > 1 and not is_first:
                lines.append(_Line([""]))
            lines.append(_Line([margin + text]))
            is_first, has_own_line = False, True
        elif has_own_line:
            lines[-1].cells[-1] += f" {text}"
        else:
            if len(space) > 1 and not lines[-1].comment:
                lines[-1].comment_is_padded = True
            lines[-1].comment += f" {text}"
    if piece.space.count("\n") > 1 and not is_first and not closes:
        lines.append(_Line([""]))
    lines.append(_Line([" " * piece.indent + piece.text], None if closes else piece.owner))


def _align_cells(rows: list[_Line]) -> None:
    """Pads the rows' cells into columns. A row that would grow too long is left as it is."""
    for _ in range(max(row.columns for row in rows)):
        column = max((len(row.cells[0]) for row in rows if row.cells[1:]), default=0)
        rows = [r for r in rows if r.cells[1:] and column + sum(map(len, r.cells[1:])) <= WIDTH]
        for row in rows:
            row.cells[:2] = [row.cells[0].ljust(column) + row.cells[1]]


def _align_comments(lines: list[_Line]) -> None:
    if any(line.comment_is_padded for line in lines):
        column = max(len(line.cells[0]) for line in lines)
        if all(column + len(line.comment) <= WIDTH for line in lines):
            for line in lines:
                line.cells = [line.cells[0].ljust(column)]
