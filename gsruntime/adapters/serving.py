"""What every server builds on: its runtime, its gsDo queue and its `Server` interface."""

import asyncio
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from gsruntime import (
    WORLD,
    Change,
    Character,
    Host,
    InputError,
    Message,
    Run,
    Runtime,
    Ticked,
    World,
)
from gsruntime.values.text import one_line


class ServerRuntime(Runtime):
    """A runtime that passes each slice to `played`, so that gsDebug output goes to the log.

    It keeps its `npc` hook as an attribute, so that a run's own hook can fall back on it.
    """

    def __init__(self, host: Host, **options: Any) -> None:
        super().__init__(host, **options)
        self.npc = options["npc"]

    def played(self, run: Run, *people: object) -> None:
        """Log a slice's gsDebug output. `people` are the characters who started the slice."""
        for each in run.debug:
            logging.getLogger("gsruntime.debug").info("%s", one_line(each.summary))

    def narrate_with(
        self, narrator: Callable[[Sequence[Change]], tuple[list[Message], list[Message]]]
    ) -> None:
        """Have players told of what scripts spawn, move and destroy, in the same commit."""
        self._engine.narrator = narrator

    def hide_with(self, visible: Callable[[list[Character]], list[Character]]) -> None:
        """Have gsSelectCharacter offer only the characters that this function keeps."""
        self._adapter.visible = visible

    def start(self, script: Any, caller: Character, **options: Any) -> Run:
        run = super().start(script, caller, **options)
        self.played(run, caller, (options.get("variables") or {}).get("TARGET"))
        for each in run.triggered:
            self.played(each)
        return run

    def answer(self, prompt_id: str, answer: str | Character, by: Character, **options: Any) -> Run:
        run = super().answer(prompt_id, answer, by, **options)
        self.played(run, by)
        for each in run.triggered:
            self.played(each)
        return run

    def tick(self, **options: Any) -> Ticked:
        runs = super().tick(**options)
        for run in runs:
            self.played(run)
        return runs


log = logging.getLogger("gsruntime")

MOST_QUEUED = 20


def not_for_scripts(word: str) -> InputError:
    """Make the error for a command that gsDo may not give, such as `answer`."""
    return InputError(f"A script cannot do {word[:30]}. Type it yourself.")


class CommandQueue:
    """Holds the commands that scripts give with gsDo. Any thread may call its methods.

    Pass `add` to the runtime as its `do`, and set `wake`, which is called when a character's queue
    stops being empty. The server must then `take` that character's commands, no faster than it lets
    people type, until it gets None. Commands past the limit are dropped, and so are those still
    queued when the server stops.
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


_SCRIPT = "script:"


def own_message(kind: Any, to: Character, text: str, context: str = "") -> Message:
    """Make a message that comes from the server itself, and not from a script."""
    return Message(os.urandom(8).hex(), kind, text, None, to, context)


def clock_time(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(at))


class Server(Protocol):
    """What the game masters' commands need from a server.

    `who` is the character who typed the command. A method refuses by raising InputError, whose text
    is shown to them.
    """

    def is_master(self, who: Character) -> bool: ...

    def is_command(self, name: str) -> bool:
        """Whether the server has a command of its own by this name, which no script may take."""

    def named(self, who: Character, name: str) -> Character:
        """Return the character that `who` means by this name."""

    def add_npc(self, who: Character, name: str) -> Character: ...

    def remove_npc(self, who: Character, npc: Character) -> None:
        """Remove an NPC, and end its triggers and waiting runs."""

    def set_key(self, who: Character, character: Character, key: str, value: str | None) -> None:
        """None removes the key."""

    def saved(self, owner: Character) -> Mapping[str, str]:
        """Return this owner's saved scripts by name. No script may read or change them."""

    def keep(self, owner: Character, name: str, record: str | None) -> None:
        """Store a saved script's record, or remove it. The staff's have WORLD as their owner."""

    def transaction(self) -> AbstractContextManager[object]:
        """Open a transaction, so that no other save comes between `saved` and `keep`."""


class WorldServer:
    """A `Server` for a `World`. Saved scripts are their owner's private data."""

    def __init__(
        self,
        world: World,
        *,
        is_master: Callable[[Character], bool],
        is_player: Callable[[Character], bool],
        is_command: Callable[[str], bool],
    ) -> None:
        self.world, self._is_player = world, is_player
        self._is_master, self._is_command = is_master, is_command

    def is_master(self, who: Character) -> bool:
        return self._is_master(who)

    def is_command(self, name: str) -> bool:
        return self._is_command(name)

    def named(self, who: Character, name: str) -> Character:
        special = {"me": who, WORLD.name.casefold(): WORLD}.get(name.casefold())
        return self.world.find(name=name) or special or self.world.character(name)

    def add_npc(self, who: Character, name: str) -> Character:
        if name.casefold() in ("me", WORLD.name.casefold()):
            raise InputError(f"{name} cannot be an NPC's name.")
        place = self.world.place(who) if self.world.find(id=who.id) else ""
        return self.world.add_character(name, {"gs.npc": "true"}, place=place)

    def remove_npc(self, who: Character, npc: Character) -> None:
        if npc == WORLD or self._is_player(npc):
            raise InputError(f"{npc} is not an NPC.")
        self.world.remove_character(npc)

    def set_key(self, who: Character, character: Character, key: str, value: str | None) -> None:
        self.world.set(character, {key: value})

    def saved(self, owner: Character) -> Mapping[str, str]:
        data = self.world.private(owner)
        return {key.removeprefix(_SCRIPT): data[key] for key in data if key.startswith(_SCRIPT)}

    def keep(self, owner: Character, name: str, record: str | None) -> None:
        self.world.set_private(owner, {_SCRIPT + name: record})

    def transaction(self) -> AbstractContextManager[object]:
        return self.world.transaction()
