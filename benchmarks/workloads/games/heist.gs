// A crew rolls pools of exploding d10s through twelve rooms of a vault. How does the job end?
import conditions;
import loot;

record Thief { String name; Map<Integer> skills; Integer stress = 0; Map<conditions.Condition> harm = {}; }
record Obstacle { String name; String skill; Integer needs; }

const List<Obstacle> OBSTACLES = [
  Obstacle("patrol", "sneak", 4), Obstacle("laser grid", "sneak", 5), Obstacle("keypad", "hack", 4),
  Obstacle("cameras", "hack", 3), Obstacle("clerk", "talk", 3), Obstacle("steel door", "force", 6),
];
const Map<Map<Integer>> PRIZES = {
  "room": {"nothing": 4, "cash": 5, "@safe": 2},
  "safe": {"cash": 2, "bonds": 3, "diamond": 1},
};
const Map<Integer> WORTH = {"nothing": 0, "cash": 10, "bonds": 30, "diamond": 80};

Integer pool(Thief thief, String skill) {
  return gsMax(1, 3 + gsGet(thief.skills, skill, 0) - gsLength(thief.harm) - thief.stress / 3);
}

List<Thief> crew = [
  Thief("Wren", {"sneak": 4, "hack": 1}),
  Thief("Moss", {"hack": 4, "talk": 2}),
  Thief("Brick", {"force": 5, "sneak": 1}),
  Thief("Silk", {"talk": 4, "sneak": 2, "hack": 2}),
];
Integer alarm = 0;
Integer haul = 0;

for (Integer room = 1; room <= 12; room++) {
  Obstacle obstacle = gsPick(OBSTACLES);
  Integer progress = 0;
  while (progress < obstacle.needs) {
    List<Integer> pools = [pool(each, obstacle.skill) for (Thief each in crew)];
    Integer dice = gsMax(pools);
    ref Thief thief = crew[gsListFind(pools, dice)];
    String push = gsGetChoice(CALLER, $"Does {thief.name} push it?", ["Push", "Hold"], thief.stress < 4 ? "Push" : "Hold");
    if (push == "Push") {
      dice += 2;
      thief.stress++;
    }
    Integer hits = gsRoll($"{dice}d10e>=10>=8");
    progress += hits;
    gsSayAsHUD(CALLER, $"{thief.name} gets {hits} against the {obstacle.name}.");
    if (hits == 0) {
      alarm += gsRoll("1d4!");
      thief.harm[gsPick(["winded", "shaken", "cut"])] = conditions.Condition(1d3);
    } else if (progress < obstacle.needs) {
      alarm += gsRoll("3d6>=6");
    }
    if (alarm >= 16) return gsRoll("3d6kh2") >= 9 ? "fled" : "caught";
  }
  haul += WORTH[loot.roll(PRIZES, "room")];
  for (ref Thief each in crew) conditions.tick(each.harm);
}
return haul >= 150 ? "rich" : "paid";
