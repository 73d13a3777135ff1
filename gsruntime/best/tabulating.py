"""Writes a solved game's strategy as a policy's tables."""

from collections import Counter
from collections.abc import Callable
from math import lcm

import numpy as np

from gsruntime.best.exploring import Stop
from gsruntime.best.game import SolvedGame
from gsruntime.best.games.graph import Array, Mix
from gsruntime.best.games.sides import SIDES
from gsruntime.best.playing import menu_text
from gsruntime.best.policy import (
    FORMAT,
    MoveTable,
    PolicyData,
    Site,
    Wanted,
    Weights,
    fingerprint,
    state_text,
)
from gsruntime.best.state_table import Codes
from gsruntime.language.ir import tree as t
from gsruntime.odds.passes.demand import UNORDERED, Aspect, Demand, is_unordered
from gsruntime.odds.passes.world import WORLD as OVERLAY
from gsruntime.odds.places import MOVES, SPAWNED, moves_in
from gsruntime.values.kinds import ANY, WORLD, Character, Map, Value
from gsruntime.world.keys import PLACE

# A mix with a longer denominator is rounded to this one.
_FINEST = 2**256
Column = tuple[Array, Callable[[Value], str]]


def _wanted(demand: Demand | None, kind: type) -> Wanted:
    if demand == UNORDERED:
        return "unordered"
    parts = [each for each in demand or () if not isinstance(each, Aspect)]
    any_order = [None] if kind in (Map, ANY) else []
    return [*sorted(parts, key=repr), *any_order] if len(parts) == len(demand or ()) else None


def _weights(mix: Mix) -> Weights:
    whole = min(lcm(*(int(chance.q) for chance in mix)), _FINEST)
    weights = (int((chance * whole).floor()) for chance in mix)
    return tuple((at, weight) for at, weight in enumerate(weights) if weight)


def written_keys(game: SolvedGame) -> list[tuple[Character, str]]:
    """The keys that differ between states, with the places of those who move."""
    places: set[tuple[str, str]] = set()
    movers: set[Character] = set()
    for stop in game.decisions():
        if OVERLAY in stop.step.place.variables:
            for overlay in game.explorer.codes.values(np.unique(stop.column(OVERLAY))):
                places.update(place for place, _ in overlay if place[0])
                movers.update(moves_in(dict(overlay).get(MOVES)).places)
    places = {(id, key) for id, key in places if game.may_read(key)}
    places |= {(each.id, PLACE) for each in movers}
    spawned = _spawned(movers)
    find = game.context.adapter.host.find
    owners = {id: WORLD if id == WORLD.id else spawned.get(id) or find(id=id) for id, _ in places}
    return [(owner, key) for id, key in sorted(places) if (owner := owners[id])]


def _spawned(movers: set[Character]) -> dict[str, Character]:
    """Those whom the script spawns, by id. Any who share a name are numbered, for the rules."""
    spawned = [each for each in movers if each.id.startswith(SPAWNED)]
    counts = Counter(each.name for each in spawned)
    numbered = {x.id: Character(x.id, f"{x}#{x.id.split()[1]}") for x in spawned}
    return numbered | {x.id: x for x in spawned if counts[x.name] == 1}


def key_in(game: SolvedGame, owner: Character, key: str) -> Callable[[Value], str | None]:
    """Returns a function that reads this key's text from an overlay."""
    if key == PLACE:
        return lambda overlay: moves_in(dict(overlay).get(MOVES)).as_key(owner)
    unwritten = game.context.world.unwritten(owner, key)
    return lambda overlay: dict(overlay).get((owner.id, key), unwritten)


