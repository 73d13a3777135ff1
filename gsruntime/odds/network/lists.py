"""Traces operations on lists item by item, so that the rolls in a list stay independent.

A method returns None if it has no better way than to treat the whole list as one value.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from gsruntime.odds import costs
from gsruntime.odds.network import shapes
from gsruntime.odds.network.elimination import users_of
from gsruntime.odds.network.nodes import NOTHING, Mapped, Node, NotApplicable, Term, values_of
from gsruntime.odds.network.pools import become
from gsruntime.odds.network.shapes import (
    Branch,
    Entries,
    Items,
    Lazy,
    Makeup,
    Pairs,
    Traced,
    Unordered,
    ignoring_order,
)
from gsruntime.odds.network.shuffles import Shuffles
from gsruntime.odds.network.sums import Rank
from gsruntime.odds.network.values import BIT, Values, constants_of, is_summable_value, traced
from gsruntime.values.kinds import List
from gsruntime.values.operators import same


def _same(one: Any, other: Any) -> int:
    return int(same(one, other))


def _leaders(so_far: tuple[Any, int], item: Any, place: int, sign: int) -> tuple[Any, int]:
    """Folds in one item. The state is the best value, and a bit for each place that has it."""
    best, places = so_far
    if item is NOTHING or (places and (item < best if sign > 0 else item > best)):
        return so_far
    return item, (places if places and item == best else 0) | 1 << place


class Lists:
    def __init__(self, values: Values) -> None:
        self.values, self.network, self.sums = values, values.network, values.sums
        self.shuffles = Shuffles(values)

    def _only_if(self, present: Term, value: Traced, otherwise: Any) -> Term:
        return self.network.select(present, self.values.term(value, present), otherwise)

    def _any_order(self, items: Items) -> list[tuple[Traced, Term]]:
        self.values.budget.pay(len(items.items))
        return [(self.values.used(x, p), p) for x, p in (items.unordered or items).pairs()]

    def _places(self, items: Items) -> Iterator[Traced]:
        """Yields the index that each item has where it is present."""
        place: Traced = 0
        for present in items.present:
            yield place
            place = self.sums.total([place, 1 if items.packed else present])

    def equal(self, one: Traced, other: Traced) -> Term:
        """Returns a guard that holds where the two values are equal."""
        values = self.values
        if Items in (type(one), type(other)):
            a, b = values.opened(one), values.opened(other)
            if type(a) is type(b) is Items and (a.sure, b.sure) == (len(a.items), len(b.items)):
                alike: Term = int(len(a.items) == len(b.items))
                for x, y in zip(a.items, b.items, strict=False) if alike else ():
                    alike = self.network.both(alike, self.equal(x, y))
                return alike
        one, other = values.term(one), values.term(other)
        if (is_best := self._is_best(one, other) or self._is_best(other, one)) is not None:
            return is_best
        if (found := self.network.compared("==", one, other)) is not None:
            return self.network.truth(found)
        return self.network.truth(values.lift(_same, traced(one), traced(other), support=BIT))

    def _is_best(self, item: Term, best: Term) -> Term:
        """Traces `item == gsMax(items)` by tracking only the leaders so far, or returns None."""
        if type(best) is not Rank or item not in (rivals := best.inputs[0].inputs):
            return None
        if best.place not in (0, len(rivals) - 1) or NOTHING in (best.support or ()):
            return None
        if len(best.support or ()) <= costs.MOST_FACES_TO_COUNT:
            return None
        leaders: Term = 0, 0
        for place, rival in enumerate(rivals):
            leaders = self.network.apply(_leaders, leaders, rival, place, 1 if best.place else -1)
        return self.network.apply(_has_bit, leaders, rivals.index(item), support=(0, 1))

    def count(self, items: Items, wanted: Traced) -> Traced:
        if constants_of(wanted)[1:]:
            return self.values.for_each_choice(wanted, partial(self.count, items))
        wanted = wanted if type(wanted) in (Items, Entries) else traced(self.values.term(wanted))
        if type(wanted) is Rank and _is_bag_of(wanted, items.unordered or items):
            return self.sums.copies(wanted)
        faces = values_of(wanted) if isinstance(wanted, Node) else None
        if faces and len(faces) <= costs.MOST_FACES_TO_COUNT:
            # Counting each face treats the items alike. Comparing each item with `wanted` does not.
            total: Term = 0
            for face in faces:
                found = self.sums.node(self.count(items, traced(face)))
                total = self.network.select(self.equal(wanted, traced(face)), found, total)
            return total
        used, both = self.values.used, self.network.both
        had, taken = (
            self.sums.total(both(p, self.equal(used(x, p), wanted)) for x, p in side)
            for side in self.shuffles.simplest(items)
        )
        return self.sums.total([had], minus=taken) if taken != 0 else had

    def contains(self, items: Items, wanted: Traced) -> Traced:
        return self.network.truth(self.sums.node(self.count(items, wanted)))

    def total(self, items: Items) -> Traced:
        pairs = self._any_order(items)
        if not all(is_summable_value(item) for item, _ in pairs):
            return None
        parts = [self._only_if(p, x, 0) if isinstance(p, Node) else x for x, p in pairs]
        return self.sums.total(parts) if all(map(is_summable_value, parts)) else None

    def sort(self, items: Items) -> Items | None:
        terms = [self._only_if(present, item, NOTHING) for item, present in self._any_order(items)]
        if ranks := _a_row_of_ranks(terms):
            return Items(ranks, None, items.unordered or items)
        options = [values_of(term) for term in terms]
        self.network.hold(sum(len(each or ()) for each in options))
        faces = {face for each in options for face in (each if each is not None else [None])}
        if set(map(type, faces)) not in ({int}, {str}):
            return None
        ranks = self.sums.ranked(terms, sorted(faces))
        length = self.sums.node(self.values.length(items))
        pairs = list(zip(ranks, shapes.presences(self.network, length, len(ranks)), strict=False))
        for rank, present in pairs:
            if isinstance(present, Node) and NOTHING in rank.support:
                rank.guard = present
        ordered = Items.of(pairs, packed=True)
        ordered.unordered = items.unordered or items
        return ordered

    def extreme(self, items: Items, *, highest: bool) -> Traced:
        pairs = self._any_order(items)
        if not pairs or not all(is_summable_value(item) for item, _ in pairs):
            return None
        length = self.sums.node(self.values.length(items))
        self.values.require(self.network.truth(length))
        if not isinstance(length, Node) and (ordered := self.sort(items)):
            return ordered.items[-1 if highest else 0]
        best: Term = NOTHING
        for item, present in pairs:
            best = self.network.apply(
                _better, best, self._only_if(present, item, NOTHING), int(highest)
            )
        return best

    def sort_by(self, items: Items, field: Traced, descending: Traced = 0) -> Items | None:
        """Makes a separate node for each field of each place, so unread ones cost nothing."""
        values, count = self.values, len(items.items)
        if type(field) is not str or type(descending) is not int or items.sure < count:
            return None
        rows = [values.opened(item) for item in items.items]
        if not 0 < count <= costs.MOST_FACES_TO_COUNT or {type(x) for x in rows} != {Entries}:
            return None
        layout, names = rows[0].layout, list(rows[0].parts)
        if field not in names or any((x.layout, list(x.parts)) != (layout, names) for x in rows):
            return None
        if (ordered := self.sort(Items([row.parts[field] for row in rows]))) is None:
            return None
        keys = [values.term(row.parts[field]) for row in rows]

        def searched(name: str, at: int) -> Traced:
            terms, first = [values.term(row.parts[name]) for row in rows], ()
            for key, term in zip(keys, terms, strict=True):
                first = self.network.apply(_first, first, key, term, at + 1, descending, support=())
            options = [values_of(term) for term in terms]
            self.network.hold(sum(len(each or ()) for each in options))
            every = [*dict.fromkeys(x for each in options for x in each or ()), NOTHING]
            support = () if None in options else every
            return traced(self.network.apply(_last_value, first, support=support))

        made = [
            Entries({x: key if x == field else searched(x, at) for x in names}, layout)
            for at, key in enumerate(ordered.items[:: -1 if descending else 1])
        ]
        return Items(made, None, items.unordered or items)

    def reverse(self, items: Items) -> Items:
        made = Items(items.items[::-1], items.present[::-1], items.unordered or items)
        made.makeup = items.makeup
        return made

    def _some_of(self, items: Items, stays: list[Term], *, packed: bool) -> Items:
        """Keeps the items whose guard in `stays` holds.

        The rest of a deck is replaced by a row with no gaps, so that its next card has a known
        index.
        """
        network, guard, pairs = self.network, self.values.guard, items.pairs()
        network.hold(costs.CELLS_PER_ENTRY * len(pairs))
        made = self._where(pairs, stays, packed=packed)
        if not shapes.has_cards(made):
            return made
        if not made.packed and self._are_unseen(made.pairs()) and self.values.assumes("decks"):
            shapes.replace(network, made.pairs(), guard)
            length, deck = self.sums.node(self.values.length(made)), made.items[0].deck
            new = shapes.new_cards(network, deck, length, len(made.items), guard)
            made = Items.of(new, packed=True)
        if items.makeup:
            leaves = [network.negation(x) if isinstance(x, Node) else 1 - x for x in stays]
            gone = self._where(pairs, leaves, packed=False)
            if len(gone.items) < len(made.items):
                made.makeup = Makeup(items.makeup.had, items.makeup.taken + gone.pairs())
        return made

    def _where(self, pairs: Pairs, tests: list[Term], *, packed: bool) -> Items:
        both, tested = self.network.both, zip(pairs, tests, strict=True)
        return Items.of(
            ((x, p if test == 1 else both(p, test)) for (x, p), test in tested if test != 0),
            packed=packed,
        )

    def _are_unseen(self, pairs: Pairs) -> bool:
        network, guard = self.network, self.values.guard
        return all(
            shapes.is_unseen(network, x, network.both(guard, p)) and x.deck is pairs[0][0].deck
            for x, p in pairs
        )

    def part(self, items: Items, start: Traced, end: Traced) -> Items:
        values, network = self.values, self.network
        start, end = values.term(start), values.term(end)
        # A slice to the end, as in gsSlice(deck, 1, gsLength(deck)), needs no test of each place.
        if end == self.sums.node(self.values.length(items)):
            end = len(items.items)
        if items.packed and type(start) is type(end) is int:
            inside = [int(start <= at < end) for at in range(len(items.items))]
            return self._some_of(items, inside, packed=True)
        stays = []
        for place in map(self.sums.node, self._places(items)):
            from_start = network.apply(_is_at_least, place, start, support=(0, 1))
            past_end = network.apply(_is_at_least, place, end, support=(0, 1))
            stays.append(network.both(from_start, network.negation(past_end)))
        return self._some_of(items, stays, packed=items.packed and type(start) is int)

    def insert(self, items: Items, index: Traced, item: Traced) -> Items | None:
        values, pairs = self.values, items.pairs()
        if type(index) is int and 0 <= index <= items.sure:
            made = Items.of([*pairs[:index], (item, 1), *pairs[index:]], packed=items.packed)
        elif items.sure == len(pairs) and is_summable_value(index):
            row, at = [*items.items, NOTHING], values.term(index)
            values.require_index(Items(row), at)
            made = Items([])
            for place, old in enumerate(row):
                here = self.equal(at, place)
                later = self.network.apply(_is_at_least, at, place, support=(0, 1))
                new = values.select(Branch(here, here), item, old)
                before = row[place - 1] if place else NOTHING
                made = Items([*made.items, values.select(Branch(later, later), new, before)])
        else:
            return None
        made.unordered = Items.of([*(items.unordered or items).pairs(), (item, 1)])
        return made

    def without_extreme(self, items: Items, wanted: Traced) -> Unordered | None:
        """Returns the other items, if `wanted` is known to be the greatest or the least."""
        if type(wanted) is not Rank or items.sure < len(items.items) or shapes.has_cards(items):
            return None
        ordered = self.sort(items) if all(map(is_summable_value, items.items)) else None
        if not ordered or wanted not in (ordered.items[0], ordered.items[-1]):
            return None
        return Unordered(
            Items(ordered.items[1:] if wanted is ordered.items[0] else ordered.items[:-1])
        )

    def find(self, items: Items, wanted: Traced) -> Traced:
        found: Term = -1
        for at, ((item, present), place) in enumerate(
            zip(items.pairs(), self._places(items), strict=True)
        ):
            is_it = self.network.both(present, self.equal(self.values.used(item, present), wanted))
            found = self.network.apply(
                _found, found, is_it, self.sums.node(place), support=range(-1, at + 1)
            )
        return found

    def matches(self, items: Items, index: Traced) -> list[Term]:
        """Returns a guard for each item, which holds where that item is at this index."""
        if not (type(index) is int or is_summable_value(index)):
            raise NotApplicable
        self.values.require_index(items, index)
        pairs = zip(items.present, self._places(items), strict=True)
        return [self.network.both(present, self.equal(place, index)) for present, place in pairs]

    def remove(self, items: Items, index: Traced) -> Items:
        count = len(items.items)
        if type(index) is int and 0 <= index < (count if items.packed else items.sure):
            self.values.require(items.present[index])
            stays: list[Term] = [int(at != index) for at in range(count)]
            return self._some_of(items, stays, packed=items.packed)
        stays = [*map(self.network.negation, self.matches(items, index))]
        return self._some_of(items, stays, packed=False)

    def join(self, left: Traced, right: Traced) -> Items | Unordered:
        sides = [x.items if type(x) is Unordered else self._as_items(x) for x in (left, right)]
        made = Items.of(
            (pair for side in sides for pair in side.pairs()),
            packed=sides[0].sure == len(sides[0].items) and sides[1].packed,
        )
        if any(side.unordered for side in sides):
            made.unordered = Items.of(pair for x in sides for pair in (x.unordered or x).pairs())
        if any(side.makeup for side in sides):
            one, other = map(self.shuffles.simplest, sides)
            made.makeup = Makeup(one.had + other.had, one.taken + other.taken)
        self.values.budget.pay(len(made.items) // 2)
        return Unordered(made) if Unordered in (type(left), type(right)) else made

    def _as_items(self, value: Traced) -> Items:
        if self.is_list(value):
            if type(items := self.values.opened(value)) is not Items:
                raise NotApplicable
            return items
        return Items([value])

    def is_list(self, value: Traced) -> bool:
        """Whether the value is a List. Raises NotApplicable if that varies or is not known."""
        if not isinstance(value, Node | Lazy):
            return type(value) in (Items, Unordered, List)
        options = list(value.faces) if isinstance(value, Lazy) else values_of(value)
        if options is None or len(kinds := {type(each) is List for each in options}) != 1:
            raise NotApplicable
        return kinds.pop()


def _is_bag_of(rank: Rank, items: Items) -> bool:
    """Whether the rank sorts exactly these items, and they are dice that are always rolled."""
    dice = rank.inputs[0].inputs
    is_plain = all(x.draw and not x.inputs for x in dice) and NOTHING not in (rank.support or ())
    return is_plain and items.sure == len(dice) and tuple(items.items) == dice


def _has_bit(leaders: tuple[Any, int], place: int) -> int:
    return leaders[1] >> place & 1


def _better(best: Any, item: Any, highest: int) -> Any:
    if best is NOTHING or item is NOTHING:
        return item if best is NOTHING else best
    return max(best, item) if highest else min(best, item)


def _a_row_of_ranks(terms: list[Term]) -> list[Term] | None:
    """Sorts terms that are all ranks of one bag. Returns None for any others."""
    if not all(type(x) is Rank and NOTHING not in (x.support or ()) for x in terms):
        return None
    return sorted(terms, key=lambda x: x.place) if len({x.inputs for x in terms}) == 1 else None


def _found(so_far: int, is_it: int, place: int) -> int:
    return place if so_far < 0 and is_it == 1 else so_far


def _is_at_least(one: Any, other: Any) -> int:
    return int(type(one) is type(other) is int and one >= other)


def _first(so_far: Any, key: Any, value: Any, count: int, descending: int) -> Any:
    """Folds in one pair, and keeps the first `count` pairs by key. Ties keep their order."""
    if so_far is NOTHING or key is NOTHING:
        return NOTHING
    ordered = sorted([*so_far, (key, value)], key=itemgetter(0), reverse=bool(descending))
    return tuple(ordered[:count])


def _last_value(first: Any) -> Any:
    return NOTHING if first is NOTHING else first[-1][1]


class _ValueSearch(NamedTuple):
    source: Items | Unordered
    wanted: Term
    is_found: Term


class Removals:
    """Traces the removal of a die by its value, as when one pool cancels another.

    `gsRemove(dice, gsListFind(dice, x))` lowers the count of x by one, whichever die it was. So the
    list becomes a count of each face, and its order is lost. The index is lost too. This assumes
    that the script reads no more of the index than its sign.
    """

    def __init__(self, lists: Lists) -> None:
        self.lists, self.values, self.network = lists, lists.values, lists.network
        self._searches: dict[Node, _ValueSearch] = {}

    def find(self, source: Traced, wanted: Traced) -> Node | None:
        values, row = self.values, ignoring_order(source)
        if type(row) is not Items or not self.lists.shuffles.features.removes:
            return None
        if not all(map(is_summable_value, (wanted, *row.items))):
            return None
        options = [values_of(values.term(item)) for item in row.items]
        faces = sorted({face for each in options for face in each or ()})
        if (
            None in options
            or len(faces) > costs.MOST_FACES_TO_COUNT
            or not values.assumes("counts")
        ):
            return None
        if source not in values.counts:
            counts = {face: values.sums.node(self.lists.count(row, face)) for face in faces}
            if any(values_of(count) is None for count in counts.values()):
                return None
            values.counts[source] = counts
        wanted = values.term(wanted)
        is_found: Term = 0
        for face, count in values.counts[source].items():
            here = self.network.apply(_is_there, count, face, wanted, support=(0, 1))
            is_found = self.network.either(is_found, here)
        index = values.unknown()
        index.support = range(-1, len(row.items) + 1)
        self._searches[index] = _ValueSearch(source, wanted, is_found)
        return index

    def remove(self, source: Traced, index: Traced) -> Unordered | None:
        search = self._searches.get(index) if isinstance(index, Node) else None
        if not search or search.source is not source:
            return None
        self.values.require(search.is_found)
        counts = self.values.counts[source].items()
        left = {face: self.network.apply(_less_one, n, face, search.wanted) for face, n in counts}
        return self.values.counted(left)

    def settle(self, roots: Sequence[Node]) -> None:
        """After the trace, gives 0 or -1 to each index of which only the sign is read."""
        users = users_of(roots) if self._searches else {}
        for index, search in self._searches.items():
            seen = users.get(index, ())
            if index not in roots and all(
                isinstance(user, Mapped) and len(set(user.values[1:])) == 1 for user in seen
            ):
                become(index, search.is_found, lambda is_found: 0 if is_found == 1 else -1)
                self.network.unknown.discard(index)


def _is_there(count: Any, face: int, wanted: object) -> int:
    return int(face == wanted and type(count) is int and count > 0)


def _less_one(count: Any, face: int, wanted: object) -> Any:
    return count - 1 if _is_there(count, face, wanted) else count
