import combat;

Character bram() {
  return gsGetCharacter("Bram");
}

void testABlockedBlow() {
  gsTestAnswers(["Bram", "Block"]);
  gsTestRolls([10, 5]);
  gsTestPlay("combat");
  gsAssert(gsTestSaid() == ["Ada hits Bram's shield for 3 damage."]);
  gsAssert(combat.health(bram()) == 7);
}

void testSilenceBlocks() {
  gsTestRolls([10, 1]);
  gsAssert(combat.attack(CALLER, bram()) == 1);
}

void testATieIsAHit() {
  gsTestRolls([12, 13]);
  gsAssert(!combat.dodges(CALLER, bram(), 10));
  gsAssert(combat.dodges(CALLER, bram(), 10));
}

void testANaturalTwentyDoublesTheDamage() {
  gsTestRolls([20, 1, 4]);
  gsAssert(combat.strike(CALLER, bram(), combat.DODGE) == 8);
  gsAssert(gsTestSaid() == ["Ada lands a mighty blow on Bram for 8 damage."]);
}

void testHealthStopsAtZeroAndADefeatIsAnnouncedOnce() {
  Character rat = gsTestCharacter("Rat", {"Health.Health": 3});
  gsAssert(combat.hurt(rat, 5) == 0);
  gsAssert(combat.hurt(rat, 5) == 0);
  gsAssert(gsTestSaid() == ["Rat is defeated!"]);
}

void testNeitherDefenceIsMuchBetter() {
  Float dodge = gsMean(gsOdds(combat.strike(CALLER, bram(), combat.DODGE)));
  Float block = gsMean(gsOdds(combat.strike(CALLER, bram(), combat.BLOCK)));
  gsAssert(gsAbs(dodge - block) < 0.25, "One defence is always the right one.");
}
