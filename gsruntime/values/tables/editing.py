"""Saving a table with some of its cells changed.

A text file is not written out again from its cells, since that would lose its quotes, spaces and
line ends. Only the characters of each changed cell are replaced. The new text is then read as
gsTable reads it, and is saved only if it holds exactly the cells that were meant.

A workbook is never rewritten, because its formulas would keep the results of the old numbers.
Its sheet is saved as a CSV file instead.
"""

import codecs
import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gsruntime.values.errors import Fault, InputError
from gsruntime.values.files import decode, is_workbook, read_bytes, replace_file
from gsruntime.values.limits import Limits
from gsruntime.values.tables.cells import Cells, Row, text_of
from gsruntime.values.tables.files import json_cell, read_cells
from gsruntime.values.tables.numbers import is_number, write_number

NewValue = int | float | str
Place = tuple[int, int]

_JSON_GAP = re.compile(r"[\s,:]*")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def edit_table(
    path: str | PathLike[str],
    changes: Mapping[Place, NewValue],
    *,
    sheet: str | None = None,
    save_as: str | PathLike[str] | None = None,
    dry_run: bool = False,
) -> None:
    """Change cells of the table at `path`, and save it in place or as `save_as`.

    `changes` maps (row, column), as a `TableCell` gives them, to new values. A number is written
    in the style of the one that it replaces: over `5%`, both 7 and 0.07 are written as `7%`.
    The file is replaced whole or not at all. `dry_run` checks everything and saves nothing.
    """
    source, target, limits = Path(path), Path(save_as or path), Limits()
    _check_target(source, target)
    data = read_bytes(source, limits.table_bytes + 1)
    try:
        cells = read_cells(data, source.name, sheet, limits)
        texts = _new_texts(cells, changes)
        wanted = [_changed(row, texts) for row in cells.rows]
        if is_workbook(source):
            lines = (",".join(_field(text, ",") for text in row) + "\r\n" for row in wanted)
            data = "".join(lines).encode("utf-8-sig")
        else:
            text = decode(data, source.name)
            edits = (
                _json_edits(text, cells, changes) if cells.is_json else _edits(text, cells, texts)
            )
            for start, end, new in sorted(edits, reverse=True):
                text = text[:start] + new + text[end:]
            data = text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")
        saved = read_cells(data, target.name, None, limits)
    except Fault as fault:
        raise InputError(f"{fault.message} {fault.hint or ''}".rstrip()) from None
    except UnicodeEncodeError:
        raise InputError("A new cell is not text that UTF-8 can hold.") from None
    if _by_heading([_changed(row, {}) for row in saved.rows], saved) != _by_heading(wanted, cells):
        raise InputError(f"{target} is not saved, because other cells would read differently.")
    if not dry_run:
        try:
            replace_file(target.resolve(), data)
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.") from None


def _check_target(source: Path, target: Path) -> None:
    ending = source.suffix.lower()
    if is_workbook(source) and target.suffix.lower() != ".csv":
        raise InputError(
            f"{source.name} is a workbook, and only a spreadsheet program can bring its formulas "
            f"up to date. Write to {target.stem}.csv instead, and paste the new numbers from there."
        )
    if not is_workbook(source) and target.suffix.lower() != ending:
        raise InputError(f"A copy of {source.name} keeps its format, so end its name in {ending}.")
    if not target.resolve().parent.is_dir():
        raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {target}: it is read-only, or is not a file.")


