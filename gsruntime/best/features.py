"""What a designer can see of the states at one prompt: named numbers, and the options' worth."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gsruntime.best.exploring import Stop
from gsruntime.best.game import Game
from gsruntime.best.games.graph import BOTH, Array, Graph, Strategy, ranges
from gsruntime.best.games.sides import SIDES
from gsruntime.best.menus import Menu, Offer
from gsruntime.best.sight import in_words
from gsruntime.best.tabulating import key_in, written_keys
from gsruntime.odds.passes.world import WORLD as OVERLAY
from gsruntime.values.convert import parse_integer
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import List, Map, Record, Value
from gsruntime.values.plain import as_literal

_MOST_PARTS, _MOST_FEATURES = 12, 40
_WALKERS, _LONGEST_WALK = 2_000, 1_500
# Walkers stray this often, so that a rule is also fitted to where its own slips lead.
_STRAYING = 0.05


class Feature(NamedTuple):
    """A number for each state, or NaN. With `texts` it is a place among those, and has no order."""

    name: str
    values: Array
    texts: tuple[str, ...] = ()

    def shown(self, value: float) -> str:
        return self.texts[int(value)] if self.texts else f"{value:.10g}"


def _parts(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(value, Record):
        inner = [(f"{name}.{field}", each) for field, each in value.fields().items()]
    elif isinstance(value, Map):
        inner = [(f"{name}[{as_literal(key)}]", each) for key, each in value.items.items()]
    elif isinstance(value, List):
        inner = [(f"{name}[{at}]", each) for at, each in enumerate(value.items)]
        yield f"gsLength({name})", len(inner)
    else:
        yield from () if value is None else [(name, value)]
        return
    for pair in inner[:_MOST_PARTS]:
        yield from _parts(*pair)


def visits(graph: Graph, strategy: Strategy) -> Array:
    """How often some seeded walks, which mostly keep to the strategy, came to each node."""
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


class Decision:
    """The states in which one side is asked at one place."""

    def __init__(self, game: Game, stop: Stop, side: int, rows: Array) -> None:
        self.game, self.stop, self.side, self.rows = game, stop, side, rows
        self.nodes, self.span = stop.nodes.rows[rows], stop.step.place.span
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
                found += self._features(self.stop.column(variable), variable.name, lambda x: x)
        for owner, key in written_keys(game) if OVERLAY in self.stop.step.place.variables else ():
            found += self._features(
                self.stop.column(OVERLAY), f"{owner}.{key}", _numeric(key_in(game, owner, key))
            )
        return found[:_MOST_FEATURES]

    def _features(
        self, column: Array, name: str, read: Callable[[Value], Value]
    ) -> Iterator[Feature]:
        codes, which = np.unique(column[self.rows], return_inverse=True)
        parts = [dict(_parts(name, read(x))) for x in self.game.explorer.codes.values(codes)]
        for part in list({key: None for each in parts for key in each})[:_MOST_FEATURES]:
            values, texts = [each.get(part) for each in parts], dict[str, int]()
            if any(type(each) not in (int, float, type(None)) for each in values):
                values = [
                    None if x is None else texts.setdefault(as_literal(x), len(texts))
                    for x in values
                ]
            if len(set(values)) > 1:
                yield Feature(part, np.array(values, float)[which], tuple(texts))

    def places(self, pick: Callable[[Offer], int]) -> Array:
        """For each state, the place that this gives in its offer."""
        found: Array = np.array([*map(pick, self.offers)])[self.offered]
        return found

    def chosen(self) -> Array:
        """Each state's best option, as a place among the `options`."""
        return self._numbers(slice(None), self.game.solution.strategy.choices[self.nodes])

    def _numbers(self, rows: Array | slice, places: Array) -> Array:
        numbers = {option: at for at, option in enumerate(self.options)}
        flat = np.array([numbers[option] for offer in self.offers for option in offer.options])
        starts = np.cumsum([0, *(len(offer.options) for offer in self.offers)])
        found: Array = flat[starts[self.offered[rows]] + places]
        return found

    def losses(self, places: Array, rows: Array | slice = slice(None)) -> Array:
        """What taking these options costs. Only for a side that moves alone."""
        graph, values, nodes = self.game.graph, self.game.solution.values, self.nodes[rows]
        edges = graph.starts[nodes] + places
        worths = graph.floats[graph.rewards[edges]] + values[graph.targets[edges]]
        found: Array = np.maximum(self.side * (values[nodes] - worths), 0)
        return found

    def never_best(self) -> list[str]:
        """The options that some other beats, wherever the choice makes any difference."""
        game, best = self.game, set[str]()
        is_secret = game.graph.owners[self.nodes] == BOTH
        for row in np.flatnonzero(is_secret).tolist():
            options = self.offers[self.offered[row]].options
            if len(tied := game.best_options(self.nodes[row], self.side)) < len(options):
                best.update(options[at] for at in tied)
        alone = np.flatnonzero(~is_secret)
        counts = game.graph.degrees[self.nodes[alone]]
        rows, places = np.repeat(alone, counts), ranges(np.zeros_like(counts), counts)
        is_best = self.losses(places, rows) <= game.tolerance
        matters = np.bincount(rows, ~is_best, len(self.nodes)) > 0
        taken = np.unique(self._numbers(rows, places)[is_best & matters[rows]])
        best.update(self.options[at] for at in taken.tolist())
        # Where waiting ties with every way out, it still matters that one is taken.
        if len(tied_rows := alone[~matters[alone]]):
            could_wait = np.isin(self.nodes[tied_rows], game.graph.sources()[game.looping])
            best.update(self.options[at] for at in np.unique(self.chosen()[tied_rows[could_wait]]))
        open_to = {x for offer in self.offers if offer.options[1:] for x in offer.options}
        return [x for x in self.options if x in open_to - best] if best else []

    def commonest(
        self, axes: Sequence[Array], visits: Array, most: int
    ) -> dict[tuple[float, float], str]:
        """For each pair of values, the best option that play meets most there."""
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
            events.append(in_words(event))
        return " | ".join(reversed(events))


def _numeric(read: Callable[[Value], str | None]) -> Callable[[Value], Value]:
    def number(overlay: Value) -> Value:
        text = read(overlay)
        return text if text is None or (found := parse_integer(text)) is None else found

    return number


def decisions_of(game: Game) -> list[Decision]:
    found = ((stop, side, game.rows_of(stop, side)) for stop in game.decisions() for side in SIDES)
    return [Decision(game, stop, side, rows) for stop, side, rows in found if len(rows)]
