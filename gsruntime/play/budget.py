"""Counts what a run has used of its limits.

A replay does not check limits again. It runs on a generous allowance of steps. Where it ends, the
run continues from the counts that were stored with its prompt.
"""

from typing import Any

from gsruntime.play.journal import Spent
from gsruntime.values.limits import REPLAY_STEPS_PER_SECOND, Limits, breach, replay_allowance
from gsruntime.world.messages import dumps, from_fields
from gsruntime.world.view import Place

STEPS_PER_ACCESS = 4
_BYTES_REPLAYED_PER_STEP = 32


def stored_size(text: str | None) -> int:
    if not text:
        return 0
    return len(text) if text.isascii() and text.isprintable() else len(dumps(text))


class RunBudget:
    """One run's counts. `steps` is the closure cell that the compiled code counts down."""

    _journal_bytes = _replay_steps = _earlier_steps = _earlier_bytes = 0

    def __init__(self, limits: Limits, steps: Any, replaying: bool) -> None:
        self._limits, self._steps, self.replaying = limits, steps, replaying
        self._granted = steps.cell_contents = (
            replay_allowance(limits) if replaying else limits.steps
        )
        self.messages = self.prompts = 0
        # Journalled texts that are not measured yet. Their size only matters if the run waits.
        self.journalled: list[str | None] = []
        # The keys that the run has written, each with the most bytes that this slice gave it.
        self.keys: dict[Place, int] = {}
        # The stored size of this slice's messages and keys.
        self._output_bytes = 0

    def journal_bytes(self) -> int:
        if self.journalled:
            self._journal_bytes += sum(map(stored_size, self.journalled))
            self.journalled.clear()
        return self._journal_bytes

    def journalled_in_slice(self) -> int:
        """A quick lower bound on the bytes that this slice adds to the journal."""
        unmeasured = sum(map(len, filter(None, self.journalled)))
        return self._journal_bytes - self._earlier_bytes + unmeasured

    def count_journalled(self, size: int) -> None:
        self._journal_bytes += size

    def spent(self) -> Spent:
        steps = self._granted - self._steps.cell_contents
        counts = steps, self.messages, self.prompts, self.journal_bytes(), self._replay_steps
        return from_fields(Spent, counts)

    def resume(self, spent: Spent) -> None:
        """End the replay, and continue from the counts that the run had at its prompt."""
        steps, self.messages, self.prompts, self._journal_bytes, self._replay_steps = spent
        self.journalled.clear()
        self._earlier_bytes = self._journal_bytes
        self._granted, self.replaying = self._limits.steps, False
        self._steps.cell_contents, self._earlier_steps = self._granted - steps, steps

    def steps_of_slice(self) -> int:
        return int(self._granted - self._steps.cell_contents) - self._earlier_steps

    def is_half_spent(self) -> bool:
        limits = self._limits
        return (
            2 * self._steps.cell_contents < limits.steps
            or 2 * self.messages > limits.messages
            or 2 * self.prompts > limits.prompts
            or 2 * len(self.keys) > limits.keys_written
            or 2 * (self._output_bytes + self.journal_bytes()) > limits.stored_bytes
        )

    def count_message(self, size: int, stored: int) -> int:
        """Count a message of `size` characters and `stored` bytes. Return its number."""
        limits, steps = self._limits, self._steps
        self.messages = number = self.messages + 1
        if number > limits.messages and not self.replaying:
            raise breach(limits, "messages")
        steps.cell_contents = left = steps.cell_contents - STEPS_PER_ACCESS - size // 16
        if left < 0:
            raise breach(limits, "steps")
        self._output_bytes = output = self._output_bytes + stored
        if output > limits.stored_bytes:
            raise breach(limits, "stored_bytes")
        return number

    def count_output(self, size: int) -> None:
        self._output_bytes += size
        if self._output_bytes > self._limits.stored_bytes:
            raise breach(self._limits, "stored_bytes")

    def count_write(self, place: Place, value: str | None) -> None:
        """Count a written key. One that is written twice is stored, and counted, once."""
        keys, limits = self.keys, self._limits
        counted = keys.setdefault(place, 0)
        if self.replaying:
            return
        if len(keys) > limits.keys_written:
            raise breach(limits, "keys_written")
        if (size := stored_size(value)) > counted:
            keys[place] = size
            self._output_bytes = output = self._output_bytes + size - counted
            if output > limits.stored_bytes:
                raise breach(limits, "stored_bytes")

    def count_wait(self, seconds: int) -> None:
        """Count the replay that a deadline will cause, which no player's command pays for.

        The run owes the cost of replaying all that it has done, less a refund for each second that
        it waits. This stops a loop around a short gsWait from using ever more processor time.
        """
        # A prompt's own price covers storing it, which a replay does not do.
        cost = self._granted - self._steps.cell_contents - STEPS_PER_ACCESS * self.prompts
        cost += self.journal_bytes() // _BYTES_REPLAYED_PER_STEP
        self._replay_steps = max(0, self._replay_steps + cost - seconds * REPLAY_STEPS_PER_SECOND)
        if self._replay_steps > self._limits.replay_steps and not self.replaying:
            raise breach(self._limits, "replay_steps")
