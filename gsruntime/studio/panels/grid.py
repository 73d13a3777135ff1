"""A table as a grid. An edit changes one cell of the file's unsaved content."""

import asyncio
import json
import secrets
from itertools import islice
from pathlib import Path
from typing import Any

from nicegui import background_tasks, ui
from nicegui.events import GenericEventArguments

from gsruntime import GSError, InputError
from gsruntime.editor.sheet import Sheet, cell_value, read_sheet
from gsruntime.studio.panels.editor import Editor
from gsruntime.studio.panels.file_bar import FileBar, bar_button
from gsruntime.studio.state import Studio
from gsruntime.values.files import is_workbook

_MOST_ROWS = 2000
_MOST_COLUMNS = 100
# An edit reads the whole table again, and the server waits for that.
_MOST_BYTES_EDITED = 250_000
_WHY_READ_ONLY = (
    "A workbook is read-only here, because only a spreadsheet program can update its formulas. "
    "Save it there, and the change appears here."
)


class Grid:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._path: Path | None = None
        self._shown: bytes | None = None
        self._editor: Editor | None = None
        self._is_text = False
        # The ids of the grid on show and of the edits that have arrived.
        self._drawing, self._taken = "", set[float]()
        self._bar = FileBar(studio)
        with self._bar.buttons:
            self._switch = bar_button("Text", self._switch_view)
        self._note = ui.label().classes("table-note")
        self._grid_box = ui.element().classes("part grid-box").on("cell", self._edited, ["detail"])
        self._text_box = ui.element().classes("part")
        studio.on("change", lambda: background_tasks.create(self._follow_folder()))

    async def refresh(self, line: int | None = None) -> None:
        if self._path != self._studio.opened:
            self._path, self._is_text = self._studio.opened, False
            self._grid_box.clear()
        self._shown = None
        self._bar.update()
        self._note.set_text("")
        self._switch.set_text("Grid" if self._is_text else "Text")
        self._switch.set_visibility(bool(self._path and not is_workbook(self._path)))
        self._grid_box.set_visibility(not self._is_text)
        self._text_box.set_visibility(self._is_text)
        if self._is_text:
            with self._text_box:
                self._editor = self._editor or Editor(self._studio, self._bar)
            await self._editor.refresh(line)
        else:
            await self._follow_folder()

    async def _switch_view(self) -> None:
        self._is_text = not self._is_text
        await self.refresh()

    async def _follow_folder(self) -> None:
        path = self._path
        if path is None or path != self._studio.opened or self._is_text:
            return
        try:
            data = self._studio.folder.data(path)
        except GSError as error:
            if self._shown is None or path.exists():
                self._grid_box.clear()
                self._note.set_text(str(error))
                self._shown = None
            return
        if data == self._shown:
            return
        self._shown = data
        try:
            found: Sheet | str = await asyncio.to_thread(read_sheet, data, path.name)
        except GSError as error:
            found = str(error)
        if path != self._path or data != self._shown or self._is_text:
            return
        self._grid_box.clear()
        if isinstance(found, str):
            self._note.set_text(found)
        else:
            self._draw(path, found, is_large=len(data) > _MOST_BYTES_EDITED)

    def _draw(self, path: Path, sheet: Sheet, *, is_large: bool) -> None:
        rows, headings = [*_row_data(sheet).values()], sheet.headings[:_MOST_COLUMNS]
        notes = [f"This is the sheet {sheet.name}."] if sheet.name else []
        notes += [_WHY_READ_ONLY] if is_workbook(path) else []
        notes += ["This table is too large to edit here."] if is_large else []
        for kind, part, whole in (
            ("rows", rows, sheet.rows),
            ("columns", headings, sheet.headings),
        ):
            if len(part) < len(whole):
                notes.append(f"The first {len(part):,} of {len(whole):,} {kind} are shown.")
        self._note.set_text(" ".join(notes))
        self._drawing = secrets.token_hex(8)
        options = {
            "columnDefs": [
                {"field": f"c{at}", "headerName": x, "pinned": None if at else "left"}
                for at, x in enumerate(headings)
            ],
            "rowData": rows,
            "context": {"file": str(path), "drawing": self._drawing},
            ":onCellValueChanged": "keepCell",
            ":onGridReady": "sendCells",
            "defaultColDef": {
                "editable": not (is_large or is_workbook(path)),
                "cellDataType": False,
                "sortable": False,
            },
            "autoSizeStrategy": {"type": "fitCellContents", "defaultMaxWidth": 240},
            "stopEditingWhenCellsLoseFocus": True,
            "undoRedoCellEditing": True,
            "suppressMovableColumns": True,
            # Tab leaves the grid, and the arrow keys move within it.
            ":tabToNextCell": "(move) => move.editing && move.nextCellPosition || false",
        }
        with self._grid_box:
            ui.aggrid(options, auto_size_columns=False).classes("table-grid")

    async def _edited(self, event: GenericEventArguments) -> None:
        """The browser sends an edit again and again, also after a reload, until it is confirmed."""
        edit = event.args["detail"]
        if edit["id"] not in self._taken:
            self._taken.add(edit["id"])
            try:
                self._take(Path(edit["file"]), edit)
            except GSError as error:
                self._shown = None
                ui.notify(
                    f"“{edit['typed']}” was not entered. {error}", close_button=True, timeout=0
                )
        ui.run_javascript(f"confirmCell({json.dumps(edit['id'])})")
        await self._follow_folder()

    def _take(self, path: Path, edit: dict[str, Any]) -> None:
        folder = self._studio.folder
        row, column, typed = edit["before"]["row"], int(edit["field"][1:]), edit["typed"]
        old = folder.data(path)
        rows = _row_data(read_sheet(old, path.name))
        found, wanted = _filled(rows.get(row, {})), edit["before"] | {edit["field"]: typed}
        if found == _filled(wanted):
            return
        # In another version of the file, the row's number may mean another row.
        if found != _filled(edit["before"]):
            raise InputError(f"That row of {path.name} has changed. Please type it again.")
        folder.edit_cells(path, {(row, column): cell_value(old, path.name, row, column, typed)})
        # Drawing the grid again moves the focus, so that is done only if the grid is out of date.
        if path == self._path and old == self._shown and edit["drawing"] == self._drawing:
            new = folder.data(path)
            if _row_data(read_sheet(new, path.name)) == rows | {row: wanted}:
                self._shown = new


def _row_data(sheet: Sheet) -> dict[int, dict[str, Any]]:
    """No key comes from the table, because NiceGUI and AG Grid give some keys a meaning."""
    return {
        row: {"row": row} | {f"c{at}": x for at, x in enumerate(texts[:_MOST_COLUMNS])}
        for row, texts in islice(sheet.rows.items(), _MOST_ROWS)
    }


def _filled(row: dict[str, Any]) -> dict[str, str]:
    return {field: str(x).strip() for field, x in row.items() if x is not None and str(x).strip()}
