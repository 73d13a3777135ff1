gsSetKV(CALLER, "Bag.Gold", 5); gsAddKV(CALLER, "bag.gold", 2); // key Ada.Bag.Gold = 7
return [gsGetKV(CALLER, "BAG.GOLD"), gsGetKV(CALLER, "No.Such", 0), gsGetKV(CALLER, "Health.Health"),
        gsGetCharacterKV(CALLER, "Health.Health")]; // => List 4[7,0,10,]

gsSetCharacterKVs(CALLER, ["a", "1", "b", "2"]); // key Ada.b = 2

gsSetCharacterKVs(CALLER, ["a", 1]); // error runtime: must be a String

gsSetKV(CALLER, "name", "x"); gsAddKV(CALLER, "name", 1); // error runtime: not a whole number

gsSetKV(WORLD, "turn", 3);
return [gsAddKV(WORLD, "turn", 1), gsNearby(WORLD), gsNearby(CALLER), AVATAR, gsGetUnixTime()];
// => List 5[4,0[],1[Bram],Ada,0]

return [gsGetCharacter("bram"), gsIsCharacter("Cat")]; // => List 2[Bram,0]

return gsGetCharacter("Brom"); // error runtime: Did you mean Bram?

gsSayAsChar(CALLER, "hello"); // says: Ada: hello
gsSayAsChar(CALLER, "/me  waves"); // says: Ada waves
gsSayAsHUD(CALLER, "It rains."); // says: It rains.
gsSayToChar(CALLER, "Psst."); // says: Psst.
return gsSayToCharIfOnline(CALLER, "Here?"); // says: Here?

// answers: bram, 2, Ada, anything
Character who = gsSelectCharacter(CALLER, "Who?");
return [who, gsGetChoice(who, "?", [10, 20]), gsSelectCharacterSpecifyManual(CALLER, "?", 1),
        gsGetText(who, "?"), gsGetText(who, "?", "silent")]; // => List 5[Bram,20,Ada,anything,silent]

gsWait(30); gsWait(12); return gsGetUnixTime(); // => Integer 42

gsGetChoice(CALLER, "?", []); // error runtime: no options

return gsAPIX(CALLER, "roller.rollDamageAgainst", ["Bram", 1, 1, 1, 1, 1, 0, "(2+1)*1.5", "fun"]);
// => Response Ada: rolled against Bram, using 1d1(+bias 1), scoring 2 (1+1), versus 1d1, scoring 1 (1) for fun, and SUCCEEDED!  (2v1) - Health now 6
// key Bram.Health.Health = 6

// rolls: 3, 3, 2, 5
return gsAPIX(CALLER, "Roller.rollDamageAgainst", ["Bram", 1, 6, "-", "", "", "", "", "fun"]);
// => Response Ada: rolled against Bram, using 1d6, scoring 2 (2), versus 1d6, scoring 5 (5) for fun, and FAILED!  (2v5)
// key Bram.Health.Health = 10

gsAPIX(CALLER, "Roller.rollDamageAgainst", ["Bram", 1, 1, 1, 1, 1, 0, 99, "x"]);
gsSetKV(CALLER, "Health.allowNegative", "true"); // key Bram.Health.Health = 0
gsAPIX(CALLER, "Roller.rollDamageAgainst", ["Ada", 1, 1, 1, 1, 1, 0, 99, "x"]); // key Ada.Health.Health = -89

// rolls: 1, 1, 3, 4
gsAPIX(CALLER, "Roller.rollRolledDamageAgainst", ["Bram", 1, 1, 1, 1, 1, 0, 2, 6, 1, "x"]);
// key Bram.Health.Health = 2

// rolls: 3, 4, 77, 1, 2
return gsJoin([gsAPI(CALLER, "Roller.roll", [2, 6, -1, "a"]), gsAPI(CALLER, "Roller.rollDefault", ["b"]),
               gsAPI(CALLER, "Roller." + "rollOnly", [2, 4, "c"])], "|");
// => String Ada: rolled 2d6(+bias -1) for a, scoring 6 (3+4-1)|Ada: rolled 1d100 for b, scoring 77 (77)|Ada: rolled 2d4 for c, getting 1, 2

Response r = gsAPI(CALLER, "Roller.rollAgainst", ["Bram", 1, 1, "", "", "", "", "x"]);
Integer failed = r; return [failed, r]; // => List 2[1,Error: The two rolls tied 98 times.]

return gsAPI(CALLER, "Roller.roll", [101, 6, 0, "x"]); // => Response Error: A roll has from 1 to 100 dice.

gsAPIX(CALLER, "Roller.rollAgainst", ["Nobody"]); // error runtime: needs its reason

return gsAPI(CALLER, "Roler.roll", []); // warning: Did you mean Roller.roll?
// => Response Error: There is no command "Roler.roll".

// rolls: 2, 3, 4, 6
gsSetKV(CALLER, "Health.Health", 5);
gsAPIX(CALLER, "Health.healRoll", ["Ada", 1, 6]);
gsAPIX(CALLER, "Health.healRollChance", ["Ada", 1, 6, 0, 4, 1, 6]);
String partly = gsGetKV(CALLER, "Health.Health");
gsAPIX(CALLER, "Health.healRollChance", ["Ada", 1, 6, 0, 4, 1, 6]); // key Ada.Health.Health = 10
return partly; // => String 7

Response refused = gsAPI(CALLER, "Health.set", [3]);
gsSetCharacterKVs(CALLER, ["Health.allowSelfSet", "true", "Health.allowReset", "true"]);
return [refused, gsAPI(CALLER, "Health.set", [3]), gsAPI(CALLER, "Health.resetHealth", [])];
// => List 3[Error: Health.allowSelfSet is off.,Ada: set their health to 3,Ada: reset their health to 10]

// rolls: 9
gsAPI(CALLER, "Roller.roll", [1, 6, 0, "x"]); // error runtime: The fixed roll 9
