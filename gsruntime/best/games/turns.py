"""Solves one strongly connected component of a game in turns exactly, by strategy iteration.

1. Evaluate the current choices by solving a linear system.
2. Let `MIN` switch to strictly better choices, and repeat until it has none. Then let `MAX` switch
   once, and start again. A strictly better choice cannot create an endless loop.
3. A side with no better choice may still gain by looping for ever. It does so where its value is
   worse than `never`, and tied choices can keep play there whatever the opponent does.

When neither kind of change is left, the values are the game's. Ties are then broken so that the
side that would lose by endless play forces an end, and so that play ends wherever else it can.
"""

from collections.abc import Callable, Collection, Mapping, MutableMapping, Sequence

from attrs import Factory, define

from gsruntime.best.games.graph import CHANCE, ZERO, GameNode, Number
from gsruntime.best.games.linear import leading_out
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.odds.sparse import Pay, Rows, cost, solved

Allowed = Mapping[int, Collection[int]]


@define
class Settled:
    """The values and choices found so far. From a node in `stalls`, play may never end."""

    never: Number
    pay: Pay
    values: MutableMapping[int, Number]
    choices: dict[int, int] = Factory(dict)
    stalls: set[int] = Factory(set)

    def worths(self, node: GameNode) -> list[Number]:
        values = self.values
        return [reward + values[target] for _, reward, target in node.edges]


def solve_node(known: Settled, number: int, node: GameNode) -> None:
    """Solve a node that is on no cycle."""
    values, stalls = known.values, known.stalls
    if node.owner == CHANCE:
        value = ZERO
        for chance, reward, target in node.edges:
            value += chance * (reward + values[target] if reward else values[target])
        if stalls and any(edge[2] in stalls for edge in node.edges):
            stalls.add(number)
    else:
        worths = known.worths(node)
        value = max(worths) if node.owner == MAX else min(worths)
        choice = worths.index(value)
        if node.edges[choice][2] in stalls:
            ties = (at for at, worth in enumerate(worths) if worth == value)
            choice = next((at for at in ties if node.edges[at][2] not in stalls), choice)
            if node.edges[choice][2] in stalls:
                stalls.add(number)
        known.choices[number] = choice
    values[number] = value
    known.pay((1 + len(node.edges)) * cost(value))


class Component:
    """One component to solve. It starts from the choices in `known`, if there are any."""

    def __init__(self, known: Settled, nodes: Mapping[int, GameNode]) -> None:
        self.known, self.nodes, self.choices = known, nodes, known.choices
        self.owned = {side: [at for at in nodes if nodes[at].owner == side] for side in SIDES}
        self.ties: dict[int, Sequence[int]] = {at: range(len(x.edges)) for at, x in nodes.items()}
        self.size = sum(len(node.edges) for node in nodes.values())

    def solve(self) -> None:
        if not all(at in self.choices for side in SIDES for at in self.owned[side]):
            self.choices.update(dict.fromkeys(self.owned[MAX] + self.owned[MIN], 0))
            self.choices.update(self._attracted(self.nodes, self.ties, SIDES))
        while True:
            ending = self._evaluate()
            if not (self._improve(MIN) or self._improve(MAX)):
                break
        if any(len(self.ties[at]) > 1 for side in SIDES for at in self.owned[side]):
            self._break_ties()
            ending = leading_out(self._following())
        targets = (target for each in self._following().values() for target in each)
        if len(ending) < len(self.nodes) or not self.known.stalls.isdisjoint(targets):
            self.known.stalls.update(self.nodes)

    def _following(self) -> dict[int, list[int]]:
        return {
            at: [node.edges[self.choices[at]][2]] if node.owner else [x[2] for x in node.edges]
            for at, node in self.nodes.items()
        }

    def _evaluate(self) -> set[int]:
        """Sets the values under the present choices, and gives the nodes that play can leave."""
        known, values = self.known, self.known.values
        known.pay(4 * self.size)
        ending = leading_out(self._following())
        for at in self.nodes.keys() - ending:
            values[at] = known.never
        rows: Rows = {}
        constants = {}
        for at, node in self.nodes.items():
            if at in ending:
                row, constant = dict[int, Number](), ZERO
                taken = [node.edges[self.choices[at]]] if node.owner else node.edges
                for chance, reward, target in taken:
                    if target in ending:
                        row[target] = row.get(target, ZERO) + chance
                    else:
                        reward += values[target]
                    if reward:
                        constant += chance * reward
                rows[at], constants[at] = row, constant
        values.update(solved(rows, constants, known.pay))
        return ending

    def _improve(self, side: int) -> bool:
        changed = False
        for at in self.owned[side]:
            worths = self.known.worths(self.nodes[at])
            best = max(worths) if side == MAX else min(worths)
            self.ties[at] = ties = [place for place, x in enumerate(worths) if x == best]
            if self.choices[at] not in ties:
                self.choices[at], changed = ties[0], True
        return changed or self._stall(side)

    def _worse_than_never(self, side: int) -> set[int]:
        values, never = self.known.values, self.known.never
        return {
            at for at in self.nodes if (values[at] < never if side == MAX else values[at] > never)
        }

    def _stall(self, side: int) -> bool:
        if all(len(self.ties[at]) == 1 for at in self.owned[side]):
            return False
        region, allowed = self._worse_than_never(side), dict(self.ties)
        if side == MIN:
            allowed.update({at: [self.choices[at]] for at in self.owned[MAX]})
        trap = region - self._attracted(region, allowed, [-side]).keys()
        changes = {
            at: next(x for x in allowed[at] if self.nodes[at].edges[x][2] in trap)
            for at in trap
            if self.nodes[at].owner == side
            and self.nodes[at].edges[self.choices[at]][2] not in trap
        }
        self.choices.update(changes)
        return bool(changes)

    def _break_ties(self) -> None:
        allowed = dict(self.ties)
        for side in SIDES:
            forced = self._attracted(self._worse_than_never(-side), self.ties, [side])
            mine = {at: x for at, x in forced.items() if self.nodes[at].owner == side}
            self.choices.update(mine)
            allowed.update({at: [choice] for at, choice in mine.items()})
        for is_goal in (None, lambda target: target not in self.known.stalls):
            self.choices.update(self._attracted(self.nodes, allowed, SIDES, is_goal))

    def _attracted(
        self,
        region: Collection[int],
        allowed: Allowed,
        sides: Collection[int],
        is_goal: Callable[[int], bool] | None = None,
    ) -> dict[int, int]:
        """The nodes from which these sides can leave the region with some chance, and by which
        edge.
        """
        self.known.pay(2 * self.size)
        needed, before = {}, dict[int, list[tuple[int, int]]]()
        for at in region:
            node = self.nodes[at]
            needed[at] = 1 if node.owner == CHANCE or node.owner in sides else len(allowed[at])
            for place in allowed[at]:
                before.setdefault(node.edges[place][2], []).append((at, place))
        queue = [at for at in before if at not in region and (not is_goal or is_goal(at))]
        found = {}
        for target in queue:
            for at, place in before.get(target, ()):
                needed[at] -= 1
                if not needed[at]:
                    found[at] = place
                    queue.append(at)
        return found
