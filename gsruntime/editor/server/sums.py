"""The mean and range of a sum of plain dice, which need no solver however many there are."""

import re
from fractions import Fraction
from typing import NamedTuple

from gsruntime.values.dice.notation import LONGEST_CACHED, parse_notation
from gsruntime.values.dice.rolling import as_plain
from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits

# The GS that means the same when it is read as dice notation.
_TERM = "[0-9]+(?:[dD][0-9]+)?"
_ROLL = re.compile(rf'({_TERM}(?: *[-+] *{_TERM})*)|gsRoll\( *"([^"\\]*)" *\)')


class Sum(NamedTuple):
    """There is no formula here for the `mean` when some dice are dropped."""

    mean: Fraction | None
    low: int
    high: int

    def __str__(self) -> str:
        span = f"{self.low:,} to {self.high:,}"
        if self.mean is None:
            return f"Range {span}."
        whole, half = divmod(int(2 * abs(self.mean)), 2)
        return f"Mean {'-' * (self.mean < 0)}{whole:,}{'.5' * half}, range {span}."


def plain_sum(code: str) -> Sum | None:
    """None unless this GS only adds numbers and dice, or gives such a sum to gsRoll."""
    if len(code) > LONGEST_CACHED or not (found := _ROLL.fullmatch(code)):
        return None
    try:
        plain = as_plain(parse_notation(found[1] or found[2], Limits()).root)
    except Fault:
        return None
    if plain is None:
        return None
    _, low, rolls = plain
    high, drops = low, False
    for sign, number, lowest, highest, window in rolls:
        kept = len(range(number)[window or slice(None)])
        ends = sign * kept * lowest, sign * kept * highest
        low, high, drops = low + min(ends), high + max(ends), drops or kept < number
    return Sum(None if drops else Fraction(low + high, 2), low, high)
