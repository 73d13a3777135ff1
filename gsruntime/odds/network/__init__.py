"""Finds the odds of a script with short loops by treating its rolls as a Bayesian network.

The state solver keeps all live variables together in one state, which is too much for a list of ten
dice or a shuffled deck. This solver keeps independent rolls apart, in three stages:

1. `tracing` runs the script once, with symbolic values in place of rolls. That builds a network of
   draws and of functions of them (`nodes`, `sums`, `shapes`). Scripts that count or sum the same
   things in different ways give the same network.
2. `pools` and `decks` find dice and cards that the script treats alike, and replace them with a
   count of each face.
3. `elimination` computes the result's chances. It makes each roll only when it is needed, and
   forgets it after its last use.

`solver` runs the stages. Anything that they cannot do exactly, such as a path that fails, raises
`NotApplicable` and is left to another solver.
"""
