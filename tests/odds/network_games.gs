// == ore: a histogram in a List
List counts = [0 for (Integer i in gsRange(0, 11))];
Integer left = 10;
while (left > 0) { counts[1d10]++; left--; }
Integer height = 1;
for (Integer face = 2; face <= 10; face++) if (counts[face] >= counts[height]) height = face;
return counts[height] < 2 ? "no set" : $"{counts[height]}x{height}";

// == ore: a Map that grows
Map<Integer> counts = {};
for (Integer die in gsPool(10, 10)) counts["" + die] = gsGet(counts, "" + die, 0) + 1;
Integer width = 0;
Integer height = 0;
for (Integer face = 1; face <= 10; face++) {
  Integer n = gsGet(counts, "" + face, 0);
  if (n >= width) { width = n; height = face; }
}
return width < 2 ? "no set" : width + "x" + height;

// == ore: the widest of a Map's values
Map<Integer> counts = {};
for (Integer i = 0; i < 10; i++) { String face = 1d10; counts[face] = gsGet(counts, face, 0) + 1; }
return gsMax(gsValues(counts));

// == ore: runs in the sorted dice of gsRollDetail
List dice = gsSort(gsRollDetail("10d10")["dice"]);
Integer width = 1;
Integer height = 0;
Integer run = 1;
for (Integer i = 1; i < gsLength(dice); i++) {
  run = dice[i] == dice[i - 1] ? run + 1 : 1;
  if (run >= width) { width = run; height = dice[i]; }
}
return width < 2 ? "no set" : width + "x" + height;

// == opposed: taking the highest each time
Integer highest(ref List dice) {
  Integer top = gsMax(dice);
  dice = gsRemove(dice, gsListFind(dice, top));
  return top;
}
List attack = [1d8 for (Integer i in gsRange(0, 6))];
List defence = [1d8 for (Integer i in gsRange(0, 5))];
Integer wins = 0;
while (gsLength(defence) > 0) if (highest(attack) > highest(defence)) wins++;
return wins;

// == opposed: with messages and wounds in the world
List attack = gsPool(6, 8);
List defence = gsPool(5, 8);
gsSetKV(CALLER, "wounds", 0);
gsSayAsHUD(CALLER, $"Attack: {attack}. Defence: {defence}.");
Integer wins = 0;
for (Integer i = 0; i < 5; i++) {
  if (attack[i] > defence[i]) { wins++; gsAddKV(CALLER, "wounds", 1); gsSayAsHUD(CALLER, "A hit with " + attack[i]); }
}
gsSetKV(CALLER, "last", wins);
return wins;

// == opposed: wounds read back from the world
List attack = gsPool(6, 8);
List defence = gsPool(5, 8);
gsSetKV(CALLER, "wounds", 0);
for (Integer i = 0; i < 5; i++) if (attack[i] > defence[i]) gsAddKV(CALLER, "wounds", 1);
Integer wins = gsGetKV(CALLER, "wounds");
return wins;

// == keep: records sorted by a field
record Die { Integer value; String colour; }
List<Die> dice = [];
for (Integer i = 0; i < 9; i++) dice += Die(1d10, i < 3 ? "red" : "white");
Integer total = 0;
for (Die die in gsSlice(gsSortBy(dice, "value", 1), 0, 3)) total += die.value;
return total;

// == keep: the top three in variables
List dice = [1d10 for (Integer i in gsRange(0, 9))];
Integer a = 0; Integer b = 0; Integer c = 0;
for (Integer die in dice) {
  if (die > a) { c = b; b = a; a = die; }
  else if (die > b) { c = b; b = die; }
  else if (die > c) c = die;
}
return a + b + c;

// == volley: comprehensions
List<Integer> roll(Integer count) { return [1d6 for (Integer i in gsRange(0, count))]; }
List<Integer> hits = roll(24);
hits += roll(gsCount(hits, 1));
Integer lethal = gsCount(hits, 6);
Integer landed = gsLength([die for (Integer die in hits) if (die >= 3 && die < 6)]);
Integer wounds = lethal + gsLength([die for (Integer die in roll(landed)) if (die >= 4)]);
return gsLength([die for (Integer die in gsPool(wounds, 6)) if (die < 5)]);

// == shadowrun: notation built from a number
Integer size = 20;
Map rolled = gsRollDetail(size + "d6");
gsSayAsHUD(CALLER, rolled["text"]);
Integer hits = 0;
Integer ones = 0;
for (Integer die in rolled["dice"]) { if (die >= 5) hits++; else if (die == 1) ones++; }
hits = gsClamp(hits, 0, 9);
if (2 * ones > size) return hits ? hits + " hits, glitch" : "critical glitch";
return hits + " hits";

