"""Lists and Maps whose order is not read are kept sorted, and no answer changes by that.

The random programs nearly fit: most of their statements are blind to order, and the rest differ
from those by a detail. Set ORDER_SEEDS to a range, such as 0:5000, to try more of them.
"""

import json
import os
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import pytest

from gsruntime import Limits, Runtime, ScriptError, Source
from gsruntime.odds import schedule
from tests.odds.every_roll import by_odds, by_playing, every_play
from tests.odds.networks import program
from tests.odds.test_odds_cases import assert_exact

SEEDS = range(*map(int, os.environ.get("ORDER_SEEDS", "0:120").split(":")))

VARIABLES = {
    "bag": "<type> bag = [];\nfor (Integer i = 0; i < <size>; i++) bag += <roll>;",
    "out": "<type> out = [];",
    "m": "<map> m = {};",
    "n": "Integer n = 0;",
    "k": "Integer k = 2;",
    "f": "Float f = 0.1;",
    "box": "Box box = Box([]);",
    "boxes": "List<Box> boxes = [Box([]), Box([1])];",
}
HELPERS = {
    "top": "Integer top(List xs) { return xs[0]; }",
    "total": "Integer total(List xs) { Integer s = 0; for (Integer x in xs) s += x; return s; }",
    "has": "Integer has(List<Integer> xs) { for (Integer x in xs) if (x > 1) return 1; return 0; }",
    "big": "Integer big(List<Integer> xs) { for (Integer x in xs) if (x > 1) return x; return 0; }",
    "risky": 'Integer risky(Integer x) {\nif (x > 1) gsFail("at " + x);\nreturn x; }',
    "Box": "record Box { List<Integer> items; }",
    "TABLE": 'const Map TABLE = {"0": 1, "1": -1.5, "2": 1.0, "3": "4"};',
}
GRAMMAR = {
    "type": "List | List<Integer>",
    "map": "Map | Map<Integer>",
    "size": "2 | 3 | 3",
    "roll": "1d3 | 1d3 | gsRand(0, 2) | 1d2 | gsPick([3, 1])",
    "value": """x$ | x$ | x$ | x$ | x$ * 2 | 1 | 1d2 | x$ + n | k | 6 / x$ | TABLE[x$] | risky(x$)
        | gsRand(2, x$) | gsCount(bag, x$) | gsLength(out) | [7, 8][x$]""",
    "test": """x$ > 1 | x$ == 1 | x$ == 2 && k > 0 | k > 0 && x$ != 2 | gsChance(1, 2) | x$ > n
        | 2 / k && x$ == 1 | !gsContains(out, x$) | !gsContains(m, x$)""",
    "list": """bag | bag | bag | bag | out | (bag + out) | gsKeys(m) | gsValues(m) | gsShuffle(bag)
        | gsSlice(bag, 1) | [y$ for (Integer y$ in bag) if (y$ != 2)] | box.items | boxes[0].items
        | [TABLE[y$] for (Integer y$ in bag)] | [y$ * 0.1 for (Integer y$ in bag)]
        | [y$ > 1 ? [1][0] : [1.0][0] for (Integer y$ in bag)]""",
    "read": """gsSum(<list>) | gsSum(<list>) | gsLength(<list>) | gsCount(<list>, 1) | gsMax(<list>)
        | gsSort(<list>) | gsSort(<list>) | gsPick(<list>) | total(<list>) | has(<list>) | n | n | k | f
        | gsGet(m, 1, 0) | gsPickWeighted(m) | <list> == [] | <peek>""",
    "peek": """<list> | m | top(<list>) | big(<list>) | bag == [1, 2] | bag == out | box | boxes
        | gsListFind(<list>, 1) | "" + m | box == Box([1, 2])""",
    "statement": """<loop> | <loop> | <loop> | <loop> | out += <list>; | bag = <list>; | bag += <roll>;
        | bag = gsRemove(bag, gsListFind(bag, 1)); | n += gsTake(bag, gsRand(0, gsLength(bag) - 1));
        | Integer z$ = gsRand(0, gsLength(bag) - 1); n += bag[z$]; <after> | m[<roll>] = <roll>;
        | m = gsRemove(m, 1); | box.items += bag; | boxes[0].items += bag; | boxes += Box(bag);
        | box = boxes[0]; | boxes[0].items[0] = 3; | box.items[0] = 3; | boxes[1] = Box(bag);
        | for (ref Integer z$ in boxes[0].items) { z$ += k; k++; } | bag[0] = 2;""",
    "result": "[<read>, <read>] | [n, k, <read>] | [gsSort(out), n] | [gsSort(gsValues(m)), <read>]",
    "game": "<statement>\n<statement>\nreturn <result>;",
}
UPDATES = """n += <value>; | n -= <value>; | n = gsMax(n, <value>); | if (x$ > n) n = x$; | n = 1;
    | n = <value>; | n = n * 2 + x$; | k--; | f += x$ / 10.0; | out += <value>; | out += <value>;
    | if (!gsContains(out, x$)) out += x$; | m[x$] = gsGet(m, x$, 0) + <value>; | m[x$] = 1;
    | m[x$] = <value>; | m[x$] += 1; | m[x$] = -1; | box.items += x$; | boxes[0].items += x$;
    | if (gsContains(m, x$)) m[x$]++; else m[x$] = 1;"""
