"""Traces a past run, by a replay that never goes live.

The journal is given one entry more than the run made, so that every roll, read and answer comes
from it and the host is never reached. The run's own limits apply again. A failure that depended on
the world, such as a conflict, does not recur, so the trace is cut at its line.
"""

from collections.abc import Sequence
from contextlib import suppress

from attrs import evolve

from gsruntime.language.builtins.question import Question
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play.budget import Budget
from gsruntime.play.history import History
from gsruntime.play.log.records import Body, Failure
from gsruntime.play.replay import Replay
from gsruntime.play.slice import Replayed
from gsruntime.play.trace_line import TraceLine
from gsruntime.play.tracer import Tracer
from gsruntime.values.errors import Fault, UnreadableRun
from gsruntime.values.kinds import Character, Value
from gsruntime.values.plain import decode, decoded
from gsruntime.world.host import HostAdapter


class _ToTheEnd(Replay):
    def __init__(self, adapter: HostAdapter, loaded: LoadedProgram, history: History) -> None:
        super().__init__(adapter, loaded, history)
        # What the clock may replay depends on when the answers came, which is not kept.
        self.budget = Budget(evolve(self.limits, replay_steps=2**62), self.steps, False)

    def _past_answer(self, question: Question) -> Value:
        if self.journal.left == 1:
            raise Replayed
        return decode(self, self.journal.value("answer"))


def trace(
    adapter: HostAdapter, loaded: LoadedProgram, run: str, bodies: Sequence[Body]
) -> list[TraceLine]:
    """`bodies` are all of the run's records, with their journals."""
    first, last = bodies[0], bodies[-1]
    inputs = [*map(decoded, first.start or ())]
    journal = [entry for body in bodies for entry in body.journal or ()]
    caller = Character(first.caller_id, first.caller_name)
    history = History(run, caller, inputs, journal=[*journal, ["end", None]])
    replay, tracer = _ToTheEnd(adapter, loaded, history), Tracer()
    with suppress(Fault, RecursionError, Replayed, UnreadableRun), tracer.following(replay):
        loaded.compiled.run(replay, history.inputs)
    lines, error = tracer.lines, Failure(*last.error) if last.error else None
    if tracer.is_cut:
        remarks = [f"Only the first {len(lines):,} lines are shown."]
    elif replay.journal.left > 1:
        remarks = ["The replay does not fit the run's record from here on."]
    else:
        remarks = []
        if error:
            visits = [at for at, x in enumerate(lines) if (x.file, x.line) == error[2:4]]
            lines = lines[: visits[-1] + 1] if visits else lines
    if error and last.offset is not None:
        remarks.append(f"It failed, and kept nothing that it did after it last waited. {error}")
    else:
        remarks.append(
            str(error or ("It waits here." if last.status == "waiting" else "It ended."))
        )
    return [*lines, *(TraceLine(None, None, text) for text in remarks)]
