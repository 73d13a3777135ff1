"""A character's keys: text under names that ignore case."""

import json
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from gsruntime.values.kinds import Character
from gsruntime.world.reserved import shape_of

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
    """How a host's value reads in a key. A list or dict is JSON, as gsToJson would store it."""
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return str(value)


def entry_size(key: str, value: str | None) -> int:
    """What a key counts towards the sheet_size limit. Even an empty one takes room."""
    return 0 if value is None else 32 + len(key) + len(value)


def flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Nested tables as dotted keys. A reserved key that holds a table stays whole."""
    for key, value in table.items():
        if isinstance(value, Mapping) and shape_of(prefix + key) is not dict:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


class Keys(Mapping[str, str]):
    """Immutable. A key keeps its first spelling, and a value of None is no key."""

    __slots__ = ("_size", "folded")

    def __init__(self, *layers: Mapping[str, object]) -> None:
        self.folded: dict[str, tuple[str, str]] = {}
        self._size = 0
        for layer in layers:
            if type(layer) is Keys and not self.folded:
                self.folded = layer.folded.copy()
                continue
            for key, value in layer.items():
                folded = key.casefold()
                if value is None:
                    self.folded.pop(folded, None)
                else:
                    text = value if type(value) is str else key_text(value)
                    self.folded[folded] = self.folded.get(folded, (key,))[0], text

    @property
    def size(self) -> int:
        self._size = self._size or sum(entry_size(key, x) for key, (_, x) in self.folded.items())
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
