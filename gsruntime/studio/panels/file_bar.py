"""The bar above a script or a table: its name, whether it is saved, and any conflict."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from gsruntime import GSError
from gsruntime.studio.state import Studio


def bar_button(text: str, action: Callable[[], object]) -> ui.button:
    return ui.button(text, on_click=action).props("flat dense padding='2px 10px'")


class FileBar:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        with ui.element().classes("pane-bar"):
            self._name = ui.label().classes("pane-title")
            self._state = ui.label().classes("file-state").props("role=status")
            self._revert = bar_button("Revert", lambda: self._confirm.open())
            self.buttons = ui.element().classes("toolbar")
            self._save_button = bar_button("Save", self._save).classes("save").props("title=Ctrl+S")
        with ui.element().classes("notice toolbar").props("role=alert") as self._notice:
            self._message = ui.label().classes("grow")
            self._mine = bar_button("Keep mine", partial(self._save, overwrite=True))
            self._theirs = bar_button("Use the disk's", self._discard)
        self._notice.set_visibility(False)
        with ui.dialog() as self._confirm, ui.card():
            ui.label("Throw away the unsaved changes to this file?")
            with ui.element().classes("toolbar self-end"):
                ui.button("Cancel", on_click=self._confirm.close).props("flat")
                ui.button("Throw away", on_click=self._discard)
        studio.on("change", self.update)
        studio.on("save", self.update)

    def update(self) -> None:
        if (path := self._studio.opened) is None:
            return
        try:
            status = self._studio.folder.status(path)
        except GSError:
            status = "saved"
        is_saved = status == "saved"
        self._name.set_text(path.name)
        self._state.set_text("Saved" if is_saved else "Unsaved")
        self._state.classes(replace="file-state" if is_saved else "file-state is-unsaved")
        self._save_button.props(**{"add" if is_saved else "remove": "flat"})
        self._revert.set_visibility(status == "unsaved")
        self._notice.set_visibility(status in ("conflict", "deleted"))
        self._message.set_text(
            f"{path.name} is not in this folder. It was deleted, and Save brings it back."
            if status == "deleted"
            else "This file has changed on disk, and you have unsaved changes."
        )
        self._mine.set_visibility(status == "conflict")
        self._theirs.set_visibility(status == "conflict")

    def _save(self, *, overwrite: bool = False) -> None:
        folder, path = self._studio.folder, self._studio.opened
        if path is None:
            return
        try:
            if folder.status(path) != "deleted":
                folder.save(path, overwrite=overwrite)
            else:
                folder.restore(path)
        except GSError as error:
            ui.notify(str(error))
        self.update()

    def _discard(self) -> None:
        self._confirm.close()
        if self._studio.opened:
            self._studio.folder.discard(self._studio.opened)
