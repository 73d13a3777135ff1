"""Replays a live run with its decks as the solver saw them, so that a policy can find its state.

The real shuffle is still made, since it is in the run's journal. Each unread position then holds a
`FaceDown`, which has both the solver's marker and the real card. Every operation on such a value is
done twice, on the markers and on the real cards, and the two results are put together again.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from attrs import evolve, frozen

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.odds.dice import unread
from gsruntime.odds.passes.deck_reads import Reveal
from gsruntime.odds.passes.decks import Dealer
from gsruntime.odds.tables import box, unbox
from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.kinds import Container, Map, Record, Value
from gsruntime.values.limits import Meter


@frozen(eq=False)
class FaceDown:
    pile: unread.Unread
    card: Value

    def __str__(self) -> str:
        return ""


def _items(value: Container) -> Iterable[Value]:
    items: Iterable[Value] = value.items.values() if type(value) is Map else value.items
    return items


def has_unread_cards(value: Value) -> bool:
    """Whether one of the solver's values holds a marker, at any depth."""
    if isinstance(value, Container):
        return any(map(has_unread_cards, _items(value)))
    return type(value) is unread.Unread


def _mapped(change: Callable[..., Value], meter: Meter, value: Value, *alike: Value) -> Value:
    """Changes each innermost item of a value, given also the same item of each value `alike`."""
    if not isinstance(value, Container):
        return change(value, *alike)
    items = [_mapped(change, meter, *x) for x in zip(*map(_items, (value, *alike)), strict=True)]
    if type(value) is Map:
        return new_map(meter, dict(zip(value.items, items, strict=True)))
    return (
        record_of(meter, value.layout, *items) if type(value) is Record else new_list(meter, items)
    )


# A value with the solver's markers, the same value with the real cards, and the two put together.
as_solved = partial(_mapped, lambda x: x.pile if type(x) is FaceDown else x)
_as_dealt = partial(_mapped, lambda x: x.card if type(x) is FaceDown else x)
_paired = partial(_mapped, lambda x, card: FaceDown(x, card) if type(x) is unread.Unread else card)


def _fits(solved: Value, dealt: Value) -> bool:
    if not isinstance(solved, Container):
        return bool(box(solved) == box(dealt))
    if type(dealt) is not type(solved) or len(dealt.items) != len(solved.items):
        return False
    pairs = list(zip(_items(solved), _items(dealt), strict=True))
    hidden = Counter((x, box(card)) for x, card in pairs if type(x) is unread.Unread)
    return all(n <= pile.copies.get(card, 0) for (pile, card), n in hidden.items()) and all(
        _fits(x, card) for x, card in pairs if type(x) is not unread.Unread
    )


def _on_both(function: Callable[..., Value], meter: Meter, *given: Value) -> Value:
    dealt = function(meter, *(_as_dealt(meter, x) for x in given))
    if function is unread.in_any_order:
        return dealt
    return _paired(meter, function(meter, *(as_solved(meter, x) for x in given)), dealt)


def _turned_down(meter: Meter, cards: Value) -> Value:
    return _paired(meter, unread.shuffled(meter, cards), cards)


def _turned_up(declared: Any, meter: Meter, value: Value, *more: Value) -> Value:
    _, ways_of, given = declared(meter, as_solved(meter, value), *more)
    dealt = _as_dealt(meter, value)
    return _paired(
        meter, next(x for x in map(unbox, ways_of(meter, *given)) if _fits(x, dealt)), dealt
    )


class ReplayingDealer(Dealer):
    """Rewrites a program with the same variables as `Dealer` does, but rolls nothing new."""

    def operation(self, function: Callable[..., Value]) -> Builtin:
        return super().operation(partial(_on_both, function))

    def shuffle(self, shuffle: t.Statement) -> t.Block:
        deck = t.load(shuffle.targets[0], shuffle.span)
        hidden = t.Apply(deck.type, deck.span, (deck,), op.operation(_turned_down))
        return [evolve(shuffle), t.assign(deck.variable, hidden)]

    def reveal(self, reveal: Reveal) -> t.Statement:
        (target,) = reveal.targets
        builtin = op.operation(partial(_turned_up, reveal.builtin.table), name="deck", fails=False)
        return t.assign(target, t.Apply(target.type, reveal.span, reveal.operands, builtin))
