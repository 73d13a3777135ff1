"""Lists the runs that wait, and those of them that could not go on."""

from typing import NamedTuple

from gsruntime.play import ended, formats, groups
from gsruntime.play.engine import Engine
from gsruntime.play.log.recorder import pinned_name
from gsruntime.play.log.records import script_name
from gsruntime.play.results import StuckRun
from gsruntime.values.errors import AnswerError, NeedsOtherRuntime, UnreadableRun
from gsruntime.values.kinds import Character
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import Prompt
from gsruntime.world.pending import is_pending
from gsruntime.world.store import StoredRun

_ALL = 2**31 - 1


class WaitingRun(NamedTuple):
    """A gsWait is a prompt to nobody. A run that cannot be read here has no `prompts`."""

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
        rows = runs.started_by(caller.id) if caller else runs.due(ended.NEVER - 1, _ALL)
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
        waiting = engine.adapter.runs.due(ended.NEVER - 1, _ALL)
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
