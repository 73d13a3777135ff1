"""Sends one guild's messages to Discord, so that no script's thread waits on a rate limit.

Messages are first stored in a `Backlog`, so a restart loses none. Each channel has a queue, and so
does each user's private mail. One task works through each queue:

1. It joins the first message with as many of the following plain lines as fit, and stores that.
2. It sends the result with a nonce made from its content, so Discord drops a repeat.
3. It removes the message from the backlog, or passes it to `PostedPrompts` if it has controls.

After a temporary failure the task pauses and retries the same message, which keeps the order.

A private line for the player who has just acted keeps its place in the channel's queue, and is sent
as an ephemeral reply. If that fails, it moves to the user's queue and is sent as a direct message.
If Discord refuses that too, the user's queue is held until their next interaction.
"""

import asyncio
import hashlib
import json
import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, TypeVar

import discord
from attrs import Factory, asdict, define, evolve, field
from discord import Interaction

from gsruntime import GSError, Letter, Prompt, World
from gsruntime.adapters.discord.messages import (
    NO_PINGS,
    SEND_ERRORS,
    fits,
    is_temporary,
    reply_privately,
    send_ephemeral,
    view_of,
)

log = logging.getLogger("gsruntime.discord")
# 2: a message may be `posted`.
_FORMAT = 2
_ALL = 2**31 - 1


@define(eq=False)
class Outgoing:
    """One Discord message. `content` is escaped, and fits."""

    # Identifies the script's message and this part of it. A redelivery has the same origin.
    origin: str
    channel: int
    content: str
    # The only user who may see a private message, or the user whom a public one pings.
    user: int | None = None
    private: bool = False
    prompt: str | None = None
    has_controls: bool = False
    # Discord may have it already, so its content must not change.
    tried: bool = False
    # Only its removal is left to do.
    sent: bool = False
    # Its user has been told that it waits for them.
    announced: bool = False
    # Discord's id for it, while it is kept so that its controls can be taken away.
    posted: int | None = None
    id: str = Factory(lambda: os.urandom(12).hex())
    # The interaction that caused it, or through which its user can be reached. Not stored.
    interaction: Interaction | None = field(default=None, repr=False)


def _letter(item: Outgoing) -> Letter:
    stored = asdict(item, recurse=False, filter=lambda each, _: each.name != "interaction")
    return Letter(item.id, time.time(), json.dumps({"format": _FORMAT, "message": stored}))


class Backlog:
    """The messages that a guild has yet to send, stored in the outbox of a separate world.

    Every method but `take_new` blocks on the database.
    """

    def __init__(self, world: World) -> None:
        self._world, self._lock, self._loaded = world, threading.Lock(), False
        self._new: list[Outgoing] = []

    def load(self) -> None:
        """Load the messages that an earlier process left unsent. Later calls do nothing."""
        with self._lock:
            if self._loaded:
                return
            with self._world.reading():
                letters = self._world.runs.unsent(math.inf, _ALL)
            for letter in letters:
                try:
                    body = json.loads(letter.body)
                    if body["format"] <= _FORMAT:
                        self._new.append(Outgoing(**body["message"]))
                except (ValueError, LookupError, TypeError):
                    log.error("The stored message %s is damaged", letter.id)
            self._loaded = True

    def add(self, items: Sequence[Outgoing]) -> None:
        self.load()
        with self._lock:
            self.update(items)
            self._new += items

    def update(self, saved: Sequence[Outgoing] = (), removed: Sequence[Outgoing] = ()) -> None:
        """Save and remove messages in one transaction. A saved message keeps its place in order."""
        with self._world.transaction():
            self._world.runs.post([_letter(item) for item in saved])
            self._world.runs.discard([item.id for item in removed])

    def take_new(self) -> list[Outgoing]:
        """Take the newly added messages. It needs no lock, since other threads only append."""
        taken = self._new[:]
        del self._new[: len(taken)]
        return taken


