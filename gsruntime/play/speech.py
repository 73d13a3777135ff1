"""Keeps a payer's confined scripts from saying more to anyone than the payer could type.

Each payer has an allowance of lines for each listener, which refills with time. A slice is judged
when it commits, and not while it runs, so the allowance never affects a replay. Allowances are
kept by each process, and are not stored.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import ceil

from gsruntime.play.outbox import Act
from gsruntime.values.kinds import Character
from gsruntime.values.limits import LINE_LENGTH, Limits
from gsruntime.world.events import WebsiteOffer
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import Message, Prompt
from gsruntime.world.pending import Payer

# A script that a player typed may tell them this many times as much in private, as a reply may.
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
