"""The Python half of the grammar in gs.lark: special tokens, and the node for each rule.

`Tokens` adds what lark's lexer cannot make alone. It splits `$"..."` into text and holes, and it
recognises contextual keywords. `record`, `ref` and the `List` of `List<` are keywords only where a
name could not stand, so a script may also use them as names.

`Builder` makes a node as soon as the parser completes a rule, so building the tree never recurses.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lark import Token, Transformer

from gsruntime.language.syntax import nodes as n

_GAP = r"(?:\s|//[^\n]*+|/\*[\s\S]*?\*/)*+"
_NAME = r"(?:[^\W\d]|\$)[\w$]*+"
_CONTAINER = "CONTAINER", re.compile(f"{_GAP}<(?!=)")
_KEYWORD_BEFORE = {
    "record": ("RECORD", re.compile(rf"{_GAP}{_NAME}{_GAP}\{{")),
    "ref": ("REF", re.compile(rf"{_GAP}(?!(?:in|for)(?![\w$])){_NAME}")),
    "List": _CONTAINER,
    "Map": _CONTAINER,
}
_TEXT = re.compile(r'(?:[^"\\\n{}]|\\.|\{\{|\}\})*+')


class UnfinishedText(Exception):
    """The `$"` text that opens at `start` has a character at `offset` that cannot be part of it."""

    def __init__(self, start: int, offset: int) -> None:
        self.start, self.offset = start, offset


class Tokens:
    """Iterates over a script's tokens. A hole is a `{...}` inside `$"..."`.

    `holes` has a pair for each open hole: where its text starts, and how many braces are open in
    it.
    """

    def __init__(self, parser: Any, text: str) -> None:
        self._parser, self._text = parser, text
        self._position = parser.lexer_thread.state.line_ctr
        self.holes: list[list[int]] = []

    def move_to(self, offset: int) -> None:
        """Make the next iteration start at this offset."""
        self._position.char_pos = offset
        self.holes.clear()

    def __iter__(self) -> Iterator[Token]:
        text, holes, last = self._text, self.holes, ""
        for token in self._parser.lexer_thread.lex(self._parser.parser_state):
            word = token.value
            if word == "$" and text.startswith('"', token.end_pos):
                self._position.feed('"')
                yield Token("TEXT_OPEN", '$"', token.start_pos, end_pos=token.end_pos + 1)
                yield from self._up_to_a_hole(token.start_pos)
            else:
                if word in _KEYWORD_BEFORE and last != ".":
                    kind, following = _KEYWORD_BEFORE[word]
                    token.type = kind if following.match(text, token.end_pos) else "NAME"
                yield token
                if holes and word in ("{", "}"):
                    holes[-1][1] += 1 if word == "{" else -1
                    if holes[-1][1] < 0:
                        yield from self._up_to_a_hole(holes.pop()[0])
            last = word

    def _up_to_a_hole(self, opened: int) -> Iterator[Token]:
        found = _TEXT.match(self._text, self._position.char_pos)
        assert found
        end, mark = found.end(), self._text[found.end() : found.end() + 1]
        if mark not in ('"', "{"):
            raise UnfinishedText(opened, end)
        self._position.feed(found[0] + mark)
        if found[0]:
            # Quoted, so that no piece of text is taken for a bracket or a keyword.
            yield Token("TEXT", f'"{found[0]}"', found.start(), end_pos=end)
        if mark == "{":
            self.holes.append([opened, 0])
        yield Token("HOLE_OPEN" if mark == "{" else "TEXT_CLOSE", mark, end, end_pos=end + 1)


Parts = list[Any]


def _word(token: Any) -> n.Word:
    return n.Word(str(token), token.start_pos, token.end_pos)


def _extent(parts: Parts) -> tuple[Any, Any]:
    first, last = parts[0], parts[-1]
    start = first.start_pos if isinstance(first, Token) else first.start
    return start, last.end_pos if isinstance(last, Token) else last.end


def _nodes(parts: Parts) -> Parts:
    return [part for part in parts if isinstance(part, n.Node)]


def _above(children: Iterable[n.Node]) -> int:
    return 1 + max((child.depth for child in children), default=0)


def _around(*bodies: n.Statement) -> int:
    """The nesting depth of a statement with these bodies. A statement and its braces count once."""
    return max(body.depth + (not isinstance(body, n.Block)) for body in bodies)


class Builder(Transformer[Token, list[n.Statement]]):
    def start(self, parts: Parts) -> Parts:
        return parts

    def terminated(self, parts: Parts) -> Any:
        return parts[0]

    def block(self, parts: Parts) -> n.Block:
        return n.Block(*_extent(parts), _above(parts[1:-1]), parts[1:-1])

    def if_(self, parts: Parts) -> n.If:
        test, arm, *rest = _nodes(parts)
        if rest and isinstance(chain := rest[0], n.If):
            chain.tests.insert(0, test)
            chain.arms.insert(0, arm)
            chain.start, chain.depth = parts[0].start_pos, max(chain.depth, _around(arm))
            return chain
        return n.If(*_extent(parts), _around(arm, *rest), [test], [arm], rest[0] if rest else None)

    def while_(self, parts: Parts) -> n.Loop:
        return n.Loop(*_extent(parts), _around(parts[-1]), None, parts[2], None, parts[-1])

    def for_(self, parts: Parts) -> n.Loop:
        first, test, step, body = parts[2::2]
        return n.Loop(*_extent(parts), _around(body), first, test, step, body)

    def for_each(self, parts: Parts) -> n.ForEach:
        _, _, ref, kind, name, _, items, _, body = parts
        return n.ForEach(*_extent(parts), _around(body), kind, _word(name), items, body, bool(ref))

    def type(self, parts: Parts) -> n.TypeName:
        if parts[0].type == "CONTAINER":
            return n.TypeName(*_extent(parts), _above(parts[2:3]), None, _word(parts[0]), parts[2])
        module = _word(parts[0]) if parts[1:] else None
        return n.TypeName(*_extent(parts), 0, module, _word(parts[-1]), None)

    def parameter(self, parts: Parts) -> n.Parameter:
        ref, kind, name, *_, default = parts
        extent = _extent([part for part in parts if part])
        return n.Parameter(*extent, 0, kind, _word(name), default, bool(ref))

    def record(self, parts: Parts) -> n.Record:
        return n.Record(*_extent(parts), 0, _word(parts[1]), _nodes(parts))

    def return_(self, parts: Parts) -> n.Return:
        return n.Return(*_extent(parts), 0, parts[1])

    def jump(self, parts: Parts) -> n.Jump:
        return n.Jump(*_extent(parts), 0, str(parts[0]))

    def import_(self, parts: Parts) -> n.Import:
        return n.Import(*_extent(parts), 0, _word(parts[1]))

    def constant(self, parts: Parts) -> n.Constant:
        return n.Constant(*_extent(parts), 0, parts[1], _word(parts[2]), parts[4])

    def ref(self, parts: Parts) -> n.Ref:
        return n.Ref(*_extent(parts), 0, parts[1], _word(parts[2]), parts[4])

    def function(self, parts: Parts) -> n.Function:
        kind, *parameters, body = _nodes(parts)
        return n.Function(*_extent(parts), body.depth, kind, _word(parts[1]), parameters, body)

    def declare(self, parts: Parts) -> n.Declare:
        return n.Declare(*_extent(parts), 0, parts[0], _word(parts[1]), parts[3])

    def assign(self, parts: Parts) -> n.Assign:
        return n.Assign(*_extent(parts), 0, parts[0], parts[1][:-1], parts[2])

    def step(self, parts: Parts) -> n.Assign:
        one = n.Literal(*_extent(parts[1:]), 0, "INTEGER", "1")
        return n.Assign(*_extent(parts), 0, parts[0], parts[1][0], one)

    def evaluate(self, parts: Parts) -> n.Evaluate:
        return n.Evaluate(*_extent(parts), 0, parts[0])

    def conditional(self, parts: Parts) -> n.Conditional:
        test, arm, rest = parts[::2]
        if not isinstance(rest, n.Conditional):
            return n.Conditional(*_extent(parts), _above(parts[::2]), [test], [arm], rest)
        rest.tests.insert(0, test)
        rest.arms.insert(0, arm)
        rest.start, rest.depth = test.start, max(rest.depth, _above([test, arm]))
        return rest

    def _chain(self, parts: Parts) -> n.Chain:
        operands = parts[::2]
        return n.Chain(*_extent(parts), _above(operands), operands, list(map(_word, parts[1::2])))

    either = both = equality = order = sum = difference = product = _chain

    def prefixed(self, parts: Parts) -> n.Prefixed:
        return n.Prefixed(*_extent(parts), _above(parts[1:]), str(parts[0]), parts[1])

    def name(self, parts: Parts) -> n.Name | n.Member:
        first = n.Name(*_extent(parts[:1]), 0, str(parts[0]))
        return n.Member(*_extent(parts), 0, first, _word(parts[2])) if parts[1:] else first

    def member(self, parts: Parts) -> n.Member:
        return n.Member(*_extent(parts), _above(parts[:1]), parts[0], _word(parts[2]))

    def named(self, parts: Parts) -> tuple[n.Word, n.Expression]:
        return _word(parts[0]), parts[2]

    def call(self, parts: Parts) -> n.Call:
        callee = parts[0]
        first: Any = callee.owner if isinstance(callee, n.Member) else callee
        word = n.Word(first.name, first.start, first.end)
        module, name = (None, word) if first is callee else (word, callee.name)
        given = [x if type(x) is tuple else (None, x) for x in parts[1:] if type(x) is not Token]
        labels, arguments = [label for label, _ in given], [value for _, value in given]
        return n.Call(*_extent(parts), _above(arguments), module, name, arguments, labels)

    def clause(self, parts: Parts) -> Parts:
        return parts

    def comprehension(self, parts: Parts) -> Any:
        value = parts[1]
        for clause in reversed(parts[2:-1]):
            kind, items, *test = inner = _nodes(clause)
            fields = value, kind, _word(clause[3]), items, test[0] if test else None
            (start, end), joins = _extent(parts), value is not parts[1]
            value = n.Comprehension(start, end, _above([value, *inner]), *fields, joins)
        return value

    def template(self, parts: Parts) -> n.Template:
        pieces = [
            self.literal([part]) if type(part) is Token else part
            for part in parts
            if type(part) is not Token or part.type == "TEXT"
        ]
        return n.Template(*_extent(parts), _above(pieces), pieces)

    def index(self, parts: Parts) -> n.Index:
        return n.Index(*_extent(parts), _above(parts[::2]), parts[0], parts[2])

    def group(self, parts: Parts) -> n.Group:
        inner = parts[1]
        # Operators and the brackets around them are one level.
        depth = inner.depth + (not isinstance(inner, n.Chain | n.Conditional))
        return n.Group(*_extent(parts), depth, inner)

    def list_(self, parts: Parts) -> n.ListOf:
        return n.ListOf(*_extent(parts), _above(_nodes(parts)), _nodes(parts))

    def map_(self, parts: Parts) -> n.MapOf:
        return n.MapOf(*_extent(parts), _above(_nodes(parts)), _nodes(parts))

    def literal(self, parts: Parts) -> n.Literal:
        return n.Literal(*_extent(parts), 0, parts[0].type, str(parts[0]))
