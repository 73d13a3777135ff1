"""Plays numbered plays in Python, and gives each result as a number, which is called its score."""

import math
from array import array
from collections.abc import Sequence

from gsruntime.odds.context import UNCHANGED
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.result_expression import UNMET
from gsruntime.values.convert import parse_integer, show
from gsruntime.values.errors import Fault, InputError, Problem
from gsruntime.values.kinds import Value
from gsruntime.values.play_stream import PlayStream
from gsruntime.values.text import printable, quoted


class FailedPlay(Exception):
    """The play with this number failed."""

    def __init__(self, play: int, problem: Problem) -> None:
        super().__init__(play, problem)
        self.play, self.problem = play, problem


def score_of(result: Value) -> float:
    """Text that spells a whole number counts as one. If the condition was false, it is NaN."""
    if type(result) is str and result == UNMET:
        return math.nan
    number = parse_integer(result) if type(result) is str else result
    if not isinstance(number, int | float):
        given = quoted(show(result))
        hint = "Use --of to name a number or a condition, such as 'hp > 0'."
        message = f"A study needs a number, and a play gave {given}. {hint}"
        raise InputError(printable(message), code="not a number")
    return float(number)


class Scorer(Sampler):
    def roll(self, low: int, high: int) -> int:
        self.pay(1)
        return low + self._stream.below(high - low + 1)

    def _drawn(self, low: int, high: int) -> int:
        return low + self._stream.below(high - low + 1)

    def scores(self, inputs: Sequence[Value], first: int, plays: int) -> bytes:
        """A double for each play from the one numbered `first`. Raises FailedPlay."""
        found = array("d")
        for play in range(first, first + plays):
            self._stream = PlayStream(play)
            self.world.overlay, self.steps.cell_contents = UNCHANGED, self.limits.steps
            try:
                found.append(score_of(self.compiled.run(self, inputs)[0]))
            except (Fault, RecursionError) as error:
                raise FailedPlay(play, self.compiled.unit.problem(error)) from None
        return found.tobytes()
