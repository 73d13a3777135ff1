// A monster that falls leaves a corpse with its loot. Everyone hears of the ghoul's end.
if (gsInteger(EVENT["new"]) > 0) return;

Character corpse = gsSpawn("Corpse", gsPlace(CALLER));
if ("" + CALLER == "Ghoul") {
  gsInventoryAdd(corpse, "Bag", "Potion", 1d3);
  for (Character each in gsOnline()) gsSayToChar(each, $"A bell tolls: {TARGET} slew the ghoul.");
} else {
  gsInventoryAdd(corpse, "Bag", "Tail", 1);
}
gsDestroy(CALLER);
