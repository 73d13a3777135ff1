"""Splits each record variable, parameter and result into one variable for each field.

Records are values, so a record variable is no more than its fields. Reading a field becomes a load,
writing one becomes an assignment, and any other use builds the record again. The later passes then
see each field separately: a call is cached by only the fields that it reads, and a field that is
only added to can be a counter. Records inside Lists, Maps and other records stay whole.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from attrs import evolve

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, has_trait, statements_in
from gsruntime.odds import costs
from gsruntime.odds.rewrites import reached
from gsruntime.values.containers import new_list, record_of
from gsruntime.values.kinds import List
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span
from gsruntime.values.types import Layout, Member, Type


def _layout(kind: Type) -> Layout | None:
    layout = kind.layout
    return layout if layout and 0 < len(layout.places) <= costs.MOST_SPLIT_FIELDS else None


def _layouts(values: Iterable[t.Expression | t.Variable]) -> list[Layout | None]:
    return [_layout(each.type) for each in values]


def split_records(root: t.Function, meter: Meter) -> None:
    """Rewrites the functions under `root` in place, unless a record may be unassigned."""
    found = {each: list(statements_in(each.body)) for each in reached(root)}
    statements = [each for body in found.values() for each in body]
    writes_a_field = any(isinstance(x, t.Put) and _layout(x.targets[0].type) for x in statements)
    if not writes_a_field or any(any(_layouts(function.unset)) for function in found):
        return
    results = {
        function: [_layouts(each.operands) for each in body if isinstance(each, t.Return)]
        for function, body in found.items()
    }
    for call in statements:
        if isinstance(call, t.Call):
            meter.pay(len(results[call.function]))
            wanted = _layouts(call.targets)
            if call.catches or any(each != wanted for each in results[call.function]):
                return
            # The root's parameters and results stay whole, since its caller expects records.
            if call.function is root or _layouts(call.operands) != _layouts(
                call.function.parameters
            ):
                return
    splitter = _Splitter(meter)
    for function in found:
        splitter.function(function, is_root=function is root)


def _blanked(read: Collection[int], meter: Meter, cards: List) -> List:
    fields = ([x if at in read else 0 for at, x in enumerate(card.items)] for card in cards.items)
    return new_list(meter, [record_of(meter, cards.items[0].layout, *each) for each in fields])


def blank_unread_fields(root: t.Function, read: Collection[tuple[Layout, int]]) -> None:
    """Makes shuffled records equal if they differ only in unread fields, such as a suit.

    `dead_code` does this where a record is made, but a constant's records are made beforehand.
    """
    statements = (x for function in reached(root) for x in statements_in(function.body))
    nodes: list[Any] = [x for each in statements for x in (each, *each.operands)]
    for node in nodes:
        if has_trait(node, Trait.SHUFFLES) and (item := node.operands[0].type.item) and item.layout:
            kept = [at for layout, at in read if layout == item.layout]
            blank, (cards,) = op.operation(partial(_blanked, kept), name="blank"), node.operands
            node.operands = (t.Apply(cards.type, cards.span, (cards,), blank),)


class _Splitter:
    def __init__(self, meter: Meter) -> None:
        self.meter, self._is_root = meter, False
        self._parts: dict[t.Variable, list[t.Variable]] = {}

    def function(self, function: t.Function, *, is_root: bool) -> None:
        self._is_root = is_root
        function.body = self._block(function.body)
        if is_root:
            function.body = self._taken_apart(function.parameters, function.span) + function.body
        else:
            function.parameters = self._flat(function.parameters)

    def _flat(self, variables: Iterable[t.Variable]) -> tuple[t.Variable, ...]:
        flat = []
        for each in variables:
            if (layout := _layout(each.type)) and each not in self._parts:
                self._parts[each] = [
                    t.Variable(each.name and f"{each.name}.{name}", kind)
                    for name, kind in layout.types.items()
                ]
            flat += self._parts.get(each, [each])
        self.meter.pay(costs.REWRITE_STATEMENT * len(flat) // costs.CHEAP_ITEMS_PER_STEP)
        return tuple(flat)

    def _taken_apart(self, variables: Iterable[t.Variable], span: Span) -> t.Block:
        """Sets the parts of those variables that have just been set whole."""
        return [
            t.assign(part, t.Field(part.type, span, (t.load(each, span),), at))
            for each in variables
            if _layout(each.type)
            for at, part in enumerate(self._flat([each]))
        ]

    def _value(self, value: t.Expression) -> t.Expression:
        span = value.span
        if isinstance(value, t.Field):
            (record,) = value.operands
            if isinstance(record, t.Load) and _layout(record.variable.type):
                return t.load(self._flat([record.variable])[value.at], span)
        if isinstance(value, t.Load) and (layout := _layout(value.variable.type)):
            parts = (t.load(part, span) for part in self._flat([value.variable]))
            return t.Apply(value.type, span, (t.literal(layout, span), *parts), op.RECORD_OF)
        if not value.operands:
            return value
        return evolve(value, operands=tuple(map(self._value, value.operands)))

    def _spread(self, values: Sequence[t.Expression], made: t.Block) -> tuple[t.Expression, ...]:
        """Replaces each record with its fields. Statements to run first are added to `made`."""

        def held(value: t.Expression) -> t.Expression:
            if not value.operands and not (isinstance(value, t.Load) and value.checked):
                return value
            made.append(t.assign(temporary := t.Variable("", value.type), value))
            return t.load(temporary, value.span)

        if not any(_layouts(values)):
            return tuple(map(self._value, values))
        spread: list[t.Expression] = []
        for value in map(self._value, values):
            if not (layout := _layout(value.type)):
                spread.append(held(value))
            elif applies(value, op.RECORD_OF):
                spread += map(held, value.operands[1:])
            else:
                whole, kinds = held(value), enumerate(layout.types.values())
                spread += (t.Field(kind, value.span, (whole,), at) for at, kind in kinds)
        return tuple(spread)

    def _block(self, block: t.Block) -> t.Block:
        made: t.Block = []
        for statement in block:
            self.meter.pay(costs.REWRITE_STATEMENT)
            self._statement(statement, made)
        return made

    def _statement(self, statement: t.Statement, made: t.Block) -> None:
        span, targets, operands = statement.span, statement.targets, statement.operands
        layout = _layout(targets[0].type) if targets else None
        if isinstance(statement, t.Call) or (isinstance(statement, t.Return) and not self._is_root):
            spread = self._spread(operands, made)
            made.append(evolve(statement, targets=self._flat(targets), operands=spread))
        elif layout and isinstance(statement, t.Assign) and operands[0].type.layout == layout:
            parts = self._flat(targets)
            values = list(self._spread(operands, made))
            for at, value in enumerate(values):
                # `a = F(a.y, a.x)` must read both before it sets either.
                if isinstance(value, t.Load) and value.variable in parts:
                    made.append(t.assign(temporary := t.Variable("", value.type), value))
                    values[at] = t.load(temporary, span)
            made += map(t.assign, parts, values)
        elif layout and isinstance(statement, t.Put) and (put := self._put(statement, layout)):
            made.append(put)
        else:
            given = tuple(map(self._value, operands))
            if layout and isinstance(statement, t.Put):
                made.append(t.assign(targets[0], given[0]))
                given = t.load(targets[0], span), *given[1:]
            blocks, after = [*map(self._block, statement.blocks)], self._taken_apart(targets, span)
            if isinstance(statement, t.ForEach):
                blocks, after = [after + blocks[0]], []
            made += [evolve(statement, operands=given).with_blocks(blocks), *after]

    def _put(self, statement: t.Put, layout: Layout) -> t.Statement | None:
        """Rewrites a write to one field. Returns None if the value may need converting."""
        _, step, *rest = statement.operands
        if not (
            isinstance(step, t.Literal) and step.kind is Member and step.value.layout == layout
        ):
            return None
        part = self._flat(statement.targets)[layout.places[step.value.name]]
        given = tuple(map(self._value, rest))
        if given[1:]:
            return t.Put(statement.span, (part,), (t.load(part, statement.span), *given))
        return t.Assign(statement.span, (part,), given) if given[0].type == part.type else None
