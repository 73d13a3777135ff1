"""Two ways of saving work by rounding weights down, which apply only if the budget has a `within`.

Both cut weights to a fixed length and drop tiny ones. All that is lost counts as unresolved, so
every chance stays a lower bound.
"""

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.states.graph import StateGraph, Work
from gsruntime.odds.tables import UNRESOLVED, State, Weights, state_size

# Few states are pruned only if their weights have more bits than this.
LONG_WEIGHT = 2_000
# Once this many states have come again, a graph that keeps their edges is quicker than stepping.
REPEATS_OF_STEPPING = 2_000

# One pruning may drop this share of the budget's `tail`.
_SHARE = 1e-2


def pruned(budget: Budget, weights: Weights) -> Weights:
    """Rounds the weights after one step. A few states with short weights are left exact."""
    count, total = len(weights.of), weights.total
    bits = total.bit_length()
    if bits < (LONG_WEIGHT if count < costs.MANY_STATES else budget.tail_bits // 2):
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


_STATE_SHARE = 1e-7  # Of the budget's `tail`: a state with less is dropped.


def stepped(graph: StateGraph, entering: Weights) -> Work[Weights | None]:
    """Follows a loop step by step, with no graph, and returns the weights that leave it.

    This suits a loop whose count of turns steers it. Its states are always new, so a graph would
    hold each one only to pass it once. Returns None if the states turn out to repeat.
    """
    budget, expand, inside = graph.budget, graph.expand, graph.inside
    whole, in_all = 1 << budget.tail_bits, sum(entering.of.values())
    least, enough = int(whole * budget.tail * _STATE_SHARE), int(whole * budget.tail / 2)
    weights = {state: weight * whole // in_all for state, weight in entering.of.items()}
    left: dict[State, int] = {}
    met, repeats = set[int](), 0
    while sum(weights.values()) > enough:
        known = len(met)
        met.update(map(hash, weights))
        repeats += known + len(weights) - len(met)
        if repeats > REPEATS_OF_STEPPING + len(met) // 2:
            return None
        moved: dict[State, int] = {}
        so_far = moved.get
        for state, weight in weights.items():
            found = expand(state)
            following, table = found if isinstance(found, tuple) else (yield found)
            total = table.total
            for other, share in zip(following, table.weights, strict=True):
                moved[other] = so_far(other, 0) + weight * share // total
            if len(moved) > budget.most_states:
                budget.check_room(len(moved))
        budget.check_room(len(met) // 2 + (len(left) + len(moved)) * state_size(moved))
        weights = {}
        for state, weight in moved.items():
            if state[0] not in inside:
                left[state] = left.get(state, 0) + weight
            elif weight > least:
                weights[state] = weight
    left[UNRESOLVED] = left.get(UNRESOLVED, 0) + whole - sum(left.values())
    return Weights({s: w * in_all for s, w in left.items() if w}, entering.total * whole)
