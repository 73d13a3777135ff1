"""Makes a node as the parser completes each rule, so that nothing recurses."""

from collections.abc import Iterable
from typing import Any

from lark import Token, Transformer

from gsruntime.syntax import nodes as n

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
    """A statement and its braces are one level."""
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
        _, _, kind, name, _, items, _, body = parts
        return n.ForEach(*_extent(parts), _around(body), _word(kind), _word(name), items, body)

    def return_(self, parts: Parts) -> n.Return:
        return n.Return(*_extent(parts), 0, parts[1])

    def jump(self, parts: Parts) -> n.Jump:
        return n.Jump(*_extent(parts), 0, str(parts[0]))

    def import_(self, parts: Parts) -> n.Import:
        return n.Import(*_extent(parts), 0, _word(parts[1]))

    def constant(self, parts: Parts) -> n.Constant:
        return n.Constant(*_extent(parts), 0, _word(parts[1]), _word(parts[2]), parts[4])

    def function(self, parts: Parts) -> n.Function:
        kind, name, *words = (_word(part) for part in parts[:-1] if part.type == "NAME")
        parameters = list(zip(words[::2], words[1::2], strict=True))
        return n.Function(*_extent(parts), parts[-1].depth, kind, name, parameters, parts[-1])

    def declare(self, parts: Parts) -> n.Declare:
        return n.Declare(*_extent(parts), 0, _word(parts[0]), _word(parts[1]), parts[3])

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

    def name(self, parts: Parts) -> n.Name:
        module = _word(parts[0]) if len(parts) > 1 else None
        return n.Name(*_extent(parts), 0, module, str(parts[-1]))

    def call(self, parts: Parts) -> n.Call:
        callee, *arguments = _nodes(parts)
        name = n.Word(callee.name, callee.end - len(callee.name), callee.end)
        return n.Call(*_extent(parts), _above(arguments), callee.module, name, arguments)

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
