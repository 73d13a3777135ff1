"""What a run took from outside, in order, and the check that a replay does what the run did.

An entry is a bare number (a roll or a draw) or `[name, value]` (a read, an answer or a gsOdds
result). What the run gave out is not kept, only a digest for each slice. A replay works the
digests out again, and stops at the first that differs.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from attrs import define

from gsruntime.language.builtins.context import Question
from gsruntime.language.loading.programs import digest
from gsruntime.values.errors import UnreadableRun
from gsruntime.values.kinds import Character, Value
from gsruntime.world.messages import Prompt
from gsruntime.world.pending import Cause, Payer
from gsruntime.world.view import Place

# MERGED What is kept of a run from one slice to the next, whatever the format that stores it.


class Spent(NamedTuple):
    """What a run had used of its limits, at the prices of that time."""

    steps: int
    messages: int
    prompts: int
    journal_bytes: int
    replay_steps: int


class Checkpoint(NamedTuple):
    """Where a slice ended: the journal's length, and a digest of prompts, writes and messages."""

    entries: int
    digest: str
    spent: Spent


class GroupMember(NamedTuple):
    """One question of a group, and its answer once that is in."""

    prompt: Prompt
    question: Question
    answer: str | None = None


@define
class History:
    """All that a replay needs besides the program. `waits_on` is the stored question."""

    id: str
    caller: Character
    inputs: Sequence[Value] = ()
    context: str = ""
    seed: int | None = None
    rolls: Sequence[int] = ()
    # For the caller's prompts in the first slice alone, so they are not stored.
    words: Sequence[str] = ()
    answers: Sequence[str] = ()
    journal: Sequence[Any] = ()
    checkpoints: Sequence[Checkpoint] = ()
    waits_on: Question | None = None
    # If it waits on a group. `waits_on` is then the first of them.
    members: Sequence[GroupMember] = ()
    # If a trigger started it.
    cause: Cause | None = None
    # None if it is the caller, and the script is trusted.
    payer: Payer | None = None
    # A secret seed for this slice alone, so that playing it again does not roll again.
    luck: int | None = None


def new_run_id() -> str:
    return os.urandom(6).hex()


# MERGED Where chance comes from.
# MERGED
# MERGED Python's usual generator can be predicted from its output, and a script can show a player as much
# MERGED of that as it likes. So the bits come from the operating system, or from a hash of the seed.


_REFILL_BYTES = 64
# Drawing by remainder from this many more bits than are needed leaves a bias below 2^-128.
_SPARE_BITS = 128


class Chance:
    """With a seed, each `stage` of a run has its own stream, so a resumed run need not skip."""

    def __init__(self, seed: int | None, stage: int = 0) -> None:
        self._seed, self._stage = seed, stage
        self._pool = self._bits = self._refills = 0

    def below(self, count: int) -> int:
        self._bits -= count.bit_length()
        if self._bits < _SPARE_BITS:
            self._pool = int.from_bytes(self._fresh_bytes())
            self._bits = 8 * _REFILL_BYTES - count.bit_length()
        self._pool, drawn = divmod(self._pool, count)
        return drawn

    def _fresh_bytes(self) -> bytes:
        if self._seed is None:
            return os.urandom(_REFILL_BYTES)
        self._refills += 1
        return hashlib.blake2b(f"{self._seed} {self._stage} {self._refills}".encode()).digest()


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
