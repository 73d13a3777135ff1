"""Lazy health gives the odds that the state solver and plain enumeration give."""

import os
import random
from fractions import Fraction

import pytest

from gsruntime import WORLD, Limits, Runtime, ScriptError, Source, World
from gsruntime.odds import analysis, schedule
from tests.odds.every_roll import by_odds, by_playing
from tests.odds.networks import chances

FUNCTIONS = """record F { Integer hp; Integer armour = 1; String name = "f"; }
Integer blow(Integer sides) { if (1d3 == 1) return 0; return gsRand(1, sides); }
Integer less(Integer hp, Integer amount) { return gsMax(0, hp - amount); }
Integer standing(Integer hp) { return hp > 0; }
void hurt(ref Integer hp, Integer amount) { hp -= amount; if (hp < 0) hp = 0; }
void strike(ref Integer hp) { if (gsChance(1, 2)) hurt(hp, 1d2); }
"""
# A declaration with two starts, and the two healths.
HOMES = [
    ("Integer a = A; Integer b = B;", "a", "b"),
    ("List p = [A, B];", "p[0]", "p[1]"),
    ("List<Integer> p = [A, B];", "p[n % 2]", "p[1 - n % 2]"),
    ('Map p = {"a": A, "b": B};', 'p["a"]', 'p["b"]'),
    ('List p = [{"hp": A, "ac": 2}, {"hp": B, "ac": 1}];', 'p[0]["hp"]', 'p[1]["hp"]'),
    ("F a = F(A); F b = F(B);", "a.hp", "b.hp"),
    ("List<F> p = [F(A), F(B)];", "p[0].hp", "p[1].hp"),
    ('Map<F> p = {"a": F(A), "b": F(B)};', 'p["a"].hp', 'p["b"].hp'),
]
AMOUNTS = ["1d2", "1d2 + 1", "2", "blow(2)", 'gsRoll("1d2-1")', "1d2 + n % 2", "gsPick([0, 3])"]
TESTS = ["X > 0", "X <= 0", "X < 1", "1 <= X", "X == 0", "X < 0", "standing(X)", "gsMax(X, Y) <= 0"]
SUITED = [
    "X -= D;",
    "X -= D;",
    "if (1d2 == 1) X -= D;",
    "X = gsMax(0, X - (D));",
    "X = less(X, D);",
    "X = gsClamp(X - (D), 0, 7);",
    "if (gsSum([X, Y]) <= 0) n = 3;",
    "n = gsCount([X, Y], 0);",
    "X = X - 1 - (D);",
    "hurt(X, D);",
    "strike(X);",
    "if (T) Y -= D;",
    "if (T) n = 1 - n;",
    "if (T) X = 3;",
    "if (T) X = 1d3 + 1;",
    "if (T) break;",
    "k = D; X -= k; n = k % 2;",
    "old = X; X = Y; Y = old;",
    "old = X; X -= D; if (old > 0 && X <= 0) n = 2;",
]
UNSUITED = [
    "X += 1;",
    "X -= 1d2 * 2 - 3;",
    "X = Y;",
    "X = gsClamp(X - (D), 0, 2);",
    "n = gsCount([X, Y], 1);",
    "if (X > 1) n = 1;",
    "if (X == 1) n = 1;",
    "if (X > Y) n = 1;",
    "n = X % 2;",
    "old = X; X -= D; if (X <= 0) X = old;",
    "X = gsMax(X, Y);",
    "X = gsMin(X, 2);",
    "X -= gsMax(0, Y);",
    "if (X - 1 > 0) n = 1;",
    'if ("" + X == "2") n = 1;',
    "Float f = X; if (f > 1.5) n = 1;",
    "if (T) n = 1 / (n - n);",
]


def fight(seed, *, endless):
    rng = random.Random(seed)
    start, *healths = rng.choice(HOMES)
    for name in "AB":
        start = start.replace(name, rng.choice(["2", "3", "5", "7", "1d2 + 2"]))

    def filled(text):
        text = text.replace("T", rng.choice(TESTS)).replace("D", rng.choice(AMOUNTS))
        one, other = rng.sample(healths, 2)
        return text.replace("X", one).replace("Y", other)

    lines = rng.choices(SUITED, k=rng.randint(1, 3 if endless else 2))
    if seed % 3 == 0:
        # Nothing may heal without bound in an endless fight.
        lines.insert(rng.randint(0, 2), rng.choice(UNSUITED[2 * endless :]))
    head = "for (Integer turn = 0; turn < 2; turn++)"
    if endless:
        head = filled("while (X > 0 && Y > 0)")
        lines.append("if (1d3 == 1) X -= 1d2; else if (1d2 == 1) Y -= 2;")
    result = filled("X" if seed % 17 == 0 else "[n, T]") + ";"
    body = " ".join(map(filled, lines))
    variables = "Integer n = 0; Integer k = 0; Integer old = 0;"
    return Source(f"{FUNCTIONS} {variables} {start} {head} {{ {body} }} return {result}")


@pytest.fixture
def solved(monkeypatch):
    """The tables that lazy health has given. It is tried at once, however small the question."""
    tables, lazy_table = [], schedule.lazy_table

    def recorded(*arguments):
        tables.append(lazy_table(*arguments))
        return tables[-1]

    monkeypatch.setattr(schedule, "lazy_table", recorded)
    monkeypatch.setattr(schedule, "STEPS_BEFORE_HEALTH", 0)
    monkeypatch.setattr(schedule, "SOLVERS", (schedule.ByHealth, schedule.ByStates))
    return tables


