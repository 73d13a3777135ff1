"""Ten questions about cards and bags, as designers write them, each against a solver for it alone."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb, prod

import pytest

from gsruntime import Source

QUESTIONS = {}


def question(source):
    """Register a script with the function that works out its odds directly."""

    def register(solver):
        QUESTIONS[solver.__name__] = source, solver
        return solver

    return register


def draws(counts):
    """Yield each kind that can be drawn from these counts, its chance, and the counts that are left."""
    for kind, count in enumerate(counts):
        if count:
            yield (
                kind,
                Fraction(count, sum(counts)),
                (*counts[:kind], count - 1, *counts[kind + 1 :]),
            )


def hands(counts, size):
    """Yield each hand of this size, as counts of each kind, with its chance."""

    def ways(kinds, left):
        if not kinds:
            return [] if left else [()]
        return [
            (n, *rest) for n in range(min(kinds[0], left) + 1) for rest in ways(kinds[1:], left - n)
        ]

    for hand in ways(counts, size):
        yield hand, Fraction(prod(map(comb, counts, hand)), comb(sum(counts), size))


def mix(branches):
    """Add up pairs of a chance and a distribution."""
    total = Counter()
    for chance, outcomes in branches:
        for outcome, share in outcomes.items():
            total[outcome] += chance * share
    return total


@question("""
// The Quacks of Quedlinburg: how far does the pot fill, if you stop once the white chips reach 6?
record Chip { String colour; Integer value; }
List<Chip> bag = gsRepeat(Chip("white", 1), 4) + gsRepeat(Chip("white", 2), 2) + [Chip("white", 3)];
bag += [Chip("orange", 1), Chip("orange", 1), Chip("green", 1), Chip("red", 2), Chip("red", 2), Chip("blue", 4)];
List<Chip> pot = [];
Integer space = 0;
Integer white = 0;
while (white < 6) {
  Chip chip = gsTake(bag, gsRand(0, gsLength(bag) - 1));
  space += chip.value;
  if (chip.colour == "red" && gsContains(pot, Chip("orange", 1))) space++;
  if (chip.colour == "white") white += chip.value;
  pot += chip;
}
return white > 7 ? 0 : space;
""")
def quacks_pot():
    values = (1, 2, 3, 1, 1, 2, 4)

    @cache
    def play(bag, space, white):
        if white >= 6:
            return {0 if white > 7 else space: 1}
        return mix(
            (
                p,
                play(
                    left, space + values[k] + (k == 5 and bag[3] < 2), white + values[k] * (k < 3)
                ),
            )
            for k, p, left in draws(bag)
        )

    return play((4, 2, 1, 2, 1, 2, 1), 0, 0)


@question("""
// Magic: how many lands have you seen by turn three, if you mulligan twice at most for 2 to 5 lands?
List<String> library = gsRepeat("land", 17) + gsRepeat("creature", 15) + gsRepeat("spell", 8);
List<String> hand = [];
for (Integer mulligans = 0; mulligans <= 2; mulligans++) {
  library = gsShuffle(library + hand);
  hand = [];
  for (Integer i = 0; i < 7 - mulligans; i++) hand += gsTake(library);
  Integer lands = gsCount(hand, "land");
  if (lands >= 2 && lands <= 5) break;
}
for (Integer turn = 2; turn <= 3; turn++) hand += gsTake(library);
return gsCount(hand, "land");
""")
def magic_mulligans():
    def keep(lands, others):
        return mix((p, {lands + more: 1}) for (more, _), p in hands((17 - lands, 23 - others), 2))

    def deal(size):
        return mix(
            (p, keep(*hand) if size == 5 or 2 <= hand[0] <= 5 else deal(size - 1))
            for hand, p in hands((17, 23), size)
        )

    return deal(7)


@question("""
// Star Realms: what do you spend in three turns, buying the dearest card that you can from the trade row?
List<Integer> deck = gsShuffle(gsRepeat(1, 6) + gsRepeat(2, 6) + gsRepeat(3, 5) + gsRepeat(4, 4) + gsRepeat(6, 3));
List<Integer> row = [];
while (gsLength(row) < 5) row += gsTake(deck);
Integer spent = 0;
for (Integer trade in [3, 4, 6]) {
  List<Integer> affordable = [cost for (Integer cost in row) if (cost <= trade)];
  if (affordable == []) continue;
  Integer slot = gsListFind(row, gsMax(affordable));
  spent += row[slot];
  row[slot] = gsTake(deck);
}
return spent;
""")
def trade_row():
    costs, full = (1, 2, 3, 4, 6), (6, 6, 5, 4, 3)

    @cache
    def play(deck, row, trades, spent):
        if not trades:
            return {spent: 1}
        bought = max((k for k, n in enumerate(row) if n and costs[k] <= trades[0]), default=None)
        if bought is None:
            return play(deck, row, trades[1:], spent)
        rest = [n - (k == bought) for k, n in enumerate(row)]
        return mix(
            (
                p,
                play(
                    left,
                    tuple(n + (k == new) for k, n in enumerate(rest)),
                    trades[1:],
                    spent + costs[bought],
                ),
            )
            for new, p, left in draws(deck)
        )

    return mix(
        (p, play(tuple(n - m for n, m in zip(full, row, strict=True)), row, (3, 4, 6), 0))
        for row, p in hands(full, 5)
    )


@question("""
// Dominion: how many Golds have you bought after five turns of buying the best treasure?
record Player { List<Integer> deck; List<Integer> discard = []; }
Integer draw(ref Player p) {
  if (p.deck == []) {
    p.deck = gsShuffle(p.discard);
    p.discard = [];
  }
  return gsTake(p.deck);
}
Player me = Player(gsShuffle(gsRepeat(1, 7) + gsRepeat(0, 3)));
Integer golds = 0;
for (Integer turn = 1; turn <= 5; turn++) {
  List<Integer> hand = [];
  for (Integer i = 0; i < 5; i++) hand += draw(me);
  Integer coins = gsSum(hand);
  if (coins >= 6) { me.discard += 3; golds++; }
  else if (coins >= 3) me.discard += 2;
  me.discard += hand;
}
return golds;
""")
def dominion_golds():
    @cache
    def play(deck, discard, hand, turns, golds):
        if sum(hand) == 5:
            coins = sum(k * n for k, n in enumerate(hand))
            bought = 3 if coins >= 6 else 2 if coins >= 3 else None
            discard = tuple(discard[k] + hand[k] + (k == bought) for k in range(4))
            golds += bought == 3
            return play(deck, discard, (0,) * 4, turns - 1, golds) if turns > 1 else {golds: 1}
        if not any(deck):
            deck, discard = discard, deck
        return mix(
            (
                p,
                play(
                    left, discard, tuple(n + (k == new) for k, n in enumerate(hand)), turns, golds
                ),
            )
            for new, p, left in draws(deck)
        )

    return play((3, 7, 0, 0), (0,) * 4, (0,) * 4, 5, 0)


@question("""
// A Tarokka reading: what is the omen of three cards, each upright or reversed? The last counts double.
record Arcanum { String name; Integer upright; Integer reversed; }
const List<Arcanum> ARCANA = [
  Arcanum("Artifact", 2, 0), Arcanum("Beast", -1, 1), Arcanum("Broken One", -2, 0), Arcanum("Darklord", -3, -1),
  Arcanum("Donjon", -1, 0), Arcanum("Seer", 2, -1), Arcanum("Ghost", 0, -2), Arcanum("Executioner", -2, 1),
  Arcanum("Horseman", -3, 0), Arcanum("Innocent", 3, -1), Arcanum("Marionette", 0, 1), Arcanum("Mists", 0, 0),
  Arcanum("Raven", 3, 1), Arcanum("Tempter", 1, -2),
];
List<Arcanum> deck = gsShuffle(ARCANA);
Integer omen = 0;
for (Integer place = 0; place < 3; place++) {
  Arcanum card = deck[place];
  if (card.name == "Mists") return 0;
  Integer meaning = gsChance(1, 2) ? card.upright : card.reversed;
  omen += place == 2 ? 2 * meaning : meaning;
}
return omen;
""")
def tarokka_reading():
    upright = (2, -1, -2, -3, -1, 2, 0, -2, -3, 3, 0, 0, 3, 1)
    reverse = (0, 1, 0, -1, 0, -1, -2, 1, 0, -1, 1, 0, 1, -2)

    @cache
    def play(deck, place, omen):
        if place == 3:
            return {omen: 1}
        return mix(
            (
                p / 2,
                {0: 1} if k == 11 else play(left, place + 1, omen + side[k] * (1 + (place == 2))),
            )
            for k, p, left in draws(deck)
            for side in (upright, reverse)
        )

    return play((1,) * 14, 0, 0)


@question("""
// Diablo: how many different pieces of an eight-piece set do you own after twelve drops?
const Map<Integer> DROPS = {
  "helm": 3, "gloves": 4, "boots": 4, "belt": 4, "armour": 2, "shield": 2, "ring": 1, "amulet": 1,
};
List<String> owned = [];
for (Integer run = 0; run < 12; run++) {
  String piece = gsPickWeighted(DROPS);
  if (!gsContains(owned, piece)) owned += piece;
}
return gsLength(owned);
""")
def set_pieces():
    weights = (3, 4, 4, 4, 2, 2, 1, 1)

    @cache
    def play(owned, runs):
        if not runs:
            return {len(owned): 1}
        return mix((Fraction(w, 21), play(owned | {k}, runs - 1)) for k, w in enumerate(weights))

    return play(frozenset(), 12)


@question("""
// Gloomhaven: what do five attacks of strength 3 deal? A miss or a critical reshuffles the modifiers.
const List<String> MODIFIERS = ["miss", "double", "-2", "2"] + gsRepeat("-1", 5) + gsRepeat("1", 5) + gsRepeat("0", 6);
Integer attack(ref List<String> deck, Integer strength) {
  String card = gsTake(deck);
  if (card == "miss" || card == "double") {
    deck = gsShuffle(MODIFIERS);
    return card == "miss" ? 0 : 2 * strength;
  }
  return strength + gsInteger(card);
}
List<String> deck = gsShuffle(MODIFIERS);
Integer damage = 0;
for (Integer i = 0; i < 5; i++) damage += attack(deck, 3);
return damage;
""")
def gloomhaven_attacks():
    full, dealt = (1, 1, 1, 1, 5, 5, 6), (0, 6, 1, 5, 2, 4, 3)

    @cache
    def play(deck, attacks, damage):
        if not attacks:
            return {damage: 1}
        return mix(
            (p, play(full if k < 2 else left, attacks - 1, damage + dealt[k]))
            for k, p, left in draws(deck)
        )

    return play(full, 5, 0)


@question("""
// Hearthstone: on which turn do you hold both combo cards? Each turn you look at the top card first,
// and put it on the bottom unless you need it. The answer is 7 if that takes more than six turns.
List<String> deck = gsShuffle(gsRepeat("giant", 2) + gsRepeat("charge", 2) + gsRepeat("other", 16));
List<String> hand = gsSlice(deck, 0, 3);
deck = gsSlice(deck, 3);
for (Integer turn = 1; turn <= 6; turn++) {
  if (deck[0] == "other" || gsContains(hand, deck[0])) {
    String top = gsTake(deck);
    deck += top;
  }
  hand += gsTake(deck);
  if (gsContains(hand, "giant") && gsContains(hand, "charge")) return turn;
}
return 7;
""")
def scry_for_a_combo():
    # At most 15 cards are seen, so those on the bottom never come round again.
    def take(kind, deck, held, turn):
        held = held | {kind}
        return {turn: 1} if held >= {0, 1} else play(deck, held, turn + 1)

    @cache
    def play(deck, held, turn):
        if turn == 7:
            return {7: 1}
        branches = []
        for top, p, left in draws(deck):
            if top == 2 or top in held:
                branches += [(p * q, take(k, rest, held, turn)) for k, q, rest in draws(left)]
            else:
                branches.append((p, take(top, left, held, turn)))
        return mix(branches)

    return mix(
        (p, play((2 - a, 2 - b, 16 - c), frozenset(k for k, n in enumerate((a, b)) if n), 1))
        for (a, b, c), p in hands((2, 2, 16), 3)
    )


@question("""
// Kemet-style battle cards: two players each turn up four cards of their own deck. By how many fights do you lead?
List<Integer> mine = gsShuffle([1, 1, 2, 2, 3, 3, 4, 5]);
List<Integer> theirs = gsShuffle([1, 2, 2, 2, 3, 3, 4, 4]);
Integer lead = 0;
Integer stake = 1;
for (Integer fight = 0; fight < 4; fight++) {
  Integer a = gsTake(mine);
  Integer b = gsTake(theirs);
  if (a == b) { stake++; continue; }
  lead += a > b ? stake : -stake;
  stake = 1;
}
return lead;
""")
def two_battle_decks():
    @cache
    def play(mine, theirs, lead, stake):
        if sum(mine) == 4:
            return {lead: 1}
        return mix(
            (
                p * q,
                play(left, rest, lead + stake * ((a > b) - (a < b)), stake + 1 if a == b else 1),
            )
            for a, p, left in draws(mine)
            for b, q, rest in draws(theirs)
        )

    return play((2, 2, 2, 1, 1), (1, 3, 2, 2), 0, 1)


@question("""
// Pandemic: how many cities are infected twice? After four cards, an epidemic adds the bottom card to
// the discards, which are shuffled and put back on top. Then three more cards are drawn. Only blue cities count.
const List<String> BLUE = ["Atlanta", "Chicago", "Essen", "London", "Madrid"];
List<String> deck = gsShuffle(BLUE + ["Lima", "Lagos", "Cairo", "Delhi", "Tokyo", "Osaka", "Sydney"]);
List<String> discard = [];
for (Integer i = 0; i < 4; i++) discard += gsTake(deck);
discard += gsTake(deck, gsLength(deck) - 1);
deck = gsShuffle(discard) + deck;
Integer twice = 0;
for (Integer i = 0; i < 3; i++) {
  if (gsContains(BLUE, gsTake(deck))) twice++;
}
return twice;
""")
def pandemic_epidemic():
    drawn = [three for five in combinations(range(12), 5) for three in combinations(five, 3)]
    return mix((Fraction(1, len(drawn)), {sum(city < 5 for city in three): 1}) for three in drawn)


@pytest.mark.parametrize("name", QUESTIONS)
def test_equals_a_direct_solver(runtime, name):
    source, solver = QUESTIONS[name]
    odds = runtime.odds(Source(source))
    assert {value: chance for value, _, chance in odds.outcomes} == solver()
