"""Limits that span several runs, so that one player's scripts cannot crowd out the others.

Each is charged to a `Payer`, which is the player who caused the run.

- Processor time (`TimeAccounts`). After a short free burst, each second of work costs ten seconds
  of rest. `tick` and a server's typed commands charge the same account.
- Speech (`Speech`). Confined scripts may not say more to a listener than their payer could type.
  The allowance refills with time. It is checked at the commit, so it never affects a replay.
- Waiting runs (`is_full`, `make_room`). A typed or confined run fails if its payer has too many. A
  trusted trigger never fails this way, since a player could then avoid it; its older runs make room
  instead. A triggered run is stored under the trigger's owner, so it has a second row, a receipt,
  by which the payer's runs can be counted.

The first two are kept in each process's memory, and are not stored.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import ceil
from time import monotonic, thread_time

from gsruntime.play import formats
from gsruntime.play.outbox import Act
from gsruntime.values.kinds import Character
from gsruntime.values.limits import LINE_LENGTH, Limits
from gsruntime.world import pending
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import Message, Prompt, WebsiteOffer
from gsruntime.world.pending import Payer
from gsruntime.world.stores import RunStore, StoredRun

REST_FACTOR = 10
BURST_SECONDS = 4


class Stopwatch:
    """Measures time, but never more than the game's clock did. Under a stopped clock it is 0."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._clock, self._wall, self._processor = now(), monotonic(), thread_time()

    def seconds(self) -> float:
        return min(self._now() - self._clock, monotonic() - self._wall)

    def processor_seconds(self) -> float:
        return min(self._now() - self._clock, thread_time() - self._processor)


def _account(payer: Payer | Character) -> tuple[str, str]:
    """Each author's scripts have their own account, or a stranger could put a player in debt."""
    return payer.id, (payer.author if isinstance(payer, Payer) else None) or payer.id


class TimeAccounts:
    """`runtime.accounts`: the processor time that each player owes. It is thread-safe."""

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


# A script that a player typed may send that player this many times as much, in private.
_OWN_FACTOR = 10

# For each payer, author and listener, the time at which the allowance will be full again.
_Allowances = dict[tuple[str, str | None, str], float]


def _lines(text: str) -> int:
    return sum(ceil(len(line) / LINE_LENGTH) or 1 for line in text.splitlines()) or 1


def _heard(
    item: Message | Act | Prompt, near: Callable[[Character], Sequence[Character]]
) -> tuple[str, Sequence[Character | None]]:
    """The item's text, and who hears it."""
    if isinstance(item, Prompt):
        return " ".join((item.text, *item.options, item.default or "")), [item.to]
    if isinstance(item, Message):
        return item.text, [item.speaker, *near(item.speaker)] if item.speaker else [item.to]
    if isinstance(offer := item.event(), WebsiteOffer):
        return f"{offer.text} {offer.url}", [offer.character]
    return "", []


class Speech:
    def __init__(self, adapter: HostAdapter) -> None:
        self.adapter, self._lock = adapter, threading.Lock()
        self._full_at: _Allowances = {}

    def lines_used(self, payer: Payer, listener: str, limits: Limits) -> float:
        now = self.adapter.now()
        full_at = self._full_at.get((payer.id, payer.author, listener), now)
        return max(0, full_at - now) * limits.lines_per_second

    def charge(self, said: "Said") -> None:
        """Call this once the slice is committed."""
        payer, limits = said.payer, said.limits
        with self._lock:
            for listener, lines in said.lines.items():
                lines += self.lines_used(payer, listener, limits)
                full_at = self.adapter.now() + lines / limits.lines_per_second
                self._full_at[payer.id, payer.author, listener] = full_at

    def forget_refilled(self) -> None:
        with self._lock:
            now = self.adapter.now()
            self._full_at = {key: at for key, at in self._full_at.items() if at > now}


