"""What every panel has around its answer: progress, an empty state and an error box."""

import re
from collections.abc import Callable, Mapping

from nicegui import ui

from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.state import Studio

_OPTION = re.compile(r"(?<=\s)--[a-z-]+")


class Frame:
    """Put a panel's inputs in `controls` and its answer in `body`, which dims when it is stale.

    The root's `data-state` is "empty", "working", "partial", "done" or "failed". `options` names
    the control that stands for each option of the command line.
    """

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        self._options = options or {}
        with ui.element().classes("frame") as self.root:
            self._bar = ui.linear_progress(0, show_value=False, size="2px").classes("frame-bar")
            self.controls = ui.element().classes("frame-controls")
            self._error = ui.element().classes("frame-error").props("role=alert")
            self._empty = ui.label().classes("empty")
            self.body = ui.element().classes("frame-body")
            self._status = ui.label().classes("frame-status").props("role=status")
        self._enter("done")

    def working(self, text: str = "Working…", fraction: float | None = None) -> None:
        """A new answer is on its way, so the one on show is stale."""
        self._enter("working", text, fraction)

    def progress(self, text: str, fraction: float | None = None) -> None:
        """The answer on show is current, and a better one is on its way."""
        self._enter("partial", text, fraction)

    def done(self, status: str = "") -> None:
        self._enter("done", status)

    def empty(self, text: str) -> None:
        self._empty.text = text
        self._enter("empty")

    def reworded(self, text: str) -> str:
        """The runtime's hints name options of the command line. This names the panel's controls."""
        return _OPTION.sub(lambda option: self._options.get(option[0], option[0]), text)

    def fail(self, error: QuestionFailed, studio: Studio) -> None:
        """Show an error. One that has a place offers to go there."""
        path, line = error.path, error.line
        with self._error.clear():
            ui.label(self.reworded(str(error)))
            if path and line:
                ui.button(f"Go to line {line}", on_click=lambda: studio.open(path, line)).props(
                    "flat dense"
                )
        self._enter("failed")

    def offer(self, text: str, remedy: Callable[[], None]) -> None:
        """Add a button to the error on show."""
        with self._error:
            ui.button(text, on_click=remedy).props("flat dense")

    def _enter(self, state: str, status: str = "", fraction: float | None = None) -> None:
        self.root.props(f"data-state={state}")
        self._status.text = status
        self._bar.value = fraction or 0
        if fraction is None and state in ("working", "partial"):
            self._bar.props("indeterminate")
        else:
            self._bar.props(remove="indeterminate")
