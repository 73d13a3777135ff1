"""The game's one runtime, made from its settings."""

from collections.abc import Iterable
from functools import cache
from typing import Any, cast

import evennia
from attrs import evolve
from django.conf import settings
from django.dispatch import receiver
from evennia.objects.objects import DefaultRoom
from evennia.server.signals import SIGNAL_OBJECT_POST_PUPPET
from evennia.utils import logger
from twisted.internet import reactor

from gsruntime import (
    Character,
    Distribution,
    InputError,
    Problem,
    Prompt,
    Run,
    ScriptError,
    StorageError,
    Usage,
)
from gsruntime.adapters import players
from gsruntime.adapters.evennia import rights
from gsruntime.adapters.evennia.accounts import account_of, is_npc
from gsruntime.adapters.evennia.folders import privileged_folders, script_folder, without_paths
from gsruntime.adapters.evennia.host import EvenniaHost, character_of, object_of
from gsruntime.adapters.evennia.text import send
from gsruntime.adapters.masters import TRUSTED
from gsruntime.adapters.masters_saved import guard_imports
from gsruntime.adapters.runtime import ServerRuntime
from gsruntime.base.text import marked_lines, one_line

_TICK_SECONDS = 1
_RETRY_SECONDS = 0.1
# Every player waits while a script runs, so odds get a fifth of their usual second.
_ODDS_STEPS = players.PLAYER_LIMITS.odds_steps // 5


def _for_npc(prompt: Prompt) -> str | None:
    thing = object_of(prompt.to) if prompt.to else None
    if not thing or not (is_npc(thing) or isinstance(thing, DefaultRoom)):
        return None
    if prompt.default is not None:
        return prompt.default
    # It passes in a gsAskFirst, or it would always win.
    return "" if prompt.together == "first" else str((prompt.options or prompt.bounds or [""])[0])


def _log_failure(run: Run, people: Iterable[Character]) -> None:
    if run.error and run.error.kind != "refused":
        names = ", ".join(f"{each} (#{each.id})" for each in people) or "the game"
        logger.log_err(f"A GS script of {names} stopped: {run.error}")


def _confined(script: object, options: dict[str, Any]) -> dict[str, Any]:
    return options | {"confinement": options.get("confinement") or rights.of_script(script)}


class _GameRuntime(ServerRuntime):
    def __init__(self, host: EvenniaHost, **options: Any) -> None:
        super().__init__(host, **options)
        # Those who take part in each waiting run. It is only for reports, so it is not stored.
        self._people: dict[str, set[Character]] = {}

    def start(self, script: Any, caller: Character, **options: Any) -> Run:
        return super().start(script, caller, **_confined(script, options))

    def usage(self, script: Any, **options: Any) -> Usage:
        return super().usage(script, **_confined(script, options))

    def odds_series(self, script: Any, *caller: Any, **options: Any) -> list[Distribution]:
        return super().odds_series(script, *caller, **_confined(script, options))

    def played(self, run: Run, *people: object) -> None:
        """Logs a failure and what gsDebug shows. The builders who take part see the second."""
        known = self._people.pop(run.id, set()) | {x for x in people if isinstance(x, Character)}
        if run.prompt:
            self._people[run.id] = known
        _log_failure(run, known)
        if run.debug:
            text = "\n".join(one_line(each.summary) for each in run.debug)
            logger.log_info(text)
            for thing in filter(None, map(object_of, known)):
                if rights.is_builder(thing):
                    send(thing, without_paths(text))


@cache
def get_runtime() -> ServerRuntime:
    """Register your own builtins and commands on this, in at_server_start."""
    trusted = privileged_folders()
    runtime = _GameRuntime(
        EvenniaHost(getattr(settings, "GS_KEYS", {})),
        path=[*trusted, script_folder()],
        loader=guard_imports,
        privileged=trusted,
        trusted=getattr(settings, "GS_TRUSTED", TRUSTED),
        catalogue=getattr(settings, "GS_CATALOGUE", {}),
        limits=evolve(players.PLAYER_LIMITS, odds_steps=_ODDS_STEPS, analysis_steps=_ODDS_STEPS),
        defaults=getattr(settings, "GS_DEFAULTS", {}),
        npc=_for_npc,
    )
    _add_ticker()
    return runtime


def _add_ticker() -> None:
    """Evennia stores the ticker, and starts it again after a reload or a shutdown.

    Adding one overwrites all the stored tickers with those in memory. So this waits until Evennia
    has restored the game's own, which it does just before it sets `portal_start_time`. In a process
    that is not the server, such as `evennia shell`, that never happens.
    """
    if getattr(evennia.SERVER_SESSION_HANDLER, "portal_start_time", None):
        evennia.TICKER_HANDLER.add(_TICK_SECONDS, tick, idstring="gsruntime", persistent=True)
    else:
        cast(Any, reactor).callLater(_RETRY_SECONDS, _add_ticker)


def tick() -> None:
    get_runtime().tick()


def run_script(script: str, caller: Any, target: Any = None, **options: Any) -> Run:
    """Start a script with an Evennia object as its CALLER, and another as its TARGET.

    One that fails, is missing or does not compile gives a failed run, tells both, and is logged.
    """
    variables = {"TARGET": character_of(target)} if target else {}
    variables |= options.pop("variables", {})
    # Builders can delete or break a script at any time, and the hook that runs it must go on.
    try:
        run = get_runtime().start(script, character_of(caller), variables=variables, **options)
    except (InputError, ScriptError) as error:
        run = Run("")
        run.error = (
            error.problem if isinstance(error, ScriptError) else Problem("runtime", str(error))
        )
        _log_failure(run, [character_of(caller)])
    tell_of_failure(run, caller, target)
    return run


def tell_of_failure(run: Run, caller: Any, target: Any) -> None:
    if run.error and run.error.kind == "refused":
        # Whoever touched an object is the one who was refused.
        if target and not account_of(caller):
            send(target, "\n".join(marked_lines(run.error.message)))
    elif run.error:
        told = {notice.to for notice in run.notices}
        reason = without_paths(players.refusal(ScriptError(run.error)))
        for each in dict.fromkeys([caller, target]):
            if each and character_of(each) not in told:
                send(each, f"The script stopped. {reason}")


@receiver(SIGNAL_OBJECT_POST_PUPPET)
def _show_waiting_prompts(sender: Any, **_: object) -> None:
    try:
        lines = players.reminder(get_runtime(), character_of(sender))
    except (InputError, StorageError):
        # A wrong setting or format must not break logging in. The commands name it.
        return
    if lines:
        send(sender, "\n".join(lines))
