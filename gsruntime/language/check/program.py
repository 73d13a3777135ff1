"""Checks a whole program: each body is resolved, and then typed and lowered.

The standard library's functions are checked only if they are reached. A script that another calls
by name is lowered once, as a function that takes and returns the variables that it mentions.
"""

from collections.abc import Iterator

from gsruntime.language.check.emitter import Emitter
from gsruntime.language.check.linker import Linker, ScopeVariables
from gsruntime.language.check.settings import (
    check_dotted,
    first_value,
    name_of,
    split_sign,
    varied_by,
    with_settings,
)
from gsruntime.language.check.statements import StatementChecker
from gsruntime.language.check.warnings import warn_of_mistakes
from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.request import Environment, Finder, Request, TableFinder, no_table
from gsruntime.language.resolve.resolver import Resolver, Scope
from gsruntime.language.resolve.symbols import EVENT, WORDS, Module, Names, Symbol, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.values.errors import InputError, ScriptError
from gsruntime.values.kinds import ANY, List, Map
from gsruntime.values.limits import breach
from gsruntime.values.source import Source, Span
from gsruntime.values.text import did_you_mean
from gsruntime.values.types import Layout, Type


def check(
    request: Request, environment: Environment, find: Finder, find_table: TableFinder = no_table
) -> t.Program:
    """The lowered program. Raises ScriptError with every problem, if any is an error."""
    try:
        return Checker(request, Resolver(environment, find, find_table)).check()
    except RecursionError:
        raise too_deep(request.source, environment) from None


def too_deep(source: Source, environment: Environment) -> ScriptError:
    return ScriptError(breach(environment.limits, "nesting").at(Span(source, 0, 0)))


