"""The world as one slice sees it.

Writes are held here until the commit, and the slice's own reads see them. Every read from the host
is noted, so that the commit can check that nobody has changed it in the meantime.
"""

from collections.abc import Callable, Mapping, Sequence

from gsruntime.values.kinds import Character
from gsruntime.values.limits import Limits
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import Keys, entry_size

# A character's id and a folded key.
Place = tuple[str, str]


class WorldView:
    def __init__(
        self, adapter: HostAdapter, caller: Character, limits: Limits, script: str = ""
    ) -> None:
        self.adapter, self.caller, self.limits, self.script = adapter, caller, limits, script
        self.writes: dict[Place, tuple[Character, str, str | None]] = {}
        # The host's keys for each character, and which of them this slice depends on.
        self._sheets: dict[str, tuple[Character, Keys, set[str]]] = {}
        self._defaults: Keys | None = None
        self._steady: dict[tuple[object, ...], tuple[Callable[..., object], object]] = {}
        # Whether anything was read, such as the clock, that may differ if it is read again.
        self.has_unsteady_reads = False
        self.growth: dict[str, int] = {}
        # The keys that each written character had before the commit, by id. `changes` fills it.
        self.before: dict[str, Keys] = {}

    def _sheet(self, character: Character) -> tuple[Character, Keys, set[str]]:
        return self._sheets.setdefault(
            character.id, (character, self.adapter.keys(character), set())
        )

    def current(self, character: Character, folded: str) -> str | None:
        if self.writes and (write := self.writes.get((character.id, folded))):
            return write[2]
        _, keys, read = self._sheets.get(character.id) or self._sheet(character)
        read.add(folded)
        entry = keys.folded.get(folded)
        return entry[1] if entry else None

    def current_default(self, folded: str) -> str | None:
        if self._defaults is None:
            self._defaults = self.adapter.defaults()
        return self._defaults.value(folded)

    def has_any(self, character: Character, keys: tuple[str, ...]) -> bool:
        """Whether the character has any of these folded keys, counting defaults and writes."""
        _, own, read = self._sheets.get(character.id) or self._sheet(character)
        read.update(keys)
        if self._defaults is None:
            self._defaults = self.adapter.defaults()
        held, defaults, writes = own.folded, self._defaults.folded, self.writes
        for key in keys:
            if key in held or key in defaults or (writes and (character.id, key) in writes):
                return True
        return False

    def write(self, character: Character, key: str, folded: str, value: str | None) -> int:
        """Hold a write. Return the new size of the character's keys if they grew, or else 0."""
        owner = character.id
        _, keys, _ = self._sheets.get(owner) or self._sheet(character)
        earlier = self.writes.get((owner, folded))
        self.writes[owner, folded] = character, earlier[1] if earlier else key, value
        old = earlier[2] if earlier else keys.value(folded)
        more = entry_size(folded, value) - entry_size(folded, old)
        growth = self.growth[owner] = self.growth.get(owner, 0) + more
        return keys.size + growth if more > 0 else 0

    def suppose(self, keys: Mapping[Character, Mapping[str, object]]) -> None:
        """Pretend that these keys were written. Odds use this, and never commit the view."""
        for character, sheet in keys.items():
            for key, value in Keys(sheet).items():
                self.write(character, key, key.casefold(), value)

    def look(
        self, name: str, read: Callable[..., object], arguments: Sequence[object], steady: bool
    ) -> object:
        """Call `read` on the host. A `steady` result is cached, and checked again at the commit."""
        if not steady:
            self.has_unsteady_reads = True
            return read(*arguments)
        if (seen := self._steady.get(key := (name, *arguments))) is None:
            seen = self._steady[key] = read, read(*arguments)
        return seen[1]

    def seen(self) -> list[object]:
        """The characters whose keys were used, and the results of the steady reads."""
        return [x[0] for x in self._sheets.values()] + [x[1] for x in self._steady.values()]

    def look_afresh(self) -> None:
        self._steady.clear()

    def still_holds(self) -> bool:
        """Whether all that was read is unchanged. Call it in the host's transaction."""
        for character, keys, read in self._sheets.values():
            if read and (now := self.adapter.keys(character)) is not keys:
                if any(now.value(folded) != keys.value(folded) for folded in read):
                    return False
        steady = self._steady
        return not steady or all(read(*key[1:]) == value for key, (read, value) in steady.items())

    def changes(self) -> dict[Character, dict[str, str | None]]:
        """The writes, with each key spelled as the host already has it."""
        changes: dict[Character, dict[str, str | None]] = {}
        spellings = self.before = {}
        for (owner, folded), (character, key, value) in self.writes.items():
            if owner not in spellings:
                spellings[owner] = self.adapter.keys(character)
            known = spellings[owner].folded.get(folded) or self.adapter.defaults().folded.get(
                folded
            )
            changes.setdefault(character, {})[known[0] if known else key] = value
        return changes
