"""A world's characters and keys in SQL. Each owner's keys are one JSON object."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import lru_cache

from gsruntime.values.errors import StorageError
from gsruntime.values.kinds import Character
from gsruntime.values.text import loosely, printable
from gsruntime.world.keys import Keys
from gsruntime.world.messages import dumps
from gsruntime.world.storage.database import Database, Row
from gsruntime.world.storage.runs import SqlStore
from gsruntime.world.store import RunStore

# Making a crowd's handles takes longer than finding them.
_character = lru_cache(maxsize=4096)(Character)


class SqlRecords:
    def __init__(self, database: Database, world: str) -> None:
        self.database, self.world = database, world
        self.runs: RunStore = SqlStore(database, world)

    def transaction(self) -> AbstractContextManager[object]:
        return self.database.transaction(self.world)

    def _characters(self, condition: str, *values: str) -> list[Character]:
        sql = (
            f"SELECT id || '\n' || name AS line FROM gs_characters WHERE world = ? AND {condition}"
        )
        lines = self.database.lines(sql, self.world, *values)
        return list(map(_character, lines[::2], lines[1::2]))

    def _one(self, column: str, text: str) -> Character | None:
        found = self._characters(f"{column} = ?", text) if printable(text) == text else None
        return found[0] if found else None

    def count(self) -> int:
        sql = "SELECT COALESCE(MAX(number), 0) FROM gs_characters WHERE world = ?"
        return int(self.database.execute(sql, self.world)[0][0])

    def add(self, character: Character, place: str) -> None:
        row = character.id, self.count() + 1, character.name, loosely(character.name), place
        self.database.execute("INSERT INTO gs_characters VALUES (?,?,?,?,?,?)", self.world, *row)

    def remove(self, character: Character, *sheets: str) -> None:
        assert self.database.cache is not None
        write, who = self.database.write, (self.world, character.id)
        for owner in sheets:
            write("DELETE FROM gs_sheets WHERE world = ? AND owner = ?", self.world, owner)
            self.database.cache[self.world, owner] = Keys()
        write("DELETE FROM gs_characters WHERE world = ? AND id = ?", *who)
        write("DELETE FROM gs_readers WHERE world = ? AND id = ?", *who)
        write("DELETE FROM gs_mail WHERE world = ? AND addressee = ?", *who)

    def by_id(self, id: str) -> Character | None:
        return self._one("id", id)

    def by_name(self, name: str) -> Character | None:
        return self._one("loose_name", loosely(name))

    def everyone(self) -> list[Character]:
        return self._characters("TRUE ORDER BY number")

    def place(self, character: Character) -> str:
        sql = "SELECT place FROM gs_characters WHERE world = ? AND id = ?"
        return "".join(place for (place,) in self.database.execute(sql, self.world, character.id))

    def move(self, character: Character, place: str) -> None:
        sql = "UPDATE gs_characters SET place = ? WHERE world = ? AND id = ?"
        self.database.execute(sql, place, self.world, character.id)

    def near(self, character: Character) -> list[Character]:
        place = "SELECT place FROM gs_characters WHERE world = ? AND id = ?"
        return self._characters(f"place = ({place}) ORDER BY number", self.world, character.id)

    def keys(self, owner: str) -> Keys:
        with self.database.lock:
            cache = {} if self.database.cache is None else self.database.cache
            if (self.world, owner) not in cache:
                cache[self.world, owner] = self._read(owner)
            keys: Keys = cache[self.world, owner]
            return keys

    def _read(self, owner: str) -> Keys:
        sql = "SELECT body FROM gs_sheets WHERE world = ? AND owner = ?"
        return self._parsed(owner, self.database.execute(sql, self.world, owner))

    def _parsed(self, owner: str, rows: list[Row]) -> Keys:
        try:
            return Keys(*(json.loads(row[0]) for row in rows))
        except (ValueError, AttributeError):
            raise StorageError(
                f"The keys of {owner} in {self.database.shown} are damaged."
            ) from None

    def write(self, owner: str, changes: Mapping[str, object]) -> None:
        assert self.database.cache is not None
        keys = Keys(self.keys(owner), changes)
        self.database.write(
            "INSERT INTO gs_sheets VALUES (?,?,?)"
            " ON CONFLICT (owner, world) DO UPDATE SET body = excluded.body",
            *(self.world, owner, dumps(dict(keys.folded.values()))),
        )
        self.database.cache[self.world, owner] = keys