class Checker:
    def __init__(self, request: Request, resolver: Resolver) -> None:
        self.request, self.resolver, self.report = request, resolver, resolver.report
        self.linker = Linker(request, resolver, self._constant, self._script)
        self._reads_words = False
        self._named: dict[str, t.NamedConstant] = {}
        self._no_variables = self._top_level = ScopeVariables(self.linker, (), Scope({}, ()))

    def check(self) -> t.Program:
        request, linker, modules = self.request, self.linker, self.resolver.modules
        module = modules.load(request.source, request.earlier or ())
        main = self._main(module)
        checked = 0
        while checked < len(modules.loaded) or linker.unlowered:
            self._lower_constants()
            for each in list(modules.loaded.values())[checked:]:
                checked += 1
                if each is module or not each.source.name.startswith("stdlib/"):
                    for symbol in (*each.records.values(), *each.functions.values()):
                        if symbol.span and symbol.span.source == each.source:
                            (linker.layout if symbol.kind == "record" else linker.function)(symbol)
            while linker.unlowered:
                self._function(linker.unlowered.pop())
        defaults = list(self._field_defaults())
        others = [*linker.functions.values(), *filter(None, linker.scripts.values())]
        in_session = request.earlier is not None
        warn_of_mistakes(self.report, main, others, linker.adopted, in_session=in_session)
        warnings, variables = self.report.finish(), self._top_level.named
        for name, _ in map(split_sign, linker.settings):
            check_dotted(name, module, modules.loaded.values())
            hint = did_you_mean(name, (*module.constants, *variables)) or ""
            lacks = f"{request.source.name} has no top-level variable or constant {name}."
            raise InputError(f"{lacks} {hint}".rstrip())
        return t.Program(
            main,
            linker.computed,
            variables,
            warnings,
            defaults,
            self._reads_words,
            self._named,
            linker.varied,
        )

    def _lower_constants(self) -> None:
        for symbol in self.resolver.constants:
            assert symbol.span
            self.linker.constant(symbol, symbol.span)
        self.resolver.constants.clear()

    def _field_defaults(self) -> Iterator[tuple[Layout, str, t.Expression]]:
        """The defaults of every record, since a Map may be converted to any of them at run time."""
        done = 0
        while symbols := list(self.linker.layouts)[done:]:
            done += len(symbols)
            for symbol in symbols:
                for name, value in self._defaults(symbol):
                    yield self.linker.layouts[symbol], name, value

    def _defaults(self, symbol: Symbol) -> list[tuple[str, t.Expression]]:
        assert symbol.span and isinstance(symbol.node, n.Function | n.Record)
        given = [each for each in symbol.node.parameters if each.value]
        for each in given:
            if each.by_ref:
                span = span_of(symbol.span.source, each)
                self.report.error(span, "A ref parameter cannot have a default.")
        return [(x.name.text, self.linker.default(symbol, x, symbol.span)) for x in given]

    def _main(self, module: Module) -> t.Function:
        request = self.request
        in_session = request.earlier is not None
        if in_session:
            self._forget_replaced_constants(module)
        roots = [module]
        if request.result:
            ending = self.resolver.modules.load(request.result)
            ending.functions, ending.constants = module.functions, module.constants
            ending.imports, ending.records = module.imports | ending.imports, module.records
            roots.append(ending)
        inputs = tuple(t.Variable(name, kind) for name, kind in request.inputs)
        visible = [variable for variable in inputs if variable.name not in module.constants]
        scope = self.resolver.top_level(roots, [variable.name for variable in visible])
        if scope.reads_words:
            visible.append(words := t.Variable(WORDS, Type(List, Type(str))))
            inputs, self._reads_words = (*inputs, words), True
        offered = dict(self.resolver.environment.declared)
        if scope.reads_event:
            offered[EVENT] = Map
        self._top_level = ScopeVariables(
            self.linker, visible, scope, offered, may_retype=in_session
        )
        self._lower_constants()

        main = t.Function("the script", Span(request.source, 0, 0), inputs, ANY)
        last = roots[-1]
        body = StatementChecker(Emitter(self.linker, last, self._top_level, main, last.source))
        for variable in inputs:
            body.emit.mark_assigned(variable)
        if last is module:
            self.linker.scripts[module] = None
        elif script := self.linker.script(module, main.span):
            body.values.calls.run_script(script, Span(last.source, 0, 0))
        body.lower_script(last.body, None if in_session else 0)
        return main

    def _forget_replaced_constants(self, module: Module) -> None:
        """In a session, a variable takes over the name of an earlier entry's constant."""
        names = [name.text for name, _ in Names(module, module.source, module.body, ()).declared]
        for name in (*names, *dict(self.request.inputs)):
            span = module.constants[name].span if name in module.constants else None
            if span and span.source != module.source:
                del module.constants[name]

    def _script(self, module: Module) -> t.Function:
        uses = [self.resolver.names_in(each) for each in self.resolver.reached([module])]
        shared = tuple(
            variable
            for name, variable in self._top_level.named.items()
            if any(use.tests_any_name or name in use.read or name in use.settable for use in uses)
        )
        function = t.Function(module.source.name, Span(module.source, 0, 0), shared, ANY)
        body = StatementChecker(Emitter(self.linker, module, self._top_level, function), shared)
        body.lower_script(module.body)
        return function

    def _function(self, symbol: Symbol) -> None:
        function, node = self.linker.functions[symbol], symbol.node
        assert symbol.module and isinstance(node, n.Function)
        variables = ScopeVariables(self.linker, function.parameters, self.resolver.function(symbol))
        self._defaults(symbol)
        body = StatementChecker(
            Emitter(self.linker, symbol.module, variables, function), function.refs
        )
        body.lower_function(node.body.body, Span(function.span.source, node.end - 1, node.end))

    def _constant(self, symbol: Symbol) -> t.Expression:
        node, span = symbol.node, symbol.span
        assert symbol.module and span and isinstance(node, n.Constant | n.Parameter) and node.value
        kind = self.linker.type_of(node.type, symbol.module, span.source)
        function = t.Function(symbol.name, span, (), kind)
        body = StatementChecker(Emitter(self.linker, symbol.module, self._no_variables, function))
        body.emit.is_constant = True
        is_default = isinstance(node, n.Parameter)
        value = (
            body.emit.lower(node.value)
            if is_default
            else first_value(body.emit, symbol.name, node.value, kind)
        )
        value = body.rules.convert(value, kind)
        if not is_default:
            value = with_settings(body.emit, symbol.name, value)
        varied = {} if is_default else varied_by(body.emit, symbol.name)
        self.linker.varied |= {name: (start, function) for name, start in varied.items()}
        if varied or not isinstance(value, t.Literal):
            body.leave(value)
            self.linker.computed.append(function)
            value = t.Constant(kind, span, (), function)
        if not is_default:
            is_main = span.source is self.request.source
            name = symbol.name if is_main else f"{name_of(symbol.module)}.{symbol.name}"
            table = self.linker.tables.get(n.ungrouped(node.value))
            self._named[name] = t.NamedConstant(value, span.source, table)
        return value
