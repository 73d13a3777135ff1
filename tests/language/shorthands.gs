Map m = {4: 8, "5": 1}; m[5]++; m[-1] = 3; return m; // => Map {4:8,5:2,-1:3}

Map<Integer> counts = {}; for (Integer roll in [2, 2, 6]) counts[roll] = gsGet(counts, roll, 0) + 1; return counts; // => Map {2:2,6:1}

Map m = {4: 8}; return [gsContains(m, 4), gsContains(m, 5), m["4"], gsRemove(m, 4)]; // => List 4[1,0,8,{}]

List all = [{4: [1]}, 4]; all[0][all[1]][0] += 2; all[0][7] = 0; return [all[0], gsContains(all[0], 4), gsRemove(all[0], 4)]; // => List 3[{4:1[3],7:0},1,{7:0}]

List keys = [1.5]; Map m = {}; m[keys[0]] = 1; // error runtime: A Map's key must be a String or an Integer

Map m = {4: 8}; return m[5]; // error runtime: The Map has no key "5"

void f(ref Integer a, ref Integer b) { a++; b++; } Map<Integer> m = {4: 0}; f(m[4], m["4"]); // error type: overlap

Integer tally() { Map<Integer> c = {1: 0, 2: 0}; for (Integer i = 0; i < 4; i++) c[1d2]++; return c[2]; } return gsMean(gsOdds(tally())); // => Float 2.0

Integer untyped() { List c = [{1: 0, 2: 0}]; List dice = [1d2, 1d2]; for (Integer d in dice) c[0][d]++; return c[0][2]; } return gsMean(gsOdds(untyped())); // => Float 1.0

return [gsLast([1, 2, 3]), gsSlice([1, 2, 3], 1), gsSlice("abc", 2), gsSlice([1], 5)]; // => List 4[3,2[2,3],c,0[]]

List none = []; return gsLast(none); // error runtime: in a List of 0 items

List<List<Integer>> grid = gsRepeat(gsRepeat(0, 2), 2); grid[0][1] = 5; return [grid, gsRepeat("a", -1)]; // => List 2[2[2[0,5],2[0,0]],0[]]

return gsRepeat("abc", 300000); // error limit: value_size

List some = [0, 2]; return [gsAny(some), gsAll(some), gsAny([0]), gsAll([3, 1]), gsAny([]), gsAll([])]; // => List 6[1,0,0,1,0,1]

List<String> texts = ["a"]; return gsAny(texts); // error type: Each item must be an Integer

List mixed = [1, 0.5]; return gsAll(mixed); // error runtime: Each item given to gsAll must be an Integer

return gsMean(gsOdds(gsAny([1d2 == 1 for (Integer i in gsRange(0, 30))]) - 1)) * 1073741824; // => Float -1.0

return gsMean(gsOdds(gsLast(gsShuffle(gsRange(0, 52))))); // => Float 25.5

return [gsChance(0.0), gsChance(1), gsChance(1.0)]; // => List 3[0,1,1]

return gsChance(15); // error runtime: 15 is not a chance from 0 to 1

return gsChance(0.5, 2); // error type: two Integers, or one chance
