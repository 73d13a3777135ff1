"""The exact solvers, and the one loop that gives them turns.

Each solver is far quicker than the others on some scripts, and we cannot always tell beforehand
which. So `Schedule.solve` goes through `SOLVERS` in rounds, with an allowance of steps that grows
each round, until one gives a table. The allowance grows fast, so the early turns waste little. A
solver drops out when it finds that it does not apply, or that the question is too big for it. The
last one left has the whole remaining budget.

To add a solver, subclass `Contender` and put the class in `SOLVERS`. The tests in
tests/odds/test_each_solver.py then force it on random programs, and compare it with enumeration.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget, TooBig
from gsruntime.odds.context import OddsContext, Overlay
from gsruntime.odds.health.solver import lazy_table
from gsruntime.odds.network.features import Survey
from gsruntime.odds.network.nodes import NotApplicable
from gsruntime.odds.network.solver import NetworkSolver
from gsruntime.odds.states import accuracy
from gsruntime.odds.states.plan import Plan
from gsruntime.odds.states.solver import Solver, finish
from gsruntime.odds.tables import TOO_DEEP, UNRESOLVED, Inexact, State, Table, box, failure, unbox
from gsruntime.values.containers import snapshot
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Value
from gsruntime.values.limits import breach

ALLOWANCE_GROWTH = 6
# On an open-ended loop, the health solver starts only after the state solver has spent this much.
# That lets a small fight be solved plainly.
STEPS_BEFORE_HEALTH = 100_000
# Where dice are rolled between cards, the network is seldom quick, so the state solver starts with
# a long turn.
STEPS_FOR_CARDS_AND_DICE = 1_500_000


class Invocation(NamedTuple):
    """A function whose odds are wanted, with its boxed arguments and the writes made so far."""

    function: t.Function
    arguments: State
    world: Overlay

    def taken_by(self, plan: Plan) -> State:
        """The arguments that the plan reads. The world counts as the last argument."""
        given = zip((*self.arguments, self.world), plan.wanted, strict=True)
        return tuple(value for value, is_wanted in given if is_wanted)


class Schedule:
    """Runs the solvers, and holds what they keep from one question to the next.

    `plans` is the program's cache of compiled functions. `shortcuts_off` has the names of the
    solvers, and of the state solver's shortcuts, that must not be used.
    """

    def __init__(
        self,
        context: OddsContext,
        budget: Budget,
        constants: Mapping[t.Function, Value],
        plans: dict[object, Any],
        shortcuts_off: frozenset[str],
    ) -> None:
        self.context, self.budget, self.constants = context, budget, constants
        self.plans, self.shortcuts_off = plans, shortcuts_off
        self.survey = Survey(budget)
        self.state_solvers: dict[t.Function, Solver] = {}
        # The name of the solver that gave the latest table for each question.
        self.winners: dict[Invocation, str] = {}

    def solve(self, call: Invocation) -> Table:
        """Raises TooBig if no solver can give the table within the budget."""
        solvers = [kind(self, call) for kind in SOLVERS if kind.name not in self.shortcuts_off]
        allowance, refusal = costs.FIRST_ALLOWANCE, TooBig("steps")
        while solvers:
            for solver in list(solvers):
                try:
                    if not solver.suits():
                        solvers.remove(solver)
                    elif table := self._give_turn(solver, solvers, allowance):
                        self.winners[call] = solver.name
                        return table
                except (TooBig, NotApplicable, Inexact, Fault, RecursionError) as error:
                    solvers.remove(solver)
                    # Only the state solver handles every script, so its error is the one to report.
                    if isinstance(solver, ByStates):
                        if not isinstance(error, TooBig):
                            raise
                        refusal = error
            allowance *= ALLOWANCE_GROWTH
        raise refusal

    def _give_turn(
        self, solver: "Contender", solvers: list["Contender"], allowance: int
    ) -> Table | None:
        if all(each is solver or each.is_last_resort for each in solvers):
            return solver.solve(None)
        if solver.is_last_resort:
            return None
        steps = solver.turn(allowance, self.budget.most_steps - self.budget.spent)
        return None if steps == 0 else solver.solve(steps)

    def invocation(
        self, function: t.Function, arguments: Sequence[Value], world: Overlay
    ) -> Invocation:
        """Copies the arguments, so that the script cannot change them afterwards."""
        return Invocation(function, tuple(box(snapshot(self.context, x)) for x in arguments), world)

    def by_states(self, call: Invocation, depth: int = 0) -> Table:
        """The state solver's table. A shortcut that turns out not to hold is switched off."""
        while True:
            try:
                return self._by_plan(call, depth)
            except Inexact as inexact:
                self.shortcuts_off |= {inexact.shortcut}

    def _by_plan(self, call: Invocation, depth: int) -> Table:
        function, budget, solvers = call.function, self.budget, self.state_solvers
        if (key := (function, self.shortcuts_off)) not in self.plans:
            self.plans[key] = Plan(function, self.constants, budget, self.shortcuts_off)
        plan: Plan = self.plans[key]

        def solve(afresh: bool) -> Table:
            budget.pay(costs.TABLE)
            if afresh or function not in solvers or solvers[function].plan is not plan:
                budget.pay(costs.NEW_SOLVER)
                solvers[function] = Solver(plan, self.context, budget)
            return finish(solvers[function].call(plan.root, call.taken_by(plan), depth))

        if budget.within:
            table = accuracy.bounded(budget, solve, plan.root, budget.within)
        else:
            table = accuracy.exact(budget, solve)
        if TOO_DEEP not in table.ends:
            return table
        # Recursion that was cut off is a failure if it is likely enough, and otherwise unresolved.
        ends = table.end_weights()
        cut = ends.pop(TOO_DEEP)
        if table.chance_of(TOO_DEEP, UNRESOLVED) > (budget.within or accuracy.MOST_UNRESOLVED):
            site = min(plan.recursive or [function], key=lambda each: each.span.start).span
            ends[failure(breach(budget.limits, "call_depth").at(site))] = cut
        mended = Table(table.outcome_weights(), table.total, ends)
        mended.has_mean = table.has_mean
        return mended


