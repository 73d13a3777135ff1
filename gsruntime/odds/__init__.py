"""Works out a script's odds, by running it for every way that its rolls can fall at once.

`query` turns a user's request into questions. For an exact answer it asks `analysis`, whose
`schedule` gives turns to three solvers. `states/` moves weights from state to state, and works for
every script. `network/` suits dice pools and cards, and `health/` suits fights. They use the
rewrites in `passes/` and the tables of rolls in `dice/`. `estimate/` plays the script many times
instead. Either way the result is a `Distribution`.
"""
