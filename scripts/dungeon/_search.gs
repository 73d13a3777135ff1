// The first to touch a corpse gets what it holds.
for (String item in gsInventoryList(CALLER, "Bag")) {
  Integer count = gsInventoryGet(CALLER, "Bag", item);
  if (gsGive(CALLER, TARGET, "Bag", item, count) != "") gsRefuse("Your bag is too full.");
  gsSayToChar(TARGET, $"You find {count} {item}.");
}
gsDestroy(CALLER);
