"""The table of any function that rolls, by calling it for every way that its rolls can fall.

A call is given the first few results, and is stopped when it asks for one more; it is then made
again for each value of that one. Fewest rolls go first, so what is left of an endless roll shrinks.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import lcm

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.context import OddsContext
from gsruntime.odds.tables import State, Table, box, failure, summed
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Value


class _NextRoll(Exception):
    pass


def enumerated(
    run: OddsContext, budget: Budget, call: Callable[[], Iterable[Value]], whole_up_to: float = 256
) -> Table:
    """With more than `whole_up_to` ways, a tail that is under the tolerance is left unresolved."""
    found: dict[bool, list[tuple[State, int]]] = {True: [], False: []}
    starts: list[tuple[tuple[int, ...], int]] = [((), 1)]
    unfinished, given = Fraction(1), list[int]()

    def choose(low: int, high: int) -> int:
        if not given:
            raise _NextRoll(range(low, high + 1), high - low + 1)
        return given.pop()

    run.choose = choose
    for rolls, ways in starts:
        if len(starts) > whole_up_to and unfinished < budget.tolerance:
            break
        budget.pay(costs.REPLAY + costs.REPLAYED_ROLL * len(rolls))
        given[:] = reversed(rolls)
        try:
            found[True].append((tuple(map(box, call())), ways))
        except Fault as fault:
            found[False].append((failure(fault.at(None)), ways))
        except _NextRoll as wanted:
            faces, count = wanted.args
            budget.check_room(len(starts) + count)
            budget.pay(count)
            starts.extend(((*rolls, face), ways * count) for face in faces)
            continue
        unfinished -= Fraction(1, ways)
    total = lcm(*{ways for each in found.values() for _, ways in each})
    outcomes, ends = (summed((key, total // ways) for key, ways in each) for each in found.values())
    return Table(outcomes, total, ends)
