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

from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    applies,
    assigned_in,
    copied,
    has_trait,
    loaded,
    read_in,
    statements_in,
)
from gsruntime.odds import costs
from gsruntime.odds.dice import unread
from gsruntime.odds.passes.deck_reads import (
    A_DECK,
    DEEPEST,
    NO_DECKS,
    Decks,
    Path,
    Place,
    Reads,
    Reveal,
    moving,
    place_of,
)
from gsruntime.odds.passes.demand import read_along
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.passes.flow import Liveness
from gsruntime.odds.passes.loops import Cyclic, accumulators_of
from gsruntime.odds.passes.order import IN_ONE_ORDER
from gsruntime.odds.passes.past_cards import forget_past_cards
from gsruntime.odds.passes.regions import indexed_loop
from gsruntime.odds.passes.statements import Attempt
from gsruntime.odds.rewrites import reached
from gsruntime.values.kinds import ANY, List, Map, Record, Value
from gsruntime.values.limits import Meter

_REPLACED = op.operation(unread.replaced, metered=False, fails=False)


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
        self.copies: dict[tuple[t.Function, _Use], Rewrite] = {}

    def rewritten(self, root: t.Function) -> t.Function:
        """Takes a program as the checker gives it, or as `dead_code` has reduced it."""
        return Rewrite(root, _Use((), (), None), self).made if _shuffles(root) else root

    def operation(self, function: Callable[..., Value]) -> Builtin:
        return moving(function)

    def shuffle(self, shuffle: t.Statement) -> t.Block:
        (cards,), builtin = shuffle.operands, moving(unread.shuffled, traits=Trait.SHUFFLES)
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


class Rewrite:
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
        self.returned = [A_DECK if self.is_recursive else NO_DECKS] * (use.results or 0)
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

    def decks_at(self, place: Place | None) -> Decks:
        """The decks at a place or within it."""
        decks = self.decks.get(place.variable, NO_DECKS) if place else NO_DECKS
        for step in place.path if place else ():
            decks = frozenset(x[1:] for x in decks if x and (x[0] == step or None in (x[0], step)))
        return decks

    def _store(self, variable: t.Variable, decks: Decks, path: Path = ()) -> None:
        if decks and variable.kind in (List, Map, Record, ANY):
            self.decks[variable] = self.decks.get(variable, NO_DECKS) | {path + x for x in decks}

    def _block(self, block: t.Block) -> t.Block:
        made: t.Block = []
        for at, statement in enumerate(block):
            self.dealer.meter.pay(costs.REWRITE_STATEMENT)
            reads = Reads(self, statement, block[at + 1 :])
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
        value, trial = statement.operands[0], Reads(self, statement, [], is_discarded=True)
        return applies(value, IN_ONE_ORDER) and any(trial.moved(value.operands[0], 0)[1])

    def _loops_over_a_deck(self, loop: t.ForEach, reads: "Reads") -> bool:
        (items,) = loop.operands
        trial = Reads(self, loop, reads.rest)
        return bool(self.decks_at(place_of(items)) or trial.moved(items, 0)[1])

    def _read_in_place(self, block: t.Block, at: int, reads: "Reads") -> None:
        """If a copy of a deck is only read, and the deck does not change, drops the copy."""
        (copy,), (source,), rest = block[at].targets, block[at].operands, reads.rest
        place = place_of(source)
        if not place or not self.decks_at(place) or reads.may_move(source, place):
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

    def _statement(self, statement: t.Statement, reads: "Reads") -> t.Block:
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
            place = place_of(read_along(values[0], steps))
            value, decks = reads.moved(values[-1], len(steps) if place else DEEPEST + 1)
            if place:
                self._store(place.variable, decks, place.path)
                reads.reveal(Place(place.variable, place.steps[:-1], place.path[:-1]), span)
            else:
                reads.whole(values[0])
            return [evolve(statement, operands=(values[0], *steps, value))]
        if isinstance(statement, t.Return) and self.use.results is not None:
            results = [reads.moved(each, DEEPEST * self.is_recursive) for each in values]
            for at, (_, decks) in enumerate(results):
                self.returned[at] |= decks
            handed_back = (t.load(each, span) for each in self.borrowed)
            return [evolve(statement, operands=(*(x for x, _ in results), *handed_back))]
        if has_trait(statement, Trait.SHUFFLES):
            self._store(targets[0], A_DECK)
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

    def _call(self, call: t.Call, reads: "Reads") -> t.Block:
        function, span = call.function, call.span
        is_open = not (call.catches or isinstance(call, Attempt))
        assigned = assigned_in(function.body)
        given: list[tuple[t.Expression, Decks]] = []
        lent: dict[int, Place] = {}
        for at, value in enumerate(call.operands):
            place = place_of(value)
            if not is_open:
                given.append((reads.whole(value), NO_DECKS))
            elif (
                place
                and (decks := self.decks_at(place))
                and not reads.may_move(value, place)
                and function.parameters[at] not in assigned
                and set(call.targets).isdisjoint(loaded([value]))
                and not any(map(place.overlaps, reads.gone))
            ):
                given.append((value := reads.shape(value), decks))
                lent[at] = place_of(value) or place
                reads.gone.append(place)
            else:
                given.append(reads.moved(value, 0))
        call = evolve(call, operands=tuple(value for value, _ in given))
        use = _Use(tuple(x for _, x in given), (*lent,), len(call.targets) if is_open else None)
        if not any(use.given) and not _shuffles(function):
            return [call]
        callee = self.dealer.copies.get((function, use)) or Rewrite(function, use, self.dealer)
        for target, decks in zip(call.targets, callee.returned, strict=False):
            self._store(target, decks)
        returned = [t.Variable("", call.operands[at].type) for at in lent]
        made: t.Block = [evolve(call, targets=(*call.targets, *returned), function=callee.made)]
        for (variable, steps, _), deck in zip(lent.values(), returned, strict=True):
            parts = t.load(variable, span), t.load(deck, span), *steps
            whole = t.Apply(variable.type, span, parts, _REPLACED) if steps else parts[1]
            made.append(t.assign(variable, whole))
        return made
