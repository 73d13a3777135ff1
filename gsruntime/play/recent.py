"""Remembers the runs that this process has just stored, so that an answer need not parse them.

The store is still read at each answer. What is remembered is used only if the stored row is exactly
the one that was written, so a run that another process has moved on, or that is damaged, is read
from its row as usual.
"""

from typing import Any

from gsruntime.language.builtins.question import Question
from gsruntime.play import formats
from gsruntime.play.journal import History
from gsruntime.values.plain import decoded, encode
from gsruntime.world.messages import Prompt
from gsruntime.world.stores import StoredRun

# Together these bound the memory that is held, to about 40 MB at worst and 3 MB for usual runs.
_MOST_RUNS, _LONGEST_ROW = 1_000, 3_000


class RecentRuns:
    """It is thread-safe, because each method changes its dict in single steps."""

    def __init__(self) -> None:
        self._runs: dict[str, tuple[StoredRun, Prompt, list[object], tuple[Any, ...]]] = {}

    def keep(self, row: StoredRun, run: History, prompt: Prompt, question: Question) -> None:
        if run.members or len(row.record) + len(row.prompt) > _LONGEST_ROW:
            return
        if len(self._runs) >= _MOST_RUNS:
            self._runs.clear()
        # These are the fields of `History` from `context` on. The words and answers are not stored.
        start = run.context, run.seed, run.rolls, (), ()
        fields = *start, run.journal, run.checkpoints, question, (), run.cause, run.payer
        self._runs[row.id] = row, prompt, [*map(encode, run.inputs)], fields

    def forget(self, row: StoredRun) -> None:
        self._runs.pop(row.id, None)

    def restore(self, row: StoredRun) -> tuple[History, Prompt]:
        """The same as `formats.restore`."""
        if (known := self._runs.get(row.id)) is None or known[0] != row:
            return formats.restore(row)
        _, prompt, inputs, fields = known
        return History(row.id, prompt.caller, [*map(decoded, inputs)], *fields), prompt
