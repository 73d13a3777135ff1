"""`gsr world`."""

from collections.abc import Sequence

import click

from gsruntime import WORLD, InputError, Runtime, World
from gsruntime.cli import FAILED, triggers
from gsruntime.cli.options import (
    json_option,
    path_option,
    read_only_world_options,
    split_assignments,
    stored_world_options,
)
from gsruntime.cli.output import show, show_events, show_json, show_messages
from gsruntime.cli.run import sheets, show_changes
from gsruntime.cli.shapes import keys_json
from gsruntime.cli.stage import Stage, check_key, key_named
from gsruntime.values.text import did_you_mean


def show_sheets(world: World, name: str | None) -> None:
    everyone = [*world.characters(), *([WORLD] if world.keys(WORLD) else [])]
    for character in [WORLD if name == WORLD.name else world.character(name)] if name else everyone:
        place = "" if character == WORLD else world.place(character)
        show(f"{character} (in {place})" if place else character, bold=True)
        keys = world.keys(WORLD) if character == WORLD else world.sheet(character)
        for key in sorted(keys, key=str.casefold):
            if key != "gs.triggers":
                show(f"  {key} = {keys[key]}".replace("\n", "\\n"))
        for trigger in Runtime(world).triggers.of(character) if "gs.triggers" in keys else ():
            show(f"  on {trigger.on}: {trigger.script}")


@click.group("world")
def command() -> None:
    """See and change a world in a database."""


for each in triggers.COMMANDS:
    command.add_command(each)


@command.command("show")
@click.argument("name", required=False)
@read_only_world_options
@json_option
def show_command(name: str | None, world: World, as_json: bool) -> None:
    """List everyone's keys, or one character's."""
    if as_json:
        keys = keys_json(world)
        wanted = name if name in (None, WORLD.name) else world.character(name or "").name
        show_json({"kv": {wanted: keys.get(wanted, {})} if wanted else keys})
    else:
        show_sheets(world, name)


@command.command("set")
@click.argument("assignments", nargs=-1, metavar="NAME.KEY=VALUE...")
@click.option("--remove", multiple=True, metavar="NAME.KEY", help="Remove a key.")
@stored_world_options
def set_command(assignments: Sequence[str], remove: Sequence[str], world: World) -> None:
    """Set keys, all or none. NAME is a character, WORLD, or defaults."""
    pairs = split_assignments(assignments, "gsr world set")
    if both := [name for name, _ in pairs if name in remove]:
        raise InputError(f"{both[0]} cannot be both set and removed.")
    changes: dict[str, str | None] = {**dict(pairs), **dict.fromkeys(remove)}
    if not changes:
        raise InputError("Give a key to set, such as Bram.Characters.Block=2.")
    with world.transaction():
        for name, value in changes.items():
            owner, _, key = name.partition(".")
            if owner == "defaults" and key:
                world.set_defaults({key: value})
            else:
                character, key = key_named(world, name)
                if value is not None:
                    check_key(world, character, key, value)
                elif key.casefold() not in map(str.casefold, own := world.keys(character)):
                    hint = did_you_mean(key, own) or ""
                    show(f"gsr: {character} has no key {key} to remove. {hint}".strip(), err=True)
                world.set(character, {key: value})


@command.command("export")
@read_only_world_options
def export_command(world: World) -> None:
    """Print the world as a file for --world. Passwords and waiting runs are left out."""
    click.echo(world.export().encode(), nl=False)


@command.command("catalogue")
@click.argument("file")
@stored_world_options
def catalogue_command(file: str, world: World) -> None:
    """Replace the whole catalogue with that of a world file."""
    world.set_catalogue(World().load(file).catalogue())


@command.command("tick")
@path_option
@stored_world_options
def tick_command(path: Sequence[str], world: World) -> None:
    """Fire the deadlines, waits and triggers that are due, where no server does.

    A run that needs its server's builtins or scripts is left due, and the exit code is 1.
    """
    left: dict[str, Exception] = {}
    before = sheets(world)
    for run in Stage(world, path=path).runtime().tick(on_error=left.__setitem__, seconds=None):
        show_messages([*run.messages, *run.notices])
        show_events(run.events)
    show_changes(before, world)
    for run_id, error in left.items():
        show(f"gsr: Run {run_id} is due, and still waits. {error}", err=True)
    if left:
        click.get_current_context().exit(FAILED)


@command.command("verify")
@read_only_world_options
@json_option
def verify_command(world: World, as_json: bool) -> None:
    """Replay every waiting run, change nothing, and list those that could not go on.

    The exit code is 1 if there are any.
    """
    stuck = Runtime(world).verify()
    if as_json:
        show_json({"stuck": [run._asdict() for run in stuck]})
    else:
        for run in stuck:
            fate = "will end at its deadline" if run.ends else "is left for another runtime"
            show(f"Run {run.id} of {world.find(id=run.caller) or run.caller} {fate}. {run.reason}")
        if not stuck:
            show("Every waiting run can go on.")
    if stuck:
        click.get_current_context().exit(FAILED)
