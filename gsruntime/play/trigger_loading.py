"""Loads a trigger's script under its own rights, and limits what one author's triggers spend."""

from functools import partial
from typing import Any

from gsruntime.language.loading.programs import LoadedProgram, ProgramCache, load
from gsruntime.play.engine import Engine
from gsruntime.values.errors import InputError, Problem, ScriptError
from gsruntime.values.kinds import Character, Value
from gsruntime.world.confinement import Confinement, limits_under
from gsruntime.world.triggers import Trigger, check_watched_key

# One event may spend this many times the `steps` limit in one author's confined triggers.
CONFINED_RUNS = 2


def load_triggered(
    programs: ProgramCache, trigger: Trigger, variables: dict[str, Any]
) -> tuple[LoadedProgram, list[Value]]:
    try:
        check_watched_key(trigger, trigger.confinement)
    except InputError as error:
        # The script's folder may have been confined since the trigger was attached.
        raise ScriptError(Problem("confined", str(error))) from None
    given = partial(load, programs, trigger.script, confinement=trigger.confinement)
    try:
        return given(variables)
    except ScriptError:
        # A script's own name wins: one that has its own EVENT is not given the trigger's.
        return given({x: variables[x] for x in variables if x != "EVENT"})


def author_of(trigger: Trigger) -> Character:
    return trigger.by or trigger.owner


def most_steps(engine: Engine, confinement: Confinement) -> int:
    usual = engine.limits
    return CONFINED_RUNS * max(usual.steps, limits_under(confinement, usual).steps)


def overspent(trigger: Trigger, most: int) -> Problem:
    text = f"The confined triggers of {author_of(trigger)} took more than {most:,} steps"
    return Problem("limit", f"{text} for one cause, so this did not start.")
