"""Estimates: their intervals, their workers, and falling back to them."""

import multiprocessing
import os
import random
from fractions import Fraction
from pathlib import Path

import pytest

from gsruntime import InputError, Limits, Runtime, ScriptError, Source, World
from gsruntime.charts.notes import mean_text, notes_of
from gsruntime.odds import early_stop, program, query
from gsruntime.odds.budget import Budget
from gsruntime.odds.estimate import batches, workers

ENCOUNTER = Path(__file__).parents[2] / "scripts" / "encounter" / "encounter.gs"
needs_fork = pytest.mark.skipif(not workers.can_fork(), reason="Workers are forked.")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_STEPS", 2000)
    monkeypatch.setattr(batches, "_WORTH_WORKERS", 0)


def summary(series):
    return [(x.label, x.answers, x.samples, x.outcomes, x.errors, x.why) for x in series]


@pytest.mark.parametrize(
    "code",
    [
        "return 1d2 - 1;",
        "return gsChance(1, 100);",
        "return 2d6;",
        'return gsRoll("1d4!");',
        "return gsChance(1, 40) ? 100 : 1d4;",
    ],
)
def test_intervals_hold_the_truth_about_95_times_in_100(code):
    runtime, script = Runtime(World()), Source(code)
    exact = runtime.odds(script)
    value, _, chance = exact.outcomes[1]
    chances = means = 0
    for seed in range(200):
        estimate = runtime.odds(script, sample=200, seed=seed)
        low, high = estimate.interval(value)
        # Giving no interval is never wrong.
        least, most = estimate.mean_interval or (exact.mean, exact.mean)
        chances, means = chances + (low <= chance <= high), means + (least <= exact.mean <= most)
    assert 180 <= chances < 200
    assert 180 <= means < 200


def test_stopping_at_a_margin_keeps_the_coverage(small_batches):
    runtime, script = Runtime(World()), Source("return gsChance(1, 5);")
    found = [runtime.odds(script, margin=0.04, seed=seed) for seed in range(150)]
    assert all(each.margin <= 0.04 and 250 <= each.samples < 650 for each in found)
    assert sum(abs(each.probability(1) - Fraction(1, 5)) <= 0.04 for each in found) >= 137


def test_an_interval_is_never_a_point():
    runtime = Runtime(World())
    odds = runtime.odds(Source("return 1;"), sample=100)
    assert odds.interval(0) == (0, pytest.approx(0.036993, abs=1e-6))
    assert odds.interval(odds.outcomes[0]) == (pytest.approx(0.963007), 1)
    exact = runtime.odds(Source("return 1d4;"))
    assert (exact.interval(1), exact.mean_interval, exact.method) == ((0.25, 0.25), None, "exact")


@pytest.mark.parametrize("usual", [0, 1, 7])
def test_plays_that_all_agree_give_no_interval_for_the_mean(usual):
    script = Source(f"return gsChance(1, 100000) ? 1000000000 : {usual};")
    odds = Runtime(World()).odds(script, sample=100, seed=1)
    assert (odds.mean, odds.mean_interval, mean_text(odds)) == (usual, None, f"{usual} ± ?")


def test_plays_that_are_cut_short_give_no_interval_for_the_mean():
    script = Source("Integer n = 0; while (!gsChance(1, 200)) n++; return n;")
    odds = Runtime(World(), limits=Limits(steps=1000)).odds(script, sample=100, seed=1)
    assert odds.errors and odds.outcomes[1:] and odds.mean_interval is None
    assert "cut short" in notes_of([odds])[-1]


@pytest.mark.parametrize(
    ("limit", "statement"),
    [
        ("messages", 'gsSayAsHUD(CALLER, "turn " + i);'),
        ("prompts", "gsWait(1);"),
        ("keys_written", 'gsSetKV(CALLER, "k" + i, 1);'),
    ],
)
def test_an_estimate_names_a_limit_that_real_plays_fail_at(limit, statement):
    world = World()
    ada, runtime = world.add_character("Ada"), Runtime(world, limits=Limits(**{limit: 5}))
    within, past = (
        runtime.odds(
            Source(f"for (Integer i = 0; i < {turns}; i++) {statement} return 1d2;"), ada, sample=9
        )
        for turns in (5, 6)
    )
    assert within.limits is None
    assert "10 of 10" in past.limits and f"the {limit} limit" in past.limits
    assert past.limits in notes_of([past])


