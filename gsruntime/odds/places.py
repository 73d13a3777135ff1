"""Keeps one path's moves, spawns and destructions in its overlay, as text.

A spawned character exists only there, with all its keys. Its id counts the spawns of the path and
names its template, so that paths merge exactly if they spawn the same things.
"""

import json
from functools import lru_cache
from typing import NamedTuple

from gsruntime.values.kinds import Character
from gsruntime.world.layout import Layout

# The overlay's key for the moves, which is no character's.
MOVES = ("", "moves")
# No host's id starts like this.
SPAWNED = "@spawned "


def spawned_id(number: int, name: str) -> str:
    """Characters are compared by id alone, so those of different names need different ids."""
    return f"{SPAWNED}{number} {name}"


def gone_key(character: Character) -> tuple[str, str]:
    """The overlay has this key, with an empty value, once the character is destroyed."""
    return "", f"gone {character.id}"


class Moves(NamedTuple):
    """The new place of each who has moved or been spawned, and None for the destroyed."""

    places: dict[Character, str | None]

    @property
    def spawned(self) -> list[Character]:
        return [each for each in self.places if each.id.startswith(SPAWNED)]

    def with_move(self, character: Character, place: str | None) -> str:
        places = self.places | {character: place}
        return json.dumps([[who.id, who.name, where] for who, where in places.items()])

    def as_key(self, character: Character) -> str | None:
        """The character's place as a policy stores it, or None if they have not moved."""
        if character not in self.places:
            return None
        return "(gone)" if (place := self.places[character]) is None else place

    def over(self, real: Layout) -> Layout:
        return real.after(self.places, self.spawned)


@lru_cache(maxsize=1024)
def moves_in(text: str | None) -> Moves:
    return Moves({Character(id, name): place for id, name, place in json.loads(text or "[]")})
