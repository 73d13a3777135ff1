"""A record that is split into its fields has the odds that it has whole."""

import random

import pytest

from gsruntime import Limits, Runtime, Source, World
from gsruntime.odds import costs
from gsruntime.odds.states import plan
from tests.odds.every_roll import by_odds, by_playing

START = """record P { Integer x = 1; Integer y = 2; Float f = 0.5; List<Integer> ns = [1]; }
record Q { P p = P(); String s = ""; }
P flipped(P p) { return P(p.y, p.x, p.f, p.ns); }
void poke(ref P p, P by) { if (gsChance(1, 2)) p.x += by.y; else p.ns += by.x; }
P down(P p) { if (p.y <= 0) return p; p.y -= 1d2; return down(p); }
P a = P(); P b = P(0, 1); Q q = Q(); List<P> ps = [a, b]; List any = [b]; a.x = 1d2;
"""
LINES = [
    *("a = P(a.y, a.x);", "a = b;", "b = flipped(a);", "poke(a, b);", "poke(b, b);", "a = a;"),
    *("poke(ps[1d2 - 1], a);", "poke(q.p, a);", "q.p = a;", "a = q.p;", "q.p.y += a.x;"),
    *("a.f = b.x;", "a.ns[0] = 1d2;", "b.ns[a.x] = 3;", "a = gsPick(ps);", "b = any[0];"),
    *("for (P p in ps) { p.x++; b.y += p.x; }", "for (ref P p in ps) p.y = a.x;", "ps += a;"),
    *(
        "b = down(b);",
        "a = a.x > 1 ? a : b;",
        "q.s += a;",
        "if (a == b) a.y = 0;",
        "a.y = any[0].x;",
    ),
    *("a = P(1 / b.x, ps[a.x].y);", 'b = {"x": a.y};', "a.y = gsMean(gsOdds(b.x * 1d3));"),
]
RESULTS = ["a", "b.x", "[a, b, q, ps]", "q.s", "a.ns", "a.f + b.y", "ps[0].y"]


@pytest.mark.parametrize("longest_trace", [0, costs.LONGEST_TRACE])
def test_random_programs_equal_plain_enumeration(monkeypatch, longest_trace):
    """With no trace the state solver has the whole script; with one, the calls left to it."""
    monkeypatch.setattr(costs, "LONGEST_TRACE", longest_trace)
    runtime, rng = Runtime(World().load_sample()), random.Random(1)
    for _ in range(40):
        body = "\n".join(rng.choices(LINES, k=4))
        source = Source(f"{START}{body}\nreturn {rng.choice(RESULTS)};")
        found = by_odds(runtime, source)
        assert found == by_playing(runtime, source), source.text
        with monkeypatch.context() as patch:
            patch.setattr(plan, "split_records", lambda *_: None)
            assert found == by_odds(Runtime(runtime.host), source), source.text


def test_a_duel_of_records_is_about_as_cheap_as_one_of_variables():
    plain = """Integer a = 20; Integer b = 25; Integer potions = 2;
    while (a > 0 && b > 0) {
      if (a < 8 && potions > 0) { potions--; a += 2d4; } else if (1d20 >= 8) b -= gsRoll("1d8+3");
      if (b > 0 && 1d20 >= 11) a -= gsRoll("2d6");
    }
    return a > 0;"""
    records = """record F { Integer hp; Integer ac; String damage; Integer potions = 0; }
    void attack(F x, ref F y) { if (1d20 >= y.ac) y.hp -= gsRoll(x.damage); }
    F a = F(20, 11, "1d8+3", 2); F b = F(25, 8, "2d6");
    while (a.hp > 0 && b.hp > 0) {
      if (a.hp < 8 && a.potions > 0) { a.potions--; a.hp += 2d4; } else attack(a, b);
      if (b.hp > 0) attack(b, a);
    }
    return a.hp > 0;"""
    runtime = Runtime(World(), limits=Limits(analysis_steps=600_000))
    assert runtime.odds(Source(records)).mean == runtime.odds(Source(plain)).mean
