// GPHUD's Health.* commands. Each gives its report, and says nothing aloud.

import _commands;

// target, dice?, sides?, bias?, reason?
String healRoll(Character actor, List given) {
  _commands.takes(given, 5);
  Character target = gsGetCharacter(_commands.required(given, 0, "target"));
  List throw = _commands.throwAt(given, 1, _commands.usualThrow(actor));
  return actor + ": " + _heal(target, throw, _commands.optional(given, 4));
}

// target, dice, sides, bias, threshold, then healRoll's last four
String healRollChance(Character actor, List given) {
  _commands.takes(given, 9);
  Character target = gsGetCharacter(_commands.required(given, 0, "target"));
  _commands.required(given, 1, "number of dice");
  _commands.required(given, 2, "number of sides");
  _commands.required(given, 3, "bias");
  List chance = _commands.throwAt(given, 1, [1, 1, 0]);
  Integer threshold = _commands.whole(_commands.required(given, 4, "threshold"), "threshold");
  List throw = _commands.throwAt(given, 5, _commands.usualThrow(actor));
  Map attempt = _commands.roll(chance);
  String report = actor + ": needed " + threshold + " and rolled " + attempt["shown"];
  if (attempt["total"] < threshold) return report + ", and FAILED to heal " + target;
  return report + ", and " + _heal(target, throw, _commands.optional(given, 8));
}

// health
String set(Character actor, List given) {
  _commands.takes(given, 1);
  if (!_commands.isOn(actor, "Health.allowSelfSet")) gsFail("Health.allowSelfSet is off.");
  Integer health = _commands.whole(_commands.required(given, 0, "health"), "health");
  if (!_commands.isOn(actor, "Health.allowNegative")) health = gsMax(health, 0);
  return actor + ": set their health to " + _setHealth(actor, gsMin(health, _full(actor)));
}

String resetHealth(Character actor, List given) {
  _commands.takes(given, 0);
  if (!_commands.isOn(actor, "Health.allowReset")) gsFail("Health.allowReset is off.");
  return actor + ": reset their health to " + _setHealth(actor, _full(actor));
}

Integer _full(Character who) {
  return gsGetKV(who, "Health.initialHealth");
}

Integer _setHealth(Character who, Integer health) {
  gsAddKV(who, "Health.Health", health - gsInteger(gsGetKV(who, "Health.Health")));
  return health;
}

// Healing stops at full health, and takes nothing from someone who is above it.
String _heal(Character target, List throw, String reason) {
  String why = _commands.reason(reason) == "" ? "" : " for " + reason;
  Map amount = _commands.roll(throw);
  Integer health = gsGetKV(target, "Health.Health");
  health = _setHealth(target, gsMax(health, gsMin(health + amount["total"], _full(target))));
  return "healed " + target + " by " + amount["shown"] + why + " - Health now " + health;
}
