"""What can go wrong, and how it is shown to the person who can mend it."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import frozen

from gsruntime.values.source import Span
from gsruntime.values.text import counted, printable

Kind = Literal[
    "syntax",
    "type",
    "runtime",
    "limit",
    "conflict",
    "confined",
    "refused",
    "warning",
    "gphud",
    "debug",
]
# For the few problems that a program must tell apart from others of their kind.
Code = Literal[
    "missing semicolon",
    "no choice",
    "no prompts",
    "not a number",
    "too big",
    "unknown command",
    "unknown name",
    "unseen facts",
    "unused words",
]

_NOT_MISTAKES = ("refused", "warning", "gphud", "debug")
_EXCERPT_WIDTH = 100
_LONGEST_CYCLE = 8


class Frame(NamedTuple):
    """One call in progress: the function, and the place that it has reached."""

    function: str
    span: Span

    def __str__(self) -> str:
        return f"in {self.function}, {self.span.source.name}:{self.span.line}"


@frozen
class Problem:
    """An error or warning about a script. `str()` gives the whole report."""

    kind: Kind
    message: str
    span: Span | None = None
    hint: str | None = None
    stack: tuple[Frame, ...] = ()
    code: Code | None = None

    @property
    def file(self) -> str | None:
        return self.span.source.name if self.span else None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.source.position(self.span.start)[1] if self.span else None

    @property
    def summary(self) -> str:
        """The report's first line."""
        place = f"{self.file}:{self.line}:{self.column}: " if self.span else ""
        label = self.kind if self.kind in _NOT_MISTAKES else f"{self.kind} error"
        return printable(f"{place}{label}: {self.message}")

    def __str__(self) -> str:
        lines = [self.summary]
        if self.span:
            lines += _excerpt(self.span)
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        if len(self.stack) > 1:
            lines += (f"  {line}" for line in _folded(self.stack))
        return printable("\n".join(lines))


def _excerpt(span: Span) -> list[str]:
    number, column = span.source.position(span.start)
    line = span.source.line(number).replace("\t", " ")
    start = column - 1
    first = 0 if start < _EXCERPT_WIDTH - 20 else start - _EXCERPT_WIDTH // 2
    last = first + _EXCERPT_WIDTH
    before = ("…" if first else "") + line[first:start]
    marked = line[start : min(last, start + span.end - span.start)]
    shown = before + line[start:last] + ("…" if len(line) > last else "")
    marks = " " * _width(before) + "^" * max(1, _width(marked))
    return [f"  {number} | {shown}", f"  {' ' * len(str(number))} | {marks}"]


def _width(text: str) -> int:
    spacing = (c for c in printable(text) if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def _folded(stack: Sequence[Frame]) -> Iterator[str]:
    """Returns the stack's lines. A cycle of calls that repeats is shown once, with a count."""
    lines = [str(frame) for frame in stack]
    at = 0
    while at < len(lines):
        length, repeats = 1, 0
        for tried in range(1, _LONGEST_CYCLE + 1):
            cycle, found = lines[at : at + tried], 0
            while lines[at + tried * (found + 1) : at + tried * (found + 2)] == cycle:
                found += 1
            if found * tried > repeats * length:
                length, repeats = tried, found
        yield from lines[at : at + length]
        if repeats:
            subject = "that call repeats" if length == 1 else f"those {length} calls repeat"
            yield f"… {subject} {counted(repeats, 'more time')}"
        at += length * (repeats + 1)


class GSError(Exception):
    """The base of every exception that gsruntime raises."""


class ScriptError(GSError):
    """A script did not compile, or it failed in a call that had to return its result."""

    problems: tuple[Problem, ...]

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    @property
    def problem(self) -> Problem:
        """The first error."""
        return next(problem for problem in self.problems if problem.kind != "warning")

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class InputError(GSError):
    """A file, name or argument given to the runtime is missing or wrong."""

    def __init__(self, *args: object, code: Code | None = None) -> None:
        super().__init__(*args)
        self.code = code


class AnswerError(GSError):
    """An answer was refused. The message is fit to show to the player."""


class StorageError(GSError):
    """Stored data cannot be reached or read. Nothing was changed, except in UncertainCommit."""


class UncertainCommit(StorageError):
    """The connection was lost during a commit. Check whether it was saved before you retry."""


class UnreadableRun(StorageError):
    """One waiting run cannot be resumed, in a store that otherwise works."""


class NeedsOtherRuntime(UnreadableRun):
    """The run is too new, or needs builtins that this process lacks. It must be left alone."""


class Fault(Exception):
    """An error in a running script. The code that catches it finds the line from the traceback.

    A hint that is slow to work out may be given as a function, because gsAPI drops the hints of the
    faults that it catches.
    """

    def __init__(
        self,
        message: str,
        hint: str | Callable[[], str | None] | None = None,
        kind: Kind = "runtime",
        code: Code | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.hint, self.kind, self.code = message, hint, kind, code

    def at(self, span: Span | None, stack: tuple[Frame, ...] = ()) -> Problem:
        hint = self.hint() if callable(self.hint) else self.hint
        return Problem(self.kind, self.message, span, hint, stack, self.code)
