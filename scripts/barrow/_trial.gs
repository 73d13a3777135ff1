// One fresh hero against one fresh monster, for the studio. The world's first character
// stands in for the hero.

import _rules;
const String HERO = "Warden";
const String FOE = "Skeleton";
_rules.become(CALLER, HERO);
return _rules.fight(CALLER, _rules.raise(FOE, gsPlace(CALLER))) == "won";
