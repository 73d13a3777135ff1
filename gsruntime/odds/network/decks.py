"""Deals the cards of a shuffle that the script looks at, and no others.

All orders are equally likely, so cards may be drawn in whatever order they are needed, each from
what the earlier ones left. A card that no path reads is never drawn. Cards that nothing in the
network can tell apart are one *kind*. A hand that only folds read is dealt as a count of each kind,
one kind at a time.

`deal_by_suit` is for one hand from a deck whose cards have two independent sides, such as rank and
suit. ("Rank" is whichever side has more values.) It deals a count of each rank first, and works out
everything that depends on ranks alone. Ranks that come in the same suits are interchangeable after
that, so only the hand's shape is kept, such as a pair and three single cards. The suits are then
dealt for that shape. If one card's suit is also read on its own, that card is picked from the hand
afterwards, which is the same by symmetry.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial, reduce
from math import comb
from operator import itemgetter
from typing import Any

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.network.nodes import (
    NOTHING,
    Chances,
    Mapped,
    Node,
    NotApplicable,
    Term,
    implies,
)
from gsruntime.odds.network.pools import Folds, Usage, become, is_ignored, kinds_of_face, usage_of
from gsruntime.odds.network.shapes import Card, Deck, View
from gsruntime.odds.network.sums import Fold

# How many cards of each kind are left.
Left = tuple[int, ...]
# Cards that folds treat alike, with their usage; or None, with the views of a single card.
Hand = tuple[Usage | None, list[View]]
_FIRST, _SECOND, _THIRD = itemgetter(0), itemgetter(1), itemgetter(2)


def deal_deck(folds: Folds, deck: Deck, views: Sequence[View]) -> None:
    network, faces = folds.network, list(deck.copies)
    kinds = _kinds(folds, views, len(faces))
    left: Term = network.apply(
        lambda *copies: tuple(sum(_count(copies[face]) for face in kind) for kind in kinds),
        *deck.copies.values(),
        support=(),
    )
    groups = _together(_hands(folds, views))
    for number, hands in enumerate(groups, 1):
        later = [x.guard for group in groups[number:] for _, others in group for x in others]
        usage, hand = hands[0]
        if usage:
            left = _deal_hands(folds, hands, kinds, left, is_last=not later)
            continue
        guard = hand[0].guard
        if hand[1:]:
            # A later view's guard may depend on this card, so it is drawn wherever it exists.
            guard = reduce(network.both, hand[0].card.needs, 1)
        forgets = all(implies(other, guard) for other in later)
        shown = [faces[kind[0]] for kind in kinds]
        drawn = network.draw(
            lambda on, x, forgets=forgets, shown=shown: _one_card(
                network.budget, on, x, shown, forgets
            ),
            [guard, left],
            None,
        )
        for view in hand:
            card = network.apply(_FIRST, drawn)
            become(view, card if view.guard is guard else network.select(view.guard, card, NOTHING))
        left = network.apply(_SECOND, drawn)


def _count(copies: Any) -> int:
    return 0 if copies is NOTHING else int(copies)


def _kinds(folds: Folds, views: Sequence[View], faces: int) -> list[list[int]]:
    columns: set[Sequence[Any]] = set()
    for view in views:
        for user in folds.users[view]:
            columns.add(user.values[:faces] if isinstance(user, Mapped) else range(faces))
        if not folds.users[view] or view in folds.roots:
            columns.add(range(faces))
    kinds: dict[tuple[Any, ...], list[int]] = {}
    for face, seen in enumerate(zip(*columns, strict=True)):
        kinds.setdefault(seen, []).append(face)
    return list(kinds.values())


def _hands(folds: Folds, views: Sequence[View]) -> list[Hand]:
    """Groups the views into hands, in an order in which they can be drawn."""
    by_card: dict[Card, list[View]] = {}
    for view in views:
        by_card.setdefault(view.card, []).append(view)
    hands: dict[object, Hand] = {}
    for card, seen in by_card.items():
        usage = None if seen[1:] else folds.usage(seen[0])
        hands.setdefault(usage or card, (usage, []))[1].extend(seen)
    found = [(usage if hand[1:] else None, hand) for usage, hand in hands.values()]
    return sorted(found, key=lambda each: each[1][-1 if each[0] else 0].id)


def _one_card(
    budget: Budget, on: object, left: Left, shown: Sequence[Any], forgets: bool
) -> Chances:
    if on == 1 and left and not any(left):
        raise NotApplicable
    if on != 1 or not left:
        return {(NOTHING, () if forgets else left): 1}, 1
    budget.check_room(len(left) ** 2 // costs.CELLS_PER_STATE)
    after = ((*left[:at], n - 1, *left[at + 1 :]) for at, n in enumerate(left))
    return {(x, rest): n for x, rest, n in zip(shown, after, left, strict=True) if n}, sum(left)


def _together(hands: list[Hand]) -> list[list[Hand]]:
    """Groups consecutive hands whose sizes do not depend on each other's cards."""
    groups: list[list[Hand]] = []
    for usage, views in hands:
        first = groups[-1][0] if groups else None
        if usage and first and first[0]:
            start = min(view.id for _, others in groups[-1] for view in others)
            if all(not isinstance(x.guard, Node) or x.guard.id < start for x in views):
                groups[-1].append((usage, views))
                continue
        groups.append([(usage, views)])
    return groups


