"""Converts between traced values and nodes, and merges the values of two paths.

A *traced* value is a plain GS value, a node, an open sum, or one of the containers in `shapes`. A
*term* is a single node or constant. Turning a container into a term ties all its rolls together, so
the code here works part by part wherever it can.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.network import shapes as cards
from gsruntime.odds.network.nodes import (
    NOTHING,
    Network,
    Node,
    NotApplicable,
    Symbolic,
    Term,
    implies,
    unboxed,
    values_of,
)
from gsruntime.odds.network.shapes import (
    Branch,
    Card,
    Either,
    Entries,
    Items,
    Lazy,
    Pairs,
    Sparse,
    Traced,
    Unordered,
    ignoring_order,
)
from gsruntime.odds.network.sums import OpenSum, Sums, is_summable
from gsruntime.odds.tables import box, unbox
from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.kinds import Container, List, Map, Record
from gsruntime.values.types import Layout

BIT = 0, 1, NOTHING
_CONTAINERS = Items, Entries, Sparse, Unordered, List, Map, Record


class Choice(NamedTuple):
    """The test that picked an Integer from among `constants`, and the two sides of that test."""

    branch: Branch
    yes: Traced
    no: Traced
    constants: tuple[int, ...]


class Values:
    """The state that all parts of one trace share. `guard` is the guard of the current code.

    Some shortcuts are valid only if the rest of the script behaves in a certain way, and raise
    `NotApplicable` later if it does not. `assumptions` lists those that were taken. The solver then
    traces again, with one more of them `rejected`.
    """

    def __init__(self, budget: Budget, rejected: Collection[str] = ()) -> None:
        self.budget, self.network = budget, Network(budget)
        self.sums = Sums(self.network)
        self.guard: Term = 1
        # For each guard made by the current test, a value that is 0 where the guard fails.
        self.zero_unless: dict[Term, Traced] = {}
        self.rejected, self.assumptions = rejected, list[str]()
        # The count of each face, for the lists that are represented by such counts.
        self.counts: dict[Items | Unordered, dict[int, Term]] = {}

    def assumes(self, shortcut: str) -> bool:
        """Records that the trace relies on this shortcut. Returns False if it is rejected."""
        if shortcut not in self.rejected and shortcut not in self.assumptions:
            self.assumptions.append(shortcut)
        return shortcut not in self.rejected

    def unknown(self, kind: type[Node] = Node) -> Node:
        """Makes a node for a lost value. The network does not apply if the result needs it."""
        self.network.unknown.add(node := kind(self.network.number(), (), None))
        return node

    @contextmanager
    def under(self, test: Term) -> Iterator[None]:
        outer = self.guard
        self.guard = self.network.both(outer, test)
        try:
            yield
        finally:
            self.guard = outer

    def used(self, value: Traced, present: Term = 1) -> Traced:
        """Draws a card on the paths that use it. Any other value is returned as it is."""
        if not isinstance(value, Lazy):
            return value
        network = self.network
        guard = network.both(self.guard, present)
        if isinstance(value, Card):
            return cards.view_of(network, value, guard)
        assert isinstance(value, Either)
        if guard == 0:
            return NOTHING
        for earlier, drawn in value.drawn.items():
            if implies(guard, earlier):
                return drawn
        yes = self.used(value.yes, network.both(present, value.test))
        no = self.used(value.no, network.both(present, network.negation(value.test)))
        value.drawn[guard] = traced(network.select(value.test, box(yes), box(no)))
        return value.drawn[guard]

    def length(self, items: Items) -> Traced:
        row = items.unordered or items
        return self.sums.total([row.sure, *row.present[row.sure :]])

    def require_index(self, items: Items, index: Traced) -> None:
        inside = self.lift(lambda at, n: int(0 <= at < n), index, self.length(items), support=BIT)
        self.require(self.network.truth(inside))

    def term(self, value: Traced, present: Term = 1) -> Term:
        """Returns the value as a single node or constant."""
        if type(value) is Items:
            made: Term = ()
            self.budget.pay(costs.NETWORK_NODE * len(value.items))
            for item, is_there in value.pairs():
                inner = self.term(item, self.network.both(present, is_there))
                made = self.network.apply(_appended, made, is_there, inner)
            return self._built(lambda items: new_list(self.budget, items), made)
        if type(value) is Entries:
            layout, keys = value.layout, list(value.parts)
            made = ()
            for part in value.parts.values():
                made = self.network.apply(_appended, made, 1, self.term(part, present))
            if layout:
                return self._built(lambda items: record_of(self.budget, layout, *items), made)
            return self._built(
                lambda x: new_map(self.budget, dict(zip(keys, x, strict=True))), made
            )
        if type(value) in (Unordered, Sparse):
            return self.unknown()
        value = self.used(value, present)
        return self.sums.node(value) if isinstance(value, Symbolic) else box(value)

    def _built(self, build: Callable[[list[Any]], Container], items: Term) -> Term:
        return self.network.apply(
            lambda x: NOTHING if NOTHING in x else build([*map(unbox, x)]), items
        )

    def lift(
        self,
        function: Callable[..., Any],
        *given: Traced,
        may_fail: bool = False,
        support: Sequence[Any] | None = None,
    ) -> Traced:
        terms = [self.term(each) for each in given]
        guard = (lambda: self.guard) if may_fail else None
        return traced(self.network.lift(function, terms, guard, support))

    def require(self, holds: Term) -> None:
        """Records that the script fails at this point unless the guard `holds`."""
        if not implies(self.guard, holds):
            self.network.check(self.network.both(self.guard, self.network.negation(holds)))

    def opened(self, value: Traced) -> Traced:
        """Returns a container as `Items` or `Entries`, if its shape can be known."""
        kind = type(value := self.used(value))
        if kind is List:
            self.budget.pay_items(len(value.items))
            return Items(value.items)
        if kind is Map or kind is Record:
            self.budget.pay_items(len(value.items))
            return Entries(value.items) if kind is Map else Entries(value.fields(), value.layout)
        options = values_of(value) if isinstance(value, Node) else None
        if options and all(type(each) is List for each in options):
            places = range(max(len(each.items) for each in options))
            return Items(
                [traced(self.network.apply(_item_at, value, at)) for at in places],
                [self.network.apply(_has_item, value, at) for at in places],
                packed=True,
            )
        if options and len(shapes := set(map(_shape, options))) == 1 and (shape := shapes.pop()):
            layout, keys = shape
            steps = range(len(keys)) if layout else keys
            parts = (self.lift(lambda x, at=at: x.items[at], value) for at in steps)
            return Entries(dict(zip(keys, parts, strict=True)), layout)
        return value

    def counted(self, counts: dict[int, Term]) -> Unordered:
        """Makes a list with no order from a count of each face."""
        pairs = []
        for face, count in counts.items():
            if (options := values_of(count)) is None:
                raise NotApplicable
            present = cards.presences(self.network, count, max(options, default=0))
            pairs += [(face, each) for each in present]
        self.counts[made := Unordered(Items.of(pairs))] = counts
        return made

    def sparse(self, entries: Entries | Sparse) -> Sparse:
        if isinstance(entries, Sparse):
            return entries
        zeroed = all(map(is_summable_value, entries.parts.values()))
        return Sparse(entries.parts, dict.fromkeys(entries.parts, 1), zeroed)

    def closed(self, value: Traced) -> Traced:
        """Turns a container with nothing random in it back into a plain value."""
        if type(value) is Items and not any(
            isinstance(x, Symbolic) for x in (*value.items, *value.present)
        ):
            return new_list(self.budget, list(value.items))
        if type(value) is Entries and not any(
            isinstance(x, Symbolic) for x in value.parts.values()
        ):
            if value.layout:
                return record_of(self.budget, value.layout, *value.parts.values())
            return new_map(self.budget, dict(value.parts))
        return value

    def select(self, branch: Branch, yes: Traced, no: Traced) -> Traced:
        """Merges two paths: the result is `yes` where the test holds, and `no` elsewhere."""
        if not isinstance(branch.test, Node):
            return yes if branch.test == 1 else no
        if yes is no or no is NOTHING:
            return yes
        if yes is NOTHING:
            return no
        if isinstance(yes, Lazy) and isinstance(no, Lazy):
            self.network.hold(costs.CELLS_PER_NODE + 2 * len(yes.faces) + 2 * len(no.faces))
            return Either(branch.test, yes, no)
        if isinstance(no, Lazy):
            no = self.used(no, self.network.negation(branch.test))
        yes = self.used(yes, branch.whole)
        if yes is NOTHING or no is NOTHING:
            return no if yes is NOTHING else yes
        if type(yes) in _CONTAINERS or type(no) in _CONTAINERS:
            if (merged := self._merged(branch, self.opened(yes), self.opened(no))) is not None:
                return self.closed(merged)
        if not (is_summable_value(yes) and is_summable_value(no)):
            return traced(self.network.select(branch.test, self.term(yes), self.term(no)))
        chosen = self.sums.select(branch.test, branch.whole, yes, no)
        ones, others = constants_of(yes), constants_of(no)
        if (
            type(chosen) is OpenSum
            and ones
            and others
            and len(ones + others) <= costs.MOST_FACES_TO_COUNT
        ):
            chosen.choice = Choice(branch, yes, no, ones + others)
        return chosen

    def for_each_choice(self, value: Traced, work: Callable[[int], Traced]) -> Traced:
        """Applies `work` to each constant that the value may be, and picks among the results.

        The value's own tests do the picking, so elimination need not hold all the results at once.
        """
        if type(value) is int:
            return work(value)
        branch, yes, no, _ = value.choice
        return self.select(branch, self.for_each_choice(yes, work), self.for_each_choice(no, work))

    def _merged(self, branch: Branch, yes: Traced, no: Traced) -> Traced:
        kinds = {type(yes), type(no)}
        if kinds <= {Items, Unordered}:
            if Unordered in kinds and yes in self.counts and no in self.counts:
                ones, others, select = self.counts[yes], self.counts[no], self.network.select
                return self.counted(
                    {
                        x: select(branch.test, ones.get(x, 0), others.get(x, 0))
                        for x in ones | others
                    }
                )
            one, other = (ignoring_order(x) for x in (yes, no))
            merged = self._merged_items(branch, one, other)
            return Unordered(merged) if Unordered in kinds else merged
        if kinds == {Entries} and yes.layout == no.layout and list(yes.parts) == list(no.parts):
            parts = {key: self.select(branch, x, no.parts[key]) for key, x in yes.parts.items()}
            return Entries(parts, yes.layout)
        if not kinds <= {Entries, Sparse} or any(getattr(x, "layout", None) for x in (yes, no)):
            return None
        if kinds == {Entries} and not self.assumes("maps"):
            return None
        yes, no = self.sparse(yes), self.sparse(no)
        zeroed, keys = yes.zeroed and no.zeroed, yes.parts | no.parts

        def both(ones: dict[str, Traced], others: dict[str, Traced], absent: Any) -> Any:
            return {
                key: self.select(branch, ones.get(key, absent), others.get(key, absent))
                for key in keys
            }

        parts = both(yes.parts, no.parts, 0 if zeroed else NOTHING)
        return Sparse(parts, both(yes.writes, no.writes, 0), zeroed)

    def _merged_items(self, branch: Branch, yes: Items, no: Items) -> Items:
        self.network.hold(costs.CELLS_PER_ENTRY * (len(yes.items) + len(no.items)))
        made = self._merged_decks(branch, yes, no) or Items.of(
            self._merged_pairs(branch, yes.pairs(), no.pairs()), packed=yes.packed and no.packed
        )
        made.makeup = cards.merged_makeup(self.network, branch.test, yes, no)
        return made

    def _merged_decks(self, branch: Branch, yes: Items, no: Items) -> Items | None:
        """Merges what two paths have left of one deck. Returns None for other lists."""
        if not (cards.has_cards(yes) and cards.has_cards(no)):
            return None
        network, sides = self.network, (yes.pairs(), no.pairs())
        if all(a is b for a, b in zip(yes.items, no.items, strict=False)):
            return None
        guards = [
            network.both(self.guard, x) for x in (branch.whole, network.negation(branch.test))
        ]
        runs = [cards.unseen_run(network, *each) for each in zip((yes, no), guards, strict=True)]
        rows = [side[run] for side, run in zip(sides, runs, strict=True)]
        if not all(rows) or max(map(len, rows)) < 2:
            return None
        if (deck := rows[0][0][0].deck) is not rows[1][0][0].deck:
            return None
        if not self.assumes("decks"):
            return None
        for row, guard in zip(rows, guards, strict=True):
            cards.replace(network, row, guard)
        lengths = [self.sums.node(self.sums.total(p for _, p in row)) for row in rows]
        length = network.select(branch.test, *lengths)
        new = cards.new_cards(network, deck, length, max(map(len, rows)), self.guard)
        before = self._merged_pairs(branch, sides[0][: runs[0].start], sides[1][: runs[1].start])
        after = self._merged_pairs(branch, sides[0][runs[0].stop :], sides[1][runs[1].stop :])
        return Items.of(before + new + after, packed=not after and all(p == 1 for _, p in before))

    def _merged_pairs(self, branch: Branch, yes: Pairs, no: Pairs) -> Pairs:
        network, common = self.network, min(len(yes), len(no))
        pairs = []
        for (a, p), (b, q) in zip(yes, no, strict=False):
            if a is b and p is q:
                pairs.append((a, p))
            else:
                pairs.append((self.select(branch, a, b), network.select(branch.test, p, q)))
        for item, present in yes[common:]:
            # An item that was rolled in this branch is there exactly when it was rolled.
            guard = item.base.guard if isinstance(item, Node) else 1
            test = branch.whole if implies(guard, branch.whole) else branch.test
            pairs.append((item, network.both(present, test)))
        if no[common:]:
            otherwise = network.negation(branch.test)
            pairs += [(x, network.both(p, otherwise)) for x, p in no[common:]]
        return pairs


def constants_of(value: Traced) -> tuple[int, ...]:
    """Returns the constants that the value was picked from, or () if it is not such a value."""
    if type(value) is OpenSum and value.choice:
        return tuple(value.choice.constants)
    return (value,) if type(value) is int else ()


def traced(term: Term) -> Traced:
    return term if isinstance(term, Node) else unboxed(term)


def is_summable_value(value: Traced) -> bool:
    return (type(value) in (int, OpenSum) or isinstance(value, Node)) and is_summable(value)


def _appended(items: tuple[Any, ...], present: object, item: object) -> tuple[Any, ...]:
    return (*items, item) if present == 1 else items


def _has_item(value: Any, at: int) -> int:
    # Nothing is read where there is no List, so the item may as well be present.
    return int(value is NOTHING or at < len(value.items))


def _item_at(value: Any, at: int) -> Any:
    return NOTHING if value is NOTHING or at >= len(value.items) else box(value.items[at])


def _shape(value: Any) -> tuple[Layout | None, tuple[str, ...]] | None:
    if type(value) is Record:
        return value.layout, tuple(value.layout.places)
    return (None, tuple(value.items)) if type(value) is Map else None
