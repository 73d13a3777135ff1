"""Makes an estimate from batches of plays, which any worker may do.

Each batch has its own random stream, made from the seed and the batch's number. Batches are added
in order until the goal is met, so the result does not depend on which worker plays which. The first
batch is played in Python, and its steps fix the size of the others, which grow as they go on.

If there is enough to play, the native engine does the other batches, in threads. Otherwise, or once
it gives up, they are played in Python by forked workers. A batch has the same plays either way.

A worker never calls the host. It knows only what this process had read when it was forked. A batch
that needs more, or that meets a new prompt or option, is played in this process instead.
"""

import math
import random
import secrets
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn

from gsruntime.odds import costs
from gsruntime.odds.answer_plans import AnswerPlan
from gsruntime.odds.budget import Progress, TooBig
from gsruntime.odds.estimate.sampler import Plays, Sampler
from gsruntime.odds.estimate.workers import can_fork, in_order
from gsruntime.odds.native.threads import InPython, in_threads
from gsruntime.odds.program import Program
from gsruntime.odds.tables import unbox
from gsruntime.odds.tallies import Tally, column
from gsruntime.values.source import Span

if TYPE_CHECKING:
    from gsruntime.odds.native.player import NativePlayer

# A batch takes about a twentieth of a second, and a play costs this much besides its own steps.
_BATCH_STEPS, _STEPS_PER_PLAY, _FIRST_BATCH = 500_000, 40, 20
# After every so many, batches grow by their first size, up to a multiple that suits native play.
_BATCHES_PER_GROWTH, _MOST_GROWTH = 8, 16
# Less work than this is over before workers, or the native engine, have paid for their start.
_WORTH_WORKERS, _WORTH_COMPILING = 3 * _BATCH_STEPS, 4 * _BATCH_STEPS
# This many native steps take about as long as one in Python, and count as one.
_NATIVE_SPEED = 40
# If a greater share of the plays is left to Python, the estimate says where.
_NOTABLE_BAILS = 0.001
# Stopping on a lucky start would make intervals too short, so a margin m has at least 10/m plays.
_LEAST_PLAYS_BY_MARGIN = 10


class Goal(NamedTuple):
    """When an estimate stops: after `plays` plays if that is set, and otherwise at the `margin`.

    It is given up after `steps` steps. It goes on for `least_steps` even if the margin is met.
    Native play is quick, so it goes on to the `finest` margin instead, while the steps last.
    """

    plays: int | None
    margin: float | None
    steps: int
    least_steps: int = 0
    finest: float | None = None


class _Batch(NamedTuple):
    """`work` is the steps, with a charge for each result that Python had to handle."""

    tallies: list[Tally]
    steps: int
    work: int
    bails: Mapping[Span, int]


