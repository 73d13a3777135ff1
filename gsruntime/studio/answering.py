"""What runs inside a worker process. See `workers.py` for the server's side.

The main thread answers questions. A second thread reads the pipe, where an empty message cancels
the current question, and then raises KeyboardInterrupt in the main thread until it has stopped.
"""

import _thread
import ctypes
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from types import FrameType

from gsruntime import WORLD, GSError, Runtime, ScriptError, Source, World

_SECONDS_BETWEEN_INTERRUPTS = 0.1
_SECONDS_BETWEEN_REPORTS = 0.25
_PR_SET_PDEATHSIG = 1


class QuestionFailed(Exception):
    """`str()` is a message for the user. `path` and `line` are its place in their own files."""

    def __init__(
        self,
        message: str,
        path: Path | None = None,
        line: int | None = None,
        code: str | None = None,
    ) -> None:
        super().__init__(message)
        self.path, self.line, self.code = path, line, code

    @classmethod
    def from_error(cls, error: BaseException) -> "QuestionFailed":
        if isinstance(error, QuestionFailed):
            return error
        if isinstance(error, ScriptError):
            problem = min(error.problems, key=lambda each: each.kind == "warning")
            for span in (problem.span, *(frame.span for frame in problem.stack)):
                if span and span.source.folder and not span.source.name.startswith("stdlib/"):
                    path = span.source.folder / Path(span.source.name).name
                    return cls(str(error), path, span.line, problem.code)
            return cls(str(error), code=problem.code)
        if isinstance(error, GSError):
            return cls(str(error), code=getattr(error, "code", None))
        if isinstance(error, MemoryError):
            return cls("This needs more memory than there is, so it was stopped.")
        traceback.print_exception(error)
        return cls(f"gsruntime has a fault of its own here ({type(error).__name__}: {error}).")


class _Answerer:
    def __init__(self, pipe: Connection) -> None:
        self.pipe = pipe
        self.calls = SimpleQueue[tuple[bytes, threading.Event, threading.Event]]()
        self.cancelled = threading.Event()
        self.may_interrupt = False
        self.sending = threading.Lock()

    def listen(self) -> None:
        cancelled, ended = threading.Event(), threading.Event()
        with suppress(OSError, EOFError):
            while True:
                if call := self.pipe.recv_bytes():
                    cancelled, ended = threading.Event(), threading.Event()
                    self.calls.put((call, cancelled, ended))
                    continue
                cancelled.set()
                while not ended.is_set() and not self.pipe.poll():
                    _thread.interrupt_main()
                    ended.wait(_SECONDS_BETWEEN_INTERRUPTS)
        os._exit(0)

    def on_interrupt(self, _: int, frame: FrameType | None) -> None:
        if self.may_interrupt and self.cancelled.is_set() and not self.sending.locked():
            # A module whose import was interrupted can stay broken.
            files = (each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
            if not any(name.startswith("<frozen importlib") for name in files):
                raise KeyboardInterrupt

    def send(self, kind: str, value: object = None) -> None:
        data = pickle.dumps(value)
        with self.sending:
            self.pipe.send((kind, data))

    def answer_next(self) -> None:
        call, self.cancelled, ended = self.calls.get()
        failure = None
        try:
            try:
                self.may_interrupt = True
                function, args = pickle.loads(call)
                for update in function(*args):
                    report(update)
            finally:
                self.may_interrupt = False
        except BaseException as error:
            self.may_interrupt = False
            failure = None if self.cancelled.is_set() else QuestionFailed.from_error(error)
        ended.set()
        self.send("failed" if failure else "end", failure)


_answerer: _Answerer | None = None


def report(update: object) -> None:
    """Send an update as `yield` would, from a callback inside a question."""
    assert _answerer, "Only a worker can report."
    if _answerer.cancelled.is_set():
        raise KeyboardInterrupt
    _answerer.send("update", update)


def progress_reporter() -> Callable[[float], None]:
    """A `progress` callback that reports the share of work done, a few times a second."""
    reported = time.monotonic()

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            report(float(share))

    return progress


def _unless_interrupted(failure: "sys.UnraisableHookArgs") -> None:
    """An interrupt that lands in a finalizer is lost, which is harmless since another follows."""
    if failure.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(failure)


def answer_questions(pipe: Connection) -> None:
    global _answerer
    _answerer = answerer = _Answerer(pipe)
    signal.signal(signal.SIGINT, answerer.on_interrupt)
    sys.unraisablehook = _unless_interrupted
    if sys.platform == "linux":
        # A closed pipe ends the worker too, but not while native code holds Python's lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=answerer.listen, daemon=True).start()
    steps = _warming_steps()
    next(steps)()
    answerer.send("ready")
    while True:
        if answerer.calls.empty() and (step := next(steps, None)):
            step()
        else:
            answerer.answer_next()


def _warming_steps() -> Iterator[Callable[[], object]]:
    """Work that loads what questions need. After the first step, a waiting question goes first."""
    runtime = Runtime(World().load_sample())
    script = Source("Integer sum = 0; while (sum < 9) sum += 1d6; return sum;")
    yield lambda: runtime.odds(script, WORLD)
    yield lambda: import_module("wasmtime")
    yield lambda: runtime.odds(script, WORLD, sample=100_000)
