"""Compiles Integer arithmetic with as few checks as will do.

A result is checked for overflow only on a side where its bounds allow one, and first against
2^30, because CPython compares numbers of that size fastest. The check is put off where the next
operation's own test covers it: past a small added literal, and into the sign test of `/` and `%`.
"""

import ast
from typing import NamedTuple

from gsruntime.language.compiler.writer import Writer
from gsruntime.language.ir.ranges import Bounds, exact_bounds
from gsruntime.values.kinds import MAX_INTEGER, MIN_INTEGER
from gsruntime.values.source import Span

SMALL = 2**30 - 1


class Unchecked(NamedTuple):
    """Code whose result may have overflowed, or may have before `offset` was added to it."""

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
    """Python's // and % agree with GS when neither side is negative."""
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
