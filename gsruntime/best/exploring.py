"""Lists a game's states breadth first, and builds its graph.

There is a node for each state at a decision or a draw. The edges of many nodes are followed
together, through the places that only compute, until they reach nodes again or end.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import Factory, define, evolve
from flint import fmpq

from gsruntime.best.games.graph import BOTH, CHANCE, END, Array, Graph, Numbers, ranges
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.menus import Menu
from gsruntime.best.plan import Gain, GamePlan
from gsruntime.best.state_table import (
    EDGE,
    GAINED,
    Batch,
    Evaluator,
    GrowingArray,
    MemoizedColumns,
    RowIndex,
    count,
    is_small,
    joined,
    selected,
)
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded
from gsruntime.odds import tables
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.budget import TooBig
from gsruntime.odds.passes.statements import Decision
from gsruntime.odds.states.accuracy import MOST_UNRESOLVED
from gsruntime.odds.states.plan import Step
from gsruntime.odds.states.solver import Solver, finish, too_many
from gsruntime.odds.tables import Inexact, Table, box
from gsruntime.values.errors import Problem, ScriptError
from gsruntime.values.kinds import Value, a_type
from gsruntime.values.limits import breach
from gsruntime.values.plain import as_literal
from gsruntime.values.text import quoted, shorten

# Every graph starts with `END` and these nodes. `ENDLESS` and `FAILED` lead only to themselves.
ENDLESS, FAILED, UNRESOLVED, START = 1, 2, 3, 4

# A state here is a row of numbers, far smaller than a state of odds, so more are allowed.
_NODES_PER_STATE, _EDGES_PER_STATE = 1.5, 8
_NODES_AT_ONCE, _EDGES_AT_ONCE = 10_000, 60_000
# A loop that draws nothing gets nodes after this many places, so that a cycle in it is found.
_LONGEST_PASSAGE = 200
_STEPS_PER_NODES, _STEPS_PER_TABLE = 600, 30
# Very deep play nearly always means a counter with no bound, so late rounds cost more steps.
_FREE_ROUNDS, _STEPS_PER_LATE_ROUND = 1_500, 20_000
_STATES_BLAMED = 5_000


@define(eq=False)
class Stop:
    """The states that were found at one place, and the node of each."""

    step: Step
    index: RowIndex
    nodes: GrowingArray = Factory(GrowingArray)
    tables: MemoizedColumns | None = None
    # A row for each edge of each table: its chance, the node that it ends in or -1, its outcome.
    edges: Any = None

    def column(self, variable: t.Variable, rows: slice = slice(None)) -> Array:
        return self.index.column(self.step.place.variables.index(variable), rows)

    @property
    def site(self) -> str:
        """The label of its prompt. Only a decision has one."""
        assert isinstance(self.step.place.draw, Decision)
        return self.step.place.draw.site

    @property
    def menu_codes(self) -> Array:
        """The code of each state's menu. Only a decision has these."""
        draw: Any = self.step.place.draw
        return self.column(draw.operands[0].variable)


