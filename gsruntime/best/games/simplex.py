"""Solves a game in sequence form by the simplex method in fractions, so no payoff is too small.

The variables are the weight of each sequence of MAX, and a slack for each sequence of MIN: how much
more it pays than the value of its decision. The search starts where MAX always takes her first
option and MIN makes his best reply. Each basic variable is kept as a sparse linear expression in
the others. At the optimum the weights are MAX's plan, and the costs of the slacks are MIN's.
"""

from collections.abc import Iterable, Mapping, Sequence

from gsruntime.best.games.graph import ONE, ZERO, Number
from gsruntime.best.games.sides import MAX, MIN
from gsruntime.odds.sparse import Pay, cost

# A factor for each variable. MAX's sequence n is variable n, and MIN's is -n.
Expression = dict[int, Number]
# The empty sequence always has the weight 1, so its factor is the constant term.
_CONSTANT = 0
# After this many pivots in a row that gain nothing, Bland's rule takes over. It cannot cycle.
_MOST_IDLE_PIVOTS = 50


def _add(total: Expression, other: Expression, factor: Number, pay: Pay) -> None:
    pay(len(other) * cost(factor))
    for variable, term in other.items():
        total[variable] = total.get(variable, ZERO) + factor * term
        if not total[variable]:
            del total[variable]


def exact_plans(
    payoffs: Mapping[tuple[int, int], Number],
    decisions: Mapping[int, Sequence[tuple[int, int, int]]],
    sizes: Mapping[int, int],
    pay: Pay,
) -> dict[int, list[Number]]:
    """Each decision is its parent sequence, its first sequence and its number of options."""
    basic: dict[int, Expression] = {}
    for parent, first, count in decisions[MAX]:
        others = dict.fromkeys(range(first + 1, first + count), -ONE)
        basic[first] = basic.get(parent, {parent: ONE}) | others
    worths: list[Expression] = [{} for _ in range(sizes[MIN])]
    for (hers, his), payoff in payoffs.items():
        if payoff:
            _add(worths[his], basic.get(hers, {hers: ONE}), payoff, pay)
    for parent, first, count in reversed(decisions[MIN]):
        reply, *rest = sorted(
            range(first, first + count), key=lambda at: worths[at].get(_CONSTANT, ZERO)
        )
        value = worths[reply] | {-reply: -ONE}
        _add(worths[parent], value, ONE, pay)
        for option in rest:
            _add(worths[option], value, -ONE, pay)
            basic[-option] = worths[option]
    _maximise(score := worths[0], basic, pay)
    return {
        MAX: [ONE, *(basic.get(at, {}).get(_CONSTANT, ZERO) for at in range(1, sizes[MAX]))],
        MIN: [ONE, *(-score.get(-at, ZERO) for at in range(1, sizes[MIN]))],
    }


def _maximise(score: Expression, basic: dict[int, Expression], pay: Pay) -> None:
    idle = 0
    while gains := [at for at, factor in score.items() if at != _CONSTANT and factor > 0]:
        pay(len(basic))
        entering = max(gains, key=score.__getitem__) if idle < _MOST_IDLE_PIVOTS else min(gains)
        step, leaving = min(
            (row.get(_CONSTANT, ZERO) / -row[entering], at)
            for at, row in basic.items()
            if row.get(entering, ZERO) < 0
        )
        idle = 0 if step else idle + 1
        old = basic.pop(leaving) | {leaving: -ONE}
        factor = -1 / old.pop(entering)
        new = {at: factor * term for at, term in old.items()}
        _substitute([score, *basic.values()], entering, new, pay)
        basic[entering] = new


def _substitute(rows: Iterable[Expression], variable: int, value: Expression, pay: Pay) -> None:
    for row in rows:
        if variable in row:
            _add(row, value, row.pop(variable), pay)
