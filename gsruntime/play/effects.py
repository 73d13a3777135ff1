"""Keeps one stored firing for each effect that ticks or has a script for its end.

The firing is the effect's next step. The commit that plays a tick stores the step after it, and the
commit that applies, lengthens or removes the effect replaces or removes the firing. So an effect
that has time left has one firing at most, and a crash neither loses a step nor repeats one.

An effect that has run out may still have steps to play, if the server is late. They are left alone
when the effect is applied again.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from gsruntime.play.slice import Slice
from gsruntime.values.kinds import Character
from gsruntime.values.plain import decoded, encode
from gsruntime.world import pending
from gsruntime.world.effects import (
    END,
    TICK,
    Step,
    effect_trigger,
    end_times,
    is_of_effect,
    scripted_effect,
    seconds_between_ticks,
)
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import EFFECTS
from gsruntime.world.pending import Cause, Firing
from gsruntime.world.stores import StoredRun
from gsruntime.world.triggers import Trigger, identity

# After a long pause, only this many of an effect's missed ticks are made up.
MOST_MADE_UP = 100


def _event(firing: Firing) -> dict[str, Any]:
    event: dict[str, Any] = firing.variables["EVENT"]["Map"]
    return event


def _save(adapter: HostAdapter, last: Firing, step: Step) -> StoredRun:
    """Store a step. Its owner, TARGET, context and payer are those of `last`."""
    run, trigger = pending.new_id(), effect_trigger(last.owner, step.effect, step.kind)
    variables = last.variables | {"EVENT": {"Map": step.event}}
    cause = Cause(identity(trigger), run, 1)
    firing = last._replace(run=run, cause=cause, variables=variables, missed=None)
    return pending.save(adapter.runs, firing, step.due)


def trigger_of(adapter: HostAdapter, owner: Character, firing: Firing) -> Trigger | None:
    """What an effect's firing starts. None if it has no script, or the host took the effect off."""
    event = _event(firing)
    effect = scripted_effect(adapter.catalogue(), event["data"])
    if not (effect and event["name"] in effect):
        return None
    has_it = event["data"].casefold() in end_times(adapter.keys(owner).value(EFFECTS))
    is_over = event["ends"] <= adapter.now()
    return effect_trigger(owner, effect, event["name"]) if has_it or is_over else None


def save_next(adapter: HostAdapter, firing: Firing) -> list[StoredRun]:
    """Store the step that follows a firing. Return its row if it is already due."""
    event, now = _event(firing), adapter.now()
    effect = scripted_effect(adapter.catalogue(), event["data"])
    if not (effect and event["name"] == TICK and TICK in effect):
        return []
    seconds = seconds_between_ticks(effect)
    missed = int(min(now, event["ends"]) - event["turn"]) // seconds
    turn = event["turn"] + seconds * max(1, missed - MOST_MADE_UP + 1)
    row = _save(adapter, firing, Step(effect, turn, event["ends"]))
    return [row] if row.deadline <= now else []


def _take_turn(adapter: HostAdapter, owner: Character, name: str, now: float) -> int | None:
    """Remove the firing of an effect that has time left. Return when its next tick was due."""
    turn = None
    for row in pending.of_owner(adapter.runs, owner):
        if (firing := pending.read(row)) and is_of_effect(firing.cause.trigger):
            event = _event(firing)
            if event["data"].casefold() == name and event["ends"] > now:
                adapter.runs.remove(row.id)
                turn = event["turn"]
    return turn


def _applied_at(attempt: Slice) -> int:
    """The time that the slice counted from. The clock may be a second later at the commit."""
    live = attempt.journal.entries[attempt.journal.replayed :]
    read = (x[1] for x in reversed(live) if type(x) is list and x[0] == "time")
    return int(decoded(next(read, int(attempt.adapter.now()))))


def reschedule(attempt: Slice) -> Iterator[tuple[Trigger, Mapping[str, Any]]]:
    """Follow a slice's changes to effects, in its commit.

    Yields the `end` trigger and the event of each effect that it has removed.
    """
    adapter, view, run = attempt.adapter, attempt.view, attempt.history
    for (owner, key), (character, _, text) in view.key_writes().items():
        if key != EFFECTS:
            continue
        old, new, now = end_times(view.before[owner].value(key)), end_times(text), adapter.now()
        for name in sorted(old | new):
            effect = scripted_effect(adapter.catalogue(), name)
            if not effect or old.get(name) == new.get(name):
                continue
            turn, had_it = _take_turn(adapter, character, name, now), old.get(name, 0) > now
            if name in new:
                if turn is None or not had_it:
                    turn = _applied_at(attempt) + seconds_between_ticks(effect)
                target, payer = {"TARGET": encode(run.caller)}, (run.payer or run.caller).id
                cause = Firing(
                    "", character, Cause("", "", 0), target, run.context, caused_by=payer
                )
                _save(adapter, cause, Step(effect, turn, new[name]))
            elif had_it and END in effect:
                event = Step(effect, int(now) + 1, int(now)).event
                yield effect_trigger(character, effect, END), event
