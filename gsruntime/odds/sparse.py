"""Two algorithms on the sparse graph of a Markov chain, which odds and best play share.

`components` finds the strongly connected components, by Tarjan's algorithm without recursion.

`solved` solves x = constant + P x exactly. It eliminates unknowns one at a time for as long as that
adds few new terms, which is all that a small or thin system needs. FLINT solves what is left as one
dense system. The numbers may be Python's Fractions or FLINT's own, since FLINT is slow to import
and a small question should not need it.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

Rational: TypeAlias = Any  # A Fraction or an fmpq. One system has only one of the two kinds.
# For each unknown, the coefficient of each unknown in its equation.
Rows: TypeAlias = dict[int, dict[int, Rational]]
# This is told of work before it is done, in steps of about a microsecond. It may raise.
Pay: TypeAlias = Callable[[int], object]

# Each pass eliminates the unknowns that add at most this many terms. Cheap ones go first.
_FILLS = 2, 6, 16, 40
# A system of at most this size is eliminated whole. With Fractions, that saves importing FLINT.
_SMALL_SYSTEM, _SMALL_SYSTEM_OF_FRACTIONS = 8, 16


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


def _bits(number: Rational) -> int:
    return int(max(number.numerator.bit_length(), number.denominator.bit_length()))


def cost(number: Rational) -> int:
    """The steps for one multiplication and addition of numbers as long as this one."""
    if type(number) is Fraction:
        bits = number.denominator.bit_length()
        return 6 + bits // 100 + bits**2 // 10**6
    words: int = number.height_bits() // 400
    return 1 + words + words * words // 16


def solved(
    rows: Rows, constants: dict[int, Rational], pay: Pay, first: int = 0
) -> dict[int, Rational]:
    """Solves x[i] = constants[i] + the sum of rows[i][j] * x[j]. It changes its arguments.

    Every walk through the rows must end, so that there is one solution. The unknowns numbered below
    `first` are eliminated first, however many terms that adds.
    """
    in_fractions = type(next(iter(constants.values()), None)) is Fraction
    small = _SMALL_SYSTEM_OF_FRACTIONS if in_fractions else _SMALL_SYSTEM
    columns: dict[int, set[int]] = {unknown: set() for unknown in rows}
    for unknown, row in rows.items():
        for other in row:
            columns[other].add(unknown)
    removed = []
    for most in _FILLS:
        for unknown in list(rows):
            row, users = rows[unknown], columns[unknown]
            if len(row) * len(users) > most and len(rows) > small and not 0 <= unknown < first:
                continue
            if unknown in row:
                users.remove(unknown)
                repeats = 1 / (1 - row.pop(unknown))
                constants[unknown] *= repeats
                row = {other: chance * repeats for other, chance in row.items()}
            constant = constants[unknown]
            # The constant is often 0 in odds, and then the coefficients are the long numbers.
            typical = constant or next(iter(row.values()), constant)
            pay((1 + len(row)) * (1 + len(users)) * cost(typical))
            for other in row:
                columns[other].remove(unknown)
                columns[other].update(users)
            for user in users:
                theirs = rows[user]
                share = theirs.pop(unknown)
                constants[user] += share * constant
                for other, chance in row.items():
                    theirs[other] = theirs.get(other, 0) + share * chance
            removed.append((unknown, row))
            del rows[unknown]
    if rows:
        for unknown, x in zip(rows, _dense(rows, constants, pay), strict=True):
            constants[unknown] = Fraction(int(x.p), int(x.q)) if in_fractions else x
    for unknown, row in reversed(removed):
        for other, chance in row.items():
            constants[unknown] += chance * constants[other]
        pay(len(row) * cost(constants[unknown]))
    return constants


def _dense(rows: Rows, constants: dict[int, Rational], pay: Pay) -> list[Rational]:
    """The solution in the order of the rows, as FLINT's fractions."""
    size, places = len(rows), {unknown: at for at, unknown in enumerate(rows)}
    bits = max((_bits(x) for row in rows.values() for x in row.values()), default=1)
    length = size * bits + max(_bits(constants[unknown]) for unknown in rows)
    pay(size**2 * (1 + length // 2000) + size**3 // 200)
    from flint import fmpq, fmpq_mat

    def native(x: Rational) -> Rational:
        return fmpq(x.numerator, x.denominator) if type(x) is Fraction else x

    matrix = fmpq_mat(size, size)
    for unknown, row in rows.items():
        for other, chance in row.items():
            matrix[places[unknown], places[other]] = -native(chance)
        matrix[places[unknown], places[unknown]] += 1
    known = fmpq_mat(size, 1, [native(constants[unknown]) for unknown in rows])
    return list(matrix.solve(known).entries())
