"""The odds of random programs equal what playing every sequence of rolls gives."""

import os

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gsruntime import Runtime, ScriptError, Source, World
from tests.language.test_against_reference import REFUSED
from tests.odds.every_roll import by_odds, by_playing

START = """Integer twice(Integer k) { if (k > 2) return k; return k + 1d2; }
Integer down(Integer k) { return k <= 0 || gsChance(1, 2) ? k : 1 + down(k % 3 - 1); }
Map hit(Integer k, String note) { return {"n": k % 3 + gsChance(1, 3), "note": note + k}; }
List grow(List l, Integer k) { for (Integer z in l) { if (z == k) return l; } l += k; return l; }
void hurt(Integer k) { if (k > 1) gsAddKV(CALLER, "Health.Health", -k); }
Integer a = 1; Integer b = 2; Float f = 0; List xs = [1, 2]; String log = ""; Map m = {"n": 0};
record Unit { Integer hp = 2; List<Integer> ns = [1]; }
Integer bump(ref Integer k, Integer by = 1) { k += by; return k; }
Integer wound(ref Unit who, Integer k) { if (k > 1) who.ns += 1d2; who.hp -= k; return who.hp; }
void push(ref List l, Integer k) { l += k % 2; if (gsChance(1, 2)) l[0] = k; }
void swap(ref Unit one, ref Unit other) { Unit was = one; one = other; other = was; }
Unit u = Unit(); List<Unit> us = [u, Unit(3)]; Map<Integer> tally = {"n": 1}; List mixed = [u];
"""
RESULTS = [
    *(
        "a",
        "b",
        "[a, b]",
        "xs",
        "gsSort(xs)",
        "gsLength(xs)",
        "xs[0]",
        "log",
        "f",
        "m",
        'm["n"]',
        "0",
    ),
    *("u", "us", "u.hp", "us[1].ns", "tally", "mixed", '$"{us} {a}"', "[u, us, a, b]"),
    'gsGetKV(CALLER, "Health.Health") + gsGetKV(CALLER, "k", "")',
]
numbers = st.recursive(
    st.sampled_from(
        [
            *(
                "a",
                "b",
                "0",
                "1",
                "2",
                "1d2",
                "1d3",
                "gsChance(1, 3)",
                "gsRand(a % 3, 1)",
                "gsPick(xs)",
            ),
            *(
                "xs[0]",
                "xs[a]",
                "gsLength(xs)",
                "gsSum(xs)",
                "gsCount(xs, 2)",
                'm["n"]',
                "gsLength(log)",
            ),
            *(
                "gsPool(3, 2)[1]",
                'gsRoll("2d2kl-1")',
                'gsInteger(gsGetKV(CALLER, "Health.Health"))',
                "late",
            ),
            'gsRollDetail("1d2")["total"]',
            *("u.hp", "us[a].hp", "gsPick(us).hp", "mixed[0].hp", "(u == us[0])", "gsSum(u.ns)"),
            *("bump(a)", "bump(b, by: 1d2)", "bump(us[1d2 - 1].hp)", "bump(xs[0])", "wound(u, b)"),
            *("gsSum([1d2 * c for (Integer c in u.ns)])", 'gsGet(tally, "k", 0)'),
            *("gsTake(xs)", "gsTake(xs, 1d2 - 1)", "gsTake(u.ns)", "gsTake(us, a).hp"),
            "gsLength([c for (Unit c in us) if (c.hp > 1d3)])",
        ]
    ),
    lambda inner: st.one_of(
        st.builds(
            "({} {} {})".format,
            inner,
            st.sampled_from(["+", "-", "*", "/", "%", "<", "==", ">=", "&&", "||"]),
            inner,
        ),
        st.builds("({} ? {} : {})".format, inner, inner, inner),
        st.builds("{}({})".format, st.sampled_from(["twice", "down", "!"]), inner),
        st.builds("gsMax({}, {})".format, inner, inner),
    ),
    max_leaves=3,
)
SIMPLE = [
    *("a = {};", "b = {};", "a += {};", "b -= {};", "Integer late = {};", "f = f * -1 + {} / 2.0;"),
    *("xs += {};", "xs[1] = {};", "xs[b] += {};", "xs = grow(xs, {});", "xs = gsShuffle([1, {}]);"),
    *(
        "xs = gsPool(2, 2) + {};",
        'log += "x" + {};',
        "m = hit({}, log);",
        'm["k"] = {};',
        "hurt({});",
    ),
    *('gsSetKV(CALLER, "k", {});', "gsSayAsChar(CALLER, log + {});", "if ({}) return b;"),
    "for (Integer r = a; r < 3; r++) b += {};",
    'gsAssert({} != 2, "two");',
    'b = gsAPI(CALLER, "Test.pay", [{}]);',
    "b += gsMean(gsOdds(1d2 * a)) + {};",
    *("u.hp -= {};", "u.ns += {};", "us[a].ns[0] = {};", "us[0] = u; u.hp = {};", "push(xs, {});"),
    *(
        "u = Unit(ns: xs, hp: {});",
        'u = {{"hp": {}}};',
        "m = Unit({}); m += tally;",
        "bump(a, {});",
    ),
    *("wound(us[1d2 - 1], {});", "swap(us[0], us[{} % 2]);", "push(u.ns, {});", "us += Unit({});"),
    *('tally += {{"k": {}}};', "mixed[0].ns += {};", 'log += $"{{u.ns}}{{ {} }}";'),
    "{{ ref Unit me = us[1d2 - 1]; me.hp -= {}; me.ns += a; }}",
    "{{ ref Integer n = xs[a]; a = 0; n += {}; bump(n); }}",
    "xs = gsShuffle(xs + {}); us[a].ns += gsTake(xs);",
    'tally["k"] = {}; b = gsTake(tally, "k");',
    "b += gsMean(gsOdds(wound(u, 1d2))) + {};",
]
LOOPS = [
    "for (ref Unit r{0} in us) {{\nr{0}.hp -= a;\n{1}\nif ({2}) {3};\nwound(r{0}, b);\n{4}\n}}",
    "for (ref Integer t{0} in tally) {{\nt{0} += 1d2;\n{1}\nif ({2}) {3};\n{4}\n}}",
    "for (Integer i{0} = 0; i{0} < 2; i{0}++) {{\n{1}\nif ({2}) {3};\n{4}\n}}",
    "for (Integer x{0} in xs) {{\n{1}\nif ({2}) {3};\na += x{0};\n{4}\n}}",
    "for (Integer p{0} in gsPool(2, 3)) {{\nb = b * p{0} % 5;\n{1}\nif ({2}) {3};\n{4}\n}}",
    "Integer w{0} = 2; while (w{0} > 0) {{\nw{0} -= 1d2;\n{1}\nif ({2}) {3};\n{4}\n}}",
]


