"""Finds the odds of a whole script: a distribution for each question and each answer plan.

Each question is first solved alone, since the solver can then drop all that only the other
questions read. If that was slow, the remaining questions are tried together, with a little more
work than the one took.

With `fallback`, a question that is too big for exact odds is tried within a bound. If that fails
too, it and the remaining questions are estimated from the same plays. Under a player's limits, all
these tries share one budget.
"""

import os
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds import costs, result_expression
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.answer_plans import AnswerPlan, Answers, each_answer_plan
from gsruntime.odds.budget import Budget, Progress, TooBig
from gsruntime.odds.context import Reader
from gsruntime.odds.distribution import Distribution
from gsruntime.odds.early_stop import TooSlow, stop_early
from gsruntime.odds.estimate.sampler import Sampler, TrialPlays
from gsruntime.odds.program import Program
from gsruntime.odds.rewrites import with_drawn_answers, with_script_result
from gsruntime.odds.states.accuracy import MOST_UNRESOLVED
from gsruntime.odds.tables import Table
from gsruntime.odds.tallies import Tally, column
from gsruntime.odds.triggers.following import minding_triggers
from gsruntime.values.errors import InputError, ScriptError
from gsruntime.values.kinds import Value, size_of
from gsruntime.values.limits import breach
from gsruntime.values.source import Source

if TYPE_CHECKING:
    from gsruntime.odds.estimate.batches import Estimate

_HINT = (
    "Ask about less with --of, make a number smaller with --set, allow --within 1e-9,"
    " or estimate it with --sample 10000."
)
FALLBACK_WITHIN, FALLBACK_MARGIN = 1e-9, 0.01
# A fallback estimate that is close enough still goes on. In Python it takes this many steps in all
# its series, which is a second or two. Native play goes on to the finest margin.
_FALLBACK_STEPS, _FINEST_MARGIN = 16_000_000, 0.003
# The processor seconds that the exact and bounded tries share, and the least that the second gets.
_SECONDS_FOR_BOTH, _LEAST_SECONDS_WITHIN = 5, 1.5
# How far a rare condition may lower the tolerance: at each try, and in all.
_FINER, _FINEST = 1e-15, 1e-50
# A margin that was asked for may take this many times the budget of a sample.
_MARGIN_BUDGETS = 25
# With fewer steps than this, a question is answered before another program could be made for it.
_WORTH_JOINING = 100_000
_PROBE_PLAYS, _PROBE_STEPS = 10, 100_000
# The trial plays that look for a limit of real runs stop once they have taken this many steps.
_TRIAL_STEPS = 500_000
# How a player's budget is divided.
_EXACT_SHARE, _WITHIN_SHARE, _ESTIMATE_SHARE = 0.5, 0.25, 0.25


class Method(NamedTuple):
    """The options of `Runtime.odds_series` that say how to find the odds."""

    sample: int | None
    margin: float | None
    seed: int | None
    within: float | None
    fallback: bool
    patience: float
    workers: int | None
    progress: Progress | None

    def check(self) -> None:
        check_sample(self.sample, self.margin)
        for name, share in (("margin", self.margin), ("within", self.within)):
            if share is not None and not 0 < share < 1:
                raise InputError(f"{name} must be more than 0 and less than 1, unlike {share}.")
        if not self.patience >= 0:
            raise InputError(f"patience must be 0 or more, unlike {self.patience}.")
        worker_count(self.workers)


def check_sample(sample: int | None, margin: float | None) -> None:
    if sample is not None and sample < 1:
        raise InputError("A sample needs at least one play.")
    if sample and margin is not None:
        raise InputError("Give a sample or a margin, not both.")


