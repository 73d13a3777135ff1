"""Range analysis: the bounds of Integer values, and the loops that count towards a bound.

The compiler uses bounds to leave out checks for overflow and sign. The analysis runs forwards:

- An assignment sets a variable's bounds.
- A test narrows the bounds in each branch. Where branches meet, the bounds cover both.
- A loop forgets the bounds of what it assigns. A variable that only rises keeps its lower bound,
  and one that only falls keeps its upper bound.

A counted loop is compiled to a Python `range`, and the odds solvers know that it ends.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.builtins.chance import DICE
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    assigned_in,
    constant_increment,
    is_load_of,
    loaded,
    own_jumps,
    statements_in,
)
from gsruntime.values.kinds import MAX_INTEGER, MIN_INTEGER


class Bounds(NamedTuple):
    low: int
    high: int

    def clamped(self) -> "Bounds":
        """The bounds after the check for overflow."""
        return Bounds(max(self.low, MIN_INTEGER), min(self.high, MAX_INTEGER))


WHOLE_RANGE = Bounds(MIN_INTEGER, MAX_INTEGER)
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
# Facts are copied at each branch, so only a few are kept.
_MOST_FACTS = 32


def exact_bounds(symbol: str, left: Bounds, right: Bounds) -> Bounds:
    """The bounds of a result before its check for overflow."""
    if symbol == "+":
        return Bounds(left.low + right.low, left.high + right.high)
    if symbol == "-":
        return Bounds(left.low - right.high, left.high - right.low)
    if symbol == "*":
        corners = [a * b for a in left for b in right]
        return Bounds(min(corners), max(corners))
    if symbol == "%":
        most = max(abs(right.low), abs(right.high), 1) - 1
        return Bounds(-most if left.low < 0 else 0, most if left.high > 0 else 0)
    if right.low > 0:
        return Bounds(min(0, left.low // right.low), max(0, left.high // right.low))
    most = max(abs(left.low), abs(left.high))
    return Bounds(-most, most)


class Facts:
    """The known bounds of variables at one point in the code."""

    def __init__(self, known: dict[t.Variable, Bounds] | None = None) -> None:
        self.known = known or {}

    def copy(self) -> "Facts":
        return Facts(dict(self.known))

    def bounds(self, value: t.Expression) -> Bounds:
        """The bounds of the value, supposing that it is an Integer."""
        if value.kind is not int:
            return WHOLE_RANGE
        if isinstance(value, t.Literal):
            return Bounds(value.value, value.value)
        if isinstance(value, t.Load):
            return self.known.get(value.variable, WHOLE_RANGE)
        if isinstance(value, t.Compare | t.Logic | t.IsSet):
            return Bounds(0, 1)
        if isinstance(value, t.Arithmetic):
            return exact_bounds(value.symbol, *map(self.bounds, value.operands)).clamped()
        if isinstance(value, t.Apply) and Trait.LENGTH in value.builtin.traits:
            return Bounds(0, 2**48)
        return WHOLE_RANGE

    def learn(self, variable: t.Variable, bounds: Bounds) -> None:
        self.known.pop(variable, None)
        if bounds != WHOLE_RANGE:
            if len(self.known) >= _MOST_FACTS:
                del self.known[next(iter(self.known))]
            self.known[variable] = bounds

    def after(self, statement: t.Statement) -> None:
        """Update the facts for a statement that has no blocks."""
        bounds = WHOLE_RANGE
        if isinstance(statement, t.Assign):
            bounds = self.bounds(statement.operands[0])
        elif isinstance(statement, t.Perform) and statement.builtin is DICE:
            count, sides = (self.bounds(operand).high for operand in statement.operands)
            bounds = Bounds(count, min(count * sides, MAX_INTEGER))
        for target in statement.targets:
            self.learn(target, bounds)

    def given(self, test: t.Expression, holds: bool) -> "Facts":
        """The facts in the branch where the test is true, if `holds`, or else false."""
        narrowed = self.copy()
        narrowed._assume(test, holds)
        return narrowed

    def _assume(self, test: t.Expression, holds: bool) -> None:
        if isinstance(test, t.Logic):
            if test.symbol == "!" or holds == (test.symbol == "&&"):
                for operand in test.operands:
                    self._assume(operand, holds != (test.symbol == "!"))
        elif isinstance(test, t.Compare) and all(each.kind is int for each in test.operands):
            symbol = test.symbol if holds else _NEGATED[test.symbol]
            left, right = test.operands
            self._narrow(left, symbol, self.bounds(right))
            self._narrow(right, MIRRORED[symbol], self.bounds(left))

    def _narrow(self, value: t.Expression, symbol: str, other: Bounds) -> None:
        if isinstance(value, t.Load) and symbol != "!=":
            low, high = self.bounds(value)
            if symbol[0] != ">":
                high = min(high, other.high - (symbol == "<"))
            if symbol[0] != "<":
                low = max(low, other.low + (symbol == ">"))
            if low <= high:
                self.learn(value.variable, Bounds(low, high))

    def joined(self, other: "Facts") -> "Facts":
        hulls = {
            variable: Bounds(min(mine.low, theirs.low), max(mine.high, theirs.high))
            for variable, mine in self.known.items()
            if (theirs := other.known.get(variable))
        }
        return Facts(hulls)

    def throughout(self, loop: t.Statement) -> "Facts":
        """What holds anywhere in a loop that is entered with these facts."""
        kept = self.copy()
        for statement in statements_in([loop]):
            for target in statement.targets:
                if target in kept.known:
                    amount = constant_increment(statement)
                    low, high = kept.known[target]
                    rises, falls = amount is None or amount > 0, amount is None or amount < 0
                    kept.learn(
                        target,
                        Bounds(MIN_INTEGER if falls else low, MAX_INTEGER if rises else high),
                    )
        return kept


def _comparisons(test: t.Expression) -> Iterator[tuple[t.Expression, str, t.Expression]]:
    """The comparisons that must hold for the loop to go on, each also with its sides swapped."""
    if isinstance(test, t.Logic) and test.symbol == "&&":
        for operand in test.operands:
            yield from _comparisons(operand)
    elif isinstance(test, t.Compare):
        left, right = test.operands
        yield left, test.symbol, right
        yield right, MIRRORED[test.symbol], left


def counter_of(loop: t.Loop) -> t.Variable | None:
    """A variable that moves toward a fixed bound in every turn, if there is one."""
    continues = any(isinstance(jump, t.Continue) for jump in own_jumps(loop.body))
    assignments = Counter(assigned_in([loop]))
    for statement in loop.step if continues else loop.body + loop.step:
        amount = constant_increment(statement)
        if amount and assignments[counter := statement.targets[0]] == 1:
            for left, symbol, bound in _comparisons(loop.operands[0]):
                approaches = is_load_of(left, counter) and symbol[0] == ("<" if amount > 0 else ">")
                if approaches and not any(assignments[each] for each in loaded([bound])):
                    return counter
    return None


def range_counter_of(loop: t.Loop) -> t.Variable | None:
    """The `i` of a loop that tests only `i < n` or `i <= n` on Integers, and ends with `i++`."""
    match loop.operands, loop.step or loop.body:
        case [t.Compare(operands=(t.Load(variable=counter), bound))], [*_, last]:
            counts_up = constant_increment(last) == 1 and last.targets == (counter,)
            if counts_up and bound.kind is int and counter_of(loop) is counter:
                return counter
    return None
