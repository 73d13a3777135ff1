// Get your health back, after ten seconds.

gsSayAsChar(CALLER, "/me sits down to rest.");
gsWait(10);
Integer full = gsGetKV(CALLER, "Health.initialHealth");
Integer health = gsGetKV(CALLER, "Health.Health");
gsAddKV(CALLER, "Health.Health", gsMax(0, full - health));
gsSayAsChar(CALLER, "/me gets up, rested.");
