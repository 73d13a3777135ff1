"""Traces shuffles, and other code that deals from a list in the same way.

Taking items out of a list at random is the same as dealing from a shuffle of it, as long as nothing
else sees the index or the order of the rest. Reading a shuffled list at an index that only grows (a
*cursor*) is the same as dealing a new card each time. Both are assumptions, and the script is
traced again without one if it breaks it.
"""

from collections import Counter
from typing import Any, NamedTuple

from gsruntime.odds import costs
from gsruntime.odds.network import shapes
from gsruntime.odds.network.features import Features
from gsruntime.odds.network.nodes import (
    NOTHING,
    Node,
    NotApplicable,
    Symbolic,
    Term,
    implies,
    is_equal,
    values_of,
)
from gsruntime.odds.network.shapes import Card, Deck, Items, Lazy, Makeup, Traced, Unordered
from gsruntime.odds.network.values import Values, traced
from gsruntime.odds.tables import box
from gsruntime.values.kinds import List


class Taken(NamedTuple):
    """An item of `source` that was chosen at random, and the others."""

    source: Traced
    item: Traced
    rest: Unordered


class _Cursor:
    """`last` is the greatest index read so far. `read` has the guard and card of each read."""

    def __init__(self) -> None:
        self.last: Term = -1
        self.read: dict[Term, tuple[Term, Card]] = {}
        self.cards: dict[int, tuple[Card, list[Term]]] = {}


def _goes_back(on: object, index: Any, last: int) -> int:
    return int(on == 1 and not (type(index) is int and index > last))


def _moved(on: object, index: Any, last: int) -> int:
    return index if on == 1 and type(index) is int else last


