"""Floats that never repeat give Python's results natively."""

import pytest

from tests.odds.both_engines import agree

DRAW = "Float x = gsRand(1, 10000000) / 100003.0; Float y = gsRand(-9000000, 9000000) / 1000003.0;"


@pytest.mark.parametrize(
    "code",
    [
        "List<Float> xs = [1d9999, 0.5]; xs += [1d9999][0]; return xs;",
        'Map m = {"a": [1d9999], "b": [0.5]}; Map<List<Float>> xs = m; return [m, xs];',
        'List any = [1d9999, "2"]; Float x = any[0]; List<Float> xs = any; return xs + x;',
    ],
)
def test_integers_become_floats_where_a_type_says_so(code):
    found = agree(code, plays=20, batch=50)
    assert not found.problems and not found.bails


@pytest.mark.parametrize(
    "value",
    [
        "gsPow(x, y)",
        "gsPow(1 + x / 9999, y * 100)",
        "gsPow(-x, gsRound(y))",
        "gsPow(gsRound(x), gsRand(0, 9))",
        "gsFixed(y, gsRand(0, 11))",
        "gsFixed(gsRound(y * 100) / 1000.0, 2)",
        'gsPadLeft(gsFixed(x, 1), 5) + gsPadRight("é", gsRound(y))',
    ],
)
def test_a_builtin_on_random_floats(value):
    found = agree(f"{DRAW} return {value};", plays=2000, batch=1000)
    assert not found.problems and not found.bails
