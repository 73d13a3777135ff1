// Keeps one monster in each lair.

import _rules;
const Map<String> LAIRS = {"Giant Rat": "tunnel", "Skeleton": "crypt", "Wight": "tomb"};
for (String kind in LAIRS)
  if (!gsAny(["" + each == kind for (Character each in gsInPlace(LAIRS[kind]))]))
    _rules.raise(kind, LAIRS[kind]);
