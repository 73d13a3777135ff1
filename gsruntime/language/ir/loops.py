"""Counted loops, which the compiler runs over a range and odds know to end."""

from collections import Counter
from collections.abc import Iterator

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import MIRRORED
from gsruntime.language.ir.walk import (
    assigned_in,
    constant_increment,
    is_load_of,
    loaded,
    own_jumps,
)


def _comparisons(test: t.Expression) -> Iterator[tuple[t.Expression, str, t.Expression]]:
    """Those that must hold for the loop to go on, each both ways round."""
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
