// A hero who falls loses half their gold, and wakes in camp.

import _rules;
if (gsInteger(EVENT["new"]) > 0) return;
gsAddBalance(CALLER, "gold", -gsGetBalance(CALLER, "gold") / 2);
gsSayAsHUD(CALLER, $"{CALLER} falls.");
_rules.become(CALLER, gsGetKV(CALLER, "Class"));
gsMove(CALLER, "camp");
