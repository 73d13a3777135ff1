// Choose your class and heal, in camp.
import _rules;
String class = gsGetChoice(CALLER, "Which class?", gsKeys(_rules.CLASSES));
// The place is checked after the answer, since the player may have moved meanwhile.
if (gsPlace(CALLER) != "camp") gsRefuse("You can do that only in camp.");
_rules.become(CALLER, class);
gsSayToChar(CALLER, $"You are a {class}, with {_rules.health(CALLER)} health.");
