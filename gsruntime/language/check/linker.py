"""The state that all bodies in a program share, and the types of one scope's variables.

The `Linker` makes each function, record, constant and called script once, when it is first named. A
function gets its signature then, and its body later from a queue, so functions may call each other
in any order.
"""

from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from attrs import evolve

from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.request import Request
from gsruntime.language.resolve.resolver import Resolver, Scope
from gsruntime.language.resolve.symbols import Module, Symbol, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.values.errors import Problem
from gsruntime.values.kinds import ANY, TYPES, VOID, Record
from gsruntime.values.source import Source, Span
from gsruntime.values.tables.cells import Cells
from gsruntime.values.types import Layout, Type, as_type

Lower = Callable[[n.Expression], t.Expression]


class Notes:
    """The types that the checker finds, which are recorded only for an editor.

    For each field in a place that is assigned or passed as a `ref`, `owners` has the record's type.
    """

    def __init__(self) -> None:
        self.types: dict[n.Node, Type] = {}
        self.owners: dict[tuple[Source, n.Word], Type] = {}
        self.scopes: list[tuple[Scope, Mapping[str, t.Variable]]] = []

    def noting(self, lower: Lower) -> Lower:
        def noted(node: n.Expression) -> t.Expression:
            value = lower(node)
            self.types[node] = value.type
            return value

        return noted


# Comparing the records of two compilations takes time in the square of this.
_MOST_RECORDS = 1000
_PASSED = "variables are passed to scripts, gsOdds or gsDefined"


class Linker:
    """Constants and scripts are lowered when they are first needed, by the two functions given."""

    notes: Notes | None = None

    def __init__(
        self,
        request: Request,
        resolver: Resolver,
        lower_constant: Callable[[Symbol], t.Expression],
        lower_script: Callable[[Module], t.Function],
    ) -> None:
        self.request, self.resolver = request, resolver
        self.report, self.environment = resolver.report, resolver.environment
        self.settings = dict(request.settings)
        self.varied: dict[str, tuple[str, t.Function]] = {}
        self.functions: dict[Symbol, t.Function] = {}
        self.adopted: set[t.Function] = set()
        self.unlowered: list[Symbol] = []
        self.scripts: dict[Module, t.Function | None] = {}
        self.commands: dict[tuple[str | None, bool], t.Function] = {}
        self.layouts: dict[Symbol, Layout] = {}
        # The constants whose values must be worked out, since they are not literals.
        self.computed: list[t.Function] = []
        # The declared type of each call of gsTable.
        self.table_types: dict[n.Node, Type] = {}
        # What each call of gsTable read.
        self.tables: dict[n.Node, Cells] = {}
        self._constants: dict[Symbol, t.Expression | None] = {}
        self._unfinished: list[Symbol] = []
        self._lower_constant, self._lower_script = lower_constant, lower_script
        self._copied_variables = 0

    def adopt(self, other: "Linker") -> None:
        """Reuse the modules that another linker has checked without error."""
        self.resolver.modules.loaded |= other.resolver.modules.loaded
        self.functions |= other.functions
        self.layouts |= other.layouts
        self._constants |= other._constants
        self.adopted.update(other.functions.values())

    def type_of(
        self, node: n.TypeName, module: Module, source: Source, *, may_be_void: bool = False
    ) -> Type:
        name = node.name.text
        if not node.module and name in TYPES:
            item = self.type_of(node.item, module, source) if node.item else None
            return (
                Type(TYPES[name], item) if item and item.kind is not ANY else as_type(TYPES[name])
            )
        if node.text == "void" and may_be_void:
            return as_type(VOID)
        symbol = self.resolver.record(node, module, source)
        return Type(Record, None, self.layout(symbol)) if symbol else as_type(ANY)

    def layout(self, symbol: Symbol) -> Layout:
        """The layout of a record. The outermost call fills in all the records that it reaches."""
        if symbol not in self.layouts:
            node, span = symbol.node, symbol.span
            assert span and isinstance(node, n.Record)
            if len(self.layouts) == _MOST_RECORDS:
                self._stop(f"A script may use at most {_MOST_RECORDS:,} records.", span)
            names = dict.fromkeys(field.name.text for field in node.parameters)
            self.layouts[symbol] = Layout(symbol.name, span.source.name, names)
            self._unfinished.append(symbol)
            if len(self._unfinished) == 1:
                for each in self._unfinished:
                    self._add_fields(each)
                self._check_for_cycles(self._unfinished)
                self._unfinished.clear()
        return self.layouts[symbol]

    def _add_fields(self, symbol: Symbol) -> None:
        layout, node, span = self.layouts[symbol], symbol.node, symbol.span
        assert span and symbol.module and isinstance(node, n.Record)
        for field in node.parameters:
            place = span_of(span.source, field.name)
            if place.text in layout.types:
                self.report.error(place, f"{symbol.name} has two fields named {place.text}.")
            layout.types[place.text] = self.type_of(field.type, symbol.module, span.source)
            layout.required += [] if field.value else [place.text]

    def _check_for_cycles(self, symbols: list[Symbol]) -> None:
        by_id = {id(self.layouts[symbol]): symbol for symbol in symbols}
        held = {
            key: [id(each.layout) for each in self.layouts[symbol].types.values() if each.layout]
            for key, symbol in by_id.items()
        }
        try:
            TopologicalSorter(held).prepare()
        except CycleError as cycle:
            name, span = (symbol := by_id[cycle.args[1][0]]).name, symbol.span
            assert span
            hint = f"It may hold a List<{name}> or a Map<{name}>."
            self.report.error(span, f"{name} holds itself, so it would have no end.", hint)

    def function(self, symbol: Symbol) -> t.Function:
        if symbol not in self.functions:
            node, span, module = symbol.node, symbol.span, symbol.module
            assert span and module and isinstance(node, n.Function)
            parameters = tuple(
                t.Variable(each.name.text, self.type_of(each.type, module, span.source))
                for each in node.parameters
            )
            result = self.type_of(node.type, module, span.source, may_be_void=True)
            refs = (x for x, each in zip(parameters, node.parameters, strict=True) if each.by_ref)
            self.functions[symbol] = t.Function(
                symbol.name, span, parameters, result, refs=(*refs,)
            )
            self.unlowered.append(symbol)
        return self.functions[symbol]

    def default(self, owner: Symbol, node: n.Parameter, use: Span) -> t.Expression:
        return self.constant(self.resolver.default(owner, node), use)

    def constant(self, symbol: Symbol, use: Span) -> t.Expression:
        if symbol not in self._constants:
            self._constants[symbol] = None
            self._constants[symbol] = self._lower_constant(symbol)
        if (value := self._constants[symbol]) is None:
            self.report.error(use, f"The value of {symbol.name} depends on itself.")
            return t.Literal(ANY, use, (), None)
        return evolve(value, span=use)

    def script(self, module: Module, call: Span) -> t.Function | None:
        """The script as a function. None, after an error, if this call closes a cycle."""
        if module not in self.scripts:
            self.scripts[module] = None
            self.scripts[module] = self._lower_script(module)
        elif self.scripts[module] is None:
            self.report.error(call, f"This call of {module.source.name} closes a cycle.")
        return self.scripts[module]

    def grow(self, variables: int, span: Span, excess: str = _PASSED) -> None:
        """Count generated code that could be quadratic in the source, and refuse too much."""
        self._copied_variables += variables
        if self._copied_variables > self.environment.limits.source_bytes // 4 + 1000:
            self._stop(f"Too many {excess}.", span, "Move some into functions.")

    def _stop(self, message: str, span: Span, hint: str | None = None) -> None:
        self.report.add(Problem("limit", message, span, hint))
        self.report.finish()


