"""Compiled code equals the reference evaluator on random well-typed programs.

For a long run: GSR_EXAMPLES=20000 python -m pytest tests/language/test_against_reference.py
"""

import os
import re
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsruntime import WORLD, Runtime, ScriptError, Source, World, as_text
from gsruntime.language.compiler.program import Compiled
from gsruntime.values.kinds import Container, Map, Record, size_of
from tests.reference import Evaluator, Failure, text

# Each <name> is replaced by one of its forms. A form with no <name> in it ends the growth.
FORMS = {
    "int": [
        *("a", "b", "a", "b", "i", "0", "1", "2", "3", "7", "(-2)", "1d3", "<edge>"),
        *(f"(<int> {symbol} <int>)" for symbol in ("+", "-", "*", "<", "<=", "==", "&&", "||")),
        *("(<int> + 1)", "(<int> - 5)", "(<int> / 2)", "(<int> % 3)", "(<int> / <int>)"),
        *("(<int> % <int>)", "(<int> + <int> - <int> * <int>)", "(-(<int>))", "(!<int>)"),
        *("(<int> ? <int> : <int>)", "(<int> % 2 == 0)", "gsLength(<text>)", "gsLength(<list>)"),
        *("gsMin(<int>, <int>)", "gsMax(<int>, 0)", "(<float> < <int>)", "(<text> < <text>)"),
        *("(<list> == <list>)", "whole(<item>)", "whole(<item> + <item>)", "down(<int> % 4)"),
        *("(<item> > <int>)", "whole(<item> * <int> + <item>)", "spoil(<list>)", "whole(<float>)"),
        *("whole(gsLast(<list>))", "gsAny([<int>, <int>])", "gsAll([<int>, <int>])", "whole({0: 5, 1: <int>}[<index>])"),
        *("least(<list>)", "least(xs)", "least(ys)", "first(m)", "whole(gsOutcomes(gsOdds(twice(xs)))[0])"),
    ],
    "edge": ["1073741823", "1073741824", "(-1073741824)", "3037000500", "9223372036854775807", "(-9223372036854775807 - 1)", "9223372036854775806"],
    "float": ["f", "0.5", "2.0", "1e200", "(<float> + <int>)", "(<int> * <float>)", "(<float> / <float>)", "(<float> % 3)", "(-(<float>))"],
    "text": ["s", "t", '"x"', '""', "(<text> + <int>)", "(<float> + <text>)", "(s + <text> + <int>)", "(<int> ? <text> : <text>)", "gsReverse(<text>)"],
    "list": ["xs", "ys", "xs", "[1, 2, 3]", "[<int>, <int>]", "(<list> + <int>)", "(<list> + <list>)", "same(<list>)", "(<int> ? <list> : <list>)", "gsReverse(<list>)", "gsSlice(<list>, <index>)", "(gsRepeat(<int>, <index>) + 1)"],
    "index": ["0", "1", "0", "1", "i", "(i - 1)", "(1d3 - 1)", "(<int> % 2)"],
    "item": ["xs[<index>]", "ys[<index>]", "grid[<index>][<index>]", 'm["k"][0]', "<list>[0]", "xs[0]"],
    "statement": [
        *("a++;", "b--;", "ys = xs;", "t = s;", "xs += 4;", "xs += 5; b = least(xs); xs[0] = <int>; a = least(xs);", 'm["j"] = xs; b = first(m); m["k"] = <list>; a = first(m);', "a = <int>;", "b = <int>;", "a += <int>;"),
        *("b *= <int>;", "a = <item>;", "f = <float>;", "f += <int>;", "s += <text>;", "t = <list>;"),
        *("s = s + <int> + <text>;", "s += <item>;", "xs = <list>;", "ys = <list>;", "xs += <int>;"),
        *("ys = ys + <list>;", "xs[<index>] = <int>;", "ys[<index>] += <item>;", "xs[0] = <float>;"),
        *("grid[<index>] = <list>;", "grid[<index>][<index>] = <int>;", "grid = [xs, ys];"),
        *("xs = grid[<index>];", 'm["k"] = <list>;', 'm["k"][0] -= <int>;', 'm[<text>] = xs;', 'm[<index>] = ys; xs = gsGet(m, 1, xs);'),
        *("if (<int>) { <block> }", "if (a < <int>) { <block> } else if (b >= 0) { <block> } else { <block> }"),
        *("for (i = 0; i < 2; i++) { <turn> }", "for (Integer # = 2; # > 0; #--) { b = #; <turn> }"),
        *("for (Integer # = a % 3; # <= b % 3; # += 1) { a += #; <turn> } b += #;", "for (Integer a in <list>) { <turn> }"),
        "for (Integer # = <edge> - 1; # <= <edge>; #++) { <turn> } b = #;",
        "Integer # = 0; while (# < 3) { #++; <turn> }",
    ],
    "block": ["a++;", "<statement>", "<statement> <statement>"],
    "turn": ["b++;", "<block>", "<block> if (<int>) continue; <block>", "if (<int>) break; <block>"],
}  # fmt: skip
START = """
Integer whole(Integer x) { return x; }
Integer down(Integer x) { if (x < 1) return 1d3; return down(x - 1) + down(x - 2); }
List same(List xs) { return xs; }
Integer spoil(List xs) { xs[0] = 99; xs += 1; return xs; }
Integer pick(List xs) { return xs[1d2 - 1]; }
Integer twice(List xs) { return pick(xs) + pick(gsReverse(xs)); }
Integer least(List xs) { return gsOutcomes(gsOdds(twice(xs)))[0]; }
Integer inner(Map m) { return pick(m["k"]); }
Integer first(Map m) { return gsOutcomes(gsOdds(inner(m)))[0]; }
Integer a = 1d3; Integer b = 0 - 1d3; Integer i = 1; Float f = 1.5; String s = "s"; String t = "";
List xs = [1, 2, 3]; List ys = [4, 5, 6]; List grid = [xs, [7, 8, 9], ys]; Map m = {"k": xs};
"""


