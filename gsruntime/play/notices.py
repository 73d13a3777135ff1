"""What players are told when a run fails or is cancelled."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from gsruntime.language.builtins.prompts import nobody_near
from gsruntime.play.journal import History
from gsruntime.play.slice import Slice
from gsruntime.play.usage import usage_line
from gsruntime.values.errors import Problem
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import one_line, shorten
from gsruntime.world.confinement import Confinement, is_anothers
from gsruntime.world.layout import IS_DESTROYED
from gsruntime.world.messages import Message

_LONGEST_REASON = 300
_SOMEONE_IS_GONE = "That is over, since someone who took part is gone."
# The error of a host's builtin may quote one of the server's files.
_PATH = re.compile(r"""(?<![\w/\\:.])(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\'"]+){2,}""")


def notices(
    run_id: str, context: str, players: Iterable[Character], text: str
) -> tuple[Message, ...]:
    return tuple(
        Message(f"{run_id}:notice{at}", "notice", text, None, player, context)
        for at, player in enumerate(dict.fromkeys(players))
    )


def _for_players(error: Problem) -> str:
    """Describe an error briefly, at the last line outside the standard library, with no paths."""
    spans = [frame.span for frame in error.stack] or filter(None, [error.span])
    own = next((x for x in spans if not x.source.name.startswith("stdlib/")), None)
    # This kind of path is split at either slash.
    place = f"{PureWindowsPath(own.source.name).name}:{own.line}: " if own else ""
    return one_line(place + _PATH.sub("…", shorten(error.message, _LONGEST_REASON)))


def _cause_of(attempt: Slice) -> Character | None:
    """Whoever caused the event, if a trigger started the run."""
    names = (name for name, _ in attempt.loaded.request.inputs)
    inputs = dict(zip(names, attempt.history.inputs, strict=False))
    return inputs.get("TARGET") if attempt.history.cause else None


def refusal_text(error: Problem) -> str:
    """What is said of an action that a `before` trigger stopped. A mistake is only for the log."""
    return error.message if error.kind == "refused" else "You cannot do that just now."


def refusal_notices(run: History, error: Problem, rules: Confinement | None) -> tuple[Message, ...]:
    """The notice from a `before` trigger that stopped, for whoever tried the action."""
    if not (run.asking and run.asking.may_refuse and (target := run.asking.target)):
        return ()
    untrusted = error.kind == "refused" and is_anothers(rules, run.caller, target)
    (notice,) = notices(run.id, run.context, [target], refusal_text(error))
    return (notice._replace(untrusted=untrusted),)


def failure_notices(attempt: Slice, error: Problem) -> tuple[Message, ...]:
    """The notices for a failed slice. Who may read the reason depends on who wrote it."""
    run = attempt.history
    if run.asking:
        return refusal_notices(run, error, attempt.loaded.request.confinement)
    if not run.cause and (usage := usage_line(attempt, error)):
        error = Problem("refused", usage)
    if error.kind == "runtime" and error.message == nobody_near(_cause_of(attempt) or run.caller):
        error = Problem("refused", "There is nobody else here.")
    is_refusal = error.kind == "refused"
    text = error.message if is_refusal else f"The script stopped. {_for_players(error)}"
    # A confined script chooses the words of its failure, but may not speak to the others.
    rules = attempt.loaded.request.confinement
    if not rules and error.kind == "conflict" and error.message.endswith(IS_DESTROYED):
        # This is no mistake in the script: another player may have slain the same monster.
        return notices(run.id, run.context, attempt.players.values(), _SOMEONE_IS_GONE)
    if not (is_refusal or rules):
        told_all = notices(run.id, run.context, attempt.players.values(), text)
        # A limit's message quotes nothing, and a player may need it.
        told_all = tuple(each._replace(for_staff=error.kind != "limit") for each in told_all)
        # Whoever set off a trigger would otherwise see nothing happen.
        if (cause := _cause_of(attempt)) and cause not in (WORLD, *attempt.players.values()):
            (notice,) = notices(f"{run.id}:cause", run.context, [cause], text)
            return *told_all, notice._replace(for_staff=True)
        return told_all
    # Those who took part must not be left waiting, but only one person is given the reason.
    ended = f"The script that {run.caller} started has ended."
    told = (_cause_of(attempt) if is_refusal else None) or run.caller
    first, *others = notices(run.id, run.context, (told, *attempt.earlier_players), ended)
    return first._replace(text=text, untrusted=is_anothers(rules, run.caller, told)), *others
