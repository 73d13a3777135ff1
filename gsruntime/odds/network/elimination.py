"""Computes the chances of one node of a network, by variable elimination.

A *factor* is a table with a column for each of some nodes and a weight for each row. Different
factors are independent. Nodes are taken in the order of the script, and these rules keep the tables
small:

- A draw is made only when a node needs it.
- Two factors are joined only when a node needs both.
- A function whose inputs are all in one factor is computed at once, since that adds no rows.
- A column is dropped after its last use, and equal rows are merged before the table grows.

Memory is counted in *cells*, and is charged to the budget before it is used.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import chain, islice, repeat
from math import lcm
from operator import add, mul
from typing import Any, NamedTuple

from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.network.nodes import ON_COLUMNS, Chances, Mapped, Node, NotApplicable
from gsruntime.odds.network.sums import Fold
from gsruntime.values.kinds import Container, size_of

OPERATIONS_BETWEEN_MERGES = 12
CELLS_PER_CALL = costs.NETWORK_CALL * costs.CELLS_PER_STEP
_CELLS_BETWEEN_CHECKS = 5000


def cells_in(value: Any) -> int:
    """Estimates a value's size. The network's tuples keep any nested tuple last."""
    if type(value) is tuple:
        return len(value) + (cells_in(value[-1]) if value else 0)
    if type(value) is Outcomes:
        return len(value.values) * (2 + cells_in(value.values[-1]))
    return size_of(value) if isinstance(value, Container | str) else 0


class Outcomes(NamedTuple):
    values: list[Any]
    weights: list[int]
    total: int


class Memo(dict[Any, Any]):
    """Caches a node's function. Most rows share their inputs, and a dict lookup stays in C.

    It reports the `cells` inside its results to `hold`, since they may far outnumber the rows.
    """

    def __init__(
        self, function: Callable[..., Any], inputs: int, hold: Callable[[int, int], None]
    ) -> None:
        self.function, self.spreads, self.hold = function, inputs != 1, hold
        self.cells = self._unpaid = 0

    def __missing__(self, key: Any) -> Any:
        value = self[key] = self.function(*key) if self.spreads else self.function(key)
        self._unpaid += CELLS_PER_CALL + (0 if type(value) is int else cells_in(value))
        if self._unpaid > _CELLS_BETWEEN_CHECKS:
            self._settle()
        return value

    def _settle(self) -> None:
        paid = self._unpaid // costs.CELLS_PER_STEP
        self.cells, self._unpaid = self.cells + self._unpaid, 0
        self.hold(paid, self.cells)

    def results(self, keys: Iterable[Any]) -> list[Any]:
        results = list(map(self.__getitem__, keys))
        self._settle()
        self.cells -= CELLS_PER_CALL * len(self)
        return results


class Factor:
    def __init__(self) -> None:
        self.columns: dict[Node, Sequence[Any]] = {}
        self.weights, self.total, self.counted = [1], 1, 0
        # Operations since a column was dropped, or None if no two rows can be equal.
        self.unmerged: int | None = None
        # How many operations to go without a merge. It grows while merges gain little.
        self.patience = OPERATIONS_BETWEEN_MERGES

    def cells(self, rows: int) -> int:
        return rows * (len(self.columns) + 2 * costs.of_weights(self.total))


def users_of(roots: Iterable[Node]) -> dict[Node, list[Node]]:
    """Maps each node that the roots depend on to the nodes that read it, once for each read."""
    users: dict[Node, list[Node]] = {root: [] for root in roots}
    stack = list(users)
    while stack:
        node = stack.pop()
        for each in node.inputs:
            if each not in users:
                users[each] = []
                stack.append(each)
            users[each].append(node)
    return users


def _repeated(column: Iterable[Any], times: Iterable[int]) -> list[Any]:
    return list(chain.from_iterable(map(repeat, column, times)))


class Elimination:
    """One run of the algorithm. `traced` is the id of the last node that the trace made.

    Any node may be a check, even a bare draw. If a check can be 1, this raises `NotApplicable`.
    """

    def __init__(self, budget: Budget, result: Node, checks: Sequence[Node], traced: int) -> None:
        self.budget, self.result, self.checks, self.traced = budget, result, set(checks), traced
        self.users = users_of([result, *checks])
        budget.pay(2 * len(self.users))
        self.unused = {node: len(users) + (node is result) for node, users in self.users.items()}
        self.factors: dict[Node, Factor] = {}
        self.done: set[Node] = set()
        # `contents` counts the cells inside each column's values. `held` is the sum of those and of
        # the cells of all the factors.
        self.contents: dict[Node, int] = {}
        self.held = 0

    def run(self) -> Generator[int, None, Chances]:
        """Yields the steps that it expects to spend, before each large piece of work."""
        traced = (x for x in self.users if x.id <= self.traced and not x.draw)
        joins = (x for x in traced if x.inputs[1:] or (isinstance(x, Fold) and not x.is_bag))
        for goal in sorted({*joins, *self.checks, self.result}, key=lambda x: x.id):
            stack = [goal]
            while stack:
                if waiting := [x for x in stack[-1].inputs if x not in self.done]:
                    stack.append(waiting[0])
                elif (node := stack.pop()) not in self.done:
                    yield from self._compute(node)
        factor = self.factors[self.result]
        self._merge(factor)
        return dict(zip(factor.columns[self.result], factor.weights, strict=True)), factor.total

    def _compute(self, node: Node) -> Generator[int, None, None]:
        factor, *others = dict.fromkeys(map(self.factors.__getitem__, node.inputs)) or [Factor()]
        if self._is_last_use_of_two(node):
            yield from self._combine(node, factor, others.pop())
        for other in others:
            yield from self._join(factor, other)
        if node.draw:
            yield from self._draw(node, factor)
        ready = self._ready(node, factor) if node in self.done else [node]
        ready += [x for each in factor.columns for x in self._ready(each, factor)] if others else []
        while ready:
            if (node := ready.pop()) not in self.done:
                self._apply(node, factor)
                ready += self._ready(node, factor)

    def _is_last_use_of_two(self, node: Node) -> bool:
        return (
            len(set(node.inputs)) == len(node.inputs) == 2
            and not node.draw
            and node not in self.checks
            and all(self.unused[x] == 1 == len(self.factors[x].columns) for x in node.inputs)
        )

    def _combine(self, node: Node, factor: Factor, other: Factor) -> Generator[int, None, None]:
        """Joins, applies and merges in one pass, so the table of pairs is never stored."""
        assert node.function
        self._merge(factor)
        self._merge(other)
        factor.total *= other.total
        (ones,), (others,) = factor.columns.values(), other.columns.values()
        each = len(others) * (costs.of_weights(factor.total) + (node.function is not add))
        yield len(ones) * each
        made: dict[Any, int] = {}
        so_far, contents = made.get, 0
        for one, weight in zip(ones, factor.weights, strict=True):
            self._hold(each // 2 + 1, contents + len(made) * CELLS_PER_CALL)
            results = map(node.function, repeat(one), others)
            for result, theirs in zip(results, other.weights, strict=True):
                made[result] = so_far(result, 0) + weight * theirs
            contents = len(made) * (cells_in(result) + costs.of_weights(factor.total))
        for used in node.inputs:
            del self.factors[used]
            self.held -= self.contents.pop(used, 0)
        self._count(other, 0)
        self.contents[node] = contents
        self.held += contents
        factor.columns, factor.weights = {}, list(made.values())
        self._store(node, factor, list(made))

    def _ready(self, node: Node, factor: Factor) -> list[Node]:
        columns = factor.columns
        return [
            user
            for user in reversed(self.users[node])
            if not user.draw and user not in self.done and all(x in columns for x in user.inputs)
        ]

    def _keys(self, node: Node, factor: Factor) -> Iterable[Any]:
        columns = [factor.columns[each] for each in node.inputs]
        return columns[0] if len(columns) == 1 else zip(*columns, strict=True) if columns else [()]

    def _apply(self, node: Node, factor: Factor) -> None:
        assert node.function
        rows = len(factor.weights)
        self.budget.pay(costs.NETWORK_NODE + rows * (1 + len(node.inputs)) // costs.CELLS_PER_STEP)
        if node.function is add:
            column = list(map(add, *[factor.columns[each] for each in node.inputs]))
        elif type(node) is Mapped:
            column = list(map(node.function, factor.columns[node.inputs[0]]))
        elif node.call and node.call[0] in ON_COLUMNS and self._are_flat(node.inputs):
            given = (factor.columns[x] if isinstance(x, Node) else [x] * rows for x in node.call[1])
            column = ON_COLUMNS[node.call[0]](*given)
        else:
            column = self._results(node, factor, Memo(node.function, len(node.inputs), self._hold))
        self._release(node, factor)
        self._store(node, factor, column)
        if factor.unmerged is not None:
            factor.unmerged += 1
            if factor.unmerged > factor.patience:
                self._merge(factor)

    def _are_flat(self, nodes: Iterable[Node]) -> bool:
        """Whether the nodes' values hold no cells. A copy would keep those alive uncounted."""
        return not any(map(self.contents.get, nodes))

    def _results(self, node: Node, factor: Factor, memo: Memo) -> list[Any]:
        results = memo.results(self._keys(node, factor))
        if self.unused[node]:
            self.contents[node] = memo.cells
            self.held += memo.cells
        return results

    def _hold(self, steps: int, cells: int) -> None:
        self.budget.pay(steps)
        self.budget.check_room((self.held + cells) // costs.CELLS_PER_STATE)

    def _store(self, node: Node, factor: Factor, column: Sequence[Any]) -> None:
        if node in self.checks and 1 in column:
            raise NotApplicable
        self.done.add(node)
        if self.unused[node]:
            factor.columns[node], self.factors[node] = column, factor
        self._count(factor, factor.cells(len(factor.weights)) if factor.columns else 0)

    def _count(self, factor: Factor, cells: int) -> None:
        self.held, factor.counted = self.held + cells - factor.counted, cells
        self._hold(0, 0)

    def _release(self, node: Node, factor: Factor) -> None:
        for each in node.inputs:
            self.unused[each] -= 1
            if not self.unused[each]:
                del factor.columns[each], self.factors[each]
                self.held -= self.contents.pop(each, 0)
                factor.unmerged = factor.unmerged or 0

    def _merge(self, factor: Factor) -> None:
        if factor.unmerged is None:
            return
        rows, factor.unmerged = len(factor.weights), None
        # A tuple is hashed afresh each time.
        hashed = sum(len(x[-1]) for x in factor.columns.values() if type(x[-1]) is tuple)
        steps = rows // 2 + (factor.cells(rows) + rows * hashed) // costs.CELLS_PER_STEP
        merged: dict[Any, int] = {}
        so_far = merged.get
        keys = zip(*factor.columns.values(), strict=True) if factor.columns else repeat(())
        pairs = zip(keys, factor.weights, strict=False)
        # Rows whose hashes collide merge very slowly, so the budget sees the clock between batches.
        for start in range(0, rows, costs.ROWS_PER_BATCH):
            self.budget.pay(steps * min(costs.ROWS_PER_BATCH, rows - start) // rows)
            for key, weight in islice(pairs, costs.ROWS_PER_BATCH):
                merged[key] = so_far(key, 0) + weight
        has_gained = 8 * len(merged) < 7 * rows
        factor.patience = OPERATIONS_BETWEEN_MERGES if has_gained else min(2 * factor.patience, 50)
        if len(merged) < rows:
            factor.columns = dict(zip(factor.columns, zip(*merged, strict=True), strict=True))
            factor.weights = list(merged.values())

    def _grow(self, factor: Factor, rows: int, columns: int) -> Generator[int, None, None]:
        cells = factor.cells(rows) + rows * columns
        self._count(factor, cells)
        yield rows + cells // 2
        self.budget.pay(cells // costs.CELLS_PER_STEP)

    def _join(self, factor: Factor, other: Factor) -> Generator[int, None, None]:
        self._merge(factor)
        self._merge(other)
        mine, theirs = len(factor.weights), len(other.weights)
        factor.total *= other.total
        self._count(other, 0)
        yield from self._grow(factor, mine * theirs, len(other.columns))
        factor.columns = {
            x: _repeated(column, repeat(theirs)) for x, column in factor.columns.items()
        }
        for node, column in other.columns.items():
            factor.columns[node], self.factors[node] = list(column) * mine, factor
        factor.weights = [a * b for a in factor.weights for b in other.weights]

    def _draw(self, node: Node, factor: Factor) -> Generator[int, None, None]:
        self._merge(factor)
        memo = Memo(lambda *given: self._outcomes(node, given), len(node.inputs), self._hold)
        tables = self._results(node, factor, memo)
        self._release(node, factor)
        scale = lcm(*{total for _, _, total in memo.values()})
        for _, weights, total in memo.values():
            if total != scale:
                weights[:] = [weight * (scale // total) for weight in weights]
        lengths = [len(table[0]) for table in tables]
        factor.total *= scale
        yield from self._grow(factor, sum(lengths), 1)
        factor.columns = {x: _repeated(column, lengths) for x, column in factor.columns.items()}
        shares = chain.from_iterable([table[1] for table in tables])
        factor.weights = list(map(mul, _repeated(factor.weights, lengths), shares))
        self._store(node, factor, list(chain.from_iterable([table[0] for table in tables])))

    def _outcomes(self, node: Node, given: Sequence[Any]) -> Outcomes:
        """Returns a draw's outcomes, merging those that its readers cannot tell apart."""
        assert node.draw
        weights, total = node.draw(*given)
        users = self.users[node]
        self.budget.pay(len(weights) * (1 + len(users)) // costs.TABULATED_PER_STEP)
        if node is self.result or node in self.checks or any(x.draw or x.inputs[1:] for x in users):
            return Outcomes(list(weights), list(weights.values()), total)
        seen = zip(*[map(user.function or id, weights) for user in users], strict=True)
        kinds: dict[Any, list[Any]] = {}
        for key, (value, weight) in zip(seen, weights.items(), strict=True):
            kinds.setdefault(key, [value, 0])[1] += weight
        return Outcomes([x for x, _ in kinds.values()], [w for _, w in kinds.values()], total)
