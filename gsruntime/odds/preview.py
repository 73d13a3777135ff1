"""Shows an estimate first, and then goes on trying for the exact odds.

Each question has a brief exact try, so an easy one is answered without any plays. If that try does
not end, the remaining questions are estimated, and the caller sees the estimate as it grows. Then
they have the usual tries, and last the same for longer. An answer that comes of those is tested
against the plays before it replaces their estimate. Ctrl-C during those tries keeps the estimate.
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
from gsruntime.odds.query import Query
from gsruntime.values.errors import GSError, InputError

# It is given the series so far, and whether the estimate is finished.
Preview = Callable[[list[Distribution], bool], object]

# The patience of the first try, and how many times the usual patience the last tries have.
_BRIEF, _LONG = 0.08, 10
_SECONDS_TO_FIRST_PREVIEW, _SECONDS_BETWEEN_PREVIEWS = 0.3, 0.5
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
        self._earlier, self._next_preview = found, time.monotonic() + _SECONDS_TO_FIRST_PREVIEW
        try:
            estimates = self._estimated(questions, why)
        except (TooBig, InputError, RecursionError):
            # Plays can be refused where exact odds are not, as when none reaches a rare prompt.
            self._has_failed, self._next_preview = True, float("inf")
            return found + self._series(questions)
        if any(each.interrupted for each in estimates):
            return found + estimates
        # A question that is asked twice has two equal runs of series.
        each_has = {x: [y for y in estimates if y.question == x] for x in questions}
        series = [each_has[x][: len(each_has[x]) // questions.count(x)] for x in questions]
        with suppress(KeyboardInterrupt):
            for at, question in enumerate(questions):
                self.preview([*found, *chain(*series)], True)
                if isinstance(solved := self._patiently(question), str):
                    for each in estimates:
                        each.why = each.why and each.why.replace(_UNFINISHED, solved)
                    break
                self._cross_check(solved, estimates)
                series[at] = solved
        return [*found, *chain(*series)]

    def _while_playing(self, series_so_far: Callable[[], list[Distribution]]) -> None:
        if (started := time.monotonic()) < self._next_preview:
            return
        self.preview([*self._earlier, *series_so_far()], False)
        # A chart of very many outcomes is slow to make, and must not crowd out the plays.
        now = time.monotonic()
        self._next_preview = now + max(_SECONDS_BETWEEN_PREVIEWS, 5 * (now - started))

    def _patiently(self, question: str | None) -> list[Distribution] | str:
        """The question's series, or why there is none."""
        program, patience = self._program(question), self.method.patience
        solved = self._solved_somehow(program, question, patience)
        if isinstance(solved, str) and self._was_too_slow:
            return self._solved_somehow(program, question, _LONG * patience)
        return solved

    def _cross_check(self, solved: list[Distribution], estimates: list[Distribution]) -> None:
        # The clock or the host's functions may have given the plays other values than the solver.
        if self.world.has_unsteady_reads or self._program(solved[0].question).calls_the_host():
            return
        played = {(each.question, self._choices[each]): each for each in estimates}
        for exact in solved:
            estimate = played.get((exact.question, self._choices[exact]))
            if estimate and (problem := contradiction(exact, estimate)):
                raise GSError(
                    f"Internal error: the exact odds and the plays disagree. {problem} Please"
                    " report this with the script. --margin 0.5% gives the estimate alone."
                )
