// One deal of Hearts. The caller plays any legal card, and three bots duck. How many points does the caller take?
import decks;

const String RANKS = "23456789TJQKA";

String suit(String card) { return gsSlice(card, 1); }
Integer rank(String card) { return gsListFind(gsSplit(RANKS, ""), gsSlice(card, 0, 1)); }
Integer points(String card) { return card == "QS" ? 13 : suit(card) == "H" ? 1 : 0; }

List<String> legal(List<String> hand, List<String> trick, Integer broken) {
  List<String> allowed = [];
  if (trick != []) allowed = [card for (String card in hand) if (suit(card) == suit(trick[0]))];
  else if (gsContains(hand, "2C")) allowed = ["2C"];
  else if (!broken) allowed = [card for (String card in hand) if (suit(card) != "H")];
  return allowed == [] ? hand : allowed;
}

// A bot plays its lowest card, or throws away its worst if it cannot follow suit.
String botPlays(List<String> cards, List<String> trick) {
  Integer discarding = trick != [] && suit(cards[0]) != suit(trick[0]);
  String choice = cards[0];
  for (String card in cards) {
    if (discarding) {
      if (20 * points(card) + rank(card) > 20 * points(choice) + rank(choice)) choice = card;
    } else if (rank(card) < rank(choice)) choice = card;
  }
  return choice;
}

List<String> deck = gsShuffle(decks.STANDARD);
List<List<String>> hands = [];
Integer leader = 0;
for (Integer seat = 0; seat < 4; seat++) {
  hands += [decks.deal(deck, 13)];
  if (gsContains(hands[seat], "2C")) leader = seat;
}

List<Integer> taken = [0, 0, 0, 0];
Integer broken = false;
while (hands[0] != []) {
  List<String> trick = [];
  Integer winning = 0;
  for (Integer i = 0; i < 4; i++) {
    Integer seat = (leader + i) % 4;
    List<String> cards = legal(hands[seat], trick, broken);
    String card = seat == 0 ? gsGetChoice(CALLER, $"On the table: {trick}. Your card?", cards) : botPlays(cards, trick);
    trick += gsTake(hands[seat], gsListFind(hands[seat], card));
    if (suit(card) == "H") broken = true;
    if (suit(card) == suit(trick[0]) && rank(card) > rank(trick[winning])) winning = i;
  }
  leader = (leader + winning) % 4;
  taken[leader] += gsSum([points(each) for (String each in trick)]);
  gsSayAsHUD(CALLER, $"Seat {leader + 1} takes {gsJoin(trick, " ")}.");
}

// Whoever takes every point has shot the moon, and the others get them instead.
if (gsContains(taken, 26)) return 26 - taken[0];
return taken[0];
