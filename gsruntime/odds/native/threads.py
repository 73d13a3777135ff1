"""Does numbered jobs in threads, and gives their results in order.

WebAssembly runs without Python's lock, so threads use every core and need no fork. A host need not
be safe for threads, so a job hands any work in Python to the thread that is waiting for results.

Ctrl-C can raise an exception anywhere on the main thread, which has two consequences. Even a single
job gets a thread, because ctypes would discard that exception in a call from WebAssembly. And the
threads talk only through `SimpleQueue`, because an interrupted `Future` can stay locked for ever.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import partial
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from gsruntime.world.synchronous import Reply

T = TypeVar("T")
# Calls a function on the thread that owns the host, and gives its result.
InPython = Callable[[Callable[[], Any]], Any]

_JOBS_PER_THREAD = 2


def directly(function: Callable[[], T]) -> T:
    return function()


def _outcome_of(function: Callable[[], Any], caught: type[BaseException]) -> Reply:
    try:
        return Reply(function())
    except caught as error:
        return Reply(error=error)


class _Cancelled(Exception):
    """The pool was closed while a job needed Python."""


class _Pool:
    """Each thread takes job numbers from `numbers`, and has its own queue for replies."""

    def __init__(self, job: Callable[[int, InPython], Any]) -> None:
        self.numbers = SimpleQueue[int | None]()
        self._job, self._is_closed = job, False
        self._threads: dict[Thread, SimpleQueue[Reply]] = {}
        self._requests = SimpleQueue[Callable[[], None]]()
        self._finished: dict[int, Reply] = {}

    def add_thread(self) -> None:
        replies = SimpleQueue[Reply]()
        thread = Thread(target=self._work, args=(replies,), daemon=True)
        self._threads[thread] = replies
        thread.start()

    def _work(self, replies: SimpleQueue[Reply]) -> None:
        def in_python(function: Callable[[], Any]) -> Any:
            if self._is_closed:
                raise _Cancelled
            # An error goes back to the job, and is raised when that job's turn comes.
            self._requests.put(lambda: replies.put(_outcome_of(function, Exception)))
            return replies.get().result()

        while (number := self.numbers.get()) is not None and not self._is_closed:
            outcome = _outcome_of(partial(self._job, number, in_python), BaseException)
            self._requests.put(partial(self._finished.update, {number: outcome}))

    def result(self, number: int) -> Any:
        while number not in self._finished:
            self._requests.get()()
        return self._finished.pop(number).result()

    def close(self) -> None:
        self._is_closed = True
        for replies in self._threads.values():
            replies.put(Reply(error=_Cancelled()))
            self.numbers.put(None)
        for thread in filter(Thread.is_alive, self._threads):
            thread.join()


def in_threads(
    job: Callable[[int, InPython], T], numbers: Iterable[int], threads: int
) -> Generator[T, None, None]:
    """The results of the jobs with these numbers, until it is closed."""
    pool, numbers, started = _Pool(job), iter(numbers), deque[int]()
    try:
        for _ in range(threads):
            pool.add_thread()
        while True:
            for number in islice(numbers, _JOBS_PER_THREAD * threads - len(started)):
                pool.numbers.put(number)
                started.append(number)
            if not started:
                return
            yield pool.result(started.popleft())
    finally:
        pool.close()
