"""Best play: turns a script into a graph of states, solves it with `games/`, and gives a policy.

1. `query` checks the options, and `sides` says who plays on which side.
2. `inlining` brings every prompt into one function, and `menus` makes each one a decision.
3. `plan` cuts the program into places as for odds, and takes the score out of the state.
4. `exploring` lists the states, many at a time, in a `state_table`.
5. `game` solves the graph. `result`, `advice` and `leak_warnings` report on it.
6. `tabulating` writes the strategy as a `policy`, and `playing` makes that policy's moves.
"""
