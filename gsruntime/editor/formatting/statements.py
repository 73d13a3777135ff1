"""Chooses the pieces at which statements start lines, and how deep."""

from collections.abc import Sequence

from gsruntime.editor.formatting.pieces import INDENT, WIDTH, Pieces
from gsruntime.language.syntax import nodes as n

_SIMPLE = (n.Declare, n.Assign, n.Evaluate)


def line_starts(pieces: Pieces, statements: list[n.Statement]) -> dict[int, int]:
    """Indents by piece, in order."""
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
