"""Works out the share of turns in which best play takes each option of a prompt.

A share is the mean number of times in a game that the option is taken, divided by the mean number
of times that the prompt is asked. Both come from the mean visits to each state under best play.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gsruntime.best.advice import PromptStates
from gsruntime.best.game import SolvedGame
from gsruntime.best.games.graph import BOTH, END, ZERO, Array, Number
from gsruntime.best.games.linear import TooLong, allowance
from gsruntime.best.games.solver import trapped_nodes
from gsruntime.best.games.visits import exact_visits, float_visits

# Fractions are given up after a fraction of a second. Floats are then good to about 12 places.
_EXACT_EDGES, _EXACT_STEPS, _PLACES = 30_000, 300_000, 12


class Shares(NamedTuple):
    """How often best play takes each option of the prompt at `place`, a file and line.

    `turns` is the mean number of times in a game that the prompt is asked. `options` has the share
    of those turns in which each option is taken. `tied` has the part of each share in which another
    option is just as good, and is empty where moves are secret or facts are hidden. If the game is
    too big for the figures to be `exact`, they are worked out in floats.
    """

    to: str
    place: str
    turns: Fraction
    options: dict[str, Fraction]
    tied: dict[str, Fraction]
    exact: bool


def shares_of(game: SolvedGame, decisions: Sequence[PromptStates]) -> Iterator[Shares]:
    """Leaves out a prompt that best play never reaches, or may go on answering for ever."""
    counts, is_endless = _visits(game)
    is_exact = counts.dtype == object

    def number(value: Number) -> Fraction:
        if is_exact:
            return Fraction(int(value.p), int(value.q))
        return Fraction(f"{value:.{_PLACES}g}")

    # A prompt in a function has one decision for each call of that function.
    prompts: dict[object, list[PromptStates]] = defaultdict(list)
    for each in decisions:
        prompts[each.span, each.side].append(each)
    for group in prompts.values():
        zero: Number = ZERO if is_exact else 0.0
        taken: dict[str, Number] = dict.fromkeys(
            (option for each in group for option in each.options), zero
        )
        if len(taken) < 2 or any(is_endless[each.nodes].any() for each in group):
            continue
        is_open = not (
            game.hidden or any((game.graph.owners[x.nodes] == BOTH).any() for x in group)
        )
        tied = dict(taken) if is_open else {}
        for each in group:
            rows = np.flatnonzero(counts[each.nodes] != zero)
            visits = counts[each.nodes[rows]]
            if is_open:
                chosen, is_tied = each.chosen()[rows], each.are_tied(rows)
                for totals, which in ((taken, slice(None)), (tied, is_tied)):
                    sums = np.full(len(each.options), zero, counts.dtype)
                    np.add.at(sums, chosen[which], visits[which])
                    for option, count in zip(each.options, sums, strict=True):
                        totals[option] += count
            else:
                for row, count in zip(rows.tolist(), visits, strict=True):
                    for option, chance in each.mix(row).items():
                        taken[option] += count * (chance if is_exact else float(chance))
        if turns := sum(taken.values()):
            options, ties = ({x: number(n / turns) for x, n in y.items()} for y in (taken, tied))
            asked = dict.fromkeys(offer.asked for each in group for offer in each.offers)
            yield Shares(" or ".join(asked), group[0].place, number(turns), options, ties, is_exact)


def _visits(game: SolvedGame) -> tuple[Array, Array]:
    """Returns the mean visits to each node of the whole graph, and which ones have no end."""
    chain, solution, counts = game.chain, game.solution, None
    if solution.low == solution.high and len(chain.targets) <= _EXACT_EDGES:
        with suppress(TooLong):
            counts = exact_visits(chain, allowance(_EXACT_STEPS))
    if counts is None:
        counts = float_visits(chain)
    # The chain has these nodes of the graph, in this order.
    kept = np.union1d(game.graph.played(solution.strategy).reachable(), [END])
    whole = np.full(len(game.graph), 0 * counts[END], counts.dtype)
    is_endless = np.zeros(len(game.graph), bool)
    whole[kept], is_endless[kept] = counts, trapped_nodes(chain)
    return whole, is_endless
