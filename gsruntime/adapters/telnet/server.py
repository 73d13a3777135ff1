"""The arena's event loop, which accepts connections, delivers mail and ticks the runtime."""

import asyncio
import ipaddress
import logging
import signal
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from telnetlib3 import create_server

from gsruntime import (
    AnswerError,
    Character,
    InputError,
    Message,
    ScriptError,
    StorageError,
    UncertainCommit,
)
from gsruntime.adapters import players
from gsruntime.adapters.serving import QueueRunner
from gsruntime.adapters.telnet.accounts import HANG_UP, Logins, ban_on
from gsruntime.adapters.telnet.commands import Commands
from gsruntime.adapters.telnet.connection import GuardedServer, Pace, TelnetClient
from gsruntime.adapters.telnet.turns import Turns

log = logging.getLogger("gsruntime.arena")

_LOGIN_SECONDS = 120
_IDLE_SECONDS = 3600
_MOST_PER_ADDRESS = 20
_THREADS = 32
# Mail that comes within this time goes out in one write to each client.
_GATHER_SECONDS = 0.01


class Arena:
    def __init__(self, commands: Commands, most_connections: int) -> None:
        self.commands, self.accounts = commands, Logins(commands.world)
        self.most_connections = most_connections
        self.stopping = asyncio.Event()
        self._clients: dict[TelnetClient, asyncio.Task[Any] | None] = {}
        self._turns = Turns(commands.world)
        self._addresses: Counter[str] = Counter()
        self._playing: dict[Character, TelnetClient] = {}
        self._doors: dict[Character, asyncio.Lock] = {}
        self._paces: dict[Character, Pace] = {}

    async def serve(self, host: str, port: int) -> None:
        """Until SIGTERM or SIGINT."""
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS, "arena"))
        queued = QueueRunner(self.commands.queue, self._do)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(self.stopping.set))
        try:
            server = await create_server(
                host,
                port,
                GuardedServer,
                self._visit,
                encoding_errors="replace",
                force_binary=True,
                never_send_ga=True,
                line_mode=True,
                connect_maxwait=0.3,
                compression=False,
                timeout=_IDLE_SECONDS,
            )
        except OSError as error:
            raise InputError(f"Cannot listen on {host} port {port}: {error.strerror}.") from None
        log.info("Listening on %s port %s", *(server.sockets or ())[0].getsockname()[:2])
        await asyncio.gather(self._repeat(self._carry_mail), self._repeat(self._tick))
        await queued.close()
        for client in self._clients:
            client.close("The server is stopping. Your questions will wait.")
        server.close()
        if visits := [task for task in self._clients.values() if task]:
            await asyncio.wait(visits, timeout=5)
        await self._turns.close()
        log.info("Stopped")

    async def _repeat(self, job: Callable[[], Awaitable[None]]) -> None:
        while not self.stopping.is_set():
            try:
                await job()
            except Exception as error:
                log.error("%s", error, exc_info=not isinstance(error, StorageError))
                await asyncio.sleep(1)

    async def _tick(self) -> None:
        ticked = await self.commands.runtime.aio.tick()
        await asyncio.to_thread(self.commands.warn_of_hidden_scripts)
        await asyncio.sleep(0 if ticked.more else 0.5)

    def _collect(self) -> tuple[dict[Character, list[Message]], dict[int, str | None]]:
        """Collect the new mail. Each message's text is made once, however many receive it."""
        mail = self.commands.mailroom.collect(0.5)
        unique = {id(each): each for messages in mail.values() for each in messages}
        return mail, {key: self.commands.shown(message) for key, message in unique.items()}

    async def _carry_mail(self) -> None:
        mail, shown = await asyncio.to_thread(self._collect)
        started = time.monotonic()
        for character, messages in mail.items():
            if client := self._playing.get(character):
                if lines := [x for each in messages if (x := shown[id(each)]) is not None]:
                    client.send("\n".join(lines))
                if any(each.context == HANG_UP for each in messages):
                    client.close()
        # In a crowd, writing takes long, and fewer and larger writes leave time for commands.
        await asyncio.sleep(max(_GATHER_SECONDS, 3 * (time.monotonic() - started)))

    def _is_full(self, address: str) -> bool:
        # A TLS proxy's clients all come from loopback.
        is_local = address == "gone" or ipaddress.ip_address(address).is_loopback
        crowded = not is_local and self._addresses[address] >= _MOST_PER_ADDRESS
        return crowded or len(self._clients) >= self.most_connections

    async def _visit(self, reader: Any, writer: Any) -> None:
        client = TelnetClient(reader, writer)
        if self._is_full(client.address):
            client.close("The arena is full. Try again later.")
            return
        self._clients[client] = asyncio.current_task()
        self._addresses[client.address] += 1
        farewell = ""
        try:
            client.send("Welcome to the arena. This connection is not encrypted.")
            await self._play(
                client, await asyncio.wait_for(self.accounts.admit(client), _LOGIN_SECONDS)
            )
        except EOFError:
            pass
        except TimeoutError:
            farewell = "That took too long."
        except Exception as error:
            farewell = self._apology(error)
        finally:
            client.close(farewell)
            del self._clients[client]
            self._addresses -= {client.address: 1}

    def _apology(self, error: Exception) -> str:
        log.error("%s", error, exc_info=not isinstance(error, StorageError))
        if isinstance(error, UncertainCommit):
            return "The server has a fault. That may have worked, so check before you try again."
        return "The server has a fault, which its log describes. Try again."

    async def _play(self, client: TelnetClient, me: Character) -> None:
        log.info("%s logged in from %s", me, client.address)
        if earlier := self._playing.get(me):
            earlier.close("You have logged in from somewhere else.")
        self._playing[me] = client
        # The rate of commands is the character's, so logging in again gives no new burst.
        client.pace = self._paces.setdefault(me, client.pace)
        # A character's leaving must not overtake their coming back.
        door = self._doors.setdefault(me, asyncio.Lock())
        try:
            async with door:
                client.send("\n".join(await asyncio.to_thread(self.commands.arrive, me)))
            # A ban that came while they logged in was mailed too early to hang up on them.
            if ban := await asyncio.to_thread(ban_on, self.commands.world, me):
                client.send(ban)
            else:
                await self._converse(client, me)
        finally:
            if self._playing.get(me) is client:
                log.info("%s left", me)
                del self._playing[me]
                async with door:
                    with suppress(StorageError):
                        await asyncio.to_thread(self.commands.mailroom.leave, me)

    async def _converse(self, client: TelnetClient, me: Character) -> None:
        while True:
            drafting = me in self.commands.drafts
            line = await client.line(code=drafting)
            word = "" if drafting else line.lower().partition(" ")[0]
            if word == "quit":
                client.send("Goodbye.")
                return
            if word == "@password":
                await self.accounts.change_password(client, me)
            elif (line or drafting) and (reply := await self._paced(client, me, line)):
                client.send(reply)

    async def _paced(self, client: TelnetClient, me: Character, line: str) -> str | None:
        # A command from the character's last connection may still be running.
        async with client.pace.busy:
            accounts = self.commands.runtime.accounts
            if rest := accounts.rest(me):
                await asyncio.sleep(rest)
            if client.closed:
                raise EOFError
            reply, seconds = await self._in_turn(me, line)
            accounts.charge(me, seconds)
        return reply

    async def _do(self, me: Character, line: str) -> None:
        """A command from gsDo takes its turn among those that the character types."""
        pace = self._paces.setdefault(me, Pace())
        async with pace.busy:
            pace.charge_command()
            await pace.rest()
            await asyncio.sleep(self.commands.runtime.accounts.rest(me))
            obey = partial(self._obey, me, line, self.commands.obey_script)
            reply, seconds = await self._turns.take(obey)
            self.commands.runtime.accounts.charge(me, seconds)
        if reply:
            await asyncio.to_thread(self.commands.tell, me, reply)

    async def _in_turn(self, me: Character, line: str) -> tuple[str | None, float]:
        if me in self.commands.drafts:
            # Saving drops the draft, so it must be flushed at once, and not later with a batch.
            return await asyncio.to_thread(self._obey, me, line)
        try:
            return await self._turns.take(partial(self._obey, me, line))
        except StorageError as error:
            return self._apology(error), 0

    def _obey(
        self, me: Character, line: str, obey: Callable[[Character, str], str | None] | None = None
    ) -> tuple[str | None, float]:
        started = time.thread_time()
        try:
            reply = (obey or self.commands.obey)(me, line)
        except (AnswerError, InputError, ScriptError) as error:
            reply = players.refusal(error)
        except Exception as error:
            reply = self._apology(error)
        return reply, time.thread_time() - started
