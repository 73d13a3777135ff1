// An ogre that knows the odds. It takes the attack that is likeliest to finish its victim, or,
// if none can, the one that deals most on average. Try --set Ada.Health.Health=2, and then 9.

import combat;

const Map ATTACKS = {
  "jab":   {"bonus": 9,  "damage": "1d2+1"},
  "club":  {"bonus": 4,  "damage": "2d4"},
  "smash": {"bonus": -3, "damage": "2d6+1"}
};

Integer swing(String attack, Character victim) {
  Integer lands = 1d20 + ATTACKS[attack]["bonus"] >= 10 + combat.stat(victim, "Agility");
  return lands ? gsRoll(ATTACKS[attack]["damage"]) : 0;
}

String bestAttack(Character victim) {
  String best = "";
  Float bestKill = -1;
  Float bestMean = 0;
  for (String attack in ATTACKS) {
    Odds damage = gsOdds(swing(attack, victim));
    Float kill = gsAtLeast(damage, combat.health(victim));
    if (kill > bestKill || (kill == bestKill && gsMean(damage) > bestMean)) {
      best = attack;
      bestKill = kill;
      bestMean = gsMean(damage);
    }
  }
  return best;
}

String attack = bestAttack(CALLER);
Integer damage = swing(attack, CALLER);
String outcome = damage == 0 ? "misses " + CALLER : "hits " + CALLER + " for " + damage + " damage";
gsSayAsHUD(CALLER, "The ogre's " + attack + " " + outcome + ".");
combat.hurt(CALLER, damage);
return damage;
