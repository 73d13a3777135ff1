"""Shows a variable as named numbers, called *features*, such as `hp` or `scores[0]`.

A List whose order does not matter to the choice is a *bag*. Its features are counts, such as
`gsCount(row, "Gem")`, since `row[4] == "Gem"` would only hold by accident.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gsruntime.best.dealing import has_unread_cards
from gsruntime.best.games.graph import Array
from gsruntime.odds.dice.unread import Unread, piles_in
from gsruntime.values.kinds import List, Map, Record, Value
from gsruntime.values.plain import as_literal

MOST_FEATURES, _MOST_PARTS = 40, 12


class Feature(NamedTuple):
    """A number for each state, or NaN. If there are `texts`, the number is an index into them."""

    name: str
    values: Array
    texts: tuple[str, ...] = ()

    def shown(self, value: float) -> str:
        return self.texts[int(value)] if self.texts else f"{value:.10g}"


def parts(name: str, value: Value, bags: Collection[str] = ()) -> Iterator[tuple[str, Value]]:
    """Yields the name and value of each number or text in a value. `bags` has names of Lists."""
    inner: list[tuple[str, Value]]
    if isinstance(value, Record):
        inner = [(f"{name}.{field}", each) for field, each in value.fields().items()]
    elif isinstance(value, Map):
        inner = [(f"{name}[{as_literal(key)}]", each) for key, each in value.items.items()]
    elif isinstance(value, List):
        yield f"gsLength({name})", len(value.items)
        if any(type(each) is Unread for each in value.items):
            yield from _deck_parts(name, value, bags)
            return
        if name in bags:
            if all(type(each) is int for each in value.items):
                yield f"gsSum({name})", sum(value.items)
            for item, count in Counter(map(as_literal, value.items)).items():
                yield f"gsCount({name}, {item})", count
            return
        inner = [(f"{name}[{at}]", each) for at, each in enumerate(value.items)]
    else:
        yield from () if value is None else [(name, value)]
        return
    for pair in inner[:_MOST_PARTS]:
        yield from parts(*pair, bags)


def _deck_parts(name: str, deck: List, bags: Collection[str]) -> Iterator[tuple[str, Value]]:
    """Yields the cards that were read, and the count of each kind if no card left unseen."""
    known = {at: each for at, each in enumerate(deck.items) if type(each) is not Unread}
    for at in list(known)[:_MOST_PARTS]:
        yield from parts(f"{name}[{at}]", known[at], bags)
    piles = piles_in(deck.items)
    cards = [*known.values(), *(card for pile in piles for card in pile.cards())]
    if len(cards) == len(deck.items) and not any(map(has_unread_cards, cards)):
        for item, count in Counter(map(as_literal, cards)).items():
            yield f"gsCount({name}, {item})", count


def lengths(name: str, values: Sequence[Value]) -> dict[str, set[Value]]:
    """Returns the name of each List in these values of a variable, with the lengths that it has."""
    found: dict[str, set[Value]] = {}
    for value in values:
        for part, length in parts(name, value):
            if part.startswith("gsLength("):
                found.setdefault(part.removeprefix("gsLength(")[:-1], set()).add(length)
    return found


def features_of(
    name: str, values: Sequence[Value], which: Array, bags: Collection[str] = ()
) -> Iterator[Feature]:
    """Yields the features that vary. `which` has the index of each state's value."""
    found = [dict(parts(name, each, bags)) for each in values]
    for part in list({key: None for each in found for key in each})[:MOST_FEATURES]:
        absent = 0 if part.startswith("gsCount(") else None
        column, texts = [each.get(part, absent) for each in found], dict[str, int]()
        if any(type(each) not in (int, float, type(None)) for each in column):
            column = [
                None if x is None else texts.setdefault(as_literal(x), len(texts)) for x in column
            ]
        if len(set(column)) > 1:
            yield Feature(part, np.array(column, float)[which], tuple(texts))
