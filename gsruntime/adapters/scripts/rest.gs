// Get your health back, after ten seconds.

gsSayAsChar(CALLER, "/me sits down to rest.");
gsWait(10);
Integer full = gsGetKV(CALLER, "Health.initialHealth");
Integer health = gsGetKV(CALLER, "Health.Health");
gsSetKV(CALLER, "Health.Health", gsMax(health, full));
gsSayAsChar(CALLER, "/me gets up, rested.");
