"""Symbols, which are what names refer to, and the tables that hold them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from attrs import Factory, define

from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.nodes import decode_text
from gsruntime.values.source import Source, Span

ALWAYS_THERE = ("CALLER", "AVATAR", "WORLD")
# The words that followed the script's name in a command. A script's or host's own ARGS wins.
WORDS = "ARGS"
# The Map that describes a trigger's event. A script's own EVENT wins.
EVENT = "EVENT"
# A `local` is a comprehension's item, a `ref` loop's item or a local `ref`. A `default` is a
# parameter's or a field's.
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
    """What a name refers to. If a script defines it, `span`, `module` and `node` say where."""

    kind: SymbolKind
    name: str
    span: Span | None = None
    module: "Module | None" = None
    node: n.Node | None = None
    uses: list[Span] = Factory(list)


@define(eq=False)
class Module:
    """One file. `body` is its top level without the definitions. A failed import has no module."""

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


class SymbolIndex:
    """The symbol that each name in the source refers to.

    If a name is missing from `meanings`, or its symbol is `unknown`, its error has been reported. A
    `Member` that is missing is a record's field.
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


class Names:
    """The names that some statements declare, assign, read and call.

    They are collected before any is resolved, because a block makes no scope, and a loop can read a
    name above the line that assigns it.

    `declared` has the name and type of each declaration. `bare_calls` are the calls without
    arguments, which may be calls of scripts. `tests` are the calls of gsDefined. Dicts serve as
    ordered sets.
    """

    def __init__(
        self,
        module: Module,
        source: Source,
        body: Sequence[n.Node],
        name_tests: Collection[str],
    ) -> None:
        self.module, self._name_tests = module, name_tests
        self.declared: list[tuple[Span, n.TypeName]] = []
        self.settable: dict[str, None] = {}
        self.read: dict[str, None] = {}
        self.bare_calls: list[n.Word] = []
        self.tests: list[n.Call] = []
        self.tests_any_name = False
        unread: set[n.Node] = set()
        # The offset at which each ref goes out of scope, and at which each statement's block ends.
        item_until: dict[str, int] = {}
        block_ends = dict.fromkeys(body, len(source.text))
        for node in n.walk(body):
            if isinstance(node, n.Block):
                block_ends |= dict.fromkeys(node.body, node.end)
            elif isinstance(node, n.Ref):
                end = block_ends.get(node, node.end)
                item_until[node.name.text] = max(end, item_until.get(node.name.text, 0))
            elif isinstance(node, n.Declare) or (isinstance(node, n.ForEach) and not node.by_ref):
                self.declared.append((span_of(source, node.name), node.type))
                self.settable[node.name.text] = None
            elif isinstance(node, n.ForEach):
                item_until[node.name.text] = max(node.end, item_until.get(node.name.text, 0))
            elif isinstance(node, n.Assign) and isinstance(node.target, n.Name):
                if not node.symbol and node.start >= item_until.get(node.target.name, 0):
                    self.settable[node.target.name] = None
                    unread.add(node.target)
            elif isinstance(node, n.Name) and node not in unread:
                self.read[node.name] = None
            elif isinstance(node, n.Member) and module.constant_named(node):
                unread.add(node.owner)
            elif isinstance(node, n.Call) and not node.module:
                self._note_call(node)
        for name in (*module.constants, *ALWAYS_THERE):
            self.settable.pop(name, None)

    def _note_call(self, call: n.Call) -> None:
        if not call.arguments:
            self.bare_calls.append(call.name)
        elif call.name.text in self._name_tests:
            self.tests.append(call)
            tested = call.arguments[0]
            if isinstance(tested, n.Literal) and tested.kind == "STRING":
                self.settable[decode_text(tested.text)[0]] = None
            else:
                self.tests_any_name = True
