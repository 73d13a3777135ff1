// A solitaire word game: play the best word on a rack of nine tiles until the bag is empty. What is the score, in tens?
const Map<Integer> TILES = {
  "a": 9, "b": 2, "c": 2, "d": 4, "e": 12, "g": 3, "h": 2, "i": 9, "l": 4, "m": 2,
  "n": 6, "o": 8, "p": 2, "r": 6, "s": 4, "t": 6, "u": 4, "w": 2, "y": 2,
};
const Map<Integer> VALUES = {"b": 3, "c": 3, "d": 2, "g": 2, "h": 4, "m": 3, "p": 3, "w": 4, "y": 4};
const List<String> WORDS = gsWords(
  "at be do go he in it me no on or so to up us we age air and bed cat day dog ear eat hen ice law man net oil "
  + "one out pie red sea sun tea toy win bear coin dice gate gold hero iron lane mage note rain road rune tide "
  + "wand alien giant house magic ocean raise stone tower train dragon dungeon monster"
);

Map<Integer> countLetters(List<String> letters) {
  Map<Integer> counts = {};
  for (String letter in letters) counts[letter] = gsGet(counts, letter, 0) + 1;
  return counts;
}

Integer canSpell(String word, Map<Integer> rack) {
  for (String letter in gsSplit(word, "")) {
    if (gsGet(rack, letter, 0) == 0) return false;
    rack[letter]--;
  }
  return true;
}

// A word scores double if it starts with the last letter of the word before it.
Integer worth(String word, String previous) {
  Integer total = gsSum([gsGet(VALUES, letter, 1) for (String letter in gsSplit(word, ""))]);
  return gsStartsWith(word, gsSlice(previous, gsLength(previous) - 1)) ? 2 * total : total;
}

List<String> bag = gsShuffle([letter for (String letter in TILES) for (Integer i in gsRange(0, TILES[letter]))]);
List<String> rack = [];
List<String> played = ["start"];
Integer score = 0;
while (bag != []) {
  while (gsLength(rack) < 9 && bag != []) rack += gsTake(bag);
  Map<Integer> counts = countLetters(rack);
  String best = "";
  Integer most = 0;
  for (String word in WORDS) {
    if (!canSpell(word, counts) || gsContains(played, word)) continue;
    Integer value = worth(word, gsLast(played));
    if (value > most) {
      best = word;
      most = value;
    }
  }
  if (best == "") {
    gsSayToChar(CALLER, "No word in " + gsUpper(gsJoin(gsSort(rack), "")) + ". Three tiles are lost.");
    rack = gsSlice(rack, 3);
    continue;
  }
  for (String letter in gsSplit(best, "")) rack = gsRemove(rack, gsListFind(rack, letter));
  played += best;
  score += most;
  gsSayAsChar(CALLER, $"{gsUpper(best)} for {most}.");
}
return score / 10 * 10;
