"""Classifies loops, and finds the variables in them that need not multiply the states.

- An *accumulator* grows, but never affects which way the loop goes.
- A *counter* is only added to, and is not read in the loop.
- A *walker* moves in the same way wherever it stands, as in a random walk.

A *position* is a walker plus amounts that do not depend on it. Positions may be added to, chosen
between, assigned, and passed through functions. The walker itself may be compared with numbers that
the loop does not change. If nothing else reads a position, then shifting the walker shifts every
position equally, and changes nothing else until a comparison comes out differently.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from attrs import define, evolve

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import range_counter_of
from gsruntime.language.ir.walk import (
    appended,
    assigned_in,
    constant_increment,
    expressions_in,
    increments,
    loaded,
    read_in,
    statements_in,
)
from gsruntime.odds.passes.failures import fails_itself
from gsruntime.values.limits import Meter


@define(eq=False, repr=False)
class Bounded(t.Loop):
    """A loop that ends whatever is rolled, and so never comes back to a state."""


@define(eq=False, repr=False)
class Cyclic(t.Loop):
    """A loop that may come back to a state. Its `accumulators` never affect which way it goes."""

    accumulators: frozenset[t.Variable]


def _grows(statement: t.Statement) -> bool:
    if appended(statement):
        return True
    if type(statement) is not t.Assign or not statement.targets:
        return False
    target, value = statement.targets[0], statement.operands[0]
    is_sum = isinstance(value, t.Arithmetic) and value.symbol in "+-"
    return is_sum and target.kind in (int, float) and target in loaded([value])


def accumulators_of(loop: t.Loop) -> frozenset[t.Variable]:
    statements = list(statements_in([loop]))
    steering: list[t.Variable] = []
    sources: dict[t.Variable, list[t.Variable]] = {}
    for statement in statements:
        if not isinstance(statement, t.Assign | t.Return):
            steering += loaded(statement.operands)
        steering += loaded(filter(fails_itself, expressions_in(statement.operands)))
        for target in statement.targets:
            sources.setdefault(target, []).extend(loaded(statement.operands))
    for variable in steering:
        steering += sources.pop(variable, ())
    # A variable that is also updated in another way, as by gsMin, is probably bounded.
    others = (each for each in statements if each.targets and not _grows(each))
    steering += (each.targets[0] for each in others if each.targets[0] in loaded(each.operands))
    return frozenset(each.targets[0] for each in statements if _grows(each)) - set(steering)


def sums_in(block: t.Block) -> list[t.Variable]:
    """The Integers that are only ever added to. Those that count by a constant come first."""
    adding = [each for each in statements_in(block) if increments(each)]
    adding.sort(key=lambda each: constant_increment(each) is None)
    adds, writes = Counter(each.targets[0] for each in adding), Counter(assigned_in(block))
    return [variable for variable, count in adds.items() if count == writes[variable]]


def _other_operands(statement: t.Statement) -> list[t.Expression]:
    terms = increments(statement)
    return [term for _, term in terms] if terms else list(statement.operands)


def other_reads(block: t.Block) -> list[t.Variable]:
    """Returns each read of a variable, except the read of `x` in `x += amount`."""
    return loaded(x for statement in statements_in(block) for x in _other_operands(statement))


def counters_of(loop: t.Statement) -> list[t.Variable]:
    """The variables that the loop adds to, and does nothing else with."""
    read = set(other_reads([loop]))
    return [variable for variable in sums_in([loop]) if variable not in read]


def counting_test(loop: t.Loop) -> t.Compare | None:
    """The `i < n` of a counted loop that reads its index nowhere else, and has no cycle inside."""
    index, (test,) = range_counter_of(loop), loop.operands
    if not (index and isinstance(test, t.Compare)) or other_reads([loop]).count(index) != 1:
        return None
    has_cycle = any(isinstance(each, Cyclic) for each in statements_in([loop]))
    return test if isinstance(test.operands[1], t.Literal | t.Load) and not has_cycle else None


_MOST_TRIED, _DEEPEST = 4, 3


class Walker(NamedTuple):
    """A walker, and the `bounds` that it is compared with.

    At a comparison, it is within `margin` of its value at the previous place or at the next.
    """

    variable: t.Variable
    bounds: list[t.Expression]
    margin: int


def _amounts(value: t.Expression, positions: Collection[t.Variable]) -> list[t.Expression] | None:
    """Returns the parts of a position other than the walker, or None if this is no position."""
    if isinstance(value, t.Load):
        return [] if value.variable in positions else None
    if isinstance(value, t.Choose):
        one, other = (_amounts(each, positions) for each in value.operands[1:])
        return None if one is None or other is None else [value.operands[0], *one, *other]
    if isinstance(value, t.Arithmetic) and value.kind is int and value.symbol in "+-":
        for side in range(1 + (value.symbol == "+")):
            if (found := _amounts(value.operands[side], positions)) is not None:
                return [*found, value.operands[1 - side]]
    return None


class _Positions:
    """Finds the variables in a block that hold positions, starting from those in `first`.

    `others` has every other expression that the block evaluates. `is_sound` is false if a variable
    holds a position at one time and something else at another.
    """

    def __init__(self, block: t.Block, first: set[t.Variable], meter: Meter, depth: int) -> None:
        self.variables, self.meter, self.depth = set(first), meter, depth
        self.statements = list(statements_in(block))
        known = 0
        while known < len(self.variables):
            known, self.is_sound = len(self.variables), True
            self.others: list[t.Expression] = []
            for statement in self.statements:
                meter.pay(2)
                moved = self._moved_by(statement)
                self.is_sound &= self.variables.intersection(statement.targets) <= moved
                self.variables |= moved

    def _places(self, operands: Sequence[t.Expression]) -> set[int]:
        found = [_amounts(each, self.variables) for each in operands]
        for operand, amounts in zip(operands, found, strict=True):
            self.others += [operand] if amounts is None else amounts
        return {at for at, amounts in enumerate(found) if amounts is not None}

    def _moved_by(self, statement: t.Statement) -> set[t.Variable]:
        """Returns the statement's targets that are given positions."""
        if type(statement) is t.Assign:
            return set(statement.targets if self._places(statement.operands) else ())
        if type(statement) is t.Call and (given := self._places(statement.operands)):
            returned = self._returned(statement.function, given)
            self.is_sound &= returned is not None
            return {x for at, x in enumerate(statement.targets) if at in (returned or ())}
        if not isinstance(statement, t.Return):
            self.others += statement.operands if type(statement) is not t.Call else ()
        return set()

    def _returned(self, function: t.Function, given: set[int]) -> frozenset[int] | None:
        """Which results are positions. None if the function does anything else with one."""
        if self.depth == _DEEPEST:
            return None
        first = {function.parameters[at] for at in given}
        inner = _Positions(function.body, first, self.meter, self.depth + 1)
        returns = (each for each in inner.statements if isinstance(each, t.Return))
        found = {frozenset(inner._places(each.operands)) for each in returns}
        is_alone = inner.variables.isdisjoint(
            [*loaded(inner.others), *{*function.parameters} - first]
        )
        return found.pop() if inner.is_sound and is_alone and len(found) == 1 else None


