"""The Balance panel's menus. They show the details in the address, with defaults for the rest."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from nicegui import ui

from gsruntime.charts.figures import full_number
from gsruntime.studio.panels.balance.asking import Question
from gsruntime.studio.panels.balance.roster import Roster
from gsruntime.studio.panels.odds.constants import ConstantControls
from gsruntime.studio.state import Studio

STUDIES = {
    "matchups": "Matchups",
    "weights": "Stat weights",
    "compare": "Before and after",
    "tune": "Tune",
}
_CHOICES = {"default": "By default", "random": "At random"}
_NOBODY = "-"
_MOST_UNITS = 1000


class Controls:
    """`details` has the user's choices. Its `vary` is patterns with ranges, between spaces."""

    def __init__(self, studio: Studio) -> None:
        self._studio, self._script = studio, studio.script
        self._roster: Roster | None = None
        self._is_syncing = False
        self._ranges: dict[str, tuple[ui.number, ui.number]] = {}
        self.details: dict[str, str] = {}
        self._study = ui.toggle(STUDIES, on_change=partial(self._chosen, "study"))
        self._study.props("dense").classes("odds-views balance-studies")
        with ui.element().classes("toolbar balance-menus") as self._menus:
            self._rows = self._menu("rows", "Rows")
            self._columns = self._menu("columns", "Against")
            self._unit = self._menu("unit", "Unit")
            self._prompts = self._menu("choose", "Prompts")
            self._of = self._input("of", "Measure", "the result").classes("balance-narrow")
        with ui.element().classes("balance-constants") as self._sliders:
            self._constants = ConstantControls(studio)
        with ui.element().classes("balance-tuning") as self._tuning:
            with ui.element().classes("toolbar balance-menus"):
                self._varied = ui.select({}, label="Columns to change", multiple=True)
                self._varied.on_value_change(self._vary).classes("balance-wide")
                self._aim = self._input("aim", "Aim", "even")
                self.start = ui.button("Find numbers")
            self._range_box = ui.element().classes("balance-ranges")
        self.hide()

    def _menu(self, name: str, label: str) -> ui.select:
        return ui.select({}, label=label, on_change=partial(self._chosen, name))

    def _input(self, name: str, label: str, placeholder: str) -> ui.input:
        box = ui.input(label, placeholder=placeholder, on_change=partial(self._chosen, name))
        return box.props("debounce=300 stack-label spellcheck=false")

    def _chosen(self, name: str, event: Any) -> None:
        if not self._is_syncing:
            self._change(name, event.value or "")

    def _change(self, name: str, value: str) -> None:
        self.details[name] = value
        self._studio.show("balance", **self.details)

    def measure(self, expression: str) -> None:
        self._change("of", expression)

    def _vary(self) -> None:
        if self._is_syncing or not self._roster:
            return
        patterns = []
        for pattern in self._varied.value:
            _, *ends = self._roster.columns[pattern]
            for at, box in enumerate(self._ranges.get(pattern, ())):
                if box.value is None:
                    return
                ends[at] = box.value
            patterns.append(_with_range(pattern, *ends))
        self._change("vary", " ".join(patterns) or _NOBODY)

    def hide(self) -> None:
        for element in self._study, self._menus, self._sliders, self._tuning:
            element.visible = False

    def take(self, details: Mapping[str, Any]) -> None:
        """Take the details of an address. Without any, the last choices for this script stay."""
        if self._script != self._studio.script:
            self._script, self.details = self._studio.script, {}
            self.hide()
        if details:
            self.details = {name: str(value) for name, value in details.items()}
        self.details["study"] = _among(self.details.get("study"), [*STUDIES])
        self._studio.remember(**self.details)

    def offer_prompts(self, choose: str) -> None:
        """Show the menu of ways to answer, once a study has met a prompt."""
        self.details["choose"], self._prompts.visible, self._is_syncing = choose, True, True
        self._fill(self._prompts, "choose", _CHOICES)
        self._is_syncing = False
        self._studio.remember(choose=choose)

    def question(self, roster: Roster) -> Question | None:
        """Fill the menus, and read them. Returns None if that dropped a slider's setting."""
        self._roster, self._is_syncing = roster, True
        try:
            question = self._question(roster)
        finally:
            self._is_syncing = False
        sides = self._rows.value, self._columns.value
        self._sliders.classes(remove="has-settings")
        if self._studio.settings.keys() - sides:
            self._sliders.classes("has-settings")
        if self._constants.declare(roster.constants):
            return None
        # A study tries every unit on its sides, so their own menus would do nothing.
        for element in self._sliders.descendants():
            if name := element.props.get("data-name"):
                element.visible = name not in sides
        return question

    def _question(self, roster: Roster) -> Question:
        study, sides = self.details["study"], roster.sides
        self._study.value = study
        self._study.visible = self._menus.visible = self._sliders.visible = True
        titles = {name: f"{name} in {side.table}" for name, side in sides.items()}
        rows = sides[self._fill(self._rows, "rows", titles)]
        # Two sides from one table are the likeliest pair.
        foes = sorted(sides.keys() - {rows.name}, key=[*sides].index)
        foes.sort(key=lambda name: sides[name].table != rows.table)
        titles = {name: titles[name] for name in foes} | {_NOBODY: "Nobody"}
        columns = self._fill(self._columns, "columns", titles)
        each = {name: sides[name].table for name in (rows.name, columns) if name != _NOBODY}
        settings = {k: str(x) for k, x in self._studio.settings.items() if k not in each}
        self._of.value, self._aim.value = (self.details.get(x, "") for x in ("of", "aim"))
        self._prompts.visible = "choose" in self.details
        choose = self._fill(self._prompts, "choose", _CHOICES) if self._prompts.visible else None
        question = Question(study, each, settings, self._of.value.strip() or None, choose)
        self._unit.visible = study == "weights" and bool(rows.units)
        self._tuning.visible = study == "tune" and bool(roster.columns)
        if self._unit.visible:
            usual = str(self._studio.settings.get(rows.name, rows.value))
            unit = self._fill(self._unit, "unit", {x: x for x in rows.units[:_MOST_UNITS]}, usual)
            del each[rows.name]
            settings[rows.name] = unit
            return question._replace(vary=roster.numbers_of(rows.table, unit))
        if self._tuning.visible:
            return question._replace(vary=self._fill_ranges(roster), aim=self._aim.value.strip())
        return question

    def _fill(self, menu: ui.select, name: str, options: dict[str, str], usual: str = "") -> str:
        value = _among(self.details.get(name, usual), [*options])
        if [*options.items()] != [*dict(menu.options).items()]:
            menu.set_options(options, value=value)
        menu.value = value
        return value

    def _fill_ranges(self, roster: Roster) -> tuple[str, ...]:
        columns = roster.columns
        first, (_, *ends) = next(iter(columns.items()))
        chosen: dict[str, tuple[float, float]] = {}
        for text in (self.details.get("vary") or _with_range(first, *ends)).split():
            pattern, _, span = text.partition("=")
            if pattern in columns:
                try:
                    low, high = map(float, span.split(".."))
                except ValueError:
                    _, low, high = columns[pattern]
                chosen[pattern] = low, high
        self._varied.set_options({k: x.title for k, x in columns.items()}, value=[*chosen])
        if [*chosen] != [*self._ranges]:
            with self._range_box.clear():
                self._ranges = {x: self._add_range(columns[x].title) for x in chosen}
        for pattern, boxes in self._ranges.items():
            for box, end in zip(boxes, chosen[pattern], strict=True):
                box.value = end
        return tuple(_with_range(pattern, *ends) for pattern, ends in chosen.items())

    def _add_range(self, title: str) -> tuple[ui.number, ui.number]:
        low, high = (
            ui.number(f"{word} {title}", on_change=self._vary).props("debounce=300")
            for word in ("Lowest", "Highest")
        )
        return low, high


def _among(value: str | None, options: list[str]) -> str:
    return value if value is not None and value in options else options[0]


def _with_range(pattern: str, *ends: float) -> str:
    return f"{pattern}=" + "..".join(map(full_number, ends))
