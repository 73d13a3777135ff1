"""One guild's game: its world, and how that world's messages reach Discord."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from contextvars import ContextVar
from os import PathLike
from typing import Any

import discord
from attrs import evolve

from gsruntime import Character, InputError, Message, Prompt, Runtime, World
from gsruntime.adapters import players
from gsruntime.adapters.discord.controls import view_of
from gsruntime.adapters.discord.text import parts

log = logging.getLogger("gsruntime.discord")

# The interaction that a thread is working for, through which its user can be told in private.
current_interaction: ContextVar[discord.Interaction | None] = ContextVar(
    "interaction", default=None
)
NO_PINGS = discord.AllowedMentions.none()
# A channel takes about one message a second.
_LIMITS = evolve(players.PLAYER_LIMITS, messages=200)
_USER = "user "


def _user_of(character: Character | None) -> int | None:
    return int(character.id[len(_USER) :]) if character and character.id.startswith(_USER) else None


async def whisper(interaction: discord.Interaction, text: str) -> None:
    for part in parts(text):
        await interaction.followup.send(part, ephemeral=True, allowed_mentions=NO_PINGS)


class Table:
    """Its methods block, and are called in threads. `turns` bounds how many at once."""

    def __init__(
        self,
        bot: discord.Client,
        world: World,
        folders: Sequence[str | PathLike[str]],
        privileged: bool,
    ) -> None:
        self.bot, self.world, self.turns = bot, world, asyncio.Semaphore(2)
        self._loop = asyncio.get_running_loop()
        path = [*folders, players.STARTER_SCRIPTS]
        self.runtime = Runtime(
            world,
            path=path,
            limits=_LIMITS,
            deliver=self._deliver,
            npc=self._for_npc,
            privileged=privileged,
        )

    def character_of(self, user: int) -> Character | None:
        return self.world.find(id=f"{_USER}{user}")

    def player(self, user: int) -> Character:
        if character := self.character_of(user):
            return character
        raise InputError("You have no character here yet. /join makes one.")

    def join(self, user: int, name: str) -> Character:
        with self.world.transaction():
            if character := self.character_of(user):
                raise InputError(f"You already play {character}.")
            players.prepare(self.world)
            return self.world.add_character(" ".join(name.split()), id=f"{_USER}{user}")

    def _for_npc(self, prompt: Prompt) -> str | None:
        return None if _user_of(prompt.to) else players.any_answer(prompt)

    def _deliver(self, message: Message) -> None:
        """An exception has the runtime try again later."""
        is_stale = message.prompt and not self.runtime.prompt(message.prompt.id)
        if message.context.isdecimal() and not is_stale:
            asyncio.run_coroutine_threadsafe(self._send(message), self._loop).result()

    async def _send(self, message: Message) -> None:
        channel = self.bot.get_partial_messageable(int(message.context))
        try:
            if message.to is None:
                await self._post(channel, message, parts(str(message)))
            elif (user := _user_of(message.to)) and message.prompt:
                await self._post(
                    channel,
                    message,
                    parts(message.text, prefix=f"<@{user}> "),
                    discord.AllowedMentions(
                        everyone=False, roles=False, users=[discord.Object(user)]
                    ),
                    view=view_of(message.prompt, user),
                )
            elif user:
                await self._tell(user, message)
        except discord.HTTPException as error:
            if error.status == 429 or error.status >= 500:
                raise
            log.warning("Discord refuses message %s for good: %s", message.id, error)
            if interaction := current_interaction.get():
                await whisper(
                    interaction, f"Discord refused a message of that script: {error.text}"
                )

    async def _tell(self, user: int, message: Message) -> None:
        interaction = current_interaction.get()
        if interaction and interaction.user.id == user:
            await whisper(interaction, str(message))
        else:
            await self._post(
                await self.bot.create_dm(discord.Object(user)), message, parts(str(message))
            )

    async def _post(
        self,
        channel: discord.abc.Messageable,
        message: Message,
        texts: Sequence[str],
        pings: discord.AllowedMentions = NO_PINGS,
        **on_the_last: Any,
    ) -> None:
        for at, text in enumerate(texts, 1):
            # Discord drops a message whose nonce it has just seen, so a retry shows no part twice.
            nonce = hashlib.sha256(f"{message.id} {at}".encode()).hexdigest()[:24]
            extras = on_the_last if at == len(texts) else {}
            await channel.send(text, nonce=nonce, allowed_mentions=pings, **extras)
