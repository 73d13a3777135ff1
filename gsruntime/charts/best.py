"""The figures of a solved game in words, for the terminal and for reports."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor, isfinite
from typing import TYPE_CHECKING

from gsruntime import fraction_text
from gsruntime.charts.summary import as_csv
from gsruntime.values.text import counted, listed

if TYPE_CHECKING:
    from gsruntime import Best

_PLACES, _LONGEST_FRACTION = 15, 15


def play_text(best: "Best") -> str:
    """Names the play that was solved, with what its players know if that is worth saying."""
    if best.all_knowing:
        return "All-knowing best play"
    facts = [f"{listed(names, 'and')} hidden from {who}" for who, names in best.hidden_from.items()]
    return f"Best play with {', and '.join(facts)}" if facts else "Best play"


def value_text(number: Fraction | None, digits: int = 6) -> str:
    if number is None:
        return "no value, as play may not end"
    return f"{float(number):.{digits}g}" if abs(number) < 10**digits else f"{round(number):,}"


def decimal_text(number: Fraction, way: Callable[[Fraction], int] = round) -> str:
    scaled = way(number * 10**_PLACES)
    whole, part = divmod(abs(scaled), 10**_PLACES)
    digits = f"{fraction_text(Fraction(whole))}.{part:0{_PLACES}}".rstrip("0").rstrip(".")
    return "-" * (scaled < 0) + digits


def exactness_text(best: "Best") -> str:
    """The value's fraction or its bounds, and the size of the game."""
    if not best.exact:
        how = f"between {decimal_text(best.low, floor)} and {decimal_text(best.high, ceil)}"
    elif best.value.denominator > 1 and len(text := fraction_text(best.value)) <= _LONGEST_FRACTION:
        how = f"exactly {text}"
    else:
        how = "exact"
    return f"{how}; {counted(best.states, 'state')}"


def shares_csv(best: "Best") -> str:
    """A row for each option of each prompt, with its share of turns."""
    rows: list[list[object]] = [["player", "prompt", "turns a game", "option", "share", "tied"]]
    for each in best.shares:
        for option, share in each.options.items():
            tied = float(each.tied[option]) if option in each.tied else None
            rows.append([each.to, each.place, float(each.turns), option, float(share), tied])
    return as_csv(rows)


def read_score(text: str) -> float | Fraction:
    """Reads what a play that never ends should score. Other text raises ValueError."""
    with suppress(ValueError, ZeroDivisionError):
        if "inf" in text.lower():
            return float(text)
        # Fraction would write out every digit of 1e999999999.
        if "/" in text or isfinite(float(text)):
            return Fraction(text) if "/" in text or float(text) else 0
    raise ValueError(f"{text!r} is not a number such as -1, 1/2, inf or -inf.")