class Contender(ABC):
    """One solver's work on one question. The same object has all of that solver's turns."""

    name: ClassVar[str]
    # A last resort has no turn until all the other solvers have dropped out.
    is_last_resort = False

    def __init__(self, schedule: Schedule, call: Invocation) -> None:
        self.schedule, self.budget, self.call = schedule, schedule.budget, call

    def suits(self) -> bool:
        """Whether the solver may apply to the program. It is asked before each turn."""
        return True

    @abstractmethod
    def turn(self, allowance: int, left: int) -> int | None:
        """The steps that it wants in this round: 0 to sit it out, or None for all that are left."""

    @abstractmethod
    def solve(self, steps: int | None) -> Table | None:
        """The table, or None if these steps were not enough. To drop out, raise an exception."""


def _is_open_ended(survey: Survey, function: t.Function) -> bool:
    """Whether the function is mainly a loop with no last turn, which suits the state solver."""
    features = survey.of(function)
    is_central = survey.loops_among_lists(function) or not features.fills_lists
    return is_central and features.loops_freely and not features.shuffles


def _favours_the_network(survey: Survey, function: t.Function) -> bool:
    """Whether the function deals cards, or fills a List whose items stay independent."""
    features = survey.of(function)
    # Where items are both removed and written by index, any item may end up in any position.
    mixes_items = features.removes and features.writes_items
    keeps_apart = features.fills_lists and not mixes_items and not _is_open_ended(survey, function)
    return (features.shuffles or keeps_apart) and not features.rolls_between_cards


