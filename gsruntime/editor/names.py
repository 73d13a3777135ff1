"""Each name in a checked script, and the thing that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gsruntime.editor.analysis import Analysis
from gsruntime.editor.results import Kind
from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.resolve.symbols import Module, Symbol, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.values.kinds import ANY, TYPES
from gsruntime.values.source import Source, Span
from gsruntime.values.types import Type


@dataclass(frozen=True)
class Thing:
    """`span` is its definition, unless the runtime gives it. Things from two analyses are equal
    if they are defined in one place. `is_shared` is for a top level's variables, which the scripts
    that it calls by name also see.
    """

    kind: Kind
    name: str
    span: Span | None = None
    node: n.Node | None = field(default=None, compare=False)
    type: Type | None = field(default=None, compare=False)
    is_shared: bool = field(default=False, compare=False)


class Mention(NamedTuple):
    """One that is `quoted` is in a string, as the field in `gsSortBy(party, "hp")` is."""

    span: Span
    thing: Thing
    quoted: bool = False


def member_of(owner: Symbol | None, name: str) -> Thing | None:
    """A function's parameter, or a record's field."""
    if owner and owner.span and isinstance(owner.node, n.Function | n.Record):
        for each in owner.node.parameters:
            if each.name.text == name:
                return _member(owner.node, each, owner.span.source)
    return None


def _member(owner: n.Function | n.Record, node: n.Parameter, source: Source) -> Thing:
    kind: Kind = "field" if isinstance(owner, n.Record) else "parameter"
    return Thing(kind, node.name.text, span_of(source, node.name), node)


def defined(symbol: Symbol) -> Thing | None:
    """What a symbol stands for, unless that is a variable."""
    match symbol.kind:
        case "function" | "record" | "constant":
            return Thing(symbol.kind, symbol.name, symbol.span, symbol.node)
        case "module" | "script" if symbol.module:
            return Thing("module", symbol.name, Span(symbol.module.source, 0, 0))
        case "builtin":
            return Thing("builtin", symbol.name)
        case "given":
            return Thing("constant", symbol.name)
    return None


class Mentions:
    """`all` has those of the script, in order, and then those of the scripts that it calls.

    `untyped` are the fields that are taken from a value whose record is known only in a run.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.untyped: list[Span] = []
        self._variables: dict[Symbol, Thing] = {}
        self._declarations: dict[Span, n.Node] = {}
        scopes = analysis.notes.scopes
        # The first scope that has any body is the top level's.
        self._top_level = next((scope.variables for scope, _ in scopes if scope.uses), {})
        self._assigned = {x for scope, _ in scopes for names in scope.uses for x in names.settable}
        called = [x for x in analysis.linker.scripts if x.source != analysis.source]
        bodies = [(analysis.module, list(n.walk(analysis.statements)))]
        bodies += [(module, list(n.walk(module.body))) for module in called]
        for module, nodes in bodies:
            for node in nodes:
                if isinstance(node, n.Declare | n.ForEach | n.Comprehension | n.Parameter):
                    self._declarations[span_of(module.source, node.name)] = node
        found = [
            sorted((x for node in nodes for x in self._in(node, module)), key=_start)
            for module, nodes in bodies
        ]
        self.own, self.all = found[0], [mention for each in found for mention in each]

    def at(self, offset: int) -> Mention | None:
        return next((x for x in self.own if x.span.start <= offset <= x.span.end), None)

    def _in(self, node: n.Node, module: Module) -> Iterator[Mention]:
        for word, thing in self._words(node, module):
            if thing:
                span = span_of(module.source, word)
                yield Mention(span, thing, module.source.text[word.start - 1 : word.start] == '"')

    def _words(self, node: n.Node, module: Module) -> Iterator[tuple[n.Word, Thing | None]]:
        source, symbol = module.source, self.analysis.meanings.get(node)
        if isinstance(node, n.Call | n.TypeName) and node.module:
            yield node.module, self._thing(module.imports.get(node.module.text), None)
        match node:
            case n.Name():
                word = n.Word(node.name, node.start, node.end)
                yield word, self._thing(symbol, span_of(source, word))
            case n.Member(owner=n.Name() as owner) if symbol:
                word = n.Word(owner.name, owner.start, owner.end)
                yield word, self._thing(module.imports.get(owner.name), None)
                yield node.name, self._thing(symbol, None)
            case n.Member():
                kind = self.analysis.notes.owners.get((source, node.name))
                yield (
                    node.name,
                    self._field(kind or self.analysis.type_of(node.owner), node.name, source),
                )
            case n.TypeName() if not node.module and node.name.text in (*TYPES, "void"):
                yield node.name, Thing("type", node.name.text)
            case n.TypeName():
                home = module.imports.get(node.module.text) if node.module else None
                records = (home.module if home and home.module else module).records
                yield node.name, self._thing(records.get(node.name.text), None)
            case n.Call() if symbol:
                yield node.name, self._thing(symbol, None)
                for label in filter(None, node.labels):
                    yield label, member_of(symbol, label.text)
                if symbol.kind == "builtin":
                    yield from self._in_strings(node, source)
            case n.Import():
                yield node.name, self._thing(module.imports.get(node.name.text), None)
            case n.Constant():
                yield node.name, Thing("constant", node.name.text, span_of(source, node.name), node)
            case n.Declare() | n.ForEach() | n.Comprehension():
                yield node.name, self._thing(symbol, span_of(source, node.name))
            case n.Function() | n.Record():
                what: Kind = "record" if isinstance(node, n.Record) else "function"
                yield node.name, Thing(what, node.name.text, span_of(source, node.name), node)
                yield from ((each.name, _member(node, each, source)) for each in node.parameters)

    def _field(self, owner: Type | None, name: n.Word, source: Source) -> Thing | None:
        if owner is None or owner.kind is ANY:
            self.untyped.append(span_of(source, name))
        return member_of(self.analysis.record_of(owner), name.text)

    def _in_strings(self, call: n.Call, source: Source) -> Iterator[tuple[n.Word, Thing | None]]:
        builtin = self.analysis.linker.environment.builtins[call.name.text]
        for parameter, node in zip(builtin.parameters, call.arguments, strict=False):
            if isinstance(node, n.Literal) and node.kind == "STRING":
                word = n.Word(node.text[1:-1], node.start + 1, node.end - 1)
                if parameter.role == "field":
                    items = self.analysis.type_of(call.arguments[0])
                    yield word, self._field(items.item if items else None, word, source)
                elif Trait.TESTS_A_NAME in builtin.traits:
                    yield word, self._thing(self._tested(call, word.text), span_of(source, word))

    def _tested(self, call: n.Call, name: str) -> Symbol | None:
        for scope, _ in self.analysis.notes.scopes:
            for names in scope.uses:
                if call in names.tests:
                    return names.module.constants.get(name) or scope.variables.get(name)
        return None

    def _thing(self, symbol: Symbol | None, here: Span | None) -> Thing | None:
        if symbol is None or symbol.kind not in ("variable", "local"):
            return defined(symbol) if symbol else None
        if symbol not in self._variables:
            is_shared = self._top_level.get(symbol.name) is symbol
            declared = self.analysis.linker.environment.declared
            is_given = is_shared and (symbol.name in declared or symbol.name not in self._assigned)
            # One that is never declared is defined where it is first named.
            span = None if is_given else symbol.span or here
            node = self._declarations.get(span) if span else None
            kind: Kind = "parameter" if isinstance(node, n.Parameter) else "variable"
            known = self.analysis.variable_types.get(symbol)
            self._variables[symbol] = Thing(kind, symbol.name, span, node, known, is_shared)
        return self._variables[symbol]


def _start(mention: Mention) -> int:
    return mention.span.start
