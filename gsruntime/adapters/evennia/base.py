"""What the adapter's commands share."""

from typing import Any

from evennia.commands.command import Command

from gsruntime import GSError
from gsruntime.adapters import players
from gsruntime.adapters.evennia.host import send


def is_command(player: Any, word: str) -> bool:
    """Whether the game has one of this name: the character's, its account's or a nearby thing's."""
    room = [player.location, *player.location.contents] if player.location else []
    things = (each for each in (*room, *player.contents) if not each.account)
    owners = filter(None, (player, player.account, *things))
    return any(word in each.cmdset.current.get_all_cmd_keys_and_aliases() for each in owners)


class GSCommand(Command):
    """Shows the reply of `obey`, or why it was refused, as raw text."""

    help_category = "Game scripts"
    arg_regex = r"\s|$"

    def obey(self, text: str) -> str | None:
        raise NotImplementedError

    def func(self) -> None:
        try:
            reply = self.obey(self.args.strip())
        except GSError as error:
            reply = players.refusal(error)
        if reply:
            send(self.caller, reply)
