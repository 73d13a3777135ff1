"""Turns the world's keys into a variable, so that later passes need no special case for them.

Each function gets one more parameter and one more result: the *overlay*, which holds the keys
written so far. A write that no read in the program can see leaves the overlay alone. So a log or a
counter that is kept in a key adds no states.
"""

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Effect, Trait
from gsruntime.language.builtins.context import Context
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import has_trait, loaded, statements_in
from gsruntime.odds import costs
from gsruntime.odds.context import OddsContext, Overlay
from gsruntime.odds.rewrites import reached
from gsruntime.values.kinds import Value
from gsruntime.values.limits import Meter

WORLD = t.Variable("the world's keys", frozenset)
_CHECK_KEY = op.operation(Context.folded_key)


def key_of(statement: t.Perform) -> t.Expression | None:
    pairs = zip(statement.builtin.parameters, statement.operands, strict=False)
    return next((operand for parameter, operand in pairs if parameter.role == "key"), None)


def _known_start(key: t.Expression) -> str:
    first = key.operands[0] if isinstance(key, t.Concat) else key
    return str(first.value).casefold() if isinstance(first, t.Literal) else ""


def may_match(one: t.Expression, other: t.Expression) -> bool:
    """Whether two key expressions may name the same key, judging by their constant prefixes."""
    a, b = _known_start(one), _known_start(other)
    is_whole = isinstance(one, t.Literal), isinstance(other, t.Literal)
    return a == b or (not is_whole[0] and b.startswith(a)) or (not is_whole[1] and a.startswith(b))


def _on_overlay(builtin: Builtin, keeps_writes: bool) -> Builtin:
    def function(run: OddsContext, world: Overlay, *arguments: Value) -> Any:
        run.world.overlay = world
        result = builtin.function(run, *arguments)
        return (result, run.world.overlay) if keeps_writes else result

    return evolve(builtin, function=function)


class WorldRewrite:
    def __init__(self, root: t.Function, meter: Meter) -> None:
        self.meter = meter
        functions = reached(root, (t.Call, t.OddsOf))
        statements = [statement for each in functions for statement in statements_in(each.body)]
        meter.pay(costs.REWRITE_STATEMENT * len(statements))
        used = set(loaded(operand for each in statements for operand in each.operands))
        self._reads: list[t.Expression] = []
        self._adds: list[t.Expression] = []
        for each in statements:
            if has_trait(each, Trait.READS_ANY_KEY):
                self._reads.append(t.Concat(str, each.span, (t.literal("", each.span),)))
            elif isinstance(each, t.Perform) and (key := key_of(each)):
                if Trait.ADDS_TO_KEY in each.builtin.traits and each.targets[0] not in used:
                    self._adds.append(key)
                elif Trait.SETS_KEY not in each.builtin.traits:
                    self._reads.append(key)
        self._rewritten = {function: evolve(function, body=[]) for function in functions}
        for function, made in self._rewritten.items():
            made.parameters += (WORLD,)
            made.body = self._block(function.body)
        self.root = self._rewritten[root]

    def may_read(self, key: str) -> bool:
        """Whether the program may read this key. If not, the overlay may lack writes to it."""
        return any(may_match(t.literal(key, read.span), read) for read in self._reads)

    def _block(self, block: t.Block) -> t.Block:
        return [made for statement in block for made in self._statement(statement)]

    def _statement(self, statement: t.Statement) -> Iterator[t.Statement]:
        world, operands = t.load(WORLD, statement.span), statement.operands
        match statement:
            case t.Perform() if not statement.builtin.table:
                yield from self._perform(statement)
            case t.Call():
                call = evolve(statement, function=self._rewritten[statement.function])
                yield evolve(call, targets=(*call.targets, WORLD), operands=(*operands, world))
            case t.OddsOf() | t.Return():
                yield evolve(statement, operands=(*operands, world))
            case _:
                yield statement.with_blocks([self._block(inner) for inner in statement.blocks])

    def _perform(self, statement: t.Perform) -> Iterator[t.Statement]:
        builtin, span, operands = statement.builtin, statement.span, list(statement.operands)
        unseen = [at for at, each in enumerate(builtin.parameters) if each.role == "speech"]
        keeps_writes = builtin.effect in (Effect.WRITES, Effect.ASKS, Effect.ROLLS)
        key = key_of(statement)
        if key and builtin.traits & (Trait.SETS_KEY | Trait.ADDS_TO_KEY):
            watchers = self._reads + (self._adds if Trait.SETS_KEY in builtin.traits else [])
            self.meter.pay(len(watchers))
            keeps_writes = any(may_match(key, other) for other in watchers)
            if not keeps_writes:
                unseen.append(len(operands) - 1)
        if builtin.safe_on:
            fails = builtin.may_fail([each.kind for each in operands])
            builtin = evolve(builtin, fails=fails, safe_on=None)
        is_short = isinstance(key, t.Literal) and len(key.value) <= self.meter.limits.key_length
        checks_key = key and not is_short and not builtin.fails
        if unseen or checks_key:
            # The operands are evaluated first and in order, for what in them could fail.
            for at, operand in enumerate(operands):
                temporary = t.Variable("", operand.type)
                yield t.assign(temporary, operand)
                empty = t.literal(0 if operand.kind is int else "", span)
                operands[at] = empty if at in unseen else t.load(temporary, span)
        if key and checks_key:
            # The read is dropped if nothing uses it, but too long a key must still fail.
            name = operands[statement.operands.index(key)]
            yield t.Assign(span, (), (t.Apply(str, span, (name,), _CHECK_KEY),))
        targets = (*statement.targets, WORLD) if keeps_writes else statement.targets
        builtin = _on_overlay(builtin, keeps_writes)
        yield t.Perform(span, targets, (t.load(WORLD, span), *operands), builtin)
