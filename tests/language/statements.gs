Integer t = 0;
for (Integer i = 0; i < 9; i++) { if (i % 2) continue; if (i > 4) break; t += i; }
return [t, i]; // => List 2[6,6]

// rolls: 1, 2, 6
Integer n = 0; while (1d6 < 6) { n++; continue; } return n; // => Integer 2

Integer n = 3; for (;;) { n--; if (!n) break; } return n; // => Integer 0

List xs = [1, 2]; for (Integer x in xs) { xs += x; xs[1] = 9; } return xs; // => List 4[1,9,1,2]

String s = ""; for (String k in {"b": 1, "a": 2}) s += k; return s; // => String ba

for (Integer x in 5) {} // error type: must be a List or a Map

Integer a = 0; if (1) if (0) a = 1; else a = 2; return a; // => Integer 2

{ { Integer deep = 3; } } Integer deep = deep + 1; return deep; // => Integer 4

if (0) { Integer a = 1; } return a; // error runtime: a has no value yet

String s = "a"; Integer s = 7; return s; // error type: s is a String, so it cannot also be

Integer discard = 1; String discard = "x"; discard = [1]; return; // => Integer 0

label = "x"; label = 5; return label + 1; // warning: label is not declared // => String 51

Integer early = gsDefined("late"); Integer late = 1;
return [early, gsDefined("late"), gsDefined("la" + "te"), gsDefined("TARGET"), gsDefined("CALLER")];
// => List 5[0,1,1,0,1]

if (gsDefined("bonus")) return bonus; return TARGET; // error runtime: TARGET has no value yet

return even(10);
Integer even(Integer n) { return n == 0 ? true : odd(n - 1); }
Integer odd(Integer n) { return n == 0 ? false : even(n - 1); } // => Integer 1

String tag(Integer n) { return n + 1; } return tag("41") + "!"; // => String 42!

Integer f(Integer n) { if (n) return 1; } // error runtime: f ended without returning a value
return f(0);

void f() { return 1; } // error type: f is void

void f() {} Integer x = f(); // error type: f gives no value

Integer x = 1; Integer f() { return x; } // error type: does not see the top level's variables

Integer f(Integer n) { return n; } f(1, 2); // error type: f takes 1 argument, not 2

Integer None = 1; Integer rt = 2; Integer steps = 3; Integer def(Integer d) { return d; }
return def(None + rt + steps); // => Integer 6

const Integer A = 2; const List B = [A * 3, gsMax(A, 1)];
List f() { List copy = B; copy[0] = 0; return B + copy; } return f(); // => List 4[6,2,0,2]

const Integer A = 1; A = 2; // error type: A is a constant

const Integer A = 1d6; // error type: A constant cannot depend on this

const Integer A = 1 / 0; // error runtime: divides by zero

CALLER = CALLER; // error type: given by the runtime

break; // error type: break belongs inside a loop

import weapons; Integer weapons = 1;
return [weapons.average() + weapons, weapons.NAMES]; // => List 2[5,2[axe,bow]]

import weapons; weapons._half(2); // error type: _half is private to weapons

import weapons; weapons.averag(); // error type: Did you mean average?

import nowhere; // error type: There is no module nowhere

import ping; // error type: ping.gs → pong.gs → ping.gs

Integer hp = 10; List log = [];
return [hp, wound_twice(), hp, note, log]; // => List 5[10,140,6,hit,2[8,6]]

Integer f() { return wound(); } // error type: called only from the top level

for (Integer i = 0; i < 2; i++) { if (i) x += 0.5; else x = 1; } Integer y = x; return y; // => Integer 1
