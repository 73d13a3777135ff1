"""Gives up early on exact odds that would be refused in the end, so that an estimate can start.

Having many states proves little, since a pool of dice has many too. A battle differs in that each
state still has far to go, about as far as one whole play. So after a moment we measure the steps of
a few plays. We give up if the states are many, are still growing, and their number times those
steps is far past the budget. We also give up after a few seconds of processor time. A wrong guess
means an estimate where exact odds were possible, and never a wrong number.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

from gsruntime.odds.budget import Budget


class _Terms(NamedTuple):
    """When to give up, at a patience of 1. The forecast must be `budgets_forecast` times the
    budget, because states merge and end on the way.
    """

    least_seconds: float
    most_seconds: float
    budgets_forecast: float


# Odds within a bound are the last try, so they are given up less readily.
_EXACT, _WITHIN = _Terms(0.6, 5, 2), _Terms(0.3, 8, 3)
_MANY_STATES = 5_000
# Short plays are soon estimated, so there is time to see whether a burst of states passes.
_LONG_PLAY, _SECONDS_IF_SHORT = 4_000, 2.5


class TooSlow(Exception):
    """The odds were given up early. It is not a `TooBig`, which would start another solver."""


def stop_early(
    budget: Budget,
    patience: float,
    play_steps: Callable[[], int],
    most_seconds: float | None = None,
) -> None:
    """Makes the budget raise TooSlow once a refusal looks certain.

    `play_steps` gives the steps of a typical play. It may be slow the first time that it is called.
    `most_seconds` replaces the usual limit on time, and is also multiplied by the patience.
    """
    terms, started = _WITHIN if budget.within else _EXACT, time.thread_time()
    states = 0

    def check() -> None:
        nonlocal states
        has_grown, states = budget.peak_states > states, budget.peak_states
        seconds = (time.thread_time() - started) / patience
        if seconds > (most_seconds or terms.most_seconds):
            raise TooSlow
        if seconds > terms.least_seconds and has_grown and states > _MANY_STATES:
            most, length = terms.budgets_forecast * budget.most_steps * patience, play_steps()
            if states * length > most and (length > _LONG_PLAY or seconds > _SECONDS_IF_SHORT):
                raise TooSlow

    budget.on_check = check
