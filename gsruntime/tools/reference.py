"""Descriptions of builtins and modules, for help, completion and the docs."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source

_LONGEST_VALUE_SHOWN = 40


class Doc(NamedTuple):
    """A builtin, function, constant or module. Only a module has `members`."""

    name: str
    signature: str
    text: str
    members: tuple["Doc", ...] = ()


def builtin_doc(builtin: Builtin) -> Doc:
    return Doc(builtin.name, builtin.signature, builtin.description)


def _comment(lines: Iterator[str]) -> list[str]:
    stripped = (line.strip() for line in lines)
    return [line[2:].strip() for line in takewhile(lambda line: line.startswith("//"), stripped)]


def parameter_text(source: Source, node: n.Parameter) -> str:
    return " ".join(source.text[node.start : node.end].split())


def _signature(source: Source, node: n.Function | n.Constant | n.Record) -> str:
    if isinstance(node, n.Record):
        fields = "".join(f" {parameter_text(source, each)};" for each in node.parameters)
        return f"record {node.name.text} {{{fields} }}"
    start = f"{node.type.text} {node.name.text}"
    if isinstance(node, n.Function):
        return f"{start}({', '.join(parameter_text(source, each) for each in node.parameters)})"
    value = source.text[node.value.start : node.value.end]
    is_short = len(value) <= _LONGEST_VALUE_SHOWN and "\n" not in value
    return f"const {start} = {value}" if is_short else f"const {start}"


def comment_above(source: Source, offset: int) -> str:
    above = map(source.line, range(source.position(offset)[0] - 1, 0, -1))
    return " ".join(_comment(above)[::-1])


def opening_comment(source: Source) -> str:
    paragraphs = "\n".join(_comment(iter(source.text.split("\n")))).split("\n\n")
    return "\n\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)


def definition_doc(source: Source, node: n.Function | n.Constant | n.Record) -> Doc:
    return Doc(node.name.text, _signature(source, node), comment_above(source, node.start))


def module_doc(name: str, source: Source, limits: Limits) -> Doc:
    """Each text is the `//` comment directly above."""
    members = tuple(
        definition_doc(source, node)
        for node in parse(source, limits)
        if isinstance(node, n.Function | n.Constant | n.Record) and node.name.text[0] != "_"
    )
    return Doc(name, f"import {name};", opening_comment(source), members)
