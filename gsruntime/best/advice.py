"""Describes the best play at one prompt in terms that a designer can use.

`PromptStates` shows the states at a prompt as named numbers, called *features*, such as `hp` or
`scores[0]`. `fitted` fits a short rule to them, which is a decision tree with a few leaves. Each of
its tests is of one feature, or of the sum or difference of two.

A state is weighted by how often play reaches it, and an option by how much it loses there. The
split that saves the most is made first. A second tree is grown with a smooth measure of the loss,
which also finds splits that pay off only together with the next one. The smallest tree that does
nearly as well as the best is kept.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gsruntime.best.exploring import Stop
from gsruntime.best.features import MOST_FEATURES, Feature, features_of, lengths, parts
from gsruntime.best.game import SolvedGame
from gsruntime.best.games.graph import BOTH, Array, Graph, Number, Strategy, ranges
from gsruntime.best.games.sides import SIDES
from gsruntime.best.menus import Menu, Offer
from gsruntime.best.noise import unmarked
from gsruntime.best.sides import in_words
from gsruntime.best.tabulating import key_in, written_keys
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import expressions_in, loaded, statements_in
from gsruntime.odds.passes.world import WORLD as OVERLAY
from gsruntime.values.convert import parse_integer
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Value

_WALKERS, _LONGEST_WALK = 2_000, 1_500
# Simulated plays take a random option this often, so a rule also covers states after a mistake.
_STRAYING = 0.05


def visits(graph: Graph, strategy: Strategy) -> Array:
    """Counts the visits to each node in seeded plays that mostly follow the strategy."""
    chance = np.random.default_rng(0)
    chains = graph.played(strategy), graph.played(strategy, SIDES)
    ends = [np.cumsum(chain.floats[chain.chances]) for chain in chains]

    def step(chain: Graph, sums: Array, nodes: Array) -> Array:
        last = chain.starts[nodes + 1] - 1
        drawn = np.searchsorted(sums, sums[last] - chance.random(len(nodes)))
        following: Array = chain.targets[np.clip(drawn, chain.starts[nodes], last)]
        return following

    nodes, counts = np.full(_WALKERS, graph.start), np.zeros(len(graph))
    for _ in range(_LONGEST_WALK):
        if not len(nodes := nodes[nodes >= graph.start]):
            break
        np.add.at(counts, nodes, 1)
        best, astray = (step(chain, sums, nodes) for chain, sums in zip(chains, ends, strict=True))
        nodes = np.where(chance.random(len(nodes)) < _STRAYING, astray, best)
    return counts


class PromptStates:
    """The states in which one side is asked at one place."""

    def __init__(self, game: SolvedGame, stop: Stop, side: int, rows: Array) -> None:
        self.game, self.stop, self.side, self.rows = game, stop, side, rows
        self.nodes, self.span = stop.nodes.rows[rows], stop.step.place.span
        self.place = f"{self.span.source.name}:{self.span.line}"
        codes, self.offered = np.unique(stop.menu_codes[rows], return_inverse=True)
        menus: list[Menu] = game.explorer.codes.values(codes)
        self.offers: list[Offer] = [offer for menu in menus if (offer := menu.offer(side))]
        self.asked = " or ".join(dict.fromkeys(offer.asked for offer in self.offers))
        self.options = list(dict.fromkeys(x for offer in self.offers for x in offer.options))

    @cached_property
    def features(self) -> list[Feature]:
        game, found = self.game, list[Feature]()
        for variable in self.stop.step.place.variables:
            if variable in game.inlined.labels and variable.name:
                values, which = self._values(variable)
                bags = [
                    name
                    for name, sizes in lengths(variable.name, values).items()
                    if self._is_a_bag(variable, name, is_fixed=len(sizes) == 1)
                ]
                found += features_of(variable.name, values, which, bags)
        for owner, key in written_keys(game) if OVERLAY in self.stop.step.place.variables else ():
            values, which = self._values(OVERLAY)
            read = _numeric(key_in(game, owner, key))
            found += features_of(f"{owner}.{key}", [*map(read, values)], which)
        return found[:MOST_FEATURES]

    def _values(self, variable: t.Variable) -> tuple[list[Value], Array]:
        """Returns a variable's distinct values, and the index of each state's value."""
        codes, which = np.unique(self.stop.column(variable)[self.rows], return_inverse=True)
        return self.game.explorer.codes.values(codes), which

    def _is_a_bag(self, variable: t.Variable, name: str, *, is_fixed: bool) -> bool:
        """Whether the order of the List with this name, in this variable, is no use to the side.

        That is so if one option is best in all the states that differ only in that order. If no
        states do, positions count only where the script indexes a List of fixed length.
        """
        (values, which), game = self._values(variable), self.game
        keys = dict[object, int]()
        contents = (frozenset(parts(variable.name, x, [name])) for x in values)
        columns = [np.array([keys.setdefault(x, len(keys)) for x in contents])[which]]
        columns += [
            self.stop.column(other)[self.rows]
            for other in self.stop.step.place.variables
            if other is not variable and other in game.inlined.labels and other.name
        ]
        _, firsts, groups = np.unique(columns, axis=1, return_index=True, return_inverse=True)
        is_secret = game.hidden or (game.graph.owners[self.nodes] == BOTH).any()
        if is_secret or (which == which[firsts[groups]]).all():
            operands = (x for each in statements_in(game.inlined.main.body) for x in each.operands)
            indexed = (x.operands[0] for x in expressions_in(operands) if isinstance(x, t.Index))
            return not (is_fixed and variable in loaded(indexed))
        # Each group's first state names an option, which must be best in the whole group.
        rows, places = self._every_option(np.arange(len(self.nodes)))
        is_named = self._numbers(rows, places) == self.chosen()[firsts[groups]][rows]
        serves = is_named & (self.losses(places, rows) <= game.tolerance)
        return bool(np.bincount(rows, serves, len(self.nodes)).all())

    def _every_option(self, rows: Array) -> tuple[Array, Array]:
        """Returns a row and an option index for each option in these states."""
        counts = self.game.graph.degrees[self.nodes[rows]]
        return np.repeat(rows, counts), ranges(np.zeros_like(counts), counts)

    def are_tied(self, rows: Array) -> Array:
        """Returns whether each of these states has more than one best option."""
        repeated, places = self._every_option(rows)
        is_best = self.losses(places, repeated) <= self.game.tolerance
        found: Array = np.bincount(repeated, is_best, len(self.nodes))[rows] > 1
        return found

    def mix(self, row: int) -> dict[str, Number]:
        """Returns the chance of each option that best play may take in this state."""
        at, options = int(self.nodes[row]), self.offers[self.offered[row]].options
        mix = self.game.solution.strategy.mix(at, self.game.graph.node(at), self.side)
        found: dict[str, Number] = {}
        for option, chance in zip(options, mix, strict=True):
            if chance:
                found[option] = found.get(option, 0) + chance
        return found

    def places(self, pick: Callable[[Offer], int]) -> Array:
        """Applies `pick` to each state's offer, and returns the option indexes that it gives."""
        found: Array = np.array([*map(pick, self.offers)])[self.offered]
        return found

    def chosen(self) -> Array:
        """Returns each state's best option, as an index into `options`."""
        return self._numbers(slice(None), self.game.solution.strategy.choices[self.nodes])

    def _numbers(self, rows: Array | slice, places: Array) -> Array:
        numbers = {option: at for at, option in enumerate(self.options)}
        flat = np.array([numbers[option] for offer in self.offers for option in offer.options])
        starts = np.cumsum([0, *(len(offer.options) for offer in self.offers)])
        found: Array = flat[starts[self.offered[rows]] + places]
        return found

    def losses(self, places: Array, rows: Array | slice = slice(None)) -> Array:
        """Returns the value lost by taking these options. The side must move alone."""
        graph, values, nodes = self.game.graph, self.game.solution.values, self.nodes[rows]
        edges = graph.starts[nodes] + places
        worths = graph.floats[graph.rewards[edges]] + values[graph.targets[edges]]
        found: Array = np.maximum(self.side * (values[nodes] - worths), 0)
        return found

    def never_best(self) -> list[str]:
        """Returns the options that are never best in a state where the choice matters."""
        game, best = self.game, set[str]()
        is_secret = game.graph.owners[self.nodes] == BOTH
        for row in np.flatnonzero(is_secret).tolist():
            options = self.offers[self.offered[row]].options
            if len(tied := game.best_options(self.nodes[row], self.side)) < len(options):
                best.update(options[at] for at in tied)
        alone = np.flatnonzero(~is_secret)
        rows, places = self._every_option(alone)
        is_best = self.losses(places, rows) <= game.tolerance
        matters = np.bincount(rows, ~is_best, len(self.nodes)) > 0
        # In a loop, waiting ties with every way out, but it still matters that a way out is taken.
        if not matters[alone].all():
            matters |= np.isin(self.nodes, game.graph.sources()[game.looping])
        taken = np.unique(self._numbers(rows, places)[is_best & matters[rows]])
        best.update(self.options[at] for at in taken.tolist())
        open_to = {x for offer in self.offers if offer.options[1:] for x in offer.options}
        return [x for x in self.options if x in open_to - best] if best else []

    def commonest(
        self, axes: Sequence[Array], visits: Array, most: int
    ) -> dict[tuple[float, float], str]:
        """Returns, for each pair of values, the best option that play meets most often."""
        (xs, x), (ys, y) = (np.unique(each, return_inverse=True) for each in axes)
        count = len(self.options)
        found, which = np.unique((x * len(ys) + y) * count + self.chosen(), return_inverse=True)
        # A state with no choice says nothing of what is best.
        weights = (visits[self.nodes] + 1e-6) * (self.game.graph.degrees[self.nodes] > 1)
        if len(found) > most:
            raise InputError(f"That picture would have more than {most:,} cells.")
        ranked = found[np.argsort(np.bincount(which, weights), kind="stable")]
        cells = zip(
            xs[ranked // count // len(ys)],
            ys[ranked // count % len(ys)],
            ranked % count,
            strict=True,
        )
        return {(float(a), float(b)): self.options[at] for a, b, at in cells if not np.isnan(a + b)}

    def described(self, row: int) -> str:
        """What the side has seen in this state; or, if it sees all, the variables."""
        referee, codes = self.game.referee, self.game.explorer.codes
        if not referee.is_hidden:
            known = (x for x in self.features if not np.isnan(x.values[row]))
            return ", ".join(f"{x.name} = {x.shown(x.values[row])}" for x in known) or "always"
        seen, events = codes.value(self.stop.column(referee.seen[self.side])[self.rows[row]]), []
        while seen:
            seen, event = referee.histories[seen]
            events.append(unmarked(in_words(event)))
        return " | ".join(reversed(events))


def _numeric(read: Callable[[Value], str | None]) -> Callable[[Value], Value]:
    def number(overlay: Value) -> Value:
        text = read(overlay)
        return text if text is None or (found := parse_integer(text)) is None else found

    return number


def decisions_of(game: SolvedGame) -> list[PromptStates]:
    found = ((stop, side, game.rows_of(stop, side)) for stop in game.decisions() for side in SIDES)
    return [PromptStates(game, stop, side, rows) for stop, side, rows in found if len(rows)]


_MOST_LEAVES, _MOST_OPTIONS, _MOST_STATES, _MOST_PAIRED = 5, 24, 4_000, 8
# A split must save this share of the loss with no split. The saving of a test on two features is
# multiplied by the handicap, since it is harder to read.
_LEAST_SAVING, _PAIR_HANDICAP = 0.06, 0.7


class _Test(NamedTuple):
    feature: Feature
    other: Feature | None
    sign: int
    value: float = 0
    holds: bool = True

    def numbers(self, rows: Array | slice) -> Array:
        numbers: Array = self.feature.values[rows]
        return numbers + self.sign * self.other.values[rows] if self.other else numbers

    def passing(self, rows: Array | slice) -> Array:
        numbers = self.numbers(rows)
        found: Array = numbers == self.value if self.feature.texts else numbers >= self.value
        return found if self.holds else ~found

    def __str__(self) -> str:
        other = f" {'+' if self.sign > 0 else '-'} {self.other.name}" if self.other else ""
        symbol = (("<", ">="), ("!=", "=="))[bool(self.feature.texts)][self.holds]
        return f"{self.feature.name}{other} {symbol} {self.feature.shown(self.value)}"


class _Leaf(NamedTuple):
    tests: tuple[_Test, ...]
    rows: Array


class Fitted(NamedTuple):
    """A rule. `places` has the option that it takes in each state; `features`, what it tests."""

    text: str
    places: Array
    features: list[str]


def _moves(decision: PromptStates) -> dict[str, Callable[[Offer], int]]:
    """Returns the moves that a rule may name. An option that is not on offer means the default."""

    def named(option: str) -> Callable[[Offer], int]:
        return lambda x: x.options.index(option) if option in x.options else x.default

    counts = np.bincount(decision.chosen(), minlength=len(decision.options))
    usual = np.sort(np.argsort(-counts, kind="stable")[:_MOST_OPTIONS]).tolist()
    moves = {decision.options[at]: named(decision.options[at]) for at in usual}
    if decision.offers[0].is_number and len({x.options for x in decision.offers}) > 1:
        moves |= {"The least": lambda _: 0, "The most": lambda x: len(x.options) - 1}
    return moves


def _candidates(features: Sequence[Feature]) -> Iterator[_Test]:
    yield from (_Test(feature, None, 0) for feature in features)
    for one, other in combinations([x for x in features if not x.texts][:_MOST_PAIRED], 2):
        yield from (_Test(one, other, sign) for sign in (1, -1))


def _best_split(
    features: Sequence[Feature], rows: Array, losses: Array, measure: Callable[[Array], Array]
) -> tuple[float, _Test | None]:
    total = losses.sum(axis=0)
    found: tuple[float, _Test | None] = 0.0, None
    for test in _candidates(features):
        values, which = np.unique(
            np.nan_to_num(test.numbers(rows), nan=-np.inf), return_inverse=True
        )
        sums = np.stack([np.bincount(which, each, len(values)) for each in losses.T], axis=1)
        passing = sums if test.feature.texts else np.cumsum(sums[::-1], axis=0)[::-1]
        savings = measure(total) - measure(passing) - measure(total - passing)
        # No side of a split may be empty.
        savings[: len(values) == 1 or not test.feature.texts] = savings[~np.isfinite(values)] = 0
        if (saving := savings.max() * (_PAIR_HANDICAP if test.other else 1)) > found[0]:
            found = saving, test._replace(value=values[savings.argmax()])
    return found


def _least(losses: Array) -> Array:
    found: Array = losses.min(axis=-1)
    return found


def _smooth(losses: Array) -> Array:
    found: Array = 1 / (1 / np.maximum(losses, 1e-200)).sum(axis=-1)
    return found


def _trees(
    decision: PromptStates, sample: Array, losses: Array, measure: Callable[[Array], Array]
) -> Iterator[list[_Leaf]]:
    """Grows a tree, and yields its leaves before each split and after the last."""

    def with_split(tests: tuple[_Test, ...], rows: Array) -> tuple[_Leaf, float, _Test | None]:
        split = _best_split(decision.features, sample[rows], losses[rows], measure)
        return _Leaf(tests, rows), *split

    grown = [with_split((), np.arange(len(sample)))]
    while True:
        yield [leaf for leaf, _, _ in grown]
        at = max(range(len(grown)), key=lambda each: grown[each][1])
        (tests, rows), _, test = grown[at]
        if test is None or len(grown) == _MOST_LEAVES:
            return
        sides = (test, test._replace(holds=False))
        grown[at : at + 1] = [with_split((*tests, x), rows[x.passing(sample[rows])]) for x in sides]


def fitted(decision: PromptStates, visits: Array) -> Fitted:
    moves, weights = _moves(decision), visits[decision.nodes]
    weights = weights if weights.any() else np.ones(len(weights))
    sample = np.argsort(-weights, kind="stable")[: min(_MOST_STATES, np.count_nonzero(weights))]
    places = [decision.places(pick).astype(np.int32) for pick in moves.values()]
    # Among options that tie, the solver's own is the one that leads to an end.
    chosen = decision.game.solution.strategy.choices[decision.nodes[sample]]
    columns = [decision.losses(x[sample], sample) + 1e-12 * (x[sample] != chosen) for x in places]
    losses = np.stack(columns, axis=1) * weights[sample, None]
    least = _LEAST_SAVING * losses.sum(axis=0).min()
    trees = (x for measure in (_least, _smooth) for x in _trees(decision, sample, losses, measure))
    leaves = min(
        trees, key=lambda tree: sum(_least(losses[x.rows].sum(axis=0)) + least for x in tree)
    )
    picks = [int(losses[leaf.rows].sum(axis=0).argmin()) for leaf in leaves]
    taken = places[picks[0]].copy()
    for leaf, pick in zip(leaves[1:], picks[1:], strict=True):
        holds = np.logical_and.reduce([test.passing(slice(None)) for test in leaf.tests])
        taken[holds] = places[pick][holds]
    tested = (x for leaf in leaves for test in leaf.tests for x in (test.feature, test.other) if x)
    names = list(dict.fromkeys(feature.name for feature in tested))
    options = [
        _qualified(decision, list(moves)[pick], sample[leaf.rows])
        for leaf, pick in zip(leaves, picks, strict=True)
    ]
    return Fitted(_text(leaves, options), taken, names)


def _qualified(decision: PromptStates, option: str, rows: Array) -> str:
    """Adds a note of what is taken instead, if some of these states do not offer the option."""
    offers = (decision.offers[at] for at in np.unique(decision.offered[rows]).tolist())
    others = {x.options[x.default] for x in offers if x.options[1:] and option not in x.options}
    if not others or option not in decision.options:
        return option
    return f"{option} (or, if not offered, {others.pop() if len(others) == 1 else 'the default'})"


def _text(leaves: Sequence[_Leaf], options: Sequence[str]) -> str:
    """The lines are read in order, so a test that an earlier line has settled is left out."""
    lines: list[tuple[str, list[str]]] = []
    for leaf, option in zip(leaves, options, strict=True):
        tightest = {str(test).partition(" >= ")[0]: str(test) for test in leaf.tests if test.holds}
        lines.append((option, list(tightest.values())))
    while len(lines) > 1 and lines[-2][0] == lines[-1][0]:
        del lines[-2]
    parts = [f"{option} when {' and '.join(tests)}" for option, tests in lines[:-1]]
    return "; ".join([*parts, f"{'otherwise' if parts else 'Always'} {lines[-1][0]}"])
