"""Reading one sheet of an .xlsx or .ods file into cells."""

import io
import zlib
from collections.abc import Sequence
from xml.parsers.expat import ExpatError
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError

from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits
from gsruntime.values.tables.cells import Cell, Cells, Marked, Row, check_limit
from gsruntime.values.tables.survey import Notes, OdsSurvey, XlsxSurvey
from gsruntime.values.text import shorten

# RuntimeError is what zipfile raises for a part that needs a password.
_DAMAGE = (BadZipFile, CalamineError, EOFError, ExpatError, RuntimeError, ValueError, zlib.error)


def read_workbook(data: bytes, name: str, sheet: str | None, limits: Limits) -> Cells:
    try:
        sheet, notes, checked = _surveyed(data, name, sheet, limits)
        values = _values(checked, sheet)
    except (*_DAMAGE, LookupError) as error:
        cause = "a part is missing" if isinstance(error, LookupError) else shorten(str(error))
        hint = "Save it again from a spreadsheet program, without a password."
        raise Fault(f"{name} cannot be read as a workbook ({cause}).", hint) from None
    grid = [[_cell(value) for value in row] for row in values]
    check_limit(name, limits, "table_cells", sum(max(0, n) for n in notes.merged.values()))
    _apply(notes, grid)
    rows = tuple(Row(at + 1, tuple(cells)) for at, cells in enumerate(grid) if any(cells))
    check_limit(name, limits, "table_rows", len(rows))
    return Cells(name, rows, sheet=sheet)


def _values(workbook: io.BytesIO, sheet: str) -> Sequence[Sequence[object]]:
    try:
        with CalamineWorkbook.from_filelike(workbook) as book:
            loaded = book.get_sheet_by_name(sheet, load_merged_cells=False)
            return loaded.to_python(skip_empty_area=False, preserve_errors=True)
    except BaseException as error:
        # Calamine overflows or panics on a date that is far out of range. The class of a panic
        # cannot be imported, and it is not an Exception, so a host would not catch it.
        if isinstance(error, OverflowError) or type(error).__name__ == "PanicException":
            raise ValueError("a date or another value is out of range") from None
        raise


def _surveyed(
    data: bytes, name: str, sheet: str | None, limits: Limits
) -> tuple[str, Notes, io.BytesIO]:
    """The sheet's name, the notes on it, and a copy of the workbook with only the checked parts."""
    checked = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as archive, ZipFile(checked, "w") as copy:
        # zipfile unpacks the other methods without any bound, and no spreadsheet writes them.
        if any(x.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for x in archive.infolist()):
            raise BadZipFile("it has an unusual compression")
        survey = (OdsSurvey if name.lower().endswith(".ods") else XlsxSurvey)(archive, name, limits)
        sheet, notes = survey.run(sheet)
        while survey.parts:
            copy.writestr(*survey.parts.popitem())
    checked.seek(0)
    return sheet, notes, checked


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and not value.is_integer():
        # A spreadsheet shows 15 digits, so its 0.1 * 3 is 0.3.
        text = f"{value:.15g}"
        return Marked("number", text) if "." in text else text
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return str(int(value))
    return value.value if isinstance(value, CellError) else Marked("date", str(value))


def _apply(notes: Notes, grid: list[list[Cell]]) -> None:
    grid += ([] for _ in range(notes.height - len(grid)))
    for cells in grid:
        cells += [""] * (notes.width - len(cells))
    for row, column in notes.percentages:
        cell = grid[row][column]
        is_number = cell.lstrip("-").isdecimal() if isinstance(cell, str) else cell.kind == "number"
        if is_number:
            share = float(cell if isinstance(cell, str) else cell.text)
            grid[row][column] = Marked("number", f"{share * 100:.15g}%")
    for row, column in notes.unsaved:
        grid[row][column] = Marked("formula", "")
    for (row, column), height in notes.merged.items():
        if column < notes.width:
            for below in grid[row + 1 : row + max(1, height)]:
                below[column] = grid[row][column]
