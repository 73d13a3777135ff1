// Old Tom offers his quest, and answers "where is NAME".
List asked = gsMatch(EVENT["data"], "where is *");
if (gsLength(asked) > 0) {
  String name = gsReplace(asked[0], "?", "");
  gsSayAsChar(CALLER, gsIsCharacter(name) ? $"Try the {gsPlace(gsGetCharacter(name))}." : "Who?");
} else if (gsMentions(EVENT["data"], ["hello", "work", "quest"])) {
  gsSayAsChar(CALLER, "I pay 5 gold for each rat's tail from the cellar. Just give it to me.");
}
