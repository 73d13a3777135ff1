"""Gives the commands of gsDo to Evennia's own command handler, at a limited rate."""

import time
from collections import deque

from gsruntime import Character
from gsruntime.adapters.evennia import rights
from gsruntime.adapters.evennia.host import object_of
from gsruntime.adapters.evennia.text import send
from gsruntime.adapters.queued import CommandQueue

_TURN_SECONDS = 0.1


class ScriptedCommands:
    def __init__(self) -> None:
        self.queue, self._waiting = CommandQueue(), deque[Character]()
        self.queue.wake = self._waiting.append

    def take_turn(self) -> None:
        """Runs one command for each character. Those whom time leaves out go first next turn."""
        stop = time.monotonic() + _TURN_SECONDS
        for _ in range(len(self._waiting)):
            character = self._waiting.popleft()
            if (command := self.queue.take(character)) is not None:
                self._waiting.append(character)
                _execute(character, command)
            if time.monotonic() > stop:
                return


def _execute(character: Character, command: str) -> None:
    if not (thing := object_of(character)):
        return
    # An admin's commands reach Python and everyone's permissions, so no script may give one.
    if rights.belongs_to_admin(thing):
        send(thing, f"A script cannot give a command for an admin: {command[:60]}")
    else:
        # Evennia sets each further argument as an attribute of the command.
        thing.execute_cmd(command, session=next(iter(thing.sessions.all()), None), by_script=True)
