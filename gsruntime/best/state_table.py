"""Stores many states as NumPy columns, and runs a place's code on them in batches.

Each variable is a column of whole numbers. A small Integer stands for itself, and any other value
has a code from `Codes`. `RowIndex` gives each distinct row a number.

`Evaluator` follows assignments and `if`s on whole columns. NumPy does arithmetic and tests on small
Integers, which nearly halves the time of a large game. Any other expression is compiled as for
odds, and is called once for each combination of the variables that it reads.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gsruntime.best.games.graph import Array
from gsruntime.best.plan import GamePlan
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, assigned_in, loaded
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.budget import Budget
from gsruntime.odds.passes.flow import Liveness, Place, boxed
from gsruntime.odds.tables import FAILED, RETURNED, box, unbox
from gsruntime.values.containers import new_list
from gsruntime.values.errors import Fault, Problem
from gsruntime.values.kinds import ANY, Container, List, Value, size_of

# An Integer smaller than this stands for itself, so the product of two fits in a column.
SMALL = 2**31
_ITEMS_PER_STATE = 16
# A new value is copied, hashed and kept. Charging for that stops values that grow for ever.
_STEPS_PER_ITEM, _CHARACTERS_PER_STEP = 20, 2
_WORD_BITS = 62
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def is_small(column: Array) -> bool:
    return bool(column.max(initial=0) < SMALL and column.min(initial=0) > -SMALL)


class Codes:
    """Gives each value that is not a small Integer a number, from `SMALL` up."""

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


class GrowingArray:
    """An array that rows can be appended to."""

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
    """Where a column lies in a packed row. It is stored in `bits` bits, as an offset from `low`."""

    low: int
    bits: int
    word: int = 0
    shift: int = 0

    def holds(self, low: int, high: int) -> bool:
        return self.low <= low and high < self.low + (1 << self.bits)

    def widened(self, low: int, high: int) -> "_Field":
        """Returns a field that holds this range too, with room to spare on the side that grew."""
        least, most = min(low, self.low), max(high, self.low + (1 << self.bits) - 1)
        bits = (most - least).bit_length() + 1
        return _Field(least if low >= self.low else most + 1 - (1 << bits), bits)


class RowIndex:
    """Numbers distinct rows. It is an open-addressing hash table that probes a batch at once.

    A row is packed into as few words as its columns' ranges allow. All rows are packed again when a
    column outgrows its range.
    """

    def __init__(self, width: int) -> None:
        self.width, self.size = width, 0
        self._fields: list[_Field] = []
        self._words = [GrowingArray()]
        self._slots = np.full(64, -1, np.int32)

    def column(self, at: int, rows: slice = slice(None)) -> Array:
        low, bits, word, shift = self._fields[at]
        found: Array = (self._words[word].rows[rows] >> shift & (1 << bits) - 1) + low
        return found

    def columns(self, rows: slice = slice(None)) -> list[Array]:
        return [self.column(at, rows) for at in range(len(self._fields))]

    def numbers(self, columns: Sequence[Array], count: int) -> Array:
        """Returns each row's number. New rows are numbered from the old `size` up."""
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
        self._words = [GrowingArray() for _ in range(word + 1)]
        for held, packed in zip(self._words, self._packed(columns, self.size), strict=True):
            held.add(packed)


# A column for each variable. `EDGE` says which edge each row is, and `GAINED` has its reward.
Batch: TypeAlias = dict[t.Variable, Array]
EDGE, GAINED = t.Variable("edge", int), t.Variable("gained", int)
# Takes the number of a place or of an ending, the rows that go there, and their new columns.
Arrive: TypeAlias = Callable[[int, Batch, Sequence[Array]], None]

# The codes of failures count down from here.
_FAILURES = -SMALL
_STEPS_PER_CALL, _STEPS_PER_BATCH, _ROWS_PER_STEP = 20, 60, 25

_OPERATIONS: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda left, right: (left - np.fmod(left, right)) // right,
    "%": np.fmod,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
# With fewer rows, a List is not worth taking apart.
_MANY_ROWS, _LONGEST_LIST = 500, 16


def count(batch: Batch) -> int:
    return len(batch[EDGE])


def selected(batch: Batch, rows: Array) -> Batch:
    return {variable: column[rows] for variable, column in batch.items()}


def joined(batches: Sequence[Batch]) -> Batch:
    first, *others = batches
    shared = [x for x in first if all(x in other for other in others)]
    return {x: np.concatenate([each[x] for each in batches]) for x in shared} if others else first


