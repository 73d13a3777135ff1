"""Does a study's jobs, in threads of this process or on an `Executor`.

A parcel that cannot be played by a worker is played in this process instead. That happens if it
needs something from the host that it did not carry, or if a play fails. A job has the same result
wherever it is played.
"""

from collections import deque
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import closing
from typing import Any

from gsruntime.balance.families import Family
from gsruntime.balance.figures import Batches, Cell
from gsruntime.balance.parcels import RecordedWorld, can_be_sent, packed, play_parcel, solve_parcel
from gsruntime.balance.playing import FamilyPlayer, Job
from gsruntime.balance.solving import Game
from gsruntime.odds.answer_plans import Answers
from gsruntime.odds.budget import Progress
from gsruntime.odds.context import Reader
from gsruntime.odds.native.threads import in_threads

Results = Generator[tuple[Job, Batches], None, None]

# A worker loads the script again for each parcel, so each must have enough work to pay for that.
_BATCHES_PER_PARCEL = 1024
# Each open player reserves gigabytes of addresses for each thread.
_MOST_OPEN_PLAYERS = 4


class Workers:
    def __init__(
        self, world: Reader, answers: Answers, executor: Executor | None, threads: int
    ) -> None:
        self._world: Any = RecordedWorld(world) if executor else world
        self._answers = answers
        self._executor, self._threads = executor, threads
        self._players: dict[int, FamilyPlayer] = {}
        self._tried: set[int] = set()

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def results(self, families: Sequence[Family], jobs: Sequence[Job]) -> Results:
        """Each job with its result. The jobs of one variant keep their order."""
        shares = [(x, own) for x in families if (own := [j for j in jobs if j.member in x.members])]
        if self._executor:
            yield from self._sent(self._executor, shares)
        else:
            for family, own in shares:
                yield from self._here(family, own)

    def best_cells(
        self, members: Mapping[int, Family], game: Game, progress: Progress
    ) -> Generator[tuple[int, Cell], None, None]:
        """The first is solved here, which shows what the others must carry of the world."""
        world, answers, executor = self._world, self._answers, self._executor
        futures: dict[int, Future[Cell | None]] = {}
        try:
            for done, (at, family) in enumerate(members.items()):
                if executor and done == 1:
                    for other, own in [*members.items()][1:]:
                        if can_be_sent(own):
                            parcel = packed(own.only([other]), world, answers, game)
                            futures[other] = executor.submit(solve_parcel, parcel)
                if not (cell := futures[at].result() if at in futures else None):
                    cell = game.cell(family.load(family.members[at], ()), world, answers, progress)
                yield at, cell
        finally:
            for future in futures.values():
                future.cancel()

    def _here(self, family: Family, jobs: Sequence[Job]) -> Results:
        if (key := min(family.members)) not in self._players:
            if len(self._players) == _MOST_OPEN_PLAYERS:
                self._players.popitem()[1].close()
            self._players[key] = FamilyPlayer(family, self._world, self._answers, self._threads)
        player = self._players[key]
        played = in_threads(
            lambda at, in_python: player.play(jobs[at], in_python), range(len(jobs)), player.threads
        )
        with closing(played):
            yield from zip(jobs, played, strict=True)

    def _sent(self, executor: Executor, shares: Sequence[tuple[Family, list[Job]]]) -> Results:
        waiting = deque[tuple[Family, list[Job], Future[list[Batches] | None] | None]]()
        try:
            for family, jobs in shares:
                if not can_be_sent(family):
                    waiting.append((family, jobs, None))
                    continue
                if (key := min(family.members)) not in self._tried:
                    self._tried.add(key)
                    # One batch of each variant shows what the parcels must carry of the world.
                    firsts = {job.member: job._replace(batches=1) for job in reversed(jobs)}
                    deque(self._here(family, [*firsts.values()][::-1]), maxlen=0)
                for some in _in_parcels(jobs):
                    parcel = packed(
                        family.only(x.member for x in some), self._world, self._answers, some
                    )
                    waiting.append((family, some, executor.submit(play_parcel, parcel)))
            while waiting:
                family, jobs, future = waiting[0]
                found = future.result() if future else None
                yield from zip(jobs, found, strict=True) if found else self._here(family, jobs)
                waiting.popleft()
        finally:
            for _, _, future in waiting:
                if future:
                    future.cancel()


def _in_parcels(jobs: Sequence[Job]) -> list[list[Job]]:
    parcels: list[list[Job]] = []
    for job in jobs:
        if not parcels or sum(each.batches for each in parcels[-1]) >= _BATCHES_PER_PARCEL:
            parcels.append([])
        parcels[-1].append(job)
    return parcels
