"""Summarizes what a function and its callees do, so that a solver can be chosen for it."""

from typing import NamedTuple

from gsruntime.language.builtins.builtin import Effect, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import counter_of
from gsruntime.language.ir.walk import (
    applies,
    assigned_in,
    constant_increment,
    expressions_in,
    has_trait,
    loaded,
    own_jumps,
    statements_in,
)
from gsruntime.values.limits import Meter


class Features(NamedTuple):
    """What some code may do.

    - `shuffles`: it shuffles, draws, or collects rolls in a free loop. The state solver would need
      a state for each order.
    - `loops_freely`: it recurses, or has a loop that does not count.
    - `uses_the_world`: it writes a key or asks a question.
    - `draws`: it takes an item out of a list at random.
    - `rolls_between_cards`: after a shuffle, it has a loop that makes other rolls.
    """

    rolls: bool = False
    shuffles: bool = False
    fills_lists: bool = False
    loops_freely: bool = False
    uses_the_world: bool = False
    reads_the_world: bool = False
    draws: bool = False
    removes: bool = False
    writes_items: bool = False
    rolls_between_cards: bool = False

    def __or__(self, other: "Features") -> "Features":
        return Features(*map(bool.__or__, self, other))


def _counts(loop: t.Loop) -> bool:
    """Whether each turn moves a number, or changes the length of a list, that the loop tests."""
    if counter_of(loop):
        return True
    turn, assigned = loop.body + loop.step, assigned_in([loop])
    moved = {x.targets[0] for x in turn if constant_increment(x)}
    if any(x in moved and assigned.count(x) == 1 for x in loaded(loop.operands)):
        return True
    lengths = [x for x in expressions_in(loop.operands) if applies(x, op.LENGTH)]
    return not set(loaded(lengths)).isdisjoint(x for each in turn for x in each.targets)


def _draws(block: t.Block) -> bool:
    """Whether the block makes a random choice, and is then sure to remove an item."""
    has_chosen = False
    for statement in block:
        if isinstance(statement, t.Perform):
            has_chosen |= has_trait(statement, Trait.PICKS_A_NUMBER | Trait.PICKS_AN_ITEM)
        elif has_chosen and _removes(statement):
            return True
        elif has_chosen and any(own_jumps([statement])):
            has_chosen = False
    return False


def _removes(statement: t.Statement) -> bool:
    return any(has_trait(x, Trait.REMOVES) for x in expressions_in(statement.operands))


def _collects_rolls(loop: t.Loop) -> bool:
    """Whether the loop appends dice to a list, which makes a state for each order."""
    turn = list(statements_in(loop.body))
    rolled = {
        x.targets[0] for x in turn if isinstance(x, t.Perform) and x.builtin.effect is Effect.ROLLS
    }
    copies = (x for x in turn if isinstance(x, t.Assign) and isinstance(x.operands[0], t.Load))
    rolled.update([v for x in copies if loaded(x.operands)[0] in rolled for v in x.targets])
    values = expressions_in(operand for statement in turn for operand in statement.operands)
    added = (x.operands[1] for x in values if applies(x, op.JOIN))
    return any(x.kind is not str and not rolled.isdisjoint(loaded([x])) for x in added)


def _rolls_dice(block: t.Block) -> bool:
    rolls = (x for x in statements_in(block) if isinstance(x, t.Perform) and x.builtin.table)
    return any(not has_trait(each, Trait.SHUFFLES) for each in rolls)


def _of_statement(statement: t.Statement) -> Features:
    if isinstance(statement, t.Perform):
        builtin = statement.builtin
        return Features(
            rolls=builtin.effect is Effect.ROLLS,
            shuffles=Trait.SHUFFLES in builtin.traits,
            fills_lists=has_trait(statement, Trait.ROLLS_A_POOL | Trait.DETAILS_A_ROLL),
            uses_the_world=builtin.effect in (Effect.WRITES, Effect.ASKS)
            or (builtin.effect is Effect.ROLLS and not builtin.table),
            reads_the_world=builtin.effect is not Effect.ROLLS,
        )
    values = expressions_in(statement.operands)
    is_free = isinstance(statement, t.Loop) and not _counts(statement)
    return Features(
        shuffles=is_free and isinstance(statement, t.Loop) and _collects_rolls(statement),
        fills_lists=isinstance(statement, t.Put)
        or any(applies(x, op.JOIN) or (applies(x, op.LIST_OF) and loaded([x])) for x in values),
        loops_freely=is_free,
        reads_the_world=isinstance(statement, t.OddsOf),
        draws=any(map(_draws, statement.blocks)),
        removes=_removes(statement),
        writes_items=isinstance(statement, t.Put),
    )


class Survey:
    """Finds the features of functions, and caches them."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self._own: dict[t.Function, tuple[Features, list[t.Function]]] = {}
        self._known: dict[t.Function, Features] = {}

    def own(self, function: t.Function) -> tuple[Features, list[t.Function]]:
        """Returns the features of the function's own statements, and a list of its callees."""
        if function not in self._own:
            found, called = Features(draws=_draws(function.body)), []
            has_shuffled = False
            for statement in statements_in(function.body):
                self.meter.pay(4)
                found |= _of_statement(statement)
                has_shuffled |= has_trait(statement, Trait.SHUFFLES)
                if has_shuffled and isinstance(statement, t.Loop | t.ForEach):
                    found |= Features(rolls_between_cards=_rolls_dice(statement.body))
                called += [statement.function] if isinstance(statement, t.Call) else []
            self._own[function] = found | Features(shuffles=found.draws), called
        return self._own[function]

    def loops_among_lists(self, function: t.Function) -> bool:
        """Whether the function loops freely, not counting helpers that only roll a die."""
        features, calls = self.own(function)
        called = (self.of(each) for each in set(calls))
        return features.loops_freely or any(
            each.loops_freely and (each.fills_lists or each.uses_the_world) for each in called
        )

    def of(self, function: t.Function) -> Features:
        """Returns the features of the function together with everything that it calls."""
        if function not in self._known:
            found, is_open = self.own(function)[0], {function: True}
            stack = [(function, iter(self.own(function)[1]))]
            while stack:
                self.meter.pay(1)
                if (called := next(stack[-1][1], None)) is None:
                    is_open[stack.pop()[0]] = False
                elif called not in is_open:
                    features, calls = self.own(called)
                    found, is_open[called] = found | features, True
                    stack.append((called, iter(calls)))
                elif is_open[called]:
                    found |= Features(loops_freely=True)
            self._known[function] = found
        return self._known[function]
