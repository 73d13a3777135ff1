"""A table as a grid. An edit changes one cell of the file's unsaved content."""

import asyncio
from functools import partial
from pathlib import Path

from nicegui import background_tasks, ui
from nicegui.events import GenericEventArguments

from gsruntime import GSError, InputError
from gsruntime.editor.sheet import Sheet, cell_value, read_sheet
from gsruntime.studio.panels.editor import Editor
from gsruntime.studio.panels.file_bar import FileBar, bar_button
from gsruntime.studio.state import Studio

_MOST_ROWS = 2000
_MOST_COLUMNS = 100
# An edit reads the whole table again, and the server waits for that.
_MOST_BYTES_EDITED = 250_000
_WORKBOOKS = (".xlsx", ".ods")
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
        self._bar = FileBar(studio)
        with self._bar.buttons:
            self._switch = bar_button("Text", self._switch_view)
        self._note = ui.label().classes("table-note")
        self._grid_box = ui.element().classes("part")
        self._text_box = ui.element().classes("part")
        studio.on_change(lambda: background_tasks.create(self._follow_folder()))

    async def refresh(self, line: int | None = None) -> None:
        if self._path != self._studio.opened:
            self._path, self._is_text = self._studio.opened, False
            self._grid_box.clear()
        self._shown = None
        self._bar.update()
        self._note.set_text("")
        self._switch.set_text("Grid" if self._is_text else "Text")
        self._switch.set_visibility(bool(self._path and not _is_workbook(self._path)))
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
        rows, headings = [*sheet.rows.items()][:_MOST_ROWS], sheet.headings[:_MOST_COLUMNS]
        notes = [f"This is the sheet {sheet.name}."] if sheet.name else []
        notes += [_WHY_READ_ONLY] if _is_workbook(path) else []
        notes += ["This table is too large to edit here."] if is_large else []
        for kind, part, whole in (
            ("rows", rows, sheet.rows),
            ("columns", headings, sheet.headings),
        ):
            if len(part) < len(whole):
                notes.append(f"The first {len(part):,} of {len(whole):,} {kind} are shown.")
        self._note.set_text(" ".join(notes))
        # No key comes from the table, because NiceGUI and AG Grid give some keys a meaning.
        options = {
            "columnDefs": [{"field": f"c{at}", "headerName": x} for at, x in enumerate(headings)],
            "rowData": [
                {"row": row} | {f"c{at}": x for at, x in enumerate(texts[:_MOST_COLUMNS])}
                for row, texts in rows
            ],
            "defaultColDef": {
                "editable": not (is_large or _is_workbook(path)),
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
            grid = ui.aggrid(options, auto_size_columns=False).classes("table-grid")
        grid.on("cellValueChanged", partial(self._edited, path), ["data", "colId", "newValue"])

    async def _edited(self, path: Path, event: GenericEventArguments) -> None:
        cell, folder = event.args, self._studio.folder
        row, column, typed = cell["data"]["row"], int(cell["colId"][1:]), cell.get("newValue") or ""
        shown, self._shown = self._shown, None
        try:
            old = folder.data(path)
            # In another version of the file, the row's number may mean another row.
            if path == self._path and old != shown:
                raise InputError(f"{path.name} has just changed. Please type {typed} again.")
            value = cell_value(old, path.name, row, column, typed)
            folder.edit_cells(path, {(row, column): value})
            new = folder.data(path)
            # A line break or an emptied row changes the rows' numbers, so the grid is drawn again.
            if path == self._path and typed and old.count(b"\n") == new.count(b"\n"):
                self._shown = new
        except GSError as error:
            ui.notify(str(error))
        await self._follow_folder()


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in _WORKBOOKS
