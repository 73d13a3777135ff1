"""Solves x = constant + P x in fractions, for a sparse P under which every walk ends.

Unknowns are eliminated while that adds few terms, and what is left goes to FLINT as a dense system.
"""

from collections.abc import Callable, Mapping

from flint import fmpq_mat

from gsruntime.best.games.graph import ONE, ZERO, Node, Number

# Is told of work before it is done, in steps of about a microsecond. It may raise.
Pay = Callable[[int], object]
Rows = dict[int, dict[int, Number]]

_FILLS = 2, 6, 16, 40
_SMALL_SYSTEM = 8


class TooLong(Exception):
    """Work that is optional has used up its allowance."""


def allowance(steps: int) -> Pay:
    """A `Pay` that raises TooLong after this many steps."""

    def pay(more: int) -> None:
        nonlocal steps
        if (steps := steps - more) < 0:
            raise TooLong

    return pay


def cost(number: Number) -> int:
    """Of an operation on a fraction as long as this."""
    words: int = number.height_bits() // 400
    return 1 + words + words * words // 16


def solved(rows: Rows, constants: dict[int, Number], pay: Pay) -> dict[int, Number]:
    """Uses up its arguments."""
    columns: dict[int, set[int]] = {unknown: set() for unknown in rows}
    for unknown, row in rows.items():
        for other in row:
            columns[other].add(unknown)
    removed = []
    for most in _FILLS:
        for unknown in list(rows):
            row, users = rows[unknown], columns[unknown]
            if len(row) * len(users) > most and len(rows) > _SMALL_SYSTEM:
                continue
            if unknown in row:
                users.remove(unknown)
                repeats = 1 / (1 - row.pop(unknown))
                constants[unknown] *= repeats
                row = {other: chance * repeats for other, chance in row.items()}
            constant = constants[unknown]
            pay((1 + len(row)) * (1 + len(users)) * cost(constant))
            for other in row:
                columns[other].remove(unknown)
                columns[other].update(users)
            for user in users:
                theirs = rows[user]
                share = theirs.pop(unknown)
                constants[user] += share * constant
                for other, chance in row.items():
                    theirs[other] = theirs.get(other, ZERO) + share * chance
            removed.append((unknown, row))
            del rows[unknown]
    if rows:
        constants.update(_dense(rows, constants, pay))
    for unknown, row in reversed(removed):
        for other, chance in row.items():
            constants[unknown] += chance * constants[other]
        pay(len(row) * cost(constants[unknown]))
    return constants


def _dense(rows: Rows, constants: Mapping[int, Number], pay: Pay) -> dict[int, Number]:
    size, places = len(rows), {unknown: at for at, unknown in enumerate(rows)}
    bits = max((x.height_bits() for row in rows.values() for x in row.values()), default=1)
    length = size * bits + max(constants[unknown].height_bits() for unknown in rows)
    pay(size**2 * (1 + length // 2000) + size**3 // 200)
    matrix = fmpq_mat(size, size)
    for unknown, row in rows.items():
        for other, chance in row.items():
            matrix[places[unknown], places[other]] = -chance
        matrix[places[unknown], places[unknown]] += 1
    solution = matrix.solve(fmpq_mat(size, 1, [constants[unknown] for unknown in rows]))
    return dict(zip(rows, solution.entries(), strict=True))


def leading_out(following: Mapping[int, list[int]]) -> set[int]:
    """The nodes from which a walk can get to one that is not among them."""
    before: dict[int, list[int]] = {}
    for node, targets in following.items():
        for target in targets:
            before.setdefault(target, []).append(node)
    queue = [node for node in before if node not in following]
    found = set[int]()
    for node in queue:
        new = set(before.get(node, ())) - found
        found |= new
        queue += new
    return found


def exits(nodes: Mapping[int, Node], entering: Mapping[int, Number], pay: Pay) -> dict[int, Number]:
    """How the weight that enters some chance nodes leaves them. What never does is left out."""
    passed = leading_out({at: [edge[2] for edge in node.edges] for at, node in nodes.items()})
    rows: Rows = {at: {} for at in passed}
    for at in passed:
        for chance, _, target in nodes[at].edges:
            if target in rows:
                rows[target][at] = rows[target].get(at, ZERO) + chance
    visits = solved(rows, {at: entering.get(at, ZERO) * ONE for at in passed}, pay)
    found: dict[int, Number] = {}
    for at, count in visits.items():
        for chance, _, target in nodes[at].edges:
            if target not in nodes and count:
                found[target] = found.get(target, ZERO) + count * chance
    return found
