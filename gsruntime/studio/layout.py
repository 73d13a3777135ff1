"""The studio's one screen: files on the left, the editor in the middle, the answer on the right."""

import asyncio
import json
from collections.abc import Callable
from typing import Any, Protocol

from nicegui import background_tasks, ui
from nicegui.events import GenericEventArguments

from gsruntime.studio.address import Address
from gsruntime.studio.files import FileList
from gsruntime.studio.panels.balance import BalancePanel
from gsruntime.studio.panels.best import BestPanel
from gsruntime.studio.panels.editor import Editor
from gsruntime.studio.panels.grid import Grid
from gsruntime.studio.panels.odds import OddsPanel
from gsruntime.studio.panels.play import PlayPanel
from gsruntime.studio.panels.share import SharePanel
from gsruntime.studio.panels.tests import TestsPanel
from gsruntime.studio.state import Studio


class Part(Protocol):
    """An editor or a panel. It builds its elements when it is made."""

    @property
    def refresh(self) -> Callable[..., Any]: ...


EDITORS: dict[str, Callable[[Studio], Part]] = {"script": Editor, "table": Grid}

# Each has a tab, whose title is its name.
PANELS: dict[str, Callable[[Studio], Part]] = {
    "odds": OddsPanel,
    "play": PlayPanel,
    "balance": BalancePanel,
    "best": BestPanel,
    "tests": TestsPanel,
    "share": SharePanel,
}


class Pane:
    """Shows a message or one of several parts. A part is built when it is first shown."""

    def __init__(self, studio: Studio, kinds: dict[str, Callable[[Studio], Part]]) -> None:
        self._studio, self._kinds = studio, kinds
        self._root = ui.context.slot.parent
        self._message = ui.label().classes("empty").props("role=status")
        self._parts: dict[str, tuple[ui.element, Part]] = {}
        self._task: asyncio.Task[Any] | None = None

    def build(self, name: str) -> None:
        if name not in self._parts:
            with self._root, ui.element().classes("part").props(f"data-part={name}") as box:
                self._parts[name] = box, self._kinds[name](self._studio)

    def show(self, name: str, details: dict[str, Any]) -> None:
        self.build(name)
        self.say("", keep=name)
        box, part = self._parts[name]
        self._task = background_tasks.create(part.refresh(**details), context=box)

    def say(self, message: str, keep: str = "") -> None:
        self.stop()
        self._message.set_text(message)
        self._message.set_visibility(bool(message))
        for name, (box, _) in self._parts.items():
            box.set_visibility(name == keep)

    def stop(self) -> None:
        if self._task:
            self._task.cancel()


