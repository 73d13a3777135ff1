"""Applies the erasing keys, for clients that send every key instead of the finished line."""

import re
import unicodedata

from gsruntime.values.text import one_line

ERASE_CHARACTER, ERASE_LINE = "\b", "\x15"
_DELETE, _ERASE_WORD = "\x7f", "\x17"
# Whole sequences, so that an arrow key does not leave "[A" behind.
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[ -/]*[@-~]|O[A-Z])")


def edited(keys: str, *, indented: bool = False) -> str:
    """The line that the player meant, free of control characters."""
    line = ""
    for key in _ESCAPES.sub("", keys).replace("\t", " "):
        if key in (ERASE_CHARACTER, _DELETE):
            # An accent goes with its letter.
            while line and unicodedata.combining(line[-1]):
                line = line[:-1]
            line = line[:-1]
        elif key == _ERASE_WORD:
            line = line[: line.rstrip(" ").rfind(" ") + 1]
        elif key == ERASE_LINE:
            line = ""
        else:
            line += key
    indent = len(line) - len(line.lstrip(" ")) if indented else 0
    return " " * indent + one_line(line).strip()
