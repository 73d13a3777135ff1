"""One account for each player of the processor time that was spent for them.

A second of work is paid for with ten seconds of rest, after a short burst that is free. `tick`
charges the work that it wakes, and a server charges typed commands, so both draw on one account.
Accounts are kept by each process, and are not stored.
"""

import threading
from collections.abc import Callable
from time import monotonic, thread_time

from gsruntime.values.kinds import Character
from gsruntime.world.pending import Payer

REST_FACTOR = 10
BURST_SECONDS = 4


class Stopwatch:
    """Counts no more time than the game's clock does, so work is free while a test holds that."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._clock, self._wall, self._processor = now(), monotonic(), thread_time()

    def seconds(self) -> float:
        return min(self._now() - self._clock, monotonic() - self._wall)

    def processor_seconds(self) -> float:
        return min(self._now() - self._clock, thread_time() - self._processor)


def _account(payer: Payer | Character) -> tuple[str, str]:
    """Another author's scripts have a separate account, or they could put a player in debt."""
    return payer.id, (payer.author if isinstance(payer, Payer) else None) or payer.id


class Accounts:
    """`runtime.accounts`. Any thread may use it."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now, self._lock = now, threading.Lock()
        self._paid_at: dict[tuple[str, str], float] = {}

    def charge(self, payer: Payer | Character, seconds: float) -> None:
        """Add this much processor time to what they owe."""
        if seconds > 0:
            with self._lock:
                paid_at = self._now() + self.owed(payer) + REST_FACTOR * seconds
                self._paid_at[_account(payer)] = paid_at

    def owed(self, payer: Payer | Character) -> float:
        """The seconds of rest that would pay for all of their work."""
        now = self._now()
        return max(0, self._paid_at.get(_account(payer), now) - now)

    def rest(self, payer: Payer | Character) -> float:
        """How many seconds must pass before more work is done for them."""
        return max(0, self.owed(payer) - BURST_SECONDS)

    def forget_paid(self) -> None:
        with self._lock:
            now = self._now()
            self._paid_at = {key: at for key, at in self._paid_at.items() if at > now}
