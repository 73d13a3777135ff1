"""The standalone bot of `gsr discord`: it loads `GSCog`, connects and stops on a signal."""

import asyncio
import logging
import signal
from typing import Any

import aiohttp
import discord
from discord import app_commands
from discord.ext import commands

from gsruntime import InputError, World
from gsruntime.adapters.discord.cog import GSCog

log = logging.getLogger("gsruntime.discord")
_AUTHENTICATION_FAILED, _SHARDING_REQUIRED = 4004, 4011
_BAD_TOKEN = "Discord refuses the token in DISCORD_TOKEN."


class _CommandTree(app_commands.CommandTree[Any]):
    async def interaction_check(self, _: discord.Interaction[Any], /) -> bool:
        # A closing bot drops its commands before its connection, and would log each as unknown.
        return bool(self.client.cogs)


async def _connect(bot: commands.Bot, token: str) -> None:
    await bot.login(token)
    await bot.tree.sync()
    try:
        await bot.connect()
    except AttributeError:
        # If its first connection fails, discord.py tries to resume the one that it does not have.
        if bot.ws is None:
            raise InputError("Cannot reach Discord's gateway.") from None
        raise


async def _serve_as(
    kind: Any, stopping: asyncio.Event, token: str, database: World, options: dict[str, Any]
) -> None:
    intents = discord.Intents(guilds=True)
    bot = kind(commands.when_mentioned, intents=intents, help_command=None, tree_cls=_CommandTree)
    async with bot:
        await bot.add_cog(GSCog(bot, database, **options))
        jobs = asyncio.create_task(_connect(bot, token)), asyncio.create_task(stopping.wait())
        done, pending = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        for job in pending:
            job.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        for job in done:
            job.result()


async def _serve(token: str, database: World, options: dict[str, Any]) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()

    def stop(*_: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(stopping.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    try:
        await _serve_as(commands.Bot, stopping, token, database, options)
    except discord.ConnectionClosed as error:
        if error.code != _SHARDING_REQUIRED:
            raise
        log.info("The bot is in too many guilds for one connection, so it connects in shards")
        await _serve_as(commands.AutoShardedBot, stopping, token, database, options)


def run_bot(token: str, database: World, **options: Any) -> None:
    try:
        asyncio.run(_serve(token, database, options))
    except discord.LoginFailure:
        raise InputError(_BAD_TOKEN) from None
    except discord.ConnectionClosed as error:
        if error.code == _AUTHENTICATION_FAILED:
            raise InputError(_BAD_TOKEN) from None
        raise InputError(
            f"Discord closed the connection for good, with code {error.code}."
        ) from None
    except (aiohttp.ClientError, discord.DiscordException, TimeoutError) as error:
        raise InputError(f"Cannot reach Discord: {str(error) or 'it does not answer.'}") from None
