"""The admins' commands on people. What they decide is private data, so every server sees it."""

import logging
import math
import os
import re
import secrets
import time

from gsruntime import Character, InputError, Mailroom, Message, World
from gsruntime.adapters import words
from gsruntime.adapters.masters_log import clock_time
from gsruntime.adapters.names import check_name
from gsruntime.adapters.telnet import accounts

log = logging.getLogger("gsruntime.arena")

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
        """For the owner. A new name is registered here, or a stranger could take it first."""
        password = None
        with self.world.transaction():
            if not (admin := self.world.find(name=name)):
                check_name(self.world, name)
                password, data = _one_time_password()
                self.world.set_private(admin := self.world.add_character(name), data)
            elif not accounts.is_player(self.world, admin):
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
        if not accounts.is_player(self.world, player):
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
        self.world.post([Message(os.urandom(8).hex(), "notice", text, None, player, context)])


def _one_time_password() -> tuple[str, dict[str, str]]:
    password = secrets.token_hex(8)
    return password, {"password": accounts.hashed(password, os.urandom(16)), "one time": "yes"}


def _mute_end(length: str) -> str:
    if not length:
        return "always"
    if not (found := re.fullmatch(r"([0-9]{1,5}) ?([smhd])", length.lower())):
        raise InputError("A mute's length is like 30s, 10m, 2h or 1d.")
    return str(time.time() + int(found[1]) * _SECONDS[found[2]])
