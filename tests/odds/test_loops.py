"""Each way of solving a loop agrees with the plain exact solver, on loops that do and do not suit."""

import random
import subprocess
import sys
from fractions import Fraction
from functools import partial
from math import comb
from unittest.mock import patch

import pytest

from gsruntime import Limits, Runtime, ScriptError, Source, World
from gsruntime.odds import costs, query, schedule
from gsruntime.odds.analysis import Analysis
from gsruntime.odds.states import floats, loops, rounding
from gsruntime.odds.states.floats import Levels

ALL = ("floats", "counter", "pruning", "runaway")
WITHIN = 1e-9


def odds(code, *off, within=None, limits=None):
    with patch.object(
        query, "Analysis", partial(Analysis, shortcuts_off=frozenset(["network", *off]))
    ):
        runtime = Runtime(World(), limits=limits or Limits())
        (found,) = runtime.odds_series(Source(code), within=within)
    return found


def chances(found):
    errors = sum(chance for _, chance in found.errors)
    return {**{x.text: x.chance for x in found.outcomes}, "!": errors, "~": found.never_ends}


def check(found, exact, most, code):
    assert found.unresolved <= most, code
    have, want = chances(found), chances(exact)
    assert sum(have.values()) + found.unresolved == 1, code
    for key in have.keys() | want.keys():
        assert -exact.unresolved <= want.get(key, 0) - have.get(key, 0) <= found.unresolved, (
            key,
            code,
        )
    if found.mean is not None:
        assert abs(found.mean - exact.mean) <= WITHIN * abs(exact.mean) + 1e4 * exact.unresolved, (
            code
        )


