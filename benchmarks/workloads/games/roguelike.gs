// In a ten-floor roguelike with levels, potions, traps and weapon drops, on which floor does the hero die (11 is a
// win)?
record Hero { Integer hp = 30; Integer maxHp = 30; Integer level = 1; Integer xp = 0; Integer potions = 2; Integer weapon = 0; }
record Monster { Integer hp; Integer attack; String damage; Integer xp; }
const List<Monster> BESTIARY = [Monster(5, 1, "1d4", 2), Monster(9, 3, "1d6", 4), Monster(15, 4, "1d8+1", 7), Monster(26, 6, "2d6", 12), Monster(40, 8, "2d8+2", 20)];
void fight(ref Hero hero, Monster foe) {
  while (hero.hp > 0) {
    if (hero.hp * 3 <= hero.maxHp && hero.potions > 0) { hero.potions--; hero.hp = gsMin(hero.maxHp, hero.hp + 4d6 + 6); }
    else if (1d20 + hero.level + 3 >= 10 + foe.attack) foe.hp -= 1d8 + 2 + hero.weapon;
    if (foe.hp <= 0) break;
    if (1d20 + foe.attack >= 15) hero.hp -= gsRoll(foe.damage);
  }
  if (hero.hp <= 0) return;
  hero.xp += foe.xp;
  if (hero.xp >= 10 * hero.level) { hero.xp = 0; hero.level++; hero.maxHp += 6; hero.hp += 6; }
}
Hero hero = Hero();
for (Integer floor = 1; floor <= 10; floor++) {
  for (Integer room = 0; room < 5; room++) {
    String what = gsPickWeighted({"monster": 5, "trap": 1, "potion": 2, "weapon": 1, "empty": 1});
    if (what == "monster") fight(hero, BESTIARY[gsClamp(floor / 2 - 1d2 + 1, 0, 4)]);
    if (what == "trap" && 1d20 < 12) hero.hp -= 1d6 + floor;
    if (what == "potion") hero.potions++;
    if (what == "weapon") hero.weapon = gsMax(hero.weapon, gsRand(1, floor));
    if (hero.hp <= 0) return floor;
  }
  hero.hp = gsMin(hero.maxHp, hero.hp + 10);
}
return 11;
