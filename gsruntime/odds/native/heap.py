"""Writes values in the runtime's layout, and reads them back. `c/memory.h` explains the layout."""

import struct
from collections.abc import Iterator, Sequence

from gsruntime.values.containers import new_list, new_map, record_of
from gsruntime.values.kinds import List, Map, Odds, Record, Value, depth_of, size_of
from gsruntime.values.limits import Limits, Meter
from gsruntime.values.types import Layout, Type

INT, STR, LIST, MAP, RECORD, FLOAT, OPAQUE, NONE = range(8)
TAGS: dict[type, int] = {int: INT, str: STR, List: LIST, Map: MAP, Record: RECORD, float: FLOAT}

STATE, ARGUMENTS, SLOTS, RECENT, BUCKETS = 0x40000, 0x42000, 0x44000, 0x70000, 0x80000
POOL, KEY, CONSTANTS = 0x100000, 0x180000, 0x200000
CACHE, ARENA, TEXT_BUCKETS, END = 0x2200000, 0x3200000, 0x5200000, 0x7200000
# The results of scored plays lie at the end of the pool's region.
MOST_SCORES = 8192
SCORE_LIST = KEY - 8 * MOST_SCORES

# The offsets of an object's fields, and of what follows its header.
SIZE, DEPTH, COUNT, ITEMS, ROOM, OWNER, AUX, HINT, BODY = range(0, 36, 4)
# The addresses of the state's fields.
STEPS, MOST_STEPS, SPENT, BUDGET = range(STATE, STATE + 32, 8)
NEWEST_TEXT, MOST_SIZE, MOST_DEPTH, MOST_DICE, PLAYS, PLAYED, RESULTS, SLOT_COUNT = range(
    STATE + 32, STATE + 64, 4
)
INDEX, TWISTS, START_INDEX, START_TWISTS, CACHE_TOP, NUMERALS, ARENA_TOP, TOKEN = range(
    STATE + 64, STATE + 96, 4
)
KEY_WORDS, TEXTS_TOP, TWISTER = STATE + 100, STATE + 104, STATE + 112
NEXT_PLAY, STREAM, SCORES = range(TWISTER + 4 * 624, TWISTER + 4 * 624 + 24, 8)

_HEADER = struct.Struct("<8I")
_NO_HINT = 2**32 - 1


class Unrepresentable(Exception):
    """The runtime has no form for this value, or no room left for it."""


class Heap:
    """The constants region. It only grows, and each instance of the module copies its `image`."""

    def __init__(self) -> None:
        self.image = bytearray()
        # Each String has the word of the one before it, so that the runtime can intern them all.
        self.newest_text = 0
        self._words: dict[object, int] = {}
        self._values: dict[int, Value] = {NONE: None}
        self._meter = Meter(Limits(steps=2**62, value_size=2**62, value_depth=2**62))
        # The runtime needs no new String for a small number, or for one character of ASCII.
        texts = *map(str, range(256)), *map(chr, range(128))
        self.numerals = self.add_words([*map(self.word, texts)])

    def add_words(self, words: Sequence[int]) -> int:
        return self._add(struct.pack(f"<{len(words)}q", *words))

    def _add(self, data: bytes) -> int:
        address = CONSTANTS + len(self.image)
        if address + len(data) > CACHE:
            raise Unrepresentable
        self.image += data
        return address

    def word(self, value: Value) -> int:
        """Returns the value's word, and first adds it to the image if it is not there."""
        kind = type(value)
        if kind is int:
            if not -(2**60) <= value < 2**60:
                raise Unrepresentable
            return int(value * 8)
        if value is None:
            return NONE
        # Hashing a container would go through all its items, and 0.0 must not stand for -0.0.
        is_unhashed = kind in (List, Map, Record, dict)
        key: object = id(value) if is_unhashed else (kind, value.hex() if kind is float else value)
        if (word := self._words.get(key)) is None:
            word = self._words[key] = self._added(value) + TAGS.get(kind, OPAQUE)
            self._values[word] = value
        return word

    def _added(self, value: Value) -> int:
        kind = type(value)
        if kind is float:
            return self._add(struct.pack("<d", value))
        if kind is str:
            try:
                data = value.encode()
            except UnicodeEncodeError:
                raise Unrepresentable from None
            header = _HEADER.pack(len(value), 0, len(data), 0, 0, 0, 0, _NO_HINT)
            link = struct.pack("<q", self.newest_text)
            address = self._add(link + header + data + bytes(8 - len(data) % 8)) + len(link)
            self.newest_text = address + STR
            return address
        if kind is Map:
            keys = self._container([*value.items], 0, 1, 0) + LIST
            return self._container([*value.items.values()], value.size, value.depth, keys)
        if kind in (List, Record):
            layout = self.word(value.layout) if kind is Record else 0
            return self._container(value.items, value.size, value.depth, layout)
        if kind is Layout:
            return self._container([], value.size, 0, self.word(Map(value.places, 0)))
        if isinstance(value, type | tuple | dict):
            return self._container([], 0, 0, 0)
        depth = depth_of(value) if kind is Odds else 0
        return self._container([], size_of(value), depth, self.word(kind))

    def _container(self, items: Sequence[Value], size: int, depth: int, aux: int) -> int:
        words, count = [*map(self.word, items)], len(items)
        body = CONSTANTS + len(self.image) + BODY
        header = _HEADER.pack(size, depth, count, body, count, 0, aux, 0)
        return self._add(header + struct.pack(f"<{count}q", *words))

    def texts(self) -> list[tuple[str, int]]:
        """Each String so far, with its word."""
        return [(value, word) for word, value in self._values.items() if type(value) is str]

    def value(self, word: int) -> Value:
        """Returns the Integer or constant that this word stands for."""
        return word >> 3 if word & 7 == INT else self._values[word]

    def read(self, words: Iterator[int]) -> Value:
        """Reads one value of a key, as `add_to_key` in c/traces.c wrote it."""
        first = next(words)
        tag, count = first & 7, -(first >> 3) - 1
        if tag == INT or first > 0:
            return self.value(first)
        if tag in (FLOAT, STR):
            length = 1 if tag == FLOAT else (count + 7) // 8
            data = struct.pack(f"<{length}q", *[next(words) for _ in range(length)])
            return struct.unpack("<d", data)[0] if tag == FLOAT else data[:count].decode()
        layout = self.value(next(words)) if tag == RECORD else None
        keys = [self.read(words) for _ in range(count if tag == MAP else 0)]
        items = [self.read(words) for _ in range(count)]
        if tag == MAP:
            return new_map(self._meter, dict(zip(keys, items, strict=True)))
        return record_of(self._meter, layout, *items) if layout else new_list(self._meter, items)


def words_of(key: bytes) -> Iterator[int]:
    return iter(memoryview(key).cast("q"))


def type_description(kind: Type) -> List:
    """A type in the form that `has_type` in c/operators.c takes."""
    tag = TAGS.get(kind.kind, OPAQUE)
    detail = kind.layout or (kind.kind if tag == OPAQUE else 0)
    return List([tag, detail, type_description(kind.item) if kind.item else 0, kind], 0)
