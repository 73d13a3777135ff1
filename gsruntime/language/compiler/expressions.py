"""Compiles pure expressions, for both play and odds.

The common cases are written inline, and the rest call a helper from values/.

Integer arithmetic needs checks for overflow, which are kept few and cheap:

- A result is checked only on a side where its bounds (ir/ranges.py) allow an overflow.
- It is first compared with 2**30, because CPython compares numbers of that size fastest.
- A check is put off when the next operation's own test covers it. That happens when a small
  literal is added, and before the sign test of `/` and `%`.
"""

import ast
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.unit import Unit, Writer
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import Bounds, Facts, exact_bounds
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, MAX_INTEGER, MIN_INTEGER, NUMBERS, Handle, List, Map, Value
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span

SMALL = 2**30 - 1


class Unchecked(NamedTuple):
    """Integer code whose overflow check has not been written yet.

    The overflow may be in the result, or in the value before the literal `offset` was added to it.
    """

    node: ast.expr
    bounds: Bounds
    span: Span
    offset: int = 0

    @property
    def may_be_low(self) -> bool:
        return self.bounds.low - max(self.offset, 0) < MIN_INTEGER

    @property
    def may_be_high(self) -> bool:
        return self.bounds.high - min(self.offset, 0) > MAX_INTEGER

    @property
    def slow_check(self) -> str:
        return "in_range(in_range(T - K) + K)" if self.offset else "in_range(T)"

    def checked(self, writer: Writer) -> ast.expr:
        if self.may_be_low:
            small = f"(T := X) > -{SMALL}" + (f" and T < {SMALL}" if self.may_be_high else "")
        elif self.may_be_high:
            small = f"(T := X) < {SMALL}"
        else:
            return self.node
        template = f"T if {small} else {self.slow_check}"
        return writer.code(
            template,
            self.span,
            T=writer.temporary(),
            X=self.node,
            K=writer.constant(self.offset, self.span),
        )


def combine(
    writer: Writer, symbol: str, left: Unchecked, right: Unchecked, span: Span
) -> Unchecked:
    """The code for `left symbol right` on Integers."""
    b, right_bounds = right.checked(writer), right.bounds.clamped()
    bounds = exact_bounds(symbol, left.bounds.clamped(), right_bounds)
    if symbol in "/%":
        return Unchecked(
            _divide(writer, symbol, left, b, right_bounds, span), bounds.clamped(), span
        )
    amount = right_bounds.low
    if symbol != "*" and isinstance(b, ast.Constant) and abs(amount) < SMALL and not left.offset:
        node = writer.code(f"A {symbol} B", span, A=left.node, B=b)
        offset = (amount if symbol == "+" else -amount) * (left.may_be_low or left.may_be_high)
        return Unchecked(node, exact_bounds(symbol, left.bounds, right_bounds), span, offset)
    return Unchecked(writer.code(f"A {symbol} B", span, A=left.checked(writer), B=b), bounds, span)


def _divide(
    writer: Writer,
    symbol: str,
    left: Unchecked,
    b: ast.expr,
    divisor: Bounds,
    span: Span,
) -> ast.expr:
    """Use Python's // and % where neither side is negative, since only then do they match GS."""
    fast, helper = ("//", "divide") if symbol == "/" else ("%", "remainder")
    if divisor.low > 0 and left.bounds.low >= 0:
        return writer.code(f"A {fast} B", span, A=left.checked(writer), B=b)
    if not isinstance(b, ast.Name | ast.Constant):
        return writer.code("F(A, B)", span, F=helper, A=left.checked(writer), B=b)
    name = left.node.id if isinstance(left.node, ast.Name) else writer.temporary()
    tests = ["T >= 0" if isinstance(left.node, ast.Name) else "(T := X) >= 0"]
    tests += [f"T < {SMALL}"] * left.may_be_high + ["B > 0"] * (divisor.low <= 0)
    slow = left.slow_check if left.may_be_low or left.may_be_high else "T"
    template = f"T {fast} B if {' and '.join(tests)} else F({slow}, B)"
    return writer.code(
        template, span, F=helper, T=name, X=left.node, B=b, K=writer.constant(left.offset, span)
    )


