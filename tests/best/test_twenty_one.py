"""Twenty-one from one shuffled deck, against a fixed total of 18."""

from fractions import Fraction
from functools import cache

import pytest

from gsruntime import Runtime, Source, World


@cache
def direct(left, total=0, has_ace=False, cards=0):
    """The value with best play. `left` has the copies of each card, from ace to ten."""
    if total > 21:
        return -1
    hit = sum(
        Fraction(copies, sum(left))
        * direct(
            (*left[:at], copies - 1, *left[at + 1 :]), total + at + 1, has_ace or not at, cards + 1
        )
        for at, copies in enumerate(left)
        if copies
    )
    best = total + 10 if has_ace and total <= 11 else total
    return hit if cards < 2 else max(hit, (best > 18) - (best < 18))


PLAIN = """
List<Integer> deck = [];
for (Integer rank = 1; rank <= 13; rank++) deck += gsRepeat(gsMin(rank, 10), 4);
deck = gsShuffle(deck);
Integer score(List<Integer> hand) {
  Integer total = gsSum(hand);
  return gsContains(hand, 1) && total <= 11 ? total + 10 : total;
}
List<Integer> hand = [gsTake(deck), gsTake(deck)];
while (score(hand) <= 21) {
  if (gsGetChoice(CALLER, $"You hold {gsSort(hand)}.", ["Hit", "Stand"]) == "Stand") break;
  hand += gsTake(deck);
}
return score(hand) > 21 || score(hand) < 18 ? -1 : score(hand) > 18;
"""
SUITS = """
record Card { Integer rank; String suit; }
Card draw(ref List<Card> deck) { return gsTake(deck); }
List<Card> deck = [];
for (String suit in ["clubs", "diamonds", "hearts", "spades"]) {
  for (Integer rank = 1; rank <= 13; rank++) deck += Card(rank, suit);
}
deck = gsShuffle(deck);
Integer total = 0;
Integer aces = 0;
for (Integer cards = 0; total <= 21; cards++) {
  if (cards >= 2 && gsGetChoice(CALLER, $"You have {total}.", ["Hit", "Stand"]) == "Stand") break;
  Card card = draw(deck);
  gsSayToChar(CALLER, $"You draw a {card.rank}.");
  total += card.rank == 1 ? 11 : gsMin(card.rank, 10);
  if (card.rank == 1) aces++;
  while (total > 21 && aces > 0) { total -= 10; aces--; }
}
return total > 21 || total < 18 ? -1 : total > 18;
"""


@pytest.mark.parametrize("text", [PLAIN, SUITS], ids=["a hand of numbers", "cards with suits"])
def test_best_play_equals_a_direct_solver(text):
    world = World()
    best = Runtime(world).best(Source(text), world.add_character("Ada"), max="Ada")
    assert best.value == direct((4,) * 9 + (16,))
