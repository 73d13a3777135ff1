"""The options that say which script runs, in which world and as whom."""

import logging
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from gsruntime import (
    InputError,
    Limits,
    Source,
    World,
)

F = TypeVar("F", bound=Callable[..., Any])


def with_options(*options: Callable[[F], F]) -> Callable[[F], F]:
    def add(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return add


path_option = click.option("--path", multiple=True, metavar="FOLDER", help="Look here for modules.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
world_option = click.option(
    "--world", metavar="FILE", help="Characters and keys, as TOML. Never written to."
)
steps_option = click.option(
    "--max-steps", type=click.IntRange(min=0), metavar="N", help="The step limit."
)
name_option = click.option(
    "--world-name", default="default", metavar="NAME", help="Which world of the database."
)
scripts_option = click.option(
    "--scripts", multiple=True, metavar="FOLDER", help="Each script here is a command."
)
privileged_option = click.option(
    "--privileged", is_flag=True, help="Let every script call gsElevatedAPI."
)
confinement_options = with_options(
    click.option("--confined", is_flag=True, help="Run it with a stranger's rights."),
    click.option(
        "--trust",
        "trusted",
        multiple=True,
        metavar="NAME",
        help="With --confined: a function, as combat.attack, or command that keeps its rights.",
    ),
)
world_options = with_options(
    world_option,
    click.option(
        "--db", metavar="PATH_OR_URL", help="A lasting world; --world fills in what it lacks."
    ),
    name_option,
    click.option(
        "--as", "caller", metavar="NAME", help="The CALLER. Default: the first character."
    ),
    path_option,
    steps_option,
    privileged_option,
)
script_options = with_options(
    click.argument("script", required=False),
    click.option("-e", "code", metavar="CODE", help="The source, in place of SCRIPT."),
    world_options,
    click.option(
        "--answer", "answers", multiple=True, metavar="TEXT", help="Answer the next prompt."
    ),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="NAME=VALUE",
        help="Replace a first value, or set a key, as Bram.Characters.Block=2.",
    ),
    json_option,
)


def read_only_world_options(command: Callable[..., None]) -> Callable[..., None]:
    """Does not migrate the database, so servers of an older version can go on using it."""
    return stored_world_options(command, read_only=True)


def stored_world_options(
    command: Callable[..., None], *, read_only: bool = False
) -> Callable[..., None]:
    """Gives the command the `world` of a database that already exists."""

    @click.option("--db", required=True, metavar="PATH_OR_URL", help="A file, or postgresql://...")
    @name_option
    @wraps(command)
    def opening(db: str, world_name: str, **options: Any) -> None:
        with World(db, name=world_name, create=False, read_only=read_only) as world:
            if not world.characters():
                raise InputError(f"The database has no world {world_name}. --world-name picks one.")
            command(world=world, **options)

    return opening


def start_logging() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")


def script_named(script: str | None, code: str | None = None) -> str | Path | Source:
    if (script is None) == (code is None):
        raise click.UsageError("Give either SCRIPT or -e CODE.")
    if script is None:
        return Source(code or "", "<code>", Path(), entry=True)
    if script == "-":
        try:
            text = sys.stdin.buffer.read(2 * Limits().source_bytes + 4).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError("Standard input is not UTF-8 text.") from None
        return Source(text, "<stdin>", Path())
    if not script.isidentifier() or Path(script).is_file():
        return Path(script)
    return Path(f"{script}.gs") if Path(f"{script}.gs").is_file() else script


def split_assignment(text: str, option: str = "--set") -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
    return name.strip(), value


def split_assignments(texts: Iterable[str], option: str = "--set") -> list[tuple[str, str]]:
    pairs: dict[str, str] = {}
    for name, value in (split_assignment(text, option) for text in texts):
        if pairs.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} two values: {pairs[name]} and {value}.")
    return list(pairs.items())