class PostedPrompts:
    """Removes the controls from prompts that have stopped waiting. It runs on the event loop.

    Any process can answer, cancel or time out a prompt. So its message stays in the backlog, and
    each tick asks the runtime whether the prompt still waits.
    """

    def __init__(
        self,
        bot: discord.Client,
        backlog: Backlog,
        find_prompt: Callable[[str], Prompt | None],
        threads: Executor,
    ) -> None:
        self._bot, self._backlog, self._find_prompt = bot, backlog, find_prompt
        self._threads = threads
        self._items: dict[int, Outgoing] = {}
        self.task: asyncio.Task[None] | None = None

    def add(self, message: int, item: Outgoing) -> None:
        self._items[message] = item

    def cleared(self, message: int) -> None:
        """Note that a click has already removed this message's controls."""
        if item := self._items.get(message):
            item.has_controls = False

    def start_clearing(self) -> None:
        if self._items and (self.task is None or self.task.done()):
            self.task = asyncio.create_task(self._clear_ended())

    def _ended(self, items: dict[int, Outgoing]) -> dict[int, Outgoing]:
        return {id: each for id, each in items.items() if not self._find_prompt(each.prompt or "")}

    async def _clear_ended(self) -> None:
        in_thread = asyncio.get_running_loop().run_in_executor
        try:
            ended = await in_thread(self._threads, self._ended, dict(self._items))
            for message, item in ended.items():
                if item.has_controls:
                    await self._clear(item.channel, message)
                await in_thread(self._threads, self._backlog.update, [], [item])
                del self._items[message]
        except (*SEND_ERRORS, GSError) as error:
            log.warning("The controls of an ended prompt stay until the next try: %s", error)

    async def _clear(self, channel: int, message: int) -> None:
        try:
            posted = self._bot.get_partial_messageable(channel).get_partial_message(message)
            await posted.edit(view=None)
        except discord.HTTPException as error:
            if is_temporary(error):
                raise
            log.info("The controls of message %s stay: %s", message, error)


T = TypeVar("T")
Address = tuple[Literal["channel", "user"], int]

_LONGEST_PAUSE = 60
# Someone who has left the guild never reads theirs.
_MOST_HELD = 1000
_HELD = "A private message could not be sent to you directly. /waiting shows it."
_EXPIRED, _TOLD_OF_REFUSAL = "gs expired", "gs told of refusal"


def _reply_route(item: Outgoing) -> discord.Interaction | None:
    """The interaction through which a private message can be shown."""
    found = item.interaction
    usable = found and found.user.id == item.user and not found.extras.get(_EXPIRED)
    return found if usable else None


def _may_join(first: Outgoing, other: Outgoing) -> bool:
    if any(each.tried or each.prompt for each in (first, other)):
        return False
    if first.private and _reply_route(first) is not _reply_route(other):
        return False
    return (first.user, first.private) == (other.user, other.private)


@define
class _Queue:
    items: deque[Outgoing] = Factory(deque)
    task: asyncio.Task[None] | None = None
    end_pause: asyncio.Event = Factory(asyncio.Event)


