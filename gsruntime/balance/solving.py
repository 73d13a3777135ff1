"""Fills a cell without playing: by exact odds if those are quick, or by solving for best play."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from gsruntime.balance.figures import Cell
from gsruntime.balance.playing import OneAnswerPlan, analysis_of, failure
from gsruntime.balance.question import Question
from gsruntime.odds.answer_plans import Answers
from gsruntime.odds.budget import Progress, TooBig
from gsruntime.odds.context import Reader
from gsruntime.odds.estimate.scores import score_of
from gsruntime.odds.program import Program
from gsruntime.odds.rewrites import with_drawn_answers
from gsruntime.odds.states.accuracy import MOST_UNRESOLVED
from gsruntime.odds.tallies import Tally
from gsruntime.values.kinds import Character

# Steps are counted, not seconds, so that a seed gives the same table on a slow machine.
_QUICK_STEPS = 60_000


def exact_cell(program: Program, world: Reader, answers: Answers, first_play: int) -> Cell | None:
    """None if the exact mean is not found quickly. Raises PlayFailed if a play can fail."""
    drawn = program.changed(with_drawn_answers) if answers.choose == "random" else program
    analysis, plan = analysis_of(drawn, world), OneAnswerPlan(answers, ())
    plan.attach(analysis)
    try:
        with analysis.budget.allowance(_QUICK_STEPS):
            table = analysis.table_with_mean(drawn.main, drawn.inputs)
    except (TooBig, RecursionError):
        return None
    plan.check_answers_were_used()
    found = Tally(table.values(), table.end_weights()).distribution(True)
    if found.errors:
        raise failure(program, world, answers, first_play, found.errors[0][0])
    scores = {score_of(value) for value, _ in table.values()}
    if found.never_ends or found.unresolved > MOST_UNRESOLVED or not table.moments:
        return None
    is_chance = all(x in (0, 1) or math.isnan(x) for x in scores)
    return None if found.mean is None else Cell(float(found.mean), is_chance)


class Game(NamedTuple):
    """The options of best play, in a form that a worker can use without the host."""

    players: tuple[list[Character], list[Character]]
    hidden: Sequence[str]
    never: float | Fraction | None
    all_knowing: bool

    @classmethod
    def of(cls, question: Question, world: Reader) -> "Game":
        from gsruntime.best.query import characters_of

        players = characters_of(world, question.max), characters_of(world, question.min)
        hidden = [question.hidden] if isinstance(question.hidden, str) else [*question.hidden]
        return cls(players, hidden, question.never, question.all_knowing)

    def cell(
        self, program: Program, world: Reader, answers: Answers, progress: Progress | None = None
    ) -> Cell:
        from gsruntime.best.games.graph import END
        from gsruntime.best.query import BestQuery

        answers = answers._replace(choose="default")
        best = BestQuery(program, world, self.players, answers, progress).solved(
            self.hidden, self.never, self.all_knowing
        )
        graph = best._game.graph
        # The value is a chance if a play scores only when it ends, and then scores 0 or 1.
        is_last = graph.targets == END
        is_chance = not graph.rewards[~is_last].any() and graph.rewards.max(initial=0) <= 1
        is_chance = bool(is_chance) and self.never in (None, 0, 1)
        return Cell(float(best.value), is_chance, float(best.high - best.low) / 2)
