// gsr test scripts/roster
import duel;

void testArmourSoftensABlowButNeverStopsIt() {
  duel.Unit rogue = duel.UNITS["Rogue"];
  duel.Unit knight = duel.UNITS["Knight"];
  gsTestRolls([20, 1, 20, 1]);
  gsTestChances([false, false]);
  duel.act(rogue, knight, rogue.hp);
  gsAssert(knight.hp == duel.UNITS["Knight"].hp - 2 * duel.MIN_DAMAGE);
}
