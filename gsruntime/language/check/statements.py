"""Lowers statements, and tracks which variables are certain to have been assigned.

For test coverage, the checker can put a `Mark` before each statement. `chains_in` lists the
statements that would get one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import define

from gsruntime.language.check.emitter import UNREACHABLE, Arm, Emitter, Place
from gsruntime.language.check.expressions import ExpressionChecker
from gsruntime.language.check.places import Places, Route
from gsruntime.language.check.settings import first_value
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in
from gsruntime.language.resolve.resolver import check_new_name
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.values.kinds import ANY, VOID, List, Map
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source, Span
from gsruntime.values.types import Type


@define
class _Exits:
    """Bit sets of the variables assigned at every `break`, and at every `continue`, of a loop."""

    breaks: int = UNREACHABLE
    continues: int = UNREACHABLE


class StatementChecker:
    """Lowers one body. Each `return` also returns the `shared` variables to the caller."""

    def __init__(self, emit: Emitter, shared: Sequence[t.Variable] = ()) -> None:
        self.emit, self.rules, self.linker, self.report = emit, emit.rules, emit.linker, emit.report
        self.values, self.shared = ExpressionChecker(emit), shared
        self.places = Places(emit)
        self._loops: tuple[_Exits, ...] = ()

    def lower_function(self, body: Sequence[n.Statement], end: Span) -> None:
        for parameter in self.emit.function.parameters:
            self.emit.mark_assigned(parameter)
        self.statements(body)
        if self.emit.function.result.kind is VOID:
            self.leave(self.emit.nothing(end))
        elif self.emit.assigned != UNREACHABLE:
            message = t.literal(f"{self.emit.function.name} ended without returning a value.", end)
            self.emit.discard(t.Apply(VOID, end, (message,), op.FAIL))

    def lower_script(self, body: Sequence[n.Statement], result: int | None = 0) -> None:
        """`result` is what the script gives if it just ends."""
        self.emit.is_top_level = True
        end = Span(self.emit.source, len(self.emit.source.text), len(self.emit.source.text))
        last = body[-1] if body and self.emit.source.entry else None
        self.statements(body[:-1] if isinstance(last, n.Evaluate) else body)
        if isinstance(last, n.Evaluate):
            self._mark(last)
            self.emit.enclosing.append(last)
            value = self._any_value(last.value)
            if value.kind is not VOID:
                self.leave(value)
                return
            self.emit.discard(value)
        self.leave(t.literal(result, end))

    def leave(self, value: t.Expression) -> None:
        self.emit.out.append(
            t.Return(value.span, (), (value, *self.emit.passed(self.shared, value.span)))
        )
        self.emit.assigned = UNREACHABLE

    def statements(self, nodes: Sequence[n.Statement]) -> None:
        was_reachable = self.emit.assigned != UNREACHABLE
        for node in nodes:
            if was_reachable and self.emit.assigned == UNREACHABLE:
                self.report.warn(self.emit.span(node), "This can never run.")
                was_reachable = False
            if not isinstance(node, n.Block):
                self._mark(node)
            self.emit.enclosing.append(node)
            self._statement(node)
            self.emit.enclosing.pop()

    def _scoped(self, nodes: Sequence[n.Statement]) -> None:
        """Lower a block, at whose end its local refs go out of scope."""
        outer = len(self.emit.refs)
        self.statements(nodes)
        del self.emit.refs[outer:]

    def _mark(self, node: n.Node) -> None:
        if self.linker.environment.marks:
            span = self.emit.span(node)
            self.emit.out.append(t.Mark(span, (), (t.literal(0, span),)))

    def _inside(self, node: n.Statement | None) -> t.Block:
        with self.emit.block() as block:
            self._scoped(node.body if isinstance(node, n.Block) else [node] if node else [])
        return block

    def _statement(self, node: n.Statement) -> None:
        match node:
            case n.Import() | n.Constant() | n.Function() | n.Record():
                hint = "Move it out of the braces; a missing } above can also cause this."
                what = {n.Import: "An import", n.Constant: "A constant", n.Record: "A record"}.get(
                    type(node), "A function"
                )
                self.report.error(
                    self.emit.span(node.name), f"{what} belongs at the top level.", hint
                )
            case n.Ref():
                self.places.declare_ref(node)
            case n.Declare():
                kind = self.emit.type_of(node.type)
                self._declare(
                    node.name, kind, first_value(self.emit, node.name.text, node.value, kind)
                )
            case n.Assign():
                self._assign(node)
            case n.Evaluate():
                self._evaluate(node.value)
            case n.Block():
                self._scoped(node.body)
            case n.If():
                self._if(node)
            case n.Loop():
                self._loop(node)
            case n.ForEach(by_ref=True):
                self._for_each_place(node)
            case n.ForEach():
                self._for_each(node)
            case n.Return():
                self._return(node)
            case n.Jump():
                self._jump(node)

    def _any_value(self, node: n.Expression) -> t.Expression:
        return self.values.calls.lower(node) if isinstance(node, n.Call) else self.emit.lower(node)

    def _evaluate(self, node: n.Expression) -> None:
        if isinstance(node, n.Chain) and node.symbols[0].text == "==":
            self.report.warn(
                self.emit.span(node), "This compares, and changes nothing.", "To assign, write =."
            )
        self.emit.discard(self._any_value(node))

    def _settable(self, span: Span) -> t.Variable | None:
        name = span.text
        check_new_name(self.report, span)
        if name in self.emit.module.constants:
            self.report.error(span, f"{name} is a constant, and cannot be set.")
            return None
        return self.emit.variables.named.get(name)

    def _declare(self, name: n.Word, kind: Type, value: t.Expression) -> None:
        if name.text in self.emit.variables.retyped:
            self.emit.variables.named[name.text] = self.emit.variables.retyped.pop(name.text)
        if name.text in self.emit.variables.latest:
            self.emit.variables.latest[name.text] = kind
        if variable := self._settable(self.emit.span(name)):
            self._store(variable, self.rules.convert(value, kind), self.emit.span(name))

    def _store(self, variable: t.Variable, value: t.Expression, span: Span) -> None:
        self.places.check_replaceable(Place(variable, (), value), span)
        self.emit.out.append(t.assign(variable, value))
        self.emit.mark_assigned(variable)

    def _assign(self, node: n.Assign) -> None:
        emit, variables = self.emit, self.emit.variables
        is_part = node.symbol or isinstance(node.target, n.Index | n.Member)
        hint = "Put it in a variable first." if is_part else "To compare, write ==."
        refusal = "Only a variable, or an item or field of one, can be assigned."
        route = self.places.route(node.target, refusal, hint)
        if route is None:
            emit.lower(node.value)
            return
        if route.steps or emit.meanings[route.root] in emit.locals:
            self._put(node, route)
            return
        variable = variables.named[route.root.name]
        kind = variables.latest.get(variable.name, variable.type)
        if node.symbol:
            old, amount = self._old_and_amount(Place(variable, (), emit.lower(route.root)), node)
            value = self._updated(node, old, amount)
            # This stores whatever comes out, so a later assignment must not narrow the type.
            variables.untyped -= {variable}
        else:
            value = first_value(self.emit, variable.name, node.value, kind)
        if variable in variables.untyped:
            variables.untyped.remove(variable)
            kind = value.type
            if variable in variables.changed:
                kind = Type(ANY if kind.layout else kind.kind)
            variable.type = kind
            if self.linker.request.earlier is None:
                message = f"{variable.name} is not declared, so it is {kind.in_words}."
                advice = None if kind.kind is ANY else f"Write {kind} {variable.name} = ...;"
                self.report.warn(route.span, message, advice)
        self._store(variable, self.rules.convert(value, kind), route.span)

    def _old_and_amount(
        self, place: Place, node: n.Assign, *indexes: t.Expression
    ) -> list[t.Expression]:
        """Evaluate the indexes, the old value and the right side of an update such as `+=`."""
        emit, calls, harmless = self.emit, self.emit.changing_calls, self.emit.harmless_calls
        emit.updated = place
        with emit.block() as needed:
            amount = emit.lower(node.value)
        emit.updated, values = None, [*indexes, place.value]
        if emit.changing_calls - calls == emit.harmless_calls - harmless > 0:
            # The old value is read again afterwards, so `hands[i] += gsTake(deck)` copies no hand.
            emit.discard(place.value)
        elif needed:
            changing = set(assigned_in(needed))
            values = [emit.settled(value, changing) for value in values]
        emit.out += needed
        return [*values, amount]

    def _updated(self, node: n.Assign, old: t.Expression, amount: t.Expression) -> t.Expression:
        # `s += a + b` joins the same text as `s = s + a + b`, which appends without a copy.
        if (node.symbol, old.kind) == ("+", str) and isinstance(amount, t.Concat):
            return t.Concat(str, self.emit.span(node), (old, *amount.operands))
        return self.rules.binary(node.symbol, old, amount, self.emit.span(node))

    def _put(self, node: n.Assign, route: Route) -> None:
        emit = self.emit
        if isinstance(root := emit.lower(route.root), t.Load):
            # It must have a value before any index is worked out.
            emit.discard(root)
        indexes = emit.in_order((), route.indexes)
        if node.symbol:
            indexes = [emit.settled(index) for index in indexes]
            place = self.places.place(route, iter(indexes))
            *indexes, old, amount = self._old_and_amount(place, node, *indexes)
            value = self._updated(node, old, amount)
        else:
            *indexes, value = emit.in_order(indexes, (node.value,))
        self.places.write(self.places.place(route, iter(indexes)), value, route.span)

    def _if(self, node: n.If) -> None:
        with self.emit.ladder(len(node.tests)) as emit:
            arms, before_all, after = list[Arm](), self.emit.assigned, UNREACHABLE
            for test, body in zip(node.tests, node.arms, strict=True):
                with self.emit.block() as before:
                    if arms:
                        self._mark(test)
                    value = self.rules.condition(self.emit.lower(test))
                arms.append(Arm(before, value, self._inside(body)))
                after, self.emit.assigned = after & self.emit.assigned, before_all
            emit(arms, self._inside(node.otherwise))
            self.emit.assigned &= after

    def _loop_body(self, node: n.Loop | n.ForEach) -> tuple[t.Block, _Exits]:
        exits = _Exits()
        self._loops += (exits,)
        with self.emit.loop(self.emit.span(node)):
            body = self._inside(node.body)
        self._loops = self._loops[:-1]
        return body, exits

    def _loop(self, node: n.Loop) -> None:
        span = Span(self.emit.source, node.start, node.body.start)
        if node.first:
            self._statement(node.first)
        with self.emit.block() as before:
            test = (
                self.rules.condition(self.emit.lower(node.test))
                if node.test
                else t.literal(1, span)
            )
        endless = isinstance(test, t.Literal) and test.value
        on_entry = self.emit.assigned
        body, exits = self._loop_body(node)
        self.emit.assigned &= exits.continues
        step: t.Block = [x for x in self._inside(node.step) if not isinstance(x, t.Mark)]
        if before:
            leave = t.If(span, (), (t.Logic(int, span, (test,), "!"),), [t.Break(span, (), ())], [])
            body, test = [*before, leave, *body], t.literal(1, span)
        self.emit.out.append(t.Loop(span, (), (test,), body, step))
        self.emit.assigned = exits.breaks if endless else on_entry

    def _for_each(self, node: n.ForEach) -> None:
        emit, items = self.emit, self.values.looped_over(node)
        on_entry, item = emit.assigned, t.Variable("", items.type.item or ANY)
        with emit.block() as first:
            self._declare(node.name, emit.type_of(node.type), t.load(item, emit.span(node.name)))
        body, _ = self._loop_body(node)
        span = Span(emit.source, node.start, node.body.start)
        emit.out.append(t.ForEach(span, (item,), (items,), first + body))
        emit.assigned = on_entry

    def _for_each_place(self, node: n.ForEach) -> None:
        """A loop over the indexes or keys, in which the item's name stands for `items[at]`."""
        emit, span = self.emit, Span(self.emit.source, node.start, node.body.start)
        refusal = "A ref loop goes over a variable, or an item or field of one."
        route = self.places.route(
            node.items, refusal, "Leave out the ref, or name the value first."
        )
        if route is None:
            return
        whole = self.places.place(route, self.places.fixed(emit.in_order((), route.indexes)))
        items = self.rules.expect(whole.value, (List, Map), "What a for loop goes over")
        at = t.load(
            t.Variable("", int if items.kind is List else str if items.kind is Map else ANY), span
        )
        name = emit.span(node.name)
        item = Place(whole.variable, (*whole.path, at), self.rules.index(items, at, name))
        seen = self.places.seen_as(item, emit.type_of(node.type), f"The ref {name.text}")
        emit.locals[emit.meanings[node]] = item._replace(value=seen)
        on_entry = emit.assigned
        emit.looped.append(whole)
        body, _ = self._loop_body(node)
        emit.looped.pop()
        if seen is not item.value:
            body.insert(0, t.Assign(name, (), (seen,)))
        if items.kind is List:
            test = t.Compare(
                int, span, (at, emit.temporary(t.Apply(int, span, (items,), op.LENGTH))), "<"
            )
            step = t.assign(at.variable, t.Arithmetic(int, span, (at, t.literal(1, span)), "+"))
            emit.out += (
                t.assign(at.variable, t.literal(0, span)),
                t.Loop(span, (), (test,), body, [step]),
            )
        else:
            places = t.Apply(List, span, (items,), op.LOOP_PLACES)
            emit.out.append(t.ForEach(span, (at.variable,), (places,), body))
        emit.assigned = on_entry

    def _return(self, node: n.Return) -> None:
        span, result = self.emit.span(node), self.emit.function.result
        if node.value is None:
            if not self.emit.is_top_level and result.kind is not VOID:
                self.report.error(span, f"{self.emit.function.name} must return {result.in_words}.")
            self.leave(t.literal(0, span) if self.emit.is_top_level else self.emit.nothing(span))
        elif result.kind is VOID:
            self.report.error(span, f"{self.emit.function.name} is void, so it returns no value.")
        else:
            self.leave(self.rules.convert(self.emit.lower(node.value), result))

    def _jump(self, node: n.Jump) -> None:
        span = self.emit.span(node)
        if not self._loops:
            self.report.error(span, f"{node.keyword} belongs inside a loop.")
            return
        if node.keyword == "break":
            self._loops[-1].breaks &= self.emit.assigned
            self.emit.out.append(t.Break(span, (), ()))
        else:
            self._loops[-1].continues &= self.emit.assigned
            self.emit.out.append(t.Continue(span, (), ()))
        self.emit.assigned = UNREACHABLE


