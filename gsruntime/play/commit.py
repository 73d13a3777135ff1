"""Writes what a slice has done: its keys, its waiting run and its messages.

This is step 4 of `engine.py`, and it runs inside the host's transaction. Limits that span several
runs are checked first, since only here can no other run change the counts.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from gsruntime.language.loading.programs import ProgramCache
from gsruntime.play import fairness, formats, groups, rearranging
from gsruntime.play.fairness import Said, Speech
from gsruntime.play.notices import failure_notices
from gsruntime.play.outbox import Act, Outbox
from gsruntime.play.recent import RecentRuns
from gsruntime.play.recorder import Change, writes_of
from gsruntime.play.results import Run
from gsruntime.play.slice import Slice
from gsruntime.play.slice_prompts import Suspension
from gsruntime.values.errors import (
    InputError,
    Problem,
)
from gsruntime.values.limits import Limits, breach
from gsruntime.world import pending
from gsruntime.world.confinement import is_anothers
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import Changes
from gsruntime.world.messages import Message, from_fields
from gsruntime.world.pending import Payer
from gsruntime.world.stores import StoredRun
from gsruntime.world.synchronous import NeedsEventLoop, finished

# Given a slice's changes of place, this returns the messages to send before its own, and after.
Narrator = Callable[[Sequence[Change]], tuple[Sequence[Message], Sequence[Message]]]


class Committer:
    """The base class of `Engine`."""

    def __init__(self, adapter: HostAdapter, programs: ProgramCache, outbox: Outbox) -> None:
        self.adapter, self.programs, self.outbox = adapter, programs, outbox
        self.speech, self.recent = Speech(adapter), RecentRuns()
        self.narrator: Narrator | None = None

    def _commit(
        self, attempt: Slice, run: Run, stop: Suspension | None, previous: StoredRun | None
    ) -> list[Message | Act]:
        """Write the slice's keys, run and messages. Return the items to deliver afterwards.

        A failed slice is committed too: its waiting run is removed, and its players get notices.
        """
        history = attempt.history
        if stop or history.payer:
            self._check_shared_limits(attempt, run, stop, not previous)
        if problem := attempt.failure or run.error:
            attempt.fail(problem)
        # Keys go first, because the in-memory store cannot roll back if the host refuses them.
        if attempt.view.writes and (rearranged := self._commit_keys(attempt)):
            rearranging.move_and_destroy(self.adapter, rearranged)
            run.rearranged = tuple(rearranged)
        outgoing = attempt.outgoing
        if failure := attempt.failure:
            run.notices = failure_notices(attempt, failure)
            if said := attempt.said:
                # The slice cannot fail a second time, so what does not fit is left out.
                said.lines = {}
                outgoing[:] = filter(said.add_one, outgoing)
                run.notices = tuple(filter(said.add_notice, run.notices))
        messages: Any = outgoing
        if Act in map(type, outgoing):
            messages = [item for item in outgoing if isinstance(item, Message)]
            acts = (item for item in outgoing if isinstance(item, Act))
            run.events = tuple(filter(None, map(Act.event, acts)))
        run.messages = tuple(messages)
        if failure:
            run.prompt, run.error, run._value, run._variables = None, failure, None, dict
            outgoing = [*outgoing, *run.notices]
        if previous:
            self.remove(previous)
            if history.members and (withdrawn := groups.withdrawals(history.members)):
                run.notices, outgoing = withdrawn + run.notices, [*withdrawn, *outgoing]
        if stop and run.prompt:
            outgoing = outgoing + self._store_waiting(attempt, run, stop)
        if attempt.view.audiences:
            outgoing = rearranging.addressed(attempt, outgoing)
        if run.rearranged and self.narrator:
            first, last = self.narrator(run.rearranged)
            outgoing = [*first, *outgoing, *last]
        return self.outbox.store(outgoing)

    def _store_waiting(self, attempt: Slice, run: Run, stop: Suspension) -> list[Message]:
        """Store a run that has reached a prompt. Return the messages that carry its prompts."""
        history, loaded, runs = attempt.history, attempt.loaded, self.adapter.runs
        journal, history.members = attempt.journal, stop.members
        history.journal, history.checkpoints = journal.entries, journal.checkpoints
        row = formats.store(history, loaded.digest, stop.prompt, stop.question)
        runs.save(row, loaded.pinned)
        if history.payer and history.payer.trigger:
            pending.save_receipt(runs, history.id, history.payer)
        self.recent.keep(row, history, stop.prompt, stop.question)
        self.programs.keep(loaded.digest, loaded)
        messages = []
        for prompt in run.prompts if stop.prompt.to else ():
            if stop.members:
                runs.save(formats.store_member(loaded.digest, prompt), loaded.pinned)
            untrusted = is_anothers(loaded.request.confinement, history.caller, prompt.to)
            shown = prompt.id, "prompt", prompt.text, None, prompt.to, prompt.context
            messages.append(from_fields(Message, (*shown, prompt, untrusted, False)))
        return messages

    def _commit_keys(self, attempt: Slice) -> Sequence[Change]:
        """Give the writes to the host. If it refuses, fail the slice and offer only final ones.

        Return the slice's changes of place, of which only the spawns have been made.
        """
        commit: Callable[[Changes], object] = self.adapter.host.commit
        while attempt.view.writes:
            try:
                attempt.logged = writes_of(attempt, changes := attempt.view.changes())
                if not attempt.view.has_moves:
                    if (result := commit(changes)) is not None:
                        finished("The host's commit", result)
                    break
                moves = rearranging.planned(attempt)
                attempt.logged = [*rearranging.logged(self.adapter, moves), *attempt.logged]
                with rearranging.spawning(attempt, moves):
                    finished("The host's commit", commit(changes) if changes else None)
                return moves
            except NeedsEventLoop:
                # This is a mistake in the program, and not the host refusing the writes.
                raise
            except InputError as refusal:
                if attempt.failure:
                    attempt.final = None
                attempt.logged = ()
                attempt.fail(attempt.failure or Problem("runtime", str(refusal)))
        return ()

    def _check_shared_limits(
        self, attempt: Slice, run: Run, stop: Suspension | None, is_new: bool
    ) -> None:
        """Give the run an error if it would exceed one of the limits that span several runs."""
        history = attempt.history
        payer = history.payer or Payer(history.caller.id)
        if payer.author is not None:
            attempt.said = Said(self.speech, payer, attempt.limits)
        if not run.error and (name := self._exceeded_limit(attempt, run, payer, is_new)):
            fault = breach(attempt.limits, name).with_traceback(
                stop.__traceback__ if stop else None
            )
            run.prompt, run.error = None, attempt.loaded.compiled.unit.problem(fault)

    def _exceeded_limit(self, attempt: Slice, run: Run, payer: Payer, is_new: bool) -> str | None:
        if run.prompt and is_new and fairness.is_full(self.adapter.runs, payer, attempt.limits):
            return "waiting_runs"
        if self._asks_too_often(run, payer, attempt.limits):
            return "prompts_from_one"
        if attempt.said:
            # What a `before` trigger said inside this slice is counted under its own author.
            own = [item for item in attempt.outgoing if item.id.startswith(run.id)]
            if not attempt.said.add([*own, *run.prompts]):
                return "lines_at_once"
        return None

    def _asks_too_often(self, run: Run, payer: Payer, limits: Limits) -> bool:
        """Whether someone would have more open prompts from this caller than the limit allows."""
        # With the default limits this one cannot be reached first, which saves a query.
        if limits.prompts_from_one >= limits.waiting_runs * limits.prompts or not run.prompt:
            return False
        caller = run.prompt.caller
        asked = Counter(x.to.id for x in run.prompts if x.to and x.to != caller)
        if fairness.is_trusted_trigger(payer):
            # The trigger's older questions to the payer time out instead: see `make_room`.
            del asked[payer.id]
        for to, new in asked.items():
            waiting = formats.prompts_of(self.adapter.runs.waiting_for(to))
            old = sum(each.caller == caller and each.run != run.id for each in waiting)
            if old + new > limits.prompts_from_one:
                return True
        return False

    def remove(self, stored: StoredRun, *, keep: bool = False) -> list[StoredRun]:
        """Remove a waiting run. Return the rows of its group's prompts, which are removed too."""
        runs = self.adapter.runs
        self.recent.forget(stored)
        for row in (members := groups.member_rows(runs, stored)):
            runs.remove(row.id)
        fairness.release(runs, stored)
        if keep:
            formats.keep_ended(runs, stored)
        else:
            runs.remove(stored.id)
        return members
