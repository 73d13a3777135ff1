"""The state solver, which follows every state of a script with its weight.

`plan` compiles a function into steps, and `solver` moves weights through them. `loops` chooses how
to solve a loop: exactly on its `graph`, level by level of a counter (`counters`), in `floats`, or
with `rounding`. `accuracy` solves again until little enough is unresolved, and checks the mean.
"""
