"""GS scripts in an Evennia game: add `GSCmdSet`, and set `GS_SCRIPTS` to a folder."""

from gsruntime.adapters.evennia.commands import GSCmdSet
from gsruntime.adapters.evennia.game import get_runtime, run_script
from gsruntime.adapters.evennia.hooks import GSHooks
from gsruntime.adapters.evennia.host import EvenniaHost
from gsruntime.adapters.evennia.ids import character_of

__all__ = ["EvenniaHost", "GSCmdSet", "GSHooks", "character_of", "get_runtime", "run_script"]
