"""The slash commands, and the clicks on prompts.

Each interaction is acknowledged before any script or database is touched. The work is then done
in threads of the cog's own.
"""

import asyncio
import contextvars
import io
import logging
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from os import PathLike
from typing import Any, TypeVar

import discord
from discord import Interaction, app_commands
from discord.ext import commands, tasks

from gsruntime import WORLD, AnswerError, GSError, Prompt, Runtime, StorageError, World, charts
from gsruntime.adapters import players
from gsruntime.adapters.discord.controls import Control, text_box, view_of
from gsruntime.adapters.discord.table import NO_PINGS, Table, current_interaction, whisper
from gsruntime.adapters.discord.text import code_block, parts

log = logging.getLogger("gsruntime.discord")
T = TypeVar("T")

# Each busy thread slows the event loop, which must acknowledge within three seconds.
_THREADS = 8
_TICK_SECONDS = 2
_MOST_COMPLETIONS = 25
_MOST_WAITING = 5
Text = app_commands.Range[str, 1, 1000]


@asynccontextmanager
async def _reporting(interaction: Interaction) -> AsyncIterator[None]:
    current_interaction.set(interaction)
    try:
        yield
    except Exception as error:
        if isinstance(error, GSError) and not isinstance(error, StorageError):
            await whisper(interaction, players.refusal(error))
        else:
            log.exception("An interaction failed")
            await whisper(interaction, "The bot has a fault, which its log describes.")


