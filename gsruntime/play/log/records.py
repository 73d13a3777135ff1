"""What the log says of a slice, and its stored form.

A body is a JSON list of `Body`'s fields. It holds only the journal's entries that its own slice
added, so a run's records together hold its journal once.
"""

import json
import marshal
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from gsruntime.values.errors import Problem, StorageError
from gsruntime.values.kinds import Character
from gsruntime.values.text import one_line, quoted, shorten
from gsruntime.world.log import LogEntry
from gsruntime.world.messages import dumps

RECORD_BYTES = 256 * 2**10
# The last version that writes a repeated text each time, so that JSON is at most 6 times as long.
_MARSHAL_VERSION = 2
_MOST_PACKED_BYTES = RECORD_BYTES // 6
_LONGEST_MESSAGE = 500
_LONGEST_CUT_VALUE = 20

Status = Literal["done", "waiting", "failed", "timed out", "cancelled", "undo"]


def _shown(value: str | None) -> str:
    if value is None:
        return "(none)"
    return value if value.removeprefix("-").isdecimal() and len(value) < 21 else quoted(value)


class Change(NamedTuple):
    """A character's own value of a key, before and after. None is no value of its own."""

    character: Character
    key: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        return one_line(f"{self.character}.{self.key}: {_shown(self.old)} -> {_shown(self.new)}")


class Failure(NamedTuple):
    """What the log keeps of a `Problem`."""

    kind: str
    message: str
    file: str | None
    line: int | None
    column: int | None
    hint: str | None

    def __str__(self) -> str:
        return one_line((f"{self.file}:{self.line}: " if self.file else "") + self.message)


class SliceRecord(NamedTuple):
    """One slice of a run, or its time-out, its cancelling or its undo. `at` is a Unix time.

    If it is `cut`, its changes were too large to keep whole.
    """

    run: str
    script: str
    caller: Character
    at: float
    steps: int
    seconds: float
    error: Failure | None
    changes: tuple[Change, ...]
    status: Status
    cut: bool


class Write(NamedTuple):
    """A stored change. `default` stood in for a missing `old`, and `how` is set, add or cut."""

    id: str
    name: str
    key: str
    old: str | None
    new: str | None
    how: str = "set"
    default: str | None = None

    @property
    def change(self) -> Change:
        return Change(Character(self.id, self.name), self.key, self.old, self.new)


class Body(NamedTuple):
    """`journal` starts at `offset` in the run's, and is None if it was too large to keep.

    A first slice has the run's inputs as its `start`. `omitted` counts lost writes.
    """

    status: Status
    script: str
    caller_id: str
    caller_name: str
    steps: int = 0
    microseconds: int = 0
    error: Sequence[Any] | None = None
    writes: Sequence[Sequence[Any]] = ()
    offset: int | None = None
    journal: Sequence[Any] | None = None
    start: Sequence[Any] | None = None
    omitted: int = 0


def script_name(file: str) -> str:
    """A script's name without its folders and ending."""
    return shorten(file.replace("\\", "/").rpartition("/")[2].removesuffix(".gs"), 200)


def failure(problem: Problem) -> Failure:
    file, hint = (x and shorten(x, _LONGEST_MESSAGE) for x in (problem.file, problem.hint))
    message = shorten(problem.message, _LONGEST_MESSAGE)
    return Failure(problem.kind, message, file, problem.line, problem.column, hint)


def packed(fields: tuple[Any, ...]) -> bytes | None:
    """The body of a `PackedEntry`. None if `written` might cut it, or it has a host's own types."""
    try:
        data = marshal.dumps(fields, _MARSHAL_VERSION)
    except ValueError:
        return None
    return data if len(data) <= _MOST_PACKED_BYTES else None


def written(fields: tuple[Any, ...]) -> str:
    """The text of a `Body`. One that is too large loses its journal, then its largest values."""
    if len(text := dumps(fields)) <= RECORD_BYTES:
        return text
    body = Body(*fields)._replace(journal=None, start=None)
    if len(text := dumps(body)) <= RECORD_BYTES:
        return text
    room = RECORD_BYTES - len(dumps(body._replace(writes=(), omitted=len(body.writes))))
    kept: list[Write] = []
    for write in sorted((Write(*x) for x in body.writes), key=lambda x: len(dumps(x))):
        if len(dumps(write)) > room - RECORD_BYTES // 4:
            old, new = (x and shorten(x, _LONGEST_CUT_VALUE) for x in (write.old, write.new))
            write = write._replace(old=old, new=new, how="cut", default=None)
        if (room := room - len(dumps(write)) - 1) >= 0:
            kept.append(write)
    return dumps(body._replace(writes=kept, omitted=len(body.writes) - len(kept)))


def body_of(entry: LogEntry) -> Body:
    try:
        return Body(*json.loads(entry.body))
    except (ValueError, TypeError):
        raise StorageError(f"The log's record of run {entry.run} is damaged.") from None


def record_of(entry: LogEntry) -> SliceRecord:
    body = body_of(entry)
    writes = [Write(*each) for each in body.writes]
    return SliceRecord(
        entry.run,
        body.script,
        Character(body.caller_id, body.caller_name),
        entry.at,
        body.steps,
        body.microseconds / 1e6,
        Failure(*body.error) if body.error else None,
        tuple(each.change for each in writes),
        body.status,
        bool(body.omitted) or any(each.how == "cut" for each in writes),
    )
