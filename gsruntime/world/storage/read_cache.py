"""What this process has read of a database's sheets, characters and runs.

An entry may be stale. `Database.recall` first makes sure that it is not. A draft on PostgreSQL uses
it as it is, and has the commit check its version.
"""

from typing import Any, NamedTuple

# The kind of read, as `gs_version` names it, and its subject. An example is ("sheet", "7").
Key = tuple[str, str]

# The kinds that find characters, which change only under the world's exclusive lock.
SEARCHES = "id", "name", "near", "place", "in place"
_MOST_BYTES = 16 * 2**20
_ENTRY_BYTES = 200


class Read(NamedTuple):
    """`version` is None for what is absent, and outside a draft. `size` is roughly in bytes."""

    value: Any
    version: str | None
    size: int


class ReadCache:
    """Empties itself whenever `_MOST_BYTES` have been added. Threads may share it with no lock."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        # By world, and by whether they are searches.
        self._reads: dict[tuple[str, bool], dict[Key, Read]] = {}
        self._size = 0

    def _beside(self, world: str, key: Key) -> dict[Key, Read]:
        return self._reads.setdefault((world, key[0] in SEARCHES), {})

    def get(self, world: str, key: Key) -> Read | None:
        reads = self._reads.get((world, key[0] in SEARCHES))
        return reads.get(key) if reads else None

    def put(self, world: str, key: Key, read: Read) -> None:
        if self._size > _MOST_BYTES:
            self.clear()
        self._size += read.size + len(key[1]) + _ENTRY_BYTES
        self._beside(world, key)[key] = read

    def forget(self, world: str, key: Key) -> None:
        self._beside(world, key).pop(key, None)

    def forget_searches(self, world: str) -> None:
        self._reads.pop((world, True), None)
