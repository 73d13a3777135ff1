"""Runs the runtime in a worker thread, and the host's coroutines on the event loop.

Each call has one thread and one asyncio task. When the thread meets a coroutine, it sends it to the
task and blocks until the result comes back. So all of a call's coroutines run in one task, in
order. An async transaction needs that, since it may set context variables or hold locks that belong
to its task. AnyIO's `from_thread.run` and asyncio's `run_coroutine_threadsafe` start a new task
each time, and so cannot replace this file.

A nested call, made from one of those coroutines, reuses the thread and the task. It may therefore
take the locks that the outer call holds.

The task is separate from the caller's. Cancelling the caller cancels the current coroutine and
refuses later ones, but only once no transaction is open.

Only a few calls may compute at once. A call gives up its place the first time that it waits for the
loop, so that waiting calls never block the call that they wait for.
"""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import NamedTuple, TypeVar, cast

from gsruntime.world.synchronous import Reply, Waiter, this_thread

T = TypeVar("T")

_COMPUTING_AT_ONCE = min(32, (os.cpu_count() or 1) + 4)
_UNSET = object()


class _AwaitRequest(NamedTuple):
    begin: Callable[[], Awaitable[object]]
    context: Context
    in_transaction: bool


class _Threads:
    """One loop's worker threads. The loop's own executor is left free for the host's use."""

    def __init__(self) -> None:
        self.places = asyncio.Semaphore(_COMPUTING_AT_ONCE)
        self._idle: list[ThreadPoolExecutor] = []

    def take(self) -> ThreadPoolExecutor:
        return self._idle.pop() if self._idle else ThreadPoolExecutor(1, "gsruntime")

    def give_back(self, thread: ThreadPoolExecutor) -> None:
        if len(self._idle) < _COMPUTING_AT_ONCE:
            self._idle.append(thread)
        else:
            thread.shutdown(wait=False)


_threads: dict[asyncio.AbstractEventLoop, _Threads] = {}
_calls: dict[object, "_Call"] = {}


def _threads_of(loop: asyncio.AbstractEventLoop) -> _Threads:
    if loop not in _threads:
        for other in list(_threads):
            if other.is_closed():
                _threads.pop(other, None)
        _threads[loop] = _Threads()
    return _threads[loop]


class _Call(Waiter):
    """One call through `runtime.aio`. `_held` means that a transaction is delaying cancellation."""

    def __init__(self) -> None:
        super().__init__()
        self._loop = asyncio.get_running_loop()
        self._threads = _threads_of(self._loop)
        # None says that a transaction has closed.
        self._for_task: asyncio.Queue[_AwaitRequest | Reply | None] = asyncio.Queue()
        self._for_thread: SimpleQueue[Callable[[], None] | Reply] = SimpleQueue()
        self._has_place = self._cancelled = self._held = False
        self._steps_under_way = 0
        self._at_rest = asyncio.Event()

    # In the thread.

    def _send(self, item: _AwaitRequest | Reply | None) -> None:
        with suppress(RuntimeError):  # The loop has closed, which `wait` notices.
            self._loop.call_soon_threadsafe(self._for_task.put_nowait, item)

    def _work(self, context: Context, function: Callable[[], object]) -> None:
        outer, this_thread.waiter = this_thread.waiter, self
        try:
            outcome = Reply(context.run(function))
        except BaseException as error:
            outcome = Reply(error=error)
        this_thread.waiter = outer
        self._send(outcome)

    def wait(self, begin: Callable[[], Awaitable[T]]) -> T:
        self._send(_AwaitRequest(begin, copy_context(), self.transactions > 0))
        while True:
            try:
                item = self._for_thread.get(timeout=1)
            except Empty:
                is_exiting = not (self._loop.is_running() or threading.main_thread().is_alive())
                if self._loop.is_closed() or is_exiting:
                    raise asyncio.CancelledError from None
                continue
            if isinstance(item, Reply):
                return cast(T, item.result())
            item()

    def transaction_closed(self) -> None:
        self._send(None)

    # On the loop.

    async def run(self, function: Callable[[], object]) -> Reply:
        await self._threads.places.acquire()
        self._has_place = True
        task = self._task = self._loop.create_task(self._start(function))
        _calls[task] = self
        task.add_done_callback(self._finish)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self._cancelled = True
            self._stop_if_safe()
            while not self._at_rest.is_set():
                with suppress(asyncio.CancelledError):
                    await self._at_rest.wait()
            raise

    async def _start(self, function: Callable[[], object]) -> Reply:
        if self._cancelled:
            raise asyncio.CancelledError
        thread, context = self._threads.take(), copy_context()
        thread.submit(self._work, context.copy(), function)
        try:
            return await self._serve(context)
        finally:
            self._threads.give_back(thread)

    async def run_nested(self, function: Callable[[], object]) -> Reply:
        self._for_thread.put(partial(self._work, copy_context(), function))
        return await self._serve(copy_context())

    def _finish(self, task: object) -> None:
        del _calls[task]
        self._leave_place()
        self._at_rest.set()

    def _leave_place(self) -> None:
        if self._has_place:
            self._has_place = False
            self._threads.places.release()

    def _stop_if_safe(self) -> None:
        if self._cancelled and not self._held:
            if self._steps_under_way:
                self._task.cancel()
            else:
                self._at_rest.set()

    async def _serve(self, first: Context) -> Reply:
        """Awaits the thread's steps until it has an outcome, even if this task is cancelled."""
        interrupted = None
        while True:
            try:
                item = await self._for_task.get()
            except asyncio.CancelledError as error:
                interrupted = Reply(error=error)
                continue
            if isinstance(item, Reply):
                return interrupted or item
            if item is None:
                self._held = False
                self._stop_if_safe()
            elif (self._cancelled or interrupted) and not self._held:
                self._for_thread.put(Reply(error=asyncio.CancelledError()))
            else:
                self._for_thread.put(await self._take(item, first))
                if not self._steps_under_way:
                    self._stop_if_safe()

    async def _take(self, step: _AwaitRequest, first: Context) -> Reply:
        self._leave_place()
        self._held = step.in_transaction
        # Copy over the context variables that the runtime set in the thread, such as an act's id.
        now = step.context.items()
        tokens = [name.set(value) for name, value in now if first.get(name, _UNSET) is not value]
        self._steps_under_way += 1
        try:
            return Reply(await step.begin())
        except GeneratorExit:
            tokens.clear()
            raise
        except BaseException as error:
            return Reply(error=error)
        finally:
            self._steps_under_way -= 1
            for token in tokens:
                token.var.reset(token)


async def in_thread(function: Callable[..., T], /, *arguments: object, **options: object) -> T:
    """Call `function` in a worker thread, from which it can call the host's async methods."""
    work, outer = partial(function, *arguments, **options), _calls.get(asyncio.current_task())
    outcome = await (outer.run_nested(work) if outer else _Call().run(work))
    return cast(T, outcome.result())
