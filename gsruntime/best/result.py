"""`Best`, the public view of a solved game."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple, TypeVar

import numpy as np
from attrs import evolve

from gsruntime.best.advice import Fitted, PromptStates, decisions_of, fitted, visits
from gsruntime.best.exploring import FAILED, START, UNRESOLVED
from gsruntime.best.game import SolvedGame
from gsruntime.best.games.graph import BOTH, CHANCE, ONE, ZERO, Array, Graph, Number, Strategy
from gsruntime.best.games.linear import exits
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.games.solver import chance_of_stalling, solve, stalling_nodes
from gsruntime.best.playing import Policy
from gsruntime.best.shares import Shares, shares_of
from gsruntime.best.tabulating import Tabulator
from gsruntime.odds.budget import TooBig
from gsruntime.odds.sparse import Pay
from gsruntime.values.errors import InputError, Problem
from gsruntime.values.text import did_you_mean, listed, printable

T = TypeVar("T")

_DECIMALS = 10**15
_REFITS = 3
# A rule is left out if it loses more than this share of what random answers lose.
_MOST_LOST = Fraction(1, 5)
_WIDEST = Fraction(1, 10**9)
_MOST_FAILURES, _MOST_SITUATIONS, _MOST_CELLS = 5, 24, 250_000


class Option(NamedTuple):
    """One option of the first prompt, with its `value` and the `chance` that best play takes it."""

    to: str
    option: str
    value: Fraction
    chance: Fraction


class Advice(NamedTuple):
    """A rule of thumb for one prompt. Its `rule` is None if no short rule is good enough.

    `place` is the prompt's file and line. `loss` is how much of the game's value the rule gives up
    against best play, or None if that cannot be measured.

    There is also no rule where moves are secret or facts are hidden. Without a rule, `situations`
    lists the commonest situations, each with the chances of its options. `never_best` lists the
    options that are never best, and is empty if facts are hidden.
    """

    to: str
    place: str
    rule: str | None
    loss: Fraction | None
    situations: tuple[tuple[str, dict[str, Fraction]], ...]
    never_best: tuple[str, ...]


class ChoiceGrid(NamedTuple):
    """The best option for each pair of values of two variables.

    Where other variables matter too, a cell has the option that is most often best.
    """

    to: str
    place: str
    names: tuple[str, str]
    cells: dict[tuple[float, float], str]


def _fraction(number: Number) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def _rounded(number: Fraction, way: Callable[[Fraction], int] = round) -> Fraction:
    return Fraction(way(number * _DECIMALS), _DECIMALS)


class Best:
    """A solved game. `value` is the mean result when both sides play as well as they can.

    The policy guarantees the `max` side a mean of at least `low`, and the `min` side a mean of at
    most `high`. If those are equal, `exact` is true. `states` counts the states in which someone
    chooses.

    `hidden_from` names the facts that a side is not shown, if knowing them would change its
    choices. It is empty if you passed `hidden` or `all_knowing`. The other members are computed
    when you first read them.
    """

    value: Fraction
    exact: bool
    low: Fraction
    high: Fraction
    states: int
    all_knowing: bool
    hidden_from: dict[str, tuple[str, ...]]

    def __init__(
        self,
        game: SolvedGame,
        warnings: Sequence[Problem],
        too_big: Callable[[TooBig], Exception],
        hidden_from: dict[str, tuple[str, ...]],
    ) -> None:
        self._game, self._warnings, self._too_big = game, warnings, too_big
        low, high = _fraction(game.solution.low), _fraction(game.solution.high)
        self.exact, self.value, self.low, self.high = low == high, low, low, high
        if not self.exact:
            self.low, self.high = _rounded(low, floor), _rounded(high, ceil)
            self.value = _rounded((low + high) / 2)
        self.states = int(np.count_nonzero(game.graph.owners))
        self.all_knowing, self.hidden_from = game.all_knowing, hidden_from

    def _paid(self, work: Callable[[Pay], T]) -> T:
        try:
            return work(self._game.analyse().pay)
        except TooBig as too_big:
            raise self._too_big(too_big) from None

    def _number(self, number: Number) -> Fraction:
        return _fraction(number) if self.exact else _rounded(_fraction(number))

    @cached_property
    def never_ends(self) -> Fraction:
        """The chance that best play never ends, or fails."""
        return self._number(self._paid(lambda pay: chance_of_stalling(self._game.chain, pay)))

    @cached_property
    def policy(self) -> Policy:
        """The best moves. Save it, play against it, or pass it to `odds`."""
        return Policy(Tabulator(self._game).contents())

    @cached_property
    def warnings(self) -> tuple[Problem, ...]:
        """Warnings about failures, stalling, and hidden variables that are shown."""
        return (*self._warnings, *self._own_warnings())

    def _own_warnings(self) -> Iterator[Problem]:
        game = self._game
        failures = {each.span: each for each in game.explorer.evaluator.failures}
        for each in list(failures.values())[:_MOST_FAILURES] if game.reaches(FAILED) else ():
            hint = "A path that fails is scored as one that never ends."
            yield Problem("warning", f"Some play fails here: {each.message}", each.span, hint)
        if self.never_ends:
            stuck = stalling_nodes(game.graph.played(game.solution.strategy))
            asked = [x.asked for x in self._decisions if stuck[x.nodes].any()]
            who = (
                f"{listed(dict.fromkeys(asked), 'and')} can do no better than to stall. "
                if asked
                else ""
            )
            chance = f"Best play has no result, with a chance of {float(self.never_ends):.3g}."
            yield Problem("warning", who + chance, hint="Use --never to say what that scores.")
        if game.reaches(UNRESOLVED):
            yield Problem(
                "warning",
                "A roll or loop has no last outcome, so its tail was cut off. The bounds take "
                "that tail to score no more and no less than the rest can.",
            )
        scores = game.graph.rewards[START - 1 :]
        if not scores.any():
            hint = 'Return a score, or use --of to name one, such as "health > 0".'
            yield Problem("warning", "Every play scores 0, so no choice matters.", hint=hint)
        if self.high - self.low > 2 * _WIDEST:
            yield Problem("warning", f"The bounds are {float(self.high - self.low):.2g} apart.")

    @cached_property
    def _arrivals(self) -> dict[int, Number]:
        """The chance of each state in which the first choice may be made."""
        graph = self._game.graph
        before, frontier = np.zeros(len(graph), bool), np.array([graph.start])
        is_passed = (graph.owners == CHANCE) | (graph.degrees == 1)
        while len(frontier):
            before[frontier] = True
            found = np.unique(graph.targets[graph.edges_of(frontier)])
            frontier = found[(found >= START) & ~before[found] & is_passed[found]]
        rolls = graph.nodes(np.flatnonzero(before))
        arrivals = self._paid(lambda pay: exits(rolls, {graph.start: ONE}, pay))
        return {at: arrivals[at] for at in sorted(arrivals) if at >= START}

    @cached_property
    def first_is_average(self) -> bool:
        """Whether the player sees a roll before the first choice.

        If so, each value in `first` assumes that the option is taken whatever the roll was. Best
        play adapts to the roll, so `value` may be better than all of them.
        """
        hidden, owners = self._game.hidden, self._game.graph.owners
        sides = {at: MIN if owners[at] == MIN else MAX for at in self._arrivals}
        return len({(x, hidden.knowledge[x][at] if hidden else at) for at, x in sides.items()}) > 1

    @cached_property
    def first(self) -> tuple[Option, ...]:
        """The options of the first prompt that has several, averaged over the rolls before it."""
        game, graph = self._game, self._game.graph
        changes: dict[tuple[str, str], list[Number]] = {}
        counted, totals = set(), dict[str, Number]()
        for at, weight in self._arrivals.items():
            node = graph.node(at)
            side = MIN if node.owner == MIN else MAX
            offer, mix = game.menu(at).offer(side), game.solution.strategy.mix(at, node, side)
            assert offer
            totals[offer.asked] = totals.get(offer.asked, ZERO) + weight
            if not game.hidden:
                worths = [weight * worth for worth in game.worths(at, side)]
            elif (known := game.hidden.knowledge[side][at]) in counted:
                worths = [ZERO] * len(mix)
            else:
                worths = game.hidden.worths(side, at)
                counted.add(known)
            played = sum(x * y for x, y in zip(mix, worths, strict=True))
            for option, worth, chance in zip(offer.options, worths, mix, strict=True):
                change = changes.setdefault((offer.asked, option), [ZERO, ZERO])
                change[:] = change[0] + worth - played, change[1] + weight * chance
        return tuple(
            Option(to, option, self.value + self._number(change), self._number(chance / totals[to]))
            for (to, option), (change, chance) in changes.items()
        )

    def _value_of(self, chain: Graph) -> Fraction | None:
        chain, game = chain.trimmed(), self._game
        needs_an_end = game.plan.counters or game.is_unbounded
        if needs_an_end and self._paid(lambda pay: chance_of_stalling(chain, pay)):
            return None
        found = self._paid(lambda pay: solve(chain, pay))
        middle = _fraction((found.low + found.high) / 2)
        return middle if found.low == found.high and self.exact else _rounded(middle)

    @cached_property
    def by_default(self) -> Fraction | None:
        """The mean if everyone takes the default or first option. None if a play has no score."""
        game = self._game
        strategy = Strategy(np.zeros(len(game.graph), np.int32))
        for each in self._decisions:
            places = strategy.choices[each.nodes] = each.places(lambda offer: offer.default)
            for row in np.flatnonzero(game.graph.owners[each.nodes] == BOTH).tolist():
                count = len(each.offers[each.offered[row]].options)
                mix = [ONE if at == places[row] else ZERO for at in range(count)]
                strategy.mixes[int(each.nodes[row]), each.side] = mix
        return self._value_of(game.graph.played(strategy))

    @cached_property
    def at_random(self) -> Fraction | None:
        """The mean result if everyone picks among their options at random."""
        return self._value_of(self._game.graph.played(self._game.solution.strategy, SIDES))

    @cached_property
    def one_at_random(self) -> dict[str, Fraction | None]:
        """For each side, the mean result if it plays at random and the other plays its best."""
        game, sides = self._game, self._game.sides_asked
        played = ((x, game.graph.played(game.solution.strategy, [x])) for x in sides if sides[1:])
        return {game.names(side): self._value_of(chain) for side, chain in played}

    @cached_property
    def _decisions(self) -> list[PromptStates]:
        return decisions_of(self._game)

    @cached_property
    def _visits(self) -> Array:
        return visits(self._game.graph, self._game.solution.strategy)

    @cached_property
    def _rules(self) -> dict[PromptStates, Fitted]:
        owners = self._game.graph.owners
        alone = (
            x for x in self._decisions if not (self._game.hidden or (owners[x.nodes] == BOTH).any())
        )
        rules, counts = {x: fitted(x, self._visits) for x in alone}, self._visits
        # A rule also loses in states that best play avoids, so it is fitted again to its own.
        for _ in range(_REFITS if rules else 0):
            counts = counts + visits(self._game.graph, self._following(rules))
            rules = {decision: fitted(decision, counts) for decision in rules}
        return rules

    def _following(self, rules: Mapping[PromptStates, Fitted]) -> Strategy:
        strategy = self._game.solution.strategy
        choices = strategy.choices.copy()
        for decision, rule in rules.items():
            choices[decision.nodes] = rule.places
        return evolve(strategy, choices=choices)

    @cached_property
    def advice(self) -> tuple[Advice, ...]:
        """Advice for each prompt in the source, and each side that is asked there."""
        return tuple(self._advice(each) for each in self._decisions if each.options[1:])

    @cached_property
    def shares(self) -> tuple[Shares, ...]:
        """How often best play takes each option, for each prompt and each side that is asked.

        A prompt is left out if best play never reaches it, or may go on answering it for ever.
        """
        return tuple(shares_of(self._game, self._decisions))

    def _advice(self, decision: PromptStates) -> Advice:
        game, to, place = self._game, decision.asked, decision.place
        never_best = () if game.hidden else tuple(decision.never_best())
        if (rule := self._rules.get(decision)) is not None:
            value = self._value_of(game.graph.played(self._following({decision: rule})))
            loss = None if value is None else max(decision.side * (self.value - value), Fraction(0))
            if not self._is_much(loss, decision.side):
                return Advice(to, place, rule.text, loss, (), never_best)
        return Advice(to, place, None, None, self._situations(decision), never_best)

    def _is_much(self, loss: Fraction | None, side: int) -> bool:
        if loss is None or loss <= self.high - self.low:
            return False
        careless = self.one_at_random.get(self._game.names(side), self.at_random)
        return careless is not None and loss > _MOST_LOST * abs(self.value - careless)

    def _situations(self, decision: PromptStates) -> tuple[tuple[str, dict[str, Fraction]], ...]:
        found = dict[str, dict[str, Fraction]]()
        counts = self._visits[decision.nodes]
        for row in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
            if decision.offers[decision.offered[row]].options[1:]:
                chances = {x: self._number(p) for x, p in decision.mix(row).items()}
                found.setdefault(decision.described(row), chances)
            if len(found) == _MOST_SITUATIONS:
                break
        return tuple(found.items())

    @cached_property
    def choosers(self) -> tuple[str, ...]:
        """The names of the players who are ever given a choice."""
        offers = (offer for each in self._decisions for offer in each.offers)
        return tuple(dict.fromkeys(offer.asked for offer in offers if offer.options[1:]))

    @cached_property
    def grid_variables(self) -> tuple[tuple[str, ...], ...]:
        """For each prompt that `grid` can draw, the variables that it can be drawn over."""
        prompts = (each for each in self._rules if each.options[1:])
        names = (tuple(x.name for x in each.features if not x.texts) for each in prompts)
        return tuple(dict.fromkeys(filter(None, names)))

    def grid(self, *names: str) -> ChoiceGrid:
        """The best option over two variables: those named, or else those that its rule tests."""
        if len(names) > 2:
            raise InputError("A picture of the policy is over two variables.")
        known: list[str] = []
        for decision in sorted(self._rules, key=lambda each: -len(each.nodes)):
            numeric = {x.name: x for x in decision.features if not x.texts}
            known += numeric
            wanted = (*names, *self._rules[decision].features, *numeric)
            chosen = [numeric[name] for name in dict.fromkeys(wanted) if name in numeric][:2]
            if chosen and numeric.keys() >= set(names) and decision.options[1:]:
                values = [*(each.values for each in chosen), np.zeros(len(decision.nodes))][:2]
                cells = decision.commonest(values, self._visits, _MOST_CELLS)
                return ChoiceGrid(
                    decision.asked,
                    decision.place,
                    (chosen[0].name, chosen[-1].name if chosen[1:] else ""),
                    cells,
                )
        if not known:
            raise InputError("There is nothing to draw: no open choice here rests on a number.")
        hint = did_you_mean(next((x for x in names if x not in known), ""), known) or ""
        offered = listed(dict.fromkeys(known), "and")
        raise InputError(
            printable(f"The choices rest on {offered}, and not on both of those. {hint}".strip())
        )
