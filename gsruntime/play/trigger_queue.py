"""Finds the triggers that an event sets off, and queues them in the store as *firings*.

This happens in the transaction of the slice or host's event that is the cause, so a crash cannot
lose a trigger. `triggers.py` starts them afterwards.

Triggers can set off more triggers. A *chain* is all that follow from one slice, one host's event or
one turn of a timer. Its depth and its size are limited. Each firing and triggered run carries its
chain and depth, and the store holds the chain's count. So both limits hold through waits and across
processes.
"""

import logging
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from gsruntime.language.builtins.game import FIRE
from gsruntime.language.builtins.places import ANNOUNCE
from gsruntime.play import effects
from gsruntime.play.journal import History
from gsruntime.play.outbox import Act, Outbox
from gsruntime.play.results import Run
from gsruntime.play.slice import Slice
from gsruntime.values.errors import Problem
from gsruntime.values.kinds import Character
from gsruntime.values.plain import decoded, encode
from gsruntime.world import pending
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import TRIGGERS, Keys
from gsruntime.world.messages import Message
from gsruntime.world.pending import Cause, Firing
from gsruntime.world.stores import StoredRun
from gsruntime.world.triggers import CHANGE, Trigger, hears, identity, triggers_in
from gsruntime.world.view import WorldView

log = logging.getLogger("gsruntime")

MOST_DEPTH = 10
# This limits the triggers that one slice starts itself, and separately all that those lead to.
MOST_IN_CHAIN = 500
# Each firing has its own copy of the event, so a large one counts as several.
BYTES_PER_RUN = 10_000
_TALLY_SECONDS = 60

# The run whose messages and events the host is being given.
handing_over: ContextVar[History | None] = ContextVar("handing_over", default=None)


class Match(NamedTuple):
    """A trigger whose event has happened. The `event`'s fields are in their stored form."""

    trigger: Trigger
    target: Character | None
    event: dict[str, Any]


class Claim(NamedTuple):
    """Ties a run's first commit to its firing. `check` raises if it is gone.

    `take` removes it, and returns the firings that follow it and are already due.
    """

    check: Callable[[], None]
    take: Callable[[], Sequence[StoredRun]]


def listening(
    adapter: HostAdapter, owner: Character, name: str, data: object = ""
) -> list[Trigger]:
    return [each for each in triggers_in(owner, adapter.keys(owner)) if hears(each, name, data)]


def matches(
    adapter: HostAdapter, view: WorldView, outgoing: Iterable[Message | Act]
) -> list[Match]:
    """The triggers that a slice's writes and gsFire calls set off. Call it after the writes."""
    found: list[Match] = []
    before = view.before
    for keys in before.values():
        if TRIGGERS in keys.folded:
            found += _changes(adapter, view, before)
            break
    for item in outgoing:
        if type(item) is Act and item.name == ANNOUNCE:
            owners, name, actor, fields = item.arguments
            event = {"name": name, "data": ""} | fields["Map"]
            for owner in decoded(owners).items:
                if not view.has_moves or adapter.has(owner):
                    triggers = listening(adapter, owner, name)
                    found += (Match(x, decoded(actor), event) for x in triggers)
        if type(item) is Act and item.name == FIRE:
            # A fourth argument names the `before` trigger's owner, if one of those fired it.
            owner, name, data, *by = item.arguments
            target = decoded(by[0]) if by else view.caller
            triggers = listening(adapter, decoded(owner), name)
            found += (Match(x, target, {"name": name, "data": data}) for x in triggers)
    return found


def _changes(adapter: HostAdapter, view: WorldView, before: Mapping[str, Keys]) -> Iterator[Match]:
    for (owner, folded), (character, _, value) in view.key_writes().items():
        for trigger in triggers_in(character, before[owner]):
            name, _, key = trigger.on.partition(" ")
            if name == CHANGE and key.casefold() == folded:
                default = adapter.defaults().value(folded) or ""
                was = before[owner].value(folded)
                old, new = (default if x is None else x for x in (was, value))
                if old != new:
                    event = {"name": name, "data": "", "key": key, "old": old, "new": new}
                    yield Match(trigger, view.caller, event)


