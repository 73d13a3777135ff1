// Does an army of A beat an army of B that costs the same?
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
const Integer BUDGET = 300;
const Integer CRIT_PIERCES = false;
void volley(List<Unit> us, ref List<Unit> them) {
  for (Unit me in us) {
    for (Integer i = 0; i < me.attacks && gsLength(them) > 0; i++) {
      Integer t = gsRand(0, gsLength(them) - 1);
      if (1d20 + me.attack < them[t].defence) continue;
      Integer crit = gsChance(me.crit, 100);
      Integer damage = gsRoll(me.damage) * (crit ? 2 : 1);
      if (!(crit && CRIT_PIERCES)) damage -= them[t].armour;
      them[t].hp -= gsMax(1, damage);
      if (them[t].hp <= 0) gsTake(them, t);
    }
  }
}
List<Unit> a = gsRepeat(UNITS[A], BUDGET / UNITS[A].cost);
List<Unit> b = gsRepeat(UNITS[B], BUDGET / UNITS[B].cost);
if (UNITS[B].speed > UNITS[A].speed) volley(b, a);
while (gsLength(a) > 0 && gsLength(b) > 0) {
  volley(a, b);
  volley(b, a);
}
return gsLength(a) > 0;