def test_macos_is_never_forked(monkeypatch):
    monkeypatch.setattr(workers.sys, "platform", "darwin")
    assert not workers.can_fork()


@needs_fork
@pytest.mark.parametrize("options", [{"sample": 1503}, {"margin": 0.03}])
@pytest.mark.parametrize(
    "code",
    [
        'return [1d3, gsRoll(1d3 + "d2")];',
        "return 6 / (1d6 - 1);",
        "record P { Integer x; Integer y = 1; } return P(1d3);",
        'return gsChance(1, 60) ? gsGetChoice(CALLER, "?", ["a", "b"]) : gsGetKV(CALLER, "hp");',
        'return gsChance(1, 60) ? gsGetKV(gsGetCharacter("Bram"), "hp") : "";',
        "Integer n = 1d3; return gsMean(gsOdds(gsRand(1, n)));",
    ],
)
def test_a_seed_gives_the_same_on_any_number_of_cores(small_batches, code, options):
    world = World()
    ada = world.add_character("Ada", {"hp": 3})
    world.add_character("Bram", {"hp": 4})
    runtime = Runtime(world)
    one, two, three = (
        summary(runtime.odds_series(Source(code), ada, seed=5, workers=count, **options))
        for count in (1, 2, 3)
    )
    assert one == two == three
    assert one[0][2] == options.get("sample", one[0][2])
    assert not multiprocessing.active_children()


@needs_fork
@pytest.mark.parametrize("effect", ["reads", "pure"])
def test_the_host_is_only_called_in_its_own_process(small_batches, tmp_path, effect):
    runtime, log = Runtime(World()), tmp_path / "log"

    @runtime.builtin(effect)
    def gsTwice(number: int) -> int:
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return 2 * number

    odds = runtime.odds(Source("return gsTwice(1d100);"), sample=1000, seed=1, workers=2)
    assert (odds.samples, set(log.read_text().split())) == (1000, {str(os.getpid())})


@needs_fork
def test_jobs_go_to_workers_and_are_done_here_if_one_dies():
    here = os.getpid()

    def job(number):
        if number == 5 and os.getpid() != here:
            os._exit(1)
        return number, os.getpid()

    results = workers.in_order(job, 0, 2, lambda: job)
    numbers, pids = zip(*(next(results) for _ in range(20)), strict=True)
    results.close()
    assert numbers == tuple(range(20))
    assert pids[5] == here != pids[19]


def test_nothing_is_forked_unless_asked_and_possible(small_batches, monkeypatch):
    monkeypatch.setattr(workers, "_Pool", None)
    runtime, script = Runtime(World()), Source("return 1d6;")
    unasked = runtime.odds(script, sample=500, seed=1)
    monkeypatch.setattr(multiprocessing, "get_all_start_methods", lambda: ["spawn"])
    assert runtime.odds(script, sample=500, seed=1, workers=4).outcomes == unasked.outcomes


@pytest.mark.parametrize("count", [1, 2])
def test_an_interrupt_gives_what_there_is(small_batches, count):
    shares = []

    def progress(share):
        shares.append(share)
        if len(shares) == 4:
            raise KeyboardInterrupt

    script = Source('return gsGetChoice(CALLER, "?", ["a", "b"]) + 1d6;')
    (odds,) = Runtime(World()).odds_series(script, sample=10**5, progress=progress, workers=count)
    assert (odds.interrupted, odds.resolved, odds.label) == (True, 1, "a")
    assert odds.why == f"It was stopped after {odds.samples} plays."
    assert shares == sorted(shares) and shares[-1] == odds.samples / 10**5
    assert not multiprocessing.active_children()


