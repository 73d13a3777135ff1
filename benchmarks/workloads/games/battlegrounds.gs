// In a Battlegrounds-style auto-battle of seven minions a side, with taunt, shields, poison and deathrattle tokens,
// who wins?
record Minion { Integer attack; Integer health; Integer taunt = false; Integer shield = false; Integer poison = false; Integer token = 0; Integer ready = true; }
void hit(Minion by, ref Minion target) {
  if (target.shield) target.shield = false;
  else target.health = by.poison ? 0 : target.health - by.attack;
}
List<Minion> survivors(List<Minion> board) {
  return [m.health > 0 ? m : Minion(m.token, m.token) for (Minion m in board) if (m.health > 0 || m.token > 0)];
}
void attack(ref List<Minion> us, ref List<Minion> them) {
  if (!gsContains([m.ready for (Minion m in us)], true)) for (ref Minion each in us) each.ready = true;
  Integer a = gsListFind([m.ready for (Minion m in us)], true);
  List<Integer> taunts = [i for (Integer i in gsRange(0, gsLength(them))) if (them[i].taunt)];
  Integer d = taunts == [] ? gsRand(0, gsLength(them) - 1) : gsPick(taunts);
  us[a].ready = false;
  hit(us[a], them[d]);
  hit(them[d], us[a]);
  us = survivors(us);
  them = survivors(them);
}
List<Minion> mechs = [Minion(6, 3, shield: true), Minion(4, 4, token: 2), Minion(5, 6), Minion(3, 7, shield: true), Minion(7, 5, token: 3), Minion(2, 9, taunt: true), Minion(3, 4, taunt: true, shield: true)];
List<Minion> beasts = [Minion(1, 2, poison: true), Minion(8, 6), Minion(4, 5, token: 4), Minion(5, 5, token: 1), Minion(6, 9), Minion(3, 8, taunt: true, token: 2), Minion(4, 7)];
Integer mechTurn = gsChance(1, 2);
while (mechs != [] && beasts != []) {
  if (mechTurn) attack(mechs, beasts);
  else attack(beasts, mechs);
  mechTurn = !mechTurn;
}
return mechs != [] ? "mechs" : beasts != [] ? "beasts" : "tie";