class Sender:
    """Works through a guild's queues on the event loop. Database calls go to `threads`."""

    def __init__(
        self,
        bot: discord.Client,
        backlog: Backlog,
        find_prompt: Callable[[str], Prompt | None],
        threads: Executor,
    ) -> None:
        self._bot, self._backlog, self._find_prompt = bot, backlog, find_prompt
        self._threads, self._stopping = threads, False
        self._queues: dict[Address, _Queue] = {}
        self.posted = PostedPrompts(bot, backlog, find_prompt, threads)

    def send_new(self) -> None:
        """Queue the new messages. Call it after a script has run, so its lines can be joined."""
        for item in self._backlog.take_new():
            if item.posted:
                self.posted.add(item.posted, item)
            elif item.private and item.user and not _reply_route(item):
                self._enqueue(("user", item.user), item)
            else:
                self._enqueue(("channel", item.channel), item)

    def show_held(self, interaction: discord.Interaction) -> None:
        """Send this user's private mail as replies to their interaction."""
        address: Address = "user", interaction.user.id
        if queue := self._queues.get(address):
            for item in queue.items:
                item.interaction = interaction
            queue.end_pause.set()
            self._start(address)

    def queued(self, channel: int) -> int:
        queue = self._queues.get(("channel", channel))
        return len(queue.items) if queue else 0

    async def wait_for(self, channel: int, seconds: float) -> None:
        """Wait until the channel's queue is empty, for at most `seconds`."""
        if (queue := self._queues.get(("channel", channel))) and queue.task:
            await asyncio.wait([queue.task], timeout=seconds)

    def stop(self) -> list[asyncio.Task[None]]:
        """Stop sending. Return the tasks, each of which ends after its current message."""
        self._stopping = True
        for queue in self._queues.values():
            queue.end_pause.set()
        tasks = (self.posted.task, *(queue.task for queue in self._queues.values()))
        return [task for task in tasks if task]

    def _enqueue(self, address: Address, item: Outgoing) -> None:
        self._queues.setdefault(address, _Queue()).items.append(item)
        self._start(address)

    def _start(self, address: Address) -> None:
        queue = self._queues[address]
        if not self._stopping and (queue.task is None or queue.task.done()):
            queue.task = asyncio.create_task(self._drain(address, queue))

    async def _in_thread(self, job: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, job, *arguments)

    async def _drain(self, address: Address, queue: _Queue) -> None:
        pause = 1
        while queue.items and not self._stopping:
            queue.end_pause.clear()
            try:
                if not await self._send_first(address, queue.items):
                    return
                pause = 1
            except Exception as error:
                log.warning(
                    "A message for %s %s will be tried again: %s",
                    *(*address, str(error) or type(error).__name__),
                    exc_info=not isinstance(error, (*SEND_ERRORS, GSError)),
                )
                with suppress(TimeoutError):
                    await asyncio.wait_for(queue.end_pause.wait(), pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
        if not queue.items:
            del self._queues[address]

    async def _send_first(self, address: Address, items: deque[Outgoing]) -> bool:
        """Send the first message. Return False if the queue must wait for its user to act.

        A temporary failure is raised.
        """
        if not (item := items[0]).tried:
            await self._join(items)
        if item.sent:
            log.debug("Message %s was sent, but could not be removed", item.origin)
        elif not (item.private and item.user):
            await self._send_to_channel(item)
        elif not await self._send_as_reply(item):
            if address[0] == "channel":
                self._enqueue(("user", item.user), items.popleft())
                return True
            if not await self._send_directly(item, item.user):
                await self._hold(items)
                # They may have acted meanwhile.
                return bool(_reply_route(items[0]))
        item.sent = True
        if item.posted:
            await self._in_thread(self._backlog.update, [item])
            self.posted.add(item.posted, item)
        else:
            await self._in_thread(self._backlog.update, [], [item])
        items.popleft()
        return True

    async def _join(self, items: deque[Outgoing]) -> None:
        first, content = items[0], items[0].content
        joined = []
        for other in islice(items, 1, None):
            if not (_may_join(first, other) and fits(longer := f"{content}\n{other.content}")):
                break
            content = longer
            joined.append(other)
        stored = evolve(first, content=content, tried=True)
        await self._in_thread(self._backlog.update, [stored], joined)
        first.content, first.tried = content, True
        for _ in joined:
            del items[1]

    async def _post(self, channel: discord.abc.Messageable, item: Outgoing, **extras: Any) -> int:
        pings = NO_PINGS
        if item.user and not item.private:
            users = [discord.Object(item.user)]
            pings = discord.AllowedMentions(everyone=False, roles=False, users=users)
        nonce = hashlib.sha256(f"{item.origin} {item.content}".encode()).hexdigest()[:24]
        return (await channel.send(item.content, nonce=nonce, allowed_mentions=pings, **extras)).id

    async def _send_to_channel(self, item: Outgoing) -> None:
        extras = {}
        if item.prompt and item.user:
            if not (prompt := await self._in_thread(self._find_prompt, item.prompt)):
                return
            if item.has_controls:
                extras["view"] = view_of(prompt, item.user)
        try:
            message = await self._post(
                self._bot.get_partial_messageable(item.channel), item, **extras
            )
            item.posted = message if item.has_controls else None
        except discord.HTTPException as error:
            # After a 401, the bot will be started again with a new token.
            if is_temporary(error) or error.status == 401:
                raise
            log.warning("Discord refuses message %s for good: %s", item.origin, error)
            if (cause := item.interaction) and not cause.extras.get(_TOLD_OF_REFUSAL):
                cause.extras[_TOLD_OF_REFUSAL] = True
                with suppress(*SEND_ERRORS):
                    text = f"Discord refused a message of that script: {error.text}"
                    await reply_privately(cause, text)

    async def _send_as_reply(self, item: Outgoing) -> bool:
        if not (interaction := _reply_route(item)):
            return False
        try:
            await send_ephemeral(interaction, item.content)
        except discord.HTTPException as error:
            if is_temporary(error):
                raise
            interaction.extras[_EXPIRED] = True
            return False
        return True

    async def _send_directly(self, item: Outgoing, user: int) -> bool:
        try:
            await self._post(await self._bot.create_dm(discord.Object(user)), item)
        except discord.HTTPException as error:
            if is_temporary(error):
                raise
            log.info("Message %s is held for user %s: %s", item.origin, user, error)
            return False
        return True

    async def _hold(self, items: deque[Outgoing]) -> None:
        if dropped := list(items)[:-_MOST_HELD]:
            await self._in_thread(self._backlog.update, [], dropped)
            log.warning(
                "The %s oldest messages for user %s are dropped", len(dropped), items[0].user
            )
            for _ in dropped:
                items.popleft()
            items[0].announced |= dropped[0].announced
        if not (first := items[0]).announced:
            text = f"<@{first.user}> {_HELD}"
            notice = Outgoing(f"{first.origin} held", first.channel, text, first.user)
            await self._in_thread(self._backlog.add, [notice])
            first.announced = True
            self.send_new()
            await self._in_thread(self._backlog.update, [first])
