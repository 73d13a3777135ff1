// GPHUD's Roller.* commands. Each gives its report, and says nothing aloud.

import _arithmetic;
import _commands;

const Integer MOST_TRIES = 98;

// dice?, sides?, bias?, reason
String roll(Character actor, List given) {
  _commands.takes(given, 4);
  List throw = _commands.throwAt(given, 0, _commands.usualThrow(actor));
  String reason = _reason(given, 3);
  String shown = _commands.roll(throw)["shown"];
  return actor + ": rolled " + _commands.describe(throw) + " for " + reason + ", scoring " + shown;
}

// reason
String rollDefault(Character actor, List given) {
  _commands.takes(given, 1);
  return roll(actor, ["", "", "", _reason(given, 0)]);
}

// dice?, sides?, reason
String rollOnly(Character actor, List given) {
  _commands.takes(given, 3);
  List throw = _commands.throwAt(gsSlice(given, 0, 2), 0, _commands.usualThrow(actor));
  String reason = _reason(given, 2);
  List faces = [];
  for (Integer i = 0; i < throw[0]; i++) faces += gsRand(1, throw[1]);
  String report = ": rolled " + _commands.describe(throw) + " for " + reason;
  return actor + report + ", getting " + gsJoin(faces, ", ");
}

// target, dice?, sides?, bias?, targetdice?, targetsides?, targetbias?, reason
String rollAgainst(Character actor, List given) {
  _commands.takes(given, 8);
  return _contest(actor, given, _reason(given, 7))["report"];
}

// As rollAgainst, with damage? before the reason.
String rollDamageAgainst(Character actor, List given) {
  _commands.takes(given, 9);
  String amount = _commands.optional(given, 7);
  Integer damage = amount == "" ? 1 : _arithmetic.truncated(amount);
  Map contest = _contest(actor, given, _reason(given, 8));
  if (!contest["won"]) return contest["report"];
  return contest["report"] + " - Health now " + _hurt(contest["target"], damage);
}

// As rollAgainst, with damagedice, damagesides, damagebias? before the reason.
String rollRolledDamageAgainst(Character actor, List given) {
  _commands.takes(given, 11);
  _commands.required(given, 7, "number of damage dice");
  _commands.required(given, 8, "number of damage sides");
  List throw = _commands.throwAt(given, 7, [1, 1, 0]);
  Map contest = _contest(actor, given, _reason(given, 10));
  if (!contest["won"]) return contest["report"];
  Map damage = _commands.roll(throw);
  Integer health = _hurt(contest["target"], damage["total"]);
  return contest["report"] + " - Damage " + damage["shown"] + " - Health now " + health;
}

String _reason(List given, Integer at) {
  return _commands.reason(_commands.required(given, at, "reason"));
}

Map _contest(Character actor, List given, String reason) {
  Character target = gsGetCharacter(_commands.required(given, 0, "target"));
  List attack = _commands.throwAt(given, 1, _commands.usualThrow(actor));
  List defence = _commands.throwAt(given, 4, attack);
  for (Integer tries = 0; tries < MOST_TRIES; tries++) {
    Map mine = _commands.roll(attack);
    Map theirs = _commands.roll(defence);
    if (mine["total"] == theirs["total"]) continue;
    Integer won = mine["total"] > theirs["total"];
    String report = actor + ": rolled against " + target
      + ", using " + _commands.describe(attack) + ", scoring " + mine["shown"]
      + ", versus " + _commands.describe(defence) + ", scoring " + theirs["shown"]
      + " for " + reason + ", and " + (won ? "SUCCEEDED!" : "FAILED!")
      + "  (" + mine["total"] + "v" + theirs["total"] + ")";
    return {"target": target, "won": won, "report": report};
  }
  gsFail("The two rolls tied " + MOST_TRIES + " times.");
}

// Gives the health that is left.
Integer _hurt(Character target, Integer damage) {
  Integer health = gsGetKV(target, "Health.Health");
  if (damage > health && !_commands.isOn(target, "Health.allowNegative")) damage = health;
  gsAddKV(target, "Health.Health", -damage);
  return health - damage;
}
