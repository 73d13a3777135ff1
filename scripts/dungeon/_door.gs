// A key opens the door for half a minute. Without one, a touch costs 1d6 health.
import combat;

if (gsGetKV(CALLER, "Locked") == "0") gsRefuse("It is open.");
if (!gsInventoryGet(TARGET, "Bag", "Key")) {
  Integer damage = 1d6;
  gsSayToChar(TARGET, $"A dart hits you for {damage} damage.");
  gsSayToOthers(TARGET, $"A dart hits {TARGET}.");
  combat.hurt(TARGET, damage);
  return;
}
gsSetKV(CALLER, "Locked", 0);
gsSayAsChar(CALLER, "/me swings open.");
gsWait(30);
gsSetKV(CALLER, "Locked", 1);
gsSayAsChar(CALLER, "/me slams shut.");
