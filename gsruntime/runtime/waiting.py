"""`Runtime`'s methods that list and look after the runs that wait."""

import logging
from collections.abc import Callable

from gsruntime.language.loading.programs import checked_character
from gsruntime.play import formats, unanswered
from gsruntime.play.accounts import Accounts
from gsruntime.play.answering import open_prompt
from gsruntime.play.deadlines import TICK_SECONDS, Ticked
from gsruntime.play.results import StuckRun
from gsruntime.play.waiting import WaitingRun, stuck_runs, waiting_runs
from gsruntime.runtime.parts import Parts
from gsruntime.values.errors import StorageError
from gsruntime.values.kinds import Character
from gsruntime.world.messages import Prompt
from gsruntime.world.synchronous import synchronous


class Waiting(Parts):
    def prompts(self, character: Character) -> list[Prompt]:
        """What waits for this character's answer, oldest first."""
        with self._adapter.reading():
            stored = self._adapter.runs.waiting_for(character.id)
        now = self._adapter.now()
        return [prompt for prompt in formats.prompts_of(stored) if prompt.deadline > now]

    def waiting(self, caller: Character) -> list[Prompt]:
        """The prompts and waits of the runs that this character started."""
        with self._adapter.reading():
            return formats.prompts_of(self._adapter.runs.started_by(caller.id))

    def prompt(self, prompt_id: str) -> Prompt | None:
        """The prompt of this id, if it still waits."""
        return open_prompt(self._engine, prompt_id)

    def runs(
        self, *, script: str | None = None, caller: Character | None = None
    ) -> list[WaitingRun]:
        """The runs that wait on a prompt or a gsWait, earliest deadline first."""
        return waiting_runs(self._adapter, script, caller and checked_character(caller))

    def cancel(self, run_id: str) -> bool:
        """End a waiting run and tell its players. False if there was none."""
        return unanswered.cancel(self._engine, run_id)

    @property
    def accounts(self) -> Accounts:
        """What each player owes for processor time. A server charges typed commands here."""
        return self._deadlines.accounts

    def tick(
        self,
        *,
        on_error: Callable[[str, Exception], object] | None = None,
        seconds: float | None = TICK_SECONDS,
    ) -> Ticked:
        """Fire what is due, triggers too, and resend lost messages. Call it about once a second.

        Players take turns, and no run starts after `seconds`. If the result's `more` is true, call
        it again soon. With `seconds=None` it plays all that is due, whatever anyone owes.

        A run that is damaged, or whose replay differs, ends. One that fails for any other reason
        keeps waiting, and is tried again: its id and the exception go to `on_error`, or the log.
        """
        on_error = synchronous("on_error", on_error)
        try:
            self._engine.outbox.retry()
            self._engine.recorder.prune()
        except StorageError:
            raise
        except Exception:
            logging.getLogger("gsruntime").exception("Stored messages could not be sent again")
        return self._deadlines.fire(on_error, seconds)

    def verify(self) -> list[StuckRun]:
        """Replay every waiting run, change nothing, and give those that could not go on here."""
        return stuck_runs(self._engine)
