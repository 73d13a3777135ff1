"""The state of one function while it is lowered: its statements so far, and what is assigned."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Effect
from gsruntime.language.check.linker import Linker, ScopeVariables
from gsruntime.language.check.rules import Rules
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, assigned_in
from gsruntime.language.resolve.symbols import Module, Symbol, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.values.kinds import VOID
from gsruntime.values.limits import breach
from gsruntime.values.source import Source, Span
from gsruntime.values.types import Type

# `assigned` is a bit set. Where no path leads, everything counts as assigned.
UNREACHABLE = -1
_DEEPEST_EXPRESSION = 16
_ARMS_PER_GROUP = 8
_DEEPEST_GROUPS = 24


class Arm(NamedTuple):
    """One arm of an `else if` chain: the statements before its test, the test, and its body."""

    before: t.Block
    test: t.Expression
    then: t.Block


class Place(NamedTuple):
    """A variable, or an item or field at the end of a `path` from one. `value` reads it."""

    variable: t.Variable
    path: tuple[t.Expression, ...]
    value: t.Expression


class LocalRef(NamedTuple):
    """A local `ref` to an item or field of `holder`. The offsets are in the source."""

    name: str
    holder: Place
    declared_at: int
    last_used_at: int


class Emitter:
    """Collects the statements of one function. `out` is the block that is being written."""

    # Lowers an expression into this function. `ExpressionChecker` supplies it.
    lower: Callable[[n.Expression], t.Expression]

    def __init__(
        self,
        linker: Linker,
        module: Module,
        variables: ScopeVariables,
        function: t.Function,
        source: Source | None = None,
    ) -> None:
        self.linker, self.module, self.source = linker, module, source or function.span.source
        self.variables, self.function = variables, function
        self.report, self.limits = linker.report, linker.environment.limits
        self.rules, self.meanings = Rules(self.report), linker.resolver.index.meanings
        self.out = function.body
        self.assigned = 0
        self.nesting = self._loops = 0
        # Calls that may change variables: of scripts, of gsTake, and with `ref` arguments.
        self.changing_calls = 0
        # The target of the `+=` that is being lowered, and how many of those calls leave it alone.
        self.updated: Place | None = None
        self.harmless_calls = 0
        self.locals: dict[Symbol, Place] = {}
        self.looped: list[Place] = []
        self.refs: list[LocalRef] = []
        # The statement that is being lowered, after those that it is inside.
        self.enclosing: list[n.Statement] = []
        self.is_top_level = self.is_constant = False
        self._bits: dict[t.Variable, int] = {}
        self._unset: set[t.Variable] = set()

    def span(self, place: n.Node | n.Word) -> Span:
        return span_of(self.source, place)

    def type_of(self, node: n.TypeName) -> Type:
        return self.linker.type_of(node, self.module, self.source)

    @contextmanager
    def block(self) -> Iterator[t.Block]:
        """Collects what is emitted inside."""
        outer, self.out = self.out, []
        yield self.out
        self.out = outer

    @contextmanager
    def loop(self, span: Span) -> Iterator[None]:
        """Lower a loop's body inside this."""
        if self._loops == self.limits.nested_loops:
            self.report.refuse(span, breach(self.limits, "nested_loops"))
        self._loops, self.nesting = self._loops + 1, self.nesting + 1
        yield
        self._loops, self.nesting = self._loops - 1, self.nesting - 1

    def mark_assigned(self, variable: t.Variable) -> None:
        self.assigned |= 1 << self._bits.setdefault(variable, len(self._bits))

    def is_assigned(self, variable: t.Variable) -> bool:
        return bool(self.assigned >> self._bits.get(variable, len(self._bits)) & 1)

    def read(self, variable: t.Variable, span: Span, *, checked: bool = True) -> t.Load:
        sure = self.is_assigned(variable)
        if not sure and variable not in self._unset:
            self._unset.add(variable)
            self.function.unset.append(variable)
        return t.Load(variable.type, span, (), variable, checked and not sure)

    def passed(self, variables: Sequence[t.Variable], span: Span) -> tuple[t.Expression, ...]:
        """Loads of the variables that do not fail if one is unassigned."""
        self.linker.grow(len(variables), span)
        return tuple(self.read(variable, span, checked=False) for variable in variables)

    def local(self, symbol: Symbol, span: Span) -> Place:
        """The place that a `ref` or a comprehension's item stands for."""
        place = self.locals[symbol]
        self.linker.grow(len(place.path), span, "uses of a ref are nested deep")
        return place

    def temporary(self, value: t.Expression) -> t.Load:
        variable = t.Variable("", value.type)
        self.out.append(t.assign(variable, value))
        return t.load(variable, value.span)

    def settled(self, value: t.Expression, changing: Container[t.Variable] = ()) -> t.Expression:
        """Emit code to evaluate the value now. The expression that is returned cannot fail.

        It keeps its value even if the `changing` variables are assigned before it is used.
        """
        if isinstance(value, t.Literal | t.Constant):
            return value
        if isinstance(value, t.Concat) or applies(value, op.JOIN) or applies(value, op.ADD_TO_TEXT):
            # The join itself waits, so that `log = log + "a" + f()` can still append in place.
            parts = (self.settled(part, changing) for part in value.operands)
            return evolve(value, operands=tuple(parts))
        if isinstance(value, t.Load) and not (value.variable.name and value.variable in changing):
            if value.checked:
                self.out.append(t.Assign(value.span, (), (value,)))
            return t.Load(value.type, value.span, (), value.variable)
        return self.temporary(value)

    def shallow(self, value: t.Expression) -> t.Expression:
        return self.temporary(value) if value.depth > _DEEPEST_EXPRESSION else value

    def in_order(
        self, done: Sequence[t.Expression], nodes: Sequence[n.Expression]
    ) -> list[t.Expression]:
        """Lower the nodes after the values that are `done`, keeping evaluation from left to right.

        If a node emits statements, as a roll or a call does, the values to its left are evaluated
        first.
        """
        values, waiting_from = list(done), 0
        for node in nodes:
            calls = self.changing_calls
            with self.block() as needed:
                value = self.lower(node)
            if needed:
                changing = set(assigned_in(needed) if self.changing_calls > calls else ())
                for at in range(0 if changing else waiting_from, len(values)):
                    values[at] = self.settled(values[at], changing)
                waiting_from = len(values)
                self.out += needed
            values.append(value)
        return values

    def use(
        self, builtin: Builtin, result: Type | type, span: Span, *operands: t.Expression
    ) -> t.Expression:
        if builtin.effect is Effect.PURE:
            return t.Apply(result, span, operands, builtin)
        self.forbid_in_constant(span)
        target = t.Variable("", result)
        self.out.append(t.Perform(span, (target,), operands, builtin))
        return t.load(target, span)

    def forbid_in_constant(self, span: Span) -> None:
        if self.is_constant:
            hint = "It is made of literals, operators, pure builtins and earlier constants."
            self.report.error(span, "A constant cannot depend on this.", hint)

    def discard(self, value: t.Expression) -> None:
        if (
            value.operands
            or isinstance(value, t.Apply)
            or (isinstance(value, t.Load) and value.checked)
        ):
            self.out.append(t.Assign(value.span, (), (value,)))

    def nothing(self, span: Span) -> t.Expression:
        return t.Literal(VOID, span, (), None)

    @contextmanager
    def ladder(self, length: int) -> Iterator[Callable[[Sequence[Arm], t.Block], None]]:
        """A context for lowering an `else if` chain. It yields the function that emits the arms.

        Arms are nested in small groups, and a flag leads from each group to the next. A long chain
        therefore does not become a deep one, which CPython could not compile.
        """
        size = min(length, _ARMS_PER_GROUP if self.nesting < _DEEPEST_GROUPS else 1)

        def emit(arms: Sequence[Arm], otherwise: t.Block) -> None:
            span = arms[0].test.span
            pending = t.Variable("", int)
            for start in range(0, len(arms), size):
                goes_on = start + size < len(arms)
                group: t.Block = [t.assign(pending, t.literal(1, span))] if goes_on else otherwise
                for before, test, then in reversed(arms[start : start + size]):
                    group = [*before, t.If(test.span, (), (test,), then, group)]
                if goes_on:
                    group.insert(0, t.assign(pending, t.literal(0, span)))
                self.out += (
                    [t.If(span, (), (t.load(pending, span),), group, [])] if start else group
                )

        self.nesting += size + 1
        yield emit
        self.nesting -= size + 1
