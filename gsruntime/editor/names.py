"""Works out what each name in a checked script refers to, for hover, references and renaming.

A rename is checked by trying it. The edits are made to a copy, and the scripts are checked again.
Every name must then refer to what it did before, and there must be no new error.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gsruntime.editor.analysis import CheckedText, is_standard, path_of
from gsruntime.editor.results import Kind
from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.resolve.request import Environment
from gsruntime.language.resolve.symbols import ALWAYS_THERE, EVENT, WORDS, Module, Symbol, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.mistakes import KEYWORDS
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import ANY, TYPES
from gsruntime.values.source import Source, Span
from gsruntime.values.text import quoted
from gsruntime.values.types import Type


@dataclass(frozen=True)
class Definition:
    """Something that a name can refer to, such as a variable, a function or a field.

    `span` is where it is defined, or None if the runtime supplies it. Two are equal if they are
    defined in the same place. `is_shared` marks a top-level variable, which the scripts that are
    called by name can also see.
    """

    kind: Kind
    name: str
    span: Span | None = None
    node: n.Node | None = field(default=None, compare=False)
    type: Type | None = field(default=None, compare=False)
    is_shared: bool = field(default=False, compare=False)


class Mention(NamedTuple):
    """One use of a name. It is `quoted` if it is in a string, as in `gsSortBy(party, "hp")`."""

    span: Span
    thing: Definition
    quoted: bool = False


def member_of(owner: Symbol | None, name: str) -> Definition | None:
    """A function's parameter, or a record's field."""
    if owner and owner.span and isinstance(owner.node, n.Function | n.Record):
        for each in owner.node.parameters:
            if each.name.text == name:
                return _member(owner.node, each, owner.span.source)
    return None


def _member(owner: n.Function | n.Record, node: n.Parameter, source: Source) -> Definition:
    kind: Kind = "field" if isinstance(owner, n.Record) else "parameter"
    return Definition(kind, node.name.text, span_of(source, node.name), node)


def defined(symbol: Symbol) -> Definition | None:
    """What a symbol stands for, unless that is a variable."""
    match symbol.kind:
        case "function" | "record" | "constant":
            return Definition(symbol.kind, symbol.name, symbol.span, symbol.node)
        case "module" | "script" if symbol.module:
            return Definition("module", symbol.name, Span(symbol.module.source, 0, 0))
        case "builtin":
            return Definition("builtin", symbol.name)
        case "given":
            return Definition("constant", symbol.name)
    return None


class Mentions:
    """The names in one script. `all` also has those in the scripts that it calls.

    `untyped` lists the fields that are read from a value whose type is known only at run time.
    """

    def __init__(self, analysis: CheckedText) -> None:
        self.analysis = analysis
        self.untyped: list[Span] = []
        self._variables: dict[Symbol, Definition] = {}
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

    def _words(self, node: n.Node, module: Module) -> Iterator[tuple[n.Word, Definition | None]]:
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
                yield node.name, Definition("type", node.name.text)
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
                yield (
                    node.name,
                    Definition("constant", node.name.text, span_of(source, node.name), node),
                )
            case n.Declare() | n.ForEach() | n.Comprehension():
                yield node.name, self._thing(symbol, span_of(source, node.name))
            case n.Function() | n.Record():
                what: Kind = "record" if isinstance(node, n.Record) else "function"
                yield node.name, Definition(what, node.name.text, span_of(source, node.name), node)
                yield from ((each.name, _member(node, each, source)) for each in node.parameters)

    def _field(self, owner: Type | None, name: n.Word, source: Source) -> Definition | None:
        if owner is None or owner.kind is ANY:
            self.untyped.append(span_of(source, name))
        return member_of(self.analysis.record_of(owner), name.text)

    def _in_strings(
        self, call: n.Call, source: Source
    ) -> Iterator[tuple[n.Word, Definition | None]]:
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

    def _thing(self, symbol: Symbol | None, here: Span | None) -> Definition | None:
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
            self._variables[symbol] = Definition(kind, symbol.name, span, node, known, is_shared)
        return self._variables[symbol]


def _start(mention: Mention) -> int:
    return mention.span.start


_NAME = re.compile(r"(?:[^\W\d]|\$)[\w$]*")


def _where(span: Span) -> str:
    return f"{path_of(span.source).name}:{span.line}"


def mentions_of(thing: Definition, scripts: Sequence[Mentions]) -> list[Mention]:
    """Finds every use of a name. Scripts that call the same script share its variables."""
    named = [x for script in scripts for x in script.all if x.thing.name == thing.name]
    things, count = {thing}, 0
    while count < len(things):
        count = len(things)
        places = {x.span for x in named if x.thing in things}
        things |= {x.thing for x in named if x.span in places}
    found = {x.span: x for x in named if x.thing in things}
    return sorted(found.values(), key=lambda x: (x.span.source.name, x.span.start))


def check_renamable(thing: Definition) -> None:
    if thing.kind == "module":
        raise InputError(f"{thing.name} is named by its file. Rename the file, and its imports.")
    if thing.span is None:
        what = {"builtin": "a builtin", "type": "a type of the language"}
        reason = what.get(thing.kind, "given by the runtime")
        raise InputError(f"{thing.name} is {reason}, so it cannot be renamed.")
    if is_standard(thing.span.source):
        raise InputError(f"{thing.name} belongs to the standard library, so it cannot be renamed.")


def check_new_name(thing: Definition, name: str, environment: Environment) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f"{quoted(name)} is no name. Use letters, digits and _, a letter first.")
    if name in (*KEYWORDS, *TYPES, "void"):
        raise InputError(f"{name} is a word of the language, so it cannot be a name.")
    if thing.kind != "field":
        if name in environment.builtins:
            raise InputError(f"{name} is a builtin.")
        if name in (*ALWAYS_THERE, WORDS, EVENT, *environment.declared):
            raise InputError(f"{name} is given by the runtime.")


def check_all_found(
    thing: Definition, found: Sequence[Mention], scripts: Sequence[Mentions]
) -> None:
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


def _map_keys(field: Definition, script: Mentions) -> list[Span]:
    """Returns the keys of each Map literal that could be converted to the field's record."""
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
    """Returns a summary of what each name refers to, which a safe rename leaves unchanged."""
    first: dict[Definition, int] = {}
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
