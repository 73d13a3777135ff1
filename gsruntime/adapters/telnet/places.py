"""Moving, speaking and touching in the arena, and the triggers that these fire.

A move or a speech shares a transaction with its triggers, so a crash keeps both or neither.
"""

import logging
from collections.abc import Sequence

from gsruntime import WORLD, Character, GSError, InputError, Message, Teleport, World
from gsruntime.adapters import players
from gsruntime.adapters.serving import ServerRuntime
from gsruntime.values.text import one_line

log = logging.getLogger("gsruntime.arena")

_MOST_NAMES = 50
# An event may come again half a minute after a crash, when later ones have come.
_TELEPORTS_REMEMBERED = 100
_PLAYER_TRIGGERS = "arena.triggers."


def some(names: Sequence[str], count: int) -> str:
    more = f" and {count - _MOST_NAMES:,} more" if count > _MOST_NAMES else ""
    return one_line(", ".join(names[:_MOST_NAMES])) + more


class Rooms:
    def __init__(self, world: World, runtime: ServerRuntime) -> None:
        self._world, self._runtime = world, runtime
        runtime.on_event(self._on_event)

    def equip(self, player: Character) -> None:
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

    def look(self, me: Character) -> str:
        others = [each for each in self._world.near(me) if each != me]
        healths = players.values(self._runtime, others[:_MOST_NAMES], ["Health.Health"])
        shown = [f"{each} ({health} health)" for each, health in zip(others, healths, strict=False)]
        names = some(shown, len(others)) or "nobody else"
        return f"You are in {self._world.place(me) or 'the arena'}. Here: {names}."

    def move(self, who: Character, typed: str, notice_id: str = "") -> None:
        """Move a character and fire the leave and enter triggers.

        With a `notice_id`, the character is told where they are before any trigger speaks.
        """
        place = " ".join(typed.casefold().split())
        place = "" if place in ("arena", "the arena") else place
        with self._world.transaction():
            if self._world.place(who) == place:
                return
            left = [each for each in self._world.near(who) if each != who]
            self._world.move(who, place)
            if notice_id:
                self._world.post([Message(notice_id, "private", self.look(who), None, who, "")])
            for each in left:
                self._runtime.triggers.fire(each, "leave", target=who)
            # A script on `leave` may have sent them elsewhere.
            if self._world.place(who) == place:
                self._runtime.triggers.fire_near(who, "enter")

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
                self.move(who, event.landmark, event.id)

    def say(self, me: Character, text: str) -> None:
        with self._world.transaction():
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
        if found[1:]:
            raise InputError(f"Which one? {some([each.name for each in found], len(found))}.")
        runs = self._runtime.triggers.fire(found[0], "touch", target=me)
        return None if runs else "Nothing happens."
