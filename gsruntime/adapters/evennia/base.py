"""The base class of the adapter's commands, and the `Server` that they give to `Masters`."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from math import ceil
from time import thread_time
from typing import Any

from django.conf import settings
from evennia import create_object
from evennia.commands.command import Command

from gsruntime import WORLD, Character, GSError, InputError
from gsruntime.adapters import players
from gsruntime.adapters.evennia import rights, store
from gsruntime.adapters.evennia.game import get_runtime
from gsruntime.adapters.evennia.host import EvenniaHost, send
from gsruntime.adapters.evennia.ids import character_of, object_of
from gsruntime.adapters.evennia.places import is_character
from gsruntime.adapters.evennia.rights import is_npc, without_paths
from gsruntime.adapters.serving import not_for_scripts

# Evennia limits the rate of commands itself, so only what a slow one takes beyond this is charged.
_FREE_SECONDS = 0.05


def is_command(player: Any, line: str) -> bool:
    """Whether the line starts with a command of the character, its player or a nearby thing.

    Evennia tries `time` as `@time` only if nothing else matches, so a script must give way.
    """
    room = [player.location, *player.location.contents] if player.location else []
    things = (each for each in (*room, *player.contents) if not each.account)
    owners = filter(None, (player, player.account, *player.sessions.all(), *things))
    cmdsets = filter(None, (each.cmdset.current for each in owners))
    typed = " ".join(line.lower().split()) + " "
    return any(
        typed.startswith(name.lstrip(settings.CMD_IGNORE_PREFIXES) + " ")
        for cmdset in cmdsets
        for name in cmdset.get_all_cmd_keys_and_aliases()
    )


class GSCommand(Command):
    """Shows the reply of `obey`, or why it was refused, as raw text."""

    help_category = "Game scripts"
    arg_regex = r"\s|$"
    # Whether gsDo may give this command, and whether it gave this one.
    for_scripts, by_script = True, False
    is_paced = True

    def obey(self, text: str) -> str | None:
        raise NotImplementedError

    def func(self) -> None:
        try:
            if self.by_script and not self.for_scripts:
                raise not_for_scripts(self.key)
            reply = self._obey_at_a_pace(self.args.strip())
        except GSError as error:
            reply = without_paths(players.refusal(error))
        if reply:
            send(self.caller, reply)

    def _obey_at_a_pace(self, text: str) -> str | None:
        """Run the command, unless its user must first rest. A slow command blocks every player."""
        if not self.is_paced or rights.is_admin(self.caller):
            return self.obey(text)
        accounts, me = get_runtime().accounts, character_of(self.caller)
        if seconds := accounts.rest(me):
            return f"Your scripts have kept the game busy. Try again in {ceil(seconds)} s."
        start = thread_time()
        try:
            return self.obey(text)
        finally:
            accounts.charge(me, max(0, thread_time() - start - _FREE_SECONDS))


_LONGEST_NAME = 60
_MARKUP = "|{}$<>"


class EvenniaServer:
    """The `Server` for one command. With `edits`, `typist` can name only what they may edit."""

    def __init__(self, typist: Any, *, is_master: bool, edits: bool = False) -> None:
        self._typist, self._is_master, self._edits = typist, is_master, edits
        host = get_runtime().host
        assert isinstance(host, EvenniaHost)
        self._host = host

    def is_master(self, who: Character) -> bool:
        return self._is_master

    def is_command(self, name: str) -> bool:
        return is_command(self._typist, name)

    def named(self, who: Character, name: str) -> Character:
        host = self._host
        by_number = host.find(id=name[1:]) if name.startswith("#") else None
        if found := by_number or host.search(name, who) or host.find(name=name):
            if self._edits:
                self._check_is_clear(name)
                rights.check_may_edit(self._typist, object_of(found))
            return found
        if name.casefold() != WORLD.name.casefold():
            self._check_is_clear(name)
            raise InputError(f"There is no {name[:_LONGEST_NAME]} here, and no such character.")
        if self._edits and not rights.is_admin(self._typist):
            raise InputError("Only an admin can change the world.")
        return WORLD

    def _check_is_clear(self, name: str) -> None:
        if len(found := self._host.matches(name, self._typist)) > 1:
            raise InputError(f"{name} could be {name}-1 to {name}-{len(found)}.")

    def add_npc(self, who: Character, name: str) -> Character:
        # Evennia shows a name with its markup obeyed.
        if len(name) > _LONGEST_NAME or not name.isprintable() or set(name) & set(_MARKUP):
            raise InputError(f"A name has up to {_LONGEST_NAME} characters, and none of {_MARKUP}.")
        if not self._typist.location:
            raise InputError("You are nowhere, so an NPC cannot join you.")
        own = f"id({self._typist.id}) or perm(Admin)"
        npc = create_object(settings.BASE_CHARACTER_TYPECLASS, name, self._typist.location)
        npc.locks.add(f"control:{own};edit:{own};delete:{own}")
        return character_of(npc)

    def remove_npc(self, who: Character, npc: Character) -> None:
        thing = object_of(npc)
        if not (thing and is_character(thing) and is_npc(thing)):
            raise InputError(f"{npc} is not an NPC.")
        if not thing.delete():
            raise InputError(f"The game does not let {npc} be deleted.")

    def set_key(self, who: Character, character: Character, key: str, value: str | None) -> None:
        if key.casefold() == store.TRIGGERS_KEY or not self._host.may_write(character, key):
            raise InputError(f"{key} cannot be set.")
        self._host.commit({character: {key: value}})

    def saved(self, owner: Character) -> Mapping[str, str]:
        return store.saved(owner.id)

    def keep(self, owner: Character, name: str, record: str | None) -> None:
        store.keep(owner.id, name, record)

    def transaction(self) -> AbstractContextManager[object]:
        return self._host.transaction()
