"""Computes the table of outcomes of a single roll."""
