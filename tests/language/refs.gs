Integer bump(ref Integer n, Integer by = 1) { n += by; return n; }
Integer a = 1; return [a + bump(a, by: 10) + a, a]; // => List 2[23,11]

void add(ref List xs, List before) { xs += before; xs[0] = 9; xs += before; }
List xs = [1]; xs += 2; List kept = xs; xs[1] = 3; add(xs, xs); return [xs, kept]; // => List 2[6[9,3,1,3,1,3],2[1,2]]

List grow(ref List xs) { xs += 1; return xs; }
List xs = []; List seen = grow(xs); xs += 2; return [seen, xs]; // => List 2[1[1],2[1,2]]

Integer next(ref Integer i) { i++; return i; } void set(ref Integer x, Integer to) { x = to; }
List<Integer> xs = [0, 0, 0]; Integer i = 0; set(xs[i], next(i) + 4); return [xs, i]; // => List 2[3[5,0,0],1]

void spoil(ref List xs) { xs += "7"; } List<Integer> xs = []; spoil(xs); return xs[0] + 1; // => Integer 8

void up(ref Integer n) { n++; } List xs = ["1"]; up(xs[0]); // error runtime: must be an Integer, not a String

void up(ref Integer n) { n++; } Float f = 1; up(f); // error type: A ref is not converted

void f(ref List a, ref Integer b) {} List xs = [1]; f(xs, xs[0]); // error type: overlap

record P { Integer x; Integer y; } void f(ref Integer a, ref Integer b) { a = 5; b = 6; }
List<P> ps = [P(0, 0)]; f(ps[1d1 - 1].x, ps[0].y); return ps; // => List 1[P(x:5,y:6)]

void f(ref Integer a = 1) {} // error type: cannot have a default

void f(ref Integer a) { a++; } Integer n = 0; f(ref n); // error syntax: leave it out of the call

Integer f(Integer a, Integer b = 2) { return a; } return f(b: 1, 2); // error type: cannot follow a named one

Integer f(Integer bonus = 2) { return bonus; } return f(bonsu: 1); // error type: Did you mean bonus?

return gsAbs(x: 1); // error type: takes no named arguments

Map<Integer> m = {"a": 1, "b": 2}; for (ref Integer n in m) { n *= 10; m["b"]++; } return m; // => Map {a:10,b:31}

List<List<Integer>> grid = [[1, 2], [3]]; List before = grid;
for (ref List<Integer> row in grid) for (ref Integer x in row) { if (x == 2) continue; x = -x; }
return [grid, before]; // => List 2[2[2[-1,2],1[-3]],2[2[1,2],1[3]]]

List xs = [1, 2]; for (ref Integer x in xs) xs = []; // error type: cannot be replaced

void f(ref List l) {} List xs = [1]; for (ref Integer x in xs) f(xs); // error type: cannot be replaced

List xs = [1, "a"]; for (ref Integer x in xs) {} // error runtime: must be an Integer

for (ref Integer x in [1]) x++; // error type: goes over a variable

List<Integer> xs = [1, 5]; for (ref Integer x in xs) x = gsMean(gsOdds(x + 2d2)); return xs; // => List 2[4,8]

Integer x = 7; return [[[x * y for (Integer y in [1, 2])] for (Integer x in [1, 2, 3]) if (x != 2)], x]; // => List 2[2[2[1,2],2[3,6]],7]

const List<Integer> SQUARES = [n * n for (Integer n in [1, 2, 3])]; return SQUARES; // => List 3[1,4,9]

List xs = [n for (Integer n in [1])]; return n; // error type: Nothing here is named n

List xs = [1]; return $"{{{xs + 2}}} {$"{xs[0]}{"}"}"}{ {"a": 1} }\t" + $"" + "{xs}"; // => String {1, 2} 1}{a:1}	{xs}

return $"a{}"; // error syntax: This hole is empty

return $"a}"; // error syntax: write }}

return $"a{1"; // error syntax: never closed

return $"a{1.5:2}"; // error syntax: gsFixed

record G { List<Integer> log = []; } void note(ref G g, Integer n) { g.log += n; }
G g = G(); for (Integer i = 0; i < 30000; i++) note(g, i); return gsLength(g.log); // => Integer 30000

record G { List<Integer> xs = []; } Integer least(G g) { return gsOutcomes(gsOdds(gsPick(g.xs)))[0]; }
G g = G(); g.xs += 5; g.xs += 6; Integer was = least(g); g.xs += 1; return least(g); // => Integer 1

List<List> teams = [[1], [2]]; Integer t = 1;
for (ref Integer x in teams[t]) { teams[t - 1] = [x]; teams[t] = []; } // error runtime: cannot be replaced

record G { List<Integer> hp = [1, 2]; List log = []; } void note(ref G g, Integer n) { g.log += n; g.hp[1]++; }
G g = G(); for (ref Integer x in g.hp) { note(g, x); x *= 10; } return g; // => G G(hp:2[10,40],log:2[1,3])

record G { List hp = [1]; } G g = G(); for (ref Integer x in g.hp) g = G(); // error type: cannot be replaced

