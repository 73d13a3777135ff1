"""Finding a table's header, and the column of each field.

The header is the row near the top that names the most fields. Whatever is above it is a title.
"""

import math
import unicodedata
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from gsruntime.values.errors import Fault
from gsruntime.values.tables.cells import Cells, Row, text_of
from gsruntime.values.tables.numbers import read_number
from gsruntime.values.text import listed, quoted, shorten
from gsruntime.values.types import Layout

_ROWS_SEARCHED = 50
_COLUMNS_COMPARED = 200
_COLUMNS_ADDED = 20
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "average")


class Header(NamedTuple):
    """A header row, the rows below it, and the column of each field that has one."""

    row: Row
    body: tuple[Row, ...]
    columns: dict[str, int]

    def used_columns(self) -> list[int]:
        """The columns that are not empty. The first of them holds a Map's keys."""
        rows = (self.row, *self.body)
        return sorted({at for row in rows for at, cell in enumerate(row.cells) if cell})

    def title(self, column: int) -> str:
        """The column's heading, or its number if it has none."""
        return shorten(" ".join(text_of(self.row.at(column)).split())) or str(column + 1)


def plain_name(text: str) -> str:
    """The name without case, accents, spaces or punctuation, so that `Max HP` matches `maxHp`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:200]).casefold()))


def find_header(cells: Cells, layout: Layout | None) -> Header:
    """Without a `layout`, the header is the first row with two cells, or else the first row."""
    if not cells.rows:
        raise Fault(f"{cells.place()} is empty.", "A table needs a row of column names.")
    fields = set(map(plain_name, layout.places)) if layout else set()

    def likeness(at: int) -> tuple[int, bool]:
        names = [plain_name(text_of(cell)) for cell in cells.rows[at].cells if cell]
        return len(fields.intersection(names)), len(names) > 1

    at = 0 if cells.is_json else max(range(min(len(cells.rows), _ROWS_SEARCHED)), key=likeness)
    row, body = cells.rows[at], cells.rows[at + 1 :]
    columns = _match_columns(cells, row, layout) if layout and (body or not cells.is_json) else {}
    if cells.delimiter:
        _check_widths(cells, row, body)
    if body and not cells.is_json and _is_summary(cells, body):
        body = body[:-1]
    return Header(row, body, columns)


def _is_summary(cells: Cells, body: tuple[Row, ...]) -> bool:
    """Whether the last row is labelled as a total, and does add up a column above it."""
    *above, last = body
    label = text_of(next(filter(None, last.cells)))
    if not above or plain_name(label) not in _SUMMARIES:
        return False
    for at, cell in enumerate(last.cells[:_COLUMNS_ADDED]):
        with suppress(Fault):
            stated = read_number(cell, float, cells.delimiter)
            total = sum(read_number(row.at(at) or "0", float, cells.delimiter) for row in above)
            if stated and math.isclose(stated, total):
                return True
    message = f"{cells.place(last)}: The row {quoted(label)} may be a summary of those above it."
    raise Fault(message, "Delete it if it is. If not, move it up.")


def _match_columns(cells: Cells, row: Row, layout: Layout) -> dict[str, int]:
    titles = [text_of(cell) for cell in row.cells]
    unclaimed: dict[str, list[int]] = {}
    for at, title in enumerate(titles):
        if title:
            unclaimed.setdefault(plain_name(title), []).append(at)
    columns: dict[str, int] = {}
    for field in layout.places:
        found = unclaimed.get(plain_name(field), [])
        if len(found) > 1:
            both = " and ".join(f"{quoted(titles[at])} (column {at + 1})" for at in found[:2])
            message = f"{cells.place(row)}: Two columns match the field {field}: {both}."
            raise Fault(message, "Rename or delete one.")
        if found:
            columns[field] = found[0]
    for field in columns:
        if unclaimed.pop(plain_name(field), None) is None:
            message = f"The column {quoted(titles[columns[field]])} matches two fields"
            raise Fault(f"{cells.place(row)}: {message} of {layout.name}.", "Rename one field.")
    others = list(unclaimed)[:_COLUMNS_COMPARED]
    for field in (each for each in layout.places if each not in columns):
        optional = field in layout.defaults and bool(columns)
        message = f"{cells.place(row)}: There is no column for the field {field} of {layout.name}."
        # A misspelt heading must not quietly give every row the field's default.
        if near := get_close_matches(plain_name(field), others, 1, 0.75 if optional else 0.6):
            hint = f"Did you mean the column {quoted(titles[unclaimed[near[0]][0]])}?"
            raise Fault(message, hint + f" If not, add an empty column {field}." * optional)
        if not optional:
            names = listed([quoted(title) for title in titles if title] or ["unnamed"], "and")
            raise Fault(message, f"The columns are {names}.")
    return columns


def _check_widths(cells: Cells, header: Row, body: tuple[Row, ...]) -> None:
    """Refuses a row whose cells were pushed to the right by a delimiter outside quotes."""
    width = len(header.cells)
    all_longer = all(len(row.cells) > width for row in body)
    for row in body:
        if len(row.cells) > width and (any(row.cells[width:]) or not all_longer):
            message = f"This row has {len(row.cells):,} cells, but the header has {width:,}."
            hint = f"Put quotes around a cell that holds {cells.delimiter!r}."
            raise Fault(f"{cells.place(row)}: {message}", hint)
