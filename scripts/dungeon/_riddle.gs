// The sphinx gives the key of the crypt for the right answer.
String guess = gsGetText(TARGET, "The sphinx asks: what speaks without a mouth?", "", 120);
if (!gsMentions(guess, "echo")) gsRefuse("The sphinx yawns.");
if (!gsInventoryGet(TARGET, "Bag", "Key")) gsInventoryAdd(TARGET, "Bag", "Key", 1);
gsSayAsChar(CALLER, $"/me drops a key at the feet of {TARGET}, who takes it.");
