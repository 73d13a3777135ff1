"""Rewrites of the IR that prepare a program for the state solver, in this order:

1. `world` makes the world's keys an ordinary variable.
2. `records` splits record variables into their fields.
3. `dead_code` drops what cannot reach the result, with the help of `demand` and `loops`. Where
   only the items of a List or Map can reach it, `order` keeps them in one order. It first
   has `pools` deal the dice of a pool one at a time.
4. `scoring_cards` and `decks` leave a shuffled List unread until the script reads a card.
5. `health` finds health values, for the health solver only.
6. `late_returns` moves code that reports a counter out of its loop.
7. `regions` turns stretches of code into functions, whose tables can be reused.
8. `flow` cuts each function into the places at which states are merged.
"""
