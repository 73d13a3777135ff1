"""Compiles appends, removals and assignments to an item or field, such as `party[i].hp -= 3`.

When the types on a path are known, the write is generated in three parts:

1. Go down the path. Copy each container that the variable does not own yet (see ownership.py).
2. Make the edit in the last container, if a quick test shows that its depth stays the same.
3. Add the change in size to each container on the path, and check the limit on the outermost.

Most writes replace one number with another, and so need neither the test nor the third part. Any
other write calls the general `put` in values/writing.py, which also gives the errors.
"""

import ast
from collections.abc import Callable, Sequence
from textwrap import indent
from typing import NamedTuple

from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.expressions import SHORT_TEXT, is_simple
from gsruntime.language.compiler.ownership import OWN, OwnershipWriter, may_be_container
from gsruntime.language.compiler.unit import Unit
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import appended_below, removed
from gsruntime.values.containers import extend
from gsruntime.values.kinds import ANY, NUMBERS, Container, List, Map, Record
from gsruntime.values.limits import ITEMS_PER_STEP
from gsruntime.values.source import Span
from gsruntime.values.types import Type, as_type
from gsruntime.values.writing import MOVES_PER_STEP, remove

Change = Callable[..., None]

# A variable that has a token owns its outermost container.
_OWN_AND_MARK = f"if not K:\n{indent(OWN, ' ')}\n K = object()"
_GO_DOWN = "if (T := {}).owner is not K:\n T = H.items[I] = copy(rt, T)\n T.owner = K"
_APPEND_TEXT = "X += V\nif len(X) > O: O = grown(rt, X, O)"
_APPEND_UNLESS_LIST = """
T = joined_text(rt, V)
if T is None:
    X = to_text(rt, add_to_text(rt, X, V))
    O = N
else:
    APPEND
"""


class Step(NamedTuple):
    """One step of a path, from a container of a known kind to an `item` of it.

    In its templates, H is the container and I is the index `at`. `safe` has the tests that `read`
    needs so as not to fail.
    """

    holder: type
    item: Type
    at: ast.expr
    safe: list[str]

    @property
    def read(self) -> str:
        """Gives None for a key that a Map lacks."""
        return "H.items.get(I)" if self.holder is Map else "H.items[I]"

    @property
    def read_or_fail(self) -> str:
        tests = " and ".join(self.safe + ["I in H.items"] * (self.holder is Map))
        return f"H.items[I] if {tests} else item(rt, H, I)" if tests else "H.items[I]"


class _Edit(NamedTuple):
    """Templates that change the container H by the value V, if all the `tests` hold."""

    tests: list[str]
    code: str
    growth: str = ""


def _assignment(step: Step, kind: type) -> _Edit | None:
    is_sure = step.holder is Record and step.item.kind is kind and kind in (*NUMBERS, str)
    tests = [] if is_sure else [*step.safe, f"type(T := {step.read}) is type(V)"]
    code = "H.items[I] = V"
    if kind in NUMBERS:
        return _Edit(tests, code)
    if kind is ANY:
        return _Edit([*step.safe, f"type({step.read}) is type(V) is int"], code)
    if kind is str:
        return _Edit(tests, code, f"len(V) - len({step.read if is_sure else 'T'})")
    if issubclass(kind, Container):
        return _Edit([*tests, "T.depth == V.depth"], code, "V.size - T.size")
    return None


_ADD = "H.items.append(V)"
_APPENDS = {
    int: _Edit([], _ADD, "1"),
    float: _Edit([], _ADD, "1"),
    str: _Edit([], _ADD, "1 + len(V)"),
    Record: _Edit(["V.depth < H.depth"], _ADD, "1 + V.size"),
    List: _Edit(
        ["V.depth <= H.depth"],
        f"steps -= len(V.items) // {ITEMS_PER_STEP}\nif steps < 0: rt.out_of_steps()\n"
        "H.items += V.items",
        "V.size",
    ),
}
# A comprehension adds up its size S and its items' depth D, and checks the limits once at its end.
GATHERED: dict[type, str] = {
    int: "X.append(V)",
    float: "X.append(V)",
    str: "X.append(V)\nS += len(V)",
    Record: "X.append(V)\nS += V.size\nif V.depth > D: D = V.depth",
}
_IS_NEAR = f"V >= 0 and V < len(H.items) < {MOVES_PER_STEP}"
_REMOVALS = {
    int: _Edit([_IS_NEAR, "type(H.items[V]) is int"], "del H.items[V]", "-1"),
    str: _Edit([_IS_NEAR, "type(T := H.items[V]) is str"], "del H.items[V]", "-1 - len(T)"),
}