def spy(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def board(seed):
    pick = random.Random(seed).choice
    moves = [
        "a = (a + 1d4) % 7;",
        "if (gsChance(1, 3)) b = gsMax(0, b - 1); else b = gsMin(6, b + 1d2);",
        "a = (a * 2 + b + 1d2) % 5;",
        "if (a == 3 && b == 1 && 1d9 == 1) { while (true) { a = 1d2; } }",
        "if (1d8 == 1) b = 6 / a;",
        "while (1d3 == 1) a = (a + 1) % 6;",
        "if (gsChance(1, 1000000)) return -5;",
    ]
    body = " ".join([moves[0], *(pick(moves) for _ in range(3)), moves[1]])
    return f"Integer a = 1d3; Integer b = 0; while (a + b < {pick([6, 8, 9])}) {{ {body} }} return {pick(['a', '[a, b]', 'a - b'])};"


@pytest.mark.parametrize("method", ["in order", "elimination", "sweeps", "gmres"])
def test_floats_bound_the_exact_odds_of_cycles(method, monkeypatch):
    monkeypatch.setattr(loops, "EXACT_GRAPH", 0)
    monkeypatch.setattr(floats, "SMALL_FLOAT_COMPONENT", 10**6 if method == "in order" else 0)
    monkeypatch.setattr(floats, "ITERATIONS_EXPECTED", 10**6 if method == "elimination" else -1)
    monkeypatch.setattr(floats, "PLAIN_SWEEPS", 0 if method == "gmres" else 250)
    rounded = 0
    for code in map(board, range(12)):
        found = odds(code, within=WITHIN)
        check(found, odds(code, *ALL), 1e-13, code)
        rounded += found.unresolved > 0
    assert rounded >= 10


def test_a_wrong_solve_is_caught_by_its_check(monkeypatch):
    monkeypatch.setattr(loops, "EXACT_GRAPH", 0)
    monkeypatch.setattr(floats, "_factored", lambda *_: lambda known: known * 1.5)
    assert chances(odds(board(1), within=WITHIN)) == chances(odds(board(1), *ALL))


@pytest.mark.parametrize(("code", "within"), [
    ("Integer a = 0; while (true) { a = (a + 1d3) % 200; if (a == 0 && gsChance(1, 1000000000000)) return 1d2; }", WITHIN),
    ("Integer a = 0; while (a != 7) a = (a + 1d3) % 200; return 1d2;", 1e-25),
])  # fmt: skip
def test_what_floats_cannot_bound_is_solved_exactly(code, within):
    assert odds(code, within=within).probability(1) == Fraction(1, 2)


def counted(seed):
    pick = random.Random(seed).choice
    count = pick([
        "n++;", "n++;", "n += 1d2;", "n -= 2;", "if (a == 1) n++;", "if (1d2 == 1) n += a;",
        "n += 2 * 1d2 - 3;", "n = n + 1; n += 2;", "n++; if (n == 5) a = 0;", "n++; m += a % 2;",
    ])  # fmt: skip
    leave = pick([
        "", "", "if (a == 2) return n * 10;", 'if (1d3 == 1) return $"{a} {n}";', "if (a == 0) break;",
        "if (a == 1) continue;", "if (a == 2) { Integer k = 1d2; return half(n) + k + a; }",
        "if (a == 0) return -1;", "if (a == 2 && 1d4 == 1) { while (true) { n++; } }",
    ])  # fmt: skip
    parts = random.Random(seed).sample([count, leave], 2)
    result = pick(["n", "n", "[a, n % 3]", "12 / (n - 2)", "n + m", "n > 3 ? a : 1d2"])
    return f"""Integer half(Integer k) {{ return k / 2; }}
    Integer a = 1d2; Integer n = {pick(["0", "1d3", "-4"])}; Integer m = 0;
    while (a < 3) {{ a = (a + 1d4) % 6; {" ".join(parts)} }} return {result};"""


def test_a_counter_kept_out_of_the_graph_changes_no_odds():
    with spy(loops, "exact_levels") as exactly, spy(Levels, "exits") as in_floats:
        for code in map(counted, range(50)):
            plain = odds(code, *ALL)
            check(odds(code), plain, 1e-12, code)
            check(odds(code, within=WITHIN), plain, WITHIN, code)
    assert 20 < exactly.call_count < 50
    assert in_floats.call_count > 20


@pytest.mark.parametrize("code", [
    "Integer n = 1; while (1d6 < 6) n++; return n;",
    "for (Integer n = 1; true; n++) if (1d6 == 6) return n;",
    "Integer f() { Integer n = 0; while (true) { n += 1; if (1d6 == 6) return n; } } return f();",
])  # fmt: skip
def test_counted_turns_stay_exact_and_have_a_mean(code):
    with spy(loops, "exact_levels") as exactly:
        assert odds(code).probability(40) == Fraction(5, 6) ** 39 / 6
    assert exactly.called
    assert abs(odds(code, within=WITHIN).mean - 6) < 6e-9


def test_a_mean_follows_an_exploding_die_far_enough():
    assert abs(odds('return gsRoll("1d6!");', within=WITHIN).mean - Fraction(21, 5)) < 1e-20


@pytest.mark.parametrize("repeats", [10**9, -1000], ids=["stepped", "grown"])
def test_a_graph_with_no_end_is_cut_where_little_leaves_it(repeats, monkeypatch):
    codes = [counted(seed) for seed in range(50, 64)]
    codes = [code for code in codes if "while (true)" not in code and "m +=" not in code]
    plain = [odds(code, *ALL) for code in codes]
    monkeypatch.setattr(costs, "FIRST_LOOK", 30)
    monkeypatch.setattr(rounding, "REPEATS_OF_STEPPING", repeats)
    with spy(loops, "stepped") as stepped:
        for code, exact in zip(codes, plain, strict=True):
            check(odds(code, "counter", within=WITHIN), exact, WITHIN, code)
    assert stepped.call_count > 5


def loot(seed):
    pick = random.Random(seed).choice
    extra = pick([
        "", "", "if (a > 9) break;", "if (b == 4) continue;", "if (a > 11) return -1;", "b += i % 2;",
        "if (b > 6) return i;", "if (b == 7) a = 5 / (a - 3);", "if (a % 5 == 4) { a++; continue; }",
    ])  # fmt: skip
    roll = "Integer d = 1d1009; if (d < 200) a++; else if (d < 230) b++;"
    body = " ".join(random.Random(seed).sample([extra, roll], 2))
    test = pick(["i < 24", "i <= turns", "i < turns + a % 1"])
    return f"""Integer a = 0; Integer b = 0; Integer turns = 22; Integer i = 0;
    for (i = {pick([0, 3])}; {test}; i++) {{ {body} }} return {pick(["gsMin(a, b)", "[a, b]", "a * b + i"])};"""


@pytest.mark.parametrize("off", [(), ("floats",)])
def test_counted_loops_drop_only_what_is_unresolved(off, monkeypatch):
    monkeypatch.setattr(costs, "MANY_STATES", 4)
    dropped = 0
    with spy(Levels, "exits") as in_floats:
        for code in map(loot, range(25)):
            found = odds(code, *off, within=WITHIN)
            check(found, odds(code, *ALL), WITHIN, code)
            dropped += found.unresolved > 0
    assert dropped > 8
    assert in_floats.called != bool(off)


def test_a_long_counted_loop_has_its_binomial_odds():
    code = """List got = [0, 0]; for (Integer i = 0; i < 300; i++) { Integer d = 1d50; if (d < 3) got[d - 1]++; }
    return got[0] + got[1];"""
    found = odds(code, within=WITHIN)
    want = comb(300, 10) * Fraction(1, 25) ** 10 * Fraction(24, 25) ** 290
    assert 0 <= want - found.probability(10) <= found.unresolved <= WITHIN
    assert abs(found.mean - 12) < 12e-9


def walk(seed, wall=""):
    pick = random.Random(seed).choice
    sign, beyond = pick([("", "<="), ("-", ">=")])
    step = pick([
        "x += S(1d4 - 2);", "if (1d3 > 1) x += S1; else x -= S1;", "x += S(hand());", "x = bet(x, S1);", "x = 1d3 > 1 ? S1 + x : x - S1;",
        "hot = 1d3 > 1 ? hot : 1 - hot; x += S(hot ? 1d3 : 1d2 - 2);",
        "x -= S3; if (x B floor) return 2; x += S(1d4 + 1);",
    ]).replace("S", sign).replace("B", beyond)  # fmt: skip
    wall = wall and f"if ({sign}x > {wall}) {{ while (true) {{}} }}"
    return f"""Integer bet(Integer m, Integer k) {{ if (1d3 > 1) return m + k; m -= k; return m; }}
    Integer hand() {{ return gsPick([-2, 1, 3]); }}
    Integer x = {sign}{pick([5, 7])}; Integer hot = 0; Integer floor = {sign}{pick([0, 1])};
    while (true) {{ {step} {wall} if (x {beyond} floor) return [hot, x]; }}"""


def test_a_walk_that_drifts_away_is_like_one_with_a_far_wall():
    for seed in range(24):
        found, walled = odds(walk(seed), within=WITHIN), odds(walk(seed, "150"), *ALL)
        assert 0 < found.unresolved <= WITHIN
        for key, chance in chances(walled).items():
            assert -1e-18 <= chance - chances(found).get(key, 0) <= found.unresolved + 1e-18, seed


@pytest.mark.parametrize("turn", [
    "x += 1d4 - 2; if (x > 700) x -= 800;",
    "x += 1d4 - 2; if (x == 700) return 1; x = gsMin(x, 700);",
    "x += 1d4 - 2; if (x % 701 > 690) return 1;",
    "x += 1d4 - 2; if (gsChance(1, 20)) return 1;",
    "x += 1d4 - 3;", "x = capped(x);", "Integer y = x + 1d4 - 2; x = y > 700 ? 0 : y;",
])  # fmt: skip
def test_a_walk_that_must_end_is_not_cut_off(turn):
    found = odds(
        f"Integer capped(Integer m) {{ return m > 700 ? 0 : m + 1d4 - 2; }} Integer x = 90; while (x > 0) {{ {turn} }} return 1;",
        within=WITHIN,
    )
    assert found.never_ends == 0
    assert found.probability(1) >= 1 - WITHIN


def test_a_walk_that_comes_back_has_the_mean_of_its_mirror_image():
    """Given that it comes back, a walk of 2 to 1 upward is one of 2 to 1 downward."""
    code = "Integer x = 3; Integer n = 0; while (x > 0) { n++; x += 1d3 > 1 ? 1 : -1; } return "
    turns, place = odds(code + "n;", within=WITHIN), odds(code + "x + 5;", within=WITHIN)
    assert 0 <= Fraction(7, 8) - turns.never_ends <= turns.unresolved <= WITHIN
    assert abs(turns.mean - 9) < 9e-9
    assert place.mean == 5


def test_a_fair_walk_is_refused():
    code = "Integer x = 60; while (x > 0) x += 2 * 1d2 - 3; return 1;"
    with spy(loops, "_safe_distances") as studied, pytest.raises(ScriptError, match="limit"):
        odds(code, within=WITHIN, limits=Limits(analysis_steps=300_000, analysis_states=20_000))
    assert studied.called


def test_gsodds_stays_exact_within_a_bounded_question():
    code = """Integer f() { Integer a = 0; while (a != 7 && a != 8) a = (a + 1d3) % 200; return a; }
    return gsMean(gsOdds(f()));"""
    assert chances(odds(code, within=WITHIN)) == chances(odds(code))


def test_exact_odds_load_no_numpy():
    code = "from gsruntime import Runtime, Source, World; import sys; Runtime(World()).odds(Source('Integer n = 0; while (1d2 > 1) n++; return n;')); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_recursive_die_loses_little_when_its_turn_is_cut_short():
    code = """Integer ace(Integer n) { Integer die = gsRand(1, n); return die == n ? die + ace(n) : die; }
    return gsMax(ace(8), ace(6)) > 9;"""
    limits = Limits(analysis_steps=10**7)
    with spy(schedule.ByStates, "solve") as turns:
        odds(code, limits=limits)
    (solver, _), *later = (call.args for call in turns.call_args_list)
    assert later and solver.budget.spent < 80_000
