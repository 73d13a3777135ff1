"""Who is where, as a script sees it: the host's places, with the script's own moves laid on top.

Play and odds share this. Neither tells the host of a move, a spawn or a destruction before a
commit, so the host is never asked about a character that it does not have yet.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeVar, cast

from gsruntime.values.errors import Fault
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import loosely
from gsruntime.world.host import HostAdapter
from gsruntime.world.places import PLACE_METHODS, SPAWN_METHODS, Places, Spawning, Veto, unsupported

T = TypeVar("T")
# Calls a function that reads the host. A slice's notes the result, to check it at the commit.
Look = Callable[[str, Callable[..., object], Sequence[object], bool], object]
# The answers about a character who was spawned just now, of whom the host knows nothing yet.
# Its `may_write` is asked at the commit instead.
OF_SPAWNED = {"may": 1, "online": 1, "player": 0, "permission": 0, "outranks": 0, "may edit": 0}
IS_DESTROYED = "has been destroyed, or is no longer in the game."


def destroyed(character: Character) -> Fault:
    """A replay would not meet this fault again, so it is of a kind that gsAPI cannot catch."""
    return Fault(f"{character} {IS_DESTROYED}", kind="conflict")


def _look_now(_: str, read: Callable[..., object], given: Sequence[object], __: bool) -> object:
    return read(*given)


class Layout:
    """`moved` has the new place of each who moved or was `spawned`, and None for the destroyed."""

    def __init__(
        self,
        adapter: HostAdapter,
        moved: Mapping[Character, str | None] = MappingProxyType({}),
        spawned: Collection[Character] = (),
        look: Look = _look_now,
    ) -> None:
        self.adapter, self.moved, self.spawned, self._look = adapter, moved, spawned, look

    def after(
        self, moved: Mapping[Character, str | None], spawned: Collection[Character]
    ) -> "Layout":
        """This layout with further changes."""
        return Layout(self.adapter, {**self.moved, **moved}, [*self.spawned, *spawned], self._look)

    def read(self, name: str, read: Callable[..., T], *arguments: object) -> T:
        return cast(T, self._look(name, read, arguments, True))

    @property
    def places(self) -> Places:
        if not self.adapter.places:
            raise unsupported(self.adapter.host, "places", PLACE_METHODS)
        return self.adapter.places

    @property
    def spawning(self) -> Spawning:
        if not self.adapter.spawning:
            raise unsupported(self.adapter.host, "spawning", PLACE_METHODS + SPAWN_METHODS)
        return self.adapter.spawning

    def _hosts_place(self, character: Character) -> str | None:
        places = self.places
        return places.place_of(character) if self.adapter.has(character) else None

    def place_of(self, character: Character) -> str:
        if character == WORLD:
            raise Fault("WORLD is in no place.")
        if character in self.moved:
            place = self.moved[character]
        else:
            place = self.read("place", self._hosts_place, character)
        if place is None:
            raise destroyed(character)
        return place

    def find_place(self, name: str) -> str | None:
        return self.read("find place", self.places.find_place, name)

    def exits_from(self, place: str) -> dict[str, str]:
        return self.read("exits", lambda x: dict(self.places.exits_from(x)), place)

    def characters_in(self, place: str) -> list[Character]:
        present = self.read("in place", lambda x: list(self.places.characters_in(x)), place)
        return self._after_moves(present, place)

    def _after_moves(self, present: list[Character], place: str) -> list[Character]:
        stayed = [each for each in present if each not in self.moved]
        return stayed + [each for each, now in self.moved.items() if now == place]

    def hearers(self, place: str, mover: Character) -> list[Character]:
        """Those whose triggers hear that someone enters or leaves the place."""
        owner = self.read("place owner", self.places.place_owner, place)
        everyone = dict.fromkeys([*self.characters_in(place), *filter(None, [owner])])
        return [each for each in everyone if each != mover]

    def near(self, character: Character) -> list[Character]:
        if character in self.moved:
            present = self.characters_in(self.place_of(character))
        else:
            present = self.read("near", self.adapter.near, character)
            if not present and self.adapter.spawning and not self.adapter.has(character):
                raise destroyed(character)
            if character == WORLD or not self.moved:
                return present
            present = self._after_moves(present, self.place_of(character))
        return [each for each in present if each != character]

    def find(self, name: str, seeker: Character) -> Character | None:
        """As the host's, which prefers whoever is near the seeker."""
        asker = None if seeker in self.spawned else seeker
        found = self.read("find", self.adapter.find, name, asker)
        if not self.moved:
            return found
        wanted = loosely(found.name if found else name)
        near = self.near(seeker) if self.moved.get(seeker, "") is not None else []
        alike = [each for each in near if loosely(each.name) == wanted]
        if found and (found in alike or found == seeker):
            return found
        new = [each for each in self.spawned if loosely(each.name) == wanted]
        candidates = *alike, *filter(None, [found]), *new
        return next((x for x in candidates if self.moved.get(x, "") is not None), None)

    def is_player(self, character: Character) -> bool:
        places = self.places
        if character == WORLD:
            return False
        self.place_of(character)
        return character not in self.spawned and bool(places.is_player(character))

    def template(self, name: str) -> tuple[str, Mapping[str, Any]] | None:
        try:
            return self.read("template", self.spawning.find_template, name)
        except Veto as veto:
            raise Fault(str(veto)) from None