def _deal_hands(
    folds: Folds, hands: list[Hand], kinds: list[list[int]], left: Term, *, is_last: bool
) -> Term:
    """Deals each kind to all the hands before the next kind, so few counts are held at once."""
    network, usages = folds.network, [usage or () for usage, _ in hands]
    wanted = [folds.number_drawn(hand) for _, hand in hands]
    place = {face: at for at, kind in enumerate(kinds_of_face(sum(usages, ()))) for face in kind}
    order = sorted(range(len(kinds)), key=lambda at: place[kinds[at][0]])
    folds.replaced.update(view for _, hand in hands for view in hand)
    for number, at in enumerate(order):
        if is_last and all(is_ignored(usage, kinds[at][0]) for usage in usages):
            break
        for seat, (_, hand) in enumerate(hands):
            forgets = is_last and seat == len(hands) - 1
            chances = partial(_of_a_kind, network.budget, at, order[number + 1 :], forgets)
            dealt = network.draw(chances, [left, *wanted[: seat + 1]], None)
            folds.deal(hand, usages[seat], kinds[at][0], network.apply(_FIRST, dealt))
            wanted[seat], left = network.apply(_SECOND, dealt), network.apply(_THIRD, dealt)
    return left


def _of_a_kind(
    budget: Budget, at: int, later: list[int], forgets: bool, cards: Left, *wanted: int
) -> Chances:
    """Returns the chances of how many cards of kind `at` go to the last hand in `wanted`.

    `wanted` has the number of cards that each hand still needs. The earlier hands have had their
    share of this kind, so enough cards of the `later` kinds must be left for them.
    """
    if not cards:
        return {(0, 0, cards): 1}, 1
    *earlier, n = wanted
    budget.pay(n + 1)
    copies, rest = cards[at], sum(cards[other] for other in later) - sum(earlier)
    if n > copies + rest:
        raise NotApplicable
    ways = {}
    for k in range(max(0, n - rest), min(n, copies) + 1):
        after = (*cards[:at], 0 if forgets else copies - k, *cards[at + 1 :])
        ways[k, n - k, after] = comb(copies, k) * comb(rest, n - k)
    return ways, comb(copies + rest, n)


# The value that one reader gets from each face of the deck.
Column = Sequence[Any]


