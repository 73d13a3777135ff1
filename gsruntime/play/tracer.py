"""Traces a run line by line, either live or from the log.

The traced code is the same compiled code that plays. Python's trace hook reports its line numbers,
which are indexes into the unit's `sites`. One `TraceLine` lasts while a call stays on one line of
the script and does not jump back. When it ends, the call's variables are compared with their last
values. The slice's methods are wrapped, to note what each line rolled, read, wrote and said.

A resumed slice first replays the run's past. That part is followed but not listed, so the list
starts at the line that waited.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from types import FrameType
from typing import Any

from attrs import Factory, define, evolve

from gsruntime.language.builtins.question import Question
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play.budget import RunBudget
from gsruntime.play.journal import History
from gsruntime.play.recorder import Body, Failure
from gsruntime.play.results import MOST_LINES, TraceLine
from gsruntime.play.slice import Replay, Slice
from gsruntime.play.slice_prompts import Replayed, Suspension
from gsruntime.values.errors import Fault, UnreadableRun
from gsruntime.values.kinds import TYPE_NAMES, Character, Value, size_of
from gsruntime.values.plain import as_literal, decode, decoded
from gsruntime.values.source import Source, Span
from gsruntime.values.text import shorten
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import Message

_MOST_NOTES = 20
_WIDTH = 120
_LARGEST_SHOWN = 500
# Every variable is compared after every line. Each costs a few units, and its size.
_MOST_WORK, _WORK_PER_VARIABLE = 3_000_000, 5


def _shown(value: Value) -> str:
    if value is None:
        return "nothing"
    if type(value) is str:
        value = value[: _WIDTH + 1]
    elif (size := size_of(value)) > _LARGEST_SHOWN:
        return f"<{TYPE_NAMES[type(value)]} of size {size:,}>"
    return shorten(as_literal(value), _WIDTH)


def _observed(result: Value, name: str, *_: object) -> str | None:
    is_plumbing = name in ("may", "entry", "entries", "catalogue size", "player")
    return None if is_plumbing else f"{name} gave {_shown(result)}"


# For each method of a slice, its note, from its result and its arguments.
_NOTES: dict[str, Callable[..., str | None]] = {
    "roll": lambda n, low, high: f"rolled {n} ({'d' if low == 1 else f'{low} to '}{high})",
    "draw": lambda n, count: f"drew {n + 1} of {count}",
    "own_key": lambda value, who, key: f"read {who}.{key}: {_shown(value)}",
    "default_key": lambda value, key: None if value is None else f"its default: {_shown(value)}",
    "set_key": lambda _, who, key, value: f"wrote {who}.{key}: {_shown(value)}",
    "set_sum": lambda _, who, key, value: f"wrote {who}.{key}: {_shown(value)}",
    "observe": _observed,
    "say": lambda _, kind, who, text: (
        f"{'told' if kind == 'private' else 'said as'} {who}: {_shown(text)}"
    ),
    "act": lambda _, name, arguments: f"called {name}",
    "ask": lambda answer, asked: f"{asked.to} answered {_shown(answer)}" if asked.to else "waited",
    "ask_together": lambda answers, _: f"they answered {', '.join(map(_shown, answers))}",
}


@define
class _ActiveCall:
    """A call in progress: its current line's `record`, and what its variables last showed."""

    head: Span
    frame: FrameType
    span: Span | None = None
    instruction: int = -1
    record: TraceLine | None = None
    is_listed: bool = False
    shown: dict[str, str] = Factory(dict)


