"""What a study asks, the variants of which it asks it, and the error for a play that fails."""

import shlex
from collections.abc import Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from gsruntime.language.loading.finder import Script
from gsruntime.odds.answer_plans import Answers
from gsruntime.values.errors import Problem, ScriptError
from gsruntime.values.text import printable
from gsruntime.world.confinement import Confinement

if TYPE_CHECKING:
    from gsruntime.best.query import Players

_NO_SETTINGS: Mapping[str, object] = MappingProxyType({})


class Question(NamedTuple):
    """The fields are the options of `Runtime.odds` and `Runtime.best` that have these names.

    If `max` or `min` names anyone, a cell is the value of best play.
    """

    script: Script
    answers: Answers = Answers((), {})
    of: str | None = None
    given: str | None = None
    variables: Mapping[str, object] | None = None
    settings: Mapping[str, object] | None = None
    max: "Players" = ()
    min: "Players" = ()
    hidden: str | Sequence[str] = ()
    all_knowing: bool = False
    never: float | Fraction | None = None
    confinement: Confinement | None = None


class Variant(NamedTuple):
    """Settings that are added to the question's, and perhaps a script in place of its own."""

    settings: Mapping[str, object] = _NO_SETTINGS
    script: Script | None = None


class PlayFailed(ScriptError):
    """A play of a study failed. `settings` are those of its cell.

    A run with those settings, this `seed` and these `answers` fails in the same way. The seed is
    None if the exact odds show a failure, or random answers led to one, that no seed was found for.
    """

    def __init__(
        self,
        problem: Problem,
        script: str,
        settings: Mapping[str, str],
        seed: int | None,
        answers: Sequence[str] = (),
    ) -> None:
        super().__init__(problem)
        self.args = problem, script, settings, seed, answers
        self.script, self.settings, self.seed, self.answers = script, settings, seed, answers

    def __str__(self) -> str:
        settings = [f"{name}={text}" for name, text in self.settings.items()]
        cell = f" in the cell {', '.join(settings)}" if settings else ""
        words = ["gsr", "run", self.script]
        words += [word for each in settings for word in ("--set", each)]
        words += [word for each in self.answers for word in ("--answer", each)]
        replay = f"Replay it with: {shlex.join(words)} --seed {self.seed}"
        ending = "It is too rare for a seed to be found." if self.seed is None else replay
        return f"{super().__str__()}\n" + printable(f"A play failed{cell}. {ending}")
