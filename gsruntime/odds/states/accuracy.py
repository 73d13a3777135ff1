"""Solves again until little enough is unresolved, and decides whether a mean can be trusted.

A mean is given only if it is right to a given share of itself. Two kinds of lost weight can move
it. `ROUNDED` weight belongs to outcomes that the table has, so it moves the mean by at most that
weight times their range. `UNRESOLVED` weight may belong to any result up to the largest Integer,
which is why a numeric tail is followed so far. We count it several times over, because part of it
may have been rounded off before it was dropped. If the budget `is_coarse`, that part has no bound.

Exact odds stop long before the tail is that small. So if they leave anything unresolved, `Analysis`
solves them again with a much smaller tail, and `judged` compares the two tables.
"""

from collections.abc import Callable
from fractions import Fraction
from math import isfinite

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, TooBig
from gsruntime.odds.result_expression import UNMET
from gsruntime.odds.tables import ROUNDED, UNRESOLVED, Inexact, Table, summed, unbox
from gsruntime.values.convert import parse_integer
from gsruntime.values.kinds import ANY, MAX_INTEGER, Value

# The share of itself to which the mean of exact odds is right.
WITHIN = 1e-9
_ROOM = 8
# A mean of 0 cannot be right to a share of itself. A smaller mean than this counts as this large.
_LEAST_MEAN = Fraction(1, 1000)


def numbers_in(table: Table) -> list[tuple[Value, int]]:
    """The outcomes that a mean is taken over, with their weights. Empty if they have no mean."""
    pairs = []
    for outcome, weight in table.outcome_weights().items():
        value = unbox(outcome[0]) if len(outcome) == 1 else None
        if value == UNMET:
            continue
        number: Value = parse_integer(value) if type(value) is str else value
        if type(number) not in (int, float) or not isfinite(number):
            return []
        pairs.append((Fraction(number) if type(number) is float else number, weight))
    return pairs


def is_numeric(table: Table) -> bool:
    return bool(numbers_in(table))


def is_mean_in_doubt(table: Table, within: float, *, is_coarse: bool) -> bool:
    """Whether the lost weight could move the mean by more than `within` of itself."""
    ends = table.end_weights()
    rounded, dropped = ends.get(ROUNDED, 0), ends.get(UNRESOLVED, 0)
    if not (rounded or dropped):
        return False
    if not (pairs := numbers_in(table)) or (dropped and is_coarse):
        return True
    low, high = min(pairs)[0], max(pairs)[0]
    error = rounded * (high - low) + _ROOM * dropped * max(MAX_INTEGER, high, -low)
    return bool(error > Fraction(within) * (_size(pairs) - error))


def _size(pairs: list[tuple[Value, int]]) -> Fraction:
    """The size of the mean, times the weight of all the numbers."""
    return Fraction(max(abs(sum(x * w for x, w in pairs)), _LEAST_MEAN * sum(w for _, w in pairs)))


def _gives_a_truth(function: t.Function) -> bool:
    """Whether its result is plainly 0 or 1, so that no tail can move its mean."""
    returns = (each for each in statements_in(function.body) if isinstance(each, t.Return))
    values = [each.operands[0] for each in returns if each.operands]
    return all(
        isinstance(x, t.Compare | t.Logic)
        or (isinstance(x, t.Literal) and x.value in (0, 1, UNMET))
        for x in values
    )


def tail_for_a_mean(table: Table, function: t.Function, within: float) -> Fraction | None:
    """The chance that may stay unresolved for the mean to be trusted. None if it already can be."""
    if UNRESOLVED not in table.ends or not (pairs := numbers_in(table)) or _gives_a_truth(function):
        return None
    if not is_mean_in_doubt(table, within, is_coarse=False):
        return None
    return Fraction(within) * _size(pairs) / (2 * _ROOM * MAX_INTEGER * table.total)


def _moments(table: Table) -> tuple[Fraction, Fraction]:
    """The mean and the variance."""
    pairs = numbers_in(table)
    total = sum(weight for _, weight in pairs)
    mean, square = (Fraction(sum(x**power * w for x, w in pairs), total) for power in (1, 2))
    return mean, square - mean**2


