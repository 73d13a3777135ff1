"""`gsr world attach`, `detach`, `triggers` and `fire`."""

from collections.abc import Sequence
from pathlib import Path

import click

from gsruntime import WORLD, Character, Confinement, InputError, ScriptError, World
from gsruntime.cli import FAILED
from gsruntime.cli.options import (
    json_option,
    path_option,
    read_only_world_options,
    stored_world_options,
)
from gsruntime.cli.output import refuse, show, show_json, show_triggered
from gsruntime.cli.run import sheets, show_changes, show_waiting
from gsruntime.cli.shapes import keys_json, triggered_json
from gsruntime.cli.stage import Stage


def _owner(world: World, name: str) -> Character:
    return WORLD if name == WORLD.name else world.character(name)


def _name_of(script: str) -> str:
    return Path(script).stem if script.endswith(".gs") else script


@click.command("attach")
@click.argument("name")
@click.argument("script")
@click.option(
    "--on",
    required=True,
    metavar="EVENT",
    help='enter, leave, say, touch, "change KEY", "every SECONDS", or a name of your own.',
)
@click.option("--confined", is_flag=True, help="Run it with a stranger's rights.")
@path_option
@stored_world_options
def attach_command(
    name: str, script: str, on: str, confined: bool, path: Sequence[str], world: World
) -> None:
    """Run a script on an event, with NAME as its CALLER.

    SCRIPT is a module's name or its file. Only the name is kept.
    """
    folder = Path(script).parent if script.endswith(".gs") else Path()
    triggers = Stage(world, path=[*path, str(folder)]).runtime().triggers
    confinement = Confinement.stranger() if confined else None
    try:
        show(triggers.attach(_owner(world, name), _name_of(script), on, confinement=confinement))
    except ScriptError as error:
        refuse(error, as_json=False)
    if folder.resolve() != Path.cwd().resolve():
        show(f"Whatever runs it needs {folder} on its path.", err=True, dim=True)


@click.command("detach")
@click.argument("name")
@click.argument("script", required=False)
@click.option("--on", metavar="EVENT", help="Only those on this event.")
@stored_world_options
def detach_command(name: str, script: str | None, on: str | None, world: World) -> None:
    """Remove NAME's triggers, or those of one script, with their timers and waiting runs."""
    owner, triggers = _owner(world, name), Stage(world).runtime().triggers
    if not (count := triggers.detach(owner, script and _name_of(script), on)):
        raise InputError(f"{owner} has no such trigger. gsr world triggers lists them.")
    show(f"Detached {count} trigger{'s' * (count > 1)}.")


@click.command("triggers")
@click.argument("name", required=False)
@read_only_world_options
@json_option
def list_command(name: str | None, world: World, as_json: bool) -> None:
    """List everyone's triggers, or one character's."""
    owners = [_owner(world, name)] if name else [*world.characters(), WORLD]
    triggers = Stage(world).runtime().triggers
    found = [each for owner in owners for each in triggers.of(owner)]
    if as_json:
        listed = [
            {
                "owner": each.owner.name,
                "script": each.script,
                "on": each.on,
                "confinement": each.confinement and each.confinement.to_data(),
                "by": each.by and each.by.name,
            }
            for each in found
        ]
        show_json({"triggers": listed})
    else:
        show("\n".join(map(str, found)) or "No triggers.")


@click.command("fire")
@click.argument("name")
@click.argument("event")
@click.argument("data", required=False)
@click.option("--target", metavar="NAME", help="Who caused the event.")
@path_option
@stored_world_options
@json_option
def fire_command(
    name: str,
    event: str,
    data: str | None,
    target: str | None,
    path: Sequence[str],
    world: World,
    as_json: bool,
) -> None:
    """Start NAME's triggers on an event, as a server would. DATA is text, such as what was said.

    The exit code is 1 if one of them fails.
    """
    owner, triggers = _owner(world, name), Stage(world, path=path).runtime().triggers
    before = sheets(world)
    runs = triggers.fire(owner, event, target=_owner(world, target) if target else None, data=data)
    if as_json:
        show_json({"triggered": list(map(triggered_json, runs)), "kv": keys_json(world)})
    else:
        for run in runs:
            show_triggered(run)
        show_changes(before, world)
        show_waiting(runs, lasting=True)
        if not runs:
            show(f"No trigger of {owner} started.", err=True)
    if any(run.error for run in runs):
        click.get_current_context().exit(FAILED)


COMMANDS = attach_command, detach_command, list_command, fire_command