# The loop's item has one name, since a rule cannot see the number of the rule around it.
GRAMMAR |= {name: GRAMMAR[name].replace("x$", "x") for name in ("value", "test")} | {
    "update": UPDATES.replace("x$", "x"),
    "turn": """<update> | <update> | if (<test>) { <update> } | if (<test>) {\n<update>\n<update> }
        | if (<test>) {\n<update> } else {\n<update> } | <update>\n<update> | if (<test>) { <jump> }
        | if (<test>) { <jump> }\n<update>""",
    "jump": "break; | continue; | return 9; | return x; | n = 1; break; | n = x; break;",
    "loop": "for (Integer x in <list>) {\n<turn>\n} | for (Integer x in bag) {\n<turn>\n}",
}
GRAMMAR["statement"] = GRAMMAR["statement"].replace("<after>", "bag = gsRemove(bag, z$);")
GRAMMAR["statement"] += " | Integer z$ = gsRand(0, gsLength(bag) - 1); n += bag[z$] * z$;"


@pytest.fixture
def only_states():
    with patch.object(schedule, "SOLVERS", (schedule.ByStates,)):
        yield


def test_random_programs_equal_enumerated_play(runtime, only_states):
    compared = Counter()
    for seed in SEEDS:
        text = program("game", seed, GRAMMAR, [VARIABLES, HELPERS])
        try:
            played = by_playing(runtime, Source(text))
        except ScriptError:
            played = None
        compared[played is not None] += 1
        assert not played or by_odds(runtime, Source(text)) == played, f"{seed}:\n{text}"
    assert compared[True] > 2 * compared[False]


TWELVE_DICE = "List<Integer> dice = [];\nfor (Integer i = 0; i < 12; i++) dice += 1d3;\n"


@pytest.mark.parametrize(
    "blind",
    [
        "for (Integer x in dice) if (1d4 > x) n++;",
        "for (Integer x in dice) if (x > n) n = x;",
        "for (Integer x in dice) if (x == 1 && n < 3) n = n * 2 + 1;",
        "for (Integer x in dice) if (x == 3) return 7;",
        "for (Integer x in dice) if (x > 2) { n = 1; break; }",
        "n = gsSum([x * x for (Integer x in dice) if (x > 1)]);",
        "List s = []; for (Integer x in dice) if (!gsContains(s, x)) s += x; n = gsLength(s);",
        "Map m = {}; for (Integer x in dice) m[x] = gsGet(m, x, 0) + 1; n = gsMax(gsValues(m));",
        "n = gsPick(dice); dice = gsRemove(dice, gsListFind(dice, n)); n += gsSum(dice);",
        "n = gsTake(dice, gsRand(0, gsLength(dice) - 1)); n *= gsSum(dice);",
        "n = gsCount(gsShuffle(dice), 1);",
        "List<Box> all = [Box([])]; all[0].items += dice; n = gsPick(all[0].items);",
    ],
)
def test_a_list_whose_order_is_not_read_has_few_states(world, only_states, blind):
    runtime = Runtime(world, limits=Limits(analysis_states=3000))
    odds = runtime.odds(Source(f"{TWELVE_DICE}Integer n = 0;\n{blind}\nreturn n; {HELPERS['Box']}"))
    assert sum(chance for *_, chance in odds.outcomes) == 1


def test_a_map_that_is_used_as_a_set_has_few_states(world, only_states):
    text = "Map seen = {}; for (Integer i = 0; i < 9; i++) seen[1d9] = 1; return gsLength(seen);"
    odds = Runtime(world, limits=Limits(analysis_states=3000)).odds(Source(text))
    assert odds.mean == pytest.approx(9 * (1 - (8 / 9) ** 9))


@pytest.mark.parametrize(
    "reading",
    [
        "for (Integer x in dice) n = n * 2 + x;",
        "List copy = dice; n = gsListFind(copy, 2);",
        "n = dice == gsReverse(dice);",
    ],
)
def test_a_refusal_names_the_line_that_reads_the_order(world, only_states, reading):
    runtime = Runtime(world, limits=Limits(analysis_states=3000))
    with pytest.raises(ScriptError, match="line 4 makes the order of dice matter"):
        runtime.odds(Source(f"{TWELVE_DICE}Integer n = 0;\n{reading}\nreturn n + gsSum(dice);"))


@pytest.mark.parametrize(
    ("held", "add", "score"),
    [
        ("List hand = [];", "hand += die;", "gsSum([x * x for (Integer x in hand)]) % 7"),
        ("Map seen = {};", "seen[die] = 1;", "gsLength(seen) % 3"),
        ('Map seen = {"2": 0};', "seen[die] = gsGet(seen, die, 0) + 1;", 'seen["2"] % 2'),
        ("List<Box> all = [Box([])];", "all[0].items += die;", "gsSum(all[0].items) % 4"),
    ],
)
def test_a_policy_knows_a_state_in_any_order(runtime, ada, held, add, score):
    script = Source(f"""{HELPERS["Box"]} {held}
        for (Integer i = 0; i < 4; i++) {{
          Integer die = 1d3;
          {add}
          if (gsGetChoice(CALLER, "Got " + die, ["Roll", "Stop"]) == "Stop") break;
        }}
        return {score};""")
    best = runtime.best(script, ada, max=ada)
    npc = best.policy.npc(ada)
    plays = every_play(lambda: runtime.start(script, ada, npc=npc).value, 100)
    assert sum(value * chance for value, chance in plays) == best.value


LINES = (Path(__file__).parents[1] / "odds_cases/bags/odds_bags.jsonl").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "case", [*map(json.loads, LINES.splitlines())], ids=lambda case: case["id"]
)
def test_questions_about_decks_and_sets(runtime, case):
    assert_exact(runtime.odds(Source(case["source"])), case)
