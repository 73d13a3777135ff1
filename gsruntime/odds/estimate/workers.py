"""Does numbered jobs in forked processes, and gives their results in order.

A worker is a copy of this process, so only job numbers are sent to it. If a job raises an
exception, or its result cannot be sent, or the worker dies, the job is done in this process
instead. This process may learn something from that, such as an answer from the host, so the workers
are then forked again. If that keeps happening, all the remaining jobs are done in this process.
"""

import gc
import multiprocessing
import pickle
import signal
import sys
from collections.abc import Callable, Generator
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

T = TypeVar("T")

# A worker has its next job before it finishes one. None gets far ahead of a slow one.
_JOBS_IN_HAND, _MOST_AHEAD = 2, 3
# Forking is given up after this many failures, and one more for every so many jobs.
_FAILURES, _JOBS_PER_FAILURE = 8, 8
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def can_fork() -> bool:
    """macOS offers fork, but its system libraries may crash in the child, so it is not used there.

    The other start methods cannot stand in for it. They would have to pickle the job, which holds
    compiled code and the host's world, and they run the host's main module again.
    """
    is_allowed = sys.platform != "darwin" and not multiprocessing.current_process().daemon
    return is_allowed and "fork" in multiprocessing.get_all_start_methods()


def in_order(
    job: Callable[[int], T], first: int, workers: int, in_worker: Callable[[], Callable[[int], T]]
) -> Generator[T, None, None]:
    """`job(first)`, `job(first + 1)` and so on, until it is closed.

    `in_worker` is called once in each worker, and gives the job as it is to be done there.
    """
    number, failures = first, 0
    while workers > 1 and failures <= _FAILURES + number // _JOBS_PER_FAILURE:
        pool = _Pool(number)
        try:
            pool.start(workers, in_worker)
            while result := pool.result(number):
                yield result[0]
                number += 1
        finally:
            pool.stop()
        yield job(number)
        number, failures = number + 1, failures + 1
    for each in count(number):
        yield job(each)


class _Pool:
    def __init__(self, first: int) -> None:
        self._next = first
        self._processes: list[BaseProcess] = []
        self._in_hand: dict[Connection, list[int]] = {}
        self._done: dict[int, bytes] = {}

    def start(self, workers: int, in_worker: Callable[[], Callable[[int], Any]]) -> None:
        context = multiprocessing.get_context("fork")
        # Ctrl-C reaches the workers too, and must not do so before they ignore it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with suppress(OSError):
                for _ in range(workers):
                    ours, theirs = context.Pipe()
                    with theirs:
                        given = theirs, [ours, *self._in_hand], in_worker
                        process = context.Process(target=_work, args=given, daemon=True)
                        process.start()
                    self._processes.append(process)
                    self._in_hand[ours] = []
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def result(self, number: int) -> tuple[Any, ...]:
        """The result alone in a tuple, or an empty one if the workers cannot give it."""
        try:
            while self._in_hand and number not in self._done:
                self._hand_out(number + _MOST_AHEAD * len(self._in_hand))
                for ready in wait(list(self._in_hand)):
                    assert isinstance(ready, Connection)
                    self._done[self._in_hand[ready][0]] = ready.recv_bytes()
                    del self._in_hand[ready][0]
        except (OSError, EOFError, IndexError):
            return ()
        sent = self._done.pop(number, b"")
        return (pickle.loads(sent),) if sent else ()

    def _hand_out(self, end: int) -> None:
        for level in range(_JOBS_IN_HAND):
            for connection, jobs in self._in_hand.items():
                if len(jobs) == level and self._next < end:
                    connection.send(self._next)
                    jobs.append(self._next)
                    self._next += 1

    def stop(self) -> None:
        for process in self._processes:
            process.kill()
        for connection in self._in_hand:
            connection.close()
        for process in self._processes:
            process.join()


def _work(
    connection: Connection, others: list[Connection], start: Callable[[], Callable[[int], Any]]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.set_wakeup_fd(-1)
    # The parent's garbage may hold its files and connections, which are not ours to finalize.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # So that this end sees the pipe close if the parent dies.
    for other in others:
        other.close()
    job = start()
    with suppress(OSError, EOFError):
        while True:
            number = connection.recv()
            try:
                sent = pickle.dumps(job(number))
            except BaseException:
                sent = b""
            connection.send_bytes(sent)
