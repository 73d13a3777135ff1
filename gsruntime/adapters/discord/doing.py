"""The commands that gsDo can give on Discord: a script with its words, `roll` and `touch`."""

import os

from gsruntime import AnswerError, Character, InputError, Message, ScriptError
from gsruntime.adapters import players
from gsruntime.adapters.discord.guild import GuildState
from gsruntime.adapters.discord.mastering import USER
from gsruntime.adapters.queued import MOST_QUEUED, not_for_scripts

_TYPED_ONLY = "gs", "join", "waiting", "answer", "sheet", "odds"


def obey(game: GuildState, me: Character, line: str) -> None:
    """Runs it in the channel of the player's last command, and tells them any reply."""
    channel, done = game.last_typed.get(me, (0, 0))
    if me.id.startswith(USER):
        # Nobody logs out of Discord, so a script that does itself would otherwise never end.
        if done >= MOST_QUEUED:
            return
        game.last_typed[me] = channel, done + 1
    try:
        reply = _reply(game, me, line.removeprefix("/"), channel)
    except (AnswerError, InputError, ScriptError) as error:
        reply = players.refusal(error)
    if reply:
        game.deliver(Message(os.urandom(8).hex(), "private", reply, None, me, str(channel or "")))


def _reply(game: GuildState, me: Character, line: str, channel: int) -> str | None:
    word, _, rest = line.partition(" ")
    if word.lower() == "run":
        word, _, rest = rest.strip().partition(" ")
    elif not players.script_named(game.runtime.scripts(stdlib=False), word):
        if word.lower() == "touch":
            return game.touch(me, rest.strip(), channel)
        if word.lower() == "roll":
            game.check_room(channel)
            players.roll_aloud(game.runtime, me, rest.strip(), str(channel or ""))
            return None
        if word[:1] == "@" or word.lower() in _TYPED_ONLY:
            raise not_for_scripts(word)
    return game.play(me, word, rest, channel)[2]
