"""Grammars of random programs for testing the native engine.

They are written as in tests/language/test_against_reference.py: each <name> is replaced by one of
its forms, and each # by a new variable.
"""

import re
from typing import NamedTuple

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Trait
from gsruntime.values.kinds import Character, List, Map, Odds
from tests.language import test_against_reference as reference
from tests.language.test_builtin_costs import CATALOGUED

# The native engine's Integers have 61 bits. Larger ones have a test of their own.
EDGES = ["1073741823", "1073741824", "(-1073741824)", "2147483647", "2147483648", "4294967296", "(-2147483649)"]  # fmt: skip
OPERATORS = ("+", "-", "*", "/", "%")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")

START = """record Card { String name = "é"; Integer n = 1; Float w = 0.5; List tags = []; }
Integer twice(Integer k) { return k + 1d2; }
Integer a = 1d6; Integer b = 1d9 - 5; Float f = 1d4 / 4.0; String s = "sé" + 1d2; String t = "ab";
List<Integer> ns = [3, 1d3, 2]; List<Float> fs = [f, -2.5]; List<String> ws = [t, "Ж", s]; Card c = Card(s, a);
List xs = [a, f, s, ns, c]; Map m = {"ab": 1, "sé1": 2.0, 3: ns}; Map<Integer> big = {"ab": 2};
List<Card> cs = [c, Card(t, 3), Card("z", 3, 1)]; Character bram = gsGetCharacter("Bram"); List seen = [];
"""
RESULT = "a, b, f, s, t, ns, fs, ws, c, xs, m, big, cs, seen"

