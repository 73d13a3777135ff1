"""Builtins that use the world. The keys written so far are one more value of the network."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.context import OddsContext, Overlay
from gsruntime.odds.network.nodes import NOTHING, Symbolic, Term, Unsuited
from gsruntime.odds.network.shapes import Traced
from gsruntime.odds.network.values import Values, traced
from gsruntime.odds.tables import box


def _no_roll(*_: int) -> int:
    raise Unsuited


def _part(done: Any, at: int) -> Any:
    return NOTHING if done is NOTHING else done[at]


def _after(on: object, done: Any, before: Overlay) -> Any:
    return done[0] if on == 1 and done is not NOTHING else before


class World:
    """A write changes `overlay` only under its guard, so paths need no merging."""

    def __init__(self, context: OddsContext, values: Values) -> None:
        self.context, self.values = context, values
        self.overlay: Term = context.world.overlay

    def within(self, overlay: Overlay, work: Callable[[], Any]) -> tuple[Overlay, Any]:
        """It may run long after the trace, between turns of the state solver."""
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
            # Only whether someone is online could matter, and that is the same on every path.
            return values.lift(partial(builtin.function, self.context), *given)
        # A policy notes each prompt that it sees, so it must see none that cannot happen.
        is_random = any(isinstance(x, Symbolic) for x in (values.guard, self.overlay, *given))
        if builtin.effect is Effect.ASKS and is_random:
            raise Unsuited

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
