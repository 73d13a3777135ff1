"""Builds the code that runs after a script ends, to answer the options `of` and `given`."""

from collections.abc import Sequence

from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.values.errors import InputError
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source
from gsruntime.values.text import printable, quoted

# The result of a path on which the condition is false. It starts with a noncharacter of Unicode.
UNMET = "\ufdd0unmet"
NAME = "<of>"


def expression_in(text: str, limits: Limits, name: str = NAME) -> str | None:
    """The text in brackets and without comments around it, or None if not one expression."""
    statements = parse(Source(text, name, entry=True), limits)
    if len(statements) != 1 or not isinstance(only := statements[0], n.Evaluate):
        return None
    return f"({text[only.start : only.end].rstrip().removesuffix(';')})"


def ending(of: str | None, given: str | None, limits: Limits) -> Source | None:
    """Code that returns UNMET unless `given` holds, and then evaluates `of` if there is one."""
    if given is None:
        return None if of is None else Source(of, NAME, entry=True)
    if (condition := expression_in(given, limits, "<given>")) is None:
        raise InputError(
            printable(f"given takes one expression, such as x == 1, unlike {quoted(given)}.")
        )
    return Source(f'if (!{condition}) return "{UNMET}"; {of or ""}', NAME, entry=True)


def joined(questions: Sequence[str | None], limits: Limits) -> str | None:
    """A List expression of all the questions, or None unless each is one expression."""
    parts = [text and expression_in(text, limits) for text in questions]
    return f"[{', '.join(map(str, parts))}]" if all(parts) else None
