// A poisoned dart. The poison bites every ten seconds, a little less each time. Each bite is
// committed as it happens, and the rest still come if the server restarts.

import combat;

const Integer SECONDS_BETWEEN_BITES = 10;

Character target = gsDefined("TARGET") ? TARGET : gsSelectCharacter(CALLER, "Whom do you poison?");
gsSayAsChar(CALLER, "/me hits " + target + " with a poisoned dart.");

Integer total = 0;
for (Integer strength = 1d4; strength > 0; strength--) {
  gsWait(SECONDS_BETWEEN_BITES);
  if (combat.health(target) <= 0) break;
  gsSayAsHUD(target, "The poison bites " + target + " for " + strength + " damage.");
  combat.hurt(target, strength);
  total += strength;
}
return total;
