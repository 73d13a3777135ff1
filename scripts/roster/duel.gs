// Does A beat B in a duel to the death? The faster unit strikes first.
record Unit {
  Integer hp;
  Integer attack;
  Integer defence;
  Integer armour;
  String damage;
  Integer speed;
  Integer attacks;
  Integer crit;
  Integer regen;
  Integer cost;
}
const Map<Unit> UNITS = gsTable("units.csv");
const String A = "Knight";
const String B = "Rogue";
const Integer MIN_DAMAGE = 1;
const Integer CRIT_PIERCES = false;

void act(ref Unit me, ref Unit foe, Integer maxHp) {
  me.hp = gsMin(maxHp, me.hp + me.regen);
  for (Integer i = 0; i < me.attacks && foe.hp > 0; i++) {
    if (1d20 + me.attack < foe.defence) continue;
    Integer crit = gsChance(me.crit, 100);
    Integer damage = gsRoll(me.damage) * (crit ? 2 : 1);
    if (!(crit && CRIT_PIERCES)) damage -= foe.armour;
    foe.hp -= gsMax(MIN_DAMAGE, damage);
  }
}

Unit a = UNITS[A];
Unit b = UNITS[B];
Integer aTurn = a.speed == b.speed ? gsChance(1, 2) : a.speed > b.speed;
Integer turns = 0;
while (a.hp > 0 && b.hp > 0) {
  if (aTurn) act(a, b, UNITS[A].hp);
  else act(b, a, UNITS[B].hp);
  aTurn = !aTurn;
  turns++;
}
return a.hp > 0;
