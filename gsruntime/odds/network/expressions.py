"""Traces expressions.

An expression with nothing random in it is simply evaluated. Otherwise it is traced part by part if
there is a rule for that, and else it becomes one function of its whole operands. `_RULES` has the
network's rules for builtins.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from gsruntime.language.builtins import collections, numbers
from gsruntime.language.builtins import collections as items
from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import expressions_in
from gsruntime.odds import costs
from gsruntime.odds.context import OddsContext
from gsruntime.odds.network import shapes
from gsruntime.odds.network.indexing import Indexing, contains, has_key, listed
from gsruntime.odds.network.lists import Lists, Removals
from gsruntime.odds.network.nodes import NOTHING, Node, Symbolic, Term, values_of
from gsruntime.odds.network.shapes import (
    Branch,
    Entries,
    Items,
    Lazy,
    LostText,
    Sparse,
    Traced,
    Unordered,
    ignoring_order,
)
from gsruntime.odds.network.shuffles import Taken
from gsruntime.odds.network.sums import OpenSum
from gsruntime.odds.network.values import BIT, Values, is_summable_value
from gsruntime.odds.network.variables import TracedVariables
from gsruntime.odds.passes.failures import fails_itself, may_fail
from gsruntime.values import operators
from gsruntime.values.containers import item
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, List, Map, Record, Value
from gsruntime.values.types import Type


class NeverHere(Exception):
    """Every path that reaches this code fails in it."""


class ExpressionTracer:
    def __init__(
        self, context: OddsContext, constants: Mapping[t.Function, Value], values: Values
    ) -> None:
        self.context, self.constants, self.values = context, constants, values
        self.network, self.lists = values.network, Lists(values)
        self.removals = Removals(self.lists)
        # How many sums may have been of other things than Integers.
        self.other_sums = 0
        self.variables, self.indexing = TracedVariables(values), Indexing(self.lists)

    def value(self, node: t.Expression) -> Traced:
        kind = type(node)
        if kind is t.Load:
            return self.variables.read(node)  # type: ignore[arg-type]
        if isinstance(node, t.Literal):
            return node.value
        self.context.pay(costs.TRACED_OPERATION)
        match node:
            case t.Logic():
                return self._logic(node)
            case t.Choose():
                return self._choose(node)
            case t.Constant():
                return self.constants[node.function]
            case t.Caller():
                return self.context.caller
            case t.IsSet(operands=[t.Load(variable=variable)]):
                return int(self.variables.is_set(variable))
            case t.Apply(operands=[holds, *message]) if Trait.ASSERTS in node.builtin.traits:
                # Only a failure needs the message, and that is left to the state solver.
                if not any(map(may_fail, message)):
                    self.values.require(self.test(holds))
                    return 0
        given = [self.value(operand) for operand in node.operands]
        if any(isinstance(each, Symbolic) for each in given):
            found = self._on_parts(node, given)
            if found is not None:
                return found
            support = BIT if kind is t.Compare else None
            return self.values.lift(
                self._function(node), *given, may_fail=fails_itself(node), support=support
            )
        if any(each is NOTHING for each in given):
            return NOTHING
        self.other_sums += kind is t.Arithmetic and {*map(type, given)} != {int}
        try:
            return self._function(node)(*given)
        except Fault:
            raise NeverHere from None

    def test(self, node: t.Expression) -> Term:
        return self.network.truth(self.values.term(self.value(node)))

    def _function(self, node: t.Expression) -> Callable[..., Value]:
        meter = self.context
        match node:
            case t.Arithmetic():
                if node.kind is int:
                    return operators.ON_INTEGERS[node.symbol]
                return partial(operators.arithmetic, meter, node.symbol)
            case t.Compare():
                return partial(operators.compare, meter, node.symbol)
            case t.Concat():
                return partial(operators.joined_text, meter)
            case t.Index():
                return partial(item, meter)
            case t.Field(at=at):
                return lambda record: record.items[at]
        assert isinstance(node, t.Apply)
        return (
            partial(node.builtin.function, meter) if node.builtin.metered else node.builtin.function
        )

    def _under(
        self, test: Term, node: t.Expression, work: Callable[[t.Expression], Traced]
    ) -> Traced:
        """Traces an operand that runs only where `test` holds.

        The guard is narrowed only if the operand may fail, which includes drawing a card.
        """
        values, outer = self.values, self.values.guard
        if may_fail(node):
            values.guard = self.network.both(outer, test)
        try:
            return work(node) if values.guard != 0 else NOTHING
        except NeverHere:
            self.network.check(values.guard)
            return NOTHING
        finally:
            values.guard = outer

    def _logic(self, node: t.Logic) -> Term:
        network, (first, *rest) = self.network, node.operands
        so_far = self.test(first)
        if node.symbol == "!":
            return network.negation(so_far)
        for operand in rest:
            goes_on = so_far if node.symbol == "&&" else network.negation(so_far)
            if goes_on == 0:
                break
            found = network.truth(self._under(goes_on, operand, self.test))
            so_far = (network.both if node.symbol == "&&" else network.either)(so_far, found)
        return so_far

    def _choose(self, node: t.Choose) -> Traced:
        values, (asked, yes, no) = self.values, node.operands
        values.zero_unless.clear()
        test = self.test(asked)
        # A test with branches may have run under narrower guards, so its notes do not hold.
        is_plain = not any(isinstance(x, t.Logic | t.Choose) for x in expressions_in([asked]))
        zero = values.zero_unless.get(test) if is_plain else None
        if not isinstance(test, Node):
            return self.value(yes if test else no)
        arms = (
            self._under(test, yes, self.value),
            self._under(self.network.negation(test), no, self.value),
        )
        if zero is not None and type(arms[1]) is int and is_summable_value(arms[0]):
            if is_summable_value(zero) and values.sums.total(arms[:1], minus=zero) == arms[1]:
                return arms[0]
        return values.select(Branch(test, test), *arms)

    def _on_parts(self, node: t.Expression, given: list[Traced]) -> Traced:
        """Traces an operation part by part. Returns None if it needs whole values."""
        values, lists, first = self.values, self.lists, given[0]
        match node:
            case t.Arithmetic(symbol="+" | "-" as symbol):
                if symbol == "+" and not {Items, Unordered}.isdisjoint(map(type, given)):
                    return lists.join(*given)
                if symbol == "+" and List in map(type, given):
                    return lists.join(*given) if all(map(_is_shaped, given)) else None
                first, second = map(values.used, given)
                if is_summable_value(first) and is_summable_value(second):
                    if symbol == "+":
                        return values.sums.total([first, second])
                    return values.sums.total([first], minus=second)
                self.other_sums += node.kind is not int
            case t.Compare(symbol="==" | "!=" as symbol):
                alike = lists.equal(*given)
                return alike if symbol == "==" else self.network.negation(alike)
            case t.Compare(symbol=symbol) if all(map(_is_plain, given)):
                return self.network.compared(symbol, *map(values.term, given))
            case t.Index():
                return self.indexing.item(values.used(first), given[1])
            case t.Field():
                layout = node.operands[0].type.layout
                assert layout
                return (
                    self.indexing.field(first, list(layout.places)[node.at])
                    if type(first) is Entries
                    else None
                )
            case t.Apply():
                return self._applied(node, given)
        return None

    def _applied(self, node: t.Apply, given: list[Traced]) -> Traced:
        values, lists, builtin, first = self.values, self.lists, node.builtin, given[0]
        if builtin is op.LIST_OF:
            return Items(given)
        if builtin is op.RECORD_OF:
            return Entries(dict(zip(first.places, given[1:], strict=True)), first)
        if builtin is op.MAP_OF:
            is_known = all(type(key) is str for key in given[::2])
            return Entries(dict(zip(given[::2], given[1::2], strict=True))) if is_known else None
        if builtin is op.JOIN:
            sides = (
                x if side.kind in (List, ANY) else Items([x])
                for side, x in zip(node.operands, given, strict=True)
            )
            return lists.join(*sides)
        if builtin is op.FIELD:
            return self.indexing.field(first, given[1])
        if builtin in (op.CONVERT, op.EXACTLY, op.CONVERT_ADDITION):
            return self._converted(builtin, first, given[1])
        rule = _RULES.get(builtin.function, _Rule())
        if rule.on_any and (found := rule.on_any(self, *given)) is not None:
            return found
        if builtin is op.EXPECT and type(first) is LostText and str in given[1]:
            return first
        if builtin is op.EXPECT and isinstance(first, Lazy):
            return first if all(type(face) in given[1] for face in first.faces) else None
        if is_summable_value(first) and type(first) is not int:
            keeps = builtin is op.TO_INTEGER or (builtin is op.EXPECT and int in given[1])
            return first if keeps else None
        if type(first) is Sparse or (type(first) is Entries and not first.layout):
            return self._on_a_map(builtin, first, given[1:])
        if type(first) is Entries:
            return first if builtin is op.EXPECT and Record in given[1] else None
        if rule.shortcut and (found := rule.shortcut(self, *given)) is not None:
            return found
        if type(first) is List and rule.on_list and Trait.SEARCHES not in builtin.traits:
            # A search for a random value in a constant list is cheaper as a single function.
            first = values.opened(first)
        return self._on_a_list(builtin, first, given[1:])

    def _get(self, container: Traced, index: Traced, fallback: Traced) -> Traced:
        return self.indexing.get(self.values.used(container), index, fallback)

    def _remove(self, source: Traced, index: Traced) -> Unordered | None:
        taken = self.lists.shuffles.at_random(source, index)
        return taken.rest if taken else self.removals.remove(source, index)

    def _find(self, source: Traced, wanted: Traced) -> Node | None:
        return (
            self.lists.shuffles.find_picked(source, wanted)
            or self._extreme(source, wanted)
            or self.removals.find(source, wanted)
        )

    def _extreme(self, source: Traced, wanted: Traced) -> Node | None:
        """Returns an index that can only remove the greatest or least item, or None."""
        row = ignoring_order(source)
        if type(row) is not Items or not self.lists.shuffles.features.removes:
            return None
        rest = self.lists.without_extreme(row, wanted)
        if rest is None or not self.values.assumes("extremes"):
            return None
        self.lists.shuffles.taken[index := self.values.unknown()] = Taken(source, wanted, rest)
        return index

    def _converted(self, builtin: Any, value: Traced, target: Type) -> Traced:
        if builtin is op.CONVERT_ADDITION:
            if not _is_shaped(value):
                return None
            value = value if self.lists.is_list(value) else Items([value])
        if builtin is op.EXACTLY and type(value) is Entries and value.layout != target.layout:
            return None
        return self.values.closed(self.indexing.conform(value, target))

    def _range(self, start: Traced, end: Traced) -> Items | None:
        if (
            type(start) is not int
            or not is_summable_value(end)
            or abs(start) > costs.LARGEST_SUPPORT
        ):
            return None
        length = self.values.sums.node(self.values.sums.total([end, -start]))
        if not (lengths := values_of(length)) or max(lengths) > costs.LONGEST_TRACED_LIST:
            return None
        present = shapes.presences(self.network, length, max(lengths))
        return Items.of(enumerate(present, start), packed=True)

    def _on_a_list(self, builtin: Any, whole: Traced, rest: list[Traced]) -> Traced:
        row = ignoring_order(whole)
        if type(row) is not Items:
            return None
        if Trait.LENGTH in builtin.traits or builtin is op.TO_INTEGER:
            return self.values.length(row)
        if builtin is op.LOOP_ITEMS or (builtin is op.EXPECT and List in rest[0]):
            return whole
        if builtin is op.LOOP_PLACES:
            length = self.values.length(row)
            return self.values.closed(self._range(0, length))
        if builtin.traits & (Trait.LEAST | Trait.GREATEST) and rest:
            return None
        if row is not whole and Trait.BLIND_TO_ORDER not in builtin.traits:
            return None
        method = _RULES.get(builtin.function, _Rule()).on_list
        return self.values.closed(method(self.lists, row, *rest)) if method else None

    def _on_a_map(self, builtin: Any, entries: Entries | Sparse, rest: list[Traced]) -> Traced:
        values = self.values
        if builtin is op.EXPECT and Map in rest[0]:
            return entries
        if Trait.LENGTH in builtin.traits:
            return values.sums.total(has_key(values, entries, key) for key in entries.parts)
        if builtin in (op.LOOP_ITEMS, op.LOOP_PLACES):
            return self._listed(entries, keys=True)
        method = _RULES.get(builtin.function, _Rule()).on_map
        return method(self, entries, *rest) if method else None

    def _has_key(self, entries: Entries | Sparse, key: Traced) -> Term:
        return contains(self.values, entries, self.indexing.index(key))

    def _listed(self, entries: Entries | Sparse, *, keys: bool) -> Traced:
        if isinstance(entries, Sparse):
            return listed(self.values, entries, keys=keys)
        return self.values.closed(Items(list(entries.parts if keys else entries.parts.values())))


class _Rule(NamedTuple):
    """How the network traces one builtin part by part. Each function returns None to decline.

    `on_any` is tried first, whatever the first argument is. `on_map` is for a Map. For a list,
    `shortcut` is tried and then `on_list`, which is a method of `Lists`. A builtin with no rule
    is still exact, but it joins all the rolls in its arguments into one node.
    """

    on_any: Callable[..., Traced] | None = None
    on_map: Callable[..., Traced] | None = None
    shortcut: Callable[..., Traced] | None = None
    on_list: Callable[..., Traced] | None = None


_RULES: dict[object, _Rule] = {
    collections.contains: _Rule(on_list=Lists.contains, on_map=ExpressionTracer._has_key),
    collections.count: _Rule(on_list=Lists.count),
    collections.find: _Rule(on_list=Lists.find, shortcut=ExpressionTracer._find),
    collections.keys: _Rule(on_map=partial(ExpressionTracer._listed, keys=True)),
    collections.part: _Rule(on_list=Lists.part),
    collections.remove: _Rule(on_list=Lists.remove, shortcut=ExpressionTracer._remove),
    collections.reverse: _Rule(on_list=Lists.reverse),
    collections.sort: _Rule(on_list=Lists.sort),
    collections.total: _Rule(on_list=Lists.total),
    items.get: _Rule(on_any=ExpressionTracer._get),
    items.insert: _Rule(on_list=Lists.insert),
    items.integers: _Rule(on_any=ExpressionTracer._range),
    items.sort_by: _Rule(on_list=Lists.sort_by),
    items.values: _Rule(on_map=partial(ExpressionTracer._listed, keys=False)),
    numbers.greatest: _Rule(on_list=partial(Lists.extreme, highest=True)),
    numbers.least: _Rule(on_list=partial(Lists.extreme, highest=False)),
}


def _is_plain(value: Traced) -> bool:
    return isinstance(value, Node | OpenSum | int)


def _is_shaped(value: Traced) -> bool:
    """Whether the value is known to be a List on every path, or on none."""
    if not isinstance(value, Node | Lazy):
        return value is not NOTHING
    options = value.faces if isinstance(value, Lazy) else values_of(value)
    return options is not None and len({type(each) is List for each in options}) == 1
