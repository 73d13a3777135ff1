// A pit hurts each player who comes without a rope.

if (!gsIsPlayer(TARGET) || gsInventoryGet(TARGET, "Bag", "Rope")) return;
gsSayToChar(TARGET, "You fall into a pit.");
gsAddKV(TARGET, "Health.Health", -1d6);
