"""A world's part in triggers: adding a file's, and removing a character with all that it owns."""

from collections.abc import Mapping, Sequence

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Character
from gsruntime.world import pending
from gsruntime.world.reserved import TRIGGERS
from gsruntime.world.storage.memory import MemoryRecords
from gsruntime.world.storage.records import SqlRecords
from gsruntime.world.triggers import (
    Trigger,
    identity,
    period,
    triggers_in,
    triggers_text,
    with_trigger,
)

Records = MemoryRecords | SqlRecords

# A sheet that keeps a removed character's id from going to a new one.
_REMOVED = "@removed"


def plain_keys(keys: Mapping[str, str]) -> dict[str, str]:
    return {key: keys[key] for key in keys if key.casefold() != TRIGGERS}


def check_triggers_kept(keys: Mapping[str, object], owner: Character) -> None:
    if TRIGGERS in map(str.casefold, keys):
        raise InputError(f"{TRIGGERS} of {owner} cannot be removed. Detach its triggers.")


def add_triggers(records: Records, owner: Character, triggers: Sequence[Trigger]) -> None:
    """Those that the owner lacks."""
    present = list(triggers_in(owner, records.keys(owner.id)))
    new = [each for each in triggers if identity(each) not in map(identity, present)]
    for each in new:
        by = each.by and (records.by_name(each.by.name) or each.by)
        present = with_trigger(present, each._replace(owner=owner, by=by))
    if new:
        records.write(owner.id, {TRIGGERS: triggers_text(present)})
    for each in filter(period, new):
        pending.save_timer(records.runs, each._replace(owner=owner), pending.UNSET)


def last_number(records: Records) -> int:
    return max(records.count(), int(records.keys(_REMOVED).get("last", 0)))


def remove(records: Records, character: Character, private: str) -> None:
    runs = records.runs
    for row in (*runs.started_by(character.id), *pending.of_owner(runs, character)):
        pending.remove_receipt(runs, row.id)
        runs.remove(row.id)
    own = int(character.id) if character.id.isdecimal() and len(character.id) < 10 else 0
    records.write(_REMOVED, {"last": max(last_number(records), own)})
    records.remove(character, character.id, private)
