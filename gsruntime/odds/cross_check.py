"""Tests exact odds against an estimate of the same question, to catch a fault in a solver.

The exact odds give each event a least and a greatest chance. The events are each outcome, each
"this number or less", failing, and the condition. The plays contradict the odds if some event came
far more often than its greatest chance allows, or far less often than its least. By Chernoff's
bound, a frequency f in n plays has a chance of at most exp(-n * D(f, p)), where D is the relative
entropy. So correct odds are contradicted less than once in a million million times.

Odds ignore some limits, and overflow in values that cannot reach the result. A play that was cut
short by one of those might have ended in any way, so it counts in favour of the exact odds.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gsruntime.odds.distribution import Distribution
from gsruntime.values.convert import parse_integer
from gsruntime.values.errors import Problem
from gsruntime.values.text import counted, quoted

_FALSE_ALARM = 1e-12
# Chances are compared as floats, which may be rounded by this much.
_ROUNDING = 1e-9


class _Event(NamedTuple):
    """`chance` is from the exact odds, and `frequency` is the share of `plays` plays."""

    name: str
    chance: float
    frequency: float
    plays: int


def contradiction(exact: Distribution, estimate: Distribution) -> str | None:
    """A sentence that says how the plays contradict the exact odds, or None if they do not."""
    open_chance, open_frequency = _open_share(exact), _open_share(estimate)
    events = list(_events(exact, estimate))
    threshold = math.log(2 * len(events) / _FALSE_ALARM)
    for name, chance, frequency, plays in events:
        surprise = max(
            _excess(frequency, chance + open_chance),
            _excess(1 - frequency - open_frequency, 1 - chance),
        )
        if plays * surprise > threshold:
            seen = f"{frequency:.2%} of {counted(plays, 'play')}"
            return f"The solver gives {name} a chance of {chance:.2%}, but it came in {seen}."
    return None


def _is_cut_short(problem: Problem) -> bool:
    return problem.kind == "limit" or "is too large for" in problem.message


def _open_share(odds: Distribution) -> float:
    """The share of the paths that might have ended in any way."""
    cut_short = sum(chance for problem, chance in odds.errors if _is_cut_short(problem))
    return float(odds.unresolved + cut_short)


def _failing_share(odds: Distribution) -> float:
    return float(sum(chance for problem, chance in odds.errors if not _is_cut_short(problem)))


def _events(exact: Distribution, estimate: Distribution) -> Iterator[_Event]:
    plays = estimate.samples or 0
    yield _Event("failing", _failing_share(exact), _failing_share(estimate), plays)
    if exact.given_chance is not None and estimate.given_chance:
        all_plays = round(plays * estimate.resolved / estimate.given_chance)
        shares = float(exact.given_chance), float(estimate.given_chance)
        yield _Event("the condition", *shares, all_plays)
    chances, frequencies = _by_outcome(exact), _by_outcome(estimate)
    outcomes = list(chances | frequencies)
    for each in outcomes:
        yield _Event(quoted(str(each)), chances[each], frequencies[each], plays)
    chance = frequency = 0.0
    for number in sorted(each for each in outcomes if not isinstance(each, str)):
        chance, frequency = chance + chances[number], frequency + frequencies[number]
        yield _Event(f"{number} or less", chance, frequency, plays)


def _by_outcome(odds: Distribution) -> defaultdict[str | float, float]:
    """Texts that spell whole numbers count as numbers, as one side may have read them so."""
    shares: defaultdict[str | float, float] = defaultdict(float)
    for value, text, chance in odds.outcomes:
        number = value if type(value) in (int, float) else parse_integer(text)
        shares[text if number is None else number] += float(chance)
    return shares


def _excess(frequency: float, chance: float) -> float:
    """The relative entropy of a frequency that is above the chance, or 0 if it is not above."""
    frequency, chance = min(frequency, 1), max(chance, 0) + _ROUNDING
    if frequency <= chance:
        return 0
    rest = 1 - frequency
    others = rest * math.log(rest / (1 - chance)) if rest else 0
    return frequency * math.log(frequency / chance) + others
