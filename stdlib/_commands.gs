// What the gsAPI commands share: reading their arguments, and rolling their dice.
// A command gets its arguments as trimmed text, with "" for one that is absent.

const Integer MOST_DICE = 100;
const Integer LONGEST_REASON = 512;

void takes(List given, Integer most) {
  for (String extra in gsSlice(given, most, gsLength(given))) {
    if (extra != "") gsFail("The command takes at most " + most + " arguments.");
  }
}

String optional(List given, Integer at) {
  return at < gsLength(given) ? given[at] : "";
}

String required(List given, Integer at, String name) {
  String text = optional(given, at);
  if (text == "") gsFail("The command needs its " + name + ", as argument " + (at + 1) + ".");
  return text;
}

Integer whole(String text, String name) {
  if (!gsIsANumber(text)) gsFail("The " + name + " must be a whole number, not \"" + text + "\".");
  return text;
}

Integer number(List given, Integer at, String name, Integer otherwise) {
  String text = optional(given, at);
  return text == "" ? otherwise : whole(text, name);
}

String reason(String text) {
  if (gsLength(text) > LONGEST_REASON) {
    gsFail("The reason is longer than " + LONGEST_REASON + " characters.");
  }
  return text;
}

Integer isOn(Character who, String key) {
  return gsContains(["true", "1", "on", "yes"], gsLower(gsGetKV(who, key)));
}

// A throw is the list [dice, sides, bias]. These read one that starts at argument `at`.

List usualThrow(Character who) {
  Integer dice = gsGetKV(who, "Roller.defaultCount");
  Integer sides = gsGetKV(who, "Roller.defaultSides");
  return [dice, sides, 0];
}

List throwAt(List given, Integer at, List otherwise) {
  Integer dice = number(given, at, "number of dice", otherwise[0]);
  Integer sides = number(given, at + 1, "number of sides", otherwise[1]);
  if (dice < 1 || dice > MOST_DICE) gsFail("A roll has from 1 to " + MOST_DICE + " dice.");
  if (sides < 1) gsFail("A die has at least one side.");
  return [dice, sides, number(given, at + 2, "bias", otherwise[2])];
}

String describe(List throw) {
  Integer bias = throw[2];
  return throw[0] + "d" + throw[1] + (bias == 0 ? "" : "(+bias " + bias + ")");
}

// Gives the "total", and "shown", which reads as in 9 (3+5+1).
Map roll(List throw) {
  Integer bias = throw[2];
  Integer total = bias;
  String faces = "";
  for (Integer i = 0; i < throw[0]; i++) {
    Integer face = gsRand(1, throw[1]);
    total += face;
    faces += (i == 0 ? "" : "+") + face;
  }
  if (bias != 0) faces += (bias > 0 ? "+" : "") + bias;
  return {"total": total, "shown": total + " (" + faces + ")"};
}
