"""The Tests panel: runs the folder's `*_test.gs` files, with their unsaved texts."""

from pathlib import Path

from nicegui import ui

from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.panels.faults import show_fault
from gsruntime.studio.panels.frame import Frame
from gsruntime.studio.places import Fault, place_of_failure
from gsruntime.studio.starters import TEST
from gsruntime.studio.state import Shared, Studio
from gsruntime.studio.testing import Outcome, run_tests


class TestsPanel:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.frame = Frame()
        with self.frame.controls, ui.element().classes("toolbar") as self._bar:
            self._summary = ui.label().classes("grow tests-summary").props("role=status")
            ui.button("Run again", on_click=lambda: studio.show("tests")).props("flat dense")

    async def refresh(self, **_: object) -> None:
        studio, frame = self.studio, self.frame
        studio.shared, self._summary.text = None, ""
        files = [path for path in studio.files() if path.name.endswith("_test.gs")]
        self._bar.set_visibility(bool(files))
        if not files:
            self._show_how()
            return
        frame.working("Running the tests…", 0)
        passed = failed = 0
        for at, path in enumerate(files):
            outcomes = await self._outcomes(path)
            if not at:
                frame.body.clear()
            failures = sum(bool(each.faults) for each in outcomes)
            passed, failed = passed + len(outcomes) - failures, failed + failures
            with frame.body:
                self._show_file(path, outcomes, failures)
            self._summary.text = f"{passed:,} passed, {failed:,} failed"
            verdict = "failed" if failed else "passed" if passed else "none"
            self._summary.props(f"data-verdict={verdict}")
            frame.progress(f"Ran {at + 1} of {len(files)} files…", (at + 1) / len(files))
        frame.done()
        # One command can give only one world.
        worlds = {studio.folder.snapshot(path, {}).world_file() for path in files}
        if len(worlds) == 1:
            world = worlds.pop()
            studio.shared = Shared(
                None, ["test", *(["--world", studio.name(world)] if world else [])]
            )

    async def _outcomes(self, path: Path) -> list[Outcome]:
        """Each file is a question of its own, so one that hangs does not stop the others."""
        snapshot = self.studio.folder.snapshot(path, {})
        try:
            return [each async for each in self.studio.ask("tests", run_tests, snapshot)]
        except QuestionFailed as error:
            place = place_of_failure(error)
            return [Outcome("The file could not be run", (Fault(str(error), place=place),))]

    def _show_file(self, path: Path, outcomes: list[Outcome], failures: int) -> None:
        with ui.element().classes("tests-file" + " has-failures" * bool(failures)):
            name = ui.button(self.studio.name(path), on_click=lambda: self.studio.open(path))
            name.props("flat dense")
            if not outcomes:
                ui.label("It has no function whose name starts with test.").classes("quiet")
            for each in sorted(outcomes, key=lambda each: not each.faults):
                verdict = "failed" if each.faults else "passed"
                with ui.element().classes("tests-row").props(f"data-verdict={verdict}"):
                    ui.icon("close" if each.faults else "check")
                    ui.label(each.name)
                    ui.label(verdict).classes("quiet")
                for fault in each.faults:
                    show_fault(fault, self.studio)
                for note in each.notes:
                    ui.label(note).classes("quiet tests-note")

    def _show_how(self) -> None:
        with self.frame.body.clear(), ui.element().classes("empty"):
            ui.label(
                "This folder has no tests yet. Press + and give a name that ends in _test."
                " Each function in it whose name starts with “test” is one test:"
            )
            ui.label(TEST).classes("mono tests-example")
        self.frame.done()
