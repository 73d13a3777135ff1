"""Lowers places, and the calls that may take them as `ref` arguments.

A place is something that can be assigned: a variable, or an item or field of one, such as
`party[i].hp`. A local `ref` and the item of a `ref` loop are aliases. Each use of one is replaced
by its place, whose indexes were evaluated once.

A `ref` argument is copied in and copied out. The function returns it after its result, and the
caller stores it back. Two `ref` arguments may not overlap, and the function has no other way to
reach them, so this behaves exactly as sharing would.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from gsruntime.language.check.emitter import Emitter, LocalRef, Place
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded
from gsruntime.language.resolve.resolver import check_new_name
from gsruntime.language.resolve.symbols import Symbol
from gsruntime.language.syntax import nodes as n
from gsruntime.values.kinds import ANY, VOID, List, Map, Record
from gsruntime.values.limits import breach
from gsruntime.values.source import Span
from gsruntime.values.text import counted, did_you_mean, listed, shorten
from gsruntime.values.types import Member, Type


class Route(NamedTuple):
    """The syntax of a place: a variable or a loop's item, followed by indexes and fields."""

    root: n.Name
    steps: list[n.Expression | n.Word]
    span: Span

    @property
    def indexes(self) -> list[n.Expression]:
        return [step for step in self.steps if isinstance(step, n.Expression)]


def _differing(one: Place, other: Place) -> list[tuple[t.Expression, t.Expression]] | None:
    """The pairs of indexes that decide whether two places overlap. None if they cannot."""
    if one.variable is not other.variable:
        return None
    unsure = []
    for a, b in zip(one.path, other.path, strict=False):
        if isinstance(a, t.Literal) and isinstance(b, t.Literal):
            if getattr(a.value, "name", a.value) != getattr(b.value, "name", b.value):
                return None
        elif Member in (a.kind, b.kind):
            return None
        elif a is not b:
            unsure.append((a, b))
    return unsure


