"""Which variables are live around each statement, and which statements are deterministic."""

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded
from gsruntime.odds import costs
from gsruntime.odds.passes.dead_code import Attempt
from gsruntime.odds.passes.loops import Cyclic
from gsruntime.values.limits import Meter

Live = frozenset[t.Variable]


class Liveness:
    """A loop's `before` is what is live at its head."""

    def __init__(self, body: t.Block, meter: Meter) -> None:
        self.meter = meter
        self.before: dict[t.Statement, Live] = {}
        self.after: dict[t.Statement, Live] = {}
        self.at_entry = self._block(body, frozenset(), (frozenset(), frozenset()))

    def _block(self, block: t.Block, live: Live, jumps: tuple[Live, Live]) -> Live:
        for statement in reversed(block):
            self.meter.pay(costs.LIVE_STATEMENT + len(live) // costs.LIVE_VARIABLES_PER_STEP)
            self.after[statement] = live
            self.before[statement] = live = self._statement(statement, live, jumps)
        return live

    def _statement(self, statement: t.Statement, after: Live, jumps: tuple[Live, Live]) -> Live:
        used = frozenset(loaded(statement.operands))
        if isinstance(statement, t.Break | t.Continue):
            return jumps[isinstance(statement, t.Continue)]
        if isinstance(statement, t.Return):
            return used
        if isinstance(statement, t.If):
            return used.union(*(self._block(block, after, jumps) for block in statement.blocks))
        if not isinstance(statement, t.Loop | t.ForEach):
            return after.difference(statement.targets) | used
        head = self.before.get(statement, frozenset()) | after | used
        while True:
            step = self._block(statement.step if isinstance(statement, t.Loop) else [], head, jumps)
            body = self._block(statement.body, step, (after, step))
            grown = head | body.difference(statement.targets)
            if grown == head:
                return head
            head = grown


class Determinism:
    """Code that draws nothing and is sure to end runs as ordinary compiled code."""

    def __init__(self, deep: set[t.Function]) -> None:
        """A call of one of the `deep` functions may pass the limit on depth."""
        self._known: dict[t.Function | t.Statement, bool] = dict.fromkeys(deep, False)

    def is_draw(self, statement: t.Statement) -> bool:
        if isinstance(statement, t.Call):
            return isinstance(statement, Attempt) or not self.function(statement.function)
        return isinstance(statement, t.Perform) and statement.builtin.effect is Effect.ROLLS

    def function(self, function: t.Function) -> bool:
        if function not in self._known:
            self._known[function] = all(map(self.holds, function.body))
        return self._known[function]

    def holds(self, statement: t.Statement) -> bool:
        if statement not in self._known:
            inner = (each for block in statement.blocks for each in block)
            branches = self.is_draw(statement) or isinstance(statement, Cyclic)
            self._known[statement] = not branches and all(map(self.holds, inner))
        return self._known[statement]