def _growth(number: int) -> int:
    return min(max(1, number // _BATCHES_PER_GROWTH), _MOST_GROWTH)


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
        program: Program,
        width: int,
        goal: Goal,
    ) -> None:
        self.sampler, self.answer_plan, self.program = sampler, answer_plan, program
        self.width, self.goal = width, goal
        self.tallies = [Tally() for _ in range(width)]
        self.steps = self._work = 0
        self.engine: Literal["native", "python"] = "python"
        self._why_python: str | None = None
        self._bails = Counter[Span]()
        self.is_met = self.interrupted = False
        self._size, self._next_look, self._wanted = _FIRST_BATCH, 0, goal.plays or 0
        self._seed, self._number, self._is_finest = 0, 0, False
        self._additions: list[Callable[[], None]] = []
        answer_plan.attach(sampler)

    @property
    def plays(self) -> int:
        return self.tallies[0].total + self.tallies[0].unmet

    @property
    def engine_note(self) -> str | None:
        if self._why_python or self._bails.total() <= _NOTABLE_BAILS * self.plays:
            return self._why_python
        share = self._bails.total() / self.plays
        return f"{share:.1%} of the plays were left to Python{self._where_they_bail()}."

    def _where_they_bail(self) -> str:
        spans = (span for span, _ in self._bails.most_common(1))
        return "".join(f", most often at line {x.line} of {x.source.name}" for x in spans)

    def run(self, seed: int | None, workers: int, progress: Progress | None) -> None:
        """Plays until the goal is met. Ctrl-C keeps the batches so far, if there are any."""
        self._seed = secrets.randbits(64) if seed is None else seed
        try:
            with closing(self._batches(workers)) as batches:
                while not self._add(next(batches), progress):
                    pass
        except KeyboardInterrupt:
            if not self._additions:
                raise
            # It may have come in the middle of adding a batch.
            self._finish_adding()
            self.interrupted = True

    def _batches(self, workers: int) -> Generator[_Batch, None, None]:
        yield self._batch(0, self.goal.plays)
        per_play = _STEPS_PER_PLAY + self.steps // self.plays
        self._size, self._number = max(1, _BATCH_STEPS // per_play), 1
        work = min(max(self._wanted * per_play, self.goal.least_steps), self.goal.steps)
        if work >= _WORTH_COMPILING and (player := self._native_player()):
            with closing(player):
                yield from self._native_batches(player, workers)
        workers = workers if can_fork() and work >= _WORTH_WORKERS else 1
        with closing(in_order(self._batch, self._number, workers, self._in_worker)) as batches:
            yield from self._numbered(batches, self._batch)

    def _numbered(
        self, batches: Generator[_Batch, None, None], cut: Callable[[int, int], _Batch]
    ) -> Iterator[_Batch]:
        """The last batch is cut to the plays that are left, so it is not played in advance."""
        while True:
            number, self._number = self._number, self._number + 1
            left = self.goal.plays - self.plays if self.goal.plays else math.inf
            if left < self._size * _growth(number):
                batches.close()
                yield cut(number, int(left))
            else:
                yield next(batches)

    def _native_player(self) -> "NativePlayer | None":
        # Compiling is not paid for in steps, so a player's question may not start it.
        if self.sampler.limits.analysis_steps <= self.sampler.limits.odds_steps:
            return None
        try:
            from gsruntime.odds.native.player import NativePlayer, Unavailable
        except (ImportError, OSError, RuntimeError) as error:
            self._why_python = f"The native engine could not be loaded: {error}."
            return None
        try:
            return NativePlayer(self.sampler, self.program)
        except Unavailable as reason:
            self._why_python = str(reason)
            return None

    def _native_batches(self, player: "NativePlayer", workers: int) -> Iterator[_Batch]:
        def play(number: int, in_python: InPython, most: int | None = None) -> _Batch:
            return self._tallied(player.play(*self._terms(number, most), in_python))

        def cut(number: int, most: int) -> _Batch:
            (batch,) = in_threads(partial(play, most=most), [number], 1)
            return batch

        self.engine, threads = "native", player.add_instances(workers)
        with closing(in_threads(play, count(self._number), threads)) as batches:
            for batch in self._numbered(batches, cut):
                yield batch
                if player.has_given_up:
                    break
        self.engine, self._next_look = "python", 0
        self._why_python = f"The native engine needed Python too often{self._where_they_bail()}."

    def _terms(self, number: int, most: int | None) -> tuple[random.Random, int, int]:
        """A batch's generator, its plays, and the steps after which it stops early."""
        size, budget = self._size * _growth(number), 4 * _BATCH_STEPS * _growth(number)
        generator = random.Random(f"{self._seed} {number}")
        return generator, min(size, most or size), min(budget, self.goal.steps // 16)

    def _batch(self, number: int, most: int | None = None) -> _Batch:
        generator, size, budget = self._terms(number, most)
        # Parsing is paid for once, which must not depend on what this process has played.
        self.sampler.notations.clear()
        return self._tallied(self.sampler.play(self.program.inputs, size, budget, generator))

    def _tallied(self, found: Plays) -> _Batch:
        values = [(unbox(value), times) for (value,), times in found.results.items()]
        tallies = [Tally(column(values, at, self.width), found.ends) for at in range(self.width)]
        if not found.native_steps:
            work = found.steps + _STEPS_PER_PLAY * found.played
            return _Batch(tallies, found.steps, work, {**found.bails})
        handled = len(values) + sum(found.bails.values())
        steps = found.steps + found.native_steps // _NATIVE_SPEED
        return _Batch(tallies, steps, steps + found.played + _STEPS_PER_PLAY * handled, found.bails)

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
        self.steps, self._work = self.steps + batch.steps, self._work + batch.work
        self._bails.update(batch.bails)
        size = sum(tally.size for tally in self.tallies)
        if size > costs.ITEMS_SHOWN_PER_STATE * self.sampler.limits.analysis_states:
            raise TooBig("states")
        finest = goal.finest if self.engine == "native" else None
        if goal.plays:
            self.is_met = self.plays >= goal.plays
        elif self.plays >= self._next_look:
            self._look(finest)
        least = 0 if finest else goal.least_steps
        if progress:
            share = min(self.plays / self._wanted, self._work / (least or 1))
            progress(min(1.0, max(share, self.steps / (goal.steps + 1))))
        is_spent = (self.steps if goal.plays else self._work) > goal.steps
        return is_spent or (self._is_finest if finest else self.is_met and self._work >= least)

    def _look(self, finest: float | None) -> None:
        """Sees whether the margins are met. This is done only when the plays have grown by 2%."""
        assert self.goal.margin
        self._next_look = self.plays + self.plays // 50
        reached = max(tally.margin() for tally in self.tallies)

        def plays_for(margin: float) -> int:
            return math.ceil(
                max(_LEAST_PLAYS_BY_MARGIN / margin, self.plays * (reached / margin) ** 2)
            )

        self._wanted = plays_for(finest or self.goal.margin)
        self.is_met = self.plays >= plays_for(self.goal.margin)
        self._is_finest = self.plays >= self._wanted
