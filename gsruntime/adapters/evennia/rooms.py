"""Evennia's rooms and exits as the places and directions that scripts see.

A place is a room's name in small letters, so a script can say "vault" as it does in any other
world. Where several rooms share a name, the oldest keeps it, and the others are known as "#12".
"""

import re
from typing import Any

from evennia.objects.models import ObjectDB
from evennia.objects.objects import DefaultRoom

from gsruntime.adapters.evennia.ids import by_number

_LONGEST_NAME = 255


def with_name(name: str, **conditions: object) -> Any:
    """The objects that have this name in any case, oldest first."""
    # SQLite's own comparison ignores case only in ASCII.
    test = (
        {"db_key__iexact": name} if name.isascii() else {"db_key__iregex": f"^{re.escape(name)}$"}
    )
    return ObjectDB.objects.filter(**test, **conditions).order_by("id")


def room_named(place: str) -> Any:
    """The room that has this number, name or alias, or None."""
    if not (place and place.isprintable() and len(place) <= _LONGEST_NAME):
        return None
    if place.startswith("#"):
        return _first_room([by_number(place[1:])])
    return _first_room(with_name(place, db_location=None)) or _first_room(
        ObjectDB.objects.get_by_alias(place.lower()).order_by("id")
    )


def _first_room(things: Any) -> Any:
    return next((each for each in things if isinstance(each, DefaultRoom)), None)


def room_of(thing: Any) -> Any:
    """A room is its own, and a thing that is carried has its bearer's. None if it is nowhere."""
    while thing and not isinstance(thing, DefaultRoom):
        thing = thing.location
    return thing


def place_of(thing: Any) -> str:
    if not (room := room_of(thing)):
        return ""
    name: str = room.key.lower()
    return name if room_named(name) == room else f"#{room.id}"


def exits_of(room: Any) -> dict[str, Any]:
    """The exits that lead to rooms, by direction. The oldest keeps a name that two share."""
    found: dict[str, Any] = {}
    for each in sorted(room.exits, key=lambda each: each.id) if room else ():
        if isinstance(each.destination, DefaultRoom):
            found.setdefault(each.key.lower(), each)
    return found
