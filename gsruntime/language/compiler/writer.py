"""Makes the nodes of one generated function, each with its place in the script."""

import ast
from typing import Any

from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.unit import Unit
from gsruntime.values.source import Span


class Writer:
    def __init__(self, unit: Unit, function_name: str) -> None:
        self.unit, self.function_name = unit, function_name
        self.temporaries = 0

    def line(self, span: Span) -> int:
        return self.unit.line(self.function_name, span)

    def code(self, template: str, span: Span, **holes: Any) -> ast.expr:
        self.unit.room.take(py.size(template), span)
        return py.expression(template, self.line(span), **holes)

    def constant(self, value: object, span: Span) -> Any:
        if type(value) in (int, float, str) or value is None:
            return py.located(ast.Constant, self.line(span), value)
        return py.name(self.unit.hold(value), self.line(span))

    def temporary(self) -> str:
        self.temporaries += 1
        return f"t{self.temporaries}"
