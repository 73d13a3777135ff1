// Weighted loot tables, which may lead to each other.

// An entry of the table of this name, as likely as its weight. An entry such as "@rare" rolls
// again on the table named rare.
String roll(Map<Map<Integer>> tables, String table) {
  String entry = gsPickWeighted(tables[table]);
  return gsStartsWith(entry, "@") ? roll(tables, gsSlice(entry, 1, gsLength(entry))) : entry;
}