def test_only_a_fallback_estimates_what_is_too_big(monkeypatch):
    monkeypatch.setattr(query, "_FALLBACK_STEPS", 0)
    runtime = Runtime(World(), limits=Limits(analysis_states=500))
    script = Source("Integer a = 1d2; Integer b = 1d1000 * 1d1000 % 7; return b;")
    with pytest.raises(ScriptError, match="--sample"):
        runtime.odds(script)
    small, big = runtime.odds_series(script, of=["a", "b == 0"], fallback=True, seed=1)
    assert (small.method, small.why, small.mean) == ("exact", None, Fraction(3, 2))
    assert (big.method, big.why) == ("estimate", "There are too many cases for exact odds.")
    assert big.margin <= 0.01
    assert big.mean == pytest.approx(1 - 0.858**2, abs=0.015)
    assert runtime.odds(script, of="a", fallback=True, patience=0).method == "estimate"


def test_a_battle_is_foreseen_from_its_states_and_not_from_the_clock(monkeypatch):
    for name in ("_EXACT", "_WITHIN"):
        monkeypatch.setattr(early_stop, name, early_stop._Terms(0, 600, 1))
    monkeypatch.setattr(query, "FALLBACK_MARGIN", 0.1)
    monkeypatch.setattr(query, "_FALLBACK_STEPS", 0)
    world, shares = World(), []
    for name in ("Brena", "Pip", "Oswin", "Zara"):
        world.add_character(name)
    odds = Runtime(world).odds(ENCOUNTER, choose="default", fallback=True, progress=shares.append)
    assert odds.method == "estimate" and odds.probability("victory") > 0.85
    assert shares[0] < 0.05


def test_many_states_with_little_left_to_do_are_not_given_up(monkeypatch):
    monkeypatch.setattr(early_stop, "_EXACT", early_stop._Terms(0, 600, 2))
    monkeypatch.setattr(early_stop, "_SECONDS_IF_SHORT", 0)
    budget = Budget(Limits(), 40_000_000, 2_000_000, None)
    early_stop.stop_early(budget, 1, lambda: 200)
    budget.check_room(300_000)
    budget.pay(10_000)
    budget.check_room(500_000)
    with pytest.raises(early_stop.TooSlow):
        budget.pay(10_000)


@pytest.mark.parametrize(
    "options",
    [
        {"margin": 0},
        {"margin": 5},
        {"margin": 0.1, "sample": 5},
        {"within": float("nan")},
        {"choose": "best"},
        {"workers": 0},
        {"patience": -1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Runtime(World()).odds(Source("return 1;"), **options)


HELPERS = """
void tell(String text) { gsSayAsHUD(CALLER, text); }
Integer loud(String text, ref Integer n) { tell(text + n); n += 1d2; return gsLength(text); }
void keep(String text, ref String log) { log += text; }
Integer a = 1d3; Integer b = 0; String s = "x"; String log = ""; List xs = [1, 2, 3];
"""
STATEMENTS = [
    'tell($"{a} and {1d4}");',
    'tell($"{xs[a]}");',
    'tell("" + 6 / (a - 2));',
    'if (6 / b > 1) tell("big");',
    "if (a > 1 && xs[b] > 1) tell(s);",
    "b += loud(s + a, a);",
    'loud($"{b}", b);',
    's = $"{s}{a}";',
    "keep(s + b, log);",
    "b += gsLength(log);",
    "a = 1d3;",
    "b += gsSayToCharIfOnline(CALLER, s + a);",
    'b += gsLength(gsGetChoice(CALLER, s + a, [s, "no"]));',
    'gsSetKV(CALLER, "k", s); b += gsLength(gsGetKV(CALLER, "k"));',
    'for (Integer x in xs) { tell($"{x}"); }',
]


@pytest.mark.parametrize("seed", range(40))
def test_dropping_messages_changes_no_play(monkeypatch, seed):
    lines = random.Random(seed).choices(STATEMENTS, k=5)
    script, world = Source("\n".join([HELPERS, *lines, "return [a, b];"])), World()
    ada = world.add_character("Ada")
    options = {"sample": 60, "seed": seed, "choose": "random"}
    quiet = Runtime(world).odds_series(script, ada, **options)
    monkeypatch.setattr(program, "without_messages", lambda main: main)
    assert summary(quiet) == summary(Runtime(world).odds_series(script, ada, **options))
