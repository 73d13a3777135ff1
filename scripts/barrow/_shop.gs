// The pedlar sells to whoever says buy.

const Map<Integer> PRICES = {"Potion": 5, "Rope": 8};
String item = gsGetChoice(TARGET, "What will it be?", gsKeys(PRICES));
if (gsAddBalance(TARGET, "gold", -PRICES[item]) != "") gsRefuse($"That costs {PRICES[item]} gold.");
gsInventoryAdd(TARGET, "Bag", item, 1);
gsSayAsChar(CALLER, $"/me sells {TARGET} a {item}.");