class ScopeVariables:
    """The variables of one scope, with their types.

    - `untyped` variables have no declaration, and take the type of their first assigned value.
    - `changed` variables have had an item or field written. If that comes before an untyped
      variable's first assignment, the part was not converted, so the variable gets no item type.
    - `latest` has the last declared type of each name that is declared with several. That is
      allowed only if nothing reads the name.
    - `retyped` has the variables that this entry of a session declares with a new type.
    """

    def __init__(
        self,
        linker: Linker,
        given: Sequence[t.Variable],
        scope: Scope,
        offered: Mapping[str, type] | None = None,
        *,
        may_retype: bool = False,
    ) -> None:
        self.named = {variable.name: variable for variable in given}
        if linker.notes:
            linker.notes.scopes.append((scope, self.named))
        self.untyped: set[t.Variable] = set()
        self.changed: set[t.Variable] = set()
        self.latest: dict[str, Type] = {}
        self.retyped: dict[str, t.Variable] = {}
        read = {name for names in scope.uses for name in names.read}
        declared: dict[str, t.Variable] = {} if may_retype else dict(self.named)
        for names in scope.uses:
            for word, node in names.declared:
                if (name := word.text) not in names.settable:
                    continue
                new = linker.type_of(node, names.module, word.source)
                first = declared.setdefault(name, t.Variable(name, new))
                if name in self.latest or new.kind is ANY or new == first.type:
                    continue
                if name not in read and name not in self.named:
                    self.latest[name], first.type = first.type, as_type(ANY)
                elif first.kind is not ANY:
                    both = f"{first.type.in_words}, so it cannot also be {new.in_words}"
                    hint = "A name has one type. Use another name."
                    linker.report.error(span_of(word.source, node), f"{name} is {both}.", hint)
        for name, variable in declared.items():
            if self.named.setdefault(name, variable).type != variable.type:
                self.retyped[name] = variable
        for names in scope.uses:
            for name in (*names.read, *names.settable):
                if name in self.named:
                    continue
                if offered and name in offered:
                    self.named[name] = t.Variable(name, offered[name])
                elif name in names.settable:
                    self.named[name] = t.Variable(name, ANY)
                    self.untyped.add(self.named[name])