def statements(depth):
    simple = st.builds(str.format, st.sampled_from(SIMPLE), numbers)
    if not depth:
        return simple
    inner = statements(depth - 1)
    jumps = st.sampled_from(["break", "continue", "return a"])
    loops = st.builds(
        str.format, st.sampled_from(LOOPS), st.just(depth), inner, numbers, jumps, simple
    )
    return (
        simple
        | st.builds("if ({}) {{\n{}\n}} else {{\n{}\n}}".format, numbers, inner, inner)
        | loops
    )


@pytest.fixture(scope="module")
def shared_runtime(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    (folder / "till.gs").write_text("""String pay(Character who, List given) {
      gsAssert(gsAddKV(who, "Health.Health", -1d2 * gsInteger(given[0])) > 8, "poor"); return "";
    }""")
    runtime = Runtime(World().load_sample(), path=[folder])
    runtime.script_command("Test.pay", "till.pay")
    return runtime


@settings(max_examples=int(os.environ.get("GSR_EXAMPLES", 80)))
@given(st.lists(statements(2), min_size=1, max_size=4), st.sampled_from(RESULTS))
def test_odds_equal_enumerated_play(shared_runtime, body, result):
    text = "\n".join(
        [
            START,
            'if (gsDefined("late") || 1d2 > 1) { Integer late = 1; }' * ("late" in "".join(body)),
            *body,
        ]
    )
    source = Source(f"{text}\nreturn {result};")
    try:
        played = by_playing(shared_runtime, source)
    except ScriptError as error:
        assume(not REFUSED.search(str(error)))
        raise
    assume(played is not None)
    assert by_odds(shared_runtime, source) == played


@pytest.mark.parametrize(
    "expression",
    [
        *(
            f'gsRoll("{text}")'
            for text in ["4d4kh2", "4d4kl3", "3d4dh", "3dFkh2", "3d3ro<2k2>=3", "2d4/(1d3-1)"]
        ),
        *(f'gsRoll("{text}")' for text in ["-(2d3*1d2)+0d6", "3d3=2", "2d4d5"]),
        *("gsPool(4, 3)", "gsPool(4, 4)[1]", "gsPool(2, 4)[2]", "gsShuffle([1, 1, 1.0, 2])"),
        *("gsShuffle([1, 2, 2, 3])[1]", 'gsRollDetail("2d3ro1kh")', "gsPick([0.0, -0.0, 0])"),
        'gsAPI(CALLER, "Roller.roll", [2, 1d3 - 1, 0, "x"])',
    ],
)
def test_each_shortcut_equals_enumerated_play(shared_runtime, expression):
    source = Source(f"return {expression};")
    assert by_odds(shared_runtime, source) == by_playing(shared_runtime, source)
