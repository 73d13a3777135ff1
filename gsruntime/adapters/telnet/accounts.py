"""The arena's accounts: registering, logging in, and the admins' commands such as `ban`.

Password hashes, bans and mutes are private data of a character. So no script can read them, and
every server on the same database sees them.
"""

import asyncio
import hashlib
import hmac
import logging
import math
import os
import re
import secrets
import time
import unicodedata
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

from gsruntime import Character, InputError, Mailroom, World
from gsruntime.adapters import words
from gsruntime.adapters.names import check_name
from gsruntime.adapters.serving import clock_time, own_message
from gsruntime.adapters.telnet.connection import TelnetClient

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
    """Return the ban's message if the character is banned, and otherwise None."""
    return world.private(character).get("banned")


class Logins:
    def __init__(self, world: World) -> None:
        self.world = world
        # A separate pool, so that a rush of logins cannot take the threads that commands need.
        self._hasher = ThreadPoolExecutor(1, "scrypt")
        # For an address and a character: the tries that failed, and when the next may start.
        self._tries: OrderedDict[tuple[str, str], tuple[int, float]] = OrderedDict()

    async def admit(self, client: TelnetClient) -> Character:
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

    async def _log_in(self, client: TelnetClient, character: Character) -> Character | None:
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

    async def change_password(self, client: TelnetClient, character: Character) -> None:
        if await self._log_in(client, character):
            stored = (await asyncio.to_thread(self.world.private, character))["password"]
            await self._replace(client, character, stored)

    async def _replace(self, client: TelnetClient, character: Character, old: str) -> bool:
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

    async def _choose(self, client: TelnetClient, question: str) -> str | None:
        """Gives the new password's hash."""
        password = await client.ask(question, secret=True)
        if len(password) < _SHORTEST_PASSWORD:
            client.send(f"A password needs at least {_SHORTEST_PASSWORD} characters.")
            return None
        if password != await client.ask("Once more, the password?", secret=True):
            client.send("The two differ.")
            return None
        return await asyncio.wrap_future(self._hasher.submit(hashed, password, os.urandom(16)))

    async def _register(self, client: TelnetClient, name: str) -> Character | None:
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


# The context of a message after which its addressee's server hangs up. No script can set one.
HANG_UP = "arena: hang up"

USAGE = {
    "kick NAME [= REASON]": "Disconnect a player",
    "ban NAME [= REASON]": "Keep them out, until unban NAME",
    "mute NAME [= 10m]": "Stop their speech, for a time or until unmute NAME",
    "reset NAME": "Give them a password that works once",
    "promote NAME": "Make them an admin, until demote NAME",
}
COMMANDS = frozenset({*(form.split()[0] for form in USAGE), "unban", "unmute", "demote"})
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_NOT_ON_ADMINS = ("kick", "ban", "mute")


class Moderation:
    def __init__(self, world: World, mailroom: Mailroom) -> None:
        self.world, self._mailroom = world, mailroom

    def is_admin(self, who: Character) -> bool:
        return "admin" in self.world.private(who)

    def _muted_until(self, who: Character) -> float:
        until = self.world.private(who).get("muted", "0")
        return math.inf if until == "always" else float(until)

    def is_muted(self, who: Character) -> bool:
        return self._muted_until(who) > time.time()

    def check_may_speak(self, who: Character) -> None:
        if (until := self._muted_until(who)) > time.time():
            end = "" if until == math.inf else f" until {clock_time(until)}"
            raise InputError(f"You are muted{end}.")

    def appoint(self, name: str) -> None:
        """Make a player an admin, for `--admin`. Registers a new name before others can."""
        password = None
        with self.world.transaction():
            if not (admin := self.world.find(name=name)):
                check_name(self.world, name)
                password, data = _one_time_password()
                self.world.set_private(admin := self.world.add_character(name), data)
            elif not is_player(self.world, admin):
                raise InputError(f"{admin} is an NPC, and cannot be an admin.")
            self.world.set_private(admin, {"admin": "yes", "banned": None, "muted": None})
        if password:
            log.warning("%s is new. Log in once with the password %s", admin, password)

    def obey(self, admin: Character, word: str, text: str) -> str:
        if not self.is_admin(admin):
            raise InputError(f"Only a game master can use {word}.")
        name, _, detail = (part.strip() for part in text.partition("="))
        if not name:
            raise InputError(f"Say whom: {word} NAME.")
        player = self.world.character(" ".join(words.split(name)))
        if not is_player(self.world, player):
            raise InputError(f"{player} is not a player.")
        reply = self._reset(player) if word == "reset" else self._rule(admin, word, player, detail)
        log.info("%s: %s %s %s", admin, word, player, detail)
        return reply

    def _rule(self, admin: Character, word: str, player: Character, detail: str) -> str:
        reason = f" The reason: {detail}" if detail else ""
        with self.world.transaction():
            if word in _NOT_ON_ADMINS and self.is_admin(player):
                raise InputError(f"{player} is an admin. Demote them first.")
            if word == "demote" and player == admin:
                raise InputError("Only another admin can demote you.")
            if word == "kick" and player not in self._mailroom.online():
                raise InputError(f"{player} is not online.")
            rulings: dict[str, tuple[dict[str, str | None], str]] = {
                "kick": ({}, "kicked out"),
                "ban": ({"banned": f"You are banned.{reason}"}, "banned"),
                "unban": ({"banned": None}, "no longer banned"),
                "mute": ({"muted": _mute_end(detail) if word == "mute" else None}, "muted"),
                "unmute": ({"muted": None}, "no longer muted"),
                "promote": ({"admin": "yes"}, "now an admin"),
                "demote": ({"admin": None}, "no longer an admin"),
            }
            data, state = rulings[word]
            self.world.set_private(player, data)
            if word in ("kick", "ban"):
                self._tell(player, f"You are {state}.{reason}", HANG_UP)
            else:
                self._tell(player, f"You are {state}.")
        return f"{player} is {state}."

    def _reset(self, player: Character) -> str:
        password, data = _one_time_password()
        with self.world.transaction():
            self.world.set_private(player, data)
            self._tell(player, "An admin has reset your password.", HANG_UP)
        return f"{player} can log in once with the password {password}"

    def _tell(self, player: Character, text: str, context: str = "") -> None:
        self.world.post([own_message("notice", player, text, context)])


def _one_time_password() -> tuple[str, dict[str, str]]:
    password = secrets.token_hex(8)
    return password, {"password": hashed(password, os.urandom(16)), "one time": "yes"}


def _mute_end(length: str) -> str:
    if not length:
        return "always"
    if not (found := re.fullmatch(r"([0-9]{1,5}) ?([smhd])", length.lower())):
        raise InputError("A mute's length is like 30s, 10m, 2h or 1d.")
    return str(time.time() + int(found[1]) * _SECONDS[found[2]])