def walkers_of(
    loop: t.Loop, codes: list[t.Block], carried: set[t.Variable], meter: Meter
) -> list[Walker]:
    """`codes` has the code of each of the loop's places, and `carried` has their variables."""
    assigned = set(assigned_in([loop]))
    bounds: dict[t.Variable, list[t.Expression]] = {}
    staying = (each for each in statements_in([loop]) if not isinstance(each, t.Return))
    for test in expressions_in(x for each in staying for x in each.operands):
        for side, bound in (test.operands, test.operands[::-1]) if type(test) is t.Compare else ():
            is_fixed = isinstance(bound, t.Literal | t.Load) and assigned.isdisjoint(
                loaded([bound])
            )
            if is_fixed and isinstance(side, t.Load) and side.kind is int:
                bounds.setdefault(side.variable, []).append(bound)
    found = []
    for variable in [each for each in bounds if each in assigned and each in carried][:_MOST_TRIED]:
        positions = _Positions([loop], {variable}, meter, 0)
        reads = [each for each in loaded(positions.others) if each in positions.variables]
        is_alone = positions.variables & carried == {variable}
        if positions.is_sound and is_alone and len(reads) == len(bounds[variable]):
            margins = [_margin(variable, code) for code in codes]
            found += [Walker(variable, bounds[variable], max(margins))] if min(margins) >= 0 else []
    return found


def _margin(variable: t.Variable, code: t.Block) -> int:
    """Returns how far the walker may still move after a move and a comparison; -1 if unknown."""
    margin, has_moved, has_compared = 0, False, False
    for statement in statements_in(code):
        if isinstance(statement, t.Loop | t.ForEach) and variable in read_in([statement]):
            return -1
        if has_moved and not isinstance(statement, t.Return):
            terms = [term for _, term in increments(statement) or ()]
            has_compared |= variable in loaded(terms or statement.operands)
        if variable in statement.targets:
            amount = constant_increment(statement) if has_compared else 0
            if amount is None:
                return -1
            margin, has_moved = margin + abs(amount), True
    return margin


def regrouped(block: t.Block, sums: Collection[t.Variable]) -> t.Block:
    """Marks each addition to one of the `sums` as done out of order, in case it overflows."""

    def marked(value: t.Expression) -> t.Expression:
        if not isinstance(value, t.Arithmetic):
            return value
        left, right = value.operands
        return evolve(value, operands=(marked(left), right), regrouped=True)

    return [
        evolve(statement, operands=(marked(statement.operands[0]),))
        if increments(statement) and statement.targets[0] in sums
        else statement.with_blocks([regrouped(inner, sums) for inner in statement.blocks])
        for statement in block
    ]
