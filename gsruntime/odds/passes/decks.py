"""Leaves a shuffled List unread, and draws each card just before the script reads it.

A shuffle becomes a List of markers (see `dice.unread`). This pass finds the variables that may hold
markers, and puts a `Reveal` before each statement that reads one. The `Reveal` draws what the
statement needs, and stores the result back in the variable. A use that is not understood here
draws everything, which is always right.

A marker must never be copied, or the two copies would be drawn separately. So unread cards only
*move*: to another variable, into a call or out of one, and only if the place that they leave is not
read again. A function that merely looks at a deck *borrows* it, and hands it back with the cards
that it drew. Each function is rewritten once for each way in which it is given decks.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from attrs import define, evolve

from gsruntime.language.builtins.builtin import Builtin, Effect, Trait, keeps_items
from gsruntime.language.builtins.collections import insert, part
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    alike,
    applies,
    assigned_in,
    copied,
    has_trait,
    loaded,
    read_in,
    reads_target,
    statements_in,
)
from gsruntime.odds import costs
from gsruntime.odds.dice import unread
from gsruntime.odds.dice.rolls import tabulator
from gsruntime.odds.passes.dead_code import Attempt
from gsruntime.odds.passes.demand import WHOLE, ZERO, read_along
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.passes.flow import Liveness
from gsruntime.odds.passes.loops import Cyclic, accumulators_of
from gsruntime.odds.passes.order import IN_ONE_ORDER, SURELY_IN_ONE_ORDER
from gsruntime.odds.passes.past_cards import forget_past_cards
from gsruntime.odds.passes.regions import indexed_loop
from gsruntime.odds.rewrites import reached
from gsruntime.values.kinds import ANY, List, Map, Record, Value
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span

# The way from a value to a part of it. A step is a record's field, or None for any item.
Path = tuple[int | None, ...]
# The paths within a value that may lead to a List with unread cards.
Decks = frozenset[Path]
Draw = Callable[..., unread.Ways]

_NO_DECKS: Decks = frozenset()
_A_DECK: Decks = frozenset([()])
# A deck is drawn whole if it is stored deeper than this, so that the analysis ends.
_DEEPEST = 3

_REPLACED = op.operation(unread.replaced, metered=False, fails=False)


@define(eq=False, repr=False)
class Reveal(t.Perform):
    """Draws cards in its target. If `is_whole`, the next statement needs a deck's whole order."""

    is_whole: bool


@cache
def _revealing(draw: Draw, steps: int) -> Builtin:
    """Is cached so that equal draws get the same function, and so share their tables."""
    ways = partial(unread.along, draw, steps)
    made = _moving(next, table=lambda _, *given: ("cards", ways, given))
    return evolve(made, function=tabulator(made, WHOLE), effect=Effect.ROLLS)


def _moving(function: Callable[..., Value], **options: Any) -> Builtin:
    """An operation that reads no field of the cards in its first argument."""
    return op.operation(function, name="deck", fails=False, typed=keeps_items, **options)


class _Place(NamedTuple):
    """A variable, or an item or field within it."""

    variable: t.Variable
    steps: tuple[t.Expression, ...]
    path: Path

    def overlaps(self, other: "_Place") -> bool:
        pairs = zip(self.path, other.path, strict=False)
        return self.variable is other.variable and all(None in x or x[0] == x[1] for x in pairs)


def _place(value: t.Expression) -> _Place | None:
    if isinstance(value, t.Load):
        return _Place(value.variable, (), ())
    if not isinstance(value, t.Field | t.Index) or not (outer := _place(value.operands[0])):
        return None
    at = value.at if isinstance(value, t.Field) else None
    step = value.operands[1] if at is None else t.literal(at, value.span)
    return _Place(outer.variable, (*outer.steps, step), (*outer.path, at))


def _calls(value: t.Expression, function: object) -> bool:
    return isinstance(value, t.Apply) and value.builtin.function is function


def _sorts(value: t.Expression) -> bool:
    return applies(value, IN_ONE_ORDER) or applies(value, SURELY_IN_ONE_ORDER)


def _is_empty_list(value: t.Expression) -> bool:
    if isinstance(value, t.Literal):
        return value.kind is List and not value.value.items
    return applies(value, op.LIST_OF) and not value.operands


def _shuffles(function: t.Function) -> bool:
    statements = (x for each in reached(function) for x in statements_in(each.body))
    return any(has_trait(each, Trait.SHUFFLES) for each in statements)


