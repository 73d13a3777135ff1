"""The Best play panel's controls, and what it does with each answer."""

import json
import time
from functools import partial
from typing import Any

from nicegui import ui

from gsruntime.studio.answering import QuestionFailed
from gsruntime.studio.panels.best import asking
from gsruntime.studio.panels.best.asking import BestView, Details, Setup, Value
from gsruntime.studio.panels.best.drawing import show_grid, show_section
from gsruntime.studio.panels.frame import Frame
from gsruntime.studio.panels.measures import offer_measure
from gsruntime.studio.panels.odds.constants import ConstantControls
from gsruntime.studio.solving import Goal
from gsruntime.studio.state import Shared, Studio

_NO_PROMPTS = (
    "Nobody makes a choice in this script. Once it asks a player something, as with gsGetChoice, "
    "this panel finds the best way to answer. It shows what good play is worth, how often each "
    "option is taken, and a rule to play by."
)
_CONTROLS = {
    "--set": "its slider or in the script",
    "--of": "“Result”",
    "--all-knowing": "“All-knowing” (under More)",
    "--hidden": "“Hidden variables” (under More)",
    "--never": "“Score if it never ends” (under More)",
}
_DETAILS = "max", "min", "of", "hidden", "never", "knowing", "over"
_MOST_WARNINGS, _MOST_OPPONENTS, _MOST_SECTIONS = 6, 4, 40


