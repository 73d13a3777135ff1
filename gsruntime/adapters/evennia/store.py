"""Waiting runs as rows of Evennia's ServerConfig table, so that a game needs no table of ours.

A run's row is named `gs:run:ID:cCALLER:tADDRESSEE:DEADLINE:pPROGRAM`, and found by the parts of
that name. Rows are read past Evennia's cache, which knows nothing of a rollback.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection
from evennia.server.models import ServerConfig

from gsruntime import Letter, StoredRun

_RUN, _SOURCES, _LETTER = "gs:run:", "gs:sources:", "gs:letter:"
_TRIGGERS, _SAVED = "gs:triggers:", "gs:s:"
_AUTHORS, _SECRETS = "gs:confined", "gs:secrets:"
# The author of a script that format 2 knew only as some builder's. No object has this id.
UNKNOWN_AUTHOR = "?"
# The category of the Attributes that hold keys.
CATEGORY = "gs"
# The runtime's key for an owner's triggers. As an Attribute, a builder could @set it.
TRIGGERS_KEY = "gs.triggers"
# A deadline that never comes must still fit in a name. This one is in the year 4147.
_LATEST = 16**9 - 1


def rows(prefix: str, **conditions: object) -> Any:
    if connection.vendor == "sqlite":
        # Its LIKE uses no index, and would read every row of the log.
        conditions |= {"db_key__gte": prefix, "db_key__lt": prefix + "~"}
    return ServerConfig.objects.filter(db_key__startswith=prefix, **conditions).order_by("id")


def _values(found: Any) -> list[Any]:
    return [json.loads(text) for text in found.values_list("db_value", flat=True)]


def read(name: str) -> Any:
    # A tick reads rows for each trigger that is due, and Django builds a query far more slowly.
    table = ServerConfig._meta
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT db_value FROM {table.db_table} WHERE db_key = %s", [name])
        row = cursor.fetchone()
    return json.loads(table.get_field("db_value").from_db_value(row[0])) if row else None


def write(name: str, value: object) -> None:
    if not ServerConfig.objects.filter(db_key=name).update(db_value=json.dumps(value)):
        insert(name, value)


def insert(name: str, value: object) -> None:
    ServerConfig.objects.bulk_create([ServerConfig(db_key=name, db_value=json.dumps(value))])


def _write_or_remove(name: str, value: object) -> None:
    if value is None:
        ServerConfig.objects.filter(db_key=name).delete()
    else:
        write(name, value)


def triggers(owner_id: str) -> str | None:
    text: str | None = read(_TRIGGERS + owner_id)
    return text


def set_triggers(owner_id: str, text: str | None) -> None:
    _write_or_remove(_TRIGGERS + owner_id, text)


def having_triggers(ids: Collection[str]) -> list[str]:
    found = ServerConfig.objects.filter(db_key__in=[_TRIGGERS + each for each in ids])
    names = set(found.values_list("db_key", flat=True))
    return [each for each in ids if _TRIGGERS + each in names]


def saved(owner_id: str) -> dict[str, str]:
    """The records of an owner's scripts, by name."""
    found = rows(prefix := f"{_SAVED}{owner_id}:").values_list("db_key", "db_value")
    return {name.removeprefix(prefix): json.loads(text) for name, text in found}


def keep(owner_id: str, name: str, record: str | None) -> None:
    _write_or_remove(f"{_SAVED}{owner_id}:{name}", record)


def secrets(owner_id: str) -> dict[str, object]:
    """An owner's `Secret.` keys. They are no Attributes, since any builder can examine those."""
    return read(_SECRETS + owner_id) or {}


def set_secret(owner_id: str, key: str, value: object) -> None:
    others = {name: x for name, x in secrets(owner_id).items() if name.casefold() != key.casefold()}
    _write_or_remove(
        _SECRETS + owner_id, (others if value is None else others | {key: value}) or None
    )


def remove_owner(owner_id: str) -> None:
    """Removes the scripts and the secrets of an object that was deleted."""
    rows(f"{_SAVED}{owner_id}:").delete()
    _write_or_remove(_SECRETS + owner_id, None)


def authors() -> dict[str, str]:
    """The id of the builder who owns each script, by name. Admins' scripts are not listed."""
    stored = read(_AUTHORS) or {}
    return stored if isinstance(stored, dict) else dict.fromkeys(stored, UNKNOWN_AUTHOR)


def set_author(script: str, author_id: str | None) -> None:
    others = {name: each for name, each in authors().items() if name != script}
    write(_AUTHORS, others | {script: author_id} if author_id else others)


def _runs(prefix: str = _RUN, **conditions: object) -> list[StoredRun]:
    return [StoredRun(*fields) for fields in _values(rows(prefix, **conditions))]


def _program_part(program: str) -> str:
    # A name has 64 characters at most. Two programs that share this only keep sources longer.
    return f":p{program[:8]}"


class EvenniaRuns:
    def save(self, run: StoredRun, sources: str) -> None:
        parts = f"{run.id}:c{run.caller}:t{run.to or ''}:{int(min(run.deadline, _LATEST)):x}"
        write(_RUN + parts + _program_part(run.program), run)
        if not rows(_SOURCES + run.program).exists():
            write(_SOURCES + run.program, sources)

    def remove(self, run_id: str) -> None:
        if run := self.load(run_id):
            rows(f"{_RUN}{run_id}:").delete()
            if not rows(_RUN, db_key__endswith=_program_part(run.program)).exists():
                rows(_SOURCES + run.program).delete()

    def load(self, run_id: str) -> StoredRun | None:
        return next(iter(_runs(f"{_RUN}{run_id}:")), None)

    def sources(self, program: str) -> str | None:
        text: str | None = read(_SOURCES + program)
        return text

    def waiting_for(self, character_id: str) -> Sequence[StoredRun]:
        return _runs(db_key__contains=f":t{character_id}:")

    def started_by(self, character_id: str) -> Sequence[StoredRun]:
        return _runs(db_key__contains=f":c{character_id}:t")

    def due(self, now: float, most: int) -> Sequence[StoredRun]:
        names = rows(_RUN).values_list("db_key", flat=True)
        seconds = {name: int(name.split(":")[-2], 16) for name in names}
        soonest = sorted(
            (name for name in seconds if seconds[name] <= now), key=seconds.__getitem__
        )
        runs = (run for run in _runs(db_key__in=soonest[:most]) if run.deadline <= now)
        return sorted(runs, key=lambda run: run.deadline)

    def post(self, letters: Sequence[Letter]) -> None:
        for letter in letters:
            write(_LETTER + letter.id, letter)

    def unsent(self, before: float, most: int) -> Sequence[Letter]:
        letters = (Letter(*fields) for fields in _values(rows(_LETTER)))
        return [letter for letter in letters if letter.sent <= before][:most]

    def discard(self, letter_ids: Sequence[str]) -> None:
        rows(_LETTER, db_key__in=[_LETTER + each for each in letter_ids]).delete()

    def take_letter(self, letter_id: str) -> bool:
        """Discard it. False if that was done already."""
        return bool(ServerConfig.objects.filter(db_key=_LETTER + letter_id).delete()[0])
