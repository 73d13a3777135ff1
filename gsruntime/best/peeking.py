"""Checks whether a solved game's strategy uses anything that its players are not shown.

A game is first solved as if everyone knew its whole state. If each side can follow its part of that
solution from what it is shown, the value is right: each side then gets at least that value against
any opponent, even one who knows everything. The check covers every state, and not only those that
best play reaches, so a policy does not peek after a mistake either.

The check tries more and more of what a side is shown, since a pass with less is a pass with all:

1. Its prompts and its own answers. The prompts' texts are computed from the solved graph's states.
2. Its messages too. That needs a second graph, with a node for each message.
3. The same again, with the numbers that `texts` left out because the game does not read them.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain

import numpy as np

from gsruntime.best.dealing import has_unread_cards
from gsruntime.best.exploring import Explorer, Stop
from gsruntime.best.game import SolvedGame
from gsruntime.best.games.graph import BOTH, Array, Graph, ranges
from gsruntime.best.games.lookalikes import peeks
from gsruntime.best.games.sides import MIN
from gsruntime.best.inlining import with_messages_inlined
from gsruntime.best.menus import Referee
from gsruntime.best.state_table import EDGE
from gsruntime.best.tabulating import Tabulator, key_in
from gsruntime.best.texts import (
    UNKNOWN,
    Position,
    PromptText,
    definitions_at_prompts,
    idle_numbers,
    numbered,
    text_of,
    with_numbers,
)
from gsruntime.language.ir import tree as t
from gsruntime.odds.budget import TooBig
from gsruntime.odds.passes.world import WORLD as OVERLAY
from gsruntime.odds.rewrites import rewritten
from gsruntime.odds.tables import Inexact

# Two arrays of the solved graph's nodes. Each pair looks the same to a side, but is played apart.
Pairs = tuple[Array, Array]

_PAIRS_COMPARED = 2_000


def unseen_facts(game: SolvedGame, *, shows_answers: bool = False) -> dict[int, tuple[str, ...]]:
    """For each side that may be unable to follow the solution, names what it would need to see.

    With `shows_answers`, the answers to a gsAskAll count as shown once all have been given.
    """
    tabulator = Tabulator(game)
    found = {side: _by_prompts(game, tabulator, side) for side in game.sides_asked}
    if any(len(pairs[0]) for pairs in found.values()):
        idle = idle_numbers(game.inlined.main, game.plan)
        # If the second graph is too big, the doubts stand.
        with suppress(TooBig):
            for left_out in [idle, set()] if idle else [idle]:
                if doubted := [side for side, pairs in found.items() if len(pairs[0])]:
                    explorer, graph = _with_messages(game, left_out, shows_answers)
                    found = {x: _by_messages(game, tabulator, x, explorer, graph) for x in doubted}
    return {x: _differences(tabulator, pairs) for x, pairs in found.items() if len(pairs[0])}


def _asked(graph: Graph, side: int) -> Array:
    return np.flatnonzero(np.isin(graph.owners, (side, BOTH)))


def _by_prompts(game: SolvedGame, tabulator: Tabulator, side: int) -> Pairs:
    graph, definitions = game.graph, definitions_at_prompts(game.inlined.main.body)
    prompts = {site: statement for statement, site in game.inlined.sites.items()}
    stops = {x: rows for x in game.decisions() if len(rows := game.rows_of(x, side))}
    texts = {}
    for stop in stops:
        prompt, held = prompts[stop.site], _without_unread_cards(game, stop)
        tracer = PromptText(game.plan, stop.site, held, definitions[prompt])
        tracer.may_sort = len(stops) == 1
        if (text := text_of(prompt)) and (text := tracer.rewritten(text)):
            texts[stop] = text
    # A text that is not known might be the same as any other, so then none can be used.
    texts = texts if len(texts) == len(stops) else {}
    shown = (_prompts(game, side, stop, rows, texts.get(stop)) for stop, rows in stops.items())
    nodes = np.concatenate([stop.nodes.rows[rows] for stop, rows in stops.items()])
    events = numbered([*chain.from_iterable(shown)])[np.argsort(nodes)]
    counts, moves = np.bincount(nodes, minlength=len(graph)), _asked(graph, side)
    try:
        return peeks(
            graph, side, counts, events, tabulator.mix_numbers(moves, side), game.analyse().pay
        )
    except TooBig:
        return moves, moves


def _without_unread_cards(game: SolvedGame, stop: Stop) -> list[t.Variable]:
    """Returns the stop's variables whose values are always as they are in live play."""
    values = game.explorer.codes.values
    return [
        each
        for each in stop.step.place.variables
        if not (
            game.has_late_cards and any(map(has_unread_cards, values(np.unique(stop.column(each)))))
        )
    ]


