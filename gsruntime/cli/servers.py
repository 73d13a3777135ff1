"""`gsr serve`, `discord`, `lsp` and `studio`. Each imports its optional extra when it starts."""

import logging
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import click
from attrs import evolve

import gsruntime
from gsruntime import InputError, World
from gsruntime.cli import FAILED
from gsruntime.cli.options import (
    name_option,
    path_option,
    privileged_option,
    scripts_option,
    start_logging,
    world_option,
)


@click.command("serve")
@click.option(
    "--db",
    default="arena.db",
    show_default=True,
    metavar="PATH_OR_URL",
    help="The world's database.",
)
@name_option
@world_option
@scripts_option
@privileged_option
@click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="FILE",
    help="NPCs answer by this file from gsr best --save. May be repeated.",
)
@click.option(
    "--skill",
    default=1.0,
    show_default=True,
    help="The chance, from 0 to 1, that an NPC takes a policy's move and not a random one.",
)
@click.option(
    "--admin",
    "admins",
    multiple=True,
    metavar="NAME",
    help="Make this player an admin. A new name's first password goes to the log.",
)
@click.option(
    "--player-scripts/--no-player-scripts",
    default=True,
    help="Whether players may save and run confined scripts. They may by default.",
)
@click.option(
    "--player-keys",
    multiple=True,
    metavar="PATTERN",
    help="Which of their own keys those may write, in place of My.*. May be repeated.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=4000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--max-connections", default=900, show_default=True, type=click.IntRange(min=1))
def serve_command(
    db: str,
    world_name: str,
    world: str | None,
    scripts: Sequence[str],
    privileged: bool,
    policies: Sequence[str],
    skill: float,
    admins: Sequence[str],
    player_scripts: bool,
    player_keys: Sequence[str],
    host: str,
    port: int,
    max_connections: int,
) -> None:
    """Run the arena, a small MUD over telnet."""
    import asyncio
    import gc

    try:
        from gsruntime.adapters.masters import OWN_SCRIPTS
        from gsruntime.adapters.telnet.commands import Commands
        from gsruntime.adapters.telnet.opponent import Opponent
        from gsruntime.adapters.telnet.server import Arena
    except ImportError as error:
        raise InputError(f"gsr serve needs gsruntime's server extra: {error}.") from None
    if not 0 <= skill <= 1:
        raise InputError(f"--skill is from 0 to 1, unlike {skill}.")
    if skill != 1 and not policies:
        raise InputError("--skill goes with --policy FILE.")
    if player_keys and not player_scripts:
        raise InputError("Choose one of --player-keys and --no-player-scripts.")
    # `Policy` brings in NumPy and SciPy, so it is looked up only if there is one to load.
    opponent = Opponent([gsruntime.Policy.load(each) for each in policies], skill)
    confinement = evolve(OWN_SCRIPTS, write={"caller": player_keys}) if player_keys else OWN_SCRIPTS
    start_logging()
    # It logs each client's telnet mistakes.
    logging.getLogger("telnetlib3").setLevel(logging.ERROR)
    with World(db, name=world_name) as stored:
        commands = Commands(
            stored.load(world) if world else stored,
            scripts,
            privileged,
            opponent,
            confinement if player_scripts else None,
        )
        for name in admins:
            commands.moderation.appoint(" ".join(name.split()))
        # What is loaded by now lives as long as the server, so collections need not pause for it.
        gc.freeze()
        asyncio.run(Arena(commands, max_connections).serve(host, port))


@click.command("discord")
@click.option(
    "--db",
    default="discord.db",
    show_default=True,
    metavar="PATH_OR_URL",
    help="Holds each guild's world.",
)
@world_option
@scripts_option
@privileged_option
@click.option("--player-scripts", is_flag=True, help="Let players save and run confined scripts.")
def discord_command(
    db: str, world: str | None, scripts: Sequence[str], privileged: bool, player_scripts: bool
) -> None:
    """Run a Discord bot, with its token in DISCORD_TOKEN."""
    if not (token := os.environ.get("DISCORD_TOKEN", "").strip()):
        raise InputError("Set DISCORD_TOKEN to the bot's token.")
    try:
        from gsruntime.adapters.discord.bot import run_bot
    except ImportError as error:
        raise InputError(f"gsr discord needs gsruntime's discord extra: {error}.") from None
    start_logging()
    with World(db) as database:
        run_bot(
            token,
            database,
            scripts=scripts,
            template=world,
            privileged=privileged,
            player_scripts=player_scripts,
        )


@click.command("lsp")
@click.option(
    "--stdio", is_flag=True, expose_value=False, help="Changes nothing. Some editors pass it."
)
@path_option
@privileged_option
def lsp_command(path: Sequence[str], privileged: bool) -> None:
    """Serve an editor by the Language Server Protocol, on standard input and output."""
    try:
        from gsruntime.editor.server.connection import serve
    except ImportError as error:
        raise InputError(
            f'gsr lsp needs gsruntime\'s lsp extra: pip install "gsruntime[lsp]" ({error}).'
        ) from None
    if not serve([Path(folder) for folder in path], privileged):
        raise SystemExit(FAILED)


@click.command("studio")
@click.argument("folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port on 127.0.0.1. By default it is 8642, or any free one if that is taken.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and do not open it.")
def studio_command(folder: Path | None, port: int | None, no_browser: bool) -> None:
    """Edit a game in the browser, play it and see its odds.

    With no FOLDER, it opens your own copy of a gallery of examples.
    """
    if folder and not folder.is_dir():
        raise InputError(f"gsr studio opens a folder. Try: gsr studio {folder.parent}")
    if not all(map(find_spec, ("nicegui", "matplotlib", "psutil", "pygls"))):
        raise InputError('gsr studio needs its extra: pip install "gsruntime[studio]"')
    from gsruntime.studio.server import serve

    serve(folder, port, open_browser=not no_browser)
