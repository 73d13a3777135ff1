"""Traces the builtins that roll. A pool becomes separate dice, and a shuffle becomes a deck."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from math import prod
from typing import Any

from gsruntime.language.builtins import chance
from gsruntime.language.builtins.builtin import Builtin, Trait
from gsruntime.odds import costs
from gsruntime.odds.context import OddsContext
from gsruntime.odds.dice.rolls import tabulator
from gsruntime.odds.network import shapes
from gsruntime.odds.network.expressions import NeverHere
from gsruntime.odds.network.indexing import Indexing
from gsruntime.odds.network.nodes import (
    NOTHING,
    Chances,
    Node,
    NotApplicable,
    Symbolic,
    Term,
    values_of,
)
from gsruntime.odds.network.shapes import Entries, Items, LostText, Traced, Unordered
from gsruntime.odds.network.values import is_summable_value, traced
from gsruntime.odds.passes.demand import WHOLE
from gsruntime.odds.tables import UNRESOLVED, Table
from gsruntime.values.errors import Fault

_NOT_DRAWN: Chances = {NOTHING: 1}, 1


class Die(Node):
    """A draw that depends only on its guard. `resolved` is the share that its `chances` cover."""

    __slots__ = ("chances", "resolved")
    chances: Chances
    resolved: Fraction


class Rolls:
    def __init__(self, context: OddsContext, indexing: Indexing) -> None:
        self.context, self.indexing, self.lists = context, indexing, indexing.lists
        self.values, self.network = indexing.values, indexing.network
        self._tables: dict[tuple[Any, ...], Table | None] = {}
        self._chances: dict[Table, tuple[Chances, Fraction]] = {}
        self._shared: dict[object, Chances] = {}

    def rolled(self, builtin: Builtin, given: list[Traced]) -> Traced:
        if not builtin.table:
            raise NotApplicable
        values, shuffles = self.values, self.lists.shuffles
        picks, reorders = Trait.PICKS_AN_ITEM in builtin.traits, Trait.SHUFFLES in builtin.traits
        if picks and shuffles.may_take(given[0]):
            return shuffles.pick(given[0])
        if reorders or (picks and type(given[0]) is Items):
            items = given[0].items if type(given[0]) is Unordered else values.opened(given[0])
            if type(items) is not Items:
                raise NotApplicable
            if reorders:
                return shuffles.shuffle(items)
            items = items.unordered or items
            last = values.sums.total([self.values.length(items), -1])
            return self.indexing.item(items, self._of_terms(chance.RAND, [0, values.term(last)]))
        terms = [values.term(each) for each in given]
        if Trait.ROLLS_A_POOL in builtin.traits:
            return self._pool(builtin, *terms)
        if Trait.DETAILS_A_ROLL in builtin.traits and type(terms[0]) is str:
            if detail := self._detail(terms[0]):
                return detail
        made = self._of_terms(builtin, terms)
        if builtin is chance.RAND and terms[0] == 0 and isinstance(made, Node):
            shuffles.uniform[made] = terms[1], values.guard
        return made

    def _of_terms(self, builtin: Builtin, terms: list[Term]) -> Traced:
        if any(isinstance(term, Symbolic) for term in terms):
            return self._dependent(builtin, terms)
        if any(term is NOTHING for term in terms):
            return NOTHING
        if (table := self._table(builtin, *terms)) is None:
            raise NeverHere
        return self.drawn(table)

    def _detail(self, text: str) -> Entries | None:
        """Traces `gsRollDetail` on plain notation as separate dice, or returns None.

        This assumes that the script reads neither the text nor the order of the kept dice.
        """
        values = self.values
        if (plain := self.context.notation(text).plain) is None or not values.assumes("details"):
            return None
        total: Traced = plain[1]
        shown: Traced = Items([])
        for sign, count, low, high, kept in plain[2]:
            table = (
                self._table(chance.RAND, low, high) if count <= costs.LONGEST_TRACED_LIST else None
            )
            if sign != 1 or table is None:
                raise NotApplicable
            dice = Items([self.drawn(table) for _ in range(count)])
            if kept and (ordered := self.lists.sort(dice)):
                dice = Items(ordered.items[kept])
            if (more := self.lists.total(dice)) is None or not is_summable_value(total):
                raise NotApplicable
            total = values.sums.total([total, more])
            shown = self.lists.join(shown, Unordered(dice) if kept else dice)
        return Entries(
            {"total": total, "dice": values.closed(shown), "text": values.unknown(LostText)}
        )

    def _table(self, builtin: Builtin, *given: Any) -> Table | None:
        """Returns the table of a roll with constant arguments, or None if the roll fails."""
        if (key := (builtin, *given)) not in self._tables:
            try:
                self._tables[key] = tabulator(builtin, WHOLE)(
                    self.context, self.values.budget, *given
                )
            except Fault:
                self._tables[key] = None
        return self._tables[key]

    def drawn(self, table: Table, guard: Term = None) -> Traced:
        guard = self.values.guard if guard is None else guard
        if table not in self._chances:
            if not table.outcomes or any(end != UNRESOLVED for end in table.ends):
                raise NotApplicable
            weights = {value: weight for (value,), weight in table.outcome_weights().items()}
            total = sum(weights.values())
            self.values.budget.pay(len(weights))
            shared = self._shared.setdefault(frozenset(weights.items()), (weights, total))
            self._chances[table] = shared, Fraction(total, table.total)
        chances, resolved = self._chances[table]
        if len(chances[0]) == 1 == resolved:
            return 0 if (only := next(iter(chances[0]))) is None else traced(only)
        is_guarded = isinstance(guard, Node)
        die = Die(
            self.network.number(), [guard] * is_guarded, (*chances[0], *[NOTHING] * is_guarded)
        )
        self.network.hold(len(chances[0]))
        # Each die's faces are gone through again to sum it, and to see which dice are alike.
        self.values.budget.pay(costs.FACE * len(chances[0]))
        die.chances, die.resolved, die.guard = chances, resolved, guard
        die.draw = lambda on=1: chances if on == 1 else _NOT_DRAWN
        if resolved != 1:
            self.network.shares.append(resolved)
        return die

    def _pool(self, builtin: Builtin, count: Term, sides: Term) -> Traced:
        assert builtin.table
        declared = partial(builtin.table, self.context)
        self.values.lift(lambda *given: len(declared(*given)), count, sides, may_fail=True)  # type: ignore[arg-type]
        counts, table = (
            values_of(count),
            None if isinstance(sides, Node) else self._table(chance.RAND, 1, sides),
        )
        if not counts or table is None or max(counts) > costs.LONGEST_TRACED_LIST:
            raise NotApplicable
        below = shapes.presences(self.network, count, max(counts))
        present = [
            self.network.both(self.values.guard, x) if isinstance(x, Node) else x for x in below
        ]
        dice = Items.of(
            (self.drawn(table, x if isinstance(x, Node) else None), x) for x in present if x != 0
        )
        ordered = self.lists.sort(dice) if dice.items else dice
        assert ordered
        return self.values.closed(self.lists.reverse(ordered))

    def _dependent(self, builtin: Builtin, terms: Sequence[Term]) -> Node:
        """Traces a roll whose arguments depend on other rolls, such as `gsRand(1, 1d6)`."""
        options = [values_of(term) for term in terms]
        if None in options or prod(len(each or ()) for each in options) > costs.MOST_COMBINATIONS:
            raise NotApplicable
        guard = self.values.guard
        tables = {given: self._table(builtin, *given) for given in product(*filter(None, options))}
        if any(table and table.ends for table in tables.values()):
            raise NotApplicable
        chances = {
            given: ({value: w for (value,), w in table.outcome_weights().items()}, table.total)
            for given, table in tables.items()
            if table
        }
        if len(chances) < len(tables):
            self.values.require(
                self.network.apply(lambda *x: int(x in chances), *terms, support=(0, 1))
            )
        self.values.budget.pay(sum(len(weights) for weights, _ in chances.values()))
        support = dict.fromkeys(value for weights, _ in chances.values() for value in weights)
        return self.network.draw(
            lambda on, *given: chances.get(given, _NOT_DRAWN) if on == 1 else _NOT_DRAWN,
            [guard, *terms],
            [*support, NOTHING],
        )