# These aim at changes in place. <put> is a place that holds an Integer, and so on with <put_list>.
RECORD_FORMS = FORMS | {
    "index": ["0", "1", "0", "1", "i", "(1d3 % 2)", "(1 - i)", "(bump(b) * 0)"],
    "key": ['"k"', '"j"', '(i ? "k" : "j")'],
    "put_team": ["g", "g", "h", "teams[<index>]"],
    "put_unit": ["u", "u", "v", "us[0]", "us[<index>]", "g.lead", "<put_team>.lead", "<put_team>.all[<index>]", "<put_team>.named[<key>]", "mixed[0]", 'bag["u"]', "g.bag[0]"],
    "put_list": ["xs", "ns", "ns", "u.ns", "<put_unit>.ns", "<put_unit>.ns", "grid[<index>]", "rows[<index>]", 'm["k"]', "<put_team>.rows[<index>]", "mixed[1]"],
    "put": ["a", "b", "u.hp", "<put_unit>.hp", "<put_list>[<index>]", "<put_list>[<index>]", "tally[<key>]", "<put_unit>.tally[<key>]"],
    "int": [
        *("a", "b", "1", "2", "7", "1d3", "<put>", "<put>", "whole(<put>)", "(<int> + <int>)", "(<int> - <int> % 3)", "<unit>.hp"),
        *("bump(<put>)", "bump(by: <int>, n: <put>)", "push(<put_list>, <int>)", "hurt(<put_unit>)", "hurt(<put_unit>, by: <int>)", "spoil(<list>)", "maul(<unit>)"),
        *("(<unit> == <unit>)", "(<team> != <team>)", "(<list> == <list>)", "(<int> ? <int> : <int>)", "(<int> && <int>)", "gsLength(<text>)"),
        *("lowest(<unit>)", "least(<list>)", "weakest(<team>)", "whole(gsOutcomes(gsOdds(hurt(<put_unit>, 1d3)))[0])", "whole(gsOutcomes(gsOdds(push(<put_list>, 1d3) + last(<put_list>)))[0])"),
        *("whole(gsOutcomes(gsOdds(last([x + 1d3 for (Integer x in [a, <put>])])))[0])", "gsClamp(whole(<int>), 0, 5)", "whole(gsGet(<list>, <int>, 4))", "whole(gsGet(<map>, <key>, 4))", 'gsStartsWith(<text>, "s")'),
    ],
    "loose": ["<int>", "<int>", '"12"', "2.5", "<list>"],
    "text": ["s", '"x"', "u.name", '$"{s}"', '$"{s}{<int>}"', '$"{{{<list>}}} {<unit>}"', '$"{<text>}{"}"}{ <map> }"', '$"{<put_unit>.name}{<int>}"', "(<text> + <unit>)", "tag(s)", "tag(<put_unit>.name)", 'gsReplace(<text>, "s", "x y")', "gsPadLeft(<int>, 3)", "gsPadRight(<text>, 3)", "gsFixed(whole(<int>) / 8.0, 2)", '$"{gsWords(<text>)}"'],
    "list": [
        *("xs", "ns", "PAIR", "[1, 2]", "<put_list>", "<put_list>", "<put_list>", "<unit>.ns", "[<int>, <int>]", "(<list> + <int>)", "(<list> + <list>)", "same(<list>)", "kept(<put_list>)", "inside(<put_unit>)"),
        *("(<int> ? <list> : <list>)", "[a + <int> for (Integer a in <list>)]", "([x.hp for (Unit x in <units>) if (<int>)] + PAIR)", "[bump(x) + x for (Integer x in <list>)]", "([x * y for (Integer x in <list>) if (<int>) for (Integer y in [x, <int>])] + PAIR)", "gsInsert(<list>, 1, <int>)", "gsValues(<map>)", "gsRange(-2, whole(<int>) % 2 + 1)"),
    ],
    "map": ["tally", '{"j": 1, "k": 2}', "<unit>.tally", "(<map> + <map>)", '(<map> + {"n": <int>})'],
    "unit": ["u", "v", "ROSTER[<key>]", "Unit()", "BOSS", "<put_unit>", "<put_unit>", "<put_unit>", "Unit(<text>, <loose>)", "Unit(ns: <list>, hp: <int>,)", "Unit(tally: <map>)", "unit(<unit>)", 'unit({"ns": <list>, "hp": <loose>})', "unit(flat(<unit>))", "(<int> ? <unit> : <unit>)", "<units>[<index>]", "led(<put_team>)", "<team>.lead", "gsGet(<units>, <int>, u)"],
    "units": ["us", "ROWS", "gsValues(ROSTER)", "g.all", "[u, v]", "<team>.all", "[<unit>, <unit>]", "(<units> + <unit>)", "gsReverse(<units>)", 'gsSortBy(<units>, "hp", <index>)', "[x for (Unit x in <units>)]", "[<unit> for (String x in <map>)]", "gsValues(<team>.named)"],
    "team": ["g", "h", "Team()", "<put_team>", "Team(<unit>, <units>)", "Team(rows: [<list>, <list>], lead: <unit>)", "team(flat(g))"],
    "statement": [
        *("<put>++;", "<put>++;", "<put> = <int>;", "<put> += <int>;", "<put_unit>.hp = <loose>;", "<put_unit>.ns[<index>] = <loose>;", '<put_unit>.ns += "5";', "<put_unit>.tally[<text>] = <loose>;"),
        *("<put_list> += <int>;", "<put_list> += <int>;", "<put_list> += <list>;", "<put_list> = <list>;", "<put_list> = <list>;", "<put_unit>.name += <text>;", "<put_unit>.name = <int>;", "s = <text>;", "s += <text>;"),
        *("<put_unit> = <unit>;", "<put_unit> = <unit>;", "<put_team> = <team>;", "us = <units>;", "us += <unit>;", "<put_team>.all += <unit>;", "<put_team>.all = <units>;", "tally += <map>;", "<put_unit>.tally = <map>;"),
        *("rows += [<list>];", "<put_team>.rows += [<list>];", "rows = <team>.rows;", "grid = rows;", "<put_team>.rows = grid;", "mixed = [<unit>, <list>, 0];", "mixed[2] = <team>;", "mixed[2] = <int>;", "g.bag[1] = mixed;", "g.bag[1] = 0;", 'bag["flat"] = flat(<unit>);', 'v = {"hp": <loose>};'),
        *("seen += [<list>];", "seen += <unit>;", "seen += <team>;", "seen += [us, rows, mixed, bag, teams];", "a = <int>;", "a = <int>;", "i = 1 - i;"),
        *("swap(<put_unit>, <put_unit>);", "trade(<put_list>, <put_list>);", "trade(xs, <put_unit>.ns);", "give(<put_unit>, <list>);", "give(u, u.ns);", "rally(<put_team>);", "rally(g);", "enlist(<put_team>, <unit>);", "note(seen, <put_team>);", "raise(<put_team>.all);", "raise(us);"),
        *("for (ref Integer # in <put_list>) { # += <int>; <turn> bump(#); }", "for (ref Unit # in <put_team>.all) { #.ns += <int>; <turn> hurt(#); seen += #; #.ns[0]++; }", "for (ref Unit # in us) { v = #; #.hp--; <turn> # = <unit>; }"),
        *("for (ref Unit # in <put_team>.named) { #.ns[1] = <int>; <turn> }", "for (ref List<Integer> # in rows) { # += 1; for (ref Integer #x in #) { #x++; <turn> } }", "for (ref List # in grid) { push(#, 1); <turn> }", "for (ref Integer # in tally) { <turn> # = <loose>; }"),
        *('List<Unit> # = gsTable("units.csv"); #[<index>].ns[0]++; us = #;', "<put_team>.named = ROSTER;"),
        *("for (Unit # in <units>) { #.ns[0]++; <turn> seen += #; }", "for (Integer # in <put_list>) { <turn> b += #; }", "for (Integer # = 0; # < 2; #++) { <turn> <block> }", "if (<int>) { <block> } else { <block> }"),
    ],
    "block": ["u.ns[0]++;", "g.lead.ns += 1;", *["<statement>", "<statement> <statement>"] * 2],
}  # fmt: skip
RECORD_START = """
const List<Integer> PAIR = [3, 4]; const Unit BOSS = Unit("boss", 9);
const Map<Unit> ROSTER = gsTable("units.csv"); const List<Unit> ROWS = gsTable("units.csv");
record Unit { String name = ""; Integer hp = 5; List<Integer> ns = PAIR; Map<Integer> tally = {"k": 1, "j": 2}; }
record Team {
  Unit lead = BOSS; List<Unit> all = [Unit(), BOSS]; Map<Unit> named = {"k": {}, "j": BOSS};
  List<List<Integer>> rows = [PAIR, [5, 6]]; List bag = [BOSS, 0];
}
Unit unit(Unit x) { return x; }
Team team(Team x) { return x; }
Map flat(Map x) { return x; }
Integer last(List x) { return x[gsLength(x) - 1]; }
Integer bump(ref Integer n, Integer by = 1) { n += by; return n; }
String tag(ref String x) { x += "!"; return x; }
Integer push(ref List x, Integer n) { x += n; x[0]++; return x; }
List kept(ref List<Integer> x) { x[1]++; return x; }
Integer hurt(ref Unit x, Integer by = 2) { x.hp -= by; x.ns[0] += by; push(x.ns, by); return x.hp; }
Integer maul(Unit x) { hurt(x); x.tally["k"]++; return x.ns[0]; }
List inside(ref Unit x) { x.ns += 1; return x.ns; }
Unit led(ref Team x) { x.lead.ns[1]++; return x.lead; }
void swap(ref Unit x, ref Unit y) { x.ns[0]++; Unit was = x; x = y; y = was; y.ns[1]++; }
void trade(ref List x, ref List y) { x += 1; y = x; x[0]++; }
void give(ref Unit x, List ns) { x.ns += 8; x.ns[0] = ns[0] + gsLength(ns); x.ns += ns[0]; }
void raise(ref List<Unit> all) { for (ref Unit x in all) { x.ns[0]++; if (x.hp < 4) return; } }
void rally(ref Team x) { raise(x.all); hurt(x.lead); x.named["k"] = x.lead; x.lead.ns += 2; }
void enlist(ref Team x, Unit new) { x.all += new; x.all[0].ns[0]++; x.lead = new; x.lead.hp++; }
void note(ref List log, ref Team x) { x.rows[0][0]++; log += [x.rows]; }
Integer roll(Unit x) { return x.ns[1d3 % 2] + last(x.ns); }
Integer lowest(Unit x) { return gsOutcomes(gsOdds(roll(x)))[0]; }
Integer weakest(Team x) { return gsOutcomes(gsOdds(roll(x.lead) + roll(x.all[0])))[0]; }
List<Integer> ns = xs; List<List<Integer>> rows = grid; Map<Integer> tally = BOSS.tally; m["j"] = ns;
Unit u = Unit("u", ns: ns); Unit v = u; List<Unit> us = [u, BOSS]; Team g = Team(u, us); Team h = g;
List<Team> teams = [g, Team()]; List mixed = [u, xs, 0]; Map bag = {"u": u}; List seen = [];
"""
# These aim at local refs and removal in place. Most add an item first, so that no List runs out.
TAKING_FORMS = RECORD_FORMS | {
    "int": [*RECORD_FORMS["int"][:12], "bump(<put>)", "hurt(<put_unit>)", "(<int> ? <int> : <int>)", "(<int> && <int>)", "whole(gsTake(<put_list>))", "whole(gsTake(ns, <index>))", "whole(gsOutcomes(gsOdds(gsTake(<put_list>, 1d3 % 2)))[0])"],
    "put_units": ["us", "g.all", "<put_team>.all"],
    "statement": [
        *("<put>++;", "<put_unit>.ns[0]++;", "<put_unit> = <unit>;", "<put_list> += <int>;", "seen += <team>;", "seen += [us, rows, ns];", "i = 1 - i;", "if (<int>) { <block> } else { <block> }"),
        *("ns += <list>; <put_list> += whole(gsTake(ns));", "u.ns += <list>; <put> += gsTake(u.ns, <index>);", "xs += 1; seen += [xs, gsTake(xs), xs];", "ns += 2; ns = gsRemove(ns, <index>);", "g.lead.ns += 3; g.lead.ns = gsRemove(g.lead.ns, <index>);"),
        *("us += <unit>; us[0].ns[0]++; v = gsTake(us); us += v; us[2 - 1].ns[0]++; us[gsLength(us) - 1].ns[1]++;", "g.all += <unit>; g.all[1].ns[0]++; u = gsTake(g.all, 1); g.lead = u; g.lead.ns[0]++;", "g.all += <unit>; <put_units> += gsTake(g.all, <index>);"),
        *("rows += [<list>]; rows[0][0]++; ns = rows[0]; rows = gsRemove(rows, <index>); rows[0][0]++;", "mixed += [[[<list>]]]; seen += [gsTake(mixed, 3)];", "g.bag += <team>; gsTake(g.bag, 2);", 'tally["t"] = <int>; tally[<key>] += gsTake(tally, "t");', 'g.named["t"] = <unit>; g.named["t"].ns[0]++; <put_unit> = gsTake(g.named, "t");'),
        *("ref Unit # = <put_unit>; #.hp += <int>; <block> #.ns[0]++; seen += #;", "ref Integer # = <put>; <block> # += <int>; bump(#);", "ref Team # = <put_team>; ref Unit #x = #.all[<index>]; <block> #x = <unit>; rally(#); hurt(#x);"),
        *("ref List # = <put_list>; # += <int>; <block> a = gsTake(#, <index>);", "ref List<Unit> # = <put_units>; # += <unit>; #[0].hp++; <put_unit> = gsTake(#); for (ref Unit #x in #) { #x.hp++; <turn> }", "for (Integer # = 0; # < 2; #++) { ref Unit #x = us[#]; <turn> #x.ns += #; }"),
    ],
}  # fmt: skip
# These aim at who owns what: items lent to a function, loops over a container, and typed results.
LENDING_FORMS = RECORD_FORMS | {
    "int": [*RECORD_FORMS["int"][:12], "hurt(<put_unit>)", "push(<put_list>, <int>)", "gsLength(tag(<put_unit>.name))", "gsContains(<put_words>, <put_unit>.name)", "alike(us, <text>)"],
    "put_words": ["words", "notes[<index>]", "pad.words", "pads[<index>].words"],
    "put_pad": ["pad", "pads[<index>]"],
    "words": ["words", "<put_words>", "called(<units>)", "[x.name for (Unit x in <units>) if (x.hp > <int>)]", "[s + x for (String x in <put_words>)]", "(<put_words> + <text> + <words>)", "listed(<put_pad>)"],
    "statement": [
        *("<put>++;", "<put_unit>.ns[0]++;", "<put_unit> = <unit>;", "<put_list> += <int>;", "<put_list> += <list>;", "seen += <team>;", "seen += [us, rows, ns, pads, notes];", "i = 1 - i;", "if (<int>) { <block> } else { <block> }"),
        *("hurt(us[0]); hurt(us[0]); <block> hurt(us[0]);", "rally(teams[i]); rally(teams[i]); <block>", "hurt(g.all[i]); seen += [inside(g.all[i])]; hurt(g.all[i]);", "rally(teams[0]); v = led(teams[0]); rally(teams[0]);", "hurt(us[i]); give(us[i], us[i].ns); swap(us[0], us[1]); hurt(us[0]);"),
        *("note(seen, <put_team>); note(seen, <put_team>);", "enlist(<put_team>, <unit>); enlist(<put_team>, <put_unit>);", "push(rows[0], 1); seen += [kept(rows[0])]; push(rows[0], 2);", "nest(g.bag); nest(g.bag); <block> flatten(g.bag);", "nest(teams[i].bag); nest(teams[i].bag); flatten(teams[i].bag);", "swap(us[i], <put_team>.lead); swap(us[i], <put_team>.lead); hurt(us[i]);"),
        *("<put_words> += <text>;", "<put_words> += <words>;", "<put_words> = <words> + s + t;", "<put_words>[<index>] = <text>;", "<put_words> += s; t = gsTake(<put_words>);", "jot(<put_pad>, <text>); jot(<put_pad>, s);", "<put_pad>.mark = Mark(<text>, <int>);", "seen += [<words>];", "seen += [Mark(<text>, x) for (Integer x in <list>)];"),
        *("xs += 1; for (List # in [xs, ys]) { ys = #; } xs[0]++;", "rows[0][0]++; for (List<Integer> # in rows) { ns = #; <turn> } rows[0][0]++; rows[1][0]++;", "us[0].hp++; ns = [x.hp for (Unit x in us)] + PAIR; us[0].hp++;", "us[0].ns[0]++; rows = [x.ns for (Unit x in us)]; us[0].ns[0]++;", "g.named[<key>].hp++; us = [x for (Unit x in gsValues(g.named))]; g.named[<key>].hp++;"),
    ],
}  # fmt: skip
LENDING_START = """
record Mark { String text = "m"; Integer n = 0; }
record Pad { List<String> words = ["a", "bc"]; Mark mark = {}; }
List<String> called(List<Unit> all) { return [x.name for (Unit x in all)]; }
List<String> listed(Pad x) { return x.words; }
Integer alike(List<Unit> all, String name) { return gsLength([1 for (Unit x in all) if (x.name == name)]); }
void jot(ref Pad x, String word) { x.words += word; x.mark.text += word; }
void nest(ref List x) { x[1] = [[x[1]]]; }
void flatten(ref List x) { x[1] = 0; }
List<String> words = ["w", "xy"]; List<List<String>> notes = [words, words];
Pad pad = Pad(words); List<Pad> pads = [pad, Pad()];
"""
# Each is forms, a start, the variables to compare, and the most statements.
LANGUAGES = {
    "plain": (FORMS, START, "a, b, i, f, s, t, xs, ys, grid, m", 6),
    "records": (
        RECORD_FORMS,
        START + RECORD_START,
        "a, b, s, xs, grid, m, ns, rows, tally, u, v, us, g, h, teams, mixed, bag, seen, BOSS, ROSTER, ROWS, Team()",
        12,
    ),
}
LANGUAGES["taking"] = (TAKING_FORMS, *LANGUAGES["records"][1:3], 6)
LANGUAGES["lending"] = (
    LENDING_FORMS,
    START + RECORD_START + LENDING_START,
    LANGUAGES["records"][2] + ", t, ys, words, notes, pad, pads",
    10,
)
# What a random program may do and the checker refuses. Such a statement is left out.
REFUSED = re.compile("overlap|while a ref loop|while the ref|while this statement")


