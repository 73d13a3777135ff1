"""The pick in which each choice has a weight."""

from bisect import bisect_right
from itertools import accumulate

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.controls import TestControls
from gsruntime.values.convert import wrong_type
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import MAX_INTEGER, Map
from gsruntime.values.limits import Meter
from gsruntime.values.text import quoted

group = BuiltinGroup("Weighted chance")


def _checked(meter: Meter, weights: Map) -> dict[str, int]:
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
    since=2,
    table=lambda meter, weights: ("weighted", _checked(meter, weights)),
)
def pick_weighted(run: Context, weights: Map) -> str:
    """A key of a Map of Integers, as likely as its weight. A weight of 0 never comes."""
    table = _checked(run, weights)
    if isinstance(run, TestControls) and run.picks:
        return str(run.fixed_pick([key for key, weight in table.items() if weight]))
    ends = list(accumulate(table.values()))
    return list(table)[bisect_right(ends, run.draw(ends[-1]))]
