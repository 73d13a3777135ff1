"""Dice notation, as players type it."""
