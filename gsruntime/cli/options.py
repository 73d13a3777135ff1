"""The options that subcommands share, and `RunOptions`: the world and runtime they describe."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
from attrs import Factory, evolve, frozen

from gsruntime import (
    WORLD,
    Character,
    Confinement,
    InputError,
    Limits,
    Prompt,
    Runtime,
    Source,
    World,
)
from gsruntime.cli.output import ask_at_terminal, show
from gsruntime.values.text import did_you_mean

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
        help="Replace a first value, change it (HP+=1), or set a key (Bram.Characters.Block=2).",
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


def script_and_words(
    script: str | None, code: str | None, words: Sequence[str]
) -> tuple[str | Path | Source, Sequence[str]]:
    """With -e there is no SCRIPT, so what click took for one is the first word."""
    if code is not None and script is not None:
        return script_named(None, code), (script, *words)
    return script_named(script, code), words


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


def folders_of_triggers(world: World, folders: Sequence[Path]) -> list[Path]:
    """Return the folders that hold a script which some trigger names.

    Other folders stay off the path, so that they cannot change what an import means.
    """
    names = world.trigger_scripts()
    return [each for each in folders if any((each / f"{name}.gs").is_file() for name in names)]


_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"


def owner_named(world: World, name: str) -> Character:
    """Return the character of this name, or WORLD for its own name."""
    return WORLD if name == WORLD.name else world.character(name)


def key_named(world: World, name: str) -> tuple[Character, str]:
    """The character and key of `Bram.Characters.Block`. A name may have dots of its own."""
    parts = name.split(".")
    for count in range(1, len(parts)):
        owner, key = ".".join(parts[:count]), ".".join(parts[count:])
        if key and (character := WORLD if owner == WORLD.name else world.find(name=owner)):
            return character, key
    raise InputError(f"Name a key of {world.character(parts[0])}, as in {parts[0]}.Health.Health.")


def _refuse_a_plus(name: str, value: str, *, can_add: bool = True) -> None:
    """Refuse `HP=+1`, which could mean either 1 or one more."""
    if not name.endswith(("+", "-")) and re.fullmatch(rf"\s*\+\s*{_NUMBER}\s*", value):
        number = value.strip().removeprefix("+").strip()
        adding = f", or {name}+={number} to add to it" if can_add else ""
        raise InputError(
            f"{name}={value} is unclear. Write {name}={number} to replace the value{adding}."
        )


def check_key(world: World, character: Character, key: str, value: str) -> None:
    """Refuse `+=` and `-=`, and a value such as +1 for a key that holds a number."""
    held = {name.casefold(): text for name, text in world.sheet(character).items()}
    if key.endswith(("+", "-")) and key.casefold() not in held:
        raise InputError(
            f"{key[-1]}= cannot change a key. Give {character}.{key[:-1]} its new value."
        )
    if re.fullmatch(rf"-?{_NUMBER}", held.get(key.casefold(), "")):
        _refuse_a_plus(f"{character}.{key}", value, can_add=False)


class SkippingClock:
    """The clock of a temporary world. It is moved forward, so that a gsWait takes no real time."""

    def __init__(self) -> None:
        self.now = self._real = time.time()

    def __call__(self) -> float:
        return self.now

    def catch_up(self) -> None:
        """Add the real time that has passed."""
        before, self._real = self._real, time.time()
        self.now += self._real - before


@frozen
class RunOptions:
    """The world, caller, search path and limits with which a command runs scripts."""

    world: World
    caller: Character = WORLD
    path: Sequence[str] = ()
    limits: Limits = Factory(Limits)
    clock: SkippingClock | None = None
    ask: Callable[[Prompt], str | None] = ask_at_terminal
    privileged: bool = False
    # The world file's folder, where its triggers' scripts may be.
    beside: Sequence[Path] = ()
    confinement: Confinement | None = None
    trusted: Sequence[str] = ()

    @classmethod
    def from_options(
        cls,
        *,
        world: str | None,
        db: str | None,
        world_name: str,
        caller: str | None,
        path: Sequence[str],
        max_steps: int | None,
        privileged: bool,
        confined: bool = False,
        trusted: Sequence[str] = (),
    ) -> "RunOptions":
        """Build them from the command line. Inside the REPL, the REPL's own are the defaults."""
        if db is None and world_name != "default":
            raise InputError("--world-name goes with --db.")
        context = click.get_current_context()
        run_options: RunOptions | None = context.obj
        if run_options is None or world or db is not None:
            made = context.with_resource(World(db, name=world_name))
            if world:
                made.load(world)
            elif not made.characters():
                made.load_sample()
            run_options = (run_options or cls(made)).moved_to(made, lasting=db is not None)
            run_options = evolve(run_options, beside=[Path(world).parent] if world else [])
        limits = run_options.limits if max_steps is None else Limits(steps=max_steps)
        run_options = evolve(
            run_options,
            path=[*path, *run_options.path],
            limits=limits,
            privileged=privileged or run_options.privileged,
        )
        if confined:
            run_options = evolve(run_options, confinement=Confinement.stranger(), trusted=trusted)
        elif trusted:
            raise InputError("--trust goes with --confined.")
        return run_options.played_by(caller) if caller else run_options

    def moved_to(self, world: World, *, lasting: bool = False) -> "RunOptions":
        everyone = world.characters()
        if not everyone:
            raise InputError("The world has no characters. Add one to its file: [characters.Ada]")
        clock = None if lasting else SkippingClock()
        return evolve(self, world=world, caller=everyone[0], clock=clock)

    def played_by(self, name: str) -> "RunOptions":
        return evolve(self, caller=self.world.character(name))

    def characters(self, texts: Sequence[str]) -> list[Character]:
        """Each text is a name, or names with commas between them."""
        lists = ([text] if self.world.find(name=text) else text.split(",") for text in texts)
        return [self.world.character(name.strip()) for names in lists for name in names]

    def runtime(self) -> Runtime:
        return Runtime(
            self.world,
            path=[*self.path, *folders_of_triggers(self.world, [*self.beside, Path()])],
            limits=self.limits,
            clock=self.clock,
            privileged=self.privileged,
            trusted=self.trusted,
        )

    def preferred_answers(self, always: Sequence[str]) -> dict[str, list[str]]:
        """Read `--always`."""
        preferred: dict[str, list[str]] = {}
        for name, texts in (split_assignment(text, "--always") for text in always):
            preferred.setdefault(self.world.character(name).name, []).extend(texts.split(","))
        return preferred

    def inputs(self, assignments: Sequence[tuple[str, str]], source: str) -> dict[str, Any]:
        """Turn `--set` into the runtime's arguments. `source` is the script's text.

        `TARGET=NAME` becomes a Character variable.
        """
        settings: dict[str, str] = {}
        keys: dict[Character, dict[str, str]] = {}
        for name, value in assignments:
            if self._names_a_key(name, source):
                character, key = key_named(self.world, name)
                check_key(self.world, character, key, value)
                keys.setdefault(character, {})[key] = value
            else:
                if not re.search(rf"\bString\s+{re.escape(name.rpartition('.')[2])}\b", source):
                    _refuse_a_plus(name, value)
                settings[name] = value
        is_given = "TARGET" in settings and not re.search(r"\bCharacter\s+TARGET\b", source)
        variables = {"TARGET": self.world.character(settings.pop("TARGET"))} if is_given else {}
        return {"settings": settings, "keys": keys, "variables": variables}

    def checked_inputs(self, assignments: Sequence[str], source: str) -> dict[str, Any]:
        """As `inputs`, from the texts of `--set`, and with a warning of any misspelt key."""
        given = self.inputs(split_assignments(assignments), source)
        self.warn_of_new_keys(assignments, source)
        return given

    def warn_of_new_keys(self, assignments: Iterable[str], source: str) -> None:
        """A `--set` may make a key, but one that is nearly an existing key is probably a slip."""
        for name in (text.partition("=")[0].strip() for text in assignments):
            if self._names_a_key(name, source):
                character, key = key_named(self.world, name)
                held = self.world.sheet(character)
                is_known = key.casefold() in (*map(str.casefold, held),) or key in source
                if not is_known and (hint := did_you_mean(key, held)):
                    show(f"gsr: {character} had no key {key}. {hint}", err=True)

    def _names_a_key(self, name: str, source: str) -> bool:
        """Whether `--set NAME=` means a key. A misspelt name counts, so that it is reported."""
        if "." not in name:
            return False
        try:
            return bool(key_named(self.world, name))
        except InputError:
            first, everyone = name.partition(".")[0], self.world.characters()
            is_near = did_you_mean(first, (each.name for each in everyone)) is not None
            return is_near and not re.search(rf"\b{re.escape(first)}\b", source)
