"""Stores our data as rows of Evennia's ServerConfig table, so a game needs no new table.

The table has only a name and a value, so whatever we search by is put in the name:

- A waiting run is `gs:run:ID:cCALLER:tADDRESSEE:DEADLINE:pPROGRAM`.
- A log entry is `gslog:POSITION:TIME:RUN`. POSITION is the number of bytes logged so far, so the
  index of names gives both the log's order and its size.
- The sources of a logged program are `gssrc:PROGRAM:SIZE`. The oldest are dropped first, and are
  stored again if the program runs again.

Reads bypass Evennia's cache, because a rollback does not update it.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

from django.db import connection
from evennia.server.models import ServerConfig

from gsruntime import Letter, LogEntry, StoredRun

_RUN, _SOURCES, _LETTER = "gs:run:", "gs:sources:", "gs:letter:"
_TRIGGERS, _SAVED = "gs:triggers:", "gs:s:"
_AUTHORS, _SECRETS = "gs:confined", "gs:secrets:"
# The author of a script that format 2 knew only as some builder's. No object has this id.
UNKNOWN_AUTHOR = "?"
# The category of the Attributes that hold keys.
CATEGORY = "gs"
# The key that holds an owner's triggers. It is a row, since a builder could @set an Attribute.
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
        """Remove a letter from the outbox. Return False if it was already gone."""
        return bool(ServerConfig.objects.filter(db_key=_LETTER + letter_id).delete()[0])


ENTRY_BYTES, SOURCE_BYTES = 16 * 2**20, 4 * 2**20
_ENTRY, _LOG_SOURCES = "gslog:", "gssrc:"
_OVERHEAD = 100
_PAGE = 200


def _at(position: int) -> str:
    return f"{_ENTRY}{position:012x}"


def _position(name: str) -> int:
    return int(name.split(":")[1], 16)


def _names(order: str) -> Any:
    return rows(_ENTRY).order_by(order).values_list("db_key", flat=True)


def _drop_before(position: int) -> None:
    # Django would load each row to delete it.
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {ServerConfig._meta.db_table}"
            " WHERE db_key LIKE %s AND db_key >= %s AND db_key < %s",
            [f"{_ENTRY}%", _at(0), _at(position)],
        )


def _keep_sources(program: str, text: str) -> None:
    if rows(f"{_LOG_SOURCES}{program}:").exists():
        return
    insert(f"{_LOG_SOURCES}{program}:{len(text) + _OVERHEAD:x}", text)
    names = [*rows(_LOG_SOURCES).reverse().values_list("db_key", flat=True)]
    totals = accumulate(int(name.rpartition(":")[2], 16) for name in names)
    extra = [name for name, total in zip(names, totals, strict=True) if total > SOURCE_BYTES]
    ServerConfig.objects.filter(db_key__in=set(extra) - {names[0]}).delete()


class EvenniaLog:
    def add(self, entry: LogEntry, sources: str) -> None:
        start = _position(last) if (last := _names("-db_key").first()) else 0
        end = start + len(entry.body) + _OVERHEAD
        insert(f"{_at(end)}:{int(entry.at):x}:{entry.run}"[:64], entry)
        step = ENTRY_BYTES // 64
        if end > ENTRY_BYTES and end // step != start // step:
            _drop_before(end - ENTRY_BYTES)
        if sources:
            _keep_sources(entry.program, sources)

    def entries(self, run: str | None, since: float) -> Iterator[LogEntry]:
        matching = rows(_ENTRY, db_key__contains=f":{(run or '')[:30]}").order_by("-db_key")
        page = matching.values_list("db_key", "db_value")[:_PAGE]
        while page := [*page]:
            found = (LogEntry(*json.loads(text)) for _, text in page)
            yield from (x for x in found if x.at >= since and run in (None, x.run))
            page = matching.filter(db_key__lt=page[-1][0]).values_list("db_key", "db_value")[:_PAGE]

    def sources(self, program: str) -> str | None:
        text = rows(f"{_LOG_SOURCES}{program}:").values_list("db_value", flat=True).first()
        return json.loads(text) if text else None

    def oldest(self) -> float | None:
        first = _names("db_key").first()
        return LogEntry(*read(first)).at if first else None

    def prune(self, before: float) -> None:
        for name in _names("db_key").iterator(_PAGE):
            # A name has the time in whole seconds.
            seconds = int(name.split(":")[2], 16)
            if seconds + 1 > before and LogEntry(*read(name)).at >= before:
                break
        else:
            name = _at(16**12 - 1)
            rows(_LOG_SOURCES).delete()
        _drop_before(_position(name))