def grown(forms, name, chance, depth, counters):
    form = chance.choice([x for x in forms[name] if depth > 0 or not re.search(r"<[a-z_]+>", x)])
    if "#" in form:
        counters.append(f"n{len(counters)}")
        form = form.replace("#", counters[-1])
    if "(i = 0" in form:
        # An inner loop on i would reset it.
        depth = min(depth, 2)
    return re.sub(
        r"<([a-z_]+)>", lambda found: grown(forms, found[1], chance, depth - 1, counters), form
    )


def measured(value):
    """The size and depth, counted afresh. Each container must have the same on record."""
    if not isinstance(value, Container):
        return size_of(value), 0
    is_map = type(value) is Map
    parts = [measured(each) for each in (value.items.values() if is_map else value.items)]
    names = sum(map(len, value.items)) if is_map else type(value) is Record and value.layout.size
    size = names + sum(1 + size for size, _ in parts)
    assert (value.size, value.depth) == (size, 1 + max((depth for _, depth in parts), default=0))
    return value.size, value.depth


def run_and_measure(*arguments, run=Compiled.run):
    result = run(*arguments)
    measured(result[0])
    return result


def random_table(chance):
    def row(key):
        hp, ns = chance.choice(["", "0", "-3", "12"]), chance.choice(["", '"1,2"', '"7,-8,9"'])
        return f"{key},{hp},ignored,{ns}\n"

    keys = chance.sample(["k", "j", "n"], 3)
    return "name,hp,notes,ns\n" + "".join(map(row, keys))


