"""Hosts that ask the client of `gsr rpc` about places and templates.

Spawns, moves and destroys are held until the transaction ends, and go to the client in its one
`commit`. Until then, the client's replies are corrected here to take account of them.
"""

from collections.abc import Mapping
from typing import Any

from gsruntime import WORLD, Character, InputError, Trigger
from gsruntime.adapters.rpc.client_store import (
    ClientStoreHost,
    character_json,
    misfit,
    read_character,
)
from gsruntime.protocols import trigger_keys


class ClientPlacesHost(ClientStoreHost):
    def _ask(self, method: str, params: dict[str, object], wanted: str, *kinds: type) -> Any:
        if type(reply := self._call(method, params)) not in kinds:
            raise misfit(method, wanted, reply)
        return reply

    def _characters(self, method: str, **params: object) -> list[Character]:
        found = self._ask(method, params, "an array of characters", list)
        return [read_character(method, each) for each in found]

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        new = (each for each in self._unsent.spawned if each.id == id)
        found = next(new, None) or super().find(name=name, id=id)
        return None if found in self._unsent.destroyed else found

    def keys(self, character: Character) -> dict[str, object]:
        if character in self._unsent.destroyed:
            return {}
        if character in self._unsent.spawned:
            return {**self._unsent.changes.get(character, {})}
        return super().keys(character)

    def near(self, character: Character) -> list[Character]:
        if self._unsent.places() or self._unsent.destroyed:
            return self.characters_in(self.place_of(character))
        return super().near(character)

    def place_of(self, character: Character) -> str:
        if (place := self._unsent.places().get(character)) is not None:
            return place
        return str(self._ask("place_of", character_json(character), "a string", str))

    def find_place(self, name: str) -> str | None:
        place = self._ask("find_place", {"name": name}, "a string or null", str, type(None))
        return None if place is None else str(place)

    def exits_from(self, place: str) -> dict[str, str]:
        exits = self._ask("exits_from", {"place": place}, wanted := "an object of strings", dict)
        if not all(type(each) is str for each in exits.values()):
            raise misfit("exits_from", wanted, exits)
        return dict(exits)

    def characters_in(self, place: str) -> list[Character]:
        places = dict.fromkeys(self._characters("characters_in", place=place), place)
        places |= self._unsent.places()
        return [x for x in places if places[x] == place and x not in self._unsent.destroyed]

    def is_player(self, character: Character) -> bool:
        if character in self._unsent.spawned:
            return False
        return bool(self._ask("is_player", character_json(character), "true or false", bool))

    def online_players(self) -> list[Character]:
        return self._characters("online_players")

    def move_character(self, character: Character, place: str) -> None:
        with self.transaction():
            self._unsent.moved[character] = place


class ClientSpawnsHost(ClientPlacesHost):
    def find_template(self, name: str) -> tuple[str, Mapping[str, object]] | None:
        if (found := self._call("find_template", {"name": name})) is None:
            return None
        try:
            triggers = [Trigger(WORLD, x["script"], x["on"]) for x in found.get("triggers", ())]
            if type(found["name"]) is str:
                return found["name"], {**found.get("keys", {}), **trigger_keys(triggers)}
        except (AttributeError, KeyError, TypeError, InputError):
            pass
        wanted = "null, or a name with keys and with triggers that each have a script and an event"
        raise misfit("find_template", wanted, found)

    def spawn_character(self, character: Character, template: str | None, place: str) -> None:
        with self.transaction():
            self._unsent.spawned[character] = template, place

    def destroy_character(self, character: Character) -> None:
        with self.transaction():
            self._unsent.destroyed.append(character)