// == shadowrun: a record with a log
record Result { Integer hits = 0; Integer ones = 0; List<Integer> dice = []; String log = ""; }
Result test(Integer size) {
  Result result = Result();
  while (gsLength(result.dice) < size) {
    Integer die = gsRand(1, 6);
    result.dice += die;
    result.log += die + " ";
    if (die >= 5) result.hits++;
    if (die == 1) result.ones++;
  }
  return result;
}
Result result = test(20);
gsSayAsHUD(CALLER, result.log);
Integer hits = gsMin(result.hits, 9);
if (2 * result.ones > 20) return hits ? hits + " hits, glitch" : "critical glitch";
return hits + " hits";

// == vampire
List<Integer> plain = gsPool(8, 10);
List<Integer> hunger = gsPool(4, 10);
Integer successes = 0;
for (Integer die in plain + hunger) if (die >= 6) successes++;
Integer tens = gsCount(plain + hunger, 10);
successes += tens / 2 * 2;
if (successes < 5) return gsContains(hunger, 1) ? "bestial failure" : "failure";
if (tens >= 2) return gsContains(hunger, 10) ? "messy critical" : "critical";
return "success";

// == genesys: faces as Maps
const List GOOD = [{}, {"s": 1}, {"s": 1}, {"s": 2}, {"a": 1}, {"a": 1}, {"s": 1, "a": 1}, {"a": 2}];
const List HARD = [{}, {"s": -1}, {"s": -2}, {"a": -1}, {"a": -1}, {"a": -1}, {"a": -2}, {"s": -1, "a": -1}];
List faces = [];
for (Integer i = 0; i < 6; i++) faces += [gsPick(GOOD), gsPick(HARD)];
Map total = {"s": 0, "a": 0};
for (Map face in faces) for (String symbol in face) total[symbol] += face[symbol];
return total;

// == straights
List<Integer> dice = [1d6 for (Integer i in gsRange(0, 5))];
for (Integer roll = 0; roll < 2; roll++) {
  List<Integer> kept = [];
  for (Integer die in dice) if (die > 1 && !gsContains(kept, die)) kept += die;
  dice = kept;
  while (gsLength(dice) < 5) dice += 1d6;
}
Integer run = 0;
Integer best = 0;
for (Integer face = 1; face <= 6; face++) { run = gsContains(dice, face) ? run + 1 : 0; best = gsMax(best, run); }
return best;

// == abilities
Integer score() {
  List dice = gsSort([1d6, 1d6, 1d6, 1d6]);
  return gsSum(gsRemove(dice, 0));
}
List<Integer> scores = gsReverse(gsSort([score() for (Integer i in gsRange(0, 6))]));
Integer bonus = gsSum([s / 2 - 5 for (Integer s in scores)]);
return bonus >= 3 && scores[1] >= 15 ? scores[0] : 0;

// == catan
const Map TILES = {"6": "wood", "8": "ore", "5": "wheat", "9": "wheat", "4": "brick"};
Map<Integer> hand = {"wood": 0, "ore": 0, "wheat": 0, "brick": 0};
for (Integer turn = 0; turn < 20; turn++) {
  String number = 2d6;
  if (gsContains(TILES, number)) hand[TILES[number]]++;
}
return gsMin(hand["ore"] / 3, hand["wheat"] / 2) + gsMin(hand["wood"], hand["brick"]);

// == bridge: records
record Card { Integer rank; String suit; }
List<Card> deck = gsShuffle([Card(rank, suit) for (String suit in ["S", "H", "D", "C"]) for (Integer rank in gsRange(2, 15))]);
Integer points = 0;
for (Integer i = 0; i < 13; i++) if (deck[i].rank > 10) points += deck[i].rank - 10;
return points;

// == bridge: the standard deck
import decks;
const Map POINTS = {"A": 4, "K": 3, "Q": 2, "J": 1};
List<String> deck = gsShuffle(decks.STANDARD);
Integer points = 0;
for (String card in decks.deal(deck, 13)) points += gsGet(POINTS, gsSlice(card, 0, 1), 0);
return points;

// == bridge: drawn at random
List deck = gsRange(0, 52);
Integer points = 0;
for (Integer i = 0; i < 13; i++) {
  Integer at = gsRand(0, gsLength(deck) - 1);
  points += gsMax(0, deck[at] % 13 - 8);
  deck = gsRemove(deck, at);
}
return points;

// == bridge: picked, then removed
List deck = gsRange(0, 52);
List hand = [];
while (gsLength(hand) < 13) {
  Integer card = gsPick(deck);
  deck = gsRemove(deck, gsListFind(deck, card));
  hand += card;
}
return gsSum([gsMax(0, card % 13 - 8) for (Integer card in hand)]);

