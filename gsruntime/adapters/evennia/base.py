"""What the adapter's commands share."""

from math import ceil
from time import thread_time
from typing import Any

from django.conf import settings
from evennia.commands.command import Command

from gsruntime import GSError
from gsruntime.adapters import players
from gsruntime.adapters.evennia import rights
from gsruntime.adapters.evennia.folders import without_paths
from gsruntime.adapters.evennia.game import get_runtime
from gsruntime.adapters.evennia.host import character_of
from gsruntime.adapters.evennia.text import send
from gsruntime.adapters.queued import not_for_scripts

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
        """All players wait for a command, so one who has used much time must rest first."""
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
