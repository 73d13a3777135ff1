// A 5e-style encounter: four level-2 heroes against goblins and their boss. data.gs has the credit.
//   gsr run encounter.gs --world party.toml
import conditions;
import data;
import rules;
import turns;

const Integer GOBLINS = 5;
// If true, the heroes take the sensible choice, and nobody is asked.
const Integer AUTO = false;

List<String> named(Map<data.Fighter> all, String side, List states = ["up"]) {
  return [
    c.name for (data.Fighter c in gsValues(all)) if (c.side == side && gsContains(states, c.state))
  ];
}

String ask(String who, String text, List options, String sensible) {
  return AUTO || gsLength(options) == 1
    ? sensible
    : gsGetChoice(gsGetCharacter(who), text, options, sensible);
}

// Asks for a target, and suggests the weakest.
String aim(Map<data.Fighter> all, String who, String text, List<String> names) {
  return ask(who, text, names, gsSortBy([all[n] for (String n in names)], "hp")[0].name);
}

void cast(ref Map<data.Fighter> all, String who, String name) {
  data.Spell s = data.SPELLS[name];
  Integer dc = all[who].dc;
  List<String> foes = named(all, "foe");
  all[who].slots--;
  rules.tell($"{who} casts {name}.");
  if (s.kind == "area") {
    Integer damage = gsRoll(s.dice);
    while (s.targets > 0 && foes != []) {
      String t = ask(who, "Who is in the cone?", foes, foes[0]);
      gsTake(foes, gsListFind(foes, t));
      s.targets--;
      Integer taken = rules.saves(all[t], s.save, dc) ? damage / 2 : damage;
      rules.tell($"{t} takes {taken}.");
      rules.hurt(all[t], taken);
    }
  } else if (s.kind == "hex") {
    String t = ask(who, "On whom?", foes, gsLast(foes));
    if (rules.saves(all[t], s.save, dc)) rules.tell($"{t} resists.");
    else all[t].conditions[s.inflicts] = conditions.Condition(s.rounds, s.save, dc);
  } else if (s.kind == "buff") {
    for (String t in gsSlice(named(all, "hero"), 0, s.targets))
      all[t].conditions[s.inflicts] = conditions.Condition(s.rounds);
  } else {
    rules.heal(
      all[aim(all, who, "On whom?", named(all, "hero", ["up", "dying", "stable"]))], gsRoll(s.dice)
    );
  }
}

void heroTurn(ref Map<data.Fighter> all, data.Fighter me) {
  List<String> foes = named(all, "foe");
  List<String> options = me.attacks + (me.slots > 0 ? me.spells : []) + "Dodge";
  String action = options[0];
  if (gsContains(options, "Burning Hands") && gsLength(foes) >= 3) action = "Burning Hands";
  if (gsContains(options, "Healing Word") && named(all, "hero", ["dying"]) != [])
    action = "Healing Word";
  action = ask(me.name, $"You have {me.hp}/{me.max} hp. Your action?", options, action);
  if (action == "Dodge") all[me.name].conditions["dodging"] = conditions.Condition(2);
  else if (gsContains(data.SPELLS, action)) cast(all, me.name, action);
  else rules.attack(me, all[aim(all, me.name, "At whom?", foes)], action);
}

void foeTurn(ref Map<data.Fighter> all, data.Fighter me) {
  for (Integer i = 0; i < me.swings; i++) {
    List<String> heroes = named(all, "hero");
    if (heroes != []) rules.attack(me, all[gsPick(heroes)], gsPick(me.attacks));
  }
}

Map<data.Fighter> all = {};
for (String n in ["Brena", "Pip", "Oswin", "Zara"]) all[n] = rules.spawn(n, n);
for (Integer i = 1; i <= GOBLINS; i++) all[$"Goblin {i}"] = rules.spawn("Goblin", $"Goblin {i}");
all["Grask"] = rules.spawn("Goblin Boss", "Grask");

List<String> order = turns.order(gsKeys(all), [1d20 + all[n].init for (String n in all)]);
rules.tell($"Initiative: {order}");
Integer round = 0;
while (named(all, "hero") != [] && named(all, "foe") != []) {
  round++;
  rules.tell($"-- Round {round} --");
  for (String who in order) {
    if (named(all, "foe") == []) break;
    if (all[who].state == "dying") rules.deathSave(all[who]);
    if (all[who].state != "up") continue;
    if (!rules.helpless(all[who])) {
      if (all[who].side == "hero") heroTurn(all, all[who]);
      else foeTurn(all, all[who]);
    }
    rules.endOfTurn(all[who]);
  }
}
// For gsr odds --of.
Integer won = named(all, "foe") == [];
Integer deaths = gsLength(named(all, "hero", ["dead"]));
Integer standing = gsLength(named(all, "hero"));
return won ? "victory" : "TPK";
