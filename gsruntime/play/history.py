"""What is kept of a run from one slice to the next, whatever the format that stores it."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from attrs import define

from gsruntime.language.builtins.context import Question
from gsruntime.values.kinds import Character, Value
from gsruntime.world.messages import Prompt
from gsruntime.world.pending import Cause, Payer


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


class Member(NamedTuple):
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
    members: Sequence[Member] = ()
    # If a trigger started it.
    cause: Cause | None = None
    # None if it is the caller, and the script is trusted.
    payer: Payer | None = None
    # A secret seed for this slice alone, so that playing it again does not roll again.
    luck: int | None = None


def new_run_id() -> str:
    return os.urandom(6).hex()
