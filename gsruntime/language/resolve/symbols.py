"""What names stand for, and the index from each place in the source to its symbol."""

from collections.abc import Iterator
from typing import Literal

from attrs import Factory, define

from gsruntime.language.syntax import nodes as n
from gsruntime.values.source import Source, Span

ALWAYS_THERE = ("CALLER", "AVATAR", "WORLD")
# The words that followed the script's name, unless the script or the host has a use for the name.
WORDS = "ARGS"
# A trigger's Map, for a script that has no use of its own for the name.
EVENT = "EVENT"
# A `local` belongs to one comprehension or `ref` loop. A `default` is a parameter's or a field's.
SymbolKind = Literal[
    "variable",
    "local",
    "constant",
    "default",
    "function",
    "record",
    "module",
    "script",
    "builtin",
    "given",
    "unknown",
]


@define(eq=False, repr=False)
class Symbol:
    """`span` is where it is defined, if that is in a script; `module` is where `node` stands."""

    kind: SymbolKind
    name: str
    span: Span | None = None
    module: "Module | None" = None
    node: n.Node | None = None
    uses: list[Span] = Factory(list)


@define(eq=False)
class Module:
    """`body` is the top level without its definitions. An import that failed has no module."""

    source: Source
    body: list[n.Statement] = Factory(list)
    functions: dict[str, Symbol] = Factory(dict)
    constants: dict[str, Symbol] = Factory(dict)
    records: dict[str, Symbol] = Factory(dict)
    imports: dict[str, Symbol] = Factory(dict)

    def constant_named(self, node: n.Member) -> Symbol | None:
        """What `module.name` stands for, if it is an imported module's constant."""
        imported = self.imports.get(node.owner.name) if isinstance(node.owner, n.Name) else None
        return (
            imported.module.constants.get(node.name.text) if imported and imported.module else None
        )


class Index:
    """A name that is missing from `meanings`, or is `unknown`, has had its error reported.

    A `Member` that is missing is a field.
    """

    def __init__(self) -> None:
        self.meanings: dict[n.Node, Symbol] = {}
        self.symbols: list[Symbol] = []

    def add(self, symbol: Symbol) -> Symbol:
        self.symbols.append(symbol)
        return symbol

    def at(self, source: Source, offset: int) -> Iterator[Symbol]:
        """The symbols that are defined or used at this place."""
        for symbol in self.symbols:
            places = filter(None, (symbol.span, *symbol.uses))
            if any(x.start <= offset <= x.end and x.source == source for x in places):
                yield symbol


def span_of(source: Source, place: n.Node | n.Word) -> Span:
    return Span(source, place.start, place.end)
