"""Solves a function again, more finely, until little enough of its table is unresolved."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, TooBig
from gsruntime.odds.states.means import is_mean_in_doubt, is_numeric
from gsruntime.odds.tables import ROUNDED, UNRESOLVED, Inexact, Table, summed
from gsruntime.values.kinds import ANY

MOST_UNRESOLVED = Budget.most_unresolved
# The `tail`, as a share of `within`. A mean needs it small enough to hold the largest Integer.
_TAIL, _TAIL_FOR_A_MEAN = 1e-4, 1e-24

# Gives the table. If told to start afresh, it uses none that were worked out before.
Solve = Callable[[bool], Table]


def _share(table: Table, *ends: object) -> Fraction:
    return Fraction(sum(w for end, w in table.end_weights().items() if end in ends), table.total)


def exact(budget: Budget, solve: Solve) -> Table:
    """Many small cut-offs can add up, so it tries again with a finer tolerance if they do."""
    within, budget.within = budget.within, None
    try:
        table = solve(False)
        while _share(table, UNRESOLVED) > budget.most_unresolved:
            budget.tolerance /= 1000
            table = solve(True)
    finally:
        budget.within = within
    return table


def bounded(budget: Budget, solve: Solve, function: t.Function, within: float) -> Table:
    """Lower bounds, with at most `within` unresolved."""
    returns = (each for each in statements_in(function.body) if isinstance(each, t.Return))
    may_be_numeric = any(x.kind in (int, float, ANY) for each in returns for x in each.operands[:1])
    tail = max(within * (_TAIL_FOR_A_MEAN if may_be_numeric else _TAIL), 1e-200)
    budget.tail, budget.tolerance = min(budget.tail, tail), min(budget.tolerance, within * _TAIL)
    started, table = budget.spent, solve(False)
    while _share(table, UNRESOLVED, ROUNDED) > within:
        if _share(table, ROUNDED) > within / 2:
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
        and _share(table, UNRESOLVED) > 10 * tail
    ):
        tolerance, budget.tolerance = budget.tolerance, tail
        left, held = budget.last_step - budget.spent, budget.held_states
        steps = min(costs.FIRST_ALLOWANCE + 6 * (budget.spent - started), left // 2)
        with suppress(TooBig), budget.allowance(steps):
            if _share(finer := solve(True), UNRESOLVED, ROUNDED) <= within:
                table, in_doubt = finer, is_mean_in_doubt(finer, within, is_coarse=budget.is_coarse)
        budget.tolerance, budget.held_states = tolerance, held
    ends = summed((UNRESOLVED if x == ROUNDED else x, w) for x, w in table.end_weights().items())
    table = Table(table.outcome_weights(), table.total, ends)
    table.has_mean = not in_doubt
    return table
