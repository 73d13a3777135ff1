// Twelve clubs meet home and away, with Elo ratings that move, and the top four play off. Who is the champion?
import turns;

record Club { String name; Float rating; Integer points = 0; Integer goalDifference = 0; }
const List<Club> CLUBS = gsTable("clubs.csv");
const Float HOME_EDGE = 60.0;
const Float K = 24.0;

Float expected(Club home, Club away) {
  return 1 / (1 + gsPow(10, (away.rating - home.rating - HOME_EDGE) / 400));
}

Integer goals(Float share) {
  Integer scored = 0;
  for (Integer shot = 0; shot < 6; shot++) scored += gsChance(share * 0.45);
  return scored;
}

// Plays a match, and gives the home club's margin. A club that won the last meeting has a small edge.
Integer play(ref Club home, ref Club away, ref Map<Integer> margins) {
  Float share = expected(home, away);
  Float edge = gsClamp(gsGet(margins, away.name + " v " + home.name, 0), -2, 2) * -0.02;
  Integer margin = goals(gsClamp(share + edge, 0.05, 0.95)) - goals(gsClamp(1 - share - edge, 0.05, 0.95));
  margins[home.name + " v " + away.name] = margin;

  Float result = margin > 0 ? 1.0 : margin == 0 ? 0.5 : 0.0;
  Float change = K * gsSqrt(gsMax(1, gsAbs(margin))) * (result - share);
  home.rating += change;
  away.rating -= change;
  home.points += margin > 0 ? 3 : margin == 0 ? 1 : 0;
  away.points += margin < 0 ? 3 : margin == 0 ? 1 : 0;
  home.goalDifference += margin;
  away.goalDifference -= margin;
  return margin;
}

Club knockout(Club home, Club away, ref Map<Integer> margins) {
  Integer margin = play(home, away, margins);
  return margin > 0 || (margin == 0 && gsChance(1, 2)) ? home : away;
}

List<Club> clubs = CLUBS;
Map<Integer> margins = {};
Integer size = gsLength(clubs);
for (Integer week = 1; week < size; week++) {
  for (Integer i = 0; i < size; i++) play(clubs[i], clubs[(i + week) % size], margins);
}

List<Club> table = turns.order(clubs, [1000 * club.points + club.goalDifference for (Club club in clubs)]);
for (Club club in table) {
  gsSayAsHUD(CALLER, gsPadRight(club.name, 12) + gsPadLeft(club.points, 3) + "  " + gsFixed(club.rating, 0));
}
Club champion = knockout(knockout(table[0], table[3], margins), knockout(table[1], table[2], margins), margins);
return champion.name;
