"""Computes the table of a builtin that rolls, cut down to the part that the script reads.

Most such builtins declare what they draw, and have a formula. The others are `enumerated`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import repeat
from math import comb, inf, lcm
from typing import Any

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.builtins.chance import detail_of
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.context import OddsContext
from gsruntime.odds.dice import unread
from gsruntime.odds.dice.formulas import best_of, sum_of, uniform
from gsruntime.odds.dice.notation import notation_table
from gsruntime.odds.passes.demand import Demand, highest_index
from gsruntime.odds.tables import State, Table, box, failure, summed, unbox
from gsruntime.values.containers import map_of, new_list
from gsruntime.values.dice.rolling import Rolled
from gsruntime.values.dice.tree import Dice, Faces, Node, RolledSize, walk
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import List, Value


class _NextRoll(Exception):
    pass


def enumerated(
    run: OddsContext, budget: Budget, call: Callable[[], Iterable[Value]], whole_up_to: float = 256
) -> Table:
    """Finds the table of any function that rolls, by calling it for each way the rolls can fall.

    Each call is given its first few results, and is stopped when it asks for one more. It is then
    made again for each value of that roll. Calls with the fewest rolls go first, so the chance that
    is left of an endless roll shrinks. After `whole_up_to` calls, a remainder that is under the
    tolerance is left unresolved.
    """
    # Each call's chance is its weight out of its ways.
    found: dict[bool, list[tuple[State, int, int]]] = {True: [], False: []}
    starts: list[tuple[tuple[int, ...], int, int]] = [((), 1, 1)]
    unfinished, given = Fraction(1), list[int]()

    def choose(low: int, high: int) -> int:
        if not given:
            raise _NextRoll(zip(range(low, high + 1), repeat(1)), high - low + 1, high - low + 1)
        return given.pop()

    def choose_by_weight(weights: Sequence[int]) -> int:
        if not given:
            raise _NextRoll(enumerate(weights), len(weights), sum(weights))
        return given.pop()

    run.choose, run.choose_by_weight = choose, choose_by_weight
    for rolls, weight, ways in starts:
        if len(starts) > whole_up_to and unfinished < budget.tolerance:
            break
        budget.pay(costs.REPLAY + costs.REPLAYED_ROLL * len(rolls))
        given[:] = reversed(rolls)
        try:
            found[True].append((tuple(map(box, call())), weight, ways))
        except Fault as fault:
            found[False].append((failure(fault.at(None)), weight, ways))
        except _NextRoll as wanted:
            faces, count, whole = wanted.args
            budget.check_room(len(starts) + count)
            budget.pay(count)
            starts.extend(((*rolls, face), weight * share, ways * whole) for face, share in faces)
            continue
        unfinished -= Fraction(weight, ways)
    total = lcm(*{ways for each in found.values() for _, _, ways in each})
    outcomes, ends = (
        summed((key, total // ways * weight) for key, weight, ways in each)
        for each in found.values()
    )
    return Table(outcomes, total, ends)


_UNREAD = Table({(0,): 1}, 1)


def tabulator(builtin: Builtin, demand: Demand | None) -> Callable[..., Table]:
    """Returns a function from the context, the budget and the arguments to the roll's table.

    If `demand` is None, only the roll's failures are wanted.
    """
    return _shared(builtin.table, demand) if builtin.table else partial(_undeclared, builtin)


@lru_cache(maxsize=256)
def _shared(declared: Callable[..., object], demand: Demand | None) -> Callable[..., Table]:
    """Is cached so that equal rolls get the same function, and so share their tables."""
    return lambda run, budget, *xs: _table(run, budget, declared(run, *map(unbox, xs)), demand)


def _undeclared(builtin: Builtin, run: OddsContext, budget: Budget, *given: Value) -> Table:
    """Enumerates a builtin, which `passes.world` has made take and return the overlay."""
    return enumerated(run, budget, lambda: builtin.function(run, *map(unbox, given)))


def _table(run: OddsContext, budget: Budget, draw: Any, demand: Demand | None) -> Table:
    match draw:
        case "total" | "detail" as kind, text:
            return _notation(run, budget, text, demand, is_map=kind == "detail")
        case "deal", pool:
            return _deal(budget, pool)
        case _ if demand is None:
            return _UNREAD
        case "cards", ways_of, given:
            ways = ways_of(budget, *given)
            return Table.of_values(ways, sum(ways.values()))
        case "dice", count, low, high:
            die = uniform(budget, Faces(low, high if count else low))
            return Table.of_values(*sum_of(budget, die, count))
        case "chance", times, out_of:
            return Table.of_values({0: out_of - times, 1: times}, out_of)
        case "pick", items:
            budget.pay(items.size)
            return Table.of_values(Counter(map(box, items.items)), len(items.items))
        case "weighted", weights:
            return Table.of_values(weights, sum(weights.values()))
        case "pool", count, sides:
            return _pool(highest_index(demand), budget, count, sides)
        case "shuffle", items:
            return _shuffle(highest_index(demand), budget, items)
    raise TypeError(f"A builtin's table gave {draw!r}, which is not a Draw.")


def _notation(
    run: OddsContext, budget: Budget, text: str, demand: Demand | None, *, is_map: bool
) -> Table:
    notation = run.notation(text)
    if demand is None and not notation.may_fail:
        return _UNREAD
    if is_map and demand and demand != {"total"}:
        # The text shows every die, so each way that they fall is an outcome of its own.
        ways = 2000 if any(map(_may_go_on, walk(notation.root))) else inf
        return enumerated(run, budget, lambda: [detail_of(run, Rolled(notation, run.choose))], ways)
    table = notation_table(budget, notation, notation.root)
    if demand is None:
        read: dict[Value, int] = {0: sum(table.outcome_weights().values())}
    elif is_map:
        read = {map_of(run, "total", x, "dice", 0, "text", 0): w for x, w in table.values()}
    else:
        return table
    return Table.of_values(read, table.total, table.end_weights())


def _may_go_on(node: Node) -> bool:
    dice = node.dice if isinstance(node, RolledSize) else node
    return isinstance(dice, Dice) and bool(dice.modifiers.reroll or dice.modifiers.explode)


def _padded(budget: Budget, first: Sequence[Value], length: int) -> List:
    """Items that the script never looks at are 0."""
    return new_list(budget, [*first, *[0] * (length - len(first))])


def _pool(looked_at: int | None, budget: Budget, count: int, sides: int) -> Table:
    kept = count if looked_at is None else min(count, looked_at)
    budget.check_room(comb(kept + sides - 1, min(kept, sides - 1, 40)))
    die = uniform(budget, Faces(1, sides if kept else 1))
    pools, total = best_of(budget, die, count, kept, lambda face: (face,))
    budget.check_room(len(pools) * count // costs.ITEMS_PER_STATE)
    return Table.of_values({_padded(budget, pool, count): w for pool, w in pools.items()}, total)


def _shuffle(looked_at: int | None, budget: Budget, items: List) -> Table:
    ways = unread.sliced(budget, unread.shuffled(budget, items), 0, looked_at)
    lists = {_padded(budget, x.items[:looked_at], len(x.items)): w for x, w in ways.items()}
    return Table.of_values(lists, sum(ways.values()))


def _deal(budget: Budget, pool: tuple[int, int, int]) -> Table:
    """Returns the table of the highest die left in a pool, together with the pool after it."""
    left, top, known = pool

    def after(face: int, copies: int) -> State:
        return face, (left - 1, face - (copies == 1), copies - 1) if left > 1 else 0

    if known:
        return Table({after(top, known): 1}, 1)
    budget.check_room(top * left)
    budget.pay(costs.of_deal(left, top))
    ways = {after(1, left): 1}
    for face in range(2, top + 1):
        # This is comb(left, copies) * (face - 1) ** (left - copies), each made from the one before.
        weight = (face - 1) ** left
        for copies in range(1, left + 1):
            weight = weight * (left - copies + 1) // (copies * (face - 1))
            ways[after(face, copies)] = weight
    return Table(ways, top**left)
