"""Builds the network by running a function once, with symbolic values in place of rolls.

Both arms of a random `if` are run, each under its own guard, and their variables are then merged.
`break`, `continue` and `return` set the current paths aside as an *exit*, which is merged back
where those paths go on. A loop is unrolled for as long as its guard could be 1.

A call with nothing random in its arguments becomes one draw from the callee's own table, so a
helper that rolls a die is as cheap as a die. Other calls are traced in place.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.ranges import counter_of
from gsruntime.language.ir.walk import assigned_in, read_in
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.context import OddsContext
from gsruntime.odds.network.expressions import ExpressionTracer, NeverHere
from gsruntime.odds.network.features import Survey
from gsruntime.odds.network.indexing import as_one_write
from gsruntime.odds.network.loop_order import (
    accumulators,
    are_tied,
    changed_list,
    collectors,
    turns_by_face,
)
from gsruntime.odds.network.nodes import NOTHING, Node, NotApplicable, Symbolic, Term
from gsruntime.odds.network.rolls import Rolls
from gsruntime.odds.network.shapes import Branch, Items, Traced, Unordered, ignoring_order
from gsruntime.odds.network.values import Values, is_summable_value
from gsruntime.odds.network.variables import Held, TracedWorld
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.tables import Table
from gsruntime.values.kinds import List, Value

# Returns the table of a call at this depth, or None if the call must be traced in place.
Tabulate = Callable[[t.Function, Sequence[Value], int], Table | None]
_DEEPEST_CALL = 16
FEW_TURNS, LOOPS_END, SHORT_TAILS = "few turns", "loops end", "short tails"
SORTED_TURNS = "sorted turns"


class _Exit(NamedTuple):
    """Paths that were set aside, with their variables.

    They are the paths where the test holds or, if `stayed`, those where it fails.
    """

    branch: Branch
    stayed: bool
    held: Held


class NetworkTracer:
    """Traces statements. `cut` is a guard for the paths that were left unresolved in a loop."""

    def __init__(
        self,
        context: OddsContext,
        budget: Budget,
        constants: Mapping[t.Function, Value],
        tabulate: Tabulate,
        survey: Survey,
        rejected: Collection[str] = (),
    ) -> None:
        self.context, self.budget, self.tabulate = context, budget, tabulate
        self.values = values = Values(budget, rejected)
        self.survey, self.world = survey, TracedWorld(context, values)
        self.network, self.expressions = (
            values.network,
            ExpressionTracer(context, constants, values),
        )
        self.variables = self.expressions.variables
        self.rolls = Rolls(context, self.expressions.indexing)
        self._exits: dict[type, list[_Exit]] = {}
        self._depth, self._last_step = 0, budget.spent + costs.LONGEST_TRACE
        self.cut: Term = 0
        self._unset: set[t.Variable] = set()
        self._results: list[t.Variable] = []
        self._changed_lists: dict[t.Loop, tuple[t.Variable, t.Variable] | None] = {}

    def call(self, function: t.Function, arguments: Sequence[Traced], depth: int) -> list[Traced]:
        """Traces a call, and returns its results. No path may fail, so the guard is kept."""
        if depth > min(self.budget.limits.call_depth, _DEEPEST_CALL):
            raise NotApplicable
        values, variables = self.values, self.variables
        outer = variables.held, self._exits, self._depth, values.guard, self._unset
        self._unset = set(function.unset)
        pairs = zip(function.parameters, arguments, strict=True)
        variables.held = {variable: value for variable, value in pairs if value is not None}
        self._exits, self._depth = {t.Return: []}, depth
        shuffles = self.expressions.lists.shuffles
        features, shuffles.features = shuffles.features, self.survey.own(function)[0]
        self._block(function.body)
        shuffles.features = features
        self._rejoin(t.Return, outer[3])
        if values.guard == 0:
            raise NotApplicable
        held = variables.held
        values.guard = outer[3]
        results = [variables.forced(held.get(each)) for each in self._results if each in held]
        if any(variables.may_be_unset(each) for each in self._results):
            raise NotApplicable
        variables.held, self._exits, self._depth, values.guard, self._unset = outer
        return results

    def _block(self, block: t.Block) -> None:
        for statement in block:
            if self.values.guard == 0:
                return
            self.budget.pay(costs.TRACED_STATEMENT)
            if self.budget.spent > self._last_step:
                raise NotApplicable
            try:
                self._statement(statement)
            except NeverHere:
                self.network.check(self.values.guard)
                self.values.guard = 0

    def _statement(self, statement: t.Statement) -> None:
        value, held, operands = self.expressions.value, self.variables.held, statement.operands
        match statement:
            case t.Assign():
                if statement.targets:
                    held[statement.targets[0]] = value(operands[0])
                elif may_fail(operands[0]):
                    value(operands[0])
            case t.If() if write := as_one_write(statement):
                self._statement(write)
            case t.If():
                self._branch(
                    self.expressions.test(operands[0]),
                    partial(self._block, statement.then),
                    statement.otherwise,
                )
            case t.Put():
                root, *path = map(value, operands[:-1])
                new = self.expressions.indexing.put(root, path, partial(value, operands[-1]))
                held[statement.targets[0]] = new
            case t.Loop():
                if not self._item_by_item(statement):
                    self._loop(statement)
            case t.ForEach():
                self._for_each(statement)
            case t.Perform():
                held[statement.targets[0]] = self._perform(statement)
            case t.Call(catches=False):
                self._call(statement)
            case t.Return():
                given = [self._passed(operand) for operand in operands]
                self._results += [t.Variable("", object) for _ in operands[len(self._results) :]]
                self._leave(t.Return, dict(zip(self._results, given, strict=False)))
            case t.Break() | t.Continue():
                self._leave(type(statement), held)
            case _:
                raise NotApplicable

    def _passed(self, operand: t.Expression) -> Traced:
        """Traces an argument or result, which is None for a variable with no value."""
        if isinstance(operand, t.Load) and not operand.checked:
            if operand.variable in self._unset and not self.variables.is_set(operand.variable):
                return None
        return self.expressions.value(operand)

    def _leave(self, kind: type, held: Held) -> None:
        guard = self.values.guard
        self._exits[kind].append(_Exit(Branch(guard, guard), False, held))
        self.values.guard = 0

    def _exit_count(self) -> int:
        return sum(map(len, self._exits.values()))

    def _rejoin(self, kind: type, whole: Term) -> None:
        """Merges the exits of this kind back in. `whole` is the guard after that."""
        values, variables, exits = self.values, self.variables, self._exits[kind]
        has_paths = values.guard != 0
        last = [variables.held] * has_paths
        # Each merge is under the guard of the paths that had not left before it.
        network, guards = self.network, [whole]
        for branch, stayed, _ in exits[:-1]:
            went_on = branch.test if stayed else network.negation(branch.whole)
            guards.append(network.both(guards[-1], went_on))
        for (branch, stayed, held), guard in reversed([*zip(exits, guards, strict=False)]):
            if not has_paths:
                variables.held, has_paths = held, True
            else:
                arms = (variables.held, held) if stayed else (held, variables.held)
                variables.held = variables.merged(branch, guard, *arms)
        if exits[1:]:
            reached: list[Term] = [1]
            for branch, stayed, _ in exits:
                left = network.negation(branch.whole)
                reached.append(branch.whole if stayed else network.both(reached[-1], left))
            variables.note_exits([*zip(reached, [x.held for x in exits] + last, strict=False)])
        values.guard = whole if has_paths else 0

    def _remaining(self, before: Term, counts: Mapping[type, int]) -> Term:
        """Narrows a guard by the exits that were added since `counts` was taken."""
        network, guard = self.network, before
        for kind, start in counts.items():
            for each in self._exits[kind][start:]:
                guard = network.both(guard, network.negation(each.branch.whole))
        return guard

    def _counts(self, *kinds: type) -> dict[type, int]:
        return {kind: len(self._exits[kind]) for kind in kinds if kind in self._exits}

    def _branch(self, test: Term, then: Callable[[], None], otherwise: t.Block) -> None:
        if not isinstance(test, Node):
            then() if test else self._block(otherwise)
            return
        values, variables, network = self.values, self.variables, self.network
        before, held, exits = values.guard, variables.held, self._exit_count()
        values.guard = whole = network.both(before, test)
        variables.held = dict(held)
        if whole != 0:
            then()
        taken, after_then, variables.held = variables.held, values.guard, held
        if not otherwise and after_then is whole and whole != 0:
            # The usual case, in which the other guard is not needed.
            values.guard, variables.held = (
                before,
                variables.merged(Branch(test, whole), before, taken, held),
            )
            return
        values.guard = network.both(before, network.negation(test))
        self._block(otherwise)
        if values.guard == 0:
            values.guard, variables.held = after_then, taken
        elif after_then != 0:
            has_left = self._exit_count() > exits
            values.guard = (
                network.either(after_then, values.guard, within=before) if has_left else before
            )
            variables.held = variables.merged(
                Branch(test, whole), values.guard, taken, variables.held
            )

    def _turn(self, body: t.Block) -> None:
        before, others = self.values.guard, self._counts(t.Return, t.Break)
        self._exits[t.Continue] = []
        self._block(body)
        if self._exits[t.Continue]:
            self._rejoin(t.Continue, self._remaining(before, others))
        self._exits[t.Continue] = []

    def _in_a_loop(self, turns: Callable[[], None]) -> None:
        before, outer, returns = self.values.guard, self._exits, self._counts(t.Return)
        self._exits = {t.Return: outer[t.Return], t.Break: []}
        turns()
        if self._exits[t.Break]:
            self._rejoin(t.Break, self._remaining(before, returns))
        self._exits = outer

    def _loop(self, loop: t.Loop) -> None:
        values, variables = self.values, self.variables

        def turns() -> None:
            entry, uncertain = values.guard, 0
            while values.guard != 0:
                self.budget.pay(costs.TRACED_STATEMENT)
                try:
                    test = self.expressions.test(loop.operands[0])
                except NeverHere:
                    raise NotApplicable from None
                if (whole := self.network.both(values.guard, test)) == 0:
                    return
                if whole is not values.guard:
                    self._exits[t.Break].append(
                        _Exit(Branch(test, whole), True, dict(variables.held))
                    )
                values.guard, uncertain = whole, uncertain + (whole is not entry)
                if uncertain == costs.LARGEST_HAND and self._ends_early(loop):
                    return
                if uncertain > costs.FEW_UNCERTAIN_TURNS and self._cuts(loop, uncertain):
                    return
                if self.budget.spent > self._last_step:
                    raise NotApplicable
                self._turn(loop.body)
                self._block(loop.step)

        self._in_a_loop(turns)

    def _item_by_item(self, loop: t.Loop) -> bool:
        """Runs a loop that `changed_list` matches on the sorted list. Else gives False."""
        values, variables, overlay = self.values, self.variables, self.world.overlay
        if loop not in self._changed_lists:
            self.budget.pay(costs.TRACED_STATEMENT * len(read_in([loop])))
            self._changed_lists[loop] = changed_list(loop)
        if (found := self._changed_lists[loop]) is None or SORTED_TURNS in values.rejected:
            return False
        (row, counter), assigned = found, assigned_in([loop])
        self.budget.pay(len(read := [x for x in read_in(loop.body) if x not in assigned]))
        start, items = (variables.forced(variables.held.get(x)) for x in (counter, row))
        items = ignoring_order(items)
        others = (variables.forced(variables.held.get(x)) for x in read)
        if start != 0 or type(items) is not Items or not are_tied(self.budget, items, others):
            return False
        if not all(map(is_summable_value, items.items)):
            return False
        values.assumes(SORTED_TURNS)
        variables.held[row] = self.expressions.lists.sort(items)
        for at in range(len(items.items) + 1):
            variables.held |= {x: values.unknown() for x in assigned if x not in found}
            try:
                if self.expressions.test(loop.operands[0]) != (at < len(items.items)):
                    raise NotApplicable
            except NeverHere:
                raise NotApplicable from None
            if at < len(items.items):
                self._in_a_loop(partial(self._turn, loop.body))
                self._block(loop.step)
        made = values.opened(variables.forced(variables.held[row]))
        if self.world.overlay is not overlay or type(made) is not Items:
            raise NotApplicable
        variables.held[row] = Unordered(made)
        return True

    def _ends_early(self, loop: t.Loop) -> bool:
        """Assumes that no path is still in this uncounted loop, and adds a check for it."""
        if counter_of(loop) or not self.values.assumes(FEW_TURNS):
            return False
        self.network.check(self.values.guard)
        return True

    def _cuts(self, loop: t.Loop, uncertain: int) -> bool:
        """Whether to stop unrolling here, and leave the paths still in the loop unresolved."""
        values, is_long = self.values, uncertain > costs.MOST_UNCERTAIN_TURNS
        if counter_of(loop) or values.assumes(LOOPS_END):
            if is_long or (uncertain > costs.LONGEST_DECK and not counter_of(loop)):
                raise NotApplicable
            return False
        if is_long or values.assumes(SHORT_TAILS):
            self.cut = self.network.either(self.cut, values.guard)
            return True
        return False

    def _for_each(self, loop: t.ForEach) -> None:
        items = self.values.opened(self.expressions.value(loop.operands[0]))
        if type(items) is Unordered:
            self._in_any_order(loop, self._by_face(loop, items.items) or items.items.pairs())
        elif type(items) is not Items:
            raise NotApplicable
        elif turns := self._by_face(loop, items):
            self._in_any_order(loop, turns)
        else:
            self._over(loop, items)

    def _by_face(self, loop: t.ForEach, items: Items) -> Iterable[tuple[Traced, Term]] | None:
        self.budget.pay(len(items.items) + len(read := read_in(loop.body)))
        lists = {x for x in read if x.kind is List}.difference(assigned_in([loop]))
        if not lists or not (accumulators(loop) or collectors(loop)):
            return None
        held = (self.variables.forced(self.variables.held.get(x)) for x in read if x in lists)
        return turns_by_face(self.expressions.lists, items, held)

    def _in_any_order(self, loop: t.ForEach, pairs: Iterable[tuple[Traced, Term]]) -> None:
        """Runs a `for` loop on items whose true order is not known.

        Every variable that might depend on the order is made unknown before each turn and at the
        end.
        """
        values, variables, overlay = self.values, self.variables, self.world.overlay
        self.budget.pay(costs.TRACED_STATEMENT * len(assigned := assigned_in([loop])))
        other_sums = self.expressions.other_sums
        if (kept := accumulators(loop)) is None:
            raise NotApplicable
        grown = collectors(loop)
        for variable in grown:
            start = values.opened(variables.forced(variables.held.get(variable)))
            if type(start) not in (Items, Unordered):
                raise NotApplicable
            variables.held[variable] = Unordered(start) if type(start) is Items else start
        for pair in chain(pairs, [None]):
            variables.held |= {x: values.unknown() for x in assigned if x not in {*kept, *grown}}
            # A sum that is far from overflow is so in any order.
            if not all(is_summable_value(variables.forced(variables.held.get(x))) for x in kept):
                raise NotApplicable
            if pair:
                self._over(loop, Items.of([pair]))
        if self.world.overlay is not overlay or self.expressions.other_sums > other_sums:
            raise NotApplicable

    def _over(self, loop: t.ForEach, items: Items) -> None:
        def turn(item: Traced) -> None:
            self.variables.held[loop.targets[0]] = self.values.used(item)
            self._turn(loop.body)

        def turns() -> None:
            for item, present in items.pairs():
                if self.values.guard != 0:
                    self._branch(present, partial(turn, item), [])

        self._in_a_loop(turns)

    def _call(self, call: t.Call) -> None:
        given, depth = [self._passed(operand) for operand in call.operands], self._depth + 1
        is_known = (
            not any(isinstance(x, Symbolic) or x is NOTHING for x in given) and not call.targets[1:]
        )
        overlay, table = self.world.overlay, None
        if not self.survey.of(call.function).reads_the_world:
            overlay = self.context.world.overlay
        if is_known and not isinstance(overlay, Node):
            _, table = self.world.within(
                overlay, partial(self.tabulate, call.function, given, depth)
            )
        results = [self.rolls.drawn(table)] if table else self.call(call.function, given, depth)
        for target, result in zip(call.targets, results, strict=False):
            self.variables.held[target] = result

    def _perform(self, statement: t.Perform) -> Traced:
        builtin = statement.builtin
        unseen = {at for at, each in enumerate(builtin.parameters) if each.role == "speech"}
        given = []
        for at, operand in enumerate(statement.operands):
            value = self.expressions.value(operand) if at not in unseen or may_fail(operand) else ""
            given.append("" if at in unseen else value)
        if builtin.effect is Effect.ROLLS:
            return self.rolls.rolled(builtin, given)
        return self.world.perform(statement, given)
