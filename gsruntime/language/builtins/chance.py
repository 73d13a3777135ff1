"""Builtins that roll. Each has a `table`, which checks its arguments and tells odds what it
draws.
"""

from bisect import bisect_right
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from typing import Literal

from gsruntime.language.builtins.builtin import (
    BuiltinGroup,
    DiceText,
    Effect,
    Trait,
    an_item,
    keeps_items,
)
from gsruntime.language.builtins.context import Context, TestControls
from gsruntime.values.containers import map_of, new_list
from gsruntime.values.convert import in_range, wrong_type
from gsruntime.values.dice.rolling import STEPS_PER_DIE, STEPS_PER_TERM, Rolled, Roller
from gsruntime.values.dice.tree import Notation
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import MAX_INTEGER, List, Map, Value
from gsruntime.values.limits import Meter, breach
from gsruntime.values.text import quoted

group = BuiltinGroup("Chance")
hidden = BuiltinGroup("Dice literals")

# A Float is sure to keep 15 decimal places of a chance.
_CHANCE_PARTS = 10**15
_ONE_OR_TWO = "takes two Integers, or one chance from 0 to 1."


# What a roll draws from. ("dice", count, low, high) is a sum of random numbers, and ("pool", count,
# sides) is a sorted List of dice. "total" and "detail" are the two results of dice notation.
Draw = (
    tuple[Literal["dice"], int, int, int]
    | tuple[Literal["chance", "pool"], int, int]
    | tuple[Literal["pick", "shuffle"], List]
    | tuple[Literal["weighted"], dict[str, int]]
    | tuple[Literal["total", "detail"], str]
)


def _rand(_: Meter, low: int, high: int) -> Draw:
    if high < low:
        raise Fault(f"There is no number from {low} up to {high}.", "The lower bound comes first.")
    return "dice", 1, low, high


def _chance(meter: Meter, times: int | float, out_of: int | None = None) -> Draw:
    return "chance", *chance_as_fraction(meter, times, out_of)


def chance_as_fraction(meter: Meter, times: int | float, out_of: int | None) -> tuple[int, int]:
    if out_of is None:
        if not 0 <= times <= 1:
            hint = "gsChance(0.15) and gsChance(15, 100) are both 15%."
            raise Fault(f"{times} is not a chance from 0 to 1.", hint)
        meter.pay(4)
        # Rounding recovers what was typed: 0.15 is 3/20, though no Float equals that.
        return Fraction(round(times * float(_CHANCE_PARTS)), _CHANCE_PARTS).as_integer_ratio()
    if isinstance(times, float):
        raise Fault(f"gsChance {_ONE_OR_TWO}")
    if out_of < 1 or not 0 <= times <= out_of:
        hint = "gsChance(n, d) needs d of at least 1, and n from 0 to d."
        raise Fault(f"{times} in {out_of} is not a chance.", hint)
    return times, out_of


def _pick(_: Meter, items: List) -> Draw:
    if not items.items:
        raise Fault("There is nothing to pick from an empty List.")
    return "pick", items


def check_dice(meter: Meter, count: int, sides: int) -> Draw:
    if count > meter.limits.dice:
        raise breach(meter.limits, "dice")
    if count < 0:
        raise Fault(f"There is no way to roll {count} dice.")
    if sides < 1:
        raise Fault(f"A die cannot have {sides} sides.")
    return "pool", count, sides


@group("gsRand", Effect.ROLLS, traits=Trait.PICKS_A_NUMBER, table=_rand)
def rand(run: Context, low: int, high: int) -> int:
    """A random Integer from `low` to `high`, both included."""
    _rand(run, low, high)
    return run.roll(low, high)


@group(
    "gsChance",
    Effect.ROLLS,
    table=_chance,
    misuse=lambda given: _ONE_OR_TWO if given[0] is float and given[1:] else None,
)
def chance(run: Context, n: int | float, d: int | None = None) -> int:
    """Gives 1 with a chance of `n` in `d`, and otherwise 0. A single argument is the chance itself,
    so `gsChance(0.15)` is exactly 3 in 20. It is read to 15 decimal places."""
    n, d = chance_as_fraction(run, n, d)
    if isinstance(run, TestControls) and run.chances:
        return run.fixed_chance(n, d)
    return int(run.draw(d) < n)


@group("gsPick", Effect.ROLLS, traits=Trait.PICKS_AN_ITEM, table=_pick, typed=an_item)
def pick(run: Context, items: List) -> Value:
    """A random item. Each position in the List is equally likely."""
    _pick(run, items)
    if isinstance(run, TestControls) and run.picks:
        return run.fixed_pick(items.items)
    return items.items[run.draw(len(items.items))]


