"""The world, caller and runtime that a command's options describe."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click
from attrs import Factory, evolve, frozen

from gsruntime import WORLD, Character, Confinement, InputError, Limits, Prompt, Runtime, World
from gsruntime.cli.attached import folders_of_triggers
from gsruntime.cli.output import ask_at_terminal, show
from gsruntime.values.text import did_you_mean

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"


def key_named(world: World, name: str) -> tuple[Character, str]:
    """The character and key of `Bram.Characters.Block`. A name may have dots of its own."""
    parts = name.split(".")
    for count in range(1, len(parts)):
        owner, key = ".".join(parts[:count]), ".".join(parts[count:])
        if key and (character := WORLD if owner == WORLD.name else world.find(name=owner)):
            return character, key
    raise InputError(f"Name a key of {world.character(parts[0])}, as in {parts[0]}.Health.Health.")


def _refuse_a_plus(name: str, value: str) -> None:
    """`HP=+1` could mean 1, or one more."""
    if re.fullmatch(rf"\s*\+\s*{_NUMBER}\s*", value):
        number = value.strip().removeprefix("+").strip()
        raise InputError(
            f"{name}={value} is unclear, since a setting replaces a value and cannot add to it. "
            f"Write the new value with no plus sign, as in {name}={number}."
        )


def check_key(world: World, character: Character, key: str, value: str) -> None:
    """A key that holds text may be given a text such as +1."""
    held = {name.casefold(): text for name, text in world.sheet(character).items()}
    if re.fullmatch(rf"-?{_NUMBER}", held.get(key.casefold(), "")):
        _refuse_a_plus(f"{character}.{key}", value)


class SkippingClock:
    """The time in a world that ends with the command, where nobody wants to sit out a gsWait."""

    def __init__(self) -> None:
        self.now = self._real = time.time()

    def __call__(self) -> float:
        return self.now

    def catch_up(self) -> None:
        """Add the real time that has passed."""
        before, self._real = self._real, time.time()
        self.now += self._real - before


@frozen
class Stage:
    """A world, and how to run scripts in it."""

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
    ) -> "Stage":
        """A command that the REPL runs starts from the REPL's stage."""
        if db is None and world_name != "default":
            raise InputError("--world-name goes with --db.")
        context = click.get_current_context()
        stage: Stage | None = context.obj
        if stage is None or world or db is not None:
            made = context.with_resource(World(db, name=world_name))
            if world:
                made.load(world)
            elif not made.characters():
                made.load_sample()
            stage = (stage or cls(made)).moved_to(made, lasting=db is not None)
            stage = evolve(stage, beside=[Path(world).parent] if world else [])
        limits = stage.limits if max_steps is None else Limits(steps=max_steps)
        stage = evolve(
            stage,
            path=[*path, *stage.path],
            limits=limits,
            privileged=privileged or stage.privileged,
        )
        if confined:
            stage = evolve(stage, confinement=Confinement.stranger(), trusted=trusted)
        elif trusted:
            raise InputError("--trust goes with --confined.")
        return stage.played_by(caller) if caller else stage

    def moved_to(self, world: World, *, lasting: bool = False) -> "Stage":
        everyone = world.characters()
        if not everyone:
            raise InputError("The world has no characters. Add one to its file: [characters.Ada]")
        clock = None if lasting else SkippingClock()
        return evolve(self, world=world, caller=everyone[0], clock=clock)

    def played_by(self, name: str) -> "Stage":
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

    def sort_assignments(
        self, assignments: Sequence[tuple[str, str]], source: str = ""
    ) -> tuple[dict[str, str], dict[Character, dict[str, str]]]:
        """The settings of variables, and the keys. `source` is the script's text."""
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
        return settings, keys

    def inputs(self, assignments: Sequence[tuple[str, str]], source: str) -> dict[str, Any]:
        """As `sort_assignments`, for the runtime. `TARGET` names a character, as a host's would."""
        settings, keys = self.sort_assignments(assignments, source)
        is_given = "TARGET" in settings and not re.search(r"\bCharacter\s+TARGET\b", source)
        variables = {"TARGET": self.world.character(settings.pop("TARGET"))} if is_given else {}
        return {"settings": settings, "keys": keys, "variables": variables}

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
        """A name that the script lacks and that is nearly a character's is taken for a slip."""
        if "." not in name:
            return False
        try:
            return bool(key_named(self.world, name))
        except InputError:
            first, everyone = name.partition(".")[0], self.world.characters()
            is_near = did_you_mean(first, (each.name for each in everyone)) is not None
            return is_near and not re.search(rf"\b{re.escape(first)}\b", source)
