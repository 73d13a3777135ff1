import conditions;
import data;
import encounter;
import rules;

data.Fighter goblin(String name = "Gob") {
  return rules.spawn("Goblin", name);
}
data.Fighter hero(String name) {
  return rules.spawn(name, name);
}

data.Fighter dying() {
  data.Fighter c = hero("Zara");
  rules.hurt(c, 14);
  return c;
}

String bleedOut() {
  data.Fighter c = dying();
  while (c.state == "dying") rules.deathSave(c);
  return c.state;
}

void testAdvantageTakesTheHigher() {
  gsTestRolls([3, 17]);
  gsAssert(rules.d20(1) == 17);
}

void testCritDoublesDice() {
  data.Fighter target = goblin();
  gsTestRolls([20, 1, 2]);
  rules.attack(hero("Brena"), target, "Longsword");
  gsAssert(target.hp == 1);
}

void testThreeFailedDeathSavesKill() {
  data.Fighter c = dying();
  gsTestRolls([5, 1]);
  rules.deathSave(c);
  rules.deathSave(c);
  gsAssert(c.state == "dead");
}

void testDeathSaveOddsAreTheKnownOnes() {
  gsAssert(gsFraction(gsOdds(bleedOut()), "dead") == "3239/8000");
}

void testDodgeWearsOff() {
  data.Fighter c = hero("Brena");
  c.conditions["dodging"] = conditions.Condition(2);
  rules.endOfTurn(c);
  gsAssert(rules.has(c, "dodging"));
  rules.endOfTurn(c);
  gsAssert(c == hero("Brena"));
}

void testASaveEndsLaughter() {
  data.Fighter c = goblin();
  c.conditions["paralysed"] = conditions.Condition(10, "wis", 13);
  gsTestRolls([13, 14]);
  rules.endOfTurn(c);
  gsAssert(rules.helpless(c));
  rules.endOfTurn(c);
  gsAssert(gsTestSaid() == ["Gob is no longer paralysed."]);
}

void testBurningHandsHalvesOnASave() {
  Map<data.Fighter> all = {"Zara": hero("Zara"), "A": goblin("A"), "B": goblin("B")};
  if (!gsIsCharacter("Zara")) gsTestCharacter("Zara", {});
  gsTestAnswers(["B"]);
  gsTestRolls([2, 2, 1, 20, 1]);
  encounter.cast(all, "Zara", "Burning Hands");
  gsAssert([all["A"].hp, all["B"].hp] == [2, 5]);
}
