Integer a = "+8"; Integer b = -2.9; Integer c = [1, 2]; Integer d = {"k": 1}; Float e = "2.5e1";
String f = 4.0; return [a, b, c, d, e, f + 1]; // => List 6[8,-2,2,1,25.0,4.01]

Integer n = " 5"; // error runtime: " 5" is not a whole number

Integer n = "1_0"; // error runtime: not a whole number

Integer n = "٣"; // error runtime: not a whole number

Float f = "nan"; // error runtime: not a number

Integer n = 1e30; // error runtime: too large

if (0) { List xs = 5; } // error type: no way to turn an Integer into a List

List xs = [5]; List ys = xs[0]; // error runtime: no way to turn an Integer into a List

Integer n = 7; n *= 1.5; n %= 6; return n; // => Integer 4

return gsRand("1", 6); // error type: The low of gsRand must be an Integer, not a String

List xs = ["1"]; return gsRand(xs[0], 6); // error runtime: must be an Integer, not a String

return [gsInteger("12"), gsFloat(3), gsSqrt(9), gsIsANumber("-3"), gsIsANumber("2.5")];
// => List 5[12,3.0,3.0,1,0]

return "a\tb\n\"c\\"; // => String a	b\n"c\

return "{0} %s ''' \q"; // warning: \q is no escape // => String {0} %s ''' \q

Map bag = {"gold": 3, "items": ["é", 1.0]};
return [gsToJson(bag), gsFromJson(gsToJson(bag)) == bag, gsFromJson("[true]")];
// => List 3[{"gold":3,"items":["é",1.0]},1,1[1]]

return gsFromJson("{oops"); // error runtime: is not JSON

return gsFromJson("[null]"); // error runtime: GS has no value for None

return gsFromJson("NaN"); // error runtime: GS has no value for nan

return gsToJson([CALLER]); // error runtime: JSON cannot hold a Character
