"""Moving, speaking and touching in the arena, and the triggers that these fire.

A move or a speech shares a transaction with its triggers, so a crash keeps both or neither.
"""

import logging
import os
from collections.abc import Sequence
from itertools import islice

from gsruntime import WORLD, Change, Character, GSError, InputError, Message, Teleport, World
from gsruntime.adapters import players
from gsruntime.adapters.serving import ServerRuntime, own_message
from gsruntime.adapters.telnet.accounts import is_player
from gsruntime.values.text import one_line

log = logging.getLogger("gsruntime.arena")

_MOST_NAMES = 50
# An event may come again half a minute after a crash, when later ones have come.
_TELEPORTS_REMEMBERED = 100
_ROOM_TEXTS, _HIDDEN = "Arena.Rooms.", "Arena.Hidden"
_PLAYER_TRIGGERS = "arena.triggers."
_SHORT = {
    **{"n": "north", "e": "east", "s": "south", "w": "west", "u": "up", "d": "down"},
    **{"ne": "northeast", "se": "southeast", "sw": "southwest", "nw": "northwest"},
}


def some(names: Sequence[str], count: int) -> str:
    more = f" and {count - _MOST_NAMES:,} more" if count > _MOST_NAMES else ""
    return one_line(", ".join(names[:_MOST_NAMES])) + more


def _named(typed: str) -> str:
    """The place of this name, in a world that has no exits."""
    place = " ".join(typed.casefold().split())
    return "" if place in ("arena", "the arena") else place


