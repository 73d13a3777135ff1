"""A bot that has only the cog."""

import asyncio
import signal
from typing import Any

import aiohttp
import discord
from discord.ext import commands

from gsruntime import InputError, World
from gsruntime.adapters.discord.cog import GSCog


async def _serve(token: str, database: World, **options: Any) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    intents = discord.Intents(guilds=True)
    async with commands.Bot(commands.when_mentioned, intents=intents, help_command=None) as bot:
        await bot.add_cog(GSCog(bot, database, **options))
        await bot.login(token)
        await bot.tree.sync()
        jobs = asyncio.create_task(bot.connect()), asyncio.create_task(stopping.wait())
        done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()


def run_bot(token: str, database: World, **options: Any) -> None:
    try:
        asyncio.run(_serve(token, database, **options))
    except discord.LoginFailure:
        raise InputError("Discord refuses the token in DISCORD_TOKEN.") from None
    except (aiohttp.ClientError, discord.HTTPException) as error:
        raise InputError(f"Cannot reach Discord: {error}") from None
