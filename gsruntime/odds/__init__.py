"""Exact odds: the lowered tree, run for every way that its rolls can fall at once.

Once for a program, `world` and `pools` rewrite it, `slicing` drops what cannot matter, `regions`
splits off pieces that can be remembered, and `flow` and `plan` cut it into compiled steps. Then
`solver` moves weights through those steps, and hands each loop that can cycle to `chains`.
"""
