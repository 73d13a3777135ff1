"""`World`: the host that comes with the runtime."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import Self

from gsruntime.errors import InputError
from gsruntime.text import did_you_mean, quoted
from gsruntime.values.kinds import WORLD, Character
from gsruntime.world.file import WorldFile, check_name, read_world
from gsruntime.world.keys import Changes, Keys
from gsruntime.world.memory import MemoryRecords

_DEFAULTS = "@defaults"
_SAMPLE = WorldFile(
    defaults={
        "Health.Health": "10",
        "Characters.Attack": "0",
        "Characters.Agility": "0",
        "Characters.Block": "0",
    },
    characters={
        "Ada": {"Characters.Attack": "3", "Characters.Agility": "2", "Characters.Block": "1"},
        "Bram": {"Characters.Attack": "2", "Characters.Agility": "1", "Characters.Block": "2"},
    },
)


class World:
    """Characters, their keys and their waiting runs."""

    def __init__(self) -> None:
        self._records = MemoryRecords()
        self.runs = self._records.runs

    def load(self, path: str | PathLike[str]) -> Self:
        """Add the characters, keys and defaults of a TOML file that this world lacks."""
        return self._fill(read_world(Path(path)))

    def load_sample(self) -> Self:
        """Add Ada and Bram, with the keys that `combat` reads."""
        return self._fill(_SAMPLE)

    def _fill(self, file: WorldFile) -> Self:
        with self.transaction():
            sheets = {_DEFAULTS: file.defaults, WORLD.id: file.world}
            for name, keys in file.characters.items():
                character = self.find(name=name) or self._records.add(
                    name, file.places.get(name, "")
                )
                sheets[character.id] = keys
            for owner, keys in sheets.items():
                present = self._records.keys(owner)
                self._records.write(owner, {key: keys[key] for key in keys if key not in present})
        return self

    def add_character(
        self, name: str, keys: Mapping[str, object] | None = None, *, place: str = ""
    ) -> Character:
        check_name(name)
        sheet = Keys(keys or {})
        with self.transaction():
            if taken := self.find(name=name):
                raise InputError(f"There is already a character named {taken}.")
            character = self._records.add(name, place)
            self._records.write(character.id, sheet)
        return character

    def character(self, name: str) -> Character:
        """The character of this name. Raises InputError if there is none."""
        if found := self.find(name=name):
            return found
        hint = did_you_mean(name, (character.name for character in self.characters()))
        raise InputError(f"There is no character named {quoted(name)}. {hint or ''}".rstrip())

    def characters(self) -> list[Character]:
        """Everyone, in the order that they were added."""
        return self._records.everyone()

    def place(self, character: Character) -> str:
        return self._records.place(self._known(character))

    def move(self, character: Character, place: str) -> None:
        """Characters in the same place are near each other."""
        with self.transaction():
            self._records.move(self._known(character), place)

    def sheet(self, character: Character) -> Mapping[str, str]:
        """The character's keys, over this world's defaults."""
        return Keys(self.defaults(), self.keys(character))

    def set(self, character: Character, keys: Mapping[str, object]) -> None:
        """Write keys. A value of None removes one."""
        with self.transaction():
            self._records.write(self._known(character).id, keys)

    def set_defaults(self, keys: Mapping[str, object]) -> None:
        with self.transaction():
            self._records.write(_DEFAULTS, keys)

    def _known(self, character: Character) -> Character:
        if character != WORLD and not self.find(id=character.id):
            raise InputError(f"{character} is not a character of this world.")
        return character

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        return self._records.by_id(id or "") if name is None else self._records.by_name(name)

    def near(self, character: Character) -> list[Character]:
        return self._records.near(character)

    def keys(self, character: Character) -> Mapping[str, str]:
        return self._records.keys(character.id)

    def commit(self, changes: Changes) -> None:
        with self.transaction():
            for character, keys in changes.items():
                self._records.write(character.id, keys)

    def defaults(self) -> Mapping[str, str]:
        return self._records.keys(_DEFAULTS)

    def transaction(self) -> AbstractContextManager[object]:
        return self._records.transaction()
