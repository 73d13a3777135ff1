"""The odds of random formulas, against playing each for every way that its dice can fall."""

import heapq
import random
from collections import Counter
from fractions import Fraction

import pytest

from gsruntime import Limits, Runtime, Source, World
from gsruntime.values.dice.notation import parse_notation
from gsruntime.values.dice.rolling import Rolled
from gsruntime.values.errors import Fault

ROLL = Source("return gsRoll(text);")
LIMITS = Limits(dice=7)
KEEPS = ["", "", "kh1", "kl1", "kh2", "dl1", "dh1", "dh1dl1", "kh2kl1"]
COUNTS = ["", "", "", ">=2", "<3", ">=3f1", "=2f<3"]


def dice(pick):
    number = pick(["1", "2", "2", "3", "(1d2)", "(1d3-2)", "(3-1)", "(1d2*4)"])
    modifiers = (
        pick(["", "", "", "ro1", "rr1", "ro>2"]),
        pick(["", "", "", "e3", "e2", "e", "!!", "!1"]),
        pick(["", "", "", "min2", "ma2"]),
        pick(KEEPS),
        pick(COUNTS),
        pick(["", "", "s"]),
    )
    return f"{number}d{pick(['3', '3', '4', 'F', '(1d3+1)', '(1d3-1)'])}{''.join(modifiers)}"


def formula(pick, depth):
    if not depth:
        return pick(["1d2", "1d3", "1d3", "2", "(1d3-2)", "1dF", "2d2kl", "(2/(1d2-1))"])
    a, b, c = (formula(pick, pick([0, depth - 1])) for _ in range(3))
    return pick(
        [
            f"({a} {pick('+-×/')} {b})",
            f"({a} {pick(['<', '>=', '==', '!='])} {b})",
            f"{pick(['min', 'max'])}({a},-{b})",
            f"{pick(['floor', 'ceil', 'round', 'abs'])}({a}/{b}+{c}/2)",
            f"{{{a},{b},{c}}}{pick(KEEPS)}{pick(COUNTS)}",
        ]
    )


class NextRoll(Exception):
    pass


def played(text, most):
    """Likeliest ways first. Gives the chances found, and what is left."""
    notation, chances, waiting = parse_notation(text, LIMITS), Counter(), [(1, ())]
    while waiting and (most := most - 1):
        ways, rolls = heapq.heappop(waiting)

        def roll(low, high, given=iter(rolls)):  # noqa: B008
            for face in given:
                return face
            raise NextRoll(range(low, high + 1))

        try:
            chances[Rolled(notation, roll).total] += Fraction(1, ways)
        except Fault:
            chances["error"] += Fraction(1, ways)
        except NextRoll as wanted:
            for face in wanted.args[0]:
                heapq.heappush(waiting, (ways * len(wanted.args[0]), (*rolls, face)))
    return chances, 1 - sum(chances.values())


def compare(text, most=1500):
    try:
        chances, left = played(text, most)
    except Fault:
        return
    # Refusals are tested elsewhere. This must not fail in any other way.
    parse_notation(text, LIMITS, typed=True)
    if parse_notation(text, LIMITS).doubt:
        return
    odds = Runtime(World(), limits=LIMITS).odds(ROLL, variables={"text": text})
    exact = Counter({value: chance for value, _, chance in odds.outcomes})
    exact["error"] = sum(chance for _, chance in odds.errors)
    unresolved = 1 - sum(exact.values())
    assert 0 <= unresolved < 1e-9, text
    for key in {*chances, *exact}:
        assert chances[key] - unresolved <= exact[key] <= chances[key] + left, (text, key)


@pytest.mark.parametrize("seed", range(40))
def test_dice(seed):
    compare(dice(random.Random(seed).choice))


@pytest.mark.parametrize("seed", range(40))
def test_formulas(seed):
    compare(formula(random.Random(seed).choice, 1 + seed % 2))


@pytest.mark.parametrize("text", ["2d4e4kh2", "2d4ro1e2dl1", "2d4ro4e4dh1dl1", "2d4e4kl2>=3f1"])
def test_added_dice_are_kept_and_dropped(text):
    compare(text, 4000)
