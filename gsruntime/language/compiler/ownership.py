"""Compiles writes to lists, maps, records and strings so that most happen in place.

GS has value semantics: after `b = a`, a change to `b` must not change `a`. We copy on write, and
track ownership so that a loop of appends copies only once.

Each variable that is appended to or written into has a flag. For a container, the flag means that
nothing else refers to it. A write without the flag copies the container and sets the flag.
Assigning the variable clears it, and so does letting the value escape to somewhere that may keep
it. For a string, CPython decides whether to copy, and the flag holds the length that has been paid
for.

A variable with nested writes, such as `grid[i][j] = 1`, also has a token. The token marks the inner
containers that only this variable refers to (see values/writing.py). Letting any item escape clears
it. A variable passed as a `ref` takes its flag and token into the function and back out.

`x = gsRemove(x, i)` is a write too. The removed item loses its marks, so an item that is read and
then removed at once, as gsTake does, leaves the token as it is.
"""

import ast
from collections.abc import Iterable, Iterator

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.expressions import SHORT_TEXT, ExpressionWriter, is_simple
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
from gsruntime.values.containers import extend
from gsruntime.values.kinds import ANY, NUMBERS, Container, List, Map, Record
from gsruntime.values.source import Span
from gsruntime.values.writing import remove

_OWN = "if not O:\n X = copy(rt, X)\n O = True"
_FIT = "\nif X.size > N: fit(rt, X)"
_APPEND_NUMBER = "X.items.append(V)\nX.size += 1" + _FIT
_APPEND_STRING = f"""
if len(V) < {SHORT_TEXT}:
    X.items.append(V)
    X.size += 1 + len(V)
    if X.size > N: fit(rt, X)
else:
    extend(rt, X, V)
"""
_APPEND_RECORD = (
    "X.items.append(V)\nX.size += 1 + V.size\n"
    "if V.depth >= X.depth:\n X.depth = V.depth + 1\n fit(rt, X)" + _FIT
)
_APPENDS = {int: _APPEND_NUMBER, float: _APPEND_NUMBER, str: _APPEND_STRING, Record: _APPEND_RECORD}
_APPEND_TEXT = "X += V\nif len(X) > O: O = grown(rt, X, O)"
_APPEND_UNLESS_LIST = """
T = joined_text(rt, V)
if T is None:
    X = to_text(rt, add_to_text(rt, X, V))
    O = N
else:
    APPEND
"""
_PUT = "put(rt, X, (I,), V)"
# A function often hands back the item that it was given.
_UNLESS_THERE: dict[type, str] = {
    List: "if not (I >= 0 and I < len(X.items) and X.items[I] is V): BODY",
    Map: f"if len(I) >= {SHORT_TEXT} or X.items.get(I) is not V: BODY",
}
_UNLESS_IN_FIELD = "if X.items[P] is not V: BODY"
_PUT_BELOW = "if not K: K = object()\nput(rt, X, (I,), V, K, A)"
_PUT_INTEGER = "if {} is type(V) is int:\n X.items[I] = V\nelse:\n " + _PUT
_PUT_STRING_FIELD = "X.size += len(V) - len(X.items[P])\nX.items[P] = V" + _FIT


