"""Solves two-player zero-sum games that are given as graphs. Nothing here knows about GS.

`graph.py` defines the game, and `solver.py` picks a method. `turns.py` solves games in turns
exactly, and `floats.py` solves large ones with proven bounds. `simultaneous.py` adds moves that
both sides make at once, and `hidden.py` adds hidden information.
"""
