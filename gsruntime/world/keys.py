"""A character's keys, the keys that the runtime reserves, and the rules for names.

A key is text stored under a name that ignores case, such as `Health.Health`. A *folded* key is its
name after `str.casefold`. A character's keys together are called its *sheet*.

Keys that start with `gs.` are reserved. They hold effects, groups, sets, inventories, coins and
experience as JSON. Scripts change them only through builtins, so each keeps its expected shape. A
host may write them directly.
"""

import json
from collections.abc import Iterator, Mapping
from itertools import chain
from operator import itemgetter
from typing import Any, TypeAlias

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import MAX_INTEGER, Character
from gsruntime.values.text import did_you_mean, listed, loosely, printable, quoted, unquote_hint

PREFIX = "gs."
EFFECTS, GROUPS, PERMISSIONS = "gs.effects", "gs.groups", "gs.permissions"
ZONE, ABILITY_POINTS = "gs.zone", "gs.abilitypoints"
# Only attaching and detaching a trigger may write this key, since they also manage its timers.
TRIGGERS = "gs.triggers"
# It is "true" for a character of a `World` that nobody plays.
NPC = "gs.npc"
# No character has these keys. They name changes of place in the log, and in a confinement's rules.
PLACE, SPAWNED, DESTROYED = "gs.place", "gs.spawned", "gs.destroyed"
# Each of these prefixes is followed by a name from the catalogue, as in `gs.inventories.Bag`.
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
    """The type of value that a reserved key holds, or None for any other key."""
    *kind, name = key.casefold().split(".", 2)
    return SHAPES.get(".".join([*kind, "" if len(kind) == 2 and name else name]))


def _is_whole(value: object) -> bool:
    return type(value) is int and -MAX_INTEGER - 1 <= value <= MAX_INTEGER


def parsed(text: str, shape: type) -> Any:
    """Parse a reserved key's text. Return None if it is not a value of this shape."""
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
    """Raise InputError if a reserved key is unknown or malformed.

    Return the catalogue entries that the keys refer to, each as (location, table, name).
    """
    named = []
    for key in keys:
        if not key.casefold().startswith(PREFIX) or (shape := shape_of(key)) is str:
            continue
        where = f"{key} of {owner}"
        if key.casefold() == TRIGGERS:
            raise InputError(f"{where} cannot be set. Attach or detach a trigger.")
        if key.casefold() == NPC:
            if keys[key] not in ("true", "false") or owner == "defaults":
                raise InputError(f"{where} must be true or false, in a character's own keys.")
            continue
        if shape is None:
            known = [*SHAPES, NPC]
            hint = did_you_mean(key, known) or f"They are {listed(known, 'and')}."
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


LONGEST_NAME = 100


def is_name(name: str) -> bool:
    is_line = len(name) <= LONGEST_NAME and printable(name) == name and "\n" not in name
    return is_line and bool(loosely(name))


def check_name(name: str) -> None:
    if not is_name(name):
        rule = f"1 to {LONGEST_NAME} printable characters on one line"
        raise InputError(f"{quoted(printable(name))} cannot be a name: it needs {rule}.")


def check_place(place: str) -> None:
    if place:
        check_name(place)


Changes: TypeAlias = Mapping[Character, Mapping[str, str | None]]

# GPHUD's own defaults, which the Roller and Health commands read.
BUILT_IN_DEFAULTS = {
    "Health.Health": "10",
    "Health.initialHealth": "10",
    "Health.allowNegative": "false",
    "Health.allowReset": "false",
    "Health.allowSelfSet": "false",
    "Roller.defaultCount": "1",
    "Roller.defaultSides": "100",
}


def key_text(value: object) -> str:
    """Convert a host's value to a key's text. A list or dict becomes JSON, as in gsToJson."""
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return str(value)


# What a key counts towards the `sheet_size` limit, besides the length of its name and its value.
ENTRY_SIZE = 32


def flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Turn nested tables into dotted keys. A reserved key that holds a table stays whole."""
    for key, value in table.items():
        if isinstance(value, Mapping) and shape_of(prefix + key) is not dict:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


class Keys(Mapping[str, str]):
    """An immutable mapping that ignores case, built from layers in which later ones win.

    A key keeps its first spelling. A value of None removes the key.
    """

    __slots__ = ("_size", "folded")

    def __init__(self, *layers: Mapping[str, object]) -> None:
        self.folded: dict[str, tuple[str, str]] = {}
        self._size = 0
        for layer in layers:
            if type(layer) is Keys and not self.folded:
                self.folded = layer.folded.copy()
            else:
                self._add(layer)

    def _add(self, layer: Mapping[str, object]) -> None:
        held = self.folded
        for key, value in layer.items():
            folded = key.casefold()
            if value is None:
                held.pop(folded, None)
            else:
                text = value if type(value) is str else key_text(value)
                held[folded] = held[folded][0] if folded in held else key, text

    def changed(self, changes: Mapping[str, object]) -> "Keys":
        """The same as `Keys(self, changes)`, but quicker."""
        keys = object.__new__(Keys)
        keys.folded, keys._size = self.folded.copy(), 0
        keys._add(changes)
        return keys

    @property
    def size(self) -> int:
        if not self._size:
            texts = chain(self.folded, map(itemgetter(1), self.folded.values()))
            self._size = sum(map(len, texts)) + ENTRY_SIZE * len(self.folded)
        return self._size

    def value(self, folded: str) -> str | None:
        entry = self.folded.get(folded)
        return entry[1] if entry else None

    def __getitem__(self, key: str) -> str:
        return self.folded[key.casefold()][1]

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self.folded.values())

    def __len__(self) -> int:
        return len(self.folded)

    def __repr__(self) -> str:
        return repr(dict(self))
