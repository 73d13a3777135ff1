"""What can happen to a waiting run: it is answered, times out, is cancelled, or is listed.

Each function reads the stored run without a lock. The commit then checks that the run still waits
at the same place, and raises `MovedOn` if another thread or process came first.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins.question import Question
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play import formats, groups
from gsruntime.play.engine import GONE, Engine, MovedOn, answered, new_luck
from gsruntime.play.journal import History
from gsruntime.play.notices import notices
from gsruntime.play.recorder import Status, pinned_name
from gsruntime.play.results import Answerer, Run, StuckRun, script_name, wait_on
from gsruntime.values.errors import AnswerError, NeedsOtherRuntime, Problem, UnreadableRun
from gsruntime.values.kinds import Character, Value
from gsruntime.values.text import quoted
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import Prompt
from gsruntime.world.pending import NEVER, is_pending
from gsruntime.world.stores import StoredRun


def _answered_in_time(history: History, answer: Value) -> History:
    """Add the answer, and refund `RunBudget.count_wait`, since a player caused this replay."""
    if history.checkpoints:
        *earlier, last = history.checkpoints
        before = earlier[-1].spent.replay_steps if earlier else 0
        if last.spent.replay_steps > before:
            last = last._replace(spent=last.spent._replace(replay_steps=before))
            history.checkpoints = [*earlier, last]
    return answered(history, answer)


def open_prompt(engine: Engine, prompt_id: str) -> Prompt | None:
    stored = engine.stored(prompt_id.partition("-")[0])
    prompt = formats.prompt_of(stored) if stored else None
    if stored and prompt and prompt.together:
        waiting = groups.open_prompts(formats.restore(stored)[0].members)
        return next((each for each in waiting if each.id == prompt_id), None)
    return prompt if prompt and prompt.id == prompt_id else None


def waiting_at(engine: Engine, prompt: Prompt) -> tuple[LoadedProgram, History]:
    """The program and history of the run that waits on this prompt. Raises AnswerError."""
    if prompt.to is None:
        raise AnswerError(GONE)
    stored, history, _ = _open_to(engine, prompt.to, prompt.id)
    return engine.program(stored), history


def answer(
    engine: Engine,
    prompt_id: str,
    given: str | Character,
    by: Character,
    npc: Answerer | None,
    abbreviated: bool = False,
) -> Run:
    """Check an answer, and play the run's next slice with it."""
    drafts = engine.adapter.drafts
    luck = new_luck() if drafts else None

    def attempt() -> Run:
        stored, history, question = _open_to(engine, by, prompt_id)
        loaded, history.luck = engine.program(stored), luck
        answer = question.accept(given, engine.adapter, loaded.environment.limits, abbreviated)
        if history.members:
            return _answer_member(engine, loaded, stored, history, prompt_id, str(answer), npc)
        if isinstance(answer, Character) and not engine.adapter.host.find(id=answer.id):
            raise AnswerError(f"{answer} is no longer in the game.")
        return engine.play_and_commit(loaded, _answered_in_time(history, answer), npc, stored)

    while True:
        try:
            return drafts.run(attempt) if drafts else attempt()
        except MovedOn:
            # If another of a group was answered meanwhile, this prompt may still be open.
            continue


def _open_to(engine: Engine, by: Character, prompt_id: str) -> tuple[StoredRun, History, Question]:
    """Load the run that waits on a prompt. Raises AnswerError unless `by` may answer it now."""
    stored = engine.stored(prompt_id.partition("-")[0])
    if stored is None:
        raise AnswerError(GONE)
    history, prompt = engine.recent.restore(stored)
    question = None if history.members else history.waits_on
    for each in history.members:
        if each.prompt.id == prompt_id and each.answer is None:
            prompt, question = each.prompt, each.question
    if prompt.id != prompt_id or question is None:
        raise AnswerError(GONE)
    if prompt.to is None or prompt.to.id != by.id:
        raise AnswerError("That question is not yours to answer.")
    if engine.adapter.now() >= prompt.deadline:
        raise AnswerError("The time to answer that has run out.")
    return stored, history, question


def _answer_member(
    engine: Engine,
    loaded: LoadedProgram,
    stored: StoredRun,
    history: History,
    prompt_id: str,
    answer: str,
    npc: Answerer | None,
) -> Run:
    """Take one answer of a group. The run goes on only if that completes the group."""
    members = history.members = groups.with_answer(history.members, prompt_id, answer)
    if groups.is_settled(members):
        history = _answered_in_time(history, groups.answers(members))
        return engine.play_and_commit(loaded, history, npc, stored)
    row = formats.store(history, stored.program, members[0].prompt, members[0].question)
    with engine.adapter.transaction():
        engine.check_still_waiting(stored)
        engine.adapter.runs.remove(prompt_id)
        engine.adapter.runs.remove(stored.id)
        engine.adapter.runs.save(row, loaded.pinned)
    run = Run(stored.id, loaded.program.warnings)
    wait_on(run, groups.open_prompts(members))
    run._variables = lambda: engine.replay(loaded, evolve(history))()
    return run


_ALL = 2**31 - 1


class WaitingRun(NamedTuple):
    """A summary of one waiting run. If its stored data cannot be read, it has no `prompts`."""

    id: str
    script: str
    caller: Character
    prompts: tuple[Prompt, ...]
    deadline: float


