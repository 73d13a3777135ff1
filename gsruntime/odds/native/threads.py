"""Does numbered jobs in threads, and gives their results in order.

WebAssembly runs without Python's lock, so threads use every core and need no fork. A host need not
be safe for threads, so a job hands any work in Python to the thread that is waiting for results.
"""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
# Calls a function on the thread that owns the host, and gives its result.
InPython = Callable[[Callable[[], Any]], Any]

_JOBS_PER_THREAD = 2


def directly(function: Callable[[], T]) -> T:
    return function()


class _Requests:
    """Functions that jobs are waiting for. Once it is closed, a job that asks is cancelled."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._waiting: set[Future[Any]] = set()
        self._is_closed = False

    def call(self, function: Callable[[], Any]) -> Any:
        self._waiting.add(answer := Future[Any]())
        if self._is_closed:
            answer.cancel()
        self._queue.put((function, answer))
        try:
            return answer.result()
        finally:
            self._waiting.discard(answer)

    def serve_until(self, job: Future[T]) -> T:
        job.add_done_callback(lambda _: self._queue.put(None))
        while not job.done():
            if request := self._queue.get():
                function, answer = request
                try:
                    answer.set_result(function())
                except Exception as error:
                    # It is raised when that job's turn comes, if it ever does.
                    answer.set_exception(error)
        return job.result()

    def close(self) -> None:
        self._is_closed = True
        for answer in self._waiting.copy():
            answer.cancel()


def in_threads(
    job: Callable[[int, InPython], T], first: int, threads: int
) -> Generator[T, None, None]:
    """The results of job number `first` and those after it, until it is closed."""
    numbers = count(first)
    if threads == 1:
        yield from (job(number, directly) for number in numbers)
    requests, pool, started = _Requests(), ThreadPoolExecutor(threads), deque[Future[T]]()
    try:
        while True:
            while len(started) < _JOBS_PER_THREAD * threads:
                started.append(pool.submit(job, next(numbers), requests.call))
            yield requests.serve_until(started.popleft())
    finally:
        requests.close()
        pool.shutdown(cancel_futures=True)
