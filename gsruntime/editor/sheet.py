"""A table's file as a grid shows it, and the value of what is typed into a cell."""

import json
from contextlib import suppress
from dataclasses import dataclass

from gsruntime.values.errors import Fault, InputError
from gsruntime.values.limits import Limits
from gsruntime.values.tables.cells import Cells, text_of
from gsruntime.values.tables.editing import NewValue
from gsruntime.values.tables.files import read_cells


@dataclass(frozen=True)
class Sheet:
    """`rows` has the texts below the headings, by the row numbers that `edit_table` takes."""

    headings: list[str]
    rows: dict[int, list[str]]
    name: str | None = None


def read_sheet(data: bytes, name: str) -> Sheet:
    """Raises InputError with the reason if gsTable could not read the file."""
    cells = _cells(data, name)
    rows = [(row.number, [text_of(cell) for cell in row.cells]) for row in cells.rows]
    if not rows:
        raise InputError(f"{name} is empty.")
    # A title may stand above the headings, and it has only one cell.
    wide = (at for at, (_, texts) in enumerate(rows[:20]) if sum(map(bool, texts)) > 1)
    top = 0 if cells.is_json else next(wide, 0)
    headings = rows[top][1]
    blanks = [""] * (max(len(texts) for _, texts in rows) - len(headings))
    return Sheet(headings + blanks, dict(rows[top + 1 :]), cells.sheet)


def _cells(data: bytes, name: str) -> Cells:
    try:
        return read_cells(data, name, None, Limits())
    except Fault as fault:
        raise InputError(f"{fault.message} {fault.hint or ''}".rstrip()) from None


def cell_value(data: bytes, name: str, row: int, column: int, typed: str) -> NewValue:
    """What `edit_table` should write. In JSON it may be a number, unless it replaces a text."""
    if not name.lower().endswith(".json"):
        return typed
    table = json.loads(data)
    if isinstance(table, dict) and column == 0:
        return typed
    items = [*table.values()] if isinstance(table, dict) else table
    objects = [item if isinstance(item, dict) else {"": item} for item in items]
    keys = list(dict.fromkeys(key for each in objects for key in each))
    key = keys[column - isinstance(table, dict)]
    examples = (each.get(key) for each in (objects[row - 1], *objects))
    old = next((x for x in examples if x is not None), None)
    if isinstance(old, bool | list | dict):
        raise InputError("This cell is not a number or a text. Press Text to change it.")
    if not isinstance(old, str):
        with suppress(ValueError, RecursionError):
            number: object = json.loads(typed)
            if isinstance(number, int | float) and not isinstance(number, bool):
                return number
    return typed
