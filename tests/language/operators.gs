return [2+3*4, 20-5-3, 3*5/2, 100/5/2, (2+3)*4, 7-2+1]; // => List 6[14,12,7,10,20,6]

return [7/2, -7/2, 7/-2, -7/-2, 7%3, -7%3, 7%-3, -6%3]; // => List 8[3,-3,-3,3,1,-1,1,0]

Integer a = -7; Integer b = 2; List xs = [a, b];
return [a/b, a%b, b/a, a%2 == 0, xs[0]/xs[1], xs[0]%xs[1]]; // => List 6[-3,-1,0,0,-3,-1]

return [1+1.5, 1.5*2, 7/2.0, -1.5, 7.5%2, -7.5%2]; // => List 6[2.5,3.0,3.5,-1.5,1.5,-1.5]

return [010, .5, 1e3, 2f, 3., 2d, true, false]; // => List 8[10,0.5,1000.0,2.0,3.0,2.0,1,0]

Integer a = 5; Integer d20 = 1; Integer $x = 2; return a--3 + d20 + $x; // => Integer 11

Integer hp = 10; return "HP: " + hp - 2; // => String HP: 8

return 1 + 2 + "x" + 1 + 2.0 + CALLER + [1][0] + {"a": [1]}; // => String 3x12.0Ada1{a:1[1]}

return [1] + 2 + [3, 4] + [[5]]; // => List 5[1,2,3,4,1[5]]

List xs = [[1]]; return "a" + xs[0]; // => List 2[a,1]

return [3>2<1, 0!=2==2, 2==2.0, 1<1.5, "10"<"9", [1,[2]]==[1.0,[2]], {"a":1,"b":2}=={"b":2,"a":1}];
// => List 7[0,0,1,1,1,1,1]

return [7&&-2, 0||5, !25, !0, 0&&1/0, 1||1/0]; // => List 6[1,1,0,1,0,1]

// rolls: 3, 4
return [0 && 1d6, 1 ? 5 : 1d6, 0 || 1d6 == 3, 1d6]; // => List 4[0,5,1,4]

Integer n = 5; return [n<3 ? "low" : n<7 ? "mid" : "high", n ? 1 : 2.5]; // => List 2[mid,1.0]

return 1 ? 1 : "a"; // error type: One arm of this ?: is an Integer and another a String

return -9223372036854775808; // => Integer -9223372036854775808

return 9223372036854775808; // error syntax: too large for an Integer

Integer n = gsInteger("9223372036854775807"); return n + 1; // error runtime: too large

Integer n = gsInteger("4611686018427387904"); return n * 2 - 1; // error runtime: too large

Integer n = gsInteger("4611686018427387904"); return (n * 2 - 1) % 7; // error runtime: too large

Integer n = gsInteger("-9223372036854775808"); return n / -1; // error runtime: too large

Integer n = gsInteger("-9223372036854775808"); return -n; // error runtime: too large

Float f = 1e308; return f * 10; // error runtime: too large for a Float

return 1.0 / 0; // error runtime: divides by zero

return 1 % 0; // error runtime: divides by zero

return "3" * 2; // error type: Put the text in an Integer variable

return "5" > 3; // error type: cannot compare a String and an Integer

List xs = ["5"]; return xs[0] > 3; // error runtime: cannot compare a String and an Integer

if ("yes") return 1; // error type: A condition must be an Integer

List xs = [1.0]; if (xs[0]) return 1; // error runtime: A condition must be an Integer

// The left operand fails before the right one asks.
Integer zero = 0; return 1 / zero + gsGetText(CALLER, "?"); // error runtime: divides by zero
