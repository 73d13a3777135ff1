"""The world as one path of a script sees it: the real one, under the keys that the path wrote."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from gsruntime.odds import costs
from gsruntime.values.containers import snapshot
from gsruntime.values.kinds import Character, Value, size_of
from gsruntime.values.limits import Limits, Meter
from gsruntime.values.plain import from_python
from gsruntime.world.host import HostAdapter

# The writes on one path: a set of ((character id, folded key), value).
Overlay: TypeAlias = frozenset[tuple[tuple[str, str], str | None]]
UNCHANGED: Overlay = frozenset()
# The overlay holds the seconds that a path has waited under this key, which is no character's.
_WAITED = ("", "")
# Under this one it holds the number of calls that a confined path has made of trusted code.
TRUSTED_CALLS = ("", "trusted calls")


class Reader(Protocol):
    """The world as it is now."""

    limits: Limits
    adapter: HostAdapter
    caller: Character
    script: str

    def current(self, character: Character, folded: str) -> str | None: ...

    def current_default(self, folded: str) -> str | None: ...

    def has_any(self, character: Character, keys: tuple[str, ...]) -> bool: ...

    def look(
        self, name: str, read: Callable[..., object], arguments: Sequence[object], steady: bool
    ) -> object: ...


class WorldView:
    """`overlay` is set before each builtin is called, from the state that calls it."""

    def __init__(self, reader: Reader, meter: Meter) -> None:
        self.reader, self.meter, self.overlay = reader, meter, UNCHANGED
        self._observed: dict[tuple[object, ...], Value] = {}

    def written(self, key: tuple[str, str], otherwise: str | None) -> str | None:
        self.meter.pay_items(len(self.overlay))
        return next((value for each, value in self.overlay if each == key), otherwise)

    def write(self, key: tuple[str, str], value: str | None, unwritten: str | None) -> None:
        """A key that is back at its old value leaves the overlay, so that states merge."""
        self.meter.pay(costs.WORLD_ACCESS + len(self.overlay))
        others = [entry for entry in self.overlay if entry[0] != key]
        self.overlay = frozenset(others if value == unwritten else [*others, (key, value)])

    def waited(self) -> int:
        return int(self.written(_WAITED, None) or 0)

    def wait(self, seconds: int) -> None:
        self.write(_WAITED, str(self.waited() + seconds), "0")

    def observe(
        self, name: str, read: Callable[..., object], arguments: Sequence[object], steady: bool
    ) -> Value:
        """The host is asked once, so every path sees the same world and starts at the same time."""
        meter = self.meter
        meter.pay(costs.WORLD_ACCESS)
        if (key := (name, *map(self._kept, arguments))) not in self._observed:
            meter.pay(costs.HOST_CALL)
            found = self.reader.look(name, read, arguments, steady)
            self._observed[key] = from_python(meter, found)
        meter.pay_items(size_of(self._observed[key]))
        return self._observed[key]

    def _kept(self, part: object) -> object:
        return tuple(map(self._kept, part)) if type(part) is tuple else snapshot(self.meter, part)
