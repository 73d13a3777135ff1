"""Decides which cards one statement must draw before it runs, and which may move on unread.

`decks` explains the whole pass.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

from attrs import define, evolve

from gsruntime.language.builtins.builtin import Builtin, Effect, Trait, keeps_items
from gsruntime.language.builtins.collections import insert, part
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    alike,
    applies,
    has_trait,
    loaded,
    read_in,
    reads_target,
    statements_in,
)
from gsruntime.odds.dice import unread
from gsruntime.odds.dice.rolls import tabulator
from gsruntime.odds.passes.demand import WHOLE, ZERO
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.passes.flow import Liveness
from gsruntime.odds.passes.order import IN_ONE_ORDER, SURELY_IN_ONE_ORDER
from gsruntime.values.kinds import ANY, List, Value
from gsruntime.values.source import Span

# The way from a value to a part of it. A step is a record's field, or None for any item.
Path = tuple[int | None, ...]
# The paths within a value that may lead to a List with unread cards.
Decks = frozenset[Path]
Draw = Callable[..., unread.Ways]

NO_DECKS: Decks = frozenset()
A_DECK: Decks = frozenset([()])
# A deck is drawn whole if it is stored deeper than this, so that the analysis ends.
DEEPEST = 3


@define(eq=False, repr=False)
class Reveal(t.Perform):
    """Draws cards in its target. If `is_whole`, the next statement needs a deck's whole order."""

    is_whole: bool


@cache
def _revealing(draw: Draw, steps: int) -> Builtin:
    """Is cached so that equal draws get the same function, and so share their tables."""
    ways = partial(unread.along, draw, steps)
    made = moving(next, table=lambda _, *given: ("cards", ways, given))
    return evolve(made, function=tabulator(made, WHOLE), effect=Effect.ROLLS)


def moving(function: Callable[..., Value], **options: Any) -> Builtin:
    """An operation that reads no field of the cards in its first argument."""
    return op.operation(function, name="deck", fails=False, typed=keeps_items, **options)


class Place(NamedTuple):
    """A variable, or an item or field within it."""

    variable: t.Variable
    steps: tuple[t.Expression, ...]
    path: Path

    def overlaps(self, other: "Place") -> bool:
        pairs = zip(self.path, other.path, strict=False)
        return self.variable is other.variable and all(None in x or x[0] == x[1] for x in pairs)


def place_of(value: t.Expression) -> Place | None:
    if isinstance(value, t.Load):
        return Place(value.variable, (), ())
    if not isinstance(value, t.Field | t.Index) or not (outer := place_of(value.operands[0])):
        return None
    at = value.at if isinstance(value, t.Field) else None
    step = value.operands[1] if at is None else t.literal(at, value.span)
    return Place(outer.variable, (*outer.steps, step), (*outer.path, at))


def _calls(value: t.Expression, function: object) -> bool:
    return isinstance(value, t.Apply) and value.builtin.function is function


def _sorts(value: t.Expression) -> bool:
    return applies(value, IN_ONE_ORDER) or applies(value, SURELY_IN_ONE_ORDER)


def _is_empty_list(value: t.Expression) -> bool:
    if isinstance(value, t.Literal):
        return value.kind is List and not value.value.items
    return applies(value, op.LIST_OF) and not value.operands


class _Dealer(Protocol):
    deals_hands: bool

    def operation(self, function: Callable[..., Value]) -> Builtin: ...
    def reveal(self, reveal: Reveal) -> t.Statement: ...


class _Function(Protocol):
    """What is known of the function that a statement is in. `decks.Rewrite` provides it."""

    decks: dict[t.Variable, Decks]
    borrowed: list[t.Variable]
    live: Liveness

    @property
    def dealer(self) -> _Dealer: ...
    def decks_at(self, place: Place | None) -> Decks: ...