class Dealer:
    """Makes the code that handles unread cards. A subclass may deal them in another way.

    `copies` has the rewritten functions, by the original and its use. If it `deals_hands`, a slice
    whose order is never read is drawn in one order. A replay could not follow that.
    """

    def __init__(self, meter: Meter, *, deals_hands: bool = False) -> None:
        self.meter, self.deals_hands = meter, deals_hands
        self.copies: dict[tuple[t.Function, _Use], _Rewrite] = {}

    def rewritten(self, root: t.Function) -> t.Function:
        """Takes a program as the checker gives it, or as `dead_code` has reduced it."""
        return _Rewrite(root, _Use((), (), None), self).made if _shuffles(root) else root

    def operation(self, function: Callable[..., Value]) -> Builtin:
        return _moving(function)

    def shuffle(self, shuffle: t.Statement) -> t.Block:
        (cards,), builtin = shuffle.operands, _moving(unread.shuffled, traits=Trait.SHUFFLES)
        return [t.assign(shuffle.targets[0], t.Apply(cards.type, shuffle.span, (cards,), builtin))]

    def reveal(self, reveal: Reveal) -> t.Statement:
        return reveal


class _Use(NamedTuple):
    """How a function is called: the decks in each argument, which arguments it borrows, and how
    many results it has. That number is None if the results must hold no unread cards.
    """

    given: tuple[Decks, ...]
    borrowed: tuple[int, ...]
    results: int | None


class _Changed(Exception):
    """The body was changed in place, so its analysis must start again."""