// == shape: dealt round the table
List deck = gsShuffle(gsRange(0, 52));
List hands = [[], [], [], []];
for (Integer i = 0; i < 52; i++) hands[i % 4] += deck[i];
List lengths = [0, 0, 0, 0];
for (Integer card in hands[0]) lengths[card / 13]++;
return gsJoin(gsReverse(gsSort(lengths)), "-");

// == combo: a Magic hand
const Map LIST = {"land": 22, "twin": 4, "exarch": 4, "mite": 3, "cantrip": 8, "other": 19};
String draw(ref List<String> library) { String card = library[0]; library = gsSlice(library, 1, 99); return card; }
List<String> library = gsShuffle([name for (String name in LIST) for (Integer i in gsRange(0, LIST[name]))]);
List<String> hand = [draw(library) for (Integer i in gsRange(0, 7))];
for (Integer turn = 1; turn <= 8; turn++) {
  hand += draw(library);
  if (gsCount(hand, "land") >= 4 && gsContains(hand, "twin") && (gsContains(hand, "exarch") || gsContains(hand, "mite"))) return turn;
}
return 0;

// == cantrips: drawing more on some paths
List library = [];
for (Integer i = 0; i < 60; i++) library += i < 22 ? "land" : i < 30 ? "cantrip" : "spell";
library = gsShuffle(library);
Integer next = 0;
Integer lands = 0;
for (Integer i = 0; i < 10; i++) {
  String card = library[next];
  next++;
  if (card == "cantrip") { card = library[next]; next++; }
  if (card == "land") lands++;
}
return lands;

// == cantrips: drawn by a function
String draw(ref List<String> library) { String card = library[0]; library = gsRemove(library, 0); return card; }
List<String> library = [];
for (Integer i = 0; i < 60; i++) library += i < 22 ? "land" : i < 30 ? "cantrip" : "spell";
library = gsShuffle(library);
Integer lands = 0;
for (Integer i = 0; i < 10; i++) {
  String card = draw(library);
  if (card == "cantrip") card = draw(library);
  if (card == "land") lands++;
}
return lands;

// == mulligan: recursion
import decks;
String keep(List<String> deck, Integer mulligans) {
  deck = gsShuffle(deck);
  Integer lands = gsCount(decks.deal(deck, 7), "land");
  if ((lands >= 2 && lands <= 5) || mulligans == 2) return lands + " lands, " + mulligans + " mulligans";
  return keep([i < 24 ? "land" : "spell" for (Integer i in gsRange(0, 60))], mulligans + 1);
}
return keep([i < 24 ? "land" : "spell" for (Integer i in gsRange(0, 60))], 0);

// == mulligan: until it is a keeper
List deck = [i < 24 for (Integer i in gsRange(0, 60))];
Integer lands = 0;
while (lands < 2 || lands > 5) { deck = gsShuffle(deck); lands = gsSum(gsSlice(deck, 0, 7)); }
return lands;

// == first ace
import decks;
List<String> deck = gsShuffle(decks.STANDARD);
Integer drawn = 1;
while (gsSlice(decks.deal(deck, 1)[0], 0, 1) != "A") drawn++;
return drawn;

// == first ace: found
return gsListFind([card % 13 for (Integer card in gsShuffle(gsRange(0, 52)))], 0) + 1;

// == dealer: records, from the bottom
record Card { String name; Integer value; }
List<Card> shoe = [];
for (Integer i = 0; i < 52; i++) shoe += Card("card " + i, gsMin(i % 13 + 1, 10));
shoe = gsShuffle(shoe);
Integer total = 0;
Integer soft = 0;
while (total < 17) {
  Card card = shoe[gsLength(shoe) - 1];
  shoe = gsRemove(shoe, gsLength(shoe) - 1);
  gsSayAsHUD(CALLER, card.name);
  total += card.value;
  if (card.value == 1 && total <= 11) { total += 10; soft = 1; }
  if (total > 21 && soft) { total -= 10; soft = 0; }
}
return gsMin(total, 22);

// == modifiers: a discard pile, reshuffled
const List CARDS = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, 2, -2, 9, -9];
List deck = gsShuffle(CARDS);
List discard = [];
Integer damage = 0;
for (Integer attack = 0; attack < 6; attack++) {
  Integer card = deck[0];
  deck = gsRemove(deck, 0);
  discard += card;
  damage += card == 9 ? 6 : gsMax(0, 3 + card);
  if (gsAbs(card) == 9) { deck = gsShuffle(deck + discard); discard = []; }
}
return damage;

