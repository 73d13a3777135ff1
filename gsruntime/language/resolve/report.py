"""Collects the checker's errors and warnings, and knows the usual hints."""

from collections.abc import Iterable

from attrs import evolve

from gsruntime.values.errors import Fault, Problem, ScriptError
from gsruntime.values.kinds import TYPES
from gsruntime.values.source import Span
from gsruntime.values.text import did_you_mean, listed, shorten

MOST_PROBLEMS = 100
_TYPES_ELSEWHERE = {
    **dict.fromkeys(("int", "long", "bool", "boolean", "number"), "Integer"),
    **dict.fromkeys(("double", "real", "decimal"), "Float"),
    **dict.fromkeys(("str", "text"), "String"),
    **dict.fromkeys(("array", "vector"), "List"),
    **dict.fromkeys(("dict", "table"), "Map"),
}
_NAMES_ELSEWHERE = {
    **dict.fromkeys(("print", "say", "echo"), "gsSayAsChar"),
    **dict.fromkeys(("rand", "random", "randint"), "gsRand"),
    **dict.fromkeys(("len", "size"), "gsLength"),
    "int": "gsInteger",
    "True": "true",
    "False": "false",
}


class Report:
    """The problems found so far. Checking stops at MOST_PROBLEMS errors."""

    def __init__(self) -> None:
        self._problems: dict[Problem, None] = {}
        self.errors = 0

    def add(self, problem: Problem) -> None:
        if problem.kind != "warning":
            self.errors += 1
        elif len(self._problems) >= MOST_PROBLEMS:
            return
        self._problems[problem] = None
        if self.errors >= MOST_PROBLEMS:
            self.finish()

    def error(self, span: Span, message: str, hint: str | None = None) -> None:
        self.add(Problem("type", message, span, hint))

    def unknown_name(self, span: Span, message: str, hint: str | None) -> None:
        """Report a module, function or type that another process might have."""
        self.add(Problem("type", message, span, hint, code="unknown name"))

    def refuse(self, span: Span, fault: Fault) -> None:
        """Report before the run a fault that would be certain to happen during it."""
        self.add(evolve(fault.at(span), kind="limit" if fault.kind == "limit" else "type"))

    def warn(self, span: Span, message: str, hint: str | None = None) -> None:
        self.add(Problem("warning", message, span, hint))

    def finish(self) -> tuple[Problem, ...]:
        """Return the warnings in source order. Raise ScriptError if there was an error."""
        files = {problem.file: None for problem in self._problems}
        order = {file: at for at, file in enumerate(files)}
        found = sorted(self._problems, key=lambda p: (order[p.file], p.span.start if p.span else 0))
        if self.errors:
            raise ScriptError(*found)
        return tuple(found)

    def unknown_type(self, span: Span, records: Iterable[str]) -> None:
        name = span.text
        if name.lower() in _TYPES_ELSEWHERE:
            hint: str | None = f"Did you mean {_TYPES_ELSEWHERE[name.lower()]}?"
        else:
            hint = did_you_mean(name, (*TYPES, *records, "return", "import"))
        hint = hint or f"Begin with a type: {listed(TYPES)}."
        self.unknown_name(span, f"There is no type {shorten(name)} here.", hint)


def near_name(name: str, candidates: Iterable[str]) -> str | None:
    if name in _NAMES_ELSEWHERE:
        return f"Did you mean {_NAMES_ELSEWHERE[name]}?"
    return did_you_mean(name, candidates)
