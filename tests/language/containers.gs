List a = [1, 2]; a[0] = 5; List b = a; a[0] = 6; b[1] = 7; return [a, b]; // => List 2[2[6,2],2[5,7]]

List row = [0, 0]; List grid = [row, row]; List old = grid; grid[1][0] += 7;
return [grid, old]; // => List 2[2[2[0,0],2[7,0]],2[2[0,0],2[0,0]]]

List a = [1]; a += 2; a[0] = a; a += a; return a; // => List 4[2[1,2],2,2[1,2],2]

List same(List xs) { return xs; } void spoil(List xs) { xs[0] = 9; } // warning: xs is a copy
List a = [1]; a[0] = 2; spoil(a); List b = same(a); a[0] = 3; return [a, b]; // => List 2[1[3],1[2]]

List a = [1]; a += 2; List b = 1 ? a : []; Map m = {"a": a}; a += 3; return [b, m];
// => List 2[2[1,2],{a:2[1,2]}]

String s = "a"; s += "b"; String kept = s; s = s + s + 1; return [s, kept]; // => List 2[abab1,ab]

String s = "a"; List xs = [1, [2]]; s += xs[0]; s += xs[1]; return s; // => String 2[a1,2]

Map m = {"hp": 3}; Map old = m; m["hp"] -= 1; m["bag"] = {}; m["bag"]["gold"] = 1;
return [m, old]; // => List 2[{hp:2,bag:{gold:1}},{hp:3}]

// rolls: 1, 4
List xs = [10, 20]; xs[gsRand(0, 1)] += 1d6; return xs; // => List 2[10,24]

List xs = [1, 2]; return xs[-1]; // error runtime: There is no item -1 in a List of 2 items

List xs = [1, 2]; xs[2] = 0; // error runtime: Its indexes run from 0 to 1

Map m = {"health": 1}; return m["helth"]; // error runtime: Did you mean health?

return {1.5: 2}; // error type: A Map's key must be a String or an Integer

return "abc"[0]; // error type: gsSlice

List xs = [3, 1, 2];
return [gsSort(xs), gsReverse(xs), gsSlice(xs, -5, 2), gsRemove(xs, 0), gsSum(xs), gsMin(xs), xs];
// => List 7[3[1,2,3],3[2,1,3],2[3,1],2[1,2],6,1,3[3,1,2]]

List xs = [7, [8], 7.0];
return [gsCount(xs, 7), gsListFind(xs, [8.0]), gsListFindFrom(xs, 1, 7), gsContains(xs, "7")];
// => List 4[2,1,2,0]

return [gsKeys({"b": 1, "a": 2}), gsRemove({"a": 1}, "a"), gsContains({"a": 1}, "a")];
// => List 3[2[b,a],{},1]

return [gsJoin(gsSplit(gsUpper(gsTrim(" a,b ")), ","), "-"), gsLower("É"), gsLength("Zoë"),
        gsContains("axe", "x"), gsReverse("ab"), gsSplit("ab", ""), gsNewLine() == "\n"];
// => List 7[A-B,é,3,1,ba,2[a,b],1]

return gsSort([1, "a"]); // error runtime: all numbers or all Strings

return gsSum(["1"]); // error runtime: Each item given to gsSum must be

return gsMax([]); // error runtime: the List is empty

return gsMax(1); // error type: two numbers, or one List

return [gsMin(1, 2), gsMax(3, 2.5), gsAbs(-3), gsPow(2, 3), gsFloor(-0.5), gsCeil(0.5), gsFloat32(0.1)];
// => List 7[1,3.0,3,8.0,-1,1,0.10000000149011612]

return [gsRound(2.5), gsRound(-2.5), gsRound(0.49999999999999994)]; // => List 3[3,-3,0]

return gsPow(-8, 0.5); // error runtime: is not a number

gsAssert(1, "fine"); gsAssert(0, "out of arrows"); // error runtime: out of arrows

List a = [1]; a += 2; List picked = gsPick([a]); a += 3; List taken = [a][0]; a += gsShuffle([a]);
return [picked, taken, a]; // => List 3[2[1,2],3[1,2,3],4[1,2,3,3[1,2,3]]]
