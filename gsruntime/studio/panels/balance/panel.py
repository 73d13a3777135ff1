"""Asks the Balance panel's questions, shows the answers, and applies a tuning to its table."""

from pathlib import Path
from typing import Any

from nicegui import ui

from gsruntime import GSError, Matchups, Tuning, Weights
from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.panels.balance import asking
from gsruntime.studio.panels.balance.asking import Answer, Question
from gsruntime.studio.panels.balance.controls import Controls
from gsruntime.studio.panels.frame import Frame
from gsruntime.studio.panels.measures import offer_measure
from gsruntime.studio.state import Shared, Studio
from gsruntime.values.files import is_workbook
from gsruntime.values.text import counted, listed

_NO_TABLE = """\
Balance plays every unit of a table against every other. Put your units in a spreadsheet, with \
their names in the first column. Then read it, name two sides, and return who wins:"""
_EXAMPLE = """\
record Unit { Integer hp; Integer attack; }
const Map<Unit> UNITS = gsTable("units.csv");
const String A = "Knight";
const String B = "Rogue";
return 1d20 + UNITS[A].attack > 1d20 + UNITS[B].attack;"""
_NO_EDITS = """\
Nothing has been edited. Change the table, the script or a slider. Until you save, this shows what \
the change does to each unit."""
_NO_NUMBERS = "This table has no numbers to weigh."
_NO_COLUMNS = "Tuning changes columns of numbers in a table's file, which gsTable reads."
_NOT_TUNED = """\
Choose the columns that may change, and press Find numbers. Nothing is changed until you apply the \
result."""
_STALE = "The game has changed since these numbers were found. Press Find numbers again."


class _Tables(ui.element, component="tables.js"):
    pass