class Reads:
    """Rewrites one statement's operands, in the order in which they are evaluated.

    `before` collects the draws to make first. `gone` has the places whose cards have moved away.
    """

    def __init__(
        self, owner: _Function, statement: t.Statement, rest: t.Block, *, is_discarded: bool = False
    ) -> None:
        self.owner, self.statement, self.rest = owner, statement, rest
        self.before: t.Block = []
        self.gone: list[Place] = []
        # Whether the value in hand is not kept, so that it may be a copy of unread cards.
        self._is_discarded = is_discarded
        # What was evaluated so far and may fail. It must fail before any later part does.
        self._unchecked: list[t.Expression] = []

    def _add(self, statement: t.Statement) -> None:
        if any(may_fail(x) for each in statements_in([statement]) for x in each.operands):
            self.before += [t.Assign(each.span, (), (each,)) for each in self._unchecked]
            self._unchecked = []
        self.before.append(statement)

    def _evaluated(self, value: t.Expression) -> t.Expression:
        self._unchecked += [value] if may_fail(value) else []
        return value

    def reveal(
        self, place: Place, span: Span, draw: Draw = unread.nothing, *more: t.Expression
    ) -> None:
        """Draws the cards on the way to a place, and then what `draw` wants of the value there."""
        variable, steps, path = place
        if not self.owner.decks_at(place):
            draw, more = unread.nothing, ()
        on_the_way = (self.owner.decks_at(place._replace(path=path[:n])) for n in range(len(path)))
        if draw is not unread.nothing or any(() in decks for decks in on_the_way):
            operands = t.load(variable, span), *steps, *more
            builtin = _revealing(draw, len(steps))
            made = Reveal(span, (variable,), operands, builtin, draw is unread.everything)
            self._add(self.owner.dealer.reveal(made))

    def _at(self, value: t.Expression) -> tuple[t.Expression, Place]:
        """Rewrites the indexes on the way to a place."""
        if value.operands:
            outer, _ = self._at(value.operands[0])
            value = evolve(value, operands=(outer, *map(self.whole, value.operands[1:])))
        place = place_of(value)
        assert place
        return value, place

    def _read(self, value: t.Expression, draw: Draw, *more: t.Expression) -> t.Expression:
        value, place = self._at(value)
        self.reveal(place, value.span, draw, *more)
        return self._evaluated(value)

    def shape(self, value: t.Expression) -> t.Expression:
        """For a value of which only the length is read, or which is only evaluated."""
        if place_of(value):
            return self._read(value, unread.nothing)
        outer = self.gone, self._is_discarded
        self.gone, self._is_discarded = [], True
        value, _ = self.moved(value, 0)
        self.gone, self._is_discarded = outer
        return value

    def unordered(self, value: t.Expression, draw: Draw) -> t.Expression:
        if applies(value, op.JOIN):
            return evolve(value, operands=tuple(self.unordered(x, draw) for x in value.operands))
        if _calls(value, part) and self._is_dealt(value):
            deck, place = self._at(value.operands[0])
            operands = self._evaluated(deck), *map(self.whole, value.operands[1:])
            self.reveal(place, value.span, unread.dealt, *operands[1:])
            return self._evaluated(evolve(value, operands=operands))
        if self.owner.decks_at(place_of(value)) != A_DECK:
            return self.whole(value)
        laid_out = self.owner.dealer.operation(unread.in_any_order)
        return t.Apply(value.type, value.span, (self._read(value, draw),), laid_out)

    def _is_dealt(self, hand: t.Expression) -> bool:
        """Whether nothing else reads the cards of this gsSlice in the deck that had them."""
        (deck, _, *end), statement = hand.operands, self.statement
        place = place_of(deck)
        if not (place and self.owner.dealer.deals_hands and self.owner.decks_at(place) == A_DECK):
            return False
        if loaded(statement.operands).count(place.variable) > 1 or isinstance(statement, t.Loop):
            return False
        if statement.blocks or not {*statement.targets}.isdisjoint(loaded([hand])):
            return False
        match self.rest:
            case [t.Assign(targets=[_]) | t.Put() as drop, *_] if _calls(drop.operands[-1], part):
                source, start, *_ = drop.operands[-1].operands
                if (
                    end
                    and alike(start, end[0])
                    and alike(source, deck)
                    and reads_target(deck, drop)
                ):
                    return True
        return not self._is_discarded and self.may_move(deck, place)

    def whole(self, value: t.Expression) -> t.Expression:
        """For a value that must hold no unread cards."""
        if not any(map(self.owner.decks.get, loaded([value]))):
            return self._evaluated(value)
        if place_of(value):
            return self._read(value, unread.everything)
        if isinstance(value, t.Choose | t.Logic):
            return self._evaluated(self._branches(value, self.whole))
        return self._evaluated(evolve(value, operands=(*self._operands(value),)))

    def _operands(self, value: t.Expression) -> Iterator[t.Expression]:
        first, *rest = value.operands
        is_test = isinstance(value, t.Compare) and value.symbol in ("==", "!=")
        if (
            isinstance(value, t.IsSet)
            or (is_test and any(map(_is_empty_list, value.operands)))
            or any(applies(value, each) for each in (op.LENGTH, op.LOOP_PLACES, ZERO))
            or (applies(value, op.TO_INTEGER) and first.kind is List)
            or has_trait(value, Trait.LENGTH)
        ):
            yield from map(self.shape, value.operands)
            return
        if place_of(first) and (_calls(value, part) or has_trait(value, Trait.LOOKS_UP)):
            first, place = self._at(first)
            self._evaluated(first)
            rest = [*map(self.whole, rest)]
            if _calls(value, part):
                self.reveal(place, value.span, unread.sliced, *rest)
            else:
                item = Place(place.variable, (*place.steps, rest[0]), (*place.path, None))
                self.reveal(item, value.span, unread.everything)
            yield from (first, *rest)
            return
        if _sorts(value) or has_trait(value, Trait.BLIND_TO_ORDER):
            draw = unread.counted if has_trait(value, Trait.SEARCHES) else unread.counted_if_alike
            # Floats on one side of a `+` would make a sum depend on the order of the other side.
            may_round = (
                has_trait(value, Trait.SUMS) and value.kind is not int and not place_of(first)
            )
            yield self.whole(first) if may_round else self.unordered(first, draw)
        else:
            yield self.whole(first)
        yield from map(self.whole, rest)

    def _branches(
        self, value: t.Choose | t.Logic, read: Callable[[t.Expression], t.Expression]
    ) -> t.Expression:
        """Rewrites `?:`, `&&` or `||`, so that a part draws only if it is evaluated."""
        made = [self.whole(value.operands[0])]
        for at, operand in enumerate(value.operands[1:]):
            outer = self.before, self._unchecked
            self.before, self._unchecked = [], []
            if isinstance(value, t.Logic):
                test = evolve(value, operands=(*made,)) if at else made[0]
                is_if_true = value.symbol == "&&"
            else:
                test, is_if_true = made[0], not at
            made.append(read(operand))
            draws, (self.before, self._unchecked) = self.before, outer
            if draws:
                blocks = (draws, []) if is_if_true else ([], draws)
                self._add(t.If(value.span, (), (test,), *blocks))
        return evolve(value, operands=(*made,))

    def may_move(self, value: t.Expression, place: Place) -> bool:
        """Whether the place is not read again before it is overwritten."""
        statement, variable = self.statement, place.variable
        if self._is_discarded:
            return True
        if variable in self.owner.borrowed or any(map(place.overlaps, self.gone)):
            return False
        if variable in read_in(x for block in statement.blocks for x in block):
            return False
        if variable not in self.owner.live.after[statement] or isinstance(statement, t.Return):
            return True
        if not isinstance(statement, t.Put) and variable in statement.targets:
            return not statement.blocks
        # After a call, an item or field that was passed by `ref` is put back.
        for each in [statement, *self.rest]:
            is_put = isinstance(each, t.Put)
            if each.blocks or isinstance(each, t.Return | t.Break | t.Continue):
                break
            if each is not statement and variable in loaded(each.operands[is_put:]):
                break
            if is_put and reads_target(value, each):
                return True
            if not {variable, *loaded(place.steps)}.isdisjoint(each.targets):
                if not is_put or each.targets[0] in loaded(place.steps):
                    break
        return False

    def moved(self, value: t.Expression, depth: int) -> tuple[t.Expression, Decks]:
        """For a value that is stored at this depth in a variable. Returns the decks in it too."""
        span, found = value.span, set[Path]()

        def inner(operand: t.Expression, *path: int | None) -> t.Expression:
            operand, decks = self.moved(operand, depth + len(path))
            found.update(path + each for each in decks)
            return operand

        if not any(map(self.owner.decks.get, loaded([value]))):
            return self.whole(value), NO_DECKS
        if place := place_of(value):
            decks = self.owner.decks_at(place)
            if decks and depth + max(map(len, decks)) <= DEEPEST and self.may_move(value, place):
                self.gone.append(place)
                return self.shape(value), decks
            return self.whole(value), NO_DECKS
        first, *rest = value.operands
        source = place_of(first)
        stays = bool(source and not self.may_move(first, source))
        if isinstance(value, t.Choose):
            value = self._branches(value, inner)
        elif applies(value, op.JOIN) and first.kind is rest[0].kind is List:
            top, is_top_unread = inner(first), bool(found)
            found, above = set(), found
            operands = top, inner(rest[0])
            value = t.Apply(
                value.type,
                span,
                operands,
                self.owner.dealer.operation(unread.stacked) if is_top_unread and found else op.JOIN,
            )
            found |= above
        elif applies(value, op.JOIN):
            # A List's items are added, and any other value is added as one item.
            sides = (
                self.whole(x) if x.kind is ANY else inner(x, *[None] * (x.kind is not List))
                for x in value.operands
            )
            value = evolve(value, operands=(*sides,))
        elif applies(value, op.RECORD_OF):
            value = evolve(value, operands=(first, *(inner(x, at) for at, x in enumerate(rest))))
        elif applies(value, op.LIST_OF) or applies(value, op.MAP_OF):
            value = evolve(value, operands=tuple(inner(x, None) for x in value.operands))
        elif stays or not isinstance(value, t.Apply):
            return self.whole(value), NO_DECKS
        elif value.builtin.name in (op.CONVERT.name, op.CONVERT_ADDITION.name, op.EXACTLY.name):
            if self.owner.decks_at(source) != A_DECK or first.kind not in (List, ANY):
                return self.whole(value), NO_DECKS
            convert = value.builtin.function
            self._read(first, partial(unread.convertible, convert), *rest)
            lazily = evolve(
                self.owner.dealer.operation(partial(unread.converted, convert)),
                fails=True,
                typed=None,
            )
            value = t.Apply(value.type, span, (inner(first), *rest), lazily)
        elif _only_rearranges(value):
            value = evolve(value, operands=(inner(first), *map(self.whole, rest)))
        else:
            return self.whole(value), NO_DECKS
        return self._evaluated(value), frozenset(found)


def _only_rearranges(value: t.Apply) -> bool:
    passes_on = value.builtin in (op.EXPECT, op.LOOP_ITEMS) or _calls(value, insert)
    return passes_on or (has_trait(value, Trait.REARRANGES) and not _sorts(value))
