"""Solves a game with hidden information as one linear programme (Koller, Megiddo, von Stengel).

A *sequence* is all of one side's moves so far; 0 is the empty one. A *plan* gives each sequence the
probability that the side makes those moves. The mean score is linear in each side's plan.

1. `_sequence_form` moves probability down the graph from the start, keeping it apart for each pair
   of sequences. Each side must remember its own moves, so no decision can be on a cycle.
2. HiGHS finds plans in floats. They are rounded to fractions, and the exact value of the best reply
   to each plan is a proven bound.
3. HiGHS treats a payoff as zero if it is a billionth of the largest. So while the bounds are apart,
   it is run again with the largest payoffs capped. That is right if best play avoids them.
4. The last resort is `exact_plans`, which is always right but too slow for a large game.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from attrs import define
from flint import fmpq
from scipy.sparse import coo_array, hstack

from gsruntime.best.games.graph import (
    BOTH,
    CHANCE,
    END,
    ONE,
    ZERO,
    Array,
    GameNode,
    Graph,
    Mix,
    Number,
    Solution,
    Strategy,
)
from gsruntime.best.games.linear import TooLong, allowance, exits
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.odds.sparse import Pay, cost
from gsruntime.values.errors import InputError

# A factor for each variable. MAX's sequence n is variable n, and MIN's is -n.
Expression = dict[int, Number]
# The empty sequence always has the weight 1, so its factor is the constant term.
_CONSTANT = 0
# After this many pivots in a row that gain nothing, Bland's rule takes over. It cannot cycle.
_MOST_IDLE_PIVOTS = 50


def _add(total: Expression, other: Expression, factor: Number, pay: Pay) -> None:
    pay(len(other) * cost(factor))
    for variable, term in other.items():
        total[variable] = total.get(variable, ZERO) + factor * term
        if not total[variable]:
            del total[variable]


def exact_plans(
    payoffs: Mapping[tuple[int, int], Number],
    decisions: Mapping[int, Sequence[tuple[int, int, int]]],
    sizes: Mapping[int, int],
    pay: Pay,
) -> dict[int, list[Number]]:
    """Solve a game in sequence form by the simplex method, in fractions.

    Each decision is given as its parent sequence, its first sequence and its number of options. The
    variables are the weight of each sequence of MAX, and a slack for each sequence of MIN: how much
    more it pays than the value of its decision. The search starts where MAX always takes the first
    option and MIN makes the best reply. Each basic variable is kept as a sparse linear expression
    in the others. At the optimum, the weights are MAX's plan and the costs of the slacks are MIN's.
    """
    basic: dict[int, Expression] = {}
    for parent, first, count in decisions[MAX]:
        others = dict.fromkeys(range(first + 1, first + count), -ONE)
        basic[first] = basic.get(parent, {parent: ONE}) | others
    worths: list[Expression] = [{} for _ in range(sizes[MIN])]
    for (hers, his), payoff in payoffs.items():
        if payoff:
            _add(worths[his], basic.get(hers, {hers: ONE}), payoff, pay)
    for parent, first, count in reversed(decisions[MIN]):
        reply, *rest = sorted(
            range(first, first + count), key=lambda at: worths[at].get(_CONSTANT, ZERO)
        )
        value = worths[reply] | {-reply: -ONE}
        _add(worths[parent], value, ONE, pay)
        for option in rest:
            _add(worths[option], value, -ONE, pay)
            basic[-option] = worths[option]
    _maximise(score := worths[0], basic, pay)
    return {
        MAX: [ONE, *(basic.get(at, {}).get(_CONSTANT, ZERO) for at in range(1, sizes[MAX]))],
        MIN: [ONE, *(-score.get(-at, ZERO) for at in range(1, sizes[MIN]))],
    }


def _maximise(score: Expression, basic: dict[int, Expression], pay: Pay) -> None:
    idle = 0
    while gains := [at for at, factor in score.items() if at != _CONSTANT and factor > 0]:
        pay(len(basic))
        entering = max(gains, key=score.__getitem__) if idle < _MOST_IDLE_PIVOTS else min(gains)
        step, leaving = min(
            (row.get(_CONSTANT, ZERO) / -row[entering], at)
            for at, row in basic.items()
            if row.get(entering, ZERO) < 0
        )
        idle = 0 if step else idle + 1
        old = basic.pop(leaving) | {leaving: -ONE}
        factor = -1 / old.pop(entering)
        new = {at: factor * term for at, term in old.items()}
        _substitute([score, *basic.values()], entering, new, pay)
        basic[entering] = new


def _substitute(rows: Iterable[Expression], variable: int, value: Expression, pay: Pay) -> None:
    for row in rows:
        if variable in row:
            _add(row, value, row.pop(variable), pay)


Behaviour = dict[Hashable, Mix]

# An exact answer usually has short fractions, so those are tried first.
_DENOMINATORS = 10**4, 10**7, 10**15
_NEGLIGIBLE = 1e-13
_STEPS_PER_CELL = 40
# Each cap is this many times the largest payoff that the try before it may have lost.
_CAP_MARGIN, _MOST_CAPS = 1e3, 4
# Bounds are close enough within the first. Past the second, as a share of the value, we refuse.
_CLOSE, _WIDEST = fmpq(1, 10**9), fmpq(1, 10**6)
# What fractions may cost: a few seconds, but a game with close bounds must have few payoffs.
_EXACT_STEPS, _FEW_PAYOFFS = 6_000_000, 400


class _Decision(NamedTuple):
    parent: int
    first: int
    options: int


class SequenceForm:
    """`payoffs` has, for a sequence of each side, the score times the chance of getting there."""

    def __init__(self) -> None:
        self.payoffs: dict[tuple[int, int], Number] = {}
        self.decisions: dict[int, dict[Hashable, _Decision]] = {side: {} for side in SIDES}
        self.sizes = dict.fromkeys(SIDES, 1)

    def decision(self, side: int, knowledge: Hashable, parent: int, count: int) -> int:
        """The sequence that its first option makes. The other options' follow."""
        if (known := self.decisions[side].get(knowledge)) is None:
            known = self.decisions[side][knowledge] = _Decision(parent, self.sizes[side], count)
            self.sizes[side] += count
        if known.options != count:
            raise InputError(
                "Two prompts look the same to a player, but one has more answers than the other. "
                "Give their options different labels."
            )
        return known.first

    @property
    def _steps(self) -> int:
        return _STEPS_PER_CELL * (len(self.payoffs) + sum(self.sizes.values()))

    def solve(self, pay: Pay) -> tuple[Number, Number, dict[int, Behaviour]]:
        """The bounds, and how each side plays."""
        pay(self._steps)
        for side in SIDES:
            if not self.decisions[-side]:
                value, behaviour = self.reply(side, [ONE])
                return value, value, {side: behaviour, -side: {}}
        bounds, found = dict[int, Number](), dict[int, Behaviour]()

        def consider(side: int, behaviour: Behaviour) -> None:
            value = self.reply(-side, self.plan(side, behaviour))[0]
            if side not in bounds or side * value > side * bounds[side]:
                bounds[side], found[side] = value, behaviour

        def are_within(gap: Number) -> bool:
            return bool(bounds) and bounds[MIN] - bounds[MAX] <= gap

        for plans in self._float_plans(pay):
            for most in _DENOMINATORS:
                for side in () if are_within(ZERO) else SIDES:
                    consider(side, self._rounded(side, plans[side], most))
            if are_within(_CLOSE):
                break
        if not are_within(ZERO if len(self.payoffs) <= _FEW_PAYOFFS else _CLOSE):
            with suppress(TooLong):
                for side, behaviour in self._exact_behaviour().items():
                    consider(side, behaviour)
        if not bounds or not are_within(_WIDEST * max(ONE, abs(bounds[MAX]))):
            raise InputError(
                "The solver found no plans for this game that are close to the best. "
                "Try scores that are closer in size, or fewer hidden facts."
            )
        for side in SIDES:
            # Its plan never comes to these, but a host's NPC of less than full skill may.
            replies = self.reply(side, self.plan(-side, found[-side]))[1]
            found[side] = replies | found[side]
        return bounds[MAX], bounds[MIN], found

    def _flow(self, side: int) -> coo_array:
        """The options of each decision share the weight of the sequence before it."""
        parents, _, counts = np.array([*self.decisions[side].values()]).T
        rows, size = np.arange(1, len(parents) + 1), self.sizes[side]
        at = np.r_[0, np.repeat(rows, counts), rows], np.r_[np.arange(size), parents]
        return coo_array((np.r_[np.ones(size), -np.ones(len(rows))], at))

    def _exact_behaviour(self) -> dict[int, Behaviour]:
        decisions = {side: [*self.decisions[side].values()] for side in SIDES}
        plans = exact_plans(self.payoffs, decisions, self.sizes, allowance(_EXACT_STEPS))
        return {
            side: {
                knowledge: [x / plan[parent] for x in plan[first : first + count]]
                for knowledge, (parent, first, count) in self.decisions[side].items()
                if plan[parent]
            }
            for side, plan in plans.items()
        }

    def _float_plans(self, pay: Pay) -> Iterator[dict[int, Array]]:
        """For the payoffs as they are, and then under lower and lower caps."""
        cells = np.array([*map(float, self.payoffs.values())])
        sizes = np.abs(cells[cells != 0])
        cap = sizes.max(initial=0) or 1
        for _ in range(1 + _MOST_CAPS):
            if plans := self._plans(np.clip(cells, -cap, cap) / cap):
                yield plans
            if not len(sizes := sizes[sizes < cap / _CAP_MARGIN**2]):
                return
            cap = sizes.max() * _CAP_MARGIN
            pay(self._steps)

    def _plans(self, cells: Array) -> dict[int, Array] | None:
        from scipy.optimize import linprog

        mine, theirs, size = self._flow(MAX), self._flow(MIN), self.sizes[MAX]
        at = np.array([*self.payoffs], int).reshape(-1, 2).T[::-1]
        payoffs, free = coo_array((cells, at), (self.sizes[MIN], size)), theirs.shape[0]
        found = linprog(
            -np.eye(1, size + free, size)[0],
            hstack([-payoffs, theirs.T]),
            np.zeros(self.sizes[MIN]),
            hstack([mine, coo_array((mine.shape[0], free))]),
            np.eye(1, mine.shape[0])[0],
            np.c_[np.r_[np.zeros(size), np.full(free, -np.inf)], np.full(size + free, np.inf)],
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        return {MAX: found.x[:size], MIN: -found.ineqlin.marginals} if found.success else None

    def _rounded(self, side: int, plan: Array, most: int) -> Behaviour:
        found: Behaviour = {}
        weights, reached = plan.tolist(), {0}
        for knowledge, (parent, first, count) in self.decisions[side].items():
            if parent in reached:
                own = [x if x > _NEGLIGIBLE else 0 for x in weights[first : first + count]]
                total = sum(own)
                shares = [Fraction(x / total).limit_denominator(most) if x else 0 for x in own]
                mix = [fmpq(x.numerator, x.denominator) for x in shares]
                mix[own.index(max(own))] += 1 - sum(mix)
                found[knowledge] = mix
                reached.update(first + at for at in range(count) if mix[at])
        return found

    def plan(self, side: int, behaviour: Behaviour) -> list[Number]:
        weights = [ONE, *[ZERO] * (self.sizes[side] - 1)]
        for knowledge, (parent, first, count) in self.decisions[side].items():
            if weight := weights[parent]:
                weights[first : first + count] = [weight * x for x in behaviour[knowledge]]
        return weights

    def worths(self, side: int, theirs: list[Number]) -> list[Number]:
        """What each sequence brings against that plan, if the side goes on as well as it can."""
        worths, own = [ZERO] * self.sizes[side], side == MIN
        for pair, payoff in self.payoffs.items():
            if weight := theirs[pair[not own]]:
                worths[pair[own]] += weight * payoff
        best = max if side == MAX else min
        for parent, first, count in reversed(self.decisions[side].values()):
            worths[parent] += best(worths[first : first + count])
        return worths

    def reply(self, side: int, theirs: list[Number]) -> tuple[Number, Behaviour]:
        worths, best = self.worths(side, theirs), max if side == MAX else min
        found: Behaviour = {}
        for knowledge, (_, first, count) in self.decisions[side].items():
            own = worths[first : first + count]
            found[knowledge] = mix = [ZERO] * count
            mix[own.index(best(own))] = ONE
        return worths[0], found


Pair = tuple[int, int]


@define
class HiddenGame:
    """A solved game. `knowledge` numbers the nodes for each side; equal numbers look the same."""

    graph: Graph
    knowledge: Mapping[int, Sequence[int]]
    pay: Pay
    form: SequenceForm
    behaviour: dict[int, Behaviour]

    def worths(self, side: int, node: int) -> list[Number]:
        """What each option brings against the other's play, times the chance of coming there."""
        form = self.form
        worths = form.worths(side, form.plan(-side, self.behaviour[-side]))
        _, first, count = form.decisions[side][self.knowledge[side][node]]
        return worths[first : first + count]


def solve_hidden(
    graph: Graph, knowledge: Mapping[int, Sequence[int]], pay: Pay
) -> tuple[Solution, HiddenGame]:
    form = _sequence_form(graph, knowledge, pay)
    low, high, behaviour = form.solve(pay)
    strategy = Strategy(np.zeros(len(graph), np.int32))
    for side in SIDES:
        nodes = np.flatnonzero(np.isin(graph.owners, (side, BOTH))).tolist()
        pure = {key: mix.index(ONE) for key, mix in behaviour[side].items() if ONE in mix}
        for at in nodes:
            if (key := knowledge[side][at]) in pure and at not in graph.widths:
                strategy.choices[at] = pure[key]
            else:
                strategy.mixes[at, side] = behaviour[side][key]
    solution = Solution(low, high, strategy, np.zeros(0))
    return solution, HiddenGame(graph, knowledge, pay, form, behaviour)


def _sequence_form(graph: Graph, knowledge: Mapping[int, Sequence[int]], pay: Pay) -> SequenceForm:
    form, weights = SequenceForm(), {graph.start: {(0, 0): ONE}}
    payoffs = form.payoffs
    for level in reversed(graph.levels):
        pay(4 * int(graph.degrees[level].sum()))
        nodes = graph.nodes(level)
        for at, *others in graph.components(level):
            owner, edges, width = node = nodes[at]
            if others or (owner == CHANCE and any(edge[2] == at for edge in edges)):
                cycle = {each: nodes[each] for each in (at, *others)}
                _through_cycle(cycle, weights, payoffs, graph.never, pay)
                continue
            arriving = weights.pop(at, {})
            pay((len(arriving) - 1) * len(edges) if arriving else 0)
            for (mine, theirs), weight in arriving.items():
                if owner in (MAX, BOTH):
                    mine = form.decision(MAX, knowledge[MAX][at], mine, node.options(MAX))
                if owner in (MIN, BOTH):
                    theirs = form.decision(MIN, knowledge[MIN][at], theirs, node.options(MIN))
                for place, (chance, reward, target) in enumerate(edges):
                    if owner == CHANCE:
                        pair, share = (mine, theirs), weight * chance
                    elif owner == BOTH:
                        pair, share = (mine + place // width, theirs + place % width), weight
                    else:
                        pair = (mine + place, theirs) if owner == MAX else (mine, theirs + place)
                        share = weight
                    if reward:
                        payoffs[pair] = payoffs.get(pair, ZERO) + share * reward
                    if target != END:
                        there = weights.setdefault(target, {})
                        there[pair] = there[pair] + share if pair in there else share
    return form


def _through_cycle(
    nodes: Mapping[int, GameNode],
    weights: dict[int, dict[Pair, Number]],
    payoffs: dict[Pair, Number],
    never: Number,
    pay: Pay,
) -> None:
    """Rewards on a cycle's own edges are not counted: a game of hidden facts scores at its end."""
    entering: dict[Pair, dict[int, Number]] = {}
    for at in nodes:
        for pair, weight in weights.pop(at, {}).items():
            entering.setdefault(pair, {})[at] = weight
    # Each way out gets a number of its own, so that its reward is known.
    ways = [edge for node in nodes.values() for edge in node.edges if edge[2] not in nodes]
    numbers = iter(range(-1, -len(ways) - 1, -1))
    marked = {
        at: GameNode(
            CHANCE, [(p, r, to if to in nodes else next(numbers)) for p, r, to in node.edges]
        )
        for at, node in nodes.items()
    }
    for pair, inflow in entering.items():
        leaving = exits(marked, inflow, pay)
        score = never * (sum(inflow.values()) - sum(leaving.values()))
        for way, weight in leaving.items():
            _, reward, target = ways[-1 - way]
            score += weight * reward
            there = weights.setdefault(target, {})
            there[pair] = there.get(pair, ZERO) + weight
        payoffs[pair] = payoffs.get(pair, ZERO) + score
