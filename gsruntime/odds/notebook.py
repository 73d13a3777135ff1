"""A distribution's chart as HTML, which a notebook shows with no plotting library."""

import math
from collections.abc import Sequence
from html import escape

from gsruntime.values.text import one_line, shorten

_MOST_ROWS = 40


def _grouped(rows: list[tuple[object, str, float]], is_numeric: bool) -> list[tuple[str, float]]:
    """Numbers go in bands of equal width. Of other outcomes, the least likely go together."""
    if len(rows) <= _MOST_ROWS:
        return [(text, chance) for _, text, chance in rows]
    if not is_numeric:
        rows = sorted(rows, key=lambda row: -row[2])
        rest = rows[_MOST_ROWS - 1 :]
        others = f"({len(rest):,} others)", math.fsum(chance for *_, chance in rest)
        return [*_grouped(rows[: _MOST_ROWS - 1], False), others]
    numbers = [value for value, *_ in rows if isinstance(value, int | float)]
    width = (numbers[-1] - numbers[0]) / (_MOST_ROWS - 1)
    width = math.ceil(width) if all(type(x) is int for x in numbers) else width
    bands: dict[float, list[tuple[str, float]]] = {}
    for number, (_, text, chance) in zip(numbers, rows, strict=True):
        bands.setdefault((number - numbers[0]) // width, []).append((text, chance))
    return [
        (band[0][0] + (f"..{band[-1][0]}" if band[1:] else ""), math.fsum(c for _, c in band))
        for band in bands.values()
    ]


def _text(text: str, most: int) -> str:
    """Each $ is in an element of its own, or a notebook would set text between two as maths."""
    return escape(shorten(one_line(text), most)).replace("$", "<span>$</span>")


def html_chart(
    rows: list[tuple[object, str, float]], is_numeric: bool, caption: Sequence[str]
) -> str:
    """`rows` are each outcome's value, text and chance."""
    shown = _grouped(rows, is_numeric)
    peak = max((chance for _, chance in shown), default=0) or 1
    body = "".join(
        f"<tr><th>{_text(text, 60)}</th><td>{100 * chance:.4g}%</td><td>"
        f'<div style="background:#1f77b4;height:1em;width:{20 * chance / peak:.2f}em"></div>'
        "</td></tr>"
        for text, chance in shown
    )
    lines = "<br>".join(_text(line, 300) for line in caption if line)
    return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{lines}</caption>{body}</table>'
