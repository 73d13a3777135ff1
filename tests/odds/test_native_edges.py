"""The native engine at the edges of its numbers, its text, its memory and the script's limits."""

import pytest

from gsruntime import Limits
from gsruntime.odds.budget import TooBig
from tests.odds.both_engines import agree

# 2**60 is the first Integer that the engine cannot hold, and 2**53 the last Float with no gaps.
LARGE = [0, 1, 2, 3, 2**30, 2**31, 2**32, 2**53, 2**53 + 1, 2**59, 2**60 - 1, 2**60, 2**61, 2**62, 2**63 - 1]  # fmt: skip
NUMBERS = sorted({sign * n for n in LARGE for sign in (1, -1)})


def as_numbers(numbers):
    """The numbers are made from halves, so that the script has no literal that is too large."""
    return str([[n >> 32, n & 0xFFFFFFFF] for n in numbers])


@pytest.mark.parametrize(
    "expression",
    [
        *(f"x {symbol} y" for symbol in "+-*/%"),
        *(f"[x][0] {symbol} [y, 0.5][0]" for symbol in "+-*/%"),
        *("-x", "gsAbs(x)", "gsSum([x, y, -y])", "gsSum([x, y])", "gsSum([x, y, 0.5])", '"" + x', 'gsInteger("" + x + gsAbs(y % 10))'),
        *("x < y * 1.0, x == y * 1.0, x >= y * 1.0", "[x] == [y * 1.0]", "gsMax(x, y * 1.0), gsMin([x, y * 1.0])", "gsSort([x, y * 1.0, y])"),
        *("gsFloor(x * 1.0)", "gsRound(x * 1.0 * y)", "gsCeil(x / 2.0)", "gsInteger(x * 2.0)", "gsRand(x, y)", "gsChance(x, y)", "{x: y}"),
        *("[1, 2][x]", "gsGet([1, 2], x, y)", "gsSlice([1, 2, 3], x, y)", 'gsSlice("abé", x, y)', "gsRange(x, y)", "gsRepeat(x, y)", "gsPool(x, y)"),
        *("gsInsert([1, 2], x, y)", "gsRemove([1, 2], x)", "gsListFindFrom([1, 2], x, y)", 'gsPickWeighted({"a": x, "b": y})', "gsPadLeft(1, x)"),
    ],
)  # fmt: skip
def test_integers_of_every_size(expression):
    code = f"""Integer one() {{ List n = gsPick({as_numbers(NUMBERS)}); return n[0] * 4294967296 + n[1]; }}
        Integer x = one(); Integer y = one(); return [{expression}];"""
    found = agree(code, plays=0, batch=2000)
    assert found.results and found.bails.total() < 2000


@pytest.mark.parametrize("number", [2**60 - 1, 2**60, -(2**60), -(2**60) - 1, 2**63 - 1])
def test_a_large_integer_from_outside_the_engine(number):
    for code in (
        f"return {number} / 1d3;",
        f"const List NS = [{number}, 1]; return gsPick(NS);",
        f'return gsFromJson("[{number}]" + gsPadLeft("", 1d2));',
        f"Integer n = 0; for (Integer i = {number} - 2; i < {number}; i++) n += 1d2; return n;",
    ):
        assert agree(code).results
    assert agree("Integer n = 0; return n / 1d3;", settings={"n": number}).results


FLOATS = "[0.0, -0.0, 0.5, -0.5, 1.5, -2.5, 0.49999999999999994, 3.0, 0.1, 5e-324, 1e-300, 4503599627370497.0, 1e19, 1e300, -1.7e308]"


@pytest.mark.parametrize(
    "expression",
    [
        *(f"x {symbol} y" for symbol in "+-*/%"),
        *("gsRound(x), gsFloor(x), gsCeil(x), gsInteger(x)", "gsPow(x, y)", "gsSqrt(x)", "gsFloat32(x)", "gsAbs(x), -x"),
        *("gsMin(x, y), gsMax(x, y), gsMin([x, y]), gsMax([x, y, 0])", "gsClamp(0, x, y)", "gsSum([x, y, x])", "gsSum([x])", "gsSort([x, y, 0])"),
        *("gsChance(x)", '"" + x', "gsCount([x, y, 3, 0], x), gsContains([[x]], [y])"),
    ],
)  # fmt: skip
def test_floats_of_every_size(expression):
    code = f"Float x = gsPick({FLOATS}); Float y = gsPick({FLOATS}); return [{expression}];"
    assert agree(code, plays=0, batch=700).results


