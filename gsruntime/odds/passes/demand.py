"""Finds how much of each value is read, and trims expressions down to that.

A *demand* is a set. It is `WHOLE`, or `UNORDERED` (all the items, but not their order), or the
indexes and keys that are read. The empty set, `SHAPE`, asks only for a list's length or a map's
keys.

The fields of records are tracked by type instead. A field counts as read if it is read in any
record of its type, or if such a record is seen whole: compared, shown, returned as the result, or
stored where its type is not known. `dead_code` first assumes that no field is read, and repeats
until the code that it keeps reads no more than it assumed. So a field that feeds only itself, such
as a log, is dropped. The order of a List or Map in a field is tracked in the same way.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from itertools import chain, repeat
from typing import TypeAlias

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Trait, an_item, keeps_items
from gsruntime.language.builtins.collections import find, values
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    alike,
    applies,
    expressions_in,
    has_trait,
    loaded,
    statements_in,
)
from gsruntime.odds.passes.failures import fails_itself, may_fail
from gsruntime.odds.passes.order import IN_ONE_ORDER, is_uniform
from gsruntime.odds.tables import Inexact, box
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, List, Map, Value
from gsruntime.values.limits import Meter
from gsruntime.values.operators import same
from gsruntime.values.source import Span
from gsruntime.values.types import Layout, Member, Type

# Each field that is read is here as (layout, at). If its order is read, so is (layout, ~at).
Fields = set[tuple[Layout, int]]

# These put their operands into their result, or take it out of them, and do not look inside.
_MOVERS = op.LIST_OF, op.MAP_OF, op.JOIN, op.MERGE, op.RECORD_OF
_BLIND = op.LOOP_ITEMS, op.LOOP_PLACES


def written_field(put: t.Statement) -> tuple[Layout, int] | None:
    step = put.operands[-2]
    member: Member | None = (
        step.value if isinstance(step, t.Literal) and step.kind is Member else None
    )
    return (member.layout, member.layout.places[member.name]) if member and member.layout else None


def read_along(root: t.Expression, path: Iterable[t.Expression]) -> t.Expression:
    """Returns the expression that a `Put` reads on its way down this path."""
    for step in path:
        if not (isinstance(step, t.Literal) and step.kind is Member):
            root = t.Index(root.type.item or object, step.span, (root, step))
        elif (layout := root.type.layout) and layout is step.value.layout:
            name = step.value.name
            root = t.Field(layout.types[name], step.span, (root,), layout.places[name])
        else:
            root = t.Apply(
                object, step.span, (root, t.literal(step.value.name, step.span)), op.FIELD
            )
    return root


def _whole(kind: Type) -> Iterator[tuple[Layout, int]]:
    if layout := kind.innermost.layout:
        for each in layout.reached():
            yield from ((each, x) for at in each.places.values() for x in (at, ~at))


def _moved(value: t.Expression, to: Type) -> Iterator[tuple[Layout, int]]:
    if value.type.innermost.layout != to.innermost.layout:
        yield from _whole(value.type)


def _given_to(
    builtin: Builtin, operands: Sequence[t.Expression], result: Type
) -> Iterator[tuple[Layout, int]]:
    roles = dict(enumerate(parameter.role for parameter in builtin.parameters))
    if not operands or builtin in _BLIND or Trait.LENGTH in builtin.traits:
        return
    first, *rest = operands
    layout = first.type.innermost.layout
    only_moves = (
        builtin.typed in (keeps_items, an_item) and Trait.BLIND_TO_ORDER not in builtin.traits
    )
    yield from _moved(first, result) if only_moves else _whole(first.type)
    for at, operand in enumerate(rest, 1):
        yield from _whole(operand.type)
        if layout and roles.get(at) == "field":
            name = operand.value if isinstance(operand, t.Literal) else None
            if name in layout.places:
                yield layout, layout.places[name]
            else:
                yield from _whole(first.type)


def _in_expression(value: t.Expression) -> Iterator[tuple[Layout, int]]:
    if isinstance(value, t.Field):
        layout = value.operands[0].type.layout
        assert layout
        yield layout, value.at
    elif isinstance(value, t.Apply) and value.builtin is op.RECORD_OF:
        assert value.type.layout
        for operand, kind in zip(value.operands[1:], value.type.layout.types.values(), strict=True):
            yield from _moved(operand, kind)
    elif isinstance(value, t.Apply) and value.builtin not in _MOVERS:
        yield from _given_to(value.builtin, value.operands, value.type)
    elif not isinstance(value, t.IsSet):
        for operand in value.operands:
            yield from _moved(operand, value.type)


def _in_statement(statement: t.Statement) -> Iterator[tuple[Layout, int]]:
    operands, targets = statement.operands, statement.targets
    if isinstance(statement, t.Put):
        place = read_along(operands[0], operands[1:-1])
        yield from _moved(operands[-1], place.type)
        for each in expressions_in(place.operands[:1]):
            yield from _in_expression(each)
    elif isinstance(statement, t.Perform):
        yield from _given_to(statement.builtin, operands, targets[0].type)
    elif isinstance(statement, t.Call):
        for operand, parameter in zip(operands, statement.function.parameters, strict=False):
            yield from _moved(operand, parameter.type)
    elif isinstance(statement, t.Assign | t.ForEach):
        for target in targets:
            yield from _moved(operands[0], target.type)
    elif isinstance(statement, t.OddsOf):
        for operand in operands:
            yield from _whole(operand.type)


def fields_read(root: t.Function) -> Fields:
    """Returns the record fields that this function and its callees read."""
    found: Fields = set()
    # What each function's results are stored as. The root's are seen whole.
    results: dict[t.Function, list[Type]] = {root: []}
    queue = [root]
    for function in queue:
        for statement in statements_in(function.body):
            found.update(_in_statement(statement))
            for value in expressions_in(statement.operands):
                found.update(_in_expression(value))
            if isinstance(statement, t.Return):
                kinds = chain(results[function], repeat(Type(object)))
                for value, kind in zip(statement.operands, kinds, strict=False):
                    found.update(_moved(value, kind))
            if isinstance(statement, t.Call) and statement.function not in results:
                results[statement.function] = [target.type for target in statement.targets]
                queue.append(statement.function)
    return found


class Aspect(Enum):
    SHAPE = 0
    WHOLE = 1
    UNORDERED = 2


Demand: TypeAlias = frozenset[Aspect | int | str]

SHAPE: Demand = frozenset()
WHOLE: Demand = frozenset([Aspect.WHOLE])
UNORDERED: Demand = frozenset([Aspect.UNORDERED])


def highest_index(demand: Demand) -> int | None:
    """Returns how many leading items are read, or None if any item may be."""
    indexes = [key for key in demand if isinstance(key, int)]
    return max(indexes, default=-1) + 1 if len(indexes) == len(demand) else None


def _checked(call: t.Apply, holds: Callable[..., bool]) -> t.Apply:
    """Makes a call give up on the order unless `holds` is true of its result and arguments."""

    def function(meter: Meter, *arguments: Value) -> Value:
        with suppress(Fault):
            if holds(result := call.builtin.function(meter, *arguments), *arguments):
                return result
        raise Inexact("order")

    return evolve(call, builtin=evolve(call.builtin, function=function, inline=None, looped=None))


def _adds_exactly(total: Value, items: List) -> bool:
    return type(total) is int or len(items.items) < 3


def _finds_one_value(_: int, items: List, wanted: Value) -> bool:
    return len({box(each) for each in items.items if same(each, wanted)}) < 2


def is_unordered(fields: Fields, layout: Layout, at: int) -> bool:
    return [*layout.types.values()][at].kind in (List, Map) and (layout, ~at) not in fields


def reads_order(demand: Demand | None) -> bool:
    return demand is not None and not demand <= UNORDERED


def _zero(*_: object) -> int:
    return 0


ZERO = op.operation(_zero, metered=False, fails=False)


class Trimmer:
    """Replaces the unread parts of expressions with 0.

    It calls `use` with each variable that is still read, and the demand on it. `ordered` gets a
    place where the order of each variable is read. `cause` is that place for the value in hand.
    `orders_read` gets each field whose order is read.
    """

    def __init__(
        self,
        use: Callable[[t.Variable, Demand], None],
        shortcuts_off: frozenset[str],
        fields: Fields,
        orders_read: Fields,
        ordered: dict[t.Variable, Span],
    ) -> None:
        self.use, self.shortcuts_off = use, shortcuts_off
        self.fields, self.orders_read, self.ordered = fields, orders_read, ordered
        # The indexes that are known to be uniformly random.
        self.random: set[t.Expression] = set()
        # This is false inside a loop that makes no states, which is sorted after instead.
        self.sorts = True

    def whole(self, values: Iterable[t.Expression]) -> tuple[t.Expression, ...]:
        return tuple([self.trim(value, WHOLE) for value in values])

    def is_sorted(self, kind: type, demand: Demand | None) -> bool:
        suits = kind is List or (kind is Map and "commuting" not in self.shortcuts_off)
        return self.sorts and suits and demand == UNORDERED

    def stored(self, value: t.Expression, demand: Demand, cause: Span | None) -> t.Expression:
        """Trims a value that may become part of a state, and sorts it if its order is not read."""
        made = self.trim(value, demand, cause)
        is_new = value.operands and (applies(value, op.JOIN) or loaded([value]))
        if is_new and self.is_sorted(value.kind, demand) and not applies(value, op.REMOVE):
            return t.Apply(value.type, value.span, (made,), IN_ONE_ORDER)
        return made

    def in_field(self, value: t.Expression, layout: Layout, at: int) -> t.Expression:
        if (layout, at) not in self.fields:
            return self.blank(value)
        return self.stored(
            value, UNORDERED if is_unordered(self.fields, layout, at) else WHOLE, None
        )

    def trim(self, value: t.Expression, demand: Demand, cause: Span | None = None) -> t.Expression:
        if isinstance(value, t.Load):
            self.use(value.variable, demand)
            if reads_order(demand):
                self.ordered.setdefault(value.variable, cause or value.span)
        if not value.operands:
            return value
        first, *rest = value.operands
        if isinstance(value, t.Field) and value.kind in (List, Map) and reads_order(demand):
            assert first.type.layout
            self.orders_read.add((first.type.layout, ~value.at))
        if isinstance(value, t.Choose):
            operands = (self.trim(first, WHOLE), *(self.trim(arm, demand, cause) for arm in rest))
        elif applies(value, op.RECORD_OF) and (layout := value.type.layout):
            operands = first, *(self.in_field(x, layout, at) for at, x in enumerate(rest))
        elif applies(value, op.JOIN) or applies(value, op.MERGE):
            operands = tuple(self._joined(x, value.kind, demand, cause) for x in value.operands)
        elif (keys := self._literal_keys(value)) and not demand & (WHOLE | UNORDERED):
            pairs = zip(keys, value.operands, strict=True)
            operands = tuple(
                self.trim(x, WHOLE) if k is None or k in demand else self.blank(x) for k, x in pairs
            )
        elif isinstance(value, t.Apply) and (checked := self._with_a_check(value, demand)):
            return checked
        else:
            operands = (self.trim(first, self._of_first(value, demand)), *self.whole(rest))
        return evolve(value, operands=operands)

    def _joined(
        self, part: t.Expression, kind: type, demand: Demand, cause: Span | None
    ) -> t.Expression:
        if part.kind is kind:
            passed = WHOLE if reads_order(demand) else demand if kind is List else UNORDERED
            return self.trim(part, passed, cause)
        return self.trim(part, WHOLE) if demand or part.kind is ANY else self.blank(part)

    def _with_a_check(self, call: t.Apply, demand: Demand) -> t.Expression | None:
        """Trims a call that is blind to the order of most values, but not of all."""
        (first, *rest), builtin = call.operands, call.builtin
        if "order" in self.shortcuts_off or first.kind not in (List, Map):
            return None
        if has_trait(call, Trait.SUMS) and first.type.innermost.kind is not float:
            call = call if call.kind is int else _checked(call, _adds_exactly)
        elif reads_order(demand) or call.type.innermost.kind is float:
            return None
        elif builtin.function is values:
            call = _checked(call, lambda result, _: is_uniform(result))
        elif builtin in (op.CONVERT, op.CONVERT_ADDITION) and call.type.item:
            # Its error would name the index of an item.
            call = _checked(call, lambda *_: True)
        elif builtin is op.REMOVE and isinstance(at := rest[0], t.Apply):
            if at.builtin.function is not find or not alike(at.operands[0], first):
                return None
            search = self.trim(first, UNORDERED), self.trim(at.operands[1], WHOLE)
            at = _checked(evolve(at, operands=search), _finds_one_value)
            return evolve(call, operands=(search[0], at))
        else:
            return None
        return evolve(call, operands=(self.trim(first, UNORDERED), *self.whole(rest)))

    def _literal_keys(self, value: t.Expression) -> list[int | str | None]:
        """For each operand of a list or map literal, the key that it is stored under, if known."""
        if applies(value, op.LIST_OF):
            return list(range(len(value.operands)))
        if not applies(value, op.MAP_OF):
            return []
        keys = (key.value if isinstance(key, t.Literal) else None for key in value.operands[::2])
        return [each for key in keys for each in (None, key)]

    def _of_first(self, value: t.Expression, demand: Demand) -> Demand:
        first, last = value.operands[0], value.operands[-1]
        if isinstance(value, t.Index):
            if isinstance(last, t.Literal) and last.kind in (int, str):
                return frozenset([last.value])
            return UNORDERED if first.kind is Map or last in self.random else WHOLE
        if isinstance(value, t.Compare) and first.kind is List:
            return SHAPE if applies(last, op.LIST_OF) and not last.operands else WHOLE
        if applies(value, op.CONVERT) and value.type.is_plain:
            return demand
        if not isinstance(value, t.Apply) or first.kind not in (List, Map):
            return WHOLE
        if has_trait(value, Trait.LENGTH) or value.builtin is op.TO_INTEGER:
            return SHAPE if first.kind is List else UNORDERED
        if has_trait(value, Trait.BLIND_TO_ORDER | Trait.SHUFFLES):
            return WHOLE if has_trait(value, Trait.SUMS) else UNORDERED
        if first.kind is Map and has_trait(value, Trait.LOOKS_UP):
            return UNORDERED
        keeps_order = has_trait(value, Trait.LISTS_KEYS) or value.builtin is op.LOOP_ITEMS
        keeps_order |= value.builtin is op.REMOVE and (first.kind is Map or last in self.random)
        return UNORDERED if keeps_order and not reads_order(demand) else WHOLE

    def failures(self, value: t.Expression) -> list[t.Expression]:
        """The parts that must still be evaluated, in order, when the value itself is not wanted."""
        if not may_fail(value):
            return []
        if isinstance(value, t.Index):
            container, index = value.operands
            return [evolve(value, operands=(self.trim(container, SHAPE), self.trim(index, WHOLE)))]
        if fails_itself(value):
            return [self.trim(value, WHOLE)]
        if isinstance(value, t.Choose | t.Logic) and any(map(may_fail, value.operands[1:])):
            if isinstance(value, t.Logic):
                return [self.trim(value, WHOLE)]
            test, *arms = value.operands
            return [t.Choose(int, value.span, (self.trim(test, WHOLE), *map(self.blank, arms)))]
        return [part for operand in value.operands for part in self.failures(operand)]

    def blank(self, value: t.Expression) -> t.Expression:
        """Returns an expression that evaluates the parts of this one that may fail, and gives 0."""
        parts = self.failures(value)
        return t.Apply(int, value.span, tuple(parts), ZERO) if parts else t.literal(0, value.span)