class Rooms:
    def __init__(self, world: World, runtime: ServerRuntime) -> None:
        self._world, self._runtime = world, runtime
        runtime.on_event(self._on_event)
        runtime.narrate_with(self._narration)
        runtime.hide_with(self._offered)
        self._player_ids: set[str] = set()

    def _offered(self, near: list[Character]) -> list[Character]:
        """Leave out hidden NPCs. To keep a crowd cheap, only the first few others are read."""
        others = islice((each for each in near if each.id not in self._player_ids), _MOST_NAMES)
        hidden = {each for each in others if self._world.keys(each).get(_HIDDEN, "0") != "0"}
        return [each for each in near if each not in hidden] if hidden else near

    def mark_npcs(self) -> None:
        """Let scripts know that a character who has no password is no player."""
        world = self._world
        with world.transaction():
            for each in world.characters():
                if world.is_player(each) and not is_player(world, each):
                    world.set(each, {"gs.npc": "true"})

    def admit(self, player: Character) -> None:
        """Ready a player who logs in. One who is in no room of the world starts in the first."""
        world = self._world
        self._player_ids.add(player.id)
        if (rooms := world.rooms()) and world.place(player) not in rooms:
            world.move(player, rooms[0])
        self._equip(player)

    def _equip(self, player: Character) -> None:
        """Attach each script that the world's key Arena.Triggers.SCRIPT gives an event for."""
        triggers = self._runtime.triggers
        for key, event in self._world.keys(WORLD).items():
            if key.casefold().startswith(_PLAYER_TRIGGERS):
                wanted = key[len(_PLAYER_TRIGGERS) :], event
                try:
                    if wanted not in [(each.script, each.on) for each in triggers.of(player)]:
                        triggers.attach(player, *wanted)
                except GSError as error:
                    log.error("%s cannot be attached: %s", one_line(key), players.refusal(error))

    def _listed(self, me: Character) -> list[Character]:
        """The others in the place, less the hidden ones. In a crowd, the unnamed are not read."""
        listed: list[Character] = []
        for each in self._world.near(me):
            if each != me and (
                len(listed) >= _MOST_NAMES or self._world.keys(each).get(_HIDDEN, "0") == "0"
            ):
                listed.append(each)
        return listed

    def look(self, me: Character) -> str:
        others = self._listed(me)
        healths = players.values(self._runtime, others[:_MOST_NAMES], ["Health.Health"])
        shown = [f"{each} ({health} health)" for each, health in zip(others, healths, strict=False)]
        return self._description(self._world.place(me), shown, len(others))

    def _description(self, place: str, others: Sequence[str], count: int) -> str:
        names = some(others, count) or "nobody else"
        exits = [*self._world.exits_from(place)]
        ways = f" Exits: {some(exits, len(exits))}." if exits else ""
        text = self._world.keys(WORLD).get(_ROOM_TEXTS + place)
        scene = f" {one_line(text)}" if text else ""
        return f"You are in {place or 'the arena'}.{scene}{ways} Here: {names}."

    def _exit(self, me: Character, typed: str) -> str | None:
        """The direction of the exit that the text names, in full or by its usual short form."""
        word = " ".join(typed.casefold().split())
        exits = {each.casefold(): each for each in self._world.exits_from(self._world.place(me))}
        return exits.get(word) or exits.get(_SHORT.get(word, ""))

    def is_direction(self, me: Character, line: str) -> bool:
        """Whether a line is an attempt to take an exit, even one that this place lacks."""
        is_usual = line.casefold() in (*_SHORT, *_SHORT.values()) and bool(self._world.rooms())
        return is_usual or bool(self._exit(me, line))

    def go(self, me: Character, typed: str) -> str | None:
        """Move as a player asks, unless a `before` trigger refuses and tells them why."""
        world, triggers = self._world, self._runtime.triggers
        with world.transaction():
            start, direction = world.place(me), self._exit(me, typed) or ""
            place = self._destination(start, direction, typed)
            if place != start:
                fields = {"from": start, "to": place, "direction": direction}
                if triggers.before_near(me, "leave", fields=fields).refused is not None:
                    return None
                there = [each for each in world.characters_in(place) if each != me]
                if (
                    triggers.before_all(there, "enter", target=me, fields=fields).refused
                    is not None
                ):
                    return None
                # One of those triggers may have moved or destroyed them.
                if not world.find(id=me.id) or world.place(me) != start:
                    return None
                if world.rooms():
                    # By mail, so that the room is described before its triggers speak.
                    self._move(me, place, direction, os.urandom(8).hex())
                    return None
                self._move(me, place, direction)
        return self.look(me)

    def _destination(self, start: str, direction: str, typed: str) -> str:
        exits = self._world.exits_from(start)
        if direction:
            return exits[direction]
        if not self._world.rooms():
            return _named(typed)
        ways = f"Exits: {some([*exits], len(exits))}." if exits else "There is no exit."
        raise InputError(f"You cannot go that way. {ways}")

    def _move(self, who: Character, place: str, direction: str = "", notice_id: str = "") -> None:
        """Move a character and fire the leave and enter triggers.

        With a `notice_id`, the character is told where they are before any trigger speaks.
        """
        world, triggers = self._world, self._runtime.triggers
        if (start := world.place(who)) == place:
            return
        fields = {"from": start, "to": place, "direction": direction}
        left = [each for each in world.near(who) if each != who]
        if world.rooms():
            leaving = self._seen(who, start, self._leaving(who, start, place))
            world.post(leaving + self._seen(who, place, self._arriving(who, start, place)))
        world.move(who, place)
        if notice_id and world.is_player(who):
            world.post([Message(notice_id, "private", self.look(who), None, who, "")])
        for each in left:
            triggers.fire(each, "leave", target=who, fields=fields)
        # A script on `leave` may have sent them elsewhere.
        if world.find(id=who.id) and world.place(who) == place:
            triggers.fire_near(who, "enter", fields=fields)

    def _way(self, start: str, end: str) -> str:
        exits = self._world.exits_from(start)
        return next((direction for direction in exits if exits[direction] == end), "")

    def _leaving(self, who: Character, start: str, end: str) -> str:
        return f"{who} goes {way}." if (way := self._way(start, end)) else f"{who} leaves."

    def _arriving(self, who: Character, start: str, end: str) -> str:
        return f"{who} arrives from {start}." if self._way(start, end) else f"{who} arrives."

    def _narration(self, changes: Sequence[Change]) -> tuple[list[Message], list[Message]]:
        """What players see of a slice's changes of place, before its speech and after it."""
        first, last = list[Message](), list[Message]()
        for who, _, start, end in changes:
            if start is None:
                first += self._seen(who, end or "", f"{who} appears.")
            elif end is None:
                last += self._seen(who, start, f"{who} is gone.")
            else:
                first += self._seen(who, end, self._arriving(who, start, end))
                last += self._seen(who, start, self._leaving(who, start, end))
                if self._world.is_player(who):
                    # This is inside a commit, where no script can start to work out the healths.
                    names = [each.name for each in self._listed(who)]
                    text = self._description(end, names, len(names))
                    last.append(own_message("private", who, text))
        return first, last

    def _seen(self, about: Character, place: str, text: str) -> list[Message]:
        """A message for each player in the place, on what someone else does there."""
        world = self._world
        present = (each for each in world.characters_in(place) if each != about)
        hearers = [each for each in present if world.is_player(each) and world.online(each)]
        return [own_message("private", each, text) for each in hearers]

    def _on_event(self, event: object) -> None:
        if not isinstance(event, Teleport):
            return
        with self._world.transaction():
            if not (who := self._world.find(id=event.character.id)):
                return
            done = self._world.private(who).get("teleports", "").split()
            if event.id not in done:
                done = [*done, event.id][-_TELEPORTS_REMEMBERED:]
                self._world.set_private(who, {"teleports": " ".join(done)})
                if (place := self._room_of(event.landmark)) is None:
                    log.error("The landmark %s is no room of [exits].", one_line(event.landmark))
                else:
                    self._move(who, place, self._way(self._world.place(who), place), event.id)

    def _room_of(self, landmark: str) -> str | None:
        if rooms := self._world.rooms():
            return next((room for room in rooms if room.casefold() == landmark.casefold()), None)
        return _named(landmark)

    def say(self, me: Character, text: str) -> None:
        with self._world.transaction():
            if self._runtime.triggers.before_near(me, "say", text).refused is not None:
                return
            players.say(self._runtime, me, text)
            self._runtime.triggers.fire_near(me, "say", text)

    def touch(self, me: Character, typed: str) -> str | None:
        if not (name := " ".join(typed.strip("\"'“”").casefold().split())):
            raise InputError("Touch what?")
        here = [each for each in self._world.near(me) if each != me]
        found = [each for each in here if each.name.casefold() == name] or [
            each for each in here if f" {name}" in f" {each.name.casefold()}"
        ]
        if not found:
            raise InputError(f"There is no {typed[:30]} here.")
        # Of several that were spawned from one template, the first will do.
        if len({each.name for each in found}) > 1:
            raise InputError(f"Which one? {some([each.name for each in found], len(found))}.")
        with self._world.transaction():
            verdict = self._runtime.triggers.before(found[0], "touch", target=me)
            if verdict.refused is not None:
                return None
            runs = self._runtime.triggers.fire(found[0], "touch", target=me)
        return None if runs else "Nothing happens."