@pytest.mark.parametrize(
    "expression",
    ["x + y", "gsLength(x + y)", "x < y, x == y", "gsReverse(x + y)", "{x: 1, y: 2}", "gsSort([x, y])", "gsContains(x, y)", "gsSlice(x + y, 1)", "gsUpper(x)"],
)  # fmt: skip
def test_lone_surrogates_and_other_odd_characters(expression):
    pieces = ["\ud83d", "\ude00", "😀", "\ud7ff", "\ue000", "\0", "a\0", "a", ""]
    code = f"String x = gsPick(pieces); String y = gsPick(pieces); return [{expression}];"
    assert agree(code, plays=0, batch=300, variables={"pieces": pieces}).results


@pytest.mark.parametrize(
    ("write", "is_native"),
    [
        *[(x, True) for x in ("xs[0].ns[0] = 1d3;", "xs[0].ns += 1d3;", 'xs[0].inner[0].fs["b"] = 0.5;', "gsTake(xs[0].ns);")],
        *[(x, False) for x in ("xs[0].ns[0] = 2.5;", 'xs[0].ns[0] = "12";', 'xs[0].ns[0] = "x";', 'xs[0].inner[0].fs["b"] = 1d3;', "xs[0].inner[0] = {};")],
    ],
)  # fmt: skip
def test_a_write_inside_an_untyped_record_keeps_the_fields_types(write, is_native):
    start = "record R { List<Integer> ns = [1]; Map<Float> fs = {}; List<R> inner = []; }"
    found = agree(f"{start} List xs = [R(inner: [R()])]; {write} return xs;")
    assert is_native != bool(found.bails)


@pytest.mark.parametrize(
    "expression",
    [
        *("gsPow(1d1000000 / 1000.0, (1d2001 - 1001) / 200.0)", "gsPow(1 + (1d2001 - 1001) / 1e9, 1d1000000000)", "gsPow(1d41 - 21, 1d25 - 9)", "gsPow(1d100 / 100.0, 1d60)"),
        *("gsFixed((1d20001 - 10001) / 1000.0, 1d4 - 1)", "gsFixed(1d1000000000 / 7.0, 1d11 - 1)", "gsFixed(1d9 - 5, 1d3 - 1)", "(1d2001 - 1001) / 7.0 % (1d50 / 10.0)", "gsChance(1d1000 / 1000.0), gsChance(1.0 / 1d99)"),
    ],
)  # fmt: skip
def test_floats_agree_to_the_last_bit(expression):
    assert agree(f"return [{expression}];", plays=0, batch=4000).results


@pytest.mark.parametrize("choose", ["default", "random"])
@pytest.mark.parametrize("default", ["", ', gsPick(["a", "A", " b", "2", "", "z", "É"])'])
def test_choices_among_odd_options(choose, default):
    option = 'gsPick(["a", "a", "A", "b", "", " ", 2, 1.5, "é", CALLER, [1, 2], {"k": 1}])'
    options = f"[{option} for (Integer i in gsRange(0, 1d4 - 1))]"
    code = f'return gsGetChoice(CALLER, "?", {options}{default});'
    assert agree(code, plays=50, batch=1500, choose=choose).results


RUNAWAYS = [
    "while (1) {}",
    "Integer f(Integer n) { return f(n+1); } return f(0);",
    'String s="x"; while (1) s=s+s;',
    "List a=[1]; while (1) a=a+a;",
    "List a=[1]; List b=[1]; for (Integer i=0;i<30;i++) { a=[a,a]; b=[b,b]; } return a==b;",
    "List a=[]; while (1) a=[a];",
    "List a=[3,1,2]; for (Integer i=0;i<14;i++) a=a+a; while (1) a=gsReverse(gsSort(a));",
    'Integer n = 9999999; return gsRoll(n + "d999999999");',
    'while (1) gsSayAsChar(CALLER,"spam");',
    "Map m = {}; for (Integer i = 0; 1; i++) m[i] = i;",
    'String s = ""; while (1) s += "é";',
    "List a = [0]; while (1) a[0] = a;",
]


@pytest.mark.parametrize("code", RUNAWAYS)
def test_a_runaway_script_ends_with_pythons_error(code):
    found = agree(code, plays=0, batch=1)
    assert [problem.kind for problem in found.problems] == ["limit"]
    assert found.bails.total() == 1


