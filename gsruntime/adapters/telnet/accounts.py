"""Registering and logging in. A password's hash is private data of its character."""

import asyncio
import hashlib
import hmac
import logging
import os
import time
import unicodedata
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

from gsruntime import Character, InputError, World
from gsruntime.adapters.names import check_name
from gsruntime.adapters.telnet.connection import Connection

log = logging.getLogger("gsruntime.arena")

# scrypt's N, r and p. They are stored with each hash, so they can be raised.
_COST = 2**14, 8, 5
_SHORTEST_PASSWORD = 6
_LONGEST_DELAY = 30
_MOST_REMEMBERED = 10_000


def hashed(password: str, salt: bytes, cost: tuple[int, ...] = _COST) -> str:
    n, r, p = cost
    data = unicodedata.normalize("NFKC", password).encode()
    digest = hashlib.scrypt(data, salt=salt, n=n, r=r, p=p, maxmem=256 * n * r + 2**20)
    return f"scrypt {n} {r} {p} {salt.hex()} {digest.hex()}"


def _matches(password: str, stored: str) -> bool:
    _, *cost, salt, _ = stored.split()
    return hmac.compare_digest(hashed(password, bytes.fromhex(salt), tuple(map(int, cost))), stored)


def is_player(world: World, character: Character) -> bool:
    return "password" in world.private(character)


def ban_on(world: World, character: Character) -> str | None:
    """What to tell them, if they are banned."""
    return world.private(character).get("banned")


class Accounts:
    def __init__(self, world: World) -> None:
        self.world = world
        # Of its own, so that a rush of logins cannot take the threads that commands need.
        self._hasher = ThreadPoolExecutor(1, "scrypt")
        # For an address and a character: the tries that failed, and when the next may start.
        self._tries: OrderedDict[tuple[str, str], tuple[int, float]] = OrderedDict()

    async def admit(self, client: Connection) -> Character:
        while True:
            name = " ".join((await client.ask("What is your name?")).split())
            if not name:
                continue
            known = await asyncio.to_thread(self.world.find, name=name)
            admitted = await (
                self._log_in(client, known) if known else self._register(client, name)
            )
            if admitted:
                return admitted

    async def _log_in(self, client: Connection, character: Character) -> Character | None:
        if not await asyncio.to_thread(is_player, self.world, character):
            client.send(f"{character} is not a player's character.")
            return None
        password = await client.ask("Password?", secret=True)
        # A try counts as failed beforehand, so that trying on many connections gains nothing.
        key, now = (client.address, character.id), time.monotonic()
        failures, turn = self._tries.pop(key, (0, now))
        if turn > now + _LONGEST_DELAY:
            self._tries[key] = failures, turn
            client.send("Too many tries. Wait a minute.")
            return None
        delay = min(2.0 ** min(failures, 8), _LONGEST_DELAY)
        self._tries[key] = failures + 1, max(turn, now) + delay
        if len(self._tries) > _MOST_REMEMBERED:
            self._tries.popitem(last=False)
        await asyncio.sleep(turn - now)
        # Read only now, so that a reset also stops someone who was waiting at the question.
        data = await asyncio.to_thread(self.world.private, character)
        stored = data.get("password", "")
        if not await asyncio.wrap_future(self._hasher.submit(_matches, password, stored)):
            log.warning("Wrong password for %s from %s", character, client.address)
            client.send("That is not the password.")
            return None
        self._tries.pop(key, None)
        if ban := data.get("banned"):
            client.send(ban)
            return None
        if "one time" in data and not await self._replace(client, character, stored):
            return None
        return character

    async def change_password(self, client: Connection, character: Character) -> None:
        if await self._log_in(client, character):
            stored = (await asyncio.to_thread(self.world.private, character))["password"]
            await self._replace(client, character, stored)

    async def _replace(self, client: Connection, character: Character, old: str) -> bool:
        def store(new: str) -> bool:
            with self.world.transaction():
                if unchanged := self.world.private(character)["password"] == old:
                    self.world.set_private(character, {"password": new, "one time": None})
            return unchanged

        if not (new := await self._choose(client, "Choose a new password.")):
            return False
        done = await asyncio.to_thread(store, new)
        client.send("Your password is changed." if done else "It was changed meanwhile.")
        return done

    async def _choose(self, client: Connection, question: str) -> str | None:
        """Gives the new password's hash."""
        password = await client.ask(question, secret=True)
        if len(password) < _SHORTEST_PASSWORD:
            client.send(f"A password needs at least {_SHORTEST_PASSWORD} characters.")
            return None
        if password != await client.ask("Once more, the password?", secret=True):
            client.send("The two differ.")
            return None
        return await asyncio.wrap_future(self._hasher.submit(hashed, password, os.urandom(16)))

    async def _register(self, client: Connection, name: str) -> Character | None:
        try:
            await asyncio.to_thread(check_name, self.world, name)
            stored = await self._choose(client, f"{name} is new here. Choose a password.")
            return await asyncio.to_thread(self._create, name, stored) if stored else None
        except InputError as error:
            client.send(str(error))
            return None

    def _create(self, name: str, password_hash: str) -> Character:
        with self.world.transaction():
            check_name(self.world, name)
            character = self.world.add_character(name)
            self.world.set_private(character, {"password": password_hash})
        return character