# Making text shorter than this costs no steps beyond those of its statement.
SHORT_TEXT = 80
# An f-string is made before its size is checked, so it may join only a few strings.
_MOST_JOINED_STRINGS = 6
# A larger record is paid for by the helper that measures it.
_MOST_INLINE_FIELDS = 12
_LITERALS = op.LIST_OF, op.MAP_OF, op.RECORD_OF


def is_simple(value: t.Expression) -> bool:
    """Whether it cannot fail, and costs nothing to evaluate twice."""
    return isinstance(value, t.Literal | t.Constant) or (
        type(value) is t.Load and not value.checked
    )


def _as_test(node: ast.expr) -> ast.expr:
    """Drop the step from a truth to 1 or 0, where only the truth is wanted."""
    match node:
        case ast.IfExp(test, ast.Constant(1), ast.Constant(0)):
            return test
        case ast.IfExp(test, yes, no):
            tested: ast.expr = py.located(ast.IfExp, node.lineno, test, _as_test(yes), no)
            return tested
    return node


class ExpressionWriter(Writer):
    def __init__(self, unit: Unit, function_name: str) -> None:
        super().__init__(unit, function_name)
        self.facts = Facts()
        self.short_text = min(SHORT_TEXT, unit.limits.value_size)
        self.loops = 0
        # The parameters that the function never changes, and those of them that `is_short` tests.
        self.steady: set[t.Variable] = set()
        self.tested_once: dict[t.Variable, str] = {}

    def once(self, value: t.Expression, *, is_rare: bool = False) -> tuple[ast.expr, ast.expr]:
        """Return code that evaluates the value, and code that reads the same value again later.

        `is_rare` says that the usual path reads it only once, so a field is not worth keeping.
        """
        node = self.value(value)
        is_cheap = is_rare and isinstance(value, t.Field) and is_simple(value.operands[0])
        if is_cheap or isinstance(node, ast.Name | ast.Constant):
            return node, node
        return self.named(node, value.span)

    def is_short(self, text: t.Expression, node: ast.expr) -> ast.expr:
        """Test that a String costs nothing to compare. A loop tests a parameter only once."""
        if self.loops and isinstance(text, t.Load) and text.variable in self.steady:
            name = self.tested_once.setdefault(text.variable, f"q{len(self.tested_once)}")
            return py.name(name, self.line(text.span))
        if isinstance(text, t.Literal):
            return self.code(str(len(text.value) < SHORT_TEXT), text.span)
        return self.code(f"len(X) < {SHORT_TEXT}", text.span, X=node)

    def evaluated(
        self, values: Sequence[t.Expression], rare: Collection[int] = ()
    ) -> tuple[ast.expr, list[ast.expr]]:
        """An always-true test that evaluates the values in order, and code to read each later."""
        pairs = [self.once(value, is_rare=at in rare) for at, value in enumerate(values)]
        span = values[0].span
        test = self.code("True", span)
        for first, again in reversed(pairs):
            if first is not again:
                test = self.code("X is not None and T", span, X=first, T=test)
        return test, [again for _, again in pairs]

    def named(self, node: ast.expr, span: Span) -> tuple[ast.expr, ast.expr]:
        name = self.temporary()
        return self.code("(T := X)", span, T=name, X=node), py.name(name, self.line(span))

    def value(self, value: t.Expression) -> ast.expr:
        span = value.span
        match value:
            case t.Load():
                name = self.unit.name(value.variable)
                if not value.checked:
                    return py.name(name, self.line(span))
                label = self.constant(value.variable.name, span)
                return self.code("X if X is not None else unassigned(N)", span, X=name, N=label)
            case t.Literal():
                literal: ast.expr = self.constant(value.value, span)
                return literal
            case t.Arithmetic():
                return self._arithmetic(value)
            case t.Compare() | t.Logic() | t.IsSet():
                return self.code("1 if X else 0", span, X=self.test(value))
            case t.Apply():
                return self._apply(value)
            case t.Index():
                return self._index(value)
            case t.Field():
                record, at = self.value(value.operands[0]), self.constant(value.at, span)
                return self.code("X.items[N]", span, X=record, N=at)
            case t.Concat():
                most = self.constant(self.short_text, span)
                template = "T if len(T := X) <= N else rt.new_text(T)"
                return self.code(
                    template, span, T=self.temporary(), X=self.joined(value.operands), N=most
                )
            case t.Choose():
                test, yes, no = value.operands
                return self.code(
                    "A if X else B", span, X=self.test(test), A=self.value(yes), B=self.value(no)
                )
            case t.Constant():
                return self.value(t.literal(self.unit.constants[value.function], span))
            case _:
                return self.code("rt.caller", span)

    def test(self, value: t.Expression) -> ast.expr:
        """Code that is true when the Integer is not 0."""
        span = value.span
        if isinstance(value, t.Compare):
            return self._compare(value)
        if isinstance(value, t.IsSet):
            return self.code("X is not None", span, X=self.value(value.operands[0]))
        if not isinstance(value, t.Logic):
            return _as_test(self.value(value))
        tests = [self.test(operand) for operand in value.operands]
        if value.symbol == "!":
            return self.code("not X", span, X=tests[0])
        operator = ast.And() if value.symbol == "&&" else ast.Or()
        return py.located(ast.BoolOp, self.line(span), operator, tests) if tests[1:] else tests[0]

    def joined(self, parts: tuple[t.Expression, ...] | list[t.Expression]) -> ast.expr:
        span = parts[0].span
        nodes = [self.value(part) for part in parts]
        if (
            sum(p.kind is str and not isinstance(p, t.Literal) for p in parts)
            > _MOST_JOINED_STRINGS
        ):
            return self.code("joined_text(rt, X)", span, X=nodes)
        for at, part in enumerate(parts):
            if issubclass(part.kind, Handle):
                nodes[at] = self.code("X.name", span, X=nodes[at])
            if not (isinstance(part, t.Literal) and part.kind is str):
                nodes[at] = py.located(ast.FormattedValue, self.line(span), nodes[at], -1)
        text: ast.expr = py.located(ast.JoinedStr, self.line(span), nodes)
        return text

    def _compare(self, value: t.Compare) -> ast.expr:
        symbol, span, (left, right) = value.symbol, value.span, value.operands
        kinds = {left.kind, right.kind}
        short = any(isinstance(each, t.Literal) and each.kind is str for each in value.operands)
        equality = symbol in ("==", "!=")
        scalar = any(kind in NUMBERS or issubclass(kind, Handle) for kind in kinds)
        if (
            kinds.issubset(NUMBERS)
            or (equality and scalar)
            or (short and (equality or kinds == {str}))
        ):
            if symbol in ("==", "!=") and isinstance(right, t.Literal) and right.value == 0:
                return self.code(f"A {symbol} 0", span, A=self._up_to_sign(left))
            return self.code(f"A {symbol} B", span, A=self.value(left), B=self.value(right))
        if equality and kinds in ({List}, {Map}):
            for whole, other in (left, right), (right, left):
                if isinstance(other, t.Apply) and other.builtin in _LITERALS and not other.operands:
                    template = "not X.items" if symbol == "==" else "not not X.items"
                    return self.code(template, span, X=self.value(whole))
        if str in kinds and (equality or kinds == {str}):
            x, a = self.once(left, is_rare=right.kind is str)
            evaluated, (b,) = self.evaluated([right])
            is_short = self.is_short(*((right, b) if right.kind is str else (left, a)))
            template = f"X {symbol} (B if E and S else compared(rt, A, B))"
            return self.code(template, span, X=x, E=evaluated, S=is_short, A=a, B=b)
        if not kinds.issubset((int, ANY)):
            operands = [self.value(left), self.value(right)]
            return self.code(f"compare(rt, '{symbol}', X)", span, X=operands)
        both, a, b = self._both_integers(value)
        template = f"A {symbol} B if X else compare(rt, '{symbol}', A, B)"
        return self.code(template, span, A=a, B=b, X=both)

    def _up_to_sign(self, value: t.Expression) -> ast.expr:
        """The value for a comparison with 0, where the sign of Python's % does not matter."""
        if isinstance(value, t.Arithmetic) and (value.symbol, value.kind) == ("%", int):
            left, right = value.operands
            if self.facts.bounds(right).low > 0:
                return self.code("A % B", value.span, A=self.value(left), B=self.value(right))
        return self.value(value)

    def _both_integers(self, value: t.Expression) -> tuple[ast.expr, ast.expr, ast.expr]:
        """A test that evaluates both operands, and code for each of them afterwards."""
        evaluated = [self.once(operand) for operand in value.operands]
        unsure = [
            first
            for (first, _), operand in zip(evaluated, value.operands, strict=True)
            if not (operand.kind is int and is_simple(operand))
        ]
        template = "type(A) is type(B) is int" if unsure[1:] else "type(A) is int"
        return (
            self.code(template, value.span, A=unsure[0], B=unsure[-1]),
            evaluated[0][1],
            evaluated[1][1],
        )

    def integer(self, value: t.Expression) -> Unchecked:
        if isinstance(value, t.Arithmetic) and value.kind is int:
            left, right = map(self.integer, value.operands)
            return combine(self, value.symbol, left, right, value.span)
        return Unchecked(self.value(value), self.facts.bounds(value), value.span)

    def _arithmetic(self, value: t.Arithmetic) -> ast.expr:
        symbol, span, (left, right) = value.symbol, value.span, value.operands
        kinds = {left.kind, right.kind}
        bounds = self.facts.bounds(left), self.facts.bounds(right)
        if kinds == {int}:
            return self.integer(value).checked(self)
        if kinds.issubset((int, ANY)):
            both, a, b = self._both_integers(value)
            operands = Unchecked(a, bounds[0], span), Unchecked(b, bounds[1], span)
            fast = combine(self, symbol, *operands, span).checked(self)
            return self.code(
                f"F if X else arithmetic(rt, '{symbol}', A, B)", span, F=fast, X=both, A=a, B=b
            )
        holes = {"A": self.value(left), "B": self.value(right)}
        if not kinds.issubset(NUMBERS):
            return self.code(f"arithmetic(rt, '{symbol}', A, B)", span, **holes)
        if symbol in "/%":
            helper = "divide_floats" if symbol == "/" else "remainder_of_floats"
            return self.code("F(A, B)", span, F=helper, **holes)
        template = f"T if -1e308 < (T := A {symbol} B) < 1e308 else finite(T)"
        return self.code(template, span, T=self.temporary(), **holes)

    def _index(self, value: t.Index) -> ast.expr:
        span, (container, index) = value.span, value.operands
        if index.kind not in (int, str):
            return self.code("item(rt, C, I)", span, C=self.value(container), I=self.value(index))
        evaluated, (held, position) = self.evaluated(value.operands)
        kind = List if index.kind is int else Map
        tests = ["E"] + [f"type(C) is {kind.__name__}"] * (container.kind is not kind)
        if kind is List:
            tests += ["I >= 0"] * (self.facts.bounds(index).low < 0) + ["I < len(C.items)"]
        else:
            tests += "S", "I in C.items"
        template = f"C.items[I] if {' and '.join(tests)} else item(rt, C, I)"
        is_short = kind is Map and self.is_short(index, position)
        return self.code(template, span, E=evaluated, C=held, I=position, S=is_short)

    def _text_of_items(self, value: t.Apply, helper: str) -> ast.expr | None:
        """Join parts of unknown type inline, in the usual case that they are text or Integers."""
        parts, span = value.operands, value.span
        unsized = sum(x.kind is not int and not isinstance(x, t.Literal) for x in parts)
        if unsized > _MOST_JOINED_STRINGS or not {x.kind for x in parts} <= {str, int, ANY}:
            return None
        test, again = self.evaluated(parts)
        for part, node in zip(parts, again, strict=True):
            if part.kind is ANY:
                test = self.code("T and (type(X) is str or type(X) is int)", span, T=test, X=node)
        pieces = [py.located(ast.FormattedValue, self.line(span), node, -1) for node in again]
        return self.code(
            "(T if len(T := X) <= N else rt.new_text(T)) if C else F(rt, A)",
            span,
            T=self.temporary(),
            X=py.located(ast.JoinedStr, self.line(span), pieces),
            N=self.constant(self.short_text, span),
            C=test,
            F=helper,
            A=again,
        )

    def _built_ahead(self, value: t.Expression) -> Value:
        """The value of a List, Map or record literal that holds only constants. Otherwise None."""
        if isinstance(value, t.Literal):
            return value.value
        if isinstance(value, t.Constant):
            return self.unit.constants[value.function]
        if not (isinstance(value, t.Apply) and value.builtin in _LITERALS):
            return None
        parts = []
        for operand in value.operands:
            if (part := self._built_ahead(operand)) is None:
                return None
            parts.append(part)
        try:
            return value.builtin.function(Meter(self.unit.limits), *parts)
        except Fault:
            return None

    def _checked(self, value: t.Apply, helper: str) -> ast.expr:
        """A conversion that skips its helper if the value already has the type."""
        (first, again), span = self.once(value.operands[0]), value.span
        rest = [self.value(operand) for operand in value.operands[1:]]
        test = "type(X) is K and A.layout is L" if value.type.layout else "type(X) is K"
        kind, layout = self.constant(value.kind, span), self.constant(value.type.layout, span)
        template = f"A if {test} else F(rt, A, R)"
        return self.code(template, span, X=first, A=again, K=kind, L=layout, F=helper, R=rest)

    def _record(self, value: t.Apply) -> ast.expr | None:
        """Make a record of numbers and Strings, whose size needs no search of its fields."""
        span, (layout, *fields) = value.span, value.operands
        kinds = {each.kind for each in fields}
        if not (0 < len(fields) <= _MOST_INLINE_FIELDS and kinds <= {*NUMBERS, str}):
            return None
        assert isinstance(layout, t.Literal)
        pairs = [self.once(x) if x.kind is str else (self.value(x), None) for x in fields]
        size = self.constant(layout.value.size + len(fields), span)
        for _, text in pairs:
            size = self.code("S + len(X)", span, S=size, X=text) if text else size
        holes = {"X": [first for first, _ in pairs], "S": size, "L": self.value(layout)}
        return self.code("made_record(rt, [X], S, 1, L)", span, **holes)

    def _apply(self, value: t.Apply) -> ast.expr:
        builtin, span, operands = value.builtin, value.span, value.operands
        if (built := self._built_ahead(value)) is not None:
            made: ast.expr = self.constant(built, span)
            return made
        helper = self.unit.hold(builtin.function)
        if builtin is op.RECORD_OF and (record := self._record(value)):
            return record
        if builtin is op.ADD_TO_TEXT and (text := self._text_of_items(value, helper)):
            return text
        if builtin in (op.CONVERT, op.EXACTLY) and not value.type.item:
            return self._checked(value, helper)
        if builtin.inline and (template := builtin.inline.get(tuple(x.kind for x in operands))):
            holes: dict[str, Any] = {"F": helper}
            if "E" in template:
                usual = template.rpartition(" else F(")[0]
                rare = [at for at, hole in enumerate("ABC") if usual.count(hole) == 1]
                holes["E"], values = self.evaluated(operands, rare)
                return self.code(template, span, **holes, **dict(zip("ABC", values, strict=False)))
            for operand, first, again in zip(operands, "XYZ", "ABC", strict=False):
                holes[first], holes[again] = (
                    self.once(operand) if again in template else (self.value(operand), None)
                )
            return self.code(template, span, **holes)
        arguments = [self.value(operand) for operand in operands]
        return self.code("F(rt, X)" if builtin.metered else "F(X)", span, F=helper, X=arguments)
