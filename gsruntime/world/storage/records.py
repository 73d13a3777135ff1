"""What a `World` keeps its data in: `MemoryRecords` here, or `SqlRecords` for a database.

Characters have unique names, except that spawned ones share their template's. So a lookup by name
gives the character who was added under it, or else the oldest one that was spawned.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from itertools import count

from gsruntime.values.kinds import Character
from gsruntime.values.text import loosely
from gsruntime.world.keys import Keys
from gsruntime.world.storage.tables import SqlRecords
from gsruntime.world.stores import MemoryStore, RunStore

_NO_KEYS = Keys()
# This sheet remembers the highest id so far, so that a removed character's id is never reused.
_REMOVED = "@removed"
PRIVATE = "@private:"


class _Sheets(dict[str, Keys]):
    def __missing__(self, owner: str) -> Keys:
        return _NO_KEYS


class MemoryRecords:
    """The characters and keys of a world that lasts only as long as the process."""

    def __init__(self) -> None:
        self.runs: RunStore = MemoryStore()
        self._lock = threading.RLock()
        self._by_id: dict[str, Character] = {}
        self._by_name: dict[str, Character] = {}
        self._spawned: dict[str, dict[str, Character]] = {}
        self._places: dict[str, str] = {}
        self._present: dict[str, dict[str, Character]] = {}
        self._keys = _Sheets()
        # An owner's keys. Every run reads some, and this is quicker than a method.
        self.keys: Callable[[str], Keys] = self._keys.__getitem__

    def transaction(self) -> AbstractContextManager[object]:
        return self._lock

    def count(self) -> int:
        return len(self._by_id)

    def add(self, character: Character, place: str, *, spawned: bool = False) -> None:
        self._by_id[character.id] = character
        if spawned:
            self._spawned.setdefault(loosely(character.name), {})[character.id] = character
        else:
            self._by_name[loosely(character.name)] = character
        self.move(character, place)

    def remove(self, character: Character, *sheets: str) -> None:
        name = loosely(self._by_id.pop(character.id).name)
        if not self._spawned.get(name, {}).pop(character.id, None):
            del self._by_name[name]
        del self._present[self._places.pop(character.id)][character.id]
        for owner in sheets:
            self._keys.pop(owner, None)

    def by_id(self, id: str) -> Character | None:
        return self._by_id.get(id)

    def by_name(self, name: str) -> Character | None:
        return self._by_name.get(loosely(name))

    def oldest_spawned(self, name: str) -> Character | None:
        return next(iter(self._spawned.get(loosely(name), {}).values()), None)

    def not_spawned(self) -> list[Character]:
        return list(self._by_name.values())

    def in_place(self, place: str) -> list[Character]:
        return list(self._present.get(place, {}).values())

    def everyone(self) -> list[Character]:
        return list(self._by_id.values())

    def place(self, character: Character) -> str:
        return self._places.get(character.id, "")

    def move(self, character: Character, place: str) -> None:
        self._present.get(self._places.get(character.id, place), {}).pop(character.id, None)
        self._present.setdefault(place, {})[character.id] = character
        self._places[character.id] = place

    def near(self, character: Character) -> list[Character]:
        place = self._places.get(character.id)
        return [] if place is None else [*self._present[place].values()]

    def write(self, owner: str, changes: Mapping[str, object]) -> None:
        self._keys[owner] = self._keys[owner].changed(changes)


Records = MemoryRecords | SqlRecords


def _last_number(records: Records) -> int:
    return max(records.count(), int(records.keys(_REMOVED).get("last", 0)))


def new_id(records: Records) -> str:
    return next(x for x in map(str, count(_last_number(records) + 1)) if not records.by_id(x))


def remove(records: Records, character: Character) -> None:
    """Remove a character with its keys and private data."""
    own = int(character.id) if character.id.isdecimal() and len(character.id) < 10 else 0
    records.write(_REMOVED, {"last": max(_last_number(records), own)})
    records.remove(character, character.id, PRIVATE + character.id)


def find(records: Records, name: str) -> Character | None:
    """Find a character by its name, or by a label such as `Goblin#12`."""
    if found := records.by_name(name) or records.oldest_spawned(name):
        return found
    name, mark, id = name.rpartition("#")
    found = records.by_id(id) if mark else None
    return found if found and loosely(found.name) == loosely(name) else None
