// Give something to someone here: give 2 potions to Mabel.
//
// A player need only type the start of a name. Gifts use the inventory Bag, or the one that the
// key Give.Inventory names.
//
// The receiver's `before give` triggers may refuse the gift, and
// their `give` triggers run once they have it. In a script of your own, call `gsGive`.

// The names that the typed text stands for: those that equal it, or else have a word that starts so.
List<String> _meant(List<String> names, String typed) {
  String word = gsLower(typed);
  List<String> same = [name for (String name in names) if (gsLower(name) == word)];
  if (gsLength(same) > 0) return same;
  return [
    name for (String name in names)
    if (gsContains(" " + gsLower(name), " " + word) || gsLower(name) + "s" == word)
  ];
}

void _checkOne(List<String> names, String otherwise) {
  if (gsLength(names) == 0) gsRefuse(otherwise);
  if (gsCount(names, names[0]) < gsLength(names)) gsRefuse($"Which one? {gsJoin(names, ", ")}.");
}

// The inventory that gifts come from and go to. The key Give.Inventory may name another than Bag.
String _inventory = gsGetKV(CALLER, "Give.Inventory", "Bag");

// An item's name may have "to" in it, so the last one counts. With none, the last word is whom.
Integer _to = gsLength(ARGS) - 1 - gsListFind(gsReverse([gsLower(x) for (String x in ARGS)]), "to");
Integer _name = _to + 1;
if (_to == gsLength(ARGS)) {
  _to--;
  _name = _to;
}
Integer _counted = gsIsANumber(gsGet(ARGS, 0, ""));
if (_to <= _counted || _name == gsLength(ARGS)) gsRefuse("Usage: give [COUNT] ITEM to NAME");
Integer _count = _counted ? gsInteger(ARGS[0]) : 1;
if (_count < 1) gsRefuse("Give at least one.");

String _what = gsJoin(gsSlice(ARGS, _counted, _to), " ");
List<String> _items = _meant(gsInventoryList(CALLER, _inventory), _what);
_checkOne(_items, $"You have no {_what} in your {_inventory}.");
Integer _held = gsInventoryGet(CALLER, _inventory, _items[0]);
if (_held < _count) gsRefuse($"You have only {_held}.");

String _whom = gsJoin(gsSlice(ARGS, _name), " ");
List _here = gsNearby(CALLER);
List<String> _names = ["" + each for (Character each in _here)];
List<String> _found = _meant(_names, _whom);
_checkOne(_found, $"There is no {_whom} here.");
Character _receiver = _here[gsListFind(_names, _found[0])];

String _why = gsGive(CALLER, _receiver, _inventory, _items[0], _count);
if (_why == "") gsSayAsChar(CALLER, $"/me gives {_count} {_items[0]} to {_receiver}.");
else if (_why != "Refused.") gsRefuse($"{_receiver} cannot take that. {_why}");
