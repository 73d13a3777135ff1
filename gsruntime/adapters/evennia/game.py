"""The game's one runtime, made from its settings."""

from functools import cache
from pathlib import Path
from typing import Any

import evennia
from attrs import evolve
from django.conf import settings
from django.dispatch import receiver
from evennia.server.signals import SIGNAL_OBJECT_POST_PUPPET

from gsruntime import InputError, Prompt, Run, Runtime
from gsruntime.adapters import players
from gsruntime.adapters.evennia.host import EvenniaHost, character_of, is_npc, object_of, send

_TICK_SECONDS = 1
# Every player waits while a script runs, so odds get a fifth of their usual second.
_ODDS_STEPS = players.PLAYER_LIMITS.odds_steps // 5


def script_folder() -> Path:
    if not hasattr(settings, "GS_SCRIPTS"):
        raise InputError("Set GS_SCRIPTS in the game's settings to a folder of scripts.")
    folder: Path = Path(settings.GAME_DIR) / settings.GS_SCRIPTS
    return folder


def privileged_folders() -> list[Path]:
    return [Path(settings.GAME_DIR) / each for each in getattr(settings, "GS_PRIVILEGED", ())]


def _for_npc(prompt: Prompt) -> str | None:
    thing = object_of(prompt.to) if prompt.to else None
    if not thing or not is_npc(thing):
        return None
    return prompt.default if prompt.default is not None else next(iter(prompt.options), "")


@cache
def get_runtime() -> Runtime:
    """Register your own builtins and commands on this, in at_server_start."""
    trusted = privileged_folders()
    runtime = Runtime(
        EvenniaHost(getattr(settings, "GS_KEYS", {})),
        path=[*trusted, script_folder()],
        privileged=trusted,
        catalogue=getattr(settings, "GS_CATALOGUE", {}),
        limits=evolve(players.PLAYER_LIMITS, odds_steps=_ODDS_STEPS, analysis_steps=_ODDS_STEPS),
        defaults=getattr(settings, "GS_DEFAULTS", {}),
        npc=_for_npc,
    )
    # Evennia stores a ticker, and starts it again after a reload or a shutdown.
    evennia.TICKER_HANDLER.add(_TICK_SECONDS, tick, idstring="gsruntime", persistent=True)
    return runtime


def tick() -> None:
    get_runtime().tick()


def run_script(script: str, caller: Any, target: Any = None, **options: Any) -> Run:
    """Start a script with an Evennia object as its CALLER, and another as its TARGET."""
    variables = {"TARGET": character_of(target)} if target else {}
    variables |= options.pop("variables", {})
    return get_runtime().start(script, character_of(caller), variables=variables, **options)


@receiver(SIGNAL_OBJECT_POST_PUPPET)
def _show_waiting_prompts(sender: Any, **_: object) -> None:
    if hasattr(settings, "GS_SCRIPTS") and (prompts := get_runtime().prompts(character_of(sender))):
        send(sender, "\n".join(["Waiting for your answer:", *players.numbered(prompts)]))
