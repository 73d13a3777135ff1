"""Adapts the state solver's plan to a game, and takes the score out of the state.

Decisions and rewards stay in the top function, where `exploring` can see them.

A counter that only adds to the score becomes a reward on the graph's edges. To find such counters,
the code is walked backward, and the result is kept as a sum of variables, each with a factor. An
assignment to one of them is dropped: the variables that it copies join the sum, and its other terms
become `Gain`s. A variable must stay in the state if anything else reads it, or if two paths that
meet give it different factors. The search then starts again without it.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from attrs import define

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, loaded, statements_in
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.passes.loops import Cyclic
from gsruntime.odds.passes.regions import Outliner
from gsruntime.odds.passes.statements import Decision
from gsruntime.odds.states.plan import Plan
from gsruntime.odds.tables import State
from gsruntime.values.kinds import ANY, Value
from gsruntime.values.limits import Meter

# The factor of each variable in the result. None if no path seen so far leads to a result.
Sum = dict[t.Variable, int] | None

_GAIN = op.operation(abs, name="gain", effect=Effect.ROLLS)


@define(eq=False, repr=False)
class Gain(t.Perform):
    """Adds its operand, times the `factor`, to the score."""

    factor: int


def with_rewards(body: t.Block) -> tuple[t.Block, list[t.Variable]]:
    """Returns the body with `Gain`s in place of its counters, and those counters."""
    statements = list(statements_in(body))
    summed = {x for each in statements for x in each.targets if x.kind in (int, ANY)}
    summed -= {x for each in statements if type(each) is not t.Assign for x in each.targets}
    while True:
        search = _CounterSearch(summed)
        made, at_entry = search.block(body, {}, (None, None))
        if not (stay := search.read | (at_entry or {}).keys()) & summed:
            return (made, list(search.counters)) if search.counters else (body, [])
        summed -= stay


def _terms(value: t.Expression, factor: int) -> Iterator[tuple[t.Expression, int]]:
    symbol = value.symbol if isinstance(value, t.Arithmetic) and value.kind is int else None
    literals = [x for x in value.operands if isinstance(x, t.Literal)]
    if symbol in ("+", "-"):
        yield from _terms(value.operands[0], factor)
        yield from _terms(value.operands[1], factor if symbol == "+" else -factor)
    elif symbol == "*" and literals:
        other = value.operands[value.operands[0] is literals[0]]
        yield from _terms(other, factor * literals[0].value)
    elif applies(value, op.NEGATE) and value.kind is int:
        yield from _terms(value.operands[0], -factor)
    else:
        yield value, factor


class _CounterSearch:
    def __init__(self, summed: set[t.Variable]) -> None:
        self.summed = summed
        self.read: set[t.Variable] = set()
        self.counters: dict[t.Variable, None] = {}
        self._heads: dict[t.Statement, Sum] = {}

    def _joined(self, one: Sum, other: Sum) -> Sum:
        if one is None or other is None:
            return other if one is None else one
        self.read.update(variable for variable, _ in one.items() ^ other.items())
        return one

    def _gains(self, value: t.Expression, factor: int, total: dict[t.Variable, int]) -> t.Block:
        """Adds the value's summed variables to `total`, and returns `Gain`s for the rest."""
        made: t.Block = []
        for term, times in _terms(value, factor):
            if isinstance(term, t.Load) and term.variable in self.summed:
                total[term.variable] = total.get(term.variable, 0) + times
                continue
            self.read.update(loaded([term]))
            if not (isinstance(term, t.Literal) and term.value == 0):
                made.append(Gain(term.span, (), (term,), _GAIN, times))
        return made

    def block(self, block: t.Block, total: Sum, jumps: tuple[Sum, Sum]) -> tuple[t.Block, Sum]:
        backward: t.Block = []
        for statement in reversed(block):
            made, total = self._statement(statement, total, jumps)
            backward += reversed(made)
        return backward[::-1], total

    def _statement(
        self, statement: t.Statement, after: Sum, jumps: tuple[Sum, Sum]
    ) -> tuple[t.Block, Sum]:
        span, values = statement.span, statement.operands
        if isinstance(statement, t.Break | t.Continue):
            return [statement], jumps[isinstance(statement, t.Continue)]
        if isinstance(statement, t.Return):
            gains = self._gains(values[0], 1, total := dict[t.Variable, int]())
            return [*gains, t.Return(span, (), (t.literal(0, span),))] if total else [
                statement
            ], total
        if statement.targets and (target := statement.targets[0]) in self.summed:
            total = dict(after or {})
            factor = total.pop(target, 0)
            gains = self._gains(values[0], factor, total)
            if any(gain.operands[0].kind is not int for gain in gains):
                self.read.add(target)
            if factor and target in loaded(values):
                self.counters[target] = None
            return gains, None if after is None else {x: k for x, k in total.items() if k}
        self.read.update(loaded(values))
        if isinstance(statement, t.If):
            (then, one), (otherwise, other) = (
                self.block(x, after, jumps) for x in statement.blocks
            )
            return [statement.with_blocks([then, otherwise])], self._joined(one, other)
        return self._loop(statement, after) if statement.blocks else ([statement], after)

    def _loop(self, loop: t.Statement, after: Sum) -> tuple[t.Block, Sum]:
        (test,) = loop.operands
        is_endless = isinstance(loop, t.Loop) and isinstance(test, t.Literal) and test.value
        head = self._heads.get(loop) if is_endless else after
        while True:
            step, stepping = self.block(getattr(loop, "step", []), head, (None, None))
            body, entering = self.block(loop.blocks[0], stepping, (after, stepping))
            if head is not None or entering is None:
                blocks = [body, step][: len(loop.blocks)]
                return [loop.with_blocks(blocks)], self._joined(head, entering)
            head = self._heads[loop] = entering


