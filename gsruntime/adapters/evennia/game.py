"""The game's one runtime, and what drives it: the ticker, gsDo and Evennia's signals.

Evennia stores `tick` by its dotted path, so this module must keep its name.
"""

import time
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, cast

import evennia
from attrs import evolve
from django.conf import settings
from django.db.models.signals import post_delete
from django.dispatch import receiver
from evennia.objects.models import ObjectDB
from evennia.objects.objects import DefaultRoom
from evennia.server.signals import SIGNAL_OBJECT_POST_PUPPET
from evennia.utils import logger
from twisted.internet import reactor

from gsruntime import (
    Character,
    GSError,
    InputError,
    Problem,
    Prompt,
    Run,
    ScriptError,
    StorageError,
)
from gsruntime.adapters import players
from gsruntime.adapters.evennia import ids, places, rights, store
from gsruntime.adapters.evennia.host import EvenniaHost, send
from gsruntime.adapters.evennia.ids import character_of, object_of
from gsruntime.adapters.evennia.rights import (
    account_of,
    is_npc,
    privileged_folders,
    script_folder,
    without_paths,
)
from gsruntime.adapters.saved_scripts import guard_imports
from gsruntime.adapters.serving import CommandQueue, ServerRuntime
from gsruntime.values.text import marked_lines, one_line

_TURN_SECONDS = 0.1


class ScriptedCommands:
    def __init__(self) -> None:
        self.queue, self._waiting = CommandQueue(), deque[Character]()
        self.queue.wake = self._waiting.append

    def take_turn(self) -> None:
        """Run one gsDo command for each character. Any that miss out go first next turn."""
        stop = time.monotonic() + _TURN_SECONDS
        for _ in range(len(self._waiting)):
            character = self._waiting.popleft()
            if (command := self.queue.take(character)) is not None:
                self._waiting.append(character)
                _execute(character, command)
            if time.monotonic() > stop:
                return


def _execute(character: Character, command: str) -> None:
    if not (thing := object_of(character)):
        return
    # An admin's commands reach Python and everyone's permissions, so no script may give one.
    if rights.belongs_to_admin(thing):
        send(thing, f"A script cannot give a command for an admin: {command[:60]}")
    else:
        # Evennia sets each further argument as an attribute of the command.
        thing.execute_cmd(command, session=next(iter(thing.sessions.all()), None), by_script=True)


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


def _may_read(reader: Any, reports: Sequence[Problem]) -> list[Problem]:
    """A builder may read the errors and gsDebug lines of their own scripts, and an admin all."""
    if not rights.is_builder(reader):
        return []
    own = rights.scripts_of(reader) if rights.of_builder(reader) else None
    return [each for each in reports if own is None or Path(each.file or "").stem in own]


class _GameRuntime(ServerRuntime):
    def __init__(self, host: EvenniaHost, **options: Any) -> None:
        self.scripted = ScriptedCommands()
        self.next_turn: Any = None
        super().__init__(host, do=self.scripted.queue.add, **options)
        # Those who take part in each waiting run. It is only for reports, so it is not stored.
        self._people: dict[str, set[Character]] = {}

    def played(self, run: Run, *people: object) -> None:
        """Logs a failure and what gsDebug shows. The builders who take part see the second."""
        known = self._people.pop(run.id, set()) | {x for x in people if isinstance(x, Character)}
        if run.prompt:
            self._people[run.id] = known
        _log_failure(run, known)
        if run.debug:
            logger.log_info("\n".join(one_line(each.summary) for each in run.debug))
            for thing in filter(None, map(object_of, known)):
                if lines := [one_line(each.summary) for each in _may_read(thing, run.debug)]:
                    send(thing, without_paths("\n".join(lines)))


@cache
def get_runtime() -> _GameRuntime:
    """Register your own builtins and commands on this, in at_server_start."""
    trusted = privileged_folders()
    runtime = _GameRuntime(
        EvenniaHost(getattr(settings, "GS_KEYS", {})),
        path=[*trusted, script_folder()],
        loader=guard_imports,
        privileged=trusted,
        trusted=getattr(settings, "GS_TRUSTED", ()),
        confine=rights.of_source,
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
    places.delete_destroyed()
    _play_what_is_due()
    get_runtime().scripted.take_turn()


def _play_what_is_due() -> None:
    """When a tick runs out of time, players' commands get a turn before it goes on."""
    runtime = get_runtime()
    if runtime.tick().more and not (runtime.next_turn and runtime.next_turn.active()):
        runtime.next_turn = cast(Any, reactor).callLater(_RETRY_SECONDS, _play_what_is_due)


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
    # A refusal is meant for the player, and an object that is the caller cannot read it.
    if run.error and run.error.kind == "refused" and target and not account_of(caller):
        send(target, "\n".join(marked_lines(run.error.message)))
    tell_of_failure(run, caller, target)
    return run


def tell_of_failure(run: Run, caller: Any, target: Any) -> None:
    if run.error and run.error.kind != "refused":
        told = {notice.to for notice in run.notices}
        reason = without_paths(players.refusal(ScriptError(run.error)))
        for each in dict.fromkeys([caller, target]):
            if each and character_of(each) not in told:
                # The reason may quote a script's text, or a secret.
                why = reason if _may_read(each, [run.error]) else "The staff can see why."
                send(each, f"The script stopped. {why}")


@receiver(SIGNAL_OBJECT_POST_PUPPET)
def _show_waiting_prompts(sender: Any, **_: object) -> None:
    try:
        lines = players.reminder(get_runtime(), character_of(sender))
    except (InputError, StorageError):
        # A wrong setting or format must not break logging in. The commands name it.
        return
    if lines:
        send(sender, "\n".join(lines))


def fire(owner: Any, event: str, target: Any, **details: Any) -> list[Run]:
    runtime, who = get_runtime(), character_of(target)
    runs = runtime.triggers.fire(character_of(owner), event, target=who, **details)
    for run in runs:
        runtime.played(run, character_of(owner), who)
    return runs


@receiver(post_delete)
def _end_its_scripts(instance: Any, **_: object) -> None:
    if not isinstance(instance, ObjectDB):
        return
    gone = character_of(instance)
    try:
        runtime = get_runtime()
        runtime.triggers.detach(gone)
        for run in dict.fromkeys(each.run for each in runtime.waiting(gone)):
            runtime.cancel(run)
        store.remove_owner(gone.id)
    except GSError as error:
        logger.log_err(f"The GS scripts of the deleted #{gone.id} could not be ended: {error}")
    ids.forget(instance)
