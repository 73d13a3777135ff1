"""The checker's problems as an editor shows them: each in the open file, with its fixes."""

import re
from collections.abc import Iterator

from gsruntime.editor.analysis import CheckedText, path_of
from gsruntime.editor.results import Diagnostic, Edit, Fix, Location
from gsruntime.language.resolve.request import Finder
from gsruntime.language.resolve.symbols import span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.values.errors import GSError, Problem
from gsruntime.values.source import Source, Span

_NEAR_NAME = re.compile(r"(?:Did you mean|For a die, write) ([\w$.]+?)[?.]")
_NO_MEMBER = re.compile(r" has no (?:field|constant) ([\w$]+)\.$")
_NO_IMPORT = re.compile(r"No module ([\w$]+) is imported\.")


def diagnostics(analysis: CheckedText, find: Finder) -> Iterator[Diagnostic]:
    """Returns a file's problems, and the errors (but not warnings) of the files that it uses."""
    source = analysis.source
    for problem in analysis.problems:
        span = problem.span or Span(source, 0, 0)
        if span.source == source:
            yield Diagnostic(problem, span, tuple(_fixes(problem, span, analysis, find)))
        elif problem.kind != "warning":
            elsewhere = Location(path_of(span.source), span) if span.source.folder else None
            yield Diagnostic(problem, _way_to(span.source, analysis), (), elsewhere)


def reached_from(source: Source, analysis: CheckedText) -> list[Source]:
    """The source, and all that it imports or calls, however indirectly."""
    found = [source]
    for each in found:
        linked = {to: None for (_, by), to in analysis.links.items() if by == each}
        found += [to for to in linked if to and to not in found]
    return found


def _way_to(other: Source, analysis: CheckedText) -> Span:
    """Returns the import or call that leads to another file, preferring a direct one."""
    ways = {
        node.name: linked
        for node in n.walk(analysis.statements)
        if isinstance(node, n.Import | n.Call)
        and (linked := analysis.links.get((node.name.text, analysis.source)))
    }
    for word in sorted(ways, key=lambda word: ways[word] != other):
        if other in reached_from(ways[word], analysis):
            return span_of(analysis.source, word)
    return Span(analysis.source, 0, 0)


def _fixes(problem: Problem, span: Span, analysis: CheckedText, find: Finder) -> Iterator[Fix]:
    if near := _NEAR_NAME.fullmatch(problem.hint or ""):
        member = _NO_MEMBER.search(problem.message)
        pattern = rf'[."]\s*({re.escape(member[1])})(?![\w$])' if member else r"^([\w$]+)$"
        for wrong in list(re.finditer(pattern, span.text))[-1:]:
            place = Span(span.source, span.start + wrong.start(1), span.start + wrong.end(1))
            yield Fix(f"Change to {near[1]}", Edit(place, near[1]))
    if (missing := _NO_IMPORT.fullmatch(problem.message)) and _exists(missing[1], span, find):
        imports = [node for node in analysis.statements if isinstance(node, n.Import)]
        text = span.source.text
        # With no import to stand before, it goes after the comment that opens the file.
        opening = re.match(r"(?://.*\n)*", text)
        at = imports[0].start if imports else opening.end() if opening else 0
        yield Fix(
            f"Import {missing[1]}", Edit(Span(span.source, at, at), f"import {missing[1]};\n")
        )


def _exists(module: str, span: Span, find: Finder) -> bool:
    try:
        return find(module, span.source) not in (None, span.source)
    except GSError:
        return False
