"""What the adapter's commands share."""

from typing import Any

from django.conf import settings
from evennia.commands.command import Command

from gsruntime import GSError
from gsruntime.adapters import players
from gsruntime.adapters.evennia.folders import without_paths
from gsruntime.adapters.evennia.text import send
from gsruntime.adapters.queued import not_for_scripts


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

    def obey(self, text: str) -> str | None:
        raise NotImplementedError

    def func(self) -> None:
        try:
            if self.by_script and not self.for_scripts:
                raise not_for_scripts(self.key)
            reply = self.obey(self.args.strip())
        except GSError as error:
            reply = without_paths(players.refusal(error))
        if reply:
            send(self.caller, reply)
