"""The list of the folder's scripts and tables, and the dialog that makes a new script."""

import re
from functools import partial
from pathlib import Path

from nicegui import ui

from gsruntime import InputError
from gsruntime.studio.starters import first_text
from gsruntime.studio.state import Studio

MOST_FILES = 500

_ICONS = {".gs": "code", ".toml": "public"}


class FileList:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._listed: list[Path] | None = None
        self._rows: dict[Path, ui.element] = {}
        with ui.element().classes("pane-bar"):
            root = studio.folder.root
            ui.label(root.name).classes("pane-title").props["title"] = str(root)
            _icon_button("add", "New script").on_click(self._ask_name)
            _icon_button("contrast", "Light or dark").on("click", js_handler="() => toggleTheme()")
            fold = _icon_button("menu_open", "Hide or show the files").classes("fold")
            fold.on("click", js_handler="() => toggleFiles()")
        self._list = ui.element().classes("file-list")
        with ui.dialog() as self._dialog, ui.card().style("width: 340px"):
            ui.label("New script").classes("text-weight-bold")
            self._name = ui.input("Name", on_change=lambda: self._complain(None))
            self._name.props("autofocus").classes("w-full").on(
                "keydown.enter.prevent", self._create
            )
            with ui.element().classes("toolbar self-end"):
                ui.button("Cancel", on_click=self._dialog.close).props("flat")
                ui.button("Create", on_click=self._create)

    def update(self) -> None:
        studio = self._studio
        if (files := studio.files()) != self._listed:
            self._listed = files
            self._build(files)
        for path, row in self._rows.items():
            row.props(f"aria-current={'true' if path == studio.opened else 'false'}")
            marks = {
                "is-asked": path == studio.script,
                "is-unsaved": studio.folder.is_unsaved(path),
            }
            for mark, is_on in marks.items():
                row.classes(add=mark if is_on else None, remove=None if is_on else mark)

    def _build(self, files: list[Path]) -> None:
        self._rows.clear()
        group = self._studio.folder.root
        with self._list.clear():
            for path in sorted(files, key=lambda x: (x.parent, x.name.lower()))[:MOST_FILES]:
                if path.parent != group:
                    group = path.parent
                    ui.label(self._studio.name(group)).classes("file-group")
                with ui.element("button").classes("file") as row:
                    ui.icon(_ICONS.get(path.suffix, "grid_on"))
                    ui.label(path.name).classes("file-name")
                row.props["title"] = self._studio.name(path)
                self._rows[path] = row.on("click", partial(self._studio.open, path, None))
            if len(files) > MOST_FILES:
                ui.label(
                    f"{len(files) - MOST_FILES:,} more files are not listed. Open a smaller folder."
                ).classes("file-group")

    def _ask_name(self) -> None:
        self._name.set_value("")
        self._dialog.open()

    def _complain(self, message: str | None) -> None:
        self._name.error = message

    def _create(self) -> None:
        """Make the script beside the file that is open, and never in place of another."""
        studio = self._studio
        name = (self._name.value or "").strip().removesuffix(".gs")
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            self._complain("Use letters, digits and _, such as fire_bolt.")
            return
        beside = studio.opened if studio.opened in studio.files() else None
        path = (beside.parent if beside else studio.folder.root) / f"{name}.gs"
        try:
            studio.folder.create(path, first_text(studio.folder, path))
        except InputError as error:
            self._complain(str(error))
        else:
            self._dialog.close()
            studio.open(path)


def _icon_button(icon: str, name: str) -> ui.button:
    button = ui.button(icon=icon, color=None).props("flat dense round size=sm").classes("quiet")
    button.props.update({"aria-label": name, "title": name})
    return button
