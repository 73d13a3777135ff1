"""Finds words in what a player says, whatever their case and punctuation."""

import re
import unicodedata
from collections.abc import Sequence

_MOST_ACCENTS = 30
_SIGN = re.compile(r"[+-]?(?:(?<!\.)\.)?$")
_NOT_ASCII_WORD = re.compile(r"[^a-z0-9]+")


def _is_in_word(character: str) -> bool:
    # Marks count, since many scripts write their vowels with them.
    return unicodedata.category(character)[0] in "LNM"


def spaced_words(text: str) -> str:
    """The words in lower case, with one space before, between and after them.

    One such text is part of another exactly when its words appear there, whole and in order.
    """
    if text.isascii():
        words = _NOT_ASCII_WORD.sub(" ", text.lower()).split()
    else:
        folded = (
            unicodedata.normalize("NFD", text.casefold()) if _is_tame(text) else text.casefold()
        )
        words = "".join(x if _is_in_word(x) else " " for x in folded).split()
    return f" {' '.join(words)} " if words else ""


def _is_tame(text: str) -> bool:
    """Whether the text is quick to normalise. Python sorts a run of accents in quadratic time."""
    run = 0
    for character in text:
        run = run + 1 if unicodedata.category(character)[0] == "M" else 0
        if run > _MOST_ACCENTS:
            return False
    return True


def mentions(text: str, phrase: str) -> bool:
    wanted = spaced_words(phrase)
    return bool(wanted) and wanted in spaced_words(text)


def _find(words: Sequence[str], wanted: Sequence[str], start: int) -> int:
    """Where `wanted` first appears from `start` on, or -1.

    This is the Knuth-Morris-Pratt search, which takes linear time on any input. `str.find` does not
    promise that for short texts.
    """
    borders, length = [0], 0
    for word in wanted[1:]:
        while length and word != wanted[length]:
            length = borders[length - 1]
        length += word == wanted[length]
        borders.append(length)
    at, length = start, 0
    while length < len(wanted) and at < len(words):
        while length and words[at] != wanted[length]:
            length = borders[length - 1]
        length += words[at] == wanted[length]
        at += 1
    return at - length if length == len(wanted) and at <= len(words) else -1


def _bare(text: str) -> str:
    """The text without the punctuation around it. A number keeps its sign or its leading point."""
    start, end = 0, len(text)
    while start < end and not _is_in_word(text[start]):
        start += 1
    while start < end and not _is_in_word(text[end - 1]):
        end -= 1
    if text[start : start + 1].isdigit() and (
        sign := _SIGN.search(text[max(0, start - 3) : start])
    ):
        start -= len(sign[0])
    return text[start:end]


def starred_parts(text: str, pattern: Sequence[str]) -> list[str]:
    """What each `*` among the pattern's words stands for. It is empty if the text does not fit.

    The words between two stars are matched at the first place where they fit. That leaves the most
    text for the rest of the pattern, so no choice ever has to be taken back.
    """
    typed = [(each, word) for each in text.split() if (word := spaced_words(each))]
    words = [word for _, word in typed]
    fixed: list[list[str]] = [[]]
    for each in pattern:
        if each == "*":
            fixed.append([])
        elif word := spaced_words(each):
            fixed[-1].append(word)
    if len(fixed) == 1:
        return [text] if words == fixed[0] else []
    first, *middle, last = fixed
    at, end, spans = len(first), len(words) - len(last), []
    for wanted in middle:
        if (found := _find(words, wanted, at + 1)) < 0:
            return []
        spans.append((at, found))
        at = found + len(wanted)
    if at >= end or words[: len(first)] != first or words[end:] != last:
        return []
    return [_bare(" ".join(x for x, _ in typed[a:b])) for a, b in (*spans, (at, end))]