def played(lines, rolls, tables):
    while True:
        try:
            with patch.object(Compiled, "run", run_and_measure):
                runtime = Runtime(World(), loader=tables.get)
                return runtime.start(Source("\n".join(lines)), WORLD, rolls=rolls)
        except ScriptError as error:
            for problem in error.problems:
                if problem.kind != "warning":
                    assert REFUSED.search(problem.message), f"{lines[problem.line - 1]}\n{problem}"
                    lines[problem.line - 1] = ""


def compare_a_program(language, chance):
    forms, start, result, most = LANGUAGES[language]
    counters = []
    body = [grown(forms, "statement", chance, chance.randint(1, 5), counters) for _ in range(most)]
    lines = [*start.split("\n"), *body, f"return [{result}];"]
    rolls = [chance.randint(1, 3) for _ in range(2000)]
    tables = {"units.csv": random_table(chance)}
    run = played(lines, rolls, tables)
    if run.error and run.error.kind == "limit":
        return
    try:
        evaluator = Evaluator("\n".join(lines), rolls, tables)
        expected = text(evaluator.result(evaluator.body))
    except Failure:
        expected = None
    assert (None if run.error else as_text(run.value)) == expected, (lines[-most - 1 :], run.error)


@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=int(os.environ.get("GSR_EXAMPLES", 80)))
@given(st.randoms(use_true_random=True))
def test_compiled_code_equals_the_reference(language, chance):
    compare_a_program(language, chance)
