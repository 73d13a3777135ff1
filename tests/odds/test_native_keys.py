"""Keys that hold many different values are played natively, beside builtins that have traces."""

import random
from contextlib import closing

import pytest

from gsruntime.odds.native.player import NativePlayer
from tests.odds.both_engines import agree, prepared

STATEMENTS = [
    'gsSetKV(CALLER, "Gold", 1d1000);',
    'gsSetKV(CALLER, "GOLD", gsPick(["7", "x", 1.5, "+3", " 4", "9999999999999999"]));',
    'gsSetKV(CALLER, "Health.Health", gsGetKV(CALLER, "Health.Health", 1));',
    'gsRemoveKV(CALLER, gsPick(["Gold", "Health.Health"]));',
    'seen += gsAddKV(CALLER, gsPick(["gold", "Health.Health"]), 1d600 - 300);',
    'seen += gsGetKV(CALLER, "Gold", [1d2]);',
    'seen += gsGetKV(CALLER, "Health.Health");',
    'seen += gsGetCharacterKV(CALLER, "Gold");',
    'seen += gsMean(gsOdds(1d2 + gsLength(gsGetKV(CALLER, "Gold", ""))));',
    'if (1d3 == 1) gsSetKV(CALLER, gsPick(["", "gs.x", "Other"]), 1);',
]


@pytest.mark.parametrize("seed", range(12))
def test_random_uses_of_keys_agree_with_python(seed):
    body = " ".join(random.Random(seed).choices(STATEMENTS, k=6))
    code = f'List seen = []; gsSetKV(CALLER, "Gold", 1d900); {body} return seen;'
    found = agree(code, plays=20, batch=40)
    assert found.problems or not found.bails


def test_a_counter_with_thousands_of_values_stays_native():
    code = """
        gsSetKV(CALLER, "Gold", 0);
        for (Integer day = 0; day < 100; day++) gsAddKV(CALLER, "Gold", 1d1000);
        return gsInteger(gsGetKV(CALLER, "Gold")) >= 100;
    """
    with closing(NativePlayer(*prepared(code))) as player:
        found = player.play(random.Random(1), 5000, 2**60)
    assert found.results == {(1,): 5000} and not found.bails and not player.has_given_up