class GSCog(commands.Cog, name="GS"):
    """Each guild gets the sibling of `database` that is named `discord GUILD_ID`.

    `template` is a world file that fills in what each of them lacks. `setup` is called with each
    guild's runtime, to register builtins and commands.
    """

    def __init__(
        self,
        bot: commands.Bot,
        database: World,
        *,
        scripts: Sequence[str | PathLike[str]] = (),
        template: str | PathLike[str] | None = None,
        privileged: bool = False,
        setup: Callable[[Runtime], object] = lambda _: None,
    ) -> None:
        self.bot, self._database, self._folders = bot, database, scripts
        self._template, self._privileged, self._setup = template, privileged, setup
        # A wrong folder or file is refused now, and not at some player's first command.
        self._library = Runtime(
            World().load(template) if template else World(),
            path=[*scripts, players.STARTER_SCRIPTS],
        )
        self._tables: dict[int, Table] = {}
        self._filled: set[int] = set()
        self._ticks: dict[int, asyncio.Task[None]] = {}
        self._threads, self._plotting = ThreadPoolExecutor(_THREADS, "gs"), threading.Lock()

    async def cog_load(self) -> None:
        self._tick_all.start()

    async def cog_unload(self) -> None:
        self._tick_all.cancel()
        self._threads.shutdown(wait=False)

    async def _work(self, guild: int | None, job: Callable[[Table], T]) -> T:
        if guild is None:
            raise AnswerError("This works only in a server.")
        if guild not in self._tables:
            table = Table(
                self.bot,
                self._database.sibling(f"discord {guild}"),
                self._folders,
                self._privileged,
            )
            self._setup(table.runtime)
            self._tables[guild] = table
        table = self._tables[guild]

        def filled_first() -> T:
            if self._template and guild not in self._filled:
                table.world.load(self._template)
                self._filled.add(guild)
            return job(table)

        async with table.turns:
            run = contextvars.copy_context().run
            return await asyncio.get_running_loop().run_in_executor(
                self._threads, run, filled_first
            )

    @tasks.loop(seconds=_TICK_SECONDS)
    async def _tick_all(self) -> None:
        for guild in self.bot.guilds:
            if guild.id not in self._ticks or self._ticks[guild.id].done():
                self._ticks[guild.id] = asyncio.create_task(self._tick(guild.id))

    async def _tick(self, guild: int) -> None:
        try:
            await self._work(guild, lambda table: table.runtime.tick())
        except GSError as error:
            log.error("Guild %s: %s", guild, error)

    @app_commands.command(description="Make your character on this server")
    @app_commands.describe(name="Default: your own name")
    @app_commands.guild_only()
    async def join(
        self, interaction: Interaction, name: app_commands.Range[str, 1, 100] | None = None
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        user = interaction.user
        async with _reporting(interaction):
            made = await self._work(
                interaction.guild_id, lambda table: table.join(user.id, name or user.display_name)
            )
            await whisper(interaction, f"You play {made}. Try /run attack.")

    @app_commands.command(description="Your character's keys")
    @app_commands.guild_only()
    async def sheet(self, interaction: Interaction) -> None:
        def describe(table: Table) -> str:
            me = table.player(interaction.user.id)
            return f"{me}\n{players.sheet(table.runtime, table.world, me)}"

        await interaction.response.defer(ephemeral=True)
        async with _reporting(interaction):
            await whisper(interaction, await self._work(interaction.guild_id, describe))

    @app_commands.command(description="Roll dice, and show each one")
    @app_commands.describe(dice="Such as 4d6kh3+2")
    @app_commands.guild_only()
    async def roll(self, interaction: Interaction, dice: Text = "1d20") -> None:
        await interaction.response.defer()
        async with _reporting(interaction):
            text = await self._work(
                interaction.guild_id, lambda table: players.roll(table.runtime, dice, 3000)
            )
            for part in parts(text):
                await interaction.followup.send(part, allowed_mentions=NO_PINGS)

    @app_commands.command(description="The exact odds of dice or of a script")
    @app_commands.describe(question="Dice, or: SCRIPT [first answer] [of VARIABLE]")
    @app_commands.guild_only()
    async def odds(self, interaction: Interaction, question: Text) -> None:
        def chart(table: Table) -> tuple[str, io.BytesIO]:
            scripts, user = table.runtime.scripts(stdlib=False), interaction.user.id
            is_script = players.script_named(scripts, question.strip().partition(" ")[0])
            me = table.player(user) if is_script else WORLD
            series, picture = players.odds(table.runtime, me, question, scripts), io.BytesIO()
            # matplotlib's settings are global.
            with self._plotting:
                charts.plot(series, picture, "png", question)
            picture.seek(0)
            return charts.text_chart(series, width=56, rows=20), picture

        await interaction.response.defer()
        async with _reporting(interaction):
            text, picture = await self._work(interaction.guild_id, chart)
            file = discord.File(picture, "odds.png")
            await interaction.followup.send(code_block(text), file=file, allowed_mentions=NO_PINGS)

    @app_commands.command(description="Play a script")
    @app_commands.describe(script="Which one", answer="Answers its first question")
    @app_commands.guild_only()
    async def run(self, interaction: Interaction, script: Text, answer: Text | None = None) -> None:
        def start(table: Table) -> str:
            runtime, me = table.runtime, table.player(interaction.user.id)
            if not (name := players.script_named(runtime.scripts(stdlib=False), script.strip())):
                return f"There is no script {script[:60]}."
            answers, channel = [answer] if answer else [], str(interaction.channel_id)
            run = runtime.start(name, me, answers=answers, context=channel)
            return "" if run.error else players.result_of(run) or f"Started {name}."

        await interaction.response.defer(ephemeral=True)
        async with _reporting(interaction):
            await whisper(interaction, await self._work(interaction.guild_id, start))

    @run.autocomplete("script")
    async def _scripts(self, _: Interaction, typed: str) -> list[app_commands.Choice[str]]:
        # On the loop: it only lists a folder, and cannot be deferred while the threads are busy.
        names = [
            name
            for name in self._library.scripts(stdlib=False)
            if typed.casefold() in name.casefold()
        ]
        return [
            app_commands.Choice(name=name[:100], value=name[:100])
            for name in names[:_MOST_COMPLETIONS]
        ]

    @app_commands.command(description="Show the questions that wait for you again")
    @app_commands.guild_only()
    async def waiting(self, interaction: Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        user = interaction.user.id
        async with _reporting(interaction):
            prompts = await self._work(
                interaction.guild_id, lambda table: table.runtime.prompts(table.player(user))
            )
            for prompt in prompts[:_MOST_WAITING]:
                text, view = (parts(prompt.text, most=1) or ["?"])[0], view_of(prompt, user)
                await interaction.followup.send(
                    text, view=view, ephemeral=True, allowed_mentions=NO_PINGS
                )
            if more := prompts[_MOST_WAITING:]:
                await whisper(interaction, f"{len(more)} more wait behind these.")
            elif not prompts:
                await whisper(interaction, "Nothing is waiting for your answer.")

    @commands.Cog.listener()
    async def on_interaction(self, interaction: Interaction) -> None:
        data: Any = interaction.data or {}
        if not (control := Control.parse(data.get("custom_id", ""))):
            return
        if control.user != interaction.user.id:
            await interaction.response.send_message(
                "That question is not yours to answer.", ephemeral=True
            )
        elif control.action == "type":
            await interaction.response.send_modal(
                text_box(control, players.PLAYER_LIMITS.answer_length)
            )
        else:
            await interaction.response.defer()
            async with _reporting(interaction):
                await self._obey(interaction, control, data)

    async def _obey(self, interaction: Interaction, control: Control, data: Any) -> None:
        def waiting(table: Table) -> Prompt:
            if prompt := table.runtime.prompt(control.prompt):
                return prompt
            raise AnswerError("That question is no longer waiting for an answer.")

        def answer(table: Table) -> str | None:
            prompt, me = waiting(table), table.player(control.user)
            if control.action == "typed":
                text = data["components"][0]["component"]["value"]
            else:
                text = prompt.options[
                    int(data["values"][0]) if control.action == "menu" else control.number
                ]
            run = table.runtime.answer(prompt.id, text, me)
            return players.result_of(run) if prompt.caller == me else None

        if control.action == "page":
            prompt = await self._work(interaction.guild_id, waiting)
            await interaction.edit_original_response(
                view=view_of(prompt, control.user, control.number)
            )
            return
        if result := await self._work(interaction.guild_id, answer):
            await whisper(interaction, result)
        try:
            await interaction.edit_original_response(view=None)
        except discord.HTTPException as error:
            log.info("The buttons of an answered prompt stay: %s", error)
