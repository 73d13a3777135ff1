"""Lists the graph of a script's states without its health, as far as it is needed.

A node is a stack of states, because a call that lowers health cannot have a table of its own. An
edge runs from one *stop* to the next. A stop is a loop's head, the moment after a hit, or the
moment at which a new health appears. All other rolls on the way are summed out.

Hits on one token that lead to the same nodes become one table of damage. If the script goes on to
read the amount of damage, the nodes differ, so nothing is lost.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from math import gcd, lcm, prod
from typing import NamedTuple, TypeAlias

from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import read_in
from gsruntime.odds import costs
from gsruntime.odds.health.axes import STALE, TOKENS, Amounts, Axis, replaced, tokens_in
from gsruntime.odds.passes.health import Health, Lower, Path
from gsruntime.odds.states.plan import Step
from gsruntime.odds.states.solver import Solver, finish
from gsruntime.odds.tables import FAILED, RETURNED, UNRESOLVED, Inexact, State, Table, summed
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import MAX_INTEGER, size_of

# The steps charged for a node, whose values are searched for health.
HEALTH_NODE = 40
# Larger health is not followed, since an axis needs a square matrix for each kind of damage.
MOST_HEALTH = 2_000
# If the graph has more nodes than these allow, then health is not what makes the states many.
FIRST_HEALTH_NODES, NODES_PER_HEALTH, MOST_HEALTH_NODES = 3_000, 20, 100_000
# Listing more nodes than this to bound a mean costs more than following the tail.
UNLIKELY_NODES = 100

Stack: TypeAlias = tuple[tuple[t.Function, State], ...]


class Node:
    """Nodes that are lower in `order` run first, which merges the most."""

    def __init__(self, stack: Stack, number: int) -> None:
        self.stack, self.number = stack, number
        self.order = (*[state[0] for _, state in stack], -1, number)
        self.end = stack[0][1] if stack[0][1][0] < 0 else None
        self.is_stop = self.end is not None
        self.starting: Edge | None = None

    @cached_property
    def tokens(self) -> list[int]:
        return sorted({token for _, state in self.stack for token in tokens_in(state)})


class Edge(NamedTuple):
    """`starts` are the tokens that are new at `to`, with the tables of their values."""

    chance: Fraction
    to: Node
    starts: tuple[tuple[int, Amounts], ...] = ()


class Hit(NamedTuple):
    """An edge that deals damage. It leads to one of three nodes: health above, at or below 0."""

    chance: Fraction
    token: int
    damage: Amounts
    alive: Node
    zero: Node
    below: Node


class AxisChanged(Exception):
    """A new start or kind of damage has renumbered the positions, so the weights start again."""


def _as_amounts(pairs: list[tuple[int, Fraction]]) -> tuple[Fraction, Amounts]:
    """The chance of any of them, and their table."""
    total = lcm(*[chance.denominator for _, chance in pairs])
    weights = summed((amount, int(chance * total)) for amount, chance in pairs)
    common = gcd(*weights.values())
    amounts = tuple(sorted((amount, weight // common) for amount, weight in weights.items()))
    return Fraction(sum(weights.values()), total), amounts


class Control:
    def __init__(self, solver: Solver, health: Health, arguments: State) -> None:
        self.solver, self.health, self.budget = solver, health, solver.budget
        self.plan = plan = solver.plan
        self.axes: dict[int, Axis] = {}
        self._nodes: dict[Stack, Node] = {}
        self._edges: dict[Node, list[Edge | Hit]] = {}
        self._tokens: dict[object, int] = {}
        self._starts: dict[int, dict[Amounts, None]] = {}
        self._ceilings: dict[int, int] = {}
        self._kinds: dict[int, dict[Amounts, None]] = {}
        self._read_later: dict[int, set[t.Variable]] = {}
        self._lowering = self._lowering_functions()
        self._most_nodes = FIRST_HEALTH_NODES
        self.first = self._node(((plan.root, (0, *arguments)),))

    def _lowering_functions(self) -> set[t.Function]:
        draws = [(f, step.place.draw) for f, steps in self.plan.steps.items() for step in steps]
        found = {function for function, draw in draws if isinstance(draw, Lower)}
        calls = [(function, draw) for function, draw in draws if isinstance(draw, t.Call)]
        while more := {f for f, call in calls if call.function in found} - found:
            self.budget.pay(len(calls))
            found |= more
        is_special = any(type(call) is not t.Call and call.function in found for _, call in calls)
        if is_special or found & self.plan.recursive:
            raise Inexact("health")
        return found

    def edges(self, node: Node) -> list[Edge | Hit]:
        if node not in self._edges:
            self._edges[node] = [node.starting] if node.starting else self._walk(node)
            changed = set()
            for edge in self._edges[node]:
                if isinstance(edge, Edge):
                    for token, start in edge.starts:
                        if start not in self._starts.setdefault(token, {}):
                            self._starts[token][start] = None
                            changed.add(token)
                elif edge.damage not in self._kinds.setdefault(edge.token, {}):
                    self._kinds[edge.token][edge.damage] = None
                    changed.add(edge.token)
            renumbered = [token for token in changed if self._renumbers(token)]
            if any(self.axes[token].most > most for token, most in self._ceilings.items()):
                raise Inexact("health")
            if changed:
                self._allow_nodes()
            if renumbered:
                raise AxisChanged
        return self._edges[node]

    @property
    def cuts_tails(self) -> bool:
        """Whether a roll or a call has left some weight unresolved."""
        return ((self.plan.root, UNRESOLVED),) in self._nodes

    def all_ends(self) -> list[State] | None:
        """Every way in which the script can end, unless there is much more of the graph to list."""
        found, most = [self.first], len(self._edges) + UNLIKELY_NODES
        seen = set(found)
        for node in found:
            if len(self._edges) > most:
                return None
            for edge in [] if node.end else self.edges(node):
                onward = (
                    [edge.to] if isinstance(edge, Edge) else [edge.alive, edge.zero, edge.below]
                )
                found += [each for each in dict.fromkeys(onward) if each not in seen]
                seen.update(onward)
        return [node.end for node in found if node.end]

    def _allow_nodes(self) -> None:
        """Allows nodes in proportion to the states that each stands for, countdowns aside."""
        hit = (token for token, kinds in self._kinds.items() if list(kinds) != [((1, 1),)])
        more = NODES_PER_HEALTH * prod(self.axes[token].most for token in hit)
        self._most_nodes = min(FIRST_HEALTH_NODES + more, MOST_HEALTH_NODES)

    def _renumbers(self, token: int) -> bool:
        old, starts = self.axes.get(token), self._starts[token]
        if old and not old.counts_hits and len(starts) == len(old.starts):
            return False
        self.axes[token] = Axis(self.budget, starts, self._kinds.get(token, ()))
        return old is not None

    def _node(self, stack: Stack) -> Node:
        if (node := self._nodes.get(stack)) is None:
            size = sum(size_of(value) for _, state in stack for value in state)
            self.budget.pay(HEALTH_NODE + size // costs.CHEAP_ITEMS_PER_STEP)
            self.budget.held_states += 2 + size // costs.ITEMS_PER_STATE
            self.budget.check_room(0)
            if len(self._nodes) > self._most_nodes:
                raise Inexact("health")
            self._nodes[stack] = node = Node(stack, len(self._nodes))
            if node.end is None:
                node.starting = self._starting(node)
                node.is_stop = bool(node.starting) or self._step(stack).place.first > 0
        return node

    def _step(self, stack: Stack) -> Step:
        function, state = stack[-1]
        return self.plan.steps[function][state[0]]

    def _starting(self, node: Node) -> Edge | None:
        """The edge that gives a token to each health that is still a plain number."""
        starts: dict[int, Amounts] = {}

        def start(value: int, at: Path) -> int:
            if not 0 < value <= MOST_HEALTH:
                return value
            key: object = variable, at
            while (token := self._token(key)) in starts or token in node.tokens:
                key = (key,)
            starts[token] = ((value, 1),)
            return token

        function, state = node.stack[-1]
        values = list(state)
        for at, variable in enumerate(self._step(node.stack).place.variables, 1):
            if paths := self.health.paths.get(variable):
                values[at] = replaced(values[at], paths, start)
        if not starts:
            return None
        started = self._node((*node.stack[:-1], (function, tuple(values))))
        return Edge(Fraction(1), started, tuple(starts.items()))

    def _token(self, key: object) -> int:
        if len(self._tokens) == len(TOKENS):
            raise Inexact("health")
        return self._tokens.setdefault(key, TOKENS[len(self._tokens)])

    def _walk(self, origin: Node) -> list[Edge | Hit]:
        edges: list[Edge] = []
        hits: dict[tuple[int, Node, Node, Node], list[tuple[int, Fraction]]] = {}
        after: dict[tuple[Stack, int], tuple[Node, Node, Node]] = {}
        chances, queue, is_first = {origin: Fraction(1)}, [(origin.order, origin)], True
        while queue:
            chance = chances.pop(node := heappop(queue)[1])
            if node.is_stop and not is_first:
                edges.append((node.starting or Edge(chance, node))._replace(chance=chance))
                continue
            is_first = False
            following: list[tuple[Node, Fraction]] = []
            if not isinstance(self._step(node.stack).place.draw, Lower):
                following += self._following(node.stack)
            elif not (operands := self._arguments(node.stack)):
                following.append((self._failure(), Fraction(1)))
            elif (left := self._known_result(*operands)) is not None:
                following.append((self._resumed(node.stack, (left,)), Fraction(1)))
            else:
                token, amount = operands[:2]
                if (key := (self._trimmed(node.stack), token)) not in after:
                    after[key] = self._after_hit(*key)
                alive, zero, below = after[key]
                hits.setdefault((token, alive, zero, below), []).append((amount, chance))
            self.budget.pay(costs.FRACTION * (1 + len(following)))
            for other, share in following:
                if other not in chances:
                    heappush(queue, (other.order, other))
                    chances[other] = chance * share
                else:
                    chances[other] += chance * share
        merged: list[Edge | Hit] = [*self._with_rolled_starts(edges)]
        for (token, *nodes), pairs in hits.items():
            chance, damage = _as_amounts(pairs)
            merged.append(Hit(chance, token, damage, *nodes))
        return merged

    def _with_rolled_starts(self, edges: list[Edge]) -> list[Edge]:
        """Edges that differ only in one token's start become one, with a table of them."""
        for at in range(max((len(edge.starts) for edge in edges), default=0)):
            self.budget.pay(costs.FRACTION * len(edges))
            groups: dict[object, list[Edge]] = {}
            for edge in edges:
                before, after = edge.starts[:at], edge.starts[at + 1 :]
                tokens = tuple(token for token, _ in edge.starts)
                groups.setdefault((edge.to, tokens, before, after), []).append(edge)
            edges = []
            for first, *others in groups.values():
                if len(first.starts) <= at:
                    edges += [first, *others]
                    continue
                pairs = [(x.starts[at][1][0][0], x.chance) for x in (first, *others)]
                (chance, amounts), starts = _as_amounts(pairs), list(first.starts)
                starts[at] = starts[at][0], amounts
                edges.append(Edge(chance, first.to, tuple(starts)))
        return edges

    def _known_result(self, health: int, amount: int, most: int = MAX_INTEGER) -> int | None:
        """The health after a subtraction, or None if chance decides. Below 0, it is -1."""
        if {type(health), type(amount), type(most)} != {int} or health == STALE:
            raise Inexact("health")
        if not 0 <= amount < 2**31 or health < -(2**31):
            raise Inexact("health")
        if health in TOKENS:
            self._ceilings[health] = min(most, self._ceilings.get(health, most))
            return None if amount else health
        if most < max(0, health):
            raise Inexact("health")
        return max(health - amount, -1 if self.health.tells_zero else 0)

    def _after_hit(self, stack: Stack, token: int) -> tuple[Node, Node, Node]:
        def stale(value: int, _: Path) -> int:
            return STALE if value == token else value

        stack = tuple(
            (function, tuple([replaced(value, None, stale) for value in state]))
            for function, state in stack
        )
        self.budget.pay(HEALTH_NODE)
        alive, zero = self._settled(stack, token), self._settled(stack, 0)
        return alive, zero, self._settled(stack, -1) if self.health.tells_zero else zero

    def _settled(self, stack: Stack, health: int) -> Node:
        """The next stop or draw, by which the amount has usually been forgotten."""
        node = self._resumed(stack, (health,))
        while not node.is_stop and self._step(node.stack).place.draw is None:
            node = self._resumed(node.stack, ())
        node.is_stop = True
        return node

    def _trimmed(self, stack: Stack) -> Stack:
        """The stack without the variables that only the arguments of its last draw read."""
        step, (function, state) = self._step(stack), stack[-1]
        if step.code not in self._read_later:
            assert step.place.draw
            self._read_later[step.code] = {*read_in(step.place.code)} - {*step.place.draw.targets}
        pairs = zip(step.place.variables, state[1:], strict=True)
        kept = [x if variable in self._read_later[step.code] else 0 for variable, x in pairs]
        return (*stack[:-1], (function, (state[0], *kept)))

    def _arguments(self, stack: Stack) -> State | None:
        try:
            return self.solver.arguments(self._step(stack), stack[-1][1])
        except Fault:
            return None

    def _failure(self) -> Node:
        return self._node(((self.plan.root, (FAILED,)),))

    def _following(self, stack: Stack) -> Iterator[tuple[Node, Fraction]]:
        step = self._step(stack)
        if isinstance(draw := step.place.draw, t.Call) and draw.function in self._lowering:
            if (arguments := self._arguments(stack)) is None:
                yield self._failure(), Fraction(1)
            else:
                called = (*self._trimmed(stack), (draw.function, (0, *arguments)))
                yield self._node(called), Fraction(1)
            return
        depth = sum(function not in self.plan.regions for function, _ in stack[1:])
        found = self.solver.table(step, stack[-1][1], depth)
        table = found if isinstance(found, Table) else finish(found)
        states = self.solver.following(step, stack[-1][1], table)
        for state, weight in summed(zip(states, table.weights, strict=True)).items():
            yield self._moved(stack, state), Fraction(weight, table.total)

    def _resumed(self, stack: Stack, outcome: State) -> Node:
        table = Table({outcome: 1}, 1)
        return self._moved(stack, self.solver.following(self._step(stack), stack[-1][1], table)[0])

    def _moved(self, stack: Stack, state: State) -> Node:
        if state[0] >= 0:
            return self._node((*stack[:-1], (stack[-1][0], state)))
        if state[0] == RETURNED and stack[1:]:
            return self._resumed(stack[:-1], state[1:])
        return self._failure() if state[0] == FAILED else self._node(((self.plan.root, state),))
