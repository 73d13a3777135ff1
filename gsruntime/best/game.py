"""Solves a script as a game, and keeps its graph and what each node stands for.

`plan` turns a counter into rewards on the edges. Those rewards are collected even on a path that
fails or never ends, although such a path should score only `never`. So the rewards are kept only
where they change no value. That is so if every play ends. It is also so if only one side plays, the
rewards can only make endless play look better to it, and its best play still ends from every state.
Otherwise the game is solved again with the counters in the state.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from math import isinf

import numpy as np
from attrs import evolve
from flint import fmpq

from gsruntime.best.exploring import (
    ENDLESS,
    FAILED,
    START,
    UNRESOLVED,
    Explorer,
    Stop,
    failing_play,
)
from gsruntime.best.games.floats import exactly
from gsruntime.best.games.graph import (
    BOTH,
    END,
    Array,
    Graph,
    Number,
    Numbers,
    Solution,
    end_components,
)
from gsruntime.best.games.hidden import HiddenGame, solve_hidden
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.games.solver import chance_of_stalling, solve, trapped_nodes
from gsruntime.best.inlining import inlined
from gsruntime.best.late_rolls import unread_rolls, with_late_rolls
from gsruntime.best.menus import Menu, Offer, Referee
from gsruntime.best.noise import is_distinct, without_noise
from gsruntime.best.plan import GamePlan
from gsruntime.best.sides import Sides
from gsruntime.language.ir import tree as t
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.context import UNCHANGED
from gsruntime.odds.passes.decks import Dealer
from gsruntime.odds.passes.world import WorldRewrite
from gsruntime.odds.program import Program
from gsruntime.odds.tables import Inexact
from gsruntime.values.errors import ScriptError

# Stands for an infinite `never`. No script can return a score that is near it.
_HUGE = 2**300


class _Historian(Referee):
    """A referee that records what each side has seen, for reports."""

    def remember(self, seen: str, before: str, event: str) -> None:
        self.histories[seen] = before, event

    def offered(self, offer: Offer) -> Offer:
        """With hidden facts, advice names an option by its label, since its result may vary."""
        return offer._replace(options=offer.labels) if self.is_hidden else offer


class SolvedGame:
    """A game's graph and its solution, which `solve` fills in.

    `analyse` returns a context with a fresh budget. If `never` is None, a play that fails is an
    error. Unless the players are `all_knowing`, a roll or card comes only when the script reads it.
    """

    plan: GamePlan
    explorer: Explorer
    graph: Graph
    solution: Solution
    hidden: HiddenGame | None = None

    def __init__(
        self,
        program: Program,
        sides: Sides,
        never: float | Fraction | None,
        analyse: Callable[[], Analysis],
        *,
        is_hidden: bool,
        all_knowing: bool = False,
        keeps_noise: bool = False,
    ) -> None:
        self.program, self.sides, self.analyse = program, sides, analyse
        self.referee, self.context = _Historian(sides, is_hidden), analyse()
        has_ending = program.loaded.request.result is not None
        main = program.main if all_knowing else Dealer(self.context).rewritten(program.main)
        self.has_late_cards = main is not program.main
        quiet = without_noise(main) if is_hidden and not keeps_noise else main
        self.skips_noise = quiet is not main
        flat = inlined(quiet, has_ending, self.context)
        self.all_knowing = all_knowing
        self.late_rolls = [] if all_knowing else unread_rolls(flat, self.context)
        self.inlined = with_late_rolls(flat, self.late_rolls)
        self.may_fail, never = never is not None, never or 0
        self.is_unbounded = isinf(never)
        never = (_HUGE if never > 0 else -_HUGE) if self.is_unbounded else Fraction(str(never))
        self.never = fmpq(never.numerator, never.denominator)
        # The counters that had to stay in the state, because play might not end.
        self.kept: list[str] = []

    def solve(self) -> None:
        main, context = self.referee.rewrite(self.inlined), self.context
        self.may_read = WorldRewrite(main, context).may_read
        off = frozenset(["rewards"] if self.referee.is_hidden else [])
        while True:
            try:
                self.explorer, self.graph = self.explored(main, context, off, self.may_fail)
                self.plan = self.explorer.plan
                if self.explorer.first_failure and not self.may_fail:
                    raise ScriptError(failing_play(self.explorer, self.graph))
                self.graph.never = self.never
                self._solve_graph()
                return
            except Inexact as inexact:
                off |= {inexact.shortcut}
                context.budget.held_states = 0
                vars(self).pop("chain", None)
                vars(self).pop("looping", None)

    def explored(
        self, main: t.Function, context: Analysis, off: frozenset[str], may_fail: bool
    ) -> tuple[Explorer, Graph]:
        """Builds the graph of a referee's program, without the shortcuts that are `off`."""
        plan = GamePlan(main, self.program.loaded.constants, context, off)
        explorer = Explorer(plan, context)
        given = zip((*self.program.inputs, UNCHANGED), plan.wanted, strict=True)
        arguments = [value for value, is_wanted in given if is_wanted]
        return explorer, explorer.graph(arguments, may_fail=may_fail)

    def reaches(self, node: int) -> bool:
        return bool((self.graph.targets[START - 1 :] == node).any())

    def _solve_graph(self) -> None:
        graph, counters = self.graph, [each.name for each in self.plan.counters if each.name]
        must_end = bool(self.plan.counters) and self._may_stall()
        if must_end and not self._favours_stalling():
            self.kept = counters
            raise Inexact("rewards")
        self.solution = self._solved(graph)
        if self.reaches(UNRESOLVED):
            scores = np.r_[graph.floats[graph.rewards[graph.targets == END]], self.solution.values]
            scores = scores[np.abs(scores) < _HUGE**0.5]
            high, low = (self._solved(self._with_tail(x)) for x in (scores.max(), scores.min()))
            self.solution = evolve(low, high=high.high, exact_values=None)
        if must_end and self._counts_on_a_stalled_path():
            self.kept = counters
            raise Inexact("rewards")

    def _counts_on_a_stalled_path(self) -> bool:
        """Whether best play may stall, from any state whose value is reported."""
        if self.is_unbounded:
            # Beside an infinite score, a counter changes nothing in such an option's value.
            return bool(chance_of_stalling(self.chain, self.context.pay))
        return bool(trapped_nodes(self.graph.played(self.solution.strategy))[START:].any())

    def _with_tail(self, score: float) -> Graph:
        numbers, rewards = Numbers(self.graph.numbers), self.graph.rewards.copy()
        rewards[self.graph.starts[UNRESOLVED]] = numbers.index(exactly(score))
        return evolve(self.graph, rewards=rewards, numbers=numbers.all)

    def _solved(self, graph: Graph) -> Solution:
        if not self.referee.is_hidden:
            return solve(graph, self.context.pay)
        knowledge = {side: np.zeros(len(graph), np.int64) for side in SIDES}
        for stop in self.decisions():
            for side in SIDES:
                knowledge[side][stop.nodes.rows] = stop.column(self.referee.seen[side])
        lists = {side: each.tolist() for side, each in knowledge.items()}
        solution, self.hidden = solve_hidden(graph, lists, self.context.pay)
        return solution

    @cached_property
    def looping(self) -> Array:
        """Whether each edge is one that the players could go on taking for ever."""
        graph, sources = self.graph, self.graph.sources()
        self.context.pay(len(sources) // 2)
        return end_components(graph.owners, sources, graph.targets, sources >= START)

    def needs_its_noise(self) -> bool:
        """Whether a number that was taken for noise may tell a player something."""
        return self.skips_noise and not is_distinct(x for _, x in self.referee.histories.values())

    def may_ask_for_ever(self) -> bool:
        """Whether a prompt can be met again in the same state, so that histories have no end."""
        graph, sources = self.graph, self.graph.sources()
        in_a_cycle = graph.labels[sources] == graph.labels[graph.targets]
        return bool(graph.owners[sources[in_a_cycle]].any())

    def _may_stall(self) -> bool:
        return self.reaches(ENDLESS) or self.reaches(FAILED) or bool(self.looping.any())

    def _favours_stalling(self) -> bool:
        graph, owners = self.graph, set(np.unique(self.graph.owners).tolist()) - {0}
        if len(owners) != 1 or BOTH in owners:
            return False
        if not self.is_unbounded and (self.reaches(ENDLESS) or self.reaches(FAILED)):
            return False
        side = owners.pop()
        gains = side * graph.floats[graph.rewards]
        is_worst = self.is_unbounded and side * self.never < 0
        return not (gains[self.looping] > 0).any() and (
            is_worst or bool((gains[graph.targets != END] >= 0).all())
        )

    @cached_property
    def chain(self) -> Graph:
        """The Markov chain of best play, with only the nodes that it reaches."""
        return self.graph.played(self.solution.strategy).trimmed()

    def decisions(self) -> Iterator[Stop]:
        return self.explorer.decisions()

    def rows_of(self, stop: Stop, side: int) -> Array:
        """Returns the rows of the stop's states in which this side is asked."""
        return np.flatnonzero(np.isin(self.graph.owners[stop.nodes.rows], (side, BOTH)))

    @cached_property
    def _menu_codes(self) -> Array:
        codes = np.zeros(len(self.graph), np.int64)
        for stop in self.decisions():
            codes[stop.nodes.rows] = stop.menu_codes
        return codes

    def menu(self, node: int) -> Menu:
        menu: Menu = self.explorer.codes.value(int(self._menu_codes[node]))
        return menu

    def worths(self, number: int, side: int) -> list[Number]:
        """Returns the value of each of the side's options at a node, with best play after it."""
        node, exact = self.graph.node(number), self.solution.exact_values
        values: Mapping[int, Number] = {
            to: exact[to] if exact else exactly(self.solution.values[to]) for _, _, to in node.edges
        }
        cells, width = [reward + values[to] for _, reward, to in node.edges], node.width
        if node.owner != BOTH:
            return cells
        mix = self.solution.strategy.mixes[number, -side]
        lines = [cells[at::width] for at in range(width)]
        if side == MAX:
            lines = [cells[at : at + width] for at in range(0, len(cells), width)]
        return [sum(x * y for x, y in zip(mix, line, strict=True)) for line in lines]

    def best_options(self, node: int, side: int) -> set[int]:
        worths = [side * float(worth) for worth in self.worths(node, side)]
        least = max(worths) - self.tolerance
        return {at for at, worth in enumerate(worths) if worth >= least}

    @cached_property
    def tolerance(self) -> float:
        """Options whose values are closer than this are taken to tie."""
        solution = self.solution
        scale = max(1, abs(float(solution.low)))
        return 1e-14 * scale if solution.low == solution.high else 1e-10 * scale

    def names(self, side: int) -> str:
        menus = (
            self.menu(stop.nodes.rows[x])
            for stop in self.decisions()
            for x in self.rows_of(stop, side)[:1]
        )
        return next((offer.asked for menu in menus if (offer := menu.offer(side))), "")

    @property
    def sides_asked(self) -> list[int]:
        """The sides that are ever given a choice."""
        return [side for side in (MAX, MIN) if self.names(side)]