class Tabulator:
    def __init__(self, game: SolvedGame) -> None:
        self.game, self.is_hidden = game, game.referee.is_hidden
        self.keys = [] if self.is_hidden else written_keys(game)
        read = game.plan.fields
        names = {(x, at): f"{x.name}.{list(x.places)[at]}" for x, at in read if at >= 0}
        self.fields = {*names.values()}
        self.fields |= {f"{name} unordered" for x, name in names.items() if is_unordered(read, *x)}
        self.mixes: dict[Weights, int] = {}

    def contents(self) -> PolicyData:
        game, sites, labels = self.game, {}, self.game.inlined.labels
        for stop in game.decisions():
            variables, tables = self._variables(stop), {}
            for side in SIDES:
                if len(rows := game.rows_of(stop, side)):
                    moves = self.mix_numbers(stop.nodes.rows[rows], side)
                    columns = self._columns(stop, side, stop)
                    tables[side] = _table(columns, rows, moves, game.explorer.codes)
            keys = [(game.sides.role(owner), key) for owner, key in self.keys_at(stop)]
            sites[stop.site] = Site({labels[x]: y for x, y in variables.items()}, keys, tables)
        return PolicyData(
            fingerprint(game.program.loaded),
            dict(game.program.loaded.request.settings),
            game.sides.by_role,
            self.is_hidden,
            self.fields,
            list(self.mixes),
            sites,
            FORMAT,
            game.late_rolls,
            game.has_late_cards,
            game.skips_noise,
        )

    def same_nodes(self, other: Stop, rows: Array, side: int, codes: Codes) -> Array:
        """Returns the solved node that a policy would take each of these states for, or -1.

        The states are from another graph of the same program, whose values have these `codes`.
        """
        game = self.game
        stop = next((each for each in game.decisions() if each.site == other.site), None)
        if stop is None or not {*self._variables(stop)} <= {*other.step.place.variables}:
            return np.full(len(rows), -1)
        own = game.rows_of(stop, side)
        table = _table(
            self._columns(stop, side, stop), own, stop.nodes.rows[own], game.explorer.codes
        )
        wanted = _table(self._columns(stop, side, other), rows, rows, codes)
        columns = (
            [texts[at] for at in places] if places else [texts[0]] * len(rows)
            for texts, places in zip(wanted.values, wanted.rows, strict=True)
        )
        return np.array([table.move(state) or -1 for state in zip(*columns, strict=True)])

    def _variables(self, stop: Stop) -> dict[t.Variable, Wanted]:
        demands, labels = self.game.plan.demands[stop.site], self.game.inlined.labels
        named = (x for x in stop.step.place.variables if x in labels and not self.is_hidden)
        return {x: _wanted(demands[x], x.kind) for x in sorted(named, key=labels.__getitem__)}

    def mix_numbers(self, nodes: Array, side: int) -> Array:
        strategy, mixes = self.game.solution.strategy, self.mixes
        options, which = np.unique(strategy.choices[nodes], return_inverse=True)
        found = np.array([mixes.setdefault(((x, 1),), len(mixes)) for x in options.tolist()])[which]
        for at, node in enumerate(nodes.tolist() if strategy.mixes else ()):
            if (mix := strategy.mixes.get((node, side))) is not None:
                found[at] = mixes.setdefault(_weights(mix), len(mixes))
        return found

    def keys_at(self, stop: Stop) -> list[tuple[Character, str]]:
        """Returns the keys that are part of the state here: none, if no later code reads one."""
        return self.keys if OVERLAY in stop.step.place.variables else []

    def _columns(self, stop: Stop, side: int, source: Stop) -> list[Column]:
        """Returns the columns that a policy needs at this stop, with the states of `source`."""
        game, sides = self.game, self.game.sides
        if self.is_hidden:
            return [(stop.column(game.referee.seen[side]), str)]

        def text(
            wanted: Wanted, read: Callable[[Value], Value] = lambda x: x
        ) -> Callable[[Value], str]:
            return lambda value: state_text(read(value), wanted, self.fields, sides)

        columns: list[Column] = [(source.menu_codes, lambda menu: menu_text(menu, sides))]
        columns += [(source.column(x), text(wanted)) for x, wanted in self._variables(stop).items()]
        return columns + [
            (source.column(OVERLAY), text(None, key_in(game, *x))) for x in self.keys_at(stop)
        ]


def _table(columns: list[Column], rows: Array, moves: Array, codes: Codes) -> MoveTable:
    values, places = [], []
    for column, text in columns:
        distinct, which = np.unique(column[rows], return_inverse=True)
        texts: dict[str, int] = {}
        found = [texts.setdefault(text(x), len(texts)) for x in codes.values(distinct)]
        values.append(list(texts))
        # An object array shares a few int objects, where `tolist` would make one for each row.
        places.append(np.array(found, object)[which].tolist() if len(texts) > 1 else [])
    return MoveTable(values, places, moves.tolist())
