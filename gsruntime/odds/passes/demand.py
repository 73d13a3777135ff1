"""Finds how much of each value is read, and trims expressions down to that.

A *demand* is a set. It is `WHOLE`, or `UNORDERED` (a list's items but not their order), or the
indexes and keys that are read. The empty set, `SHAPE`, asks only for a list's length or a map's
keys.

The fields of records are tracked by type instead. A field counts as read if it is read in any
record of its type, or if such a record is seen whole: compared, shown, returned as the result, or
stored where its type is not known. `dead_code` first assumes that no field is read, and repeats
until the code that it keeps reads no more than it assumed. So a field that feeds only itself, such
as a log, is dropped.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from itertools import chain, repeat
from typing import TypeAlias

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Trait, an_item, keeps_items
from gsruntime.language.builtins.collections import total
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, expressions_in, statements_in
from gsruntime.odds.tables import Inexact
from gsruntime.values.kinds import ANY, NUMBERS, List, Value
from gsruntime.values.limits import Meter
from gsruntime.values.types import Layout, Member, Type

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
        yield from ((each, at) for each in layout.reached() for at in each.places.values())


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


def _in_one_order(meter: Meter, items: List) -> List:
    meter.pay_items(items.size)
    if set(map(type, items.items)) in ({int}, {str}):
        return List(sorted(items.items), items.size)
    return items


def _sum_in_any_order(meter: Meter, items: List) -> Value:
    kinds = list(map(type, items.items))
    if float in kinds and kinds.count(int) > 1:
        # The Integers may have been sorted, and a Float among them makes each addition round.
        raise Inexact("order")
    return total(meter, items)


def _zero(*_: object) -> int:
    return 0


IN_ONE_ORDER = evolve(op.operation(_in_one_order, fails=False), traits=Trait.REARRANGES)
ZERO = op.operation(_zero, metered=False, fails=False)


def has_trait(node: t.Expression | t.Statement, traits: Trait) -> bool:
    """Whether the node calls a builtin that has any of these traits."""
    return isinstance(node, t.Apply | t.Perform) and bool(node.builtin.traits & traits)


def fails_itself(value: t.Expression) -> bool:
    """Whether this operation can fail on good operands. Overflow and size do not count."""
    kinds = {operand.kind for operand in value.operands}
    match value:
        case t.Load():
            return value.checked
        case t.Arithmetic():
            divisor = value.operands[1]
            safe = value.symbol not in "/%" or (isinstance(divisor, t.Literal) and divisor.value)
            fits = kinds.issubset(NUMBERS) or (value.symbol == "+" and str in kinds)
            return not (safe and fits)
        case t.Compare():
            return ANY in kinds and value.symbol[0] in "<>"
        case t.Apply():
            return value.builtin.may_fail([operand.kind for operand in value.operands])
    return isinstance(value, t.Index)


def may_fail(value: t.Expression) -> bool:
    return fails_itself(value) or any(map(may_fail, value.operands))


class Trimmer:
    """Replaces the unread parts of expressions with 0.

    It calls `use` with each variable that is still read, and the demand on it.
    """

    def __init__(
        self, use: Callable[[t.Variable, Demand], None], sorts_sums: bool, fields: Fields
    ) -> None:
        self.use, self.sorts_sums, self.fields = use, sorts_sums, fields

    def whole(self, values: Iterable[t.Expression]) -> tuple[t.Expression, ...]:
        return tuple([self.trim(value, WHOLE) for value in values])

    def trim(self, value: t.Expression, demand: Demand) -> t.Expression:
        if isinstance(value, t.Load):
            self.use(value.variable, demand)
        if not value.operands:
            return value
        first, *rest = value.operands
        if isinstance(value, t.Apply) and has_trait(value, Trait.SUMS):
            if not self.sorts_sums:
                return evolve(value, operands=self.whole(value.operands))
            value = evolve(value, builtin=evolve(value.builtin, function=_sum_in_any_order))
        if isinstance(value, t.Choose):
            operands = (self.trim(first, WHOLE), *(self.trim(arm, demand) for arm in rest))
        elif applies(value, op.RECORD_OF):
            layout = value.type.layout
            kept = (
                self.trim(x, WHOLE) if (layout, at) in self.fields else self.blank(x)
                for at, x in enumerate(rest)
            )
            operands = first, *kept
        elif applies(value, op.JOIN) and demand <= UNORDERED:
            joined = evolve(value, operands=tuple(self._joined(x, demand) for x in value.operands))
            return t.Apply(value.type, value.span, (joined,), IN_ONE_ORDER) if demand else joined
        elif (keys := self._literal_keys(value)) and not demand & (WHOLE | UNORDERED):
            pairs = zip(keys, value.operands, strict=True)
            operands = tuple(
                self.trim(x, WHOLE) if k is None or k in demand else self.blank(x) for k, x in pairs
            )
        else:
            operands = (self.trim(first, self._of_first(value, demand)), *self.whole(rest))
        return evolve(value, operands=operands)

    def _joined(self, part: t.Expression, demand: Demand) -> t.Expression:
        if part.kind is List:
            return self.trim(part, demand)
        return self.trim(part, WHOLE) if demand or part.kind is ANY else self.blank(part)

    def _literal_keys(self, value: t.Expression) -> list[int | str | None]:
        """For each operand of a list or map literal, the key that it is stored under, if known."""
        if applies(value, op.LIST_OF):
            return list(range(len(value.operands)))
        if not applies(value, op.MAP_OF):
            return []
        keys = (key.value if isinstance(key, t.Literal) else None for key in value.operands[::2])
        return [each for key in keys for each in (None, key)]

    def _of_first(self, value: t.Expression, demand: Demand) -> Demand:
        if isinstance(value, t.Index):
            index = value.operands[1]
            is_fixed = isinstance(index, t.Literal) and index.kind in (int, str)
            return frozenset([index.value]) if is_fixed and isinstance(index, t.Literal) else WHOLE
        if isinstance(value, t.Apply) and value.operands[0].kind is List:
            if Trait.BLIND_TO_ORDER in value.builtin.traits:
                return UNORDERED
            if Trait.LENGTH in value.builtin.traits or value.builtin is op.TO_INTEGER:
                return SHAPE
        return demand if applies(value, op.CONVERT) and value.type.is_plain else WHOLE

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
