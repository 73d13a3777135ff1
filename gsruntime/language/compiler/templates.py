"""Builds Python `ast` nodes from fixed templates, such as `"A if X else B"`.

A name in capitals is a placeholder. It is filled with a node, or with a name that the compiler
made. A placeholder that stands alone as a statement is filled with a list of statements.
"""

import ast
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

Filler = Callable[[Mapping[str, Any], int], Any]


def expression(template: str, line: int, **holes: Any) -> ast.expr:
    made: ast.expr = _filler(template, "eval")(holes, line)
    return made


def statements(template: str, line: int, **holes: Any) -> list[ast.stmt]:
    made: list[ast.stmt] = _filler(template, "exec")(holes, line)
    return made


def located(kind: Callable[..., Any], line: int, *fields: Any, **named: Any) -> Any:
    return kind(*fields, **named, lineno=line, col_offset=0)


def name(identifier: str, line: int, *, store: bool = False) -> ast.expr:
    return ast.Name(identifier, ast.Store() if store else ast.Load(), lineno=line, col_offset=0)


def function(identifier: str, parameters: list[str], body: list[ast.stmt], line: int) -> ast.stmt:
    (made,) = statements("def f(): BODY", line, BODY=body)
    assert isinstance(made, ast.FunctionDef)
    made.name = identifier
    made.args.args = [located(ast.arg, line, parameter) for parameter in parameters]
    return made


@cache
def size(template: str) -> int:
    """How many nodes the template makes. Each hole counts as one."""
    nodes = [x for x in ast.walk(ast.parse(template)) if isinstance(x, ast.expr | ast.stmt)]
    return sum(not isinstance(node, ast.Expr) for node in nodes)


@cache
def _filler(template: str, mode: str) -> Filler:
    parsed: Any = ast.parse(template, mode=mode)
    return _filler_of(parsed.body)


def _filler_of(node: Any) -> Filler:
    if isinstance(node, list):
        return _list_filler(node)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Name) and node.value.id.isupper():
        hole = node.value.id
        return lambda holes, line: holes[hole] or [located(ast.Pass, line)]
    if isinstance(node, ast.Name) and node.id.isupper():
        return _name_filler(node.id, node.ctx)
    if not isinstance(node, ast.AST) or not (node._fields or node._attributes):
        return lambda holes, line: node
    kind: Any = type(node)
    parts = [_filler_of(getattr(node, field)) for field in node._fields]
    if not kind._attributes:
        return lambda holes, line: kind(*[part(holes, line) for part in parts])
    return lambda holes, line: kind(
        *[part(holes, line) for part in parts], lineno=line, col_offset=0
    )


def _name_filler(hole: str, context: ast.expr_context) -> Filler:
    def fill(holes: Mapping[str, Any], line: int) -> Any:
        value = holes[hole]
        return ast.Name(value, context, lineno=line, col_offset=0) if type(value) is str else value

    return fill


def _list_filler(nodes: list[Any]) -> Filler:
    parts = [_filler_of(node) for node in nodes]

    def fill(holes: Mapping[str, Any], line: int) -> list[Any]:
        filled = []
        for part in parts:
            made = part(holes, line)
            filled += made if type(made) is list else [made]
        return filled

    return fill
