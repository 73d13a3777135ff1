"""Solves zero-sum games that are given as graphs. Nothing here knows of GS.

`solver` picks the method. `turns` is exact, one strongly connected component at a time, and
`floats` does the same for large graphs with proven bounds. `secret` adds simultaneous moves, by
`matrix` games, and `hidden` adds hidden facts, by the `sequence_form`.
"""
