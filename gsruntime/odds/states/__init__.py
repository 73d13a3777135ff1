"""Compiles the rewritten tree into steps, and moves weights through them."""
