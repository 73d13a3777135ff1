// The guard keeps monsters away from the square, and lets nobody go north in the dark.
if (!gsIsPlayer(TARGET)) {
  if (EVENT["to"] == "square") gsRefuse("Back, you brute!");
} else if (EVENT["direction"] == "north" && !gsInventoryGet(TARGET, "Bag", "Torch")) {
  gsRefuse("The guard bars your way: no torch, no entry. Say buy to Mabel.");
}
