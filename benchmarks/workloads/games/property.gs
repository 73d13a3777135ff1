// In a three-player Monopoly-like game with no trading, where owners improve a street on landing there, which seat is
// richest after 60 rounds or left last?
record Player { Integer cash = 800; Integer at = 0; Integer out = false; }
record Street { Integer price; Integer owner = -1; Integer houses = 0; }
const List RENT = [1, 3, 6, 10];
List<Street> board = [Street(i % 5 == 0 ? 0 : 60 + 8 * i) for (Integer i in gsRange(0, 40))];
List<Player> players = [Player(), Player(), Player()];
Integer left = 3;
for (Integer turn = 0; turn < 180 && left > 1; turn++) {
  Integer me = turn % 3;
  if (players[me].out) continue;
  for (Integer go = 0; go < 3; go++) {
    Integer a = 1d6;
    Integer b = 1d6;
    if (a == b && go == 2) { players[me].at = 10; players[me].cash -= 50; break; }
    players[me].at += a + b;
    if (players[me].at >= 40) { players[me].at -= 40; players[me].cash += 200; }
    Integer at = players[me].at;
    if (at == 30) { players[me].at = 10; players[me].cash -= 50; break; }
    if (board[at].price == 0) { if (at % 10 == 5) players[me].cash += gsPick([-100, -50, 25, 100]); }
    else if (board[at].owner < 0) {
      if (players[me].cash >= board[at].price + 100) { players[me].cash -= board[at].price; board[at].owner = me; }
    } else if (board[at].owner == me) {
      if (board[at].houses < 3 && players[me].cash >= 200) { players[me].cash -= 100; board[at].houses++; }
    } else {
      Integer rent = board[at].price / 4 * RENT[board[at].houses];
      players[me].cash -= rent;
      players[board[at].owner].cash += rent;
    }
    if (a != b || players[me].cash < 0) break;
  }
  if (players[me].cash < 0) {
    players[me].out = true;
    left--;
    for (ref Street street in board) if (street.owner == me) { street.owner = -1; street.houses = 0; }
  }
}
List<Integer> cash = [p.cash for (Player p in players)];
return gsListFind(cash, gsMax(cash)) + 1;
