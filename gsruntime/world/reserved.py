"""The keys that hold a character's effects, groups, sets, inventories, coins and experience.

Only the builtins for those write them, so their text keeps its shape. A host may write them too.
"""

import json
from typing import Any

from gsruntime.values.kinds import MAX_INTEGER

PREFIX = "gs."
EFFECTS, GROUPS, PERMISSIONS = "gs.effects", "gs.groups", "gs.permissions"
ZONE, ABILITY_POINTS = "gs.zone", "gs.abilitypoints"
# A name from the catalogue follows each of these.
SET, INVENTORY, CURRENCY, POOL = "gs.sets.", "gs.inventories.", "gs.currencies.", "gs.pools."

SHAPES: dict[str, type] = {
    **dict.fromkeys((EFFECTS, SET, INVENTORY), dict),
    **dict.fromkeys((GROUPS, PERMISSIONS), list),
    **dict.fromkeys((ABILITY_POINTS, CURRENCY, POOL), int),
    ZONE: str,
}
SHAPE_NAMES = {dict: "a table of whole numbers", list: "a list of names", int: "a whole number"}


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
