"""Recognizes loops whose result does not depend on the order of their items.

The tracer may take such a loop's turns in a cheaper order, or run it on a list whose order is lost.
There are three patterns:

- *Accumulators* are variables that the loop only adds to, only raises or only lowers, and reads for
  nothing else. *Collectors* are lists that it only appends to. The tracer forgets the loop's other
  variables between turns, and checks that the sums are of Integers.
- `changed_list` finds a loop that changes each item by itself, such as `for (Integer i = 0; i < 5;
  i++) if (dice[i] != keep) dice[i] = 1d6;`. If `keep` depends on all the dice, sorting them first
  leaves 252 hands in place of 7,776.
- `turns_by_face` handles a loop that looks each die up in a pool, such as `for (Integer die in
  dice) if (gsCount(dice, die) == 1) total += die;`. It takes all the ones, then all the twos, and
  so on. Each die is then a constant, and only one face's count is needed at a time.
"""

from collections.abc import Iterable, Iterator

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
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.network import shapes
from gsruntime.odds.network.elimination import users_of
from gsruntime.odds.network.lists import Lists
from gsruntime.odds.network.nodes import Node, NotApplicable, Symbolic, Term, values_of
from gsruntime.odds.network.shapes import Items, Traced, ignoring_order
from gsruntime.odds.network.sums import OpenSum
from gsruntime.odds.network.values import is_summable_value
from gsruntime.odds.passes.order import exits_of, gathered_by


def accumulators(loop: t.ForEach) -> set[t.Variable] | None:
    """Returns None if the loop may be left early, since that depends on the order."""
    found = {x for x, sort in gathered_by(loop.body).items() if sort in ("+", "<", ">")}
    return None if exits_of(loop.body) else found - {*loop.targets}


def collectors(loop: t.ForEach) -> list[t.Variable]:
    """Returns the lists that are only appended to, and so get the same items in any order."""
    found = [x for x, sort in gathered_by(loop.body).items() if sort == "append"]
    return [] if exits_of(loop.body) else found


def changed_list(loop: t.Loop) -> tuple[t.Variable, t.Variable] | None:
    """Returns a list and a counter, if the loop's body uses them only as `list[counter]`."""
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


# With fewer rolls than this, it is as quick to try them all.
_FEWEST_ROLLS = 50


def turns_by_face(
    lists: Lists, dice: Items, read: Iterable[Traced]
) -> Iterator[tuple[int, Term]] | None:
    """Returns each turn's face and guard, or None if this shortcut does not suit the loop.

    `read` has the lists that the body reads. One of them must depend on rolls.
    """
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
    """Makes each count just before its turns, since nodes are eliminated in the order made."""
    for face in faces:
        if values_of(count := lists.sums.node(lists.count(dice, face))) is None:
            raise NotApplicable
        for present in shapes.presences(lists.network, count, len(dice.items)):
            if present != 0:
                yield face, present