class BalancePanel:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        # The answer on show, for as long as it is true of the game and the menus.
        self._answer: Answer | None = None
        # Each study's finished answer, until the game changes.
        self._finished: dict[str, Answer] = {}
        self._drawn: tuple[Path | None, str] | None = None
        self._may_tune = self._is_tuning = self._was_tuned = False
        self.frame = Frame({"--of": "“Measure”"})
        with self.frame.root:
            self._example = ui.label(_EXAMPLE).classes("share-command mono")
        with self.frame.controls:
            self._controls = Controls(studio)
            self._controls.start.on_click(self._start_or_stop)
        with self.frame.body:
            with ui.element().classes("toolbar"):
                self._method = ui.label().classes("balance-method grow")
                self._apply = ui.button("Apply to the table", on_click=self._apply_tuning)
            self._caution = ui.label().classes("odds-notes")
            self._tables = _Tables().on("cell", self._show_odds)
        self._example.visible = self.frame.body.visible = False
        studio.on("change", self._forget)
        studio.on("save", self._forget_comparison)

    def _forget_comparison(self) -> None:
        """It was made against the files as they were before this save."""
        self._finished.pop("compare", None)
        if self._studio.view == "balance" and self._controls.details.get("study") == "compare":
            self._studio.show("balance", **self._controls.details)

    def _forget(self) -> None:
        self._was_tuned |= "tune" in self._finished
        self._answer, self._finished = None, {}
        self._apply.disable()

    def _start_or_stop(self) -> None:
        self._may_tune = not self._is_tuning
        self._studio.show("balance", **self._controls.details)

    def _set_tuning(self, is_tuning: bool) -> None:
        self._is_tuning = is_tuning
        self._controls.start.text = "Stop" if is_tuning else "Find numbers"

    async def refresh(self, **details: Any) -> None:
        studio, may_tune = self._studio, self._may_tune
        studio.shared, self._answer, self._may_tune = None, None, False
        self._controls.take(details)
        self._set_tuning(may_tune)
        self._apply.disable()
        self._example.visible = False
        self.frame.body.visible = self._drawn == (studio.script, self._controls.details["study"])
        self.frame.working()
        try:
            await self._ask(may_tune)
        except QuestionFailed as error:
            studio.shared = self._answer = None
            self._method.text = ""
            self.frame.fail(error, studio)
            if error.code == "not a number" and studio.script:
                text = studio.folder.text(studio.script)
                offer_measure(self.frame, text, self._controls.measure)
        self._set_tuning(False)

    async def _ask(self, may_tune: bool) -> None:
        studio, snapshot = self._studio, self._studio.snapshot()
        found = [each async for each in studio.ask("balance", asking.roster, snapshot)]
        if not found:
            return
        roster = found[0]
        if not roster.sides:
            self._controls.hide()
            self._example.visible = True
            self.frame.empty(_NO_TABLE)
        elif not (question := self._controls.question(roster)):
            studio.changed()
        elif (kept := self._finished.get(question.study)) and kept.question == question:
            self._show(kept)
        elif question.study == "weights" and not question.vary:
            self.frame.empty(_NO_NUMBERS)
        elif question.study == "tune" and not (may_tune and question.vary):
            waiting = _STALE if self._was_tuned else _NOT_TUNED
            self.frame.empty(waiting if roster.columns else _NO_COLUMNS)
        else:
            await self._study(question)

    async def _study(self, question: Question) -> None:
        studio = self._studio
        work = "Searching for fair numbers…" if question.study == "tune" else "Playing…"
        self.frame.working(work)
        async for update in studio.ask("balance", asking.answers, studio.snapshot(), question):
            if isinstance(update, Answer):
                self._show(update)
            elif self._answer:
                self.frame.progress(_closer(self._answer), update)
            else:
                self.frame.working(f"{work} {update:.0%}", update)
        if not self._answer and question.study == "compare":
            self.frame.empty(_NO_EDITS)

    def _show(self, answer: Answer) -> None:
        study, shown, question = answer.study, answer.shown, answer.question
        self._answer, self._drawn = answer, (self._studio.script, question.study)
        if question.choose:
            self._controls.offer_prompts(question.choose)
        self._tables.props.update(findings=shown["findings"], tables=shown["tables"])
        self._tables.update()
        versions = "Your edits, against the saved files · " * (question.study == "compare")
        self._method.text = (
            versions + shown["accuracy"] + " · Getting closer…" * (not answer.is_final)
        )
        self._caution.text = _side_note(answer) or self._apply_caution(answer)
        self._apply.visible = isinstance(study, Tuning)
        changes = _changes(study) if isinstance(study, Tuning) else {}
        self._apply.enabled = bool(changes) and not any(map(is_workbook, changes))
        self.frame.body.visible = True
        self._studio.shared = Shared(
            study, answer.words, None if isinstance(study, Weights) else {"choose": question.choose}
        )
        if answer.is_final:
            self._finished[question.study] = answer
            self._was_tuned &= question.study != "tune"
            self.frame.done(shown["method"])
        else:
            self.frame.progress(_closer(answer))

    def _apply_caution(self, answer: Answer) -> str:
        if not isinstance(answer.study, Tuning):
            return ""
        notes = []
        if answer.study.after.is_chance and not answer.question.aim and answer.study.aim != 0.5:
            side, aim = next(iter(answer.question.each)), answer.study.aim
            notes.append(
                f"The rules give {side} about {aim:.0%} over all matchups, as when one side "
                "strikes first or draws are possible. So the aim is that share for every unit."
            )
        if any(map(is_workbook, _changes(answer.study))):
            notes.append("A workbook is read-only here. Get these numbers as a CSV from Share.")
        if settings := [f"{name} = {x}" for name, x in answer.question.settings.items()]:
            notes.append(f"These figures also need {listed(settings, 'and')} in the script.")
        return " ".join(notes)

    def _apply_tuning(self) -> None:
        studio = self._studio
        # A file that changed on disk a moment ago makes the answer stale too.
        studio.folder.rescan()
        if not (self._answer and isinstance(self._answer.study, Tuning)):
            return
        changes = _changes(self._answer.study)
        try:
            for path, cells in changes.items():
                studio.folder.edit_cells(path, cells)
                studio.open(path)
        except GSError as error:
            ui.notify(str(error), type="negative")
            return
        count = counted(sum(map(len, changes.values())), "cell")
        ui.notify(f"Changed {count}. Save {listed([x.name for x in changes], 'and')} to keep that.")
        self._was_tuned = False
        studio.show("balance", **self._controls.details | {"study": "compare"})

    def _show_odds(self, event: Any) -> None:
        if not (self._answer and len(self._answer.question.each) == 2):
            return
        studio, question = self._studio, self._answer.question
        units = str(event.args["row"]), str(event.args["column"])
        studio.show("odds", of=question.of, given=None, choose=question.choose)
        studio.settings.update(zip(question.each, units, strict=True))
        studio.changed()


def _side_note(answer: Answer) -> str:
    """Explains a ranking in which the units are, on the whole, well above or below a half."""
    study, each = answer.study, answer.question.each
    if not (isinstance(study, Matchups) and study.is_chance and answer.question.plays_itself):
        return ""
    mean = sum(rank.mean for rank in study.ranking) / len(study.ranking)
    margin = max(rank.margin for rank in study.ranking)
    if abs(mean - 0.5) <= asking.EVEN_ENOUGH + margin:
        return ""
    return (
        f"The rules give {next(iter(each))} about {mean:.0%} over all matchups, as when one side "
        "strikes first or draws are possible. Compare each unit with that, and not with 50%."
    )


def _closer(answer: Answer) -> str:
    return f"{answer.shown['method']} Working on a closer answer…"


def _changes(tuning: Tuning) -> dict[Path, dict[tuple[int, int], float]]:
    """The new values of each table's cells, as `edit_cells` takes them."""
    changes: dict[Path, dict[tuple[int, int], float]] = {}
    for stat in tuning.stats:
        if stat.cell and stat.cell.path and stat.after != stat.before:
            changes.setdefault(stat.cell.path, {})[stat.cell.row, stat.cell.column] = stat.after
    return changes
