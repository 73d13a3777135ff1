"""Plays scripts: starting runs, storing them while they wait, and resuming them.

A *run* is one play of a script. A *slice* is the part of it between two prompts. Start with
`slice.py`, which plays one slice, and `engine.py`, which commits it.
"""
