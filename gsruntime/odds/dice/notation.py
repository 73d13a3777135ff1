"""Computes the table of dice notation, part by part. A failure in one part ends the roll."""

from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from itertools import count as count_up
from math import comb, lcm, prod

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.dice.formulas import (
    Die,
    best_of,
    pay_for,
    pay_for_reducing,
    ranked_sum,
    sum_of,
    uniform,
)
from gsruntime.odds.tables import State, Table, Weights, failure, summed
from gsruntime.values.convert import in_range
from gsruntime.values.dice import tree as d
from gsruntime.values.errors import Fault

_ZERO = Table.of_values({0: 1}, 1)


def notation_table(budget: Budget, notation: d.Notation, part: d.Part) -> Table:
    if isinstance(part, d.Formula):
        table = notation_table(budget, notation, part.parts[0])
        for symbol, operand in zip(part.symbols, part.parts[1:], strict=True):
            right = notation_table(budget, notation, operand)
            table = _combined(budget, part.operation(symbol), table, right, slow=part.exact)
        return table
    value, table_of = part.value, partial(notation_table, budget, notation)
    if isinstance(value, d.Formula):
        table = notation_table(budget, notation, value)
    elif isinstance(value, d.Dice):
        table = _dice_table(budget, value)
    elif isinstance(value, d.RolledSize):
        unrolled = Table.of_values({None: 1}, 1)
        number = table_of(value.number) if value.number else unrolled
        sides = table_of(value.sides) if value.sides else unrolled
        sized = partial(value.sized, notation=notation)
        table = _mixed(budget, _combined(budget, sized, number, sides, slow=True))
    elif isinstance(value, d.Call):
        table = _call(budget, value.name, list(map(table_of, value.parts)))
    elif isinstance(value, d.Group):
        table = _group(budget, value.modifiers, list(map(table_of, value.parts)))
    else:
        table = Table.of_values({value: 1}, 1)
    return _mapped(budget, lambda x: in_range(-x), table) if part.sign == "-" else table


def _first_roll(budget: Budget, dice: d.Dice) -> Die:
    """Returns the distribution of one die after its rerolls."""
    faces, sides = uniform(budget, dice.faces)
    if not (reroll := dice.modifiers.reroll):
        return faces, sides
    if dice.modifiers.reroll_once:
        again = sum(map(reroll.has, faces))
        weights = {face: again + sides * (not reroll.has(face)) for face in faces}
    else:
        weights = {face: 1 for face in faces if not reroll.has(face)}
    return weights, sum(weights.values())


def _exploded(budget: Budget, dice: d.Dice, worth: Callable[[int], int]) -> Die:
    """Returns the total `worth` of one die and of the dice that its explosions add."""
    weights, total = _first_roll(budget, dice)
    explode = dice.modifiers.explode or d.TOP_FACE
    settled = summed((worth(face), w) for face, w in weights.items() if not explode.has(face))
    rolling = summed((worth(face), w) for face, w in weights.items() if explode.has(face))
    if not rolling:
        return settled, total
    faces, sides = uniform(budget, dice.faces)
    fresh = Counter((worth(face), explode.has(face)) for face in faces).items()
    while sum(rolling.values()) / total * dice.number > budget.tolerance:
        pay_for(budget, len(settled) + len(rolling) * len(fresh), costs.PRODUCTS_PER_STEP, total, 1)
        rolls = [(x + more, w * n, on) for x, w in rolling.items() for (more, on), n in fresh]
        earlier = [(value, weight * sides) for value, weight in settled.items()]
        settled = summed(earlier + [(value, w) for value, w, goes_on in rolls if not goes_on])
        rolling, total = summed((value, w) for value, w, goes_on in rolls if goes_on), total * sides
    return settled, total


def _dice(budget: Budget, dice: d.Dice) -> Die:
    rules, number = dice.modifiers, dice.number
    score = rules.score if rules.clamp == d.EVERY_FACE else lambda x: rules.score(rules.clamped(x))
    if rules.adds_dice and number:
        if rules.keeps:
            return _kept_of_added(budget, dice, score)
        return sum_of(budget, _exploded(budget, dice, score), number)
    window = rules.window(number)
    if not (kept := window.stop - window.start):
        return {0: 1}, 1
    weights, total = die = _exploded(budget, dice, int)
    if kept == number:
        return sum_of(budget, (summed((score(x), w) for x, w in weights.items()), total), number)
    if window.start == 0 or window.stop == number:
        return best_of(budget, die, number, kept, score, highest=window.stop == number)
    pay_for_reducing(budget, total, number)
    return ranked_sum(budget, [(weights, number)], window, score), total**number


