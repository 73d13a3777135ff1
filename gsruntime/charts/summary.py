"""Odds as tables, in text or CSV: every outcome, or a summary of each series in a sweep."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

from rich.cells import cell_len

from gsruntime import Distribution, printable
from gsruntime.charts.notes import (
    clipped,
    given_text,
    headlines,
    margin_text,
    mean_text,
    notes_of,
    percent,
    plain_signs,
)
from gsruntime.charts.text import at_least_rows, is_numeric, rows_of


def as_cell(cell: str) -> str:
    """Returns text that a spreadsheet will not run as a formula."""
    cell = printable(cell)
    return "'" + cell if cell.lstrip()[:1] in ("=", "+", "-", "@") else cell


def _heading(each: Distribution) -> str:
    if each.samples:
        return f"{each.label} (estimate)" if each.label else "estimate"
    return each.label or "chance"


def csv_table(series: Sequence[Distribution], *, at_least: bool = False) -> str:
    """A row for each outcome and a column for each series."""
    rows = at_least_rows(rows_of(series), series) if at_least else rows_of(series)
    rest: dict[str, list[Fraction | int]] = {
        "(fails)": [sum(chance for _, chance in each.errors) for each in series],
        "(never ends)": [each.never_ends for each in series],
        "(unresolved)": [each.unresolved for each in series],
    }
    rest["(given)"] = [each.given_chance or 0 for each in series]
    return as_csv(
        [
            ["at least" if at_least else "outcome", *map(_heading, series)],
            *([x.value if isinstance(x.value, int | float) else x.text, *x.chances] for x in rows),
            *([name, *map(float, chances)] for name, chances in rest.items() if any(chances)),
        ]
    )


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


T = TypeVar("T")
Swept = int | float | str

POINTS = {"5%": 0.05, "median": 0.5, "95%": 0.95}
_MOST_OUTCOMES, _MOST_NOTES, _WIDEST_CELL = 5, 8, 40


class Cell(NamedTuple):
    """One series of a sweep. `name` tells apart the series that the same `swept` values gave."""

    swept: Mapping[str, Swept]
    name: str
    odds: Distribution


def distinct(things: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(things))


def by_name(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.name, []).append(cell)
    return groups


def by_question(cells: Sequence[Cell]) -> list[list[Cell]]:
    questions = distinct(cell.odds.question for cell in cells)
    return [[cell for cell in cells if cell.odds.question == asked] for asked in questions]


def varied(cells: Sequence[Cell]) -> list[str]:
    """The swept names that have more than one value."""
    return [name for name in cells[0].swept if len({cell.swept[name] for cell in cells}) > 1]


def _likeliest(cells: Sequence[Cell]) -> list[str]:
    """Returns the likeliest outcomes that are not numbers. They stand in for a mean."""
    totals = Counter[str]()
    for cell in cells:
        if not cell.odds.is_numeric:
            totals.update({text: chance for _, text, chance in cell.odds.outcomes})
    return sorted(text for text, _ in totals.most_common(_MOST_OUTCOMES))


def _chances(each: Distribution, texts: Sequence[str]) -> list[float]:
    chances = {text: chance for _, text, chance in each.outcomes}
    return [float(chances.get(text, 0)) for text in texts]


def _figures(each: Distribution) -> list[str]:
    points = [each.quantile(share) for share in POINTS.values()]
    return [
        mean_text(each),
        "" if each.deviation is None else f"{each.deviation:.4g}",
        *("" if x is None else f"{x:.6g}" if type(x) is float else str(x) for x in points),
    ]


def _rows(cells: Sequence[Cell]) -> list[list[str]]:
    texts = [] if is_numeric([cell.odds for cell in cells]) else _likeliest(cells)
    rows = [["", *cells[0].swept, "mean", "sd", *POINTS, *texts, "given"]]
    for swept, name, odds in cells:
        chances = [f"{percent(x)} {margin_text(x, odds)}".rstrip() for x in _chances(odds, texts)]
        rows.append([name, *map(str, swept.values()), *_figures(odds), *chances, given_text(odds)])
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*filled, strict=True)]


def _grid(cells: Sequence[Cell], down: str, across: str) -> list[list[str]]:
    means = {(x.swept[down], x.swept[across]): mean_text(x.odds, 4) for x in cells}
    columns = distinct(cell.swept[across] for cell in cells)
    return [["", *map(str, columns)]] + [
        [str(row), *(means.get((row, column), "") for column in columns)]
        for row in distinct(cell.swept[down] for cell in cells)
    ]


def _aligned(rows: list[list[str]], signs: Mapping[int, str], width: int | None) -> list[str]:
    """Lays out a table. Columns that do not fit go below, with the first column repeated."""
    columns = []
    for column in zip(*rows, strict=True):
        texts = [clipped(text, _WIDEST_CELL).translate(signs) for text in column]
        widest = max(map(cell_len, texts))
        columns.append([" " * (widest - cell_len(text)) + text for text in texts])
    blocks = [columns[:2]]
    for more in columns[2:]:
        if width and sum(cell_len(each[0]) + 2 for each in blocks[-1]) + cell_len(more[0]) > width:
            blocks.append(columns[:1])
        blocks[-1].append(more)
    lines = []
    for block in blocks:
        lines += ["", *("  ".join(row).rstrip() for row in zip(*block, strict=True))]
    return lines[1:]


def summary_text(cells: Sequence[Cell], *, width: int = 80, encoding: str = "utf-8") -> str:
    """A row for each series. Two sweeps make a grid of means."""
    signs, names, series = plain_signs(encoding), varied(cells), [cell.odds for cell in cells]
    tables = []
    for asked in by_question(cells):
        is_conditional = asked[0].odds.given_chance is not None
        if len(names) != 2 or is_conditional or not is_numeric([cell.odds for cell in asked]):
            tables.append(_aligned(_rows(asked), signs, None))
            continue
        for name, group in by_name(asked).items():
            title = f"Mean{name and f' of {name}'}, by {names[0]} (down) and {names[1]} (across)"
            tables.append([clipped(title, 300), *_aligned(_grid(group, *names), signs, width)])
    notes = notes_of(series, _MOST_NOTES)
    body = "\n\n".join("\n".join(table) for table in tables)
    return "\n".join([*headlines(series), body, *notes]).translate(signs)


def _float(number: Fraction | float | None) -> float | None:
    return None if number is None else float(number)


def summary_csv(cells: Sequence[Cell]) -> str:
    """Always a row for each series, which a spreadsheet can pivot."""
    texts = _likeliest(cells)
    figures = "mean", "sd", *POINTS, "method", "plays", "mean low", "mean high", "given", "resolved"
    rows: list[list[object]] = [[*cells[0].swept, "series", *figures, *(f"P({x})" for x in texts)]]
    for swept, name, odds in cells:
        interval = odds.mean_interval if odds.samples else None
        row = [*swept.values(), name, _float(odds.mean), odds.deviation]
        row += [*map(odds.quantile, POINTS.values()), odds.method, odds.samples]
        row += map(_float, [*(interval or (None, None)), odds.given_chance, odds.resolved])
        rows.append([*row, *_chances(odds, texts)])
    return as_csv(rows)
