"""Odds of a script whose loops are short, as a network of rolls and what is worked out from them.

The state solver keeps every live variable together, which is too much for a list of ten dice or a
shuffled deck. Here `tracing` runs the script once, on values that stand for rolls, and leaves a
network (`nodes`, `sums`, `shapes`) in which the script's spelling does not show. `pools` and
`decks` replace dice and cards that it treats alike by how many show each face. `elimination` then
makes each roll only when it is needed, and forgets it after its last use.

Whatever this cannot do exactly, such as a path that fails, raises `NotApplicable` and is left to the
state solver.
"""
