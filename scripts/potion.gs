// Drink a healing potion. The count is changed after the prompt, with gsAddKV, and then checked:
// a failed check undoes the change, so two runs can never share the last potion.

const String POTIONS = "Bag.Potions";

if (gsGetKV(CALLER, POTIONS, "") == "") gsSetKV(CALLER, POTIONS, 2);
if (gsGetChoice(CALLER, "Drink a potion?", ["Yes", "No"], "No") == "No") return;

gsAssert(gsAddKV(CALLER, POTIONS, -1) >= 0, "You have no potion left.");
Integer healed = 2d4 + 2;
gsAddKV(CALLER, "Health.Health", healed);
gsSayAsChar(CALLER, "/me drinks a potion and gains " + healed + " health.");
