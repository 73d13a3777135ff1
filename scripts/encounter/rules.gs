// One creature: attacks, saves, conditions and death saves. From the SRD 5.1, as data.gs credits.
import conditions;
import data;

data.Fighter spawn(String kind, String name) {
  data.Fighter c = gsContains(data.HEROES, kind)
    ? data.HEROES[kind]
    : data.foe(data.MONSTERS[kind]);
  c.name = name;
  c.max = c.hp;
  return c;
}

void tell(String text) {
  gsSayAsHUD(CALLER, text);
}

Integer has(data.Fighter c, String condition) {
  return gsContains(c.conditions, condition);
}

Integer helpless(data.Fighter c) {
  return has(c, "paralysed") || c.state != "up";
}

Integer blessing(data.Fighter c) {
  return has(c, "blessed") ? 1d4 : 0;
}

Integer d20(Integer edge) {
  return edge > 0 ? gsMax(1d20, 1d20) : edge < 0 ? gsMin(1d20, 1d20) : 1d20;
}

Integer saves(data.Fighter c, String ability, Integer dc) {
  if (helpless(c) && (ability == "str" || ability == "dex")) return false;
  return 1d20 + gsGet(c.saves, ability, 0) + blessing(c) >= dc;
}

void hurt(ref data.Fighter c, Integer damage, Integer crit = false) {
  if (c.state == "dying" || c.state == "stable") {
    c.fails += 1 + crit;
    c.state = c.fails >= 3 ? "dead" : "dying";
  } else if (damage < c.hp) {
    c.hp -= damage;
  } else {
    c.state = c.side == "foe" || damage - c.hp >= c.max ? "dead" : "dying";
    c.hp = 0;
    c.conditions = {};
    if (c.state == "dying") tell($"{c.name} falls, dying.");
  }
  if (c.state == "dead") tell($"{c.name} dies.");
}

void settle(ref data.Fighter c, String state) {
  c.state = state;
  c.passes = 0;
  c.fails = 0;
}

void heal(ref data.Fighter c, Integer amount) {
  c.hp = gsMin(c.max, c.hp + amount);
  settle(c, "up");
  tell($"{c.name} heals to {c.hp}.");
}

void deathSave(ref data.Fighter c) {
  Integer roll = 1d20;
  if (roll == 20) {
    heal(c, 1);
    return;
  }
  if (roll >= 10) c.passes++;
  else c.fails += roll == 1 ? 2 : 1;
  tell($"{c.name} rolls a death save: {roll} ({c.passes} passed, {c.fails} failed).");
  if (c.fails >= 3) c.state = "dead";
  else if (c.passes >= 3) settle(c, "stable");
}

void attack(data.Fighter a, ref data.Fighter t, String name) {
  data.Attack w = data.ATTACKS[name];
  Integer prone = has(t, "prone");
  Integer edge = (helpless(t) || prone && !w.ranged)
    - (has(a, "poisoned") || has(a, "prone") || has(t, "dodging") || prone && w.ranged);
  Integer natural = d20(edge);
  Integer total = natural + w.hit + blessing(a);
  if (natural == 1 || natural < 20 && total < t.ac) {
    tell($"{a.name} misses {t.name} with {name} ({total} vs {t.ac}).");
    return;
  }
  Integer crit = natural == 20 || !w.ranged && helpless(t);
  if (edge >= 0) w.dice += a.sneak;
  Integer damage = gsRoll(w.dice) + (crit ? gsRoll(w.dice) : 0) + w.plus;
  tell($"{a.name} {crit ? "CRITS" : "hits"} {t.name} with {name} for {damage}.");
  hurt(t, damage, crit);
  if (w.inflicts != "" && t.state == "up" && !saves(t, w.save, w.dc)) {
    t.conditions[w.inflicts] = conditions.Condition(1);
    tell($"{t.name} is {w.inflicts}.");
  }
}

void endOfTurn(ref data.Fighter c) {
  for (ref conditions.Condition it in c.conditions)
    if (it.rounds > 1 && it.save != "" && saves(c, it.save, it.dc)) it.rounds = 0;
  for (String name in conditions.tick(c.conditions)) tell($"{c.name} is no longer {name}.");
}