class Places:
    def __init__(self, emit: Emitter) -> None:
        self.emit, self.rules, self.report = emit, emit.rules, emit.report

    def route(self, node: n.Expression, refusal: str, hint: str) -> Route | None:
        """Read an expression as a place. None means that an error has been reported."""
        root, steps, meanings = node, list[n.Expression | n.Word](), self.emit.meanings
        while isinstance(root, n.Index) or (isinstance(root, n.Member) and root not in meanings):
            steps.insert(0, root.index if isinstance(root, n.Index) else root.name)
            root = root.container if isinstance(root, n.Index) else root.owner
        span, symbol = self.emit.span(root), meanings.get(root)
        if symbol and symbol.kind == "unknown":
            return None
        if symbol and symbol.kind == "constant":
            self.report.error(span, f"{span.text} is a constant, and cannot be set.")
        elif not isinstance(root, n.Name):
            self.report.error(span, refusal, hint)
        elif symbol and symbol.kind == "given" and steps:
            self.rules.field(
                self.emit.lower(root), getattr(steps[0], "text", ""), self.emit.span(node)
            )
        elif symbol:
            check_new_name(self.report, span)
            return None if symbol.kind == "given" else Route(root, steps, self.emit.span(node))
        return None

    def place(self, route: Route, indexes: Iterator[t.Expression]) -> Place:
        """Lower a route, taking its already lowered indexes from `indexes`."""
        emit, span, symbol = self.emit, route.span, self.emit.meanings[route.root]
        if symbol in emit.locals:
            variable, path, value = emit.local(symbol, span)
        else:
            variable, path = emit.variables.named[symbol.name], ()
            value = emit.read(variable, emit.span(route.root))
            emit.variables.changed.add(variable)
        for step in route.steps:
            if isinstance(step, n.Word):
                if notes := emit.linker.notes:
                    notes.owners[emit.source, step] = value.type
                path += (t.literal(Member(step.text, value.type.layout), span),)
                value = self.rules.field(value, step.text, span)
            else:
                value = self.rules.index(value, next(indexes), span)
                path += (value.operands[1],)
        return Place(variable, path, value)

    def fixed(self, indexes: Sequence[t.Expression]) -> Iterator[t.Expression]:
        """Evaluate the indexes now, so that later changes to variables do not affect them."""
        return iter([self.emit.settled(index, loaded([index])) for index in indexes])

    def seen_as(self, place: Place, wanted: Type, what: str) -> t.Expression:
        """The place's value, for a `ref` of this type."""
        value, span = place.value, place.value.span
        if wanted.kind is ANY or value.type == wanted:
            return value
        if value.kind is ANY:
            operands = value, t.literal(wanted, span), t.literal(what, span)
            return t.Apply(wanted, span, operands, op.EXACTLY)
        if value.kind is wanted.kind and (value.type.is_plain or wanted.is_plain):
            return self.rules.convert(value, wanted)
        hint = "A ref is not converted. Put the value in a variable of that type."
        self.report.error(
            span, f"{what} must be {wanted.in_words}, not {value.type.in_words}.", hint
        )
        return self.rules.failed(span)

    def declare_ref(self, node: n.Ref) -> None:
        emit, name, kind = self.emit, self.emit.span(node.name), self.emit.type_of(node.type)
        symbol = emit.meanings[node]
        # After an error, the name stands for a variable of its own, so that no more errors follow.
        spare = t.Variable(name.text, kind)
        emit.locals[symbol] = Place(spare, (), t.load(spare, name))
        refusal = "A ref stands for a variable, or an item or field of one."
        if not (route := self.route(node.value, refusal, "Leave out the ref, to get a copy.")):
            return
        place = self.place(route, self.fixed(emit.in_order((), route.indexes)))
        seen = self.seen_as(place, kind, f"The ref {name.text}")
        if seen.depth > emit.limits.nesting:
            self.report.refuse(name, breach(emit.limits, "nesting"))
            return
        emit.discard(seen)
        emit.locals[symbol] = place._replace(value=seen)
        if not symbol.uses:
            if emit.is_top_level and emit.linker.request.earlier is not None:
                hint = "Use it in the same entry."
                self.report.warn(name, f"The ref {name.text} ends with this entry.", hint)
        elif place.path:
            last_use = max(use.start for use in symbol.uses)
            holder = place._replace(path=place.path[:-1])
            emit.refs.append(LocalRef(name.text, holder, node.start, last_use))

    def take(self, node: n.Call, span: Span) -> t.Expression:
        """Lower `gsTake(xs, i)` as `item = xs[i]; xs = gsRemove(xs, i);`."""
        emit, refusal = self.emit, "gsTake removes from a variable, or an item or field of one."
        route = self.route(node.arguments[0], refusal, "Put the value in a variable first.")
        if route is None:
            emit.in_order((), node.arguments[1:])
            return self.rules.failed(span)
        lowered = emit.in_order((), [*route.indexes, *node.arguments[1:]])
        indexes = iter([emit.settled(index) for index in lowered])
        place = self.place(route, indexes)
        items, at = place.value, next(indexes, t.literal(0, span))
        if items.kind not in (List, Map, ANY):
            return self.rules.expect(items, (List, Map), "What gsTake removes from")
        if items.kind is Map and not node.arguments[1:]:
            self.report.error(span, "gsTake needs a key for a Map.", "Write gsTake(map, key).")
            return self.rules.failed(span)
        emit.changing_calls += 1
        self.check_replaceable(place, span)
        self._check_not_updated(place, span)
        at = emit.settled(self.rules.key(at)) if items.kind is Map else at
        read = self.rules.index(items, at, span)
        item = emit.temporary(read)
        self.store(place, t.Apply(items.type, span, read.operands, op.REMOVE), span)
        return item

    def _check_not_updated(self, taken_from: Place, span: Span) -> None:
        """Refuse `deck += gsTake(deck)`, which would store the old deck back over the new one."""
        if not (updated := self.emit.updated):
            return
        if len(updated.path) <= len(taken_from.path):
            name = shorten(updated.value.span.text)
            message = f"gsTake cannot remove from {name} while this statement updates it."
            hint = "Take the item in a statement of its own first."
            self._refuse_overlap(taken_from, updated, span, message, hint)
        elif _differing(updated, taken_from) is not None:
            return
        self.emit.harmless_calls += 1

    def write(self, place: Place, value: t.Expression, span: Span) -> None:
        self.check_replaceable(place, span)
        self.store(place, value, span)

    def store(self, place: Place, value: t.Expression, span: Span) -> None:
        emit, variable = self.emit, place.variable
        value = self.rules.convert(value, place.value.type)
        if place.path:
            emit.out.append(
                t.Put(span, (variable,), (emit.read(variable, span), *place.path, value))
            )
        else:
            emit.out.append(t.assign(variable, value))

    def check_replaceable(self, place: Place, span: Span, *, or_its_holder: bool = True) -> None:
        for looped in self.emit.looped:
            extra = len(looped.path) - len(place.path)
            if extra == 0 or (extra > 0 and or_its_holder):
                name = shorten(looped.value.span.text)
                message = f"{name} cannot be replaced while a ref loop goes over it."
                hint = "Change its items, or replace it after the loop."
                self._refuse_overlap(place, looped, span, message, hint)
        refs = self.emit.refs if or_its_holder else []
        self.emit.linker.grow(len(refs) // 16, span, "refs may overlap")
        for ref in refs:
            holder = ref.holder
            if holder.variable is place.variable and len(place.path) <= len(holder.path):
                if self._is_in_use(ref):
                    name = shorten(place.value.span.text if place.path else place.variable.name)
                    message = f"{name} cannot be replaced while the ref {ref.name} points into it."
                    hint = f"Do this after the last statement that uses {ref.name}."
                    self._refuse_overlap(place, holder, span, message, hint)

    def _is_in_use(self, ref: LocalRef) -> bool:
        """Whether this statement, a later one, or a later turn of a loop may use the ref."""
        enclosing = self.emit.enclosing
        loops = (x for x in enclosing if isinstance(x, n.Loop | n.ForEach))
        repeated = next((x for x in loops if x.start > ref.declared_at), enclosing[-1])
        return ref.last_used_at >= repeated.start

    def check_apart(self, one: Place, other: Place, span: Span) -> None:
        names = " and ".join(shorten(each.value.span.text) for each in (one, other))
        hint = "Pass two separate things, or one of them by value."
        self._refuse_overlap(one, other, span, f"The ref arguments {names} overlap.", hint)

    def _refuse_overlap(
        self, one: Place, other: Place, span: Span, message: str, hint: str
    ) -> None:
        """Report a certain overlap now. For a possible one, emit a check at run time."""
        if (unsure := _differing(one, other)) is None:
            return
        if not unsure:
            self.report.error(span, message, hint)
            return
        self.emit.linker.grow(len(unsure), span, "refs may overlap")
        same = t.Logic(int, span, tuple(t.Compare(int, span, pair, "==") for pair in unsure), "&&")
        failure = t.Apply(VOID, span, (t.literal(message, span),), op.FAIL)
        self.emit.out.append(t.If(span, (), (same,), [t.Assign(span, (), (failure,))], []))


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
    """Lowers calls of a script's functions and records, with named, default and `ref` arguments."""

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
            self.places.check_replaceable(place, span, or_its_holder=False)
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
