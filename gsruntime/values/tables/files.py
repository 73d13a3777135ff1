"""Reading a table's file into cells. The ending of its name gives the format."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from gsruntime.values.collector import collector_paused
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.files import TABLE_ENDINGS, WORKBOOK_ENDINGS, decode
from gsruntime.values.limits import Limits
from gsruntime.values.tables.cells import Cell, Cells, Marked, Row, check_limit
from gsruntime.values.text import quoted

# A comma is the likeliest to stand inside a cell, so it comes last and loses a tie.
_DELIMITERS = "\t;,"
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 100


def read_cells(data: bytes, name: str, sheet: str | None, limits: Limits) -> Cells:
    """Reads a file's table. Without a `sheet`, that is a workbook's first visible sheet."""
    if not name.lower().endswith(TABLE_ENDINGS):
        raise Fault(f"{name} is not a table.", "Save it as .csv, .tsv, .xlsx, .ods or .json.")
    check_limit(name, limits, "table_bytes", len(data))
    with collector_paused():
        if name.lower().endswith(WORKBOOK_ENDINGS):
            from gsruntime.values.tables.workbooks import read_workbook

            return read_workbook(data, name, sheet, limits)
        if sheet is not None:
            raise Fault(f"{name} has no sheets.", "Only .xlsx and .ods files do.")
        try:
            text = decode(data, name)
        except InputError as error:
            raise Fault(str(error)) from None
        if (at := text.find("\0")) >= 0:
            line = text.count("\n", 0, at) + 1
            raise Fault(f"{name} is not UTF-8 text (line {line} has a NUL). Save it as UTF-8.")
        read = _read_json if name.lower().endswith(".json") else _read_delimited
        return read(text, name, limits)


def _read_delimited(text: str, name: str, limits: Limits) -> Cells:
    # Excel reads a first line such as "sep=;" as the name of the delimiter.
    if stated := re.match(r"sep=([\t;,|])(?=[\r\n])", text):
        delimiter, text = stated[1], text[stated.end() :]
    elif name.lower().endswith(".tsv") and "\t" in text:
        delimiter = "\t"
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text[:_SAMPLE_CHARACTERS], each))
    lines = max(text.count("\n"), text.count("\r"))
    check_limit(name, limits, "table_cells", text.count(delimiter) + lines)
    rows: list[Row] = []
    for row in _rows(text, name, delimiter):
        rows.append(row)
        check_limit(name, limits, "table_rows", len(rows))
    return Cells(name, tuple(rows), delimiter)


def _fit(sample: str, delimiter: str) -> tuple[int, bool]:
    """How many of the first rows the delimiter splits, and splits into the same number of cells."""
    widths: Counter[int] = Counter()
    with suppress(Fault):
        for row in islice(_rows(sample, "", delimiter), _SAMPLE_ROWS):
            widths[len(row.cells)] += 1
    del widths[1]
    # If none splits any row, the file has one column and is taken for plain CSV.
    return widths.total() + max(widths.values(), default=0), not widths and delimiter == ","


def _rows(text: str, name: str, delimiter: str) -> Iterator[Row]:
    # A strict reader finds a quote that is never closed, but allows no spaces after a closing one.
    text = re.sub(rf'"(?<!"") +(?=[{delimiter}\r\n]|\Z)', '"', text)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for saved in reader:
            if reader.line_num > line:
                saved = [cell.replace("\r\n", "\n") for cell in saved]
            cells = tuple(map(str.strip, saved))
            # A table that was copied from a chat may have the lines that mark it as code.
            if any(cells) and not (len(cells) == 1 and cells[0].startswith("```")):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        hint = 'A cell that starts with " must end with one. Write "" for a quote inside it.'
        raise Fault(f"{name}:{line}: This row cannot be read ({error}).", hint) from None


def _read_json(text: str, name: str, limits: Limits) -> Cells:
    """Lays JSON out as a sheet, with a header as row 0. An object's keys are the first column."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(made := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise Fault(f"{name}: The key {quoted(key)} comes twice in one object.")
        return made

    check_limit(name, limits, "table_cells", text.count(",") + text.count("["))
    try:
        data = json.loads(text, object_pairs_hook=without_repeats)
        if not isinstance(data, list | dict):
            raise Fault(f"{name} must hold a list or an object.")
        check_limit(name, limits, "table_rows", len(data))
        items = data.values() if isinstance(data, dict) else data
        objects = [item if isinstance(item, dict) else {"": item} for item in items]
        columns = list(dict.fromkeys(key for each in objects for key in each))
        check_limit(name, limits, "table_cells", len(objects) * len(columns))
        table = [columns, *([json_cell(each.get(key)) for key in columns] for each in objects)]
    except json.JSONDecodeError as error:
        raise Fault(f"{name}:{error.lineno}: This is not JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise Fault(f"{name} is nested too deeply, or has too long a number.") from None
    if isinstance(data, dict):
        table = [[key, *cells] for key, cells in zip(["", *data], table, strict=True)]
    return Cells(name, tuple(Row(at, tuple(cells)) for at, cells in enumerate(table)))


def json_cell(value: object) -> Cell:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, int):
        return str(value).lower()
    return Marked("number" if isinstance(value, float) else "json", json.dumps(value))
