"""Solves a game of hidden facts as one linear programme (Koller, Megiddo and von Stengel).

A *sequence* is all of one side's moves so far, and 0 is the empty one. A plan gives each the chance
that the side makes those moves, and the mean score is linear in each side's plan. HiGHS finds plans
in floats. They are rounded to fractions, and each one's bound is the exact value of the best reply.

HiGHS takes a payoff for zero if it is a billionth of the largest. So while the bounds are apart,
it is tried again with the largest payoffs capped, which is right if best play avoids them. The last
resort is the simplex method in fractions, which is always right but too slow for a large game.
"""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq
from scipy.sparse import coo_array, hstack

from gsruntime.best.games.graph import ONE, ZERO, Array, Mix, Number
from gsruntime.best.games.linear import TooLong, allowance
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.games.simplex import exact_plans
from gsruntime.odds.sparse import Pay
from gsruntime.values.errors import InputError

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
