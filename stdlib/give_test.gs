void testItShowsItsUsage() {
  gsTestFails("Usage: give [COUNT] ITEM to NAME");
  gsTestPlay("give", CALLER, {}, ["potion", "to"]);
}

void testTheStartOfEachNameIsEnough() {
  Character tom = gsTestCharacter("Old Tom", {});
  gsInventoryAdd(CALLER, "Bag", "Potion", 3);
  Integer had = gsInventoryGet(tom, "Bag", "Potion");
  gsTestPlay("give", CALLER, {}, ["2", "pot", "to", "tom"]);
  gsTestPlay("give", CALLER, {}, ["potion", "old"]);
  gsAssert(gsInventoryGet(tom, "Bag", "Potion") == had + 3);
}

void testNobodyTakesByGivingLessThanOne() {
  gsTestFails("Give at least one.");
  gsTestPlay("give", CALLER, {}, ["-1", "potion", "to", "bram"]);
}
