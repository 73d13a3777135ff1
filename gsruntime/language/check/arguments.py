"""Lowers calls of a script's own functions and records: named, default and `ref` arguments.

A `ref` is copied in and copied out: the function returns it after its result, and the caller puts
it back. Since two may not overlap and nothing else can reach one, that is the same as sharing it.
"""

from itertools import combinations

from gsruntime.language.check.emitter import Emitter, Place
from gsruntime.language.check.places import Places, Route
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.symbols import Symbol
from gsruntime.language.syntax import nodes as n
from gsruntime.values.kinds import Record
from gsruntime.values.source import Span
from gsruntime.values.text import counted, did_you_mean, listed, shorten
from gsruntime.values.types import Type

_MOST_SHOWN = 20


def _parameters(symbol: Symbol) -> list[n.Parameter]:
    assert isinstance(symbol.node, n.Function | n.Record)
    return symbol.node.parameters


def _signature(symbol: Symbol) -> str:
    shown = (
        f"{'ref ' * each.by_ref}{each.type.text} {each.name.text}{'?' if each.value else ''}"
        for each in _parameters(symbol)[:_MOST_SHOWN]
    )
    return f"It is {symbol.name}({', '.join(shown)})."


class Arguments:
    def __init__(self, emit: Emitter) -> None:
        self.emit, self.rules, self.linker, self.report = emit, emit.rules, emit.linker, emit.report
        self.places = Places(emit)

    def construct(self, symbol: Symbol, node: n.Call, span: Span) -> t.Expression:
        layout = self.linker.layout(symbol)
        types = [layout.types[field.name.text] for field in _parameters(symbol)]
        if (lowered := self._lowered(symbol, node, types)) is None:
            return self.rules.failed(span)
        operands = t.literal(layout, span), *lowered[0]
        return t.Apply(Type(Record, None, layout), span, operands, op.RECORD_OF)

    def call(self, symbol: Symbol, node: n.Call, span: Span) -> t.Expression:
        emit, function = self.emit, self.linker.function(symbol)
        emit.forbid_in_constant(span)
        if (lowered := self._lowered(symbol, node, [x.type for x in function.parameters])) is None:
            return self.rules.failed(span)
        (operands, refs), result = lowered, t.Variable("", function.result)
        outputs = [
            place.variable
            if not place.path and place.variable.type == parameter.type
            else t.Variable("", parameter.type)
            for place, parameter in zip(refs, function.refs, strict=True)
        ]
        emit.out.append(t.Call(span, (result, *outputs), tuple(operands), function))
        emit.changing_calls += bool(refs)
        for place, output in zip(refs, outputs, strict=True):
            self.places.check_not_looped(place, span, or_its_holder=False)
            if output is not place.variable:
                self.places.store(place, t.load(output, span), span)
        return t.load(result, span)

    def _matched(self, symbol: Symbol, node: n.Call) -> list[int] | None:
        """For each argument, the number of its parameter."""
        wanted, errors, span = _parameters(symbol), self.report.errors, self.emit.span(node)
        noun = "field" if symbol.kind == "record" else "parameter"
        numbers = {each.name.text: at for at, each in enumerate(wanted)}
        given: dict[int, None] = {}
        for at, (label, argument) in enumerate(zip(node.labels, node.arguments, strict=True)):
            place = self.emit.span(label or argument)
            if label is None and at and node.labels[at - 1]:
                self.report.error(place, "An argument with no name cannot follow a named one.")
            elif label and label.text not in numbers:
                hint = did_you_mean(label.text, numbers) or _signature(symbol)
                self.report.error(
                    place, f"{symbol.name} has no {noun} {shorten(label.text)}.", hint
                )
            elif label and numbers[label.text] in given:
                self.report.error(place, f"The {noun} {label.text} is given twice.")
            else:
                given[numbers[label.text] if label else at] = None
        if self.report.errors > errors:
            return None
        missing = [x.name.text for at, x in enumerate(wanted) if at not in given and not x.value]
        is_simple = (
            noun == "parameter" and not any(node.labels) and not any(x.value for x in wanted)
        )
        if len(given) > len(wanted) or (missing and is_simple):
            most = ("" if is_simple else "at most ") + counted(len(wanted), "argument")
            self.report.error(
                span, f"{symbol.name} takes {most}, not {len(given)}.", _signature(symbol)
            )
        elif missing:
            message = f"{symbol.name} needs a value for {listed(missing, 'and')}."
            self.report.error(span, message, _signature(symbol))
        return None if self.report.errors > errors else list(given)

    def _lowered(
        self, symbol: Symbol, node: n.Call, types: list[Type]
    ) -> tuple[list[t.Expression], list[Place]] | None:
        """A value for each parameter, and the place of each that is a ref."""
        emit, wanted, span = self.emit, _parameters(symbol), self.emit.span(node)
        if (order := self._matched(symbol, node)) is None:
            emit.in_order((), node.arguments)
            return None
        routes: dict[int, Route] = {}
        nodes: list[n.Expression] = []
        for at, argument in zip(order, node.arguments, strict=True):
            if wanted[at].by_ref:
                refusal = f"{wanted[at].name.text} is a ref, so it needs a variable, item or field."
                route = self.places.route(argument, refusal, "Put the value in a variable first.")
                if route is None:
                    return None
                routes[at] = route
            nodes += routes[at].indexes if at in routes else [argument]
        lowered = iter(emit.in_order((), nodes))
        is_reordered = bool(routes) or order != sorted(order)
        values: dict[int, t.Expression] = {}
        refs: dict[int, Place] = {}
        for at in order:
            if at in routes:
                indexes = self.places.fixed([next(lowered) for _ in routes[at].indexes])
                refs[at] = self.places.place(routes[at], indexes)
                values[at] = self.places.seen_as(
                    refs[at], types[at], f"The ref {wanted[at].name.text}"
                )
            else:
                value = self.rules.convert(next(lowered), types[at])
                values[at] = emit.settled(value) if is_reordered else value
        unwritten = len(refs) * sum(1 + len(x.path) for x in refs.values()) // 2
        unwritten += (len(wanted) - len(order)) // 4
        self.linker.grow(unwritten, span, "calls pass many refs or defaults")
        for one, other in combinations(refs.values(), 2):
            self.places.check_apart(one, other, span)
        operands = [
            values[at] if at in values else self.linker.default(symbol, each, span)
            for at, each in enumerate(wanted)
        ]
        return operands, [refs[at] for at in sorted(refs)]
