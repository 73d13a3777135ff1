"""Plays the variants of one family: natively where that is possible, and otherwise in Python.

Python always plays a variant as `--set` would load it. So a play that the module hands back has the
result, or the error, that a real run has.
"""

import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from gsruntime.balance.families import Family, derived_constants
from gsruntime.balance.figures import BATCH, Batches
from gsruntime.balance.question import PlayFailed
from gsruntime.language.builtins.question import Question
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.answer_plans import AnswerPlan, Answers, Option
from gsruntime.odds.context import OddsContext, Reader
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.estimate.scores import FailedPlay, Scorer
from gsruntime.odds.native.player import Unavailable
from gsruntime.odds.native.scorer import NativeScorer
from gsruntime.odds.native.threads import InPython, directly
from gsruntime.odds.program import Program
from gsruntime.values.errors import InputError, Problem
from gsruntime.values.play_stream import seed_of_play
from gsruntime.values.text import listed, printable

# The search for a failing play that a run can repeat stops after so many steps.
_STEPS_OF_SEARCH = 20_000_000
_TRIAL_PLAYS, _TRIAL_STEPS = 200, 200_000


class Job(NamedTuple):
    """Some batches of one variant. `first` is the number of their first play."""

    member: int
    first: int
    batches: int


class OneAnswerPlan(AnswerPlan):
    """A cell has one mean, so a prompt that would start several series is refused."""

    def _series_option(self, run: OddsContext, question: Question) -> Option:
        if len(question.results) == 1 and question.together != "first":
            return question.results[0]
        line = f" at {run.site.source.name}:{run.site.line}" if run.site else ""
        how = "--choose default, --choose random, --always, --answer, or --max for best play"
        raise InputError(printable(f"{question.to} is asked{line}. Say how to answer, with {how}."))


def analysis_of(program: Program, world: Reader) -> Analysis:
    loaded, limits = program.loaded, world.limits
    budget = limits.analysis_steps, limits.analysis_states
    return Analysis(world, loaded.constants, loaded.odds_plans, *budget)


def scorer_of(program: Program, world: Reader, answers: Answers) -> Scorer:
    scorer = Scorer(analysis_of(program, world), program.compiled(), 0)
    OneAnswerPlan(answers, ()).attach(scorer)
    return scorer


def unused_answers(programs: Iterable[Program], world: Reader, answers: Answers) -> str | None:
    """A note on answers that no prompt takes in some trial plays, as when one is misspelt."""
    plan, unused = OneAnswerPlan(answers, ()), []
    for program in programs:
        sampler = Sampler(analysis_of(program, world), program.compiled(), 0)
        plan.attach(sampler)
        sampler.play(program.inputs, _TRIAL_PLAYS, _TRIAL_STEPS, random.Random(0))
        left = plan.unused()
        unused = [f"--answer {x}" for x in left.answers]
        unused += (
            f"--always {name}={','.join(options)}"
            for name, options in answers.always.items()
            if left.has_all(name, options)
        )
        if not unused:
            break
    return printable(f"In trial plays, no prompt took {listed(unused)}.") if unused else None


class FamilyPlayer:
    """Several threads may call `play` at once, if its `in_python` always uses the same one."""

    def __init__(self, family: Family, world: Reader, answers: Answers, threads: int = 1) -> None:
        self.family, self._world, self._answers = family, world, answers
        self._places = {member: at for at, member in enumerate(family.members)}
        self._scorers: dict[int, tuple[Scorer, Program]] = {}
        program = family.program()
        values = [family.values(program, member) for member in family.members]
        self._native: NativeScorer | None = None
        self.threads = 1
        # Compiling is not paid for in steps, so a player's question may not start it.
        if world.limits.analysis_steps > world.limits.odds_steps:
            with suppress(Unavailable):
                scorer = scorer_of(program, world, answers)
                derived = derived_constants(program.loaded.program)
                self._native = NativeScorer(scorer, program, values, derived)
                self.threads = self._native.add_instances(threads)

    def close(self) -> None:
        if self._native:
            self._native.close()

    def play(self, job: Job, in_python: InPython = directly) -> Batches:
        """Raises PlayFailed for the first play that fails."""
        plays, left_to_python = job.batches * BATCH, 0

        def python(first: int, count: int) -> bytes:
            nonlocal left_to_python
            left_to_python += count
            return self._in_python(job.member, first, count)

        if self._native:
            place = self._places[job.member]
            scores = self._native.scores(place, job.first, plays, python, in_python)
        else:
            scores = in_python(partial(python, job.first, plays))
        return Batches.of(scores, left_to_python)

    def _in_python(self, member: int, first: int, plays: int) -> bytes:
        if member not in self._scorers:
            program = self.family.load(self.family.members[member], ())
            self._scorers[member] = scorer_of(program, self._world, self._answers), program
        scorer, program = self._scorers[member]
        try:
            return scorer.scores(program.inputs, first, plays)
        except FailedPlay as failed:
            raise failure(
                program, self._world, self._answers, failed.play, failed.problem
            ) from None


class _Replayer(Scorer):
    """Plays as a real run would: a random answer does not use up the play's rolls."""

    def replay(self, program: Program, play: int) -> None:
        self.given: list[str] = []
        self._chooser: random.Random | None = None
        self._choices = random.Random(play)
        self.scores(program.inputs, play, 1)

    def roll(self, low: int, high: int) -> int:
        return self._chooser.randint(low, high) if self._chooser else super().roll(low, high)

    def ask(self, question: Question) -> object:
        self._chooser = self._choices
        try:
            answer = super().ask(question)
        finally:
            self._chooser = None
        self.given += [str(answer)] if question.kind != "wait" else []
        return answer


def failure(
    program: Program, world: Reader, answers: Answers, first: int, problem: Problem
) -> PlayFailed:
    """The error for a variant that can fail, with the first such play from the number `first`."""
    request = program.loaded.request
    source, settings = request.source, dict(request.settings)
    replayer = _Replayer(analysis_of(program, world), program.compiled(), 0)
    plan = replayer.answer = OneAnswerPlan(answers, ())
    play, steps = first, 0
    while steps < _STEPS_OF_SEARCH:
        try:
            replayer.replay(program, play)
        except FailedPlay as failed:
            plan.check_answers_were_used()
            given: Sequence[str] = replayer.given
            return PlayFailed(failed.problem, source.name, settings, seed_of_play(play), given)
        play, steps = play + 1, steps + 100 + world.limits.steps - replayer.steps.cell_contents
    return PlayFailed(problem, source.name, settings, None)
