"""The syntax tree. Chains of operators and of `else if` are flat, so length is not depth."""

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
    """`depth` is the nesting within: of expressions for an expression, else of statements."""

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
    module: Word | None
    name: str


@define(eq=False, repr=False)
class Call(Expression):
    module: Word | None
    name: Word
    arguments: list[Expression]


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
    type: Word
    name: Word
    value: Expression


@define(eq=False, repr=False)
class Constant(Declare):
    pass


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
    type: Word
    name: Word
    items: Expression
    body: Statement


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
class Function(Statement):
    type: Word
    name: Word
    parameters: list[tuple[Word, Word]]
    body: Block


DEFINITIONS = (Import, Constant, Function)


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
