// Attack someone, who may dodge or block.

// odds: public

import combat;

if (combat.health(CALLER) <= 0) {
  gsSayToChar(CALLER, "You are too hurt to fight. Rest first.");
  return 0;
}
Character target = gsDefined("TARGET") ? TARGET : combat.chooseTarget(CALLER);
Integer damage = combat.attack(CALLER, target);
return damage;
