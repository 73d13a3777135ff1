"""Many states at once: a column of whole numbers for each variable."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from gsruntime.best.games.graph import Array
from gsruntime.odds.budget import Budget
from gsruntime.odds.tables import box, unbox
from gsruntime.values.kinds import Container, Value, size_of

# An Integer under this stands for itself, so the product of two fits in a column.
SMALL = 2**31
_ITEMS_PER_STATE = 16
# A new value is copied, hashed and kept, so values that grow without end soon use up the steps.
_STEPS_PER_ITEM, _CHARACTERS_PER_STEP = 20, 2
_WORD_BITS = 62
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def is_small(column: Array) -> bool:
    return bool(column.max(initial=0) < SMALL and column.min(initial=0) > -SMALL)


class Codes:
    """Gives every other value a number from `SMALL` up."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._values: list[Value] = []
        self._codes: dict[Value, int] = {}

    def code(self, value: Value) -> int:
        if type(value) is int and -SMALL < value < SMALL:
            return value
        code = self._codes.setdefault(value := box(value), SMALL + len(self._values))
        if code == SMALL + len(self._values):
            self._values.append(unbox(value))
            items = len(value.items) if isinstance(value, Container) else 0
            size = size_of(value) if items or type(value) is str else 0
            self.budget.held_states += 1 + size // _ITEMS_PER_STATE
            self.budget.pay(_STEPS_PER_ITEM * items + size // _CHARACTERS_PER_STEP)
        return code

    def value(self, code: int) -> Value:
        return code if code < SMALL else self._values[code - SMALL]

    def values(self, column: Array) -> list[Value]:
        held = self._values
        return [code if code < SMALL else held[code - SMALL] for code in column.tolist()]


class Growing:
    """An array of rows that is added to."""

    def __init__(self, width: int | None = None) -> None:
        self._shape = () if width is None else (width,)
        self._held, self.size = np.zeros((16, *self._shape), np.int64), 0

    @property
    def rows(self) -> Array:
        return self._held[: self.size]

    def add(self, rows: Array | Sequence[Any]) -> None:
        if (size := self.size + len(rows)) > len(self._held):
            self._held, old = np.empty((size + size // 2, *self._shape), np.int64), self.rows
            self._held[: self.size] = old
        if len(rows):
            self._held[self.size : size], self.size = rows, size


class _Field(NamedTuple):
    """Where a column lies in a packed row: its values are `low` and `bits` bits more."""

    low: int
    bits: int
    word: int = 0
    shift: int = 0

    def holds(self, low: int, high: int) -> bool:
        return self.low <= low and high < self.low + (1 << self.bits)

    def widened(self, low: int, high: int) -> "_Field":
        """With room to spare on the side that grew."""
        least, most = min(low, self.low), max(high, self.low + (1 << self.bits) - 1)
        bits = (most - least).bit_length() + 1
        return _Field(least if low >= self.low else most + 1 - (1 << bits), bits)


class RowIndex:
    """Numbers rows as they are first met. It is a hash table in which all probe at once.

    A row is packed into as few words as its columns' ranges allow, and all are packed again when
    a range is outgrown.
    """

    def __init__(self, width: int) -> None:
        self.width, self.size = width, 0
        self._fields: list[_Field] = []
        self._words = [Growing()]
        self._slots = np.full(64, -1, np.int32)

    def column(self, at: int, rows: slice = slice(None)) -> Array:
        low, bits, word, shift = self._fields[at]
        found: Array = (self._words[word].rows[rows] >> shift & (1 << bits) - 1) + low
        return found

    def columns(self, rows: slice = slice(None)) -> list[Array]:
        return [self.column(at, rows) for at in range(len(self._fields))]

    def numbers(self, columns: Sequence[Array], count: int) -> Array:
        """New rows get the numbers from the old `size` up."""
        if not count:
            return np.zeros(0, np.int32)
        self._make_room([(int(each.min()), int(each.max())) for each in columns], count)
        words, slots = self._packed(columns, count), self._slots
        found, at = np.empty(count, np.int32), self._places(words)
        waiting: Array | slice = slice(None)
        while len(at):
            there = slots[at]
            if len(empty := np.flatnonzero(there < 0)):
                claimed = at[empty]
                slots[claimed] = empty
                won = empty[slots[claimed] == empty]
                slots[at[won]] = np.arange(self.size, self.size + len(won))
                self.size += len(won)
                for held, word in zip(self._words, words, strict=True):
                    held.add(word[won])
                there[empty] = slots[claimed]
            found[waiting] = there
            pairs = zip(self._words, words, strict=True)
            missed = np.flatnonzero(reduce(or_, (x.rows.take(there) != word for x, word in pairs)))
            waiting = missed if isinstance(waiting, slice) else waiting[missed]
            words, at = [word[missed] for word in words], (at[missed] + 1) & len(slots) - 1
        return found

    def _packed(self, columns: Sequence[Array], count: int) -> list[Array]:
        words = [np.zeros(count, np.int64) for _ in self._words]
        for column, (low, bits, word, shift) in zip(columns, self._fields, strict=True):
            if bits:
                words[word] |= column - low << shift
        return words

    def _places(self, words: Sequence[Array]) -> Array:
        hashes = words[0].view(np.uint64) * _MULTIPLIER
        for word in words[1:]:
            hashes = (hashes ^ hashes >> np.uint64(29) ^ word.view(np.uint64)) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MULTIPLIER
        hashes >>= np.uint64(65 - len(self._slots).bit_length())
        return hashes.view(np.int64)

    def _make_room(self, ranges: Sequence[tuple[int, int]], count: int) -> None:
        old = self._fields or [_Field(low, (high - low).bit_length()) for low, high in ranges]
        new = [x if x.holds(*y) else x.widened(*y) for x, y in zip(old, ranges, strict=True)]
        if new != self._fields:
            self._repack(new)
        elif 2 * (self.size + count) <= len(self._slots):
            return
        slots = self._slots = np.full(1 << (3 * (self.size + count)).bit_length(), -1, np.int32)
        waiting, at = np.arange(self.size), self._places([each.rows for each in self._words])
        while len(waiting):
            is_empty = slots[at] < 0
            slots[at[is_empty]] = waiting[is_empty]
            lost = slots[at] != waiting
            waiting, at = waiting[lost], (at[lost] + 1) & len(slots) - 1

    def _repack(self, fields: Sequence[_Field]) -> None:
        columns = self.columns() or [np.zeros(0, np.int64)] * self.width
        self._fields, word, shift = [], 0, 0
        for field in fields:
            if shift + field.bits > _WORD_BITS:
                word, shift = word + 1, 0
            self._fields.append(field._replace(word=word, shift=shift))
            shift += field.bits
        self._words = [Growing() for _ in range(word + 1)]
        for held, packed in zip(self._words, self._packed(columns, self.size), strict=True):
            held.add(packed)
