"""The questions of the Odds panel, which run in a worker.

1. The exact odds have a brief try, so an easy question is answered without any plays.
2. Otherwise the script is played a few times, and then more and more often. Each is an answer.
3. Then the exact odds have their usual tries, as in `gsr odds`.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from gsruntime import Constant, Distribution, InputError, ScriptError
from gsruntime.studio.snapshot import Snapshot

# Processor seconds for the brief try, for an estimate that a larger may follow, and for the lines.
_BRIEF, _ESTIMATING, _FOR_LINES = 0.12, 1.0, 1.0
_FIRST_PLAYS, _MORE_PLAYS = 40, (1000, 6000)
# With more series than this, a chart of each way to answer the prompts cannot be read.
_MOST_SERIES = 8


class Question(NamedTuple):
    """`choose` is "each", "default" or "random", or None to pick what suits the script."""

    of: str | None = None
    given: str | None = None
    choose: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        """As arguments of `Runtime.odds_series`."""
        return self._asdict() | {"choose": None if self.choose == "each" else self.choose}


class Answer(NamedTuple):
    """`question` says how the prompts were answered. A better answer follows unless `is_final`."""

    question: Question
    series: list[Distribution]
    is_final: bool


class _OutOfTimeError(Exception):
    pass


def _stop_after(seconds: float) -> Callable[[float], None]:
    deadline = time.process_time() + seconds

    def progress(_: float) -> None:
        if time.process_time() > deadline:
            raise _OutOfTimeError

    return progress


def odds(
    snapshot: Snapshot, question: Question, was_slow: bool
) -> Iterator[tuple[Constant, ...] | Answer]:
    """Yields the constants as the script declares them, and then better and better answers.

    `was_slow` skips the brief try, for a question like one that needed an estimate.
    """
    runtime, script, caller = snapshot.game()
    checker = snapshot.checker()
    yield checker.balance.constants(script)
    ask = partial(runtime.odds_series, script, caller, settings=snapshot.settings)
    if question.of is None and not checker.usage(script).returns_value:
        yield Answer(question, [], True)
        return

    def first(asked: Question) -> list[Distribution]:
        if not was_slow:
            # A question that is too big raises ScriptError. A real error comes again in the plays.
            with suppress(_OutOfTimeError, ScriptError):
                return ask(**asked.options, progress=_stop_after(_BRIEF))
        return ask(**asked.options, sample=_FIRST_PLAYS)

    series, started = None, time.process_time()
    if question.choose is None:
        with suppress(InputError):
            series = first(question)
        if series is None or len(series) > _MOST_SERIES:
            series, question = None, question._replace(choose="default")
        elif any(each.answers for each in series):
            question = question._replace(choose="each")
    series = series or first(question)
    is_exact = all(each.samples is None for each in series)
    yield Answer(question, series, is_exact)
    if is_exact:
        return
    for plays in _MORE_PLAYS:
        if time.process_time() - started > _ESTIMATING:
            break
        started = time.process_time()
        yield Answer(question, ask(**question.options, sample=plays), False)
    yield Answer(question, ask(**question.options, fallback=True), True)


def line_chances(snapshot: Snapshot, question: Question) -> Iterator[dict[int, float]]:
    """Yields the exact chance that each line of the script runs, if that is quick to find."""
    runtime, script, caller = snapshot.game()
    with suppress(_OutOfTimeError, ScriptError, InputError):
        found, *others = runtime.line_odds(
            script,
            caller,
            settings=snapshot.settings,
            choose=question.options["choose"],
            progress=_stop_after(_FOR_LINES),
        )
        name = runtime.source(script).name
        if not others:
            own = (x for x in found.lines if x.source.name == name and not x.in_odds)
            yield {x.line: float(x.chance) for x in own}
