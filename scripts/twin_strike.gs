// The eight ranger builds of AnyDice's article "DnD4 Attacks 4: twin strike revisited".
//   gsr run scripts/twin_strike.gs     rolls one
//   gsr odds scripts/twin_strike.gs    draws all eight

import dnd4;

// These two follow the article's code. For its prose: --set LATE_QUARRY=6 --set DECIDED_BY=third
const Integer LATE_QUARRY = 8;
const String DECIDED_BY = dnd4.LOWEST_ATTACK;
const List<String> DECIDERS = [dnd4.LOWEST_ATTACK, dnd4.THIRD_ATTACK];

const Map BUILDS = {
  "two Scimitars":            {"attack": 6, "sides": 8,  "extra": 0, "count": 2, "quarry": 6},
  "two Longswords":           {"attack": 7, "sides": 8,  "extra": 0, "count": 2, "quarry": 6},
  "two Battleaxes / Longbow": {"attack": 6, "sides": 10, "extra": 0, "count": 2, "quarry": 6},
  "Weapon Expertise":         {"attack": 7, "sides": 10, "extra": 0, "count": 2, "quarry": 6},
  "Weapon Focus":             {"attack": 6, "sides": 10, "extra": 1, "count": 2, "quarry": 6},
  "Lethal Hunter":            {"attack": 6, "sides": 10, "extra": 0, "count": 2, "quarry": 8},
  "triple attack": {"attack": 6, "sides": 10, "extra": 0, "count": 3, "quarry": LATE_QUARRY},
  "Confounding Arrows": {"attack": 6, "sides": 10, "extra": 0, "count": 3, "quarry": LATE_QUARRY}
};

String name = gsGetChoice(CALLER, "Which build?", gsKeys(BUILDS));
Map build = BUILDS[name];
Map weapon = dnd4.weapon(build["attack"], build["sides"], build["extra"], name == "two Scimitars");

Integer damage = name == "Confounding Arrows"
  ? dnd4.confoundingArrows(weapon, dnd4.ANY_DEFENCE, build["quarry"], DECIDED_BY)
  : dnd4.volley(weapon, build["count"], dnd4.ANY_DEFENCE, build["quarry"]);

gsSayAsChar(CALLER, "/me attacks with " + name + " for " + damage + " damage.");
return damage;