class StatementRun(NamedTuple):
    """Statements that run in sequence, and only after the statement or test at `guard` has run."""

    guard: Span | None
    statements: list[Span]


def _flat(nodes: Sequence[n.Statement | None]) -> Iterator[n.Statement]:
    for node in nodes:
        if isinstance(node, n.Block):
            yield from _flat(node.body)
        elif node and not isinstance(node, n.DEFINITIONS):
            yield node


def _chains(
    source: Source, guard: Span | None, nodes: Sequence[n.Statement | None]
) -> Iterator[StatementRun]:
    statements = {Span(source, x.start, x.end): x for x in _flat(nodes)}
    if statements:
        yield StatementRun(guard, list(statements))
    for span, node in statements.items():
        if isinstance(node, n.Loop | n.ForEach):
            yield from _chains(source, span, [node.body])
        elif isinstance(node, n.If):
            tests = [Span(source, x.start, x.end) for x in node.tests[1:]]
            if tests:
                yield StatementRun(span, tests)
            for test, arm in zip([span, *tests], node.arms, strict=True):
                yield from _chains(source, test, [arm])
            yield from _chains(source, [span, *tests][-1], [node.otherwise])


def chains_in(source: Source, limits: Limits) -> list[StatementRun]:
    """Every statement that would get a `Mark`, including those in functions that nothing calls.

    The test of an `else if` counts as a statement. Each chain comes after the one that holds its
    guard.
    """
    nodes = parse(source, limits)
    bodies = [nodes, *(node.body.body for node in nodes if isinstance(node, n.Function))]
    return [chain for body in bodies for chain in _chains(source, None, body)]
