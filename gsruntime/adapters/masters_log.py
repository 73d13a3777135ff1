"""The commands that show what ran and what waits, and take it back."""

import re
import time
from collections.abc import Collection, Sequence

from gsruntime import Character, InputError, Runtime, SliceRecord, WaitingRun
from gsruntime.adapters import words
from gsruntime.adapters.masters_server import Server

_MOST_RECORDS = 15
_MOST_LINES = 200
_MOST_CHANGES = 10


def clock_time(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(at))


def _options(text: str, flags: Sequence[str], valued: Sequence[str]) -> dict[str, str]:
    """By name. The words before the first option are under "", and a value may have spaces."""
    found: dict[str, list[str]] = {(name := ""): []}
    # Phones turn two hyphens into a dash.
    for word in words.split(re.sub(r"(?<!\S)[–—](?=\w)", "--", text)):
        if not word.startswith("--"):
            found[name if name in valued else ""].append(word)
        elif (name := word[2:].lower()) in (*flags, *valued):
            found[name] = []
        else:
            known = ", ".join(f"--{each}" for each in (*flags, *valued))
            raise InputError(f"There is no option {word[:30]}. It has {known}.")
    for name in valued:
        if found.get(name) == []:
            raise InputError(f"--{name} needs a value.")
    return {name: " ".join(value) for name, value in found.items()}


def _cut(lines: Sequence[str], most: int, indent: str = "") -> list[str]:
    more = [f"… and {len(lines) - most:,} more"] if len(lines) > most else []
    return [indent + line for line in (*lines[:most], *more)]


def _record(record: SliceRecord, most_changes: int) -> list[str]:
    head = f"{record.run}  {clock_time(record.at)}  {record.script} by {record.caller}"
    status = f"{record.status}: {record.error}" if record.error else record.status
    return [f"{head}, {status}", *_cut([*map(str, record.changes)], most_changes, "  ")]


class LogCommands:
    def __init__(
        self, runtime: Runtime, server: Server, only: Collection[str] | None = None
    ) -> None:
        """With `only`, the log shows the runs of just those scripts."""
        self._runtime, self._server, self._only = runtime, server, only

    def log(self, who: Character, text: str) -> list[str]:
        given = _options(text, ("failed", "top", "trace"), ("since", "who", "key", "script"))
        log, run, since = self._runtime.log, given[""] or None, given.get("since")
        if "trace" in given:
            if not run:
                raise InputError("Say which run: log RUN --trace.")
            if self._only is not None and not log.slices(run=run, scripts=self._only, most=1):
                raise InputError("The log has no such run of your scripts.")
            return _cut([*map(str, log.trace(run))], _MOST_LINES)
        if "top" in given:
            totals = [
                f"{row.script}: runs {row.runs:,}, failures {row.failures:,}, {row.seconds:.3f} s"
                for row in log.top(since=since)
            ]
            return _cut(totals, _MOST_RECORDS) or ["Nothing has run."]
        records = log.slices(
            run=run,
            failed="failed" in given,
            since=since,
            who=self._server.named(who, given["who"]) if "who" in given else None,
            key=given.get("key"),
            script=given.get("script"),
            scripts=self._only,
            most=_MOST_RECORDS,
        )
        most = _MOST_LINES if run else _MOST_CHANGES
        lines = [line for each in records for line in _record(each, most)]
        return lines or ["The log has nothing like that."]

    def undo(self, who: Character, run: str) -> list[str]:
        if not run:
            raise InputError("Say which run: undo RUN. log shows them.")
        undone, left = self._runtime.log.undo(run, by=who)
        lines = [f"Undid {run}.", *_cut([*map(str, undone)], _MOST_LINES, "  ")]
        if left:
            lines.append("Left as they are:")
        return lines + _cut([*map(str, left)], _MOST_LINES, "  ")

    def _waiting(self, who: Character, given: dict[str, str]) -> list[WaitingRun]:
        caller = self._server.named(who, given["who"]) if "who" in given else None
        return self._runtime.runs(script=given.get("script"), caller=caller)

    def runs(self, who: Character, text: str) -> list[str]:
        if (given := _options(text, (), ("who", "script")))[""]:
            raise InputError("Type runs, runs --who NAME or runs --script NAME.")
        lines = []
        for run in self._waiting(who, given):
            asked = ", ".join(str(each.to) for each in run.prompts if each.to)
            waits = f"waits for {asked}" if asked else "waits"
            until = clock_time(run.deadline)
            lines.append(f"{run.id}  {run.script} by {run.caller}, {waits} until {until}")
        return _cut(lines, _MOST_LINES) or ["No run is waiting."]

    def cancel(self, who: Character, text: str) -> list[str]:
        given = _options(text, (), ("who", "script"))
        if bool(run := given.pop("")) == bool(given):
            raise InputError("Type cancel RUN, cancel --who NAME or cancel --script NAME.")
        ids = [run] if run else [each.id for each in self._waiting(who, given)]
        count = sum(map(self._runtime.cancel, ids))
        if not count:
            raise InputError("No such run is waiting. runs shows them.")
        return [f"Cancelled {count:,} run{'s' * (count > 1)}."]
