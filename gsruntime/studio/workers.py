"""Answers questions in warm worker processes, so that no script can freeze the server.

Each worker has a thread in the server that hands it questions and watches it. When a question is
cancelled, the thread asks the worker to interrupt itself, which keeps its caches. The thread kills
and replaces a worker that does not stop, says nothing for too long, or takes too much memory.
`answering.py` is the worker's side.
"""

import asyncio
import multiprocessing
import pickle
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from gsruntime.studio.answering import QuestionFailed, answer_questions

T = TypeVar("T")

_POLL_SECONDS = 0.01
_SECONDS_TO_STOP = 3
# A cancelled worker is usually free sooner than this, and a new one takes far longer to start.
_SECONDS_BEFORE_ANOTHER = 0.3
_MOST_UNREAD = 8
_DIED = "The process that was working on this stopped unexpectedly. Try again."


class _Question:
    """Carries one question's messages from a worker's thread to the event loop."""

    def __init__(self, call: bytes) -> None:
        self.call, self.is_cancelled = call, False
        self.messages = asyncio.Queue[tuple[str, Any]]()
        self.room = threading.Semaphore(_MOST_UNREAD)
        self._loop = asyncio.get_running_loop()

    def tell(self, kind: str, value: object = None) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self.messages.put_nowait, (kind, value))

    def cancel(self) -> None:
        self.is_cancelled = True
        self.tell("end")


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        # A daemon may not start processes of its own, which bounds their number.
        self.process = context.Process(target=answer_questions, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def memory(self) -> int:
        try:
            return int(psutil.Process(self.process.pid).memory_info().rss)
        except psutil.Error:
            return 0

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class Workers:
    """At most `most` processes. One may use `memory` bytes, and be silent for `seconds`."""

    def __init__(self, most: int = 4, memory: int | None = None, seconds: float = 300) -> None:
        self._most, self._seconds = most, seconds
        self._memory = memory or min(4 << 30, psutil.virtual_memory().total // 2)
        self._latest: dict[Hashable, _Question] = {}
        self._waiting = deque[_Question]()
        self._threads: list[threading.Thread] = []
        self._idle: set[int] = set()
        self._starting: set[int] = set()
        self._changed = threading.Condition()
        self._is_closed = False

    def start(self) -> None:
        """Start the first worker. This returns at once, and needs no event loop."""
        if not self._threads:
            self._add()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for question in [*self._latest.values()]:
            question.cancel()
        for thread in self._threads:
            thread.join()

    async def ask(
        self, channel: Hashable, function: Callable[..., Iterator[T]], *args: Any
    ) -> AsyncIterator[T]:
        """Yield what a module-level generator function yields, until the channel's next question.

        Leaving the loop, or cancelling its task, cancels the question too.
        """
        if self._is_closed:
            return
        self.cancel(channel)
        question = self._latest[channel] = _Question(pickle.dumps((function, args)))
        self.start()
        with self._changed:
            self._waiting.append(question)
            self._changed.notify_all()
        growing = asyncio.create_task(self._grow_for(question))
        try:
            while True:
                kind, value = await question.messages.get()
                if question.is_cancelled or kind == "end":
                    return
                if kind == "failed":
                    raise value
                question.room.release()
                yield value
        finally:
            growing.cancel()
            if self._latest.get(channel) is question:
                self.cancel(channel)

    def cancel(self, channel: Hashable) -> None:
        if question := self._latest.pop(channel, None):
            question.cancel()
            with self._changed, suppress(ValueError):
                self._waiting.remove(question)

    async def _grow_for(self, question: _Question) -> None:
        while question in [*self._waiting] and len(self._threads) < self._most:
            await asyncio.sleep(_SECONDS_BEFORE_ANOTHER)
            if question in [*self._waiting] and not self._starting:
                self._add()

    def _add(self) -> None:
        if (number := len(self._threads)) < self._most and not self._is_closed:
            self._starting.add(number)
            self._threads.append(threading.Thread(target=self._keep, args=(number,), daemon=True))
            self._threads[-1].start()

    def _keep(self, number: int) -> None:
        """Keep one worker at work, and replace it whenever it cannot go on."""
        failed_starts = 0
        while not self._is_closed:
            self._starting.add(number)
            try:
                self._use(_Worker(), number)
                failed_starts = 0
            except (OSError, EOFError):
                failed_starts += 1
            if failed_starts > 1:
                # Trying again only for the next question avoids an endless loop of failed starts.
                self._starting.discard(number)
                if question := self._next(number, lambda: True):
                    question.tell("failed", QuestionFailed(_DIED))

    def _use(self, worker: _Worker, number: int) -> None:
        try:
            while not worker.pipe.poll(_POLL_SECONDS):
                if self._is_closed:
                    return
            worker.pipe.recv()
            self._starting.discard(number)
            while question := self._next(number, worker.process.is_alive):
                if not self._answer(worker, question) or worker.memory() > self._memory // 4:
                    return
        finally:
            worker.kill()

    def _next(self, number: int, is_alive: Callable[[], bool]) -> _Question | None:
        """Wait for a question. The first idle worker takes it, since its caches are the warmest."""
        with self._changed:
            self._idle.add(number)
            try:
                while not self._is_closed and is_alive():
                    if self._waiting and number == min(self._idle):
                        return self._waiting.popleft()
                    self._changed.wait(1)
                return None
            finally:
                self._idle.remove(number)
                self._changed.notify_all()

    def _answer(self, worker: _Worker, question: _Question) -> bool:
        """Pass on a question's answers. Returns whether the worker can take another."""
        try:
            worker.pipe.send_bytes(question.call)
            return self._relay(worker, question) or self._interrupt(worker)
        except (OSError, EOFError):
            question.tell("failed", QuestionFailed(_DIED))
        except QuestionFailed as error:
            question.tell("failed", error)
        return False

    def _relay(self, worker: _Worker, question: _Question) -> bool:
        """Returns True when the question has ended, and False if it is cancelled first."""
        heard = time.monotonic()
        while not question.is_cancelled:
            if worker.memory() > self._memory:
                size = f"{self._memory >> 20:,} MB"
                raise QuestionFailed(f"This needs more than {size} of memory, so it was stopped.")
            if not worker.pipe.poll(_POLL_SECONDS):
                if time.monotonic() - heard > self._seconds:
                    wait = f"{self._seconds:g} seconds"
                    raise QuestionFailed(f"This gave no answer in {wait}, so it was stopped.")
            elif question.room.acquire(timeout=_POLL_SECONDS):
                kind, data = worker.pipe.recv()
                question.tell(*_unpacked(kind, data))
                if kind != "update":
                    return True
                heard = time.monotonic()
        return False

    def _interrupt(self, worker: _Worker) -> bool:
        worker.pipe.send_bytes(b"")
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while time.monotonic() < deadline and not self._is_closed:
            if worker.pipe.poll(_POLL_SECONDS) and worker.pipe.recv()[0] != "update":
                return True
        return False


def _unpacked(kind: str, data: bytes) -> tuple[str, object]:
    try:
        return kind, pickle.loads(data)
    except Exception as error:
        return "failed", QuestionFailed.from_error(error)
