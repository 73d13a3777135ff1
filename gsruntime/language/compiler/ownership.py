"""Tracks who owns a list, map, record or string, so that most writes can happen in place.

GS has value semantics: after `b = a`, a change to `b` must not change `a`. We copy on write, and
track ownership so that a loop of appends copies only once.

Each variable that is appended to or written into has a flag. For a container, the flag means that
nothing else refers to it. A write without the flag copies the container and sets the flag.
Assigning the variable clears it, and so does letting the value escape to somewhere that may keep
it. For a string, CPython decides whether to copy, and the flag holds the length that has been paid
for.

A variable with nested writes, such as `grid[i][j] = 1`, also has a token. The token marks the inner
containers that only this variable refers to (see values/writing.py). Letting any item escape clears
it. A `ref` takes its flag and token into the function and back out (see refs.py).

`x = gsRemove(x, i)` is a write too. The removed item loses its marks, so an item that is read and
then removed at once, as gsTake does, leaves the token as it is.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.expressions import ExpressionWriter
from gsruntime.language.compiler.unit import Unit
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    appended,
    appended_below,
    applies,
    is_load_of,
    removed,
    statements_in,
)
from gsruntime.values.kinds import ANY, NUMBERS, VOID, Character, Container
from gsruntime.values.source import Span
from gsruntime.values.types import Type, as_type

OWN = "if not O:\n X = copy(rt, X)\n O = True"
_SCALARS = (*NUMBERS, str, Character, VOID)


def may_be_container(kind: type) -> bool:
    return kind is ANY or issubclass(kind, Container)


def _may_hold(outer: Type, kind: type) -> bool:
    """Whether a value of this type may be a value of that kind, or have one inside."""
    if outer.kind is kind or kind is ANY:
        return True
    return _may_hold(outer.item, kind) if outer.item else outer.kind not in _SCALARS


def _is_part(value: t.Expression) -> bool:
    return isinstance(value, t.Index | t.Field) or applies(value, op.FIELD)


def escaping(values: Iterable[t.Expression]) -> Iterator[tuple[t.Variable, bool]]:
    """Each variable that these values may refer to, and whether wholly or only by an item."""
    for value in values:
        if isinstance(value, t.Load):
            yield value.variable, True
        elif _is_part(value):
            root = value
            while _is_part(root):
                root = root.operands[0]
            if not isinstance(root, t.Load):
                yield from escaping([root])
            elif may_be_container(value.kind):
                yield root.variable, False
        elif isinstance(value, t.Apply) and Trait.LOOKS_UP in value.builtin.traits:
            found = t.Index(value.type, value.span, value.operands[:2])
            yield from escaping([found, value.operands[2]])
        elif value.kind not in NUMBERS and not isinstance(value, t.Concat):
            yield from escaping(value.operands)


def lent(call: t.Call) -> list[t.Variable | None]:
    """For each `ref` that may be a container, the variable passed, or None if an item is passed."""
    function = call.function
    return [
        target if is_load_of(call.operands[function.parameters.index(ref)], target) else None
        for ref, target in zip(function.refs, call.targets[1:], strict=False)
        if may_be_container(ref.kind)
    ]


def written_into(body: t.Block) -> dict[t.Variable, bool]:
    """The variables that need a flag, and for each, whether it also needs a token."""
    found: dict[t.Variable, bool] = {}
    for statement in statements_in(body):
        if isinstance(statement, t.Put):
            target, is_nested = statement.targets[0], len(statement.operands) > 3
            is_below = is_nested or appended_below(statement) or removed(statement)
            found[target] = found.get(target) or bool(is_below)
        elif isinstance(statement, t.Call):
            found |= dict.fromkeys(filter(None, lent(statement)), True)
        elif appended(statement) or removed(statement):
            found.setdefault(statement.targets[0], False)
    return found


class OwnershipWriter(ExpressionWriter):
    def __init__(self, unit: Unit, function_name: str, body: t.Block) -> None:
        super().__init__(unit, function_name)
        self.flags: dict[t.Variable, str] = {}
        self.tokens: dict[t.Variable, str] = {}
        for variable, is_below in written_into(body).items():
            self.track(variable, below=is_below)

    def track(self, variable: t.Variable, *, below: bool) -> None:
        self.flags[variable] = "o" + self.unit.name(variable)
        if below:
            self.tokens[variable] = "k" + self.unit.name(variable)

    def lines(self, template: str, span: Span, **holes: object) -> list[ast.stmt]:
        self.unit.room.take(py.size(template), span)
        return py.statements(template, self.line(span), **holes)

    def release(self, variables: Iterable[t.Variable], span: Span) -> list[ast.stmt]:
        """Clear the flags of variables that have been assigned."""
        return self.disown([(variable, True) for variable in variables], span)

    def escape(
        self, values: Iterable[t.Expression], span: Span, into: Sequence[Type] = (as_type(ANY),)
    ) -> list[ast.stmt]:
        """Clear the flags of the variables that these values may leave in one of such types."""
        escaped = []
        for variable, is_whole in escaping(values) if self.flags else ():
            if is_whole and any(_may_hold(each, variable.kind) for each in into):
                escaped.append((variable, True))
            elif any(each.kind not in _SCALARS for each in into):
                escaped.append((variable, False))
        return self.disown(escaped, span)

    def disown(self, escaped: Iterable[tuple[t.Variable, bool]], span: Span) -> list[ast.stmt]:
        """Clear each variable's token, and also its flag if it escaped as a whole."""
        starts: dict[str, int] = {}
        for variable, is_whole in escaped:
            if is_whole and variable in self.flags:
                starts[self.flags[variable]] = self.short_text if variable.kind is str else 0
            if variable in self.tokens:
                starts[self.tokens[variable]] = 0
        return [
            line
            for name, start in starts.items()
            for line in self.lines("O = N", span, O=name, N=self.constant(start, span))
        ]

    def names(self, variable: t.Variable, span: Span) -> dict[str, object]:
        """For a template: the variable X, its flag O, its token K, and the limit N on its size."""
        most = self.constant(self.unit.limits.value_size, span)
        name, token = self.unit.name(variable), self.tokens.get(variable)
        return {"X": name, "O": self.flags[variable], "K": token, "N": most}
