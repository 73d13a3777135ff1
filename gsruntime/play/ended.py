"""Keeps the record of a run that could not be resumed, in any `RunStore`.

It is saved again under its own id, with a caller that is nobody and a deadline that never comes.
"""

import json

from gsruntime.world import pending
from gsruntime.world.messages import Prompt, prompt_from
from gsruntime.world.store import RunStore, StoredRun

NOBODY = "gs:ended"
NEVER = pending.NEVER


def keep(runs: RunStore, stored: StoredRun) -> None:
    sources = runs.sources(stored.program) or ""
    runs.remove(stored.id)
    # Under another name, or damaged sources would be shared with every later run of the script.
    program = f"ended-{stored.id}"
    runs.save(stored._replace(caller=NOBODY, to=None, deadline=NEVER, program=program), sources)


def unchecked_prompt(stored: StoredRun) -> Prompt | None:
    """The prompt of a damaged run, if it still says where to send a notice."""
    try:
        prompt = prompt_from(json.loads(stored.prompt))
        return prompt if prompt.caller.id == stored.caller and type(prompt.context) is str else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
