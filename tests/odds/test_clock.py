"""A gsWait moves the clock in odds, as it does in play."""

from fractions import Fraction

import pytest

from gsruntime import Runtime, Source, World
from tests.odds.networks import chances

BLESS = 'gsApplyEffect(CALLER, "Blessing", 60);'
ATTACK = 'gsInteger(gsGetKV(CALLER, "Characters.Attack"))'


def odds(code, **options):
    world = World().load_sample()
    return Runtime(world).odds(Source(code), world.character("Ada"), **options)


@pytest.mark.parametrize(
    "options", [{}, {"within": 1e-9}, {"choose": "random"}, {"sample": 50, "seed": 1}]
)
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{BLESS} gsWait(60); return {ATTACK} == 3;", {"1"}),
        (f"{BLESS} gsWait(59); return {ATTACK} == 3;", {"0"}),
        (f"{BLESS} Integer n = 1d2; gsWait(40 * n); return n - ({ATTACK} == 3);", {"1"}),
        (f"{BLESS} gsWait(60); return gsProbability(gsOdds({ATTACK}), 3) == 1;", {"1"}),
        (
            """Integer now() { return gsGetUnixTime(); } Integer start = now(); List dice = [1d2, 1d2];
            for (Integer die in dice) gsWait(die); return now() - start;""",
            {"2", "3", "4"},
        ),
    ],
)
def test_a_wait_moves_the_clock(code, expected, options):
    assert set(chances(odds(code, **options))) == expected


def test_a_loop_that_waits_stays_exact_if_nothing_reads_the_time():
    found = odds(f"while (1d6 > 1) gsWait(5); return {ATTACK} + 1d2;")
    assert chances(found) == {"4": Fraction(1, 2), "5": Fraction(1, 2)}
