"""A script's definitions, as an editor lists them."""

from collections.abc import Iterator

from gsruntime.editor.analysis import Analysis
from gsruntime.editor.results import Kind, Outline
from gsruntime.language.resolve.symbols import span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.tools.reference import definition_doc


def outline(analysis: Analysis) -> Iterator[Outline]:
    source = analysis.source

    def entry(
        node: n.Declare | n.Parameter | n.Function | n.Record,
        kind: Kind,
        detail: str,
        *children: Outline,
    ) -> Outline:
        return Outline(span_of(source, node.name), kind, span_of(source, node), detail, children)

    for node in analysis.statements:
        if isinstance(node, n.Record):
            fields = (entry(each, "field", each.type.text) for each in node.parameters)
            yield entry(node, "record", "", *fields)
        elif isinstance(node, n.Function):
            yield entry(node, "function", definition_doc(source, node).signature)
        elif isinstance(node, n.Declare):
            yield entry(
                node, "constant" if type(node) is n.Constant else "variable", node.type.text
            )
