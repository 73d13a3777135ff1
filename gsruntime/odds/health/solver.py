"""Tries a question with lazy health, once the state solver has shown it not to be small."""

from collections.abc import Callable
from contextlib import suppress

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, TooBig
from gsruntime.odds.context import OddsContext
from gsruntime.odds.health.control import AxisChanged, Control
from gsruntime.odds.health.exact import Chain
from gsruntime.odds.states.plan import Plan
from gsruntime.odds.states.solver import Solver
from gsruntime.odds.tables import Inexact, State, Table
from gsruntime.values.errors import Fault

# Shares of `within`. The first can be dropped a million times; the second, times any Integer.
_NEGLIGIBLE, _NEGLIGIBLE_IN_A_MEAN = 1e-7, 1e-25
# An endless roll is cut off at every hit, and there is no second try.
_EXACT_TOLERANCE = 1e-15


class _Solved(Exception):
    def __init__(self, table: Table) -> None:
        self.table = table


def sooner_of(
    budget: Budget, by_states: Callable[[], Table], by_health: Callable[[], Table]
) -> Table:
    """`by_states` is interrupted for `by_health`, and goes on from there if that gives up.

    So a small question never pays for the analysis, and one without health loses no work.
    """

    def interrupt() -> None:
        # This is the only attempt, so the allowance of the turn that it interrupts does not bind.
        before, left = (budget.held_states, budget.last_step), budget.most_steps - budget.spent
        budget.last_step = budget.spent + int(left * costs.SHARE_FOR_HEALTH)
        try:
            with suppress(Inexact, TooBig, Fault, RecursionError):
                raise _Solved(by_health())
        finally:
            budget.held_states, budget.last_step = before

    outer = budget.alarm
    budget.alarm = budget.spent + costs.STEPS_BEFORE_HEALTH, interrupt
    try:
        try:
            return by_states()
        except TooBig:
            if budget.alarm:
                budget.alarm = None
                interrupt()
            raise
    except _Solved as solved:
        return solved.table
    finally:
        budget.alarm = outer


def lazy_table(
    plan: Plan, context: OddsContext, budget: Budget, arguments: State, within: float | None
) -> Table:
    """For a plan with `health`. Raises `Inexact` if the script turns out not to suit."""

    def new_control() -> Control:
        assert plan.health
        budget.pay(costs.NEW_SOLVER)
        return Control(Solver(plan, context, budget), plan.health, arguments)

    # The tables of calls must be exact, since their errors are not tracked.
    before, budget.within = (budget.within, budget.tolerance), None
    try:
        if not within:
            budget.tolerance = min(budget.tolerance, _EXACT_TOLERANCE)
            return _solved(new_control(), None)
        budget.tolerance = within * _NEGLIGIBLE
        table = _solved(control := new_control(), within)
        if table.has_mean is False:
            budget.tolerance = within * _NEGLIGIBLE_IN_A_MEAN
            with suppress(TooBig, Inexact):
                table = _solved(new_control() if control.cuts_tails else control, within)
        return table
    finally:
        budget.within, budget.tolerance = before


def _solved(control: Control, within: float | None) -> Table:
    while True:
        with suppress(AxisChanged):
            if not within:
                return Chain(control).table()
            from gsruntime.odds.health.arrays import Arrays

            return Arrays(control, within).table()
