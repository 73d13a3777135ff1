// give NAME [COUNT] ITEM
Integer counted = gsIsANumber(gsGet(ARGS, 1, ""));
if (gsLength(ARGS) < 2 + counted || !gsIsCharacter(ARGS[0]))
  gsRefuse("Usage: give NAME [COUNT] ITEM");
Integer n = counted ? gsInteger(ARGS[1]) : 1;
if (n < 1) gsRefuse("Give at least one.");
String typed = gsJoin(gsSlice(ARGS, 1 + counted), " ");
String item = "";
for (String it in gsInventoryList(CALLER, "Bag"))
  if (gsStartsWith(gsLower(it), gsLower(typed))) item = it;
if (item == "") gsRefuse($"You have no {typed}.");
// A refusal undoes the half of the trade that worked.
String why = gsInventoryAdd(CALLER, "Bag", item, -n);
if (why == "") why = gsInventoryAdd(gsGetCharacter(ARGS[0]), "Bag", item, n);
if (why != "") gsRefuse(why);
gsSayAsChar(CALLER, $"/me gives {ARGS[0]} {n} {item}.");
