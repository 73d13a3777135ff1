"""How much of a value is looked at, and expressions cut down to that.

A demand is a set: `WHOLE`, `UNORDERED` (a list's items but not their order), or the indexes and
keys that are read. The empty set asks only for the shape: a list's length, a map's keys.
"""

from collections.abc import Callable, Iterable
from enum import Enum
from typing import TypeAlias

from attrs import evolve

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.builtins.collections import total
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies
from gsruntime.odds.passes.fields import Fields
from gsruntime.odds.tables import Inexact
from gsruntime.values.kinds import ANY, NUMBERS, List, Value
from gsruntime.values.limits import Meter


class Aspect(Enum):
    SHAPE = 0
    WHOLE = 1
    UNORDERED = 2


Demand: TypeAlias = frozenset[Aspect | int | str]

SHAPE: Demand = frozenset()
WHOLE: Demand = frozenset([Aspect.WHOLE])
UNORDERED: Demand = frozenset([Aspect.UNORDERED])


def highest_index(demand: Demand) -> int | None:
    """How many leading items are looked at; None if all may be."""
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
    """`use` is told of each variable that is still read, and how much of it."""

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
        if isinstance(value, t.Apply) and Trait.SUMS in value.builtin.traits:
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
        """0, after whatever in the value could fail."""
        parts = self.failures(value)
        return t.Apply(int, value.span, tuple(parts), ZERO) if parts else t.literal(0, value.span)
