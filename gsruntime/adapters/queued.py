"""The commands that scripts give with gsDo, while they wait for their character's turn."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Awaitable, Callable

from gsruntime import Character, InputError

log = logging.getLogger("gsruntime")

MOST_QUEUED = 20


def not_for_scripts(word: str) -> InputError:
    """For a command that only a person may give, such as `answer` or a game master's."""
    return InputError(f"A script cannot do {word[:30]}. Type it yourself.")


class CommandQueue:
    """Give `add` to the runtime as its `do`. Any thread may call the methods.

    The server sets `wake`, which is called once when a character's queue starts. The server must
    then `take` that character's commands, at the rate at which it lets people type, until it gets
    None. Commands past the limit are dropped, as are all that are queued when the server stops.
    """

    def __init__(self) -> None:
        self.wake: Callable[[Character], object] = lambda _: None
        self._queues: dict[Character, deque[str]] = {}
        self._lock = threading.Lock()

    def add(self, character: Character, command: str) -> None:
        with self._lock:
            is_new = character not in self._queues
            queue = self._queues.setdefault(character, deque())
            if len(queue) < MOST_QUEUED:
                queue.append(command)
        if is_new:
            self.wake(character)

    def take(self, character: Character) -> str | None:
        with self._lock:
            if queue := self._queues.get(character):
                return queue.popleft()
            self._queues.pop(character, None)
            return None


class QueueRunner:
    """Empties a queue, for a server on asyncio. Make it on the event loop.

    `obey` waits for the character's turn, and runs one command.
    """

    def __init__(
        self, queue: CommandQueue, obey: Callable[[Character, str], Awaitable[None]]
    ) -> None:
        self._queue, self._obey = queue, obey
        self._tasks: set[asyncio.Task[None]] = set()
        loop = asyncio.get_running_loop()
        queue.wake = lambda character: loop.call_soon_threadsafe(self._start, character)

    def _start(self, character: Character) -> None:
        task = asyncio.create_task(self._work_through(character))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _work_through(self, character: Character) -> None:
        while command := self._queue.take(character):
            try:
                await self._obey(character, command)
            except Exception:
                log.exception("A queued command of %s failed", character)

    async def close(self) -> None:
        self._queue.wake = lambda _: None
        # Lets a start that is already scheduled happen, so that it is cancelled too.
        await asyncio.sleep(0)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
