"""The records of a world that lives only as long as the process."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager

from gsruntime.values.kinds import Character
from gsruntime.values.text import loosely
from gsruntime.world.keys import Keys
from gsruntime.world.store import MemoryStore, RunStore

_NO_KEYS = Keys()


class MemoryRecords:
    def __init__(self) -> None:
        self.runs: RunStore = MemoryStore()
        self._lock = threading.RLock()
        self._by_id: dict[str, Character] = {}
        self._by_name: dict[str, Character] = {}
        self._places: dict[str, str] = {}
        self._present: dict[str, dict[str, Character]] = {}
        self._keys: dict[str, Keys] = {}

    def transaction(self) -> AbstractContextManager[object]:
        return self._lock

    def count(self) -> int:
        return len(self._by_id)

    def add(self, character: Character, place: str) -> None:
        self._by_id[character.id] = self._by_name[loosely(character.name)] = character
        self.move(character, place)

    def remove(self, character: Character, *sheets: str) -> None:
        del self._by_name[loosely(self._by_id.pop(character.id).name)]
        del self._present[self._places.pop(character.id)][character.id]
        for owner in sheets:
            self._keys.pop(owner, None)

    def by_id(self, id: str) -> Character | None:
        return self._by_id.get(id)

    def by_name(self, name: str) -> Character | None:
        return self._by_name.get(loosely(name))

    def everyone(self) -> list[Character]:
        return list(self._by_id.values())

    def place(self, character: Character) -> str:
        return self._places[character.id]

    def move(self, character: Character, place: str) -> None:
        self._present.get(self._places.get(character.id, place), {}).pop(character.id, None)
        self._present.setdefault(place, {})[character.id] = character
        self._places[character.id] = place

    def near(self, character: Character) -> list[Character]:
        place = self._places.get(character.id)
        return [] if place is None else list(self._present[place].values())

    def keys(self, owner: str) -> Keys:
        return self._keys.get(owner, _NO_KEYS)

    def write(self, owner: str, changes: Mapping[str, object]) -> None:
        self._keys[owner] = Keys(self._keys.get(owner, _NO_KEYS), changes)
