"""The slash commands, and the clicks on prompts.

Each interaction is acknowledged before any script or database is touched. The work is then done
in threads of the cog's own, which never wait for Discord.
"""

import asyncio
import contextvars
import io
import logging
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import PathLike
from typing import Any, TypeVar

import discord
from discord import Interaction, app_commands
from discord.ext import commands, tasks

from gsruntime import (
    WORLD,
    AnswerError,
    Character,
    Confinement,
    GSError,
    Prompt,
    Runtime,
    StorageError,
    World,
    charts,
)
from gsruntime.adapters import players
from gsruntime.adapters.discord.guild import GuildState, obey_script, question_of
from gsruntime.adapters.discord.messages import (
    SEND_ERRORS,
    Control,
    acknowledge,
    code_block,
    current_interaction,
    is_master,
    parts,
    reply_privately,
    reply_publicly,
    send_ephemeral,
    text_box,
    view_of,
)
from gsruntime.adapters.discord.scripting import ScriptingCommands
from gsruntime.adapters.masters import OWN_SCRIPTS
from gsruntime.adapters.serving import QueueRunner

log = logging.getLogger("gsruntime.discord")
T = TypeVar("T")

# Each busy thread slows the event loop, which must acknowledge within three seconds.
_THREADS = 8
_SENDER_THREADS = 4
_TICK_SECONDS = 2
# discord.py reports a send only once the rate limit that it used up has been reset.
_STOP_SECONDS = 6
_MOST_COMPLETIONS = 25
_MOST_WAITING = 5
# A channel takes about one message a second.
_SECONDS_PER_QUEUED_COMMAND = 1
Text = app_commands.Range[str, 1, 1000]


def _in_guilds(command: T) -> T:
    return app_commands.guild_only(app_commands.guild_install(command))


def _explanation(error: Exception) -> str:
    if isinstance(error, GSError) and not isinstance(error, StorageError):
        return players.refusal(error)
    if isinstance(error, (discord.HTTPException, discord.RateLimited)):
        log.warning("Discord refuses a reply: %s", error)
        return "Discord refused the reply to that."
    log.error("An interaction failed", exc_info=error)
    return "The bot has a fault, which its log describes."