def note(adapter: HostAdapter, attempt: Slice, run: Run, claim: Claim | None) -> None:
    """Within a slice's commit, remove the firing that started it, and queue those it causes."""
    if claim:
        run._caused = claim.take()
    if attempt.history.cause:
        run._steps = attempt.budget.steps_of_slice() + attempt.odds_steps
    found = matches(adapter, attempt.view, attempt.outgoing)
    for trigger, event in effects.reschedule(attempt):
        found.append(Match(trigger, attempt.history.caller, dict(event)))
    if found:
        rows, warnings = store(adapter, found, attempt.history, attempt.history.context)
        run._caused = [*rows, *run._caused]
        run.warnings += warnings


def hand_over(outbox: Outbox, items: Sequence[Message | Act], history: History) -> list[str]:
    """Deliver a slice's output. Any event that the host fires meanwhile joins the run's chain.

    An example is a gsTeleport that makes the host fire `enter`.
    """
    token = handing_over.set(history)
    try:
        return outbox.send(items)
    finally:
        handing_over.reset(token)


def store_for_host(adapter: HostAdapter, found: Sequence[Match], context: str) -> list[StoredRun]:
    return store(adapter, found, handing_over.get(), context)[0]


def store(
    adapter: HostAdapter, found: Sequence[Match], run: History | None, context: str
) -> tuple[list[StoredRun], tuple[Problem, ...]]:
    """Queue a firing for each match. Return the rows, and a warning if a limit left some out."""
    runs, now, cause = adapter.runs, adapter.now(), run.cause if run else None
    chain, depth = (cause.chain, cause.depth + 1) if cause else (pending.new_id(), 1)
    count, members = pending.take_tally(runs, chain) if cause else (0, [])
    rows = []
    for at, (trigger, target, event) in enumerate(found):
        if count >= MOST_IN_CHAIN or depth > MOST_DEPTH:
            break
        variables = {"EVENT": {"Map": event}} | ({"TARGET": encode(target)} if target else {})
        why = Cause(identity(trigger), chain, depth)
        firing = Firing(pending.new_id(), trigger.owner, why, variables, context, _seed(run, at))
        firing = firing._replace(caused_by=_caused_by(run, target))
        rows.append(pending.save(runs, firing, now))
        members.append(firing.run)
        count += 1 + len(rows[-1].record) // BYTES_PER_RUN
    if run and cause:
        members = list(dict.fromkeys([run.id, *members]))
        pending.save_tally(runs, chain, count, members, now + _TALLY_SECONDS)
    if len(found) == (room := len(rows)):
        return rows, ()
    limit = f"{MOST_DEPTH} deep" if depth > MOST_DEPTH else f"to {MOST_IN_CHAIN} runs"
    others = f" Nor did {len(found) - room - 1:,} more." if found[room + 1 :] else ""
    text = f"Triggers go at most {limit}, so this did not start: {found[room].trigger}.{others}"
    log.error("%s", f"Run {run.id}: {text}" if run else text)
    return rows, (Problem("warning", text),)


def _caused_by(run: History | None, target: Character | None) -> str | None:
    if run:
        return (run.payer or run.caller).id
    return target.id if target else None


def _seed(run: History | None, at: int) -> int | None:
    if run is None or run.seed is None:
        return None
    return zlib.crc32(f"{run.seed:x} {len(run.journal)} {at}".encode())


def review_tally(adapter: HostAdapter, row: StoredRun) -> None:
    """Keep a chain's count while one of its runs may still cause a trigger, and then drop it."""
    chain = pending.chain_of(row)
    count, members = pending.take_tally(adapter.runs, chain)
    if alive := [each for each in members if pending.is_alive(adapter.runs, each)]:
        pending.save_tally(adapter.runs, chain, count, alive, adapter.now() + _TALLY_SECONDS)