class MemoizedColumns:
    """Applies a function to columns, and calls it only once for each distinct row.

    The function takes a row of values, and returns a row of codes.
    """

    def __init__(
        self, codes: Codes, function: Callable[..., Sequence[int]], inputs: int, outputs: int
    ) -> None:
        self.codes, self.function = codes, function
        self.index, self.results = RowIndex(inputs), GrowingArray(outputs)

    def __call__(self, columns: Sequence[Array], rows: int) -> Callable[[int], Array]:
        """Returns a function that gives each column of the results, by its index."""
        index, known, budget = self.index, self.index.size, self.codes.budget
        numbers = index.numbers(columns, rows)
        budget.pay(
            _STEPS_PER_BATCH + rows // _ROWS_PER_STEP + _STEPS_PER_CALL * (index.size - known)
        )
        if index.size > known:
            new = [*map(self.codes.values, index.columns(slice(known, None)))]
            self.results.add([*map(self.function, *new)] if new else [self.function()])
            budget.check_room(0)
        return lambda at: self.results.rows[:, at][numbers]


class Evaluator:
    """Runs the code of places on batches. It calls `arrive` with the rows that leave a place."""

    def __init__(self, plan: GamePlan, context: Analysis, arrive: Arrive) -> None:
        self.plan, self.context, self.arrive = plan, context, arrive
        self.codes = Codes(context.budget)
        self.failures: dict[Problem, int] = {}
        self._live: dict[Place, Liveness] = {}
        self._compiled: dict[object, tuple[tuple[t.Variable, ...], MemoizedColumns]] = {}
        self._lists: dict[int, MemoizedColumns] = {}
        self._items = MemoizedColumns(self.codes, self._items_of, 1, 1 + _LONGEST_LIST)

    def run(self, place: Place, batch: Batch) -> None:
        if place not in self._live:
            self._live[place] = Liveness(place.code, self.context)
        self._block(place.code, batch, self._live[place])

    def failure(self, problem: Problem) -> int:
        return self.failures.setdefault(problem, _FAILURES - len(self.failures))

    def without_failed(self, batch: Batch, *columns: Array) -> tuple[Batch, Sequence[Array]]:
        """Ends the rows in which one of the columns is a failure, and returns the rest."""
        for at in range(len(columns)) if self.failures else ():
            if (failed := columns[at] <= _FAILURES).any():
                self.arrive(FAILED, selected(batch, failed), [columns[at][failed]])
                batch, columns = selected(batch, ~failed), tuple(x[~failed] for x in columns)
        return batch, columns

    def _block(self, block: t.Block, batch: Batch, live: Liveness) -> Batch | None:
        """Runs a block, and returns the rows that reach its end."""
        for statement in block:
            self.context.pay(_STEPS_PER_BATCH + count(batch) // _ROWS_PER_STEP)
            wanted = [
                x for x in dict.fromkeys(assigned_in([statement])) if x in live.after[statement]
            ]
            if isinstance(statement, t.Return):
                self._leave(statement, batch)
                return None
            if isinstance(statement, t.If):
                if (going_on := self._branch(statement, batch, live)) is None:
                    return None
                batch = going_on
            elif type(statement) is t.Assign:
                batch, values = self.without_failed(batch, self.value(statement.operands[0], batch))
                batch = batch | dict(zip(statement.targets, values, strict=False))
            elif (lists := self._put(statement, batch)) is not None:
                batch = batch | {statement.targets[0]: lists}
            else:
                batch = self._statement(statement, wanted, batch)
            if not count(batch):
                return None
        return batch

    def _leave(self, statement: t.Return, batch: Batch) -> None:
        label, *values = statement.operands
        assert isinstance(label, t.Literal)
        # Codes keep 1 and 1.0 apart by themselves.
        bare = (
            x.operands[0] if isinstance(x, t.Apply) and x.builtin.function is box else x
            for x in values
        )
        batch, columns = self.without_failed(batch, *(self.value(x, batch) for x in bare))
        if count(batch):
            self.arrive(label.value, batch, columns)

    def _branch(self, statement: t.If, batch: Batch, live: Liveness) -> Batch | None:
        batch, (test,) = self.without_failed(batch, self.value(statement.operands[0], batch))
        needed = live.before[statement] | {EDGE, GAINED}
        batch = {variable: column for variable, column in batch.items() if variable in needed}
        ends = []
        for block, holds in zip(statement.blocks, (test != 0, test == 0), strict=True):
            if len(rows := np.flatnonzero(holds)):
                ends.append(
                    self._block(
                        block, batch if len(rows) == len(test) else selected(batch, rows), live
                    )
                )
        going_on = [each for each in ends if each]
        return joined(going_on) if going_on else None

    def _statement(self, statement: t.Statement, wanted: list[t.Variable], batch: Batch) -> Batch:
        span = statement.span
        if statement not in self._compiled:
            self._compile(statement, [statement], [t.load(each, span) for each in wanted])
        label, *columns = map(self._call(statement, batch), range(1 + max(len(wanted), 1)))
        batch, (label, *columns) = self.without_failed(batch, label, *columns)
        if (returned := label == RETURNED).any():
            self.arrive(RETURNED, selected(batch, returned), [columns[0][returned]])
            batch, columns = selected(batch, ~returned), [x[~returned] for x in columns]
        return batch | dict(zip(wanted, columns, strict=False))

    def _compile(self, key: object, code: t.Block, results: Sequence[t.Expression]) -> None:
        span = (code or results)[0].span
        code = [*code, t.Return(span, (), (t.literal(0, span), *map(boxed, results)))]
        variables = tuple(Liveness(code, self.context).at_entry)
        step, encode = self.plan.compiled(variables, code, self.context), self.codes.code
        blank = [0] * max(len(results), 1)

        def function(*values: Any) -> Sequence[int]:
            try:
                row = [*map(encode, step((0, *values), ()))]
            except Fault as fault:
                row = [self.failure(self.plan.problem(fault))]
            return row + blank[len(row) - 1 :]

        self._compiled[key] = (
            variables,
            MemoizedColumns(self.codes, function, len(variables), 1 + len(blank)),
        )

    def _call(self, key: object, batch: Batch) -> Callable[[int], Array]:
        variables, function = self._compiled[key]
        return function([batch[variable] for variable in variables], count(batch))

    def value(self, value: t.Expression, batch: Batch) -> Array:
        if isinstance(value, t.Literal):
            return np.full(count(batch), self.codes.code(value.value), np.int64)
        if isinstance(value, t.Load):
            column = batch[value.variable]
            if not value.checked or not (column == self.codes.code(None)).any():
                return column
        elif (found := self._on_integers(value, batch)) is not None:
            return found
        if value not in self._compiled:
            self._compile(value, [], [value])
        result = self._call(value, batch)
        return np.where(result(0), result(0), result(1)) if self.failures else result(1)

    def _integers(self, values: Iterable[t.Expression], batch: Batch) -> list[Array] | None:
        if any(each.kind not in (int, ANY) for each in values):
            return None
        columns = [self.value(each, batch) for each in values]
        return columns if all(map(is_small, columns)) else None

    def _on_integers(self, value: t.Expression, batch: Batch) -> Array | None:
        if isinstance(value, t.Choose | t.Logic):
            return self._conditional(value, batch)
        is_binary = isinstance(value, t.Arithmetic | t.Compare)
        if not (is_binary or applies(value, op.TO_INTEGER) or applies(value, op.NEGATE)):
            return None
        if (columns := self._integers(value.operands, batch)) is None:
            return None
        if not isinstance(value, t.Arithmetic | t.Compare):
            return -columns[0] if applies(value, op.NEGATE) else columns[0]
        if value.symbol in "/%" and not columns[1].all():
            return None
        found: Array = _OPERATIONS[value.symbol](*columns).astype(np.int64, copy=False)
        return found if isinstance(value, t.Compare) or is_small(found) else None

    def _conditional(self, value: t.Expression, batch: Batch) -> Array | None:
        if (columns := self._integers(value.operands[:1], batch)) is None:
            return None
        found: Array = (columns[0] != 0).astype(np.int64)
        if isinstance(value, t.Choose):
            for arm, holds in zip(value.operands[1:], (found == 1, found == 0), strict=True):
                found[holds] = self._where(arm, batch, holds)
            return found
        assert isinstance(value, t.Logic)
        for operand in value.operands[1:]:
            is_open = found == (value.symbol == "&&")
            if not is_small(column := self._where(operand, batch, is_open)):
                return None
            found[is_open] = column != 0
        return 1 - found if value.symbol == "!" else found

    def _where(self, value: t.Expression, batch: Batch, holds: Array) -> Array:
        return self.value(value, {x: batch[x][holds] for x in (EDGE, *loaded([value]))})

    def _items_of(self, items: Any) -> Sequence[int]:
        """Returns the length and items of a short List of small Integers, padded with zeros."""
        row = items.items if type(items) is List and len(items.items) <= _LONGEST_LIST else []
        row = row if all(type(x) is int and abs(x) < SMALL for x in row) else []
        return [len(row), *row, *[0] * (_LONGEST_LIST - len(row))]

    def _put(self, statement: t.Statement, batch: Batch) -> Array | None:
        """Does `scores[turn] = n` on columns, so that each distinct List is built only once."""
        rows = count(batch)
        if type(statement) is not t.Put or len(statement.operands) != 3 or rows < _MANY_ROWS:
            return None
        old, *written = statement.operands
        if old.kind is not List or (columns := self._integers(written, batch)) is None:
            return None
        if (lists := self.value(old, batch)).min() < SMALL:
            return None
        table, (index, item) = self._items([lists], rows), columns
        length = int((lengths := table(0))[0])
        if (lengths != length).any() or index.min() < 0 or index.max() >= length:
            return None
        if length not in self._lists:

            def build(*items: int) -> Sequence[int]:
                return [self.codes.code(new_list(self.context, [*items]))]

            self._lists[length] = MemoizedColumns(self.codes, build, length, 1)
        items = [np.where(index == at, item, table(1 + at)) for at in range(length)]
        return self._lists[length](items, rows)(0)