// == pairs: text cards in a Map
import decks;
List<String> deck = gsShuffle(decks.STANDARD);
Map<Integer> ranks = {};
for (String card in decks.deal(deck, 5)) {
  String rank = gsSlice(card, 0, 1);
  ranks[rank] = gsGet(ranks, rank, 0) + 1;
}
return gsSort(gsValues(ranks));

// == race: a Map and a search
Map<Integer> places = {"steady": 0, "plain": 0, "wild": 0, "moody": 0};
Integer turn = 12;
while (turn != 0) {
  places["steady"] += 1d4 + 1;
  places["plain"] += 1d6;
  places["wild"] += 1d8 - 1;
  places["moody"] += gsMin(1d10, 1d10);
  turn--;
}
String winner = "";
Integer lead = -1;
for (String name in places) {
  if (places[name] > lead) { lead = places[name]; winner = name; }
  else if (places[name] == lead) winner = "tie";
}
return winner;

// == growths: plain variables
Integer grow(Integer stat, Integer chance) { return gsClamp(stat + gsChance(chance, 100), 0, 20); }
Integer strength = 5; Integer skill = 5; Integer speed = 7; Integer luck = 5; Integer defence = 5; Integer magic = 1;
Integer level = 1;
while (level != 20) {
  level++;
  strength = grow(strength, 45); skill = grow(skill, 50); speed = grow(speed, 40);
  luck = grow(luck, 30); defence = grow(defence, 35); magic = grow(magic, 25);
}
return (strength >= 14) + (skill >= 14) + (speed >= 15) + (luck >= 11) + (defence >= 11) + (magic >= 8);

// == yahtzee: kept dice and a histogram
Integer commonest(List<Integer> dice) {
  List<Integer> counts = [0, 0, 0, 0, 0, 0];
  for (Integer die in dice) counts[die - 1]++;
  return gsListFind(counts, gsMax(counts)) + 1;
}
List<Integer> dice = gsPool(5, 6);
for (Integer roll = 0; roll < 2; roll++) {
  Integer face = commonest(dice);
  dice = [die for (Integer die in dice) if (die == face)];
  dice += gsPool(5 - gsLength(dice), 6);
}
return gsCount(dice, commonest(dice));

// == ore: a Map with gsContains, read by its keys
Map counts = {};
for (Integer i = 0; i < 10; i++) {
  String face = 1d10;
  if (gsContains(counts, face)) counts[face] += 1; else counts[face] = 1;
}
Integer width = 0;
for (String key in counts) width = gsMax(width, counts[key]);
return width;

// == two players: one deck
Integer play(ref List deck, Integer stand) {
  Integer total = 0;
  while (total < stand) { total += gsMin(deck[0], 10); deck = gsRemove(deck, 0); }
  return total;
}
List deck = gsShuffle([i % 5 * 2 + 2 for (Integer i in gsRange(0, 40))]);
Integer a = play(deck, 15);
Integer b = play(deck, 17);
return a > 21 ? -1 : b > 21 ? 1 : gsClamp(a - b, -1, 1);

// == spades: a hand after the first one
import decks;
List<String> deck = gsShuffle(decks.STANDARD);
Integer n = 1;
while (gsSlice(decks.deal(deck, 1)[0], 1, 2) != "S") n++;
Integer hearts = 0;
for (String c in decks.deal(deck, 5)) if (gsSlice(c, 1, 2) == "H") hearts++;
return [gsMin(n, 4), hearts];

// == library: a record
record Player { List<String> deck; List<String> hand = []; }
void draw(ref Player p, Integer n) { for (Integer i = 0; i < n; i++) { p.hand += p.deck[0]; p.deck = gsRemove(p.deck, 0); } }
Player p = Player(gsShuffle([i < 24 ? "land" : i < 30 ? "opt" : "spell" for (Integer i in gsRange(0, 60))]));
draw(p, 7);
draw(p, gsCount(p.hand, "opt"));
return gsCount(p.hand, "land");

// == reshuffle: a hand goes back into 52 different cards
List<Integer> deck = gsShuffle(gsRange(0, 52));
List<Integer> hand = [];
for (Integer i = 0; i < 5; i++) hand += gsTake(deck);
Integer aces = gsLength([card for (Integer card in hand) if (card % 13 == 0)]);
if (aces > 0) return aces;
deck = gsShuffle(deck + hand);
return deck[0] % 13 == 0;

// == inserted: a joker at a known depth
List<Integer> deck = gsInsert(gsShuffle(gsRange(1, 53)), 3, 0);
return gsSum(gsSlice(deck, 0, 6));
