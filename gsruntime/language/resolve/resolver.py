"""Loads a program's modules, and binds each name and call to a symbol.

A module is parsed when an import reaches it. Its constants are resolved at once and in order, so
each constant sees only those above it. A function's body is resolved only when the checker asks for
it, so unused parts of the standard library cost nothing. A script shares one scope with the scripts
that it calls by name, as in `bleed();`.
"""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.resolve.report import Report, near_name
from gsruntime.language.resolve.request import Environment, Finder, TableFinder, no_table
from gsruntime.language.resolve.symbols import (
    ALWAYS_THERE,
    EVENT,
    WORDS,
    Module,
    Names,
    Symbol,
    SymbolIndex,
    SymbolKind,
    span_of,
)
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.values.errors import ScriptError
from gsruntime.values.kinds import TYPES
from gsruntime.values.source import Source, Span
from gsruntime.values.text import did_you_mean, shorten


def check_new_name(report: Report, span: Span) -> None:
    name = span.text
    if name in TYPES or name == "void":
        report.error(span, f"{name} is a type, so it cannot be a name.")
    elif name in ALWAYS_THERE:
        report.error(span, f"{name} is given by the runtime, and cannot be set.")


class Modules:
    """Finds and parses each file of a program once, and lists what it defines."""

    def __init__(
        self,
        environment: Environment,
        find: Finder,
        report: Report,
        index: SymbolIndex,
        resolve_constant: Callable[[Symbol], None],
    ) -> None:
        self.environment, self.find, self.report = environment, find, report
        self.index, self.resolve_constant = index, resolve_constant
        self.loaded: dict[Source, Module] = {}
        self.parse = parse
        self._loading: list[Source] = []

    def named(self, name: str, seen_from: Source | None) -> Module | None:
        source = self.find(name, seen_from)
        return (self.loaded.get(source) or self.load(source)) if source else None

    def load(self, source: Source, earlier: Sequence[Source] = ()) -> Module:
        module = self.loaded[source] = Module(source)
        self._loading.append(source)
        for each in earlier:
            self._define(module, each)
        module.body = self._define(module, source)
        self._loading.pop()
        return module

    def _define(self, module: Module, source: Source) -> list[n.Statement]:
        """Add a source's definitions to the module, and return its other statements."""
        try:
            statements = self.parse(source, self.environment.limits)
        except ScriptError as error:
            for problem in error.problems:
                self.report.add(problem)
            self.report.finish()
            raise
        seen: set[tuple[bool, str]] = set()
        for statement in statements:
            if isinstance(statement, n.Import):
                span = span_of(source, statement.name)
                symbol = Symbol("module", span.text, span, self._import(span))
                module.imports[span.text] = self.index.add(symbol)
            elif isinstance(statement, n.Function | n.Constant | n.Record):
                name, is_constant = statement.name.text, isinstance(statement, n.Constant)
                check_new_name(self.report, span := span_of(source, statement.name))
                if (is_constant, name) in seen:
                    self.report.error(span, f"{name} is defined twice.")
                seen.add((is_constant, name))
                if not is_constant:
                    self._add_callable(module, span, statement)
        for statement in statements:
            if isinstance(statement, n.Constant):
                span = span_of(source, statement.name)
                symbol = self.index.add(Symbol("constant", span.text, span, module, statement))
                self.resolve_constant(symbol)
                module.constants[symbol.name] = symbol
        return [statement for statement in statements if not isinstance(statement, n.DEFINITIONS)]

    def _add_callable(self, module: Module, span: Span, node: n.Statement) -> None:
        """Add a function or record. In a session, it replaces an earlier one of either kind."""
        name, is_record = span.text, isinstance(node, n.Record)
        if name.startswith("gs"):
            what = "Records" if is_record else "Functions"
            self.report.error(span, f"{what} whose names start with gs belong to the runtime.")
        symbol = self.index.add(
            Symbol("record" if is_record else "function", name, span, module, node)
        )
        (module.functions if is_record else module.records).pop(name, None)
        (module.records if is_record else module.functions)[name] = symbol

    def _import(self, span: Span) -> Module | None:
        source = self.find(span.text, span.source)
        if source is None:
            hint = f"Put {span.text}.gs beside this script, or on the script path."
            self.report.unknown_name(span, f"There is no module {span.text}.", hint)
            return None
        if source in self._loading:
            cycle = [each.name for each in self._loading[self._loading.index(source) :]]
            self.report.error(
                span, f"These imports form a cycle: {' → '.join([*cycle, source.name])}."
            )
            return None
        return self.loaded.get(source) or self.load(source)


