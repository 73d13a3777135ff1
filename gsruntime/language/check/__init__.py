"""Checks types, and lowers the syntax tree to the tree that play and odds share.

program.py drives the work. statements.py, expressions.py, calls.py and places.py lower one body,
using the type rules in rules.py and writing to an `Emitter`.
"""
