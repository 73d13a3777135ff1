"""What is remembered of a run between slices, and where its random numbers come from.

The journal lists what a run took from outside, in order. An entry is a bare number (a roll or a
draw) or `[name, value]` (a read, an answer or a gsOdds result).

The run's output is not stored. Each slice leaves a `Checkpoint` with a digest of its prompts,
writes and messages. A replay computes the digests again and stops at the first that differs. So a
run is never resumed by a runtime that would play it differently.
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
from gsruntime.world.messages import Prompt, from_fields
from gsruntime.world.pending import Cause, Payer
from gsruntime.world.view import Place


class Spent(NamedTuple):
    """How much of each limit a run had used when it was stored."""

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


class Asking(NamedTuple):
    """Why a `before` trigger runs. `running` names it and those whose moves led to it."""

    target: Character | None
    may_refuse: bool
    running: tuple[str, ...]


@define
class History:
    """All that a replay needs besides the program. `waits_on` is the question it stopped at."""

    id: str
    caller: Character
    inputs: Sequence[Value] = ()
    context: str = ""
    seed: int | None = None
    rolls: Sequence[int] = ()
    # Answers for the caller's prompts in the first slice. They are not stored.
    words: Sequence[str] = ()
    answers: Sequence[str] = ()
    journal: Sequence[Any] = ()
    checkpoints: Sequence[Checkpoint] = ()
    waits_on: Question | None = None
    # The questions of a gsAskAll or gsAskFirst. `waits_on` is then the first of them.
    members: Sequence[GroupMember] = ()
    # Set if a trigger started the run.
    cause: Cause | None = None
    # None means that the script is trusted and counts against its caller.
    payer: Payer | None = None
    # A secret seed for this slice alone, so that playing it again does not roll again.
    luck: int | None = None
    # Set for a `before` trigger. Such a run never waits, so this is not stored.
    asking: Asking | None = None


def new_run_id() -> str:
    return os.urandom(6).hex()


_REFILL_BYTES = 64
# Drawing by remainder from this many more bits than are needed leaves a bias below 2^-128.
_SPARE_BITS = 128


class Chance:
    """A source of random numbers that a player cannot predict.

    Python's usual generator can be predicted from its output, and a script can show a player any
    amount of that. So the bits come from the operating system, or from a hash of the seed. With a
    seed, each `stage` of a run has its own stream, so a resumed run need not skip ahead.
    """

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
    """The parts of a question that a replay must repeat. Offered characters may differ."""
    kind, to, text, options, default, anyone, _, keys, bounds, together, _ = question
    options = [] if kind == "character" else [*options]
    outline: list[object] = [kind, to.id if to else None, text, options, default, anyone]
    if keys or bounds or together:
        outline += keys, bounds, together
    return outline


# The output behind each recent digest. A replay compares with it, which is quicker than hashing.
_outputs: dict[str, object] = {}
_MOST_OUTPUTS, _LONGEST_OUTPUT = 2_000, 1_000


def _digest_of(output: object) -> str:
    found = digest(text := _as_json(output))[:16]
    if len(text) <= _LONGEST_OUTPUT:
        if len(_outputs) >= _MOST_OUTPUTS:
            _outputs.clear()
        _outputs[found] = output
    return found


class Journal:
    """Reads a run's journal in a replay, and adds to it afterwards.

    `left` is the number of entries still to replay. `writes` and `sent` collect the current slice's
    output, for its digest.
    """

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

    def _end_slice(self) -> object:
        """Return the output that the slice's digest covers, and start to collect the next one's."""
        sent = [(_outline(x), x.seconds) if type(x) is Question else x for x in self.sent]
        output = sorted(self.writes.items()), sent
        self.writes, self.sent = {}, []
        return output

    def checkpoint(self, spent: Spent) -> None:
        fields = len(self.entries) - self.left, _digest_of(self._end_slice()), spent
        self.checkpoints.append(from_fields(Checkpoint, fields))

    def check(self, question: Question) -> None:
        """At a replayed prompt, check that the slice that ended here did the same as before."""
        stored, passed = self._history.checkpoints, len(self.checkpoints)
        if passed < len(stored) and stored[passed].entries == len(self.entries) - self.left:
            output, wanted = self._end_slice(), stored[passed].digest
            if output != _outputs.get(wanted) and _digest_of(output) != wanted:
                raise self.mismatch(f"Slice {passed + 1} asks, writes or says something else.")
            self.checkpoints.append(stored[passed])
        if self.left == 1:
            waits_on = self._history.waits_on
            if len(self.checkpoints) < len(stored) or not self.next_is("answer"):
                raise self.mismatch()
            if waits_on is None or not (stored or _outline(question) == _outline(waits_on)):
                raise self.mismatch("It arrives at another prompt.")
