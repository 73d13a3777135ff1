"""Solves fights in which health only falls, and is only compared with zero.

Such a script can see only who is still standing, which `passes.health` proves. `control` runs the
script with a token in place of each living health. That gives a small graph, whose nodes are the
script's states without health. An edge may deal a table of damage to one token.

Along any one path of that graph, the healths are independent. So each is followed on its own axis
(`axes`). `solver` solves the nodes and axes together in fractions, and `arrays` does so in floats.

Anything that breaks the assumptions, such as negative damage or a path that fails, raises
`Inexact`. The question is then left to the other solvers.
"""
