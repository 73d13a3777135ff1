"""The variables and the world's keys, as the trace sees them.

Where two paths join, a variable that differs between them is merged only when it is next read, so
dead variables add no nodes. The keys written so far are one more value in the network.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.context import OddsContext, Overlay
from gsruntime.odds.network.nodes import NOTHING, Node, NotApplicable, Symbolic, Term
from gsruntime.odds.network.shapes import Branch, Traced
from gsruntime.odds.network.sums import OpenSum
from gsruntime.odds.network.values import Values, traced
from gsruntime.odds.tables import box
from gsruntime.values.kinds import Container

Held = dict[t.Variable, Traced]


class _Choice:
    """A merge of two values that has not been made yet. `guard` is the guard after the join."""

    __slots__ = ("branch", "exits", "guard", "may_be_unset", "no", "value", "yes")

    def __init__(self, branch: Branch, guard: Term, yes: Traced, no: Traced) -> None:
        self.branch, self.guard, self.yes, self.no = branch, guard, yes, no
        self.may_be_unset: bool = _may_be_unset(yes) or _may_be_unset(no)
        self.value: Traced = None
        self.exits: list[tuple[Term, Traced]] = []


def _may_be_unset(value: Traced) -> bool:
    return value is None or (type(value) is _Choice and value.may_be_unset)


def _is_scalar(value: Traced) -> bool:
    return isinstance(value, Node | OpenSum) or not isinstance(value, Symbolic | Container)


def _settled(value: Traced) -> Traced:
    return value.value if type(value) is _Choice else value


class TracedVariables:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.held: Held = {}

    def merged(self, branch: Branch, guard: Term, yes: Held, no: Held) -> Held:
        self.values.budget.pay(1 + len(yes) // costs.CHEAP_ITEMS_PER_STEP)
        return {
            variable: a
            if (a := yes.get(variable)) is (b := no.get(variable))
            else _Choice(branch, guard, a, b)
            for variable in yes | no
        }

    def may_be_unset(self, variable: t.Variable) -> bool:
        """Whether the variable has a value on only some paths."""
        value = self.held.get(variable)
        return value is not None and _may_be_unset(value)

    def is_set(self, variable: t.Variable) -> bool:
        if self.may_be_unset(variable):
            raise NotApplicable
        return self.held.get(variable) is not None

    def read(self, load: t.Load) -> Traced:
        value = self.held.get(load.variable)
        if value is None or (load.checked and _may_be_unset(value)):
            raise NotApplicable
        return self.forced(value) if type(value) is _Choice else value

    def note_exits(self, exits: Sequence[tuple[Term, Held]]) -> None:
        """Records the exits that were just merged, each with the guard that reaches it."""
        for variable, value in self.held.items():
            if type(value) is _Choice and all(held.get(variable) is not value for _, held in exits):
                self.values.budget.pay_items(len(exits))
                value.exits = [(guard, held.get(variable)) for guard, held in exits]

    def forced(self, value: Traced) -> Traced:
        """Carries out any pending merges, and returns the value."""
        stack, outer = [value] * (type(value) is _Choice), self.values.guard
        while stack:
            choice = stack[-1]
            parts = [x for _, x in choice.exits] or [choice.yes, choice.no]
            if waiting := [x for x in parts if type(x) is _Choice and x.value is None]:
                stack += waiting
            elif not all(map(_is_scalar, (_settled(x) for _, x in choice.exits))):
                choice.exits = []
            elif stack.pop().value is None:
                self.values.guard = choice.guard
                choice.value = self._in_order(choice) if choice.exits else self._chosen(choice)
        self.values.guard = outer
        return _settled(value)

    def _chosen(self, choice: _Choice) -> Traced:
        yes, no = _settled(choice.yes), _settled(choice.no)
        if yes is None or no is None:
            return no if yes is None else yes
        return self.values.select(choice.branch, yes, no)

    def _in_order(self, choice: _Choice) -> Traced:
        """Merges the earliest exit first, so elimination can forget each turn in order."""
        merged = last = None
        for guard, held in choice.exits:
            if (value := _settled(held)) is not None and value is not last:
                is_first, last = merged is None, value
                merged = (
                    value if is_first else self.values.select(Branch(guard, guard), value, merged)
                )
        return merged


def _no_roll(*_: int) -> int:
    raise NotApplicable


def _part(done: Any, at: int) -> Any:
    return NOTHING if done is NOTHING else done[at]


def _after(on: object, done: Any, before: Overlay) -> Any:
    return done[0] if on == 1 and done is not NOTHING else before


class TracedWorld:
    """Traces the builtins that use the world.

    `overlay` holds the keys written so far. A write changes it only under its own guard, so it
    needs no merging where paths join.
    """

    def __init__(self, context: OddsContext, values: Values) -> None:
        self.context, self.values = context, values
        self.overlay: Term = context.world.overlay

    def within(self, overlay: Overlay, work: Callable[[], Any]) -> tuple[Overlay, Any]:
        """Runs `work` on this overlay, and returns the new overlay and the result.

        Elimination may call this between turns of the state solver, so the context is restored.
        """
        context = self.context
        outer = context.world.overlay, getattr(context, "choose", _no_roll)
        context.world.overlay, context.choose = overlay, _no_roll
        try:
            result = work()
            return context.world.overlay, result
        finally:
            context.world.overlay, context.choose = outer

    def perform(self, statement: t.Perform, given: list[Traced]) -> Traced:
        builtin, values, apply = statement.builtin, self.values, self.values.network.apply
        if builtin.effect is Effect.ACTS and not builtin.fails:
            # The result can depend only on who is online, which is the same on every path.
            return values.lift(partial(builtin.function, self.context), *given)
        # An answer plan records each prompt that it sees, so it must see no impossible one.
        is_random = any(isinstance(x, Symbolic) for x in (values.guard, self.overlay, *given))
        if builtin.effect is Effect.ASKS and is_random:
            raise NotApplicable

        def performed(before: Overlay, *arguments: Any) -> tuple[Overlay, Any]:
            self.context.site = statement.span
            work = partial(builtin.function, self.context, *arguments)
            overlay, result = self.within(before, work)
            values.network.hold(costs.ITEMS_PER_WRITE * len(overlay) * (overlay is not before))
            return overlay, 0 if result is None else box(result)

        done = values.lift(performed, self.overlay, *given, may_fail=True)
        if builtin.effect is not Effect.READS:
            self.overlay = apply(_after, values.guard, done, self.overlay)
        return traced(apply(_part, done, 1))
