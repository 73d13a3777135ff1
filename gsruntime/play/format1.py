"""Lets runs that were stored in format 1 go on. No other file of `play/` has rules for it.

A format 1 run has no checkpoints, and does not list the host's commands that it needs. `upgrade`
gives its record the shape of the latest format. The other functions make up for the missing facts
while it is replayed. Once it waits again, it is stored in the latest format.

The sources that such a run pinned are upgraded by `language/loading/pinning.py`.
"""

from collections.abc import Iterable
from typing import Any

from gsruntime.language.loading.programs import digest
from gsruntime.play.journal import History, Journal, Spent
from gsruntime.values.errors import NeedsOtherRuntime, Problem
from gsruntime.values.limits import Limits

VERSION = "1"


def seal(*parts: str) -> str:
    """Unlike later seals, this one does not cover the format's number."""
    return digest("\n".join(parts))


def upgrade(body: dict[str, Any]) -> dict[str, Any]:
    return body | {"checkpoints": []}


def add_checkpoint(journal: Journal, spent: Spent, limits: Limits) -> None:
    """Make up the checkpoint at which the run waited, from what its replay has used.

    Steps may cost more than when the run started, so at least half of the limit is left to it.
    """
    journal.checkpoint(spent._replace(steps=min(spent.steps, limits.steps // 2)))


def check_commands(history: History, problems: Iterable[Problem]) -> None:
    """Leave the run for another runtime if it uses a command that this one does not know."""
    if history.waits_on and not history.checkpoints:
        for problem in problems:
            if problem.code == "unknown command":
                raise NeedsOtherRuntime(problem.summary)
