"""The editor. Its text is in editor.js, and its help comes from `gsruntime.editor`."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from nicegui import ui
from nicegui.events import GenericEventArguments

from gsruntime import GSError, Limits
from gsruntime.editor.formatting import formatted
from gsruntime.editor.results import Diagnostic
from gsruntime.editor.workspace import Workspace
from gsruntime.lexer import KEYWORDS, TYPE_WORDS, WORDS
from gsruntime.studio.folder import Conflict
from gsruntime.studio.panels.file_bar import FileBar, bar_button
from gsruntime.studio.state import Studio

_MOST_CHARACTERS = Limits().source_bytes
_COLOURS = (
    dict.fromkeys(WORDS, "atom")
    | dict.fromkeys(TYPE_WORDS, "typeName")
    | dict.fromkeys(KEYWORDS, "keyword")
)

# Checking is kept off the server's loop, and a Workspace may be used by one thread at a time.
_checker = ThreadPoolExecutor(1, "checker")


class _Text(ui.element, component="editor.js"):
    pass


class Editor:
    def __init__(self, studio: Studio, bar: FileBar | None = None) -> None:
        """A `Grid` gives its own bar when it shows a table as text."""
        self._studio = studio
        self._path: Path | None = None
        self._in_browser: str | None = None
        # The last edit that was taken for each file, and the last that clashed with another page's.
        self._taken: dict[Path, dict[str, Any]] = {}
        self._clashes: dict[Path, dict[str, Any]] = {}
        self._is_taking = False
        self._workspace = Workspace(overlay=self._unsaved_content)
        self._given: tuple[Path, dict[Path, bytes]] = Path(), {}
        self._latest_question: dict[str, int] = {}
        self._bar = bar or FileBar(studio)
        with self._bar.buttons:
            self._format = bar_button("Format", lambda: self._text.run_method("format"))
        self._format.props("title=Shift+Alt+F").set_visibility(False)
        with ui.element().classes("clash toolbar").props("role=alert") as self._clash:
            ui.label("This part of the file has also been changed elsewhere.").classes("grow")
            bar_button("Keep mine", lambda: self._settle(keeps_mine=True))
            bar_button("Use the other", lambda: self._settle(keeps_mine=False))
        self._clash.set_visibility(False)
        self._message = ui.label().classes("table-note")
        self._text = _Text().on("edit", self._edited).on("ask", self._asked)
        self._text.on("visit", lambda event: studio.open(*event.args))
        self._text.props.update(words=_COLOURS, most=_MOST_CHARACTERS)
        studio.on("change", self._follow_folder)
        studio.on("margin", self._show_margin)

    async def refresh(self, line: int | None = None) -> None:
        self._path, self._in_browser = self._studio.opened, None
        self._format.set_visibility(self._path is not None and self._path.suffix == ".gs")
        self._bar.update()
        self._follow_folder(line)
        self._show_margin()

    def _follow_folder(self, line: int | None = None) -> None:
        path = self._path
        if path is None or path != self._studio.opened or self._is_taking:
            return
        self._clash.set_visibility(path in self._clashes)
        try:
            text = self._studio.folder.text(path)
            problem = (
                "It is too long to edit here."
                if len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS
                else ""
            )
        except GSError as error:
            if self._in_browser is not None and not path.exists():
                return
            text, problem = "", str(error)
        self._message.set_text(problem and f"{path.name} cannot be shown. {problem}")
        self._text.set_visibility(not problem)
        if problem:
            return
        if text != self._in_browser:
            self._in_browser = text
            self._text.run_method("show", str(path), text, line)
        else:
            # A module or a table that the script uses may have changed.
            self._text.run_method("check")

    def _edited(self, event: GenericEventArguments) -> None:
        edit = event.args
        path = Path(edit["file"])
        last = self._taken.get(path)
        self._take(edit, last["text"] if last and last["run"] == edit["run"] else edit["base"])

    def _take(self, edit: dict[str, Any], seen: str | None, *, is_kept: bool = True) -> None:
        """Put an edit in the folder. The browser keeps it until it is confirmed."""
        path = Path(edit["file"])
        if path == self._path:
            self._in_browser = edit["text"]
        self._is_taking = True
        try:
            if is_kept:
                self._studio.folder.edit(path, edit["text"], seen=seen)
        except Conflict:
            self._clashes[path] = edit
            self._clash.set_visibility(self._path in self._clashes)
            return
        except GSError as error:
            if path == self._path:
                self._message.set_text(f"Your change cannot be kept. {error}")
            return
        finally:
            self._is_taking = False
        self._taken[path] = edit
        self._clashes.pop(path, None)
        self._text.run_method("confirm", edit["file"], edit["id"], edit["text"])
        self._follow_folder()

    def _settle(self, *, keeps_mine: bool) -> None:
        if self._path and (edit := self._clashes.get(self._path)):
            self._take(edit, None, is_kept=keeps_mine)

    def _show_margin(self) -> None:
        studio = self._studio
        self._text.run_method("margin", str(studio.script), [*studio.margin.items()])

    async def _asked(self, event: GenericEventArguments) -> None:
        question, folder = event.args, self._studio.folder
        kind, path, answer = question["kind"], Path(question["file"]), None
        self._latest_question[kind] = question["id"]
        try:
            if path == self._path:
                text, drafts = folder.text(path), dict(folder.snapshot(path).unsaved)
                drafts.pop(path.resolve(), None)
                loop = asyncio.get_running_loop()
                answer = await loop.run_in_executor(_checker, self._answer, question, text, drafts)
        except GSError as error:
            if kind == "format":
                ui.notify(f"It cannot be formatted. {str(error).splitlines()[0]}")
        finally:
            self._text.run_method("answer", question["id"], answer)

    def _unsaved_content(self, path: Path) -> bytes | None:
        self._studio.folder.refuse_outside(path)
        return self._given[1].get(path.resolve())

    def _answer(self, question: dict[str, Any], text: str, drafts: dict[Path, bytes]) -> object:
        """Runs in the checker's thread. A question that a newer one has replaced gets None."""
        kind, offset, path = question["kind"], question["offset"], Path(question["file"])
        if self._latest_question[kind] != question["id"]:
            return None
        if (path, drafts) != self._given:
            # A workspace keeps what it has read, and notices only the changes that are on disk.
            self._given = path, drafts
            self._workspace = Workspace(overlay=self._unsaved_content)
        workspace = self._workspace
        workspace.update(path, text)
        if kind == "problems":
            return [self._problem(found) for found in workspace.problems(path)]
        if kind == "completions":
            return [vars(found) for found in workspace.completions(path, offset)]
        if kind == "hover":
            hover = workspace.hover(path, offset)
            return hover and {"code": hover.code, "comment": hover.comment}
        return formatted(text, path.name)

    def _problem(self, found: Diagnostic) -> dict[str, object]:
        problem, other = found.problem, found.elsewhere
        if other and not other.path.is_relative_to(self._studio.folder.root):
            other = None
        return {
            "start": found.span.start,
            "end": found.span.end,
            "level": "warning" if problem.kind == "warning" else "error",
            "message": problem.message,
            "hint": problem.hint or "",
            "place": f"{other.path.name}:{other.span.line}" if other else f"Line {found.span.line}",
            "elsewhere": other and [str(other.path), other.span.line],
        }
