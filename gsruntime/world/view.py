"""The world as one slice sees it.

Writes are held here until the commit, and the slice's own reads see them. Every read from the host
is noted, so that the commit can check that nobody has changed it in the meantime.

Moves, spawns and destructions are held among the writes, so they are dropped along with them.
"""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType

from gsruntime.values.kinds import Character
from gsruntime.values.limits import Limits
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import EFFECTS, ENTRY_SIZE, GROUPS, TRIGGERS, Keys
from gsruntime.world.layout import Layout, destroyed

# A character's id and a folded key.
Place = tuple[str, str]
# A character, the keys that the host gave for it, and those of them that the slice depends on.
Sheet = tuple[Character, Keys, set[str]]


# The write that holds a character's new place, or None if it is destroyed. It is in capitals, so no
# folded key equals it.
MOVED = "PLACE"
_NO_KEYS = Keys()
_NOTHING: Mapping[str, Keys] = MappingProxyType({})
BONUS_KEYS = EFFECTS, GROUPS


class WorldView:
    # Whether a write may set off a trigger or change an effect's timer. `changes` sets it.
    is_watched = False
    # Whether anything was read, such as the clock, that may differ if it is read again.
    has_unsteady_reads = False
    # The keys that each written character had before the commit, by id. `changes` sets it.
    before: Mapping[str, Keys] = _NOTHING
    # The keys that `still_holds` has read in the open transaction, by id.
    _checked: Mapping[str, Keys] = _NOTHING

    def __init__(
        self,
        adapter: HostAdapter,
        caller: Character,
        limits: Limits,
        script: str = "",
        checks_presence: bool = False,
    ) -> None:
        """With `checks_presence`, it is an error to use a character that the host no longer has."""
        self.adapter, self.caller, self.limits = adapter, caller, limits
        self.script, self.checks_presence = script, checks_presence
        # Whether there is or was a move among the writes. Without one, much work is skipped.
        self.has_moves = False
        # The ids of those who are known to have no key for effects or groups.
        self.without_bonuses: set[str] = set()
        self.writes: dict[Place, tuple[Character, str, str | None]] = {}
        self.sheets: dict[str, Sheet] = {}
        self._defaults: Keys | None = None
        self._steady: dict[tuple[object, ...], tuple[Callable[..., object], object]] = {}
        self.growth: dict[str, int] = {}
        # The template of each character that the slice has spawned, by id, even if that is undone.
        self.templates: dict[str, str] = {}
        # Speech, as a message's id and its speaker, and who heard each if someone moved afterwards.
        self.spoken: list[tuple[str, Character]] = []
        self.audiences: dict[str, list[Character]] = {}

    def sheet(self, character: Character) -> Sheet:
        """Read a character's keys from the host, and add them to `sheets`."""
        keys = self.adapter.keys(character)
        if not keys.folded and self._is_gone(character):
            raise destroyed(character)
        sheet: Sheet = character, keys, set()
        self.sheets[character.id] = sheet
        return sheet

    def _is_gone(self, character: Character) -> bool:
        """Call this only for one who has no keys. Anyone else is still in the game."""
        return self.checks_presence and not self.adapter.has(character)

    def check_present(self, character: Character) -> None:
        if self.has_moves:
            move = self.writes.get((character.id, MOVED))
            if move[2] is None if move else character.id in self.templates:
                raise destroyed(character)
        if character.id not in self.sheets:
            self.sheet(character)

    def layout(self, *, steady: bool = True) -> Layout:
        """Who is where. If `steady`, what is read through it is checked again at the commit."""
        moved: dict[Character, str | None] = {}
        spawned: dict[Character, None] = {}
        if self.has_moves:
            moved = {who: to for (_, key), (who, _, to) in self.writes.items() if key == MOVED}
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
        self.sheets[character.id] = character, _NO_KEYS, set()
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
        _, keys, read = self.sheets.get(character.id) or self.sheet(character)
        read.add(folded)
        entry = keys.folded.get(folded)
        return entry[1] if entry else None

    def current_default(self, folded: str) -> str | None:
        if self._defaults is None:
            self._defaults = self.adapter.defaults()
        return self._defaults.value(folded)

    def has_any(self, character: Character, keys: tuple[str, ...]) -> bool:
        """Whether the character has any of these folded keys, counting defaults and writes."""
        _, own, read = self.sheets.get(character.id) or self.sheet(character)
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
        place = (owner := character.id), folded
        _, keys, _ = self.sheets.get(owner) or self.sheet(character)
        if earlier := self.writes.get(place):
            _, key, old = earlier
        else:
            old = entry[1] if (entry := keys.folded.get(folded)) else None
        self.writes[place] = character, key, value
        if folded in BONUS_KEYS:
            self.without_bonuses.discard(owner)
        more = 0 if value is None else len(value)
        if old is not None:
            more -= len(old) if value is not None else len(old) + len(folded) + ENTRY_SIZE
        elif value is not None:
            more += len(folded) + ENTRY_SIZE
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
        return [x[0] for x in self.sheets.values()] + [x[1] for x in self._steady.values()]

    def look_afresh(self) -> None:
        self._steady.clear()

    def still_holds(self) -> bool:
        """Whether all that was read is unchanged. Call it in the host's transaction."""
        checked: dict[str, Keys]
        self._checked = checked = {}
        for owner, (character, keys, read) in self.sheets.items():
            is_used = read or (self.checks_presence and owner in self.growth)
            if is_used and owner not in self.templates:
                checked[owner] = now = self.adapter.keys(character)
                if not now.folded and self._is_gone(character):
                    return False
                if now is not keys and [*map(now.value, read)] != [*map(keys.value, read)]:
                    return False
        steady = self._steady
        return not steady or all(read(*key[1:]) == value for key, (read, value) in steady.items())

    def changes(self) -> dict[Character, dict[str, str | None]]:
        """The writes, with each key spelled as the host already has it."""
        changes: dict[Character, dict[str, str | None]] = {}
        before: dict[str, Keys]
        self.before = before = {}
        writes = self.key_writes() if self.has_moves else self.writes
        for (owner, folded), (character, key, value) in writes.items():
            if (keys := before.get(owner)) is None:
                if (keys := self._checked.get(owner)) is None:
                    keys = _NO_KEYS if owner in self.templates else self.adapter.keys(character)
                before[owner] = keys
            if folded == EFFECTS or TRIGGERS in keys.folded:
                self.is_watched = True
            known = keys.folded.get(folded) or self.adapter.defaults().folded.get(folded)
            changes.setdefault(character, {})[known[0] if known else key] = value
        return changes
