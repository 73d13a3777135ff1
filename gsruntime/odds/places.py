"""Keeps one path's moves, spawns and destructions in its overlay, as text.

A spawned character exists only there, with all its keys. Its id counts the spawns of the path, so
that paths which spawn the same things can merge.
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

    def over(self, real: Layout) -> Layout:
        return real.after(self.places, self.spawned)


@lru_cache(maxsize=1024)
def moves_in(text: str | None) -> Moves:
    return Moves({Character(id, name): place for id, name, place in json.loads(text or "[]")})
