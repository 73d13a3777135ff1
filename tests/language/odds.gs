Odds o = gsOdds(2d6);
return [gsMean(o), gsFraction(o, 7), gsProbability(o, 13), gsAtLeast(o, 2), gsAtMost(o, 4) * 36,
        gsLength(gsOutcomes(o)), gsUnresolved(o), gsStdDev(gsOdds(1d2))];
// => List 8[7.0,1/6,0.0,1.0,6.0,11,0.0,0.5]

return gsOdds(1d4); // => Odds Odds of 4 outcomes from 1 to 4, mean 2.5

return gsOutcomes(gsOdds(gsPick(["b", 2, 1.0, 1, [1], "a"]))); // => List 6[1,1.0,2,a,b,1[1]]

// It starts from the variables and the world as they are, and changes neither.
Integer hurt(Integer bonus) { gsSayAsChar(CALLER, "ow"); return gsAddKV(CALLER, "hp", -1d2 - bonus); }
gsSetKV(CALLER, "hp", 9); Integer bonus = 3; gsSayAsChar(CALLER, "done"); // says: Ada: done
return gsOutcomes(gsOdds(hurt(bonus) + hurt(0))); // key Ada.hp = 9
// => List 4[6,7,8,9]

// answers: x
Odds o = gsOdds(gsPick([[1], CALLER])); gsGetText(CALLER, "?"); return gsFraction(o, CALLER); // => String 1/2

Odds o = gsOdds(gsRoll("1d6!"));
return gsUnresolved(o) > 0 && gsUnresolved(o) <= 1e-12 && gsContains("" + o, "unresolved"); // => Integer 1

return gsOdds(6 / (1d3 - 1)); // error runtime: fails on line 1, with a chance of 0.333: This divides

return gsOdds(gsGetText(CALLER, "Name?")); // error runtime: cannot answer the prompt to Ada on line 1

Integer stuck() { while (1d2 > 0) {} return 1; } return gsOdds(stuck()); // error runtime: never ends

return gsMean(gsOdds("a")); // error runtime: not all numbers

Integer pause() { Integer start = gsGetUnixTime(); gsWait(60); return gsGetUnixTime() - start; } return gsMean(gsOdds(pause())); // => Float 60.0

return gsOdds(gsRand(1, 1000000000)); // error limit: odds_states

for (Integer i = 0; i < 99; i++) gsOdds(1d300 * 1d300 % 7 + i); // error limit: odds_steps
