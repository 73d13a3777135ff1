"""Warns where a variable that was named as hidden leaks into a message or a prompt."""

from collections.abc import Collection

from gsruntime.best.inlining import asks
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded, statements_in
from gsruntime.odds.rewrites import reached
from gsruntime.values.errors import InputError, Problem
from gsruntime.values.source import Span
from gsruntime.values.text import did_you_mean, listed, printable


def shown_secrets(main: t.Function, names: Collection[str]) -> list[Problem]:
    """Warns of each text that depends on a hidden variable. An unknown name is an InputError."""
    functions = reached(main)
    statements = [each for function in functions for each in statements_in(function.body)]
    variables = {*main.parameters, *(x for each in statements for x in each.targets)}
    found: dict[Span, list[str]] = {}
    for name in names:
        if not (secrets := {each for each in variables if name and each.name == name}):
            hint = did_you_mean(name, sorted(each.name for each in variables)) or ""
            raise InputError(
                printable(f"The script has no variable {name} to hide. {hint}".strip())
            )
        for span in _Taint(functions, secrets).shown:
            found.setdefault(span, []).append(name)
    hint = "If that is a mistake, the players know more than they should."
    return [
        Problem(
            "warning",
            f"What is said here depends on the hidden {listed(shown, 'and')}.",
            span,
            hint,
        )
        for span, shown in sorted(found.items(), key=lambda each: each[0].start)
    ]


class _Taint:
    """Follows a secret through assignments, calls and enclosing tests, to a fixed point."""

    def __init__(self, functions: list[t.Function], secrets: set[t.Variable]) -> None:
        self.secrets: set[object] = {*secrets}
        self.shown: set[Span] = set()
        size = 0
        while size < (size := len(self.secrets)):
            for function in functions:
                self._block(function, function.body, False)

    def _block(self, function: t.Function, block: t.Block, under_a_test: bool) -> None:
        secrets = self.secrets
        for statement in block:
            told = [not secrets.isdisjoint(loaded([each])) for each in statement.operands]
            depends = under_a_test or any(told)
            if isinstance(statement, t.Call):
                pairs = zip(statement.function.parameters, told, strict=False)
                secrets.update(parameter for parameter, is_told in pairs if is_told)
                if under_a_test or statement.function in secrets:
                    secrets.add(statement.targets[0])
            elif isinstance(statement, t.Return) and (under_a_test or any(told[:1])):
                secrets.add(function)
            elif depends and not asks(statement):
                secrets.update(statement.targets)
            parameters = statement.builtin.parameters if isinstance(statement, t.Perform) else ()
            if depends and (asks(statement) or any(x.role == "speech" for x in parameters)):
                self.shown.add(statement.span)
            for inner in statement.blocks:
                self._block(function, inner, depends)