class _Rewrite:
    """Rewrites one function for one use. `returned` has the decks in each of its results."""

    def __init__(self, function: t.Function, use: _Use, dealer: Dealer) -> None:
        self.use, self.dealer = use, dealer
        dealer.copies[function, use] = self
        self.made, self.body = evolve(function), copied(function.body)
        self.decks = dict(zip(function.parameters, use.given, strict=False))
        self.borrowed = [function.parameters[at] for at in use.borrowed]
        # A recursive call needs to know the results beforehand, so they may only be plain decks.
        self.is_recursive = any(
            isinstance(x, t.Call) and x.function is function
            for each in reached(function)
            for x in statements_in(each.body)
        )
        self.returned = [_A_DECK if self.is_recursive else _NO_DECKS] * (use.results or 0)
        if self.borrowed and not use.results:
            self.body.append(t.Return(function.span, (), ()))
        self._settle()
        own = [x for x, decks in self.decks.items() if decks and x not in self.borrowed]
        forget_past_cards(self.body, own, dealer.meter)
        self._settle()

    def _settle(self) -> None:
        """Rewrites the body again and again, until no more places are found to hold decks."""
        known = None
        while known != (known := (dict(self.decks), list(self.returned))):
            self.live = Liveness(self.body, self.dealer.meter)
            try:
                self.made.body = self._block(self.body)
            except _Changed:
                known = None

    def _decks_at(self, place: _Place | None) -> Decks:
        """The decks at a place or within it."""
        decks = self.decks.get(place.variable, _NO_DECKS) if place else _NO_DECKS
        for step in place.path if place else ():
            decks = frozenset(x[1:] for x in decks if x and (x[0] == step or None in (x[0], step)))
        return decks

    def _store(self, variable: t.Variable, decks: Decks, path: Path = ()) -> None:
        if decks and variable.kind in (List, Map, Record, ANY):
            self.decks[variable] = self.decks.get(variable, _NO_DECKS) | {path + x for x in decks}

    def _block(self, block: t.Block) -> t.Block:
        made: t.Block = []
        for at, statement in enumerate(block):
            self.dealer.meter.pay(costs.REWRITE_STATEMENT)
            reads = _Reads(self, statement, block[at + 1 :])
            if self._sorts_decks(statement):
                # Sorting only saves states, and it would have to read the decks.
                statement.operands = statement.operands[0].operands
                raise _Changed
            if isinstance(statement, t.ForEach) and self._loops_over_a_deck(statement, reads):
                block[at : at + 1] = indexed_loop(statement)
                raise _Changed
            if type(statement) is t.Assign and statement.targets:
                self._read_in_place(block, at, reads)
            after = self._statement(statement, reads)
            made += reads.before + after
        return made

    def _sorts_decks(self, statement: t.Statement) -> bool:
        if not (statement.targets and statement.operands):
            return False
        value, trial = statement.operands[0], _Reads(self, statement, [], is_discarded=True)
        return applies(value, IN_ONE_ORDER) and any(trial.moved(value.operands[0], 0)[1])

    def _loops_over_a_deck(self, loop: t.ForEach, reads: "_Reads") -> bool:
        (items,) = loop.operands
        trial = _Reads(self, loop, reads.rest)
        return bool(self._decks_at(_place(items)) or trial.moved(items, 0)[1])

    def _read_in_place(self, block: t.Block, at: int, reads: "_Reads") -> None:
        """If a copy of a deck is only read, and the deck does not change, drops the copy."""
        (copy,), (source,), rest = block[at].targets, block[at].operands, reads.rest
        place = _place(source)
        if not place or not self._decks_at(place) or reads.may_move(source, place):
            return
        last = max((n for n, x in enumerate(rest) if copy in read_in([x])), default=0)
        users = rest[: last + 1]
        changed = assigned_in(users if users and users[-1].blocks else users[:-1])
        if (
            assigned_in(self.body).count(copy) == 1
            and read_in(self.body).count(copy) == read_in(users).count(copy)
            and set(changed).isdisjoint(loaded([source]))
            and copy not in self.borrowed
        ):
            check = [t.Assign(source.span, (), (source,))] if may_fail(source) else []
            block[at : at + last + 2] = check + copied(users, copy, source)
            raise _Changed

    def _statement(self, statement: t.Statement, reads: "_Reads") -> t.Block:
        span, targets, values = statement.span, statement.targets, statement.operands
        if isinstance(statement, t.Call):
            return self._call(statement, reads)
        if isinstance(statement, t.Assign) and targets:
            value, decks = reads.moved(values[0], 0)
            self._store(targets[0], decks)
            return [evolve(statement, operands=(value,))]
        if isinstance(statement, t.Assign):
            return [evolve(statement, operands=(*map(reads.shape, values),))]
        if isinstance(statement, t.Put):
            # The item is worked out before the path is followed, so only the item may fail here.
            steps = [reads.whole(each) for each in values[1:-1]]
            place = _place(read_along(values[0], steps))
            value, decks = reads.moved(values[-1], len(steps) if place else _DEEPEST + 1)
            if place:
                self._store(place.variable, decks, place.path)
                reads.reveal(_Place(place.variable, place.steps[:-1], place.path[:-1]), span)
            else:
                reads.whole(values[0])
            return [evolve(statement, operands=(values[0], *steps, value))]
        if isinstance(statement, t.Return) and self.use.results is not None:
            results = [reads.moved(each, _DEEPEST * self.is_recursive) for each in values]
            for at, (_, decks) in enumerate(results):
                self.returned[at] |= decks
            handed_back = (t.load(each, span) for each in self.borrowed)
            return [evolve(statement, operands=(*(x for x, _ in results), *handed_back))]
        if has_trait(statement, Trait.SHUFFLES):
            self._store(targets[0], _A_DECK)
            cards = reads.unordered(values[0], unread.counted)
            return self.dealer.shuffle(evolve(statement, operands=(cards,)))
        if has_trait(statement, Trait.PICKS_AN_ITEM):
            return [evolve(statement, operands=(reads.unordered(values[0], unread.counted),))]
        made = evolve(statement, operands=(*map(reads.whole, values),))
        made = made.with_blocks([*map(self._block, statement.blocks)])
        if isinstance(made, t.Loop):
            made.step += copied(reads.before)
        if isinstance(made, Cyclic):
            made.accumulators = accumulators_of(made)
        return [made]

    def _call(self, call: t.Call, reads: "_Reads") -> t.Block:
        function, span = call.function, call.span
        is_open = not (call.catches or isinstance(call, Attempt))
        assigned = assigned_in(function.body)
        given: list[tuple[t.Expression, Decks]] = []
        lent: dict[int, _Place] = {}
        for at, value in enumerate(call.operands):
            place = _place(value)
            if not is_open:
                given.append((reads.whole(value), _NO_DECKS))
            elif (
                place
                and (decks := self._decks_at(place))
                and not reads.may_move(value, place)
                and function.parameters[at] not in assigned
                and set(call.targets).isdisjoint(loaded([value]))
                and not any(map(place.overlaps, reads.gone))
            ):
                given.append((value := reads.shape(value), decks))
                lent[at] = _place(value) or place
                reads.gone.append(place)
            else:
                given.append(reads.moved(value, 0))
        call = evolve(call, operands=tuple(value for value, _ in given))
        use = _Use(tuple(x for _, x in given), (*lent,), len(call.targets) if is_open else None)
        if not any(use.given) and not _shuffles(function):
            return [call]
        callee = self.dealer.copies.get((function, use)) or _Rewrite(function, use, self.dealer)
        for target, decks in zip(call.targets, callee.returned, strict=False):
            self._store(target, decks)
        returned = [t.Variable("", call.operands[at].type) for at in lent]
        made: t.Block = [evolve(call, targets=(*call.targets, *returned), function=callee.made)]
        for (variable, steps, _), deck in zip(lent.values(), returned, strict=True):
            parts = t.load(variable, span), t.load(deck, span), *steps
            whole = t.Apply(variable.type, span, parts, _REPLACED) if steps else parts[1]
            made.append(t.assign(variable, whole))
        return made


