"""The two optional parts of a host that let scripts run a world: places, and spawning.

A host has a part only if it has all of that part's methods, so a method that happens to share one
name is never called. `docs/embedding/hosts.md` gives the meaning of each.
"""

from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any, Protocol

from gsruntime.values.errors import Fault, InputError
from gsruntime.values.kinds import Character
from gsruntime.values.text import listed
from gsruntime.world.synchronous import synchronous

PLACE_METHODS = (
    *("place_of", "find_place", "exits_from", "characters_in", "move_character"),
    *("is_player", "online_players"),
)
SPAWN_METHODS = "find_template", "spawn_character", "destroy_character"
OPTIONAL_METHODS = "place_owner", "may_move", "may_spawn", "may_destroy"


class Veto(InputError):
    """A host raises this to fail the slice, from `find_template`. If its `transaction` rolls back,
    it may also raise it from `move_character` or `destroy_character`.
    """


class Places(Protocol):
    """A host's methods for places, as plain ones, with defaults for those that are optional."""

    def place_of(self, character: Character, /) -> str: ...
    def find_place(self, name: str, /) -> str | None: ...
    def exits_from(self, place: str, /) -> Mapping[str, str]: ...
    def characters_in(self, place: str, /) -> Iterable[Character]: ...
    def move_character(self, character: Character, place: str, /) -> object: ...
    def is_player(self, character: Character, /) -> bool: ...
    def online_players(self) -> Iterable[Character]: ...
    def place_owner(self, place: str, /) -> Character | None: ...
    def may_move(self, character: Character, place: str, author: Character | None, /) -> bool: ...


class Spawning(Protocol):
    """The same for spawning."""

    def find_template(self, name: str, /) -> tuple[str, Mapping[str, object]] | None: ...
    def spawn_character(self, who: Character, template: str | None, place: str, /) -> object: ...
    def destroy_character(self, character: Character, /) -> object: ...
    def may_spawn(self, template: str, place: str, author: Character | None, /) -> bool: ...
    def may_destroy(self, character: Character, author: Character | None, /) -> bool: ...


def _lacking(host: object, names: Iterable[str]) -> list[str]:
    return [name for name in names if not callable(getattr(host, name, None))]


def part_of(host: object, required: tuple[str, ...]) -> Any:
    """The host's methods as `Places` or `Spawning`, or None if it lacks one that is required."""
    if _lacking(host, required):
        return None
    methods: dict[str, object] = dict.fromkeys(OPTIONAL_METHODS, lambda *_: True)
    methods["place_owner"] = lambda _: None
    for name in {*required, *OPTIONAL_METHODS}.difference(_lacking(host, OPTIONAL_METHODS)):
        methods[name] = synchronous(f"The host's {name}", getattr(host, name))
    return SimpleNamespace(**methods)


def unsupported(host: object, what: str, required: tuple[str, ...]) -> Fault:
    """The error for a builtin that needs a part which the host lacks."""
    missing = listed(_lacking(host, required), "and")
    return Fault(f"This game gives scripts no {what}. Its host must add {missing}.")
