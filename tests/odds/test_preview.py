"""An estimate that comes before the exact odds, and the comparison of the two."""

from fractions import Fraction

import pytest

from gsruntime import GSError, Limits, Runtime, Source, World
from gsruntime.odds import preview, query
from gsruntime.odds.cross_check import contradiction
from gsruntime.odds.tallies import Tally

WALK = "Integer n = 0; for (Integer i = 0; i < 6; i++) n = (n * 1d20 + 1d20) % 101; "


@pytest.fixture(autouse=True)
def nothing_is_solved_at_once(monkeypatch):
    monkeypatch.setattr(preview, "_BRIEF", 1e-9)
    monkeypatch.setattr(query, "_FALLBACK_STEPS", 0)
    for module in (query, preview):
        monkeypatch.setattr(module, "FALLBACK_MARGIN", 0.03)


@pytest.fixture
def wrong_solver(monkeypatch):
    right = Tally.distribution

    def distribution(self, reads_numbers, *, is_estimate=False):
        if not is_estimate:
            self._weights = dict(zip(self._weights, reversed(self._weights.values()), strict=True))
        return right(self, reads_numbers, is_estimate=is_estimate)

    monkeypatch.setattr(Tally, "distribution", distribution)


def ask(code, limits=None, **options):
    shown = []
    options.setdefault("preview", lambda series, is_finished: shown.append((series, is_finished)))
    runtime = Runtime(World(), limits=limits or Limits())
    return runtime.odds_series(Source(code), fallback=True, seed=1, **options), shown


def test_the_exact_odds_replace_the_estimate():
    [found], shown = ask(WALK + "return n < 20;")
    [estimate], is_finished = shown[-1]
    assert (estimate.method, is_finished) == ("estimate", True) and estimate.engine
    assert (found.method, found.why, found.engine) == ("exact", None, None)
    assert found.outcomes == Runtime(World()).odds(Source(WALK + "return n < 20;")).outcomes


def test_the_estimate_is_shown_as_it_grows(monkeypatch):
    monkeypatch.setattr(preview, "_SECONDS_TO_FIRST_PREVIEW", 0)
    _, shown = ask(WALK + "return n < 20;")
    assert [shown[0][1], shown[-1][1]] == [False, True]
    assert shown[0][0][0].samples < shown[-1][0][0].samples


def test_an_easy_question_has_no_preview(monkeypatch):
    monkeypatch.setattr(preview, "_BRIEF", 1)
    [found], shown = ask("return 2d6;")
    assert (found.mean, shown) == (7, [])


def test_an_interruption_keeps_the_finished_estimate():
    def stop(series, is_finished):
        if is_finished:
            raise KeyboardInterrupt

    [found], _ = ask(WALK + "return n < 20;", preview=stop)
    assert (found.method, found.interrupted) == ("estimate", False)
    assert found.why == "The exact odds were not finished."


def test_each_question_is_replaced_until_one_is_too_big():
    code = WALK + "Integer big = 1; for (Integer i = 0; i < 9; i++) big = big * 1d99 % 999983;"
    found, _ = ask(code, Limits(analysis_states=5000), of=["n < 20", "n < 20", "big % 2"])
    assert [each.method for each in found] == ["exact", "exact", "estimate"]
    assert found[2].why == "There are too many cases for exact odds."


def test_a_rough_first_estimate_is_finished_only_if_there_are_no_exact_odds(monkeypatch):
    monkeypatch.setattr(preview, "_FIRST_STEPS", 1000)
    code = WALK + "return n < 20;"
    [found], shown = ask(code)
    assert found.method == "exact" and shown[-1][0][0].margin > 0.03
    [found], _ = ask(code, Limits(analysis_states=10))
    assert found.margin <= 0.03 and found.why == "There are too many cases for exact odds."


