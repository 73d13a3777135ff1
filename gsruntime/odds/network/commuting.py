"""Finds the variables that a loop leaves the same in whatever order it takes its items.

Such a variable is only added to, or only raised, or only lowered, and is read for nothing else.
The amounts may depend on other variables of the loop: the tracer forgets those between turns. It
also makes sure that a sum of values whose types are not declared is one of Integers.
"""

from collections import Counter

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    applies,
    increments,
    is_load_of,
    own_jumps,
    read_in,
    statements_in,
)
from gsruntime.odds.passes.demand import has_trait
from gsruntime.values.kinds import List


def alike(one: t.Expression, other: t.Expression) -> bool:
    facts = ("variable", "value", "symbol", "builtin", "at", "function")
    return (
        type(one) is type(other)
        and one.type == other.type
        and all(getattr(one, fact, None) == getattr(other, fact, None) for fact in facts)
        and len(one.operands) == len(other.operands)
        and all(map(alike, one.operands, other.operands))
    )


def _unconverted(value: t.Expression) -> t.Expression:
    return value.operands[0] if applies(value, op.TO_INTEGER) else value


def _update(statement: t.Statement) -> tuple[t.Variable, str] | None:
    """The variable that it reads once and assigns once, and how it moves it."""
    if increments(statement):
        return statement.targets[0], "+"
    match statement:
        case t.Assign(targets=[target], operands=[value]):
            value = _unconverted(value)
            if isinstance(value, t.Arithmetic) and value.symbol in "+-":
                return (target, "+") if is_load_of(value.operands[0], target) else None
            if has_trait(value, Trait.GREATEST | Trait.LEAST):
                if any(is_load_of(operand, target) for operand in value.operands):
                    return target, ">" if has_trait(value, Trait.GREATEST) else "<"
        case t.If(
            operands=[t.Compare(operands=[left, right], symbol=symbol)],
            then=[t.Assign(targets=[target], operands=[value])],
            otherwise=[],
        ) if symbol[0] in "<>":
            if is_load_of(right, target) and alike(left, _unconverted(value)):
                return target, symbol[0]
            if is_load_of(left, target) and alike(right, _unconverted(value)):
                return target, "<" if symbol[0] == ">" else ">"
    return None


def accumulators(loop: t.ForEach) -> set[t.Variable] | None:
    """None if the loop may be left early, which depends on the order."""
    statements = list(statements_in(loop.body))
    if any(isinstance(x, t.Break) for x in own_jumps(loop.body)):
        return None
    if any(isinstance(x, t.Return) for x in statements):
        return None
    moves: dict[t.Variable, list[str]] = {}
    for variable, how in filter(None, map(_update, statements)):
        moves.setdefault(variable, []).append(how)
    reads, writes = read_in(loop.body), [x for each in statements for x in each.targets]
    return {
        variable
        for variable, hows in moves.items()
        if variable.kind is int and variable is not loop.targets[0] and len(set(hows)) == 1
        if reads.count(variable) == writes.count(variable) == len(hows)
    }


def collectors(loop: t.ForEach) -> list[t.Variable]:
    """The lists that are only added to, and so hold the same items in some order."""
    if accumulators(loop) is None:
        return []
    statements = list(statements_in(loop.body))
    grown = Counter(
        x.targets[0]
        for x in statements
        if isinstance(x, t.Assign) and x.targets and x.targets[0].kind is List
        if applies(x.operands[0], op.JOIN) and is_load_of(x.operands[0].operands[0], x.targets[0])
    )
    reads, writes = read_in(loop.body), [x for each in statements for x in each.targets]
    return [x for x, count in grown.items() if reads.count(x) == writes.count(x) == count]
