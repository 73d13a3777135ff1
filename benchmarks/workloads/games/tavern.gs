// A brawl in a MUD's tavern, where everything is kept in the characters' keys. Who is left standing?
import combat;
import turns;

List<Character> standing(List<Character> crowd) {
  return [who for (Character who in crowd) if (combat.health(who) > 0)];
}

// A brawler goes for whoever has hurt them most, or for anyone if nobody has.
Character pickFoe(Character who, List<Character> others) {
  Character foe = gsPick(others);
  Integer worst = 0;
  for (Character other in others) {
    Integer grudge = gsGetKV(who, "Grudge." + other, 0);
    if (grudge > worst) {
      worst = grudge;
      foe = other;
    }
  }
  return foe;
}

void drink(Character who) {
  gsAddKV(who, "Bag.Ale", -1);
  gsAddKV(who, "Health.Health", 2d4);
  gsAddKV(who, "Characters.Agility", -1);
  gsSayAsChar(who, "/me drains a mug of ale.");
}

void takeTurn(Character who, List<Character> others) {
  if (gsGetKV(who, "Brawl.Stance") == "floored") {
    gsSetKV(who, "Brawl.Stance", "up");
    gsSayAsChar(who, "/me gets up.");
    return;
  }
  Integer thirsty = combat.health(who) < 8 && gsInteger(gsGetKV(who, "Bag.Ale")) > 0;
  if (gsGetChoice(who, "Your move?", ["Swing", "Drink"], thirsty ? "Drink" : "Swing") == "Drink") {
    drink(who);
    return;
  }
  Character foe = pickFoe(who, others);
  String defence = combat.stat(foe, "Agility") > 2 ? combat.DODGE : combat.BLOCK;
  Integer damage = combat.strike(who, foe, defence);
  gsSetKV(foe, "Grudge." + who, gsInteger(gsGetKV(foe, "Grudge." + who, 0)) + damage);
  if (damage >= 5) gsSetKV(foe, "Brawl.Stance", "floored");
  if (combat.health(foe) == 0) {
    gsAddKV(who, "Bag.Ale", gsInteger(gsGetKV(foe, "Bag.Ale")));
    gsSetKV(foe, "Bag.Ale", 0);
  }
}

List<Character> crowd = [CALLER] + gsNearby(CALLER);
crowd = turns.order(crowd, [1d20 + combat.stat(who, "Agility") for (Character who in crowd)], true);
while (gsLength(standing(crowd)) > 1) {
  for (Character who in crowd) {
    List<Character> others = [other for (Character other in standing(crowd)) if (other != who)];
    if (combat.health(who) > 0 && others != []) takeTurn(who, others);
  }
}
String winner = standing(crowd)[0];
return winner;