List xs = [1]; for (ref Integer x in xs) x = 2; return x; // error type: Nothing here is named x

List xs = [1, 2]; Integer i = 0; ref Integer x = xs[i]; i = 1; x += 4; xs[0]++; return [x, xs]; // => List 2[6,2[6,2]]

record P { Integer cash = 0; } List<P> ps = [P(), P()]; List<P> before = ps;
for (Integer i = 0; i < 2; i++) { ref P me = ps[i]; ref Integer cash = me.cash; cash = i + 1; }
return [ps, before]; // => List 2[2[P(cash:1),P(cash:2)],2[P(cash:0),P(cash:0)]]

List xs = [1, 2]; ref Integer x = xs[0]; if (x == 1) xs = gsRemove(xs, 0); return xs; // => List 1[2]

List xs = [1, 2]; ref Integer x = xs[0]; xs = [3]; return x; // error type: while the ref x points into it

List xs = [1, 2]; ref Integer x = xs[0]; while (x < 5) { x++; gsTake(xs); } // error type: while the ref x

List<List<Integer>> g = [[1]]; ref Integer x = g[0][0]; g[1d1 - 1] = [2]; x++; // error runtime: while the ref x

List xs = [1]; ref Integer x = xs[1]; // error runtime: There is no item 1

List xs = [1]; { ref Integer x = xs[0]; x = 2; } return x; // error type: Nothing here is named x

Integer x = 7; List xs = [1]; { ref Integer x = xs[0]; x = 2; } return [x, xs]; // => List 2[7,1[2]]

List xs = [1]; ref Integer x = xs[0]; Integer x = 2; // error type: x is already a ref

ref Integer x = 1 + 1; x++; // error type: A ref stands for a variable

const List XS = [1]; ref Integer x = XS[0]; // error type: is a constant

Float f = 1; ref Integer x = f; // error type: A ref is not converted

List xs = [1]; ref x = xs[0]; // error syntax: A ref needs a type

ref Integer x; // error syntax: A ref needs a type

List xs = [1]; Integer x = ref xs[0]; // error syntax: ref belongs before a declaration

List xs = [1, 2, 3, 4]; return [xs, gsTake(xs) * 10 + gsTake(xs, 1), xs]; // => List 3[4[1,2,3,4],13,2[2,4]]

List xs = [1, 2]; Integer n = 0 && gsTake(xs); n = n ? gsTake(xs) : 5; return xs; // => List 2[1,2]

Map<Integer> m = {"a": 1, "b": 2}; m["a"] += gsTake(m, "b"); return m; // => Map {a:3}

record G { List<Integer> deck; } G g = G([1, 2, 3]); G kept = g; ref List<Integer> deck = g.deck;
return [[gsTake(deck) for (Integer i in [0, 0])], g, kept]; // => List 3[2[1,2],G(deck:1[3]),G(deck:3[1,2,3])]

Map m = {4: 8, 5: 1}; List box = [m]; return [gsTake(m, 3 + 1), gsTake(box[0], 5), m, box]; // => List 4[8,1,{5:1},1[{4:8}]]

Map<List> m = {4: [1, 2]}; Integer k = 4; ref List l = m[k]; k = 5; l += 3; return [gsTake(m[k - 1]), l]; // => List 2[1,2[2,3]]

Map<List> m = {4: [1, 2]}; m[3 + 1d1] += gsTake(m["4"]); // error runtime: while this statement updates it

List xs = []; gsTake(xs); // error runtime: There is no item 0

return gsTake([1]); // error type: gsTake removes from a variable

String s = "a"; gsTake(s); // error type: must be a List or a Map

Map m = {"a": 1}; gsTake(m); // error type: needs a key

List xs = [1]; gsTake(xs, "a"); // error type: A List's index

List xs = [1, 2]; xs += gsTake(xs); // error type: while this statement updates it

List xs = [1, 2]; for (ref Integer x in xs) gsTake(xs); // error type: cannot be replaced

return [x for x in [1]]; // error syntax: needs its round brackets

return [x for (Integer x in [1]) if x > 0]; // error syntax: needs its round brackets

return [x for (ref Integer x in xs)]; // error syntax: cannot be a ref

return [[x] for (List row in [[1, 2], [3], [4, 5]]) if (row != [3]) for (Integer x in row) if (x > 1)]; // => List 3[1[2],1[4],1[5]]

record F { Integer hp; } Map<F> all = {}; for (F f in all) {} // error type: gsValues(map)

Map m = {k: 1 for (String k in [])}; // error syntax: makes only a List

for (Integer x : [1]) {} // error syntax: says in

return f"{1}"; // error syntax: opens with $"

record F { List xs; } void maybe(ref List xs, Integer grows) { if (grows) xs += 1; }
F f = F([]); F kept = f; maybe(f.xs, 0); maybe(f.xs, 1); F later = f; maybe(f.xs, 0); f.xs += 2; return [kept, later, f]; // => List 3[F(xs:0[]),F(xs:1[1]),F(xs:2[1,2])]
