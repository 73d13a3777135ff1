"""The /gs commands: the game masters' tools, and writing scripts."""

import asyncio
import io
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import discord
from discord import Interaction, TextStyle, app_commands, ui
from discord.ext import commands

from gsruntime import InputError
from gsruntime.adapters.discord.guild import GuildState, MasterSession
from gsruntime.adapters.discord.messages import (
    code_block,
    is_master,
    label,
    reply_privately,
    send_ephemeral,
)
from gsruntime.values.files import decode

T = TypeVar("T")

_LONGEST_BOX = 4000
_LARGEST_FILE = 128_000
# A text box must be the first response, which Discord awaits for three seconds.
_OPENING_SECONDS = 2
_SAVE = "gs-save:"
Line = app_commands.Range[str, 1, 6000]
Name = app_commands.Range[str, 1, 43]


async def _show(interaction: Interaction, lines: list[str], file_name: str = "reply.txt") -> None:
    """Reply in one private message. Attach the text as a file too if it had to be altered."""
    text = "\n".join(lines).strip("\n") or "Done."
    if (shown := code_block(text)) == f"```\n{text}\n```":
        await send_ephemeral(interaction, shown)
    else:
        file = discord.File(io.BytesIO(f"{text}\n".encode()), file_name)
        await send_ephemeral(interaction, shown, file=file)


def _editor(name: str, text: str) -> ui.Modal:
    modal = ui.Modal(title=label(name, 45), custom_id=_SAVE + name)
    box: ui.TextInput[ui.Modal] = ui.TextInput(
        custom_id="code", style=TextStyle.paragraph, max_length=_LONGEST_BOX, default=text or None
    )
    modal.add_item(ui.Label(text="Script", component=box))
    modal.stop()
    return modal


def _session(game: GuildState, interaction: Interaction) -> MasterSession:
    channel = interaction.channel_id or 0
    return game.session_of(
        game.typist(interaction.user.id, channel), is_master(interaction), channel
    )


class ScriptingCommands(commands.Cog):
    """The base class of `GSCog` that holds the /gs commands."""

    gs = app_commands.Group(
        name="gs",
        description="Scripts, triggers and the game masters' tools",
        guild_only=True,
        allowed_contexts=app_commands.AppCommandContext(guild=True),
        allowed_installs=app_commands.AppInstallationType(guild=True),
    )

    @abstractmethod
    async def _work(self, guild: int | None, job: Callable[[GuildState], T]) -> T: ...

    @abstractmethod
    async def _handle(
        self, interaction: Interaction, respond: Callable[[], Awaitable[None]], public: bool = False
    ) -> None: ...

    async def _obey(self, interaction: Interaction, line: str) -> None:
        def obey(game: GuildState) -> list[str]:
            if line.lower().split()[:2] == ["script", "run"]:
                game.check_room(interaction.channel_id or 0)
            lines = _session(game, interaction).obey(line)
            game.list_scripts()
            return lines

        async def respond() -> None:
            await _show(interaction, await self._work(interaction.guild_id, obey))

        await self._handle(interaction, respond)

    @gs.command(description="For those who may manage the server: log, undo, attach and more")
    @app_commands.describe(command="Such as: log --failed. Default: help")
    async def master(self, interaction: Interaction, command: Line = "help") -> None:
        await self._obey(interaction, command)

    @gs.command(description="List, show, run, revert or delete saved scripts")
    @app_commands.describe(command="Such as: history greet. Default: list")
    async def script(self, interaction: Interaction, command: Line = "list") -> None:
        await self._obey(interaction, f"script {command}")

    @gs.command(description="Help on a script or a builtin")
    @app_commands.describe(topic="Such as: gsRoll, builtins or scripts")
    async def help(self, interaction: Interaction, topic: Line | None = None) -> None:
        await self._obey(interaction, f"help {topic or ''}")

    @gs.command(description="Write a script in a text box, or save it from a file")
    @app_commands.describe(name="Small letters, digits and underscores", file="Its text")
    async def edit(
        self, interaction: Interaction, name: Name, file: discord.Attachment | None = None
    ) -> None:
        if file:
            await self._handle(interaction, lambda: self._save_file(interaction, name, file))
            return

        def current(game: GuildState) -> str:
            text = _session(game, interaction).text_of(name)
            text = game.draft(interaction.user.id, name) or text
            if len(text) > _LONGEST_BOX:
                raise InputError(f"{name} is too long for a text box. Attach it as a file.")
            return text

        # It is left to finish if it is late, since its thread cannot be stopped.
        job = asyncio.create_task(self._work(interaction.guild_id, current))
        job.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([job], timeout=_OPENING_SECONDS)
        if job.done() and not job.exception():
            await interaction.response.send_modal(_editor(name, job.result()))
            return

        async def explain() -> None:
            await job
            await reply_privately(interaction, "The game was busy. Try that again.")

        await self._handle(interaction, explain)

    async def _save_file(
        self, interaction: Interaction, name: str, file: discord.Attachment
    ) -> None:
        await self._work(
            interaction.guild_id, lambda game: _session(game, interaction).text_of(name)
        )
        if file.size > _LARGEST_FILE:
            raise InputError(f"A script's file may have {_LARGEST_FILE:,} bytes.")
        text = decode(await file.read(), file.filename)
        await _show(interaction, await self._save(interaction, name, text))

    async def _save(self, interaction: Interaction, name: str, text: str) -> list[str]:
        def save(game: GuildState) -> list[str]:
            session = _session(game, interaction)
            lines = session.masters.save(session.who, name, text)
            if lines[-1].startswith("Saved"):
                game.set_draft(interaction.user.id, name, None)
                game.list_scripts()
            return lines

        return await self._work(interaction.guild_id, save)

    @commands.Cog.listener("on_interaction")
    async def _on_submit(self, interaction: Interaction) -> None:
        data: Any = interaction.data or {}
        if not data.get("custom_id", "").startswith(_SAVE):
            return
        name, text = data["custom_id"][len(_SAVE) :], data["components"][0]["component"]["value"]

        async def respond() -> None:
            user = interaction.user.id
            await self._work(interaction.guild_id, lambda game: game.set_draft(user, name, text))
            lines = await self._save(interaction, name, text)
            if not lines[-1].startswith("Saved"):
                lines.append(f"/gs edit {name} opens your draft.")
            await _show(interaction, lines)

        await self._handle(interaction, respond)

    @gs.command(description="Set off a character's touch triggers")
    @app_commands.describe(name="Whom or what you touch")
    async def touch(self, interaction: Interaction, name: app_commands.Range[str, 1, 100]) -> None:
        channel = interaction.channel_id or 0

        def fire(game: GuildState) -> str:
            return game.touch(game.typist(interaction.user.id, channel), name.strip(), channel)

        async def respond() -> None:
            await reply_privately(interaction, await self._work(interaction.guild_id, fire))

        await self._handle(interaction, respond)
