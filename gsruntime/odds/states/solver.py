"""Works out a function's table by moving weights forward from place to place.

Equal states merge at each place. A call's table is remembered by its arguments.

Recursion is followed to the limit on call depth, as in play. So a remembered table is used only at
a depth where its own calls still fit. A table that was cut off at the limit is remembered for that
depth alone, unless the cut is too small to matter. Such a small cut counts as unresolved.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from math import lcm
from typing import Any

from attrs import evolve

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.budget import TOO_MANY, Budget, TooBig
from gsruntime.odds.context import OddsContext
from gsruntime.odds.dice.formulas import repeated
from gsruntime.odds.passes.deck_reads import Reveal
from gsruntime.odds.passes.flow import Place
from gsruntime.odds.passes.regions import Repeat
from gsruntime.odds.passes.statements import Attempt
from gsruntime.odds.states.graph import Work
from gsruntime.odds.states.loops import solve_loop, solve_turns, turns_left
from gsruntime.odds.states.plan import Plan, Step, added
from gsruntime.odds.states.rounding import pruned
from gsruntime.odds.tables import (
    CERTAIN,
    FAILED,
    RETURNED,
    TOO_DEEP,
    UNRESOLVED,
    State,
    Table,
    Weights,
    failure,
    state_size,
    summed,
)
from gsruntime.values.errors import Fault, Problem
from gsruntime.values.kinds import List, Map, Value
from gsruntime.values.source import Span
from gsruntime.values.text import listed

# The steps charged for a failure, and for one whose hint searches for a similar name.
FAILURE, FAILURE_WITH_SEARCH = 40, 2_000
# The solver pays ahead for this many edges at once, and measures its memory after this many.
EDGES_PER_BATCH, EDGES_PER_LOOK_AT_MEMORY = 2_000, 500
# A call that repeats itself is given this many more levels of recursion at a time.
FEW_LEVELS = 8


_SAMPLE = 50_000


def too_many(place: Place, states: Sequence[State], ordered: Mapping[t.Variable, Span]) -> str:
    """Says which variables vary most among these states, for the message of a refusal.

    If some states differ only in the order of a List or Map, it adds the line that reads the order.
    """
    here = [state for state in states[-_SAMPLE:] if state[0] == place.label.value]
    held = {x: {state[at] for state in here} for at, x in enumerate(place.variables, 1)}
    varied = sorted((x for x in held if len(held[x]) > 1), key=lambda x: -len(held[x]))
    names = list(dict.fromkeys(x.name for x in varied if x.name))[:5]
    cause = f"the values of {listed(names, 'and')} multiply here" if names else ""
    reads = [(x, ordered[x]) for x in varied if x in ordered and _has_two_orders(held[x])]
    if isinstance(place.draw, Reveal) and place.draw.is_whole:
        reads = [(place.draw.targets[0], place.draw.span)]
    for variable, span in reads:
        if not span.source.internal:
            name = variable.name or "a List"
            return f"{cause or TOO_MANY}, and line {span.line} makes the order of {name} matter"
    return cause


def _has_two_orders(values: set[Value]) -> bool:
    rows = [tuple(x.items) for x in islice(values, _SAMPLE // 10) if type(x) in (List, Map)]
    return len({frozenset(Counter(row).items()) for row in rows}) < len(set(rows))


_CUT_OFF = Table({}, 1, {TOO_DEEP: 1})
# Recursion that branches squares its totals at each level, so cut-off tables are rounded down.
_ROUNDED_TOTAL = 2**160
# Of the tolerance: the most that one such table loses with its unlikely outcomes.
_SHARE_DROPPED = 1e-3


def finish(work: Work[Table]) -> Table:
    """Runs a generator that yields the generators whose results it needs. Using our own stack keeps
    a script's recursion off Python's stack.
    """
    stack: list[Work[Any]] = [work]
    result: Any = None
    error: TooBig | None = None
    while stack:
        try:
            stack.append(stack[-1].throw(error) if error else stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
        except TooBig as too_big:
            stack.pop()
            error = too_big
    if error:
        raise error
    table: Table = result
    return table


class Solver:
    def __init__(self, plan: Plan, context: OddsContext, budget: Budget) -> None:
        self.plan, self.context, self.budget = plan, context, budget
        self._functions: Sequence[Callable[[State, State], State]] = plan.bind(context)
        self._tables: dict[object, dict[State, Table]] = {}
        self._fixed: dict[int, Table] = {}
        self._cut_tables: dict[tuple[t.Function, State, int], Table] = {}
        self._repeats: dict[tuple[Table, int], Table] = {}
        # How many levels of calls lie under each table, and the deepest level of the call in hand.
        self._heights: dict[Table, int] = {}
        self._deepest = 0
        # The calls in progress, and those that have been tried with few levels.
        self._open: set[tuple[t.Function, State]] = set()
        self._tried: set[tuple[t.Function, State]] = set()
        self._prunes = bool(budget.within) and "pruning" not in plan.shortcuts_off
        self._keeps_turns = self._prunes and plan.shortcuts_off.isdisjoint(("floats", "counter"))

    def call(self, function: t.Function, arguments: State, depth: int) -> Work[Table]:
        known = self._tables.setdefault(function, {})
        if table := self._remembered(function, arguments, depth):
            return table
        if (key := (function, arguments)) in self._open and not self.budget.within:
            if table := (yield from self._with_few_levels(function, arguments, depth)):
                return table
        outer, self._deepest = self._deepest, depth
        is_first = key not in self._open
        self._open.add(key)
        try:
            ends = yield self._run(self.plan.steps[function], (0, *arguments), depth)
        finally:
            if is_first:
                self._open.remove(key)
        height, self._deepest = self._deepest - depth, max(outer, self._deepest)
        if function in self.plan.recursive and (TOO_DEEP in ends.of or UNRESOLVED in ends.of):
            ends = self._rounded(ends)
        outcomes = {state[1:]: w for state, w in ends.of.items() if state[0] == RETURNED}
        others = {state: w for state, w in ends.of.items() if state[0] != RETURNED}
        table = self._held(Table(outcomes, ends.total, others))
        self._heights[table] = height
        if TOO_DEEP in others:
            self._cut_tables[function, arguments, depth] = table
        elif height <= self._heights[known.setdefault(arguments, table)]:
            known[arguments] = table
        return table

    def _with_few_levels(
        self, function: t.Function, arguments: State, depth: int
    ) -> Work[Table | None]:
        """Tries a call that repeats itself, such as an exploding die, with only a few levels left.

        It is tried as if it were close to the depth limit, and then less close, until the cut is
        too small to matter. Following it all the way down would make the same tables first.
        """
        if (key := (function, arguments)) in self._tried:
            return None
        self._tried.add(key)
        levels = FEW_LEVELS
        for deeper in range(self.budget.limits.call_depth - levels, depth, -levels):
            try:
                table: Table = yield self.call(function, arguments, deeper)
            except TooBig:
                # The solver's turn has ended, and its next turn must be free to try this again.
                self._tried.remove(key)
                raise
            if TOO_DEEP not in table.ends:
                return table
        return None

    def _remembered(self, function: t.Function, arguments: State, depth: int) -> Table | None:
        most = self.budget.limits.call_depth
        table = self._tables[function].get(arguments)
        if table and depth + self._heights[table] <= most:
            self._deepest = max(self._deepest, depth + self._heights[table])
            return table
        table = _CUT_OFF if depth > most else self._cut_tables.get((function, arguments, depth))
        if table:
            self._deepest = most
        return table

    def _rounded(self, ends: Weights) -> Weights:
        weights, total = ends.of, ends.total
        if weights.get(TOO_DEEP, 0) / total < self.budget.tolerance / 1000:
            weights.pop(TOO_DEEP, None)
        if not self.budget.within:
            # An exploding die would carry these up through every level. They become unresolved.
            least = self.budget.tolerance * _SHARE_DROPPED / (len(weights) + 1)
            weights = {x: w for x, w in weights.items() if x[0] != RETURNED or w / total > least}
        if total > _ROUNDED_TOTAL**2:
            self.budget.pay(len(weights) * costs.of_weights(total))
            shares = {state: weight * _ROUNDED_TOTAL // total for state, weight in weights.items()}
            return Weights({state: w for state, w in shares.items() if w}, _ROUNDED_TOTAL)
        return Weights(weights, total)

    def _held(self, table: Table) -> Table:
        size = len(table.weights) * costs.of_weights(table.total)
        self.budget.pay(costs.TABLE + size)
        contents = len(table.outcomes) * (state_size(table.outcomes) - 1)
        self.budget.held_states += 2 + size // 2 + contents
        self.budget.check_room(0)
        return table

    def _run(self, steps: list[Step], start: State, depth: int) -> Work[Weights]:
        waiting = {0: Weights({start: 1}, 1)}
        ended = Weights({}, 1)
        while waiting:
            step = steps[number := min(waiting)]
            weights = waiting.pop(number)
            seen: dict[State, int] = {}
            try:
                if step.place.is_cyclic or (self._keeps_turns and turns_left(step.place, weights)):
                    moved = yield from self._loop(steps, step.place, weights, depth, seen)
                else:
                    moved = yield from self._move(step, weights, depth)
                if self._prunes:
                    moved = pruned(self.budget, moved)
                parts: dict[int, dict[State, int]] = {}
                for state, weight in moved.of.items():
                    parts.setdefault(state[0], {})[state] = weight
                for to, part in parts.items():
                    arriving = Weights(part, moved.total)
                    there = ended if to < 0 else waiting.setdefault(to, arriving)
                    if there is not arriving:
                        self._merge(there, arriving)
            except TooBig as too_big:
                variables = partial(
                    too_many, step.place, list(seen or weights.of), self.plan.ordered
                )
                too_big.notes.append((variables, step.place.span))
                raise
        return ended

    def _loop(
        self, steps: list[Step], head: Place, weights: Weights, depth: int, seen: dict[State, int]
    ) -> Work[Weights]:
        expand, places = partial(self._expand, steps, depth), [step.place for step in steps]
        if not head.is_cyclic:
            return solve_turns(self.budget, head, places, expand, weights)
        return solve_loop(self.budget, head, places, expand, weights, seen, self.plan.shortcuts_off)

    def _merge(self, there: Weights, arriving: Weights) -> None:
        short, long = sorted((there.total.bit_length(), arriving.total.bit_length()))
        scaled = len(arriving.of) + (len(there.of) if there.total % arriving.total else 0)
        rescaling = scaled * costs.of_weights(there.total) // costs.SCALINGS_PER_STEP
        self.budget.pay(rescaling + costs.of_product(short, long - short))
        there.add(arriving)
        self.budget.check_room(len(there.of))

    def _move(self, step: Step, weights: Weights, depth: int) -> Work[Weights]:
        groups: dict[Table, list[tuple[State, int]]] = {}
        if step.is_fixed:
            table = self.table(step, next(iter(weights.of)), depth)
            groups[table if isinstance(table, Table) else (yield table)] = list(weights.of.items())
        else:
            for item in weights.of.items():
                table = self.table(step, item[0], depth)
                known = table if isinstance(table, Table) else (yield table)
                groups.setdefault(known, []).append(item)
        scale = lcm(*[table.total for table in groups])
        unit_cost = costs.of_weights(weights.total * scale)
        unit_cost += costs.of_product(weights.total.bit_length(), scale.bit_length())
        edges = sum([(len(table.weights) + 1) * len(items) for table, items in groups.items()])
        if edges * step.price * unit_cost > self.budget.last_step - self.budget.spent:
            raise TooBig("steps")
        moved: dict[State, int] = {}
        unchecked = 0
        for table, items in groups.items():
            factor = scale // table.total
            if step.addition and (at_once := added(step.addition, table, items)):
                pairs = len(table.weights) * len(items)
                self.budget.pay(pairs * unit_cost // costs.CHEAP_ITEMS_PER_STEP)
                table, items = at_once
            shares = [weight * factor for weight in table.weights]
            batch = 1 + EDGES_PER_BATCH // len(shares)
            for start in range(0, len(items), batch):
                some = items[start : start + batch]
                self.budget.pay((len(shares) + 1) * len(some) * step.price * unit_cost)
                self._distribute(step, table, shares, some, moved)
                unchecked += len(shares) * len(some)
                if unchecked > EDGES_PER_LOOK_AT_MEMORY:
                    unchecked = 0
                    self.budget.check_room(len(moved) * (unit_cost + state_size(moved) - 1))
        return Weights(moved, weights.total * scale)

    def _distribute(
        self,
        step: Step,
        table: Table,
        shares: list[int],
        items: list[tuple[State, int]],
        moved: dict[State, int],
    ) -> None:
        """The innermost loop of most problems."""
        code, so_far = self._functions[step.code], moved.get
        outcomes = list(zip(table.outcomes, shares, strict=False))
        for state, weight in items:
            for outcome, share in outcomes:
                try:
                    following = code(state, outcome)
                except Fault as fault:
                    following = self._failed(fault)
                moved[following] = so_far(following, 0) + weight * share
        for end, share in zip(table.ends, shares[len(outcomes) :], strict=True):
            placed = self._placed(end, step)
            moved[placed] = so_far(placed, 0) + share * sum(weight for _, weight in items)

    def following(self, step: Step, state: State, table: Table) -> list[State]:
        """The next state for each of the table's weights."""
        code = self._functions[step.code]
        self.budget.pay((len(table.weights) + costs.NEW_NODE) * step.price)
        try:
            following = [code(state, outcome) for outcome in table.outcomes]
        except Fault:
            following = [self._guarded(code, state, outcome) for outcome in table.outcomes]
        if table.ends:
            following += [self._placed(end, step) for end in table.ends]
        return following

    def _guarded(
        self, code: Callable[[State, State], State], state: State, outcome: State
    ) -> State:
        try:
            return code(state, outcome)
        except Fault as fault:
            return self._failed(fault)

    def _failed(self, fault: Fault) -> State:
        self.budget.pay(FAILURE_WITH_SEARCH if callable(fault.hint) else FAILURE)
        return failure(self.plan.problem(fault))

    def _placed(self, end: State, step: Step) -> State:
        """A failure inside a roll or a builtin's own code happens where that was called."""
        if end[0] == FAILED:
            self.plan.check_failure(step.place.span)
        if end[0] == FAILED and end[1].span is None and not step.place.span.source.internal:
            return failure(evolve(end[1], span=step.place.span))
        return end

    def _expand(self, steps: list[Step], depth: int, state: State) -> Any:
        step = steps[state[0]]
        table = self._fixed.get(step.code) or self.table(step, state, depth)
        if isinstance(table, Table):
            return self.following(step, state, table), table
        return self._expand_later(step, state, table)

    def _expand_later(
        self, step: Step, state: State, work: Work[Table]
    ) -> Work[tuple[list[State], Table]]:
        table = yield work
        return self.following(step, state, table), table

    def arguments(self, step: Step, state: State) -> State:
        """The arguments of the step's draw in this state."""
        known = step.arguments
        return self._functions[known](state, ()) if isinstance(known, int) else known

    def table(self, step: Step, state: State, depth: int) -> Table | Work[Table]:
        """The table of the step's draw in this state, or the work that will give it."""
        draw = step.place.draw
        if draw is None:
            return self._fixed.setdefault(step.code, CERTAIN)
        if isinstance(arguments := step.arguments, int):
            try:
                arguments = self._functions[arguments](state, ())
            except Fault as fault:
                return Table({}, 1, {self._failed(fault): 1})
        known = self._tables.setdefault(step.source, {})
        if isinstance(draw, t.Perform) and arguments not in known:
            known[arguments] = self._held(self._rolled(draw, arguments))
        is_reusable = isinstance(draw, t.Perform) or not self.plan.counts_depth
        if is_reusable and (table := known.get(arguments)):
            return self._fixed.setdefault(step.code, table) if step.is_fixed else table
        assert isinstance(draw, t.Call)
        depth += draw.function not in self.plan.regions
        if isinstance(draw, Attempt):
            return self._attempt(draw, arguments, depth)
        if isinstance(draw, Repeat):
            return self._repeat(draw, arguments, depth)
        return self._remembered(draw.function, arguments, depth) or self.call(
            draw.function, arguments, depth
        )

    def _repeat(self, draw: Repeat, operands: State, depth: int) -> Work[Table]:
        once = (yield self.call(draw.function, operands[:-1], depth)) if operands[-1] else CERTAIN
        if (key := (once, operands[-1])) not in self._repeats:
            self._repeats[key] = self._held(repeated(self.budget, *key))
        self._tables[draw][operands] = table = self._repeats[key]
        return table

    def _rolled(self, draw: t.Perform, arguments: State) -> Table:
        try:
            table: Table = draw.builtin.function(self.context, self.budget, *arguments)
        except Fault as fault:
            return Table({}, 1, {failure(fault.at(None)): 1})
        return table

    def _attempt(self, draw: Attempt, operands: State, depth: int) -> Work[Table]:
        count = len(draw.function.parameters)
        table = yield self.call(draw.function, operands[:count], depth)
        self.budget.pay(costs.SMALL_TABLE + 2 * len(table.weights))
        outcomes = [((*outcome, ""), weight) for outcome, weight in table.outcome_weights().items()]
        ends = {}
        for end, weight in table.end_weights().items():
            problem: Problem | None = end[1] if end[0] == FAILED else None
            if problem and problem.kind == "runtime":
                outcomes.append(((*operands[count:], problem.message), weight))
            else:
                ends[end] = weight
        return Table(summed(outcomes), table.total, ends)
