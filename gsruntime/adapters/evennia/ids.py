"""Converts between Evennia's objects and the runtime's handles.

A handle's id is usually the object's number. But a script uses what it spawns before Evennia has
numbered it, so a spawned object keeps the id that the runtime chose. Two rows link the id and the
number. They are not tags or Attributes, since a builder could copy those to another object.

Evennia cannot take back the deletion of an object. So a slice's transaction only takes the object
off the map and marks it as destroyed, and it is deleted after the commit.
"""

import re
from typing import Any

from evennia.objects.models import ObjectDB

from gsruntime import Character
from gsruntime.adapters.evennia import store

_ID, _NUMBER, _DESTROYED = "gs:id:", "gs:number:", "gs:destroyed:"


def by_number(number: str) -> Any:
    return ObjectDB.objects.get_id(int(number)) if re.fullmatch("[0-9]{1,9}", number) else None


def _id_of(thing: Any) -> str:
    if "_gs_id" not in (cache := vars(thing)):
        cache["_gs_id"] = store.read(f"{_ID}{thing.id}") or str(thing.id)
    return str(cache["_gs_id"])


def character_of(thing: Any) -> Character:
    """The handle of any Evennia object."""
    return Character(_id_of(thing), thing.key)


def object_of(character: Character) -> Any:
    """None if it was deleted."""
    thing = by_number(character.id)
    if not thing and character.id.isalnum():
        thing = by_number(store.read(_NUMBER + character.id) or "")
    return None if not thing or is_destroyed(thing) else thing


def give_id(thing: Any, id: str) -> None:
    store.write(f"{_ID}{thing.id}", id)
    store.write(_NUMBER + id, str(thing.id))
    vars(thing)["_gs_id"] = id


def is_spawned(thing: Any) -> bool:
    return _id_of(thing) != str(thing.id)


def mark_destroyed(thing: Any) -> None:
    store.write(f"{_DESTROYED}{thing.id}", str(thing.id))


def is_destroyed(thing: Any) -> bool:
    return thing.location is None and bool(store.read(f"{_DESTROYED}{thing.id}"))


def destroyed() -> list[Any]:
    """The objects that are marked as destroyed, and not yet deleted."""
    names = store.rows(_DESTROYED).values_list("db_key", flat=True)
    return [thing for name in names if (thing := by_number(name.removeprefix(_DESTROYED)))]


def forget(thing: Any) -> None:
    """Remove the rows of an object that was deleted."""
    names = f"{_ID}{thing.id}", _NUMBER + _id_of(thing), f"{_DESTROYED}{thing.id}"
    store.rows("gs:", db_key__in=names).delete()