def waiting_runs(
    adapter: HostAdapter, script: str | None, caller: Character | None
) -> list[WaitingRun]:
    with adapter.reading():
        runs = adapter.runs
        rows = runs.started_by(caller.id) if caller else runs.due(NEVER - 1, _ALL)
        rows = [row for row in rows if not (formats.is_member(row) or is_pending(row))]
        names = {x: pinned_name(runs.sources(x)) for x in {row.program for row in rows}}
    return [
        _waiting(adapter, row, names[row.program])
        for row in sorted(rows, key=lambda row: row.deadline)
        if script is None or script_name(script).casefold() == names[row.program].casefold()
    ]


def _waiting(adapter: HostAdapter, row: StoredRun, script: str) -> WaitingRun:
    try:
        prompt = formats.prompt_of(row)
    except UnreadableRun:
        caller = adapter.host.find(id=row.caller) or Character(row.caller, row.caller)
        return WaitingRun(row.id, script, caller, (), row.deadline)
    prompts = groups.open_prompts(formats.restore(row)[0].members) if prompt.together else [prompt]
    return WaitingRun(row.id, script, prompt.caller, tuple(prompts), row.deadline)


def stuck_runs(engine: Engine) -> list[StuckRun]:
    with engine.adapter.reading():
        waiting = engine.adapter.runs.due(NEVER - 1, _ALL)
    stuck = []
    for stored in (each for each in waiting if not is_pending(each)):
        try:
            history = formats.restore(stored)[0]
            engine.replay(engine.program(stored), history)
        except UnreadableRun as error:
            ends = not isinstance(error, NeedsOtherRuntime)
            stuck.append(StuckRun(stored.id, stored.caller, stored.deadline, str(error), ends))
        except AnswerError:
            continue
    return stuck


def _end(
    engine: Engine,
    stored: StoredRun,
    players: Sequence[Character | None],
    context: str,
    reason: str,
    status: Status,
    *,
    keep: bool = False,
) -> Run:
    """End a waiting run without playing it, and tell its players why."""
    run = Run(stored.id)
    engine.traced.pop(stored.id, None)
    run.error = Problem("runtime", reason)
    with engine.adapter.transaction():
        engine.check_still_waiting(stored)
        logged = engine.recorder.ending(stored, players[0], status, run.error)
        asked = [each.to for each in formats.prompts_of(engine.remove(stored, keep=keep))]
        run.notices = notices(stored.id, context, filter(None, (*players, *asked)), reason)
        to_send = engine.outbox.store(run.notices)
    engine.recorder.committed(logged, run.error)
    engine.outbox.send(to_send)
    return run


def cancel(engine: Engine, run_id: str) -> bool:
    while stored := engine.row(run_id):
        try:
            prompt = formats.prompt_of(stored)
        except UnreadableRun:
            error, logged = Problem("runtime", "It could not be read, and was cancelled."), None
            with engine.adapter.transaction():
                if engine.adapter.runs.load(run_id) == stored:
                    caller = engine.adapter.host.find(id=stored.caller)
                    logged = engine.recorder.ending(stored, caller, "cancelled", error)
                    engine.remove(stored)
            engine.recorder.committed(logged, error)
            return True
        reason = f"The script that {prompt.caller} started was cancelled."
        asked = [each.prompt.to for each in formats.restore(stored)[0].members] or [prompt.to]
        with suppress(AnswerError):
            _end(engine, stored, (prompt.caller, *asked), prompt.context, reason, "cancelled")
            return True
    return False


def expire(engine: Engine, prompt: Prompt) -> Run:
    """Treat a prompt's time as run out."""
    while (stored := engine.stored(prompt.run)) and open_prompt(engine, prompt.id):
        with suppress(MovedOn):
            return time_out(engine, stored)
    raise AnswerError(GONE)


def time_out(engine: Engine, stored: StoredRun) -> Run:
    """At a deadline, go on with the prompt's default. If it has none, end the run."""
    try:
        history, prompt = formats.restore(stored)
        default = history.waits_on.default if history.waits_on else None
        if default is not None:
            history = answered(history, groups.answers(history.members) or default)
            return engine.advance(engine.program(stored), history, None, stored)
        # Replay first. If the run is damaged, the notice must not blame the player.
        engine.replay(engine.program(stored), history)
    except NeedsOtherRuntime:
        raise
    except UnreadableRun as error:
        return _give_up(engine, stored, error)
    reason = f"{prompt.to} did not answer {quoted(prompt.text)} in time, so the script stopped."
    return _end(engine, stored, (prompt.caller, prompt.to), prompt.context, reason, "timed out")


def _give_up(engine: Engine, stored: StoredRun, error: UnreadableRun) -> Run:
    prompt = formats.unchecked_prompt(stored)
    caller = prompt.caller if prompt else engine.adapter.host.find(id=stored.caller)
    reason = f"A waiting script could not go on, so it stopped. Its run was {stored.id}."
    context = prompt.context if prompt else ""
    run = _end(engine, stored, [caller], context, reason, "failed", keep=True)
    run.error = Problem("runtime", reason, hint=str(error))
    logging.getLogger("gsruntime").error("Run %s ended, and is kept: %s", stored.id, error)
    return run
