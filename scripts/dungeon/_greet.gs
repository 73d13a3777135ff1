// Mabel greets the players who come back from the dungeon.
if (gsIsPlayer(TARGET) && EVENT["from"] == "gate")
  gsSayAsChar(CALLER, $"Welcome back, {TARGET}. Say the word if you want to buy something.");
