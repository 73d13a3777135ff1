"""A mean is given where the unresolved tail cannot move it, and only there."""

from fractions import Fraction

import pytest

from gsruntime import Distribution, Runtime, Source, World
from gsruntime.charts.notes import notes_of
from gsruntime.odds import analysis
from gsruntime.values import plain
from gsruntime.values.limits import Limits, Meter

COUNT = "Integer n = 0; while (1d2 == 1) n++;"
USUAL = {
    'return gsRoll("1d6!");': Fraction(21, 5),
    'return gsRoll("1d6!") - gsRoll("1d6!");': 0,
    'return gsRoll("1d6!") > 500;': 0,
    'List dice = [gsRoll("1d6!"), gsRoll("1d6!")]; return gsSum(dice);': Fraction(42, 5),
    "Integer hp = 3; Integer n = 0; while (hp > 0) { n++; if (1d3 == 1) hp--; } return n;": 9,
}
# These means come from outcomes so rare that exact odds would otherwise stop before them.
DEEP = {
    f"{COUNT} return n == 60 ? {2**61} : 0;": 1,
    f"{COUNT} return n > 50 ? {10**18} : 1;": 1 + Fraction(10**18 - 1, 2**51),
    f"List dice = [1d2, 1d2]; {COUNT} return n == 60 ? {2**61} : gsSum(dice);": 4,
}
WITHHELD = [
    f"{COUNT} return gsPow(2.0, n);",
    'Integer n = gsRoll("1d2!"); return gsPow(1.41, gsMin(n, 400));',
]


def odds(code, **options):
    return Runtime(World()).odds(Source(code), **options)


def in_play(code, reading):
    world = World()
    text = f"Float game() {{ {code} }} return {reading}(gsOdds(game()));"
    return Runtime(world).start(Source(text), world.add_character("Ada"))


@pytest.mark.parametrize("way", ["exact", "judged in floats", "gsMean"])
@pytest.mark.parametrize("code", USUAL | DEEP)
def test_a_mean_is_right(code, way, monkeypatch):
    if way == "judged in floats":
        monkeypatch.setattr(analysis, "_STEPS_BEFORE_FLOATS", 0)
    mean = in_play(code, "gsMean").value if way == "gsMean" else odds(code).mean
    assert float(mean) == pytest.approx(float((USUAL | DEEP)[code]), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("code", USUAL)
def test_within_gives_the_usual_means(code):
    mean = odds(code, within=1e-9).mean
    assert float(mean) == pytest.approx(float(USUAL[code]), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("code", DEEP)
def test_within_withholds_a_mean_that_its_tail_is_too_short_for(code):
    assert odds(code, within=1e-9).mean is None


@pytest.mark.parametrize("code", WITHHELD)
def test_a_mean_that_rests_on_the_tail_is_withheld(code):
    for found in (odds(code), odds(code, within=1e-9)):
        assert (found.mean, found.deviation) == (None, None)
        assert "No mean is given" in notes_of([found])[-1]
    assert "too rare" in in_play(code, "gsMean").error.message


def test_a_deviation_that_rests_on_the_tail_is_withheld():
    code = f"{COUNT} return gsPow(1.5, n);"
    assert (float(odds(code).mean), odds(code).deviation) == (pytest.approx(2), None)
    assert "too rare" in in_play(code, "gsStdDev").error.message


def test_a_condition_and_numbers_in_text_are_judged_too():
    code = f"{COUNT} Integer heads = 1d2;"
    for of in (f"n == 60 ? {2**61} : 0", f'"" + (n == 60 ? {2**61} : 0)'):
        assert float(odds(code, of=of, given="heads == 1").mean) == pytest.approx(1)


def test_stored_odds_remember_that_they_have_no_mean():
    value = in_play(WITHHELD[0], "").value
    assert Distribution.of(value).mean is None
    assert Distribution.of(plain.decode(Meter(Limits()), plain.encode(value))).mean is None
