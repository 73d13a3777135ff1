// Old Tom pays for the tails, and throws them away so that his bag never fills.
Integer count = EVENT["count"];
gsInventoryAdd(CALLER, "Bag", "Tail", -count);
gsAddKV(TARGET, "Gold", 5 * count);
gsSayAsChar(CALLER, $"/me pays {TARGET} {5 * count} gold.");
