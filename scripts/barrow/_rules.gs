// The rules of the barrow. The arena, the tests and the studio all use this one file.

record Fighter { Integer maxHp; String damage; Float hit; Integer armour = 0; Integer gold = 0; }
const Map<Fighter> CLASSES = gsTable("classes.csv");
const Map<Fighter> MONSTERS = gsTable("monsters.csv");
// A lunge adds this to your blow, and to the blow that answers it.
const Integer LUNGE_BONUS = 4;

Integer health(Character who) {
  return gsGetKV(who, "Health.Health");
}

Integer blow(Fighter from, Fighter to, Integer bonus = 0) {
  return gsChance(from.hit) ? gsMax(1, gsRoll(from.damage) + bonus - to.armour) : 0;
}

// Fights until one falls or the hero flees. Gives "won", "lost" or "fled".
String fight(Character hero, Character foe) {
  Fighter me = CLASSES[gsGetKV(hero, "Class")];
  Fighter it = MONSTERS["" + foe];
  while (true) {
    String text = $"You have {health(hero)}, the {foe} {health(foe)}.";
    String move = gsGetChoice(hero, text, ["Strike", "Lunge", "Flee"], "Strike", 30);
    if (move == "Flee") return "fled";
    Integer bonus = move == "Lunge" ? LUNGE_BONUS : 0;
    Integer dealt = blow(me, it, bonus);
    gsSayAsHUD(hero, $"{hero} deals {dealt} to the {foe}.");
    if (gsAddKV(foe, "Health.Health", -dealt) <= 0) return "won";
    Integer taken = blow(it, me, bonus);
    gsSayAsHUD(hero, $"The {foe} deals {taken} to {hero}.");
    if (gsAddKV(hero, "Health.Health", -taken) <= 0) return "lost";
  }
}

Character raise(String kind, String place) {
  Character it = gsSpawn(kind, place);
  gsSetKV(it, "Health.Health", MONSTERS[kind].maxHp);
  return it;
}

void become(Character hero, String class) {
  gsSetKV(hero, "Class", class);
  gsSetKV(hero, "Health.Health", CLASSES[class].maxHp);
}
