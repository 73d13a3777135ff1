"""A world's exits and templates, which are stored as sheets of keys.

Each place and each template has a sheet of its own, so that a script reads only those that it uses,
however large the world is. Two more sheets list the names, for exports and for hints in errors.
"""

import json
from collections.abc import Mapping

from gsruntime.values.errors import InputError
from gsruntime.values.text import did_you_mean, loosely, quoted
from gsruntime.world.keys import Keys, check_place, is_name
from gsruntime.world.messages import dumps
from gsruntime.world.storage.records import Records

_EXITS, _PLACES = "@exits:", "@places"
_TEMPLATE, _TEMPLATES = "@template:", "@templates"


def _names(records: Records, sheet: str) -> list[str]:
    return list(json.loads(records.keys(sheet).get("names", "[]")))


def _update(records: Records, owner: str, keys: Mapping[str, str]) -> None:
    if dict(records.keys(owner)) != keys:
        records.write(owner, keys)


def places(records: Records) -> list[str]:
    return _names(records, _PLACES)


def exits(records: Records, place: str) -> dict[str, str] | None:
    """The exits of a place, or None if there is no such place."""
    if place and not is_name(place):
        return None
    if text := records.keys(_EXITS + place).get("exits"):
        return dict(json.loads(text))
    # The default place has a sheet in every world that has exits. In others, any name is a place.
    return None if records.keys(_EXITS) else {}


def check_exists(records: Records, place: str) -> None:
    check_place(place)
    if exits(records, place) is None:
        hint = did_you_mean(place, places(records)) or ""
        raise InputError(f"There is no place named {quoted(place)}. {hint}".rstrip())


def set_exits(records: Records, by_place: Mapping[str, Mapping[str, str]]) -> None:
    """Replace the exits of these places."""
    if by_place:
        if not records.keys(_EXITS):
            # These are the world's first exits. The places that people are in must stay places.
            occupied = filter(None, map(records.place, records.everyone()))
            by_place = {**by_place, **{x: {} for x in occupied if x not in by_place}}
        for place, ways in {"": exits(records, "") or {}, **by_place}.items():
            _update(records, _EXITS + place, {"exits": dumps(ways)})
        names = dict.fromkeys([*places(records), *by_place])
        _update(records, _PLACES, {"names": dumps(list(names))})


def templates(records: Records) -> dict[str, Keys]:
    return dict(filter(None, (template(records, x) for x in _names(records, _TEMPLATES))))


def template(records: Records, name: str) -> tuple[str, Keys] | None:
    """A template's name as its file spells it, and its keys, which include its triggers."""
    if is_name(name) and (sheet := records.keys(_TEMPLATE + loosely(name))):
        return sheet["name"], Keys(json.loads(sheet["keys"]))
    return None


def set_templates(records: Records, by_name: Mapping[str, Mapping[str, str]]) -> None:
    """Replace these templates. The characters that were spawned from them do not change."""
    if by_name:
        for name, keys in by_name.items():
            _update(records, _TEMPLATE + loosely(name), {"name": name, "keys": dumps(dict(keys))})
        names = {loosely(name): name for name in (*_names(records, _TEMPLATES), *by_name)}
        _update(records, _TEMPLATES, {"names": dumps(list(names.values()))})
