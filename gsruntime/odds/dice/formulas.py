"""Distributions of dice, computed by convolution and order statistics without listing the rolls."""

from collections.abc import Callable, Sequence
from math import comb, gcd, prod
from typing import Any, TypeAlias

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.tables import Table, partial_sum, summed
from gsruntime.values.dice.tree import Faces

# Weights by value, and their total. Weight that is missing from the total is unresolved.
Die: TypeAlias = tuple[dict[Any, int], int]


def uniform(budget: Budget, faces: Faces) -> Die:
    count = faces.high - faces.low + 1
    budget.check_room(count)
    budget.pay(count)
    return dict.fromkeys(range(faces.low, faces.high + 1), 1), count


def pay_for(budget: Budget, entries: int, work_each: int, total: int, power: int) -> None:
    bits = (total - 1).bit_length() * power
    unit_cost = 1 + bits // costs.BITS_PER_STEP
    budget.check_room(entries * unit_cost)
    budget.pay(entries * work_each * unit_cost // costs.PRODUCTS_PER_STEP)


def pay_for_reducing(budget: Budget, total: int, power: int) -> None:
    """Pays for putting a table whose total is `total ** power` in lowest terms."""
    bits = (total - 1).bit_length() * power
    budget.pay(costs.of_product(bits, bits))


def sum_of(budget: Budget, die: Die, count: int) -> Die:
    """Returns the sum of `count` dice, as a power of the die's polynomial.

    Each coefficient is computed from the earlier ones, by J. C. P. Miller's recurrence.
    """
    weights, total = die
    if count <= 1:
        return die if count else ({0: 1}, 1)
    pay_for_reducing(budget, total, count)
    low, high = min(weights), max(weights)
    gap = gcd(*(value - low for value in weights)) or 1
    length = (high - low) // gap * count + 1
    if length > len(weights) ** min(count, 16):
        return _sum_of_sparse(budget, die, count)
    pay_for(budget, length, len(weights), total, count)
    terms = sorted(
        ((value - low) // gap, weight) for value, weight in weights.items() if value != low
    )
    made = [weights[low] ** count]
    is_mirrored = all(weights.get(low + high - value) == weights[value] for value in weights)
    for k in range(1, (length + 1) // 2 if is_mirrored else length):
        earlier = sum([((count + 1) * j - k) * w * made[k - j] for j, w in terms if j <= k])
        made.append(earlier // (k * weights[low]))
    made += reversed(made[: length - len(made)])
    return {low * count + k * gap: weight for k, weight in enumerate(made) if weight}, total**count


def _sum_of_sparse(budget: Budget, die: Die, count: int) -> Die:
    weights, total = die
    sums = {0: 1}
    for _ in range(count):
        pay_for(budget, len(sums) * len(weights), costs.PRODUCTS_PER_STEP, total, count)
        sums = summed((a + b, v * w) for a, v in sums.items() for b, w in weights.items())
    return sums, total**count


def repeated(budget: Budget, table: Table, count: int) -> Table:
    """Sums `count` draws from a table of (0, amount). A draw that fails ends the whole sum."""
    if count < 1:
        return Table({(0, 0): 1}, 1)
    amounts = {amount: weight for (_, amount), weight in table.outcome_weights().items()}
    if not amounts:
        return table
    partial_sum(count * max(map(abs, amounts)))
    sums, total = sum_of(budget, (amounts, table.total), count)
    goes_on, ends = sum(amounts.values()), table.end_weights()
    tries = (total - goes_on**count) // (table.total - goes_on) if ends else 0
    return Table(
        {(0, x): w for x, w in sums.items()}, total, {end: w * tries for end, w in ends.items()}
    )


def best_of(
    budget: Budget,
    die: Die,
    count: int,
    kept: int,
    score: Callable[[int], Any],
    highest: bool = True,
) -> Die:
    """The sum of the scores of the best `kept` of `count` dice. A score is a number or a tuple.

    Faces are dealt from the best down. A partial deal is finished as soon as `kept` dice have a
    face, since the others may then show anything worse.
    """
    weights, total = die
    faces = sorted(weights, reverse=highest)
    worse = sum(weights.values())
    pay_for(budget, 1, len(faces) * kept, total, count)
    pay_for_reducing(budget, total, count)
    partial: list[dict[Any, int]] = [{} for _ in range(kept)]
    finished: dict[Any, int] = {}
    # Even a die of one face has long binomials.
    unit_cost = 1 + max(1, (total - 1).bit_length()) * count // costs.BITS_PER_STEP
    if not kept:
        return {score(faces[0]) * 0: 1}, 1
    partial[0][score(faces[0]) * 0] = 1
    for face in faces:
        weight, points = weights[face], score(face)
        worse -= weight
        for dealt in range(kept - 1, -1, -1):
            if not (sums := partial[dealt]):
                continue
            left, wanted = count - dealt, kept - dealt
            pay_for(budget, len(sums) + 1, costs.PRODUCTS_PER_STEP * wanted, total, count)
            # Powers and binomials cost more with the square of their length.
            budget.pay(costs.PRODUCTS_PER_STEP * wanted * (unit_cost**2 - 1))
            budget.check_room((len(finished) + kept * len(sums)) * unit_cost // 2)
            ways = [comb(left, copies) * weight**copies for copies in range(wanted)]
            too_few = sum(way * worse ** (left - copies) for copies, way in enumerate(ways))
            steps = [(partial[dealt + c], points * c, ways[c]) for c in range(1, wanted) if worse]
            steps.append((finished, points * wanted, (weight + worse) ** left - too_few))
            for into, gained, way in steps:
                for so_far, chance in sums.items():
                    into[so_far + gained] = into.get(so_far + gained, 0) + chance * way
    return finished, total**count


# The weights of a kind of die, and how many there are of it.
Kind: TypeAlias = tuple[dict[Any, int], int]


def ranked_sum(
    budget: Budget, kinds: Sequence[Kind], window: slice, score: Callable[[Any], Any]
) -> dict[Any, int]:
    """Sums the scores of the dice whose rank is in `window`, for dice of several kinds.

    Ranks count from the lowest die. Each weight is a product of one weight for each die.

    Faces are dealt from one end. A state is how many dice of each kind have no face yet, which
    gives the rank of the next die. A deal is finished once it has passed the window, since the dice
    that are left may then show any face that is still to come.
    """
    kinds = [kind for kind in kinds if kind[1]]
    counts, to_come = tuple(n for _, n in kinds), [sum(weights.values()) for weights, _ in kinds]
    if not all(to_come):
        return {}
    count, start, stop = sum(counts), window.start, window.stop
    bits = sum(n * weight.bit_length() for n, weight in zip(counts, to_come, strict=True))
    each, per_power = 1 + bits // costs.BITS_PER_STEP, costs.of_product(bits, bits)
    budget.pay(sum(len(weights) for weights, _ in kinds) * 2 + per_power)
    if start == stop:
        return {0: prod(map(pow, to_come, counts))}
    if from_top := count - start < stop:
        start, stop = count - stop, count - start
    faces = [(face, at, w) for at, (weights, _) in enumerate(kinds) for face, w in weights.items()]
    states: dict[tuple[int, ...], dict[Any, int]] = {counts: {0: 1}}
    finished: dict[Any, int] = {}
    for face, at, weight in sorted(faces, reverse=from_top):
        to_come[at] -= weight
        points, later = score(face), dict[tuple[int, ...], dict[Any, int]]()
        held = len(finished)
        for left, sums in states.items():
            rank = count - sum(left)
            for copies in range(0 if to_come[at] else left[at], left[at] + 1):
                budget.pay(4 + len(left) + per_power + len(sums) * each)
                rest = (*left[:at], left[at] - copies, *left[at + 1 :])
                ways = comb(left[at], copies) * weight**copies
                gained = points * max(0, min(stop, rank + copies) - max(start, rank))
                if rank + copies >= stop:
                    into, ways = finished, ways * prod(map(pow, to_come, rest))
                else:
                    into = later.setdefault(rest, {})
                held -= len(into)
                for so_far, chance in sums.items():
                    into[so_far + gained] = into.get(so_far + gained, 0) + chance * ways
                held += len(into)
                budget.check_room(held * each + len(later) * len(left) // costs.ITEMS_PER_STATE)
        states = later
    return finished
