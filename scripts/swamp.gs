// Carry a letter through a swamp of snakes, and spend the fee on potions first if you like.
// Gives 1 if you reach the far side. The sample world's catalogue has all that it names.

import combat;

const Integer SNAKES = 4;
const Integer SECONDS_BETWEEN_SNAKES = 10;
const Integer FEE = 35;
const String PRICE = "1s 5c";

void buy(Integer potions) {
  String refusal = gsAddBalance(CALLER, "Coin", -potions * gsParseCoins("Coin", PRICE));
  if (refusal == "") refusal = gsInventoryAdd(CALLER, "Bag", "Potion", potions);
  // Failing undoes the payment too.
  if (refusal != "") gsFail(refusal);
}

// Poison lowers Agility, so that one bite makes the next more likely.
void meetSnake() {
  if (1d20 + combat.stat(CALLER, "Agility") > 12) return;
  gsSayAsChar(CALLER, "/me is bitten.");
  gsApplyEffect(CALLER, "Poison", 60);
  combat.hurt(CALLER, 1d6);
}

void drink() {
  if (gsInventoryAdd(CALLER, "Bag", "Potion", -1) != "") return;
  gsSayAsChar(CALLER, "/me drinks a potion.");
  gsRemoveEffect(CALLER, "Poison");
  gsAddKV(CALLER, combat.HEALTH, 2d4);
}

gsAddBalance(CALLER, "Coin", FEE);
String purse = gsFormatCoins("Coin", gsGetBalance(CALLER, "Coin"));
String offer = "You have " + purse + ". How many potions, at " + PRICE + " each?";
buy(gsGetChoice(CALLER, offer, [0, 1, 2], "0"));

for (Integer snake = 0; snake < SNAKES; snake++) {
  gsWait(SECONDS_BETWEEN_SNAKES);
  meetSnake();
  if (combat.health(CALLER) == 0) return 0;
  if (combat.health(CALLER) <= 6) drink();
}
gsSayAsChar(CALLER, "/me reaches the far side.");
return 1;
