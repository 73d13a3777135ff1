"""GS scripts in Discord: `await bot.add_cog(GSCog(bot, World("discord.db")))`."""

from gsruntime.adapters.discord.cog import GSCog

__all__ = ["GSCog"]
