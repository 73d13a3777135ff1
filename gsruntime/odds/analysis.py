"""One question of odds, from a function and its arguments to a table; and `gsOdds` on top."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial
from typing import Any

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, Progress, TooBig
from gsruntime.odds.context import UNCHANGED, OddsContext, Overlay, Reader
from gsruntime.odds.early_stop import TooSlow
from gsruntime.odds.health.solver import lazy_table, sooner_of
from gsruntime.odds.network.features import Survey
from gsruntime.odds.network.nodes import NotApplicable
from gsruntime.odds.network.solver import Attempt, NetworkSolver, finished
from gsruntime.odds.states import accuracy
from gsruntime.odds.states import accuracy as means
from gsruntime.odds.states.accuracy import MOST_UNRESOLVED
from gsruntime.odds.states.plan import Plan
from gsruntime.odds.states.solver import Solver, finish
from gsruntime.odds.tables import (
    FAILED,
    NEVER_ENDS,
    TOO_DEEP,
    UNRESOLVED,
    Inexact,
    Table,
    box,
    failure,
    unbox,
)
from gsruntime.values.containers import new_list, snapshot
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Container, Map, Odds, Value, size_of
from gsruntime.values.limits import breach


def sort_key(value: Value) -> tuple[Any, ...]:
    """Numbers first, then text and names, then lists and maps."""
    if type(value) is int:
        return 0, value, 0
    if type(value) is float:
        return 0, value, -1 if str(value) == "-0.0" else 1
    if not isinstance(value, Container):
        return 1, str(value)
    parts = (
        value.items if type(value) is not Map else [x for pair in value.items.items() for x in pair]
    )
    return 2 + (type(value) is Map), [sort_key(part) for part in parts]


class _ClockMatters(Exception):
    """The script both waits and reads the time, so it is solved again with a moving clock."""


class Analysis(OddsContext):
    """`plans` is the program's own cache of compiled functions.

    A clock in the state would keep a loop that waits from ever coming back to the same state. So
    waits move the clock only once the script has been seen both to wait and to read the time.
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
        self.constants, self.plans = constants, plans
        self.shortcuts_off = shortcuts_off
        self._solvers: dict[t.Function, Solver] = {}
        self._tables: dict[tuple[Any, ...], Table] = {}
        self._survey = Survey(self.budget)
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
        if self._is_solving:
            return self._by_any(function, arguments, world)
        self._is_solving, held = True, self.budget.held_states
        try:
            return self._by_any(function, arguments, world)
        except _ClockMatters:
            self._moves_clock, self.budget.held_states = True, held
            self._solvers, self._tables = {}, {}
            return self._by_any(function, arguments, world)
        finally:
            self._is_solving = False

    def table_with_mean(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay = UNCHANGED
    ) -> Table:
        """As `table`, and it says whether its mean and its deviation can be trusted."""
        budget, started = self.budget, self.budget.spent
        table = self.table(function, arguments, world)
        if table.has_mean is not None:
            return table
        # A gsOdds, which has no `answer`, never uses floats.
        asked = budget.within if self.answer is not None else None
        within, spent = asked or means.WITHIN, budget.spent - started
        if (tail := means.tail_for_a_mean(table, function, within)) is None:
            return table
        # Floats judge a large question far sooner, but they cannot always bound its mean.
        # They do not help the network, which solves Lists of dice and cards in whole numbers.
        features = self._survey.of(function)
        tries_floats = self.answer is not None and spent > costs.STEPS_BEFORE_FLOATS
        tries_floats &= not (features.fills_lists or features.shuffles)
        for bound in [within, None] if tries_floats and not asked else [asked]:
            finer = None
            with suppress(TooBig, TooSlow), self._afresh(tail, bound, spent):
                finer = self.table(function, arguments, world)
            if (judged := means.judged(table, finer, within)).has_mean:
                break
        self._tables[self._key(function, arguments, world)] = judged
        return judged

    @contextmanager
    def _afresh(self, tail: Fraction, within: float | None, spent: int) -> Iterator[None]:
        """The work inside uses no earlier table, and leaves at most `tail` of a loop unresolved."""
        budget = self.budget
        kept = self._solvers, self._tables, budget.held_states, self.shortcuts_off
        settings = budget.tolerance, budget.most_unresolved, budget.within, budget.is_coarse
        self._solvers, self._tables = {}, {}
        budget.tolerance = min(budget.tolerance, float(tail / 100))
        budget.most_unresolved, budget.within = tail, within
        steps = costs.STEPS_FOR_A_MEAN + costs.TIMES_FOR_A_MEAN * spent
        left = min(budget.last_step - budget.spent, budget.most_steps - budget.charged())
        try:
            with budget.part(min(steps, left * 3 // 4)):
                yield
        finally:
            self._solvers, self._tables, budget.held_states, self.shortcuts_off = kept
            budget.tolerance, budget.most_unresolved, budget.within, budget.is_coarse = settings

    def _by_any(self, function: t.Function, arguments: Sequence[Value], world: Overlay) -> Table:
        if table := self._tables.get(self._key(function, arguments, world)):
            return table
        by_turns = partial(self._by_turns, function, arguments, world)
        if "health" in self.shortcuts_off:
            return by_turns()
        by_health = partial(self._by_health, function, arguments, world)
        return sooner_of(self.budget, by_turns, by_health)

    def _by_health(self, function: t.Function, arguments: Sequence[Value], world: Overlay) -> Table:
        if (key := (function, self.shortcuts_off, "health")) not in self.plans:
            try:
                self.plans[key] = Plan(
                    function, self.constants, self.budget, self.shortcuts_off, lazy_health=True
                )
            except Inexact:
                self.plans[key] = None
        if (plan := self.plans[key]) is None:
            raise Inexact("health")
        given = zip((*arguments, world), plan.wanted, strict=True)
        taken = tuple(box(snapshot(self, value)) for value, is_wanted in given if is_wanted)
        # A gsOdds, which has no `answer`, is a value in the script and so must be exact.
        within = None if self.answer is None else self.budget.within
        # The state solver may have been interrupted inside a builtin.
        overlay, choose = self.world.overlay, getattr(self, "choose", self.roll)
        try:
            table = lazy_table(plan, self, self.budget, taken, within)
        finally:
            self.world.overlay, self.choose = overlay, choose
        unresolved = Fraction(table.end_weights().get(UNRESOLVED, 0), table.total)
        if unresolved > (within or self.budget.most_unresolved):
            raise Inexact("health")
        self._tables[self._key(function, arguments, world)] = table
        return table

    def _key(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay
    ) -> tuple[Any, ...]:
        return function, world, self.answer, *(box(snapshot(self, value)) for value in arguments)

    def _by_turns(self, function: t.Function, arguments: Sequence[Value], world: Overlay) -> Table:
        """The network and the state solver take turns, with a larger allowance each time.

        Each is far quicker on some scripts, and which cannot always be told beforehand. The
        network goes on from where it stopped; the state solver keeps only the tables of its calls.
        """
        if "network" in self.shortcuts_off:
            return self._by_states(function, arguments, world)
        key = self._key(function, arguments, world)
        budget, features = self.budget, self._survey.of(function)
        network: Attempt | None = self._by_network(function, key[3:], world)
        allowance, next_cost = costs.FIRST_ALLOWANCE, 0
        is_open = self._survey.loops_among_lists(function) or not features.fills_lists
        is_open &= features.loops_freely and not features.shuffles
        # Where items both move up and are written by index, any one may be any other.
        mixes_items = features.removes and features.writes_items
        keeps_apart = features.fills_lists and not is_open and not mixes_items
        suits_network = features.shuffles or keeps_apart
        is_favoured = suits_network
        while network:
            left = budget.most_steps - budget.spent
            try:
                end = budget.spent + min(allowance, left // 2)
                while suits_network and budget.spent + next_cost < end:
                    next_cost = next(network)
            except StopIteration as done:
                self._tables[key] = done.value
                return self._tables[key]
            except (NotApplicable, TooBig, RecursionError):
                break
            is_last = 4 * allowance > left or is_open
            try:
                share = allowance // costs.ALLOWANCE_GROWTH if is_favoured else allowance
                with budget.allowance(None if is_last else share):
                    return self._by_states(function, arguments, world)
            except TooBig as too_big:
                if is_last or too_big.what == "states":
                    return self._last_resort(network, too_big)
            allowance, suits_network = allowance * costs.ALLOWANCE_GROWTH, True
        return self._by_states(function, arguments, world)

    def _last_resort(self, network: Attempt, too_big: TooBig) -> Table:
        self._solvers.clear()
        self.budget.held_states = 0
        try:
            return finished(network)
        except (NotApplicable, TooBig, RecursionError):
            raise too_big from None

    def _by_network(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay
    ) -> Attempt:
        def by_states(called: t.Function, given: Sequence[Value], depth: int) -> Table:
            overlay = self.world.overlay
            table = self._by_states(called, given, overlay, depth)
            self.world.overlay = overlay
            return table

        by_faces = "faces" not in self.shortcuts_off
        solver = NetworkSolver(
            self, self.budget, self.constants, by_states, self._survey, by_faces=by_faces
        )
        self.world.overlay = world
        table = yield from solver.attempt(function, [*map(unbox, arguments)], 0)
        if (
            Fraction(table.end_weights().get(UNRESOLVED, 0), table.total)
            > self.budget.most_unresolved
        ):
            raise NotApplicable
        return table

    def _by_states(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay, depth: int = 0
    ) -> Table:
        while True:
            try:
                return self._table(function, arguments, world, depth)
            except Inexact as inexact:
                self.shortcuts_off |= {inexact.shortcut}

    def _table(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay, depth: int
    ) -> Table:
        if (key := (function, self.shortcuts_off)) not in self.plans:
            self.plans[key] = Plan(function, self.constants, self.budget, self.shortcuts_off)
        plan: Plan = self.plans[key]
        given = zip((*arguments, world), plan.wanted, strict=True)
        taken = tuple(box(snapshot(self, value)) for value, is_wanted in given if is_wanted)

        def solve(afresh: bool) -> Table:
            self.pay(costs.TABLE)
            if afresh or function not in self._solvers or self._solvers[function].plan is not plan:
                self.pay(costs.NEW_SOLVER)
                self._solvers[function] = Solver(plan, self, self.budget)
            return finish(self._solvers[function].call(plan.root, taken, depth))

        # A gsOdds, which has no `answer`, is a value in the script and so must be exact.
        if self.budget.within and self.answer is not None:
            table = accuracy.bounded(self.budget, solve, plan.root, self.budget.within)
        else:
            table = accuracy.exact(self.budget, solve)
        ends = table.end_weights()
        if cut := ends.pop(TOO_DEEP, 0):
            most = self.budget.within if self.answer is not None else None
            if Fraction(cut + ends.get(UNRESOLVED, 0), table.total) > (most or MOST_UNRESOLVED):
                site = min(plan.recursive or [function], key=lambda each: each.span.start).span
                ends[failure(breach(self.limits, "call_depth").at(site))] = cut
            has_mean, table = table.has_mean, Table(table.outcome_weights(), table.total, ends)
            table.has_mean = has_mean
        return table

    def odds(self, function: t.Function, operands: Sequence[Value]) -> Odds:
        """A gsOdds within odds. The last operand is the overlay."""
        answer, self.answer = self.answer, None
        try:
            table = self.table_with_mean(function, operands[:-1], operands[-1])
        finally:
            self.answer = answer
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
) -> tuple[Odds | Fault, int]:
    """The value of a gsOdds in play, or why it has none; and the steps that it took."""
    limits = reader.limits
    analysis = Analysis(reader, constants, plans, limits.odds_steps - spent, limits.odds_states)
    result: Odds | Fault
    try:
        result = analysis.odds(function, (*arguments, UNCHANGED))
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
