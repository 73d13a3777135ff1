"""From the lowered tree to Python `ast`, which CPython compiles. No script text becomes source."""
