// GPHUD's Configuration.* commands. The runtime has checked the key's permission.

import _commands;

// character, key, value?
String setChar(Character actor, List given) {
  _commands.takes(given, 3);
  Character target = gsGetCharacter(_commands.required(given, 0, "character"));
  String key = _commands.required(given, 1, "key");
  String value = _commands.optional(given, 2);
  if (value == "") {
    gsRemoveKV(target, key);
    return actor + ": removed " + key + " of " + target;
  }
  gsSetKV(target, key, value);
  return actor + ": set " + key + " of " + target + " to " + value;
}

// character, key, delta
String deltaCharInt(Character actor, List given) {
  _commands.takes(given, 3);
  Character target = gsGetCharacter(_commands.required(given, 0, "character"));
  String key = _commands.required(given, 1, "key");
  Integer delta = _commands.whole(_commands.required(given, 2, "delta"), "delta");
  return actor + ": changed " + key + " of " + target + " to " + gsAddKV(target, key, delta);
}