def _change_of(container: Type, change: Change, kind: type) -> _Edit | None:
    if container.kind is not List:
        return None
    if change is extend:
        return _APPENDS.get(kind)
    return _REMOVALS.get(container.item.kind if container.item else int) if kind is int else None


class PathWriter(OwnershipWriter):
    def __init__(self, unit: Unit, function_name: str, body: t.Block) -> None:
        super().__init__(unit, function_name, body)
        self._gathering: list[t.Variable] = []
        self._new_list: t.Variable | None = None

    def start_list(self, variable: t.Variable, span: Span, *, is_gathered: bool) -> list[ast.stmt]:
        """Compile `variable = []`. A comprehension gathers in a bare list until `finish_list`."""
        if not is_gathered:
            return self.lines("X = List([], 0)\nO = True", span, **self.names(variable, span))
        self._gathering.append(variable)
        self._new_list = variable
        return self.lines("X = []\nS = D = 0", span, **self._gathered(variable, span))

    def take_new_list(self) -> t.Variable | None:
        """The List that the loop being compiled is to gather, if any."""
        variable, self._new_list = self._new_list, None
        return variable

    def finish_list(self, variable: t.Variable, span: Span) -> list[ast.stmt]:
        self._gathering.remove(variable)
        template = "X = made_list(rt, X, S + len(X), D + 1)\nO = True"
        return self.lines(template, span, **self._gathered(variable, span))

    def _gathered(self, variable: t.Variable, span: Span) -> dict[str, object]:
        name = self.unit.name(variable)
        return self.names(variable, span) | {"S": f"s{name}", "D": f"d{name}"}

    def _evaluated(self, values: Sequence[t.Expression], made: list[ast.stmt]) -> list[ast.expr]:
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

    def steps(
        self, start: Type, path: Sequence[t.Expression], indexes: Sequence[ast.expr]
    ) -> list[Step] | None:
        """Returns None if the kind of some container on the path is known only at run time."""
        steps = []
        for index, node in zip(path, indexes, strict=True):
            item, safe = start.item or as_type(ANY), []
            if start.layout and isinstance(index, t.Literal):
                item = start.layout.types[name := index.value.name]
                node = self.constant(start.layout.places[name], index.span)
            elif (start.kind, index.kind) == (List, int):
                safe = ["I >= 0"] * (self.facts.bounds(index).low < 0) + ["I < len(H.items)"]
            elif (start.kind, index.kind) != (Map, str):
                return None
            elif not isinstance(index, t.Literal) or len(index.value) >= SHORT_TEXT:
                safe = [f"len(I) < {SHORT_TEXT}"]
            steps.append(Step(start.kind, item, node, safe))
            start = item
        return steps

    def _write(
        self,
        variable: t.Variable,
        path: Sequence[t.Expression],
        indexes: Sequence[ast.expr],
        kind: type,
        value: ast.expr,
        change: Change | None,
        span: Span,
    ) -> list[ast.stmt]:
        """Assign the value at the path. With a `change`, apply that to what is there instead."""
        names = self.names(variable, span) | {"V": value, "P": list(indexes)}
        is_below = len(path) > (not change)
        own = self.lines(_OWN_AND_MARK if is_below else OWN, span, **names)
        names["F"] = self.unit.hold(change) if change else self.constant(0, span)
        general = "F(rt, X, V)" if change else "put(rt, X, (P,), V)"
        general = "put(rt, X, (P,), V, K, F)" if is_below else general
        steps = self.steps(variable.type, path, indexes)
        if steps is None or (is_below and not self.unit.room.is_ample):
            return own + self.lines(general, span, **names)
        last = None if change else steps.pop()
        if change:
            edit = _change_of(steps[-1].item if steps else variable.type, change, kind)
        else:
            edit = last and _assignment(last, kind)
        names |= {"H": names["X"], "I": last and last.at, "T": self.temporary()}
        if edit:
            write = own + self._edit(steps, edit, general, names, span)
        else:
            write = own + self.lines(general, span, **names)
        if last and not steps and may_be_container(kind):
            # A function often hands back the item that it was given.
            is_there = " and ".join([*last.safe, f"{last.read} is V"])
            write = self.lines(f"if not ({is_there}): BODY", span, BODY=write, **names)
        return write

    def _edit(
        self, steps: list[Step], edit: _Edit, general: str, names: dict[str, object], span: Span
    ) -> list[ast.stmt]:
        holders, down = [names["X"]], []
        for step in steps:
            holders.append(self.temporary())
            holes = names | {"H": holders[-2], "T": holders[-1], "I": step.at}
            down += self.lines(_GO_DOWN.format(step.read_or_fail), span, **holes)
        names = names | {"H": holders[-1], "G": self.temporary()}
        growth, code = edit.growth, []
        if steps and not growth.lstrip("-").isdigit() and growth:
            code, growth = self.lines(f"G = {growth}", span, **names), "G"
        for holder in holders if growth else ():
            code += self.lines(f"C.size += {growth}", span, C=holder, **names)
        code += self.lines(edit.code, span, **names)
        if growth and not edit.growth.startswith("-"):
            code += self.lines("if X.size > N: fit(rt, X)", span, **names)
        if not edit.tests:
            return down + code
        template = f"if {' and '.join(edit.tests)}: BODY\nelse: {general}"
        return down + self.lines(template, span, BODY=code, **names)

    def append(self, read: t.Load, parts: list[t.Expression], span: Span) -> list[ast.stmt]:
        names = self.names(read.variable, span)
        made = self._assigned_check(read)
        if read.variable in self._gathering:
            for part, value in zip(parts, self._evaluated(parts, made), strict=True):
                holes = self._gathered(read.variable, span)
                made += self.lines(GATHERED[part.kind], span, V=value, **holes)
            made += self.escape(parts, span)
        elif read.kind is List:
            values = self._evaluated(parts, made)
            made += self.escape(parts, span)
            for part, value in zip(parts, values, strict=True):
                made += self._write(read.variable, (), (), part.kind, value, extend, span)
        elif any(part.kind is ANY for part in parts):
            values, text = self._evaluated(parts, made), self.temporary()
            append = self.lines(_APPEND_TEXT, span, V=text, **names)
            names["N"] = self.constant(self.short_text, span)
            made += self.lines(_APPEND_UNLESS_LIST, span, T=text, V=values, APPEND=append, **names)
        else:
            made += self.lines(_APPEND_TEXT, span, V=self.joined(parts), **names)
        return made

    def remove(self, statement: t.Assign, at: t.Expression) -> list[ast.stmt]:
        made = self._assigned_check(statement.operands[0].operands[0])
        (index,) = self._evaluated([at], made)
        return made + self._write(
            statement.targets[0], (), (), at.kind, index, remove, statement.span
        )

    def put(self, statement: t.Put) -> list[ast.stmt]:
        span, (read, *path, value) = statement.span, statement.operands
        made, added, at = self._assigned_check(read), appended_below(statement), removed(statement)
        if at and not is_simple(at):
            # A missing container must fail before its index is evaluated.
            made += self._assigned_check(value.operands[0])
        value, change = added or at or value, extend if added else remove if at else None
        *indexes, node = self._evaluated([*path, value], made)
        made += [] if at else self.escape([value], span)
        return made + self._write(
            statement.targets[0], path, indexes, value.kind, node, change, span
        )
