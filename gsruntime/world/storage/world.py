"""`World`, the host that comes with the runtime.

It keeps its data in a `Records` object: `MemoryRecords` here, or `SqlRecords` for a database.
Defaults, the catalogue and private data are stored as sheets of keys too, under owners that start
with `@`.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import did_you_mean, loosely, quoted
from gsruntime.world import pending
from gsruntime.world.catalogue import Catalogue, Tables
from gsruntime.world.file import SAMPLE, WorldFile, read_world, world_text
from gsruntime.world.host import Drafts
from gsruntime.world.keys import (
    TRIGGERS,
    Changes,
    Keys,
    check_name,
    check_place,
    check_reserved,
    is_name,
)
from gsruntime.world.messages import Message
from gsruntime.world.storage import mail, open_database
from gsruntime.world.storage.database import Database
from gsruntime.world.storage.mail import Mailroom
from gsruntime.world.storage.optimistic_commit import WorldDrafts
from gsruntime.world.storage.tables import SqlLogStore, SqlRecords
from gsruntime.world.stores import LogStore, MemoryLog, MemoryStore, RunStore
from gsruntime.world.triggers import (
    Trigger,
    identity,
    period,
    triggers_in,
    triggers_text,
    with_trigger,
)

_NO_KEYS = Keys()


class MemoryRecords:
    """The characters and keys of a world that lasts only as long as the process."""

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


Records = MemoryRecords | SqlRecords

# This sheet remembers the highest id so far, so that a removed character's id is never reused.
_REMOVED = "@removed"


def plain_keys(keys: Mapping[str, str]) -> dict[str, str]:
    return {key: keys[key] for key in keys if key.casefold() != TRIGGERS}


def check_triggers_kept(keys: Mapping[str, object], owner: Character) -> None:
    if TRIGGERS in map(str.casefold, keys):
        raise InputError(f"{TRIGGERS} of {owner} cannot be removed. Detach its triggers.")


def add_triggers(records: Records, owner: Character, triggers: Sequence[Trigger]) -> None:
    """Attach those of the triggers that the owner does not have yet."""
    present = list(triggers_in(owner, records.keys(owner.id)))
    new = [each for each in triggers if identity(each) not in map(identity, present)]
    for each in new:
        by = each.by and (records.by_name(each.by.name) or each.by)
        present = with_trigger(present, each._replace(owner=owner, by=by))
    if new:
        records.write(owner.id, {TRIGGERS: triggers_text(present)})
    for each in filter(period, new):
        pending.save_timer(records.runs, each._replace(owner=owner), pending.UNSET)


def last_number(records: Records) -> int:
    return max(records.count(), int(records.keys(_REMOVED).get("last", 0)))


def remove(records: Records, character: Character, private: str) -> None:
    """Remove a character with its keys, private data, timers and the runs that it started."""
    runs = records.runs
    for row in (*runs.started_by(character.id), *pending.of_owner(runs, character)):
        pending.remove_receipt(runs, row.id)
        runs.remove(row.id)
    own = int(character.id) if character.id.isdecimal() and len(character.id) < 10 else 0
    records.write(_REMOVED, {"last": max(last_number(records), own)})
    records.remove(character, character.id, private)


T = TypeVar("T")

_DEFAULTS = "@defaults"
_CATALOGUE = "@catalogue"
_PRIVATE = "@private:"


class World:
    """Characters, their keys and their waiting runs.

    `location` is a SQLite file or a `postgresql://` URL; with none, the world is in memory. One
    database holds any number of worlds, each under its `name`. Without `create`, a missing
    database is an error. A `read_only` database is neither changed nor migrated.
    """

    name: str
    runs: RunStore
    log: LogStore

    def __init__(
        self,
        location: str | PathLike[str] | None = None,
        *,
        name: str = "default",
        create: bool = True,
        read_only: bool = False,
    ) -> None:
        check_name(name)
        create = create and not read_only
        self._attach(None if location is None else open_database(location, create, read_only), name)

    def _attach(self, database: Database | None, name: str) -> None:
        self.name, self._database = name, database
        self._drafts: WorldDrafts | None = None
        self._records: SqlRecords | MemoryRecords
        if database is None:
            self._records, self.log = MemoryRecords(), MemoryLog()
        elif database.has_functions and database.format > 1 and not database.read_only:
            # Late, so that other worlds start without the driver.
            from gsruntime.world.storage.draft_tables import drafted

            self._drafts, self._records, self.log = drafted(database, name)
        else:
            self._records, self.log = SqlRecords(database, name), SqlLogStore(database, name)
        self.runs = self._records.runs

    def _own_drafts(self) -> Drafts | None:
        """For `HostAdapter`, which ignores it in a subclass, since that may change transactions."""
        return self._drafts

    def sibling(self, name: str) -> "World":
        """Another world of the same database, on the same connection."""
        other = World(name=name)
        other._attach(self._stored(), name)
        return other

    def mailroom(self) -> Mailroom:
        """For a server: carries messages to its players from every process on this world."""
        return Mailroom(self._stored(), self.name)

    def defer_flush(self, action: Callable[[], T]) -> Callable[[], T]:
        """For a server: run `action` now, but let its commits share a disk flush with later ones.

        This returns a function that flushes them and returns the action's result. Show players
        nothing of the action until that has returned. If it raises StorageError, none of the
        commits was saved. Only SQLite defers anything.
        """
        return self._stored().defer_flush(action)

    def _stored(self) -> Database:
        if self._database is None:
            raise InputError('That needs a world in a database, such as World("game.db").')
        return self._database

    def close(self) -> None:
        """Close the connection, which siblings share. Using the world again reopens it."""
        if self._database:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self, path: str | PathLike[str]) -> Self:
        """Add a world file's characters, keys, triggers and catalogue. Existing ones are kept."""
        return self._fill(read_world(Path(path)))

    def load_sample(self) -> Self:
        """Add Ada and Bram, with the keys and the catalogue that the example scripts use."""
        return self._fill(SAMPLE)

    def _fill(self, file: WorldFile) -> Self:
        with self.transaction():
            sheets = {_DEFAULTS: file.defaults, WORLD.id: file.world}
            sheets[_CATALOGUE] = dict(file.catalogue.entries)
            for name, keys in file.characters.items():
                character = self.find(name=name) or self._add(name, file.places.get(name, ""))
                sheets[character.id] = keys
            for owner, keys in sheets.items():
                present = self._records.keys(owner)
                self._records.write(owner, {key: keys[key] for key in keys if key not in present})
            for name, triggers in file.triggers.items():
                character = WORLD if name == WORLD.name else self.character(name)
                add_triggers(self._records, character, triggers)
        return self

    def export(self) -> str:
        """The world as a TOML file, without its private data and waiting runs."""
        with self.transaction():
            everyone = self.characters()
            characters = {each.name: plain_keys(self.keys(each)) for each in everyone}
            attached = {x.name: list(triggers_in(x, self.keys(x))) for x in (*everyone, WORLD)}
            places = {each.name: place for each in everyone if (place := self.place(each))}
            keys = plain_keys(self.keys(WORLD))
            file = WorldFile(dict(self.defaults()), characters, keys, places)
            file.catalogue = Catalogue.checked(self.catalogue())
            file.triggers = {name: triggers for name, triggers in attached.items() if triggers}
            return world_text(file)

    def add_character(
        self,
        name: str,
        keys: Mapping[str, object] | None = None,
        *,
        place: str = "",
        id: str | None = None,
    ) -> Character:
        """Add a character and return it. Pass `id` if the game has its own, such as user ids."""
        check_name(name)
        check_place(place)
        check_reserved(sheet := Keys(keys or {}), name)
        with self.transaction():
            if taken := self.find(name=name):
                raise InputError(f"There is already a character named {taken}.")
            if id is not None and (not is_name(id) or id[0] == "@" or self.find(id=id)):
                raise InputError(f"The id {quoted(id)} is taken, or cannot be one.")
            character = self._add(name, place, id)
            self._records.write(character.id, sheet)
        return character

    def _add(self, name: str, place: str, id: str | None = None) -> Character:
        numbers = map(str, count(last_number(self._records) + 1))
        character = Character(id or next(n for n in numbers if not self.find(id=n)), name)
        self._records.add(character, place)
        return character

    def remove_character(self, character: Character) -> None:
        """Remove it with its keys, private data and triggers, and end the runs that it started."""
        if character == WORLD:
            raise InputError("WORLD cannot be removed.")
        with self.transaction():
            remove(self._records, self._known(character), _PRIVATE + character.id)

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
        """The name of the place that the character is in. The default place is `""`."""
        return self._records.place(self._known(character))

    def move(self, character: Character, place: str) -> None:
        """Move a character to a place. Characters in the same place are near each other."""
        check_place(place)
        with self.transaction():
            self._records.move(self._known(character), place)

    def sheet(self, character: Character) -> Mapping[str, str]:
        """The character's keys, over this world's defaults."""
        return Keys(self.defaults(), self.keys(character))

    def set(self, character: Character, keys: Mapping[str, object]) -> None:
        """Write keys. A value of None removes one."""
        check_reserved(Keys(keys), character.name)
        check_triggers_kept(keys, character)
        with self.transaction():
            self._records.write(self._known(character).id, keys)

    def set_defaults(self, keys: Mapping[str, object]) -> None:
        """Write the keys that every character has unless it sets its own."""
        check_reserved(Keys(keys), "defaults")
        with self.transaction():
            self._records.write(_DEFAULTS, keys)

    def catalogue(self) -> Tables:
        """Its items, effects and the rest, as the tables of a world file."""
        return Catalogue(self._records.keys(_CATALOGUE))

    def set_catalogue(self, tables: Tables) -> None:
        """Replace the whole catalogue, with tables like a world file's."""
        entries = Catalogue.checked(tables).entries
        with self.transaction():
            self._records.write(_CATALOGUE, dict.fromkeys(self._records.keys(_CATALOGUE)))
            self._records.write(_CATALOGUE, entries)

    def private(self, character: Character) -> Mapping[str, str]:
        """The host's own data on a character, such as a password's hash. No script can read it."""
        return self._records.keys(_PRIVATE + character.id)

    def set_private(self, character: Character, data: Mapping[str, object]) -> None:
        """Write private data. A value of None removes it."""
        with self.transaction():
            self._records.write(_PRIVATE + self._known(character).id, data)

    def _known(self, character: Character) -> Character:
        if character != WORLD and not self.find(id=character.id):
            raise InputError(f"{character} is not a character of this world.")
        return character

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        return self._records.by_id(id or "") if name is None else self._records.by_name(name)

    def near(self, character: Character) -> list[Character]:
        return self._records.near(character)

    def keys(self, character: Character) -> Mapping[str, str]:
        """The character's own keys. With `find`, `near` and `commit`, this makes a `Host`."""
        return self._records.keys(character.id)

    def commit(self, changes: Changes) -> None:
        with self.transaction():
            for character, keys in changes.items():
                self._records.write(character.id, keys)

    def defaults(self) -> Mapping[str, str]:
        return self._records.keys(_DEFAULTS)

    def transaction(self) -> AbstractContextManager[object]:
        """A context manager that keeps other commits out. In a database it is all or nothing."""
        return self._records.transaction()

    def post(self, messages: Sequence[Message]) -> None:
        """For the runtime: puts a slice's messages in the mail."""
        if self._drafts and (draft := self._drafts.writing()):
            draft.ordered += [("mail", *mail.columns(message)) for message in messages]
        elif self._database:
            mail.post(self._database, self.name, messages)

    def online(self, character: Character) -> bool:
        """False only if the character has joined a mailroom before, and is in none now."""
        return not self._database or mail.is_online(self._database, self.name, character)

    def reading(self) -> AbstractContextManager[object]:
        """For the runtime: a context manager around a look at `runs`."""
        return nullcontext() if self._database else self.transaction()
