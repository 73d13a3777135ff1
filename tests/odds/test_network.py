"""The network gives what the state solver gives, or declines."""

import os
from collections import Counter
from unittest.mock import patch

import pytest

from gsruntime import Runtime, ScriptError, Source, World
from gsruntime.odds.network import solver
from gsruntime.odds.network.nodes import NotApplicable
from tests.odds.networks import by_network, by_states, chances, program

PROGRAMS = int(os.environ.get("NETWORK_PROGRAMS", "16"))


def assert_alike(found, expected, text):
    assert found.errors == expected.errors, text
    ours, theirs, slack = chances(found), chances(expected), found.unresolved + expected.unresolved
    assert all(abs(ours.get(x, 0) - theirs.get(x, 0)) <= slack for x in ours | theirs), text
    assert found.unresolved < 1e-12


def compared(kind):
    """How many programs were solved by both, declined, and too big for one of them."""
    tally = Counter()
    for seed in range(PROGRAMS):
        text = program(kind, seed)
        try:
            found, expected = by_network(text, 100_000), by_states(text, 100_000)
        except NotApplicable:
            tally["declined"] += 1
        except ScriptError as error:
            assert "past the analysis_steps limit" in str(error), text
            tally["too big"] += 1
        else:
            assert_alike(found, expected, text)
            tally["solved"] += 1
    return tally


@pytest.mark.parametrize("kind", ["anything", "dealing", "tallies"])
def test_random_programs(kind):
    assert compared(kind)["solved"] > 0.4 * PROGRAMS


@pytest.mark.parametrize(("kind", "dealer"), [("pools", "deal_pool"), ("hands", "deal_deck")])
def test_random_pools_and_hands_are_dealt_together(kind, dealer):
    with patch.object(solver, dealer, wraps=getattr(solver, dealer)) as dealt:
        assert compared(kind)["solved"] > 0.8 * PROGRAMS
    assert dealt.call_count > 0.4 * PROGRAMS