def test_a_try_that_was_too_slow_is_repeated_with_more_patience(monkeypatch):
    monkeypatch.setattr(preview, "_LONG", 1e9)
    [found], shown = ask(WALK + "return n < 20;", patience=1e-9)
    assert found.method == "exact" and sum(is_finished for _, is_finished in shown) == 2


def test_a_prompt_that_no_play_reaches_still_has_its_series():
    code = (
        WALK
        + 'if (gsChance(1, 1000000)) return gsGetChoice(CALLER, "?", ["a", "b"]); return "" + n % 2;'
    )
    found, _ = ask(code)
    assert [(each.label, each.method) for each in found] == [("a", "exact"), ("b", "exact")]


@pytest.mark.usefixtures("wrong_solver")
@pytest.mark.parametrize("options", [{}, {"of": ["n < 20", "n < 10"]}, {"given": "n > 5"}])
def test_exact_odds_that_the_plays_contradict_are_an_error(options):
    with pytest.raises(GSError, match="Internal error: the exact odds and the plays disagree"):
        ask(WALK + "return n < 20;", **options)


@pytest.mark.usefixtures("wrong_solver")
def test_each_series_is_compared_with_its_own_plays():
    code = WALK + 'return gsGetChoice(CALLER, "?", ["a", "b"]) == "a" ? 0 : n < 20;'
    with pytest.raises(GSError, match="Internal error"):
        ask(code)


def test_a_clock_that_moves_is_no_contradiction():
    ticks = iter(range(10**9))
    runtime = Runtime(World(), clock=lambda: next(ticks))
    code = Source(WALK + "return gsGetUnixTime() * 2 + n % 2;")
    assert runtime.odds(code, fallback=True, preview=lambda *_: None).method == "exact"


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("return 3d6;", {}),
        ("return 1d6 / 4.0;", {}),
        ("return [1d2, 1d3];", {}),
        ("return 6 / (1d3 - 1);", {}),
        ("Integer n = 0; while (1d2 == 1) n++; return n;", {}),
        ("Integer n = 1d6; while (n == 1) {} return n;", {}),
        ("Integer n = 1d6; while (n == 1) {} return n;", {"given": "n < 4"}),
        ("Integer n = 1d6; for (Integer i = 0; i < n * 150; i++) {} return n;", {"given": "n > 1"}),
        ("Integer n = 1d2; Integer unused = n * 9000000000000000000; return n;", {}),
        ('String s = gsChance(1, 1000000) ? "x" : "0" + 1d2;', {"of": "s"}),
        ("Integer n = 1d6;", {"of": "n", "given": "n > 6"}),
    ],
)
def test_right_odds_are_not_contradicted(code, options):
    runtime = Runtime(World(), limits=Limits(steps=500))
    exact = runtime.odds(Source(code), **options)
    for seed, sample in enumerate([1, 30, 3000]):
        estimate = runtime.odds(Source(code), sample=sample, seed=seed, **options)
        assert contradiction(exact, estimate) is None


@pytest.mark.parametrize(
    ("solved", "played", "event"),
    [
        ("return gsChance(50, 100);", "return gsChance(55, 100);", '"0"'),
        ("return 1d1000;", "return 1d1000 > 900 ? 1d500 : 1d1000;", "or less"),
        ('return "a";', 'return 1d500 == 1 ? "b" : "a";', '"a"'),
        ("return 1d2;", "return 1d2 + 0 / (1d20 - 1);", "failing"),
    ],
)
def test_wrong_odds_are_contradicted(solved, played, event):
    runtime = Runtime(World())
    estimate = runtime.odds(Source(played), sample=20_000, seed=1)
    assert event in contradiction(runtime.odds(Source(solved)), estimate)


def test_a_wrong_chance_of_the_condition_is_contradicted():
    runtime, code = Runtime(World()), Source("Integer n = 1d2; return 1;")
    exact = runtime.odds(code, given="n == 1")
    exact.given_chance = Fraction(1, 3)
    assert "condition" in contradiction(
        exact, runtime.odds(code, given="n == 1", sample=3000, seed=1)
    )
