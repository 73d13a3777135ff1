"""What a run took from outside, in order, and the check that a replay does what the run did.

An entry is a bare number (a roll or a draw) or `[name, value]` (a read, an answer or a gsOdds
result). What the run gave out is not kept, only a digest for each slice. A replay works the
digests out again, and stops at the first that differs.
"""

import json
from typing import Any

from gsruntime.language.builtins.context import Question
from gsruntime.language.loading.programs import digest
from gsruntime.play.history import Checkpoint, History, Spent
from gsruntime.values.errors import UnreadableRun
from gsruntime.world.view import Place

_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def _outline(question: Question) -> list[object]:
    """What a replay must ask again. Characters on offer came from the host, and are left out."""
    options = [] if question.kind == "character" else [*map(str, question.options)]
    to = question.to.id if question.to else None
    outline: list[object] = [
        question.kind,
        to,
        question.text,
        options,
        question.default,
        question.anyone,
    ]
    if question.keys or question.bounds or question.together:
        outline += question.keys, question.bounds, question.together
    return outline


class Journal:
    """`left` entries are still to be replayed. `writes` and `sent` are the current slice's."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.entries: list[Any] = [*history.journal]
        self.left = self.replayed = len(self.entries)
        self.checkpoints: list[Checkpoint] = []
        self.writes: dict[Place, str | None] = {}
        self.sent: list[object] = []

    def mismatch(self, why: str = "") -> UnreadableRun:
        message = f"The journal of run {self._history.id} does not fit its script. {why}"
        return UnreadableRun(message.rstrip())

    def next_is(self, name: str) -> bool:
        entry = self.entries[-self.left]
        return type(entry) is list and entry[0] == name

    def number(self, low: int, high: int) -> int:
        number = self.entries[-self.left]
        if type(number) is not int or not low <= number <= high:
            raise self.mismatch()
        self.left -= 1
        return number

    def value(self, name: str) -> Any:
        entry = self.entries[-self.left]
        if type(entry) is not list or entry[0] != name:
            raise self.mismatch()
        self.left -= 1
        return entry[1]

    def _end_slice(self) -> str:
        sent = [(_outline(x), x.seconds) if type(x) is Question else x for x in self.sent]
        text = _as_json([sorted(self.writes.items()), sent])
        self.writes, self.sent = {}, []
        return digest(text)[:16]

    def checkpoint(self, spent: Spent) -> None:
        self.checkpoints.append(Checkpoint(len(self.entries) - self.left, self._end_slice(), spent))

    def check(self, question: Question) -> None:
        """A replay has reached a prompt. If a slice ended here, it must have done the same."""
        stored, passed = self._history.checkpoints, len(self.checkpoints)
        if passed < len(stored) and stored[passed].entries == len(self.entries) - self.left:
            if self._end_slice() != stored[passed].digest:
                raise self.mismatch(f"Slice {passed + 1} asks, writes or says something else.")
            self.checkpoints.append(stored[passed])
        if self.left == 1:
            waits_on = self._history.waits_on
            if len(self.checkpoints) < len(stored) or not self.next_is("answer"):
                raise self.mismatch()
            if waits_on is None or not (stored or _outline(question) == _outline(waits_on)):
                raise self.mismatch("It arrives at another prompt.")
