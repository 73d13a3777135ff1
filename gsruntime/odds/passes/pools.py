"""Rewrites each pool that is only looped over, so that it is dealt one die at a time.

Ten d10 sort into 92,378 pools. A loop that has seen the highest dice needs to know only how
many are left, and the face that they cannot exceed.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from gsruntime.language.builtins.builtin import Effect, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    assigned_in,
    has_trait,
    read_in,
    statements_in,
)
from gsruntime.odds.passes.loops import Bounded
from gsruntime.odds.passes.statements import Decision
from gsruntime.values.kinds import Value
from gsruntime.values.limits import Meter

# A pool is a tuple: the number of dice left, the highest face that they may show, and how many are
# known to show it. An empty pool is 0.
_DEAL = op.operation(next, effect=Effect.ROLLS, table=lambda _, pool: ("deal", pool))


def _start(declared: Callable[..., Any], meter: Meter, *arguments: Value) -> object:
    _, count, sides = declared(meter, *arguments)
    return (count, sides, 0) if count else 0


def deal_pools(body: t.Block) -> t.Block:
    reads, writes = Counter(read_in(body)), Counter(assigned_in(body))

    def rewritten(block: t.Block) -> t.Block:
        made: t.Block = []
        # For each variable that holds a pool, the statements in `made` that put it there.
        sources: dict[t.Variable, list[int]] = {}
        for original in block:
            statement = original.with_blocks([rewritten(inner) for inner in original.blocks])
            if sources and any(isinstance(x, Decision) for x in statements_in([statement])):
                sources.clear()
            target = next(iter(statement.targets), None)
            first = next(iter(statement.operands), None)
            source = sources.get(first.variable) if isinstance(first, t.Load) else None
            is_loop = isinstance(statement, t.ForEach)
            if target and reads[target] == writes[target] == 1 and not is_loop:
                if has_trait(statement, Trait.ROLLS_A_POOL):
                    sources[target] = [len(made)]
                elif source and isinstance(statement, t.Assign):
                    sources[target] = [*source, len(made)]
            elif source and isinstance(statement, t.ForEach):
                statement = _dealt(statement, made, source)
            made.append(statement)
        return made

    return rewritten(body)


def _dealt(loop: t.ForEach, made: t.Block, sources: list[int]) -> t.Statement:
    pool, rolled = t.Variable("", tuple), made[sources[0]]
    assert isinstance(rolled, t.Perform) and rolled.builtin.table
    start = op.operation(partial(_start, rolled.builtin.table), name="start")
    for at in sources[1:]:
        made[at] = t.Assign(rolled.span, (), (t.literal(0, rolled.span),))
    made[sources[0]] = t.assign(pool, t.Apply(tuple, rolled.span, rolled.operands, start))
    left = t.load(pool, rolled.span)
    deal = t.Perform(rolled.span, (loop.targets[0], pool), (left,), _DEAL)
    return Bounded(loop.span, (), (left,), [deal, *loop.body], [])