class _Reads:
    """Rewrites one statement's operands, in the order in which they are evaluated.

    `before` collects the draws to make first. `gone` has the places whose cards have moved away.
    """

    def __init__(
        self, owner: _Rewrite, statement: t.Statement, rest: t.Block, *, is_discarded: bool = False
    ) -> None:
        self.owner, self.statement, self.rest = owner, statement, rest
        self.before: t.Block = []
        self.gone: list[_Place] = []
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
        self, place: _Place, span: Span, draw: Draw = unread.nothing, *more: t.Expression
    ) -> None:
        """Draws the cards on the way to a place, and then what `draw` wants of the value there."""
        variable, steps, path = place
        if not self.owner._decks_at(place):
            draw, more = unread.nothing, ()
        on_the_way = (self.owner._decks_at(place._replace(path=path[:n])) for n in range(len(path)))
        if draw is not unread.nothing or any(() in decks for decks in on_the_way):
            operands = t.load(variable, span), *steps, *more
            builtin = _revealing(draw, len(steps))
            made = Reveal(span, (variable,), operands, builtin, draw is unread.everything)
            self._add(self.owner.dealer.reveal(made))

    def _at(self, value: t.Expression) -> tuple[t.Expression, _Place]:
        """Rewrites the indexes on the way to a place."""
        if value.operands:
            outer, _ = self._at(value.operands[0])
            value = evolve(value, operands=(outer, *map(self.whole, value.operands[1:])))
        place = _place(value)
        assert place
        return value, place

    def _read(self, value: t.Expression, draw: Draw, *more: t.Expression) -> t.Expression:
        value, place = self._at(value)
        self.reveal(place, value.span, draw, *more)
        return self._evaluated(value)

    def shape(self, value: t.Expression) -> t.Expression:
        """For a value of which only the length is read, or which is only evaluated."""
        if _place(value):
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
        if self.owner._decks_at(_place(value)) != _A_DECK:
            return self.whole(value)
        laid_out = self.owner.dealer.operation(unread.in_any_order)
        return t.Apply(value.type, value.span, (self._read(value, draw),), laid_out)

    def _is_dealt(self, hand: t.Expression) -> bool:
        """Whether nothing else reads the cards of this gsSlice in the deck that had them."""
        (deck, _, *end), statement = hand.operands, self.statement
        place = _place(deck)
        if not (place and self.owner.dealer.deals_hands and self.owner._decks_at(place) == _A_DECK):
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
        if _place(value):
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
        if _place(first) and (_calls(value, part) or has_trait(value, Trait.LOOKS_UP)):
            first, place = self._at(first)
            self._evaluated(first)
            rest = [*map(self.whole, rest)]
            if _calls(value, part):
                self.reveal(place, value.span, unread.sliced, *rest)
            else:
                item = _Place(place.variable, (*place.steps, rest[0]), (*place.path, None))
                self.reveal(item, value.span, unread.everything)
            yield from (first, *rest)
            return
        if _sorts(value) or has_trait(value, Trait.BLIND_TO_ORDER):
            draw = unread.counted if has_trait(value, Trait.SEARCHES) else unread.counted_if_alike
            # Floats on one side of a `+` would make a sum depend on the order of the other side.
            may_round = has_trait(value, Trait.SUMS) and value.kind is not int and not _place(first)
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

    def may_move(self, value: t.Expression, place: _Place) -> bool:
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
            return self.whole(value), _NO_DECKS
        if place := _place(value):
            decks = self.owner._decks_at(place)
            if decks and depth + max(map(len, decks)) <= _DEEPEST and self.may_move(value, place):
                self.gone.append(place)
                return self.shape(value), decks
            return self.whole(value), _NO_DECKS
        first, *rest = value.operands
        source = _place(first)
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
            return self.whole(value), _NO_DECKS
        elif value.builtin.name in (op.CONVERT.name, op.CONVERT_ADDITION.name, op.EXACTLY.name):
            if self.owner._decks_at(source) != _A_DECK or first.kind not in (List, ANY):
                return self.whole(value), _NO_DECKS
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
            return self.whole(value), _NO_DECKS
        return self._evaluated(value), frozenset(found)


def _only_rearranges(value: t.Apply) -> bool:
    passes_on = value.builtin in (op.EXPECT, op.LOOP_ITEMS) or _calls(value, insert)
    return passes_on or (has_trait(value, Trait.REARRANGES) and not _sorts(value))
