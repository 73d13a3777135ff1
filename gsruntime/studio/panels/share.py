"""The Share panel: saves the latest answer as a file, and shows the command that gives it."""

import io
import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from nicegui import ui

from gsruntime import Study, charts
from gsruntime.charts.best import shares_csv
from gsruntime.charts.pictures import plot_choices
from gsruntime.charts.studies import study_csv
from gsruntime.charts.summary import Cell, summary_csv
from gsruntime.report import html_report
from gsruntime.report.picture import plot_study
from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.panels.balance.controls import STUDIES
from gsruntime.studio.panels.best.asking import BestView
from gsruntime.studio.panels.frame import Frame
from gsruntime.studio.snapshot import Snapshot
from gsruntime.studio.solving import solved
from gsruntime.studio.state import Shared, Studio

# The title and description of each kind of file, by the end of its name.
_FILES = {
    ".html": ("Report", "One page that opens anywhere, with no network."),
    "-live.html": ("Live report", "Its reader can change the numbers and see what follows."),
    ".png": ("Picture", "The chart, for a chat or a slide."),
    ".csv": ("CSV", "The figures, for a spreadsheet."),
}
_PANELS = {"best": "Best play", "run": "Play", "test": "Tests"}
_NOTHING = "Get an answer in Odds, Balance or Best play, and then come here to share it."


def _subject(shared: Shared) -> str:
    """Says which of the answers that the user has seen is in the files."""
    command, *rest = shared.words
    if command == "balance":
        return f"From Balance: {STUDIES[rest[0]]}, for {rest[1]}"
    return f"From the {_PANELS.get(command, command.title())} panel"


def _kinds(shared: Shared) -> list[str]:
    if isinstance(shared.result, BestView):
        return [*shared.result.kinds]
    if isinstance(shared.result, Study):
        return [kind for kind in _FILES if shared.live is not None or kind != "-live.html"]
    if not (series := shared.result):
        return []
    can_play = shared.live is not None and len(series) == 1 and series[0].is_numeric
    return [kind for kind in _FILES if can_play or kind != "-live.html"]


def _command(snapshot: Snapshot, shared: Shared) -> str:
    """The studio finds a game's world for itself, and `gsr` must be told."""
    words, world = ["gsr", *shared.words], snapshot.world_file()
    if world and "--world" not in words and shared.words[0] != "test":
        words += "--world", world.relative_to(snapshot.root).as_posix()
    return shlex.join(words)


def _csv(result: Any, words: Sequence[str]) -> str:
    if isinstance(result, Study):
        return study_csv(result)
    if not isinstance(result, Sequence):
        return shares_csv(result)
    if "--summary" in words:
        return summary_csv([Cell({}, each.label, each) for each in result])
    return charts.csv_table(result, at_least="--at-least" in words)


def shared_file(snapshot: Snapshot, shared: Shared, kind: str, title: str) -> Iterator[bytes]:
    """Runs in a worker, and yields the file's contents."""
    view = shared.result if isinstance(shared.result, BestView) else None
    result = solved(snapshot, view.goal) if view else shared.result
    if kind == ".csv":
        yield _csv(result, shared.words).encode()
    elif kind == ".png":
        picture = io.BytesIO()
        if view:
            plot_choices(result.grid(*view.over), picture, "png", title)
        elif isinstance(result, Study):
            plot_study(result, picture, "png", title)
        else:
            charts.plot(shared.drawn or shared.result, picture, "png", title)
        yield picture.getvalue()
    else:
        live = None
        if kind == "-live.html" and shared.live is not None:
            runtime, script, caller = snapshot.game()
            played = result if isinstance(result, Study) else shared.result[0]
            live = runtime.balance.live_game(played, script, caller, **shared.live)
        asked = {"Command": _command(snapshot, shared)}
        yield html_report(result, title=title, question=asked, live=live).encode()


class SharePanel:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self.frame = Frame()

    async def refresh(self, **details: Any) -> None:
        if (shared := self._studio.shared) is None:
            self.frame.controls.clear()
            self.frame.empty(_NOTHING)
            return
        with self.frame.controls.clear():
            ui.label(_subject(shared)).classes("share-subject quiet")
            for kind in _kinds(shared):
                title, description = _FILES[kind]
                with ui.element().classes("share-item"):
                    with ui.element().classes("grow"):
                        ui.label(title).classes("share-title")
                        ui.label(description).classes("quiet")
                    save = partial(self._save, shared, kind)
                    button = ui.button("Save", icon="download", on_click=save).props("outline")
                    button.props["aria-label"] = f"Save {title}"
            command = _command(self._studio.snapshot(), shared)
            with ui.element().classes("toolbar"):
                with ui.element().classes("grow"):
                    ui.label("Command").classes("share-title")
                    where = f"Save your edits, and run it in {self._studio.folder.root}"
                    ui.label(where).classes("quiet")
                copy = partial(ui.clipboard.write, command)
                ui.button("Copy", icon="content_copy", on_click=copy).props("outline")
            ui.label(command).classes("share-command mono")
        self.frame.done()

    async def _save(self, shared: Shared, kind: str) -> None:
        studio, script = self._studio, self._studio.script
        if shared is not studio.shared or script is None:
            return
        view = shared.words[1] if isinstance(shared.result, Study) else shared.words[0]
        name = f"{script.stem}-{view}{kind}"
        self.frame.working(f"Making {name}…")
        asked = studio.snapshot(), shared, kind, script.name
        try:
            async for contents in studio.ask(f"share{kind}", shared_file, *asked):
                ui.download.content(contents, name)
                self.frame.done(f"{name} is in your downloads.")
        except QuestionFailed as error:
            self.frame.fail(error, studio)
