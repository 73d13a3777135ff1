// Attacks, spells and stat blocks.
//
// This work includes material taken from the System Reference Document 5.1 ("SRD 5.1") by Wizards
// of the Coast LLC and available at https://dnd.wizards.com/resources/systems-reference-document.
// The SRD 5.1 is licensed under the Creative Commons Attribution 4.0 International License
// available at https://creativecommons.org/licenses/by/4.0/legalcode.
// The rules are simplified here, and the heroes, the boss and Dirty Trip are additions.
import conditions;

record Attack {
  Integer hit;
  String dice;
  Integer plus;
  Integer ranged = false;
  String inflicts = ""; // for a round, unless the target makes the save
  String save = "";
  Integer dc = 0;
}

record Spell {
  String kind;
  String dice = "";
  String save = "";
  String inflicts = "";
  Integer targets = 3;
  Integer rounds = 10;
}

record Fighter {
  Integer hp;
  Integer ac;
  Integer init;
  Map<Integer> saves;
  List<String> attacks;
  List<String> spells = [];
  Integer slots = 3;
  Integer dc = 13;
  String sneak = "";
  Integer swings = 1;
  String side = "hero";
  String name = "";
  Integer max = 0;
  String state = "up"; // or dying, stable or dead
  Integer passes = 0;
  Integer fails = 0;
  Map<conditions.Condition> conditions = {};
}

const Map<Attack> ATTACKS = {
  "Longsword":  Attack(5, "1d8", 3),
  "Shortsword": Attack(5, "1d6", 3),
  "Mace":       Attack(4, "1d6", 2),
  "Fire Bolt":  Attack(5, "1d10", 0, ranged: true),
  "Scimitar":   Attack(4, "1d6", 2),
  "Shortbow":   Attack(4, "1d6", 2, ranged: true),
  "Dirty Trip": Attack(4, "1d4", 2, inflicts: "prone", save: "str", dc: 12),
};

const Map<Spell> SPELLS = {
  "Burning Hands": Spell("area", "3d6", save: "dex"),
  "Laughter":      Spell("hex", save: "wis", inflicts: "paralysed"),
  "Bless":         Spell("buff", inflicts: "blessed"),
  "Healing Word":  Spell("heal", "1d4+3"),
};

const Map<Fighter> HEROES = {
  "Brena": Fighter(20, 18, 1, {"str": 5, "dex": 1, "con": 4}, ["Longsword"]),
  "Pip":   Fighter(15, 14, 3, {"dex": 5}, ["Shortsword"], sneak: "+1d6"),
  "Oswin": Fighter(17, 18, 0, {"wis": 5, "str": 2}, ["Mace"], ["Healing Word", "Bless"]),
  "Zara":  Fighter(14, 12, 2, {"dex": 2, "wis": 3}, ["Fire Bolt"], ["Burning Hands", "Laughter"]),
};

// A row of monsters.csv. Str, Dex and Wis are the bonuses to those saves.
record Monster {
  Integer hp;
  Integer ac;
  Integer init;
  Integer str;
  Integer dex;
  Integer wis;
  List<String> attacks;
  Integer swings = 1;
}

const Map<Monster> MONSTERS = gsTable("monsters.csv");

Fighter foe(Monster m) {
  Map<Integer> saves = {"str": m.str, "dex": m.dex, "wis": m.wis};
  return Fighter(m.hp, m.ac, m.init, saves, m.attacks, side: "foe", swings: m.swings);
}