def may_be_container(kind: type) -> bool:
    return kind is ANY or issubclass(kind, Container)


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
        return self._reset([(variable, True) for variable in variables], span)

    def escape(self, values: Iterable[t.Expression], span: Span) -> list[ast.stmt]:
        """Clear the flags of the variables that these values may refer to."""
        return self._reset(escaping(values), span) if self.flags else []

    def _reset(self, escaped: Iterable[tuple[t.Variable, bool]], span: Span) -> list[ast.stmt]:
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

    def _evaluated(self, values: Iterable[t.Expression], made: list[ast.stmt]) -> list[ast.expr]:
        """Add code to `made` that evaluates each value before the variable changes."""
        nodes = []
        for value in values:
            node = self.value(value)
            if not is_simple(value) or may_be_container(value.kind):
                made += self.lines("T = V", value.span, T=(name := self.temporary()), V=node)
                node = py.name(name, self.line(value.span))
            nodes.append(node)
        return nodes

    def _assigned_check(self, read: t.Expression) -> list[ast.stmt]:
        return [] if is_simple(read) else self.lines("(V,)", read.span, V=self.value(read))

    def _names(self, variable: t.Variable, span: Span) -> dict[str, object]:
        most = self.constant(self.unit.limits.value_size, span)
        return {"X": self.unit.name(variable), "O": self.flags[variable], "N": most}

    def start_list(self, variable: t.Variable, span: Span) -> list[ast.stmt]:
        """Compile `variable = []`. The variable owns the new List."""
        return self.lines("X = List([], 0)\nO = True", span, **self._names(variable, span))

    def append(self, read: t.Load, parts: list[t.Expression], span: Span) -> list[ast.stmt]:
        names = self._names(read.variable, span)
        made = self._assigned_check(read)
        if read.kind is List:
            values = self._evaluated(parts, made)
            made += self.escape(parts, span) + self.lines(_OWN, span, **names)
            for part, value in zip(parts, values, strict=True):
                made += self.lines(
                    _APPENDS.get(part.kind, "extend(rt, X, V)"), span, V=value, **names
                )
        elif any(part.kind is ANY for part in parts):
            values, text = self._evaluated(parts, made), self.temporary()
            append = self.lines(_APPEND_TEXT, span, V=text, **names)
            names["N"] = self.constant(self.short_text, span)
            made += self.lines(_APPEND_UNLESS_LIST, span, T=text, V=values, APPEND=append, **names)
        else:
            made += self.lines(_APPEND_TEXT, span, V=self.joined(parts), **names)
        return made

    def remove(self, statement: t.Assign, at: t.Expression) -> list[ast.stmt]:
        span, read = statement.span, statement.operands[0].operands[0]
        names, made = self._names(statement.targets[0], span), self._assigned_check(read)
        (names["I"],), names["F"] = self._evaluated([at], made), self.unit.hold(remove)
        return made + self.lines(_OWN, span, **names) + self.lines("F(rt, X, I)", span, **names)

    def put(self, statement: t.Put) -> list[ast.stmt]:
        span, (target,), (read, *path, value) = (
            statement.span,
            statement.targets,
            statement.operands,
        )
        names, made = self._names(target, span), self._assigned_check(read)
        added, at = appended_below(statement), removed(statement)
        if at:
            # A missing container must fail before its index is evaluated.
            made += [] if is_simple(at) else self._assigned_check(value.operands[0])
        value, change = added or at or value, extend if added else remove if at else None
        *indexes, names["V"] = self._evaluated([*path, value], made)
        made += [] if at else self.escape([value], span)
        step, template = path[0], _PUT
        if change or path[1:]:
            template, names["K"] = _PUT_BELOW, self.tokens[target]
            names["A"] = self.unit.hold(change) if change else self.constant(0, span)
        elif (layout := target.type.layout) and isinstance(step, t.Literal):
            kind = layout.types[step.value.name].kind
            names["P"] = self.constant(layout.places[step.value.name], span)
            if kind is value.kind and kind in (*NUMBERS, str):
                template = _PUT_STRING_FIELD if kind is str else "X.items[P] = V"
        elif value.kind in (int, ANY) and (target.kind, step.kind) == (List, int):
            template = _PUT_INTEGER.format("I >= 0 and I < len(X.items) and type(X.items[I])")
        elif value.kind in (int, ANY) and (target.kind, step.kind) == (Map, str):
            template = _PUT_INTEGER.format(f"len(I) < {SHORT_TEXT} and type(X.items.get(I))")
        names["I"] = indexes if path[1:] else indexes[0]
        write = self.lines(_OWN, span, **names) + self.lines(template, span, **names)
        is_direct = template is _PUT and (target.kind, step.kind) in ((List, int), (Map, str))
        if is_direct and may_be_container(value.kind):
            write = self.lines(_UNLESS_THERE[target.kind], span, BODY=write, **names)
        elif template is _PUT and "P" in names and may_be_container(value.kind):
            write = self.lines(_UNLESS_IN_FIELD, span, BODY=write, **names)
        return made + write