def _new_texts(cells: Cells, changes: Mapping[Place, NewValue]) -> dict[Place, str]:
    rows = {row.number: row for row in cells.rows if row.number}
    width = max((len(row.cells) for row in cells.rows), default=0)
    texts = {}
    for (number, column), value in changes.items():
        if number not in rows or not 0 <= column < width:
            raise InputError(f"{cells.place()} has no cell at row {number}, column {column}.")
        if isinstance(value, str):
            texts[number, column] = value.strip().replace("\r\n", "\n")
        elif not (type(value) is int or (isinstance(value, float) and math.isfinite(value))):
            raise InputError(f"A cell takes text or a finite number, not {value!r}.")
        elif cells.is_json:
            texts[number, column] = text_of(json_cell(value))
        else:
            examples = (text_of(row.at(column)) for row in (rows[number], *cells.rows))
            numbers = [text for text in examples if is_number(text)]
            texts[number, column] = write_number(value, numbers, cells.delimiter)
    return texts


def _changed(row: Row, texts: Mapping[Place, str]) -> list[str]:
    width = max([len(row.cells), *(column + 1 for number, column in texts if number == row.number)])
    return [texts.get((row.number, at), text_of(row.at(at))) for at in range(width)]


def _by_heading(rows: list[list[str]], cells: Cells) -> list[object]:
    """Rows in a form to compare. Adding a key to a JSON object can change the columns' order."""
    return [dict(zip(rows[0], row, strict=True)) if cells.is_json else row for row in rows]


def _field(text: str, delimiter: str, *, is_quoted: bool = False) -> str:
    if text.startswith(("=", "+", "-", "@")) and not is_number(text):
        # The tab stops a spreadsheet from running this as a formula, and gsTable ignores it.
        text = "\t" + text
    if is_quoted or re.search(rf'["\t\r\n{delimiter}]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _edits(text: str, cells: Cells, texts: Mapping[Place, str]) -> Iterator[_Edit]:
    """Finds each changed cell in a CSV or TSV file. The spaces around it are kept."""
    delimiter = cells.delimiter or ","
    field = re.compile(rf' *("(?:[^"]|"")*"|[^{delimiter}\r\n]*?) *(?=[{delimiter}\r\n]|\Z)')
    line_starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
    for row in cells.rows:
        at, added = line_starts[row.number - 1], ""
        new_cells = _changed(row, texts)
        if new_cells == list(row.cells):
            continue
        for column, new in enumerate(new_cells):
            if column >= len(row.cells):
                added += delimiter + _field(new, delimiter)
            elif old := field.match(text, at + (column > 0)):
                at = old.end()
                if new != row.cells[column]:
                    is_quoted = old[1].startswith('"')
                    yield _Edit(*old.span(1), _field(new, delimiter, is_quoted=is_quoted))
        if added:
            yield _Edit(at, at, added)


def _json_parts(text: str, start: int) -> list[tuple[int, int]]:
    """The start and end of each item of the list at `start`, or each key and value of an object."""
    decoder, at = json.JSONDecoder(), start + 1
    parts: list[tuple[int, int]] = []
    while (gap := _JSON_GAP.match(text, at)) and text[gap.end()] not in "]}":
        _, at = decoder.raw_decode(text, gap.end())
        parts.append((gap.end(), at))
    return parts


def _json_edits(text: str, cells: Cells, changes: Mapping[Place, NewValue]) -> Iterator[_Edit]:
    top = len(text) - len(text.lstrip())
    parts, is_keyed = _json_parts(text, top), text[top] == "{"
    added: dict[int, list[str]] = {}
    for (row, column), value in changes.items():
        new, heading = json.dumps(value, ensure_ascii=False), text_of(cells.rows[0].at(column))
        start, end = parts[2 * row - 1 - (column == 0) if is_keyed else row - 1]
        if text[start] == "{":
            inner = _json_parts(text, start)
            keys = [json.loads(text[slice(*key)]).strip() for key in inner[::2]]
            if heading not in keys:
                pairs = added.setdefault(inner[-1][1] if inner else start + 1, [""] * bool(inner))
                pairs.append(f"{json.dumps(heading, ensure_ascii=False)}: {new}")
                continue
            start, end = inner[2 * keys.index(heading) + 1]
        yield _Edit(start, end, new)
    yield from (_Edit(at, at, ", ".join(pairs)) for at, pairs in added.items())
