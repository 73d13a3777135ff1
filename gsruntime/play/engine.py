"""Plays a slice of a run and commits it, so that nothing is lost or done twice.

The engine uses optimistic concurrency. `play_and_commit` has these steps:

1. Play the slice with no lock held (`play_only`). This changes nothing: see `slice.py`.
2. Open the host's transaction. Check that the run still waits where it did, so that of two answers
   only one wins. Then check that all that the slice read is unchanged (`_save`).
3. If a read has changed, go back to step 1. The fourth try plays inside the transaction, where
   nothing can change, so it always succeeds.
4. In the same transaction, write the keys, the run's new state, its messages, its log record and
   the triggers that it sets off (`commit.py`, then the rest of `_save`).
5. After the commit, deliver the messages and start those triggers.

A crash before the commit leaves the run as it was. After the commit, the messages and triggers are
in the store, and the next `tick` in any process finishes step 5.

A `World` on PostgreSQL has `drafts`, which do steps 2 and 4 in one round trip without the world's
lock. See `world/storage/optimistic_commit.py`.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from time import perf_counter
from typing import Any

from gsruntime.language.loading.programs import LoadedProgram, ProgramCache
from gsruntime.play import format1, formats, groups, rearranging, trigger_queue
from gsruntime.play.commit import Committer
from gsruntime.play.journal import History
from gsruntime.play.outbox import Act, Outbox
from gsruntime.play.recorder import Pending, Recorder
from gsruntime.play.results import Answerer, Run, TraceLine, wait_on
from gsruntime.play.slice import GuardAsker, OddsSolver, Slice
from gsruntime.play.slice_prompts import Replayed, Suspension
from gsruntime.values.errors import (
    AnswerError,
    Fault,
    Problem,
    UnreadableRun,
)
from gsruntime.values.kinds import Character, Value
from gsruntime.values.plain import encode
from gsruntime.values.text import quoted
from gsruntime.world.host import Conflict, HostAdapter
from gsruntime.world.messages import Message, character_data
from gsruntime.world.pending import Payer
from gsruntime.world.places import Veto
from gsruntime.world.stores import StoredRun

# For each try at a slice, whether it is played inside the transaction.
_TRIES_LOCKED = False, False, False, True
GONE = "That question is no longer waiting for an answer."

Played = tuple[Run, Suspension | None]
# A committed slice: the run, where it stopped, what to deliver, and the log's record.
Saved = tuple[Run, Suspension | None, list[Message | Act], Pending | None]


class MovedOn(AnswerError):
    """The stored run changed after it was read."""


def new_luck() -> int:
    """A secret seed for one slice, so that starting its command again gives the same rolls."""
    return int.from_bytes(os.urandom(32))


def answered(history: History, answer: Value) -> History:
    data = character_data(answer) if type(answer) is Character else encode(answer)
    history.journal = [*history.journal, ["answer", data]]
    return history


class Engine(Committer):
    def __init__(
        self,
        adapter: HostAdapter,
        programs: ProgramCache,
        outbox: Outbox,
        npc: Answerer | None,
        solve: OddsSolver,
    ) -> None:
        super().__init__(adapter, programs, outbox)
        self.npc, self.solve, self.recorder = npc, solve, Recorder(adapter)
        # Runs that `Runtime.play` is handling in this process. A tick leaves their deadlines alone.
        self.attended: set[str] = set()
        # For each run that is traced, how many more lines it may list.
        self.traced: dict[str, int] = {}
        self.limits = programs.environment.limits
        self.start_caused: Callable[[Sequence[StoredRun]], tuple[Run, ...]] = lambda _: ()
        self.ask_guards: GuardAsker | None = None

    def advance(
        self,
        loaded: LoadedProgram,
        history: History,
        npc: Answerer | None,
        previous: StoredRun | None = None,
        claim: trigger_queue.Claim | None = None,
    ) -> Run:
        """Play and commit one slice.

        `previous` is the stored run that it goes on from. `claim` is given if a trigger starts it.
        """
        if not (drafts := self.adapter.drafts):
            return self.play_and_commit(loaded, history, npc, previous, claim)
        history.luck = new_luck()
        return drafts.run(partial(self.play_and_commit, loaded, history, npc, previous, claim))

    def play_and_commit(
        self,
        loaded: LoadedProgram,
        history: History,
        npc: Answerer | None,
        previous: StoredRun | None,
        claim: trigger_queue.Claim | None = None,
    ) -> Run:
        """The five steps above. If the host has drafts, call this inside `drafts.run`."""
        if (rules := loaded.request.confinement) and not history.payer:
            history.payer = Payer(history.caller.id, next(iter(rules.authors), history.caller.id))
        adapter, is_traced = self.adapter, history.id in self.traced
        play = self._play_traced if is_traced else self.play_only
        for locked in _TRIES_LOCKED:
            attempt = Slice(adapter, loaded, history, npc or self.npc, self.solve, self.ask_guards)
            if locked:
                saved = self._save_locked(attempt, play, previous, claim)
            elif adapter.drafts:
                saved = self._save_drafted(attempt, play(attempt), previous, claim)
            else:
                saved = self._save_locked(attempt, play(attempt), previous, claim)
            if saved:
                break
        assert saved
        run, stop, to_send, logged = saved
        if attempt.said:
            self.speech.charge(attempt.said)
        self.recorder.committed(logged, run.error)
        if attempt.ended or attempt.has_asked_guards:
            for record in attempt.ended:
                self.recorder.committed(record)
            for finish in attempt.guards.after_commit:
                finish()
        if is_traced:
            self._count_traced(run)
        if stop:
            # The traceback refers to this frame. That cycle would keep the slice in memory.
            stop.__traceback__ = None
        if to_send:
            for text in trigger_queue.hand_over(self.outbox, to_send, history):
                run.warnings += (Problem("warning", text),)
        if run._caused and not claim:
            run.triggered = self.start_caused(run._caused)
        return run

    def _save(
        self,
        attempt: Slice,
        played: Played | Callable[[Slice], Played],
        previous: StoredRun | None,
        claim: trigger_queue.Claim | None,
    ) -> Saved | None:
        """Steps 2 and 4. Return None if a read has changed.

        On the last try, `played` is the function that plays the slice, and it is called here.
        """
        if previous:
            self.check_still_waiting(previous)
        elif claim:
            claim.check()
        if callable(played):
            played = played(attempt)
        elif not attempt.view.still_holds():
            return None
        run, stop = played
        to_send = self._commit(attempt, run, stop, previous)
        logged = self.recorder.slice(attempt, run)
        has_acts = len(run.messages) < len(attempt.outgoing)
        if has_acts or attempt.view.is_watched or claim or attempt.history.cause:
            trigger_queue.note(self.adapter, attempt, run, claim)
        if run.rearranged or attempt.earlier_spawns:
            # This comes last, so that a timer that destroys its owner leaves no next turn.
            rearranging.count_spawns(attempt, run)
            told, attempt.ended = rearranging.settle_runs(
                self.adapter, self.recorder, run.rearranged, run.id
            )
            to_send += self.outbox.store(told)
        return run, stop, to_send, logged

    def _save_locked(
        self,
        attempt: Slice,
        played: Played | Callable[[Slice], Played],
        previous: StoredRun | None,
        claim: trigger_queue.Claim | None,
    ) -> Saved | None:
        """Call `_save` in a transaction. If the host vetoes it, save the slice as failed."""
        while True:
            try:
                with self.adapter.transaction():
                    return self._save(attempt, played, previous, claim)
            except Veto as veto:
                if attempt.failure:
                    attempt.final = None
                attempt.logged, played = (), (Run(attempt.history.id), None)
                attempt.fail(attempt.failure or Problem("runtime", str(veto)))

    def _save_drafted(
        self,
        attempt: Slice,
        played: Played,
        previous: StoredRun | None,
        claim: trigger_queue.Claim | None,
    ) -> Saved | None:
        """Call `_save` in a draft. After a conflict, restore the slice and try to save again."""
        history, (run, stop) = attempt.history, played
        writes, final, outgoing = attempt.view.writes, attempt.final, [*attempt.outgoing]
        before = history.journal, history.checkpoints, history.members
        while True:
            try:
                with self.adapter.committing():
                    return self._save(attempt, (copy(run), stop), previous, claim)
            except Exception as error:
                history.journal, history.checkpoints, history.members = before
                attempt.view.writes, attempt.final, attempt.failure = writes, final, None
                attempt.outgoing[:] = outgoing
                if not isinstance(error, Conflict):
                    raise

    def _play_traced(self, attempt: Slice) -> Played:
        from gsruntime.play.tracer import LineTracer

        tracer = LineTracer(self.traced.get(attempt.history.id, 0), skips_replay=True)
        with tracer.following(attempt):
            run, stop = self.play_only(attempt)
        cut = TraceLine(None, None, f"Only the first {len(tracer.lines):,} lines are shown.")
        cut.messages = tracer.lines[-1].messages if tracer.lines else 0
        run.trace = (*tracer.lines, cut) if tracer.is_cut else tuple(tracer.lines)
        return run, stop

    def _count_traced(self, run: Run) -> None:
        left = self.traced.pop(run.id, 0) - sum(not line.waits for line in run.trace)
        if run.prompt and left >= 0:
            self.traced[run.id] = left

    def check_still_waiting(self, stored: StoredRun) -> None:
        if not self.still_waits(stored):
            raise MovedOn(GONE)

    def still_waits(self, stored: StoredRun) -> bool:
        current = self.adapter.runs.load(stored.id)
        return bool(current and current.record == stored.record and current.caller == stored.caller)

    def play_only(self, attempt: Slice) -> Played:
        """Step 1: run the script until it ends, fails or reaches a prompt."""
        loaded, history = attempt.loaded, attempt.history
        compiled, started = loaded.compiled, perf_counter()
        run, stop = Run(history.id, loaded.program.warnings), None
        held: Mapping[str, Any]
        try:
            run._value, held = compiled.run(attempt, history.inputs)
        except Suspension as suspension:
            run.prompt, held, stop = suspension.prompt, compiled.locals_at(suspension), suspension
            if stop.members:
                wait_on(run, groups.open_prompts(stop.members))
        except (Fault, RecursionError) as error:
            run.error, held = compiled.unit.problem(error), {}
            format1.check_commands(history, [run.error])
        except UnreadableRun:
            format1.check_commands(attempt.history, attempt.loaded.program.warnings)
            raise
        attempt.seconds = perf_counter() - started
        if attempt.journal.left:
            format1.check_commands(attempt.history, attempt.loaded.program.warnings)
            raise attempt.journal.mismatch(run.error.summary if run.error else "")
        if attempt.debugged:
            run.debug = tuple(attempt.debugged)
        if history.words and not run.error and (left := history.words[attempt.answers_used :]):
            message = f"No prompt took {quoted(' '.join(left))}."
            run.warnings += (Problem("warning", message, code="unused words"),)
        run._variables = partial(compiled.variables, held)
        return run, stop

    def row(self, run_id: str) -> StoredRun | None:
        if not (run_id.isascii() and run_id.isalnum()):
            return None
        with self.adapter.reading():
            return self.adapter.runs.load(run_id)

    def stored(self, run_id: str) -> StoredRun | None:
        """The run's row, unless the run has ended and its row is only kept for inspection."""
        row = self.row(run_id)
        return row if row and row.caller != formats.ENDED else None

    def program(self, stored: StoredRun) -> LoadedProgram:
        """The script as it was when the run started."""

        def read_sources() -> str | None:
            with self.adapter.reading():
                # Check afterwards, so that a run that has just ended does not look damaged.
                sources = self.adapter.runs.sources(stored.program)
                self.check_still_waiting(stored)
                return sources

        return self.programs.restore(stored.program, read_sources)

    def replay(self, loaded: LoadedProgram, history: History) -> Callable[[], Mapping[str, Value]]:
        """Replay a run to its prompt, or raise UnreadableRun. The result gives its variables."""
        try:
            attempt = Slice(self.adapter, loaded, answered(history, None), None, self.solve)
            return self.play_only(attempt)[0]._variables
        except Replayed as arrival:
            return partial(loaded.compiled.variables, loaded.compiled.locals_at(arrival))
