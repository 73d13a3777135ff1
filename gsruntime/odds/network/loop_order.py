"""Finds the variables that a loop leaves the same in whatever order it takes its items.

Such a variable is only added to, or only raised, or only lowered, and is read for nothing else.
The amounts may depend on other variables of the loop: the tracer forgets those between turns. It
also makes sure that a sum of values whose types are not declared is one of Integers.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    applies,
    assigned_in,
    constant_increment,
    expressions_in,
    increments,
    is_load_of,
    loaded,
    own_jumps,
    read_in,
    statements_in,
)
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.network import shapes
from gsruntime.odds.network.elimination import users_of
from gsruntime.odds.network.lists import Lists
from gsruntime.odds.network.nodes import Node, NotApplicable, Symbolic, Term, values_of
from gsruntime.odds.network.shapes import Items, Traced, ignoring_order
from gsruntime.odds.network.sums import OpenSum
from gsruntime.odds.network.values import is_summable_value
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


# MERGED Finds a loop that changes each item of a list by itself, such as rolling some dice again.
# MERGED
# MERGED `for (Integer i = 0; i < 5; i++) if (dice[i] != keep) dice[i] = 1d6;` leaves the same items whatever
# MERGED order they start in. If `keep` depends on all the dice, they have to be held together. Sorting them
# MERGED first then leaves 252 hands in place of 7,776, and loses only the order of the result.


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
        if type(value) is OpenSum:
            yield from [value.node] if isinstance(value.node, Node) else value.terms.values()
        elif isinstance(value, Node):
            yield value


# MERGED Runs a loop over dice face by face, where each die is looked up in a pool.
# MERGED
# MERGED `for (Integer die in dice) if (gsCount(dice, die) == 1) total += die;` ties every die to every
# MERGED other. If the order of the turns does not matter, they can be taken as so many ones, then so many
# MERGED twos. Each die is then a constant, and only the count of one face is needed at a time.


# With fewer rolls than this, it is as quick to try them all.
_FEWEST_ROLLS = 50


def turns_by_face(
    lists: Lists, dice: Items, read: Iterable[Traced]
) -> Iterator[tuple[int, Term]] | None:
    """None unless the loop is over a pool, and `read`s a pool."""
    values, row = lists.values, (dice.unordered or dice).items
    pools = (ignoring_order(x) for x in read)
    if not any(type(x) is Items and any(isinstance(y, Symbolic) for y in x.items) for x in pools):
        return None
    if not all(isinstance(die, Node) and is_summable_value(die) for die in row):
        return None
    faces = sorted({face for die in row for face in values_of(die) or ()})
    if len(faces) > costs.MOST_FACES_TO_COUNT or len(faces) ** len(row) < _FEWEST_ROLLS:
        return None
    return _turns(lists, dice, faces) if row[2:] and values.assumes("faces") else None


def _turns(lists: Lists, dice: Items, faces: list[int]) -> Iterator[tuple[int, Term]]:
    """Each count is made just before its turns, which is the order that they are worked out in."""
    for face in faces:
        if values_of(count := lists.sums.node(lists.count(dice, face))) is None:
            raise NotApplicable
        for present in shapes.presences(lists.network, count, len(dice.items)):
            if present != 0:
                yield face, present