class GSCog(ScriptingCommands, name="GS"):
    """Each guild gets the sibling of `database` that is named `discord GUILD_ID`.

    `template` is a world file that fills in what each of them lacks. `setup` is called with each
    guild's runtime, to register builtins and commands. `player_scripts` lets players save scripts
    of their own, under a ready-made confinement or the one that is given.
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
        player_scripts: Confinement | bool = False,
    ) -> None:
        self._player_scripts = OWN_SCRIPTS if player_scripts is True else player_scripts or None
        self.bot, self._database, self._folders = bot, database, scripts
        self._template, self._privileged, self._setup = template, privileged, setup
        # A wrong folder or file is refused now, and not at some player's first command.
        self._library = Runtime(
            World().load(template) if template else World(),
            path=[*scripts, players.STARTER_SCRIPTS],
        )
        self._games: dict[int, GuildState] = {}
        self._runners: list[QueueRunner] = []
        self._filled: set[int] = set()
        self._ticks: dict[int, asyncio.Task[None]] = {}
        self._handlers: set[asyncio.Task[Any]] = set()
        self._threads, self._plotting = ThreadPoolExecutor(_THREADS, "gs"), threading.Lock()
        self._sender_threads = ThreadPoolExecutor(_SENDER_THREADS, "gs-sender")

    async def cog_load(self) -> None:
        self._tick_all.start()

    async def cog_unload(self) -> None:
        """Give running work a few seconds to finish. Unsent messages stay in the database."""
        self._tick_all.cancel()
        for runner in self._runners:
            await runner.close()
        if jobs := self._stop_senders():
            await asyncio.wait(jobs, timeout=_STOP_SECONDS)
        jobs = self._stop_senders()
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
        for threads in (self._threads, self._sender_threads):
            await asyncio.to_thread(threads.shutdown, cancel_futures=True)

    def _stop_senders(self) -> list[asyncio.Task[Any]]:
        """Stop the senders, and return every task that may still be running."""
        sending = [task for game in self._games.values() for task in game.sender.stop()]
        return [*sending, *self._ticks.values(), *self._handlers]

    def _game(self, guild: int | None) -> GuildState:
        if guild is None:
            raise AnswerError("This works only in a server.")
        if guild not in self._games:
            world = self._database.sibling(f"discord {guild}")
            game = GuildState(
                self.bot,
                world,
                self._folders,
                self._privileged,
                self._player_scripts,
                self._sender_threads,
            )
            self._setup(game.runtime)
            self._games[guild] = game
            self._runners.append(QueueRunner(game.queue, partial(self._do, guild)))
        return self._games[guild]

    async def _do(self, guild: int, me: Character, line: str) -> None:
        await self._work(guild, lambda game: obey_script(game, me, line))
        await asyncio.sleep(_SECONDS_PER_QUEUED_COMMAND)

    async def _work(self, guild: int | None, job: Callable[[GuildState], T]) -> T:
        game = self._game(guild)

        def loaded_first() -> T:
            game.backlog.load()
            if self._template and guild and guild not in self._filled:
                game.world.load(self._template)
                self._filled.add(guild)
            if game.saved is None:
                game.list_scripts()
            return job(game)

        async with game.job_slots:
            run = contextvars.copy_context().run
            try:
                return await asyncio.get_running_loop().run_in_executor(
                    self._threads, run, loaded_first
                )
            finally:
                game.sender.send_new()

    async def _handle(
        self, interaction: Interaction, respond: Callable[[], Awaitable[None]], public: bool = False
    ) -> None:
        """Acknowledge, then respond. An error is told to the user alone."""
        task = asyncio.current_task()
        assert task
        self._handlers.add(task)
        current_interaction.set(interaction)
        try:
            await acknowledge(interaction, public)
            try:
                await respond()
            except Exception as error:
                await reply_privately(interaction, _explanation(error))
            if game := self._games.get(interaction.guild_id or 0):
                game.sender.show_held(interaction)
        except SEND_ERRORS as error:
            log.warning("An interaction could not be answered: %s", error)
        finally:
            self._handlers.discard(task)

    async def _tell(self, interaction: Interaction, job: Callable[[GuildState], str]) -> None:
        """Show the job's text to the user alone."""

        async def respond() -> None:
            await reply_privately(interaction, await self._work(interaction.guild_id, job))

        await self._handle(interaction, respond)

    @tasks.loop(seconds=_TICK_SECONDS)
    async def _tick_all(self) -> None:
        for guild in self.bot.guilds:
            if guild.id not in self._ticks or self._ticks[guild.id].done():
                self._ticks[guild.id] = asyncio.create_task(self._tick(guild.id))

    async def _tick(self, guild: int) -> None:
        try:
            more = True
            while more:
                more = (await self._work(guild, lambda game: game.runtime.tick())).more
                self._game(guild).sender.posted.start_clearing()
        except GSError as error:
            log.error("Guild %s: %s", guild, error)

    @app_commands.command(description="Make your character on this server")
    @app_commands.describe(name="Default: your own name")
    @_in_guilds
    async def join(
        self, interaction: Interaction, name: app_commands.Range[str, 1, 100] | None = None
    ) -> None:
        user = interaction.user

        def make(game: GuildState) -> str:
            return f"You play {game.join(user.id, name or user.display_name)}. Try /run attack."

        await self._tell(interaction, make)

    @app_commands.command(description="Your character's keys")
    @_in_guilds
    async def sheet(self, interaction: Interaction) -> None:
        def describe(game: GuildState) -> str:
            me = game.player(interaction.user.id)
            return f"{me}\n{players.sheet(game.runtime, game.world, me)}"

        await self._tell(interaction, describe)

    @app_commands.command(description="Roll dice, and show each one")
    @app_commands.describe(dice="Such as 4d6kh3+2")
    @_in_guilds
    async def roll(self, interaction: Interaction, dice: Text = "1d20") -> None:
        async def respond() -> None:
            text = await self._work(
                interaction.guild_id, lambda game: players.roll(game.runtime, dice, 3000)
            )
            for part in parts(text):
                await reply_publicly(interaction, part)

        await self._handle(interaction, respond, public=True)

    @app_commands.command(description="The odds of dice or of a script")
    @app_commands.describe(question="Dice, or: SCRIPT [words] [of VARIABLE]")
    @_in_guilds
    async def odds(self, interaction: Interaction, question: Text) -> None:
        def chart(game: GuildState) -> tuple[str, io.BytesIO]:
            scripts, user = game.runtime.scripts(stdlib=False), interaction.user.id
            is_script = players.script_named(scripts, question.strip().partition(" ")[0])
            me = game.player(user) if is_script else game.character_of(user) or WORLD
            masters = game.session_of(me, is_master(interaction), 0).masters
            if me == WORLD:
                series = players.odds(game.runtime, me, question, ())
            else:
                series = masters.odds(me, question)
            picture = io.BytesIO()
            # matplotlib's settings are global.
            with self._plotting:
                charts.plot(series, picture, "png", question)
            picture.seek(0)
            return charts.text_chart(series, width=56, rows=20), picture

        async def respond() -> None:
            text, picture = await self._work(interaction.guild_id, chart)
            file = discord.File(picture, "odds.png")
            await reply_publicly(interaction, code_block(text), file)

        await self._handle(interaction, respond, public=True)

    @app_commands.command(description="Play a script")
    @app_commands.describe(script="Which one", answer="Its words, or the answers to its questions")
    @_in_guilds
    async def run(self, interaction: Interaction, script: Text, answer: Text | None = None) -> None:
        channel = interaction.channel_id or 0

        def start(game: GuildState) -> str:
            me, master = game.typist(interaction.user.id, channel), is_master(interaction)
            name, run, reply = game.play(me, script.strip(), answer or "", channel, master)
            return "" if run.error else reply or f"Started {name}."

        async def respond() -> None:
            text = await self._work(interaction.guild_id, start)
            # If Discord is quick, the script's own words or their refusal come first.
            await self._game(interaction.guild_id).sender.wait_for(channel, seconds=1)
            await reply_privately(interaction, text)

        await self._handle(interaction, respond)

    @run.autocomplete("script")
    async def _scripts(self, asking: Interaction, typed: str) -> list[app_commands.Choice[str]]:
        # On the loop: it only lists a folder, and cannot be deferred while the threads are busy.
        game = self._games.get(asking.guild_id or 0)
        known = {*self._library.scripts(stdlib=False), *(game.saved or () if game else ())}
        names = sorted(name for name in known if typed.casefold() in name.casefold())
        return [
            app_commands.Choice(name=name[:100], value=name[:100])
            for name in names[:_MOST_COMPLETIONS]
        ]

    @app_commands.command(description="Show the questions and private messages that wait for you")
    @_in_guilds
    async def waiting(self, interaction: Interaction) -> None:
        user = interaction.user.id

        async def respond() -> None:
            prompts = await self._work(
                interaction.guild_id, lambda game: game.runtime.prompts(game.player(user))
            )
            for prompt in prompts[:_MOST_WAITING]:
                text, view = (parts(question_of(prompt), most=1) or ["?"])[0], view_of(prompt, user)
                await send_ephemeral(interaction, text, view)
            if more := prompts[_MOST_WAITING:]:
                await reply_privately(interaction, f"{len(more)} more wait behind these.")
            elif not prompts:
                await reply_privately(interaction, "Nothing is waiting for your answer.")

        await self._handle(interaction, respond)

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
            await self._handle(interaction, lambda: self._use_control(interaction, control, data))

    async def _use_control(self, interaction: Interaction, control: Control, data: Any) -> None:
        def waiting(game: GuildState) -> Prompt:
            if prompt := game.runtime.prompt(control.prompt):
                return prompt
            raise AnswerError("That question is no longer waiting for an answer.")

        def answer(game: GuildState) -> str | None:
            prompt, me = waiting(game), game.player(control.user)
            if control.action == "typed":
                text = data["components"][0]["component"]["value"]
            else:
                text = prompt.options[
                    int(data["values"][0]) if control.action == "menu" else control.number
                ]
            return players.receipt(
                prompt, game.runtime.answer(prompt.id, text, me, abbreviated=True)
            )

        if control.action == "page":
            prompt = await self._work(interaction.guild_id, waiting)
            await interaction.edit_original_response(
                view=view_of(prompt, control.user, control.number)
            )
            return
        if result := await self._work(interaction.guild_id, answer):
            await reply_privately(interaction, result)
        try:
            await interaction.edit_original_response(view=None)
        except discord.HTTPException as error:
            log.info("The buttons of an answered prompt stay for now: %s", error)
        else:
            if interaction.message:
                self._game(interaction.guild_id).sender.posted.cleared(interaction.message.id)
