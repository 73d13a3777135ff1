"""What stands for a list, map, record or card whose parts depend on rolls.

A list has a guard for each item that says whether it is there, so a list of unknown length is
still a row of separate items. A shuffled list holds `Card`s, which are drawn only when used.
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
    """What a list holds, in no order: all of `had` but what was `taken`."""

    had: Pairs
    taken: Pairs


class Items(Symbolic):
    """`unordered` has the same items in some other order, where that is simpler.

    In a `packed` list no item is there without those before it, so each has a known index.
    What is left of a deck has a `makeup`, so that it can be counted without being drawn.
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
        # How many items at the start are there on every path.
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
    """A list whose order has been lost. Whatever would show it is `NotApplicable`."""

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

    A key is there where its count of `writes` is not 0. If it is `zeroed`, the parts are Integers
    and are 0 where their keys are not there.
    """

    __slots__ = ("parts", "writes", "zeroed")

    def __init__(self, parts: dict[str, Traced], writes: dict[str, Traced], zeroed: bool) -> None:
        self.parts, self.writes, self.zeroed = parts, writes, zeroed


class LostText(Node):
    """A String of which nothing else is known."""

    __slots__ = ()


class Deck(NamedTuple):
    """One shuffle: how many copies it has of each value."""

    number: int
    copies: dict[Any, Term]


class Branch(NamedTuple):
    """A test, and the same within the guard that it was made under."""

    test: Term
    whole: Term


class View(Node):
    """A card as it is drawn under one guard."""

    __slots__ = ("card",)
    card: "Card"


class Lazy(Symbolic):
    """It will be one of `faces`, once it is used."""

    __slots__ = ("faces",)
    faces: Collection[Any]


class Card(Lazy):
    """It exists where all that it `needs` holds. Where it is `replaced`, another stands for it."""

    __slots__ = ("deck", "is_behind_a_cursor", "needs", "replaced", "views")

    def __init__(self, deck: Deck, *needs: Term) -> None:
        self.deck, self.faces, self.needs = deck, deck.copies, needs
        self.views, self.replaced = list[View](), list[Term]()
        self.is_behind_a_cursor = False

    def uses(self) -> list[Term]:
        return [*(view.guard for view in self.views), *self.replaced]


class Either(Lazy):
    """One of two cards. `drawn` has its value under each guard that it was used under."""

    __slots__ = ("drawn", "no", "test", "yes")

    def __init__(self, test: Term, yes: Lazy, no: Lazy) -> None:
        self.test, self.yes, self.no = test, yes, no
        self.faces = dict.fromkeys([*yes.faces, *no.faces])
        self.drawn: dict[Term, Traced] = {}


# MERGED Draws the cards that the script uses, and keeps the rest of a deck a plain row of cards.
# MERGED
# MERGED Cards of one shuffle that nobody has looked at can be swapped without changing any chance. So when
# MERGED paths have taken different numbers off a deck, what is left on each is replaced by one row of new
# MERGED cards, and the next card is the same one on all of them. That is sound only if, on each path, a
# MERGED card is either looked at or replaced once. Where the guards do not show it, a check is added.


def view_of(network: Network, card: Card, guard: Term) -> Term:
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
    """The last row of cards of one deck that are not looked at under this guard."""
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
    """For each place that a list of this length may have, whether it has it."""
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
