"""`gsr world`, whose subcommands show and change the keys and triggers in a database."""

from collections.abc import Sequence
from pathlib import Path

import click

from gsruntime import WORLD, Confinement, InputError, Runtime, ScriptError, World
from gsruntime.cli import FAILED
from gsruntime.cli.options import (
    RunOptions,
    check_key,
    json_option,
    key_named,
    owner_named,
    path_option,
    read_only_world_options,
    split_assignments,
    stored_world_options,
)
from gsruntime.cli.output import (
    keys_json,
    refuse,
    show,
    show_events,
    show_json,
    show_messages,
    show_rearranged,
    show_triggered,
    triggered_json,
)
from gsruntime.cli.run import sheets, show_changes, show_waiting
from gsruntime.values.text import did_you_mean


def _name_of(script: str) -> str:
    return Path(script).stem if script.endswith(".gs") else script


@click.group("world")
def command() -> None:
    """See and change a world in a database."""


@command.command("attach")
@click.argument("name")
@click.argument("script")
@click.option(
    "--on",
    required=True,
    metavar="EVENT",
    help='enter, leave, say, "say WORD", touch, "change KEY", "every SECONDS", "before EVENT",'
    " or a name of your own.",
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
    triggers = RunOptions(world, path=[*path, str(folder)]).runtime().triggers
    confinement = Confinement.stranger() if confined else None
    try:
        show(
            triggers.attach(owner_named(world, name), _name_of(script), on, confinement=confinement)
        )
    except ScriptError as error:
        refuse(error, as_json=False)
    if folder.resolve() != Path.cwd().resolve():
        show(f"Whatever runs it needs {folder} on its path.", err=True, dim=True)


@command.command("detach")
@click.argument("name")
@click.argument("script", required=False)
@click.option("--on", metavar="EVENT", help="Only those on this event.")
@stored_world_options
def detach_command(name: str, script: str | None, on: str | None, world: World) -> None:
    """Remove NAME's triggers, or those of one script, with their timers and waiting runs."""
    owner, triggers = owner_named(world, name), RunOptions(world).runtime().triggers
    if not (count := triggers.detach(owner, script and _name_of(script), on)):
        raise InputError(f"{owner} has no such trigger. gsr world triggers lists them.")
    show(f"Detached {count} trigger{'s' * (count > 1)}.")


@command.command("triggers")
@click.argument("name", required=False)
@read_only_world_options
@json_option
def list_command(name: str | None, world: World, as_json: bool) -> None:
    """List everyone's triggers, or one character's."""
    owners = [owner_named(world, name)] if name else [*world.characters(), WORLD]
    triggers = RunOptions(world).runtime().triggers
    found = [each for owner in owners for each in triggers.of(owner)]
    if as_json:
        listed = [
            {
                "owner": world.label(each.owner),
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


@command.command("fire")
@click.argument("name")
@click.argument("event")
@click.argument("data", required=False)
@click.option("--target", metavar="NAME", help="Who caused the event.")
@click.option(
    "--field", multiple=True, metavar="NAME=TEXT", help="An entry of EVENT, as in direction=north."
)
@path_option
@stored_world_options
@json_option
def fire_command(
    name: str,
    event: str,
    data: str | None,
    target: str | None,
    field: Sequence[str],
    path: Sequence[str],
    world: World,
    as_json: bool,
) -> None:
    """Start NAME's triggers on an event, as a server would. DATA is text, such as what was said.

    Its before triggers run first, and may refuse the event. The exit code is 1 if a trigger fails.
    """
    owner, triggers = owner_named(world, name), RunOptions(world, path=path).runtime().triggers
    before = sheets(world)
    who = owner_named(world, target) if target else None
    fields = dict.fromkeys(("from", "to", "direction"), "") if event in ("enter", "leave") else {}
    fields |= split_assignments(field, "--field")
    refused, runs = triggers.before(owner, event, target=who, data=data, fields=fields)
    if refused is None:
        runs += triggers.fire(owner, event, target=who, data=data, fields=fields)
    if as_json:
        triggered = list(map(triggered_json, runs))
        show_json({"refused": refused, "triggered": triggered, "kv": keys_json(world)})
    else:
        for run in runs:
            if refused is not None and run.error and run.error.kind == "refused":
                show_messages(run.messages)
            else:
                show_triggered(run)
        if refused is not None:
            show(f"Refused: {refused}")
        show_changes(before, world)
        show_waiting(runs, lasting=True)
        if not runs:
            show(f"No trigger of {owner} started.", err=True)
    # A before trigger that refuses has not failed.
    errors = [run.error for run in runs if run.error]
    if any(refused is None or error.kind != "refused" for error in errors):
        click.get_current_context().exit(FAILED)


def show_sheets(world: World, name: str | None) -> None:
    everyone = [*world.characters(), *([WORLD] if world.keys(WORLD) else [])]
    for character in [owner_named(world, name)] if name else everyone:
        place = "" if character == WORLD else world.place(character)
        show(world.label(character) + (f" (in {place})" if place else ""), bold=True)
        keys = world.keys(WORLD) if character == WORLD else world.sheet(character)
        for key in sorted(keys, key=str.casefold):
            if key != "gs.triggers":
                show(f"  {key} = {keys[key]}".replace("\n", "\\n"))
        for trigger in Runtime(world).triggers.of(character) if "gs.triggers" in keys else ():
            show(f"  on {trigger.on}: {trigger.script}")


@command.command("show")
@click.argument("name", required=False)
@read_only_world_options
@json_option
def show_command(name: str | None, world: World, as_json: bool) -> None:
    """List everyone's keys, or one character's."""
    if as_json:
        keys = keys_json(world)
        wanted = None if name is None else world.label(owner_named(world, name))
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
    for run in RunOptions(world, path=path).runtime().tick(on_error=left.__setitem__, seconds=None):
        show_messages([*run.messages, *run.notices])
        show_events(run.events)
        show_rearranged(run.rearranged)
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