class Said:
    """The lines that one slice of a confined run gives to each listener."""

    def __init__(self, speech: Speech, payer: Payer, limits: Limits) -> None:
        self.payer, self.limits, self._speech = payer, limits, speech
        self.lines: dict[str, float] = {}
        self._near = cache(speech.adapter.near)

    def add_notice(self, notice: Message) -> bool:
        """A short notice to the caller who typed the script is a reply, and is free."""
        is_reply = not self.payer.trigger and notice.to and notice.to.id == self.payer.id
        return bool(is_reply and _lines(notice.text) == 1) or self.add([notice])

    def add_one(self, item: Message | Act) -> bool:
        return self.add([item])

    def add(self, items: Iterable[Message | Act | Prompt]) -> bool:
        """Counts all of the items if there is room for them, and otherwise none."""
        payer, limits = self.payer, self.limits
        lines = defaultdict[str, float](float, self.lines)
        for item in items:
            text, listeners = _heard(item, self._near)
            is_public = isinstance(item, Message) and item.speaker
            count = _lines(text)
            for listener in filter(None, listeners):
                is_own = not is_public and not payer.trigger and listener.id == payer.id
                lines[listener.id] += count / _OWN_FACTOR if is_own else count
        for listener_id, total in lines.items():
            used = self._speech.lines_used(payer, listener_id, limits)
            # The rounding undoes the error of adding fractions of a second to a large time.
            if round(used + total, 2) > limits.lines_at_once or not limits.lines_per_second:
                return False
        self.lines = lines
        return True


# One trusted trigger may have this many times `waiting_runs` waiting for one payer.
TRUSTED_FACTOR = 10


def is_trusted_trigger(payer: Payer) -> bool:
    return bool(payer.trigger) and payer.author is None


def is_full(runs: RunStore, payer: Payer, limits: Limits) -> bool:
    """Whether the payer may have no further waiting run."""
    if is_trusted_trigger(payer):
        return False
    # Another author's scripts are counted apart, or they could use up a player's own runs.
    author = payer.author or payer.id
    started, receipts = runs.started_by(payer.id), pending.receipts(runs, payer.id)
    if len(started) + len(receipts) < limits.waiting_runs:
        return False
    rows = (row for row in started if not formats.is_member(row))
    own = sum(not x.trigger and (x.author or x.id) == author for x in map(formats.payer_of, rows))
    caused = [run for run, each in receipts if (each.author or each.id) == author]
    room = limits.waiting_runs - own
    return len(caused) >= room and len(_waiting(runs, caused)) >= room


def _waiting(runs: RunStore, run_ids: list[str]) -> list[StoredRun]:
    """Also drops the receipt of any run that a host has removed by itself."""
    rows = {run_id: runs.load(run_id) for run_id in run_ids}
    for run_id in run_ids:
        if not rows[run_id]:
            pending.remove_receipt(runs, run_id)
    return [row for row in rows.values() if row]


def release(runs: RunStore, row: StoredRun) -> None:
    """Call this when a waiting run is removed."""
    if formats.names_a_payer(row.record) and formats.payer_of(row).trigger:
        pending.remove_receipt(runs, row.id)


def make_room(adapter: HostAdapter, payer: Payer, limits: Limits) -> list[str]:
    """Call this after a trusted trigger's run begins to wait. Gives the runs to cancel.

    The payer's oldest questions time out early, as they would if the payer went on ignoring them.
    """
    runs, most_asked = adapter.runs, max(1, min(limits.waiting_runs, limits.prompts_from_one))
    with adapter.reading():
        same = [run for run, each in pending.receipts(runs, payer.id) if each == payer]
    if len(same) <= most_asked:
        return []
    with adapter.transaction():
        rows = _waiting(runs, same)
        for row in [row for row in rows if row.to == payer.id][:-most_asked]:
            if row.deadline > adapter.now():
                sources = runs.sources(row.program) or ""
                runs.remove(row.id)
                runs.save(row._replace(deadline=adapter.now()), sources)
    return [row.id for row in rows[: -TRUSTED_FACTOR * max(1, limits.waiting_runs)]]