def _split(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _names(text: str) -> tuple[str, ...]:
    """A character's name may have a comma in it, so the address holds a side as JSON."""
    try:
        names = json.loads(text)
    except (ValueError, RecursionError):
        return _split(text)
    return tuple(map(str, names)) if isinstance(names, list) else (text,)


class BestPanel:
    """Each control changes one of the texts in `_asked`, which the address also holds."""

    def __init__(self, studio: Studio) -> None:
        self._studio, self._script = studio, studio.script
        self._asked = dict.fromkeys(_DETAILS, "")
        self._details: Details | None = None
        self._is_syncing = False
        self.frame = Frame(_CONTROLS)
        self.frame.root.classes("best")
        with self.frame.controls:
            self._build_controls()
        with self.frame.body:
            self._head = ui.element().classes("best-head")
            self._rest = ui.element().classes("best-rest")
        studio.on("theme", self._draw)

    def _build_controls(self) -> None:
        self._boxes: dict[str, ui.input] = {}

        def box(name: str, label: str, example: str) -> None:
            made = self._boxes[name] = ui.input(label, placeholder=example).classes("grow")
            made.props("debounce=400 stack-label spellcheck=false")
            made.on_value_change(lambda event: self._ask(**{name: event.value or ""}))

        with ui.element().classes("toolbar"):
            self._sides = [
                ui.select([], label=label, multiple=True, on_change=partial(self._side_chosen, at))
                .props("stack-label")
                .classes("grow best-side")
                for at, label in enumerate(("Wants it high", "Wants it low"))
            ]
            box("of", "Result", "what it returns")
            more = ui.button("More", on_click=self._toggle_more)
            self._more_button = more.props("flat dense")
        with ui.element().classes("toolbar") as self._more:
            box("hidden", "Hidden variables", "found by itself")
            box("never", "Score if it never ends", "0")
            self._knowing = ui.checkbox("All-knowing").props("dense")
            self._knowing.on_value_change(lambda x: self._ask(knowing="1" if x.value else ""))
        self._show_more(False)
        self._constants = ConstantControls(self._studio)

    def _toggle_more(self) -> None:
        self._show_more(not self._more.visible)

    def _show_more(self, is_shown: bool) -> None:
        self._more.visible = is_shown
        self._more_button.props["aria-expanded"] = str(is_shown).lower()

    def _ask(self, **changes: str) -> None:
        if not self._is_syncing:
            self._asked |= changes
            self._studio.show("best")

    def _side_chosen(self, at: int) -> None:
        """Someone who joins one side leaves the other."""
        sides = [[*(each.value or ())] for each in self._sides]
        sides[1 - at] = [name for name in sides[1 - at] if name not in sides[at]]
        high, low = (json.dumps(each, ensure_ascii=False) if each else "" for each in sides)
        self._ask(max=high, min=low)

    def _goal(self, details: dict[str, Any]) -> Goal:
        """Bring the controls up to date with the script and the details, and read them."""
        if self._script != self._studio.script:
            self._script, self._asked = self._studio.script, dict.fromkeys(_DETAILS, "")
            self._clear()
        if details:
            self._asked = {name: str(details.get(name) or "") for name in _DETAILS}
        asked, self._is_syncing = self._asked, True
        for name, box in self._boxes.items():
            box.value = asked[name]
        self._knowing.value = bool(asked["knowing"])
        self._is_syncing = False
        if asked["hidden"] or asked["never"] or asked["knowing"]:
            self._show_more(True)
        self._constants.sync()
        self._studio.remember(**asked)
        sides, hidden = (_names(asked["max"]), _names(asked["min"])), _split(asked["hidden"])
        of, never = asked["of"].strip(), asked["never"].strip()
        return Goal(*sides, of, hidden, never, bool(asked["knowing"]))

    def _clear(self) -> None:
        self._details = None
        self._head.clear()
        self._rest.clear()

    async def refresh(self, **details: Any) -> None:
        studio, goal, started = self._studio, self._goal(details), time.monotonic()
        studio.shared, value, names = None, None, list[str]()
        self.frame.working("Working out best play…")
        asked = studio.snapshot(), goal, _split(self._asked["over"])[:2]
        try:
            async for update in studio.ask("best", asking.best_play, *asked):
                self.frame.controls.visible = update is not None
                if update is None:
                    self._clear()
                    self.frame.empty(_NO_PROMPTS)
                elif isinstance(update, Setup):
                    if self._constants.declare(update.constants):
                        studio.changed()
                        return
                    names = update.characters
                    if not self._details or update.goal == goal:
                        self._show_sides(names, update.goal)
                elif isinstance(update, Value):
                    self._show_sides(names, (value := update).goal)
                    self._show_value(value)
                elif isinstance(update, Details):
                    assert value
                    self._show_details(value, update)
                elif value is None:
                    self.frame.working(
                        f"Working out best play… {time.monotonic() - started:.0f} s so far, "
                        f"and {update:.0%} of the work that one game may take."
                    )
        except QuestionFailed as error:
            self.frame.controls.visible = True
            self._clear()
            self.frame.fail(error, studio)
            self._offer_remedy(error.code)

    def _offer_remedy(self, code: str | None) -> None:
        if code == "unseen facts":
            self.frame.offer("Let the players see everything", lambda: self._ask(knowing="1"))
        elif code == "not a number" and (script := self._studio.script):
            offer_measure(self.frame, self._studio.folder.text(script), lambda x: self._ask(of=x))

    def _show_sides(self, names: list[str], goal: Goal) -> None:
        self._is_syncing = True
        for menu, side in zip(self._sides, (goal.high, goal.low), strict=True):
            menu.set_options([*dict.fromkeys([*names, *side])], value=[*side])
        self._is_syncing = False

    def _show_value(self, value: Value) -> None:
        goal = value.goal
        with self._head.clear():
            with ui.element().classes("grow"):
                ui.label(value.play).classes("best-play")
                with ui.element().classes("best-figure"):
                    ui.label(value.value).classes("best-value")
                    ui.label(f"mean of {goal.of}" if goal.of else "mean result").classes("quiet")
                ui.label(value.exactness[:1].upper() + value.exactness[1:]).classes("best-note")
            with ui.element().classes("best-opponents"):
                # The user most likely plays the first character, so the others come first.
                players = [x for x in (*goal.low, *goal.high) if x in value.choosers]
                for at, name in enumerate(players[:_MOST_OPPONENTS]):
                    against = f"{'high' if name in goal.high else 'low'} {name}"
                    play = partial(self._studio.show, "play", against=against, goal=goal)
                    text = f"Play against {name}" if players[1:] else f"Watch {name} play it"
                    ui.button(text, on_click=play).props("flat dense" if at else "outline")
        self._rest.classes("is-stale")
        self.frame.progress("Working out the shares and the rules…")

    def _show_details(self, value: Value, details: Details) -> None:
        studio, grid, self._details = self._studio, details.grid, details
        assert studio.script
        self._draw()
        self._rest.classes(remove="is-stale")
        words = ["best", studio.name(studio.script), *value.goal.words]
        for name, setting in studio.settings.items():
            words += "--set", f"{name}={setting}"
        over = tuple(filter(None, grid.names)) if grid and grid.cells else ()
        if over:
            words += "--plot", f"{studio.script.stem}-best.png", "--over", ",".join(over)
        kinds = (".html", ".png", ".csv") if over else (".html", ".csv")
        studio.shared = Shared(BestView(value.goal, over, kinds), words)
        self.frame.done()

    def _draw(self) -> None:
        if not (details := self._details):
            return
        with self._rest.clear():
            with ui.element().classes("odds-notes"):
                for warning in details.warnings[:_MOST_WARNINGS]:
                    ui.label(self.frame.reworded(warning))
            sections = details.sections[:_MOST_SECTIONS]
            before_grid = sum(kind in ("shares", "rule") for kind, _ in sections)
            for section in sections[:before_grid]:
                show_section(*section)
            if details.grid:
                show_grid(details.grid, self._studio.is_dark, lambda x: self._ask(over=",".join(x)))
            for section in sections[before_grid:]:
                show_section(*section)
            if more := len(details.sections) - len(sections):
                ui.label(f"The report, in Share, has {more:,} more tables.").classes("best-note")
