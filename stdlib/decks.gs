// Decks of cards. A deck is a List of names, with its top card first.

// The 52 playing cards, as a rank and a suit: "2S" to "AC", with T for ten.
const List<String> STANDARD = gsWords(gsJoin([
  gsJoin([rank + suit for (String rank in gsSplit("23456789TJQKA", ""))], " ")
  for (String suit in ["S", "H", "D", "C"])
], " "));

// Takes cards off the top of the deck, and gives them. An error if it has too few.
List<String> deal(ref List<String> deck, Integer count) {
  Integer size = gsLength(deck);
  gsAssert(count >= 0 && count <= size, $"Cannot deal {count} from a deck of {size}.");
  List<String> hand = gsSlice(deck, 0, count);
  deck = gsSlice(deck, count, size);
  return hand;
}

// Draws from a deck that is kept in a key of `owner`. An empty one is refilled with `cards`, shuffled.
String draw(Character owner, String key, List<String> cards = STANDARD) {
  List<String> deck = gsFromJson(gsGetKV(owner, key, "[]"));
  if (gsLength(deck) == 0) deck = gsShuffle(cards);
  String card = deal(deck, 1)[0];
  gsSetKV(owner, key, gsToJson(deck));
  return card;
}
