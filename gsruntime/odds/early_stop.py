"""Gives up early on odds that would be refused in the end, so that an estimate can start.

Growth alone proves little, since a pool of dice has many states too. What tells a battle from a
pool is how far those states still have to go: each needs about the steps of one play. So once the
solver has had a moment, a few plays are timed in steps. If the states are many, are still growing,
and times that length are far past the budget, the refusal is foreseen. Whatever is not foreseen
still has only a few seconds of the processor. A wrong guess costs exactness, never correctness.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

from gsruntime.odds.budget import Budget


class _Terms(NamedTuple):
    """At a patience of 1. States merge and end on the way, so a forecast is too high."""

    least_seconds: float
    most_seconds: float
    budgets_forecast: float


# Odds within a bound are the last try, so they are given up less readily.
_EXACT, _WITHIN = _Terms(0.6, 5, 2), _Terms(0.3, 8, 3)
_MANY_STATES = 5_000
# Short plays are soon estimated, so there is time to see whether a burst of states passes.
_LONG_PLAY, _SECONDS_IF_SHORT = 4_000, 2.5


class TooSlow(Exception):
    """It is not a `TooBig`, which would only make the analysis try its other solver."""


class EarlyStop:
    """Watches a budget. `play_steps` gives the length of a usual play, and may be slow once."""

    def __init__(self, budget: Budget, patience: float, play_steps: Callable[[], int]) -> None:
        self.budget, self.patience, self.play_steps = budget, patience, play_steps
        self._terms = _WITHIN if budget.within else _EXACT
        self._started, self._states = time.thread_time(), 0
        self._check_room, self._out_of_steps = budget.check_room, budget.out_of_steps
        self._has_grown = False

    def watch(self) -> None:
        vars(self.budget).update(check_room=self._note_states, out_of_steps=self._look)

    def _note_states(self, states: int) -> None:
        self._check_room(states)
        if (held := self.budget.held_states + states) > self._states:
            self._states, self._has_grown = held, True

    def _look(self) -> None:
        self._out_of_steps()
        seconds = (time.thread_time() - self._started) / self.patience
        if seconds > self._terms.most_seconds:
            raise TooSlow
        if seconds > self._terms.least_seconds and self._has_grown and self._states > _MANY_STATES:
            most = self._terms.budgets_forecast * self.budget.most_steps * self.patience
            length = self.play_steps()
            if self._states * length > most and (
                length > _LONG_PLAY or seconds > _SECONDS_IF_SHORT
            ):
                raise TooSlow
        self._has_grown = False
