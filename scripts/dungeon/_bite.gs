// A rat poisons each player who comes in.
if (!gsIsPlayer(TARGET)) return;
gsApplyEffect(TARGET, "Poison", 17);
gsSayToChar(TARGET, "A rat bites you.");
gsSayToOthers(TARGET, $"A rat bites {TARGET}.");
