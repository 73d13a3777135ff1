"""Finds a loop that changes each item of a list by itself, such as rolling some dice again.

`for (Integer i = 0; i < 5; i++) if (dice[i] != keep) dice[i] = 1d6;` leaves the same items whatever
order they start in. If `keep` depends on all the dice, they have to be held together. Sorting them
first then leaves 252 hands in place of 7,776, and loses only the order of the result.
"""

from collections.abc import Iterable

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    assigned_in,
    constant_increment,
    expressions_in,
    is_load_of,
    loaded,
    read_in,
    statements_in,
)
from gsruntime.odds.budget import Budget
from gsruntime.odds.network.elimination import users_of
from gsruntime.odds.network.nodes import Node
from gsruntime.odds.network.shapes import Items, Traced
from gsruntime.odds.network.sums import Sum


def changed_list(loop: t.Loop) -> tuple[t.Variable, t.Variable] | None:
    """A list and a counter, if a turn uses them only together, as `list[counter]`."""
    turn = list(statements_in(loop.body))
    puts = [x for x in turn if isinstance(x, t.Put)]
    if not puts or len(loop.step) != 1 or constant_increment(loop.step[0]) != 1:
        return None
    if any(isinstance(x, t.Return | t.Break) for x in turn):
        return None
    row, counter = puts[0].targets[0], loop.step[0].targets[0]
    values = expressions_in(operand for statement in turn for operand in statement.operands)
    paths = [x.operands for x in puts] + [x.operands for x in values if isinstance(x, t.Index)]
    uses = sum(is_load_of(path[0], row) and is_load_of(path[1], counter) for path in paths)
    applied = (x for x in expressions_in(loop.operands) if isinstance(x, t.Apply))
    lengths = (x for x in applied if Trait.LENGTH in x.builtin.traits)
    reads, writes = read_in(loop.body), assigned_in(loop.body)
    is_alone = (
        reads.count(row) == reads.count(counter) == uses
        and counter not in writes
        and writes.count(row) == sum(x.targets[0] is row for x in puts)
        and loaded(loop.operands).count(row) == sum(is_load_of(x.operands[0], row) for x in lengths)
    )
    return (row, counter) if is_alone else None


def are_tied(budget: Budget, items: Items, others: Iterable[Traced]) -> bool:
    """Whether there are several rolled items, and the other values depend on every one."""
    rolled = list(_nodes(items.items))
    if not 2 < len(rolled) == items.sure == len(items.items):
        return False
    behind = users_of(_nodes(others))
    budget.pay(len(behind))
    return all(x.base in behind for x in rolled)


def _nodes(values: Iterable[Traced]) -> Iterable[Node]:
    for value in values:
        if type(value) is Sum:
            yield from [value.node] if isinstance(value.node, Node) else value.terms.values()
        elif isinstance(value, Node):
            yield value