def worker_count(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise InputError("workers must be at least 1, or None for every core.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return workers or cores or 1


class _Share:
    """Steps that several analyses spend, one after another."""

    def __init__(self, steps: float) -> None:
        self._left = int(steps)
        self._latest: Budget | None = None

    def left(self) -> int:
        if self._latest:
            self._left, self._latest = self._left - self._latest.charged(), None
        return max(0, self._left)

    def spend_on(self, budget: Budget) -> None:
        self._latest = budget


class Query:
    """One request for odds. `load` compiles the script with a result expression, and gives its
    inputs. `played` rewrites the program to follow a policy of best play.
    """

    def __init__(
        self,
        load: Callable[[Source | None], tuple[LoadedProgram, Sequence[Value]]],
        world: Reader,
        answers: Answers,
        given: str | None,
        method: Method,
        played: Callable[[Program], Program] | None = None,
    ) -> None:
        method.check()
        answers.check()
        self.played = played
        self.load, self.world, self.limits = load, world, world.limits
        self.answers, self.given, self.method = answers, given, method
        self._play_lengths: dict[t.Function, int] = {}
        self._latest_steps = 0
        # If this is set, a fallback estimate stops after this many steps in all its series.
        self._most_play_steps: int | None = None
        # Whether the latest question had a try that was given up before its budget ran out.
        self._was_too_slow = False
        # The options that each series was given. Its label alone does not say at which prompts.
        self._choices = WeakKeyDictionary[Distribution, frozenset[object]]()
        steps = self.limits.analysis_steps
        self._is_divided = method.fallback and steps <= self.limits.odds_steps
        self._exact, self._within = _Share(steps * _EXACT_SHARE), _Share(steps * _WITHIN_SHARE)
        self._play_steps_left = int(costs.PLAY_STEPS_PER_STEP * steps * _ESTIMATE_SHARE)

    def series(self, of: str | Sequence[str] | None) -> list[Distribution]:
        """The distributions for each question in `of`, or for the script's own result."""
        return self._series(list[str | None]([of] if isinstance(of, str) else of or ()) or [None])

    def _series(self, questions: list[str | None]) -> list[Distribution]:
        programs = [self._program(question) for question in questions]
        self.loaded = programs[0].loaded
        found: list[Distribution] = []
        try:
            for at, (question, program) in enumerate(zip(questions, programs, strict=True)):
                if self.method.sample or self.method.margin:
                    return self._estimated(questions, None)
                if isinstance(solved := self._first_try(program, question), str):
                    return self._fallen_back(found, questions[at:], solved)
                found += solved
                if questions[at + 2 :] and (rest := self._solved_together(questions[at + 1 :])):
                    return found + rest
        except RecursionError:
            raise ScriptError(breach(self.limits, "nesting").at(program.main.span)) from None
        except TooBig as too_big:
            name = f"analysis_{too_big.what}"
            problem = too_big.problem(name, getattr(self.limits, name), program.main.span, _HINT)
            raise ScriptError(problem) from None
        return found

    def _program(self, question: str | None) -> Program:
        try:
            loaded, inputs = self.load(result_expression.ending(question, self.given, self.limits))
        except ScriptError:
            # Compile the condition and the question apart, so the error shows what was typed.
            if self.given is not None:
                self.load(Source(self.given, "<given>", entry=True))
                self.load(Source(f"!({self.given})", "<given>", entry=True))
                self.load(result_expression.ending(question, None, self.limits))
            raise
        self.world.script = loaded.request.source.name
        if loaded.program.reads_words:
            self.answers = self.answers._replace(words=())
        program = Program(loaded, loaded.program.main, inputs)
        wants_result = question is None and self.given is not None
        program = program.changed(with_script_result) if wants_result else program
        program = minding_triggers(
            program, self.world, len(self.answers.words), for_best_play=bool(self.played)
        )
        return self.played(program) if self.played else program

    def _analysis(
        self, program: Program, within: float | None = None, share: _Share | None = None
    ) -> Analysis:
        plans, limits = (program.loaded.constants, program.loaded.odds_plans), self.limits
        steps = share.left() if share and self._is_divided else limits.analysis_steps
        budget = steps, limits.analysis_states
        analysis = Analysis(self.world, *plans, *budget, self.method.progress, within=within)
        if self.played or program.follows_triggers:
            # A policy or a trigger looks at the whole state, which these two solvers never hold.
            analysis.schedule.shortcuts_off = frozenset(("network", "health"))
        if share:
            share.spend_on(analysis.budget)
        return analysis

    def _first_try(self, program: Program, question: str | None) -> list[Distribution] | str:
        return self._solved_somehow(program, question, self.method.patience)

    def _fallen_back(
        self, found: list[Distribution], questions: list[str | None], why: str
    ) -> list[Distribution]:
        """All the series, when `found` are solved and the first try at the next question failed."""
        return found + self._estimated(questions, why)

    def _while_playing(self, series_so_far: Callable[[], list[Distribution]]) -> None:
        """Is called after each batch of plays, for a subclass that shows the estimate so far."""

    def _solved_somehow(
        self, program: Program, question: str | None, patience: float
    ) -> list[Distribution] | str:
        """The question's series. With `fallback`, it may return why an estimate is needed."""
        method = self.method
        if not method.fallback:
            return self._solved(program, question, method.within, None)
        why = "The exact odds were not tried."
        bounds = [method.within] if method.within else [None, FALLBACK_WITHIN]
        started, self._was_too_slow = time.thread_time(), False
        for within in bounds if patience else ():
            left = _SECONDS_FOR_BOTH - (time.thread_time() - started) / patience
            seconds = max(left, _LEAST_SECONDS_WITHIN) if within != method.within else None
            try:
                found = self._solved(program, question, within, patience, seconds)
            except (TooBig, TooSlow) as error:
                self._was_too_slow |= isinstance(error, TooSlow)
                why = "There are too many cases for exact odds."
                continue
            for each in found if within != method.within else ():
                # If nothing is unresolved, the lower bounds are the exact chances.
                each.method, each.why = ("within", why) if each.unresolved else ("exact", None)
            return found
        return why

    def _solved(
        self,
        program: Program,
        question: str | None,
        within: float | None,
        patience: float | None,
        seconds: float | None = None,
    ) -> list[Distribution]:
        played = program
        if self.answers.choose == "random":
            program = program.changed(with_drawn_answers)

        def solve(
            answer_plan: AnswerPlan, bound: float | None = within, finer: float = 1
        ) -> Distribution:
            analysis = self._analysis(program, bound, self._within if within else self._exact)
            if patience is not None and not self._is_divided:
                stop_early(analysis.budget, patience, partial(self._play_steps, played), seconds)
            analysis.budget.tolerance *= finer
            answer_plan.attach(analysis)
            found = self._from_table(analysis, program, question)
            self._latest_steps = analysis.budget.spent
            # A rare condition magnifies the unresolved chance, so it may need a finer solve.
            if self.given and within and bound and found.unresolved > within and bound > 1e-30:
                return solve(answer_plan, bound * within / float(found.unresolved) / 2)
            if self.given and not within and found.unresolved > MOST_UNRESOLVED:
                if finer > _FINEST:
                    return solve(answer_plan, None, finer * _FINER)
                found._moments = 0
            found.method = "within" if within else "exact"
            return found

        each = each_answer_plan(self.answers, self.limits.series, solve)
        return [self._labelled(found, answer_plan, question) for answer_plan, found in each]

    def _solved_together(self, questions: list[str | None]) -> list[Distribution] | None:
        """Solves the questions as one. Returns None if that costs more than solving them apart.
        Also returns None if a path fails, since we cannot tell which question failed.
        """
        steps, self._latest_steps = self._latest_steps, 0
        if steps < _WORTH_JOINING or self.method.within or not (program := self._joined(questions)):
            return None
        if self.answers.choose == "random":
            program = program.changed(with_drawn_answers)

        def solve(answer_plan: AnswerPlan) -> Table:
            analysis = self._analysis(program, share=self._exact)
            answer_plan.attach(analysis)
            with analysis.budget.allowance(steps * 3 // 2):
                return analysis.table(program.main, program.inputs)

        try:
            tables = list(each_answer_plan(self.answers, self.limits.series, solve))
        except TooBig:
            return None
        if any(table.ends for _, table in tables):
            return None
        found = []
        for (at, question), (answer_plan, table) in product(enumerate(questions), tables):
            tally = Tally(column(table.values(), at, len(questions)))
            found.append(self._labelled(tally.distribution(True), answer_plan, question))
            found[-1].given_chance = self._given_chance(tally)
        return found

    def _joined(self, questions: list[str | None]) -> Program | None:
        """A program that returns all the answers as a List, or None if one is not an expression."""
        try:
            together = result_expression.joined(questions, self.limits)
            return self._program(together) if together else None
        except ScriptError:
            return None

    def _play_steps(self, program: Program) -> int:
        if program.main not in self._play_lengths:
            answers = self.answers._replace(choose=self.answers.choose or "default")
            sampler = Sampler(self._analysis(program), program.compiled(), 0)
            AnswerPlan(answers, ()).attach(sampler)
            self._play_lengths[program.main] = sampler.usual_steps(program.inputs)
        return self._play_lengths[program.main]

    def _from_table(
        self, analysis: Analysis, program: Program, question: str | None
    ) -> Distribution:
        table = analysis.table_with_mean(program.main, program.inputs)
        pairs, reducing = table.values(), costs.of_weights(table.total) ** 2
        size = sum(size_of(value) for value, _ in pairs)
        analysis.pay(size + reducing * len(pairs))
        if size > costs.ITEMS_SHOWN_PER_STATE * analysis.budget.most_states:
            raise TooBig("states")
        tally = Tally(pairs, table.end_weights())
        found = tally.distribution(question is not None)
        found.given_chance = self._given_chance(tally)
        found._moments = table.moments
        return found

    def _given_chance(self, tally: Tally) -> Fraction | None:
        return None if self.given is None else tally.met

    def _estimated(self, questions: list[str | None], why: str | None) -> list[Distribution]:
        if questions[1:] and (found := self._estimated_together(questions, why)):
            return found
        found = []
        for question in questions:
            if not any(each.interrupted for each in found):
                found += self._played(self._program(question), [question], why)
        return found

    def _estimated_together(
        self, questions: list[str | None], why: str | None
    ) -> list[Distribution] | None:
        """Estimates the questions from the same plays. Returns None if they cannot be joined, or if
        a play failed, since one question's failure would hide the others' answers.
        """
        program = self._joined(questions)
        found = self._played(program, questions, why) if program else None
        is_spoilt = found and any(each.errors for each in found) and not found[-1].interrupted
        return None if is_spoilt else found

    def _played(
        self, program: Program, questions: list[str | None], why: str | None
    ) -> list[Distribution]:
        from gsruntime.odds.estimate.batches import Estimate, Goal

        method, budget = self.method, costs.PLAY_STEPS_PER_STEP * self.limits.analysis_steps
        goal = Goal(None, FALLBACK_MARGIN, budget, _FALLBACK_STEPS, _FINEST_MARGIN)
        if method.sample or method.margin:
            budget *= _MARGIN_BUDGETS if method.margin else 1
            goal = Goal(method.sample, method.margin, budget)
        # A trigger may call the host too.
        is_here = program.follows_triggers or program.calls_the_host()
        workers = 1 if is_here else worker_count(method.workers)
        compiled, is_divided = program.compiled(), self._is_divided and bool(why)
        # All the gsOdds in all the plays share the budget that one run would have.
        nested = _Share(self.limits.analysis_steps) if is_divided else None
        # The number of series still to be played, or 0 if unknown. Then each takes half.
        untried = 1 if self.answers.choose else 0

        finished: list[list[Distribution]] = []

        def report(answer_plan: AnswerPlan, estimate: Estimate, share: float) -> None:
            latest = partial(self._from_plays, estimate, answer_plan, questions)
            self._while_playing(lambda: _by_question([*finished, latest()]))
            if method.progress:
                method.progress(share)

        def play(answer_plan: AnswerPlan) -> tuple[Estimate, str | None]:
            nonlocal untried
            analysis = self._analysis(program, share=nested)
            analysis.budget.progress = None
            sampler, steps = Sampler(analysis, compiled, None), goal.steps
            if is_divided:
                steps = max(0, self._play_steps_left) // (untried or 2)
            elif self._most_play_steps:
                steps = min(steps, self._most_play_steps // count)
            own = goal._replace(steps=steps, least_steps=min(steps, goal.least_steps // count))
            estimate = Estimate(sampler, answer_plan, program, len(questions), own)
            estimate.run(method.seed, workers, partial(report, answer_plan, estimate))
            self._play_steps_left -= own.steps
            untried = max(0, untried - 1)
            if estimate.interrupted or not program.has_effects():
                return estimate, None
            trial = TrialPlays(analysis, program.compiled(quiet=False), 0)
            answer_plan.attach(trial)
            steps = min(_TRIAL_STEPS, own.steps // 16)
            return estimate, trial.note(program.inputs, steps, list(estimate.tallies[0].ends))

        def probe(answer_plan: AnswerPlan) -> None:
            sampler = Sampler(self._analysis(program, share=nested), compiled, method.seed)
            answer_plan.attach(sampler)
            sampler.play(program.inputs, _PROBE_PLAYS, _PROBE_STEPS)

        if why and not (self.answers.choose or self.answers.in_order or self.answers.words):
            # Too many series are refused before any is played in full.
            untried = len(list(each_answer_plan(self.answers, self.limits.series, probe)))
        count = untried or 1
        for answer_plan, (estimate, note) in each_answer_plan(
            self.answers, self.limits.series, play
        ):
            reasons = [why]
            if estimate.interrupted or not estimate.is_met:
                cause = "It was stopped" if estimate.interrupted else "Its budget ran out"
                reasons.append(f"{cause} after {estimate.plays:,} plays.")
            finished.append(self._from_plays(estimate, answer_plan, questions))
            for each in finished[-1]:
                each.why, each.limits = " ".join(filter(None, reasons)) or None, note
            if estimate.interrupted:
                break
        return _by_question(finished)

    def _from_plays(
        self, estimate: "Estimate", answer_plan: AnswerPlan, questions: list[str | None]
    ) -> list[Distribution]:
        """A distribution for each question, from the plays so far."""
        found = []
        for question, tally in zip(questions, estimate.tallies, strict=True):
            made = tally.distribution(question is not None, is_estimate=True)
            made.interrupted, made.given_chance = estimate.interrupted, self._given_chance(tally)
            made.engine, made.engine_note = estimate.engine, estimate.engine_note
            made._margin = tally.margin() if estimate.goal.margin else None
            found.append(self._labelled(made, answer_plan, question))
        return found

    def _labelled(
        self, found: Distribution, answer_plan: AnswerPlan, question: str | None
    ) -> Distribution:
        found.label, found.question = answer_plan.label, question
        found.answers, found.unused = (*answer_plan.given.values(),), answer_plan.unused()
        self._choices[found] = frozenset(answer_plan.choices.items())
        return found


def _by_question(by_answer_plan: list[list[Distribution]]) -> list[Distribution]:
    return [each for series in zip(*by_answer_plan, strict=True) for each in series]
