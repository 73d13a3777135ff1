"""Shows an estimate first, and then goes on trying for the exact odds.

1. Each question has a brief exact try, so an easy one is answered without any plays.
2. If that try does not end, the remaining questions are played for a second or two. The caller
   sees this estimate as it grows.
3. Each question has the usual tries. An answer is tested against the plays, and then replaces them.
4. If the tries fail and the estimate is still rough, it is made again with its whole budget.
5. If a try was given up only for being slow, the tries are repeated with more patience.

From step 3 on, Ctrl-C keeps the latest estimate.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from gsruntime.odds.budget import TooBig
from gsruntime.odds.cross_check import contradiction
from gsruntime.odds.distribution import Distribution
from gsruntime.odds.early_stop import TooSlow
from gsruntime.odds.program import Program
from gsruntime.odds.query import FALLBACK_MARGIN, Query
from gsruntime.values.errors import GSError, InputError

# It is given the series so far, and whether the estimate is finished.
Preview = Callable[[list[Distribution], bool], object]

# The patience of the first try, and how many times the usual patience the last tries have.
_BRIEF, _LONG = 0.06, 10
_SECONDS_TO_FIRST_PREVIEW, _SECONDS_BETWEEN_PREVIEWS = 0.3, 0.5
# The first estimate stops after about two seconds, since the exact odds may be only a moment away.
_FIRST_STEPS = 20_000_000
_UNFINISHED = "The exact odds were not finished."


class PreviewQuery(Query):
    """A query with `fallback`, whose estimate is passed to `preview` before the slow tries."""

    def __init__(self, preview: Preview, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.preview, self._next_preview = preview, float("inf")
        # The series of the questions that the brief try solved.
        self._earlier: Sequence[Distribution] = ()
        # Whether the early estimate was refused, so that the tries go in their usual order.
        self._has_failed = False

    def _first_try(self, program: Program, question: str | None) -> list[Distribution] | str:
        method = self.method
        # A player's budget has no share for a brief try.
        if self._has_failed or self._is_divided or not (method.fallback and method.patience):
            return super()._first_try(program, question)
        with suppress(TooBig, TooSlow):
            return self._solved(program, question, method.within, min(_BRIEF, method.patience))
        return _UNFINISHED

    def _fallen_back(
        self, found: list[Distribution], questions: list[str | None], why: str
    ) -> list[Distribution]:
        if why != _UNFINISHED:
            return super()._fallen_back(found, questions, why)
        self._earlier, self._most_play_steps = found, _FIRST_STEPS
        self._next_preview = time.monotonic() + _SECONDS_TO_FIRST_PREVIEW
        try:
            estimates = self._estimated(questions, why)
        except (TooBig, InputError, RecursionError):
            # Plays can be refused where exact odds are not, as when none reaches a rare prompt.
            self._has_failed = True
            estimates = []
        self._next_preview, self._most_play_steps = float("inf"), None
        if self._has_failed:
            return found + self._series(questions)
        if any(each.interrupted for each in estimates):
            return found + estimates
        series = _split(estimates, questions)
        with suppress(KeyboardInterrupt):
            self._improve(series, questions)
        return [*found, *chain(*series)]

    def _improve(self, series: list[list[Distribution]], questions: list[str | None]) -> None:
        """Replaces the estimates of each question in `series`, as better answers come."""
        patience, at, is_long_try = self.method.patience, 0, False
        while at < len(questions):
            self.preview([*self._earlier, *chain(*series)], True)
            program = self._program(questions[at])
            solved = self._solved_somehow(program, questions[at], patience)
            if not isinstance(solved, str):
                self._cross_check(program, solved, series[at])
                series[at], at = solved, at + 1
                continue
            rest = [*chain(*series[at:])]
            if not is_long_try and any((each.margin or 1) > FALLBACK_MARGIN for each in rest):
                self.preview([*self._earlier, *chain(*series)], False)
                full = self._estimated(questions[at:], _UNFINISHED)
                if any(each.interrupted for each in full):
                    return
                series[at:], rest = _split(full, questions[at:]), full
            if is_long_try or not self._was_too_slow:
                for each in rest:
                    each.why = each.why and each.why.replace(_UNFINISHED, solved)
                return
            patience, is_long_try = patience * _LONG, True

    def _while_playing(self, series_so_far: Callable[[], list[Distribution]]) -> None:
        if (started := time.monotonic()) < self._next_preview:
            return
        self.preview([*self._earlier, *series_so_far()], False)
        # A chart of very many outcomes is slow to make, and must not crowd out the plays.
        now = time.monotonic()
        self._next_preview = now + max(_SECONDS_BETWEEN_PREVIEWS, 5 * (now - started))

    def _cross_check(
        self, program: Program, solved: list[Distribution], estimates: list[Distribution]
    ) -> None:
        # The clock or the host's functions may have given the plays other values than the solver.
        if self.world.has_unsteady_reads or program.calls_the_host():
            return
        played = {self._choices[each]: each for each in estimates}
        for exact in solved:
            estimate = played.get(self._choices[exact])
            if estimate and (problem := contradiction(exact, estimate)):
                raise GSError(
                    f"Internal error: the exact odds and the plays disagree. {problem} Please"
                    " report this with the script. --margin 0.5% gives the estimate alone."
                )


def _split(found: list[Distribution], questions: list[str | None]) -> list[list[Distribution]]:
    """The series of each question. One that is asked twice has been estimated twice."""
    of_question = {x: [each for each in found if each.question == x] for x in questions}
    return [of_question[x][: len(of_question[x]) // questions.count(x)] for x in questions]
