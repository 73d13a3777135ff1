"""Matching, quoting and showing the text that people type."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

# Terminal controls, the marks that reorder a line, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STRAIGHT_QUOTES = str.maketrans("‘’ʼ“”", "'''\"\"")
_MOST_CANDIDATES = 500

# What to say of text that was pasted from a chat or a page with the fence around its code block.
FENCE_HINT = "Delete the lines of ``` or ~~~, which only mark code in a chat or a page."


def has_fence(line: str) -> bool:
    return line.lstrip().startswith(("```", "~~~")) or line.rstrip().endswith("```")


def printable(text: str) -> str:
    """The text without control characters. Line feeds and tabs stay."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    """Printable text with a space for each line break, of whatever kind."""
    return printable(" ".join(text.splitlines()))


def marked_lines(text: str) -> list[str]:
    """Splits text into printable lines. Later lines get a mark, so they cannot pass for speech."""
    first, *rest = printable("\n".join(text.splitlines())).split("\n")
    return [first, *(f"  | {line}" for line in rest)]


def loosely(text: str) -> str:
    """Returns a form of the text in which case, spacing and curly quotes make no difference."""
    plain = unicodedata.normalize("NFKC", text).translate(_STRAIGHT_QUOTES)
    return "".join(plain.casefold().split())


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(text: str) -> str:
    return '"' + shorten(text).replace("\n", "\\n") + '"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(words: Iterable[str], joiner: str = "or", most: int = 12) -> str:
    """The words as in a sentence: `a, b or c`."""
    shown = [shorten(word) for word in words]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    *first, last = shown
    return f"{', '.join(first)} {joiner} {last}" if first else last


def did_you_mean(word: str, candidates: Iterable[str]) -> str | None:
    """A hint that names the nearest candidate, if one is near."""
    from difflib import get_close_matches

    by_folded = {shorten(name).casefold(): name for name in islice(candidates, _MOST_CANDIDATES)}
    nearest = get_close_matches(shorten(word).casefold(), by_folded, n=1, cutoff=0.7)
    return f"Did you mean {shorten(by_folded[nearest[0]])}?" if nearest else None


def unquote_hint(*values: object) -> str:
    """A sentence to add to an error, if a number or a truth value was written in quotes."""
    for value in values:
        if isinstance(value, str) and re.fullmatch(r"(?i)\s*([-+]?\d{1,20}|true|false)\s*", value):
            return f" Write {value.strip().lower()} without quotes."
    return ""
