// In a Pandemic-like game on 24 cities, where the team removes two cubes a turn from the worst city, how many
// outbreaks come in 20 turns (8 loses)?
const Integer CITIES = 24;
Integer infect(ref List<Integer> cubes, Integer city, Integer n, ref List<Integer> burst) {
  if (gsContains(burst, city)) return 0;
  cubes[city] += n;
  if (cubes[city] <= 3) return 0;
  cubes[city] = 3;
  burst += city;
  Integer outbreaks = 1;
  for (Integer step in [1, CITIES - 1, 6, CITIES - 6]) outbreaks += infect(cubes, (city + step) % CITIES, 1, burst);
  return outbreaks;
}
List<Integer> cubes = [0 for (Integer i in gsRange(0, CITIES))];
List<Integer> deck = gsShuffle(gsRange(0, CITIES));
List<Integer> discard = gsSlice(deck, 0, 6);
deck = gsSlice(deck, 6, CITIES);
for (Integer i = 0; i < 6; i++) cubes[discard[i]] = 3 - i / 2;
List<Integer> epidemics = [5 * pile + gsRand(0, 4) for (Integer pile in gsRange(0, 4))];
Integer outbreaks = 0;
for (Integer turn = 0; turn < 20 && outbreaks < 8; turn++) {
  Integer worst = gsListFind(cubes, gsMax(cubes));
  cubes[worst] = gsMax(0, cubes[worst] - 2);
  List<Integer> burst = [];
  if (gsContains(epidemics, turn) && deck != []) {
    Integer bottom = deck[gsLength(deck) - 1];
    outbreaks += infect(cubes, bottom, 3, burst);
    deck = gsShuffle(discard + bottom) + gsSlice(deck, 0, gsLength(deck) - 1);
    discard = [];
  }
  for (Integer i = 0; i < 2 && deck != []; i++) {
    burst = [];
    outbreaks += infect(cubes, deck[0], 1, burst);
    discard += deck[0];
    deck = gsRemove(deck, 0);
  }
}
return gsMin(8, outbreaks);
