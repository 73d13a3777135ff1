"""Parses a script's text into a syntax tree, and reports all of its syntax errors."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.reader import (
    MOST_ERRORS,
    TEXT_OR_COMMENT,
    IndentReader,
    SourceReader,
)
from gsruntime.values.errors import Problem, ScriptError
from gsruntime.values.limits import Limits, breach
from gsruntime.values.source import Source, Span

# Finding where a } is missing takes a second parse. A longer script does not get one, to bound the
# cost, and its missing } is reported at its end.
_MOST_TOKENS_READ_TWICE = 80_000
# A tree takes about a hundred times the memory of its text.
_MOST_KEPT, _LONGEST_KEPT = 16, 16_000


class Parsed(NamedTuple):
    """The result of a lenient parse. `tokens` are lark's tokens for the statements that parsed."""

    statements: list[n.Statement]
    problems: list[Problem]
    comments: list[n.Word]
    tokens: list[Any]


def parse(source: Source, limits: Limits) -> list[n.Statement]:
    """The script's statements. Raises ScriptError, with all of its syntax errors.

    The tree may be shared, since a script is often checked again with other settings. A session's
    entries never share one, because two equal entries can be parts of the same program.
    """
    is_kept = len(source.text) <= _LONGEST_KEPT and not source.entry
    return (_kept_statements if is_kept else _statements)(source, limits)


def _statements(source: Source, limits: Limits) -> list[n.Statement]:
    statements, problems, _ = _read(source, limits)
    if problems:
        raise ScriptError(*problems)
    return statements


_kept_statements = lru_cache(_MOST_KEPT)(_statements)


def parse_leniently(source: Source, limits: Limits) -> Parsed:
    """Parse for an editor: leave out the broken statements, and raise nothing.

    If only a statement's heading is broken, its block is kept under an `if (true)` of zero length.
    """
    statements, problems, seen = _read(source, limits)
    if problems:
        statements = _without_stand_ins(statements)
        for node in n.walk(statements):
            if isinstance(node, n.Block):
                node.body = _without_stand_ins(node.body)
    tokens = [token for token in seen if token.end_pos > token.start_pos]
    comments = [] if _is_too_long(source, limits) else list(_comments(source.text, tokens))
    return Parsed(statements, problems, comments, tokens)


def is_unfinished(source: Source, limits: Limits) -> bool:
    """Whether the text's first error is that it ends too soon, so that a REPL should read more."""
    reader = SourceReader(source, limits)
    reader.read()
    return reader.ran_out and len(source.text) <= limits.source_bytes


def _is_too_long(source: Source, limits: Limits) -> bool:
    most = limits.source_bytes
    return len(source.text) > most or len(source.text.encode(errors="replace")) > most


def _read(source: Source, limits: Limits) -> tuple[list[n.Statement], list[Problem], list[Any]]:
    if _is_too_long(source, limits):
        return [], [breach(limits, "source_bytes").at(Span(source, 0, 0))], []
    reader = SourceReader(source, limits)
    statements = reader.read()
    may_read_again = len(reader.seen) <= _MOST_TOKENS_READ_TWICE
    if reader.problems and may_read_again and reader.lacking_braces > 0:
        reader = IndentReader(source, limits)
        statements = reader.read()
    problems = reader.problems[:MOST_ERRORS]
    if too_deep := _too_deep(statements, limits):
        span = Span(source, too_deep.start, too_deep.end)
        problems = problems or [breach(limits, "nesting").at(span)]
        statements = [each for each in statements if each.end <= too_deep.start]
    return statements, problems, reader.seen


def _too_deep(statements: list[n.Statement], limits: Limits) -> n.Node | None:
    too_deep = None
    for current in n.walk(statements):
        if current.depth > limits.nesting:
            too_deep = current
        elif too_deep and current.start >= too_deep.end:
            break
    return too_deep


def _without_stand_ins(statements: list[n.Statement]) -> list[n.Statement]:
    return [each for each in statements if each.end > each.start]


def _comments(text: str, tokens: list[Any]) -> Iterator[n.Word]:
    ends = [0, *(token.end_pos for token in tokens)]
    starts = [*(token.start_pos for token in tokens), len(text)]
    for start, end in zip(ends, starts, strict=True):
        if end - start > 1:
            for found in TEXT_OR_COMMENT.finditer(text, start, end):
                if found[1]:
                    yield n.Word(found[1], *found.span())