def without_it(source, monkeypatch):
    with monkeypatch.context() as patch:
        init = analysis.Analysis.__init__
        off = frozenset(["health"])
        patch.setattr(
            analysis.Analysis, "__init__", lambda *a, **k: init(*a, **k | {"shortcuts_off": off})
        )
        return Runtime(World()).odds(source)


SEEDS = range(int(os.environ.get("GS_HEALTH_SEEDS", "40")))


def test_short_fights_equal_plain_enumeration(solved):
    runtime = Runtime(World().load_sample())
    for seed in SEEDS:
        source = fight(seed, endless=False)
        if (played := by_playing(runtime, source)) is not None:
            assert by_odds(runtime, source) == played, source.text
    assert len(SEEDS) // 3 < len(solved) < len(SEEDS)


def test_whole_fights_equal_the_state_solver(solved, monkeypatch):
    for seed in SEEDS:
        source = fight(seed, endless=True)
        before = len(solved)
        plain = without_it(source, monkeypatch)
        assert len(solved) == before
        exact, close = (Runtime(World()).odds(source, within=each) for each in (None, 1e-9))
        assert (chances(exact), exact.errors) == (chances(plain), plain.errors), source.text
        assert exact.never_ends == plain.never_ends
        assert close.unresolved <= 1e-9
        assert chances(close).keys() <= chances(plain).keys()
        for text, chance in chances(plain).items():
            assert 0 <= chance - chances(close).get(text, 0) <= close.unresolved, source.text
    assert len(SEEDS) * 2 // 3 < len(solved) < len(SEEDS) * 2


DUEL = """Integer a = 9; Integer b = 11; Integer rounds = 0;
while (a > 0 && b > 0) { rounds++; if (1d4 > 1) b -= 2d3; if (b > 0 && 1d2 > 1) a -= 1d4 + 1; }
return rounds;"""


@pytest.mark.parametrize("within", [None, 1e-9])
def test_rounds_can_be_counted(solved, monkeypatch, within):
    plain = without_it(Source(DUEL), monkeypatch)
    found = Runtime(World()).odds(Source(DUEL), within=within)
    # Exact odds are solved a second time, to judge their mean.
    assert len(solved) == (1 if within else 2)
    assert 0 < found.unresolved < (within or 1e-12)
    assert float(found.mean) == pytest.approx(float(plain.mean), rel=1e-10)
    assert within or found.probability(4) == plain.probability(4)


@pytest.mark.parametrize("within", [None, 1e-9])
def test_a_fight_that_may_never_end(solved, within):
    text = "Integer a = 4; Integer d = 1d3 - 1; while (a > 0) a -= d * 1d2; return 1;"
    assert Runtime(World()).odds(Source(text), within=within).never_ends == pytest.approx(1 / 3)


MIRROR = """record F { Integer hp = HP; Integer ac = 12; }
List<Integer> up(List<F> side) { return [i for (Integer i in [0, 1]) if (side[i].hp > 0)]; }
void attack(ref F foe) { if (1d20 >= foe.ac) foe.hp = gsMax(0, foe.hp - 2d6); }
Integer fight() {
  List<F> a = [F(), F()]; List<F> b = [F(), F()];
  while (gsLength(up(a)) && gsLength(up(b))) {
    if (gsChance(1, 2)) attack(a[gsPick(up(a))]); else attack(b[gsPick(up(b))]);
  }
  return gsLength(up(a)) > 0;
}
"""


def test_a_large_even_fight_is_even():
    odds = Runtime(World()).odds(
        Source(MIRROR.replace("HP", "30") + "return fight();"), within=1e-9
    )
    assert 0 <= Fraction(1, 2) - odds.probability(1) <= odds.unresolved <= 1e-9


def test_foes_who_wait_their_turn_take_no_room():
    duel = "while (hero > 0 && foe > 0) { if (1d2 > 1) foe -= 1d8 + 3; else hero -= 1d6 + 1; }"
    eight = "Integer hero = 60; List foes = []; for (Integer i = 0; i < 8; i++)"
    text = f"{eight} foes += 2d6 + 6; for (ref Integer foe in foes) {duel} return hero > 0;"
    one_by_one = f"{eight} {{ Integer foe = 2d6 + 6; {duel} }} return hero > 0;"
    exact = Runtime(World()).odds(Source(one_by_one))
    found = Runtime(World(), limits=Limits(analysis_states=200_000)).odds(Source(text), within=1e-9)
    assert 0 <= exact.probability(1) - found.probability(1) <= found.unresolved <= 1e-9


def test_it_applies_to_gsodds():
    text = MIRROR.replace("HP", "14") + "return gsMean(gsOdds(fight()));"
    assert Runtime(World()).start(Source(text), WORLD).value == 0.5


@pytest.mark.parametrize("within", [None, 1e-9])
@pytest.mark.parametrize("limits", [Limits(analysis_steps=400_000), Limits(analysis_states=20_000)])
def test_it_is_paid_for(limits, within):
    source = Source(MIRROR.replace("HP", "900") + "return fight();")
    with pytest.raises(ScriptError, match="analysis_"):
        Runtime(World(), limits=limits).odds(source, within=within)