def test_odds_that_are_too_big_end_the_estimate():
    with pytest.raises(TooBig):
        agree("return gsMean(gsOdds(gsRand(1,1000000000)*gsRand(1,1000000000)));")


def test_deep_calls_within_the_limit_are_native():
    found = agree("Integer f(Integer n) { return n==0 ? 1d1 : 1+f(n-1); } return f(190);")
    assert set(found.results) == {191} and not found.bails


@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [
        ("steps", 60, "Integer n = 0; for (Integer i = 1d60; i > 0; i--) n += 1d2; return n;"),
        ("steps", 60, "return gsSum(gsSort(gsRange(0, 1d200)));"),
        ("call_depth", 5, "Integer f(Integer n) { return n ? f(n - 1) : 0; } return f(1d9);"),
        ("value_size", 20, 'String s = ""; for (Integer i = 1d30; i > 0; i--) s += "é"; return 1;'),
        ("value_size", 20, "List a = []; for (Integer i = 1d30; i > 0; i--) a += 1; return 1;"),
        ("value_size", 20, 'List a = [[""]]; a[0][0] = gsPadLeft("", 1d20); a[0] += 1; return 1;'),
        ("value_size", 20, "Map m = {}; for (Integer i = 1d15; i > 0; i--) m[i] = 1; return 1;"),
        ("value_size", 20, 'record R { String s; } R r = R(""); r.s = gsPadLeft("", 1d20); return 1;'),
        ("value_size", 20, 'void f(ref String s) { s += gsPadLeft("", 1d20); } List<String> a = ["abc"]; f(a[0]); return 1;'),
        ("value_size", 20, "return gsLength(gsRepeat([1, 2], 1d12));"),
        ("value_size", 20, "return gsLength([x for (Integer x in gsRange(0, 1d9)) for (Integer y in [1, 2, 3, 4])]);"),
        ("value_size", 20, "Integer n = 0; for (Integer x in gsRange(0, 1d40)) n++; return n;"),
        ("value_size", 20, "return gsLength(gsPool(1d40, 6));"),
        ("value_size", 20, "return gsLength(gsJoin(gsRange(0, 1d12), \", \"));"),
        ("value_depth", 4, "List a = []; for (Integer i = 1d7; i > 0; i--) a = [a]; return 1;"),
        ("value_depth", 4, 'List a = [[0]]; for (Integer i = 1d3; i > 0; i--) a[0][0] = {"k": a[0][0]}; return 1;'),
        ("value_depth", 3, "List a = [[[1]], 1]; a[1d2 - 1] = 0; return [a];"),
        ("dice", 5, "return gsPool(1d9, 6);"),
        ("dice", 5, 'return gsRoll(1d9 + "d6");'),
        ("key_length", 20, 'return gsSetKV(CALLER, gsPadLeft("k", 1d40), 1);'),
    ],
)  # fmt: skip
def test_plays_on_both_sides_of_a_small_limit(limit, value, code):
    found = agree(code, Limits(**{limit: value}), plays=0, batch=150)
    assert found.results and found.bails.total() < 150
    assert found.problems and all(f"the {limit} limit" in x.message for x in found.problems)


@pytest.mark.parametrize(
    ("code", "plays"),
    [
        # Each play makes text that no other has made.
        ('String s = gsPadLeft("", 2000); return gsLength(s + 1d1000000000 + s) % 2;', 25_000),
        # Each play makes a Map with new keys.
        ('Map m = {}; for (Integer i = 0; i < 20; i++) m["k" + 1d1000000] = i; return gsLength(m);', 15_000),
        # Each play has a result of its own.
        ("return [1d1000000000, gsRepeat(1d2, 500)];", 3_000),
        # Each play copies a large List many times.
        ("List a = gsRange(0, 9000); for (Integer i = 0; i < 40; i++) { List b = a; b[i] = 1d2; a = b; } return gsSum(a);", 60),
    ],
)  # fmt: skip
def test_memory_does_not_run_out_over_many_plays(code, plays):
    found = agree(code, plays=1, batch=plays)
    assert not found.problems and found.bails.total() < plays / 10


def test_python_takes_over_when_its_answers_fill_the_memory():
    code = "return gsLength(gsToJson(gsPadLeft(1d1000000000, 50000))) + 1d2;"
    found = agree(code, plays=1, batch=800)
    assert not found.problems and 0 < found.bails.total() < 800