FORMS = {
    "small": ["0", "1", "2", "3", "1d3", "(1d2 - 1)", "a"],
    "count": ["1", "2", "3", "4", "1d3", "a"],
    "int": [
        *("a", "b", "0", "1", "2", "7", "(-1)", "(-3)", "100", "1d6", "2d4", "c.n", "ns[0]", "<edge>"),
        *(f"(<int> {symbol} <int>)" for symbol in ("+", "-", "&&", "||")),
        *("(<int> * <small>)", "(<int> / <count>)", "(<int> % <count>)", "(<int> / (-2))", "(<int> % (-3))", "(-(<int>))", "(!<int>)"),
        *("(<number> <compare> <number>)", "(<text> <compare> <text>)", "(<any> == <any>)", "(<any> != <any>)", "(<loose> <compare> <number>)"),
        *("(<int> ? <int> : <int>)", "gsLength(<text>)", "gsLength(<map>)", "gsRoll(<notation>)", "gsInteger(<number>)"),
    ],
    "edge": EDGES,
    "compare": COMPARISONS,
    "operator": OPERATORS,
    "float": [
        *("f", "0.0", "(-0.0)", "1.0", "2.0", "0.1", "0.5", "(-2.5)", "1e-7", "1e16", "123456.789", "c.w", "fs[0]", "(1d8 / 8.0)"),
        *("(<float> <operator> <number>)", "(<int> <operator> <float>)", "(-(<float>))", "(<int> ? <float> : <int>)", "gsFloat(<int>)"),
    ],
    "number": ["a", "f", "<int>", "<int>", "<float>"],
    # The checker does not know the types of these, which are all numbers.
    "loose": ["xs[0]", "xs[1]", 'm["ab"]', "[<number>, <number>][1d2 - 1]", "(<loose> <operator> <number>)", "(<loose> <operator> <loose>)", "(-<loose>)"],
    "text": [
        *("s", "t", '""', '"a"', '"ab"', '("a" + "b")', '"12"', '" -7 "', '"1.5"', '"Ж"', '"😀 ß İ"', '"\uffff"', '" a\\tb\\n"', "c.name", "ws[1d3 - 1]", '("sé" + 1d2)'),
        *("(<text> + <text>)", "(<text> + <number>)", "(<number> + <text>)", "(<text> + <loose>)", '$"{<any>}"', '$"<{<text>}|{<number>}>"'),
        *("gsPadLeft(<text>, 70)", "gsPadRight(<int>, 300)", "gsSlice(<text>, <small>)", "gsReverse(<text>)", "(<int> ? <text> : <text>)"),
    ],
    "key": ['"ab"', "t", "s", "3", '"3"', "(-1)", "a", '"é"', "<text>", "<int>"],
    "ints": ["ns", "[1, 2, 3]", "[0]", "gsPool(<count>, 6)", "[<int>, <int>, <int>]", "(<ints> + <int>)", "(<ints> + <ints>)", "gsRange(-2, 9 * <count>)", "gsShuffle(gsRange(0, 40))", "[x * <small> for (Integer x in <ints>) if (x != <small>)]"],
    "numbers": ["ns", "fs", "[1, 1.0, 0, -0.0, 0.0]", "[0.1, 0.2, 0.3, 1e16, -1e16]", "<ints>", "[<number>, <number>, <number>]", "(<numbers> + <float>)"],
    "texts": ["ws", '["b", "a", "😀", "\uffff", "B", ""]', "[<text>, <text>, <text>]", "gsKeys(<map>)", 'gsSplit(<text>, "")'],
    "list": ["xs", "cs", "[]", "<ints>", "<ints>", "<numbers>", "<numbers>", "<texts>", "[<any>, <any>]", "(<list> + <any>)", "gsValues(<map>)", "gsRepeat(<any>, <small>)"],
    "map": ["m", "big", "{}", '{"ab": 1, "b": 3}', '{"b": 3, "ab": 1.0}', "{<key>: <any>, <key>: <any>}", "(<map> + <map>)", "gsRollDetail(<notation>)"],
    "card": ["c", "Card()", "cs[1d3 - 1]", "Card(<text>, <int>, <number>)", "Card(tags: <list>)"],
    "who": ["CALLER", "CALLER", "bram", "(1d2 == 1 ? CALLER : bram)"],
    "any": ["a", "f", "s", "xs[1d5 - 1]", "CALLER", "<int>", "<float>", "<text>", "<loose>", "<list>", "<map>", "<card>"],
    "odds": ["gsOdds(1d4)", "gsOdds(twice(a))", "gsOdds(gsPick(ns) + b)", 'gsOdds(gsRoll("1d3!"))', 'gsOdds(gsInteger(gsGetKV(CALLER, "Health.Health")) + 1d2)', "gsOdds(f * 1d2)"],
    "notation": ['"1d6"', '"<roll>"', '"<roll>"', '"<roll>"', '(<count> + "d6<modifiers>")'],
    "roll": ["d20", "d%", "4dF", "2W6", *["<dice><modifiers>"] * 8, "<roll> + <roll>", "<roll> - 2", "(<roll>) * 3", "(<roll>) / 2", "-(<roll>)", "(<roll>)>=7", "(<roll>)<(<roll>)", "{<roll>,<roll>}kh1", "(<roll>,<roll>)kl1", "min(<roll>,3)", "max(<roll>,<roll>)", "abs(<roll>)", "floor((<roll>)/2)", "ceil((<roll>)*1.5)", "round((<roll>)/4)", "2d6[fire]"],
    "dice": ["3d6", "4d6", "5d10", "4d8", "20d6", "(1d3+2)d6", "3d(2d4+4)"],
    "modifiers": ["", "<reroll><explode><clamp><keep><target><sort>", "<reroll>", "<explode>", "<keep>", "<target>", "<explode><keep>", "<reroll><keep>", "<explode><target>"],
    "reroll": ["", "r1", "rr1", "ro1", "r<=2", "ro<3", "r1r2"],
    "explode": ["", "!", "!!", "!5", "e", "e6", "x>=6"],
    "clamp": ["", "", "min3", "ma5"],
    "keep": ["", "kh2", "kl", "dh", "dl", "k2", "ph1", "dh1dl1", "kh(1+1)"],
    "target": ["", "", ">=5", ">4f1", "=3", "<=2"],
    "sort": ["", "", "s", "sd"],
    "stored": ['"Health.Health"', '"health.HEALTH"', '"Characters.Attack"', '"k"', '("k" + 1d2)', '"É"'],
    "options": ['["a", "b"]', '["b", "Жук", "a"]', '{"a": "Attack", "b": "Block"}', '["a", "b", s]', '["a", "b", 1d3]'],
    "command": ['"Roller.rollDefault", ["x"]', '"Roller.roll", [2, <count> + 1, <small>, "x"]', '"Roller.rollOnly", [<count>, 4, "x"]', '"Roller.rollDamageAgainst", ["Bram", 1, 6, 0, 1, 6, 0, 2, "x"]', '"Health.healRoll", ["Ada", 1, 4, 0, "x"]', '"Configuration.deltaCharInt", ["Ada", "Characters.Attack", <small>]'],
    "statement": [
        *("a = <count>;", "b = <int>;", "f = <number>;", "f <operator>= <count>;", "b <operator>= <count>;", "s += <any>;", "t = <text>;", "f = <loose>;", "b = <loose>;", "t = <any>;", 'b = "" + <int>;'),
        *("seen += [<any>];", "seen += [<any>];", "seen += [<int>, <int>];", "seen += [<float>, <loose>];", "seen += [<text>];", "seen += [m, big, xs, cs];"),
        *("m[<key>] = <any>;", "m += <map>;", "big[<key>] = <int>;", 'big["ab"] += <int>;', "seen += [gsGet(m, <key>, 0), gsContains(big, <key>)];", "m[3][0] += 1;", "xs[3][1] = <int>;", "xs[4].tags += [<any>];", "xs[2] += <text>;", "xs[1] *= <number>;"),
        *("ns += <int>;", "fs += <number>;", "ws += <text>;", "cs += <card>;", "cs[<small> % 3].w = <number>;", "c = <card>;", "c.tags = <list>;", "ns = <ints> + 1;"),
        *("for (Integer # = 0; # < 30 * <count>; #++) big[# * 7 % 101] = #;", 'for (Integer # in <ints>) big["é" + #] = gsGet(big, "é" + #, 0) + 1;', "for (String # in big) if (# != \"ab\" && gsChance(1, 2)) gsTake(big, #);"),
        *('for (String # in gsShuffle(gsKeys(big))) { Integer #v = big[#]; big = gsRemove(big, #); big[#] = #v; }', "Map # = big; #[<key>] = 1; seen += [# == big, #];", 'Map # = {}; for (String #k in gsReverse(gsKeys(big))) #[#k] = big[#k] * 1.0; seen += (# == big);'),
        *("for (String # in <map>) { s += #; if (<int>) break; }", "for (ref Integer # in big) # += <small>;", "if (<int>) { <statement> } else { <statement> }", "for (Integer # = 0; # < <count> && # < 3; #++) { <statement> }", "while (gsChance(1, 2)) { <statement> }"),
    ],
}  # fmt: skip
DICE_FORMS = FORMS | {"statement": ["seen += gsRoll(<notation>);", "seen += gsRoll(<notation>);", "seen += gsRollDetail(<notation>);", "seen += <count>;"]}  # fmt: skip
# These aim at keys and prompts, whose effects carry from one call to the next.
WORLD_FORMS = FORMS | {
    "statement": [
        *("gsSetKV(<who>, <stored>, <small>);", "gsSetKV(<who>, <stored>, <int>);", 'gsSetKV(<who>, "note", <any>);', 'b = gsAddKV(<who>, "Health.Health", <small> - 2);', "gsRemoveKV(<who>, <stored>);"),
        *('seen += gsGetKV(<who>, <stored>, "none");', "seen += gsGetCharacterKV(<who>, <stored>);", 'seen += gsGetKV(<who>, "note", 0);', 'b = gsGetKV(<who>, "Health.Health");', "seen += gsMean(<odds>);"),
        *('gsApplyEffect(<who>, "Blessing", <count>);', 'gsJoinGroup(<who>, gsPick(["Wolves", "Crows"]));', "gsWait(<small>);", "seen += [gsGetUnixTime(), gsGetEffects(<who>)];", 'seen += gsInventoryAdd(<who>, "Bag", "Rope", <small> - 1);'),
        *('t = gsGetChoice(<who>, "?" + a, <options>);', 'seen += gsGetChoice(<who>, "?", <options>, "b");', 'seen += gsGetInteger(<who>, "?", 1, <count> + 1);', 'seen += gsGetText(<who>, "?", <text>);', 'seen += gsSelectCharacter(<who>, "?");'),
        *('seen += gsAskAll([CALLER, bram], "?", <options>, "a");', 'seen += gsAskFirst([bram, CALLER], "?", <options>);', "seen += gsAPI(<who>, <command>);", 't = "" + gsAPIX(CALLER, <command>);', "gsSayAsChar(<who>, <text>);"),
        *('gsAddKV(CALLER, "Health.Health", -1);', "if (gsChance(1, 2)) { <statement> } else { <statement> }", "for (Integer # = 0; # < 3; #++) { <statement> <statement> }"),
    ],
}  # fmt: skip
WORLD_RESULT = 'seen, b, t, [gsGetKV(x, k, "") for (Character x in [CALLER, bram]) for (String k in ["Health.Health", "Characters.Attack", "k", "k1", "note"])]'
ANSWERS = [
    {"choose": "default"},
    {"choose": "random"},
    {"choose": "random"},
    {"choose": "random", "always": {"Ada": ["b", "2"]}},
    {"choose": "default", "always": {"Bram": ["Жук", "a"]}},
    {"choose": "random", "answers": ["2", "1"]},
    {"choose": "default", "words": ["1"]},
]


