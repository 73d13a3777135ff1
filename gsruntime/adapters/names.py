"""Checks the name that a player chooses, so that it cannot be mistaken for someone else's."""

import re
import unicodedata
from functools import lru_cache

from gsruntime import WORLD, InputError, World

_LONGEST = 30
# Letters and digits that look alike in common fonts, under the Latin letter that they resemble.
_ALIKE = {
    **{"a": "аАαΑɑ", "b": "вВьЬΒ", "c": "сСϲϹ", "d": "ԁ", "e": "еЕΕ", "g": "ɡ", "h": "нНһΗ"},
    **{"j": "јЈ", "k": "кКκΚ", "l": "iI1ıіІӏӀιΙǀ", "m": "мМΜ", "n": "Ν", "o": "0оОοΟօ"},
    **{"p": "рРρΡ", "q": "ԛ", "s": "ѕЅ", "t": "тТτΤ", "v": "νѵ", "w": "ԝ", "x": "хХχΧ"},
    **{"y": "уУγΥ", "z": "Ζ"},
}
_AS_LATIN = str.maketrans({each: latin for latin, alike in _ALIKE.items() for each in alike})
# Unicode counts these as letters or accents, but they are blank, or look like a colon or a bar.
_NOT_LETTERS = re.compile("[\u01c0-\u01c3\u02b0-\u02ff\u034f\u115f\u1160\u3164\uffa0\ua4f8-\ua4fd]")


@lru_cache(maxsize=65_536)
def _outline(name: str) -> str:
    """Reduce a name to a form that ignores case, accents, punctuation and look-alike letters."""
    plain = unicodedata.normalize("NFKD", name).translate(_AS_LATIN).casefold()
    # Only Latin's accents and the invisible variation selectors go: in Hindi, marks are vowels.
    bare = re.sub("[\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef]", "", plain)
    return "".join(c for c in bare if unicodedata.category(c)[0] in "LMN").translate(_AS_LATIN)


def check_name(world: World, name: str) -> None:
    """A name starts with a letter, since an option may be answered by its number."""
    plain = all(unicodedata.category(c)[0] in "LMN" or c in " '’\"-._" for c in name)
    fits = plain and name[:1].isalpha() and len(name) <= _LONGEST
    if not fits or _NOT_LETTERS.search(name) or name.upper() == WORLD.name:
        raise InputError(
            f"A name starts with a letter, and has up to {_LONGEST} letters, digits, "
            "spaces, quotes, dots and hyphens."
        )
    outline = _outline(name)
    for other in (WORLD, *world.characters()):
        # The world itself refuses a name that is taken.
        if other.name.casefold() != name.casefold() and _outline(other.name) == outline:
            raise InputError(f"{name} looks too much like {other}. Choose another name.")
