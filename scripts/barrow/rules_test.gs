// Run these with: gsr test --world world.toml

import _rules;

void testAWinPays() {
  gsSetKV(_rules.raise("Giant Rat", gsPlace(CALLER)), "Health.Health", 1);
  gsTestAnswers(["Giant Rat", "Strike"]);
  gsTestChances([true]);
  gsTestPlay("hunt");
  gsAssert(gsGetBalance(CALLER, "gold") == 13);
}

void testARopeSavesYouFromThePit() {
  Integer full = _rules.health(CALLER);
  gsTestRolls([4]);
  gsTestFire(gsGetCharacter("Pit"), "enter");
  gsAssert(_rules.health(CALLER) == full - 4);
  gsTestAnswers(["Rope"]);
  gsTestFire(gsGetCharacter("Pedlar"), "say buy");
  gsTestFire(gsGetCharacter("Pit"), "enter");
  gsAssert(_rules.health(CALLER) == full - 4);
}

void testALairHoldsOneMonster() {
  gsTestFire(WORLD, "every 5");
  gsTestFire(WORLD, "every 5");
  gsAssert(gsLength(gsInPlace("tomb")) == 1);
}

void testANewPlayerIsAWardenInFullHealth() {
  gsAssert(_rules.health(CALLER) == _rules.CLASSES["Warden"].maxHp);
}
