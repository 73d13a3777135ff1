"""The keys that hold a character's effects, groups, sets, inventories, coins and experience.

Only the builtins for those write them, so their text keeps its shape. A host may write them too.
"""

import json
from collections.abc import Mapping
from typing import Any

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import MAX_INTEGER
from gsruntime.values.text import did_you_mean, listed, unquote_hint

PREFIX = "gs."
EFFECTS, GROUPS, PERMISSIONS = "gs.effects", "gs.groups", "gs.permissions"
ZONE, ABILITY_POINTS = "gs.zone", "gs.abilitypoints"
# Written only by attaching and detaching, which also keep its timers.
TRIGGERS = "gs.triggers"
# A name from the catalogue follows each of these.
SET, INVENTORY, CURRENCY, POOL = "gs.sets.", "gs.inventories.", "gs.currencies.", "gs.pools."

SHAPES: dict[str, type] = {
    **dict.fromkeys((EFFECTS, SET, INVENTORY), dict),
    **dict.fromkeys((GROUPS, PERMISSIONS), list),
    **dict.fromkeys((ABILITY_POINTS, CURRENCY, POOL), int),
    ZONE: str,
}
SHAPE_NAMES = {
    dict: "a table of whole numbers",
    list: 'a list of names, as in ["Wolves"]',
    int: "a whole number",
}


def shape_of(key: str) -> type | None:
    """None if this is no reserved key that the runtime knows."""
    *kind, name = key.casefold().split(".", 2)
    return SHAPES.get(".".join([*kind, "" if len(kind) == 2 and name else name]))


def _is_whole(value: object) -> bool:
    return type(value) is int and -MAX_INTEGER - 1 <= value <= MAX_INTEGER


def parsed(text: str, shape: type) -> Any:
    """None if the text has another shape."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if type(value) is dict is shape:
        return value if all(map(_is_whole, value.values())) else None
    if type(value) is list is shape:
        return value if all(type(name) is str for name in value) else None
    return value if shape is int and _is_whole(value) else None


def check_reserved(keys: Mapping[str, str], owner: str) -> list[tuple[str, str, str]]:
    """Raises InputError for a wrong one. Gives where each names an entry, its table and name."""
    named = []
    for key in keys:
        if not key.casefold().startswith(PREFIX) or (shape := shape_of(key)) is str:
            continue
        where = f"{key} of {owner}"
        if key.casefold() == TRIGGERS:
            raise InputError(f"{where} cannot be set. Attach or detach a trigger.")
        if shape is None:
            hint = did_you_mean(key, SHAPES) or f"They are {listed(SHAPES, 'and')}."
            raise InputError(f"{where} is not one of the runtime's keys. {hint}")
        if (value := parsed(keys[key], shape)) is None:
            hint = unquote_hint(*keys[key].split('"')[1::2]) if shape is dict else ""
            raise InputError(f"{where} must be {SHAPE_NAMES[shape]}.{hint}")
        if shape is dict and len(set(map(str.casefold, value))) < len(value):
            raise InputError(f"{where} has a name twice; names ignore case.")
        table, _, name = key[len(PREFIX) :].partition(".")
        table = table.casefold()
        named += [
            (where, table, x) for x in (value if table in ("effects", "groups") else [name]) if x
        ]
        if table == "inventories":
            if min(value.values(), default=0) < 0:
                raise InputError(f"{where} cannot hold fewer than none of an item.")
            named += [(where, "items", item) for item in value]
    return named
