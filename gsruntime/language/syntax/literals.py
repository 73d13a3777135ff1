"""The values that literals spell."""

import re

_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}


def decode_text(literal: str) -> tuple[str, list[int]]:
    """The text between the quotes, and the offset of each backslash that escapes nothing."""
    strays = [found.start() for found in _ESCAPE.finditer(literal) if found[1] not in _ESCAPES]
    return _ESCAPE.sub(lambda found: _ESCAPES.get(found[1], found[0]), literal[1:-1]), strays
