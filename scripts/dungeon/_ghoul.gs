// At each turn the ghoul claws a player, or else takes any exit that is not barred.
import combat;

List prey = [];
for (Character each in gsOnline())
  if (gsPlace(each) == gsPlace(CALLER) && combat.health(each) > 0) prey += each;
if (gsLength(prey) > 0) combat.strike(CALLER, gsPick(prey), combat.DODGE);
else gsMove(CALLER, gsPick(gsValues(gsExits(gsPlace(CALLER)))));
