"""Runs the network's stages, to get from a function and its arguments to a table of outcomes."""

from collections.abc import Callable, Generator, Mapping, Sequence
from functools import partial
from itertools import compress
from math import prod
from typing import TypeVar

from gsruntime.language.ir import tree as t
from gsruntime.odds import costs
from gsruntime.odds.budget import Budget
from gsruntime.odds.context import OddsContext
from gsruntime.odds.network.decks import deal_by_suit, deal_deck
from gsruntime.odds.network.elimination import Elimination, users_of
from gsruntime.odds.network.features import Survey
from gsruntime.odds.network.nodes import NOTHING, Chances, Network, Node, NotApplicable
from gsruntime.odds.network.pools import Folds, Usage, composite_dice, deal_pool, unsort
from gsruntime.odds.network.rolls import Die
from gsruntime.odds.network.shapes import View
from gsruntime.odds.network.sums import Fold
from gsruntime.odds.network.tracing import FEW_TURNS, LOOPS_END, SHORT_TAILS, NetworkTracer
from gsruntime.odds.tables import UNRESOLVED, Table, box
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Container, Value

# Yields the steps that it expects to spend next, so that it can be left and taken up again.
Attempt = Generator[int, None, Table]
Result = TypeVar("Result")


def _chances_of(network: Network, node: Node) -> Chances:
    traced = network.count
    _deal(network, [node], {}, by_faces=True)
    return finished(Elimination(network.budget, node, [], traced).run())


def _deal(
    network: Network, roots: Sequence[Node], composites: Mapping[Node, Chances], *, by_faces: bool
) -> None:
    """Defines how each fold and card is computed, counting alike dice and cards where it can."""
    users = users_of(roots)
    folds, nodes = (
        Folds(network, users, set(roots), by_faces=by_faces),
        sorted(users, key=lambda x: x.id),
    )
    pools: dict[tuple[int, Usage], list[Node]] = {}
    decks: dict[int, list[View]] = {}
    chances = dict(composites)
    chances.update((x, x.chances) for x in nodes if isinstance(x, Die))
    for node in nodes:
        if node in chances and (usage := folds.usage(node)):
            if node in composites:
                # Its support may hold values that never come.
                comes = [value in chances[node][0] for value in node.support or ()]
                usage = tuple((fold, tuple(compress(faces, comes))) for fold, faces in usage)
            pools.setdefault((id(chances[node]), usage), []).append(node)
        elif isinstance(node, View):
            decks.setdefault(node.card.deck.number, []).append(node)
    for (_, usage), dice in pools.items():
        if dice[1:]:
            deal_pool(folds, dice, chances[dice[0]], usage)
    for views in decks.values():
        if not deal_by_suit(folds, views[0].card.deck, views):
            deal_deck(folds, views[0].card.deck, views)
    for node in nodes:
        if isinstance(node, Fold) and node not in folds.replaced and not node.draw:
            folds.chain(node)


class NetworkSolver:
    """`by_states` is the state solver, for a call whose loops the network cannot follow."""

    def __init__(
        self,
        context: OddsContext,
        budget: Budget,
        constants: Mapping[t.Function, Value],
        by_states: Callable[[t.Function, Sequence[Value], int], Table],
        survey: Survey,
        *,
        by_faces: bool,
    ) -> None:
        self.context, self.budget, self.constants = context, budget, constants
        self.by_states, self.by_faces, self.survey = by_states, by_faces, survey
        self._tables: dict[tuple[object, ...], Table | None] = {}

    def attempt(self, function: t.Function, arguments: Sequence[Value], depth: int) -> Attempt:
        """Solves a call, or raises NotApplicable at any point.

        If a trace that made assumptions fails, one of them is rejected and the call is traced
        again.
        """
        rejected: list[str] = []
        while True:
            tracer = NetworkTracer(
                self.context, self.budget, self.constants, self._of_a_call, self.survey, rejected
            )
            try:
                return (yield from self._solved(tracer, function, arguments, depth))
            except NotApplicable:
                if not tracer.values.assumptions:
                    raise
                assumptions = tracer.values.assumptions
                rejected.append(
                    next((x for x in (FEW_TURNS, SHORT_TAILS) if x in assumptions), assumptions[-1])
                )
            if rejected[-1] == LOOPS_END:
                # The state solver has its turn first, as it leaves nothing of a cycle unresolved.
                yield costs.FIRST_ALLOWANCE

    def _solved(
        self, tracer: NetworkTracer, function: t.Function, arguments: Sequence[Value], depth: int
    ) -> Attempt:
        network = tracer.network
        try:
            result = tracer.values.term(tracer.call(function, arguments, depth)[0])
            result = network.select(tracer.cut, UNRESOLVED, result)
            if not isinstance(result, Node):
                certain = result
                result = network.draw(lambda: ({certain: 1}, 1), (), None)
            roots = [result, *network.checks]
            tracer.expressions.removals.settle(roots)
            if not network.unknown.isdisjoint(users_of(roots)):
                raise NotApplicable
            composites = {}
            if self.by_faces:
                unsort(network, roots)
                composites = composite_dice(network, roots, partial(_chances_of, network))
            traced = network.count
            _deal(network, roots, composites, by_faces=self.by_faces)
            weights, total = yield from Elimination(
                self.budget, result, network.checks, traced
            ).run()
        except Fault:
            raise NotApplicable from None
        if NOTHING in weights or sum(weights.values()) != total:
            raise NotApplicable
        if weights.pop(UNRESOLVED, 0) > total * self.budget.most_unresolved:
            raise NotApplicable
        # Rolls with no largest outcome were cut off. Scaling by the share that was kept makes each
        # chance a lower bound.
        share = prod(network.shares)
        scaled = {value: weight * share.numerator for value, weight in weights.items()}
        return Table.of_values(scaled, total * share.denominator)

    def _of_a_call(
        self, function: t.Function, arguments: Sequence[Value], depth: int
    ) -> Table | None:
        """Returns the table of a callee, or None if it should be traced in place."""
        traits = self.survey.of(function)
        is_open = traits.loops_freely and not traits.shuffles
        if traits.uses_the_world or not traits.rolls:
            return None
        if not is_open and (
            issubclass(function.result.kind, Container) or function.result.kind is object
        ):
            return None
        if (
            key := (function, depth, self.context.world.overlay, *map(box, arguments))
        ) not in self._tables:
            if is_open:
                self._tables[key] = self.by_states(function, arguments, depth)
            else:
                try:
                    self._tables[key] = finished(self.attempt(function, arguments, depth))
                except NotApplicable:
                    self._tables[key] = self.by_states(function, arguments, depth)
        return self._tables[key]


def finished(attempt: Generator[int, None, Result]) -> Result:
    while True:
        try:
            next(attempt)
        except StopIteration as done:
            result: Result = done.value
            return result
