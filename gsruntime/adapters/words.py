"""Splits the text that a player types after a script's name.

A script that reads ARGS gets the words. If the text answers prompts, it is unclear where each
answer ends: `attack Old Tom` has one answer, and `shop buy potion` has two. So the whole text is
tried as the first answer, then one word and the rest, and so on. A refused answer rolls its slice
back, so only the reading that fits has any effect.
"""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from gsruntime import AnswerError, InputError

T = TypeVar("T")

# Quotes count only at a word's edges, so O'Hara and 6" are plain words.
_WORD = re.compile(r"""["“”„](.*?)["“”](?!\S)|['‘’](.*?)['‘’](?!\S)|(\S+)""", re.DOTALL)
# Each reading plays the script's start again.
_MOST_READINGS = 8


def split(text: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _WORD.finditer(text)]


def starts_quoted(text: str) -> bool:
    """Whether the text starts with a quoted word that is followed by more words."""
    found = [*_WORD.finditer(text)]
    return len(found) > 1 and found[0][3] is None


def readings(text: str) -> Iterator[list[str]]:
    """Yield the ways to read the text: "a b c" is ["a b c"], ["a", "b c"] or ["a", "b", "c"]."""
    words, starts = split(text), [found.start() for found in _WORD.finditer(text)]
    for count, start in enumerate(starts[:-1][:_MOST_READINGS]):
        yield [*words[:count], text[start:].strip()]
    yield words


def first_fit(text: str, attempt: Callable[[list[str]], T]) -> T:
    """The result for the first reading that is not refused."""
    refusals: list[Exception] = []
    for words in readings(text):
        try:
            return attempt(words)
        except (AnswerError, InputError) as error:
            # The same word has been refused again, and splitting later ones will not help.
            if refusals and str(error) == str(refusals[-1]):
                raise
            refusals.append(error)
    raise refusals[-1]
