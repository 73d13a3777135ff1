"""The nodes of the lowered tree. The checker guarantees three things about it.

- Expressions have no side effects, though they may fail. Each roll, prompt, access to the world
  and call is a statement of its own.
- Expressions are shallow. A deep one has been cut into assignments to temporary variables.
- Conversions are explicit, so a variable's value always has the variable's type.
"""

import builtins
from collections.abc import Sequence
from typing import Any, NamedTuple

from attrs import Factory, define, evolve, field, fields, setters

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.values.errors import Problem
from gsruntime.values.kinds import Value
from gsruntime.values.source import Source, Span
from gsruntime.values.tables.cells import Cells
from gsruntime.values.types import Layout, Type, as_type


@define(eq=False, repr=False)
class Variable:
    """A variable holds None until it is assigned. A temporary variable has an empty name."""

    name: str
    type: Type = field(converter=as_type)

    @property
    def kind(self) -> builtins.type:
        return self.type.kind


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Expression:
    type: Type = field(converter=as_type)
    span: Span
    operands: tuple["Expression", ...]
    kind: builtins.type = field(init=False)
    depth: int = field(init=False)

    def __attrs_post_init__(self) -> None:
        self.kind = self.type.kind
        self.depth = 1 + max([operand.depth for operand in self.operands], default=0)


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Literal(Expression):
    value: Value


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Load(Expression):
    """If `checked`, the variable may be unassigned, which fails the run."""

    variable: Variable
    checked: bool = False


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Constant(Expression):
    """The value that `function` gives, worked out once for the program."""

    function: "Function"


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Arithmetic(Expression):
    """An operator on numbers, or on values whose types are known only at run time.

    It is `regrouped` if an odds pass has reordered the additions that the script wrote.
    """

    symbol: str
    regrouped: bool = False


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Compare(Expression):
    symbol: str


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Logic(Expression):
    """`&&` or `||` over any number of operands, or `!` of one."""

    symbol: str


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Apply(Expression):
    """A call of a pure builtin."""

    builtin: Builtin


class Caller(Expression):
    __slots__ = ()


class IsSet(Expression):
    __slots__ = ()


class Choose(Expression):
    """`operands[0] ? operands[1] : operands[2]`."""

    __slots__ = ()


class Concat(Expression):
    """Joins the text of strings, numbers and handles."""

    __slots__ = ()


class Index(Expression):
    __slots__ = ()


@define(eq=False, repr=False, on_setattr=setters.NO_OP)
class Field(Expression):
    """The field with index `at` of a record whose layout is known. Reading it cannot fail."""

    at: int


@define(eq=False, repr=False)
class Statement:
    """Evaluates its `operands` from left to right, and then sets its `targets`."""

    span: Span
    targets: tuple[Variable, ...]
    operands: tuple[Expression, ...]

    @property
    def blocks(self) -> tuple["Block", ...]:
        return ()

    def with_blocks(self, blocks: Sequence["Block"]) -> "Statement":
        """A copy with these in place of its `blocks`."""
        if not blocks:
            return self
        names = [each.name for each in fields(type(self)) if each.type is Block]
        changes: dict[str, Any] = dict(zip(names, blocks, strict=True))
        return evolve(self, **changes)


Block = list[Statement]


class Assign(Statement):
    """With no target, the operand is evaluated only because it might fail."""

    __slots__ = ()


class Mark(Assign):
    """Does nothing and costs no steps. To measure coverage, one is put before each statement."""

    __slots__ = ()


class Put(Statement):
    """Sets an item or field, as in `x[i].hp = v`.

    The operands are the variable's value, each index or `Member` on the path, and the new item.
    """

    __slots__ = ()


@define(eq=False, repr=False)
class Perform(Statement):
    """Calls a builtin that is not pure."""

    builtin: Builtin


@define(eq=False, repr=False)
class Call(Statement):
    """Calls a function, a script or a command.

    If it `catches`, a run-time error undoes the call, and a second target gets the error's message.
    """

    function: "Function"
    catches: bool = False


@define(eq=False, repr=False)
class OddsOf(Statement):
    """A call of gsOdds. Its argument has become a function of the operands."""

    function: "Function"


@define(eq=False, repr=False)
class If(Statement):
    then: Block
    otherwise: Block

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.then, self.otherwise


@define(eq=False, repr=False)
class Loop(Statement):
    """Runs while its operand is true. `step` runs after the body, and after a `Continue`."""

    body: Block
    step: Block

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.body, self.step


@define(eq=False, repr=False)
class ForEach(Statement):
    """Sets its target to each item of a List."""

    body: Block

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.body,)


class Break(Statement):
    __slots__ = ()


class Continue(Statement):
    __slots__ = ()


class Return(Statement):
    __slots__ = ()


@define(eq=False, repr=False)
class Function:
    """A function, script or constant. Every path through `body` returns or fails.

    A function returns its `refs` after its result. A script that another script calls takes their
    shared variables as parameters, and returns them in the same way. `unset` are the variables that
    may be read before they are assigned.
    """

    name: str
    span: Span
    parameters: tuple[Variable, ...]
    result: Type = field(converter=as_type)
    body: Block = Factory(list)
    unset: list[Variable] = Factory(list)
    refs: tuple[Variable, ...] = ()
    # Every builtin that its source calls, including those that the checker replaces.
    builtins: list[tuple[Builtin, Span]] = Factory(list)


class NamedConstant(NamedTuple):
    """A constant that a script declares. `table` is what it was read from, if it is a gsTable."""

    value: Expression
    source: Source
    table: Cells | None


@define(eq=False, repr=False)
class Program:
    """A checked program. `defaults` has the default of each record field that has one.

    If it `reads_words`, the last parameter of `main` is ARGS. `named` has the constants of the
    script and its modules, by the names that settings give them.

    For each of the request's `varied` settings that refers to a constant, `varied` has the start of
    its name that does so, and the constant.
    """

    main: Function
    constants: list[Function]
    variables: dict[str, Variable]
    warnings: tuple[Problem, ...]
    defaults: list[tuple[Layout, str, Expression]]
    reads_words: bool
    named: dict[str, NamedConstant] = Factory(dict)
    varied: dict[str, tuple[str, Function]] = Factory(dict)


def literal(value: Value, span: Span) -> Literal:
    return Literal(type(value), span, (), value)


def load(variable: Variable, span: Span) -> Load:
    return Load(variable.type, span, (), variable)


def assign(variable: Variable, value: Expression) -> Assign:
    return Assign(value.span, (variable,), (value,))
