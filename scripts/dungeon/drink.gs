// Drink a potion from Mabel's shop, for up to 2d4 health. It also cures poison.
Integer health = gsGetKV(CALLER, "Health.Health");
if (health <= 0) gsRefuse("It is too late for that.");
if (!gsInventoryGet(CALLER, "Bag", "Potion"))
  gsRefuse("You have no potion. Mabel sells them in the square.");
Integer full = gsGetKV(CALLER, "Health.initialHealth");
Integer healed = gsMax(0, gsMin(2d4, full - health));
gsInventoryAdd(CALLER, "Bag", "Potion", -1);
gsAddKV(CALLER, "Health.Health", healed);
gsRemoveEffect(CALLER, "Poison");
gsSayAsChar(CALLER, $"/me drinks a potion, and gains {healed} health.");
