"""Finds a call whose result is all that it is for, and is dropped."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Builtin, Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in, statements_in
from gsruntime.language.resolve.report import Report
from gsruntime.values.kinds import VOID, Container

_EXPECTS_FAILURE = BUILTINS["gsTestFails"]
_NEW_VALUE = "It changes none of its arguments. Keep the result: {} = {}(...);"


def _builtin_of(statement: t.Statement) -> Builtin | None:
    """The builtin that a statement calls, if the script names one there."""
    if type(statement) is t.Perform:
        return statement.builtin
    if type(statement) is t.Assign and not statement.targets:
        value = statement.operands[0]
        if type(value) is t.Apply and value.builtin.name.startswith("gs"):
            return value.builtin
    return None


def _only_gives(builtin: Builtin) -> bool:
    """A host's builtin may do more than it declares."""
    is_quiet = builtin.effect in (Effect.PURE, Effect.ROLLS) and VOID not in builtin.results
    return is_quiet and BUILTINS.get(builtin.name) is builtin


class Purposes:
    """What the program's functions do besides giving a result."""

    def __init__(self, functions: Sequence[t.Function]) -> None:
        self.functions = functions

    @cached_property
    def assigned(self) -> set[t.Variable]:
        return {variable for each in self.functions for variable in assigned_in(each.body)}

    @cached_property
    def only_giving(self) -> set[t.Function]:
        """Those that change, say and assert nothing, nor call one that does."""
        known, callers, acting = set(self.functions), defaultdict(list), []
        for function in self.functions:
            for each in statements_in(function.body):
                if type(each) is t.Call:
                    callers[each.function].append(function)
                elif (builtin := _builtin_of(each)) and builtin.effect is not Effect.ROLLS:
                    acting += [] if _only_gives(builtin) else [function]
        acting += callers.keys() - known
        for function in acting:
            known.discard(function)
            acting += callers.pop(function, ())
        return known


def warn_of_unused_results(
    report: Report, statements: Sequence[t.Statement], read: set[t.Variable], purposes: Purposes
) -> None:
    for each in statements:
        builtin = _builtin_of(each)
        if builtin is _EXPECTS_FAILURE:
            return
        if each.targets and each.targets[0] in read:
            continue
        if builtin and _only_gives(builtin):
            call = each if each.targets else each.operands[0]
            kind = each.targets[0].kind if each.targets else each.operands[0].kind
            _warn(report, call, builtin.name, kind)
        elif type(each) is t.Call and len(each.targets) == 1:
            # A script that is called gives a value of any kind, and may be there only to be run.
            function, kind = each.function, each.function.result.kind
            if kind not in (VOID, object) and function in purposes.only_giving:
                _warn(report, each, function.name, kind)


def _warn(report: Report, call: t.Statement | t.Expression, name: str, kind: type) -> None:
    hint = "Use the result, or take the call out."
    first = call.operands[0] if call.operands else None
    if type(first) is t.Load and first.variable.name and first.kind is kind:
        if kind is str or issubclass(kind, Container):
            hint = _NEW_VALUE.format(first.variable.name, call.span.text.partition("(")[0].strip())
    report.warn(call.span, f"{name} only gives a result, and nothing uses it.", hint)