class Explorer:
    def __init__(self, plan: GamePlan, context: Analysis) -> None:
        self.plan, self.context, self.budget = plan, context, context.budget
        self.solver, self.steps = Solver(plan, context, context.budget), plan.steps[plan.root]
        self.evaluator = Evaluator(plan, context, self._arrive)
        self.codes, self.numbers = self.evaluator.codes, Numbers()
        self.stops = [Stop(step, RowIndex(len(step.place.variables))) for step in self.steps]
        self._size, self._edges = START, 0
        self._queue: deque[tuple[Stop, int, int]] = deque()
        self._arrived: dict[int, list[Batch]] = {}
        self._widths: dict[int, int] = {}
        # The first edge that was seen to fail, and why.
        self.first_failure: tuple[int, Problem] | None = None
        self._failing_rows: dict[tuple[Stop, int], Problem] = {}
        self._scores = MemoizedColumns(self.codes, self._score, 2, 1)
        self._known_tables: dict[tuple[Stop, Table], Sequence[int]] = {}
        self._owners = [np.zeros(START, np.int8)]
        self._degrees = [np.array([0, 1, 1, 1])]
        self._chances, self._rewards = [np.ones(3, np.int32)], [np.zeros(3, np.int32)]
        self._targets = [np.array([ENDLESS, FAILED, END], np.int32)]

    def graph(self, arguments: Sequence[Value], *, may_fail: bool) -> Graph:
        """Builds the graph. Unless `may_fail`, it stops unfinished at the `first_failure`."""
        self._number(self.stops[0], [np.array([self.codes.code(x)]) for x in arguments], 1)
        try:
            rounds = 0
            while self._queue and (may_fail or not self.first_failure):
                rounds += 1
                self.budget.pay(_STEPS_PER_LATE_ROUND * (rounds > _FREE_ROUNDS))
                self._follow()
        except TooBig as too_big:
            stop = max(self.stops, key=lambda each: each.index.size)
            columns = map(self.codes.values, stop.index.columns(slice(-_STATES_BLAMED, None)))
            states = [
                (stop.step.place.label.value, *map(box, row)) for row in zip(*columns, strict=True)
            ]
            cause = partial(too_many, stop.step.place, states, self.plan.ordered)
            too_big.notes.append((cause, stop.step.place.span))
            raise
        return Graph(
            np.concatenate(self._owners),
            np.r_[0, np.cumsum(np.concatenate(self._degrees))],
            _drained(self._targets),
            _drained(self._chances),
            _drained(self._rewards),
            numbers=self.numbers.all,
            widths=self._widths,
            start=START,
        )

    def decisions(self) -> Iterator[Stop]:
        for stop in self.stops:
            if isinstance(stop.step.place.draw, Decision) and stop.index.size:
                yield stop

    def menu_at(self, node: int) -> Menu:
        stop = next(each for each in self.stops if node in each.nodes.rows)
        menu: Menu = self.codes.value(int(stop.menu_codes[stop.nodes.rows == node][0]))
        return menu

    def _number(self, stop: Stop, columns: Sequence[Array], rows: int) -> Array:
        known = stop.index.size
        numbers = stop.index.numbers(columns, rows)
        stop.nodes.add(np.arange(self._size, self._size + stop.index.size - known))
        self._size += stop.index.size - known
        if self._size > _NODES_PER_STATE * self.budget.most_states:
            raise TooBig("states")
        for first in range(known, stop.index.size, _NODES_AT_ONCE):
            self._queue.append((stop, first, min(first + _NODES_AT_ONCE, stop.index.size)))
        found: Array = stop.nodes.rows[numbers]
        return found

    def _follow(self) -> None:
        """Follows the edges of the next nodes in the queue, in the order of their numbers."""
        started, edges = [], 0
        while self._queue and edges < _EDGES_AT_ONCE:
            self.budget.pay(_STEPS_PER_NODES)
            stop, batch, ends = self._edges_of(*self._queue.popleft())
            batch[EDGE], batch[GAINED] = (
                np.arange(edges, edges + len(ends)),
                np.zeros(len(ends), int),
            )
            started.append((stop, batch, ends))
            edges += len(ends)
        self._targets.append(np.concatenate([ends for _, _, ends in started]).astype(np.int32))
        self._rewards.append(np.zeros(edges, np.int32))
        for stop, batch, ends in started:
            going_on = batch if ends.max() < 0 else selected(batch, ends < 0)
            if count(going_on):
                self._run(stop.step, going_on)
        for _ in range(_LONGEST_PASSAGE):
            passing = [at for at in self._arrived if not self._has_nodes(self.steps[at])]
            if not passing:
                break
            self._run(self.steps[min(passing)], joined(self._arrived.pop(min(passing))))
        for at in sorted(self._arrived):
            batch, stop = joined(self._arrived.pop(at)), self.stops[at]
            columns = [batch[variable] for variable in stop.step.place.variables]
            self._end(batch, self._number(stop, columns, count(batch)))

    def _has_nodes(self, step: Step) -> bool:
        return step.place.draw is not None and not isinstance(step.place.draw, Gain)

    def _run(self, step: Step, batch: Batch) -> None:
        if isinstance(gain := step.place.draw, Gain):
            amounts = self.evaluator.value(gain.operands[0], batch)
            batch, (amounts,) = self.evaluator.without_failed(batch, amounts)
            gained = batch[GAINED] + np.array(self.codes.code(gain.factor)) * amounts
            if not all(map(is_small, (amounts, gained))):
                raise Inexact("rewards")
            batch = batch | {GAINED: gained}
        if count(batch):
            self.evaluator.run(step.place, batch)

    def _arrive(self, label: int, batch: Batch, columns: Sequence[Array]) -> None:
        if label == tables.FAILED:
            self._end(batch, FAILED)
            if not self.first_failure:
                problems = {code: problem for problem, code in self.evaluator.failures.items()}
                edge = sum(map(len, self._targets[:-1])) + int(batch[EDGE][0])
                self.first_failure = edge, problems[int(columns[0][0])]
        elif label == tables.RETURNED:
            self._end(batch, END, columns[0])
        else:
            state = dict(zip(self.steps[label].place.variables, columns, strict=True))
            self._arrived.setdefault(label, []).append(
                state | {x: batch[x] for x in (EDGE, GAINED)}
            )

    def _end(self, batch: Batch, targets: Array | int, results: Array | None = None) -> None:
        edges, gained = batch[EDGE], batch[GAINED]
        self._targets[-1][edges] = targets
        if results is not None or gained.any():
            columns = [gained, np.zeros_like(gained) if results is None else results]
            self._rewards[-1][edges] = self._scores(columns, len(edges))(0)

    def _score(self, gained: int, result: Value) -> Sequence[int]:
        if type(result) not in (int, float):
            what = "nothing" if result is None else a_type(type(result))
            like = "" if result is None else f", such as {shorten(as_literal(result))}"
            message = f"Best play needs a result that is a number, and this gives {what}{like}."
            hint = 'Return a score, or use --of to name one, such as "health > 0".'
            raise ScriptError(Problem("type", message, hint=hint, code="not a number"))
        return [self.numbers.index(gained + fmpq(*result.as_integer_ratio()))]

    def _edges_of(self, stop: Stop, first: int, last: int) -> tuple[Stop, Batch, Array]:
        place = stop.step.place
        draw = place.draw if self._has_nodes(stop.step) else None
        read = (
            loaded(draw.operands[:1] if isinstance(draw, Decision) else draw.operands)
            if draw
            else []
        )
        read, targets = list(dict.fromkeys(read)), draw.targets if draw else ()
        if stop.tables is None:
            stop.tables = MemoizedColumns(
                self.codes, partial(self._table, stop, read), len(read), 4
            )
            stop.edges = GrowingArray(2 + len(targets))
        of_tables = stop.tables([stop.column(x, slice(first, last)) for x in read], last - first)
        found = np.stack([*map(of_tables, range(4))], axis=1)
        if (fit := 1 + int(np.searchsorted(np.cumsum(found[:, 1]), _EDGES_AT_ONCE))) < len(found):
            self._queue.appendleft((stop, first + fit, last))
            found, last = found[:fit], first + fit
        starts, degrees, owners, widths = found.T
        self._edges += int(degrees.sum())
        if self._edges > _EDGES_PER_STATE * self.budget.most_states:
            raise TooBig("states")
        places, rows = ranges(starts, degrees), stop.edges.rows
        if self._failing_rows and not self.first_failure:
            for at in np.flatnonzero(rows[:, 1][places] == FAILED)[:1].tolist():
                edge = sum(map(len, self._chances)) + at
                self.first_failure = edge, self._failing_rows[stop, int(places[at])]
        self._owners.append(owners.astype(np.int8))
        self._degrees.append(degrees.copy())
        self._chances.append(rows[:, 0][places].astype(np.int32))
        secret = owners == BOTH
        self._widths.update(
            zip(stop.nodes.rows[first:last][secret].tolist(), widths[secret].tolist(), strict=True)
        )
        batch = {x: np.repeat(stop.column(x, slice(first, last)), degrees) for x in place.variables}
        return (
            stop,
            batch | {x: rows[:, at][places] for at, x in enumerate(targets, 2)},
            rows[:, 1][places],
        )

    def _table(self, stop: Stop, read: Sequence[t.Variable], *values: Value) -> Sequence[int]:
        """Adds the edges of a draw or decision with these arguments.

        Returns where they start, how many there are, who picks one, and the width of the matrix if
        both sides pick at once.
        """
        step, first = stop.step, stop.edges.size
        if isinstance(step.place.draw, Decision):
            menu: Menu = values[0]
            self.budget.pay(len(menu.results))
            stop.edges.add([[1, -1, pick] for pick in range(len(menu.results))])
            owner = (CHANCE, MIN, MAX, BOTH)[2 * bool(menu.offer(MAX)) + bool(menu.offer(MIN))]
            return first, len(menu.results), owner, menu.width
        table: Any = tables.CERTAIN
        if self._has_nodes(step):
            given = dict(zip(read, map(box, values), strict=True))
            table = self.solver.table(step, (0, *map(given.get, step.place.variables)), 0)
            table = table if isinstance(table, Table) else finish(table)
        if (stop, table) not in self._known_tables:
            self.budget.pay(_STEPS_PER_TABLE + 4 * len(table.weights))
            chances = [self.numbers.index(fmpq(weight, table.total)) for weight in table.weights]
            rows = [[-1, *map(self.codes.code, outcome)] for outcome in table.outcomes]
            blank = [0] * (stop.edges.rows.shape[1] - 2)
            for end in table.ends:
                rows.append([self._ending(stop, first + len(rows), table, end), *blank])
            stop.edges.add([[chance, *row] for chance, row in zip(chances, rows, strict=True)])
            self._known_tables[stop, table] = first, len(rows), CHANCE, 0
        return self._known_tables[stop, table]

    def _ending(self, stop: Stop, row: int, table: Table, end: tables.State) -> int:
        span = stop.step.place.span
        if end == tables.TOO_DEEP and table.end_weights()[end] > table.total * MOST_UNRESOLVED:
            end = tables.failure(breach(self.context.limits, "call_depth").at(span))
        if end[0] == tables.FAILED:
            self.plan.check_failure(span)
            problem = self._failing_rows[stop, row] = evolve(end[1], span=end[1].span or span)
            self.evaluator.failure(problem)
            return FAILED
        return ENDLESS if end == tables.NEVER_ENDS else UNRESOLVED


