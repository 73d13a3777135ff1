"""Cuts a function into *places*: the points at which its states are collected and merged.

There is a place at each draw, at each loop's head, and where branches join. A state holds the
variables that are live at its place. A place's code is deterministic, and each path through it
returns the next state. Places are numbered in source order, except that a loop's head comes after
its body. Running the lowest number first then merges the most states.
"""

from attrs import Factory, define

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded, own_jumps
from gsruntime.odds import costs
from gsruntime.odds.passes.loops import (
    Bounded,
    Cyclic,
    Walker,
    counters_of,
    counting_test,
    walkers_of,
)
from gsruntime.odds.passes.statements import Attempt
from gsruntime.odds.tables import RETURNED, box, unbox
from gsruntime.values.kinds import ANY
from gsruntime.values.limits import Meter
from gsruntime.values.source import Span

Live = frozenset[t.Variable]


class Liveness:
    """Finds the variables that are live before and after each statement.

    For a loop, `before` is what is live at its head.
    """

    def __init__(self, body: t.Block, meter: Meter) -> None:
        self.meter = meter
        self.before: dict[t.Statement, Live] = {}
        self.after: dict[t.Statement, Live] = {}
        self.at_entry = self._block(body, frozenset(), (frozenset(), frozenset()))

    def _block(self, block: t.Block, live: Live, jumps: tuple[Live, Live]) -> Live:
        for statement in reversed(block):
            self.meter.pay(costs.LIVE_STATEMENT + len(live) // costs.LIVE_VARIABLES_PER_STEP)
            self.after[statement] = live
            self.before[statement] = live = self._statement(statement, live, jumps)
        return live

    def _statement(self, statement: t.Statement, after: Live, jumps: tuple[Live, Live]) -> Live:
        used = frozenset(loaded(statement.operands))
        if isinstance(statement, t.Break | t.Continue):
            return jumps[isinstance(statement, t.Continue)]
        if isinstance(statement, t.Return):
            return used
        if isinstance(statement, t.If):
            return used.union(*(self._block(block, after, jumps) for block in statement.blocks))
        if not isinstance(statement, t.Loop | t.ForEach):
            return after.difference(statement.targets) | used
        head = self.before.get(statement, frozenset()) | after | used
        while True:
            step = self._block(statement.step if isinstance(statement, t.Loop) else [], head, jumps)
            body = self._block(statement.body, step, (after, step))
            grown = head | body.difference(statement.targets)
            if grown == head:
                return head
            head = grown


class Determinism:
    """Finds the code that draws nothing and is sure to end. It runs as plain compiled code."""

    def __init__(self, deep: set[t.Function]) -> None:
        """The `deep` functions may exceed the limit on call depth, so they count as draws."""
        self._known: dict[t.Function | t.Statement, bool] = dict.fromkeys(deep, False)

    def is_draw(self, statement: t.Statement) -> bool:
        if isinstance(statement, t.Call):
            return isinstance(statement, Attempt) or not self.function(statement.function)
        return isinstance(statement, t.Perform) and statement.builtin.effect is Effect.ROLLS

    def function(self, function: t.Function) -> bool:
        if function not in self._known:
            self._known[function] = all(map(self.holds, function.body))
        return self._known[function]

    def holds(self, statement: t.Statement) -> bool:
        if statement not in self._known:
            inner = (each for block in statement.blocks for each in block)
            branches = self.is_draw(statement) or isinstance(statement, Cyclic)
            self._known[statement] = not branches and all(map(self.holds, inner))
        return self._known[statement]


_BOX, _UNBOX = (op.operation(function, metered=False) for function in (box, unbox))


def boxed(value: t.Expression) -> t.Expression:
    return t.Apply(ANY, value.span, (value,), _BOX) if value.kind in (float, ANY) else value


def unboxing(variables: tuple[t.Variable, ...], span: Span) -> t.Block:
    loads = (t.load(each, span) for each in variables if each.kind in (float, ANY))
    return [t.assign(each.variable, t.Apply(each.kind, span, (each,), _UNBOX)) for each in loads]


@define(eq=False)
class Place:
    """A point where states are merged. If it has a `draw`, its code runs for each outcome.

    The fields from `first` on are for the head of a loop. `first` is the lowest number of a place
    in the loop, and the others are what `loops` found out about it.
    """

    span: Span
    variables: tuple[t.Variable, ...]
    label: t.Literal
    draw: t.Perform | t.Call | None = None
    code: t.Block = Factory(list)
    first: int = 0
    is_cyclic: bool = False
    accumulators: frozenset[t.Variable] = frozenset()
    counters: list[t.Variable] = Factory(list)
    walkers: list[Walker] = Factory(list)
    counting: t.Compare | None = None


class Flow:
    """Builds a function's places. It works backward, so the code after a statement is known."""

    def __init__(
        self, function: t.Function, body: t.Block, determinism: Determinism, meter: Meter
    ) -> None:
        self.determinism, self.meter, self.live = determinism, meter, Liveness(body, meter)
        self.places: list[Place] = []
        self._order: dict[t.Variable, int] = {}
        self._loops: list[tuple[Place, Place]] = []
        span = function.span
        entry = Place(span, function.parameters, t.literal(0, span))
        unset = self._in_order(self.live.at_entry.difference(function.parameters))
        entry.code = [t.assign(each, t.literal(None, span)) for each in unset]
        entry.code += self._block(body, self._returning(t.Return(span, (), ())), ([], []))
        self.places = [entry, *reversed(self.places)]
        for number, place in enumerate(self.places):
            place.label.value = number
        for head, first in self._loops:
            head.first = first.label.value

    def _in_order(self, variables: Live) -> tuple[t.Variable, ...]:
        return tuple(sorted(variables, key=lambda x: self._order.setdefault(x, len(self._order))))

    def _place(self, span: Span, live: Live) -> Place:
        self.meter.pay(costs.PLACE + costs.PLACE_VARIABLE * len(live))
        self.places.append(Place(span, self._in_order(live), t.literal(0, span)))
        return self.places[-1]

    def _going_to(self, place: Place) -> t.Block:
        values = (boxed(t.load(each, place.span)) for each in place.variables)
        return [t.Return(place.span, (), (place.label, *values))]

    def _returning(self, statement: t.Statement) -> t.Block:
        label = t.literal(RETURNED, statement.span)
        return [t.Return(statement.span, (), (label, *map(boxed, statement.operands)))]

    def _joined(self, code: t.Block, live: Live, span: Span, *, anew: bool = False) -> t.Block:
        """Returns a jump to a new place with this code, so that several paths can share it.

        Code that is already a jump is returned as it is, unless `anew`.
        """
        if len(code) == 1 and isinstance(code[0], t.Return) and not anew:
            return code
        place = self._place(span, live)
        place.code = code
        return self._going_to(place)

    def _block(self, block: t.Block, then: t.Block, jumps: tuple[t.Block, t.Block]) -> t.Block:
        """`then` is the code after the block. `jumps` has the code for `break` and `continue`."""
        backward = then[::-1]
        for statement in reversed(block):
            if self.determinism.holds(statement):
                backward += reversed(self._deterministic([statement], jumps))
            else:
                backward = self._branching(statement, backward[::-1], jumps)[::-1]
        return backward[::-1]

    def _deterministic(self, block: t.Block, jumps: tuple[t.Block, t.Block] | None) -> t.Block:
        made: t.Block = []
        for statement in block:
            if isinstance(statement, t.Return):
                made += self._returning(statement)
            elif jumps and isinstance(statement, t.Break | t.Continue):
                made += jumps[isinstance(statement, t.Continue)]
            else:
                inner = jumps if isinstance(statement, t.If) else None
                blocks = [self._deterministic(each, inner) for each in statement.blocks]
                made.append(statement.with_blocks(blocks))
        return made

    def _branching(
        self, statement: t.Statement, then: t.Block, jumps: tuple[t.Block, t.Block]
    ) -> t.Block:
        span, live = statement.span, self.live
        if isinstance(statement, t.Perform | t.Call):
            place = self._place(span, live.before[statement])
            place.draw, place.code = statement, then
            return self._going_to(place)
        counters = counters_of(statement) if isinstance(statement, Cyclic) else []
        counting = counting_test(statement) if isinstance(statement, Bounded) else None
        # A counter leaves its loop as it is, so that its level can be added back.
        kept = {*counters, *loaded(counting.operands[:1] if counting else ())}
        after = live.after[statement]
        then = self._joined(then, after, span, anew=not after.isdisjoint(kept))
        if isinstance(statement, t.If):
            otherwise = self._block(statement.otherwise, then, jumps)
            return [statement.with_blocks([self._block(statement.then, then, jumps), otherwise])]
        assert isinstance(statement, t.Loop)
        outside, head = len(self.places), self._place(span, live.before[statement])
        again = self._block(statement.step, self._going_to(head), jumps)
        if statement.step and any(isinstance(x, t.Continue) for x in own_jumps(statement.body)):
            again = self._joined(again, live.before[statement.step[0]], span)
        body = self._block(statement.body, again, (then, again))
        head.code = [t.If(span, (), statement.operands, body, then)]
        head.counting = counting
        self._loops.append((head, self.places[-1]))
        if isinstance(statement, Cyclic):
            head.is_cyclic, head.accumulators = True, statement.accumulators
            head.counters = [each for each in counters if each in head.variables]
            inside = self.places[outside:]
            codes = [[*([each.draw] if each.draw else []), *each.code] for each in inside]
            carried = {variable for each in inside for variable in each.variables}
            head.walkers = walkers_of(statement, codes, carried, self.meter)
        return self._going_to(head)
