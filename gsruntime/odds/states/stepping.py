"""Follows a loop step by step, with no graph, while its states keep being new ones.

That suits a loop whose count of turns is inside a list or a record, or steers it: a graph would
hold each state only to pass it once. Weights are rounded down to a fixed length and tiny ones are
dropped. All that they lose is unresolved, so every chance is a lower bound.
"""

from gsruntime.odds import costs
from gsruntime.odds.states.graph import StateGraph, Work
from gsruntime.odds.tables import UNRESOLVED, State, Weights, state_size

_STATE_SHARE = 1e-7  # Of the budget's `tail`: a state with less is dropped.


def stepped(graph: StateGraph, entering: Weights) -> Work[Weights | None]:
    """The weights with which the loop is left; None once its states prove to come again."""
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
        if repeats > costs.REPEATS_OF_STEPPING + len(met) // 2:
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
