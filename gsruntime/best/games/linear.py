"""Finds where weight leaves a set of chance nodes, and limits the steps of optional work."""

from collections.abc import Mapping

from gsruntime.best.games.graph import ONE, ZERO, GameNode, Number
from gsruntime.odds.sparse import Pay, Rows, solved


class TooLong(Exception):
    """Work that is optional has used up its allowance."""


def allowance(steps: int) -> Pay:
    """A `Pay` that raises TooLong after this many steps."""

    def pay(more: int) -> None:
        nonlocal steps
        if (steps := steps - more) < 0:
            raise TooLong

    return pay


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


def exits(
    nodes: Mapping[int, GameNode], entering: Mapping[int, Number], pay: Pay
) -> dict[int, Number]:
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