def _drained(parts: list[Array]) -> Array:
    whole = np.concatenate(parts)
    parts.clear()
    return whole


_MOST_ANSWERS_SHOWN = 12


def failing_play(explorer: Explorer, graph: Graph) -> Problem:
    """Returns the first failure, with a hint that lists the answers that lead to it.

    The graph may be unfinished, since the search stops at that failure.
    """
    assert explorer.first_failure
    edge, problem = explorer.first_failure
    # The search is breadth first, so the first edge into a node comes from an earlier node.
    nodes, first_edges = np.unique(graph.targets, return_index=True)
    path = [edge]
    while (node := _source(graph, path[-1])) != START:
        path.append(int(first_edges[np.searchsorted(nodes, node)]))
    answers, has_rolls = [], False
    for edge in reversed(path):
        node = _source(graph, edge)
        if graph.owners[node] == CHANCE:
            has_rolls |= bool(graph.degrees[node] > 1)
            continue
        menu, pick = explorer.menu_at(node), edge - int(graph.starts[node])
        answers += [
            f"{offer.asked} answers {quoted(offer.options[menu.option(side, pick)])}"
            for side in SIDES
            if (offer := menu.offer(side))
        ]
    if (more := len(answers) - _MOST_ANSWERS_SHOWN) > 1:
        answers[_MOST_ANSWERS_SHOWN - 1 : -1] = [f"{more:,} more answers follow"]
    when = f"when {', then '.join(answers)}" if answers else "before anyone chooses"
    hint = (
        f"This happens {when}{', on some rolls' * has_rolls}. Mend the script, or use --never "
        "to say what a play that fails scores."
    )
    return evolve(problem, hint=f"{problem.hint} {hint}" if problem.hint else hint)


def _source(graph: Graph, edge: int) -> int:
    return int(np.searchsorted(graph.starts, edge, "right")) - 1
