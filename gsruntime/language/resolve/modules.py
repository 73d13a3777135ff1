"""Finds and parses the files of a program, and lists what each defines."""

from collections.abc import Callable, Sequence

from gsruntime.language.resolve.report import Report
from gsruntime.language.resolve.request import Environment, Finder
from gsruntime.language.resolve.symbols import ALWAYS_THERE, Index, Module, Symbol, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.values.errors import ScriptError
from gsruntime.values.kinds import TYPES
from gsruntime.values.source import Source, Span


def check_new_name(report: Report, span: Span) -> None:
    name = span.text
    if name in TYPES or name == "void":
        report.error(span, f"{name} is a type, so it cannot be a name.")
    elif name in ALWAYS_THERE:
        report.error(span, f"{name} is given by the runtime, and cannot be set.")


class Modules:
    def __init__(
        self,
        environment: Environment,
        find: Finder,
        report: Report,
        index: Index,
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
        """Add a text's definitions to the module, and give its other statements."""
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
        """In a session, a function and a record take over each other's name."""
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
