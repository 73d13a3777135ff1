"""Rounds long weights down, and drops tiny ones, when floats and dropped tails are allowed.

A weight only ever falls, and all that it loses becomes unresolved, so every chance stays a lower
bound. Few states with short weights are left exact.
"""

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.tables import UNRESOLVED, Weights

# One pruning may drop this share of the budget's `tail`.
_SHARE = 1e-2


def pruned(budget: Budget, weights: Weights) -> Weights:
    count, total = len(weights.of), weights.total
    bits = total.bit_length()
    if bits < (costs.LONG_WEIGHT if count < costs.MANY_STATES else budget.tail_bits // 2):
        return weights
    budget.pay(1 + count * costs.of_weights(total) // costs.CHEAP_ITEMS_PER_STEP)
    in_all, of = sum(weights.of.values()), weights.of
    if bits > 2 * budget.tail_bits:
        # One more than the quotient, so that no weight is rounded up.
        divisor, total = (total >> budget.tail_bits) + 1, 1 << budget.tail_bits
        in_all = in_all * total // weights.total
        of = {state: weight // divisor for state, weight in of.items()}
    numerator, denominator = (budget.tail * _SHARE / count).as_integer_ratio()
    least = total * numerator // denominator
    # The ways to end cost nothing more to keep.
    kept = {s: w for s, w in of.items() if w > least or (w and s[0] < 0)}
    if lost := in_all - sum(kept.values()):
        kept[UNRESOLVED] = kept.get(UNRESOLVED, 0) + lost
    return Weights(kept, total)