class ByNetwork(Contender):
    """Variable elimination, in `network/`. Each turn goes on from where the last one stopped."""

    name = "network"

    def __init__(self, schedule: Schedule, call: Invocation) -> None:
        super().__init__(schedule, call)
        self.is_last_resort = _is_open_ended(schedule.survey, call.function)
        self._is_favoured = _favours_the_network(schedule.survey, call.function)
        solver = NetworkSolver(
            schedule.context,
            self.budget,
            schedule.constants,
            self._of_a_call,
            schedule.survey,
            by_faces="faces" not in schedule.shortcuts_off,
        )
        self._work = solver.attempt(call.function, [*map(unbox, call.arguments)], 0)
        self._next_cost = 0

    def turn(self, allowance: int, left: int) -> int | None:
        # A question that it has won before is being solved again more finely, to check a mean.
        if self.schedule.winners.get(self.call) == self.name:
            return None
        is_waiting = allowance == costs.FIRST_ALLOWANCE and not self._is_favoured
        return 0 if is_waiting else max(0, min(allowance, left // 2))

    def solve(self, steps: int | None) -> Table | None:
        started = self.budget.spent
        self.schedule.context.world.overlay = self.call.world
        try:
            while steps is None or self.budget.spent + self._next_cost < started + steps:
                self._next_cost = next(self._work)
        except StopIteration as done:
            table: Table = done.value
            if table.chance_of(UNRESOLVED) > self.budget.most_unresolved:
                raise NotApplicable from None
            return table
        return None

    def _of_a_call(self, function: t.Function, arguments: Sequence[Value], depth: int) -> Table:
        world = self.schedule.context.world
        call = self.schedule.invocation(function, arguments, world.overlay)
        table = self.schedule.by_states(call, depth)
        world.overlay = call.world
        return table


class ByStates(Contender):
    """Moving weights from state to state, in `states/`. This works for every script.

    Each turn starts again, but keeps the compiled plan and the tables of the calls that finished.
    """

    name = "states"

    def turn(self, allowance: int, left: int) -> int | None:
        survey, function = self.schedule.survey, self.call.function
        # An open-ended loop has a short first turn, since it gets the whole budget as soon as
        # the health solver is known not to suit.
        is_open = _is_open_ended(survey, function)
        is_short = is_open or _favours_the_network(survey, function)
        steps = allowance // ALLOWANCE_GROWTH if is_short else allowance
        if survey.of(function).shuffles and allowance > costs.FIRST_ALLOWANCE:
            # The network solves most questions about decks in two turns, or not at all.
            steps = allowance
        if survey.of(function).rolls_between_cards:
            steps = max(steps, STEPS_FOR_CARDS_AND_DICE)
        # Near the end of the budget it takes all that is left, but not before health has its turn.
        health_is_to_come = (steps if is_open else allowance) <= costs.FIRST_ALLOWANCE
        return None if left < (3 * steps if health_is_to_come else 4 * allowance) else steps

    def solve(self, steps: int | None) -> Table | None:
        try:
            with self.budget.allowance(steps):
                return self.schedule.by_states(self.call)
        except TooBig as too_big:
            if steps is not None and too_big.what == "steps":
                return None
            # The solvers that remain may use the memory that this one held.
            self.schedule.state_solvers.clear()
            self.budget.held_states = 0
            raise


class ByHealth(Contender):
    """Fights in which health only falls, in `health/`. It has one long turn."""

    name = "health"

    def __init__(self, schedule: Schedule, call: Invocation) -> None:
        super().__init__(schedule, call)
        self._key = call.function, schedule.shortcuts_off, self.name
        self._started = self.budget.spent

    def suits(self) -> bool:
        schedule, plans = self.schedule, self.schedule.plans
        if self._key not in plans:
            function, off, _ = self._key
            try:
                plan = Plan(function, schedule.constants, self.budget, off, lazy_health=True)
            except Inexact:
                plan = None
            plans[self._key] = plan
        return plans[self._key] is not None

    def turn(self, allowance: int, left: int) -> int | None:
        is_small = self.budget.spent - self._started < STEPS_BEFORE_HEALTH
        if is_small and allowance == costs.FIRST_ALLOWANCE:
            if _is_open_ended(self.schedule.survey, self.call.function):
                return 0
        # Where this solver needs more than this share, the state solver seldom does better.
        return max(1, left * 3 // 4)

    def solve(self, steps: int | None) -> Table | None:
        budget, plan = self.budget, self.schedule.plans[self._key]
        held = budget.held_states
        try:
            with budget.allowance(steps):
                table = lazy_table(plan, self.schedule.context, budget, self.call.taken_by(plan))
        finally:
            budget.held_states = held
        if table.chance_of(UNRESOLVED) > (budget.within or budget.most_unresolved):
            raise Inexact(self.name)
        return table


SOLVERS: Sequence[type[Contender]] = (ByNetwork, ByStates, ByHealth)
