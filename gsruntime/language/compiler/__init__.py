"""Turns the lowered tree into a Python `ast`, which CPython compiles.

No text from a script is ever parsed as Python. The writers build on each other, in the order of
unit.py, expressions.py, ownership.py, statements.py and program.py.
"""
