"""What the adapter's commands share."""

from evennia.commands.command import Command

from gsruntime import GSError
from gsruntime.adapters import players
from gsruntime.adapters.evennia.host import send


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