DECK = "List deck = gsShuffle([1, 2, 2, 3, 4]);"
PILE = "List pile = [1, 2, 2, 3]; Integer at = gsRand(0, 3); List rest = gsRemove(pile, at);"
TALLY = "Map m = {}; for (Integer i = 0; i < 3; i++) { String k = 1d3; m[k] = gsGet(m, k, 0) + 1; }"
SOLVED = {
    "a short deck lends no card": """List deck = [1]; if (1d2 == 1) deck += [2, 3];
        deck = gsShuffle(deck); List other = 1d2 == 1 ? [7, 8, 9] : deck;
        return [gsGet(other, 2, 0), deck[0]];""",
    "a copy of a deck that is cut": f"""{DECK} List copy = deck;
        if (1d2 == 1) deck = gsRemove(deck, 0); return [deck[0], copy[1]];""",
    "a deck joined to itself": f"""{DECK} deck = gsSlice(deck, 0, 3); deck += deck;
        if (1d2 == 1) deck = gsRemove(deck, 0); return [deck[0], deck[3]];""",
    "an index that goes back": f"{DECK} return [deck[1d3], deck[1d3]];",
    "an index, then its card by a constant": f"{DECK} return [deck[1d3], deck[2]];",
    "a constant, then its card by an index": f"{DECK} return [deck[2], deck[1d3]];",
    "an index, then the whole deck": f"{DECK} return [deck[1d3], gsSum(gsSlice(deck, 0, 2))];",
    "the index of a draw is seen": f"{PILE} return [at, pile[at]];",
    "the order after a draw is seen": f"{PILE} return [rest[0], pile[at]];",
    "two draws from one pile": f"{PILE} return [gsSort(rest), pile[gsRand(0, 3)]];",
    "a draw that is put back": f"{PILE} return [gsPick(rest), gsPick(rest), pile[at]];",
    "a draw over part of a pile": f"{PILE} return [pile[at], rest[gsRand(0, 1)]];",
    "a draw that is read on some paths": f"{PILE} return [1d2 == 1 ? pile[at] : 0, gsSum(rest)];",
    "the highest is removed, and the order seen": """List l = [1d3, 1d3, 1d3];
        return gsRemove(l, gsListFind(l, gsMax(l)));""",
    "the text of a roll": 'return gsRollDetail("2d3+1")["text"];',
    "the order of kept dice": 'return gsRollDetail("3d3kh2")["dice"];',
    "Maps with unlike keys": 'Map m = {"a": 1d2}; if (1d2 == 1) m["b"] = 1; return m;',
    "a loop over a tally": f"{TALLY} Integer n = 0; for (String k in m) n += m[k] * m[k]; return n;",
    "a call after a write": """Integer luck() { Integer n = gsGetKV(CALLER, "k", 0); return n + 1d2; }
        Integer a = luck(); gsSetKV(CALLER, "k", 5); Integer b = luck();
        if (a == 1) gsAddKV(CALLER, "k", b); return [a, b, luck()];""",
    "a write under mutual recursion": """
        Integer ping(Integer n) { if (n == 0) gsSetKV(CALLER, "k", 1d2); return n ? pong(n - 1) : 0; }
        Integer pong(Integer n) { return ping(n); }
        ping(1); pong(0); return gsGetKV(CALLER, "k");""",
    "a check of two types": "List l = [1d2, 0.5]; return gsAbs(l[1d2 - 1]) + gsAbs(l[0]);",
    "Floats beside Integers": "List l = [gsPick([1, 1.0]), 1d2]; return [gsSort(l), gsMax(l)];",
    "a very wide die": "Integer a = 1d2100; return (a + a - 1d2 - a) / 1000;",
}
DECLINED = {
    "a sum that doubles": "Integer a = 1d2; for (Integer i = 0; i < 62; i++) a += a; return a;",
    "a rare bad index": "List l = [1d2, 1d2]; return l[3d2 / 6 + 1];",
    "a deck that runs out": f"""{DECK} Integer total = 0;
        while (total < 13) {{ total += deck[0]; deck = gsRemove(deck, 0); }} return total;""",
    "a key that may be missing": f'{TALLY} return m["1"];',
    "the order of a tally": f"{TALLY} return m;",
    "the last key of a tally": f'{TALLY} String last = ""; for (String k in m) last = k; return last;',
    "a write that may fail": 'if (1d2 == 1) gsAddKV(CALLER, "none", 1); return 1;',
    "an assertion": 'gsAssert(2d2 < 4, "high"); return 1;',
    "a loop that may never end": "List l = [1d2]; while (l[0] == 1) l[0] = 1; return l;",
}


@pytest.mark.parametrize("name", SOLVED)
def test_edges(name):
    assert_alike(by_network(SOLVED[name]), by_states(SOLVED[name]), name)


@pytest.mark.parametrize("name", DECLINED)
def test_what_it_cannot_do_is_left_to_the_states(name):
    text = DECLINED[name]
    with pytest.raises(NotApplicable):
        by_network(text)
    found, expected = Runtime(World()).odds(Source(text)), by_states(text)
    assert chances(found) == chances(expected)
    assert [chance for _, chance in found.errors] == [chance for _, chance in expected.errors]


def test_an_abandoned_attempt_uses_up_no_answer_and_writes_nothing():
    text = """String first = gsGetChoice(CALLER, "?", ["a", "b"]); gsAddKV(CALLER, "n", 1);
        List l = [1d2, 1d2];
        return first + (l[0] == 1 ? gsGetChoice(CALLER, "?", ["a", "b"]) : "") + gsGetKV(CALLER, "n");"""
    text = 'gsSetKV(CALLER, "n", gsGetKV(CALLER, "n", "") + "1");' + text
    assert set(chances(Runtime(World()).odds(Source(text), answers=["a", "b"]))) == {"a2", "ab2"}


def test_of_sees_the_variables_at_the_end():
    text = "List dice = gsPool(12, 10); Integer tens = gsCount(dice, 10);"
    assert by_network(text, of="tens + (dice[0] > 10)").mean == pytest.approx(1.2)
