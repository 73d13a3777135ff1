"""Fits a short rule to the best play at one prompt: a decision tree with a few leaves.

Each state counts by how often play comes there, and each option by what it loses there. The split
that saves the most is made first. A second tree is grown by a smooth measure of the loss, which
also finds splits that pay only with the next one. The smallest that does nearly as well is kept. A
test is of one feature, or of the sum or difference of two.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gsruntime.best.features import Decision, Feature
from gsruntime.best.games.graph import Array
from gsruntime.best.menus import Offer

_MOST_LEAVES, _MOST_OPTIONS, _MOST_STATES, _MOST_PAIRED = 5, 24, 4_000, 8
# A split must save this share of what is lost with none, and one of two features a fifth more.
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
    """`places` has the option that it takes in each state. `features` are those that it tests."""

    text: str
    places: Array
    features: list[str]


def _moves(decision: Decision) -> dict[str, Callable[[Offer], int]]:
    """Where an option is not on offer, a rule that names it takes the default."""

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
    decision: Decision, sample: Array, losses: Array, measure: Callable[[Array], Array]
) -> Iterator[list[_Leaf]]:
    """The leaves before each split, and after the last."""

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


def fitted(decision: Decision, visits: Array) -> Fitted:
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


def _qualified(decision: Decision, option: str, rows: Array) -> str:
    """Says what is taken in its place, if some of these states do not offer it."""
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
