// Drink a potion, at most once a minute.

import _rules;
import cooldowns;

if (gsInventoryAdd(CALLER, "Bag", "Potion", -1) != "") gsRefuse("You have no potion.");
cooldowns.use(CALLER, "Potion", 60);
Integer lost = _rules.CLASSES[gsGetKV(CALLER, "Class")].maxHp - _rules.health(CALLER);
Integer health = gsAddKV(CALLER, "Health.Health", gsMin(2d4, lost));
gsSayToChar(CALLER, $"You have {health} health.");
