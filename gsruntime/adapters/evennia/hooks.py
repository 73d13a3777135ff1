"""`GSHooks`, which turns Evennia's own hooks into events, and lets `before` triggers refuse."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from evennia.objects.objects import DefaultCharacter
from evennia.utils import logger

from gsruntime import GSError
from gsruntime.adapters.evennia import store
from gsruntime.adapters.evennia.game import fire, get_runtime
from gsruntime.adapters.evennia.host import send
from gsruntime.adapters.evennia.ids import character_of
from gsruntime.adapters.evennia.rooms import place_of
from gsruntime.adapters.evennia.transactions import call_after_commit

# The attribute that marks a character whose last move was refused by a trigger.
_WAS_REFUSED = "_gs_was_refused"


def _with_triggers(things: Sequence[Any], actor: Any) -> list[Any]:
    by_id = {character_of(each).id: each for each in things if each.pk and each != actor}
    return [by_id[each] for each in store.having_triggers(by_id)]


def _all_in(room: Any) -> list[Any]:
    return [room, *room.contents] if room else []


def _fire(things: Sequence[Any], event: str, actor: Any, **details: Any) -> None:
    """Errors are only logged, since the action has happened."""
    for owner in _with_triggers(things, actor):
        try:
            # An earlier trigger may have deleted either.
            if owner.pk and actor.pk:
                fire(owner, event, actor, **details)
        except GSError as error:
            logger.log_err(f"The GS event {event} was not fired: {error}")


def _allows(things: Sequence[Any], event: str, actor: Any, **details: Any) -> bool:
    """Ask the `before` triggers. The runtime tells the actor of a refusal."""
    if not (owners := [*map(character_of, _with_triggers(things, actor))]):
        return True
    me, source = character_of(actor), actor.location
    try:
        runtime = get_runtime()
        if event == "give":
            verdict = runtime.triggers.before(owners[0], event, target=me, **details)
        else:
            verdict = runtime.triggers.before_all(owners, event, target=me, **details)
    except GSError as error:
        logger.log_err(f"The GS triggers before {event} were not asked: {error}")
        send(actor, "You cannot do that now. The staff can see why.")
        return False
    for run in verdict.runs:
        runtime.played(run, me)
    # A trigger that allows the action may still have moved or destroyed the actor.
    return verdict.refused is None and bool(actor.pk) and actor.location == source


def _journey(source: Any, destination: Any, how: dict[str, Any]) -> dict[str, str]:
    direction = way.key.lower() if (way := how.get("exit_obj")) else ""
    return {"from": place_of(source), "to": place_of(destination), "direction": direction}


def _gift(thing: Any) -> dict[str, Any]:
    return {"data": thing.key, "fields": {"item": thing.key, "count": "1"}}


def _is_games_move(mover: Any, how: dict[str, Any]) -> bool:
    """The runtime asks and fires the triggers of a gsMove itself."""
    return isinstance(mover, DefaultCharacter) and not how.get("by_script")


class GSHooks:
    """Fires enter, leave, say and give. Make it a base of the game's `ObjectParent`."""

    def at_pre_move(self: Any, destination: Any, *args: Any, **kwargs: Any) -> Any:
        if not super().at_pre_move(destination, *args, **kwargs):  # type: ignore[misc]
            return False
        is_teleport = "teleport" in (*args, kwargs.get("move_type"))
        if is_teleport or not _is_games_move(self, kwargs):
            return True
        fields = _journey(self.location, destination, kwargs)
        allowed = _allows(_all_in(self.location), "leave", self, fields=fields) and _allows(
            _all_in(destination), "enter", self, fields=fields
        )
        if not allowed and kwargs.get("exit_obj"):
            self.nattributes.add(_WAS_REFUSED, kwargs["exit_obj"])
        return allowed

    def at_failed_traverse(self: Any, mover: Any, *args: Any, **kwargs: Any) -> Any:
        was_told = mover.nattributes.get(_WAS_REFUSED) == self
        mover.nattributes.remove(_WAS_REFUSED)
        if not was_told:
            super().at_failed_traverse(mover, *args, **kwargs)  # type: ignore[misc]

    def at_object_leave(self: Any, mover: Any, destination: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_games_move(mover, kwargs):
            fields = _journey(self, destination, kwargs)
            call_after_commit(partial(_fire, _all_in(self), "leave", mover, fields=fields))
        return super().at_object_leave(mover, destination, *args, **kwargs)  # type: ignore[misc]

    def move_to(self: Any, *args: Any, **kwargs: Any) -> Any:
        # Not at_object_receive, after which the room's description would follow the trap.
        source = self.location
        moved = super().move_to(*args, **kwargs)  # type: ignore[misc]
        arrived = moved and self.location not in (None, source)
        if arrived and kwargs.get("move_hooks", True) and _is_games_move(self, kwargs):
            fields = _journey(source, self.location, kwargs)
            call_after_commit(partial(_fire, _all_in(self.location), "enter", self, fields=fields))
        return moved

    def at_pre_say(self: Any, message: str, *args: Any, **kwargs: Any) -> Any:
        said = super().at_pre_say(message, *args, **kwargs)  # type: ignore[misc]
        if not said or kwargs.get("whisper"):
            return said
        return said if _allows(_all_in(self.location), "say", self, data=str(said)) else None

    def at_say(self: Any, message: str, *args: Any, **kwargs: Any) -> Any:
        result = super().at_say(message, *args, **kwargs)  # type: ignore[misc]
        if not kwargs.get("whisper"):
            _fire(_all_in(self.location), "say", self, data=str(message))
        return result

    def at_pre_give(self: Any, giver: Any, getter: Any, **kwargs: Any) -> Any:
        allowed = super().at_pre_give(giver, getter, **kwargs)  # type: ignore[misc]
        return allowed and _allows([getter], "give", giver, **_gift(self))

    def at_give(self: Any, giver: Any, getter: Any, **kwargs: Any) -> Any:
        result = super().at_give(giver, getter, **kwargs)  # type: ignore[misc]
        _fire([getter], "give", giver, **_gift(self))
        return result
