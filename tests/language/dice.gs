// rolls: 1, 3, 4, 1, 6
return [2d6, gsPool(3, 6), 0d6]; // => List 3[4,3[6,4,1],0]

// rolls: 2, 6, 1, 5
return gsRollDetail("4D6kh3[str] + 2 # strength");
// => Map {total:15,dice:3[2,6,5],text:4D6kh3 [2, 6, (1), 5] [str] + 2 = 15 # strength}

// rolls: 1, 6, 2, 3, 6, 1
return gsRollDetail("2d6r<3!")["text"]; // => String 2d6r<3! [1→2→3, 6!6!1] = 16

// rolls: 1, 5, 2
return gsRoll("2d6ro<=2"); // => Integer 7

// rolls: 2, 5, 3, 2, 5, 3, 2, 5, 3, 2, 5, 3, 2, 5, 3
String dropping = "3d6dl9";
return [gsRoll("3d6k"), gsRoll("3d6kl2"), gsRoll("3d6dh"), gsRoll(dropping), gsRoll("3d6>=3")];
// => List 5[5,5,5,0,2]

// rolls: 100, -1, 1, 1, 7, 3
return [gsRoll("d%"), gsRoll("3dF"), gsRoll("(d20+-2) / 2 * 3"), gsRoll("1d6 − 1")];
// => List 4[100,1,6,2]

String s = "1d20 khan attacks"; return gsRoll(s); // error runtime: at "khan attacks" (character 6)

String s = "4d6 kh3"; return gsRoll(s); // error runtime: Modifiers follow the dice with no space

String s = "2d6+"; return gsRoll(s); // error runtime: ends too soon

String s = "1d1!"; return gsRoll(s); // error runtime: could never stop

String s = "1d6r<7"; return gsRoll(s); // error runtime: could never stop

String s = "1d0"; return gsRoll(s); // error runtime: no sides

return gsRoll("1d6/0"); // error runtime: divides by zero

// rolls: 7
return 1d6; // error runtime: The fixed roll 7 is not from 1 to 6

return gsRand(6, 1); // error runtime: The lower bound comes first

return [gsChance(0, 3), gsChance(3, 3), gsPick([7]), gsSort(gsShuffle([2, 3, 1]))];
// => List 4[0,1,7,3[1,2,3]]

return gsChance(4, 3); // error runtime: 4 in 3 is not a chance

return gsPick([]); // error runtime: empty List

// rolls: 2, 5, 6, 3, 2, 1
return [gsRollDetail("(1d4)d6")["text"], gsRoll("(5-3)d(1d4)")];
// => List 2[(1d4 [2])d6 [5, 6] = 11,3]

// rolls: 10, 9, 6, 6, 1, 5, 4
return [gsRoll("1d20+5>=15"), gsRoll("1d20+5>=15"), gsRoll("(3d6)<=12"), gsRoll("(d12)>(d8)")];
// => List 4[1,0,0,1]

// rolls: 3, 5, 3, 3, 3, 3
return [gsRoll("{1d8,1d6}kh1"), gsRoll("ceil(d6/2)"), gsRoll("floor(-d6/2)"), gsRoll("round(d6/2)"),
  gsRoll("d4x10")]; // => List 5[5,2,-2,2,30]

// rolls: 6, 2, 6, 1
return gsRollDetail("2d6e6kh3sd")["text"]; // => String 2d6e6kh3sd [6!, 6!, 2, (1)] = 14

// rolls: 1, 8, 1, 7, 9, 2, 8, 5, 4, 2
return [gsRoll("2d8mi3ma7"), gsRoll("3d10>=7f1"), gsRoll("3d8dh1dl1"), gsRoll("1d6!!4")];
// => List 4[10,1,5,6]

String s = "5d10>=11"; return gsRoll(s); // => Integer 0

return gsRoll("(10000+1)d6"); // error limit: more than 10,000 dice

return gsRoll("(1d2+6000)d6+(1d2+6000)d6"); // error limit: more than 10,000 dice

return gsRoll("(1d2-3)d6"); // error runtime: no way to roll

return gsRoll("1d(1d1)!"); // error runtime: could never stop
