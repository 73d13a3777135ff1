"""Finds the triggers that a script may start, which its odds do not follow.

This reads the program's text, not its paths, so it may name a trigger that no play would reach.
"""

from collections.abc import Iterable, Iterator

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.builtins.game import fire
from gsruntime.language.builtins.keys import put_many
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.passes.world import key_of, may_match
from gsruntime.odds.rewrites import reached
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import listed
from gsruntime.world.keys import PREFIX
from gsruntime.world.triggers import CHANGE, EVERY, HOST_EVENTS, Trigger, triggers_in
from gsruntime.world.view import WorldView

_MOST_NAMED = 3


def _causes(loaded: LoadedProgram) -> list[t.Perform]:
    if _causes not in loaded.odds_plans:
        loaded.odds_plans[_causes] = [
            each
            for function in reached(loaded.program.main)
            for each in statements_in(function.body)
            if isinstance(each, t.Perform)
            and (each.builtin.effect is Effect.WRITES or each.builtin.function is fire)
        ]
    found: list[t.Perform] = loaded.odds_plans[_causes]
    return found


def _may_start(statement: t.Perform, trigger: Trigger) -> bool:
    name, _, key = trigger.on.partition(" ")
    if statement.builtin.function is fire:
        is_own = name not in (*HOST_EVENTS, CHANGE, EVERY)
        return is_own and may_match(statement.operands[1], t.literal(name, statement.span))
    if name != CHANGE:
        return False
    is_reserved = key.casefold().startswith(PREFIX)
    if written := key_of(statement):
        return not is_reserved and may_match(written, t.literal(key, statement.span))
    return is_reserved != (statement.builtin.function is put_many)


def _characters(values: Iterable[object]) -> Iterator[Character]:
    for value in values:
        if isinstance(value, Character):
            yield value
        elif isinstance(value, dict):
            yield from _characters(value.values())
        elif isinstance(value, list | tuple):
            yield from _characters(value)


def note_on_triggers(loaded: LoadedProgram, view: WorldView, given: Iterable[object]) -> str | None:
    """Call it after the odds, when the view knows whom the script looked at."""
    if not (causes := _causes(loaded)):
        return None
    adapter, caller = view.adapter, view.caller
    people = dict.fromkeys(
        _characters([caller, WORLD, *given, *view.seen(), *adapter.near(caller)])
    )
    started = [
        f"{owner}'s {trigger.script} (on {trigger.on})"
        for owner in people
        for trigger in triggers_in(owner, adapter.keys(owner))
        if any(_may_start(each, trigger) for each in causes)
    ]
    if not started:
        return None
    if others := started[_MOST_NAMED:]:
        started[_MOST_NAMED:] = [f"{len(others):,} more"]
    return f"These odds do not follow triggers. The script may start {listed(started, 'and')}."
