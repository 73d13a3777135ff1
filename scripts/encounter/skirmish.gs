// A fight small enough for exact odds: a fixed order, with the same rules module.
import data;
import rules;

const Integer HEROES = 1;
const Integer GOBLINS = 2;

// Each attacker strikes the first defender who stands. Gives whether none is left.
Integer routs(List<data.Fighter> attackers, ref List<data.Fighter> defenders) {
  for (data.Fighter a in attackers) {
    rules.attack(a, defenders[0], a.attacks[0]);
    if (defenders[0].state != "up") gsTake(defenders);
    if (defenders == []) return true;
  }
  return false;
}

List<data.Fighter> heroes = [
  rules.spawn(n, n) for (String n in gsSlice(["Brena", "Pip", "Oswin", "Zara"], 0, HEROES))
];
List<data.Fighter> foes = [rules.spawn("Goblin", "Goblin") for (Integer i in gsRange(0, GOBLINS))];
while (true) {
  if (routs(heroes, foes)) return "victory";
  if (routs(foes, heroes)) return "TPK";
}
