"""Finds every mention of a thing, and renames it if the scripts then mean the same.

That is tested, not argued: the edits are made on trial and the scripts are checked again. Each
name must then stand for what it stood for before, and there must be no new error.
"""

import re
from collections.abc import Sequence

from gsruntime.editor.files import is_standard, path_of
from gsruntime.editor.names import Mention, Mentions, Thing
from gsruntime.language.resolve.request import Environment
from gsruntime.language.resolve.symbols import ALWAYS_THERE, EVENT, WORDS, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.mistakes import KEYWORDS
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import TYPES
from gsruntime.values.source import Span
from gsruntime.values.text import quoted

_NAME = re.compile(r"(?:[^\W\d]|\$)[\w$]*")


def _where(span: Span) -> str:
    return f"{path_of(span.source).name}:{span.line}"


def mentions_of(thing: Thing, scripts: Sequence[Mentions]) -> list[Mention]:
    """Two scripts that call a third have one variable, if the third names it."""
    named = [x for script in scripts for x in script.all if x.thing.name == thing.name]
    things, count = {thing}, 0
    while count < len(things):
        count = len(things)
        places = {x.span for x in named if x.thing in things}
        things |= {x.thing for x in named if x.span in places}
    found = {x.span: x for x in named if x.thing in things}
    return sorted(found.values(), key=lambda x: (x.span.source.name, x.span.start))


def check_renamable(thing: Thing) -> None:
    if thing.kind == "module":
        raise InputError(f"{thing.name} is named by its file. Rename the file, and its imports.")
    if thing.span is None:
        what = {"builtin": "a builtin", "type": "a type of the language"}
        reason = what.get(thing.kind, "given by the runtime")
        raise InputError(f"{thing.name} is {reason}, so it cannot be renamed.")
    if is_standard(thing.span.source):
        raise InputError(f"{thing.name} belongs to the standard library, so it cannot be renamed.")


def check_new_name(thing: Thing, name: str, environment: Environment) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f"{quoted(name)} is no name. Use letters, digits and _, a letter first.")
    if name in (*KEYWORDS, *TYPES, "void"):
        raise InputError(f"{name} is a word of the language, so it cannot be a name.")
    if thing.kind != "field":
        if name in environment.builtins:
            raise InputError(f"{name} is a builtin.")
        if name in (*ALWAYS_THERE, WORDS, EVENT, *environment.declared):
            raise InputError(f"{name} is given by the runtime.")


def check_all_found(thing: Thing, found: Sequence[Mention], scripts: Sequence[Mentions]) -> None:
    """Raises InputError if the name may be used where the checker cannot see it."""
    for mention in found:
        if is_standard(mention.span.source):
            raise InputError(f"The standard library uses {thing.name}, at {_where(mention.span)}.")
    for script in scripts:
        analysis = script.analysis
        for problem in analysis.syntax_errors:
            if problem.span and thing.name in problem.span.source.text:
                raise InputError(f"Mend the syntax error at {_where(problem.span)} first.")
        if not analysis.is_whole:
            raise InputError(f"Mend the errors in {path_of(analysis.source).name} first.")
        if thing.kind == "field":
            for span in (*script.untyped, *_map_keys(thing, script)):
                if span.text == thing.name:
                    raise InputError(
                        f"The {thing.name} at {_where(span)} may be this field, but only a run can"
                        " tell. Give that value its record's type first."
                    )


def _map_keys(field: Thing, script: Mentions) -> list[Span]:
    """The keys of the Maps that are written with just what the field's record needs."""
    analysis, found = script.analysis, list[Span]()
    for symbol, layout in analysis.linker.layouts.items():
        node, span = symbol.node, symbol.span
        if not (node and span and field.span and span.source == field.span.source):
            continue
        if not node.start <= field.span.start < node.end:
            continue
        for each in n.walk(analysis.statements):
            if isinstance(each, n.MapOf):
                quotes = (span_of(analysis.source, key) for key in each.keys_and_values[::2])
                keys = [Span(key.source, key.start + 1, key.end - 1) for key in quotes]
                if set(layout.required) <= {key.text for key in keys} <= set(layout.places):
                    found += keys
    return found


def _bindings(script: Mentions) -> list[tuple[str, int]]:
    """For each mention, its kind and the number of the first that stands for the same thing."""
    first: dict[Thing, int] = {}
    return [(x.thing.kind, first.setdefault(x.thing, at)) for at, x in enumerate(script.all)]


def check_same_meaning(before: Mentions, after: Mentions, old: str, new: str) -> None:
    refusal = f"{old} cannot be renamed to {new}"
    errors = after.analysis.errors
    if len(errors) > len(before.analysis.errors):
        known = {(x.file, x.line) for x in before.analysis.errors}
        error = next((x for x in errors if (x.file, x.line) not in known), errors[0])
        raise InputError(f"{refusal}. {_where(error.span) if error.span else ''}: {error.message}")
    was, now = _bindings(before), _bindings(after)
    if was != now:
        changed = (x for x, a, b in zip(after.all, was, now, strict=False) if a != b)
        place = f" at {_where(mention.span)}" if (mention := next(changed, None)) else ""
        raise InputError(f"{refusal}: that name is in use, and{place} it would mean another thing.")
