// In a whole game of Dominion, does Big Money with one Smithy, going first, beat plain Big Money?
record Card { Integer coins = 0; Integer points = 0; }
const Map<Card> CARDS = {"Copper": Card(1), "Silver": Card(2), "Gold": Card(3), "Smithy": Card(), "Estate": Card(0, 1), "Duchy": Card(0, 3), "Province": Card(0, 6)};
record Player { Integer wantsSmithy; List<String> deck = []; List<String> hand = []; List<String> discard = []; }
void draw(ref Player p, Integer n) {
  for (Integer i = 0; i < n; i++) {
    if (p.deck == []) { p.deck = gsShuffle(p.discard); p.discard = []; }
    if (p.deck == []) return;
    p.hand += p.deck[0];
    p.deck = gsRemove(p.deck, 0);
  }
}
Map<Integer> supply = {"Province": 8, "Duchy": 8, "Estate": 8, "Gold": 30, "Silver": 40, "Smithy": 10};
List<Player> players = [Player(true), Player(false)];
for (ref Player p in players) { p.discard = [i < 7 ? "Copper" : "Estate" for (Integer i in gsRange(0, 10))]; draw(p, 5); }
Integer seat = 0;
while (supply["Province"] > 0) {
  Player me = players[seat];
  if (gsContains(me.hand, "Smithy")) draw(me, 3);
  Integer coins = gsSum([CARDS[c].coins for (String c in me.hand)]);
  String buy = "";
  if (coins >= 8) buy = "Province";
  else if (coins >= 5 && supply["Province"] <= 4 && supply["Duchy"] > 0) buy = "Duchy";
  else if (coins >= 6) buy = "Gold";
  else if (coins >= 4 && me.wantsSmithy) { buy = "Smithy"; me.wantsSmithy = false; }
  else if (coins >= 3) buy = "Silver";
  if (buy != "" && supply[buy] > 0) { supply[buy]--; me.discard += buy; }
  me.discard += me.hand;
  me.hand = [];
  draw(me, 5);
  players[seat] = me;
  seat = 1 - seat;
}
List<Integer> score = [gsSum([CARDS[c].points for (String c in p.deck + p.hand + p.discard)]) for (Player p in players)];
return score[0] > score[1] ? "smithy" : score[0] < score[1] ? "money" : "tie";
