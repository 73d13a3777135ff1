import dnd4;

Map longbow() {
  return dnd4.weapon(6, 10, 0, false);
}

void testAOneMissesAndATwentyHits() {
  gsTestRolls([1, 20, 20, 9, 8]);
  gsAssert(dnd4.attackRoll(50, 10) == dnd4.MISS);
  gsAssert(dnd4.attackRoll(0, 21) == dnd4.HIT);
  gsAssert(dnd4.attackRoll(0, 20) == dnd4.CRITICAL);
  gsAssert(dnd4.attackRoll(6, 15) == dnd4.HIT);
  gsAssert(dnd4.attackRoll(6, 15) == dnd4.MISS);
}

void testTheDefenceIsDrawnForEachAttack() {
  gsTestRolls([1, 10, 11, 10]);
  gsAssert(dnd4.attacks(longbow(), 2, dnd4.ANY_DEFENCE) == [dnd4.HIT, dnd4.MISS]);
}

void testACriticalHitGivesTheQuarryItsTopFace() {
  gsAssert(dnd4.huntersQuarry(6, [dnd4.MISS, dnd4.CRITICAL]) == 6);
  gsAssert(dnd4.huntersQuarry(6, [dnd4.MISS, dnd4.MISS]) == 0);
}

void testWhichAttackDecidesConfoundingArrows() {
  // Two hits and a critical third, then the two weapon dice.
  gsTestRolls([15, 15, 20, 1, 1]);
  gsAssert(dnd4.confoundingArrows(longbow(), "15", 6, dnd4.THIRD_ATTACK) == 12 + 6 + 20);
  gsTestRolls([15, 15, 20, 1, 1, 2, 3]);
  gsAssert(dnd4.confoundingArrows(longbow(), "15", 6, dnd4.LOWEST_ATTACK) == 12 + 6 + 5);
}

void testAnUnknownRuleIsRefused() {
  gsTestFails("decidedBy must be");
  dnd4.confoundingArrows(longbow(), "15", 6, "highest");
}

void testTwinStrikeMissesOneTurnInFour() {
  gsAssert(gsFraction(gsOdds(dnd4.twinStrike(longbow(), dnd4.ANY_DEFENCE, 6)), 0) == "1/4");
}
