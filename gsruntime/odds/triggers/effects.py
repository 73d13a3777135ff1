"""Follows the effects that name scripts for their ticks and their ends, as play/effects.py does.

Each such effect that a path has applied has its next step in the overlay.
"""

from typing import Any

from gsruntime.odds.context import OddsContext
from gsruntime.odds.triggers import tracking
from gsruntime.odds.triggers.tracking import Firing, held, keep, kept, note_due, taken
from gsruntime.odds.triggers.watch import named
from gsruntime.values.kinds import Character
from gsruntime.values.plain import encode
from gsruntime.world.effects import (
    END,
    TICK,
    Step,
    effect_trigger,
    end_times,
    scripted_effect,
    seconds_between_ticks,
)
from gsruntime.world.keys import EFFECTS

# Each entry has the bearer's id and name, the effect's folded name, its turn, its end and TARGET.
_STEPS = "steps of effects"


def _firing(owner: Character, step: Step, target: Any) -> Firing:
    variables = {"EVENT": {"Map": step.event}, "TARGET": target}
    return Firing(effect_trigger(owner, step.effect, step.kind), variables)


def reschedule(run: OddsContext) -> list[Firing]:
    """Follow a slice's changes to effects. Returns the `end` of each one that it has removed."""
    ended = []
    for id, owners_name, was in taken(run, tracking.OLD_EFFECTS) or ():
        owner = Character(id, owners_name)
        old, new = end_times(was), end_times(held(run, owner, EFFECTS))
        for name in sorted(old | new):
            effect = scripted_effect(run.catalogue, name)
            if not effect or run.world.is_destroyed(owner) or old.get(name) == new.get(name):
                continue
            now, steps = run.unix_time(), kept(run, _STEPS) or []
            own = next((x for x in steps if x[0] == id and x[2] == name and x[4] > now), None)
            steps, had_it = [x for x in steps if x is not own], old.get(name, 0) > now
            if name in new and had_it and not own and TICK in effect:
                # Only the store knows when an effect that was already running ticks next.
                note_due(run, named(effect_trigger(owner, effect, TICK)), 1)
            elif name in new:
                turn = own[3] if own and had_it else now + seconds_between_ticks(effect)
                steps.append([id, owners_name, name, turn, new[name], encode(run.caller)])
            elif had_it and END in effect:
                ended.append(_firing(owner, Step(effect, now + 1, now), encode(run.caller)))
            keep(run, _STEPS, steps)
    return ended


def take_next(run: OddsContext, within: int) -> tuple[int, Firing] | None:
    """The next step that is due within these seconds, and how soon. The one after it is stored."""
    steps = [
        (Step(scripted_effect(run.catalogue, x[2]) or {}, x[3], x[4]), x)
        for x in kept(run, _STEPS) or ()
        if not run.world.is_destroyed(Character(*x[:2]))
    ]
    if not (steps := [(step, entry) for step, entry in steps if step.kind in step.effect]):
        keep(run, _STEPS, None)
        return None
    step, entry = min(steps, key=lambda each: each[0].due)
    firing = _firing(Character(*entry[:2]), step, entry[5])
    if (seconds := max(0, step.due - run.unix_time())) >= within:
        if seconds == within:
            # Live play may wake the script before this step or after it.
            note_due(run, named(firing.trigger), within)
        return None
    others = [each for _, each in steps if each is not entry]
    if step.kind == TICK:
        others.append([*entry[:3], step.turn + seconds_between_ticks(step.effect), *entry[4:]])
    keep(run, _STEPS, others)
    return seconds, firing
