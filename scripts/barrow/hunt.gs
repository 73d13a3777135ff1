// Fight a monster here.
import _rules;
Character foe = gsSelectCharacter(CALLER, "Hunt what?");
if (!gsContains(_rules.MONSTERS, "" + foe)) gsRefuse("That is no monster.");
if (gsPlace(foe) != gsPlace(CALLER)) gsRefuse("It is not here.");
String end = _rules.fight(CALLER, foe);
if (end == "won") {
  gsAddBalance(CALLER, "gold", _rules.MONSTERS["" + foe].gold);
  gsSayAsHUD(CALLER, $"{CALLER} slays the {foe}.");
  gsDestroy(foe);
} else if (end == "fled") gsMove(CALLER, "camp");