class LineTracer:
    """Collects up to `most` lines, or fewer if the variables are large. Then `is_cut` is set."""

    def __init__(self, most: int = MOST_LINES, *, skips_replay: bool = False) -> None:
        self.lines: list[TraceLine] = []
        self.is_cut, self._most = False, most
        self._calls: list[_ActiveCall] = []
        self._work, self._texts = 0, dict[tuple[Source, int], str]()
        self._skips_replay, self._is_over = skips_replay, False

    @contextmanager
    def following(self, attempt: Slice) -> Iterator[None]:
        """Trace what this thread runs of the slice inside the block."""
        self._unit, self._main = attempt.loaded.compiled.unit, attempt.loaded.program.main
        self._names, self._attempt = self._unit.variable_names(), attempt
        self._is_past = self._skips_replay and attempt.replaying
        for name, describe in _NOTES.items():
            setattr(attempt, name, self._noting(getattr(attempt, name), describe))
        before = sys.gettrace()
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(before)
            for name in _NOTES:
                delattr(attempt, name)
            # A command that fails takes back what it said.
            for later, line in pairwise(reversed(self.lines)):
                line.messages = min(line.messages, later.messages)

    def _noting(self, method: Callable[..., Any], describe: Callable[..., str | None]) -> Any:
        def noted(*arguments: Any, **options: Any) -> Any:
            # The hook would slow a gsOdds, which is charged for its time.
            hook = sys.gettrace()
            sys.settrace(None)
            try:
                result = method(*arguments, **options)
            except Suspension:
                self._wait()
                raise
            finally:
                sys.settrace(hook)
            if self._is_past and not self._attempt.replaying:
                self._is_past = False
                for call in self._calls:
                    self._changed(call)
                if self._calls:
                    self._calls[-1].is_listed = False
                    self._list(self._calls[-1])
            if self._calls and not self.is_cut and (record := self._calls[-1].record):
                if len(record.notes) <= _MOST_NOTES and (note := describe(result, *arguments)):
                    record.notes.append(note if len(record.notes) < _MOST_NOTES else "…")
            return result

        return noted

    def _wait(self) -> None:
        if self._calls and not self.is_cut and (record := self._calls[-1].record):
            record.waits = True
        self._is_over = True

    def _record(self, file: str | None, line: int | None, text: str) -> TraceLine:
        said = sum(isinstance(each, Message) for each in self._attempt.outgoing)
        return TraceLine(file, line, text, messages=said)

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        if self.is_cut or frame.f_globals is not self._unit.globals:
            return None
        site = self._unit.sites[(frame.f_lineno or 1) - 1]
        if frame.f_code.co_name == "bind" or site.span.source.internal:
            return None
        if self._calls and (caller := self._calls[-1]).record and caller.record.notes:
            self._list(caller)
        self._calls.append(_ActiveCall(site.span, frame))
        return self._step

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        if self.is_cut or self._is_over:
            sys.settrace(None)
            return None
        call = self._calls[-1]
        if event == "return":
            self._end_line(call)
            self._calls.pop()
            if self._calls and (left := self._calls[-1].record):
                # The rest of the caller's line is listed only if it does something.
                self._calls[-1].record = self._record(left.file, left.line, left.text)
                self._calls[-1].is_listed = False
        elif event == "line":
            span, last = self._unit.sites[frame.f_lineno - 1].span, call.span
            if span is self._main.span or span.start == span.end:
                return self._step
            if last and span is call.head:
                # A function that opens with a quick return pays its steps after that.
                return self._step
            is_same = last and last.source is span.source and last.line == span.line
            if not is_same or frame.f_lasti <= call.instruction:
                self._end_line(call)
                source, line = place = span.source, span.line
                if (text := self._texts.get(place)) is None:
                    text = self._texts[place] = shorten(source.line(line).strip(), _WIDTH)
                call.record, call.is_listed = self._record(source.name, line, text), False
                self._list(call)
            call.span, call.instruction = span, frame.f_lasti
        return self._step

    def _list(self, call: _ActiveCall) -> None:
        if self._is_past:
            call.is_listed = True
        elif len(self.lines) >= self._most or self._work > _MOST_WORK:
            self.is_cut = self.is_cut or not call.is_listed
        elif call.record and not call.is_listed:
            self.lines.append(call.record)
            call.is_listed = True

    def _end_line(self, call: _ActiveCall) -> None:
        if (record := call.record) is None or self._is_past:
            return
        for name, shown in self._changed(call):
            if len(record.variables) < _MOST_NOTES:
                record.variables[name] = shown
        if record.notes or record.variables:
            self._list(call)

    def _changed(self, call: _ActiveCall) -> list[tuple[str, str]]:
        changed = []
        for held, value in call.frame.f_locals.items():
            if value is not None and (name := self._names.get(held)):
                size = 0 if type(value) is str else size_of(value)
                self._work += _WORK_PER_VARIABLE + (size if size <= _LARGEST_SHOWN else 0)
                if call.shown.get(held) != (shown := _shown(value)):
                    call.shown[held] = shown
                    changed.append((name, shown))
        return changed


class _ToTheEnd(Replay):
    """Replays a logged run without ever going live.

    Its journal has one extra entry, so the host is never reached. A failure that depended on the
    world, such as a conflict, does not happen again, so `trace` cuts the lines at that failure.
    """

    def __init__(self, adapter: HostAdapter, loaded: LoadedProgram, history: History) -> None:
        super().__init__(adapter, loaded, history)
        # The `replay_steps` limit depends on when the answers came, which the log does not keep.
        self.budget = RunBudget(evolve(self.limits, replay_steps=2**62), self.steps, False)

    def _past_answer(self, question: Question) -> Value:
        if self.journal.left == 1:
            raise Replayed
        return decode(self, self.journal.value("answer"))


def trace(
    adapter: HostAdapter, loaded: LoadedProgram, run: str, bodies: Sequence[Body]
) -> list[TraceLine]:
    """Trace a past run. `bodies` are all of its log records, with their journals."""
    first, last = bodies[0], bodies[-1]
    inputs = [*map(decoded, first.start or ())]
    journal = [entry for body in bodies for entry in body.journal or ()]
    caller = Character(first.caller_id, first.caller_name)
    history = History(run, caller, inputs, journal=[*journal, ["end", None]])
    replay, tracer = _ToTheEnd(adapter, loaded, history), LineTracer()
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
