"""The syntax tree.

A chain of operators or of `else if` is one node with a list, so a long chain makes no deep tree.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import define


class Word(NamedTuple):
    """A name or operator, and where it stands."""

    text: str
    start: int
    end: int


@define(eq=False, repr=False)
class Node:
    """A node covers the text from `start` to `end`.

    `depth` is how deeply expressions nest inside an expression, or statements inside a statement.
    """

    start: int
    end: int
    depth: int

    def children(self) -> Iterator["Node"]:
        names: tuple[str, ...] = self.__match_args__
        for name in names[3:]:
            value = getattr(self, name)
            if isinstance(value, Node):
                yield value
            elif isinstance(value, list):
                yield from (item for item in value if isinstance(item, Node))


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


@define(eq=False, repr=False)
class Literal(Expression):
    kind: str
    text: str


@define(eq=False, repr=False)
class Name(Expression):
    name: str


@define(eq=False, repr=False)
class Member(Expression):
    """A record's field, or a module's constant."""

    owner: Expression
    name: Word


@define(eq=False, repr=False)
class TypeName(Node):
    module: Word | None
    name: Word
    item: "TypeName | None"

    @property
    def text(self) -> str:
        name = f"{self.module.text}.{self.name.text}" if self.module else self.name.text
        return f"{name}<{self.item.text}>" if self.item else name


@define(eq=False, repr=False)
class Call(Expression):
    """A call. `labels` has the name of each named argument, and None for each of the others."""

    module: Word | None
    name: Word
    arguments: list[Expression]
    labels: list[Word | None]


@define(eq=False, repr=False)
class Comprehension(Expression):
    """One `for` clause of `[value for (type name in items) if (test)]`.

    If a second `for` follows, that clause is the `value`, and this one `joins` the Lists that it
    gives.
    """

    value: Expression
    type: TypeName
    name: Word
    items: Expression
    test: Expression | None
    joins: bool


@define(eq=False, repr=False)
class Template(Expression):
    """`$"..."`. Its pieces of text are literals of the kind TEXT."""

    parts: list[Expression]


@define(eq=False, repr=False)
class Index(Expression):
    container: Expression
    index: Expression


@define(eq=False, repr=False)
class Group(Expression):
    inner: Expression


@define(eq=False, repr=False)
class ListOf(Expression):
    items: list[Expression]


@define(eq=False, repr=False)
class MapOf(Expression):
    keys_and_values: list[Expression]


@define(eq=False, repr=False)
class Prefixed(Expression):
    symbol: str
    operand: Expression


@define(eq=False, repr=False)
class Chain(Expression):
    """Operands joined by operators of one level."""

    operands: list[Expression]
    symbols: list[Word]


@define(eq=False, repr=False)
class Conditional(Expression):
    tests: list[Expression]
    arms: list[Expression]
    otherwise: Expression


@define(eq=False, repr=False)
class Declare(Statement):
    type: TypeName
    name: Word
    value: Expression


@define(eq=False, repr=False)
class Constant(Declare):
    pass


@define(eq=False, repr=False)
class Ref(Declare):
    """`ref type name = value;`, where the value is a variable, or an item or field of one."""


@define(eq=False, repr=False)
class Assign(Statement):
    """`symbol` is the operator of an update such as `+=`, or empty."""

    target: Expression
    symbol: str
    value: Expression


@define(eq=False, repr=False)
class Evaluate(Statement):
    value: Expression


@define(eq=False, repr=False)
class Block(Statement):
    body: list[Statement]


@define(eq=False, repr=False)
class If(Statement):
    tests: list[Expression]
    arms: list[Statement]
    otherwise: Statement | None


@define(eq=False, repr=False)
class Loop(Statement):
    first: Statement | None
    test: Expression | None
    step: Statement | None
    body: Statement


@define(eq=False, repr=False)
class ForEach(Statement):
    type: TypeName
    name: Word
    items: Expression
    body: Statement
    by_ref: bool


@define(eq=False, repr=False)
class Return(Statement):
    value: Expression | None


@define(eq=False, repr=False)
class Jump(Statement):
    keyword: str


@define(eq=False, repr=False)
class Import(Statement):
    name: Word


@define(eq=False, repr=False)
class Parameter(Node):
    """A function's parameter or a record's field. `value` is its default."""

    type: TypeName
    name: Word
    value: Expression | None
    by_ref: bool


@define(eq=False, repr=False)
class Function(Statement):
    type: TypeName
    name: Word
    parameters: list[Parameter]
    body: Block


@define(eq=False, repr=False)
class Record(Statement):
    name: Word
    parameters: list[Parameter]


DEFINITIONS = (Import, Constant, Function, Record)


def walk(roots: Sequence[Node]) -> Iterator[Node]:
    """Every node at or under the roots, in source order."""
    stack = list(reversed(roots))
    while stack:
        current = stack.pop()
        yield current
        stack += sorted(current.children(), key=lambda child: -child.start)


def ungrouped(expression: Expression) -> Expression:
    while isinstance(expression, Group):
        expression = expression.inner
    return expression


_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}


def decode_text(literal: str) -> tuple[str, list[int]]:
    """Decode a quoted string. Also return the offset of each backslash that starts no escape."""
    strays = [found.start() for found in _ESCAPE.finditer(literal) if found[1] not in _ESCAPES]
    return _ESCAPE.sub(lambda found: _ESCAPES.get(found[1], found[0]), literal[1:-1]), strays