def _kept_of_added(budget: Budget, dice: d.Dice, score: Callable[[int], int]) -> Die:
    """Handles keeping some dice when explosions add new dice to the pool.

    It takes each number of added dice in turn, until the chance that is left is under the
    tolerance. That many dice show a face that explodes, and `number` dice do not. Only the first
    dice are rerolled, so with rerolls it also matters how many of those `began` a run of
    explosions.
    """
    rules, number, explode = dice.modifiers, dice.number, dice.modifiers.explode
    assert explode
    (first, first_total), (fresh, sides) = _first_roll(budget, dice), uniform(budget, dice.faces)
    first_stops, first_goes, stops, goes = (
        {face: w for face, w in weights.items() if explode.has(face) == explodes}
        for weights in (first, fresh)
        for explodes in (False, True)
    )
    pay_for_reducing(budget, first_total, number)
    sums, total = dict[int, int](), first_total**number
    for added in count_up():
        if rules.reroll and added:
            cases = [
                (
                    comb(number, began) * comb(added - 1, began - 1),
                    [
                        (first_stops, number - began),
                        (first_goes, began),
                        (stops, began),
                        (goes, added - began),
                    ],
                )
                for began in range(1, min(number, added) + 1)
            ]
        else:
            cases = [(comb(number + added - 1, added), [(first_stops, number), (goes, added)])]
        for ways, kinds in cases:
            for x, w in ranked_sum(budget, kinds, rules.window(number + added), score).items():
                sums[x] = sums.get(x, 0) + w * ways
        if (total - sum(sums.values())) / total <= budget.tolerance:
            break
        pay_for(budget, len(sums) + 1, costs.PRODUCTS_PER_STEP, total, 1)
        sums, total = {x: w * sides for x, w in sums.items()}, total * sides
    return sums, total


def _dice_table(budget: Budget, dice: d.Dice) -> Table:
    return _within_range(budget, Table.of_values(*_dice(budget, dice)))


def _within_range(budget: Budget, table: Table) -> Table:
    if all(d.EVERY_FACE.has(value) for (value,) in table.outcomes):
        return table
    return _mapped(budget, in_range, table)


def _mixed(budget: Budget, sizes: Table) -> Table:
    """Returns the table of dice whose number or sides are themselves rolled."""
    outcomes, ends = Weights({}, sizes.total), Weights(sizes.end_weights(), sizes.total)
    for (dice,), weight in sizes.outcome_weights().items():
        table = _dice_table(budget, dice)
        total = table.total * sizes.total
        entries = len(outcomes.of) + len(table.outcomes) + costs.TABLE
        pay_for(budget, entries, costs.PRODUCTS_PER_STEP, lcm(total, outcomes.total), 1)
        for into, more in ((outcomes, table.outcome_weights()), (ends, table.end_weights())):
            into.add(Weights({key: w * weight for key, w in more.items()}, total))
    pay_for_reducing(budget, outcomes.total, 1)
    return Table(outcomes.of, outcomes.total, ends.of)


def _call(budget: Budget, name: str, tables: list[Table]) -> Table:
    if name in d.OF_ONE:
        return _mapped(budget, d.OF_ONE[name], tables[0])
    table = tables[0]
    for other in tables[1:]:
        table = _combined(budget, d.OF_MANY[name], table, other)
    return table


def _group(budget: Budget, rules: d.Modifiers, tables: list[Table]) -> Table:
    if not rules.keeps:
        table = _ZERO
        for other in tables:
            table = _combined(budget, lambda x, y: x + rules.score(y), table, other)
        return _within_range(budget, table)
    # `whole` has the chance that no part fails, and the ways in which one does.
    whole = _ZERO
    for table in tables:
        whole = _combined(budget, lambda _, __: 0, whole, table)
    alike = Counter((tuple(table.values()), table.total) for table in tables)
    kinds = [(dict(weights), copies) for (weights, _), copies in alike.items()]
    sums = ranked_sum(budget, kinds, rules.window(len(tables)), rules.score)
    total = prod(table.total for table in tables)
    pay_for_reducing(budget, total, 1)
    ends = {end: w * total // whole.total for end, w in whole.end_weights().items()}
    return _within_range(budget, Table.of_values(sums, total, ends))


def _mapped(budget: Budget, function: Callable[[d.Number], d.Number], table: Table) -> Table:
    return _combined(budget, lambda _, value: function(value), _ZERO, table)


def _has_fractions(outcomes: Iterable[State]) -> bool:
    return any(type(value) is Fraction for (value,) in outcomes)


def _combined(
    budget: Budget,
    operate: Callable[[d.Number, d.Number], d.Number],
    left: Table,
    right: Table,
    slow: bool = False,
) -> Table:
    """Applies an operation to each pair of outcomes. If `slow`, it is priced as for fractions."""
    total = left.total * right.total
    each = costs.of_weights(total)
    each += costs.of_product(left.total.bit_length(), right.total.bit_length())
    if slow or _has_fractions(left.outcomes) or _has_fractions(right.outcomes):
        each += costs.FRACTION
    budget.pay(costs.SMALL_TABLE + len(left.outcomes) * len(right.outcomes) * each)
    pay_for_reducing(budget, total, 1)
    lefts, rights = left.outcome_weights(), right.outcome_weights()
    values: dict[int, int] = {}
    ends = [(end, w * right.total) for end, w in left.end_weights().items()]
    ends += [(end, w * sum(lefts.values())) for end, w in right.end_weights().items() if lefts]
    for (a,), left_weight in lefts.items():
        budget.check_room(len(values))
        for (b,), right_weight in rights.items():
            try:
                value = operate(a, b)
            except Fault as fault:
                budget.pay(costs.FAILED_OPERATION)
                ends.append((failure(fault.at(None)), left_weight * right_weight))
            else:
                values[value] = values.get(value, 0) + left_weight * right_weight
    return Table.of_values(values, total, summed(ends))