def _pieces(text: t.Expression) -> Iterator[t.Expression]:
    if isinstance(text, t.Concat):
        for operand in text.operands:
            yield from _pieces(operand)
    else:
        yield text if text.kind in (int, str) else t.Concat(str, text.span, (text,))


def _prompts(
    game: SolvedGame, side: int, stop: Stop, rows: Array, text: t.Expression | None
) -> Iterator[str]:
    """Describes the prompt in each of these states: who is asked, the options and the text."""
    explorer = game.explorer
    batch = {x: stop.column(x)[rows] for x in stop.step.place.variables} | {EDGE: rows}
    columns = [stop.menu_codes[rows]]
    columns += [explorer.evaluator.value(each, batch) for each in (_pieces(text) if text else ())]
    pieces = []
    for column in columns:
        codes, which = np.unique(column, return_inverse=True)
        values = explorer.codes.values(codes)
        if column is columns[0]:
            offers = (menu.offer(side) for menu in values)
            values = [(offer.asked, offer.labels) for offer in offers]
        pieces.append(np.array([*map(str, values)], object)[which].tolist())
    return map("".join, zip(*pieces, strict=True))


def _with_messages(
    game: SolvedGame, left_out: set[Position], shows_answers: bool
) -> tuple[Explorer, Graph]:
    """Builds the game's graph again, with a node for each message."""
    main = rewritten(game.inlined.main, with_numbers(dict.fromkeys(left_out, UNKNOWN)))
    program = with_messages_inlined(game.inlined, main, game.analyse())
    referee = Referee(game.sides, False, listens=True)
    referee.shows_answers = shows_answers
    main = referee.rewrite(program)
    off = game.plan.shortcuts_off
    while True:
        try:
            return game.explored(main, game.analyse(), off, may_fail=True)
        except Inexact as inexact:
            off |= {inexact.shortcut}


def _by_messages(
    game: SolvedGame, tabulator: Tabulator, side: int, explorer: Explorer, graph: Graph
) -> Pairs:
    menus, solved = np.full(len(graph), -1), np.full(len(graph), -1)
    for stop in explorer.decisions():
        menus[stop.nodes.rows] = stop.menu_codes
        if len(rows := np.flatnonzero(np.isin(graph.owners[stop.nodes.rows], (side, BOTH)))):
            solved[stop.nodes.rows[rows]] = tabulator.same_nodes(stop, rows, side, explorer.codes)
    codes, which = np.unique(menus, return_inverse=True)
    heard = ["", *(menu.news[side == MIN] for menu in explorer.codes.values(codes[1:]))]
    news = [each.split("\0")[:-1] for each in heard]
    sizes = np.array([*map(len, news)])
    counts, nodes = sizes[which], solved[_asked(graph, side)]
    events = numbered([*chain(*news)])[ranges((np.cumsum(sizes) - sizes)[which], counts)]
    if (nodes < 0).any():
        # No move is known for such a state, so nothing is proved.
        return _asked(game.graph, side), _asked(game.graph, side)
    moves = tabulator.mix_numbers(nodes, side)
    one, other = peeks(graph, side, counts, events, moves, explorer.context.pay)
    return solved[one], solved[other]


def _differences(tabulator: Tabulator, pairs: Pairs) -> tuple[str, ...]:
    """Names the variables and keys that differ in the pair that is most alike."""
    game = tabulator.game
    every = 1 + len(pairs[0]) // _PAIRS_COMPARED
    ones, others = (each[::every] for each in pairs)
    facts: dict[int, Mapping[str, object]] = {}
    for stop in game.decisions():
        rows, values = np.flatnonzero(np.isin(stop.nodes.rows, [ones, others])), game.explorer.codes
        named = [x for x in stop.step.place.variables if x.name and x in game.inlined.labels]
        columns = [(x.name, stop.column(x)[rows].tolist()) for x in named]
        for owner, key in tabulator.keys_at(stop):
            overlays = values.values(stop.column(OVERLAY)[rows])
            columns.append((f"{owner}.{key}", [*map(key_in(game, owner, key), overlays)]))
        for at, node in enumerate(stop.nodes.rows[rows].tolist()):
            facts[node] = {x: [y[at] for z, y in columns if z == x] for x, _ in columns}
    differing = (
        tuple(name for name, value in facts[one].items() if facts[other].get(name, value) != value)
        for one, other in zip(ones.tolist(), others.tolist(), strict=True)
    )
    return min(filter(None, differing), key=len, default=("an earlier roll or answer",))
