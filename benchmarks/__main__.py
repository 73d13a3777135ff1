"""Prints the tables of docs/performance.md: all of them, or those that are named."""

import sys
from importlib import import_module

PARTS = (
    "scripts",
    "live",
    "attack",
    "odds",
    "real_odds",
    "simulation",
    "best",
    "balance",
    "start",
    "editor",
    "studio",
    "scaling",
    "wanderers",
    "load",
    "servers",
)

if not set(sys.argv[1:]).issubset(PARTS):
    sys.exit(f"Name any of: {', '.join(PARTS)}.")
for part in sys.argv[1:] or PARTS:
    print(f"## {part}\n\n{import_module(f'benchmarks.{part}').report()}\n", flush=True)
