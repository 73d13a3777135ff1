"""Ways to ask one solver alone, and random programs that are meant for the network."""

import random
import re
from unittest.mock import patch

from gsruntime import Limits, Runtime, Source, World
from gsruntime.odds.schedule import ByNetwork, ByStates, Schedule


def _solved(solver, text, steps, options):
    def solve(self, call):
        return solver(self, call).solve(None)

    with patch.object(Schedule, "solve", solve):
        runtime = Runtime(World(), limits=Limits(analysis_steps=steps))
        return runtime.odds(Source(text), **options)


def by_network(text, steps=3_000_000, **options):
    """Raises an exception if the network declines."""
    return _solved(ByNetwork, text, steps, options)


def by_states(text, steps=3_000_000, **options):
    return _solved(ByStates, text, steps, options)


def chances(distribution):
    return {each.text: each.chance for each in distribution.outcomes}


HELPERS = {
    "Card": 'record Card { Integer rank = 1; String suit = "s"; }',
    "roll": "List roll(Integer n) { List l = []; while (gsLength(l) < n % 4) l += 1d3; return l; }",
    "above": """Integer above(List l, Integer k) {
      Integer n = 0; for (Integer z in l) if (z >= k) n++; return n; }""",
    "first": """Integer first(List l, Integer k) {
      for (Integer i = 0; i < gsLength(l); i++) { if (l[i] == k) return i; } return -1; }""",
    "top": """Integer top(List l) {
      Integer best = 0; for (Integer z in l) { if (z > best) best = z; } return best; }""",
    "take": """Integer take(ref List l) {
      if (gsLength(l) == 0) return 0; Integer z = l[0]; l = gsRemove(l, 0); return z; }""",
    "draw": """Integer draw(ref List l) {
      if (gsLength(l) == 0) return 0; Integer at = gsRand(0, gsLength(l) - 1);
      Integer z = l[at]; l = gsRemove(l, at); return z; }""",
    "picked": """Integer picked(ref List l) {
      if (gsLength(l) == 0) return 0;
      Integer z = gsPick(l); l = gsRemove(l, gsListFind(l, z)); return z; }""",
    "highest": """Integer highest(ref List l) {
      if (gsLength(l) == 0) return 0;
      Integer z = gsMax(l); l = gsRemove(l, gsListFind(l, z)); return z; }""",
    "bump": "Integer bump(ref Integer k, Integer by) { if (by > 2) return 0; k += by; return k; }",
    "twice": "Integer twice(Integer k) { if (k > 2) return k; return k + 1d2; }",
    "down": "Integer down(Integer k) { return k <= 0 || gsChance(1, 2) ? k : 1 + down(k % 3 - 1); }",
    "again": "Integer again() { Integer z = 1d3; while (z == 1) z = 1d3; return z; }",
    "luck": 'Integer luck() { Integer z = gsGetKV(CALLER, "k", 1); return z + 1d2; }',
    "ordered": """List ordered(List l) {
      for (Integer i = 0; i < gsLength(l); i++) for (Integer j = 1; j < gsLength(l) - i; j++) {
        if (l[j - 1] > l[j]) { Integer z = l[j]; l[j] = l[j - 1]; l[j - 1] = z; } }
      return l; }""",
}
VARIABLES = {
    "a": "Integer a = <small>;",
    "b": "Integer b = <small>;",
    "f": "Float f = 0;",
    "xs": "List xs = <pool>;",
    "ys": "List<Integer> ys = <pool>;",
    "deck": "List deck = gsShuffle(<cards>);",
    "pile": "List pile = [1, 2, 2, 3];",
    "next": "Integer next = 0;",
    "hist": "List hist = [0, 0, 0, 0];",
    "m": 'Map m = {"1": 0, "2": 0, "3": 0};',
    "seen": "Map<Integer> seen = {};",
    "c": "Card c = Card();",
    "cs": 'List<Card> cs = gsShuffle([Card(1), Card(2, "h"), Card(2), Card(3, "h")]);',
    "log": 'String log = "";',
}
GRAMMAR = {
    "small": "0 | 1 | 2 | 3 | 1d2 | 1d3 | gsChance(1, 3)",
    "k": "1 | 2 | 3",
    "die": "1d3 | 1d3 | 1d3 | 1d2 | again() | gsPick([1, 1, 3]) | gsRand(1, 3)",
    "pool": """[1d3, 1d3, 1d3] | [1d3, 1d3] | gsPool(3, 3) | roll(3) | roll(1d3) | [] | [1, 2]
        | gsPool(1d3 - 1, 2) | [<die>, <die>, 2] | gsRollDetail("3d3")["dice"]
        | gsRollDetail("3d3kh2")["dice"]""",
    "cards": """[1, 1, 2, 3] | [1, 2, 2, 3, 3] | [1, 2, 3] | [1, 1, 1, 2, 2] | [1d2, 2, 3]
        | roll(1d3) + 3""",
    "name": "xs | xs | xs | ys | deck | deck",
    "list": """<name> | <name> | <name> | <name> | <name> | gsSort(<list>) | gsReverse(<list>)
        | gsSlice(<list>, 0, <k>) | gsSlice(<list>, <int>, <int>) | (<list> + <list>)
        | (<list> + <int>) | gsShuffle(<name>) | (<test> ? <list> : <list>) | ordered(<name>)
        | [z$ for (Integer z$ in <list>) if (z$ != <int>)] | [z$ % 2 for (Integer z$ in <name>)]
        | [z$.rank for (Card z$ in gsSlice(cs, 0, <k>))] | [<int>, <int>] | roll(<int>)
        | gsInsert(<name>, 0, <int>) | gsValues(m) | hist | gsValues(seen) | gsRange(0, <int> % 4)
        | [z$.rank for (Card z$ in gsSortBy(gsSlice(cs, 0, 3), "suit", <k> - 1))]""",
    "int": """a | a | a | b | b | <k> | <k> | <die> | (<int> + <int>) | (<int> - <int>) | (<int> * <k>)
        | (<int> % <k>) | gsSum(<list>) | gsLength(<list>) | gsCount(<list>, <k>)
        | gsCount(<list>, <int>) | gsListFind(<list>, <int>) | gsMax(<list> + 0) | gsMin(<list> + 9)
        | gsMax(<int>, <int>) | gsMin(<int>, <int>) | gsClamp(<int>, 1, 2) | (<test>)
        | (<test> ? <int> : <int>) | above(<list>, <int>) | first(<list>, <int>) | top(<list>)
        | take(deck) | take(xs) | bump(a, <int>) | twice(<int>) | down(2) | gsGet(<list>, <int>, 0)
        | (gsLength(deck) > 1 ? deck[1] : 0) | (gsLength(xs) ? xs[gsLength(xs) - 1] : 0)
        | hist[<k>] | m["2"] | c.rank | cs[<k>].rank | gsGet(seen, "" + <int>, 0) | gsLength(seen)
        | gsPick(<list> + 1) | gsRand(0, gsAbs(<int>) % 3) | luck() | <risky>""",
    "risky": """<name>[<small>] | <name>[<int>] | gsMax(<list>) | (6 / <int>) | gsPick(<list>)
        | m["" + <int>] | gsRand(1, <int> % 3) | gsListFindFrom(<list>, <int>, <k>)""",
    "test": """<int> > <int> | <int> == <int> | <int> >= <k> | <int> != <k> | a < b | gsChance(1, 3)
        | gsContains(<list>, <int>) | (<test> && <test>) | (<test> || <test>) | !(<test>)
        | <list> == <list> | gsSort(<list>) == [1, 2, 3] | cs[<k>].suit == "h" | f > 1
        | (a != 0 && 6 / a > 2) | gsContains(seen, "" + <int>) | cs[0] == c
        | <int> | <int> | gsRand(0, 1)""",
    "simple": """a = <int>; | b = <int>; | a += <int>; | b -= <int>; | a++; | xs += <die>; | ys += <int>;
        | xs = <list>; | ys = <list>; | deck = <list>; | deck = gsShuffle(deck + xs);
        | deck = gsShuffle(deck); | xs += take(deck); | hist[gsAbs(<int>) % 4]++;
        | m["" + <die>] += <int>; | c.rank = <int>; | c = cs[<k>]; | cs[<k>].rank += <int>;
        | f += <int> / 2.0; | f = <int>; | log += <int>; | gsSayAsHUD(CALLER, "x" + <int>);
        | if (gsLength(xs) > 1) xs[1] = <int>; | if (gsLength(deck)) deck[0] = <int>;
        | { Integer z$ = gsListFind(xs, <int>); if (z$ >= 0) xs = gsRemove(xs, z$); }
        | { Integer z$ = <die>; hist[z$] = hist[z$] + hist[z$ - 1] + 1; }
        | { String z$ = "" + <die>; seen[z$] = gsGet(seen, z$, 0) + 1; }
        | if (gsLength(deck)) deck = gsRemove(deck, gsRand(0, gsLength(deck) - 1));
        | if (gsLength(deck)) xs += gsTake(deck);
        | if (gsLength(deck)) a += gsTake(deck, gsRand(0, gsLength(deck) - 1));
        | { ref Integer z$ = hist[<die>]; z$ += <int>; a += z$; }
        | for (ref Integer z$ in ys) { if (z$ < <k>) z$ = <die>; }
        | for (Integer z$ in xs) hist[gsAbs(z$) % 4]++; | cs = gsShuffle(cs); | <rare>""",
    "rare": """gsAddKV(CALLER, "k", <k>); | gsSetKV(CALLER, "k", <int>); | gsAssert(<test>);
        | xs[<int>] = <int>; | xs += f; | deck = gsRemove(deck, <int>); | xs += "s"; | xs += [ys];
        | a *= 3037000500; | { for (Integer z$ = 0; z$ < 63; z$++) a += a; } | a += 1d2500 / 2500;
        | a += gsRoll("1d2!") > 3; | ys = gsInsert(ys, <int>, <int>); | m["" + <int>] = 1;""",
    "statement": """<simple> | <simple> | <simple> | <simple> | if (<test>) { <block> }
        | if (<test>) { <block> } else { <block> } | if (<test>) return <result>;
        | for (Integer z$ in <list>) { b += z$; <turn> }
        | for (Integer z$ in <name>) { if (z$ > a) a = z$; else { <turn> } }
        | for (Integer z$ = 0; z$ < 2; z$++) { <turn> }
        | for (Integer z$ = 0; z$ < <int> && z$ < 3; z$++) { <turn> }
        | for (String z$ in seen) { log += z$; <turn> }
        | { Integer z$ = 0; while (<test>) { z$++; if (z$ > 2) break; <turn> } }""",
    "block": "<statement> | <statement> | <statement> <statement>",
    "jump": "break; | continue; | return <result>;",
    "turn": """<block> | <block> | if (<test>) <jump> <block> | <block> if (<test>) { <simple> <jump> }
        | if (<test>) { if (<test>) <jump> <simple> } else if (<test>) <jump> <simple>""",
    "result": """<int> | <int> | [a, b] | [a, b, <int>] | <list> | [a, b, xs] | [a, deck] | [hist, m]
        | [c, b] | [f, log] | a + ":" + b | [seen, a] | gsSort(xs) | [b, gsSum(ys)]""",
    "anything": "<block> <block> return <result>;",
    # Only what is blind to order looks at these, so that they are dealt by faces.
    "fill": """for (Integer z$ = 0; z$ < 4; z$++) zs += 1d4; | zs = gsPool(4, 4); | zs = roll(3) + roll(2);
        | zs = gsPool(1d4, 3); | if (1d3 > 1) zs = roll(3); else zs = roll(2);
        | zs = roll(3); zs += roll(gsCount(zs, 1)); | zs = [again(), again(), again(), 2];""",
    "deal": """zs = gsSlice(gsShuffle([1, 1, 2, 2, 3, 4]), 0, <k> + 1);
        | zs = gsSlice(gsShuffle([1, 2, 2, 3, 3]), 1, 1d3 + 1);
        | deck = gsShuffle([1, 1, 2, 3, 3]); zs = [take(deck), take(deck)]; b = gsSum(gsSlice(deck, 0, 2));
        | deck = gsShuffle([1, 1, 2, 3, 3]); if (take(deck) > 1) zs = gsSlice(deck, 0, 3);
        | zs = gsSlice(gsShuffle(roll(2) + [1, 2, 3]), 0, 3);""",
    "fold": """gsSum(zs) | gsCount(zs, <k>) | above(zs, <k>) | gsMax(zs + 0) | gsMin(zs + 9) | top(zs)
        | gsSum(gsSlice(gsSort(zs), <k> - 1, 3)) | gsSum(gsSlice(gsReverse(gsSort(zs)), 0, <k>))
        | gsContains(zs, <k>) | gsCount(zs, gsMax(zs + 0)) | gsLength(zs) | gsSort(zs)
        | gsSum([z$ * z$ for (Integer z$ in zs) if (z$ != <k>)]) | gsGet(gsSort(zs), <k>, 0)
        | gsSort([z$ % 3 for (Integer z$ in zs)]) | ordered(zs)""",
    "move": """a += take(deck); | b = take(deck); | xs += take(deck); | deck = gsSlice(deck, 1, 9);
        | { Integer z$ = 1d2; xs += gsSlice(deck, 0, z$); deck = gsSlice(deck, z$, gsLength(deck)); }
        | { b += gsGet(deck, next, 0); next++; } | { a = a * 2 + gsGet(deck, next, 0); next += 1d2; }
        | { deck = gsShuffle(deck + xs); xs = []; } | deck = gsShuffle([1, 2, 3, 3]); | deck += b;
        | b = gsGet(deck, <k> - 1, 0); | b += gsCount(deck, <k>); | { xs = deck; } | a += draw(pile);
        | xs += draw(pile); | pile += b; | b = gsSum(pile) + gsLength(deck); | a += picked(pile);
        | b = highest(xs); | a += highest(ys); | deck = gsReverse(deck);
        | { String z$ = 1d3; if (!gsContains(seen, z$)) seen[z$] = <k> - 1; seen[z$] += <k>; }
        | { String z$ = 1d2; seen[z$] = gsContains(seen, z$) ? seen[z$] + <k> : <k>; }
        | for (String z$ in seen) { if (seen[z$] > b) b = seen[z$]; a += gsLength(z$); }
        | { String z$ = take(deck); if (gsContains(seen, z$)) seen[z$]++; else seen[z$] = 1; }""",
    "when": "1d2 == 1 | gsChance(1, 2) | a > 2 | b == 1 | b > a | take(deck) > 1 | gsContains(xs, 2)",
    "play": """<move> | <move> | if (<when>) <move> | if (<when>) { <play> <play> } else <move>
        | for (Integer z$ = 0; z$ < 2; z$++) { <move> if (<when>) <leave> <play> }""",
    "leave": "break; | continue; | return [a, b];",
    "last": "take(deck) | gsSum(xs) | gsSort(deck) | draw(pile) | gsSort(gsValues(seen)) | deck",
    "dealing": "deck = gsShuffle([1, 1, 2, 2, 3]); <play> <play> <play> return [a, b, <last>];",
    "count": """{ String z$ = 1d3; if (!gsContains(seen, z$)) seen[z$] = <k> - 1; seen[z$] += <k>; }
        | { String z$ = 1d2; seen[z$] = gsContains(seen, z$) ? seen[z$] + <k> : <k>; }
        | { String z$ = 1d3; if (gsContains(seen, z$)) seen[z$]++; else seen[z$] = <k>; }
        | { String z$ = 1d3; seen[z$] = gsGet(seen, z$, <k> - 1) + 1; } | seen["2"] = <k>;
        | if (1d2 == 1) <count> | if (gsLength(seen) > 1) <count> else <count>
        | for (String z$ in seen) { if (seen[z$] > b) b = seen[z$]; a += seen[z$]; }""",
    "tallies": """<count> <count> <count> <count>
        return [a, b, gsSort(gsValues(seen)), gsGet(seen, "1", -1), gsContains(seen, "2")];""",
    "folds": "[<fold>, b] | [<fold>, <fold>] | [<fold>, <fold>, <fold>]",
    "pools": "List zs = []; <fill> return <folds>;",
    "hands": "List zs = []; <deal> return <folds>;",
}


def program(kind, seed, grammar=GRAMMAR, declarations=(VARIABLES, HELPERS)):
    """`<rule>` in the grammar is any of that rule's choices, and `$` makes a name unique."""
    choices = {name: re.split(r"\s+\|\s+", text.strip()) for name, text in grammar.items()}
    chance, numbers = random.Random(f"{kind} {seed}"), iter(range(10**6))

    def expanded(text, depth):
        def chosen(found):
            options = chance.choices(choices[found[1]], k=1 + max(0, depth - 2) * 2)
            return expanded(min(options, key=lambda each: each.count("<")), depth + 1)

        return re.sub(r"<([a-z]+)>", chosen, text.replace("$", str(next(numbers))))

    text = expanded(f"<{kind}>", 0)
    for parts in declarations:
        used = [each for name, each in parts.items() if re.search(rf"\b{name}\b", text)]
        text = "\n".join([*(expanded(each, 0) for each in used), text])
    return text
