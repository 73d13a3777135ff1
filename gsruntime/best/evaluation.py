"""Runs the code of a place on many states at once.

Arithmetic and tests on small Integers are done by NumPy. Anything else is compiled as for odds, and
called once for each combination of the variables that it reads; the results are remembered.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from gsruntime.best.columns import SMALL, Codes, Growing, RowIndex
from gsruntime.best.games.graph import Array
from gsruntime.best.plan import GamePlan
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.passes.flow import Place, boxed
from gsruntime.odds.passes.liveness import Liveness
from gsruntime.odds.tables import FAILED, RETURNED, box
from gsruntime.values.errors import Fault, Problem

# A column for each variable. `EDGE` says which edge each row is, and `GAINED` has its reward.
Batch: TypeAlias = dict[t.Variable, Array]
EDGE, GAINED = t.Variable("edge", int), t.Variable("gained", int)
# Is given a place's number or a way to end, the rows that go there, and the columns that they take.
Arrive: TypeAlias = Callable[[int, Batch, Sequence[Array]], None]

# A failure is a code from here down.
_FAILURES = -SMALL
_STEPS_PER_CALL, _STEPS_PER_BATCH, _ROWS_PER_STEP = 20, 60, 25


def count(batch: Batch) -> int:
    return len(batch[EDGE])


def selected(batch: Batch, rows: Array) -> Batch:
    return {variable: column[rows] for variable, column in batch.items()}


def joined(batches: Sequence[Batch]) -> Batch:
    first, *others = batches
    shared = [x for x in first if all(x in other for other in others)]
    return {x: np.concatenate([each[x] for each in batches]) for x in shared} if others else first


class Remembered:
    """A function from a row of values to a row of codes."""

    def __init__(
        self, codes: Codes, function: Callable[..., Sequence[int]], inputs: int, outputs: int
    ) -> None:
        self.codes, self.function = codes, function
        self.index, self.results = RowIndex(inputs), Growing(outputs)

    def __call__(self, columns: Sequence[Array], rows: int) -> Callable[[int], Array]:
        """Gives each column of the results, by its place."""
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
    def __init__(self, plan: GamePlan, context: Analysis, arrive: Arrive) -> None:
        self.plan, self.context, self.arrive = plan, context, arrive
        self.codes = Codes(context.budget)
        self.failures: dict[Problem, int] = {}
        self._live: dict[Place, Liveness] = {}
        self._compiled: dict[object, tuple[tuple[t.Variable, ...], Remembered]] = {}

    def run(self, place: Place, batch: Batch) -> None:
        if place not in self._live:
            self._live[place] = Liveness(place.code, self.context)
        self._block(place.code, batch, self._live[place])

    def failure(self, problem: Problem) -> int:
        return self.failures.setdefault(problem, _FAILURES - len(self.failures))

    def without_failed(self, batch: Batch, *columns: Array) -> tuple[Batch, Sequence[Array]]:
        """Rows in which one of the columns is a failure end there."""
        for at in range(len(columns)) if self.failures else ():
            if (failed := columns[at] <= _FAILURES).any():
                self.arrive(FAILED, selected(batch, failed), [columns[at][failed]])
                batch, columns = selected(batch, ~failed), tuple(x[~failed] for x in columns)
        return batch, columns

    def _block(self, block: t.Block, batch: Batch, live: Liveness) -> Batch | None:
        """Gives the rows that come to its end."""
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
                row = [self.failure(evolve(self.plan.unit.problem(fault), stack=()))]
            return row + blank[len(row) - 1 :]

        self._compiled[key] = (
            variables,
            Remembered(self.codes, function, len(variables), 1 + len(blank)),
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
        if value not in self._compiled:
            self._compile(value, [], [value])
        result = self._call(value, batch)
        return np.where(result(0), result(0), result(1)) if self.failures else result(1)
