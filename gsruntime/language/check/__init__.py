"""Checks names and types, and lowers the syntax tree to the one that play and odds share."""