def judged(table: Table, finer: Table | None, within: float) -> Table:
    """A copy of the table with `has_mean` and `has_deviation` set, by comparing it with `finer`. If
    only `finer` has the right mean, it is a copy of `finer`.
    """
    has_mean = has_deviation = False
    if finer and is_numeric(finer):
        is_judged = finer.has_mean is not None
        if finer.has_mean if is_judged else not is_mean_in_doubt(finer, within, is_coarse=False):
            (mean, variance), (true_mean, true_variance) = _moments(table), _moments(finer)
            share, has_mean = Fraction(within), True
            # A deviation is shown to fewer digits than a mean, and settles more slowly.
            has_deviation = abs(variance - true_variance) <= 1000 * share * max(
                variance, _LEAST_MEAN
            )
            if abs(mean - true_mean) > share * max(abs(true_mean), _LEAST_MEAN):
                has_mean = finer.chance_of(UNRESOLVED) <= table.chance_of(UNRESOLVED)
                table = finer if has_mean else table
    copy = Table(table.outcome_weights(), table.total, table.end_weights())
    copy.has_mean, copy.has_deviation = has_mean, has_deviation
    return copy


MOST_UNRESOLVED = Budget.most_unresolved
# The `tail`, as a share of `within`. A mean needs it small enough to hold the largest Integer.
_TAIL, _TAIL_FOR_A_MEAN = 1e-4, 1e-24

# Solves the function. If its argument is True, it uses no table that was worked out before.
Solve = Callable[[bool], Table]


def exact(budget: Budget, solve: Solve) -> Table:
    """Exact odds. If many small cut-offs add up, it tries again with a finer tolerance."""
    table = solve(False)
    while table.chance_of(UNRESOLVED) > budget.most_unresolved:
        budget.tolerance /= 1000
        table = solve(True)
    return table


def bounded(budget: Budget, solve: Solve, function: t.Function, within: float) -> Table:
    """A table of lower bounds, with at most `within` unresolved."""
    returns = (each for each in statements_in(function.body) if isinstance(each, t.Return))
    may_be_numeric = any(x.kind in (int, float, ANY) for each in returns for x in each.operands[:1])
    tail = max(within * (_TAIL_FOR_A_MEAN if may_be_numeric else _TAIL), 1e-200)
    budget.tail, budget.tolerance = min(budget.tail, tail), min(budget.tolerance, within * _TAIL)
    started, table = budget.spent, solve(False)
    while table.chance_of(UNRESOLVED, ROUNDED) > within:
        if table.chance_of(ROUNDED) > within / 2:
            raise Inexact("floats")
        if budget.tolerance < within * _TAIL**3:
            raise Inexact("floats") if budget.is_coarse else TooBig("steps")
        budget.tail, budget.tolerance = budget.tail / 1000, budget.tolerance / 1000
        table = solve(True)
    in_doubt = is_mean_in_doubt(table, within, is_coarse=budget.is_coarse)
    if (
        in_doubt
        and is_numeric(table)
        and not budget.is_coarse
        and table.chance_of(UNRESOLVED) > 10 * tail
    ):
        tolerance, budget.tolerance = budget.tolerance, tail
        left, held = budget.most_steps - budget.spent, budget.held_states
        steps = min(costs.FIRST_ALLOWANCE + 6 * (budget.spent - started), left // 2)
        try:
            with budget.optional(steps):
                if (finer := solve(True)).chance_of(UNRESOLVED, ROUNDED) <= within:
                    table, in_doubt = (
                        finer,
                        is_mean_in_doubt(finer, within, is_coarse=budget.is_coarse),
                    )
        finally:
            budget.tolerance, budget.held_states = tolerance, held
    ends = summed((UNRESOLVED if x == ROUNDED else x, w) for x, w in table.end_weights().items())
    table = Table(table.outcome_weights(), table.total, ends)
    table.has_mean = not in_doubt
    return table