def deal_by_suit(folds: Folds, deck: Deck, hand: Sequence[View]) -> bool:
    """Deals the hand by rank and then by suit. Returns False if that does not apply."""
    faces, copies = list(deck.copies), list(deck.copies.values())
    if not folds.by_faces or len({view.card for view in hand}) != len(hand) or not hand[1:]:
        return False
    if any(isinstance(x, Node) for x in (*copies, *(view.guard for view in hand))):
        return False
    usage, *others = (_in_folds(folds, view) for view in hand)
    if not usage or any(other != usage for other in others):
        return False
    folds.network.budget.pay(len(usage) ** 2 * len(faces) // costs.ITEMS_PER_STATE)
    by_rank = _largest_side(usage)
    by_suit = tuple(each for each in usage if each not in by_rank)
    alone = {view: seen for view in hand if (seen := _on_its_own(folds, view))}
    shown = _first_alike([column for seen in alone.values() for column in seen], len(faces))
    suit_of = _first_alike([*(column for _, column in by_suit), shown], len(faces))
    ranks: dict[int, Counter[int]] = {}
    for face, rank in enumerate(_first_alike([column for _, column in by_rank], len(faces))):
        ranks.setdefault(rank, Counter())[suit_of[face]] += copies[face]
    alike: dict[tuple[tuple[int, int], ...], list[int]] = {}
    for rank, suits in ranks.items():
        alike.setdefault(tuple(sorted(suits.items())), []).append(rank)
    if not 1 < len(set(suit_of)) <= len(ranks) or 2 * len(alike) > len(ranks):
        return False

    network = folds.network
    counts = _deal_ranks(folds, hand, by_rank, {x: suits.total() for x, suits in ranks.items()})
    shapes: Term = ((),) * len(alike)
    for rank, count in counts.items():
        group = next(at for at, members in enumerate(alike.values()) if rank in members)
        shapes = network.apply(_with_count, shapes, group, count, support=())
    held: Term = ()
    for group, (suits_held, members) in enumerate(alike.items()):
        for at in range(min(len(members), len(hand))):
            chances = partial(_suits, network.budget, [n for _, n in suits_held], group, at)
            dealt = network.draw(chances, [shapes], None)
            for place, (suit, _) in enumerate(suits_held):
                count = network.apply(itemgetter(place), dealt)
                folds.deal(hand, by_suit, suit, count)
                if alone:
                    held = network.apply(_with_cards, held, shown[suit], count, support=())
    for view in alone:
        picked = network.draw(_picked, [held], None)
        become(view, picked, lambda x: faces[x[0]])
        held = network.apply(itemgetter(1), picked)
    return True


def _in_folds(folds: Folds, view: View) -> Usage | None:
    users = {view: [x for x in folds.users[view] if isinstance(x, Fold | Mapped)]}
    mapped = (x for x in users[view] if isinstance(x, Mapped))
    others = {x: [user for user in folds.users[x] if isinstance(user, Fold)] for x in mapped}
    return usage_of(view, {**users, **others})  # type: ignore[dict-item]


def _on_its_own(folds: Folds, view: View) -> list[Column]:
    """Returns what the card's readers other than folds get from each face."""
    seen: list[Column] = []
    for node in (view, *(x for x in folds.users[view] if isinstance(x, Mapped))):
        if node in folds.roots or not all(isinstance(x, Fold | Mapped) for x in folds.users[node]):
            seen.append(node.values if isinstance(node, Mapped) else range(len(view.support or ())))
    return seen


def _first_alike(columns: Sequence[Column], faces: int) -> list[int]:
    """Maps each face to the first face that has the same value in all these columns."""
    first: dict[tuple[Any, ...], int] = {}
    return [first.setdefault(tuple(x[face] for x in columns), face) for face in range(faces)]


def _largest_side(usage: Usage) -> Usage:
    """Groups the folds by the side of the card that they read, and returns the ranks' group.

    A fold belongs to a side if it tells apart at most one more value than that side does.
    """
    sides: list[tuple[list[int], Usage]] = []
    for each in sorted(usage, key=lambda each: -len(set(each[1]))):
        column = each[1]
        for at, (values, members) in enumerate(sides):
            finer = _first_alike([values, column], len(column))
            if len(set(finer)) <= len(set(values)) + 1:
                sides[at] = finer, (*members, each)
                break
        else:
            sides.append((_first_alike([column], len(column)), (each,)))
    return max(sides, key=lambda side: len(set(side[0])))[1]


def _deal_ranks(
    folds: Folds, hand: Sequence[View], usage: Usage, copies: dict[int, int]
) -> dict[int, Term]:
    network, rest, counts = folds.network, sum(copies.values()), {}
    wanted: Term = len(hand)
    for rank, mine in copies.items():
        rest -= mine
        dealt = network.draw(partial(_split, mine, rest), [wanted], None)
        counts[rank], wanted = (network.apply(itemgetter(at), dealt) for at in (0, 1))
        folds.deal(hand, usage, rank, counts[rank])
    return counts


def _split(mine: int, rest: int, n: int) -> Chances:
    taken = range(max(0, n - rest), min(n, mine) + 1)
    return {(k, n - k): comb(mine, k) * comb(rest, n - k) for k in taken}, comb(mine + rest, n)


def _with_count(shapes: tuple[tuple[int, ...], ...], group: int, count: int) -> Any:
    if not count:
        return shapes
    return (*shapes[:group], tuple(sorted((*shapes[group], count))), *shapes[group + 1 :])


def _suits(
    budget: Budget, copies: list[int], group: int, at: int, shapes: Sequence[Sequence[int]]
) -> Chances:
    """Returns the chances of how many of each suit there are among the cards of one rank."""
    count = shapes[group][at] if at < len(shapes[group]) else 0
    ways: dict[tuple[int, ...], int] = {(): 1}
    rest = sum(copies)
    for mine in copies:
        rest -= mine
        budget.pay(len(ways) * (count + 1))
        ways = {
            (*so_far, k): weight * comb(mine, k)
            for so_far, weight in ways.items()
            for k, _ in _split(mine, rest, count - sum(so_far))[0]
        }
    return ways, comb(sum(copies), count)


def _with_cards(held: tuple[int, ...], face: int, count: int) -> tuple[int, ...]:
    return tuple(sorted(held + (face,) * count))


def _picked(held: tuple[int, ...]) -> Chances:
    places = {face: held.index(face) for face in held}
    ways = {(x, held[:at] + held[at + 1 :]): held.count(x) for x, at in places.items()}
    return ways, len(held)
