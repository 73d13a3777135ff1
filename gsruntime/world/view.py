"""The world as one slice sees it.

Writes are held here until the commit, and the slice's own reads see them. Every read from the host
is noted, so that the commit can check that nobody has changed it in the meantime.

Moves, spawns and destructions are held among the writes, so they are dropped along with them.
"""

from collections.abc import Callable, Mapping, Sequence

from gsruntime.values.kinds import Character
from gsruntime.values.limits import Limits
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import Keys, entry_size
from gsruntime.world.layout import Layout, destroyed

# A character's id and a folded key.
Place = tuple[str, str]


# The write that holds a character's new place, or None if it is destroyed. It is in capitals, so no
# folded key equals it.
MOVED = "PLACE"
_NO_KEYS = Keys()


class WorldView:
    # Whether there is or was a move among the writes. Most slices have none, and skip some work.
    has_moves = False
    # Whether it is an error to use a character that the host no longer has.
    checks_presence = False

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
        # The template of each character that the slice has spawned, by id, even if that is undone.
        self.templates: dict[str, str] = {}
        # Speech, as a message's id and its speaker, and who heard each if someone moved afterwards.
        self.spoken: list[tuple[str, Character]] = []
        self.audiences: dict[str, list[Character]] = {}

    def _sheet(self, character: Character) -> tuple[Character, Keys, set[str]]:
        keys = self.adapter.keys(character)
        if self._is_gone(character, keys):
            raise destroyed(character)
        return self._sheets.setdefault(character.id, (character, keys, set()))

    def _is_gone(self, character: Character, keys: Keys) -> bool:
        """One who has keys is still in the game, which saves asking the host."""
        return not keys.folded and self.checks_presence and not self.adapter.has(character)

    def check_present(self, character: Character) -> None:
        move = self.writes.get((character.id, MOVED))
        if move[2] is None if move else character.id in self.templates:
            raise destroyed(character)
        if character.id not in self._sheets:
            self._sheet(character)

    def layout(self, *, steady: bool = True) -> Layout:
        """Who is where. If `steady`, what is read through it is checked again at the commit."""
        writes = self.writes.items() if self.has_moves else ()
        moved = {who: place for (_, key), (who, _, place) in writes if key == MOVED}
        spawned = dict.fromkeys(x for x in moved if x.id in self.templates)
        if steady:
            return Layout(self.adapter, moved, spawned, self.look)
        return Layout(self.adapter, moved, spawned)

    def relocate(self, character: Character, place: str | None) -> int:
        """Hold a move, or a destruction. Return how many listeners had to be noted first."""
        layout, heard = self.layout(steady=False), dict[Character, list[Character]]()
        for message_id, speaker in self.spoken:
            if speaker not in heard:
                is_gone = speaker.id in self.templates and speaker not in layout.moved
                heard[speaker] = [] if is_gone else [speaker, *layout.near(speaker)]
            self.audiences[message_id] = heard[speaker]
        self.spoken.clear()
        self.writes[character.id, MOVED], self.has_moves = (character, MOVED, place), True
        return sum(map(len, heard.values()))

    def spawn(self, character: Character, template: str, keys: Keys, place: str) -> None:
        self.relocate(character, place)
        self.templates[character.id] = template
        self._sheets[character.id] = character, _NO_KEYS, set()
        for folded, (key, value) in keys.folded.items():
            self.write(character, key, folded, value)

    def key_writes(self) -> Mapping[Place, tuple[Character, str, str | None]]:
        """The writes of keys, for the characters who are not destroyed."""
        if not self.has_moves:
            return self.writes
        gone = {who.id for who, place in self.layout().moved.items() if place is None}
        return {at: x for at, x in self.writes.items() if at[1] != MOVED and at[0] not in gone}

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
            is_used = read or (self.checks_presence and character.id in self.growth)
            if is_used and character.id not in self.templates:
                if self._is_gone(character, now := self.adapter.keys(character)):
                    return False
                if now is not keys and any(now.value(x) != keys.value(x) for x in read):
                    return False
        steady = self._steady
        return not steady or all(read(*key[1:]) == value for key, (read, value) in steady.items())

    def changes(self) -> dict[Character, dict[str, str | None]]:
        """The writes, with each key spelled as the host already has it."""
        changes: dict[Character, dict[str, str | None]] = {}
        spellings = self.before = {}
        for (owner, folded), (character, key, value) in self.key_writes().items():
            if owner not in spellings:
                is_new = owner in self.templates
                spellings[owner] = _NO_KEYS if is_new else self.adapter.keys(character)
            known = spellings[owner].folded.get(folded) or self.adapter.defaults().folded.get(
                folded
            )
            changes.setdefault(character, {})[known[0] if known else key] = value
        return changes
