"""Works out the table of one function for given arguments, and the value of a `gsOdds`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import Any

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, Progress, TooBig
from gsruntime.odds.context import UNCHANGED, OddsContext, Overlay, Reader
from gsruntime.odds.early_stop import TooSlow
from gsruntime.odds.schedule import Invocation, Schedule
from gsruntime.odds.states import accuracy
from gsruntime.odds.tables import (
    FAILED,
    NEVER_ENDS,
    Table,
    sort_key,
)
from gsruntime.values.containers import new_list
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Odds, Value, size_of
from gsruntime.values.limits import breach

# Solving again to check a mean may take these steps, plus this many times those of the first solve.
_STEPS_FOR_A_MEAN, _TIMES_FOR_A_MEAN = 1_000_000, 30
# A question that needs fewer steps than this would not repay the time to load NumPy.
_STEPS_BEFORE_FLOATS = 100_000


class _ClockMatters(Exception):
    """The script both waits and reads the time, so it is solved again with a moving clock."""


class Analysis(OddsContext):
    """Works out the odds of functions, within one budget and on one view of the world.

    `table` and `table_with_mean` give a function's table, and `odds` gives the value of a gsOdds.
    `plans` is the program's own cache of compiled functions.

    If the clock were part of the state, a loop that waits could never come back to the same state.
    So a wait moves the clock only once the script has been seen both to wait and to read the time.
    """

    def __init__(
        self,
        reader: Reader,
        constants: Mapping[t.Function, Value],
        plans: dict[object, Any],
        steps: int,
        states: int,
        progress: Progress | None = None,
        *,
        within: float | None = None,
        shortcuts_off: frozenset[str] = frozenset(),
    ) -> None:
        self.budget = Budget(reader.limits, steps, states, progress)
        self.budget.within = within
        super().__init__(reader, self.budget)
        self.schedule = Schedule(self, self.budget, constants, plans, shortcuts_off)
        # The key also has `answer`, since the answers to prompts change the table.
        self._tables: dict[tuple[Invocation, object], Table] = {}
        self._odds: dict[Table, Odds] = {}
        self._is_solving = self._has_waited = self._has_read_time = self._moves_clock = False

    def unix_time(self) -> int:
        self._has_read_time = True
        self._check_clock()
        return super().unix_time()

    def wait(self, seconds: int) -> None:
        self._has_waited |= seconds > 0
        self._check_clock()
        if self._moves_clock:
            super().wait(seconds)

    def _check_clock(self) -> None:
        if self._is_solving and self._has_waited and self._has_read_time and not self._moves_clock:
            raise _ClockMatters

    def table(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay = UNCHANGED
    ) -> Table:
        """The function's results and other endings, with their weights. May raise TooBig."""
        call = self.schedule.invocation(function, arguments, world)
        if self._is_solving:
            return self._remembered(call)
        self._is_solving, held = True, self.budget.held_states
        try:
            return self._remembered(call)
        except _ClockMatters:
            self._moves_clock, self.budget.held_states = True, held
            self.schedule.state_solvers, self._tables = {}, {}
            return self._remembered(call)
        finally:
            self._is_solving = False

    def _remembered(self, call: Invocation) -> Table:
        if (table := self._tables.get((call, self.answer))) is None:
            table = self._tables[call, self.answer] = self.schedule.solve(call)
        return table

    def table_with_mean(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay = UNCHANGED
    ) -> Table:
        """As `table`, but the table also says whether its mean and deviation can be trusted.

        If the unresolved tail could move the mean, the function is solved again with a much smaller
        tail, and the two tables are compared.
        """
        budget, started = self.budget, self.budget.spent
        table = self.table(function, arguments, world)
        if table.has_mean is not None:
            return table
        asked = budget.within
        within, spent = asked or accuracy.WITHIN, budget.spent - started
        if (tail := accuracy.tail_for_a_mean(table, function, within)) is None:
            return table
        # Floats check a large question far sooner, but cannot always bound its mean. They do not
        # help with Lists of dice or cards, and a gsOdds (which has no `answer`) never uses them.
        features = self.schedule.survey.of(function)
        tries_floats = self.answer is not None and spent > _STEPS_BEFORE_FLOATS
        tries_floats &= not (features.fills_lists or features.shuffles)
        for bound in [within, None] if tries_floats and not asked else [asked]:
            finer = None
            with suppress(TooSlow), self._afresh(tail, bound, spent):
                finer = self.table(function, arguments, world)
            if (judged := accuracy.judged(table, finer, within)).has_mean:
                break
        self._tables[self.schedule.invocation(function, arguments, world), self.answer] = judged
        return judged

    @contextmanager
    def _afresh(self, tail: Fraction, within: float | None, spent: int) -> Iterator[None]:
        """The work inside uses no earlier table, and leaves at most `tail` unresolved."""
        budget, schedule = self.budget, self.schedule
        kept = schedule.state_solvers, schedule.shortcuts_off, self._tables, budget.held_states
        settings = budget.tolerance, budget.most_unresolved, budget.within, budget.is_coarse
        schedule.state_solvers, self._tables = {}, {}
        budget.tolerance = min(budget.tolerance, float(tail / 100))
        budget.most_unresolved, budget.within = tail, within
        steps = _STEPS_FOR_A_MEAN + _TIMES_FOR_A_MEAN * spent
        left = budget.most_steps - budget.charged()
        try:
            with budget.part(min(steps, left * 3 // 4)):
                yield
        finally:
            schedule.state_solvers, schedule.shortcuts_off, self._tables, budget.held_states = kept
            budget.tolerance, budget.most_unresolved, budget.within, budget.is_coarse = settings

    def odds(self, function: t.Function, operands: Sequence[Value]) -> Odds:
        """The value of a gsOdds. The last operand is the overlay of writes.

        The script computes with this value, so it must be exact, and no prompt in it is answered.
        """
        outer = self.answer, self.budget.within
        self.answer = self.budget.within = None
        try:
            table = self.table_with_mean(function, operands[:-1], operands[-1])
        finally:
            self.answer, self.budget.within = outer
        if table not in self._odds:
            self._odds[table] = self._as_value(table)
        return self._odds[table]

    def _as_value(self, table: Table) -> Odds:
        for end, weight in table.end_weights().items():
            share = weight / table.total
            chance = f"with a chance of {share:.3g}" if share else "with a tiny chance"
            if end == NEVER_ENDS:
                raise Fault(f"The expression in gsOdds never ends, {chance}.")
            if end[0] == FAILED:
                where = f" on line {end[1].line}" if end[1].line else ""
                raise Fault(
                    f"The expression in gsOdds fails{where}, {chance}: {end[1].message}",
                    end[1].hint,
                )
        self.pay(costs.OUTCOME * len(table.outcomes))
        pairs = table.values()
        # Outcomes may share one large value, which sorting would go through for each.
        self.check_size(size := sum(size_of(value) for value, _ in pairs))
        self.pay_items(size)
        pairs.sort(key=lambda pair: sort_key(pair[0]))
        odds = Odds(new_list(self, [x for x, _ in pairs]), [w for _, w in pairs], table.total)
        odds.moments = table.moments
        self.check_size(odds.size)
        return odds


def odds_in_a_run(
    reader: Reader,
    constants: Mapping[t.Function, Value],
    plans: dict[object, Any],
    function: t.Function,
    arguments: Sequence[Value],
    spent: int,
    world: Overlay = UNCHANGED,
) -> tuple[Odds | Fault, int]:
    """Works out a gsOdds during play. Returns its value or its fault, and the steps taken."""
    limits = reader.limits
    analysis = Analysis(reader, constants, plans, limits.odds_steps - spent, limits.odds_states)
    result: Odds | Fault
    try:
        result = analysis.odds(function, (*arguments, world))
    except Fault as fault:
        result = Fault(fault.message, fault.hint, fault.kind)
    except RecursionError:
        result = breach(limits, "nesting")
    except TooBig as too_big:
        name = f"odds_{too_big.what}"
        hint = "Ask about something smaller. gsr odds allows far more, and has --sample."
        problem = too_big.problem(name, getattr(limits, name), function.span, hint)
        result = Fault(problem.message.replace(" here", f" on line {problem.line}"), hint, "limit")
    return result, analysis.budget.charged()