class Scope(NamedTuple):
    """The variables of one scope, and how its bodies use names."""

    variables: dict[str, Symbol]
    uses: Sequence[Names]
    reads_words: bool = False
    reads_event: bool = False


class _Place(NamedTuple):
    """The context of the body being resolved. `kind` says what it is the body of."""

    module: Module
    source: Source
    variables: MutableMapping[str, Symbol]
    kind: SymbolKind


def _home_of(name: str, module: Module) -> str | None:
    """A hint, if an imported module has a function or record of this name."""
    for each in module.imports.values():
        if each.module and (name in each.module.functions or name in each.module.records):
            return f"Did you mean {each.name}.{name}?"
    return None


class Resolver:
    def __init__(
        self, environment: Environment, find: Finder, find_table: TableFinder = no_table
    ) -> None:
        self.find_table = find_table
        self.environment, self.report, self.index = environment, Report(), SymbolIndex()
        self.modules = Modules(environment, find, self.report, self.index, self._constant)
        self.constants: list[Symbol] = []
        builtins = environment.builtins.values()
        self._name_tests = [each.name for each in builtins if Trait.TESTS_A_NAME in each.traits]
        self._names: dict[Module, Names] = {}
        self._outside: dict[str, Symbol] = {}

    def names_in(self, module: Module) -> Names:
        if module not in self._names:
            names = Names(module, module.source, module.body, self._name_tests)
            self._names[module] = names
        return self._names[module]

    def reached(self, roots: Sequence[Module]) -> list[Module]:
        """These scripts, and all that they call by name."""
        found = list(roots)
        for module in found:
            for name in dict.fromkeys(word.text for word in self.names_in(module).bare_calls):
                if name not in module.functions and name not in module.records:
                    called = self._script(name, module.source)
                    if called and called not in found:
                        found.append(called)
        return found

    def _script(self, name: str, seen_from: Source) -> Module | None:
        """The script that `name()` runs. A script's name wins over a builtin's.

        A script that calls its own name gets the builtin, so that it can wrap it.
        """
        script = self.modules.named(name, seen_from)
        is_itself = script is not None and script.source == seen_from
        return None if is_itself and name in self.environment.builtins else script

    def top_level(self, roots: Sequence[Module], given: Iterable[str]) -> Scope:
        scripts = self.reached(roots)
        uses = [self.names_in(script) for script in scripts]
        offered = (x for names in uses for x in names.read if x in self.environment.declared)
        scope = self._scope(dict.fromkeys((*given, *offered)), uses)
        if WORDS not in scope.variables and any(WORDS in names.read for names in uses):
            if not any(WORDS in script.constants for script in scripts):
                scope.variables[WORDS] = self.index.add(Symbol("variable", WORDS))
                scope = scope._replace(reads_words=True)
        if EVENT not in scope.variables and any(EVENT in names.read for names in uses):
            if not any(EVENT in (*script.constants, *script.imports) for script in scripts):
                scope.variables[EVENT] = self.index.add(Symbol("variable", EVENT))
                scope = scope._replace(reads_event=True)
        for script in scripts:
            self._body(script.body, _Place(script, script.source, scope.variables, "script"))
        return scope

    def function(self, symbol: Symbol) -> Scope:
        module, node = symbol.module, symbol.node
        assert module and symbol.span and isinstance(node, n.Function)
        source, parameters = symbol.span.source, dict[str, Span | None]()
        for word in (parameter.name for parameter in node.parameters):
            check_new_name(self.report, span := span_of(source, word))
            if word.text in parameters or word.text in module.constants:
                self.report.error(span, f"The name {word.text} is already in use.")
            parameters[word.text] = span
        names = Names(module, source, node.body.body, self._name_tests)
        scope = self._scope(parameters, [names])
        self._body(node.body.body, _Place(module, source, scope.variables, "function"))
        return scope

    def default(self, owner: Symbol, node: n.Parameter) -> Symbol:
        """A symbol for the default of a parameter or field, which is treated as a constant."""
        if node not in self.index.meanings:
            assert owner.module and owner.span and node.value
            span = span_of(owner.span.source, node.name)
            self.index.meanings[node] = Symbol("default", span.text, span, owner.module, node)
            self._body([node.value], _Place(owner.module, span.source, {}, "default"))
        return self.index.meanings[node]

    def record(self, node: n.TypeName, module: Module, source: Source) -> Symbol | None:
        """The record that a type names. None means that the error has been reported."""
        place, name = _Place(module, source, {}, "record"), node.name.text
        owner = self._imported(node.module, place) if node.module else module
        if owner and name in owner.records:
            if node not in self.index.meanings:
                self._bind(node, owner.records[name], name, node.end, place)
            return owner.records[name]
        if owner:
            span = span_of(source, node.name)
            if not node.module and (home := _home_of(name, module)):
                self.report.unknown_name(span, f"There is no type {name} here.", home)
            else:
                self.report.unknown_type(span, owner.records)
        return None

    def _constant(self, symbol: Symbol) -> None:
        assert symbol.module and symbol.span and isinstance(symbol.node, n.Constant)
        self._body([symbol.node.value], _Place(symbol.module, symbol.span.source, {}, "constant"))
        self.constants.append(symbol)

    def _scope(self, places: dict[str, Span | None], uses: Sequence[Names]) -> Scope:
        for names in uses:
            declared = {name.text: name for name, _ in reversed(names.declared)}
            for each in names.settable:
                places[each] = places.get(each) or declared.get(each)
        add = self.index.add
        return Scope({x: add(Symbol("variable", x, span)) for x, span in places.items()}, uses)

    def _body(self, nodes: Sequence[n.Node], place: _Place) -> None:
        """Resolve a block. A local `ref` is in scope from its declaration to the block's end."""
        refs: dict[str, Symbol] = {}
        inside, start = place._replace(variables=ChainMap(refs, place.variables)), 0
        for at, node in enumerate(nodes):
            if isinstance(node, n.Ref):
                self._resolve([*nodes[start:at], node.value], inside)
                refs[node.name.text], start = self._local(node, place), at + 1
        self._resolve(nodes[start:], inside if refs else place)

    def _resolve(self, nodes: Sequence[n.Node], place: _Place) -> None:
        stack = list(nodes)
        while stack:
            node = stack.pop()
            if isinstance(node, n.Block | n.Ref):
                self._body(node.body if isinstance(node, n.Block) else [node], place)
                continue
            if isinstance(node, n.Name):
                self._bind(node, self._value(node, place), node.name, node.end, place)
            elif isinstance(node, n.Member):
                if self._is_of_a_module(node, place):
                    continue
            elif isinstance(node, n.Call):
                self._bind(node, self._callee(node, place), node.name.text, node.name.end, place)
            elif isinstance(node, n.DEFINITIONS):
                continue
            elif isinstance(node, n.Comprehension) or (isinstance(node, n.ForEach) and node.by_ref):
                stack.append(node.items)
                inside = [child for child in node.children() if child is not node.items]
                variables = ChainMap({node.name.text: self._local(node, place)}, place.variables)
                self._resolve(inside, place._replace(variables=variables))
                continue
            elif isinstance(node, n.Declare | n.ForEach):
                name, symbol = node.name, place.variables.get(node.name.text)
                if symbol and symbol.kind == "local":
                    is_ref = isinstance(symbol.node, n.Ref)
                    what = "a ref" if is_ref else "the item of the loop around this"
                    message = f"{name.text} is already {what}."
                    self.report.error(span_of(place.source, name), message, "Use another name.")
                self._bind(node, symbol, name.text, name.end, place)
            stack += node.children()

    def _local(self, node: n.Comprehension | n.ForEach | n.Ref, place: _Place) -> Symbol:
        check_new_name(self.report, span := span_of(place.source, node.name))
        if span.text in place.module.constants:
            self.report.error(span, f"The name {span.text} is already in use.")
        self.index.meanings[node] = self.index.add(Symbol("local", span.text, span, node=node))
        return self.index.meanings[node]

    def _is_of_a_module(self, node: n.Member, place: _Place) -> bool:
        """Bind `module.name`, or report why that fails. Return False if the node is a field."""
        owner, module = node.owner, place.module
        if not isinstance(owner, n.Name):
            return False
        constant, name = module.constant_named(node), node.name.text
        values = place.variables, module.constants, ALWAYS_THERE
        if not constant and any(owner.name in names for names in values):
            return False
        if owner.name not in module.imports and self._name_hint(owner.name, place):
            return False
        imported = self._imported(n.Word(owner.name, owner.start, owner.end), place)
        self._bind(node, constant, name, node.end, place)
        if not constant:
            self.index.meanings[node] = self._from_outside("unknown", "")
        if imported and not constant:
            span = span_of(place.source, node)
            is_callable = name in imported.functions or name in imported.records
            hint = f"Call it: {span.text}(...)." if is_callable else None
            hint = hint or did_you_mean(name, imported.constants)
            hint = hint or "A module has only constants, functions and records."
            self.report.error(span, f"{owner.name} has no constant {name}.", hint)
        return True

    def _bind(
        self, node: n.Node, symbol: Symbol | None, name: str, end: int, place: _Place
    ) -> None:
        if symbol:
            self.index.meanings[node] = symbol
            symbol.uses.append(Span(place.source, end - len(name), end))

    def _from_outside(self, kind: SymbolKind, name: str) -> Symbol:
        if name not in self._outside:
            self._outside[name] = self.index.add(Symbol(kind, name))
        return self._outside[name]

    def _imported(self, name: n.Word, place: _Place) -> Module | None:
        """The module imported under this name. None means that an error has been reported."""
        span, imports = span_of(place.source, name), place.module.imports
        if name.text in imports:
            imports[name.text].uses.append(span)
            return imports[name.text].module
        hint = did_you_mean(name.text, imports) or f"Write import {name.text}; first."
        if name.text in place.variables or name.text in ALWAYS_THERE:
            hint = f"Values have no methods. Pass {name.text} to a function or a builtin."
        self.report.error(span, f"No module {name.text} is imported.", hint)
        return None

    def _value(self, node: n.Name, place: _Place) -> Symbol | None:
        name = node.name
        if symbol := place.module.constants.get(name) or place.variables.get(name):
            return symbol
        if name in ALWAYS_THERE:
            return self._from_outside("given", name)
        message, hint = f"Nothing here is named {shorten(name)}.", self._name_hint(name, place)
        if not hint and place.source.text.startswith(":", node.end):
            hint = f'If it is a Map\'s key, write "{shorten(name)}".'
        self.report.error(span_of(place.source, node), message, hint)
        return None

    def _name_hint(self, name: str, place: _Place) -> str | None:
        module = place.module
        if name in module.records:
            return f"It is a type of record. To make one, write {name}(...)."
        if name in module.functions or name in self.environment.builtins:
            return f"To call it, write {name}(...)."
        if re.fullmatch(r"d\d+", name):
            return f"For a die, write 1{name}."
        if place.kind == "constant":
            return "A constant sees only the constants above it."
        top_level = (*self.names_in(module).settable, *self.environment.declared, WORDS, EVENT)
        if place.kind == "default":
            return did_you_mean(name, module.constants) or "A default sees only constants."
        if place.kind == "function" and name in top_level:
            return "A function does not see the top level's variables. Pass it, or make it a const."
        return near_name(name, (*ALWAYS_THERE, *module.constants, *place.variables))

    def _callee(self, node: n.Call, place: _Place) -> Symbol | None:
        name, span = node.name.text, span_of(place.source, node.name)
        if not node.module and name in self.environment.builtins:
            # Only the top level can call a script, and a script takes no arguments.
            if node.arguments or place.kind != "script" or not self._script(name, place.source):
                return self._from_outside("builtin", name)
        owner = self._imported(node.module, place) if node.module else place.module
        if owner is None:
            return None
        if symbol := owner.functions.get(name) or owner.records.get(name):
            if node.module and name.startswith("_"):
                self.report.error(span, f"{name} is private to {node.module.text}.")
            return symbol
        if node.module:
            hint = did_you_mean(name, (*owner.functions, *owner.records))
            self.report.error(span, f"{node.module.text} has no function {shorten(name)}.", hint)
            return None
        if script := self.modules.named(name, place.source):
            return self.index.add(Symbol("script", name, Span(script.source, 0, 0), script))
        known = (*self.environment.builtins, *owner.functions, *owner.records)
        hint = _home_of(name, owner) or near_name(name, known)
        self.report.unknown_name(span, f"There is no function {shorten(name)}.", hint)
        return None
