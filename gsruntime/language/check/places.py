"""Lowers what can be assigned: a variable, or an item or field of one.

A `ref` loop's item is another name for a place, so it is put in wherever it is used.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gsruntime.language.check.emitter import Emitter, Place
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.modules import check_new_name
from gsruntime.language.syntax import nodes as n
from gsruntime.values.kinds import ANY, VOID
from gsruntime.values.source import Span
from gsruntime.values.text import shorten
from gsruntime.values.types import Member, Type


class Route(NamedTuple):
    """A place as it is written: a variable or a loop's item, then indexes and fields."""

    root: n.Name
    steps: list[n.Expression | n.Word]
    span: Span

    @property
    def indexes(self) -> list[n.Expression]:
        return [step for step in self.steps if isinstance(step, n.Expression)]


def _differing(one: Place, other: Place) -> list[tuple[t.Expression, t.Expression]] | None:
    """The pairs of steps that may set two places apart; None if they are sure to be apart."""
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
        """None means that the error has been reported."""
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
        """Takes the route's own indexes, already lowered, from `indexes`."""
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
                path += (next(indexes),)
                value = self.rules.index(value, path[-1], span)
        return Place(variable, path, value)

    def fixed(self, indexes: Sequence[t.Expression]) -> Iterator[t.Expression]:
        """Evaluated once, here, whatever then happens to the variables."""
        return iter([self.emit.settled(index, variables_change=True) for index in indexes])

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

    def write(self, place: Place, value: t.Expression, span: Span) -> None:
        self.check_not_looped(place, span)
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

    def check_not_looped(self, place: Place, span: Span, *, or_its_holder: bool = True) -> None:
        for looped in self.emit.looped:
            extra = len(looped.path) - len(place.path)
            if extra == 0 or (extra > 0 and or_its_holder):
                name = shorten(looped.value.span.text)
                message = f"{name} cannot be replaced while a ref loop goes over it."
                hint = "Change its items, or replace it after the loop."
                self._refuse_overlap(place, looped, span, message, hint)

    def check_apart(self, one: Place, other: Place, span: Span) -> None:
        names = " and ".join(shorten(each.value.span.text) for each in (one, other))
        hint = "Pass two separate things, or one of them by value."
        self._refuse_overlap(one, other, span, f"The ref arguments {names} overlap.", hint)

    def _refuse_overlap(
        self, one: Place, other: Place, span: Span, message: str, hint: str
    ) -> None:
        """Before the run if it is sure, else as soon as the indexes are known."""
        if (unsure := _differing(one, other)) is None:
            return
        if not unsure:
            self.report.error(span, message, hint)
            return
        self.emit.linker.grow(len(unsure), span, "refs may overlap")
        same = t.Logic(int, span, tuple(t.Compare(int, span, pair, "==") for pair in unsure), "&&")
        failure = t.Apply(VOID, span, (t.literal(message, span),), op.FAIL)
        self.emit.out.append(t.If(span, (), (same,), [t.Assign(span, (), (failure,))], []))
