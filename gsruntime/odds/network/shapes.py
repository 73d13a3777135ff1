"""Symbolic lists, maps, records and cards, whose parts depend on rolls.

Each item of a list has a guard that says whether it is present. So a list of unknown length is
still a row of separate items.

A shuffled list holds `Card`s, which are drawn only when they are used. Unseen cards of one shuffle
can be swapped without changing any chance. So when two paths have taken different numbers of cards
off a deck, the rest of the deck on both is replaced by one row of new cards, and the next card is
the same node on both. That is sound only if no path both sees a card and replaces it, or replaces
it twice. Where the guards do not prove this, a check is added.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from gsruntime.odds import costs
from gsruntime.odds.network.nodes import (
    NOTHING,
    Network,
    Node,
    NotApplicable,
    Symbolic,
    Term,
    implies,
    values_of,
)
from gsruntime.odds.tables import box
from gsruntime.values.types import Layout

# A GS value, or something `Symbolic`.
Traced = Any
# Items, each with the guard that says that it is there.
Pairs = list[tuple[Traced, Term]]


class Makeup(NamedTuple):
    """The contents of a list in no order: everything in `had`, less everything in `taken`."""

    had: Pairs
    taken: Pairs


class Items(Symbolic):
    """A list whose items, or whose length, depend on rolls.

    `unordered` holds the same items in another order, such as before a sort, if that is simpler. In
    a `packed` list, an item is present only if all before it are, so each has a known index. The
    rest of a deck has a `makeup`, so that it can be counted without being drawn.
    """

    __slots__ = ("items", "makeup", "packed", "present", "sure", "unordered")

    def __init__(
        self,
        items: list[Traced],
        present: list[Term] | None = None,
        unordered: "Items | None" = None,
        *,
        packed: bool = False,
    ) -> None:
        if len(items) > costs.LONGEST_TRACED_LIST:
            raise NotApplicable
        self.items, self.present, self.unordered = items, present or [1] * len(items), unordered
        # The number of leading items that are present on every path.
        self.sure = next((at for at, x in enumerate(present or ()) if x != 1), len(items))
        self.packed = packed or self.sure >= len(items) - 1
        self.makeup: Makeup | None = None

    def pairs(self) -> Pairs:
        return list(zip(self.items, self.present, strict=True))

    @classmethod
    def of(cls, pairs: Iterable[tuple[Traced, Term]], *, packed: bool = False) -> "Items":
        kept = [pair for pair in pairs if isinstance(pair[1], Node) or pair[1]]
        return cls([item for item, _ in kept], [present for _, present in kept], packed=packed)

    def made_of(self) -> Makeup:
        return self.makeup or Makeup((self.unordered or self).pairs(), [])


class Unordered(Symbolic):
    """A list whose order has been lost. Reading its order raises `NotApplicable`."""

    __slots__ = ("items",)

    def __init__(self, items: Items) -> None:
        self.items = items


def ignoring_order(value: Traced) -> Traced:
    """Unwraps an `Unordered` list, for a caller that does not look at the order of its items."""
    return value.items if type(value) is Unordered else value


class Entries(Symbolic):
    """A Map with known keys, or a record."""

    __slots__ = ("layout", "parts")

    def __init__(self, parts: dict[str, Traced], layout: Layout | None = None) -> None:
        self.parts, self.layout = parts, layout


class Sparse(Symbolic):
    """A Map whose keys depend on rolls, and whose order has been lost.

    A key is present where its count in `writes` is not 0. If `zeroed`, every part is an Integer
    that is 0 where its key is absent.
    """

    __slots__ = ("parts", "writes", "zeroed")

    def __init__(self, parts: dict[str, Traced], writes: dict[str, Traced], zeroed: bool) -> None:
        self.parts, self.writes, self.zeroed = parts, writes, zeroed


class LostText(Node):
    """A String of which nothing else is known."""

    __slots__ = ()


class Deck(NamedTuple):
    """One shuffle, with the number of copies that it has of each value."""

    number: int
    copies: dict[Any, Term]


class Branch(NamedTuple):
    """An `if`'s `test`. `whole` is that test combined with the guard of the `if` itself."""

    test: Term
    whole: Term


class View(Node):
    """A card as it is drawn under one guard."""

    __slots__ = ("card",)
    card: "Card"


class Lazy(Symbolic):
    """A value that is drawn only when it is used. It will be one of `faces`."""

    __slots__ = ("faces",)
    faces: Collection[Any]


class Card(Lazy):
    """One card of a deck. It exists where all the guards in `needs` hold.

    `views` are its draws so far. `replaced` has the guards under which a new card stands for it.
    """

    __slots__ = ("deck", "is_behind_a_cursor", "needs", "replaced", "views")

    def __init__(self, deck: Deck, *needs: Term) -> None:
        self.deck, self.faces, self.needs = deck, deck.copies, needs
        self.views, self.replaced = list[View](), list[Term]()
        self.is_behind_a_cursor = False

    def uses(self) -> list[Term]:
        return [*(view.guard for view in self.views), *self.replaced]


