"""Finds the chance that each line of a script runs at least once.

The script is compiled with a mark before each statement. To find a mark's chance, we solve a copy
that fails at that mark, and take the chance of that failure. So a path counts even if it later
fails or never ends, and a line that only speaks is not optimised away.

The chance can only fall along a block. If the first and last statements have the same chance, so do
all those between. Otherwise the block is halved. Statements that are known never to run are not
asked about. Once one question is too big, the rest are estimated together, from plays that record
each mark.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

from gsruntime.language.check.statements import chains_in
from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.answer_plans import AnswerPlan, each_answer_plan
from gsruntime.odds.budget import TooBig
from gsruntime.odds.distribution import LineChance, LineOdds
from gsruntime.odds.early_stop import TooSlow, stop_early
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.query import FALLBACK_MARGIN, FALLBACK_WITHIN, Query
from gsruntime.odds.rewrites import (
    REACHED,
    Seen,
    marks_in,
    stopping_at,
    unmarked,
    up_to,
    with_drawn_answers,
    without_result,
)
from gsruntime.odds.tables import FAILED, UNRESOLVED
from gsruntime.values.errors import ScriptError
from gsruntime.values.limits import breach
from gsruntime.values.source import Source, Span

# A question: whether any of these statements runs.
Marks = tuple[Span, ...]
# The least that a chance can be, and how much more.
Bounds = tuple[Fraction, Fraction]

_NEVER: Bounds = Fraction(0), Fraction(0)
_HINT = "Make a number smaller with --set, or estimate it with --sample 10000."
# With a fallback: the seconds for all the exact questions, and the steps for each series' plays.
_EXACT_SECONDS, _ESTIMATE_STEPS = 4, 12_000_000
# There are many questions, so each is given up sooner than one alone would be.
_PATIENCE = 0.3
_STEPS_PER_PLAY = 40


class LineQuery(Query):
    """A query for the chances of lines. Its `load` must give a program with marks."""

    def line_series(self) -> list[LineOdds]:
        method = self.method
        self._marked = self._program(None).changed(without_result)
        self.loaded, main = self._marked.loaded, self._marked.main
        self._possible = marks_in(main)
        self._in_odds = marks_in(main, (t.Call, t.OddsOf))
        self._find_questions()
        # Each `within` that is still worth trying.
        self._ways = [method.within]
        self._ways += [FALLBACK_WITHIN] if method.fallback and not method.within else []
        if method.sample or method.margin or (method.fallback and not method.patience):
            self._ways = []
        self._deadline = time.thread_time() + _EXACT_SECONDS * method.patience
        self._seen = Seen()
        self._noting = self._marked._replace(main=self._seen.noting(main))
        try:
            found = list(each_answer_plan(self.answers, self.limits.series, self._one_series))
        except RecursionError:
            raise ScriptError(breach(self.limits, "nesting").at(main.span)) from None
        except TooBig as too_big:
            name = f"analysis_{too_big.what}"
            problem = too_big.problem(name, getattr(self.limits, name), main.span, _HINT)
            raise ScriptError(problem) from None
        return [
            x._replace(label=by.label, answers=(*by.given.values(),), unused=by.unused())
            for by, x in found
        ]

    def _find_questions(self) -> None:
        script, *modules = self.loaded.sources
        sources = [script, *(x for x in modules if not x.name.startswith("stdlib/"))]
        self._chains = [chain for x in sources for chain in chains_in(x, self.limits)]
        before: dict[Span | None, Span | None] = {}
        for guard, statements in self._chains:
            before.update(zip(statements, [guard, *statements], strict=False))
        on_line: dict[tuple[Source, int], list[Span]] = defaultdict(list)
        for span in sorted(filter(None, before), key=lambda x: (sources.index(x.source), x.start)):
            on_line[span.source, span.line].append(span)
        # Each line's statements. The key is those that can be the first on the line to run.
        self._lines = {
            tuple(x for x in spans if before[x] not in spans): spans for spans in on_line.values()
        }

    def _one_series(self, answer_plan: AnswerPlan) -> LineOdds:
        exact: dict[Marks, Bounds] = {}
        questions = [(x,) for spans in self._lines.values() for x in spans] + [*self._lines]
        exact.update((x, _NEVER) for x in questions if self._possible.isdisjoint(x))
        self._expected = len(set(questions))
        for guard, statements in self._chains:
            with suppress(TooSlow):
                if guard and exact.get((guard,)) == _NEVER:
                    exact.update(((x,), _NEVER) for x in statements)
                self._along(answer_plan, statements, exact)
        with suppress(TooSlow):
            for marks in self._lines:
                self._solved_for(answer_plan, marks, exact)
        counts, plays = self._counted(answer_plan, {x for x in questions if x not in exact})

        def chance(marks: Marks, span: Span) -> LineChance:
            low, more = exact.get(marks) or (Fraction(counts[marks], plays), Fraction(0))
            in_odds = self._possible.isdisjoint(marks) and not self._in_odds.isdisjoint(marks)
            line, column = span.source.position(span.start)
            return LineChance(
                span.source, line, column, span.text, low, more, marks not in exact, in_odds
            )

        lines = [
            chance(marks, spans[0])._replace(parts=tuple(chance((x,), x) for x in spans))
            for marks, spans in self._lines.items()
        ]
        return LineOdds(tuple(lines), plays or None)

    def _along(
        self, answer_plan: AnswerPlan, statements: Sequence[Span], exact: dict[Marks, Bounds]
    ) -> None:
        """Finds the chances of a block's statements, by halving it until its two ends agree."""
        first, above = self._solved_for(answer_plan, (statements[0],), exact)
        if first + above:
            last, more = self._solved_for(answer_plan, (statements[-1],), exact)
        else:
            last, more = _NEVER
        if first <= last + more:
            for each in statements:
                exact.setdefault((each,), (last, first + above - last))
        elif statements[2:]:
            middle = len(statements) // 2
            self._along(answer_plan, statements[: middle + 1], exact)
            self._along(answer_plan, statements[middle:], exact)

    def _solved_for(
        self, answer_plan: AnswerPlan, marks: Marks, exact: dict[Marks, Bounds]
    ) -> Bounds:
        """The chance that any of the marks is reached. Raises TooSlow if it must be estimated."""
        method = self.method
        while marks not in exact:
            if not self._ways or (method.fallback and time.thread_time() > self._deadline):
                raise TooSlow
            if method.progress:
                method.progress(len(exact) / self._expected)
            try:
                exact[marks] = self._reaching(answer_plan, marks, self._ways[0])
            except (TooBig, TooSlow):
                if not method.fallback:
                    raise
                del self._ways[0]
        return exact[marks]

    def _reaching(self, answer_plan: AnswerPlan, marks: Marks, within: float | None) -> Bounds:
        main = stopping_at(up_to(self._marked.main, marks), marks)
        main = with_drawn_answers(main) if self.answers.choose == "random" else main
        analysis = self._analysis(self._marked, within)
        # No other question has a use for these plans.
        analysis.schedule.plans, analysis.budget.progress = {}, None
        if self.method.fallback:
            play_steps = partial(self._play_steps, self._marked.changed(unmarked))
            stop_early(analysis.budget, _PATIENCE * self.method.patience, play_steps)
        answer_plan.attach(analysis)
        table = analysis.table(main, self._marked.inputs)
        ends = table.end_weights()
        weight = sum(w for end, w in ends.items() if end[0] == FAILED and end[1].message == REACHED)
        return Fraction(weight, table.total), Fraction(ends.get(UNRESOLVED, 0), table.total)

    def _counted(
        self, answer_plan: AnswerPlan, questions: set[Marks]
    ) -> tuple[Counter[Marks], int]:
        """For each question, the number of plays that reached it; and the number of plays."""
        counts: Counter[Marks] = Counter()
        if not questions:
            return counts, 0
        numbers = self._seen.numbers
        wanted = {x: {numbers[each] for each in x if each in numbers} for x in questions}
        paths = Counter(self._plays(answer_plan))
        for marks, own in wanted.items():
            counts[marks] = sum(times for path, times in paths.items() if not own.isdisjoint(path))
        return counts, paths.total()

    def _plays(self, answer_plan: AnswerPlan) -> Iterator[frozenset[int]]:
        method, passed = self.method, self._seen.passed
        plays = method.sample or math.ceil((0.98 / (method.margin or FALLBACK_MARGIN)) ** 2)
        budget = costs.PLAY_STEPS_PER_STEP * self.limits.analysis_steps
        if not (method.sample or method.margin):
            budget = min(budget, _ESTIMATE_STEPS)
        sampler = Sampler(self._analysis(self._marked), self._noting.compiled(), method.seed)
        answer_plan.attach(sampler)
        spent = 0
        for played in range(plays):
            if method.progress and played % 100 == 0:
                method.progress(max(played / plays, spent / (budget + 1)))
            passed.clear()
            spent += _STEPS_PER_PLAY + sampler.play(self._marked.inputs, 1, 0).steps
            yield frozenset(passed)
            if spent > budget:
                return
