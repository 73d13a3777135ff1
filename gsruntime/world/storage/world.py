"""`World`, the host that comes with the runtime.

It keeps its data in a `Records` object (see `records.py`). Defaults, the catalogue, exits,
templates and private data are stored as sheets of keys too, under owners that start with `@`.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import did_you_mean, loosely, quoted
from gsruntime.world import pending
from gsruntime.world.catalogue import Catalogue, Tables
from gsruntime.world.file import SAMPLE, WorldFile, parse_world, read_world, world_text
from gsruntime.world.host import Drafts
from gsruntime.world.keys import (
    NPC,
    TRIGGERS,
    Changes,
    Keys,
    check_name,
    check_place,
    check_reserved,
    is_name,
)
from gsruntime.world.messages import Message
from gsruntime.world.storage import definitions, loading, mail, open_database, records
from gsruntime.world.storage.database import Database
from gsruntime.world.storage.loading import CATALOGUE, DEFAULTS
from gsruntime.world.storage.mail import Mailroom
from gsruntime.world.storage.optimistic_commit import WorldDrafts
from gsruntime.world.storage.records import PRIVATE, MemoryRecords
from gsruntime.world.storage.tables import SqlLogStore, SqlRecords
from gsruntime.world.stores import LogStore, MemoryLog, RunStore
from gsruntime.world.synchronous import never_async
from gsruntime.world.triggers import triggers_in

T = TypeVar("T")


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

    def _template_names(self) -> list[str]:
        return list(definitions.templates(self._records))

    def trigger_scripts(self) -> frozenset[str]:
        """The names of the scripts that the triggers of its characters and templates run."""
        sheets = list(definitions.templates(self._records).values())
        sheets += (self._records.keys(each.id) for each in (*self.characters(), WORLD))
        return frozenset(each.script for keys in sheets for each in triggers_in(WORLD, keys))

    def sibling(self, name: str) -> "World":
        """Another world of the same database, on the same connection."""
        other = World(name=name)
        other._attach(self._stored(), name)
        return other

    def mailroom(self) -> Mailroom:
        """Return a `Mailroom`, which collects messages for one server's players."""
        return Mailroom(self._stored(), self.name)

    def defer_flush(self, action: Callable[[], T]) -> Callable[[], T]:
        """Run `action` now, but let its commits be written to disk together with later ones.

        Return a function that waits for the disk and returns the action's result. Show players
        nothing until that function returns. Only SQLite defers anything.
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

    def load(self, path: str | PathLike[str], *, text: str | None = None) -> Self:
        """Add whatever a world file has that this world lacks.

        The file's exits and templates replace the world's. Pass `text` to use it in place of the
        file's content.
        """
        return self._fill(read_world(Path(path)) if text is None else parse_world(text, str(path)))

    def load_sample(self) -> Self:
        """Add Ada and Bram, with the keys and the catalogue that the example scripts use."""
        return self._fill(SAMPLE)

    def _fill(self, file: WorldFile) -> Self:
        with self.transaction():
            loading.fill(self._records, file)
        return self

    def export(self) -> str:
        """The world as a TOML file, without its private data and waiting runs."""
        with self.transaction():
            return world_text(loading.exported(self._records))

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
            if definitions.template(self._records, name):
                raise InputError(f"{name} is the name of a template.")
            definitions.check_exists(self._records, place)
            character = Character(id or records.new_id(self._records), name)
            self._records.add(character, place)
            self._records.write(character.id, sheet)
        return character

    def remove_character(self, character: Character) -> None:
        """Remove it with its keys, private data and triggers, and end the runs that it started."""
        if character == WORLD:
            raise InputError("WORLD cannot be removed.")
        with self.transaction():
            started = self.runs.started_by(self._known(character).id)
            for row in (*started, *pending.of_owner(self.runs, character)):
                pending.remove_receipt(self.runs, row.id)
                self.runs.remove(row.id)
            records.remove(self._records, character)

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

    def rooms(self) -> list[str]:
        """The places that `[exits]` lists, in its order. If there are none, any name is a place."""
        return definitions.places(self._records)

    def move(self, character: Character, place: str) -> None:
        """Move a character to a place. Characters in the same place are near each other."""
        with self.transaction():
            definitions.check_exists(self._records, place)
            self._records.move(self._known(character), place)

    def sheet(self, character: Character) -> Mapping[str, str]:
        """The character's keys, including this world's defaults."""
        return Keys(self.defaults(), self.keys(character))

    def set(self, character: Character, keys: Mapping[str, object]) -> None:
        """Write keys. A value of None removes one."""
        check_reserved(Keys(keys), character.name)
        if TRIGGERS in map(str.casefold, keys):
            raise InputError(f"{TRIGGERS} of {character} cannot be removed. Detach its triggers.")
        with self.transaction():
            self._records.write(self._known(character).id, keys)

    def set_defaults(self, keys: Mapping[str, object]) -> None:
        """Write the keys that every character has unless it sets its own."""
        check_reserved(Keys(keys), "defaults")
        with self.transaction():
            self._records.write(DEFAULTS, keys)

    def catalogue(self) -> Tables:
        """Its items, effects and the rest, as the tables of a world file."""
        return Catalogue(self._records.keys(CATALOGUE))

    def set_catalogue(self, tables: Tables) -> None:
        """Replace the whole catalogue, with tables like a world file's."""
        entries = Catalogue.checked(tables).entries
        with self.transaction():
            self._records.write(CATALOGUE, dict.fromkeys(self._records.keys(CATALOGUE)))
            self._records.write(CATALOGUE, entries)

    def private(self, character: Character) -> Mapping[str, str]:
        """The host's own data on a character, such as a password's hash. No script can read it."""
        return self._records.keys(PRIVATE + character.id)

    def set_private(self, character: Character, data: Mapping[str, object]) -> None:
        """Write private data. A value of None removes it."""
        with self.transaction():
            self._records.write(PRIVATE + self._known(character).id, data)

    def _known(self, character: Character) -> Character:
        if character != WORLD and not self.find(id=character.id):
            raise InputError(f"{character} is not a character of this world.")
        return character

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        return self._records.by_id(id or "") if name is None else records.find(self._records, name)

    def search(self, name: str, seeker: Character) -> Character | None:
        """Find a spawned character who has this name and is near the seeker."""
        if not definitions.template(self._records, name):
            return None
        alike = (x for x in self.near(seeker) if loosely(x.name) == loosely(name))
        return next((x for x in alike if x != seeker), None)

    def label(self, character: Character) -> str:
        """A name that finds only this character: its own name, or else one like `Goblin#12`."""
        is_enough = character == WORLD or self.find(name=character.name) == character
        return character.name if is_enough else f"{character.name}#{character.id}"

    def near(self, character: Character) -> list[Character]:
        return self._records.near(character)

    def keys(self, character: Character) -> Mapping[str, str]:
        """The character's own keys, without the defaults."""
        return self._records.keys(character.id)

    def commit(self, changes: Changes) -> None:
        with self.transaction():
            for character, keys in changes.items():
                self._records.write(character.id, keys)

    @never_async
    def defaults(self) -> Mapping[str, str]:
        return self._records.keys(DEFAULTS)

    @never_async
    def transaction(self) -> AbstractContextManager[object]:
        """A context manager that keeps other commits out. In a database it is all or nothing."""
        return self._records.transaction()

    @never_async
    def post(self, messages: Sequence[Message]) -> None:
        """For the runtime: puts a slice's messages in the mail."""
        if self._drafts and (draft := self._drafts.writing()):
            draft.ordered += [("mail", *mail.columns(message)) for message in messages]
        elif self._database:
            mail.post(self._database, self.name, messages)

    def online(self, character: Character) -> bool:
        """False only if the character has joined a mailroom before, and is in none now."""
        return not self._database or mail.is_online(self._database, self.name, character)

    @never_async
    def reading(self) -> AbstractContextManager[object]:
        """For the runtime: a context manager around a look at `runs`."""
        return nullcontext() if self._database else self.transaction()

    # The rest are for the runtime: `HasPlaces` and `Spawns`. It checks a change before it makes it.

    def place_of(self, character: Character) -> str:
        return self._records.place(character)

    def find_place(self, name: str) -> str | None:
        return None if definitions.exits(self._records, name) is None else name

    def exits_from(self, place: str) -> Mapping[str, str]:
        """The place that each direction leads to."""
        return definitions.exits(self._records, place) or {}

    def characters_in(self, place: str) -> list[Character]:
        return self._records.in_place(place)

    def move_character(self, character: Character, place: str) -> None:
        with self.transaction():
            self._records.move(self._known(character), place)

    def is_player(self, character: Character) -> bool:
        """True unless the character was spawned, or has `gs.npc = true` in its own keys."""
        is_npc = self._records.keys(character.id).get(NPC) == "true"
        return not is_npc and self._records.by_name(character.name) == character

    def online_players(self) -> list[Character]:
        """The players in the mailrooms, or all players if nobody has ever joined one."""
        if self._database and mail.has_readers(self._database, self.name):
            return list(filter(self.is_player, mail.online(self._database, self.name)))
        return list(filter(self.is_player, self._records.not_spawned()))

    def find_template(self, name: str) -> tuple[str, Mapping[str, str]] | None:
        return definitions.template(self._records, name)

    def spawn_character(self, character: Character, template: str | None, place: str) -> None:
        with self.transaction():
            if self.find(id=character.id):
                raise InputError(f"The id {quoted(character.id)} is taken.")
            # An undo may bring back a character who had a name of its own.
            was_named = (
                not template and loading.id_of(self._records, character.name) == character.id
            )
            is_named = was_named and not self._records.by_name(character.name)
            self._records.add(character, place, spawned=not is_named)
            if is_named:
                self._records.write(character.id, {NPC: True})

    def destroy_character(self, character: Character) -> None:
        with self.transaction():
            if self._records.by_name(self._known(character).name) == character:
                loading.remember(self._records, character.name, character)
            records.remove(self._records, character)
