"""Finds what each name in a program means, before any type is known."""