class Shuffles:
    """The decks of one trace.

    `uniform` has the upper bound and the guard of each `gsRand(0, n)`, which may turn out to be an
    index. `features` describes the function that is being traced.
    """

    def __init__(self, values: Values) -> None:
        self.values, self.network, self.sums = values, values.network, values.sums
        self.uniform: dict[Node, tuple[Term, Term]] = {}
        self.taken: dict[Node, Taken] = {}
        self.picked: dict[Node, Taken] = {}
        self.features = Features()
        # The decks that `take` made. The script did not shuffle them, and cannot see their order.
        self._hidden: set[int] = set()
        self._cursors: dict[Items, _Cursor] = {}

    def simplest(self, items: Items) -> Makeup:
        """Returns the description of a list's contents that draws the fewest cards."""
        self.values.budget.pay(len(items.items))
        own = Makeup((items.unordered or items).pairs(), [])
        return min(
            own,
            items.made_of(),
            key=lambda each: sum(isinstance(x, Lazy) for side in each for x, _ in side),
        )

    def shuffle(self, items: Items) -> Items:
        """Makes a deck. All orders are equally likely, so only each item's count matters."""
        values, network, makeup = self.values, self.network, self.simplest(items)
        found: dict[Any, tuple[list[Term], list[Term]]] = {}
        for side, pairs in enumerate(makeup):
            for item, present in pairs:
                if not isinstance(item, Symbolic) and item is not NOTHING:
                    found.setdefault(box(item), ([], []))[side].append(present)
                    continue
                if (faces := values_of(term := values.term(item, present))) is None:
                    raise NotApplicable
                for face in faces:
                    is_it = network.apply(is_equal, term, face, support=(0, 1))
                    found.setdefault(face, ([], []))[side].append(network.both(present, is_it))
        counts = {
            face: self.sums.node(self.sums.total(had, minus=self.sums.total(taken)))
            for face, (had, taken) in found.items()
        }
        counts = {face: count for face, count in counts.items() if count != 0}
        deck, guard = Deck(network.number(), counts), values.guard
        if any(isinstance(count, Node) for count in counts.values()):
            length = self.sums.so_far(values.length(items))
        else:
            # A deck of constants can be treated as whole even on paths that never shuffle it.
            length, guard = sum(counts.values()), 1
            makeup = Makeup([(traced(face), 1) for face in Counter(counts).elements()], [])
        shuffled = Items.of(shapes.new_cards(network, deck, length, len(items.items), guard))
        shuffled.packed, shuffled.makeup = True, makeup
        shuffled.unordered = None if makeup.taken else Items.of(makeup.had)
        return shuffled

    def take(self, source: Traced) -> Taken:
        """Takes one item at random, by dealing the top card of a hidden shuffle."""
        values, items = self.values, source.items if type(source) is Unordered else None
        top = items.items[0] if items and items.items else None
        is_dealt = type(top) is Card and top.deck.number in self._hidden
        if is_dealt and not shapes.is_unseen(self.network, top, values.guard):
            # The script puts items back, and a shuffle for each draw costs more than an index.
            raise NotApplicable
        run = shapes.unseen_run(self.network, items, values.guard) if items and is_dealt else None
        if not items or not items.packed or run != slice(0, len(items.items)):
            items = self.shuffle(items or values.opened(source))
            if not items.items:
                raise NotApplicable
            self._hidden.add(items.items[0].deck.number)
        self.network.hold(costs.CELLS_PER_ENTRY * len(items.items))
        (first, *others), (had, taken) = items.pairs(), items.made_of()
        values.require(first[1])
        rest = Items.of(others, packed=True)
        rest.makeup = Makeup(had, [*taken, (first[0], 1)])
        return Taken(source, values.used(first[0]), Unordered(rest))

    def may_take(self, source: Traced) -> bool:
        if type(source) is Unordered:
            return True
        if not self.features.draws or type(source) not in (List, Items):
            return False
        return not any(isinstance(x, Symbolic) for x in source.items) and self.values.assumes(
            "draws"
        )

    def at_random(self, source: Traced, index: Traced) -> Taken | None:
        """Takes an item, if the index was rolled over the whole list. Else returns None."""
        if not isinstance(index, Node):
            return None
        if index not in self.taken and index in self.uniform:
            items = source.items if type(source) is Unordered else self.values.opened(source)
            if type(items) is not Items:
                return None
            last = self.sums.so_far(self.sums.total([self.values.length(items), -1]))
            top, guard = self.uniform[index]
            if last == top and self.may_take(source):
                outer, self.values.guard = self.values.guard, guard
                self.taken[index] = self.take(source)
                self.values.guard = outer
                self.network.unknown.add(index)
        found = self.taken.get(index)
        return found if found and found.source is source else None

    def pick(self, source: Traced) -> Traced:
        taken = self.take(source)
        if isinstance(taken.item, Node):
            self.picked[taken.item] = taken
        return taken.item

    def find_picked(self, source: Traced, item: Traced) -> Node | None:
        """Returns an index that can only remove an item that `pick` gave, or None.

        It does not matter which of several equal items is removed.
        """
        taken = self.picked.get(item) if isinstance(item, Node) else None
        if not taken or taken.source is not source:
            return None
        faces = values_of(item) or ()
        # To GS, 1 equals 1.0 and the order of a Map does not count.
        if not all(map(_is_strict, faces)):
            return None
        self.taken[index := self.values.unknown()] = taken
        return index

    def next_card(self, items: Items, index: Term) -> Traced:
        """Deals the next card, if the list is a deck read by a cursor. Else returns None."""
        values, network, row = self.values, self.network, items.items
        places = values_of(index)
        if not places or not all(type(at) is int for at in places) or not items.packed:
            return None
        places = [at for at in places if 0 <= at < len(row)]
        cursor = self._cursors.get(items)
        if cursor is None or not (isinstance(index, Node) or index in cursor.cards):
            if not isinstance(index, Node) or not places or type(row[-1]) is not Card:
                return None
            if row[-1].uses() or not values.assumes("cursors"):
                return None
            cursor = self._cursors[items] = _Cursor()
        guard, deck = values.guard, row[-1].deck
        if index in cursor.read and implies(guard, cursor.read[index][0]):
            return values.used(cursor.read[index][1])
        for at in places:
            if at not in cursor.cards:
                if type(card := row[at]) is not Card or card.deck is not deck:
                    raise NotApplicable
                shapes.keep_apart(network, card, guard, ())
                cursor.cards[at], card.is_behind_a_cursor = (card, card.uses()), True
            for other in cursor.cards[at][1]:
                here = network.both(guard, network.apply(is_equal, index, at, support=(0, 1)))
                if not network.exclude(here, other):
                    network.check(network.both(here, other))
        values.require_index(items, index)
        network.check(network.apply(_goes_back, guard, index, cursor.last, support=(0, 1)))
        cursor.last = network.apply(_moved, guard, index, cursor.last)
        cursor.read[index] = guard, Card(deck, guard)
        return values.used(cursor.read[index][1])


def _is_strict(value: Any) -> bool:
    parts = getattr(value, "items", None)
    if isinstance(parts, list):
        return all(map(_is_strict, parts))
    return type(value) in (int, str)
