"""Reading and writing the number in a cell, as people in any country write it."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from gsruntime.values.errors import Fault
from gsruntime.values.kinds import MAX_INTEGER, MIN_INTEGER
from gsruntime.values.tables.cells import Cell, text_of
from gsruntime.values.text import quoted

_TRUTHS = dict.fromkeys(["true", "yes", "y", "x"], 1) | dict.fromkeys(["false", "no", "n"], 0)
_SIGNS = str.maketrans("−–\u00a0\u202f\u2009’０１２３４５６７８９", "--   '0123456789")
_PLAIN = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]{1,3})?")
_EITHER = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([., '])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")
_DATE = re.compile(r"\d+([-/.])\d+\1\d+.*|\d\d?[-. ]+[A-Z][a-z]{2}\b.*|[A-Z][a-z]{2}-\d+")
_LONGEST = 400
DATE_HINT = "Format the column as text or as numbers, and type the value again."


def read_number(cell: Cell, kind: type, delimiter: str | None) -> int | float:
    """Reads an Integer or a Float. `15%` is 15 as an Integer, and 0.15 as a Float."""
    text = text_of(cell)
    if len(text) < 16 and text.isascii() and text.isdigit():
        return int(text) if kind is int else float(text)
    if kind is int and text.lower() in _TRUTHS:
        return _TRUTHS[text.lower()]
    digits = _digits(text)
    if isinstance(cell, str) and (either := _EITHER.fullmatch(digits)):
        # Nobody writes a whole number with three decimals, so there the mark may be grouping.
        if kind is int or either[1] != ("," if delimiter == ";" else "."):
            whole, part = digits.split(either[1])
            decimal = f"{whole}.{part}".rstrip("0").rstrip(".")
            # A fourth decimal shows that the mark is no grouping.
            clear = decimal if part.endswith("0") else decimal + "0"
            message = f"{quoted(text)} could be {whole}{part} or {decimal}."
            raise Fault(message, f"Write {whole}{part} or {clear}.")
    if not _PLAIN.fullmatch(digits) and (grouped := _GROUPED.fullmatch(digits)):
        digits = digits.replace(grouped[1], "")
    if len(digits) > _LONGEST or not _PLAIN.fullmatch(digits):
        raise _not_a_number(text, kind)
    digits = digits.replace(",", ".")
    if kind is float:
        number = float(Decimal(digits).scaleb(-2) if text.endswith("%") else digits)
        if not math.isfinite(number):
            raise Fault(f"{quoted(text)} is too large for a Float.")
        return number
    exact = Decimal(digits)
    if not MIN_INTEGER <= exact <= MAX_INTEGER:
        raise Fault(f"{quoted(text)} is too large for an Integer.")
    if exact != int(exact):
        raise Fault(
            f"{quoted(text)} is not a whole number.", "Round it, or make the field a Float."
        )
    return int(exact)


def _digits(text: str) -> str:
    return text.translate(_SIGNS).removesuffix("%").rstrip()


def is_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(_digits(text)) or _GROUPED.fullmatch(_digits(text)))


def _style(text: str) -> tuple[str, str, int]:
    """A number's grouping mark, decimal mark and count of decimals. A missing mark is ""."""
    digits, grouping = _digits(text), ""
    if not _PLAIN.fullmatch(digits) and (grouped := _GROUPED.fullmatch(digits)):
        digits, grouping = digits.replace(grouped[1], ""), text[grouped.start(1)]
    decimals = re.search(r"([.,])([0-9]*)", digits)
    return (grouping, decimals[1], len(decimals[2])) if decimals else (grouping, "", 0)


def write_number(number: int | float, examples: Sequence[str], delimiter: str | None) -> str:
    """Writes a number in the style of the first example, so that `read_number` gives it back.

    The other examples show the decimal mark, if the first has none.
    """
    like = examples[0] if examples else ""
    grouping, _, places = _style(like)
    marks = (mark for _, mark, _ in map(_style, examples) if mark)
    mark = next(marks, "," if delimiter == ";" else ".")
    suffix = like[len(like.removesuffix("%").rstrip()) :]
    exact = Decimal(str(number)).scaleb(2 if suffix and isinstance(number, float) else 0)
    places = max(places, len(f"{exact.normalize():f}".partition(".")[2]))
    whole, _, decimals = f"{exact:{'+' * like.startswith('+')},.{places}f}".partition(".")
    # One point or comma before three digits could be either mark, so such a number goes without.
    if grouping == mark or (grouping in ".," and whole.count(",") == 1 and not decimals):
        grouping = ""
    text = whole.replace(",", grouping) + (mark + decimals if decimals else "")
    is_usual = isinstance(number, float) and mark == ("," if delimiter == ";" else ".")
    return text + "0" * bool(_EITHER.fullmatch(text) and not is_usual) + suffix


def _not_a_number(text: str, kind: type) -> Fault:
    if text.startswith("="):
        return Fault(f"{quoted(text)} is a formula with no saved value.", "Save its result.")
    hint = f"It looks like a date. {DATE_HINT}" if _DATE.fullmatch(text) else None
    return Fault(f"{quoted(text)} is not a {'whole ' * (kind is int)}number.", hint)
