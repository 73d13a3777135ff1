"""Lines of the folder's scripts, and failures at them, as a worker sends them to a panel."""

from pathlib import Path

from attrs import frozen

from gsruntime import Problem, ScriptError, printable
from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.snapshot import Snapshot


@frozen
class Place:
    path: Path
    line: int


@frozen
class Fault:
    text: str
    hint: str = ""
    place: Place | None = None


def place_of(file: str | None, line: int | None, snapshot: Snapshot) -> Place | None:
    """The place of a traced line, unless it is in the standard library."""
    if not file or not line or file.startswith("stdlib/"):
        return None
    path = snapshot.root / file
    return Place(path, line) if path.is_file() or path in snapshot.unsaved else None


def place_of_failure(error: QuestionFailed) -> Place | None:
    return Place(error.path, error.line) if error.path and error.line else None


def fault_of(problem: Problem) -> Fault:
    place = place_of_failure(QuestionFailed.from_error(ScriptError(problem)))
    return Fault(printable(problem.message), printable(problem.hint or ""), place)
