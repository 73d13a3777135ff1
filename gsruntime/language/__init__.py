"""Turns the text of a script into Python code that plays it. Each stage is a folder.

syntax/    text to a syntax tree
resolve/   finds the modules, and what each name refers to
check/     checks types, and lowers the syntax tree to the intermediate representation
ir/        that representation, which play and odds share
compiler/  the intermediate representation to Python code
loading/   finds scripts, runs the stages above, and caches and stores the result
builtins/  the functions whose names start with gs, which every stage looks up in one table
"""
