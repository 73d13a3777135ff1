"""Builtins that join, split, change and format text."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from gsruntime.language.builtins.builtin import BuiltinGroup
from gsruntime.language.builtins.collections import search_cost
from gsruntime.values.containers import new_list
from gsruntime.values.convert import to_text
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import List, Value
from gsruntime.values.limits import Meter
from gsruntime.values.types import Type
from gsruntime.values.words import spaced_words, starred_parts

group = BuiltinGroup("Text")
_MOST_PLACES = 100
# A Float has up to 309 digits before its point.
_DIGITS = 309 + _MOST_PLACES


@group("gsJoin", fails=False)
def join(meter: Meter, items: List, separator: str) -> str:
    """The items as text, with the separator between them."""
    meter.pay(len(items.items) // 2)
    texts = [to_text(meter, each) for each in items.items]
    meter.check_size(sum(map(len, texts)) + len(separator) * (len(texts) - 1))
    return meter.new_text(separator.join(texts))


@group("gsSplit", fails=False)
def split(meter: Meter, text: str, separator: str) -> List:
    """The pieces between the separators. An empty separator gives each character."""
    meter.pay_characters(search_cost(text, separator))
    pieces = text.count(separator) + 1 if separator else len(text)
    meter.check_size(pieces)
    meter.pay(pieces)
    return new_list(meter, text.split(separator) if separator else list(text))


@group("gsUpper", fails=False)
def upper(meter: Meter, text: str) -> str:
    """The text in upper case."""
    return meter.new_text(text.upper())


@group("gsLower", fails=False)
def lower(meter: Meter, text: str) -> str:
    """The text in lower case."""
    return meter.new_text(text.lower())


@group("gsTrim", fails=False)
def trim(meter: Meter, text: str) -> str:
    """The text without white space at either end."""
    meter.pay_characters(len(text))
    return text.strip()


@group("gsNewLine", fails=False)
def new_line() -> str:
    """A line feed, the same as `"\\n"`."""
    return "\n"


@group("gsReplace")
def replace(meter: Meter, text: str, old: str, new: str) -> str:
    """The text with every `old` replaced by `new`. `old` must not be empty."""
    if not old:
        raise Fault("gsReplace cannot look for an empty String.")
    meter.pay_characters(2 * search_cost(text, old))
    found = text.count(old)
    size = len(text) + found * (len(new) - len(old))
    meter.check_size(size)
    meter.pay_characters(size + 4 * found)
    return text.replace(old, new)


@group("gsStartsWith", fails=False)
def starts_with(meter: Meter, text: str, start: str) -> int:
    """1 if the text begins with `start`, and otherwise 0. Case matters."""
    meter.pay_characters(len(start))
    return int(text.startswith(start))


@group("gsWords", fails=False, typed=lambda _: Type(List, Type(str)))
def words(meter: Meter, text: str) -> List:
    """The text split at white space, as a List of words."""
    # Every second character may start a word.
    meter.pay_items(len(text))
    return new_list(meter, text.split())


def _spaced(meter: Meter, text: str) -> str:
    meter.pay(2 + (len(text) // 4 if text.isascii() else 4 * len(text)))
    return spaced_words(text)


@group("gsMentions")
def mentions(meter: Meter, text: str, words: str | List) -> int:
    """1 if the text has these whole words, one after another, and otherwise 0. Case and punctuation
    are ignored. Given a List, any one of its items will do.
    """
    said, phrases = _spaced(meter, text), [words] if isinstance(words, str) else words.items
    meter.pay_items(len(phrases))
    for phrase in phrases:
        wanted = _spaced(meter, to_text(meter, phrase))
        meter.pay_characters(search_cost(said, wanted))
        if wanted and wanted in said:
            return 1
    return 0


@group("gsMatch", typed=lambda _: Type(List, Type(str)))
def match(meter: Meter, text: str, pattern: str) -> List:
    """What each `*` of the pattern stands for, or an empty List if the text does not fit. So
    `gsMatch("Give red key to Bram!", "give * to *")` is `["red key", "Bram"]`. A `*` is one word or
    more, and as few as will do. Case, and punctuation around a word, are ignored. A pattern with
    no `*` gives the whole text as the one item.
    """
    for each in (text, pattern):
        meter.pay(4 + len(each) * (2 if each.isascii() else 6))
    pieces = pattern.replace("*", " * ").split()
    if re.search(r"\w\*|\*\w", pattern):
        raise Fault('A * stands for whole words, so put spaces around it, as in "give * to *".')
    return new_list(meter, starred_parts(text, pieces))


def _padding(meter: Meter, text: str, width: int) -> str:
    meter.check_size(width)
    meter.pay_characters(max(width, len(text)))
    return " " * max(width - len(text), 0)


@group("gsPadLeft", fails=False)
def pad_left(meter: Meter, x: Value, width: int) -> str:
    """The value as text, with spaces in front to make it `width` characters long. Longer text is
    not cut.
    """
    text = to_text(meter, x)
    return _padding(meter, text, width) + text


@group("gsPadRight", fails=False)
def pad_right(meter: Meter, x: Value, width: int) -> str:
    """Like gsPadLeft, but the spaces go after the text."""
    text = to_text(meter, x)
    return text + _padding(meter, text, width)


@group("gsFixed")
def fixed(meter: Meter, x: int | float, places: int) -> str:
    """The number as text, with 0 to 100 decimal places. A half rounds away from zero, so
    `gsFixed(2.675, 2)` is `"2.68"`."""
    if not 0 <= places <= _MOST_PLACES:
        raise Fault(f"gsFixed gives 0 to {_MOST_PLACES} decimal places, not {places}.")
    meter.pay(12)
    rounded = Context(_DIGITS, ROUND_HALF_UP).quantize(Decimal(str(x)), Decimal((0, (1,), -places)))
    return meter.new_text(f"{rounded if rounded else rounded.copy_abs():f}")
