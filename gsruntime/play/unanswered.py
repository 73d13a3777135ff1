"""What becomes of a run that gets no answer: it takes its default, times out, or is cancelled."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from gsruntime.play import ended, formats, groups
from gsruntime.play.answering import open_prompt
from gsruntime.play.engine import GONE, Engine, MovedOn, answered
from gsruntime.play.log.records import Status
from gsruntime.play.notices import notices
from gsruntime.play.results import Run
from gsruntime.values.errors import AnswerError, NeedsOtherRuntime, Problem, UnreadableRun
from gsruntime.values.kinds import Character
from gsruntime.values.text import quoted
from gsruntime.world.messages import Prompt
from gsruntime.world.store import StoredRun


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
    try:
        history, prompt = formats.restore(stored)
        default = history.waits_on.default if history.waits_on else None
        if default is not None:
            history = answered(history, groups.answers(history.members) or default)
            return engine.advance(engine.program(stored), history, None, stored)
        # If it could not have taken an answer, its player is not to blame.
        engine.replay(engine.program(stored), history)
    except NeedsOtherRuntime:
        raise
    except UnreadableRun as error:
        return _give_up(engine, stored, error)
    reason = f"{prompt.to} did not answer {quoted(prompt.text)} in time, so the script stopped."
    return _end(engine, stored, (prompt.caller, prompt.to), prompt.context, reason, "timed out")


def _give_up(engine: Engine, stored: StoredRun, error: UnreadableRun) -> Run:
    prompt = ended.unchecked_prompt(stored)
    caller = prompt.caller if prompt else engine.adapter.host.find(id=stored.caller)
    reason = f"A waiting script could not go on, so it stopped. Its run was {stored.id}."
    context = prompt.context if prompt else ""
    run = _end(engine, stored, [caller], context, reason, "failed", keep=True)
    run.error = Problem("runtime", reason, hint=str(error))
    logging.getLogger("gsruntime").error("Run %s ended, and is kept: %s", stored.id, error)
    return run
