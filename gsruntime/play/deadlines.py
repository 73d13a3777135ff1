"""`tick`: plays the deadlines and triggers that are due, fairly.

A tick sorts all that is due into one queue for each payer. The queues take turns, one run at a
time, until the tick's time is spent. Payers who owe the least processor time go first, so a queue
that one tick did not reach is early in the next. A payer's confined runs stay due while that payer
must rest (see `fairness.py`).

A run may fail here but work later or in another process. It stays in the store, unchanged and due.
This process retries it at the next tick, and then with exponential backoff.
"""

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

from gsruntime.play import formats
from gsruntime.play.engine import Engine
from gsruntime.play.fairness import Stopwatch
from gsruntime.play.results import Run
from gsruntime.play.triggers import TriggerStarter
from gsruntime.play.waiting import time_out
from gsruntime.values.errors import AnswerError, GSError
from gsruntime.world.pending import Payer, is_pending
from gsruntime.world.stores import StoredRun

log = logging.getLogger("gsruntime")

TICK_SECONDS = 0.1
# A larger run is played even while its payer must rest, or every tick would fetch it again.
_LARGE_BYTES = 100_000
_ALL = 2**31 - 1
_LONGEST_PAUSE_SECONDS = 300

Reporter = Callable[[str, Exception], object]


class Ticked(list[Run]):
    """The runs that `tick` played. `more` is true if it stopped while others were still due."""

    more = False


class _Retry(NamedTuple):
    prompt: str
    at: float
    next_pause: float


def _log(run_id: str, error: Exception) -> None:
    trace = None if isinstance(error, GSError) else error
    log.error("Run %s is due, and still waits: %s", run_id, error, exc_info=trace)


class Deadlines:
    def __init__(self, engine: Engine, firings: TriggerStarter) -> None:
        self._firings = firings
        self._engine, self._adapter = engine, engine.adapter
        self._retries: dict[str, _Retry] = {}
        self._lock = threading.Lock()
        self.accounts = firings.accounts
        # The payers of the due firings are cached, since finding one takes queries.
        self._payers: dict[str, Payer] = {}

    def fire(self, report: Reporter | None, seconds: float | None) -> Ticked:
        """With no `seconds`, all that is due is played, whatever its payers owe."""
        now, runs, tick = self._adapter.now(), Ticked(), Stopwatch(self._adapter.now)
        self.accounts.forget_paid()
        self._engine.speech.forget_refilled()
        queues = self._queues(self._due(now))
        # After a slow fetch the runs get as long again, or a large backlog would never clear.
        ends = inf if seconds is None else max(seconds, 2 * tick.seconds())
        for at, (payer, stored) in enumerate(self._turns(queues, rests=seconds is not None)):
            if at and tick.seconds() >= ends:
                runs.more = True
                break
            work = Stopwatch(self._adapter.now)
            try:
                if run := self._go_on(stored):
                    runs += (run, *run.triggered)
            except Exception as error:
                try:
                    waits = self._still_waits(stored)
                except Exception:
                    # The store itself is failing, so the other runs would fare no better.
                    if not runs:
                        raise
                    (report or _log)(stored.id, error)
                    break
                if waits:
                    self._back_off(stored, now)
                    (report or _log)(stored.id, error)
                elif not isinstance(error, AnswerError):
                    log.error("Run %s went on, but with an error", stored.id, exc_info=error)
            finally:
                self.accounts.charge(payer, work.processor_seconds())
        return runs

    def _go_on(self, stored: StoredRun) -> Run | None:
        if is_pending(stored):
            return self._firings.take_up(stored)
        return None if stored.id in self._engine.attended else time_out(self._engine, stored)

    def _due(self, now: float) -> list[StoredRun]:
        with self._adapter.reading():
            due = self._adapter.runs.due(now, _ALL)
        with self._lock:
            known = self._retries
            self._retries = known = {
                run.id: known[run.id]
                for run in due
                if run.id in known and known[run.id].prompt == run.prompt
            }
            return [run for run in due if run.id not in known or known[run.id].at <= now]

    def _queues(self, due: list[StoredRun]) -> dict[Payer, deque[StoredRun]]:
        queues, payers = defaultdict[Payer, deque[StoredRun]](deque), {}
        for stored in due:
            if is_pending(stored):
                payer = payers[stored.id] = self._payers.get(stored.id) or self._payer_of(stored)
            else:
                payer = formats.payer_of(stored)
            queues[Payer(payer.id, payer.author)].append(stored)
        self._payers = payers
        return queues

    def _payer_of(self, firing: StoredRun) -> Payer:
        try:
            return self._firings.payer_of(firing)
        except Exception:
            # The firing meets the same error in its turn, where that is reported.
            return Payer("")

    def _turns(
        self, queues: dict[Payer, deque[StoredRun]], *, rests: bool
    ) -> Iterator[tuple[Payer, StoredRun]]:
        """Each round gives one run of each payer."""
        while queues:
            order = {x: (self.accounts.owed(x), queue[0].deadline) for x, queue in queues.items()}
            for payer in sorted(order, key=order.__getitem__):
                # A trusted run never waits, or a player could put off its effects by owing time.
                if rests and payer.author is not None and self.accounts.rest(payer):
                    queues[payer] = deque(x for x in queues[payer] if len(x.record) > _LARGE_BYTES)
                if queues[payer]:
                    yield payer, queues[payer].popleft()
            queues = {payer: queue for payer, queue in queues.items() if queue}

    def _still_waits(self, stored: StoredRun) -> bool:
        with self._adapter.transaction():
            if is_pending(stored):
                return self._adapter.runs.load(stored.id) is not None
            return self._engine.still_waits(stored)

    def _back_off(self, stored: StoredRun, now: float) -> None:
        with self._lock:
            last = self._retries.get(stored.id)
            pause = last.next_pause if last else 0
            following = min(2 * pause or 1, _LONGEST_PAUSE_SECONDS)
            self._retries[stored.id] = _Retry(stored.prompt, now + pause, following)
