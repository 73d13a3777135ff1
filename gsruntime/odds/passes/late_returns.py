"""Moves code that reads a loop's counter and then returns to after the loop.

`if (won) return turns;` becomes `if (won) { way = 1; break; }`, and `if (way == 1) return turns;`
follows the loop. The script does the same, but the loop itself only adds to its counter, so the
counter need not be part of its states. Any other variable that the moved code needs is copied at
the `break`, so that it is not live in the loop for longer than it was.
"""

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in, own_jumps, statements_in
from gsruntime.odds import costs
from gsruntime.odds.passes.flow import Liveness
from gsruntime.odds.passes.loops import Cyclic, other_reads, sums_in
from gsruntime.values.limits import Meter


def with_late_returns(block: t.Block, meter: Meter) -> t.Block:
    made: t.Block = []
    for original in block:
        meter.pay(1)
        statement = original.with_blocks([with_late_returns(x, meter) for x in original.blocks])
        made += _Mover(statement, meter).moved() if isinstance(statement, Cyclic) else [statement]
    return made


class _Mover:
    def __init__(self, loop: Cyclic, meter: Meter) -> None:
        meter.pay(costs.REDUCE_STATEMENT * sum(1 for _ in statements_in([loop])))
        self.loop, self.meter, self.way = loop, meter, t.Variable("", int)
        self.assigned = dict.fromkeys(assigned_in([loop]))
        staying = loop.with_blocks([_without_endings(each) for each in loop.blocks])
        self.counters = set(sums_in([staying])).difference(other_reads([staying]))
        self.before: t.Block = [t.assign(self.way, t.literal(0, loop.span))]
        self.after: t.Block = []

    def moved(self) -> t.Block:
        body = self._block(self.loop.body) if self.counters else []
        if not self.after:
            return [self.loop]
        return [*self.before, self.loop.with_blocks([body, self.loop.step]), *self.after]

    def _block(self, block: t.Block) -> t.Block:
        if _is_ending(block):
            for at, statement in enumerate(block):
                if not self.counters.isdisjoint(other_reads([statement])):
                    return [*block[:at], *self._leaving(block[at:])]
            return block
        return [
            each.with_blocks([*map(self._block, each.blocks)]) if isinstance(each, t.If) else each
            for each in block
        ]

    def _leaving(self, ending: t.Block) -> t.Block:
        span, needed = ending[0].span, Liveness(ending, self.meter).at_entry - self.counters
        copies = {x: t.Variable("", x.type) for x in self.assigned if x in needed}
        number = t.literal(len(self.after) + 1, span)
        test = t.Compare(int, span, (t.load(self.way, span), number), "==")
        taking = [t.assign(x, t.load(copy, span)) for x, copy in copies.items()]
        self.before += [t.assign(copy, t.literal(None, span)) for copy in copies.values()]
        self.after.append(t.If(span, (), (test,), [*taking, *ending], []))
        giving = [t.assign(copy, t.load(x, span)) for x, copy in copies.items()]
        return [*giving, t.assign(self.way, number), t.Break(span, (), ())]


def _is_ending(block: t.Block) -> bool:
    return bool(block) and isinstance(block[-1], t.Return) and not any(own_jumps(block))


def _without_endings(block: t.Block) -> t.Block:
    return [
        each.with_blocks([*map(_without_endings, each.blocks)]) if isinstance(each, t.If) else each
        for each in ([] if _is_ending(block) else block)
    ]
