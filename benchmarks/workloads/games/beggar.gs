// How many cards are played in a game of Beggar-my-neighbour, in hundreds, up to 1000?
List<Integer> deck = gsShuffle([rank <= 4 ? rank : 0 for (Integer rank in gsRange(1, 14)) for (Integer suit in gsRange(0, 4))]);
List<List<Integer>> hands = [gsSlice(deck, 0, 26), gsSlice(deck, 26, 52)];
List<Integer> pile = [];
Integer me = 0;
Integer owed = 0;
Integer played = 0;
while (hands[me] != [] && played < 1000) {
  Integer card = hands[me][0];
  hands[me] = gsRemove(hands[me], 0);
  pile += card;
  played++;
  if (card > 0) { owed = card; me = 1 - me; }
  else if (owed == 0) me = 1 - me;
  else {
    owed--;
    if (owed == 0) { me = 1 - me; hands[me] += pile; pile = []; }
  }
}
return played / 100 * 100;
