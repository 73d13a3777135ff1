"""Fires triggers from Evennia's hooks, and ends those of an object that is deleted."""

from functools import partial
from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver
from evennia.objects.models import ObjectDB
from evennia.objects.objects import DefaultCharacter
from evennia.utils import logger

from gsruntime import GSError, Run
from gsruntime.adapters.evennia import after_commit, store
from gsruntime.adapters.evennia.game import get_runtime
from gsruntime.adapters.evennia.host import character_of


def fire(owner: Any, event: str, target: Any, data: object = None) -> list[Run]:
    runtime, who = get_runtime(), character_of(target)
    runs = runtime.triggers.fire(character_of(owner), event, target=who, data=data)
    for run in runs:
        runtime.played(run, character_of(owner), who)
    return runs


def _fire_in(room: Any, event: str, actor: Any, data: object = None) -> None:
    """For the room and all that is in it. Nothing here may stop a move or a word."""
    things = {str(each.id): each for each in (room, *room.contents) if each != actor}
    for owner in store.having_triggers(things):
        try:
            # An earlier trigger's builtin may have deleted either.
            if things[owner].pk and actor.pk:
                fire(things[owner], event, actor, data)
        except GSError as error:
            logger.log_err(f"The GS event {event} was not fired: {error}")


class GSHooks:
    """Fires enter, leave and say. Make it a base of the game's `ObjectParent`."""

    def at_object_leave(self: Any, moved_obj: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(moved_obj, DefaultCharacter):
            after_commit.call(partial(_fire_in, self, "leave", moved_obj))
        return super().at_object_leave(moved_obj, *args, **kwargs)  # type: ignore[misc]

    def move_to(self: Any, *args: Any, **kwargs: Any) -> Any:
        # Not at_object_receive, after which the room's description would follow the trap.
        source = self.location
        moved = super().move_to(*args, **kwargs)  # type: ignore[misc]
        arrived = moved and self.location not in (None, source)
        if arrived and kwargs.get("move_hooks", True) and isinstance(self, DefaultCharacter):
            after_commit.call(partial(_fire_in, self.location, "enter", self))
        return moved

    def at_say(self: Any, message: str, *args: Any, **kwargs: Any) -> Any:
        result = super().at_say(message, *args, **kwargs)  # type: ignore[misc]
        if self.location and not kwargs.get("whisper"):
            _fire_in(self.location, "say", self, str(message))
        return result


@receiver(post_delete)
def _end_its_scripts(instance: Any, **_: object) -> None:
    if not isinstance(instance, ObjectDB):
        return
    gone = character_of(instance)
    try:
        runtime = get_runtime()
        runtime.triggers.detach(gone)
        for run in dict.fromkeys(each.run for each in runtime.waiting(gone)):
            runtime.cancel(run)
        store.remove_owner(gone.id)
    except GSError as error:
        logger.log_err(f"The GS scripts of the deleted #{gone.id} could not be ended: {error}")
