"""Strongly connected components, by Tarjan's algorithm without recursion."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from gsruntime.odds import costs
from gsruntime.values.limits import Meter


def components(successors: Sequence[Sequence[int]], roots: Iterable[int]) -> list[list[int]]:
    """Those reachable from the roots. Each comes after all that it leads to."""
    finished = len(successors) + 1
    low = [0] * len(successors)
    unfinished: list[int] = []
    found = []
    for root in roots:
        if low[root]:
            continue
        unfinished.append(root)
        low[root] = 1
        path = [(root, 1, iter(successors[root]))]
        while path:
            node, height, edges = path[-1]
            for other in edges:
                if not low[other]:
                    unfinished.append(other)
                    low[other] = len(unfinished)
                    path.append((other, len(unfinished), iter(successors[other])))
                    break
                if low[other] < low[node]:
                    low[node] = low[other]
            else:
                path.pop()
                if low[node] == height:
                    found.append(unfinished[height - 1 :])
                    del unfinished[height - 1 :]
                    for member in found[-1]:
                        low[member] = finished
                elif low[node] < low[path[-1][0]]:
                    low[path[-1][0]] = low[node]
    return found


# MERGED Solves for the visits to each state of one strongly connected component: x = inflow + x P.
# MERGED
# MERGED States that are cheap to remove are removed first, as in sparse Gaussian elimination; that is all
# MERGED a small or thin component needs. What is left goes to FLINT as one dense system.


def visits(
    meter: Meter, chances: Sequence[dict[int, Fraction]], inflow: Sequence[int], passing: int
) -> list[Fraction]:
    """The first `passing` states are only passed through, and are removed whatever that costs."""
    rows = {state: dict(row) for state, row in enumerate(chances)}
    columns: dict[int, dict[int, None]] = {state: {} for state in rows}
    for state, row in rows.items():
        for other in row:
            columns[other][state] = None
    entering = [Fraction(weight) for weight in inflow]
    removed = []
    for state in range(len(chances)):
        row, sources = rows[state], columns[state]
        fills_in = len(row) * len(sources) > costs.CHEAP_FILL and len(rows) > costs.SMALL_SYSTEM
        if fills_in and state >= passing:
            continue
        repeats = 1 / (1 - row.pop(state, Fraction(0)))
        sources.pop(state, None)
        size = repeats.numerator.bit_length() + entering[state].denominator.bit_length()
        meter.pay(costs.FRACTION * (1 + len(row)) * (1 + len(sources)) * costs.of_fraction(size))
        incoming = {source: rows[source].pop(state) * repeats for source in sources}
        entering[state] *= repeats
        for other, chance in row.items():
            del columns[other][state]
            entering[other] += entering[state] * chance
            for source, arriving in incoming.items():
                rows[source][other] = rows[source].get(other, 0) + arriving * chance
                columns[other][source] = None
        removed.append((state, incoming))
        del rows[state]
    if rows:
        for state, count in zip(rows, _dense(meter, rows, entering), strict=True):
            entering[state] = count
    for state, incoming in reversed(removed):
        for source, chance in incoming.items():
            meter.pay(costs.of_back_substitution(entering[source].denominator.bit_length()))
            entering[state] += entering[source] * chance
    return entering


def _dense(
    meter: Meter, rows: dict[int, dict[int, Fraction]], entering: list[Fraction]
) -> list[Fraction]:
    size = len(rows)
    bits = max(chance.denominator.bit_length() for row in rows.values() for chance in row.values())
    meter.pay(costs.of_dense_solve(size, bits))
    from flint import fmpq, fmpq_mat

    number = {state: at for at, state in enumerate(rows)}
    matrix = fmpq_mat(size, size)
    for state, row in rows.items():
        for other, chance in row.items():
            matrix[number[other], number[state]] = -fmpq(chance.numerator, chance.denominator)
        matrix[number[state], number[state]] += 1
    known = [fmpq(entering[state].numerator, entering[state].denominator) for state in rows]
    solution = matrix.solve(fmpq_mat(size, 1, known))
    return [Fraction(int(solution[at, 0].p), int(solution[at, 0].q)) for at in range(size)]