class Language(NamedTuple):
    forms: dict
    start: str
    result: str
    statements: int
    depths: range = range(1, 5)


LANGUAGES = {
    **{
        name: Language(forms | {"edge": EDGES}, start, result, min(most, 8))
        for name, (forms, start, result, most) in reference.LANGUAGES.items()
    },
    "values": Language(FORMS, START, RESULT, 8),
    "dice": Language(DICE_FORMS, START, "seen", 4, range(4, 7)),
    "world": Language(WORLD_FORMS, START, WORLD_RESULT, 7),
}

BY_TYPE = {int: ["<small>", "<count>", "<int>"], float: ["<float>"], str: ["<text>"], List: ["<list>"], Map: ["<map>"], Character: ["<who>"], Odds: ["<odds>"], object: ["<any>"]}  # fmt: skip
# Parameters that most values of their type do not suit, by their name or by builtin and name.
BY_NAME = {
    **{name: [value] for name, value in CATALOGUED.items()},
    **{"notation": ["<notation>"], "numbers": ["<numbers>"], "conditions": ["<ints>"], "options": ["<options>"], "key": ["<stored>"], "seconds": ["<count>"]},
    **{"weights": ['{"a": <count>, s: <small>, 7: 2}'], "pairs": ['[<stored>, <text>, "j", t]'], "url": ['"https://a"'], "type": ['"Faction"'], "field": ['"n"', '"name"', '"w"']},
    **{"sides": ["<count>", "20"], "count": ["<small>", "12"], "width": ["<small>", "40"], "places": ["<small>"], "low": ["0", "1", "(-2)"], "high": ["<count>", "9"]},
    **{(name, "item"): ['"Potion"', '"Rope"'] for name in BUILTINS if re.match("gsInventory|gsItem", name)},
    **{(name, "a"): ["<number>", "<numbers>"] for name in ("gsMin", "gsMax")},
    **{(name, "who"): ["[CALLER, bram]"] for name in ("gsAskAll", "gsAskFirst")},
    **{(name, "default"): ['"a"', '"b"'] for name in ("gsAskAll", "gsGetChoice")},
    **{(name, "text"): ['"?"', "s"] for name in ("gsAskAll", "gsAskFirst")},
    **{(name, "name"): ['"Bram"', 'gsPick(["Ada", "bram"])'] for name in ("gsGetCharacter", "gsFire")},
    **{(name, "x"): ["<number>", '"12"', "<loose>"] for name in ("gsInteger", "gsFloat")},
    **{("gsRange", end): ["<small>", "(-2)", "30"] for end in ("start", "end")},
    "place": ['"cave"', 'gsPick(["cave", "pit"])', "gsPlace(bram)"],
    **{("gsGive", name): [value] for name, value in {"giver": "CALLER", "receiver": "bram", "item": '"Rope"'}.items()},
    ("gsSort", "items"): ["<numbers>", "<texts>"], ("gsSortBy", "items"): ["cs", "[<card>, <card>, <card>]"],
    ("gsFromJson", "text"): ["gsToJson(<list>)", '"[1, 2.5, true]"'], ("gsParseCoins", "text"): ['(<count> + "g 5c")'],
    ("gsChance", "n"): ["<small>", "0.15", "f"], ("gsChance", "d"): ["6", "1000000000000"], ("gsGetInteger", "default"): ["1"],
    ("gsAddKV", "key"): ['"Health.Health"'], ("gsDefined", "name"): ['"a"'], ("gsAssert", "condition"): ["<count>"],
}  # fmt: skip
# Calls that are not made parameter by parameter.
SPELLED_OUT = {
    "gsOdds": ["seen += [<odds>];", "Odds # = <odds>; seen += gsMean(#);"],
    "gsTake": ["ns += <int>; seen += gsTake(ns);", "xs += [<any>]; seen += [gsTake(xs, 5)];", 'm["é"] = <any>; seen += [gsTake(m, "é")];'],
}  # fmt: skip
# A test's builtins cannot be estimated, and the reference's "records" programs read tables. A play
# that spawns or destroys has a test of its own.
CALLABLE = [x for x in BUILTINS.values() if not x.traits & (Trait.ONLY_IN_TESTS | Trait.READS_A_TABLE) and x.name not in ("gsSpawn", "gsDestroy")]  # fmt: skip


def call_of(builtin, chance):
    """The form of a statement that calls the builtin and keeps its result."""
    if builtin.name in SPELLED_OUT:
        return chance.choice(SPELLED_OUT[builtin.name])
    arguments = []
    for parameter in builtin.parameters:
        if parameter.optional and chance.random() < 0.4:
            break
        usual = BY_TYPE[chance.choice(parameter.types)]
        special = BY_NAME.get((builtin.name, parameter.name)) or BY_NAME.get(parameter.name)
        arguments.append(chance.choice(special or usual))
    if Trait.RUNS_A_COMMAND in builtin.traits:
        arguments = ["CALLER", "<command>"]
    call = f"{builtin.name}({', '.join(arguments)})"
    if Trait.NEVER_RETURNS in builtin.traits:
        return f"if (1d20 == 1) {call};"
    return f"{call};" if builtin.results == (type(None),) else f"seen += [{call}];"
