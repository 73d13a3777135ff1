"""Odds equal play at the edges: of depth, of overflow, of rounding and of a key's length."""

from collections import Counter
from fractions import Fraction

import pytest

from gsruntime import Limits, Runtime, Source, World
from tests.odds.every_roll import by_odds, by_playing

DOWN = """Integer leaf() { return 1; }
void nothing() {}
Integer down(Integer n) { if (n == 0) { %s } return down(n - 1); }
"""
BIG = 9_000_000_000_000_000_000


def by_message(found):
    merged = Counter()
    for key, chance in found.items():
        merged[key[1] if type(key) is tuple else key] += chance
    return merged


def assert_same(script, **limits):
    runtime, source = Runtime(World().load_sample(), limits=Limits(**limits)), Source(script)
    assert by_message(by_odds(runtime, source)) == by_message(by_playing(runtime, source))


@pytest.mark.parametrize("bottom", ["return leaf();", "nothing(); return 1;", "return 1d2;"])
@pytest.mark.parametrize(
    "calls",
    [
        *(f"down({n})" for n in (198, 199, 200)),
        "down(197 + 1d3)",
        # The second call meets the first one's result again, but deeper.
        *(f"down(150) + down({n})" for n in (198, 199, 200)),
    ],
)
def test_the_depth_limit(bottom, calls):
    assert_same(DOWN % bottom + f"return {calls};")


@pytest.mark.parametrize("depth", range(5))
def test_the_depth_limit_without_recursion(depth):
    functions = "Integer c() { return 1; } Integer b() { return c(); } Integer a() { return b(); }"
    assert_same(functions + "return c() + (1d2 > 1 ? a() : 0);", call_depth=depth)


@pytest.mark.parametrize(
    ("start", "change"),
    [
        (-BIG, f"if (1d2 > 1) {{ t += {BIG}; t += {BIG}; }}"),
        (BIG, f"if (1d2 > 1) {{ t += {BIG}; t -= {BIG}; }}"),
        (BIG, f"if (1d2 > 1) t = t + {BIG} - {BIG};"),
        (2**63 - 4, "if (1d2 > 1) { t += 2; t -= 2; }"),
        (-BIG, f"for (Integer i = 0; i < 4; i++) if (1d2 > 1) t += {BIG // 2};"),
        (2**63 - 5, "for (Integer i = 0; i < 4; i++) t += 2 * 1d2 - 3;"),
    ],
)
def test_a_running_total_overflows_only_where_play_does(start, change):
    assert_same(f"Integer t = {start} + 1d2; {change} return t;")


@pytest.mark.parametrize("whole", ["0.1 + xs", "[0.1, 0.2] + xs", "xs + 0.1", "xs"])
def test_a_float_sum_keeps_its_order(whole):
    assert_same(
        f"List xs = [{2**53}]; xs += 1d3; xs += -{2**53}; xs += 1d2; return gsSum({whole});"
    )


@pytest.mark.parametrize("read", ['gsGetKV(CALLER, %s, "")', "gsGetCharacterKV(CALLER, %s)"])
@pytest.mark.parametrize("key", ['"%s"' % ("k" * 201), '"%s" + (8 + 1d2)' % ("k" * 199)])
def test_too_long_a_key_fails_though_its_value_is_unused(read, key):
    assert_same(f"{read % key}; return 1;")


def test_an_estimate_sees_a_list_that_has_changed():
    script = Source("""Float worth(List xs) { return gsMean(gsOdds(gsPick(xs))); }
    List xs = [1]; xs += 3; worth(xs); xs += 8; return worth(xs);""")
    assert [each.value for each in Runtime(World()).odds(script, sample=3).outcomes] == [4.0]


@pytest.mark.parametrize("method", [{}, {"sample": 10}])
def test_a_wait_and_a_given_answer_are_counted_apart(runtime, ada, method):
    code = 'Integer start = gsGetUnixTime(); gsWait(5); String name = gsGetText(CALLER, "?"); return name + (gsGetUnixTime() - start);'
    odds = runtime.odds(Source(code), ada, answers=["Pip"], **method)
    assert [each.value for each in odds.outcomes] == ["Pip5"]


@pytest.mark.parametrize(
    ("rate", "chance"), [("0.15", "3/20"), ("15 / 100.0", "3/20"), ("0.001", "1/1000")]
)
def test_a_rate_is_the_fraction_that_its_digits_spell(runtime, ada, rate, chance):
    odds = runtime.odds(Source(f"return gsChance({rate});"), ada)
    assert odds.outcomes[1].chance == Fraction(chance)
