"""Runs the players' commands in order, in batches (a group commit).

One thread takes all the commands that are waiting, runs them, flushes their commits together, and
only then returns their results. Each batch has a fixed cost: a change of thread, a disk flush and a
round of writes to the sockets. So a busy server starts a batch only every `_CYCLE_SECONDS`, and
lets commands gather in between. On a quiet server a command runs at once.

Python threads that run together slow each other down, since they hand the GIL back and forth at
every SQL statement. So the event loop stands still while a batch makes progress. Only when a
command is slow does the loop go on without it, and start the next batch in another thread.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from gsruntime import World

T = TypeVar("T")
_Job = tuple[Callable[[], Any], asyncio.Future[Any]]

# A batch takes no more commands after this long.
_CYCLE_SECONDS = 0.03
# A command is overtaken once it has taken this much processor time, or has waited this long. The
# wait is longer, because more threads would not help with a slow disk or a busy machine.
_SLOW_SECONDS, _STUCK_SECONDS = 0.015, 0.1
# The event loop gets at least this long between batches, to read commands and deliver mail.
_GAP_SECONDS = 0.002
_MOST_THREADS = 32


def _taken(jobs: deque[_Job]) -> Iterator[_Job]:
    """Pop jobs until none are left. Another thread may be popping them too."""
    with suppress(IndexError):
        while True:
            yield jobs.popleft()


def _settle(outcomes: list[_Job]) -> None:
    for give, future in outcomes:
        if not future.cancelled():
            give()


class Turns:
    def __init__(self, world: World) -> None:
        self._world = world
        # A separate pool. A rush of logins leaves many threads in the loop's own pool, and they
        # would take these batches in rotation.
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "commands")
        self._waiting: deque[_Job] = deque()
        self._unflushed: deque[_Job] = deque()
        self._leader: asyncio.Task[None] | None = None
        self._note_progress()

    async def take(self, command: Callable[[], T]) -> T:
        """Run a command, and return its result once its commits are on disk."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((command, future))
        self._leader = self._leader or asyncio.create_task(self._lead())
        return await future

    async def close(self) -> None:
        """Wait for the commands that are still running."""
        if self._leader:
            await self._leader
        await asyncio.to_thread(self._threads.shutdown)

    async def _lead(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while self._waiting or self._unflushed:
                is_busy, started = len(self._waiting) > 1, time.monotonic()
                self._note_progress()
                batch = self._threads.submit(self._batch, loop)
                while not batch.done() and (left := self._patience()) > 0:
                    # This blocks the event loop on purpose.
                    if wait([batch], timeout=left).not_done:
                        await asyncio.sleep(_GAP_SECONDS)
                rest = started + _CYCLE_SECONDS - time.monotonic() if is_busy else 0
                await asyncio.sleep(max(rest, _GAP_SECONDS))
        finally:
            self._leader = None

    def _note_progress(self) -> None:
        self._slow_at = time.process_time() + _SLOW_SECONDS
        self._stuck_at = time.monotonic() + _STUCK_SECONDS

    def _patience(self) -> float:
        """How many more seconds to wait for the command that is running."""
        return min(self._slow_at - time.process_time(), self._stuck_at - time.monotonic())

    def _batch(self, loop: asyncio.AbstractEventLoop) -> None:
        ends = time.monotonic() + _CYCLE_SECONDS
        outcomes: list[_Job] = []
        for command, future in _taken(self._waiting):
            try:
                self._unflushed.append((self._world.defer_flush(command), future))
            except Exception as error:
                outcomes.append((partial(future.set_exception, error), future))
            self._note_progress()
            if time.monotonic() > ends:
                break
        # These include any that were done before a slow command of an earlier batch.
        for flushed, future in [*_taken(self._unflushed)]:
            try:
                outcomes.append((partial(future.set_result, flushed()), future))
            except Exception as error:
                outcomes.append((partial(future.set_exception, error), future))
        loop.call_soon_threadsafe(_settle, outcomes)