class Either(Lazy):
    """One of two cards, picked by `test`. `drawn` has its value under each guard that used it."""

    __slots__ = ("drawn", "no", "test", "yes")

    def __init__(self, test: Term, yes: Lazy, no: Lazy) -> None:
        self.test, self.yes, self.no = test, yes, no
        self.faces = dict.fromkeys([*yes.faces, *no.faces])
        self.drawn: dict[Term, Traced] = {}


def view_of(network: Network, card: Card, guard: Term) -> Term:
    """Draws the card under this guard, or reuses an earlier draw that covers the guard."""
    for needed in card.needs:
        guard = network.both(guard, needed)
    if guard == 0:
        return NOTHING
    for view in card.views:
        if implies(guard, view.guard):
            return view
    keep_apart(network, card, guard, card.replaced)
    copies = card.deck.copies
    inputs = dict.fromkeys(x for x in (guard, *copies.values()) if isinstance(x, Node))
    view = View(network.number(), inputs, (*copies, *[NOTHING] * isinstance(guard, Node)))
    view.card, view.guard = card, guard
    network.hold(len(copies))
    network.budget.pay(costs.FACE * len(copies))
    card.views.append(view)
    return view


def keep_apart(network: Network, card: Card, guard: Term, others: Sequence[Term]) -> None:
    """Adds checks that no path uses the card both under `guard` and under one of `others`."""
    if card.is_behind_a_cursor:
        raise NotApplicable
    for other in others:
        if not network.exclude(guard, other):
            network.check(network.both(guard, other))


def is_unseen(network: Network, item: object, guard: Term) -> bool:
    return (
        type(item) is Card
        and not item.is_behind_a_cursor
        and all(network.exclude(guard, other) for other in item.uses())
    )


def unseen_run(network: Network, items: Items, guard: Term) -> slice:
    """Finds the last run of cards of one deck that have not been seen under this guard."""
    row, end = items.items, len(items.items)
    network.budget.pay(end)

    def is_free(at: int) -> bool:
        if is_unseen(network, row[at], guard):
            return True
        return is_unseen(network, row[at], network.both(guard, items.present[at]))

    while end and not is_free(end - 1):
        end -= 1
    start = end
    while start and is_free(start - 1):
        if row[start - 1].deck is not row[end - 1].deck:
            break
        start -= 1
    return slice(start, end)


def replace(network: Network, pairs: Pairs, guard: Term) -> None:
    network.hold(costs.CELLS_PER_STEP * len(pairs))
    for card, present in pairs:
        where = guard if present in card.needs else network.both(guard, present)
        keep_apart(network, card, where, card.uses())
        card.replaced.append(where)


def presences(network: Network, length: Term, most: int) -> list[Term]:
    """Returns a guard for each index below `most`, which holds where the list is that long."""
    lengths = values_of(length) or [0, most]
    least = min(lengths)
    return [
        1 if at < least else network.apply(_is_below, at, length, support=(0, 1))
        for at in range(min(most, max(lengths)))
    ]


def _is_below(at: int, length: Any) -> int:
    return int(length is not NOTHING and at < length)


def new_cards(network: Network, deck: Deck, length: Term, most: int, guard: Term) -> Pairs:
    network.hold(costs.CELLS_PER_NODE * most)
    return [(Card(deck, guard, present), present) for present in presences(network, length, most)]


def has_cards(items: Items) -> bool:
    return any(isinstance(item, Lazy) for item in items.items)


def _constants(pairs: Pairs) -> Counter[Any] | None:
    is_known = not any(isinstance(item, Symbolic) or present != 1 for item, present in pairs)
    return Counter(box(item) for item, _ in pairs) if is_known else None


def merged_makeup(network: Network, test: Term, yes: Items, no: Items) -> Makeup | None:
    def merged(ones: Pairs, others: Pairs) -> Pairs:
        network.budget.pay(len(ones) + len(others))
        if (known := _constants(ones)) is not None and known == _constants(others):
            return ones
        pairs = zip(ones, others, strict=False)
        differ = (at for at, (a, b) in enumerate(pairs) if a[0] is not b[0] or a[1] is not b[1])
        same = next(differ, min(len(ones), len(others)))
        sides = (ones, test), (others, network.negation(test))
        return ones[:same] + [
            (x, network.both(p, on)) for side, on in sides for x, p in side[same:]
        ]

    if not (yes.makeup or no.makeup):
        return None
    made = Makeup(*map(merged, yes.made_of(), no.made_of()))
    return made if sum(map(len, made)) <= costs.LONGEST_TRACED_LIST else None
