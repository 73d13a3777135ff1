"""The rows that triggers keep in a `RunStore`, beside its waiting runs.

- A *firing* is a trigger that has yet to start. A *timer* is a firing that is due later.
- A *tally* counts the runs in one chain of triggers, to enforce the chain's limit.
- A *receipt* records which player a trigger's waiting run counts against.

Using the run store means that a host needs no extra table for triggers. These rows have ids that no
run has, and callers that no character has, so a search for runs never finds them.
"""

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

from gsruntime.values.kinds import Character
from gsruntime.world.messages import dumps
from gsruntime.world.stores import RunStore, StoredRun
from gsruntime.world.triggers import Trigger, identity

_FIRING, _TALLY, _RECEIPT = "t.", "n.", "r."
_PROGRAM = "triggers"
# The deadline of a timer that was loaded from a world file. The first tick sets the real one.
UNSET = 0.0
NEVER = 1e15


class Payer(NamedTuple):
    """Whose quotas a run counts against. `id` is the character who caused the run.

    `author` is None for a trusted script. For a confined one it is whoever attached the trigger, or
    else the confinement's first author, or else the caller. `trigger` names the trigger that
    started the run, if one did.
    """

    id: str
    author: str | None = None
    trigger: str = ""


class Cause(NamedTuple):
    """Why a triggered run started: the trigger's `identity`, the chain's id, and a depth from 1."""

    trigger: str
    chain: str
    depth: int


class Firing(NamedTuple):
    """A trigger that has yet to start. `run` is the id that its run will have.

    `variables` are in their stored form. `missed` is the time when a process first found that it
    lacks the script. `caused_by` is the id of the character who started the chain, if any.
    """

    run: str
    owner: Character
    cause: Cause
    variables: dict[str, Any]
    context: str = ""
    seed: int | None = None
    missed: float | None = None
    caused_by: str | None = None


def new_id() -> str:
    return os.urandom(6).hex()


def is_pending(stored: StoredRun) -> bool:
    """Whether the row is a firing, a tally or a receipt, and not a waiting run."""
    return stored.id.startswith((_FIRING, _TALLY, _RECEIPT))


def is_tally(stored: StoredRun) -> bool:
    return stored.id.startswith(_TALLY)


def _save(
    runs: RunStore, row_id: str, caller: str, due: float, body: object, extra: str = "{}"
) -> StoredRun:
    runs.save(row := StoredRun(row_id, caller, None, due, _PROGRAM, extra, dumps(body)), "")
    return row


def save(runs: RunStore, firing: Firing, due: float) -> StoredRun:
    owner = firing.owner
    body = firing._asdict() | {"owner": [owner.id, owner.name]}
    # A 0.2 server drops a firing whose record has an unknown field, so this one is stored apart.
    extra = dumps({"caused_by": body.pop("caused_by")})
    return _save(runs, _FIRING + firing.run, f"gs!{owner.id}", due, body, extra)


def save_timer(runs: RunStore, trigger: Trigger, due: float) -> None:
    run = new_id()
    event = {"EVENT": {"Map": {"name": "every", "data": ""}}}
    save(runs, Firing(run, trigger.owner, Cause(identity(trigger), run, 1), event), due)


def read(stored: StoredRun) -> Firing | None:
    """Return the firing in this row, or None if the row is damaged."""
    try:
        firing = Firing(**json.loads(stored.record), **json.loads(stored.prompt))
        owner: Any = firing.owner
        return firing._replace(owner=Character(*owner), cause=Cause(*firing.cause))
    except (ValueError, TypeError):
        return None


def of_owner(runs: RunStore, owner: Character) -> list[StoredRun]:
    return list(runs.started_by(f"gs!{owner.id}"))


def is_alive(runs: RunStore, run_id: str) -> bool:
    """Whether the run is yet to start, or waits."""
    return bool(runs.load(_FIRING + run_id) or runs.load(run_id))


def chain_of(tally: StoredRun) -> str:
    return tally.id.removeprefix(_TALLY)


def take_tally(runs: RunStore, chain: str) -> tuple[int, list[str]]:
    """Remove a chain's tally. Return its count of runs, and the ids of those that may be alive."""
    if not (row := runs.load(_TALLY + chain)):
        return 0, []
    runs.remove(row.id)
    try:
        count, members = json.loads(row.record)
        return int(count), list(map(str, members))
    except (ValueError, TypeError):
        return 0, []


def save_tally(runs: RunStore, chain: str, count: int, members: list[str], due: float) -> None:
    _save(runs, _TALLY + chain, "gs!", due, [count, members])


def save_receipt(runs: RunStore, run_id: str, payer: Payer) -> None:
    _save(runs, _RECEIPT + run_id, f"gs${payer.id}", NEVER, payer)


def remove_receipt(runs: RunStore, run_id: str) -> None:
    if runs.load(_RECEIPT + run_id):
        runs.remove(_RECEIPT + run_id)


def receipts(runs: RunStore, payer_id: str) -> list[tuple[str, Payer]]:
    """The ids and payers of the waiting runs that this character caused, oldest first."""
    found = []
    for row in runs.started_by(f"gs${payer_id}"):
        with suppress(ValueError, TypeError):
            found.append((row.id.removeprefix(_RECEIPT), Payer(*json.loads(row.record))))
    return found


def spawns_of(runs: RunStore, chain: str) -> int:
    """How many characters a chain has spawned. That count is in a second tally."""
    row = runs.load(f"{_TALLY}{chain}.s")
    with suppress(ValueError, TypeError, LookupError):
        return int(json.loads(row.record)[0]) if row else 0
    return 0


def add_spawns(runs: RunStore, chain: str, more: int, members: list[str], due: float) -> None:
    """The chain's own tally is listed as a member, so that this one lasts at least as long."""
    count, earlier = take_tally(runs, f"{chain}.s")
    members = list(dict.fromkeys([_TALLY + chain, *earlier, *members]))
    save_tally(runs, f"{chain}.s", count + more, members, due)