def _must_stay(statement: t.Statement) -> bool:
    return any(isinstance(each, Decision | Gain) for each in statements_in([statement]))


class _Outliner(Outliner):
    def _region_at(self, block: t.Block) -> t.Block:
        free = next((at for at, each in enumerate(block) if _must_stay(each)), len(block))
        return super()._region_at(block[:free]) if free else []

    def _outlined(self, region: t.Block, loop: t.Statement | None) -> t.Block | None:
        # The state solver can follow a loop that adds for ever, but a graph cannot.
        adding = (x for x in statements_in(region) if isinstance(x, Cyclic) and x.accumulators)
        return super()._outlined(region, next(adding, loop))


class GamePlan(Plan):
    """A game's plan. `counters` lists the variables that became rewards."""

    def __init__(
        self,
        function: t.Function,
        constants: Mapping[t.Function, Value],
        meter: Meter,
        shortcuts_off: frozenset[str],
    ) -> None:
        self.counters: list[t.Variable] = []
        super().__init__(function, constants, meter, shortcuts_off | {"records", "decks"})

    def _places(self, function: t.Function, meter: Meter) -> list[Place]:
        if function is not self.root:
            return super()._places(function, meter)
        if "rewards" not in self.shortcuts_off:
            function.body, self.counters = with_rewards(function.body)
        return self._cut(function, _Outliner, meter)

    def compiled(
        self, variables: tuple[t.Variable, ...], code: t.Block, context: Any
    ) -> Callable[[State, State], State]:
        """Compiles code that draws nothing into a step from a state with these variables."""
        place = Place(code[0].span, variables, t.literal(0, code[0].span))
        step, _ = self._writer(self.root, code, context).step("step", place, code, ())
        if any(isinstance(each, t.Call) for each in statements_in(code)):
            bind = self._built([step], ["step"], context)
        else:
            bind = self.unit.build([step], ["step"])
        function: Callable[[State, State], State] = bind(context)[0]
        return function
