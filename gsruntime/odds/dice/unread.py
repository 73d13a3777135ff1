"""Shuffled Lists whose cards are drawn only when they are read. `passes.decks` decides when.

Such a List is an ordinary List in which some positions hold an `Unread` marker. The positions that
hold the same marker hold different cards from that marker's pile, and every way to deal them is
equally likely. There may be fewer positions than cards, so a card can be thrown away unseen.

The functions that draw return `Ways`: the weight of each value that their argument may become.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import count
from math import comb
from typing import Any
from weakref import WeakValueDictionary

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.tables import box, unbox
from gsruntime.values.containers import join, new_list
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Container, List, Map, Value, depth_of, size_of
from gsruntime.values.limits import Meter

Ways = dict[Value, int]


class Unread:
    """A pile: the copies of each boxed card. The `tag` tells apart the piles within one List."""

    def __init__(self, copies: dict[Value, int], tag: int) -> None:
        self.copies, self.tag, self.size = copies, tag, sum(copies.values())

    def __str__(self) -> str:
        # This gives a marker no size, for the limit on the size of values.
        return ""

    def cards(self) -> list[Value]:
        return [unbox(card) for card, copies in self.copies.items() for _ in range(copies)]

    @cached_property
    def draws(self) -> list[tuple[Value, int, Value]]:
        """Each card that may be drawn, its weight, and the pile that is then left."""
        found, pairs = [], frozenset(self.copies.items())
        for card, number in self.copies.items():
            # Copying a dict or a set hashes nothing again, and a record is slow to hash.
            copies, left = self.copies.copy(), pairs - {(card, number)}
            if number > 1:
                copies[card], left = number - 1, left | {(card, number - 1)}
            else:
                del copies[card]
            found.append((unbox(card), number, _interned(copies, left, self.tag)))
        return found


# Equal piles are one object, so that Lists of markers are quick to hash and compare.
_PILES: WeakValueDictionary[object, Unread] = WeakValueDictionary()


def _interned(copies: dict[Value, int], pairs: frozenset[Value], tag: int) -> Value:
    if len(copies) < 2:
        return unbox(next(iter(copies), 0))
    return _PILES.get((pairs, tag)) or _PILES.setdefault((pairs, tag), Unread(copies, tag))


def _pile(copies: Mapping[Value, int], tag: int) -> Value:
    """The marker for these cards. If they are all alike, it is the card itself."""
    copies = {card: number for card, number in copies.items() if number}
    return _interned(copies, frozenset(copies.items()), tag)


def piles_in(items: Iterable[Value]) -> Counter[Unread]:
    """How many positions each pile has."""
    return Counter([each for each in items if type(each) is Unread])


def _swapped(meter: Meter, deck: List, piles: Mapping[Unread, Value]) -> List:
    return new_list(meter, [piles.get(x, x) if type(x) is Unread else x for x in deck.items])


def shuffled(meter: Meter, cards: List) -> List:
    meter.pay(len(cards.items))
    return new_list(meter, [_pile(Counter(map(box, cards.items)), 0)] * len(cards.items))


def in_any_order(meter: Meter, deck: Value) -> Value:
    """The deck with its piles laid out in some order. It must have been `counted`."""
    if type(deck) is not List:
        return deck
    cards = {pile: iter(pile.cards()) for pile in piles_in(deck.items)}
    return new_list(meter, [next(cards[x]) if type(x) is Unread else x for x in deck.items])


def stacked(meter: Meter, top: Value, bottom: Value) -> List:
    """`top + bottom`, where the piles of one must not be taken for those of the other."""
    if type(top) is type(bottom) is List:
        used = {pile.tag for pile in piles_in(top.items)}
        free = (tag for tag in count() if tag not in used)
        piles = {pile: _pile(pile.copies, next(free)) for pile in piles_in(bottom.items)}
        bottom = _swapped(meter, bottom, piles)
    return join(meter, top, bottom)


def converted(convert: Callable[..., Value], meter: Meter, deck: Value, *to: Value) -> Value:
    """Converts a deck to a declared type, such as `List<Float>`, and leaves its cards unread."""
    if type(deck) is not List or not (piles := piles_in(deck.items)):
        return convert(meter, deck, *to)

    def each(cards: list[Value]) -> Any:
        return convert(meter, new_list(meter, cards), *to).items

    known = iter(each([x for x in deck.items if type(x) is not Unread]))
    made = {pile: _pile(Counter(map(box, each(pile.cards()))), pile.tag) for pile in piles}
    return new_list(meter, [made[x] if type(x) is Unread else next(known) for x in deck.items])


def _make_room(budget: Meter, values: int, like: Container) -> None:
    budget.pay(values * (2 + len(like.items) // costs.CHEAP_ITEMS_PER_STEP))
    if isinstance(budget, Budget):
        budget.check_room(values * (1 + len(like.items) // costs.ITEMS_PER_STATE))


def _places(whole: Container) -> Collection[Value]:
    return whole.items if type(whole) is Map else range(len(whole.items))


def _with_item(whole: Container, at: Value, item: Value) -> Container:
    made = whole.copy()
    made.size += size_of(item) - size_of(made.items[at])
    made.items[at], made.depth = item, max(made.depth, depth_of(item) + 1)
    return made


def replaced(whole: Value, item: Value, *path: Value) -> Value:
    """A copy with this item at the end of a path that is known to exist."""
    if not path:
        return item
    at = str(path[0]) if type(whole) is Map else path[0]
    return _with_item(whole, at, replaced(whole.items[at], item, *path[1:]))


def _turned_up(budget: Meter, deck: List, at: int, cards_left: int) -> Iterable[tuple[List, int]]:
    if type(pile := deck.items[at]) is not Unread:
        # Earlier draws left only one kind of card.
        yield deck, cards_left
        return
    for card, weight, rest in pile.draws:
        items = [rest if each is pile else each for each in deck.items]
        items[at] = card
        if type(rest) is Unread:
            yield (
                List(items, deck.size + size_of(card), max(deck.depth, depth_of(card) + 1)),
                weight,
            )
        else:
            yield new_list(budget, items), weight


def _drawn(budget: Meter, whole: Value, places: Iterable[Value]) -> Ways:
    """Draws the cards in these places of a container, and all the cards within them."""
    ways: Ways = {whole: 1}
    taken = Counter[Unread]()
    for at in places:
        if type(item := whole.items[at]) is Unread:
            _make_room(budget, len(ways) * len(item.copies), whole)
            budget.pay(len(ways) * len(item.copies) ** 2 // 4)
            left = item.size - taken[item]
            taken[item] += 1
            ways = {y: w * v for x, w in ways.items() for y, v in _turned_up(budget, x, at, left)}
        elif isinstance(item, Container) and item not in (inner := everything(budget, item)):
            _make_room(budget, len(ways) * len(inner), whole)
            ways = {_with_item(x, at, y): w * v for x, w in ways.items() for y, v in inner.items()}
    return ways


def nothing(_: Meter, value: Value) -> Ways:
    return {value: 1}


def everything(budget: Meter, value: Value) -> Ways:
    budget.pay_items(len(value.items))
    return _drawn(budget, value, _places(value))


def _slice(deck: Value, start: Value, end: Value) -> range:
    if type(deck) is not List or type(start) is not int or not isinstance(end, int | None):
        return range(0)
    return range(len(deck.items))[max(start, 0) : end and max(end, 0)]


def sliced(budget: Meter, deck: Value, start: Value, end: Value = None) -> Ways:
    """Draws the cards that gsSlice takes."""
    return _drawn(budget, deck, _slice(deck, start, end))


def _hands(
    budget: Meter, pile: Unread, size: int, like: List
) -> Iterator[tuple[Counter[Value], int]]:
    """Each set of so many cards from the pile, with its weight."""
    hands: dict[tuple[int, ...], int] = {(): 1}
    later = pile.size
    for copies in pile.copies.values():
        later -= copies
        _make_room(budget, len(hands) * (1 + copies // 4), like)
        hands = {
            (*hand, n): weight * comb(copies, n)
            for hand, weight in hands.items()
            for n in range(copies + 1)
            if 0 <= size - sum(hand) - n <= later
        }
    budget.pay(len(hands) * (len(pile.copies) + len(like.items)))
    return ((Counter(dict(zip(pile.copies, x, strict=True))), w) for x, w in hands.items())


def counted(budget: Meter, deck: Value) -> Ways:
    """Draws which cards are in the deck, but not their order, if some were thrown away unseen."""
    ways: Ways = {deck: 1}
    for pile, size in piles_in(deck.items).items() if type(deck) is List else ():
        if size < pile.size:
            ways = {
                _swapped(budget, way, {pile: _pile(hand, pile.tag)}): weight * more
                for way, weight in ways.items()
                for hand, more in _hands(budget, pile, size, deck)
            }
    return ways


def _is_uniform(deck: Value) -> bool:
    """Whether the order of the cards can change no sum, no tie in a sort, and no error."""
    items = deck.items if type(deck) is List else ()
    kinds = {type(card) for pile in piles_in(items) for card in pile.cards()}
    kinds |= set(map(type, items)) - {Unread}
    return len(kinds) == 1 and float not in kinds


def counted_if_alike(budget: Meter, deck: Value) -> Ways:
    return (counted if _is_uniform(deck) else everything)(budget, deck)


def dealt(budget: Meter, deck: Value, start: Value, end: Value = None) -> Ways:
    """Like `sliced`, for cards whose order is never read. They are laid out in just one order."""
    taken = _slice(deck, start, end)
    if not _is_uniform(deck) or len(piles := piles_in(deck.items[at] for at in taken)) != 1:
        return _drawn(budget, deck, taken)
    ((pile, size),), ways = piles.items(), {}
    for hand, weight in _hands(budget, pile, size, deck):
        cards, rest = hand.elements(), _pile(Counter(pile.copies) - hand, pile.tag)
        places = enumerate(deck.items)
        items = [x if x is not pile else next(cards) if at in taken else rest for at, x in places]
        ways[new_list(budget, items)] = weight
    return ways


def convertible(convert: Callable[..., Value], budget: Meter, deck: Value, *to: Value) -> Ways:
    """Draws everything if a card cannot be converted, since the error names its position."""
    try:
        converted(convert, budget, deck, *to)
    except Fault:
        return everything(budget, deck)
    return {deck: 1}


def along(
    draw: Callable[..., Ways], steps: int, budget: Meter, whole: Value, *given: Value
) -> Ways:
    """`given` is a path of so many `steps` into the value, and then more arguments for `draw`.

    The path may be wrong. Nothing is drawn then, and the script fails when it follows the path.
    """
    if not isinstance(whole, Container):
        return {box(whole): 1}
    if not steps:
        return draw(budget, whole, *given)
    at = str(given[0]) if type(whole) is Map else given[0]
    if at not in _places(whole) or type(at) is float:
        return {whole: 1}
    if type(item := whole.items[at]) is Unread:
        return _drawn(budget, whole, [at])
    inner = along(draw, steps - 1, budget, item, *given[1:])
    return {_with_item(whole, at, unbox(x)): weight for x, weight in inner.items()}
