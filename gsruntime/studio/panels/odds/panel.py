"""The Odds panel's controls, and what it does with each answer."""

from copy import copy
from typing import Any

from nicegui import ui

from gsruntime import Distribution
from gsruntime.charts.notes import headlines, notes_of
from gsruntime.charts.text import Row, is_numeric
from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.panels.frame import Frame
from gsruntime.studio.panels.odds import asking, chart
from gsruntime.studio.panels.odds.asking import Answer, Question
from gsruntime.studio.panels.odds.constants import ConstantControls
from gsruntime.studio.snapshot import Snapshot
from gsruntime.studio.state import Shared, Studio

_VIEWS = {"normal": "Normal", "at-least": "At least", "summary": "Summary"}
_CHOICES = {"each": "Each option", "default": "By default", "random": "At random"}
_NO_RESULT = "This script returns nothing. Add a return, or name a variable in “Odds of”."
_MOST_NOTES = 6
_STEPS = {"ArrowLeft": -1, "ArrowUp": -1, "ArrowRight": 1, "ArrowDown": 1}
_CHART_KEYS = """(event) => {
  if (!event.altKey && /^(Arrow|Enter)/.test(event.key)) event.preventDefault(), emit(event.key);
}"""


class OddsPanel:
    def __init__(self, studio: Studio) -> None:
        self._studio, self._script = studio, studio.script
        # The answer on show, with the settings that it was found for.
        self._answer: Answer | None = None
        self._settings: dict[str, Any] = {}
        self._is_current = self._was_slow = self._is_syncing = False
        self._choose: str | None = None
        self._pinned: list[Distribution] = []
        self._rows: list[Row] = []
        # The series and the row of the bar that the keyboard has reached.
        self._bar: tuple[int, int] | None = None
        self.frame = Frame()
        with self.frame.controls:
            self._build_controls()
        with self.frame.body:
            with ui.element().classes("toolbar"):
                self._view = ui.toggle(_VIEWS, value="normal", on_change=self._view_chosen)
                self._view.props("dense unelevated no-caps").classes("odds-views")
                self._method = ui.label().classes("odds-method grow")
                self._pin = ui.button("Pin", icon="push_pin", on_click=self._toggle_pin)
                self._pin.props("flat dense")
            self._notes = ui.element().classes("odds-notes")
            self._reading = ui.label().classes("odds-reading").props("aria-live=polite")
            self._chart = ui.echart({}, renderer="svg").classes("odds-chart")
            self._chart.on("componentClick", self._clicked, ["seriesIndex", "dataIndex"])
            self._chart.on("keydown", self._key_pressed, js_handler=_CHART_KEYS)
            self._chart.on("blur", lambda: self._point_at(None), [])
            self._chart.props("role=img tabindex=0 aria-label='Chart of the odds'")
            self._table = ui.element("table").classes("odds-table")
        studio.on("theme", self._draw)

    def _build_controls(self) -> None:
        with ui.element().classes("toolbar"):
            self._of = ui.input("Odds of", placeholder="the result", on_change=self._ask_again)
            self._given = ui.input("Given", placeholder="a condition", on_change=self._ask_again)
            for box in self._of, self._given:
                box.props("debounce=200 stack-label spellcheck=false").classes("grow")
            self._prompts = ui.select(_CHOICES, label="Prompts", on_change=self._chosen)
            self._prompts.classes("odds-prompts").visible = False
        self._constants = ConstantControls(self._studio)

    def _ask_again(self) -> None:
        if not self._is_syncing:
            self._was_slow = False
            self._studio.show(
                "odds", of=self._of.value, given=self._given.value, choose=self._choose
            )

    def _view_chosen(self) -> None:
        if not self._is_syncing:
            self._remember_view()
            self._draw()

    def _remember_view(self) -> None:
        self._studio.remember(chart=None if self._view.value == "normal" else self._view.value)

    def _chosen(self) -> None:
        if not self._is_syncing:
            self._choose = self._prompts.value
            self._ask_again()

    def _question(self, details: dict[str, Any]) -> Question:
        """Bring the controls up to date with the script and the details, and read them."""
        self._is_syncing = True
        if self._script != self._studio.script:
            self._script, self._was_slow = self._studio.script, False
            self._answer, self._pinned = None, []
            details = {"of": None, "given": None, "choose": None} | details
            self._prompts.visible = False
        for name, box in ("of", self._of), ("given", self._given):
            box.value = details.get(name, box.value) or ""
        choose = details.get("choose", self._choose)
        self._choose = choose if choose in _CHOICES else None
        if details.get("chart") in _VIEWS:
            self._view.value = details["chart"]
        self._is_syncing = False
        self._remember_view()
        self._constants.sync()
        of, given = (self._of.value or "").strip(), (self._given.value or "").strip()
        self._studio.remember(of=of, given=given, choose=self._choose or "")
        return Question(of or None, given or None, self._choose)

    async def refresh(self, **details: Any) -> None:
        studio, question = self._studio, self._question(details)
        studio.shared, self._is_current = None, False
        studio.set_margin({})
        self.frame.working()
        self.frame.body.visible = self._answer is not None
        snapshot, settings = studio.snapshot(), dict(studio.settings)
        # Only a slider's move leaves the question much as it was.
        was_slow = self._was_slow and settings != self._settings
        updates = studio.ask("odds", asking.odds, snapshot, question, was_slow)
        try:
            async for update in updates:
                if isinstance(update, Answer):
                    self._show(update, settings)
                elif self._constants.declare(update):
                    studio.changed()
                    return
        except QuestionFailed as error:
            studio.shared, self._is_current = None, False
            self.frame.fail(error, studio)
            return
        if self._is_current and self._answer and self._answer.is_final:
            await self._fill_margin(snapshot, self._answer)

    async def _fill_margin(self, snapshot: Snapshot, answer: Answer) -> None:
        if any(each.samples for each in answer.series) or answer.series[1:]:
            return
        studio = self._studio
        try:
            async for lines in studio.ask("odds", asking.line_chances, snapshot, answer.question):
                studio.set_margin(lines)
        except QuestionFailed:
            # The odds themselves are on show and right, so an empty margin needs no message.
            studio.set_margin({})

    def _show(self, answer: Answer, settings: dict[str, Any]) -> None:
        self._answer, self._settings, self._is_current = answer, settings, True
        self._was_slow = any(each.samples for each in answer.series)
        self._is_syncing = True
        self._prompts.value = answer.question.choose
        self._prompts.visible = answer.question.choose is not None
        self._is_syncing = False
        self.frame.body.visible = True
        self._draw()
        if not answer.series:
            self.frame.empty(_NO_RESULT)
        elif not answer.is_final:
            self.frame.progress(f"{' '.join(headlines(answer.series))} Working on a closer answer…")
        else:
            triggers = dict.fromkeys(filter(None, (each.triggers for each in answer.series)))
            status = " ".join([*headlines(answer.series), *triggers])
            self.frame.done(status or "Click a bar to see one play that ended so.")

    def _draw(self) -> None:
        if not (self._answer and (own := self._answer.series)):
            return
        series, is_dark = [*own, *self._pinned], self._studio.is_dark
        if self._pinned:
            series[: len(own)] = self._named(own, "Now")
        view = self._view.value
        if view == "at-least" and not is_numeric(series):
            view = "normal"
        notes = notes_of(own, _MOST_NOTES)
        if view != self._view.value:
            notes.append("The at-least view needs outcomes that are numbers.")
        with self._notes.clear():
            for note in notes:
                ui.label(note)
        self._bar, self._reading.text = None, ""
        self._rows = chart.chart_rows(series, view == "at-least")
        self._chart.visible = view != "summary" and bool(self._rows)
        self._chart.options.clear()
        self._chart.options.update(
            chart.chart_options(series, self._rows, view == "at-least", is_dark)
        )
        self._chart.update()
        self._method.text = _method(own)
        self._method.props["data-settings"] = " ".join(
            f"{k}={x}" for k, x in self._settings.items()
        )
        self._pin.text = "Unpin" if self._pinned else "Pin"
        self._fill_table(series, is_dark)
        if self._is_current:
            self._share(self._answer, view, series)

    def _fill_table(self, series: list[Distribution], is_dark: bool) -> None:
        rows = [chart.figures(each) for each in series]
        headings = [*dict.fromkeys(name for row in rows for name in row)]
        with self._table.clear():
            with ui.element("tr"):
                for heading in ["", *headings] if headings else ():
                    with ui.element("th"):
                        ui.label(heading)
            for at, (each, row) in enumerate(zip(series, rows, strict=True)):
                with ui.element("tr").set_visibility(bool(headings)):
                    with ui.element("td").style(f"--series: {chart.colour(at, is_dark)}"):
                        ui.label(each.label or each.question or "Result")
                    for heading in headings:
                        with ui.element("td"):
                            ui.label(row.get(heading, "")).props["data-figure"] = heading

    def _named(self, series: list[Distribution], name: str) -> list[Distribution]:
        """Copies whose labels say which settings they are for."""
        settings = ", ".join(f"{k} = {x}" for k, x in self._settings.items())
        copies = [*map(copy, series)]
        for each in copies:
            parts = ", ".join(filter(None, [each.question, settings, each.label]))
            each.label = f"{name}: {parts}" if parts else name
        return copies

    def _toggle_pin(self) -> None:
        if self._pinned:
            self._pinned = []
        elif self._answer and self._is_current:
            self._pinned = self._named(self._answer.series, "Pinned")
        self._draw()

    def _share(self, answer: Answer, view: str, drawn: list[Distribution]) -> None:
        studio, options = self._studio, answer.question.options
        assert studio.script
        words = ["odds", studio.name(studio.script)]
        for name, value in self._settings.items():
            words += "--set", f"{name}={value}"
        for name, value in options.items():
            words += (f"--{name}", value) if value else ()
        words += [f"--{view}"] * (view != "normal")
        live = options | {"settings": self._settings}
        studio.shared = Shared(answer.series, words, live, drawn=drawn)

    def _key_pressed(self, event: Any) -> None:
        """The arrows go through the bars, and Enter does what a click does."""
        count = len(self._answer.series) if self._answer else 0
        bars = [
            (which, at)
            for at, row in enumerate(self._rows)
            for which, chance in enumerate(row.chances[:count])
            if chance
        ]
        if event.args == "Enter" and self._bar:
            self._play(*self._bar)
        elif bars and event.args in _STEPS:
            at = bars.index(self._bar) + _STEPS[event.args] if self._bar in bars else 0
            self._point_at(bars[at % len(bars)])

    def _point_at(self, bar: tuple[int, int] | None) -> None:
        self._bar, self._reading.text = bar, ""
        self._chart.run_chart_method("dispatchAction", {"type": "downplay"})
        if bar:
            which, at = bar
            self._reading.text = f"{chart.bar_text(self._chart.options, *bar)}. Enter plays it."
            action = {"type": "highlight", "seriesIndex": which, "dataIndex": at}
            self._chart.run_chart_method("dispatchAction", action)

    def _clicked(self, event: Any) -> None:
        self._play(event.args["seriesIndex"], event.args["dataIndex"])

    def _play(self, which: int, at: int) -> None:
        answer = self._answer
        if not (answer and self._is_current and which < len(answer.series) and self._rows[at:]):
            return
        each = answer.series[which]
        outcome = chart.outcome_at(self._rows, at, each)
        if outcome is not None and self._rows[at].chances[which]:
            details = answer.question.options | {"answers": [*each.answers]}
            self._studio.show("play", outcome=outcome, **details)


def _method(series: list[Distribution]) -> str:
    if estimates := [each for each in series if each.samples is not None]:
        return f"Estimate, ±{max(each.margin or 1 for each in estimates):.1%}"
    is_bounded = any(each.method == "within" and each.unresolved for each in series)
    return "Nearly exact" if is_bounded else "Exact"
