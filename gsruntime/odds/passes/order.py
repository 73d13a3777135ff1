"""Keeps a List or Map in one order when the script cannot tell its orders apart.

`demand` finds such values, and this module has the two things that it needs: the sorting, and the
test of whether a loop's turns *commute*, so that the loop does not read the order of its items.

A List is sorted only if its items are all of one kind, and are not Floats. So `1` never changes
places with `1.0`, and an error about the first item of a wrong kind stays the same. What cannot be
known beforehand is checked while solving. If a check fails, or a path fails in a loop whose turns
were taken to commute, `Inexact` is raised and the question is solved again without that shortcut.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import takewhile

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Trait, keeps_items
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    alike,
    appended,
    applies,
    assigned_in,
    expressions_in,
    has_trait,
    increments,
    is_load_of,
    loaded,
    own_jumps,
    read_in,
    statements_in,
)
from gsruntime.odds.dice.unread import Unread
from gsruntime.odds.passes.failures import may_fail, statement_may_fail
from gsruntime.odds.passes.loops import regrouped
from gsruntime.odds.tables import Inexact, partial_sum, sort_key
from gsruntime.values.kinds import List, Map, Value
from gsruntime.values.limits import Meter


def is_uniform(items: List) -> bool:
    kinds = set(map(type, items.items))
    return len(kinds) < 2 and kinds.isdisjoint((float, Unread))


def _in_one_order(meter: Meter, value: Value) -> Value:
    if type(value) is Map:
        meter.pay_items(len(value.items))
        return Map(dict(sorted(value.items.items())), value.size, value.depth)
    meter.pay_items(value.size)
    if not (value.items and is_uniform(value)):
        return value
    if key := None if type(value.items[0]) in (int, str) else sort_key:
        meter.pay(value.size // 4)
    return List(sorted(value.items, key=key), value.size, value.depth)


def _surely_in_one_order(meter: Meter, items: List) -> Value:
    if not is_uniform(items):
        raise Inexact("commuting")
    return _in_one_order(meter, items)


def _integer(value: Value) -> int:
    if type(value) is not int:
        raise Inexact("commuting")
    return partial_sum(value)


IN_ONE_ORDER = op.operation(_in_one_order, fails=False, traits=Trait.REARRANGES, typed=keeps_items)
# This is for a List whose true order is already lost.
SURELY_IN_ONE_ORDER = evolve(IN_ONE_ORDER, function=_surely_in_one_order)
_INTEGER = op.operation(_integer, metered=False, fails=False)


def sorting(variable: t.Variable, at: t.Statement, how: Builtin = IN_ONE_ORDER) -> t.Statement:
    return t.assign(variable, t.Apply(variable.type, at.span, (t.load(variable, at.span),), how))


def _bare(value: t.Expression) -> t.Expression:
    """The value without its conversion to an Integer, or its sorting."""
    wrappers = op.TO_INTEGER, _INTEGER, IN_ONE_ORDER, SURELY_IN_ONE_ORDER
    return _bare(value.operands[0]) if any(applies(value, x) for x in wrappers) else value


def _update(statement: t.Statement) -> tuple[t.Variable, str, int] | None:
    """Recognizes an update that commutes with others of its sort.

    Returns the variable, the name of the sort, and how many times the update reads the variable.
    """
    match statement:
        case t.Assign(targets=[target], operands=[t.Literal(value=constant)]):
            return target, f"={constant!r}", 0
        case t.Assign(targets=[target], operands=[whole]):
            value = _bare(whole)
            if target.kind is List and appended(evolve(statement, operands=(value,))):
                return target, "append", 1
            if target.kind is not int:
                return (target, "", 1) if is_load_of(value, target) else None
            is_sum = isinstance(value, t.Arithmetic) and value.symbol in "+-"
            if increments(statement) or (is_sum and is_load_of(value.operands[0], target)):
                return target, "+", 1
            if has_trait(value, Trait.GREATEST | Trait.LEAST):
                if any(is_load_of(operand, target) for operand in value.operands):
                    return target, ">" if has_trait(value, Trait.GREATEST) else "<", 1
        case t.Put(targets=[target], operands=[_, _, t.Literal(value=constant)]):
            return target, f"[]={constant!r}", 1
        case t.Put(targets=[target], operands=[read, key, whole]):
            match _bare(whole):
                case t.Arithmetic(symbol="+" | "-", operands=[old, _]):
                    is_item = isinstance(old, t.Index) or has_trait(old, Trait.LOOKS_UP)
                    start = [x.value for x in old.operands[2:] if isinstance(x, t.Literal)]
                    if is_item and all(map(alike, old.operands, (read, key))):
                        is_fixed = len(start) == len(old.operands[2:])
                        return (target, f"[]+{start}", 2) if is_fixed else None
        case t.If(operands=[test], then=[t.Assign(targets=[target]) as then], otherwise=[]):
            match test, _bare(then.operands[0]):
                case t.Compare(operands=[left, right], symbol=symbol), value if symbol[0] in "<>":
                    if target.kind is int and is_load_of(right, target) and alike(left, value):
                        return target, symbol[0], 1
                    if target.kind is int and is_load_of(left, target) and alike(right, value):
                        return target, "<" if symbol[0] == ">" else ">", 1
                case t.Logic(symbol="!", operands=[t.Apply(operands=[_, item]) as search]), value:
                    # This is `if (!gsContains(seen, item)) seen += item;`.
                    searches = Trait.SEARCHES | Trait.BLIND_TO_ORDER in search.builtin.traits
                    if searches and applies(value, op.JOIN) and item.kind in (int, str):
                        is_same = all(map(alike, search.operands, value.operands))
                        if is_same and is_load_of(value.operands[0], target):
                            return target, "include", 2
    return None


def _updates(block: t.Block) -> Iterator[tuple[t.Variable, str, int]]:
    for statement in block:
        if found := _update(statement):
            yield found
        else:
            yield from (each for inner in statement.blocks for each in _updates(inner))


def gathered_by(body: t.Block) -> dict[t.Variable, str]:
    """The variables that the body changes by one sort of update, and reads for nothing else."""
    reads, writes = Counter(read_in(body)), Counter(assigned_in(body))
    sorts: dict[t.Variable, set[str]] = {}
    for variable, sort, count in _updates(body):
        sorts.setdefault(variable, set()).update([sort] if sort else ())
        reads[variable] -= count
        writes[variable] -= 1
    alone = (x for x in sorts if len(sorts[x]) == 1 and not reads[x] and not writes[x])
    return {variable: min(sorts[variable]) for variable in alone}


def exits_of(body: t.Block) -> list[t.Statement]:
    returns = [each for each in statements_in(body) if isinstance(each, t.Return)]
    return [*returns, *(each for each in own_jumps(body) if isinstance(each, t.Break))]


def _turns_are_alike(loop: t.ForEach, carried: Collection[t.Variable]) -> bool:
    """Whether the item only decides if its turn does anything, so that those turns are all alike.

    An example is `for (String card in hand) if (card == "Strike" && energy > 0) energy--;`.
    """
    if loop.targets[0] not in read_in(loop.body):
        return True
    *first, last = loop.body
    if not isinstance(last, t.If) or last.otherwise or any(type(x) is not t.Assign for x in first):
        return False
    (test,), own, changing = (
        last.operands,
        {*loop.targets, *assigned_in(first)},
        assigned_in([last]),
    )
    parts = test.operands if isinstance(test, t.Logic) and test.symbol == "&&" else (test,)
    filters = [part for part in parts if not own.isdisjoint(loaded([part]))]
    choosing = [*(x for each in first for x in each.operands), *filters]
    if not own.isdisjoint(carried) or not set(changing).isdisjoint(loaded(choosing)):
        return False
    # Whether a turn fails must not depend on the turns before it.
    if any(map(may_fail, (*choosing, test))):
        if exits_of(loop.body) or filters != [*parts[: len(filters)]]:
            return False
    for part in filters:
        match part:
            case t.Compare(symbol="==", operands=[t.Load(variable=known), t.Literal()]):
                own -= {known} if known.kind in (int, str) else set()
    return own.isdisjoint(read_in(last.then))


def _only_searches(loop: t.ForEach, carried: dict[t.Variable, str]) -> bool:
    """Whether it makes no difference which item is the first to end the loop."""
    statements, exits = list(statements_in(loop.body)), exits_of(loop.body)
    if any(map(statement_may_fail, statements)) or any(x[0] != "=" for x in carried.values()):
        return False
    if all(isinstance(each, t.Return) for each in exits):
        is_same = all(all(map(alike, x.operands, exits[0].operands)) for x in exits)
        return is_same and set(assigned_in([loop])).isdisjoint(read_in(exits))
    # Otherwise each exit must be the `break` of `found = true; break;`.
    blocks = (block for each in statements for block in each.blocks if block[1:])
    flagged = {x[-1] for x in blocks if isinstance(x[-1], t.Break) and x[-2].targets == (*carried,)}
    return len(carried) == 1 and flagged.issuperset(exits)


def _checked(block: t.Block, sorts: dict[t.Variable, str]) -> t.Block:
    """Makes each sum check that it is of Integers, if its types do not say so."""
    made = []
    for statement in block:
        sort = sorts.get(statement.targets[0], "") if statement.targets else ""
        if statement.operands and not increments(statement):
            *where, value = statement.operands
            if sort in ("<", ">", "+") or (where and sort.startswith("[]+")):
                value = t.Apply(int, value.span, (_bare(value),), _INTEGER)
                statement = evolve(statement, operands=(*where, value))
        made.append(statement.with_blocks([_checked(x, sorts) for x in statement.blocks]))
    return made


def in_any_order(loop: t.ForEach, carried: dict[t.Variable, bool]) -> t.Block | None:
    """Returns the loop with its checks, or None unless its turns commute.

    `carried` has the variables that a turn sets and that are read after that turn, each with
    whether its order is read. The caller makes sure that each turn ends, and decides nothing.
    """
    if _turns_are_alike(loop, carried):
        return [loop]
    sorts = {x: sort for x, sort in gathered_by(loop.body).items() if x in carried}
    lists = [x for x, sort in sorts.items() if sort in ("append", "include")]
    maps = [x for x, sort in sorts.items() if sort[0] == "[" and x.kind is not List]
    if len(sorts) < len(carried) or any(carried[x] for x in lists + maps):
        return None
    if exits_of(loop.body) and not _only_searches(loop, sorts):
        return None
    body = regrouped(_checked(loop.body, sorts), sorts)
    return [evolve(loop, body=body), *(sorting(x, loop, SURELY_IN_ONE_ORDER) for x in lists)]


def random_indexes(body: t.Block) -> set[t.Expression]:
    """Finds the reads of `i` in `i = gsRand(0, gsLength(bag) - 1); x = gsTake(bag, i);`.

    If `i` is read for nothing else, then the order of the bag makes no difference.
    """
    found: set[t.Expression] = set()
    for block in [body, *(inner for each in statements_in(body) for inner in each.blocks)]:
        for at, roll in enumerate(block):
            match roll.operands if has_trait(roll, Trait.PICKS_A_NUMBER) else ():
                case t.Literal(value=0), t.Arithmetic(
                    symbol="-", operands=[size, t.Literal(value=1)]
                ):
                    if applies(size, op.LENGTH) and isinstance(bag := size.operands[0], t.Load):
                        found.update(_index_reads(body, block[at:], bag.variable))
    return found


def _index_reads(body: t.Block, block: t.Block, bag: t.Variable) -> list[t.Expression]:
    names, reads = {*block[0].targets}, list[t.Expression]()
    for statement in takewhile(lambda each: isinstance(each, t.Assign | t.Put), block[1:]):
        if type(statement) is t.Assign and any(is_load_of(statement.operands[0], x) for x in names):
            names.update(statement.targets)
            reads += statement.operands
        for x in expressions_in(statement.operands):
            if (isinstance(x, t.Index) or applies(x, op.REMOVE)) and is_load_of(x.operands[0], bag):
                reads += [x.operands[1]] if any(is_load_of(x.operands[1], i) for i in names) else []
        if bag in statement.targets:
            break
    is_alone = sum(x in names for x in read_in(body)) == len(reads)
    return reads if is_alone and sum(x in names for x in assigned_in(body)) == len(names) else []
