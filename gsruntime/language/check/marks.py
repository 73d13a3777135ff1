"""The statements of a source that a marked program has a `Mark` before, found from its syntax.

So those of a function that nothing calls are found too. The test of an `else if` counts as one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source, Span


class Chain(NamedTuple):
    """Statements that each run only after the one before, and the first only after `guard`."""

    guard: Span | None
    statements: list[Span]


def _flat(nodes: Sequence[n.Statement | None]) -> Iterator[n.Statement]:
    for node in nodes:
        if isinstance(node, n.Block):
            yield from _flat(node.body)
        elif node and not isinstance(node, n.DEFINITIONS):
            yield node


def _chains(
    source: Source, guard: Span | None, nodes: Sequence[n.Statement | None]
) -> Iterator[Chain]:
    statements = {Span(source, x.start, x.end): x for x in _flat(nodes)}
    if statements:
        yield Chain(guard, list(statements))
    for span, node in statements.items():
        if isinstance(node, n.Loop | n.ForEach):
            yield from _chains(source, span, [node.body])
        elif isinstance(node, n.If):
            tests = [Span(source, x.start, x.end) for x in node.tests[1:]]
            if tests:
                yield Chain(span, tests)
            for test, arm in zip([span, *tests], node.arms, strict=True):
                yield from _chains(source, test, [arm])
            yield from _chains(source, [span, *tests][-1], [node.otherwise])


def chains_in(source: Source, limits: Limits) -> list[Chain]:
    """A chain comes after the one that has its guard."""
    nodes = parse(source, limits)
    bodies = [nodes, *(node.body.body for node in nodes if isinstance(node, n.Function))]
    return [chain for body in bodies for chain in _chains(source, None, body)]
