"""Removes a program's messages and the work behind them, which an estimate never sees.

Text that only people read is replaced by empty text. Then these are removed, until nothing changes:
a message whose result is unused, a value that is stored and never read, a call of a function that
has become empty, and an `if` with empty branches. A text argument that is never read is blanked.

Any part that could fail is still evaluated, in order, so a play ends as it would have. As in exact
odds, a limit or an overflow that only the removed work would have met is not met.
"""

from collections.abc import Iterable

from attrs import evolve

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import read_in
from gsruntime.odds.passes.failures import fails_itself, may_fail
from gsruntime.odds.rewrites import reached, rewritten


def without_messages(main: t.Function) -> t.Function:
    while True:
        step = _Step(main)
        main = rewritten(main, step.statement)
        if not step.changed:
            return main


def _checks(values: Iterable[t.Expression]) -> t.Block:
    """Statements that evaluate only the parts of these values that could fail."""
    found: t.Block = []
    for value in filter(may_fail, values):
        is_whole = fails_itself(value) or isinstance(value, t.Choose | t.Logic)
        found += [t.Assign(value.span, (), (value,))] if is_whole else _checks(value.operands)
    return found


def _is_empty(function: t.Function) -> bool:
    first = function.body[0] if function.body else None
    return isinstance(first, t.Return) and not function.refs and not _checks(first.operands)


class _Step:
    def __init__(self, main: t.Function) -> None:
        functions = reached(main)
        self.read = {variable for each in functions for variable in read_in(each.body)}
        self.read.update(variable for each in functions for variable in each.refs)
        self.changed = False

    def statement(self, statement: t.Statement) -> t.Block:
        is_unread = self.read.isdisjoint(statement.targets)
        match statement:
            case t.Perform(builtin=builtin):
                if is_unread and builtin.effect is Effect.ACTS and not builtin.fails:
                    return self._dropped(statement)
                return self._blanked(statement, [x.role == "speech" for x in builtin.parameters])
            case t.Call(function=function, catches=False):
                if is_unread and _is_empty(function):
                    return self._dropped(statement)
                return self._blanked(statement, [x not in self.read for x in function.parameters])
            case t.Assign() if statement.targets and is_unread:
                return self._dropped(statement)
            case t.If(then=[], otherwise=[]):
                return self._dropped(statement)
        return [statement]

    def _dropped(self, statement: t.Statement) -> t.Block:
        self.changed = True
        return _checks(statement.operands)

    def _blanked(self, statement: t.Statement, unseen: list[bool]) -> t.Block:
        operands = list(statement.operands)
        for at, (operand, is_unseen) in enumerate(zip(operands, unseen, strict=False)):
            if is_unseen and operand.kind is str and not isinstance(operand, t.Literal):
                if not may_fail(operand):
                    operands[at], self.changed = t.literal("", operand.span), True
        return [evolve(statement, operands=tuple(operands))]