@group(
    "gsShuffle",
    Effect.ROLLS,
    traits=Trait.REARRANGES | Trait.SHUFFLES,
    fails=False,
    table=lambda _, items: ("shuffle", items),
    typed=keeps_items,
)
def shuffle(run: Context, items: List) -> List:
    """The items in a random order."""
    run.pay(len(items.items))
    order = items.items.copy()
    for last in range(len(order) - 1, 0, -1):
        other = run.draw(last + 1)
        order[last], order[other] = order[other], order[last]
    return List(order, items.size, items.depth)


def _paid_rolls(run: Context, notation: Notation) -> Callable[[int, int], int]:
    run.pay(STEPS_PER_TERM * notation.terms)

    def roll_die(low: int, high: int) -> int:
        run.pay(STEPS_PER_DIE)
        return run.roll(low, high)

    return roll_die


@group("gsRoll", Effect.ROLLS, table=lambda _, notation: ("total", notation))
def roll(run: Context, notation: DiceText) -> int:
    """Rolls [dice notation](dice.md), such as `"4d6kh3+2"`, and gives the total."""
    known = run.notations.get(notation)
    if known is None or (plain := known.plain) is None:
        known = run.notation(notation)
        if (plain := known.plain) is None:
            return int(Roller(known, _paid_rolls(run, known)).total_of(known.root))
    cost, total, terms = plain
    # This is `run.pay(cost)` written out, because games call gsRoll on every hit.
    steps = run.steps
    steps.cell_contents = left = steps.cell_contents - cost
    if left < 0:
        run.out_of_steps()
    for sign, count, low, high, kept in terms:
        if kept:
            total += sign * sum(sorted([run.roll(low, high) for _ in range(count)])[kept])
        else:
            while count:
                total += sign * run.roll(low, high)
                count -= 1
    return total


@group(
    "gsRollDetail",
    Effect.ROLLS,
    traits=Trait.DETAILS_A_ROLL,
    table=lambda _, notation: ("detail", notation),
)
def roll_detail(run: Context, notation: DiceText) -> Map:
    """Rolls like gsRoll, and gives a Map with the `total`, the `dice` that were kept, and a `text`
    that shows every die.
    """
    known = run.notation(notation)
    return detail_of(run, Rolled(known, _paid_rolls(run, known)))


def detail_of(meter: Meter, done: Rolled) -> Map:
    dice, text = new_list(meter, done.dice), meter.new_text(done.text)
    return map_of(meter, "total", done.total, "dice", dice, "text", text)


@group("gsPool", Effect.ROLLS, table=check_dice, traits=Trait.ROLLS_A_POOL)
def pool(run: Context, count: int, sides: int) -> List:
    """Rolls `count` dice, and gives their faces from highest to lowest."""
    check_dice(run, count, sides)
    return new_list(run, sorted([run.roll(1, sides) for _ in range(count)], reverse=True))


@hidden("dice", Effect.ROLLS, fails=False, table=lambda _, count, sides: ("dice", count, 1, sides))
def dice(run: Context, count: int, sides: int) -> int:
    """A literal such as 2d6. The checker has checked its numbers."""
    if count == 1:
        return run.roll(1, sides)
    return in_range(sum([run.roll(1, sides) for _ in range(count)]))


(DICE,) = hidden.builtins
(RAND,) = (each for each in group.builtins if each.function is rand)


def _checked_weights(meter: Meter, weights: Map) -> dict[str, int]:
    meter.pay(1 + len(weights.items))
    for key, weight in weights.items.items():
        if type(weight) is not int:
            raise wrong_type(type(weight), (int,), f"The weight of {quoted(key)}")
        if weight < 0:
            raise Fault(f"The weight of {quoted(key)} is {weight}, which is below 0.")
    total = sum(weights.items.values())
    if not total:
        raise Fault("There is nothing to pick, since no weight is above 0.")
    if total > MAX_INTEGER:
        raise Fault("The sum of the weights is too large for an Integer.")
    return weights.items


@group(
    "gsPickWeighted",
    Effect.ROLLS,
    traits=Trait.BLIND_TO_ORDER,
    table=lambda meter, weights: ("weighted", _checked_weights(meter, weights)),
)
def pick_weighted(run: Context, weights: Map) -> str:
    """A random key of a Map of Integer weights. With `{"gem": 1, "coin": 3}`, "coin" comes three
    times in four. A key with weight 0 is never picked.
    """
    table = _checked_weights(run, weights)
    if isinstance(run, TestControls) and run.picks:
        return str(run.fixed_pick([key for key, weight in table.items() if weight]))
    ends = list(accumulate(table.values()))
    return list(table)[bisect_right(ends, run.draw(ends[-1]))]
