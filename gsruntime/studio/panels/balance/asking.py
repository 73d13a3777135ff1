"""The questions of the Balance panel, which run in a worker.

A study is first estimated from a few plays, and then from more, and then as `gsr balance` does by
default. Each answer comes with the words of the command that gives the very same figures.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from gsruntime import InputError, Matchups, Study
from gsruntime.studio.answering import progress_reporter
from gsruntime.studio.panels.balance.roster import Roster, find_roster
from gsruntime.studio.panels.balance.saved import copy_saved, runtime_for_both
from gsruntime.studio.panels.balance.shown import shown
from gsruntime.studio.snapshot import Snapshot

# With one seed, the figures move only when the game does.
_SEED = 1
_ROUGH_PLAYS = (128, 2048)
EVEN_ENOUGH = 0.015


class Question(NamedTuple):
    """`study` names a command of `gsr balance`, and the other fields are its options.

    For a comparison, `settings` belong to the version after the edit. An empty `aim` means even.
    """

    study: str
    each: Mapping[str, str]
    settings: Mapping[str, Any]
    of: str | None = None
    choose: str | None = None
    vary: tuple[str, ...] = ()
    aim: str = ""

    @property
    def plays_itself(self) -> bool:
        return len(self.each) == 2 and len({*self.each.values()}) == 1


class Answer(NamedTuple):
    """`shown` is what `tables.js` draws. A closer answer follows unless `is_final`."""

    question: Question
    study: Study
    words: list[str]
    shown: dict[str, Any]
    is_final: bool


def roster(snapshot: Snapshot) -> Iterator[Roster]:
    runtime, script, _ = snapshot.game()
    yield find_roster(runtime, script)


def answers(snapshot: Snapshot, question: Question) -> Iterator[Answer | float]:
    """Yields better and better answers, and between them the share of the work that is done.

    A comparison yields nothing if nothing has been edited. Prompts get their default answers,
    unless the question says otherwise.
    """
    try:
        yield from _answers(snapshot, question)
    except InputError:
        # A study refuses a prompt that it cannot answer. Any other refusal simply comes again.
        if question.choose:
            raise
        yield from _answers(snapshot, question._replace(choose="default"))


def _answers(snapshot: Snapshot, question: Question) -> Iterator[Answer | float]:
    runtime, script, caller = snapshot.game()
    if not (question.of or runtime.usage(script).returns_value):
        raise InputError("This script returns nothing. Return who wins, or fill in “Measure”.")
    words = ["balance", question.study, script.name]
    options: dict[str, Any] = {"each": question.each, "seed": _SEED}
    words += _repeated("--each", question.each)
    for name, value in ("of", question.of), ("choose", question.choose):
        options[name] = value
        words += (f"--{name}", value) if value else ()
    if question.study == "compare":
        before = copy_saved(snapshot)
        if not (before or question.settings):
            return
        runtime = runtime_for_both(snapshot)
        options |= {"before": before, "after": question.settings or None}
        words += ("--before", str(before)) if before else ()
        words += _repeated("--after", question.settings)
    else:
        options["settings"] = question.settings
        words += _repeated("--set", question.settings)
    if question.study == "tune":
        if question.aim:
            options["aim"] = _read_aim(question.aim)
        else:
            before_tuning = runtime.balance.matchups(script, caller, **options)
            if before_tuning.method.interrupted:
                raise KeyboardInterrupt
            options["aim"] = _even_aim(before_tuning, question)
        words += "--aim", str(options["aim"])
    if question.vary:
        options["vary"] = question.vary
        words += (word for pattern in question.vary for word in ("--vary", pattern))
    words += "--seed", str(_SEED)
    ask = getattr(runtime.balance, question.study)
    for plays in (*(() if question.study == "tune" else _ROUGH_PLAYS), None):
        study = ask(script, caller, sample=plays, progress=progress_reporter(), **options)
        if study.method.interrupted:
            raise KeyboardInterrupt
        sample = ["--sample", str(plays)] if plays else []
        yield Answer(question, study, words + sample, shown(study), plays is None)


def _repeated(option: str, values: Mapping[str, Any]) -> list[str]:
    return [word for name, value in values.items() for word in (option, f"{name}={value}")]


def _even_aim(study: Matchups, question: Question) -> float:
    """The mean that every row would have in a fair game.

    When a table plays itself and one side strikes first, equal units all win more than half of
    their games on that side. Aiming at a half would then distort the numbers and still fail.
    Heroes who face a table of monsters keep their mean too, so the game stays as hard as it was.
    """
    mean = sum(rank.mean for rank in study.ranking) / len(study.ranking)
    if not study.is_chance:
        return float(f"{mean:.3g}")
    return round(mean, 2) if len(question.each) == 2 and abs(mean - 0.5) > EVEN_ENOUGH else 0.5


def _read_aim(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(f"The aim is a number, such as 50% or 12, unlike {text!r}.") from None
