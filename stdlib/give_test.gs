void testItShowsItsUsage() {
  gsTestFails("Usage: give [COUNT] ITEM to NAME");
  gsTestPlay("give", CALLER, {}, ["potion", "to"]);
}

void testTheStartOfEachNameIsEnough() {
  Character tom = gsTestCharacter("Old Tom", {});
  gsInventoryAdd(CALLER, "Bag", "Potion", 2);
  Integer had = gsInventoryGet(tom, "Bag", "Potion");
  gsTestPlay("give", CALLER, {}, ["2", "pot", "to", "tom"]);
  gsAssert(gsInventoryGet(tom, "Bag", "Potion") == had + 2);
}

void testNobodyTakesByGivingLessThanOne() {
  gsTestFails("Give at least one.");
  gsTestPlay("give", CALLER, {}, ["-1", "potion", "to", "bram"]);
}
