// A player who falls loses half their gold, and soon wakes in the square.
if (gsInteger(EVENT["new"]) > 0 || gsInteger(EVENT["old"]) <= 0) return;

Integer gold = gsGetKV(CALLER, "Gold");
gsAddKV(CALLER, "Gold", -(gold / 2));
gsRemoveEffect(CALLER, "Poison");
gsSayToChar(CALLER, $"You die, and lose {gold / 2} gold.");
gsWait(3);

gsSetKV(CALLER, "Health.Health", gsGetKV(CALLER, "Health.initialHealth"));
// Someone who is offline cannot be teleported, and wakes where they fell.
if (gsSayToCharIfOnline(CALLER, "You wake, whole again.")) gsTeleport(CALLER, "square");
