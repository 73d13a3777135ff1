"""The game world as the runtime sees it: characters, their keys, messages and stored runs.

Start with `host.py`, which says what a game must supply. `storage/` has `World`, the host that
comes with the runtime.
"""