class Screen:
    """Keeps the three panes and the address in step with a `Studio`."""

    def __init__(self, studio: Studio, address: Address) -> None:
        self._studio = studio
        self._address = address
        self._is_refresh_due = False
        self._pending_details: dict[str, Any] = {}
        self._missing = ""
        with ui.element().classes("studio") as self._root:
            with ui.element("nav").classes("pane files").props("aria-label=Files"):
                self._files = FileList(studio)
            with ui.element("main").classes("pane middle"):
                self._middle = Pane(studio, EDITORS)
            with ui.element("section").classes("pane answer").props("aria-label=Answer"):
                with ui.tabs().props("dense no-caps align=left active-color=primary") as self._tabs:
                    for view in PANELS:
                        ui.tab(view, "Best play" if view == "best" else view.capitalize())
                self._asked = ui.label().classes("asked-script")
                ui.element().classes("divider").props(
                    "role=separator tabindex=0 aria-orientation=vertical aria-label='Resize panes'"
                )
                self._answer = Pane(studio, PANELS)
        self._go_to(address)
        self._tabs.on_value_change(self._tab_chosen)
        studio.on("open", self._opened)
        studio.on("show", self._shown)
        studio.on("change", self._changed)
        studio.on("save", self._files.update)
        studio.on("remember", self._write_address)
        ui.on("theme", lambda event: studio.set_dark(bool(event.args)))
        ui.on("address", self._went_back)

    def prepare(self) -> None:
        """Build the first parts and ask the first question, while the browser loads the page."""
        self._address, self._missing = self._studio.address(), self._why_nothing_is_open()
        if self._studio.opened:
            self._middle.build(self._editor_kind())
        if self._studio.script:
            self._answer.build(self._studio.view)
        self._shown(self._studio.details)

    def start(self) -> None:
        """Fill the editor, once the browser is there to talk to."""
        ui.run_javascript("applyTheme()")
        self._show_opened()
        self._root.props("data-ready")

    def stop(self) -> None:
        self._middle.stop()
        self._answer.stop()

    def _go_to(self, address: Address) -> None:
        self._studio.go_to(address)
        if self._studio.view not in PANELS:
            self._studio.view = "odds"
        self._tabs.set_value(self._studio.view)
        self._files.update()

    def _tab_chosen(self) -> None:
        if self._tabs.value != self._studio.view:
            self._studio.show(str(self._tabs.value))

    def _went_back(self, event: GenericEventArguments) -> None:
        self._go_to(Address.parse(str(event.args)))
        self._write_address(may_add_entry=False)
        self._show_opened()
        self._shown(self._studio.details)

    def _write_address(self, may_add_entry: bool = True) -> None:
        old, new = self._address, self._studio.address()
        self._address = new
        is_new_entry = may_add_entry and (old.file, old.view) != (new.file, new.view)
        self._root.client.run_javascript(
            f"setAddress({json.dumps(str(new))}, {json.dumps(is_new_entry)})"
        )

    def _editor_kind(self) -> str:
        opened = self._studio.opened
        return "script" if opened is None or opened.suffix in (".gs", ".toml") else "table"

    def _why_nothing_is_open(self) -> str:
        studio = self._studio
        if studio.opened is None:
            if any(path.suffix == ".gs" for path in studio.files()):
                return "Choose a file on the left."
            return "This folder has no scripts yet. Press + on the left to write the first."
        if studio.opened not in studio.files():
            return f"{studio.name(studio.opened)} is not in this folder. It may have been deleted."
        return ""

    def _show_opened(self, line: int | None = None) -> None:
        self._missing = self._why_nothing_is_open()
        if self._missing:
            self._middle.say(self._missing)
        else:
            self._middle.show(self._editor_kind(), {"line": line})
        name = self._studio.opened.name if self._studio.opened else self._studio.folder.root.name
        with self._root:
            ui.page_title(f"{name} · GS studio")

    def _name_the_script(self) -> None:
        """Say which script the answer is for, when it is not the one in the editor."""
        studio, script = self._studio, self._studio.script
        is_other = script != studio.opened and studio.view != "tests"
        self._asked.text = f"For {studio.name(script)}" if script and is_other else ""

    def _opened(self, line: int | None) -> None:
        self._files.update()
        self._name_the_script()
        self._show_opened(line)
        self._write_address()

    def _shown(self, details: dict[str, Any]) -> None:
        self._tabs.set_value(self._studio.view)
        self._pending_details = dict(details)
        self._changed()

    def _changed(self) -> None:
        """Several changes in one turn of the event loop cause one refresh."""
        self._answer.stop()
        if not self._is_refresh_due:
            self._is_refresh_due = True
            asyncio.get_running_loop().call_soon(self._refresh)

    def _refresh(self) -> None:
        studio, details = self._studio, self._pending_details
        self._is_refresh_due, self._pending_details = False, {}
        if self._root.is_deleted:
            return
        self._files.update()
        self._name_the_script()
        self._write_address()
        # The editor goes on showing a file that is deleted while it is open.
        if self._missing and self._missing != self._why_nothing_is_open():
            self._show_opened()
        if studio.script in studio.files():
            self._answer.show(studio.view, details)
        elif studio.script:
            self._answer.say(f"There is no {studio.name(studio.script)} to ask about.")
        else:
            self._answer.say("Open a script to see its odds and play it.")
