"""Best play: turns a script into a graph of states, solves it with `games/`, and gives a policy.

1. `query` checks the options, and `sides` says who plays on which side.
2. `inlining` brings every prompt into one function, and `menus` makes each one a decision.
   `late_rolls` moves each roll to where it is first read, as `odds/` does for cards.
3. `plan` cuts the program into places as for odds, and takes the score out of the state.
4. `exploring` lists the states, many at a time, in a `state_table`.
5. `game` solves the graph as if the players saw everything. `peeking` checks that they need not,
   with the help of `texts`. If they do need to, the game is solved again with hidden facts,
   and without its `noise`.
6. `result`, `advice` and `leak_warnings` report on it.
7. `tabulating` writes the strategy as a `policy`, and `playing` makes that policy's moves.
"""
