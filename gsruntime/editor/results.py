"""What a `Workspace` answers with. Every offset counts characters of a `Source.text`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gsruntime.values.errors import Problem
from gsruntime.values.source import Span

Kind = Literal[
    "variable",
    "parameter",
    "constant",
    "function",
    "builtin",
    "record",
    "field",
    "module",
    "type",
    "keyword",
    "key",
]


@dataclass(frozen=True)
class Location:
    """`span.source.text` is the text of `path` that the offsets are in."""

    path: Path
    span: Span


@dataclass(frozen=True)
class Edit:
    span: Span
    text: str


@dataclass(frozen=True)
class Fix:
    title: str
    edit: Edit


@dataclass(frozen=True)
class Diagnostic:
    """A problem, with its `span` in the file that was asked about.

    A problem in another file is shown at the import that leads there, and `elsewhere` is its real
    place.
    """

    problem: Problem
    span: Span
    fixes: tuple[Fix, ...] = ()
    elsewhere: Location | None = None


@dataclass(frozen=True)
class Completion:
    """`name` replaces the text from `start` to the cursor."""

    name: str
    kind: Kind
    start: int
    detail: str = ""
    comment: str = ""


@dataclass(frozen=True)
class Signature:
    """Each of `parameters` is a part of `label`, and `active` is an index into them."""

    label: str
    parameters: tuple[str, ...]
    active: int | None
    comment: str = ""


@dataclass(frozen=True)
class Hover:
    """`code` is GS, and `comment` is plain text."""

    span: Span
    code: str
    comment: str = ""


@dataclass(frozen=True)
class Outline:
    """`span` is the whole definition, and `name` its name."""

    name: Span
    kind: Kind
    span: Span
    detail: str = ""
    children: tuple["Outline", ...] = ()


@dataclass(frozen=True)
class Token:
    """A name. Tokens come in order, and none overlaps another or crosses a line."""

    span: Span
    kind: Kind
    is_definition: bool = False


@dataclass(frozen=True)
class OddsQuestion:
    """The odds of `span` are those of the value that `script` returns.

    `modules` has the text of all that the script imports, however indirectly, by name and with
    unsaved changes; the standard library is left out. `tables` has the content of the files that
    they read with gsTable, by name.
    """

    span: Span
    script: str
    modules: dict[str, str]
    tables: dict[str, bytes]


def edited(edits: Sequence[Edit]) -> str:
    """The text of one file after its edits, of which there is at least one."""
    text, parts, at = edits[0].span.source.text, [], 0
    for edit in sorted(edits, key=lambda edit: edit.span.start):
        parts += [text[at : edit.span.start], edit.text]
        at = edit.span.end
    return "".join(parts) + text[at:]
