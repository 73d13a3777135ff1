"""Replies to an interaction, which Discord takes for 15 minutes."""

from contextvars import ContextVar

import aiohttp
import discord
from discord import Interaction

from gsruntime.adapters.discord.text import parts

# The interaction that a thread is working for, through which its user can be told in private.
current_interaction: ContextVar[Interaction | None] = ContextVar("interaction", default=None)
NO_PINGS = discord.AllowedMentions.none()
_PUBLIC_PLACEHOLDER = "gs public placeholder"
SEND_ERRORS = (discord.HTTPException, discord.RateLimited, aiohttp.ClientError, OSError)
_OPENING_DMS_TOO_FAST = 40003


def is_master(interaction: Interaction) -> bool:
    return interaction.permissions.manage_guild or interaction.permissions.administrator


def is_temporary(error: discord.HTTPException) -> bool:
    return error.status == 429 or error.status >= 500 or error.code == _OPENING_DMS_TOO_FAST


async def acknowledge(interaction: Interaction, public: bool) -> None:
    """A command gets a placeholder that says "thinking"; a click gets none."""
    # A text box that a command opened has no message to stand for its reply.
    is_bare_box = (
        interaction.type is discord.InteractionType.modal_submit and not interaction.message
    )
    await interaction.response.defer(ephemeral=not public, thinking=is_bare_box)
    interaction.extras[_PUBLIC_PLACEHOLDER] = public


async def reply_publicly(
    interaction: Interaction, content: str, file: discord.File = discord.utils.MISSING
) -> None:
    await interaction.followup.send(content, file=file, allowed_mentions=NO_PINGS)
    interaction.extras[_PUBLIC_PLACEHOLDER] = False


async def send_ephemeral(
    interaction: Interaction,
    content: str,
    view: discord.ui.View = discord.utils.MISSING,
    file: discord.File = discord.utils.MISSING,
) -> None:
    # The first follow-up would fill in the placeholder, and stay as public as that is.
    if interaction.extras.get(_PUBLIC_PLACEHOLDER):
        await interaction.delete_original_response()
        interaction.extras[_PUBLIC_PLACEHOLDER] = False
    await interaction.followup.send(
        content, view=view, file=file, ephemeral=True, allowed_mentions=NO_PINGS
    )


async def reply_privately(interaction: Interaction, text: str) -> None:
    for part in parts(text):
        await send_ephemeral(interaction, part)
