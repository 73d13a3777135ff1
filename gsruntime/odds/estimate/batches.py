"""Makes an estimate from batches of plays, which any worker may do.

Each batch has its own random stream, made from the seed and the batch's number. Batches are added
in order until the goal is met, so the result does not depend on which worker plays which. The first
batch is played in this process, and its steps fix the size of the others.

A worker never calls the host. It knows only what this process had read when it was forked. A batch
that needs more, or that meets a new prompt or option, is played in this process instead.
"""

import math
import secrets
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import count
from typing import Any, NamedTuple, NoReturn

from gsruntime.odds import costs
from gsruntime.odds.answer_plans import AnswerPlan
from gsruntime.odds.budget import Progress, TooBig
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.estimate.workers import can_fork, in_order
from gsruntime.odds.tables import unbox
from gsruntime.odds.tallies import Tally, column
from gsruntime.values.kinds import Value

# A batch takes about a twentieth of a second, and a play costs this much besides its own steps.
_BATCH_STEPS, _STEPS_PER_PLAY, _FIRST_BATCH = 500_000, 40, 20
# Less work than this is over before workers have paid for their start.
_WORTH_WORKERS = 3 * _BATCH_STEPS
# Stopping on a lucky start would make intervals too short, so a margin m has at least 10/m plays.
_LEAST_PLAYS_BY_MARGIN = 10


class Goal(NamedTuple):
    """When an estimate stops: after `plays` plays if that is set, and otherwise at the `margin`.

    It is given up after `steps` steps. It goes on for `least_steps` even if the margin is met.
    """

    plays: int | None
    margin: float | None
    steps: int
    least_steps: int = 0


class _Batch(NamedTuple):
    tallies: list[Tally]
    steps: int


class _NeedsParent(BaseException):
    pass


def _refuse(*_: object) -> NoReturn:
    raise _NeedsParent


class _NoHost:
    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        return _refuse


class Estimate:
    """One estimate in progress. If `width` is above 1, each play returns a List with that many
    answers, and each answer has its own tally.
    """

    def __init__(
        self,
        sampler: Sampler,
        answer_plan: AnswerPlan,
        inputs: Sequence[Value],
        width: int,
        goal: Goal,
    ) -> None:
        self.sampler, self.answer_plan, self.inputs = sampler, answer_plan, inputs
        self.width, self.goal = width, goal
        self.tallies = [Tally() for _ in range(width)]
        self.steps = 0
        self.is_met = self.interrupted = False
        self._size, self._next_look, self._wanted = _FIRST_BATCH, 0, goal.plays or 0
        self._seed = 0
        self._additions: list[Callable[[], None]] = []
        answer_plan.attach(sampler)

    @property
    def plays(self) -> int:
        return self.tallies[0].total + self.tallies[0].unmet

    def run(self, seed: int | None, workers: int, progress: Progress | None) -> None:
        """Plays until the goal is met. Ctrl-C keeps the batches so far, if there are any."""
        self._seed = secrets.randbits(64) if seed is None else seed
        try:
            if self._add(self._batch(0, self.goal.plays), progress):
                return
            per_play = _STEPS_PER_PLAY + self.steps // self.plays
            self._size = max(1, _BATCH_STEPS // per_play)
            if (
                not can_fork()
                or max(self._wanted * per_play, self.goal.least_steps) < _WORTH_WORKERS
            ):
                workers = 1
            with closing(in_order(self._batch, 1, workers, self._in_worker)) as batches:
                for number in count(1):
                    # The last batch is cut to what is left, so it is played here.
                    left = self.goal.plays - self.plays if self.goal.plays else self._size
                    batch = next(batches) if left >= self._size else self._batch(number, left)
                    if self._add(batch, progress):
                        return
        except KeyboardInterrupt:
            if not self._additions:
                raise
            # It may have come in the middle of adding a batch.
            self._finish_adding()
            self.interrupted = True

    def _batch(self, number: int, most: int | None = None) -> _Batch:
        sampler, goal = self.sampler, self.goal
        sampler.generator.seed(f"{self._seed} {number}")
        # Parsing is paid for once, which must not depend on what this process has played.
        sampler.notations.clear()
        size = min(self._size, most or self._size)
        found = sampler.play(self.inputs, size, min(goal.steps // 16, 4 * _BATCH_STEPS))
        values = [(unbox(value), times) for (value,), times in found.results.items()]
        tallies = [Tally(column(values, at, self.width), found.ends) for at in range(self.width)]
        return _Batch(tallies, found.steps)

    def _in_worker(self) -> Callable[[int], _Batch]:
        """Cuts a forked worker off from the host, and returns its way of playing a batch."""
        sampler, known = self.sampler, self.answer_plan.progress
        reader: Any = sampler.world.reader
        no_host: Any = _NoHost()
        sampler.adapter = sampler.analysis.adapter = reader.adapter = no_host
        reader.look = _refuse

        def batch(number: int) -> _Batch:
            found = self._batch(number)
            return found if self.answer_plan.progress == known else _refuse()

        return batch

    def _finish_adding(self) -> None:
        for add in self._additions:
            add()

    def _add(self, batch: _Batch, progress: Progress | None) -> bool:
        """Adds a batch to the tallies, and returns whether to stop."""
        goal = self.goal
        self._additions = [*map(Tally.adding, self.tallies, batch.tallies)]
        self._finish_adding()
        self.steps += batch.steps
        size = sum(tally.size for tally in self.tallies)
        if size > costs.ITEMS_SHOWN_PER_STATE * self.sampler.limits.analysis_states:
            raise TooBig("states")
        self.is_met = self.plays >= goal.plays if goal.plays else self._is_close()
        work = self.steps + _STEPS_PER_PLAY * self.plays
        if progress:
            share = min(self.plays / self._wanted, work / (goal.least_steps or 1))
            progress(min(1.0, max(share, self.steps / (goal.steps + 1))))
        is_spent = (self.steps if goal.plays else work) > goal.steps
        return is_spent or (self.is_met and work >= goal.least_steps)

    def _is_close(self) -> bool:
        """Whether the margin is met. It is worked out only when the plays have grown by 2%."""
        assert self.goal.margin
        if self.plays < self._next_look:
            return self.is_met
        self._next_look = self.plays + self.plays // 50
        ratio = max(tally.margin() for tally in self.tallies) / self.goal.margin
        least = math.ceil(_LEAST_PLAYS_BY_MARGIN / self.goal.margin)
        self._wanted = max(least, math.ceil(self.plays * ratio**2))
        return ratio <= 1 and self.plays >= least
