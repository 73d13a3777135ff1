"""Work on large values costs at least as many steps natively as in Python.

Each script repeats one statement, so that no overcharge elsewhere can hide an undercharge there.
"""

import re

import pytest

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Effect
from tests.language.test_builtin_costs import calls
from tests.odds.both_engines import agree

SIZE = 1200
LARGE = {
    "text": "0" * SIZE + "1",
    "wide": "é" * SIZE,
    "items": [1] * SIZE,
    "floats": [0.5] * SIZE,
    "words": ["w" * 40] * 200,
    "table": {f"{n}": 1 for n in range(SIZE)},
    "named": {"k" * SIZE + f"{n}": 1 for n in range(20)},
    "rows": [{"n": 1}] * 300,
    "json": f'"{"a" * SIZE}"',
}
CALLS = [
    f"{large};"
    for _, large, _ in dict.fromkeys(calls())
    if BUILTINS[large.split("(")[0]].effect in (Effect.PURE, Effect.ROLLS) and "API" not in large
]
STATEMENTS = [
    *(f"x = [{a} == {a} + {b}];" for a, b in [("text", '""'), ("items", "[]"), ("table", "{}"), ("named", "{}"), ("words", "[]"), ("rows", "[]")]),
    *(f"x = [{x}];" for x in ("text < text", "text == text", "items == items", "[text][0] == text", "[text][0] < wide", "text + wide", "1 + items", '"" + items', '$"{items}"', '$"{table}"', '$"{text}"', "table + table", "{text: 1}", "[text, wide, items]")),
    *(f"x = [{x}];" for x in ("gsSort(words)", "gsSort(floats)", "gsSum(floats)", "gsMax(floats)", "gsShuffle(words)", "gsReverse(words)", "gsReverse(wide)", "gsSlice(wide, 900)", "gsSlice(words, 1)", "gsSlice(items, 1)", "gsJoin(words, text)", "gsJoin(floats, \"\")", "gsContains(words, text)", "gsCount(rows, {})")),
    *(f"x = [{x}];" for x in ("gsKeys(named)", "gsValues(named)", "gsPickWeighted(named)", "gsRange(0, 900)", "gsRepeat(text, 90)", "gsRepeat(1, 900)", "gsPool(900, 6)", "900d6", 'gsRoll("900d6")', 'gsRoll("900d6r1!kh9")', 'gsRoll("900d6e>=4")', 'gsSplit(text, "0")', 'gsSplit(wide, "")', "gsUpper(wide)", "gsRemove(words, 1)", "gsInsert(words, 0, text)", "[y for (Integer y in items)]")),
    *("List y = items; y[0] = 2;", "List y = rows; y[0] = 2;", 'List y = [rows]; y[0][1]["n"] = text;', "Map y = table; y[text] = wide;", "Map y = table; gsTake(y, 1);", "List y = items; gsTake(y);", "List y = rows; gsTake(y, 5);", "List y = []; y += words;"),
    *("String y = text; y += wide;", "List<Integer> y = items;", "List<Float> y = items;", "List<Map<Integer>> y = rows;", "Map<Integer> y = named;", "for (String y in named) x = [named[y]];", "for (String y in table) break;", "for (Integer y in gsValues(table)) break;", "for (Integer y in gsRange(0, 900)) break;", "List y = items; for (ref Integer z in y) break;"),
    *('gsSetKV(CALLER, "k", text + i);', 'gsSetKV(CALLER, "k", text); x = [gsGetKV(CALLER, "k")];', 'for (Integer y = 0; y < 60; y++) gsSetKV(CALLER, "k" + y, i);', 'x = [gsGetText(CALLER, text, "a")];', 'x = [gsGetChoice(CALLER, "?", gsKeys(table))];'),
]  # fmt: skip


@pytest.mark.parametrize("statement", CALLS + STATEMENTS)
def test_a_statement_on_a_large_value(statement):
    used = {name: value for name, value in LARGE.items() if re.search(rf"\b{name}\b", statement)}
    if statement in CALLS and "gsFail" not in statement:
        statement = f"x = [{statement[:-1]}];"
    code = f"List x = []; for (Integer i = 0; i < 10; i++) {{ {statement} }} return gsLength(x);"
    found = agree(code, plays=1, batch=1, variables=used)
    assert not found.problems and not found.bails
