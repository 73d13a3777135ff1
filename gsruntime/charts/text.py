"""Bar charts in text, for a terminal or a chat.

The outcomes of all the series are lined up in rows. If there are too many, numbers are grouped into
bands, and other outcomes keep only the likeliest.
"""

import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from gsruntime import Distribution, InputError
from gsruntime.charts.notes import (
    can_show,
    clipped,
    given_text,
    headlines,
    margin_text,
    mean_text,
    notes_of,
    percent,
    plain_signs,
)

_TAIL = 0.0005


class Row(NamedTuple):
    """An outcome, and its chance in each series."""

    value: object
    text: str
    chances: list[float]


def is_numeric(series: Sequence[Distribution]) -> bool:
    return all(each.is_numeric or not each.outcomes for each in series)


def rows_of(series: Sequence[Distribution]) -> list[Row]:
    rows: dict[str, Row] = {}
    for at, each in enumerate(series):
        for value, text, chance in each.outcomes:
            row = rows.setdefault(text, Row(value, text, [0.0] * len(series)))
            row.chances[at] = max(float(chance), math.ulp(0))
    found = list(rows.values())
    return sorted(found, key=number_of) if is_numeric(series) else found


def number_of(row: Row) -> float:
    assert isinstance(row.value, int | float)
    return row.value


def _merged(rows: Sequence[Row], text: str) -> Row:
    return Row(
        rows[0].value,
        text,
        [math.fsum(column) for column in zip(*(row.chances for row in rows), strict=True)],
    )


def at_least_rows(rows: Sequence[Row], series: Sequence[Distribution]) -> list[Row]:
    if not is_numeric(series):
        raise InputError("The at-least view needs outcomes that are all numbers.")
    sums = accumulate(rows[::-1], lambda above, row: _merged([row, above], row.text))
    return [
        row._replace(chances=[min(1.0, round(c, 15) or c) for c in row.chances]) for row in sums
    ][::-1]


def _bands(rows: list[Row], most: int) -> Iterator[tuple[list[Row], str]]:
    """Groups the rows into bands of equal width. Each very unlikely end becomes one more band."""
    peaks = [max(row.chances) for row in rows]
    low, high = (sum(total < _TAIL for total in accumulate(side)) for side in (peaks, peaks[::-1]))
    middle = rows[low : len(rows) - high] or rows
    if middle is not rows and low:
        yield rows[:low], f"≤{rows[low - 1].text}"
    start, span = number_of(middle[0]), number_of(middle[-1]) - number_of(middle[0])
    whole = all(isinstance(row.value, int) for row in middle)
    width = math.ceil((span + 1) / (most - 2)) if whole else span / (most - 3) or 1
    bands: dict[float, list[Row]] = {}
    for at, row in enumerate(middle):
        bands.setdefault(
            at if len(middle) <= most - 2 else (number_of(row) - start) // width, []
        ).append(row)
    for band in bands.values():
        yield band, band[0].text + (f"..{band[-1].text}" if band[1:] else "")
    if middle is not rows and high:
        yield rows[-high:], f"≥{rows[-high].text}"


def shown_rows(series: Sequence[Distribution], at_least: bool, most: int) -> list[Row]:
    rows = rows_of(series)
    if len(rows) > most and is_numeric(series):
        rows = [
            _merged(band, band[0].text if at_least else text) for band, text in _bands(rows, most)
        ]
    elif len(rows) > most:
        rows.sort(key=lambda row: -max(row.chances))
        rows[most - 1 :] = [_merged(rows[most - 1 :], f"({len(rows) - most + 1:,} others)")]
    return at_least_rows(rows, series) if at_least else rows


_MOST_ROWS = 40
_BLOCKS = " ▏▎▍▌▋▊▉█"
_NARROWEST_COLUMN, _WIDEST_COLUMN = 18, 50
_ROOM_FOR_A_MARGIN = 8


def _bar(share: float, width: int, encoding: str) -> str:
    if not can_show(encoding, _BLOCKS):
        return "#" * round(share * width)
    full, part = divmod(round(share * width * 8), 8)
    return (_BLOCKS[-1] * full + _BLOCKS[part]).rstrip()


def _figure(chance: float, each: Distribution) -> str:
    return f"{percent(chance):>7} " + (f"{margin_text(chance, each):<6} " if each.samples else "")


def _statistics(each: Distribution) -> dict[str, str]:
    deviation = "" if each.deviation is None else f"{each.deviation:.4g}"
    return {"mean": mean_text(each), "sd": deviation, "given": given_text(each)}


def text_chart(
    series: Sequence[Distribution],
    *,
    at_least: bool = False,
    width: int = 80,
    rows: int = _MOST_ROWS,
    encoding: str = "utf-8",
) -> str:
    """Bars, side by side as far as the width allows. More outcomes than `rows` are grouped.

    An answer that is not exact says so in its first line. Bars and signs that the display's
    `encoding` lacks are drawn in ASCII.
    """
    questions = dict.fromkeys(each.question for each in series)
    groups = [[each for each in series if each.question == asked] for asked in questions]
    body = "\n\n".join("\n".join(_bars(x, at_least, width, rows, encoding)) for x in groups)
    lines = [*headlines(series), *filter(None, [body]), *notes_of(series)]
    return "\n".join(lines).translate(plain_signs(encoding))


def _bars(
    series: Sequence[Distribution], at_least: bool, width: int, rows: int, encoding: str
) -> list[str]:
    signs = plain_signs(encoding)
    shown = shown_rows(series, at_least, rows)
    heads = [clipped(("≥" if at_least else "") + row.text, width // 3) for row in shown]
    heads = [head.translate(signs) for head in heads]
    is_conditional = any(each.given_chance is not None for each in series)
    margin = max(map(cell_len, [*heads, "given" if is_conditional else "mean"]))
    narrowest = _NARROWEST_COLUMN + _ROOM_FOR_A_MARGIN * any(each.samples for each in series)
    across = max(1, min(len(series), (width - margin) // narrowest))
    across = math.ceil(len(series) / math.ceil(len(series) / across))
    column = min((width - margin) // across, _WIDEST_COLUMN) - 2
    peak = max((max(row.chances) for row in shown), default=1)

    def line(head: str, cells: Sequence[str]) -> str:
        padded = (set_cell_size(clipped(cell.translate(signs), column), column) for cell in cells)
        return "  ".join([" " * (margin - cell_len(head)) + head, *padded]).rstrip()

    def bar(chance: float, each: Distribution) -> str:
        figure = _figure(chance, each).translate(signs)
        return figure + _bar(chance / peak, column - len(figure), encoding) if chance else ""

    lines: list[str] = []
    for start in range(0, len(series), across):
        part = slice(start, start + across)
        labels = [textwrap.wrap(clipped(each.label, 3 * column), column) for each in series[part]]
        lines += [""] * bool(start) + [
            line("", cells) for cells in zip_longest(*labels, fillvalue="")
        ]
        for head, row in zip(heads, shown, strict=True):
            lines.append(line(head, [*map(bar, row.chances[part], series[part])]))
        statistics = [_statistics(each) for each in series[part]]
        for head in statistics[0]:
            if any(cells := [each[head] for each in statistics]):
                lines.append(line(head, cells))
    return lines
