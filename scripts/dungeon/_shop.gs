// Mabel sells to whoever says "buy".
const Map<Integer> PRICES = {"Torch": 8, "Potion": 5};

Map labels = {};
for (String each in PRICES) labels[each] = $"{each} ({PRICES[each]} gold)";
String item = gsGetChoice(
  TARGET, "Mabel asks: what will it be?", labels + {"Nothing": "Nothing"}, "Nothing"
);
if (item == "Nothing") return;

// All of this is read after the answer, which may come much later.
Integer gold = gsGetKV(TARGET, "Gold");
if (!gsContains(gsNearby(CALLER), TARGET)) {
  gsSayToChar(TARGET, "Mabel does not deliver.");
} else if (gold < PRICES[item]) {
  gsSayAsChar(CALLER, $"Come back with {PRICES[item]} gold, {TARGET}.");
} else if (gsInventoryAdd(TARGET, "Bag", item, 1) != "") {
  gsSayAsChar(CALLER, $"Your bag is full, {TARGET}.");
} else {
  gsAddKV(TARGET, "Gold", -PRICES[item]);
  gsSayAsChar(CALLER, $"/me sells {TARGET} a {gsLower(item)}.");
}
