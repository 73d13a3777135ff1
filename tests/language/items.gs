Map m = {"a": 1}; List xs = [5];
return [gsGet(m, "a", 0), gsGet(m, "b", "no"), gsGet(xs, 0, 9), gsGet(xs, -1, 9), gsGet(xs, 1, [])];
// => List 5[1,no,5,9,0[]]

List all = [{"a": 1}, [7], "a", 0];
return [gsGet(all[0], "a", 0), gsGet(all[0], all[2], 0), gsGet(all[1], all[3], 0)]; // => List 3[1,1,7]

return gsGet([1], "a", 0); // error type: an Integer for a List

List all = [{"a": 1}]; return gsGet(all[0], 0, 7); // => Integer 7

// The fallback is not converted, so the result has a type only if the two agree.
Map<Integer> m = {"a": 1}; return [gsGet(m, "b", 0.5), gsGet(m, "a", 0.5) / 2]; // => List 2[0.5,0]

record F { Integer hp = 1; } Map<F> m = {}; return gsGet(m, "a", F()).hq; // error type: F has no field hq

// What it gives is a value, which later changes do not reach.
Map m = {"a": [1]}; m["a"][0] = 2; List kept = gsGet(m, "a", []); m["a"][0] = 3; kept += 4;
return [kept, m]; // => List 2[2[2,4],{a:1[3]}]

return [gsValues({"x": 2, "a": [1]}), gsRange(2, 5), gsRange(3, 3), gsRange(1, -9)];
// => List 4[2[2,1[1]],3[2,3,4],0[],0[]]

record F { Integer hp = 1; } Map<F> m = {}; return gsValues(m)[0].hq; // error type: F has no field hq

return gsRange(-9223372036854775807, 9223372036854775807); // error limit: value_size

record F { String name; Integer hp; } List<F> p = [F("A", 2), F("B", 9), F("C", 2)];
return [[f.name for (F f in gsSortBy(p, "hp"))], [f.name for (F f in gsSortBy(p, "hp", true))],
        gsSortBy(p, "name", true)[0].name]; // => List 3[3[A,C,B],3[B,A,C],C]

return [gsSortBy([{"n": 2}, {"n": 1.5}], "n"), gsSortBy([], "n")]; // => List 2[2[{n:1.5},{n:2}],0[]]

record F { Integer hp; } List<F> p = []; return gsSortBy(p, "HP"); // error type: Did you mean hp?

return gsSortBy([{"n": 1}, {"m": 1}], "n"); // error runtime: no key "n"

return gsSortBy([{"n": 1}, {"n": "1"}], "n"); // error runtime: only numbers or only Strings

return gsSortBy([1], "n"); // error runtime: must be a record or a Map

List xs = [1, 3]; return [gsInsert(xs, 1, 2), gsInsert(xs, 2, [4]), xs]; // => List 3[3[1,2,3],3[1,3,1[4]],2[1,3]]

List<Integer> xs = [1]; xs = gsInsert(xs, 0, "07"); return xs; // => List 2[7,1]

return gsInsert([1], 2, 0); // error runtime: no place 2 in a List of 1 item

Integer n = 12;
return [gsClamp(n, 0, 10), gsClamp(-n, 0, 10), gsClamp(n, 0, 20), gsClamp(n, 0, 0.5), gsClamp(0.5, 1, 2)];
// => List 5[10,0,12,0.5,1.0]

Integer n = 1; return gsClamp(n, 5, n); // error runtime: no number from 5 up to 1

return gsPickWeighted({"never": 0, "always": 9000000000000, "nor": 0}); // => String always

Odds o = gsOdds(gsPickWeighted({"a": 1, "b": 0, "c": 3}));
return [gsOutcomes(o), gsFraction(o, "c")]; // => List 2[2[a,c],3/4]

return gsFraction(gsOdds(gsPickWeighted({"a": 1, "b": 1000000000038})), "a"); // => String 1/1000000000039

// Counting with gsGet does not copy the Map on each turn.
Map m = {}; for (Integer i = 0; i < 20000; i++) m["" + i] = gsGet(m, "" + i, 0) + 1;
return gsLength(m); // => Integer 20000

Map m = {"a": [[1]]}; m["a"][0][0] = 2; List kept = gsGet(m, "a", []); m["a"][0][0] = 3;
List own = [1]; own += 2; List other = gsGet(m, "b", own); own += 3;
return [kept, other]; // => List 2[1[1[2]],2[1,2]]

return gsPickWeighted({"a": 0}); // error runtime: no weight is above 0

return gsPickWeighted({"a": -1, "b": 2}); // error runtime: below 0

return gsPickWeighted({"a": 0.5}); // error runtime: The weight of "a" must be an Integer

return gsPickWeighted({"a": 9223372036854775807, "b": 1}); // error runtime: too large

// A variable may have the name of a builtin.
Integer gsRange = 2; return gsRange; // => Integer 2
